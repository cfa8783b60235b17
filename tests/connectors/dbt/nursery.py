"""A copy of the demo's dbt project, with the least data that passes its tests."""

import shutil
from pathlib import Path

import duckdb

PROJECT = Path(__file__).resolve().parents[3] / "dbt_project"

RAW = {
    "customers": (
        "customer_id, full_name, email, phone_number, postcode_area,"
        " is_trade, marketing_opt_in, signed_up_at",
        "(1, 'Customer 1', 'C1@example.com', '0117 496 0001', 'BS', false, true, timestamp '2025-01-01'),"
        "(2, 'Customer 2', 'c2@example.com', null, 'EX', true, false, timestamp '2025-01-02')",
    ),
    "products": (
        "product_id, product_name, category, list_price_cents, unit_cost_cents, updated_at",
        "(1, 'Fern', 'houseplant', 1200, 400, timestamp '2025-01-01'),"
        "(2, 'Rowan', 'tree', 4500, 2000, timestamp '2025-01-01')",
    ),
    "orders": (
        "order_id, customer_id, ordered_at, status, channel, delivery_fee_cents",
        "(1, 1, timestamp '2025-03-01', 'delivered', 'web', 500),"
        "(2, 2, timestamp '2025-04-01', 'shipped', 'phone', 0),"
        "(3, 2, timestamp '2025-04-01', 'cancelled', 'web', 500)",
    ),
    "order_lines": (
        "order_line_id, order_id, product_id, quantity, unit_price_cents, discount_cents",
        "(1, 1, 1, 2, 1200, 0), (2, 2, 2, 3, 4500, 500), (3, 3, 1, 1, 1200, 0)",
    ),
    "refunds": (
        "refund_id, order_id, amount_cents, reason, refunded_at",
        "(1, 1, 1200, 'damaged', timestamp '2025-03-05')",
    ),
    "deliveries": (
        "delivery_id, order_id, carrier, shipped_at, delivered_at",
        "(1, 1, 'Own van', timestamp '2025-03-02', timestamp '2025-03-03'),"
        "(2, 2, 'Courier', timestamp '2025-04-02', null)",
    ),
}


def copy_project(folder):
    return Path(shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("target", "logs", "*.duckdb")))


def load_raw(path):
    with duckdb.connect(str(path)) as connection:
        connection.execute("create schema if not exists raw")
        for table, (columns, rows) in RAW.items():
            connection.execute(
                f"create or replace table raw.{table} as select *, timezone('UTC', now()) as loaded_at"
                f" from (values {rows}) as t({columns})"
            )
