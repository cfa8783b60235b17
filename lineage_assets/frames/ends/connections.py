"""Which database an engine, a connection or a cursor leads to."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from lineage_assets.frames.ends.names import HOLE, Database, database_at, database_named
from lineage_assets.frames.python import values
from lineage_assets.frames.python.machine import Machine
from lineage_assets.frames.python.values import Made, Outside, Place, Value, as_text
from lineage_assets.model.namespaces import target_namespace
from lineage_assets.sql import known_dialect

_DRIVERS = {
    **dict.fromkeys(("psycopg", "psycopg2", "pg8000", "asyncpg", "adbc_driver_postgresql"), "postgres"),
    **dict.fromkeys(("pymysql", "MySQLdb", "mysql", "mariadb"), "mysql"),
    **dict.fromkeys(("oracledb", "cx_Oracle"), "oracle"),
    **dict.fromkeys(("clickhouse_connect", "clickhouse_driver"), "clickhouse"),
    **dict.fromkeys(("snowflake", "dagster_snowflake"), "snowflake"),
    **dict.fromkeys(("duckdb", "dagster_duckdb"), "duckdb"),
    "pymssql": "mssql",
    "pyodbc": "",
    "redshift_connector": "redshift",
    "sqlite3": "sqlite",
    "trino": "trino",
    "databricks": "databricks",
    "pyathena": "athena",
}
_OPENS = ("connect", "Connection", "get_client", "Client", "DuckDBResource", "SnowflakeResource")
_TAKES_ENGINE = ("Session", "sessionmaker", "scoped_session", "closing")
_SETTINGS = {"dbname": "database", "db": "database", "catalog": "database", "server_hostname": "host"}


def text_of(value: Value) -> str | None:
    """With `{name}` for each piece that is not known. None if it is no text or path."""
    if not isinstance(value, str | PurePosixPath):
        return None
    return values.HOLE.sub(lambda hole: "{" + _word(hole[1]) + "}", as_text(value))


def _word(code: str) -> str:
    word = re.sub(r"\W+", "_", code.rpartition(".")[2]).strip("_")
    if code.startswith("tempfile."):
        return "tempfile"
    return word if re.fullmatch(r"[A-Za-z]\w*", word) and not re.fullmatch(r"data_\d+", word) else "value"


def connected(database: Database) -> Made:
    """Stands for a connection whose database the caller knows."""
    return Made(Outside("connection"), [database], {}, Place("", 0))


def spark_session(machine: Machine) -> Value:
    """The one that a notebook, dbt or a resource provides."""
    builder = machine.attribute(machine.attribute(Outside("pyspark.sql"), "SparkSession"), "builder")
    return machine.call(machine.attribute(builder, "getOrCreate"), Made(Outside(""), [], {}, Place("", 0)))


def makers(value: Value) -> Iterator[Made]:
    """The call that made the value, then the one that made what that was called on, and so on."""
    made = value.owner if isinstance(value, Outside) else value
    while isinstance(made, Made):
        yield made
        made = made.callee.owner


def database_of(value: Value) -> Database:
    return known_database(value) or Database()


def known_database(value: Value) -> Database | None:
    """None if it is not seen to be a connection."""
    if isinstance(value, str):
        return database_at(text_of(value))
    if len(options := [each for each in values.options_of(value) if each is not None]) > 1:
        first, *others = map(known_database, options)
        return first if all(other == first for other in others) else None
    for made in makers(options[0] if options else None):
        name, last = made.callee.name, made.callee.last
        package = name.partition(".")[0]
        if name == "connection":
            return made.args[0]  # type: ignore[no-any-return]
        if last in ("create_engine", "create_async_engine"):
            return database_of(made.get(0, "url"))
        if last in _TAKES_ENGINE and (bound := known_database(made.get(0, "bind"))):
            return bound
        if name.endswith(("URL.create", "sqlalchemy.URL")):
            system = text_of(made.get(0, "drivername")) or ("snowflake" if package == "snowflake" else "")
            return _from_settings(system.partition("+")[0], made)
        if name.endswith(("bigquery.Client", "BigQueryResource")):
            return database_named("bigquery", "bigquery", text_of(made.get(0, "project")))
        if package in _DRIVERS and last in _OPENS and made.callee.owner is None:
            return _from_driver(_DRIVERS[package], made)
    called = value.callee if isinstance(value, Made) else value
    is_default = isinstance(called, Outside) and called.name.partition(".")[0] == "duckdb"
    return database_at("duckdb:///:memory:") if is_default else None


def _from_driver(system: str, made: Made) -> Database:
    first = made.get(0, "dsn", "conninfo", "uri")
    if system in ("duckdb", "sqlite"):
        path = made.get(0, "database") or ("{path}" if made.spread else ":memory:")
        return database_at(f"{system}:///{text_of(path) or '{path}'}")
    text = text_of(first) or ""
    if "://" in text:
        return database_at(text)
    written = {key.lower(): value for key, value in re.findall(r"(\w+)=([^\s;]+)", text)}
    return _from_settings(system or ("mssql" if "sql server" in text.lower() else ""), made, written)


def _from_settings(system: str, made: Made, written: dict[str, str] | None = None) -> Database:
    given = {key: text_of(as_text(value)) or "" for key, value in made.kwargs.items() if value is not None}
    settings = {_SETTINGS.get(key, key): value for key, value in {**(written or {}), **given}.items()}
    address = {key: settings[key] for key in ("host", "server", "account", "port") if key in settings}
    placed = system and not any(map(HOLE.search, address.values()))
    namespace = target_namespace({"type": system, **address}) if placed else None
    dialect = known_dialect(system) or None
    return database_named(namespace, dialect, settings.get("database"), settings.get("schema"))
