"""A consumer can join the events of a table's writer and its readers only if they name it alike."""

import dagster as dg
import duckdb
import pytest

from lineage_assets import attach_sql, declare_lineage, sql_asset, with_lineage
from tests.delivery.ticks import run, tick, wrapped


class Warehouse(dg.IOManager):
    def __init__(self, table):
        self.table = table

    def handle_output(self, context, obj):
        context.add_output_metadata({"dagster/table_name": self.table})

    def load_input(self, context):
        raise AssertionError


def name_of(dataset):
    return dataset["namespace"], dataset["name"]


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ("SHOP.raw.orders", ("snowflake://org-account", "SHOP.raw.orders")),
        ("/data/v1.2/shop.duckdb.raw.orders", ("duckdb:///data/v1.2/shop.duckdb", "shop.raw.orders")),
    ],
)
def test_the_table_that_an_io_manager_reports_names_the_asset(instance, checked, reported, expected):
    @dg.asset(io_manager_key="warehouse", metadata=declare_lineage({"id": "crm.deals.id"}))
    def orders():
        return 1

    @dg.asset(deps=[orders], metadata=declare_lineage({"id": "orders.id"}))
    def bills() -> None:
        pass

    defs = dg.Definitions([orders, bills], resources={"warehouse": Warehouse(reported)})
    defs = with_lineage(defs, namespaces={"SHOP": "snowflake://org-account"})
    run(defs, instance)
    tick(defs, instance)

    (written,), (read,) = checked.of("orders")[1]["outputs"], checked.of("bills")[1]["inputs"]
    assert name_of(written) == name_of(read) == expected
    assert list(written["facets"]["columnLineage"]["fields"]) == ["id"]
    assert [name_of(each) for each in written["facets"]["symlinks"]["identifiers"]] == [("dagster", "orders")]
    assert "facets" not in read


def test_an_input_links_to_the_name_that_its_writer_gave_it(instance, checked, tmp_path):
    path = tmp_path / "shop.duckdb"

    @dg.asset
    def orders() -> None:
        with duckdb.connect(path) as connection:
            connection.execute(attach_sql("CREATE TABLE orders AS SELECT 1 AS id"))

    defs = wrapped(orders, sql_asset("SELECT id FROM orders", connection=path, name="bills")(lambda: None))
    run(defs, instance)
    tick(defs, instance)

    (written,), (read,) = checked.of("orders")[1]["outputs"], checked.of("bills")[1]["inputs"]
    assert name_of(read) == (f"duckdb://{path}", "shop.main.orders")
    assert [name_of(each) for each in read["facets"]["symlinks"]["identifiers"]] == [name_of(written)]


def test_each_run_of_a_backlog_keeps_its_own_lineage_and_counts(instance, checked):
    given = [("a", 1), ("a", None), ("b", 3), ("a", 4)]
    left = iter(given)

    @dg.asset
    def orders():
        source, rows = next(left)
        counted = {"dagster/row_count": rows} if rows else {}
        return dg.MaterializeResult(metadata={**declare_lineage({"id": f"crm.deals.{source}"}), **counted})

    defs = wrapped(orders)
    for _ in given:
        run(defs, instance)
    tick(defs, instance)

    assert given == [
        (
            output["facets"]["columnLineage"]["fields"]["id"]["inputFields"][0]["field"],
            output.get("outputFacets", {}).get("outputStatistics", {}).get("rowCount"),
        )
        for event in checked.of("orders", "COMPLETE")
        for output in event["outputs"]
    ]
