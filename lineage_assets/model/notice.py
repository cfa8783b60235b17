"""What an owner is told of a breaking change. It waits in the outbox in this form."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Casualty:
    name: str
    reason: str
    owners: tuple[str, ...] = ()
    place: str | None = None


@dataclass(frozen=True, slots=True)
class Breakage:
    dataset: str
    column: str | None
    source: str
    """The one that no longer lists it."""
    casualties: tuple[Casualty, ...]
    """Nearest first."""

    @property
    def name(self) -> str:
        return self.dataset if self.column is None else f"{self.dataset}.{self.column}"


@dataclass(frozen=True, slots=True)
class Notice:
    id: str
    """The same in every attempt to send it."""
    at: datetime
    breakages: tuple[Breakage, ...]

    @property
    def title(self) -> str:
        others = len(self.breakages) - 1
        more = f" and {others:,} more are" if others else " is"
        return f"Breaking change: {self.breakages[0].name}{more} gone"
