"""What a model read in a file, with the words that it gave as proof. A finding adds nothing to the graph."""

from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum

from lineage_assets.model.definition import Subtype
from lineage_assets.model.names import ColumnRef

SOURCE_PREFIX = "claude:"
"""Starts the name under which Claude's reading of a source is recorded."""


class Topic(StrEnum):
    FLOW = "flow"
    OWNER = "owner"
    SLA = "sla"
    LAST_CHANGE = "last_change"


@dataclass(frozen=True, slots=True)
class Finding:
    topic: Topic
    target: ColumnRef
    text: str
    """The owner, SLA or time as the file words it, or the description of a flow."""
    quotation: str
    file: str
    line: int | None = None
    page: int | None = None
    source: ColumnRef | None = None
    subtype: Subtype | None = None
    logic: str = ""
    systems: tuple[str, str] = ("", "")
    """Of a flow's source and target."""
    max_age: timedelta | None = None
    day: date | None = None
    in_document: bool = False
    file_changed: date | None = None
    """By git."""
    unnamed: tuple[str, ...] = ()
    """The names in it that the catalog has, but the file does not."""
