"""The answers about AI systems and entities."""

from typing import Literal

from pydantic import BaseModel, Field

from lineage_assets.analysis.entity.places import State
from lineage_assets.analysis.entity.story import How
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.server.schemas.common import OfDataset, Paged, Place, Ref, Versioned

Row = dict[str, str | None]


class Note(BaseModel):
    message: str
    dataset: str | None


class Qualified(BaseModel):
    complete: bool
    gaps: list[Note] = Field(description="Why it is not complete.")


class AiNode(OfDataset):
    kind: DatasetKind
    description: str | None
    owners: list[str]
    version: str | None


class AiNodes(Paged):
    systems: list[AiNode]


class PassedCheck(BaseModel):
    name: str
    at: str
    column: str | None


class AiSource(Ref):
    kind: DatasetKind
    owners: list[str]
    tags: list[str]
    origins: list[Ref]
    last_refreshed: str | None
    last_validated: PassedCheck | None
    problems: list[str]


class UsedSource(AiSource):
    used_by: str
    use: Literal["training", "features", "retrieval", "input"]


class ListedAnswer(BaseModel):
    id: str
    agent: str
    at: str


class AiSystem(AiNodes, Qualified):
    subject: Ref
    kind: DatasetKind
    sources: list[UsedSource]
    answers: list[ListedAnswer]


class ChunkSource(AiSource):
    part: str | None
    changed_since_indexed: bool | None = Field(description="Null if that cannot be told.")


class UsedChunk(BaseModel):
    id: str
    index: str
    indexed_at: str | None
    sources: list[ChunkSource]


class AiAnswer(Versioned, ListedAnswer, Qualified):
    model: str | None
    chunks: list[UsedChunk]


class AiRecorded(BaseModel):
    recorded: int


class ParentRecord(BaseModel):
    record: int
    how: str
    certain: bool


class EntityRecord(OfDataset):
    id: int
    values: Row
    began: str | None = Field(description="On a first record, the system or file that it came from.")
    parents: list[ParentRecord]


class EntityMerge(OfDataset):
    job: str | None
    place: Place
    records: int
    rules: list[str]


class Giver(BaseModel):
    record: int
    dataset: str
    column: str


class EntityField(BaseModel):
    record: int
    column: str
    value: str | None
    how: How
    rule: list[str]
    givers: list[Giver]


class EntityAnswer(Versioned, Qualified):
    subject: Ref
    key: str


class EntityStory(EntityAnswer):
    records: list[EntityRecord]
    merges: list[EntityMerge]
    fields: list[EntityField]


class EntityPlace(OfDataset):
    kind: DatasetKind
    owners: list[str]
    state: State
    how: str
    via: str | None
    made_from: list[str]
    columns: list[str]
    certain: bool
    rows: list[Row]


class EntityPlaces(EntityAnswer):
    places: list[EntityPlace]
