"""Nodes: as they are found, drawn and described."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from lineage_assets.analysis.status import State
from lineage_assets.model.dataset import DatasetKind, Outcome
from lineage_assets.model.definition import Basis, Origin
from lineage_assets.server.schemas.common import (
    DatasetName,
    Gap,
    Hop,
    HopKind,
    OfDataset,
    Paged,
    Place,
    Ref,
    Versioned,
)

NodeState = State | Literal["stale"] | None


class Match(Ref):
    id: str
    kind: DatasetKind
    system: str | None
    description: str | None


class Matches(Paged):
    results: list[Match]


class NodeColumn(BaseModel):
    name: str
    type: str | None
    gap: bool


class BareNode(OfDataset):
    id: str
    kind: DatasetKind
    system: str | None
    owners: list[str]
    complete: bool = Field(description="All of its columns are known.")
    inferred: bool
    state: NodeState
    upstream: int = Field(description="Its direct neighbours, drawn or not.")
    downstream: int


class Node(BareNode):
    columns: list[NodeColumn]
    gaps: int


class Arrow(BaseModel):
    source: str
    target: str
    kinds: list[HopKind]
    inferred: bool


class Drawing(Versioned):
    subject: Ref | None
    nodes: list[Node]
    edges: list[Arrow]
    links: list[Hop] = Field(default=[], description="Only when asked for.")
    truncated: bool


class DirectedHop(Hop):
    direction: Literal["up", "down"]


class Paths(Paged):
    subject: Ref
    hops: list[DirectedHop]
    gaps: list[Gap]


class DescribedColumn(NodeColumn):
    description: str | None
    tags: list[str]


class Code(BaseModel):
    job: str | None
    source: str
    origin: Origin
    basis: Basis
    dialect: str | None
    code: str
    place: Place
    code_line: int | None = Field(description="The number of the code's first line, where that is certain.")


class Freshness(BaseModel):
    state: NodeState
    reasons: list[str]
    last_built: datetime | None
    max_age_seconds: float | None


class Run(BaseModel):
    id: str
    job: str | None
    outcome: Outcome
    at: datetime
    error: str | None
    partition: str | None


class CheckResult(BaseModel):
    name: str
    column: str | None
    outcome: Outcome
    at: datetime
    message: str | None


class Details(BareNode, Versioned):
    subject: Ref
    columns: list[DescribedColumn]
    description: str | None
    tags: list[str]
    url: str | None
    aliases: list[DatasetName]
    properties: dict[str, str]
    hops: list[Hop]
    definitions: list[Code]
    freshness: Freshness
    runs: list[Run]
    checks: list[CheckResult]
    gaps: list[Gap]


class Moment(BaseModel):
    at: datetime
    sources: list[str]
    changes: int


class Moments(Paged):
    versions: list[Moment]
