"""Downstream of dbt: a SQL asset, a pandas asset and a Polars asset. None of them declares any lineage."""

from datetime import timedelta

import dagster as dg
import duckdb
import pandas as pd
import polars as pl

from lineage_assets import sql_asset
from lineage_assets.demo.places import WAREHOUSE


@sql_asset(
    "zone_revenue.sql",
    connection=WAREHOUSE,
    table="reports.zone_revenue",
    key_prefix="reports",
    group_name="reports",
    owners=["team:finance"],
    freshness_policy=dg.FreshnessPolicy.time_window(fail_window=timedelta(hours=26)),
)
def zone_revenue() -> None:
    """What each delivery zone brings in, month by month."""


@dg.asset(
    key_prefix="reports",
    deps=[zone_revenue],
    group_name="reports",
    owners=["team:finance"],
    kinds={"pandas"},
)
def zone_forecast() -> pd.DataFrame:
    """Next month's expected revenue in each zone: the mean of its last three months."""
    with duckdb.connect(WAREHOUSE) as warehouse:
        months = warehouse.table("reports.zone_revenue").df()
    recent = months.sort_values("month").groupby("zone_name").tail(3).groupby("zone_name")
    forecast = pd.DataFrame({"expected_revenue": recent["revenue"].mean()})
    forecast["margin_rate"] = recent["margin"].sum() / recent["revenue"].sum()
    return forecast.reset_index()


@dg.asset(
    key_prefix="reports",
    ins={"forecast": dg.AssetIn(zone_forecast.key)},
    group_name="reports",
    owners=["team:sales"],
    kinds={"polars"},
)
def zone_priorities(forecast: pd.DataFrame) -> pl.DataFrame:
    """Where the sales team should spend next month: each zone's share of the expected margin."""
    margin = pl.col("expected_revenue") * pl.col("margin_rate")
    return (
        pl.from_pandas(forecast)
        .filter(pl.col("expected_revenue") > 0)
        .with_columns(margin_share=margin / margin.sum())
        .with_columns(
            priority=pl.when(pl.col("margin_share") >= 0.2).then(pl.lit("high")).otherwise(pl.lit("normal"))
        )
        .select(pl.col("zone_name").alias("zone"), "margin_share", "priority")
        .sort("margin_share", descending=True)
    )
