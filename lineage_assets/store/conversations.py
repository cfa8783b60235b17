"""Saved conversations, with their messages and uploads. Nothing here is part of the shared graph."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Connection, Integer, Table, Text, func, select

from lineage_assets.model.errors import LineageError
from lineage_assets.store import bulk
from lineage_assets.store.keys import from_micros, to_micros
from lineage_assets.store.schema import metadata

conversations = Table(
    "lineage_conversations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("by_writer", Boolean, nullable=False),
    Column("created", BigInteger, nullable=False),
    Column("updated", BigInteger, nullable=False, index=True),
)
messages = Table(
    "lineage_messages",
    metadata,
    Column("conversation", Text, primary_key=True),
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("body", Text, nullable=False),
)
uploads = Table(
    "lineage_uploads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("conversation", Text, nullable=False, index=True),
    Column("at", BigInteger, nullable=False),
    Column("kept", Boolean, nullable=False),
    Column("summary", Text, nullable=False),
    Column("lineage", Text, nullable=False),
)


class NotSavedError(LineageError):
    """No conversation or upload has this id."""


@dataclass(frozen=True, slots=True)
class Heading:
    id: str
    title: str
    by_writer: bool
    """It was started with write rights, so those without them do not see it."""
    created: datetime
    updated: datetime


@dataclass(frozen=True, slots=True)
class SavedUpload:
    id: str
    at: datetime
    kept: bool
    summary: str


def start(connection: Connection, title: str, by_writer: bool, now: datetime) -> Heading:
    made = Heading(secrets.token_hex(8), title, by_writer, now, now)
    row = (made.id, title, by_writer, to_micros(now), to_micros(now))
    connection.execute(conversations.insert().values(row))
    return made


def heading(connection: Connection, conversation: str, as_writer: bool = True) -> Heading:
    query = select(conversations).where(conversations.c.id == conversation, *_visible(as_writer))
    row = connection.execute(query).first() if conversation.isascii() and conversation.isalnum() else None
    if row is None:
        raise NotSavedError("There is no such conversation. It may have been deleted.")
    return _heading(row)


def headings(connection: Connection, as_writer: bool, limit: int, offset: int) -> list[Heading]:
    query = select(conversations).where(*_visible(as_writer))
    query = query.order_by(conversations.c.updated.desc(), conversations.c.id).limit(limit).offset(offset)
    return [_heading(row) for row in connection.execute(query)]


def count(connection: Connection, as_writer: bool) -> int:
    return connection.scalar(select(func.count()).select_from(conversations).where(*_visible(as_writer))) or 0


def retitle(connection: Connection, conversation: str, title: str) -> None:
    connection.execute(conversations.update().where(conversations.c.id == conversation).values(title=title))


def delete(connection: Connection, conversation: str) -> None:
    for column in (messages.c.conversation, uploads.c.conversation, conversations.c.id):
        connection.execute(column.table.delete().where(column == conversation))


def add_message(connection: Connection, conversation: str, body: str, now: datetime) -> None:
    heading(connection, conversation)
    own = messages.c.conversation == conversation
    position = connection.scalar(select(func.count()).select_from(messages).where(own))
    connection.execute(messages.insert().values((conversation, position, body)))
    touch = conversations.update().where(conversations.c.id == conversation)
    connection.execute(touch.values(updated=to_micros(now)))


def messages_of(connection: Connection, conversation: str) -> list[str]:
    query = select(messages.c.body).where(messages.c.conversation == conversation)
    return list(connection.scalars(query.order_by(messages.c.position)))


def add_upload(connection: Connection, conversation: str, summary: str, lineage: str, now: datetime) -> str:
    heading(connection, conversation)
    upload = secrets.token_hex(8)
    connection.execute(
        uploads.insert().values((upload, conversation, to_micros(now), False, summary, lineage))
    )
    return upload


def uploads_of(connection: Connection, conversation: str) -> list[SavedUpload]:
    """Oldest first."""
    columns = uploads.c
    query = select(columns.id, columns.at, columns.kept, columns.summary)
    rows = bulk.rows(connection, query.where(columns.conversation == conversation).order_by(columns.at))
    return [SavedUpload(upload, from_micros(at), kept, summary) for upload, at, kept, summary in rows]


def lineage_of(connection: Connection, upload: str) -> str:
    return str(connection.scalar(select(uploads.c.lineage).where(uploads.c.id == upload)))


def mark_kept(connection: Connection, upload: str) -> None:
    connection.execute(uploads.update().where(uploads.c.id == upload).values(kept=True))


def delete_upload(connection: Connection, upload: str) -> None:
    connection.execute(uploads.delete().where(uploads.c.id == upload))


def _visible(as_writer: bool) -> list[Any]:
    return [] if as_writer else [conversations.c.by_writer.is_(False)]


def _heading(row: Any) -> Heading:
    return Heading(row.id, row.title, row.by_writer, from_micros(row.created), from_micros(row.updated))
