"""The SQL of a SQL asset: what it reads, what it writes, and running it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlglot
from dagster import AssetsDefinition, OpDefinition
from sqlglot import TokenType

from lineage_assets.model.catalog import Table
from lineage_assets.model.definition import Definition
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef, split_name
from lineage_assets.orchestration.connections import Address, Database, connect
from lineage_assets.orchestration.declare import Attachment, attach
from lineage_assets.orchestration.internals import function_of
from lineage_assets.sql import SqlContext, analyze

QUERY_ATTRIBUTE = "_lineage_query"

_TRANSACTION = re.compile(r"(BEGIN|START|COMMIT)(\s+(TRANSACTION|WORK))?", re.IGNORECASE)
_QUERY_STARTS = ("SELECT", "WITH", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT", "(")


@dataclass(frozen=True)
class SqlQuery:
    sql: str
    file: str
    table_name: str
    dialect: str | None
    view: bool
    address: Address

    @cached_property
    def statements(self) -> list[tuple[str, str]]:
        """The first word and the text of each statement."""
        try:
            tokens = sqlglot.tokenize(self.sql, self.dialect)
        except sqlglot.errors.TokenError:  # The database will say what is wrong with it.
            return [(self.sql.split()[0].upper(), self.sql)]
        found, first = [], None
        for token in (*tokens, None):
            if token and token.token_type is not TokenType.SEMICOLON:
                first = first or token
            elif first:
                found.append((first.text.upper(), self.sql[first.start : token.start if token else None]))
                first = None
        # We run it in a transaction already.
        return [(word, text) for word, text in found if not _TRANSACTION.fullmatch(text.strip())]

    @cached_property
    def definitions(self) -> tuple[Definition, ...]:
        return analyze(self.sql, SqlContext(self.dialect)).definitions

    @property
    def written(self) -> list[DatasetRef]:
        return [definition.dataset for definition in self.definitions if definition.dataset]

    @property
    def is_query(self) -> bool:
        """One SELECT, whose result we write. Anything else is a script that does its own writing."""
        return len(self.statements) == 1 and self.statements[0][0] in _QUERY_STARTS and not self.written

    @property
    def reads(self) -> list[tuple[str, ...]]:
        """The tables that it reads and does not write. Files are no assets, and have a namespace."""
        refs = dict.fromkeys(ref for definition in self.definitions for ref in definition.inputs)
        names = (split_name(ref.name) for ref in refs if ref.namespace is None and ref not in self.written)
        own = [part.lower() for part in self.table().parts]
        return [name for name in names if [part.lower() for part in self.address.qualify(name)] != own]

    def table(self) -> Table:
        parts = self.address.qualify(split_name(self.table_name))
        return Table(parts, DatasetRef(".".join(parts), self.address.namespace))

    def run(self, connection: object, parameters: Mapping[str, Any] | None) -> None:
        if parameters is not None and not isinstance(parameters, Mapping):
            raise LineageError(
                f"The function of the SQL asset {self.table_name} returned a {type(parameters).__name__}. "
                "It may return the query's parameters as a dict, or nothing."
            )
        with connect(connection) as database:
            if self.is_query:
                database.replace(self.table_name, self.statements[0][1], parameters or {}, self.view)
            else:
                database.run([text for _, text in self.statements], parameters or {})
            attach(self._attachment(database))

    def _attachment(self, database: Database) -> Attachment:
        """What the database does not tell shows as a gap. It must not fail an asset that has been written."""
        path: tuple[str, ...] = ()
        found: list[Table | None] = []
        with suppress(Exception):
            path = database.search_path()
            for name in (split_name(self.table_name), *self.reads):
                found.append(database.describe(name))
        return Attachment(
            self.sql,
            self.dialect or database.dialect,
            file=self.file,
            namespace=database.namespace,
            search_path=path,
            tables=tuple(table for table in found[1:] if table),
            target=next(iter(found), None) or self.table(),
            is_view=self.view,
        )


def query_of(assets: AssetsDefinition) -> SqlQuery | None:
    if not assets.is_executable or not isinstance(assets.node_def, OpDefinition):
        return None
    return getattr(function_of(assets.node_def), QUERY_ATTRIBUTE, None)
