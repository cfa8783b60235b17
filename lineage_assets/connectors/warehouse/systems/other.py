"""Any other database that SQLAlchemy can inspect: tables, columns, comments and views."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from urllib.parse import quote

from sqlalchemy import Connection, inspect
from sqlalchemy.engine import ObjectKind
from sqlalchemy.exc import CompileError

from lineage_assets.connectors.warehouse.connection import Database, Server, connect, fetch
from lineage_assets.connectors.warehouse.inventory import Inventory, Part, Relation, Routine
from lineage_assets.connectors.warehouse.systems.base import System
from lineage_assets.model.dataset import Field
from lineage_assets.model.errors import LineageError
from lineage_assets.sql import known_dialect

_SYSTEM_SCHEMAS = frozenset(
    ("information_schema", "performance_schema", "mysql", "sys", "system", "pg_catalog")
)
_HAVE_DATABASES = ("tsql", "trino", "presto", "postgres")


class Other(System):
    @property
    def dialect(self) -> str:
        return known_dialect(self.url.get_backend_name()) or ""

    def connect(self) -> AbstractContextManager[Database]:
        return connect(self.url, self.timeout)

    def inventory(self, database: Database) -> Inventory:
        assert isinstance(database, Server)
        default, schemas = database.ask(
            lambda c: (inspect(c).default_schema_name, inspect(c).get_schema_names())
        )
        name = (self.url.database or "").partition("/")[0] if self.dialect in _HAVE_DATABASES else ""
        found = Inventory(name, (default,) if default else (), [])
        for schema in (one for one in schemas if one.lower() not in _SYSTEM_SCHEMAS):
            with found.optional(Part.TABLES, f"the schema {schema}", "Grant the user access to it."):
                found.relations += database.ask(partial(_relations, schema))
            with found.optional(Part.VIEWS, f"the views of {schema}", self.to_see_code):
                for view in (one for one in found.relations if one.is_view and one.schema == schema):
                    found.views[schema, view.name] = database.ask(partial(_definition, view))
        self._add_routines(database, found)
        return found

    def _add_routines(self, database: Database, found: Inventory) -> None:
        found.warnings.append(
            f"the procedures, triggers and history of {self.url.get_backend_name()} are not read. "
            "Export them, and add sources of the kinds sql and query_log."
        )


class Sqlite(Other):
    def connect(self) -> AbstractContextManager[Database]:
        if not (file := self.base / (self.url.database or "")).is_file():
            raise LineageError(f"{file} is not a file")
        url = self.url.set(database=f"file:{quote(file.as_posix())}", query={"mode": "ro", "uri": "true"})
        return connect(url, self.timeout, {"timeout": self.timeout, "check_same_thread": False})

    def state(self, database: Database) -> str:
        return repr(fetch(database, "PRAGMA schema_version"))

    def _add_routines(self, database: Database, found: Inventory) -> None:
        triggers = fetch(database, "SELECT name, sql, tbl_name FROM sqlite_master WHERE type = 'trigger'")
        found.routines = [Routine("main", name, sql, on=table) for name, sql, table in triggers]


def _relations(schema: str, connection: Connection) -> list[Relation]:
    inspector = inspect(connection)
    tables, comments = set(inspector.get_table_names(schema)), {}
    with suppress(NotImplementedError):
        comments = inspector.get_multi_table_comment(schema, kind=ObjectKind.ANY)

    def fields(key: tuple[str | None, str]) -> Iterator[Field]:
        for column in columns[key]:
            kind = None
            with suppress(CompileError):
                kind = column["type"].compile(connection.dialect)
            yield Field(column["name"], kind, column.get("comment"))

    columns = inspector.get_multi_columns(schema, kind=ObjectKind.ANY)
    return [
        Relation(
            schema,
            key[1],
            tuple(fields(key)),
            key[1] not in tables,
            comments[key]["text"] if key in comments else None,
        )
        for key in columns
    ]


def _definition(view: Relation, connection: Connection) -> str:
    return inspect(connection).get_view_definition(view.name, view.schema)
