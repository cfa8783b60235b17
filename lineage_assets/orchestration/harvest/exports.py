"""An asset for each entry under `exports` in lineage.yaml, and its schedule if it has one."""

import logging
from collections.abc import Collection
from pathlib import Path

import dagster as dg

from lineage_assets.connectors.catalogs.options import Publication
from lineage_assets.model.errors import LineageError
from lineage_assets.orchestration.harvest.names import HARVEST
from lineage_assets.sync.config import Config, load_config
from lineage_assets.sync.config.section import Section
from lineage_assets.sync.config.values import filled
from lineage_assets.sync.publish import publications, publish

_log = logging.getLogger(__name__)


class PublishConfig(dg.Config):
    force: bool = False


def export_definitions(
    config: Config, store: str | None, harvests: Collection[dg.AssetKey]
) -> dg.Definitions:
    assets, jobs, schedules = [], [], []
    for name, section in publications(config).items():
        asset = _asset(config.file, store, name, harvests)
        job = dg.define_asset_job(f"lineage_export_{name}_job", [asset], executor_def=dg.in_process_executor)
        assets.append(asset)
        jobs.append(job)
        try:
            if cron := _schedule(section):
                schedules.append(
                    dg.ScheduleDefinition(
                        name=f"lineage_export_{name}",
                        job=job,
                        cron_schedule=cron,
                        execution_timezone="UTC",
                        default_status=dg.DefaultScheduleStatus.RUNNING,
                    )
                )
        except (LineageError, dg.DagsterInvalidDefinitionError) as error:
            _log.error("The schedule of the export %s is left out: %s", name, error)
    return dg.Definitions(assets=assets, jobs=jobs, schedules=schedules)


def _schedule(section: Section[Publication]) -> str:
    """Read apart from the other keys, whose secrets need not be set where definitions load."""
    return str(filled(section.document, section.value.get("schedule") or "", (*section.keys, "schedule")))


def _asset(
    file: Path, store: str | None, name: str, harvests: Collection[dg.AssetKey]
) -> dg.AssetsDefinition:
    @dg.asset(
        key=[HARVEST, "exports", name],
        deps=list(harvests),
        group_name=HARVEST,
        description=f"The export `{name}`, in its git repository or catalog.",
    )
    def published(config: PublishConfig) -> dg.MaterializeResult[None]:
        from lineage_assets.store.database import open_store

        try:
            with open_store(store) as opened:
                done = publish(opened, load_config(file), name, force=config.force)
        except LineageError as error:
            problem = str(error)
        else:
            return dg.MaterializeResult(metadata={"changed": done.changed, "result": str(done)})
        # Outside the handler: Dagster logs a failure's earlier exceptions too, which may quote a secret.
        raise dg.Failure(problem)

    return published
