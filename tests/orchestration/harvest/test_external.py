from graphlib import TopologicalSorter

import dagster as dg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineage_assets import sql_asset, with_lineage
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.names import DatasetRef
from lineage_assets.orchestration.harvest.cycles import closing_edges
from lineage_assets.sync.current.snapshot import FORMAT, Node, Snapshot, write_snapshot
from tests.orchestration.harvest.ticks import evaluate


def graph_of(shop, *assets):
    """The store's URL is one that cannot be opened."""
    defs = with_lineage(dg.Definitions(assets=assets), store="mysql://", config=shop.file)
    dg.Definitions.validate_loadable(defs)
    graph = defs.resolve_asset_graph()
    assert graph.toposorted_asset_keys
    return {
        key.to_user_string(): graph.get(key)
        for key in graph.get_all_asset_keys()
        if key.path[0] != "lineage_harvest"
    }


def parents(graph):
    return {name: sorted(key.to_user_string() for key in node.parent_keys) for name, node in graph.items()}


def snapshot(shop, *nodes):
    write_snapshot(shop.folder / ".lineage" / "assets.json", Snapshot(FORMAT, nodes))
    return shop


def test_outside_datasets_have_their_dependencies_columns_and_owners(shop):
    shop.refresh()
    graph = graph_of(shop)
    totals = graph["external/mart/totals"]

    assert parents(graph) == {
        "external/mart/totals": ["external/raw/orders"],
        "external/raw/orders": [],
        "external/raw/other": [],
    }
    assert [column.name for column in totals.metadata["dagster/column_schema"].columns] == ["id", "total"]
    assert (totals.is_executable, totals.group_name, totals.owners) == (
        False,
        "external_marts",
        ["team:Finance"],
    )


def test_they_are_joined_to_the_users_assets_on_both_sides(shop):
    @dg.asset(metadata={"dagster/table_name": "raw.orders"})
    def loaded(): ...

    @sql_asset("SELECT total FROM mart.totals", connection=shop.folder / "x.duckdb", table="reports.sums")
    def sums(): ...

    shop.refresh()
    graph = graph_of(shop, loaded, sums)
    [between] = parents(graph)["sums"]
    assert parents(graph)[between] == ["loaded"]
    assert set(graph) == {"loaded", between, "sums", "external/raw/other"}


def test_a_name_that_fits_two_datasets_is_joined_to_neither(shop):
    nodes = [Node(Dataset(DatasetRef(f"{db}.raw.orders")), "tables") for db in ("eu", "us")]
    mine = dg.AssetSpec("mine", metadata={"dagster/table_name": "raw.orders"})
    assert set(graph_of(snapshot(shop, *nodes), mine)) == {
        "mine",
        "external/eu/raw/orders",
        "external/us/raw/orders",
    }


def test_a_cycle_through_the_users_asset_is_cut_on_our_side(shop):
    a, b = DatasetRef("s.a"), DatasetRef("s.b")

    @dg.asset(deps=[["s", "a"]], metadata={"dagster/table_name": "s.b"})
    def mine(): ...

    graph = graph_of(
        snapshot(shop, Node(Dataset(a), "tables", parents=(a, b)), Node(Dataset(b), "tables")), mine
    )
    assert parents(graph) == {"mine": ["s/a"], "s/a": []}
    assert graph["s/a"].metadata["also reads, in a cycle"] == "mine"


def test_awkward_names_all_become_assets_and_stay_text(shop):
    names = ["a b", "a+b", "größe", "...", "x" * 500, "GET /v1/{id}"]
    fields = (Field("a", None, "[x](y)", ("two words", "a=b")),)
    owners = ("@acme/data team", "Ü", "a@b", "1st", "", "data@example.com")
    nodes = [
        Node(
            Dataset(DatasetRef(name), fields=fields, owners=owners, system="Ü x!", description="![x](y)"),
            "a.b-c",
        )
        for name in names
    ]
    graph = graph_of(snapshot(shop, *nodes))
    assert sorted(node.metadata["lineage_assets/name"] for node in graph.values()) == sorted(names)
    assert not any("](" in node.description.replace("\\]", "") for node in graph.values())


@pytest.mark.parametrize(
    "content", [b"", b'{"format_version": 1, "nodes": [{"da', b"\xff\x00", b"[]", b'{"format_version": 99}']
)
def test_a_damaged_snapshot_leaves_only_a_warning_and_the_next_tick_mends_it(shop, caplog, content):
    shop.refresh()
    (shop.folder / ".lineage" / "assets.json").write_bytes(content)
    assert set(graph_of(shop, dg.AssetSpec("mine"))) == {"mine"}
    assert "assets.json" in caplog.text

    evaluate(
        with_lineage(dg.Definitions(), store=shop.store, config=shop.file), dg.DagsterInstance.ephemeral()
    )
    assert "external/raw/orders" in graph_of(shop)


@given(st.dictionaries(st.integers(0, 7), st.sets(st.integers(0, 7), max_size=3)), st.sets(st.integers(0, 7)))
def test_only_edges_that_close_a_cycle_are_cut(edges, own):
    fixed = {child: {parent for parent in edges[child] if parent < child} for child in edges.keys() & own}
    wanted = {child: edges[child] for child in edges.keys() - own}
    cut = closing_edges(fixed, wanted)
    kept = fixed | {child: {p for p in listed if (child, p) not in cut} for child, listed in wanted.items()}

    TopologicalSorter(kept).prepare()
    for child, parent in cut:
        with pytest.raises(ValueError, match="cycle"):
            TopologicalSorter(kept | {child: {*kept[child], parent}}).prepare()
