"""Snowflake, BigQuery and Redshift cannot run here.

Their queries are translated and run by DuckDB, on tables that have the documented names and columns.
"""

import re
from contextlib import nullcontext

import duckdb
import pytest
import sqlglot

from lineage_assets.connectors.warehouse.connection import QueryError
from lineage_assets.connectors.warehouse.systems.bigquery import BigQuery
from lineage_assets.connectors.warehouse.systems.redshift import Redshift
from lineage_assets.connectors.warehouse.systems.snowflake import Snowflake
from lineage_assets.model.definition import GapKind
from tests.connectors.warehouse.scanning import Estate

SNOWFLAKE = """
create table i.tables as from (values
    ('RAW', 'A', 'BASE TABLE', 'Orders', 1), ('MART', 'T', 'BASE TABLE', null, 1),
    ('MART', 'V', 'VIEW', null, 1),
    ('MART', 'D', 'BASE TABLE', null, 1), ('MART', 'P', 'BASE TABLE', null, 1),
    ('MART', 'K', 'BASE TABLE', null, 1),
    ('MART', 'W', 'TEMPORARY TABLE', null, 1), ('INFORMATION_SCHEMA', 'TABLES', 'VIEW', null, 1)
) t(table_schema, table_name, table_type, comment, last_ddl);
create table i.columns as select table_schema, table_name, 1 ordinal_position, 'X' column_name,
    'NUMBER' data_type, 'The key' as comment from i.tables;
create table i.views as from (values ('MART', 'V',
    'create or replace view BEFORE(X comment ''as, it is'') comment=''as'' as select x as y from raw.a;')
) t(table_schema, table_name, view_definition);
create table i.procedures as from (values
    ('MART', 'FILL', '(N NUMBER)', 'VARCHAR(16777216)', 'SQL',
     'begin insert into p select x from raw.a; end', null, 1)
) t(procedure_schema, procedure_name, argument_signature, data_type, procedure_language, procedure_definition,
    comment, last_altered);
create table i.functions (function_schema text, function_name text, argument_signature text, data_type text,
    function_language text, function_definition text, comment text, last_altered int);
create table i.pipes (pipe_schema text, pipe_name text, definition text, comment text, last_altered int);
create table i.materialized_views (name text, schema_name text, text text);
create table i.dynamic_tables as select 'D' as name, 'MART' schema_name,
    'create dynamic table d target_lag = ''1 hour'' warehouse = w as select x from raw.a' as text;
create table i.tasks as select 'NIGHTLY' as name, 'MART' schema_name,
    'insert into k select x from raw.a' definition,
    '' as comment, '60 MINUTE' schedule;
create table i.query_history as select *, now() - interval (age) day start_time, 1 session_id,
    'UNKNOWN' query_type,
    'MART' schema_name from (values
    ('create temporary table w as select x from raw.a where x > 5', 3, 'DW', 'SUCCESS'),
    ('insert into t select * from w', 2, 'DW', 'SUCCESS'), ('insert into t select x from p', 1, 'DW', 'FAIL'),
    ('insert into t select x from d', 40, 'DW', 'SUCCESS'),
    ('insert into t select x from z', 1, 'OTHER', 'SUCCESS')
) t(query_text, age, database_name, execution_status);
"""
BIGQUERY = """
create table i.tables as from (values
    ('raw', 'a', 'BASE TABLE', ''), ('mart', 't', 'BASE TABLE', ''), ('mart', 'p', 'BASE TABLE', ''),
    ('mart', 'd', 'BASE TABLE', ''), ('mart', 'k', 'BASE TABLE', ''),
    ('mart', 'v', 'MATERIALIZED VIEW',
     'CREATE MATERIALIZED VIEW `dw.mart.v` OPTIONS(description="as (x)") AS SELECT x FROM raw.a;')
) t(table_schema, table_name, table_type, ddl);
create table i.table_options as select 'raw' table_schema, 'a' table_name, 'description' option_name,
    '"Orders"' option_value;
create table i.columns as select table_schema, table_name, c.* from i.tables, (values
    (1, 'x', 'INT64', 'NO'), (null, '_PARTITIONTIME', 'TIMESTAMP', 'YES')
) c(ordinal_position, column_name, data_type, is_hidden);
create table i.column_field_paths as select *, column_name field_path, 'The key' description from i.columns;
create table i.routines as select 'mart' routine_schema, 'fill' routine_name,
    'CREATE PROCEDURE `dw`.mart.fill(n INT64) BEGIN INSERT INTO mart.p SELECT x FROM raw.a; END;' ddl;
create table i.jobs as select *, now() - interval (age) day creation_time, 'dw' project_id, 'QUERY' job_type,
    'DONE' state, {session_id: null} session_info,
    {project_id: 'dw', dataset_id: dataset, table_id: 'd'} destination_table from (values
    ('create temp table w as select x from raw.a; insert mart.t select * from w',
     4, 'SCRIPT', null, null, null),
    ('create temp table w as select x from raw.a', 3, 'CREATE_TABLE_AS_SELECT', 'job1', null, '_script1'),
    ('insert mart.t select * from w', 2, 'INSERT', 'job1', null, 'mart'),
    ('select x from raw.a', 1, 'SELECT', null, null, 'mart'),
    ('select x from mart.p', 1, 'SELECT', null, null, '_a'),
    ('merge `dw.mart.k` k using raw.a a on false
      when not matched then insert (x) values (a.x)', 1, 'MERGE',
     null, null, 'mart'),
    ('insert mart.t select x from mart.p', 1, 'INSERT', null, {reason: 'invalidQuery'}, 'mart')
) t(query, age, statement_type, parent_job_id, error_result, dataset);
"""
REDSHIFT = r"""
create table svv_tables as select 'dw' table_catalog, * from (values
    ('raw', 'a', 'BASE TABLE', 'Orders'), ('mart', 't', 'BASE TABLE', null), ('mart', 'v', 'VIEW', null),
    ('mart', 'd', 'VIEW', null), ('mart', 'p', 'BASE TABLE', null), ('mart', 'k', 'BASE TABLE', null),
    ('pg_catalog', 'pg_class', 'BASE TABLE', null)
) t(table_schema, table_name, table_type, remarks);
create table svv_columns as select table_catalog, table_schema, table_name, 1 ordinal_position,
    'x' column_name,
    'integer' data_type, 'The key' remarks from svv_tables;
create table pg_views as from (values ('mart', 'v', 'SELECT a.x FROM raw.a;'),
    ('mart', 'd', 'create view mart.d as select x from raw.a with no schema binding;')
) t(schemaname, viewname, definition);
create table pg_namespace as select 1 oid, 'mart' nspname;
create table pg_language as select 2 oid, 'plpgsql' lanname;
create table pg_proc_info as select 3 prooid, 'fill' proname, 1 pronamespace, 2 prolang, 'p' prokind,
    1 pronargs,
    '{n}' proargnames, null proargmodes,
    'begin insert into mart.p select x from raw.a where x > n; end' prosrc;
create table sys_query_history as select *, now() - interval 1 day start_time, 7 session_id,
    'dw  ' database_name
    from (values (1, 100, 'success   '), (2, 100, 'success'), (3, 101, 'failed'), (4, 101, 'success')
) t(query_id, user_id, status);
create table sys_query_text as from (values
    (1, 1, 'om raw.a'), (1, 0, lpad('create table #w as select x fr', 4000, ' ')),
    (2, 0, '-- nightly\ninsert into mart.t select * from #w'),
    (3, 0, 'insert into mart.t select x from mart.p'),
    (4, 0, 'insert into mart.k select x from raw.a')
) t(query_id, sequence, text);
"""
FLOWS = {f"dw.raw.a.x > dw.mart.{table}.x" for table in "tvdpk"}
SYSTEMS = {
    "snowflake": (Snowflake, SNOWFLAKE, "snowflake://me@org-account/dw", "snowflake://org-account"),
    "bigquery": (BigQuery, BIGQUERY, "bigquery://dw?location=EU", "bigquery"),
    "redshift": (
        Redshift,
        REDSHIFT,
        "postgresql://me@main.abc.eu-west-1.redshift.amazonaws.com:5439/dw",
        "redshift://main.eu-west-1:5439",
    ),
}


