"""The OpenLineage events that were posted to the server, for as long as a later one may add to them."""

from collections.abc import Collection, Iterable

from sqlalchemy import Column, Connection, Table, Text, select

from lineage_assets.store import bulk
from lineage_assets.store.keys import key_of
from lineage_assets.store.schema import KEY, metadata

received = Table(
    "lineage_received",
    metadata,
    Column("key", KEY, primary_key=True, autoincrement=False),
    Column("family_key", KEY, nullable=False, index=True),
    Column("body", Text, nullable=False),
)


def keep(connection: Connection, events: Iterable[tuple[str, str]]) -> None:
    """Each is a family and a body. A repeat is kept once."""
    rows = [{"key": key_of(body), "family_key": key_of(family), "body": body} for family, body in events]
    if rows:
        connection.execute(bulk.upsert(connection, received).on_conflict_do_nothing(), rows)


def kept(connection: Connection, families: Collection[str]) -> list[str]:
    query = select(received.c.body).where(bulk.among(received.c.family_key))
    return [body for (body,) in bulk.fetch(connection, query, [key_of(family) for family in families])]


def drop(connection: Connection, bodies: Iterable[str]) -> None:
    bulk.delete(connection, received.c.key, [key_of(body) for body in bodies])
