"""What an owner is told of a breaking change, stale data or a new pipeline, as it waits in the outbox."""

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
    untraced: tuple[Casualty, ...] = ()
    """New pipelines with no column lineage. A notice holds only one of these three lists."""

    @property
    def heading(self) -> str:
        if self.untraced:
            return "New pipeline without lineage"
        return "Stale data" if self.dashboards else "Breaking change"

    @property
    def title(self) -> str:
        if listed := self.dashboards or self.untraced:
            others = len(listed) - 1
            return f"{self.heading}: {listed[0].name}" + (f" and {others:,} more" if others else "")
        others = len(self.breakages) - 1
        more = f" and {others:,} more are" if others else " is"
        return f"{self.heading}: {self.breakages[0].name}{more} gone"
