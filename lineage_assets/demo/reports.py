"""Downstream of dbt: a SQL asset, whose dependencies come from its query, and a pandas asset."""

from datetime import timedelta

import dagster as dg
import duckdb
import pandas as pd

from lineage_assets import declare_lineage, sql_asset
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
    metadata=declare_lineage(
        {
            "zone_name": "zone_revenue.zone_name",
            "expected_revenue": "zone_revenue.revenue",
            "margin_rate": ["zone_revenue.margin", "zone_revenue.revenue"],
        },
        rows=["zone_revenue.month", "zone_revenue.zone_name"],
    ),
)
def zone_forecast() -> pd.DataFrame:
    """Next month's expected revenue in each zone: the mean of its last three months."""
    with duckdb.connect(WAREHOUSE) as warehouse:
        months = warehouse.table("reports.zone_revenue").df()
    recent = months.sort_values("month").groupby("zone_name").tail(3).groupby("zone_name")
    forecast = pd.DataFrame({"expected_revenue": recent["revenue"].mean()})
    forecast["margin_rate"] = recent["margin"].sum() / recent["revenue"].sum()
    return forecast.reset_index()
