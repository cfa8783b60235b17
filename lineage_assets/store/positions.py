"""How far each reader of an outside log has come."""

import hashlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Column, Connection, Double, Index, Table, Text, delete, func, insert, select, update

from lineage_assets.store.database import Store, StoreError
from lineage_assets.store.schema import metadata

positions = Table(
    "lineage_positions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
marks = Table(
    "lineage_marks",
    metadata,
    Column("reader", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("found_at", Double, nullable=False),
    Column("updated_at", Double, nullable=False),
    Column("progress", Text),
    Index("lineage_marks_by_state", "reader", "state", "updated_at"),
    Index("lineage_marks_by_name", "name"),
)


class MarkState(StrEnum):
    OPEN = "open"
    """There is, or may soon be, more to read."""
    OWED = "owed"
    """Recorded, but its messages found no room in the outbox."""
    DONE = "done"


@dataclass(frozen=True, slots=True)
class Mark:
    """A reader's place in one part of a log, such as a run."""

    reader: str
    name: str
    state: MarkState
    found_at: float
    """When the part began, which orders the work."""
    updated_at: float
    progress: str | None = None
    """None until the reader takes the part as its own."""


@contextmanager
def turn(store: Store, reader: str) -> Iterator[bool]:
    """Whether the caller is now the only one at work as `reader`. The lock dies with its process."""
    digest = hashlib.sha256(reader.encode()).digest()
    if store.engine.dialect.name != "sqlite":
        with store.server_lock(int.from_bytes(digest[:8], signed=True)) as ours:
            yield ours
        return
    lock = FileLock(f"{Path(str(store.engine.url.database)).resolve()}-{digest[:4].hex()}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        yield False
        return
    except OSError as error:
        raise StoreError(f"the store {store.location} cannot be locked: {error.strerror}") from None
    try:
        yield True
    finally:
        lock.release()


def load_position(connection: Connection, name: str) -> str | None:
    return connection.scalar(select(positions.c.value).where(positions.c.name == name))


def save_position(connection: Connection, name: str, value: str | None) -> None:
    connection.execute(delete(positions).where(positions.c.name == name))
    if value is not None:
        connection.execute(insert(positions).values(name=name, value=value))


def open_marks(connection: Connection, reader: str, found: Mapping[str, float], now: float) -> None:
    """Notes that these parts, each given with its time, have something new."""
    named = (marks.c.reader == reader) & marks.c.name.in_(found)
    present: set[str] = set(connection.scalars(select(marks.c.name).where(named)))
    if present:
        closed = named & (marks.c.state != MarkState.OPEN)
        connection.execute(update(marks).where(closed).values(state=MarkState.OPEN, updated_at=now))
    new = [Mark(reader, name, MarkState.OPEN, at, now) for name, at in found.items() if name not in present]
    if new:
        connection.execute(insert(marks), [asdict(mark) for mark in new])


def mark_names(connection: Connection, reader: str, states: Collection[MarkState]) -> list[str]:
    """Oldest first."""
    query = select(marks.c.name).where(marks.c.reader == reader, marks.c.state.in_(states))
    return list(connection.scalars(query.order_by(marks.c.found_at, marks.c.name)))


def count_marks(connection: Connection, state: MarkState, reader: str | None = None) -> int:
    query = select(func.count()).select_from(marks).where(marks.c.state == state)
    return connection.scalar(query if reader is None else query.where(marks.c.reader == reader)) or 0


def marks_named(connection: Connection, names: Collection[str]) -> list[Mark]:
    """Those of every reader."""
    rows = connection.execute(select(marks).where(marks.c.name.in_(names)))
    return [Mark(**{**row, "state": MarkState(row["state"])}) for row in rows.mappings()]


def save_marks(connection: Connection, reader: str, changed: Sequence[Mark]) -> None:
    if changed:
        names = [mark.name for mark in changed]
        connection.execute(delete(marks).where(marks.c.reader == reader, marks.c.name.in_(names)))
        connection.execute(insert(marks), [asdict(mark) for mark in changed])


def forget_marks(connection: Connection, reader: str, before: float) -> None:
    done = (marks.c.reader == reader) & (marks.c.state == MarkState.DONE)
    connection.execute(delete(marks).where(done, marks.c.updated_at < before))
