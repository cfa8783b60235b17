"""What the server says of itself, and of what it was sent."""

from typing import Literal

from pydantic import BaseModel

from lineage_assets.server.access import Access


class Health(BaseModel):
    status: Literal["ok"]


class Info(BaseModel):
    version: str
    access: Access
    rows: bool
    revision: str | None
    datasets: int


class Format(BaseModel):
    name: str
    title: str
    media_type: str
    filename: str


class Formats(BaseModel):
    formats: list[Format]


class Stored(BaseModel):
    status: Literal["success"]


class BatchCounts(BaseModel):
    received: int
    successful: int
    failed: int
    retriable: int
    non_retriable: int


class FailedEvent(BaseModel):
    index: int
    reason: str
    retriable: bool


class StoredBatch(BaseModel):
    status: Literal["success", "partial_success"]
    summary: BatchCounts
    failed_events: list[FailedEvent]


class Rescan(BaseModel):
    sources: list[str]
