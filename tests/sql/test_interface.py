"""What `analyze_sql` promises besides the edges: the JSON, logic, limits, errors and secrets."""

import gc
import json
import logging
import subprocess
import sys

import duckdb
import pytest

from lineage_assets import LineageError, analyze_sql
from lineage_assets.sql import known_dialect

ORDERS = {"db.sales.orders": {"id": "INT", "Fee": "INT", "note": None}}


def only(sql, dialect=None, schema=None):
    (definition,) = analyze_sql(sql, dialect, schema).definitions
    return definition


def test_the_json_has_the_documented_shape():
    result = analyze_sql(
        "CREATE TABLE mart.bills AS\nSELECT SUM(fee) AS due FROM orders", schema=ORDERS
    ).to_dict()
    assert json.loads(json.dumps(result)) == result
    assert result["format_version"] == 1
    assert [(d["name"], [c["name"] for c in d["columns"]]) for d in result["datasets"]] == [
        ("mart.bills", ["due"])
    ]
    assert result["edges"] == [
        {
            "source": {"dataset": "db.sales.orders", "namespace": None, "column": "Fee"},
            "target": {"dataset": "mart.bills", "namespace": None, "column": "due"},
            "type": "DIRECT",
            "subtype": "AGGREGATION",
            "masking": False,
            "logic": "SUM(fee) AS due",
            "origin": "parsed",
            "job": None,
            "place": {"file": None, "line": 2},
            "definition": 0,
        }
    ]
    assert [(read["dataset"], read["column"]) for read in result["reads"]] == [("db.sales.orders", "Fee")]
    assert result["gaps"] == []


def test_logic_lists_the_expressions_in_order_with_their_lines():
    definition = only(
        "WITH a AS (SELECT COALESCE(fee, 0) AS x, note FROM orders\nWHERE id > 1 AND note <> 'a'),\n"
        "b AS (SELECT x AS y FROM a)\nSELECT y * 2 AS z FROM b"
    )
    steps = [(step.code, step.line) for step in definition.columns[0].logic.steps]
    assert steps == [("COALESCE(fee, 0) AS x", 1), ("y * 2 AS z", 4)]
    assert [(step.code, step.line) for step in definition.rows.steps] == [
        ("WHERE id > 1", 2),
        ("WHERE note <> 'a'", 2),
    ]


def test_the_engine_does_not_import_dagster():
    code = (
        "import sys, lineage_assets; lineage_assets.analyze_sql('select 1'); print('dagster' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "False\n"
    )


@pytest.mark.parametrize(
    "schema",
    [
        {"db": {"sales": {"orders": {"id": "INT"}}}},
        {"db.sales.orders": ["id"]},
        {'"db"."sales"."orders"': {"id": None}},
    ],
)
def test_schemas_may_be_nested_listed_or_quoted(schema):
    assert [str(edge.source) for edge in only("SELECT * FROM orders", schema=schema).edges] == [
        "db.sales.orders.id"
    ]


@pytest.mark.parametrize("schema", [["orders"], {"orders": 3}, {1: {}}])
def test_a_schema_of_another_shape_is_an_error(schema):
    with pytest.raises(LineageError, match="should look like"):
        analyze_sql("SELECT * FROM orders", schema=schema)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("PostgreSQL", "postgres"),
        ("SQL Server", "tsql"),
        ("T-SQL", "tsql"),
        ("dbt-glue", "spark"),
        ("PL/SQL", "oracle"),
    ],
)
def test_dialects_go_by_their_common_names(spelling, name):
    assert known_dialect(spelling) == name


def test_an_unknown_dialect_gets_a_suggestion():
    with pytest.raises(LineageError, match="Did you mean 'snowflake'"):
        analyze_sql("SELECT 1", "snowflak")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT " + "(" * 101 + "a" + ")" * 101 + " FROM t",
        "SELECT '" + "x" * 5_000_001 + "'",
        "SELECT 1;" * 2_300_000,
        "BEGIN " * 200 + "SELECT 1; " + "END; " * 200,
    ],
    ids=["nesting", "statement", "text", "blocks"],
)
def test_input_past_a_limit_gives_a_limit_gap(sql):
    assert {gap.kind for gap in analyze_sql(sql).gaps} == {"limit"}


