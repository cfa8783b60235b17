"""What Claude has answered, so that nothing is paid for twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import BigInteger, Column, ColumnElement, String, Table, Text, select

from lineage_assets.store.database import Store
from lineage_assets.store.keys import to_micros
from lineage_assets.store.schema import metadata

_AT_ONCE = 500

answers = Table(
    "lineage_answers",
    metadata,
    Column("key", String(32), primary_key=True),
    Column("at", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
)


@dataclass(frozen=True, slots=True)
class StoredAnswers:
    """Each write is a transaction of its own, so an answer outlives a run that is stopped."""

    store: Store

    def get(self, keys: Sequence[str]) -> Mapping[str, str]:
        with self.store.read() as connection:
            found = (row for some in _among(keys) for row in connection.execute(select(answers).where(some)))
            return {row.key: row.body for row in found}

    def put(self, found: Mapping[str, str], /) -> None:
        at = to_micros(datetime.now(UTC))
        if rows := [{"key": key, "at": at, "body": body} for key, body in found.items()]:
            with self.store.write() as connection:
                for some in _among(list(found)):
                    connection.execute(answers.delete().where(some))
                connection.execute(answers.insert(), rows)


def _among(keys: Sequence[str]) -> Iterator[ColumnElement[bool]]:
    return (answers.c.key.in_(keys[start : start + _AT_ONCE]) for start in range(0, len(keys), _AT_ONCE))
