import os
from pathlib import Path

import dagster as dg
import duckdb
import pandas as pd

DATA = Path(__file__).parents[3] / "data"
WAREHOUSE = os.environ["BIKES_DB"]


@dg.asset(key_prefix="raw")
def rides() -> None:
    frame = pd.read_csv(DATA / "rides.csv").dropna(subset=["station_id"])
    frame = frame[["ride_id", "station_id", "started_at", "minutes", "fare_cents"]]
    with duckdb.connect(WAREHOUSE) as connection:
        connection.execute("CREATE SCHEMA IF NOT EXISTS raw")
        connection.execute("CREATE OR REPLACE TABLE raw.rides AS SELECT * FROM frame")


@dg.asset(key_prefix="reports", deps=[["analytics", "fct_rides"]])
def long_rides() -> pd.DataFrame:
    with duckdb.connect(WAREHOUSE) as connection:
        frame = connection.execute("SELECT * FROM analytics.fct_rides WHERE minutes > 10").fetch_df()
    frame["hours"] = frame["minutes"] / 60
    return frame[["ride_id", "district", "hours"]]
