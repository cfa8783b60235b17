from datetime import timedelta

import dagster as dg
import pandas as pd
import polars as pl
import pytest

from lineage_assets import LineageError, attach_sql, declare_lineage, with_lineage
from lineage_assets.model.definition import Basis
from lineage_assets.model.names import DatasetRef, asset_ref
from lineage_assets.orchestration.index import AssetIndex
from lineage_assets.orchestration.python_assets import lineage_of_event
from tests.orchestration.runs import columns_of, deps_of, edges_of, gaps_of, lineage_of, metadata_of, run


@dg.asset(key=["shop", "orders"], metadata={"dagster/table_name": "db.raw.orders"})
def orders():
    return pd.DataFrame({"Id": [1], "amount": [2.0], "tax": [0.5], "status": ["paid"]})


def downstream(value=None, **options):
    return dg.asset(name="made", deps=[orders], **options)(lambda: value)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"id": [1], "total": [2]}),
        pd.DataFrame({"id": [1], "total": [2]}).set_index("id"),
        pl.DataFrame({"id": [1], "total": [2]}),
        pl.LazyFrame({"id": [1], "total": [2]}),
    ],
)
def test_undeclared_code_is_a_gap_with_its_real_columns(frame):
    made = run(orders, downstream(frame))

    assert columns_of(made, "made") == ["id", "total"]
    assert edges_of(made, "made") == {("db.raw.orders", None, "TRANSFORMATION")}
    assert gaps_of(made, "made") == [("opaque_code", None)]
    assert deps_of(made, "made") == {}
    assert lineage_of(made, "made").datasets[1].aliases == (asset_ref(["shop", "orders"]),)
    assert lineage_of(made, "made").definitions[0].file.endswith("test_python_assets.py")


def test_the_dataset_carries_what_the_definition_says():
    schema = dg.TableSchema([dg.TableColumn("ID", "int", "The key.", tags={"pii": ""})])
    asset = downstream(
        pd.DataFrame({"id": [1]}),
        description="Totals.",
        owners=["team:finance"],
        tags={"tier": "1"},
        kinds={"pandas"},
        freshness_policy=dg.FreshnessPolicy.time_window(fail_window=timedelta(hours=26)),
        metadata={"dagster/column_schema": schema, "dagster/table_name": '"db".mart.made'},
    )
    made = run(orders, asset, options={"namespaces": {"db": "postgres://db:5432"}})
    own, upstream = lineage_of(made, "made").datasets

    assert (own.ref, own.aliases) == (
        DatasetRef("db.mart.made", "postgres://db:5432"),
        (asset_ref(["made"]),),
    )
    assert (own.description, own.owners, own.tags) == ("Totals.", ("team:finance",), ("tier=1",))
    assert own.max_age == timedelta(hours=26)
    assert [(f.name, f.type, f.description, f.tags) for f in own.fields] == [
        ("id", "int64", "The key.", ("pii",))
    ]
    assert upstream.ref == DatasetRef("db.raw.orders", "postgres://db:5432")
    assert metadata_of(made, "made")["dagster/table_name"].value == "db.mart.made"


@pytest.mark.parametrize("name", ["shop/orders", "orders", "raw.orders", "DB.RAW.ORDERS"])
def test_a_declaration_takes_real_keys_and_the_schemas_spelling(name):
    declared = declare_lineage(
        {"ID": f"{name}.id", "total": [f"{name}.amount", f"{name}.tax"], "one": []}, rows=f"{name}.status"
    )
    made = run(orders, downstream(pd.DataFrame(columns=["id", "total", "one", "extra"]), metadata=declared))

    assert deps_of(made, "made") == {
        "id": ["shop/orders.Id"],
        "total": ["shop/orders.amount", "shop/orders.tax"],
        "one": [],
    }
    assert ("db.raw.orders.status", None, "FILTER") in edges_of(made, "made")
    assert gaps_of(made, "made") == [("opaque_code", "extra")]
    assert [d.basis for d in lineage_of(made, "made").definitions] == [Basis.DECLARED]


def test_a_mistyped_declaration_is_a_gap_and_never_an_edge():
    declared = declare_lineage({"a": "odrers.amount", "b": "orders.amuont", "gone": "orders.tax"})
    made = run(orders, downstream(pd.DataFrame(columns=["a", "b"]), metadata=declared))

    assert sorted(gaps_of(made, "made")) == [("unknown_schema", name) for name in ("a", "b", "gone")]
    assert deps_of(made, "made") == {}
    assert not [edge for edge in edges_of(made, "made") if edge[1]]


