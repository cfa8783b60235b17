"""Deletes what has grown old. No kind touches a version, so the graph of any moment stays as it was."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, select, tuple_

from lineage_assets.connectors.openlineage.events import Event
from lineage_assets.model.dataset import CheckResult, Run
from lineage_assets.model.retention import Kind
from lineage_assets.store import bulk, events
from lineage_assets.store.ai import replies
from lineage_assets.store.answers import answers
from lineage_assets.store.contents import decoded
from lineage_assets.store.conversations import conversations, messages, uploads
from lineage_assets.store.database import Store
from lineage_assets.store.keys import to_micros
from lineage_assets.store.outbox import outbox
from lineage_assets.store.positions import MarkState, marks
from lineage_assets.store.received import received
from lineage_assets.sync.deliver import OPENLINEAGE


def prune(store: Store, kinds: Collection[Kind], before: datetime, dry_run: bool = False) -> dict[Kind, int]:
    """Counts what it deleted. Each kind has a transaction of its own, so that other writers get a turn."""
    deleted = {}
    for kind in (kind for kind in Kind if kind in kinds):
        with store.write() as connection:
            deleted[kind] = _PRUNERS[kind](connection, before)
            if dry_run:
                connection.rollback()
    return deleted


def _received(connection: Connection, before: datetime) -> int:
    """All of a job's events or none, since its lineage is worked out from them together."""
    keys: defaultdict[int, list[int]] = defaultdict(list)
    active = set()
    rows: Iterable[Any] = connection.execute(select(*received.c["key", "family_key", "body"]))
    for key, family, body in rows:
        keys[family].append(key)
        if family not in active and decoded(Event, body).at >= before:
            active.add(family)
    old = [key for family in keys.keys() - active for key in keys[family]]
    bulk.delete(connection, received.c.key, old)
    return len(old)


def _conversations(connection: Connection, before: datetime) -> int:
    lately = select(uploads.c.conversation).where(uploads.c.at >= to_micros(before))
    idle = (conversations.c.updated < to_micros(before)) & conversations.c.id.not_in(lately)
    for table in (messages, uploads):
        connection.execute(
            table.delete().where(table.c.conversation.in_(select(conversations.c.id).where(idle)))
        )
    return connection.execute(conversations.delete().where(idle)).rowcount


def _unsent(connection: Connection, before: datetime) -> int:
    """A run's events go together, or the receiver would get an end with no start."""
    limit, stream = before.timestamp(), tuple_(*outbox.c["channel", "queue", "stream"])
    recent = select(*outbox.c["channel", "queue", "stream"]).where(outbox.c.created_at >= limit)
    # Each queue of notices is one stream, whose messages do not depend on each other.
    apart = (outbox.c.channel != OPENLINEAGE) | stream.not_in(recent)
    owed = (marks.c.state == MarkState.OWED) & (marks.c.updated_at < limit)
    return (
        connection.execute(outbox.delete().where(outbox.c.created_at < limit, apart)).rowcount
        + connection.execute(marks.update().where(owed).values(state=MarkState.DONE)).rowcount
    )


def _older(table: Table) -> Callable[[Connection, datetime], int]:
    def pruner(connection: Connection, before: datetime) -> int:
        return connection.execute(table.delete().where(table.c.at < to_micros(before))).rowcount

    return pruner


_PRUNERS: dict[Kind, Callable[[Connection, datetime], int]] = {
    Kind.RUNS: lambda connection, before: events.prune(connection, Run, before),
    Kind.CHECKS: lambda connection, before: events.prune(connection, CheckResult, before),
    Kind.RECEIVED: _received,
    Kind.CONVERSATIONS: _conversations,
    Kind.CLAUDE: _older(answers),
    Kind.AI: _older(replies),
    Kind.UNSENT: _unsent,
}
