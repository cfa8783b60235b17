"""What a message is made of. An answer streams as these parts, and is saved as them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field

from lineage_assets.model.names import ColumnRef, DatasetRef

View = Mapping[str, str]
"""What the explorer shows, as the keys of its URL."""
Tone = Literal["plain", "fails", "changes", "unknown"]
ProblemKind = Literal["not_understood", "ambiguous", "not_found", "refused", "error"]


@dataclass(frozen=True, slots=True)
class Cited:
    dataset: str
    namespace: str | None
    column: str | None

    @classmethod
    def of(cls, ref: ColumnRef) -> Self:
        return cls(ref.dataset.name, ref.dataset.namespace, ref.column)

    @property
    def ref(self) -> ColumnRef:
        return ColumnRef(DatasetRef(self.dataset, self.namespace), self.column)


@dataclass(frozen=True, slots=True)
class Text:
    """Plain text, with names between backticks. It continues a `Text` that comes just before it."""

    text: str
    type: Literal["text"] = "text"


@dataclass(frozen=True, slots=True)
class Progress:
    """Shown while waiting, and never saved."""

    text: str
    type: Literal["progress"] = "progress"


@dataclass(frozen=True, slots=True)
class Item:
    label: str
    detail: str = ""
    code: str = ""
    place: str = ""
    node: Cited | None = None


@dataclass(frozen=True, slots=True)
class Items:
    title: str
    items: tuple[Item, ...]
    tone: Tone = "plain"
    more: int = 0
    """How many were left out."""
    type: Literal["items"] = "items"


@dataclass(frozen=True, slots=True)
class Nodes:
    """The nodes that the answer rests on."""

    nodes: tuple[Cited, ...]
    type: Literal["nodes"] = "nodes"


@dataclass(frozen=True, slots=True)
class Show:
    view: View
    type: Literal["view"] = "view"


@dataclass(frozen=True, slots=True)
class Choice:
    label: str
    send: str
    """The message that choosing it sends."""


@dataclass(frozen=True, slots=True)
class Choices:
    choices: tuple[Choice, ...]
    type: Literal["choices"] = "choices"


@dataclass(frozen=True, slots=True)
class Download:
    name: str
    format: str
    view: View
    type: Literal["download"] = "download"


@dataclass(frozen=True, slots=True)
class Uploaded:
    id: str
    type: Literal["upload"] = "upload"


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a request, or a part of it, has no answer."""

    kind: ProblemKind
    text: str
    type: Literal["problem"] = "problem"


Part = Annotated[
    Text | Progress | Items | Nodes | Show | Choices | Download | Uploaded | Problem,
    Field(discriminator="type"),
]


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    at: datetime
    parts: tuple[Part, ...]

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.parts if isinstance(part, Text | Problem))


def settled(streamed: Iterable[Part]) -> tuple[Part, ...]:
    """The parts as they are saved: with no progress, and each run of text as one."""
    parts: list[Part] = []
    for part in streamed:
        if isinstance(part, Text) and parts and isinstance(last := parts[-1], Text):
            parts[-1] = Text(last.text + part.text)
        elif not isinstance(part, Progress):
            parts.append(part)
    return tuple(parts)
