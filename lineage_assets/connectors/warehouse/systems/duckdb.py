"""DuckDB, through its own driver. It keeps no history, procedures or triggers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lineage_assets.connectors.warehouse.connection import Database, QueryError, fetch, within
from lineage_assets.connectors.warehouse.inventory import Inventory, Routine, quoted, relations_of
from lineage_assets.connectors.warehouse.systems.base import System
from lineage_assets.model.errors import LineageError

_OWN = "database_name = current_database() AND NOT internal"
_TABLES = f"""SELECT schema_name, table_name, false AS is_view, comment FROM duckdb_tables() WHERE {_OWN}
    UNION ALL SELECT schema_name, view_name, true, comment FROM duckdb_views() WHERE {_OWN}"""
_COLUMNS = f"""SELECT schema_name, table_name, column_index, column_name, data_type, comment
    FROM duckdb_columns() WHERE {_OWN}"""
_VIEWS = f"SELECT schema_name, view_name, sql FROM duckdb_views() WHERE {_OWN}"
_MACROS = f"""SELECT schema_name, function_name, parameters, function_type, macro_definition, comment
    FROM duckdb_functions() WHERE {_OWN} AND macro_definition IS NOT NULL ORDER BY ALL"""
_LOCAL = {"autoinstall_known_extensions": False, "enable_external_access": False}


class DuckDb(System):
    dialect_name = "duckdb"

    @contextmanager
    def connect(self) -> Iterator[Database]:
        try:
            import duckdb
        except ImportError:
            raise LineageError("there is no driver for duckdb; run: pip install duckdb") from None
        file = self._file()
        target = str(file) if file else str(self.url.database)
        config: dict[str, Any] = dict(_LOCAL if file else self.url.query)
        try:
            connection = within(self.timeout, lambda: duckdb.connect(target, read_only=True, config=config))
        except (duckdb.Error, TimeoutError) as error:
            busy = "lock" in str(error) or "same database file" in str(error)
            advice = " DuckDB cannot be read while it is open for writing; scan when that is over." * busy
            raise LineageError(f"could not open DuckDB: {QueryError(error)}.{advice}") from None
        with connection:
            yield DuckConnection(connection, self.timeout)

    def inventory(self, database: Database) -> Inventory:
        ((name,),) = fetch(database, "SELECT current_database()")
        found = Inventory(name, ("main",), relations_of(fetch(database, _TABLES), fetch(database, _COLUMNS)))
        found.views = {(schema, view): sql for schema, view, sql in fetch(database, _VIEWS)}
        for schema, macro, parameters, kind, body, comment in fetch(database, _MACROS):
            head = f"CREATE MACRO {quoted(schema, macro)}({', '.join(map(quoted, parameters))})"
            code = f"{head} AS {'TABLE ' if kind == 'table_macro' else ''}{body}"
            found.routines.append(Routine(schema, macro, code, comment))
        return found

    def fingerprint(self) -> str:
        """Of the files, because opening the database would lock its writers out."""
        if (file := self._file()) is None:
            return super().fingerprint()
        states = (path.stat() for path in (file, file.with_name(f"{file.name}.wal")) if path.exists())
        return repr([(state.st_size, state.st_mtime_ns) for state in states])

    def _file(self) -> Path | None:
        given = self.url.database or ""
        if given.startswith(("md:", "motherduck:")):
            return None
        if not given or given.startswith(":memory:"):
            raise LineageError(
                "the URL names no file; write duckdb:///relative.duckdb or duckdb:////absolute.duckdb"
            )
        if not (file := self.base / given).is_file():
            raise LineageError(f"{file} does not exist")
        return file


class DuckConnection:
    def __init__(self, connection: Any, timeout: float) -> None:
        self._connection, self._timeout = connection, timeout

    def rows(self, sql: str) -> Iterator[Mapping[str, Any]]:
        return ({key.lower(): value for key, value in row.items()} for row in self.bound(sql, ()))

    def bound(self, sql: str, parameters: Sequence[object]) -> list[dict[str, Any]]:
        try:
            rows = within(self._timeout, lambda: self._connection.execute(sql, parameters).fetchall())
        except Exception as error:
            self._connection.interrupt()
            raise QueryError(error) from None
        keys = [column[0] for column in self._connection.description]
        return [dict(zip(keys, row, strict=True)) for row in rows]