class Rows:
    def __init__(self, dialect, script):
        self.dialect, self.refused, self.duck = dialect, "nothing", duckdb.connect()
        self.duck.execute(
            "attach ':memory:' as dw; use dw; create schema i; create macro farm_fingerprint(x) as hash(x)"
        )
        self.duck.execute(script)

    def rows(self, sql):
        assert sql.startswith(("SELECT", "SHOW"))
        if self.refused in sql.lower():
            raise QueryError("not authorized")
        sql = re.sub(
            r"SHOW (.+) IN DATABASE", lambda found: f"SELECT * FROM i.{found[1].replace(' ', '_')}", sql
        )
        sql = re.sub(
            r"(information_schema|snowflake.account_usage|`dw`.`region-eu`.INFORMATION_SCHEMA)\.", "i.", sql
        )
        result = self.duck.execute(sqlglot.transpile(sql, self.dialect, "duckdb")[0])
        keys = [column[0].lower() for column in result.description]
        return iter([dict(zip(keys, row, strict=True)) for row in result.fetchall()])


@pytest.fixture
def cloud(tmp_path, monkeypatch):
    def start(dialect):
        system, script, url, _ = SYSTEMS[dialect]
        database = Rows(dialect, script)
        monkeypatch.setattr(system, "connect", lambda self: nullcontext(database))
        return Estate(tmp_path, {"kind": "warehouse", "url": url}), database

    return start


