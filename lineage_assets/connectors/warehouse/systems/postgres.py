"""PostgreSQL 13 and later. Any user may read its catalog."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from math import ceil

from lineage_assets.connectors.warehouse.connection import Database, connect, fetch
from lineage_assets.connectors.warehouse.history import Query
from lineage_assets.connectors.warehouse.inventory import Inventory, Part, Routine, quoted, relations_of
from lineage_assets.connectors.warehouse.sessions import search_schemas
from lineage_assets.connectors.warehouse.systems.base import System

_USERS = "n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'"
_NO_EXTENSION = """NOT EXISTS (
    SELECT FROM pg_depend d WHERE d.classid = '{0}'::regclass AND d.objid = {1}.oid AND d.deptype = 'e')"""
_RELATIONS = f"""pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND {_USERS}
    AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition
    AND {_NO_EXTENSION.format("pg_class", "c")}"""
_SESSION = """SELECT current_database() AS name, session_user AS who, reset_val AS path
    FROM pg_settings WHERE name = 'search_path'"""
_TABLES = f"""SELECT n.nspname, c.relname, c.relkind IN ('v', 'm') AS is_view,
    obj_description(c.oid, 'pg_class') FROM {_RELATIONS}"""
_COLUMNS = f"""SELECT n.nspname, c.relname, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod),
    d.description
    FROM {_RELATIONS} JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    LEFT JOIN pg_description d ON d.classoid = 'pg_class'::regclass AND d.objoid = c.oid
    AND d.objsubid = a.attnum"""
_VIEWS = f"""SELECT n.nspname, c.relname, pg_get_viewdef(c.oid, true)
    FROM {_RELATIONS} WHERE c.relkind IN ('v', 'm')"""
_ROUTINES = f"""SELECT n.nspname, p.proname, pg_get_functiondef(p.oid), obj_description(p.oid, 'pg_proc'),
    (SELECT substr(s, 13) FROM unnest(p.proconfig) s WHERE s ~ '^search_path=') AS path,
    p.prorettype IN ('trigger'::regtype, 'event_trigger'::regtype) AS only_called
    FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace AND {_USERS}
    WHERE p.prokind IN ('f', 'p') AND {_NO_EXTENSION.format("pg_proc", "p")}
    ORDER BY pg_get_function_identity_arguments(p.oid)"""
_ON_TABLES = f"""SELECT n.nspname, c.relname, t.tgname, pg_get_triggerdef(t.oid, true),
    obj_description(t.oid, 'pg_trigger'),
    (SELECT substr(s, 13) FROM unnest(p.proconfig) s WHERE s ~ '^search_path=')
    FROM {_RELATIONS} JOIN pg_trigger t ON t.tgrelid = c.oid AND NOT t.tgisinternal AND t.tgenabled <> 'D'
    JOIN pg_proc p ON p.oid = t.tgfoid
    UNION ALL
    SELECT n.nspname, c.relname, r.rulename, pg_get_ruledef(r.oid, true),
    obj_description(r.oid, 'pg_rewrite'), NULL
    FROM {_RELATIONS} JOIN pg_rewrite r ON r.ev_class = c.oid AND r.rulename <> '_RETURN'
    AND r.ev_enabled <> 'D'
    UNION ALL
    SELECT n.nspname, c.relname, a.attname,
        format('ALTER TABLE %I.%I ADD COLUMN %I %s GENERATED ALWAYS AS (%s) STORED',
        n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
    pg_get_expr(e.adbin, e.adrelid)),
        NULL, NULL
    FROM {_RELATIONS} JOIN pg_attribute a ON a.attrelid = c.oid AND a.attgenerated <> ''
    AND NOT a.attisdropped
    JOIN pg_attrdef e ON e.adrelid = c.oid AND e.adnum = a.attnum"""
_EXTENSION = """SELECT n.nspname FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
    WHERE e.extname = 'pg_stat_statements'"""
_STATEMENTS = """SELECT DISTINCT s.query FROM {0}.pg_stat_statements s
    WHERE s.dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND to_jsonb(s) ->> 'toplevel' IS DISTINCT FROM 'false' ORDER BY 1"""
# DDL writes a new version of a catalog's row, which has a new xmin. VACUUM and ANALYZE update in place.
_STATE = f"""WITH c AS (
        SELECT c.oid, c.xmin FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE {_USERS})
    SELECT count(*), sum(hashtextextended(concat_ws(':', id, version), 0)) FROM (
        SELECT oid AS id, xmin AS version FROM c
        UNION ALL SELECT c.oid, a.xmin FROM pg_attribute a JOIN c ON c.oid = a.attrelid WHERE a.attnum > 0
        UNION ALL SELECT e.oid, e.xmin FROM pg_attrdef e JOIN c ON c.oid = e.adrelid
        UNION ALL SELECT r.oid, r.xmin FROM pg_rewrite r JOIN c ON c.oid = r.ev_class
        UNION ALL SELECT t.oid, t.xmin FROM pg_trigger t JOIN c ON c.oid = t.tgrelid
        UNION ALL SELECT p.oid, p.xmin FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
    WHERE {_USERS}
        UNION ALL SELECT t.oid, t.xmin FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
    WHERE {_USERS}
        UNION ALL SELECT n.oid, n.xmin FROM pg_namespace n WHERE {_USERS}
        UNION ALL SELECT objoid, xmin FROM pg_description WHERE objoid >= 16384) versions"""
_HIDDEN = "<insufficient privilege>"
_OR_OFF = "or set `history: 0`."


class Postgres(System):
    dialect_name = "postgres"
    history_view = "pg_stat_statements"
    history_is_ordered = False
    views_use_own_schema = False

    def connect(self) -> AbstractContextManager[Database]:
        url = self.url.set(drivername="postgresql+psycopg") if "+" not in self.url.drivername else self.url
        arguments = {"connect_timeout": ceil(self.timeout), "application_name": "lineage-assets"}
        preamble = (
            "SET TRANSACTION READ ONLY",
            f"SET LOCAL statement_timeout = {ceil(self.timeout * 1000)}",
            # Definitions are then printed with whole names, and no user's function can hide a built-in.
            "SET LOCAL search_path = pg_catalog",
        )
        given = {key: value for key, value in arguments.items() if key not in url.query}
        return connect(url, self.timeout, given if "psycopg" in url.drivername else {}, preamble)

    def inventory(self, database: Database) -> Inventory:
        ((name, _, path),) = fetch(database, _SESSION)
        found = Inventory(
            name, search_schemas(path), relations_of(fetch(database, _TABLES), fetch(database, _COLUMNS))
        )
        remedy = "Grant SELECT on the tables of pg_catalog, and EXECUTE on its functions."
        with found.optional(Part.VIEWS, "the views' SQL", remedy):
            found.views = {(schema, view): sql for schema, view, sql in fetch(database, _VIEWS) if sql}
        with found.optional(Part.ROUTINES, "procedures, functions and triggers", remedy):
            found.routines = [
                *(
                    Routine(
                        schema, routine, code, comment, search_schemas(own or ""), only_called=only_called
                    )
                    for schema, routine, code, comment, own, only_called in fetch(database, _ROUTINES)
                ),
                *(
                    Routine(schema, routine, code, comment, search_schemas(own or ""), on=table)
                    for schema, table, routine, code, comment, own in fetch(database, _ON_TABLES)
                ),
            ]
        return found

    def queries(self, database: Database, inventory: Inventory, seconds: int) -> Iterator[Query]:
        remedy = f"Add pg_stat_statements to shared_preload_libraries and grant SELECT on its view, {_OR_OFF}"
        with inventory.optional(Part.QUERIES, "the query history", remedy):
            if not (extension := fetch(database, _EXTENSION)):
                remedy = f"Run CREATE EXTENSION pg_stat_statements in {inventory.database}, {_OR_OFF}"
                inventory.missing(Part.QUERIES, "there is no query history", remedy)
                return
            for row in database.rows(_STATEMENTS.format(quoted(extension[0][0]))):
                if row["query"] == _HIDDEN:
                    remedy = (
                        f"Run GRANT pg_read_all_stats TO {quoted(fetch(database, _SESSION)[0][1])}, {_OR_OFF}"
                    )
                    inventory.missing(Part.QUERIES, "other users' queries are hidden", remedy)
                elif row["query"]:
                    yield Query(row["query"])

    def state(self, database: Database) -> str:
        return repr(fetch(database, _STATE))
