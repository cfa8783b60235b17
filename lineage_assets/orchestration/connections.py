"""The databases that SQL assets run on: DuckDB through its own driver, the rest through SQLAlchemy."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import sqlalchemy
import sqlglot
from dagster import EnvVar
from sqlglot import exp

from lineage_assets.model.catalog import Table
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef, match_name
from lineage_assets.model.namespaces import file_namespace, url_namespace
from lineage_assets.sql import known_dialect

_CREATE_OR_REPLACE = ("snowflake", "bigquery", "databricks")
_WITHOUT_DATABASE = ("mysql", "sqlite", "clickhouse", "hive", "teradata")


class Address:
    """What can be told of a database without connecting to it."""

    def __init__(self, connection: object) -> None:
        if isinstance(connection, EnvVar):
            connection = connection.get_value()
        if isinstance(connection, sqlalchemy.Engine):
            connection = connection.url
        self.url = _url(connection) if isinstance(connection, str | Path | sqlalchemy.URL) else None
        self.dialect = known_dialect(self.url.get_backend_name()) if self.url else None
        self.namespace = url_namespace(address_of(self.url), str(Path.cwd())) if self.url else None

    def qualify(self, parts: Sequence[str]) -> tuple[str, ...]:
        """As much of the full name as is certain. Only DuckDB's default schema is."""
        database = self.url.database if self.url else None
        if self.dialect == "duckdb" and database and ":" not in database[2:]:
            return _in_duckdb(parts, Path(database).name.partition(".")[0], "main")
        if len(parts) == 2 and database and self.dialect not in (*_WITHOUT_DATABASE, "duckdb", "oracle"):
            return (database.partition("/")[0], *parts)
        return tuple(parts)


def address_of(url: sqlalchemy.URL) -> str:
    """Without its password. A file's path is taken as it is: rendering the URL would escape it."""
    if url.get_backend_name() in ("duckdb", "sqlite"):
        return f"{url.get_backend_name()}:///{url.database or ''}"
    return url.render_as_string(hide_password=True)


def _url(connection: str | Path | sqlalchemy.URL) -> sqlalchemy.URL:
    if isinstance(connection, sqlalchemy.URL):
        return connection
    if "://" not in str(connection) and str(connection).endswith((".duckdb", ".ddb")):
        return sqlalchemy.URL.create("duckdb", database=str(connection))
    try:
        return sqlalchemy.make_url(str(connection))
    except (sqlalchemy.exc.ArgumentError, ValueError):
        # The text is left out, since it may hold a password.
        raise LineageError("The connection is neither a SQLAlchemy URL nor a .duckdb file.") from None


def _in_duckdb(parts: Sequence[str], database: str, schema: str) -> tuple[str, ...]:
    if len(parts) == 1 or (len(parts) == 2 and parts[0].lower() == database.lower()):
        return (database, schema, parts[-1])
    return (database, *parts) if len(parts) == 2 else tuple(parts)


class Database(Protocol):
    dialect: str | None
    namespace: str | None

    def run(self, statements: Sequence[str], parameters: Mapping[str, Any]) -> None:
        """All of them or, where the database can, none."""

    def replace(self, table: str, query: str, parameters: Mapping[str, Any], view: bool) -> None:
        """Makes `table` the result of `query`. If the query fails, the old table stays."""

    def search_path(self) -> tuple[str, ...]: ...

    def describe(self, parts: Sequence[str]) -> Table | None: ...


@contextmanager
def connect(connection: object) -> Iterator[Database]:
    """Opens a URL, an engine, or a resource with `get_connection()`, such as dagster-duckdb's."""
    duckdb = sys.modules.get("duckdb")
    if duckdb and isinstance(connection, duckdb.DuckDBPyConnection):
        yield _DuckDb(connection)
    elif isinstance(connection, sqlalchemy.Connection):
        yield _SqlAlchemy(connection)
    elif isinstance(connection, sqlalchemy.Engine):
        with connection.connect() as pooled:
            yield _SqlAlchemy(pooled)
    elif hasattr(connection, "get_connection"):
        with connection.get_connection() as opened, connect(opened) as database:
            yield database
    else:
        with _open(connection) as opened, connect(opened) as database:
            yield database


