import pytest
import sqlglot
from hypothesis import given
from hypothesis import strategies as st
from sqlglot import exp

from lineage_assets.connectors.warehouse.shapes import Shaper

SHAPES = [
    ("postgres", "select a1, 2, -3.5e2, .5, 'it''s' from t2", "select a1, '?', -'?', '?', '?' from t2"),
    (
        "postgres",
        r"select 'a\', E'b\'c', $x$d$$e$x$, $1, x'1f' from t",
        "select '?', '?', '?', '?', '?' from t",
    ),
    ("postgres", "select \"it's 1\" /* a /* b */ c */ from t -- d'", 'select "it\'s 1"   from t'),
    ("postgres", "select a from t where b in (1, 2, 3)", "select a from t where b in ('?')"),
    ("postgres", "insert into t values (1, null), (2, 'x')", "insert into t values ('?', null)"),
    (
        "postgres",
        "select a, 7 from t group by 1, f(b, 9), 2 order by 2 desc, 5 + a limit 3",
        "select a, '?' from t group by 1, f(b, '?'), 2 order by 2 desc, '?' + a limit '?'",
    ),
    ("postgres", "select distinct on (1) a::numeric(10, 2) from t group by rollup (1, 2)", None),
    (
        "postgres",
        "select j -> 'a' ->> 'b', v[1], array['x', 'y'] from t",
        "select j -> 'a' ->> 'b', v[1], array['?'] from t",
    ),
    (
        "postgres",
        "select 1 where a is distinct from '/x' or b similar to '/y'",
        "select '?' where a is distinct from '?' or b similar to '?'",
    ),
    ("postgres", "copy t from '/in/t.csv' delimiter ';'", "copy t from '/in/t.csv' delimiter '?'"),
    ("postgres", "do $$ begin update t set a = 'x'; end $$", "do $$begin update t set a = '?'; end$$"),
    ("postgres", "select a from t where b = 'cut sho", "select a from t where b = '?'"),
    ("duckdb", "from read_csv('https://me:pw@host/a.csv?sig=x')", "from read_csv('https://host/a.csv')"),
    (
        "redshift",
        "unload ('select a from t where b = ''x''') to 's3://b/k' iam_role 'arn'",
        "unload ('select a from t where b = ''?''') to 's3://b/k' iam_role '?'",
    ),
    (
        "snowflake",
        r"select $1, 'a\'b' from identifier('db.s.t') // x",
        "select $1, '?' from identifier('db.s.t')",
    ),
    ("snowflake", "select * from t pivot (sum(a) for m in ('jan', 'feb'))", None),
    (
        "bigquery",
        'select "x", r\'y\', """z\n""" from shop-12.d.t # c',
        "select '?', '?', '?' from shop-12.d.t",
    ),
    ("tsql", "select top 5 N'x' from t", "select top 5 '?' from t"),
]


@pytest.mark.parametrize(("dialect", "sql", "shape"), SHAPES)
def test_values_go_and_names_stay(dialect, sql, shape):
    assert Shaper(dialect).shape(sql).text == (shape or sql)


def test_queries_alike_but_for_a_name_are_not_confused():
    shaper = Shaper("postgres")
    texts = ['select "a" from t group by 1', 'select "b" from t group by 1', 'select "a" from t group by 2']
    assert [shaper.shape(text).text for text in texts] == texts
    assert shaper.shape("select 'a' from t group by 1").text == "select '?' from t group by 1"


def test_only_a_comment_names_the_dbt_node():
    shaper, tag = Shaper("postgres"), '{"app": "dbt", "node_id": "model.shop.%s"}'
    assert [shaper.shape(f"/* {tag % n} */ select 1").job for n in "ab"] == ["model.shop.a", "model.shop.b"]
    assert shaper.shape(f"select '{tag % 'a'}'").job is None


@given(st.sampled_from(["postgres", "snowflake", "bigquery", "mysql", "tsql"]), st.text("ab'\"\\$-/*#`\n 1;"))
def test_no_string_shows_through(dialect, value):
    literal = exp.Literal.string(value + "secret" + value).sql(dialect)
    assert Shaper(dialect).shape(f"select {literal} as a from t").text == "select '?' as a from t"


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        (
            "postgres",
            "select date $1, interval $2, lag(a, 2) over (rows 3 preceding) from t limit 5 offset 2",
        ),
        ("postgres", "select date_trunc('day', a), a at time zone 'UTC' from t fetch first 5 rows only"),
        ("snowflake", "select dateadd('day', -1, a), to_char(a, 'YYYY'), round(b, 2) from t sample (10)"),
        ("bigquery", "select date_sub(a, interval 3 day), b[offset(0)], format_date('%Y', a) from t"),
    ],
)
def test_a_shape_still_parses(dialect, sql):
    assert sqlglot.parse_one(Shaper(dialect).shape(sql).text, dialect).find(exp.Table).name == "t"
