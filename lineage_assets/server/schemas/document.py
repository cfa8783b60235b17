"""The lineage JSON."""

from pydantic import BaseModel, Field

from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import Basis, GapKind, Origin, Subtype
from lineage_assets.server.schemas.common import DatasetName, EdgeType, Place, Ref, Step, Versioned


class Target(BaseModel):
    dataset: str | None = Field(description="Null for the result of a bare query.")
    namespace: str | None
    column: str | None
    path: list[str] = []


class ListedColumn(BaseModel):
    name: str
    type: str | None = None
    description: str | None = None
    tags: list[str] = []


class Described(BaseModel):
    system: str | None = None
    description: str | None = None
    owners: list[str] = []
    properties: dict[str, str] = {}


class Dataset(Described):
    name: str | None
    namespace: str | None
    columns: list[ListedColumn]
    kind: DatasetKind | None = None
    complete: bool = False
    aliases: list[DatasetName] = []
    tags: list[str] = []
    max_age_seconds: float | None = None
    url: str | None = None


class Job(Described):
    name: str
    schedule: str | None = None
    max_duration_seconds: float | None = None
    after: list[str] = []


class LogicStep(Step):
    fingerprint: str
    clause: Subtype | None = None


class Logic(BaseModel):
    logic: list[LogicStep]
    fingerprint: str


class WrittenColumn(Logic):
    name: str
    line: int | None


class Definition(BaseModel):
    dataset: str | None
    namespace: str | None
    job: str | None
    origin: Origin
    basis: Basis
    creates: bool
    place: Place
    columns: list[WrittenColumn]
    rows: Logic
    unnests: list[Ref]
    dialect: str | None
    code: str
    source: str | None = None
    variant: str | None = None
    search_path: list[str] = []


class OfDefinition(BaseModel):
    job: str | None
    target: Target
    definition: int = Field(description="Its index in `definitions`.")


class Edge(OfDefinition):
    source: Ref
    type: EdgeType
    subtype: Subtype
    masking: bool
    logic: str | None
    origin: Origin
    place: Place


class Read(Ref, OfDefinition):
    pass


class DefinitionGap(OfDefinition):
    kind: GapKind
    message: str
    sources: list[DatasetName]
    invalid: bool
    place: Place


class Lineage(Versioned):
    datasets: list[Dataset]
    jobs: list[Job]
    definitions: list[Definition]
    edges: list[Edge]
    reads: list[Read]
    gaps: list[DefinitionGap]
