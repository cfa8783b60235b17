"""What Claude has answered, so that nothing is paid for twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Column, String, Table, Text, select

from lineage_assets.store import bulk
from lineage_assets.store.database import Store
from lineage_assets.store.schema import metadata

answers = Table(
    "lineage_answers",
    metadata,
    Column("key", String(32), primary_key=True),
    Column("body", Text, nullable=False),
)


@dataclass(frozen=True, slots=True)
class StoredAnswers:
    """Each write is a transaction of its own, so an answer outlives a run that is stopped."""

    store: Store

    def get(self, keys: Sequence[str]) -> Mapping[str, str]:
        query = select(answers.c.key, answers.c.body).where(bulk.among(answers.c.key))
        with self.store.read() as connection:
            return {row.key: row.body for row in bulk.fetch(connection, query, keys)}

    def put(self, found: Mapping[str, str], /) -> None:
        if found:
            with self.store.write() as connection:
                bulk.delete(connection, answers.c.key, list(found))
                connection.execute(answers.insert(), [{"key": k, "body": v} for k, v in found.items()])

    def drop(self, keys: Sequence[str]) -> None:
        with self.store.write() as connection:
            bulk.delete(connection, answers.c.key, keys)
