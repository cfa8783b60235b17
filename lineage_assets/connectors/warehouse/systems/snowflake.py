"""Snowflake: the INFORMATION_SCHEMA of the URL's database, and the account's QUERY_HISTORY."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from math import ceil

from lineage_assets.connectors.warehouse.connection import Database, QueryError, connect, fetch
from lineage_assets.connectors.warehouse.history import Query
from lineage_assets.connectors.warehouse.inventory import (
    Inventory,
    Part,
    Routine,
    dollar_quoted,
    quoted,
    relations_of,
)
from lineage_assets.connectors.warehouse.systems.base import System
from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import digest_of

_USERS = "table_schema <> 'INFORMATION_SCHEMA'"
_LASTING = f"{_USERS} AND table_type <> 'TEMPORARY TABLE'"
_TABLES = f"""SELECT table_schema, table_name, table_type IN ('VIEW', 'MATERIALIZED VIEW') AS is_view, comment
    FROM information_schema.tables WHERE {_LASTING}"""
_COLUMNS = f"""SELECT table_schema, table_name, ordinal_position, column_name, data_type, comment
    FROM information_schema.columns WHERE {_USERS}"""
_VIEWS = f"SELECT table_schema, table_name, view_definition FROM information_schema.views WHERE {_USERS}"
_ROUTINES = """SELECT {0}_schema, {0}_name, argument_signature, data_type, {0}_language, {0}_definition,
    comment
    FROM information_schema.{0}s ORDER BY argument_signature"""
_PIPES = "SELECT pipe_schema, pipe_name, definition, comment FROM information_schema.pipes"
_TASKS = "SHOW TASKS IN DATABASE"
_HISTORY = """SELECT query_text, start_time, session_id, database_name, schema_name
    FROM snowflake.account_usage.query_history
    WHERE start_time >= DATEADD(second, -{0}, CURRENT_TIMESTAMP()) AND UPPER(execution_status) = 'SUCCESS'
    AND query_type NOT IN ('SHOW', 'DESCRIBE', 'GRANT', 'USE') ORDER BY start_time"""
_STATE = f"""SELECT COUNT(*), SUM(HASH(place, name, changed)) FROM (
    SELECT table_schema AS place, table_name AS name, last_ddl AS changed FROM information_schema.tables
    WHERE {_LASTING}
    UNION ALL SELECT procedure_schema, procedure_name, last_altered FROM information_schema.procedures
    UNION ALL SELECT function_schema, function_name, last_altered FROM information_schema.functions
    UNION ALL SELECT pipe_schema, pipe_name, last_altered FROM information_schema.pipes) AS objects"""


class Snowflake(System):
    dialect_name = "snowflake"
    history_view = "SNOWFLAKE.ACCOUNT_USAGE.QUERY_HISTORY"
    to_see_code = "Snowflake shows secure views and routines only to their owner: grant the user that role."

    def connect(self) -> AbstractContextManager[Database]:
        seconds = ceil(self.timeout)
        parameters = {"STATEMENT_TIMEOUT_IN_SECONDS": seconds, "QUERY_TAG": "lineage-assets"}
        arguments = {"login_timeout": seconds, "network_timeout": seconds, "session_parameters": parameters}
        return connect(self.url, self.timeout, arguments)

    def inventory(self, database: Database) -> Inventory:
        ((name,),) = fetch(database, "SELECT CURRENT_DATABASE()")
        if not name:
            raise LineageError("no database is in use; name it in the URL, and grant the role USAGE on it")
        found = Inventory(
            name, ("PUBLIC",), relations_of(fetch(database, _TABLES), fetch(database, _COLUMNS))
        )
        with found.optional(Part.VIEWS, "the views' SQL", "Grant REFERENCES on the views."):
            found.views = {(schema, view): sql for schema, view, sql in fetch(database, _VIEWS)}
        for kind, privilege in (("MATERIALIZED VIEWS", "REFERENCES"), ("DYNAMIC TABLES", "MONITOR")):
            with found.optional(Part.VIEWS, kind.lower(), f"Grant {privilege} on them."):
                for row in database.rows(f"SHOW {kind} IN DATABASE"):
                    found.views[row["schema_name"], row["name"]] = row["text"]
        for kind in ("procedure", "function"):
            with found.optional(Part.ROUTINES, f"{kind}s", "Grant USAGE on them."):
                found.routines += _routines(database, kind)
        with found.optional(Part.ROUTINES, "pipes", "Grant MONITOR on them."):
            for schema, pipe, sql, comment in fetch(database, _PIPES):
                code = sql and f"CREATE PIPE {quoted(schema, pipe)} AS {sql}"
                found.routines.append(Routine(schema, pipe, code, comment))
        with found.optional(Part.ROUTINES, "tasks", "Grant MONITOR on them."):
            for row in database.rows(_TASKS):
                schema, task = row["schema_name"], row["name"]
                code = row["definition"] and f"CREATE TASK {quoted(schema, task)} AS {row['definition']}"
                found.routines.append(Routine(schema, task, code, row["comment"], schedule=row["schedule"]))
        return found

    def queries(self, database: Database, inventory: Inventory, seconds: int) -> Iterator[Query]:
        remedy = (
            "Grant the database role SNOWFLAKE.GOVERNANCE_VIEWER to the user's role, or set `history: 0`."
        )
        with inventory.optional(Part.QUERIES, "the query history", remedy):
            yield from self._queries_in(database.rows(_HISTORY.format(seconds)))

    def state(self, database: Database) -> str:
        try:
            tasks = [(row["name"], row["definition"], row["schedule"]) for row in database.rows(_TASKS)]
        except QueryError:  # A scan warns of it.
            tasks = []
        return digest_of(fetch(database, _STATE), tasks)


def _routines(database: Database, kind: str) -> Iterator[Routine]:
    for schema, name, signature, returns, language, body, comment in fetch(database, _ROUTINES.format(kind)):
        head = (
            f"CREATE {kind.upper()} {quoted(schema, name)}{signature} RETURNS {returns} LANGUAGE {language}"
        )
        is_sql = str(language).upper() == "SQL"
        code = f"{head} AS {dollar_quoted(body if is_sql else '')}" if body or not is_sql else None
        yield Routine(schema, name, code, comment)
