"""Reads Dagster's event log from its table.

Dagster's own calls cannot do this safely: they cannot show which ids are missing, and one
unreadable event ends a page. On SQLite each run has its own file, and an index file repeats the
events that concern assets and runs. Elsewhere the two are one table.
"""

from collections.abc import Collection, Sequence, Set
from datetime import UTC
from typing import Any, NamedTuple

from dagster import AssetKey, DagsterInstance, EventLogEntry, deserialize_value
from sqlalchemy import Connection, DateTime, Select, column, func, or_, select, table

from lineage_assets.model.errors import LineageError

_events = table(
    "event_logs",
    *map(column, ("id", "run_id", "dagster_event_type", "asset_key", "event")),
    column("timestamp", DateTime),
)
_headers = select(_events.c["id", "run_id", "dagster_event_type", "timestamp"]).order_by(_events.c.id)
_RANGES_AT_ONCE = 100


class Header(NamedTuple):
    id: int
    run_id: str
    """Empty for a runless event."""
    type: str | None
    at: float


class EventLog:
    def __init__(self, instance: DagsterInstance) -> None:
        self._storage: Any = instance.event_log_storage
        # Dagster may wrap the event log in an adapter, which has no connection to a run's file.
        inner = getattr(getattr(self._storage, "_storage", None), "event_log_storage", None)
        self._storage = inner or self._storage
        if not hasattr(self._storage, "run_connection"):
            raise LineageError(
                f"The sensor reads Dagster's SQLite or PostgreSQL storage, not {type(self._storage).__name__}."
            )

    def headers_from(self, first_id: int, limit: int) -> list[Header]:
        with self._storage.index_connection() as connection:
            return _read_headers(connection, _headers.where(_events.c.id >= first_id).limit(limit))

    def headers_within(self, ranges: Sequence[tuple[int, int]]) -> list[Header]:
        found: list[Header] = []
        for start in range(0, len(ranges), _RANGES_AT_ONCE):
            wanted = or_(*(_events.c.id.between(*each) for each in ranges[start : start + _RANGES_AT_ONCE]))
            with self._storage.index_connection() as connection:
                found += _read_headers(connection, _headers.where(wanted))
        return found

    def last_before(self, at: float) -> Header | None:
        """Found by bisection, since no index covers the time alone and the table may be huge."""
        with self._storage.index_connection() as connection:
            low, high = 0, connection.scalar(select(func.max(_events.c.id))) or 0
            found = None
            while low <= high:
                middle = (low + high) // 2
                (header,) = _read_headers(connection, _headers.where(_events.c.id >= middle).limit(1)) or [
                    None
                ]
                if header and header.at < at:
                    found, low = header, header.id + 1
                else:
                    high = middle - 1
            return found

    def runless(self, ids: Collection[int]) -> dict[Header, str]:
        query = _headers.add_columns(_events.c.event).where(_events.c.id.in_(ids))
        with self._storage.index_connection() as connection:
            return {_header(row): row.event for row in connection.execute(query)}

    def unread(
        self, run_id: str, types: Collection[str], read: Set[int], limit: int
    ) -> tuple[dict[int, str], bool]:
        """The first of a run's events whose ids are not in `read`, and whether there are more."""
        wanted = (_events.c.run_id == run_id) & _events.c.dagster_event_type.in_(types)
        with self._storage.run_connection(run_id) as connection:
            ids = sorted(set(connection.scalars(select(_events.c.id).where(wanted))) - read)
            query = select(_events.c["id", "event"]).where(_events.c.id.in_(ids[:limit]))
            rows = connection.execute(query.order_by(_events.c.id)) if ids else ()
            return {row.id: row.event for row in rows}, len(ids) > limit

    def asset_keys(self, run_id: str) -> list[AssetKey]:
        query = select(_events.c.asset_key).where(_events.c.run_id == run_id).distinct()
        with self._storage.run_connection(run_id) as connection:
            return [key for text in connection.scalars(query) if (key := AssetKey.from_db_string(text))]


def parse(text: str) -> EventLogEntry:
    """Dagster raises many kinds of error for an event that it cannot read."""
    return deserialize_value(text, EventLogEntry)


def _read_headers(connection: Connection, query: Select[Any]) -> list[Header]:
    return [_header(row) for row in connection.execute(query)]


def _header(row: Sequence[Any]) -> Header:
    id_, run_id, type_, at, *_ = row
    return Header(id_, run_id or "", type_, at.replace(tzinfo=UTC).timestamp() if at else 0.0)
