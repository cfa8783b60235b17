"""Documents, and the names in them."""

from pydantic import BaseModel

from lineage_assets.analysis.documents import Finding
from lineage_assets.server.schemas.common import Paged


class Mention(BaseModel):
    finding: Finding
    name: str
    dataset: str | None
    namespace: str | None
    column: str | None
    line: int | None
    page: int | None


class LinkedDocument(BaseModel):
    file: str
    title: str | None
    problem: str | None
    out_of_date: bool
    mentions: list[Mention]


class Documents(Paged):
    documents: list[LinkedDocument]
