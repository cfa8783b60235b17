"""Moves events from Dagster's log into the store.

Scanning the log opens a mark for each run and each runless event that is new. Each mark is then
read on its own. When the outbox is full, lineage is still recorded, and the mark stays owed: its
messages are made from Dagster's log once there is room.
"""

import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

from dagster import AssetKey, DagsterEventType, DagsterInstance, DagsterRun, RunRecord, RunsFilter

from lineage_assets.model.codec import decode, encode
from lineage_assets.orchestration.sensor.assets import Assets
from lineage_assets.orchestration.sensor.eventlog import EventLog
from lineage_assets.orchestration.sensor.ledger import Entry, Ledger, holds, passed_over
from lineage_assets.orchestration.sensor.location import Location
from lineage_assets.orchestration.sensor.retirement import retire_deleted
from lineage_assets.orchestration.sensor.roster import PATIENCE_SECONDS, Roster
from lineage_assets.orchestration.sensor.runless import RUNLESS_EVENT_TYPES, runless_output
from lineage_assets.orchestration.sensor.runs import RUN_EVENT_TYPES, RunFollower, RunProgress
from lineage_assets.orchestration.sensor.scan import Position, first_position, next_page
from lineage_assets.orchestration.sensor.stored import Header, Stored
from lineage_assets.store import positions
from lineage_assets.store.positions import Mark, MarkState

_RUN, _EVENT = "run:", "event:"
_RECORDED, _QUEUED = "recorded", "queued"  # All the progress that a runless event can make.
_MARKS_AT_ONCE = 200
_EVENTS_AT_ONCE = 500
# A finished mark keeps a late or rescanned event from sending its run again.
_KEEP_MARKS_SECONDS = 7 * 86400.0


@dataclass(slots=True)
class _Progress:
    queued: RunProgress
    recorded: RunProgress | None = None
    """Further on than `queued`, while the outbox has no room."""