def test_long_chains_are_not_nesting():
    total = only("SELECT " + " + ".join(f"c{n}" for n in range(3000)) + " AS total FROM t")
    assert (len(total.edges), total.gaps) == (3000, ())
    union = only(" UNION ALL ".join(f"SELECT a FROM t{n}" for n in range(3000)))
    assert (len(union.edges), union.gaps) == (3000, ())


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        (
            "redshift",
            "COPY t (a) FROM 's3://b/k' CREDENTIALS 'aws_access_key_id=A;aws_secret_access_key=hunter2'",
        ),
        ("snowflake", "COPY INTO t (a) FROM 's3://b/k' CREDENTIALS = (AWS_SECRET_KEY = 'hunter2')"),
        ("duckdb", "SELECT a FROM read_csv('https://me:hunter2@files.example/a.csv')"),
        ("duckdb", "SELECT a FROM 'https://files.example/a.csv?sig=hunter2'"),
        ("postgres", "SELECT a FROM dblink('host=h password=hunter2', 'select 1') AS d (a int)"),
        ("postgres", "SELECT CASE WHEN password = 'hunter2' THEN 1 END AS ok FROM users"),
        ("postgres", "CREATE SERVER s FOREIGN DATA WRAPPER w OPTIONS (password 'hunter2'); SELECT FROM FROM"),
        ("oracle", "CREATE WIDGET w IDENTIFIED BY hunter2"),
        ("tsql", "EXEC ('INSERT t (a) SELECT a FROM s WHERE token = ''hunter2''')"),
    ],
)
def test_secrets_reach_neither_the_result_nor_the_log(dialect, sql, caplog):
    with caplog.at_level(logging.DEBUG):
        result = analyze_sql(sql, dialect).to_dict()
    assert result["definitions"]
    assert "hunter2" not in json.dumps(result) + caplog.text


def test_the_collector_is_left_as_it_was_found():
    analyze_sql("SELECT 1")
    assert gc.isenabled()
    gc.disable()
    try:
        analyze_sql("SELECT 1")
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_typographic_quotes_are_not_taken_for_a_column():
    (gap,) = analyze_sql("SELECT a FROM t\nWHERE b = \u2018paid\u2019").gaps
    assert (gap.kind, gap.line, "typographic quote" in gap.message) == ("unparsed", 2, True)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT a.id, b.y FROM a ANTI JOIN b ON a.id = b.id",
        "SELECT id FROM a WHERE x < (SELECT max(y), 1 FROM b)",
        "SELECT id FROM a WHERE x IN (SELECT * FROM b)",
        "SELECT id, x, count(*) FROM a GROUP BY id",
        "SELECT id, sum(x) FROM a GROUP BY 1, 2",
    ],
)
def test_what_the_database_refuses_is_marked_invalid(sql):
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE a (id INT, x INT); CREATE TABLE b (id INT, y INT)")
        with pytest.raises(duckdb.BinderException):
            connection.execute(sql)
    assert any(gap.invalid for gap in analyze_sql(sql, "duckdb", {"a": ["id", "x"], "b": ["id", "y"]}).gaps)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "SELECT a.x, b.y, count(*) FROM a JOIN b USING (id) GROUP BY a.id, b.id"),
        ("duckdb", "SELECT id, count(*) FROM a JOIN b USING (id) GROUP BY a.id"),
        ("bigquery", "DECLARE top INT64 DEFAULT (SELECT max(y) FROM b); SELECT top, count(*) FROM a"),
    ],
)
def test_valid_grouping_is_not_refused(dialect, sql):
    assert analyze_sql(sql, dialect, {"a": ["id", "x"], "b": ["id", "y"]}).gaps == ()
