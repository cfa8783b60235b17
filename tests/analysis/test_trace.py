from lineage_assets.analysis.trace import trace
from lineage_assets.model.definition import Basis, Definition, Edge, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef
from tests.analysis.graphs import ask, graph_of

SHOP = {
    "stg": "select id, customer_id, status,\n  coalesce(amount, 0) as amount\nfrom raw.orders\nwhere fee > 0",
    "mart": "select customer_id, count(*) as n, 1 as one,"
    " sum(case when status = 'paid' then amount end) as paid from stg group by customer_id",
}


def hops(found):
    return {(str(hop.source), str(hop.target), hop.kind) for hop in found.hops}


def test_a_column_goes_back_to_its_origins_with_logic_and_place():
    found = ask(trace, graph_of(SHOP), "mart.paid")
    assert hops(found) == {
        ("stg.amount", "mart.paid", "value"),
        ("stg.status", "mart.paid", "steering"),
        ("raw.orders.amount", "stg.amount", "value"),
        ("raw.orders.status", "stg.status", "value"),
    }
    assert list(map(str, found.origins)) == ["raw.orders.amount", "raw.orders.status"]
    [hop] = [hop for hop in found.to_dict()["hops"] if hop["target"]["column"] == "amount"]
    assert hop["place"] == {"file": "stg.sql", "line": 2}
    assert [step["code"].lower() for step in hop["logic"]] == ["coalesce(amount, 0) as amount"]


def test_rows_add_the_filters_and_groupings_on_the_way():
    graph = graph_of(SHOP)
    added = hops(ask(trace, graph, "mart.paid", rows=True)) - hops(ask(trace, graph, "mart.paid"))
    assert {hop for hop in added if "." in hop[0].removeprefix("raw.")} == {
        ("stg.customer_id", "mart", "rows"),
        ("raw.orders.customer_id", "stg.customer_id", "value"),
        ("raw.orders.fee", "stg", "rows"),
    }


def test_a_count_comes_from_tables_and_a_constant_from_nothing():
    graph = graph_of(SHOP)
    assert list(map(str, ask(trace, graph, "mart.n").origins)) == ["raw.orders"]
    constant = ask(trace, graph, "mart.one")
    assert (constant.hops, constant.gaps) == ((), ())


def test_a_dataset_is_traced_through_all_of_its_inputs():
    models = {"m": "select o.id from raw.orders o join raw.customers c on c.id = o.customer_id"}
    assert {ref.dataset.name for ref in ask(trace, graph_of(models), "m").origins} == {
        "raw.orders",
        "raw.customers",
    }


def test_a_gap_on_the_way_is_shown_and_is_no_origin():
    found = ask(trace, graph_of({"odd": "select ((( from raw.orders", "m": "select x from odd"}), "m.x")
    assert [(placed.dataset.name, placed.gap.kind) for placed in found.gaps] == [("odd", "unparsed")]
    assert "odd.x" not in map(str, found.origins)


def test_a_table_level_hop_is_followed():
    hop = Edge(ColumnRef(DatasetRef("stg")), None, Subtype.TRANSFORMATION)
    observed = Definition(DatasetRef("export"), "spark", edges=(hop,), basis=Basis.OBSERVED)
    found = ask(trace, graph_of({**SHOP, "m": "select x from export"}, definitions=(observed,)), "m.x")
    assert hops(found) == {
        ("export.x", "m.x", "value"),
        ("stg", "export.x", "table"),
        ("raw.orders", "stg", "table"),
    }


def test_a_cycle_ends():
    script = "update raw.orders set amount = amount + fee; update raw.orders set fee = amount / 10"
    found = ask(trace, graph_of({"p.sql": script}), "raw.orders.amount")
    assert {
        ("raw.orders.fee", "raw.orders.amount", "value"),
        ("raw.orders.amount", "raw.orders.fee", "value"),
    } <= hops(found)
