"""Messages that wait to be sent. One leaves the table only when every destination has taken it."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Double,
    Index,
    Integer,
    Table,
    Text,
    delete,
    func,
    insert,
    select,
    update,
)

from lineage_assets.model.delivery import Message
from lineage_assets.store.schema import metadata

outbox = Table(
    "lineage_outbox",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("channel", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("stream", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("sent_to", Text),
    Column("parked_at", Double),
    Column("reason", Text),
    Column("body", Text, nullable=False),
    Index("lineage_outbox_by_queue", "channel", "queue", "parked_at", "id"),
    sqlite_autoincrement=True,  # People name a parked message by its id, so an id is never used twice.
)


class Queue(NamedTuple):
    channel: str
    """The kind of message, such as `openlineage`."""
    name: str
    """Whose messages they are. Each sender has its own configuration, and so its own queue."""


class Waiting(NamedTuple):
    id: int
    stream: str
    sent_to: frozenset[str]


@dataclass(frozen=True, slots=True)
class Parked:
    id: int
    queue: Queue
    label: str
    at: float
    reason: str


@dataclass(frozen=True, slots=True)
class Backlog:
    queue: Queue
    waiting: int = 0
    parked: int = 0
    oldest: float | None = None
    """When the oldest waiting message was queued."""


def enqueue(connection: Connection, queue: Queue, messages: Sequence[Message], now: float) -> None:
    shared = {"channel": queue.channel, "queue": queue.name, "created_at": now}
    rows = [{**shared, "stream": each.stream, "label": each.label, "body": each.body} for each in messages]
    if rows:
        connection.execute(insert(outbox), rows)


def waiting(connection: Connection, queue: Queue) -> list[Waiting]:
    """In the order in which to send them."""
    query = select(outbox.c.id, outbox.c.stream, outbox.c.sent_to)
    rows = connection.execute(query.where(_in(queue), outbox.c.parked_at.is_(None)).order_by(outbox.c.id))
    return [Waiting(row.id, row.stream, frozenset(json.loads(row.sent_to or "[]"))) for row in rows]


def bodies(connection: Connection, ids: Collection[int]) -> dict[int, str]:
    rows = connection.execute(select(outbox.c.id, outbox.c.body).where(outbox.c.id.in_(ids)))
    return {row.id: row.body for row in rows}


def remove(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(delete(outbox).where(outbox.c.id.in_(ids)))


def note_sent(connection: Connection, ids: Collection[int], sent_to: Collection[str]) -> None:
    connection.execute(update(outbox).where(outbox.c.id.in_(ids)).values(sent_to=json.dumps(sorted(sent_to))))


def park_copy(connection: Connection, id_: int, reason: str, now: float, spare: Collection[str]) -> None:
    """Sets a copy aside. A retry will not send it to the destinations in `spare`, which get the original."""
    row = connection.execute(select(outbox).where(outbox.c.id == id_)).one()._asdict()
    del row["id"]
    row.update(parked_at=now, reason=reason, sent_to=json.dumps(sorted(spare)))
    connection.execute(insert(outbox).values(row))


def parked(connection: Connection, limit: int) -> list[Parked]:
    columns = outbox.c["id", "channel", "queue", "label", "parked_at", "reason"]
    rows = connection.execute(select(*columns).where(_parked(None)).order_by(outbox.c.id).limit(limit))
    return [
        Parked(row.id, Queue(row.channel, row.queue), row.label, row.parked_at, row.reason) for row in rows
    ]


def parked_ids(connection: Connection, ids: Collection[int]) -> set[int]:
    return set(connection.scalars(select(outbox.c.id).where(_parked(ids))))


def unpark(connection: Connection, ids: Collection[int] | None) -> int:
    return connection.execute(update(outbox).where(_parked(ids)).values(parked_at=None, reason=None)).rowcount


def drop_parked(connection: Connection, ids: Collection[int] | None) -> int:
    return connection.execute(delete(outbox).where(_parked(ids))).rowcount


def backlog(connection: Connection, queue: Queue) -> Backlog:
    query = select(func.count(), func.count(outbox.c.parked_at)).where(_in(queue))
    total, set_aside = connection.execute(query).one()
    head = select(outbox.c.created_at).where(_in(queue), outbox.c.parked_at.is_(None)).order_by(outbox.c.id)
    return Backlog(queue, total - set_aside, set_aside, connection.scalar(head.limit(1)))


def queues(connection: Connection) -> list[Queue]:
    """Those that hold anything."""
    rows = connection.execute(select(outbox.c.channel, outbox.c.queue).distinct())
    return sorted(Queue(row.channel, row.queue) for row in rows)


def _in(queue: Queue) -> ColumnElement[bool]:
    return (outbox.c.channel == queue.channel) & (outbox.c.queue == queue.name)


def _parked(ids: Collection[int] | None) -> ColumnElement[bool]:
    is_parked = outbox.c.parked_at.is_not(None)
    return is_parked if ids is None else is_parked & outbox.c.id.in_(ids)
