"""What an owner is told of a breaking change or of stale data. It waits in the outbox in this form."""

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
class StaleDashboard:
    name: str
    causes: tuple[tuple[str, str], ...]
    """Each dataset upstream that has a problem, and what that is."""
    owners: tuple[str, ...] = ()
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Notice:
    id: str
    """The same in every attempt to send it."""
    at: datetime
    breakages: tuple[Breakage, ...] = ()
    dashboards: tuple[StaleDashboard, ...] = ()
    """A notice holds either these or breakages."""

    @property
    def heading(self) -> str:
        return "Stale data" if self.dashboards else "Breaking change"

    @property
    def title(self) -> str:
        if self.dashboards:
            others = len(self.dashboards) - 1
            return f"{self.heading}: {self.dashboards[0].name}" + (f" and {others:,} more" if others else "")
        others = len(self.breakages) - 1
        more = f" and {others:,} more are" if others else " is"
        return f"{self.heading}: {self.breakages[0].name}{more} gone"
