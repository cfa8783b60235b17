"""What it takes to answer in the chat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from lineage_assets.analysis.questions import Graphs
from lineage_assets.server.chat.parts import Message, Part, View
from lineage_assets.server.chat.sources import Sources


@dataclass(frozen=True, slots=True)
class Turn:
    """One request, and all that an answer to it may use."""

    text: str
    """With its secrets masked."""
    now: datetime
    graphs: Graphs
    """The shared graph, with the conversation's uploads laid over it."""
    sources: Sources
    history: Sequence[Message]
    """The messages before this one, oldest first."""
    view: View
    """What the user is looking at. Empty in a terminal."""
    uploads: Sequence[str] = ()
    """The ids of the conversation's uploads."""


class Answerer(Protocol):
    def __call__(self, turn: Turn) -> Iterator[Part]:
        """Yields each part as soon as it is known. A LineageError ends the answer, and is shown in it."""
        ...
