"""Where a connection id leads, from lineage.yaml and from the class that uses it."""

import re
from collections.abc import Callable

from lineage_assets.connectors.airflow.options import AirflowOptions, Connection
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.python.values import Value, known_text
from lineage_assets.model.names import WITHOUT_SCHEMAS
from lineage_assets.sql import known_dialect

Arguments = Callable[..., Value]
"""Gives the first of the named arguments that is set."""

# The system that a class's name starts with, and the argument that names its connection.
_SYSTEMS = {
    "postgres": "postgres_conn_id",
    "mysql": "mysql_conn_id",
    "mssql": "mssql_conn_id",
    "snowflake": "snowflake_conn_id",
    "bigquery": "gcp_conn_id",
    "redshift": "redshift_conn_id",
    "oracle": "oracle_conn_id",
    "sqlite": "sqlite_conn_id",
    "trino": "trino_conn_id",
    "presto": "presto_conn_id",
    "hive": "hive_cli_conn_id",
    "databricks": "databricks_conn_id",
    "athena": "aws_conn_id",
    "duckdb": "duckdb_conn_id",
    "clickhouse": "clickhouse_conn_id",
    "teradata": "teradata_conn_id",
    "exasol": "exasol_conn_id",
    "vertica": "vertica_conn_id",
    "spark": "conn_id",
    "jdbc": "jdbc_conn_id",
    "odbc": "odbc_conn_id",
}
_DEFAULT_IDS = {"bigquery": "google_cloud_default", "athena": "aws_default", "hive": "hive_cli_default"}


def system_of(class_name: str) -> str | None:
    return next((system for system in _SYSTEMS if class_name.lower().startswith(system)), None)


class Connections:
    def __init__(self, options: AirflowOptions) -> None:
        self._options = options
        self.unlisted: set[str] = set()

    def database(self, system: str | None, get: Arguments, *keys: str) -> Database:
        """`keys` name the connection, before the system's usual argument and `conn_id`."""
        given = get(*keys, _SYSTEMS.get(system or "", "conn_id"), "conn_id")
        usual = system and _DEFAULT_IDS.get(system, f"{system}_default")
        name = usual if given is None else known_text(given)
        options = self._options
        listed = options.connections.get(name or "")
        if listed is None and name and not options.namespace and system != "bigquery":
            self.unlisted.add(name)
        found = listed or Connection(
            namespace=options.namespace, database=options.database, schema=options.default_schema
        )
        namespace = found.namespace or ("bigquery" if system == "bigquery" else None)
        hints = (found.dialect, system, re.split(r"\W", namespace or "")[0], options.dialect)
        dialect = next(filter(None, map(known_dialect, hints)), None)
        database, schema = _overrides(dialect, get)
        path = (database or found.database, schema or found.default_schema)
        if dialect in WITHOUT_SCHEMAS:
            return Database(
                namespace, dialect, tuple(filter(None, path))[:1] if database else tuple(filter(None, path))
            )
        return Database(
            namespace, dialect, (path[0], path[1] or "") if path[0] else tuple(filter(None, path))
        )


def _overrides(dialect: str | None, get: Arguments) -> tuple[str | None, str | None]:
    params = get("hook_params") if isinstance(get("hook_params"), dict) else {}
    database = known_text(get("database", "catalog") or params.get("database"))
    schema = known_text(get("schema") or params.get("schema"))
    if dialect in ("postgres", "mysql", "tsql"):  # For their hooks, `schema` is the database.
        return database or schema, None
    return database, schema
