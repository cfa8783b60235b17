"""Looks rows up by value. The only statement is `SELECT * FROM table WHERE column IN (parameters)`.

A table and its columns are named only as the database's own catalog spells them, and always quoted.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import cache, cached_property
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.types import NullType

from lineage_assets.connectors.warehouse.connection import Database, QueryError, Server
from lineage_assets.connectors.warehouse.inventory import Inventory, Relation, quoted
from lineage_assets.connectors.warehouse.systems.base import System
from lineage_assets.connectors.warehouse.systems.duckdb import DuckConnection
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import best_spelled, match_name
from lineage_assets.model.rows import Match, Row, UnreadableError, Unsearchable

_INTEGER_TYPE = re.compile(r"u?(tiny|small|big|huge)?int(eger)?", re.IGNORECASE)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,38}")


class WarehouseRows:
    """One warehouse. It connects when it is first needed, and stays connected until `stack` closes."""

    def __init__(
        self, system: System, namespace: str | None, schemas: Sequence[str], stack: ExitStack
    ) -> None:
        self._system, self._namespace, self._stack = system, namespace, stack
        self._schemas = {schema.lower() for schema in schemas}
        self.relation_of = cache(self._relation_of)

    def _relation_of(self, dataset: Dataset) -> Relation | None:
        """A name with no namespace counts only if none of the dataset's names puts it on another server."""
        names = [ref for ref in (dataset.ref, *dataset.aliases) if is_table(ref)]
        spaces = {ref.namespace for ref in names} - {None}
        if not names or (spaces and self._namespace not in spaces):
            return None
        inventory = self._opened()[1]
        spellings = [
            (".".join(filter(None, parts)), relation)
            for relation in inventory.relations
            if not self._schemas or relation.schema.lower() in self._schemas
            for parts in (
                (inventory.database, relation.schema, relation.name),
                (relation.schema, relation.name),
                (relation.name if relation.schema in inventory.schemas else "",),
            )
        ]
        for ref in names:
            if len(found := {one for _, one in best_spelled(ref.name, spellings, lambda s: s[0])}) == 1:
                return found.pop()
        return None

    def find(self, dataset: Dataset, relation: Relation, where: Sequence[Match], most: int) -> list[Row]:
        matches = [_fitted(relation, match) for match in where]
        if any(given.values and not match.values for given, match in zip(where, matches, strict=True)):
            return []
        try:
            # SQLite compares a number with text as unequal, with no error.
            found = self._select(relation, matches, most, as_text=self._system.dialect == "sqlite")
        except QueryError as error:
            if not error.refused:
                raise UnreadableError(str(error)) from None
            try:
                found = self._select(relation, matches, most, as_text=True)
            except QueryError as again:
                raise UnreadableError(str(again)) from None
        known = [field.name for field in dataset.fields]
        names = {name: match_name(name, known) or name for name in (found[0] if found else ())}
        if len(set(names.values())) < len(names):
            names = {name: name for name in names}
        rows = [{names[name]: _text(value) for name, value in row.items()} for row in found]
        return sorted(rows, key=lambda row: [(len(v or ""), v or "") for v in row.values()])

    def _select(
        self, relation: Relation, where: Sequence[Match], most: int, as_text: bool
    ) -> Sequence[Mapping[Any, Any]]:
        database = self._opened()[0]
        if isinstance(database, DuckConnection):
            tests = " AND ".join(_duckdb_test(match, as_text) for match in where)
            sql = f"SELECT * FROM {quoted(relation.schema, relation.name)} WHERE {tests} LIMIT {most:d}"
            return database.bound(sql, [value for match in where for value in match.values])
        assert isinstance(database, Server)
        table = sa.table(sa.quoted_name(relation.name, True), schema=sa.quoted_name(relation.schema, True))
        tested = (_test(match, as_text) for match in where)
        query: sa.Select[Any] = (
            sa.select(sa.literal_column("*")).select_from(table).where(*tested).limit(most)
        )
        return database.ask(lambda connection: connection.execute(query).mappings().all())

    def _opened(self) -> tuple[Database, Inventory]:
        if isinstance(self._attempt, str):
            raise UnreadableError(self._attempt)
        return self._attempt

    @cached_property
    def _attempt(self) -> tuple[Database, Inventory] | str:
        try:
            database = self._stack.enter_context(self._system.connect())
            return database, self._system.inventory(database)
        except LineageError as error:
            return str(error)


def _fitted(relation: Relation, match: Match) -> Match:
    """Without the values that the column cannot hold: the server would log them in its error."""
    name = match_name(match.column, [field.name for field in relation.fields])
    if name is None:
        raise UnreadableError(f"the table has no column {match.column}")
    kind = next(field.type for field in relation.fields if field.name == name) or ""
    values = [v.strip().lower() if match.loose else v for v in match.values if "\0" not in v]
    if _INTEGER_TYPE.fullmatch(kind):
        return Match(name, tuple(value for value in values if _INTEGER.fullmatch(value)))
    if kind.lower() == "uuid":
        return Match(name, tuple(filter(_is_uuid, values)))
    return Match(name, tuple(values), match.loose)


def _is_uuid(text: str) -> bool:
    try:
        return str(UUID(text)) == text.lower()
    except ValueError:
        return False


def _duckdb_test(match: Match, as_text: bool) -> str:
    column = quoted(match.column)
    if not match.values:
        return f"{column} IS NULL"
    column = f"CAST({column} AS VARCHAR)" if as_text or match.loose else column
    return f"{f'lower(trim({column}))' if match.loose else column} IN ({', '.join('?' * len(match.values))})"


def _test(match: Match, as_text: bool) -> sa.ColumnElement[bool]:
    column: sa.ColumnElement[Any] = sa.column(sa.quoted_name(match.column, True))
    if not match.values:
        return column.is_(None)
    column = sa.cast(column, sa.String) if as_text or match.loose else column
    column = sa.func.lower(sa.func.trim(column)) if match.loose else column
    # Untyped, so that the database reads each as the column's type, and can use its index.
    return column.in_([sa.bindparam(None, value, type_=NullType()) for value in match.values])


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes | memoryview):
        return Unsearchable(f"0x{value.hex()}")
    if isinstance(value, dict | list | tuple):
        return Unsearchable(json.dumps(value, default=str, ensure_ascii=False, skipkeys=True))
    return None if value is None else str(value)