class Reader:
    """Lives for one tick."""

    def __init__(self, instance: DagsterInstance, location: Location, assets: Assets, ledger: Ledger) -> None:
        self._instance, self._location, self._assets, self._ledger = instance, location, assets, ledger
        self._log = EventLog(instance)
        self._roster = Roster(instance, location.name, assets.made, assets.known, time.time())
        self._name = ledger.queue.name
        self._taken: list[str] = []
        self._deadline = 0.0

    def read(self, since: float, seconds: float) -> bool:
        """Returns whether it reached the end. It always does some work, however short the time."""
        self._deadline = time.monotonic() + seconds
        scanned = self._scan(since)
        followed = self._follow()
        self._ledger.commit()
        self._roster.publish(self._taken)
        self._taken = []
        if scanned and followed and self._location.name:
            retire_deleted(self._ledger.store, self._name, self._assets.known, self._roster, time.time())
        return scanned and followed

    def _scan(self, since: float) -> bool:
        store, name = self._ledger.store, f"sensor:{self._name}"
        with store.read() as connection:
            saved = positions.load_position(connection, name)
        position = decode(Position, saved) if saved else first_position(self._log, since)
        while True:
            headers, position, more = next_page(self._log, position, time.time())
            if encode(position) != saved:
                found = {mark: each.at for each in reversed(headers) if (mark := _mark_name(each))}
                with store.write() as connection:
                    positions.open_marks(connection, self._name, found, time.time())
                    positions.save_position(connection, name, saved := encode(position))
                    if position.last and not more:
                        positions.forget_marks(connection, self._name, position.last.at - _KEEP_MARKS_SECONDS)
            if not more or self._is_late():
                return not more

    def _follow(self) -> bool:
        states = [MarkState.OPEN, MarkState.OWED] if self._ledger.has_room else [MarkState.OPEN]
        with self._ledger.store.read() as connection:
            names = positions.mark_names(connection, self._name, states)
        for start in range(0, len(names), _MARKS_AT_ONCE):
            if not self._follow_some(names[start : start + _MARKS_AT_ONCE]):
                return False
        return True

    def _follow_some(self, names: Sequence[str]) -> bool:
        with self._ledger.store.read() as connection:
            found = positions.marks_named(connection, names)
        own = {mark.name: mark for mark in found if mark.reader == self._name}
        held = {mark.name for mark in found if holds(mark, self._name)}
        records = self._run_records([name.removeprefix(_RUN) for name in names if name.startswith(_RUN)])
        rows = self._log.runless([int(name.split(":")[1]) for name in names if name.startswith(_EVENT)])
        events = {_mark_name(row.header): row for row in rows}
        for mark in (own[name] for name in names):
            added = self._ledger.added
            if mark.state is MarkState.OWED and not self._ledger.has_room:
                continue
            if mark.progress is None and (mark.name in held or self._roster.taken_elsewhere(mark.name)):
                self._ledger.add(Entry(passed_over(mark)))
            elif mark.name.startswith(_RUN):
                self._follow_run(mark, records.get(mark.name.removeprefix(_RUN)))
            else:
                self._follow_event(mark, events.get(mark.name))
            # Runs with nothing new do not count, or many of them would starve the ones behind.
            if self._ledger.added > added and self._is_late():
                return False
        return True

    def _follow_run(self, mark: Mark, record: RunRecord | None) -> None:
        run_id = mark.name.removeprefix(_RUN)
        if mark.progress is not None:
            progress = decode(_Progress, mark.progress)
        elif record is None:
            self._ledger.add(Entry(passed_over(mark)))
            return
        elif self._takes_run(mark, record.dagster_run):
            progress = _Progress(RunProgress.of(record))
        else:
            return
        while self._read_some(mark, run_id, record, progress) and not self._is_late():
            pass

    def _read_some(self, mark: Mark, run_id: str, record: RunRecord | None, progress: _Progress) -> bool:
        """Returns whether the run's log holds more."""
        room = self._ledger.has_room
        if not room:
            progress.recorded = progress.recorded or deepcopy(progress.queued)
        state = progress.queued if room or not progress.recorded else progress.recorded
        rows, more = (
            self._log.unread(run_id, RUN_EVENT_TYPES, state.read, _EVENTS_AT_ONCE) if record else ([], False)
        )
        self._assets.expect(set(filter(None, map(_made_by, rows))))
        follower = RunFollower(run_id, state, self._assets)
        for row in rows:
            state.read.add(row.header.id)
            with self._ledger.guarded(f"Event {row.header.id} of run {run_id} could not be read"):
                follower.read(row)
        if not more:
            with self._ledger.guarded(f"The end of run {run_id} could not be read"):
                follower.caught_up(record, time.time())
            progress.recorded = None if room else progress.recorded
        # A run that has not started needs no polling: its start will reopen the mark.
        idle = not more and (state.ended or not state.started)
        resting = MarkState.OWED if progress.recorded else MarkState.DONE
        moved = replace(mark, state=resting if idle else MarkState.OPEN, updated_at=time.time())
        if rows or follower.output.messages or moved.state is not mark.state:
            messages = follower.output.messages if room else ()
            moved = replace(moved, progress=encode(progress))
            self._ledger.add(Entry(moved, follower.output.reports, messages, claims=mark.progress is None))
        return more

    def _follow_event(self, mark: Mark, row: Stored | None) -> None:
        moved = replace(mark, state=MarkState.DONE, updated_at=time.time())
        found = Entry(moved)
        if row is not None and mark.progress != _QUEUED:
            with self._ledger.guarded(f"Runless event {row.header.id} could not be read"):
                if mark.progress is None and not self._takes(mark, [row.asset_key]):
                    return
                output = runless_output(row, self._assets)
                found = Entry(
                    replace(moved, progress=_QUEUED), output.reports, output.messages, not mark.progress
                )
                if not self._ledger.has_room:
                    found = replace(
                        found, mark=replace(moved, state=MarkState.OWED, progress=_RECORDED), messages=()
                    )
        self._ledger.add(found)

    def _takes_run(self, mark: Mark, run: DagsterRun) -> bool:
        launched_here = self._location.launched(run)
        if launched_here is None:
            return self._takes(mark, () if self._roster.alone else self._log.asset_keys(run.run_id))
        if not launched_here:
            self._ledger.add(Entry(passed_over(mark)))
        return launched_here

    def _takes(self, mark: Mark, keys: Sequence[AssetKey]) -> bool:
        """For what belongs to no location. If not now, the mark stays open until someone has taken it."""
        if self._roster.is_best_placed(keys) or time.time() - mark.updated_at > PATIENCE_SECONDS:
            self._taken.append(mark.name)
            return True
        return False

    def _run_records(self, run_ids: Sequence[str]) -> dict[str, RunRecord]:
        records = self._instance.get_run_records(RunsFilter(run_ids=run_ids)) if run_ids else []
        return {record.dagster_run.run_id: record for record in records}

    def _is_late(self) -> bool:
        return time.monotonic() >= self._deadline


def _made_by(row: Stored) -> AssetKey | None:
    is_made = row.header.type == DagsterEventType.ASSET_MATERIALIZATION.value
    return AssetKey.from_db_string(row.asset) if is_made else None


def _mark_name(header: Header) -> str | None:
    if header.run_id:
        return _RUN + header.run_id if header.type in RUN_EVENT_TYPES else None
    # With its time, since an id may be used again.
    return f"{_EVENT}{header.id}:{header.at:.6f}" if header.type in RUNLESS_EVENT_TYPES else None
