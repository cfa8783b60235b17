"""Stands in for the outside systems: puts into the warehouse the tables that they would have written."""

from pathlib import Path

import duckdb

from lineage_assets.demo.places import WAREHOUSE

FILES = Path(__file__).parent

_ROWS = """
    CREATE OR REPLACE TABLE stock.on_hand AS
    FROM (VALUES (1, 'tropical', 85), (4, 'north', 410), (7, 'north', 32), (9, 'south', 18))
        AS t(product_id, greenhouse, plants);
    CREATE OR REPLACE TABLE greenhouse.readings AS
    FROM (VALUES ('tropical', 19.5), ('north', 4.0), ('north', 7.5), ('south', 8.0))
        AS t(greenhouse, celsius);
    CREATE OR REPLACE TABLE weather.forecasts AS
    FROM (VALUES (DATE '2025-09-01', 9.0), (DATE '2025-09-02', 6.5)) AS t(night, low_celsius);
"""


def fill_outside_tables() -> None:
    with duckdb.connect(WAREHOUSE) as warehouse:
        for schema in ("stock", "greenhouse", "weather", "planning"):
            warehouse.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        warehouse.execute(_ROWS)
        warehouse.execute((FILES / "dags" / "climate.sql").read_text())
        targets = [str(FILES / "uploads" / "targets.csv")]
        warehouse.execute("CREATE OR REPLACE TABLE planning.targets AS FROM read_csv(?)", targets)
