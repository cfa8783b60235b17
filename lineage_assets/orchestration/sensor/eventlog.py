"""Reads Dagster's event log from its table.

Dagster's own calls cannot do this safely: they cannot show which ids are missing, and one
unreadable event ends a page. On SQLite each run has its own file, and an index file repeats the
events that concern assets and runs. Elsewhere the two are one table.
"""

import sqlite3
from collections.abc import Collection, Iterator, Sequence, Set
from contextlib import contextmanager
from datetime import UTC
from pathlib import Path
from typing import Any

from dagster import AssetKey, DagsterInstance
from sqlalchemy import Connection, DateTime, NullPool, Select, column, create_engine, func, or_, select, table

from lineage_assets.model.errors import LineageError
from lineage_assets.orchestration.sensor.status import is_status
from lineage_assets.orchestration.sensor.stored import Header, Stored

_events = table(
    "event_logs",
    *map(column, ("id", "run_id", "dagster_event_type", "step_key", "asset_key", "partition", "event")),
    column("timestamp", DateTime),
)
_headers = select(*_events.c["id", "run_id", "dagster_event_type", "timestamp"]).order_by(_events.c.id)
_whole = _headers.add_columns(*_events.c["step_key", "asset_key", "partition", "event"])
_RANGES_AT_ONCE = 100
_WAIT_SECONDS = 15


class EventLog:
    def __init__(self, instance: DagsterInstance) -> None:
        self._storage: Any = instance.event_log_storage
        # Dagster may wrap the event log in an adapter, which has no connection to a run's file.
        inner = getattr(getattr(self._storage, "_storage", None), "event_log_storage", None)
        self._storage = inner or self._storage
        if not hasattr(self._storage, "run_connection"):
            kind = type(self._storage).__name__
            raise LineageError(f"The sensor reads Dagster's SQLite or PostgreSQL storage, not {kind}.")
        self._run_file = ""
        self._run_files = create_engine("sqlite://", creator=self._open_run_file, poolclass=NullPool)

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
                following = _read_headers(connection, _headers.where(_events.c.id >= middle).limit(1))
                if following and following[0].at < at:
                    found, low = following[0], following[0].id + 1
                else:
                    high = middle - 1
            return found

    def runless(self, ids: Collection[int]) -> list[Stored]:
        """Without the sensor's own figures, which are not lineage."""
        with self._storage.index_connection() as connection:
            return [row for row in _read_events(connection, ids) if not is_status(row.asset)]

    def unread(
        self, run_id: str, types: Collection[str], read: Set[int], limit: int
    ) -> tuple[list[Stored], bool]:
        """The first of a run's events whose ids are not in `read`, and whether there are more."""
        wanted = (_events.c.run_id == run_id) & _events.c.dagster_event_type.in_(types)
        with self._run_connection(run_id) as connection:
            present: set[int] = set(connection.scalars(select(_events.c.id).where(wanted)))
            ids = sorted(present - read)
            return _read_events(connection, ids[:limit]), len(ids) > limit

    def asset_keys(self, run_id: str) -> list[AssetKey]:
        query = select(_events.c.asset_key).where(_events.c.run_id == run_id).distinct()
        with self._run_connection(run_id) as connection:
            return [key for row in connection.execute(query) if (key := AssetKey.from_db_string(row[0]))]

    @contextmanager
    def _run_connection(self, run_id: str) -> Iterator[Connection]:
        """Dagster checks the schema of each run's file that it opens, which costs more than reading it."""
        self._run_file = self._storage.path_for_shard(run_id) if self._storage.is_run_sharded else ""
        ready = self._run_file and Path(self._run_file).exists()
        with self._run_files.connect() if ready else self._storage.run_connection(run_id) as connection:
            yield connection

    def _open_run_file(self) -> sqlite3.Connection:
        return sqlite3.connect(self._run_file, timeout=_WAIT_SECONDS)


def _read_headers(connection: Connection, query: Select[Any]) -> list[Header]:
    return [_header(row) for row in connection.execute(query)]


def _read_events(connection: Connection, ids: Collection[int]) -> list[Stored]:
    rows = connection.execute(_whole.where(_events.c.id.in_(ids))) if ids else ()
    return [Stored(_header(row), row.step_key or "", row.asset_key, row.partition, row.event) for row in rows]


def _header(row: Any) -> Header:
    at = row.timestamp.replace(tzinfo=UTC).timestamp() if row.timestamp else 0.0
    return Header(row.id, row.run_id or "", row.dagster_event_type, at)
