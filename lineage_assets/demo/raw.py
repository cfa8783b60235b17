"""Python assets that load the shop's CSV exports. Their lineage is read from the SQL that they run."""

import csv
from pathlib import Path

import dagster as dg
import duckdb

from lineage_assets.demo.places import EXPORTS, WAREHOUSE
from lineage_assets.demo.shop import shop_tables

COLUMNS = {
    "customers": "customer_id INT, full_name TEXT, email TEXT, phone_number TEXT, postcode_area TEXT, "
    "is_trade BOOLEAN, marketing_opt_in BOOLEAN, signed_up_at TIMESTAMP",
    "products": "product_id INT, product_name TEXT, category TEXT, list_price_cents INT, "
    "unit_cost_cents INT, updated_at TIMESTAMP",
    "orders": "order_id INT, customer_id INT, ordered_at TIMESTAMP, status TEXT, channel TEXT, "
    "delivery_fee_cents INT",
    "order_lines": "order_line_id INT, order_id INT, product_id INT, quantity INT, unit_price_cents INT, "
    "discount_cents INT",
    "refunds": "refund_id INT, order_id INT, amount_cents INT, reason TEXT, refunded_at TIMESTAMP",
    "deliveries": "delivery_id INT, order_id INT, carrier TEXT, shipped_at TIMESTAMP, delivered_at TIMESTAMP",
}


def raw_asset(table: str) -> dg.AssetsDefinition:
    types = dict(column.split() for column in COLUMNS[table].split(", "))

    @dg.asset(
        key=["shop", table],
        description=f"The web shop's {table.replace('_', ' ')}, loaded from its CSV export.",
        group_name="raw",
        owners=["team:data-platform"],
        kinds={"python", "duckdb"},
    )
    def load() -> dg.MaterializeResult[None]:
        file = _export(table, list(types)).as_posix().replace("'", "''")
        columns = ", ".join(f"CAST({name} AS {kind}) AS {name}" for name, kind in types.items())
        statement = f"""
            CREATE OR REPLACE TABLE raw.{table} AS
            SELECT {columns}, timezone('UTC', now()) AS loaded_at
            FROM read_csv('{file}', header = true, all_varchar = true)
        """
        with duckdb.connect(WAREHOUSE) as warehouse:
            warehouse.execute("CREATE SCHEMA IF NOT EXISTS raw")
            [(rows,)] = warehouse.execute(statement).fetchall()
        return dg.MaterializeResult(metadata={"dagster/row_count": rows})

    return load


def _export(table: str, header: list[str]) -> Path:
    EXPORTS.mkdir(parents=True, exist_ok=True)
    path = EXPORTS / f"{table}.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *shop_tables()[table]])
    return path


raw_assets = [raw_asset(table) for table in COLUMNS]
