"""The demo's code location."""

import dagster as dg

from lineage_assets import with_lineage
from lineage_assets.demo.advisor import plant_guide
from lineage_assets.demo.estate.working_copy import working_copy
from lineage_assets.demo.models import dbt_resource, nursery_models
from lineage_assets.demo.raw import raw_assets
from lineage_assets.demo.reports import zone_forecast, zone_priorities, zone_revenue

daily_refresh = dg.define_asset_job(
    "daily_refresh",
    dg.AssetSelection.all() - dg.AssetSelection.key_prefixes("lineage_harvest"),
    description="Loads the shop's data and rebuilds it all.",
)

config = working_copy()

defs = with_lineage(
    dg.Definitions(
        assets=[*raw_assets, nursery_models, zone_revenue, zone_forecast, zone_priorities, plant_guide],
        jobs=[daily_refresh],
        schedules=[dg.ScheduleDefinition(name="every_morning", job=daily_refresh, cron_schedule="0 6 * * *")],
        resources={"dbt": dbt_resource},
        # Only one process at a time can write to a DuckDB file.
        executor=dg.in_process_executor,
    ),
    config=config,
    policy=config.with_name("lineage-policy.yaml"),
)
