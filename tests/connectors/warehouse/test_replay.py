"""What a sequence of queries amounts to."""

import pytest

from lineage_assets.model.definition import GapKind
from tests.connectors.warehouse.scanning import Estate, write_csv

COPY_A, COPY_B = "insert into t (x) select x from a", "insert into t (x) select x from b"
TEMP_A, TEMP_B = "create temp table w as select x from a", "create temp table w as select x from b"
FROM_TEMP = "insert into t (x) select x from w"


@pytest.fixture
def replayed(tmp_path):
    def run(*queries, dialect="postgres", **options):
        pairs = (query if isinstance(query, tuple) else (1, query) for query in queries)
        write_csv(tmp_path / "log.csv", ["session_id", "query_text"], pairs)
        estate = Estate(tmp_path, {"kind": "query_log", "path": "log.csv", "dialect": dialect, **options})
        estate.result = estate.scan()
        assert estate.result.error is None
        return estate

    return run


@pytest.mark.parametrize(
    ("queries", "expected"),
    [
        ([COPY_A, COPY_B], {"a.x > t.x", "b.x > t.x"}),
        ([TEMP_A, FROM_TEMP, "drop table w"], {"a.x > t.x"}),
        ([f"{TEMP_A}; {FROM_TEMP};"], {"a.x > t.x"}),
        (
            [TEMP_A, (2, TEMP_B), FROM_TEMP, (2, "insert into u (x) select x from pg_temp.w")],
            {"a.x > t.x", "b.x > u.x"},
        ),
        (
            [
                TEMP_A,
                "create temp table v as select x from w",
                "drop table w",
                TEMP_B,
                "insert into t (x, y) select v.x, w.x from v, w",
            ],
            {"a.x > t.x", "b.x > t.y"},
        ),
        ([TEMP_A, "truncate w", "insert into w select x from b", FROM_TEMP], {"b.x > t.x"}),
        (["select x into temp w from a", FROM_TEMP], {"a.x > t.x"}),
        (["begin", COPY_A, "rollback", "begin", COPY_B, "commit"], {"b.x > t.x"}),
        (["begin", COPY_A, (2, "rollback")], {"a.x > t.x"}),
        (
            ["create table t as select x from a", "drop table t", "create table t as select x from b"],
            {"b.x > t.x"},
        ),
        ([COPY_A, "drop table if exists t, u"], set()),
        (
            ["create table s as select x from a", "insert into t (x) select x from s", "drop table s"],
            {"a.x > s.x", "s.x > t.x"},
        ),
        (
            [
                COPY_B,
                "create table n as select x from a",
                "alter table t rename to old",
                "alter table n rename to t",
                "drop table old",
            ],
            {"a.x > t.x"},
        ),
        (
            [
                COPY_A,
                "create table n as select distinct x from t",
                "drop table t",
                "alter table n rename to t",
            ],
            {"a.x > t.x", "t.x > t.x"},
        ),
        (
            ["create table a (x int)", "alter table a add column y int", "create table t as select * from a"],
            {"a.x > t.x", "a.y > t.y"},
        ),
        (["set search_path to 'Sales', public", COPY_A, (2, COPY_B)], {"sales.a.x > sales.t.x", "b.x > t.x"}),
        ([f"prepare p (int) as {COPY_A} where x = $1", f"explain {COPY_B}"], {"a.x > t.x"}),
        (
            [
                f"create procedure p() language plpgsql as $$ begin {COPY_A}; end $$",
                f"create or replace procedure p() language plpgsql as $$ begin {COPY_B}; end $$",
                "call p()",
            ],
            {"b.x > t.x"},
        ),
        ([f"do $$ begin {COPY_A}; end $$"], {"a.x > t.x"}),
        (["with c as (select x from a) insert into t (x) select x from c"], {"a.x > t.x"}),
    ],
)
def test_flows(replayed, queries, expected):
    estate = replayed(*queries)
    assert (estate.flows, estate.gaps) == (expected, [])
    assert "w" not in estate.datasets


def test_snowflake_use_swap_and_temporary_tables_in_a_schema(replayed):
    estate = replayed(
        "use database dw",
        "use schema s",
        "create or replace temporary table dw.s.w as select x from a",
        "create or replace table n as select x from w",
        "alter table n swap with t",
        "drop table n",
        dialect="snowflake",
    )
    assert estate.flows == {"dw.s.a.x > dw.s.t.x"}


def test_another_sessions_temporary_table_is_a_gap(replayed):
    estate = replayed(TEMP_A, (2, FROM_TEMP))
    assert estate.flows == set()
    assert [(gap.kind, "temporary table w" in gap.message) for gap in estate.gaps] == [
        (GapKind.UNKNOWN_SCHEMA, True)
    ]


def test_repeats_are_one_unit_and_a_rescan_parses_nothing(replayed):
    runs = [
        (n, sql)
        for n in range(1000, 1030)
        for sql in (f"create temp table w{n} as select x from a where y = {n}", f"{FROM_TEMP}{n}")
    ]
    estate = replayed(*runs, *(f"/* {n} */ {COPY_B} where y in ({'1, ' * n}2)" for n in range(30)))
    assert (estate.result.units, estate.flows) == (2, {"a.x > t.x", "b.x > t.x"})
    assert estate.scan().parsed == ()


def test_no_literal_reaches_the_store(replayed, tmp_path):
    estate = replayed(
        "insert into t (x) select x || 'hush' from a where y = 4111111111 -- hush",
        "create user u password 'hush'",
        "insert into t (x) selec 'hush' frm",
        "do $$ begin execute 'update t set x = ''hush'''; end $$",
    )
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("lineage.db*"))
    assert b"select x || '?' from a" in stored
    assert b"hush" not in stored and b"4111111111" not in stored
    assert ["log.csv:4" in warning for warning in estate.result.warnings] == [True]


def test_a_select_is_a_reader_and_a_question_to_the_catalog_is_nothing(replayed):
    estate = replayed("select x from a", "select * from pg_class", "select 1", "show tables", database="dw")
    assert [(one.dataset, list(map(str, one.reads))) for one in estate.definitions] == [
        (None, ["dw.public.a.x"])
    ]


def test_statistics_follow_a_temporary_table_only_if_it_is_made_one_way(tmp_path):
    queries = [
        FROM_TEMP,
        TEMP_A,
        TEMP_B,
        "insert into u (x) select x from v",
        "create temp table v as select x from c",
    ]
    write_csv(tmp_path / "log.csv", ["queryid", "query", "calls"], [(1, sql, 1) for sql in queries])
    estate = Estate(tmp_path, {"kind": "query_log", "path": "log.csv"})
    estate.scan()
    assert (estate.flows, len(estate.gaps)) == ({"c.x > u.x"}, 1)


def test_what_a_sql_file_also_describes_is_not_doubled(tmp_path):
    (tmp_path / "etl.sql").write_text(f"{COPY_A} where x > 5; create table u as select x from a")
    queries = [f"{COPY_A} where x > 5", COPY_B, "create table u as select x from b"]
    write_csv(tmp_path / "log.csv", ["query_text"], [[sql] for sql in queries])
    estate = Estate(tmp_path, {"kind": "query_log", "path": "log.csv"}, {"kind": "sql", "path": "etl.sql"})
    estate.scan()
    assert estate.flows == {"a.x > t.x", "b.x > t.x", "a.x > u.x"}
    assert (len(estate.writers("t")), estate.writers("u")) == (2, ["etl.sql"])
