"""The chunks that each index holds now, and every recorded answer."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Select, Table, Text, select

from lineage_assets.model.ai import Chunk, Reply
from lineage_assets.model.codec import encode
from lineage_assets.store import bulk
from lineage_assets.store.contents import decoded
from lineage_assets.store.database import Store
from lineage_assets.store.keys import key_of, to_micros
from lineage_assets.store.schema import KEY, metadata


def _table(name: str, *indexed: str) -> Table:
    return Table(
        name,
        metadata,
        Column("key", KEY, primary_key=True, autoincrement=False),
        *(Column(column, KEY, nullable=False, index=True) for column in indexed),
        Column("at", BigInteger, nullable=False),
        Column("body", Text, nullable=False),
    )


chunks = _table("lineage_ai_chunks", "index_key")
replies = _table("lineage_ai_replies", "id_key", "agent_key")


def keep_chunks(connection: Connection, given: Iterable[Chunk], at: datetime) -> None:
    """One that was indexed later stays."""
    rows = {
        (key := key_of(chunk.index, chunk.id)): {
            "key": key,
            "index_key": key_of(chunk.index),
            "at": to_micros(at),
            "body": encode(chunk),
        }
        for chunk in given
    }
    insert = bulk.upsert(connection, chunks)
    new = insert.excluded
    statement = insert.on_conflict_do_update(
        index_elements=["key"], set_={"at": new.at, "body": new.body}, where=new.at >= chunks.c.at
    )
    if rows:
        connection.execute(statement, list(rows.values()))


def drop_chunks(connection: Connection, index: str, before: datetime) -> None:
    connection.execute(
        chunks.delete().where(chunks.c.index_key == key_of(index), chunks.c.at < to_micros(before))
    )


def held_chunks(connection: Connection, index: str, ids: Collection[str]) -> dict[str, Chunk]:
    query = select(chunks.c.body).where(bulk.among(chunks.c.key))
    found = bulk.fetch(connection, query, {key_of(index, id) for id in ids})
    return {chunk.id: chunk for chunk in (decoded(Chunk, body) for (body,) in found)}


def keep_reply(connection: Connection, reply: Reply) -> None:
    """An answer that drew on several indexes is reported once for each, so a repeat adds its chunks."""
    key = key_of(reply.agent, reply.id)
    if body := connection.scalar(select(replies.c.body).where(replies.c.key == key)):
        first = decoded(Reply, body)
        known = {(chunk.index, chunk.id) for chunk in first.chunks}
        more = tuple(chunk for chunk in reply.chunks if (chunk.index, chunk.id) not in known)
        reply = replace(first, chunks=first.chunks + more, model=first.model or reply.model)
        bulk.delete(connection, replies.c.key, [key])
    row = (
        key,
        key_of(reply.id),
        key_of(reply.agent),
        to_micros(reply.at),
        encode(_filled(connection, reply)),
    )
    bulk.insert(connection, replies, [row])


def _filled(connection: Connection, reply: Reply) -> Reply:
    """A chunk that was indexed after the answer is not the one that the answer saw."""
    unknown = [chunk for chunk in reply.chunks if chunk.at is None]
    held = {
        (index, id): chunk
        for index in {chunk.index for chunk in unknown}
        for id, chunk in held_chunks(connection, index, [one.id for one in unknown]).items()
        if chunk.at and chunk.at <= reply.at
    }
    return replace(reply, chunks=tuple(c if c.at else held.get((c.index, c.id), c) for c in reply.chunks))


class StoredReplies:
    """Satisfies `Replies`."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def with_id(self, id: str, at: datetime | None) -> Sequence[Reply]:
        with self._store.read() as connection:
            found = bulk.rows(connection, _until(at).where(replies.c.id_key == key_of(id)))
            return [_filled(connection, decoded(Reply, body)) for (body,) in found]

    def newest(self, agents: Collection[str], at: datetime | None, most: int) -> Sequence[Reply]:
        query = _until(at).where(bulk.among(replies.c.agent_key)).limit(most)
        with self._store.read() as connection:
            found = bulk.fetch(connection, query, [key_of(agent) for agent in agents])
        return [decoded(Reply, body) for (body,) in found]


def _until(at: datetime | None) -> Select[Any]:
    query = select(replies.c.body).order_by(replies.c.at.desc(), replies.c.key)
    return query if at is None else query.where(replies.c.at <= to_micros(at))
