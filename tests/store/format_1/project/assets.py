"""The sample's code location."""

from datetime import timedelta

import dagster as dg

from lineage_assets import declare_lineage, with_lineage

WIDE = {f"share_{number}": "mart.revenue.total" for number in range(20)}


@dg.asset(metadata=declare_lineage({"goal": "mart.revenue.total"}))
def targets():
    pass


@dg.asset(metadata=declare_lineage(WIDE))
def wide():
    pass


@dg.asset_check(asset=targets)
def is_filled():
    return dg.AssetCheckResult(passed=True)


def definitions(store):
    defs = dg.Definitions(assets=[targets, wide], asset_checks=[is_filled])
    return with_lineage(defs, store=store, catch_up=timedelta(days=36500))
