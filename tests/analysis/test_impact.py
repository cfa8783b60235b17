import pytest

from lineage_assets.analysis.impact import Change, impact
from lineage_assets.analysis.unused import unused
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Subtype
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import ColumnRef, DatasetRef, asset_ref
from tests.analysis.graphs import ask, effects, graph_of

SHOP = {
    "stg": "select id, trim(phone) as phone, country from raw.customers",
    "contacts": "select id, phone from stg",
    "callable": "select id from stg where phone is not null",
    "tally": "select count(*) as n from callable",
    "countries": "select country from stg",
    "names": "select name from raw.customers",
}


def hit(models, name, change=Change.DROP, *args, **more):
    return effects(ask(impact, graph_of(models, **more), name, change, *args).affected)


@pytest.mark.parametrize("change", [Change.DROP, Change.RENAME])
def test_a_lost_column_fails_its_readers_and_blocks_what_comes_after(change):
    found = ask(impact, graph_of(SHOP), "customers.phone", change)
    failing = ["stg", "stg.phone", "contacts.phone", "callable", "tally", "tally.n"]
    assert effects(found.affected) == dict.fromkeys(failing, "fails")
    assert [ref.name for ref in found.blocked] == ["countries"]


@pytest.mark.parametrize("change", [Change.LOGIC, Change.TYPE])
def test_new_values_go_through_filters_to_counts(change):
    changing = ["stg.phone", "contacts.phone", "callable", "tally", "tally.n"]
    assert hit(SHOP, "customers.phone", change) == dict.fromkeys(changing, "changes")


def test_each_result_has_its_path_owners_and_place():
    graph = graph_of(SHOP, datasets=(Dataset(DatasetRef("tally"), owners=("team:sales",)),))
    found = ask(impact, graph, "customers.phone", Change.LOGIC).to_dict()
    [count] = [item for item in found["affected"] if item["column"] == "n"]
    assert count["trail"] == ["raw.customers.phone", "stg.phone", "callable", "tally.n"]
    assert (count["owners"], count["place"]) == (["team:sales"], {"file": "tally.sql", "line": 1})


def test_a_read_that_reaches_no_output():
    models = {"ids": "with c as (select id, upper(phone) as p from raw.customers) select id from c"}
    assert hit(models, "customers.phone") == {"ids": "fails"}
    assert hit(models, "customers.phone", Change.TYPE) == {"ids": "unknown"}
    assert hit(models, "customers.phone", Change.LOGIC) == {}


def test_an_idle_read_further_down_fails_too():
    models = {"stg": SHOP["stg"], "anonymous": "select * exclude (phone) from stg"}
    assert hit(models, "customers.phone") == dict.fromkeys(["stg", "stg.phone", "anonymous"], "fails")


def test_a_count_does_not_need_any_column():
    assert hit({"tally": "select count(*) as n from raw.customers"}, "customers.phone") == {}


@pytest.mark.parametrize("change", [Change.DROP, Change.RENAME])
def test_stars_pass_a_loss_on_to_the_code_that_names_the_column(change):
    models = {
        "a": "select * from raw.customers",
        "b": "select * from a",
        "c": "select phone from b",
        "d": "select id from b",
    }
    expected = {"a.phone": "changes", "b.phone": "changes", "c": "fails", "c.phone": "fails"}
    assert hit(models, "customers.phone", change) == expected


def test_a_union_of_stars_fails_unless_both_sides_lose_the_column():
    one = {"u": "select id from (select * from raw.orders union all select * from raw.old_orders)"}
    assert hit(one, "raw.orders.fee") == {"u": "fails"}
    both = {
        "a": "select * from raw.orders",
        "b": "select * from a",
        "u": "select * from a union all select * from b",
    }
    assert hit(both, "raw.orders.fee") == {"a.fee": "changes", "b.fee": "changes", "u.fee": "changes"}


def test_distinct_star_changes_rows():
    found = hit({"n": "select count(*) as n from (select distinct * from raw.orders)"}, "raw.orders.fee")
    assert found["n"] == "changes"


def test_a_new_name_can_clash():
    models = {"j": "select status from raw.orders o join raw.customers c on c.id = o.customer_id"}
    assert hit(models, "customers.phone", Change.RENAME, "mobile") == {}
    assert hit(models, "customers.phone", Change.RENAME, "status") == {"j": "fails"}
    with pytest.raises(LineageError, match="already has a column NAME"):
        hit(models, "customers.phone", Change.RENAME, "NAME")


