"""Finds what is new in the event log, though its ids may appear late or be used twice."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from typing import NamedTuple

from lineage_assets.orchestration.sensor.eventlog import EventLog
from lineage_assets.orchestration.sensor.stored import Header

_PAGE = 5000
# PostgreSQL hands out an id before its row commits. One that stays empty this long never will.
_HOLE_SECONDS = 3600.0
# How far the times of events may disagree with the order of their ids.
_DISORDER_SECONDS = 600.0


class Hole(NamedTuple):
    first: int
    last: int
    noticed_at: float


@dataclass(frozen=True, slots=True)
class Position:
    since: float
    """Where the first tick began."""
    last: Header | None = None
    holes: tuple[Hole, ...] = ()


class Page(NamedTuple):
    headers: list[Header]
    position: Position
    more: bool


def first_position(log: EventLog, since: float) -> Position:
    return Position(since, log.last_before(since))


def next_page(log: EventLog, position: Position, now: float) -> Page:
    """May repeat an event, and never leaves one out."""
    last = position.last
    headers = log.headers_from(last.id if last else 0, _PAGE)
    if last:
        if headers[:1] != [last]:
            # Our row was deleted, and SQLite gives the ids of deleted rows to new ones.
            earlier = log.last_before(max(position.since, last.at - _DISORDER_SECONDS))
            return Page([], replace(position, last=earlier), more=True)
        del headers[0]
    late = log.headers_within([(hole.first, hole.last) for hole in position.holes])
    holes = [hole for hole in _unfilled(position.holes, late) if now - hole.noticed_at < _HOLE_SECONDS]
    previous = last.id if last else 0
    for header in headers:
        if header.id > previous + 1 and now - header.at < _HOLE_SECONDS:
            holes.append(Hole(previous + 1, header.id - 1, now))
        previous = header.id
    moved = Position(position.since, headers[-1] if headers else last, tuple(holes))
    return Page(late + headers, moved, more=len(headers) >= _PAGE - 1)


def _unfilled(holes: tuple[Hole, ...], late: list[Header]) -> list[Hole]:
    ids = sorted(header.id for header in late)
    left = []
    for first, last, noticed_at in holes:
        for filled in (*ids[bisect_left(ids, first) : bisect_right(ids, last)], last + 1):
            if filled > first:
                left.append(Hole(first, filled - 1, noticed_at))
            first = filled + 1
    return left
