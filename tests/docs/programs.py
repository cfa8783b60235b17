"""Executes the manual's Python, and materializes each asset that it defines."""

import ast
import sqlite3
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd
from dagster_dbt import DbtCliResource, dbt_assets

import lineage_assets
from tests.orchestration.runs import edges_of, gaps_of, run

_ELIDED = {"Definitions(...)": "Definitions(assets)", "assets=[...]": "assets=assets", "{...}": "{}"}
_ORDERS = {"id": [1], "amount": [5], "tax": [1], "status": ["paid"], "day": ["2025-01-02"]}
# A block that defines an asset, with one of its columns and the columns that give its value.
TRACED = {
    ("dagster", "zone_revenue.sql"): ("revenue", {"amount"}),
    ("dagster", "DELETE FROM daily"): ("total", {"amount"}),
    ("dagster", "paid.assign"): ("total", {"amount", "tax"}),
    ("dagster", "metadata=declare_lineage"): ("total", {"amount", "tax"}),
    ("dagster", "attach_sql(query"): ("total", {"amount", "tax"}),
}


class DuckDBResource(dg.ConfigurableResource):
    def get_connection(self):
        return duckdb.connect("shop.duckdb")


class Billing:
    def total_up(self, orders):
        return pd.DataFrame({"order_id": [1], "total": [6], "currency": ["EUR"]})


@dg.asset
def orders() -> pd.DataFrame:
    return pd.DataFrame(_ORDERS)


def import_faults(block):
    for node in ast.walk(ast.parse(block.text)):
        if isinstance(node, ast.ImportFrom):
            yield from (a.name for a in node.names if not hasattr(import_module(node.module), a.name))


def execute(block, shell):
    """It is saved as a file, since the code of an asset is read from there."""
    text = block.text
    for elided, whole in _ELIDED.items():
        text = text.replace(elided, whole)
    for shown, given in shell.placeholders.items():
        text = text.replace(f'"{shown}"', repr(given())) if f'"{shown}"' in text else text
    assert "http" not in text, f"{block} may reach a server"
    file = shell.folder / f"example_{block.line}.py"
    file.write_text(text)
    with ExitStack() as stack:
        given = _given(block, shell)
        if "evaluate_tick" in text:
            given["instance"] = stack.enter_context(dg.instance_for_test())
            given["defs"] = lineage_assets.with_lineage(given["defs"])
        names = {**given, "__file__": str(file), "__name__": file.stem}
        exec(compile(text, file, "exec"), names)
        made = {name: value for name, value in names.items() if value is not given.get(name)}
        if "defs" in made:
            dg.Definitions.validate_loadable(made["defs"])
            assert made["defs"].resolve_sensor_def("openlineage_sensor")
        else:
            for asset in (value for value in made.values() if isinstance(value, dg.AssetsDefinition)):
                _materialize(asset, block)
    if "ai" in made:  # Its calls never raise.
        assert "dim_products.list_price" in shell.lineage("ai", "--answer", "a-17")
        assert "order_count" in shell.lineage("ai", "churn")


def _given(block, shell):
    """What an example leaves out: imports, and the reader's own assets and files."""
    if "config=" in block.text and not Path("lineage.yaml").exists():
        shell.write({"lineage.yaml": "sources: [{name: sql, kind: sql, path: sql}]"})
    if block.among(TRACED):
        _fill_warehouses(shell)
    of_dagster = "asset build_sensor_context DailyPartitionsDefinition Definitions EnvVar".split()
    return {
        **{name: getattr(dg, name) for name in of_dagster},
        **{name: getattr(lineage_assets, name) for name in ("with_lineage", "sql_asset")},
        **{one.__name__: one for one in (Path, DuckDBResource, DbtCliResource, dbt_assets)},
        "pd": pd,
        "billing": Billing(),
        "orders": orders,
        "assets": [orders],
        "defs": dg.Definitions([orders]),
        **shell.names,
    }


def _fill_warehouses(shell):
    frame = pd.DataFrame(_ORDERS)
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute("CREATE OR REPLACE TABLE orders AS FROM frame")
    with closing(sqlite3.connect("shop.db")) as connection:
        frame.to_sql("orders", connection, if_exists="replace", index=False)
        connection.execute("CREATE TABLE IF NOT EXISTS daily (day, total)")
    shell.patch.setenv("WAREHOUSE_URL", "sqlite:///shop.db")
    shell.write({"zone_revenue.sql": "SELECT sum(amount) AS revenue FROM orders"})


def _materialize(asset, block):
    assert block.among(TRACED), f"{block} defines an asset: say in TRACED what its lineage is"
    column, sources = block.among(TRACED)
    partition = {"partition_key": "2025-01-02"} if asset.partitions_def else {}
    result = run(orders, asset, resources={"warehouse": DuckDBResource()}, **partition)
    key = asset.key.to_user_string()
    assert {
        source.split(".")[-1] for source, target, _ in edges_of(result, key) if target == column
    } == sources
    assert gaps_of(result, key) == []
