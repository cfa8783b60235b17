"""The pieces that several answers share."""

from typing import Literal

from pydantic import BaseModel, Field

from lineage_assets.model.definition import GapKind, Origin, Subtype

HopKind = Literal["value", "steering", "rows", "table"]
EdgeType = Literal["DIRECT", "INDIRECT"]


class Versioned(BaseModel):
    format_version: int


class Paging(BaseModel):
    offset: int
    limit: int
    next_offset: int | None = Field(description="Null on the last page.")
    totals: dict[str, int] = Field(description="The whole length of each list.")


class Paged(Versioned):
    page: Paging


class DatasetName(BaseModel):
    name: str
    namespace: str | None


class OfDataset(BaseModel):
    dataset: str
    namespace: str | None


class Ref(OfDataset):
    column: str | None = Field(description="Null for the dataset as a whole.")
    path: list[str] = Field(default=[], description="A field inside a struct.")


class Place(BaseModel):
    file: str | None
    line: int | None


class Step(BaseModel):
    code: str
    line: int | None


class Hop(BaseModel):
    source: Ref
    target: Ref
    kind: HopKind
    type: EdgeType | None
    subtype: Subtype | None
    masking: bool
    logic: list[Step]
    origin: Origin | None
    job: str | None
    place: Place


class Gap(BaseModel):
    """Something that is not known."""

    kind: GapKind
    message: str
    dataset: str | None
    namespace: str | None
    column: str | None
    job: str | None
    place: Place
