"""What a retrieval pipeline reports beyond the graph: each chunk's sources, and each answer's chunks.

Only names and ids are kept, never a chunk's text, a question or an answer.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from lineage_assets.model.names import ColumnRef, DatasetRef

AI_NAMESPACE = "ai"


def ai_ref(name: str) -> DatasetRef:
    return DatasetRef(name, AI_NAMESPACE)


@dataclass(frozen=True, slots=True)
class Passage:
    """A document, or a part of one."""

    document: DatasetRef
    part: str | None = None
    modified: datetime | None = None


@dataclass(frozen=True, slots=True)
class Chunk:
    index: str
    id: str
    at: datetime | None = None
    """When it was indexed. None if that was never recorded."""
    columns: tuple[ColumnRef, ...] = ()
    passages: tuple[Passage, ...] = ()


@dataclass(frozen=True, slots=True)
class Reply:
    """An agent's answer. It keeps its chunks as they were, since the index moves on."""

    agent: str
    id: str
    at: datetime
    chunks: tuple[Chunk, ...] = ()
    model: str | None = None


class Replies(Protocol):
    """The recorded answers, up to `at` if that is given."""

    def with_id(self, id: str, at: datetime | None) -> Sequence[Reply]: ...

    def newest(self, agents: Collection[str], at: datetime | None, most: int) -> Sequence[Reply]: ...
