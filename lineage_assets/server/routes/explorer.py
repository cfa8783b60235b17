"""What only the explorer asks for. These routes are internal, and may change in any release."""

from dataclasses import dataclass
from datetime import UTC, datetime
from operator import itemgetter
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lineage_assets.analysis.paging import paged_by
from lineage_assets.analysis.paths import Direction
from lineage_assets.analysis.shapes import time_json
from lineage_assets.analysis.times import parse_time
from lineage_assets.model.document import FORMAT_VERSION
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, At, OptionalSubject, ServiceDep, Subject, Workspace
from lineage_assets.server.chat import archives
from lineage_assets.server.chat.conversations import MAX_CHARACTERS
from lineage_assets.server.chat.rules.offers import examples
from lineage_assets.server.chat.workspace import upload_moments
from lineage_assets.server.limits import NAME_CHARACTERS, NODES
from lineage_assets.server.schemas.graph import Drawing, Moments, Paths
from lineage_assets.store.history import moments

router = APIRouter(tags=["explorer"])


@dataclass(frozen=True)
class Introduction:
    examples: list[str]
    limits: dict[str, int]


class Nodes(BaseModel, extra="forbid"):
    ids: list[Annotated[str, Field(max_length=NAME_CHARACTERS)]] = Field(max_length=NODES)
    links: bool = Field(default=False, description="Also the edges between their columns.")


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


@router.get("/chat")
def introduce_chat(service: ServiceDep) -> Introduction:
    """Requests to try on this graph, and the chat's limits."""
    limits = {
        "message_characters": MAX_CHARACTERS,
        "upload_bytes": archives.MAX_UPLOAD,
        "unpacked_bytes": archives.MAX_UNPACKED,
        "files": archives.MAX_FILES,
    }
    with service.graphs(None) as graph:
        return Introduction([choice.send for choice in examples(graph)], limits)
