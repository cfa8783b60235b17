"""When each report stood. Reports may arrive in any order, and more than once."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from operator import attrgetter

from sqlalchemy import Connection, bindparam, func, or_, select

from lineage_assets.model.report import Report
from lineage_assets.store import bulk
from lineage_assets.store.contents import Bundle
from lineage_assets.store.keys import key_of, to_micros
from lineage_assets.store.schema import reports, runs

UNBUILT = "\1unbuilt"
"""The variant that stands for a unit which has run, but has reported no lineage yet."""

_RECENT = select(reports).where(
    bulk.among(reports.c.unit_key), or_(reports.c.until.is_(None), reports.c.until > bindparam("earliest"))
)
_values = attrgetter(*reports.columns.keys())


@dataclass(slots=True)
class Entry:
    """A row of `lineage_reports`."""

    id: int
    unit_key: int
    source: str
    unit: str
    variant: str
    digest: str
    code_digest: str
    since: int
    last_seen: int
    until: int | None = None
    overtaken: int | None = None
    """When a scan found newer code. A run after that begins a new entry, and so is believed again."""
    run_id: str | None = None
    commit_id: str | None = None
    code_version: str | None = None

    def covers(self, at: int) -> bool:
        return self.since <= at and (self.until is None or at < self.until)

    def end(self, at: int) -> None:
        self.until = max(self.since, at if self.until is None else min(at, self.until))


class Ledger:
    """Some units' entries from a moment onward. Changes are made in memory, and written by `save`."""

    def __init__(self, connection: Connection, unit_keys: Collection[int], earliest: int) -> None:
        self._connection = connection
        self._saved = {
            row.id: tuple(row) for row in bulk.fetch(connection, _RECENT.params(earliest=earliest), unit_keys)
        }
        self._units: defaultdict[int, list[Entry]] = defaultdict(list)
        self._last_id: int | None = None
        for row in self._saved.values():
            entry = Entry(*row)
            self._units[entry.unit_key].append(entry)
        self._standing = {e.id for entries in self._units.values() for e in entries if e.until is None}

    def knows(self, report: Report) -> bool:
        return bool(self._units[key_of(report.source, report.unit)])

    def retire(self, unit_key: int, at: int) -> None:
        for entry in self._units[unit_key]:
            if entry.until is None:
                entry.end(at)

    def place(self, report: Report, variant: str, bundle: Bundle) -> None:
        at, unit_key = to_micros(report.at), key_of(report.source, report.unit)
        entries = self._units[unit_key]
        entry = next((entry for entry in entries if entry.variant == variant and entry.covers(at)), None)
        changed = entry is not None and entry.code_digest != bundle.code_digest
        if entry is None or entry.digest != bundle.digest or (entry.overtaken or at) < at:
            until = self._next_start(entries, variant, at) if entry is None else self._interrupt(entry, at)
            entry = Entry(
                self._new_id(),
                unit_key,
                report.source,
                report.unit,
                variant,
                bundle.digest,
                bundle.code_digest,
                since=at,
                last_seen=at,
                until=until,
                run_id=report.run_id,
                commit_id=report.commit,
            )
            entries.append(entry)
        if at >= entry.last_seen:
            entry.last_seen, entry.code_version = at, report.code_version
        for other in entries:
            if other.variant != variant:
                _settle_variants(entry, other, at, changed)

    def _interrupt(self, entry: Entry, at: int) -> int | None:
        """Ends `entry`, and says until when what replaces it stands.

        If it was seen again later, it resumes at the first such time as a new entry.
        """
        until = entry.until
        if entry.last_seen > at:
            ran = runs.c.report_digest == entry.digest
            later = self._connection.scalar(select(func.min(runs.c.at)).where(ran, runs.c.at > at))
            earlier = self._connection.scalar(select(func.max(runs.c.at)).where(ran, runs.c.at <= at))
            until = min(later or entry.last_seen, entry.last_seen)
            self._units[entry.unit_key].append(replace(entry, id=self._new_id(), since=until, run_id=None))
            entry.last_seen = max(earlier or 0, entry.since)
        entry.end(at)
        return until

    @staticmethod
    def _next_start(entries: list[Entry], variant: str, at: int) -> int | None:
        return min(
            (entry.since for entry in entries if entry.variant == variant and entry.since > at), default=None
        )

    def _new_id(self) -> int:
        if self._last_id is None:
            self._last_id = self._connection.scalar(select(func.max(reports.c.id))) or 0
        self._last_id += 1
        return self._last_id

    def save(self) -> tuple[list[Entry], list[Entry], set[int]]:
        """Gives the new entries, those of them that stand now, and the ids of those that no longer do."""
        entries = [entry for group in self._units.values() for entry in group]
        changed = [entry for entry in entries if _values(entry) != self._saved.get(entry.id)]
        new = [entry for entry in changed if entry.id not in self._saved]
        bulk.delete(
            self._connection, reports.c.id, [entry.id for entry in changed if entry.id in self._saved]
        )
        bulk.insert(self._connection, reports, [_values(entry) for entry in changed])
        ended = {entry.id for entry in changed if entry.until is not None} & self._standing
        return new, [entry for entry in new if entry.until is None], ended


def _settle_variants(entry: Entry, other: Entry, at: int, changed: bool) -> None:
    """Two variants stand side by side only while nothing shows that they are of different code."""
    if other.variant == UNBUILT:
        other.end(at)
        return
    versions = {entry.code_version, other.code_version}
    conflict = not (entry.variant and other.variant) or (len(versions) == 2 and None not in versions)
    if other.last_seen <= at:
        if (conflict or changed) and other.covers(at):
            other.end(at)
    elif conflict and entry.last_seen == at and other.until != other.since:
        entry.end(other.since if other.since > at else other.last_seen)