def test_an_insert_fails_when_its_target_loses_the_column():
    assert hit({"load.sql": "insert into raw.orders (id, fee) select 1, 2"}, "raw.orders.fee") == {
        "raw.orders": "fails"
    }


def test_dropping_a_dataset_fails_every_reader():
    found = hit(SHOP, "callable")
    assert found == {"tally": "fails", "tally.n": "fails"}


@pytest.mark.parametrize("change", list(Change))
def test_gaps_and_table_level_hops_are_unknown_and_so_is_what_follows(change):
    hop = Edge(ColumnRef(DatasetRef("raw.customers")), None, Subtype.TRANSFORMATION)
    observed = Definition(DatasetRef("export"), "spark", edges=(hop,), basis=Basis.OBSERVED)
    models = {
        "odd": "select ((( from raw.customers",
        "after": "select x from odd",
        "other": "select ((( from raw.orders",
    }
    found = hit(models, "customers.phone", change, definitions=(observed,))
    assert found == {"odd": "unknown", "after": "unknown", "export": "unknown"}


def test_a_struct_field():
    models = {"m": "select address.city as city, address.zip as zip from t"}
    found = ask(impact, graph_of(models, {"t": "address"}), "t.address.city", Change.LOGIC)
    assert effects(found.affected) == {"m.city": "changes"}


def copies(pairs):
    return tuple(
        Definition(
            DatasetRef(target),
            f"{source}>{target}",
            (Column("x"),),
            (Edge(ColumnRef(DatasetRef(source), "x"), "x", Subtype.IDENTITY),),
        )
        for source, target in pairs
    )


def test_a_deep_ring_ends_and_its_paths_are_bounded():
    graph = graph_of({}, definitions=copies((f"t{n}", f"t{(n + 1) % 3000}") for n in range(3000)))
    found = ask(impact, graph, "t0.x", Change.LOGIC).to_dict()["affected"]
    path = found[-1]["trail"]
    assert (len(found), len(path), path[0], path[2], path[-1]) == (2999, 32, "t0.x", "...", "t2999.x")


def test_diamonds_are_not_multiplied():
    pairs = [(f"{a}{n}", f"{b}{n + 1}") for n in range(60) for a in "lr" for b in "lr"]
    assert len(hit({}, "l0.x", Change.LOGIC, definitions=copies(pairs))) == 120


def test_the_selection_holds_only_what_the_change_reaches():
    datasets = tuple(
        Dataset(
            DatasetRef(name),
            aliases=(asset_ref(["shop", name]),),
            properties=(("dbt_selector", f"p.{name}"),),
        )
        for name in SHOP
    )
    found = ask(impact, graph_of(SHOP, datasets=datasets), "stg.country", Change.LOGIC)
    assert found.selection.to_dict() == {
        "dagster": 'key:"shop/countries" or key:"shop/stg"',
        "dbt": "p.countries p.stg",
    }


def test_unused_columns():
    models = {
        "a": "with c as (select id, name from raw.customers) select id from c",
        "b": "select count(*) as n from raw.customers where country = 'x'",
        "c": "select * from raw.orders",
        "odd": "select ((( from a",
    }
    found = {str(column.ref): column.certain for column in unused(graph_of(models)).columns}
    assert {name: sure for name, sure in found.items() if not name.startswith(("c.", "raw.old"))} == {
        "raw.customers.phone": True,
        "a.id": False,
        "b.n": True,
    }


@pytest.mark.parametrize("change", [Change.DROP, Change.LOGIC])
def test_all_that_only_a_guess_reaches_is_marked_as_inferred(change):
    def guess(name, source):
        edge = Edge(ColumnRef(DatasetRef(source), "phone"), "phone", Subtype.TRANSFORMATION)
        return Definition(DatasetRef(name), "script", (Column("phone"),), (edge,), basis=Basis.INFERRED)

    models = {
        **SHOP,
        "calls": "select phone from guessed",
        "both": "select g.phone || c.phone as phone from guessed g, contacts c",
    }
    raw = {"raw.customers": "id name phone country", "guessed": "phone", "by_rows": "phone"}
    guesses = (
        guess("guessed", "raw.customers"),
        guess("contacts", "raw.customers"),
        guess("by_rows", "tally"),
    )
    found = ask(impact, graph_of(models, raw, definitions=guesses), "raw.customers.phone", change)
    marked = {str(item.ref) for item in found.affected if item.inferred and item.ref.column}
    assert marked == {"guessed.phone", "calls.phone"}
    wholes = {item.ref.dataset.name: item.inferred for item in found.affected if item.ref.column is None}
    assert (wholes["callable"], wholes["by_rows"], wholes.get("guessed", True)) == (False, True, True)
