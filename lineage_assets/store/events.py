"""Runs and check results: all of them, and the newest of each series for questions about today."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, Select, Table, func, select

from lineage_assets.model.codec import encode
from lineage_assets.model.dataset import CheckResult, Run
from lineage_assets.model.secrets import redact
from lineage_assets.model.timeline import series_of
from lineage_assets.store import bulk, schema
from lineage_assets.store.contents import decoded
from lineage_assets.store.keys import from_micros, key_of, name_key, to_micros

E = TypeVar("E", Run, CheckResult)

_TABLES = {Run: (schema.runs, schema.now_runs), CheckResult: (schema.checks, schema.now_checks)}
_TIMES = {
    table: select(table.c.key, table.c.at).where(bulk.among(table.c.key))
    for pair in _TABLES.values()
    for table in pair
}
_NO_SERIES = 0
_LONGEST_MESSAGE = 20_000


class _Row(NamedTuple):
    key: int
    name_key: int
    series_key: int
    at: int
    body: str
    report_digest: str | None


def record_events(connection: Connection, events: Iterable[tuple[Run | CheckResult, str | None]]) -> None:
    """Each event comes with the digest of the report that it ran, if there is one."""
    rows: dict[type, dict[int, _Row]] = {kind: {} for kind in _TABLES}
    for event, digest in events:
        row = _row(event, digest)
        rows[type(event)][row.key] = row
    for kind, (table, latest) in _TABLES.items():
        known = _times(connection, table, rows[kind])
        bulk.insert(connection, table, [row for key, row in rows[kind].items() if key not in known])
        _update_latest(connection, latest, rows[kind].values())


def _times(connection: Connection, table: Table, keys: Collection[int]) -> dict[int, int]:
    """Writers take turns, so what is read here still holds when the rows go in."""
    return dict(bulk.fetch(connection, _TIMES[table], keys))


def _row(event: Run | CheckResult, digest: str | None) -> _Row:
    at, series = to_micros(event.at), series_of(event)
    if isinstance(event, Run):
        key = key_of(event.id, *event.dataset, event.job, event.partition, event.outcome, at)
        event = replace(event, at=from_micros(at), error=_kept(event.error))
    else:
        key = key_of(event.name, *event.dataset, event.column, event.outcome, at)
        event = replace(event, at=from_micros(at), message=_kept(event.message))
    series_key = key_of(*event.dataset, *series) if series else _NO_SERIES
    return _Row(key, name_key(event.dataset), series_key, at, encode(event), digest)


def _kept(message: str | None) -> str | None:
    return message and redact(message)[:_LONGEST_MESSAGE].encode(errors="replace").decode()


def _update_latest(connection: Connection, latest: Table, rows: Iterable[_Row]) -> None:
    in_series = (row for row in rows if row.series_key != _NO_SERIES)
    newest = {row.series_key: row for row in sorted(in_series, key=lambda row: row.at)}
    stored = _times(connection, latest, newest)
    newer = {key: row for key, row in newest.items() if key not in stored or row.at > stored[key]}
    bulk.delete(connection, latest.c.key, newer.keys() & stored.keys())
    bulk.insert(connection, latest, [(key, row.name_key, row.at, row.body) for key, row in newer.items()])


def latest_now(connection: Connection, kind: type[E], name_keys: Collection[int]) -> list[E]:
    latest = _TABLES[kind][1]
    query = select(latest.c.body).where(bulk.among(latest.c.name_key))
    return [decoded(kind, body) for (body,) in bulk.fetch(connection, query, name_keys)]


def latest_at(connection: Connection, kind: type[E], moment: datetime) -> list[E]:
    table = _TABLES[kind][0]
    query = select(table.c.body).where(table.c.key.in_(_newest_keys(table, to_micros(moment))))
    return [decoded(kind, body) for (body,) in bulk.rows(connection, query)]


def prune(connection: Connection, kind: type[E], before: datetime) -> int:
    """Keeps the newest of each series, so that every answer from `before` onward stays the same."""
    table, limit = _TABLES[kind][0], to_micros(before) - 1
    old = select(table.c.key).where(table.c.at <= limit).except_(_newest_keys(table, limit))
    return connection.execute(table.delete().where(table.c.key.in_(old))).rowcount


def _newest_keys(table: Table, limit: int) -> Select[Any]:
    place = func.row_number().over(partition_by=table.c.series_key, order_by=(table.c.at.desc(), table.c.key))
    ranked = (
        select(table.c.key, place.label("place"))
        .where(table.c.at <= limit, table.c.series_key != _NO_SERIES)
        .subquery()
    )
    return select(ranked.c.key).where(ranked.c.place == 1)
