"""What the workers of a harvest have parsed, until its last step records it. None of it is lineage yet."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import BigInteger, Column, Connection, Double, LargeBinary, String, Table, Text, select

from lineage_assets.store import bulk
from lineage_assets.store.schema import metadata

_KEPT_SECONDS = 86400

staged = Table(
    "lineage_staged",
    metadata,
    Column("unit_key", BigInteger, primary_key=True, autoincrement=False),
    Column("inputs", String(32), primary_key=True),
    Column("source", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("schemas", LargeBinary, nullable=False),
    Column("lineage", LargeBinary, nullable=False),
)


class Staged(NamedTuple):
    unit_key: int
    """Of the unit's name and content."""
    inputs: str
    """A digest of the schemas that it was read under."""
    schemas: bytes
    """The part of `lineage` that later units need."""
    lineage: bytes


def stage(connection: Connection, source: str, found: Sequence[Staged]) -> None:
    """Two workers may bring the same."""
    rows = [{**one._asdict(), "source": source, "at": time.time()} for one in found]
    connection.execute(bulk.upsert(connection, staged).on_conflict_do_nothing(), rows)


def staged_schemas(connection: Connection, unit_keys: Collection[int]) -> Mapping[int, Mapping[str, bytes]]:
    """By unit, then by inputs."""
    return _fetch(connection, "schemas", unit_keys)


def staged_lineage(connection: Connection, unit_keys: Collection[int]) -> Mapping[int, Mapping[str, bytes]]:
    return _fetch(connection, "lineage", unit_keys)


def discard(connection: Connection, sources: Collection[str]) -> None:
    """Also takes what a harvest that never ended has left."""
    old = staged.c.at < time.time() - _KEPT_SECONDS
    connection.execute(staged.delete().where(staged.c.source.in_(sources) | old))


def _fetch(connection: Connection, column: str, unit_keys: Collection[int]) -> dict[int, dict[str, bytes]]:
    query = select(staged.c.unit_key, staged.c.inputs, staged.c[column]).where(bulk.among(staged.c.unit_key))
    found: defaultdict[int, dict[str, bytes]] = defaultdict(dict)
    for unit_key, inputs, body in bulk.fetch(connection, query, unit_keys):
        found[unit_key][inputs] = body
    return dict(found)