@contextmanager
def _open(connection: object) -> Iterator[object]:
    url = Address(connection).url
    if url is None and isinstance(connection, EnvVar):
        raise LineageError(f"Set {connection.env_var_name} to the URL of the SQL asset's database.")
    if url is None:
        raise LineageError(
            f"A SQL asset cannot run on a {type(connection).__name__}. Give it a URL, a SQLAlchemy engine, "
            "or a resource whose get_connection() opens a DuckDB or SQLAlchemy connection."
        )
    if url.get_backend_name() == "duckdb":
        try:
            import duckdb
        except ImportError:
            raise LineageError("A SQL asset on DuckDB needs its driver. Run: pip install duckdb") from None
        with duckdb.connect(url.database or ":memory:", config=dict[str, Any](url.query)) as opened:
            yield opened
    else:
        yield sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)


class _DuckDb:
    dialect: str | None = "duckdb"

    def __init__(self, connection: Any) -> None:
        self._connection = connection
        path = self._one("SELECT path FROM duckdb_databases() WHERE database_name = current_database()")[0]
        self.namespace: str | None = file_namespace("duckdb", path or "", str(Path.cwd()))

    def run(self, statements: Sequence[str], parameters: Mapping[str, Any]) -> None:
        self._connection.begin()
        try:
            for text in statements:
                for statement in self._connection.extract_statements(text):
                    used = {k: v for k, v in parameters.items() if k in statement.named_parameters}
                    self._connection.execute(statement, used or None)
        except BaseException:
            self._connection.rollback()
            raise
        self._connection.commit()

    def replace(self, table: str, query: str, parameters: Mapping[str, Any], view: bool) -> None:
        name = exp.to_table(table, dialect="duckdb")
        schema = ".".join(part.sql("duckdb") for part in name.parts[:-1])
        in_schema = name.db and name.db.lower() != self.search_path()[0].lower()
        create = f"CREATE OR REPLACE {'VIEW' if view else 'TABLE'} {name.sql('duckdb')} AS\n{query}"
        self.run([f"CREATE SCHEMA IF NOT EXISTS {schema}", create] if in_schema else [create], parameters)

    def search_path(self) -> tuple[str, ...]:
        return tuple(self._one("SELECT current_database(), current_schema()"))

    def describe(self, parts: Sequence[str]) -> Table | None:
        # Two parts are a schema and a table, or failing that an attached database and a table.
        for name in (_in_duckdb(parts, *self.search_path()), (parts[0], "main", parts[-1]))[: len(parts)]:
            rows = self._connection.execute(
                "SELECT database_name, schema_name, table_name, column_name, data_type FROM duckdb_columns() "
                "WHERE [lower(database_name), lower(schema_name), lower(table_name)] = ? "
                "ORDER BY column_index",
                [[part.lower() for part in name]],
            ).fetchall()
            if rows:
                found = tuple(rows[0][:3])
                return Table(found, DatasetRef(".".join(found), self.namespace), {r[3]: r[4] for r in rows})
            if len(parts) != 2:
                break
        return None

    def _one(self, query: str) -> Any:
        return self._connection.execute(query).fetchone()


