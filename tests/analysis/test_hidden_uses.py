"""Code that depends on a column's name or place, or on its own table."""

import pytest

from lineage_assets.analysis.check import check
from lineage_assets.analysis.impact import Change, impact
from tests.analysis.graphs import ask, effects, graph_of


@pytest.mark.parametrize(
    "sql", ["update raw.orders set amount = fee * 2", "delete from raw.orders where fee = 1"]
)
def test_a_statement_that_reads_its_own_table_fails_without_the_column(sql):
    found = ask(impact, graph_of({"fix.sql": sql}), "raw.orders.fee")
    assert effects(found.affected)["raw.orders"] == "fails"


@pytest.mark.parametrize("sql", ["select c from raw.orders as o(a, b, c)", "select $3 as c from raw.orders"])
def test_a_column_taken_by_its_place_changes_when_an_earlier_one_goes(sql):
    found = ask(impact, graph_of({"m": sql}, dialect="snowflake"), "raw.orders.customer_id")
    assert effects(found.affected) == {"m.c": "changes"}


@pytest.mark.parametrize("column", ["fee", "status"])
def test_a_query_that_writes_nothing_changes_with_its_inputs(column):
    models = {"m": "select fee from raw.orders where status = 'a'", "report.sql": "select fee from m"}
    found = ask(impact, graph_of(models), f"raw.orders.{column}", Change.LOGIC)
    assert effects(found.affected)["report.sql"] == "changes"


def test_a_rename_changes_the_keys_of_a_row_made_into_json():
    graph = graph_of({"m": "select row_to_json(o) as doc from raw.orders as o"}, dialect="postgres")
    assert effects(ask(impact, graph, "raw.orders.fee", Change.RENAME).affected) == {"m.doc": "changes"}


@pytest.mark.parametrize(
    ("dialect", "reader", "verdict"),
    [
        ("postgres", "select row_to_json(s) as doc from stg as s", "changes"),
        ("snowflake", "select object_construct(*) as doc from stg", "changes"),
        ("snowflake", "select k, v from stg unpivot (v for k in (amount, {}))", "changes"),
        ("bigquery", "select to_json_string(struct({})) as doc from stg", "changes"),
        ("postgres", "select amount + {} as total from stg", "safe"),
    ],
)
def test_a_rename_is_a_change_where_names_become_data(dialect, reader, verdict):
    def graph(name):
        stage = f"select amount, fee as {name} from raw.orders"
        return graph_of({"stg": stage, "m": reader.format(name)}, dialect=dialect)

    assert check(graph("cost"), graph("charge")).verdict == verdict


@pytest.mark.parametrize(
    ("dialect", "alias", "verdict"),
    [
        ("postgres", '"Fee"', "unknown"),
        ("postgres", '"fee"', "safe"),
        ("snowflake", '"fee"', "unknown"),
        ("snowflake", '"FEE"', "safe"),
        ("duckdb", '"Fee"', "safe"),
    ],
)
def test_a_quoted_alias_may_be_another_name(dialect, alias, verdict):
    def graph(name):
        models = {"stg": f"select fee as {name} from raw.orders", "m": "select fee + 1 as more from stg"}
        return graph_of(models, dialect=dialect)

    assert check(graph("fee"), graph(alias)).verdict == verdict


@pytest.mark.parametrize(
    ("sql", "old", "new"),
    [
        ("select c.name from raw.orders o join raw.customers c on c.id = o.id", " join", " anti join"),
        ("select id from raw.orders where fee < (select max(fee) from raw.old_orders)", "(fee)", "(fee), 1"),
    ],
)
def test_an_edit_that_fails_whatever_the_types_breaks(sql, old, new):
    assert check(graph_of({"m": sql}), graph_of({"m": sql.replace(old, new)})).verdict == "breaks"
