"""Finding one's way in the graph: what the explorer draws."""

from datetime import UTC, datetime
from operator import itemgetter
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lineage_assets.analysis.paging import paged_by
from lineage_assets.analysis.paths import Direction
from lineage_assets.analysis.search import ResultKind
from lineage_assets.analysis.shapes import time_json
from lineage_assets.analysis.times import parse_time
from lineage_assets.model.document import FORMAT_VERSION
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, At, OptionalSubject, ServiceDep, Subject, Workspace
from lineage_assets.server.chat.workspace import upload_moments
from lineage_assets.server.limits import NAME_CHARACTERS, NODES
from lineage_assets.server.schemas.graph import Details, Drawing, Matches, Moments, Paths
from lineage_assets.store.history import moments

router = APIRouter(tags=["graph"])


class Nodes(BaseModel, extra="forbid"):
    ids: list[Annotated[str, Field(max_length=NAME_CHARACTERS)]] = Field(max_length=NODES)
    links: bool = Field(default=False, description="Also the edges between their columns.")


@router.get("/search", response_model=Matches)
def search(
    asked: Asked,
    page: Window,
    q: Annotated[str, Query(max_length=NAME_CHARACTERS, description="Words, or parts of words.")] = "",
    kind: Annotated[list[ResultKind] | None, Query(description="Only these kinds.")] = None,
) -> Answer:
    """`{results}`: datasets, columns, metrics and dashboards, best first. With no words, every dataset."""
    found = asked.search(q, kind or ())
    return page.of(paged_by(found.to_dict, results=found))


@router.get("/graph", response_model=Drawing)
def neighbourhood(
    asked: Asked,
    subject: OptionalSubject,
    direction: Direction = Direction.BOTH,
    depth: Annotated[int, Query(ge=0, le=NODES)] = 3,
    max_nodes: Annotated[int, Query(ge=1, le=NODES)] = 150,
) -> Answer:
    """`{subject, nodes, edges, truncated}`: the nearest datasets. Around a column, those on its path."""
    return Answer(asked.neighbourhood(subject, direction, depth, max_nodes).to_dict())


@router.post("/graph", response_model=Drawing)
def nodes(asked: Asked, body: Nodes) -> Answer:
    """`{nodes, edges, links}`: exactly these datasets, and the edges among them."""
    return Answer(asked.nodes(body.ids, body.links).to_dict())


@router.get("/paths", response_model=Paths)
def paths(
    asked: Asked, subject: Subject, page: Window, direction: Direction = Direction.BOTH, rows: bool = False
) -> Answer:
    """`{subject, hops, gaps}`: all that feeds a column, and all that it feeds."""
    found = asked.paths(subject, direction, rows)
    return page.of(paged_by(found.to_dict, hops=found.hops, gaps=found.gaps))


@router.get("/node", response_model=Details)
def node(asked: Asked, subject: Subject) -> Answer:
    """One dataset or column: its direct hops, code, owners, freshness, runs, tests and gaps."""
    return Answer(asked.node(subject).to_dict())


@router.get("/versions", response_model=Moments)
def versions(service: ServiceDep, page: Window, workspace: Workspace, at: At = None) -> Answer:
    """`{versions}`: the moments at which the graph changed, newest first."""
    end = parse_time(at, datetime.now(UTC)) if at else None
    with service.store.read() as connection:
        found = [*moments(connection), *(upload_moments(connection, workspace) if workspace else ())]
    listed = [
        {"at": time_json(moment), "sources": sorted(changes), "changes": changes.total()}
        for moment, changes in sorted(found, key=itemgetter(0), reverse=True)
        if end is None or moment <= end
    ]
    return page.cut({"format_version": FORMAT_VERSION, "versions": listed})