class _SqlAlchemy:
    def __init__(self, connection: sqlalchemy.Connection) -> None:
        self._connection = connection
        self._address = Address(connection.engine)
        self.dialect, self.namespace = self._address.dialect, self._address.namespace

    def run(self, statements: Sequence[str], parameters: Mapping[str, Any]) -> None:
        try:
            if self.dialect == "sqlite":  # Its driver begins a transaction only for rows, not for tables.
                self._connection.exec_driver_sql("SAVEPOINT lineage_assets")
            for statement in statements:
                if parameters:
                    self._connection.execute(sqlalchemy.text(statement), parameters)
                else:  # As written: a colon or a percent sign in it is not a parameter.
                    self._connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
        except BaseException:
            self._connection.rollback()
            raise
        self._connection.commit()

    def replace(self, table: str, query: str, parameters: Mapping[str, Any], view: bool) -> None:
        name = exp.to_table(table, dialect=self.dialect)
        inspector = sqlalchemy.inspect(self._connection)
        statements = []
        if name.db and self.dialect != "sqlite" and not match_name(name.db, inspector.get_schema_names()):
            statements.append("CREATE SCHEMA " + ".".join(part.sql(self.dialect) for part in name.parts[:-1]))
        self.run([*statements, *_replacement(name, query, view, self.dialect)], parameters)

    def search_path(self) -> tuple[str, ...]:
        schema = self._connection.dialect.default_schema_name
        return self._address.qualify([schema, ""])[:-1] if schema else ()

    def describe(self, parts: Sequence[str]) -> Table | None:
        inspector = sqlalchemy.inspect(self._connection)
        database = self.search_path()[:-1]
        if len(parts) > 2 and [part.lower() for part in database] != [parts[-3].lower()]:
            return None
        schemas = inspector.get_schema_names()
        schema = match_name(parts[-2], schemas) if len(parts) > 1 else inspector.default_schema_name
        names = [*inspector.get_table_names(schema), *inspector.get_view_names(schema)]
        name = match_name(parts[-1], names)
        if name is None or (schema is None and len(parts) > 1):
            return None
        found = (*database, *([schema] if schema else []), name)
        columns = {c["name"]: self._type_name(c["type"]) for c in inspector.get_columns(name, schema)}
        return Table(found, DatasetRef(".".join(found), self.namespace), columns)

    def _type_name(self, kind: sqlalchemy.types.TypeEngine[Any]) -> str | None:
        return None if isinstance(kind, sqlalchemy.types.NullType) else kind.compile(self._connection.dialect)


def _replacement(table: exp.Table, query: str, view: bool, dialect: str | None) -> list[str]:
    name = table.sql(dialect)
    if view and dialect in ("sqlite", "postgres"):  # PostgreSQL's OR REPLACE cannot change the columns.
        return [f"DROP VIEW IF EXISTS {name}", f"CREATE VIEW {name} AS\n{query}"]
    if view:
        return [f"CREATE OR {'ALTER' if dialect == 'tsql' else 'REPLACE'} VIEW {name} AS\n{query}"]
    if dialect in _CREATE_OR_REPLACE:
        return [f"CREATE OR REPLACE TABLE {name} AS\n{query}"]
    # Built beside the old table, since not every database can roll back a DROP.
    fresh = table.copy()
    fresh.set("this", exp.to_identifier(f"{table.name[:40]}__fresh", quoted=table.this.quoted))
    create = f"CREATE TABLE {fresh.sql(dialect)} AS\n{query}"
    rename = f"ALTER TABLE {fresh.sql(dialect)} RENAME TO "
    rename += table.this.sql(dialect) if dialect in ("postgres", "redshift", "sqlite", "oracle") else name
    if dialect == "tsql":
        create = sqlglot.transpile(create, "tsql")[0]
        old, new = (exp.Literal.string(text).sql("tsql") for text in (fresh.sql("tsql"), table.name))
        rename = f"EXEC sp_rename {old}, {new}"
    # Otherwise SQLite refuses the rename while a view refers to the dropped table.
    before = ["PRAGMA legacy_alter_table = ON"] if dialect == "sqlite" else []
    after = ["PRAGMA legacy_alter_table = OFF"] if dialect == "sqlite" else []
    drop = "DROP TABLE IF EXISTS "
    return [*before, drop + fresh.sql(dialect), create, drop + name, rename, *after]
