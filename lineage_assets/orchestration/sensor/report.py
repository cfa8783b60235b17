"""What a tick did, and how it tells the user."""

from dataclasses import dataclass

from lineage_assets.model.wording import counted

_PROBLEMS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class TickReport:
    recorded: int = 0
    """Results of assets and of checks that went into the store."""
    sent: int = 0
    filtered: int = 0
    waiting: int = 0
    parked: int = 0
    owed: int = 0
    """Runs and runless events that wait in Dagster's log for room in the outbox."""
    held: str | None = None
    destinations: tuple[str, ...] = ()
    unfinished: bool = False
    """Time ran out with work left."""
    busy: bool = False
    """An earlier tick is still at work."""
    problems: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.busy:
            return "An earlier tick, or `lineage outbox send`, is still at work, so this tick did nothing."
        sent = f"Sent {counted(self.sent, 'event')} to {' and '.join(self.destinations)}."
        hidden = len(self.problems) - _PROBLEMS_SHOWN
        sentences = (
            self.held and (f"Delivery is held. {self.held}" if self.destinations else self.held),
            sent if self.sent else "Nothing was sent.",
            self.recorded and f"Recorded {counted(self.recorded, 'result')}.",
            self.filtered and f"Your OpenLineage configuration left out {counted(self.filtered, 'event')}.",
            self.waiting and f"Waiting in the outbox: {counted(self.waiting, 'event')}.",
            self.owed and self._owed(),
            self.parked and f"Rejected and parked: {counted(self.parked, 'event')}; see `lineage outbox`.",
            self.unfinished and "The next tick goes on with the backlog.",
            *(f"{problem}." for problem in self.problems[:_PROBLEMS_SHOWN]),
            hidden > 0 and f"{hidden} more could not be read.",
        )
        return " ".join(sentence for sentence in sentences if isinstance(sentence, str))

    def _owed(self) -> str:
        return (
            f"Runs and runless events that wait in Dagster's log for room in the outbox: {self.owed:,}. "
            "Deleting them there loses their events."
        )
