"""Commits what a reader has read: its marks, the lineage and the outbox move together."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Connection

from lineage_assets.model.delivery import Message
from lineage_assets.model.report import Report
from lineage_assets.orchestration.sensor.failures import safe_text
from lineage_assets.store import outbox
from lineage_assets.store.database import Store
from lineage_assets.store.outages import is_outage
from lineage_assets.store.outbox import Queue
from lineage_assets.store.positions import Mark, MarkState, marks_named, save_marks
from lineage_assets.store.record import record

NO_LOCATION = "(no location)"
OUTBOX_LIMIT = 20_000

_BATCH = 400


@dataclass(frozen=True, slots=True)
class Entry:
    mark: Mark
    reports: Sequence[Report] = ()
    messages: Sequence[Message] = ()
    claims: bool = False
    """The mark's part was nobody's until now."""


@dataclass(slots=True)
class Ledger:
    store: Store
    queue: Queue
    waiting: int = 0
    added: int = 0
    recorded: int = 0
    problems: list[str] = field(default_factory=list)
    _entries: list[Entry] = field(default_factory=list)
    _size: int = 0

    @property
    def has_room(self) -> bool:
        return self.waiting < OUTBOX_LIMIT

    def add(self, entry: Entry) -> None:
        self._entries.append(entry)
        self.added += 1
        self.waiting += len(entry.messages)
        self._size += 1 + len(entry.messages) + len(entry.reports)
        if self._size >= _BATCH:
            self.commit()

    def commit(self) -> None:
        entries, self._entries, self._size = self._entries, [], 0
        if not entries:
            return
        with self.store.write() as connection:
            lost = self._lost_claims(connection, entries)
            kept = [entry for entry in entries if entry.mark.name not in lost]
            reports = [report for entry in kept for report in entry.reports]
            self._record(connection, reports)
            outbox.enqueue(
                connection, self.queue, [each for entry in kept for each in entry.messages], time.time()
            )
            latest = {entry.mark.name: entry.mark for entry in kept} | lost
            save_marks(connection, self.queue.name, list(latest.values()))

    @contextmanager
    def guarded(self, complaint: str) -> Iterator[None]:
        """One bad event must not stop those behind it. A database in trouble must, or they would be lost."""
        try:
            yield
        except Exception as error:
            if is_outage(error):
                raise
            reason = str(error).partition("\n")[0]
            self.problems.append(safe_text(f"{complaint}: {type(error).__name__}: {reason}", 400))

    def _record(self, connection: Connection, reports: Sequence[Report]) -> None:
        known = len(self.problems)
        if reports:
            with self.guarded(f"{reports[0].unit} could not be recorded"), connection.begin_nested():
                record(connection, reports)
                self.recorded += sum(len(each.lineage.runs) + len(each.lineage.checks) for each in reports)
        if len(self.problems) > known and len(reports) > 1:
            del self.problems[known:]
            self._record(connection, reports[: len(reports) // 2])
            self._record(connection, reports[len(reports) // 2 :])

    def _lost_claims(self, connection: Connection, entries: Sequence[Entry]) -> dict[str, Mark]:
        """Another location with the same store may have taken a part while we were reading it."""
        claimed = {entry.mark.name: entry.mark for entry in entries if entry.claims}
        rivals = marks_named(connection, claimed) if claimed else []
        return {each.name: passed_over(claimed[each.name]) for each in rivals if holds(each, self.queue.name)}


def holds(mark: Mark, reader: str) -> bool:
    """Whether `mark` is another reader's hold on its part. Nothing will come back to finish a script's."""
    abandoned = mark.reader.startswith(NO_LOCATION) and mark.state is not MarkState.DONE
    return mark.reader != reader and mark.progress is not None and not abandoned


def passed_over(mark: Mark) -> Mark:
    return Mark(mark.reader, mark.name, MarkState.DONE, mark.found_at, time.time())
