import pytest

from lineage_assets.analysis.compare import compare
from lineage_assets.analysis.naming import find_name
from lineage_assets.model.dataset import Outcome, Run
from lineage_assets.model.names import DatasetRef
from tests.analysis.graphs import NOW, graph_of

STG = "select id, customer_id, status, fee, amount - fee as net from raw.orders where id > 0"
TOTAL = "select sum(net) as x from stg"


def compared(a, b, names=("a.x", "b.x"), **more):
    graph = graph_of({"stg": STG, "paid": "select * from stg where status = 'paid'", "a": a, "b": b}, **more)
    return compare(graph, *(find_name(graph, name) for name in names), NOW)


def kinds(found):
    return {(item.side, item.kind) for item in found.differences}


def test_a_filter_on_one_side_only():
    found = compared(TOTAL, "select sum(p.net) as x from paid as p")
    assert [(d.side, d.kind, d.ref.dataset.name, d.file) for d in found.differences] == [
        ("b", "filter", "paid", "paid.sql")
    ]
    assert "status = 'paid'" in found.differences[0].detail
    assert list(map(str, found.forks)) == ["stg.net"]
    assert list(map(str, found.shared_origins)) == ["raw.orders.amount", "raw.orders.fee"]


@pytest.mark.parametrize(
    ("b", "expected"),
    [
        ("select avg(net) as x from stg", {("a", "aggregate"), ("b", "aggregate")}),
        ("select sum(net) as x from stg join raw.customers c on c.id = customer_id", {("b", "join")}),
        ("select sum(net) as x from stg group by status", {("b", "grouping")}),
    ],
)
def test_another_aggregate_join_or_grain(b, expected):
    assert kinds(compared(TOTAL, b)) == expected


def test_another_source():
    found = compared("select amount as x from raw.orders", "select amount as x from raw.old_orders")
    assert (kinds(found), found.shared_origins) == ({("a", "source"), ("b", "source")}, ())


def test_the_same_words_on_swapped_columns_differ():
    inner = "select p - q as x from (select {} as p, {} as q from raw.orders)"
    assert compared(inner.format("amount", "fee"), inner.format("fee", "amount")).verdict == "different"


def test_the_same_logic_in_two_places():
    assert compared(TOTAL, "select SUM(s.net) as x from stg s").verdict == "same"


def test_a_gap_is_never_the_same():
    graph = graph_of({"odd": "select (((", "a": "select x from odd", "b": "select x from odd"})
    assert compare(graph, find_name(graph, "a.x"), find_name(graph, "b.x"), NOW).verdict == "unknown"


def test_one_side_is_stale():
    failed = Run("1", DatasetRef("b"), "b", Outcome.FAILURE, NOW)
    assert kinds(compared(TOTAL, TOTAL, runs=(failed,))) == {("b", "freshness")}
