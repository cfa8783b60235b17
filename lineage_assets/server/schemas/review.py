"""The review queue."""

from pydantic import BaseModel

from lineage_assets.analysis.review.item import Advice, Kind
from lineage_assets.server.schemas.common import DatasetName, Paged, Place, Versioned
from lineage_assets.sync.decisions import Decision


class Evidence(BaseModel):
    text: str
    place: Place


class ReviewItem(BaseModel):
    id: str
    kind: Kind
    summary: str
    evidence: list[Evidence]
    suggestion: str | None
    datasets: list[DatasetName]
    choices: list[str]
    choice: str | None
    claude: Advice | None


class Decided(Versioned):
    decisions: list[Decision]


class Queue(Decided, Paged):
    items: list[ReviewItem]
    warnings: list[str]


class SpotCheck(Versioned):
    edges: list[Decision]
    right: int
    wrong: int
    open: int
    accuracy: float | None
    interval: list[float] | None
