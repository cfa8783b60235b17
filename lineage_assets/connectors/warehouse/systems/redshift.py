"""Redshift, provisioned or serverless. Its catalog tables and its SYS views cannot share a query."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from math import ceil

from lineage_assets.connectors.warehouse.connection import Database, connect, fetch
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

_USERS = "LEFT({0}, 3) <> 'pg_' AND {0} <> 'information_schema'"
_TABLES = f"""SELECT table_schema, table_name, table_type = 'VIEW' AS is_view, remarks FROM svv_tables
    WHERE table_catalog = current_database() AND {_USERS.format("table_schema")}
    AND LEFT(table_name, 8) <> 'mv_tbl__'"""
_COLUMNS = f"""SELECT table_schema, table_name, ordinal_position, column_name, data_type, remarks
    FROM svv_columns
    WHERE table_catalog = current_database() AND {_USERS.format("table_schema")}"""
_VIEWS = f"SELECT schemaname, viewname, definition FROM pg_views WHERE {_USERS.format('schemaname')}"
_ROUTINES = f"""SELECT n.nspname, p.proname, p.prokind, l.lanname, p.prosrc, p.pronargs, p.proargnames,
    p.proargmodes
    FROM pg_proc_info p JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
    WHERE p.prokind IN ('f', 'p') AND {_USERS.format("n.nspname")} ORDER BY p.prooid"""
_SINCE = "h.start_time >= DATEADD(second, -{0}, GETDATE())"
_HISTORY = f"""SELECT t.text, t.sequence, h.start_time, h.session_id, h.database_name
    FROM sys_query_history h JOIN sys_query_text t ON t.query_id = h.query_id
    WHERE {_SINCE} AND TRIM(h.status) = 'success' AND h.user_id > 1
    ORDER BY h.start_time, h.query_id, t.sequence"""
_USERS_SEEN = f"SELECT COUNT(DISTINCT h.user_id) FROM sys_query_history h WHERE {_SINCE}"
_MODES = {"o": "OUT ", "b": "INOUT "}


class Redshift(System):
    dialect_name = "redshift"
    history_view = "SYS_QUERY_HISTORY"
    views_use_own_schema = False
    to_see_code = "Run GRANT ACCESS CATALOG TO ROLE for the user's role."

    def connect(self) -> AbstractContextManager[Database]:
        url = self.url
        if url.get_backend_name() != "redshift":
            url = url.set(drivername="redshift+psycopg2")
        return connect(url, self.timeout, preamble=[f"SET statement_timeout TO {ceil(self.timeout * 1000)}"])

    def inventory(self, database: Database) -> Inventory:
        ((name,),) = fetch(database, "SELECT current_database()")
        found = Inventory(
            name, ("public",), relations_of(fetch(database, _TABLES), fetch(database, _COLUMNS))
        )
        with found.optional(Part.VIEWS, "the views' SQL", self.to_see_code):
            found.views = {(schema, view): sql for schema, view, sql in fetch(database, _VIEWS)}
        with found.optional(Part.ROUTINES, "procedures and functions", self.to_see_code):
            for schema, routine, kind, language, body, count, names, modes in fetch(database, _ROUTINES):
                head = f"{quoted(schema, routine)}({_parameters(count, _items(names), _items(modes))})"
                head = f"PROCEDURE {head}" if kind == "p" else f"FUNCTION {head} RETURNS ANYELEMENT"
                code = body and f"CREATE {head} LANGUAGE {language} AS {dollar_quoted(body)}"
                found.routines.append(Routine(schema, routine, code))
        return found

    def queries(self, database: Database, inventory: Inventory, seconds: int) -> Iterator[Query]:
        remedy = "Run ALTER USER with SYSLOG ACCESS UNRESTRICTED for the user, or set `history: 0`."
        with inventory.optional(Part.QUERIES, "the query history", remedy):
            if fetch(database, _USERS_SEEN.format(seconds))[0][0] < 2:
                inventory.missing(Part.QUERIES, "the query history shows no other user's queries", remedy)
            yield from self._queries_in(database.rows(_HISTORY.format(seconds)))


def _items(array: str | Sequence[str] | None) -> Sequence[str]:
    """Some drivers give an array as text."""
    return (
        [item.strip('"') for item in array.strip("{}").split(",")] if isinstance(array, str) else array or ()
    )


def _parameters(count: int, names: Sequence[str], modes: Sequence[str]) -> str:
    """The types do not bear on lineage."""
    return ", ".join(
        _MODES.get(modes[at] if modes else "", "") + (f"{quoted(name)} " if name else "") + "ANYELEMENT"
        for at, name in enumerate(names or [""] * count)
    )