def test_a_declaration_can_name_tables_and_files_outside_dagster():
    @dg.asset
    def made():
        return dg.MaterializeResult(metadata=declare_lineage({"a": ["crm.people.name", "s3://b/x.csv.name"]}))

    result = run(made)
    assert lineage_of(result, "made").definitions[0].inputs == (
        DatasetRef("crm.people"),
        DatasetRef("x.csv", "s3://b"),
    )
    assert deps_of(result, "made") == {}


@pytest.mark.parametrize("source", ["amount", "orders.", 3, [("orders", "amount")]])
def test_a_malformed_declaration_says_what_to_write(source):
    with pytest.raises(LineageError, match=r"column 'total'.*shop/orders\.amount"):
        declare_lineage({"total": source})


@pytest.mark.parametrize("way", ["spec", "result", "output metadata", "asset metadata"])
def test_lineage_that_a_user_wrote_is_kept(way):
    written = dg.TableColumnLineage({"total": [dg.TableColumnDep(orders.key, "AMOUNT")]})
    schema = dg.TableSchema([dg.TableColumn("total", "money")])
    metadata = {"dagster/column_lineage": written, "dagster/column_schema": schema}

    @dg.asset(deps=[orders], metadata=metadata if way == "spec" else None)
    def made(context):
        if way == "output metadata":
            context.add_output_metadata(metadata)
        if way == "asset metadata":
            context.add_asset_metadata(metadata)
        return dg.MaterializeResult(metadata=metadata if way == "result" else None)

    result = run(orders, made)
    assert metadata_of(result, "made")["dagster/column_lineage"].value == written
    assert metadata_of(result, "made")["dagster/column_schema"].value == schema
    assert edges_of(result, "made") == {("db.raw.orders.amount", "total", "TRANSFORMATION")}
    assert lineage_of(result, "made").definitions[0].basis is Basis.DECLARED


def test_an_io_managers_schema_outranks_the_frames():
    class Warehouse(dg.IOManager):
        def handle_output(self, context, obj):
            context.add_output_metadata({"dagster/column_schema": dg.TableSchema([dg.TableColumn("ID")])})

        def load_input(self, context):
            raise AssertionError

    assert columns_of(run(orders, resources={"io_manager": Warehouse()}), "shop/orders") == ["ID"]


def test_attached_sql_is_traced_across_calls_with_the_upstreams_real_columns():
    @dg.asset(deps=[orders])
    def made() -> None:
        attach_sql(
            "CREATE TEMP TABLE paid AS SELECT * FROM raw.orders WHERE status = 'paid'", dialect="duckdb"
        )
        attach_sql("CREATE TABLE mart.totals AS SELECT id AS order_id, amount + tax AS total FROM paid;")

    result = run(orders, made)
    assert deps_of(result, "made") == {
        "order_id": ["shop/orders.Id"],
        "total": ["shop/orders.amount", "shop/orders.tax"],
    }
    assert ("db.raw.orders.status", None, "FILTER") in edges_of(result, "made")
    assert metadata_of(result, "made")["dagster/table_name"].value == "mart.totals"
    assert columns_of(result, "made") == ["order_id", "total"]
    assert gaps_of(result, "made") == []


def test_sql_over_a_frame_argument_leaves_later_columns_as_gaps():
    @dg.asset(ins={"sales": dg.AssetIn(orders.key)})
    def made(sales):
        attach_sql("SELECT * EXCLUDE (status, tax) FROM sales", dialect="duckdb")
        return sales[["Id", "amount"]].assign(score=1)

    result = run(orders, made)
    assert deps_of(result, "made") == {"Id": ["shop/orders.Id"], "amount": ["shop/orders.amount"]}
    assert gaps_of(result, "made") == [("opaque_code", "score")]


def test_a_declaration_fills_what_attached_sql_leaves_open():
    @dg.asset(deps=[orders], metadata=declare_lineage({"score": "orders.tax"}))
    def made():
        attach_sql("SELECT amount FROM raw.orders")
        return pd.DataFrame(columns=["amount", "score"])

    result = run(orders, made)
    assert deps_of(result, "made") == {"amount": ["shop/orders.amount"], "score": ["shop/orders.tax"]}
    assert gaps_of(result, "made") == []