@pytest.mark.parametrize("dialect", SYSTEMS)
def test_catalog_and_history(cloud, dialect):
    estate, _ = cloud(dialect)
    result = estate.scan()
    assert (result.error, result.warnings, estate.gaps) == (None, (), [])
    assert estate.flows == FLOWS
    datasets = {name.lower(): dataset for name, dataset in estate.datasets.items()}
    assert set(datasets) == {"dw.raw.a", *(f"dw.mart.{table}" for table in "tvdpk")}
    orders = datasets["dw.raw.a"]
    assert (orders.description, [field.description for field in orders.fields]) == ("Orders", ["The key"])
    assert orders.ref.namespace == SYSTEMS[dialect][3]


@pytest.mark.parametrize(
    ("dialect", "view", "grant", "change"),
    [
        ("snowflake", "query_history", "GOVERNANCE_VIEWER", "delete from i.tables where table_name = 'V'"),
        ("bigquery", ".jobs", "resourceViewer", "delete from i.tables where table_name = 'v'"),
        ("redshift", "sys_query_text", "SYSLOG ACCESS", "delete from svv_tables where table_name = 'v'"),
    ],
)
def test_a_refused_history_stays_while_a_dropped_view_goes(cloud, dialect, view, grant, change):
    estate, database = cloud(dialect)
    estate.scan()
    before = estate.fingerprint()
    database.refused = view
    assert estate.fingerprint() == before
    database.duck.execute(change)
    assert estate.fingerprint() != before
    assert [grant in warning for warning in estate.scan().warnings] == [True]
    assert estate.flows == FLOWS - {"dw.raw.a.x > dw.mart.v.x"}


def test_a_view_that_becomes_secure_keeps_its_lineage_and_gains_a_gap(cloud):
    estate, database = cloud("snowflake")
    estate.scan()
    database.duck.execute("update i.views set view_definition = null")
    assert "secure views" in estate.scan().warnings[0]
    assert (estate.flows, [gap.kind for gap in estate.gaps]) == (FLOWS, [GapKind.OPAQUE_CODE])


def test_a_role_that_sees_nothing_retires_nothing(cloud):
    estate, database = cloud("snowflake")
    estate.scan()
    database.duck.execute("delete from i.tables; delete from i.procedures; delete from i.tasks")
    assert "no table can be seen" in estate.scan().warnings[0]
    assert estate.flows == FLOWS
