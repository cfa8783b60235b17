"""A small code location whose steps can run on any worker: they share a database, and no disk."""

import os
from pathlib import Path

import dagster as dg
import pandas as pd
from dagster_celery import celery_executor
from sqlalchemy import NullPool, create_engine

from lineage_assets import sql_asset, with_lineage


@dg.asset(metadata={"dagster/table_name": "orders"})
def orders() -> None:
    frame = pd.DataFrame({"id": [1, 2, 3], "customer": ["ash", "elm", "ash"], "amount": [20, 35, 15]})
    warehouse = create_engine(os.environ["EXAMPLE_WAREHOUSE_URL"], poolclass=NullPool)
    frame.to_sql("orders", warehouse, if_exists="replace", index=False)


@sql_asset(
    "SELECT customer, sum(amount) AS spent FROM orders GROUP BY customer",
    connection=dg.EnvVar("EXAMPLE_WAREHOUSE_URL"),
    dialect="postgres",
)
def spending() -> None:
    """What each customer has spent."""


defs = with_lineage(
    dg.Definitions(
        assets=[orders, spending],
        jobs=[dg.define_asset_job("refresh", [orders, spending])],
        executor=celery_executor.configured(
            {"broker": {"env": "CELERY_BROKER_URL"}, "backend": {"env": "CELERY_RESULT_BACKEND"}}
        ),
    ),
    config=Path(__file__).with_name("lineage.yaml"),
)