def test_a_multi_assets_sql_goes_to_the_asset_that_it_writes():
    specs = [dg.AssetSpec(name, deps=[orders]) for name in ("amounts", "taxes", "named", "unknown")]

    @dg.multi_asset(specs=specs)
    def many():
        attach_sql("CREATE TABLE mart.amounts AS SELECT amount FROM raw.orders")
        attach_sql("CREATE TABLE mart.taxes AS SELECT tax FROM raw.orders")
        attach_sql("SELECT status FROM raw.orders", asset_key="named")
        attach_sql("SELECT id FROM raw.orders")

    result = run(orders, many)
    assert deps_of(result, "amounts") == {"amount": ["shop/orders.amount"]}
    assert deps_of(result, "taxes") == {"tax": ["shop/orders.tax"]}
    assert deps_of(result, "named") == {"status": ["shop/orders.status"]}
    assert (deps_of(result, "unknown"), gaps_of(result, "unknown")) == ({}, [("opaque_code", None)])


def test_a_given_schema_expands_a_star():
    @dg.asset
    def made() -> None:
        attach_sql("SELECT * FROM crm.people", schema={"crm.people": {"name": "TEXT"}})

    assert edges_of(run(made), "made") == {("crm.people.name", "name", "IDENTITY")}


@pytest.mark.parametrize(("sql", "dialect"), [("SELEC oops FROM", None), ("SELECT 1", "klingon"), ("", None)])
def test_bad_attached_sql_is_a_gap(sql, dialect):
    @dg.asset(deps=[orders])
    def made() -> None:
        attach_sql(sql, dialect=dialect)

    result = run(orders, made)
    assert gaps_of(result, "made")
    assert DatasetRef("db.raw.orders") in lineage_of(result, "made").definitions[0].inputs


def test_attach_sql_only_returns_its_text_outside_a_run():
    assert attach_sql("SELECT 1") == "SELECT 1"


def test_a_repository_names_assets_as_their_materializations_do():
    options = {"namespaces": {"db": "postgres://db:5432"}}
    defs = with_lineage(dg.Definitions([orders, downstream()]), **options)
    index, key = AssetIndex.of_repository(defs.get_repository_def()), dg.AssetKey("made")

    assert (index.ref(key), index.job(key).name) == (asset_ref(["made"]), "made")
    assert index.inputs(key) == (DatasetRef("db.raw.orders", "postgres://db:5432"),)
    runless = dg.AssetMaterialization(key, metadata=declare_lineage({"total": "orders.amount"}))
    [edge] = lineage_of_event(index, key, runless.metadata).definitions[0].edges
    assert (edge.source.dataset, edge.source.column) == (index.inputs(key)[0], "amount")


@pytest.mark.parametrize(
    ("table", "expected"), [("raw.orders", {"tax": ["shop/orders.tax"]}), ("orders", {})]
)
def test_an_asset_that_is_no_dependency_is_matched_only_by_schema_and_table(table, expected):
    @dg.asset
    def made() -> None:
        attach_sql(f"SELECT tax FROM {table}")

    assert deps_of(run(orders, made), "made") == expected


@pytest.mark.parametrize("result", [None, dg.MaterializeResult()])
def test_a_select_that_only_checks_the_written_table_is_not_the_asset(result):
    @dg.asset(deps=[orders])
    def made():
        attach_sql("CREATE TABLE mart.sales AS SELECT amount FROM raw.orders")
        attach_sql("SELECT count(*) AS n FROM mart.sales")
        return result

    ran = run(orders, made)
    assert metadata_of(ran, "made")["dagster/table_name"].value == "mart.sales"
    assert deps_of(ran, "made") == {"amount": ["shop/orders.amount"]}


def test_several_selects_are_a_gap_and_not_the_last_ones_edges():
    @dg.asset(deps=[orders])
    def made():
        attach_sql("SELECT id, amount FROM raw.orders")
        attach_sql("SELECT max(id) AS id FROM ops.watermarks")
        return pd.DataFrame(columns=["id", "amount"])

    result = run(orders, made)
    assert edges_of(result, "made") == {
        ("db.raw.orders", None, "TRANSFORMATION"),
        ("ops.watermarks", None, "TRANSFORMATION"),
    }
    assert gaps_of(result, "made") == [("opaque_code", None)]


def test_one_select_for_each_page_is_traced():
    @dg.asset(deps=[orders])
    def made():
        for page in range(2):
            attach_sql(f"SELECT amount FROM raw.orders WHERE id > {page}")

    assert deps_of(run(orders, made), "made") == {"amount": ["shop/orders.amount"]}


def test_a_select_gives_only_the_real_columns_in_their_spelling():
    @dg.asset(deps=[orders])
    def made():
        attach_sql("SELECT amount, tax FROM raw.orders")
        return pd.DataFrame(columns=["AMOUNT", "vat"])

    result = run(orders, made)
    assert edges_of(result, "made") == {("db.raw.orders.amount", "AMOUNT", "IDENTITY")}
    assert gaps_of(result, "made") == [("opaque_code", "vat")]
