"""Builds the harvest's definitions from lineage.yaml and the snapshot, and from nothing else."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import dagster as dg

from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import digest_of
from lineage_assets.orchestration.harvest.claude import claude_assets
from lineage_assets.orchestration.harvest.exports import export_definitions
from lineage_assets.orchestration.harvest.external import external_specs
from lineage_assets.orchestration.harvest.keys import OwnAssets
from lineage_assets.orchestration.harvest.names import HARVEST, JOB, SCHEDULE, SENSOR, word
from lineage_assets.orchestration.harvest.spread import spread_assets
from lineage_assets.orchestration.harvest.superset import superset_definitions
from lineage_assets.orchestration.internals import AssetJob
from lineage_assets.sync.config import Config, Entry, find_config, load_config
from lineage_assets.sync.current.settings import schedule_of, snapshot_file
from lineage_assets.sync.current.snapshot import read_snapshot

_INTERVAL_SECONDS = 60
_log = logging.getLogger(__name__)


def harvest_definitions(file: Path, store: str | None, own: OwnAssets, spread: bool) -> dg.Definitions:
    """Every run loads the definitions, so a fault in either file must not raise. The sensor reports it.

    With `spread`, the harvest is several steps, for the code location's executor.
    """
    file = find_config(file.expanduser().absolute()) or file
    try:
        config = load_config(file)
    except LineageError as error:
        _log.error("The harvest is left out: %s", error)
        return dg.Definitions(sensors=[_sensor(file, store, None, {})])
    keys = _keys(config.sources)
    exports = export_definitions(config, store, keys.values())
    if not config.sources:
        return dg.Definitions.merge(dg.Definitions(sensors=[_sensor(file, store, None, {})]), exports)
    reading = claude_assets(config, store, keys)
    job = dg.define_asset_job(
        JOB,
        [*keys.values(), *(asset.key for asset in reading)],
        description=f"Scans the sources that {file.name} lists.",
        executor_def=None if spread else dg.in_process_executor,
    )
    harvest = dg.Definitions(
        assets=[_assets(config, store, keys, spread), *reading, *_externals(config, own)],
        jobs=[job],
        schedules=list(_schedules(config, job)),
        sensors=[_sensor(file, store, job, keys)],
    )
    return dg.Definitions.merge(harvest, exports, superset_definitions(config, store, keys))


def _keys(entries: Sequence[Entry]) -> dict[str, dg.AssetKey]:
    words = [word(entry.name) for entry in entries]
    return {
        entry.name: dg.AssetKey([HARVEST, f"{part}_{digest_of(entry.name)[:6]}" if clash else part])
        for entry, part in zip(entries, words, strict=True)
        for clash in [part != entry.name and words.count(part) > 1]
    }


def _assets(
    config: Config, store: str | None, keys: dict[str, dg.AssetKey], spread: bool
) -> dg.AssetsDefinition:
    """One step records all, so that a change and the commit that makes up for it are judged together."""
    specs = [
        dg.AssetSpec(
            keys[entry.name],
            description=f"The lineage of the {entry.kind} source `{entry.name}`.",
            group_name=HARVEST,
            skippable=True,
        )
        for entry in config.sources
    ]
    if spread:
        return spread_assets(specs, config.file, store, keys)

    @dg.multi_asset(name=HARVEST, specs=specs, can_subset=True)
    def harvest(context: dg.AssetExecutionContext) -> Iterator[dg.MaterializeResult[None]]:
        from lineage_assets.orchestration.harvest.run import run_harvest

        yield from run_harvest(context, config.file, store, keys)

    return harvest


def _externals(config: Config, own: OwnAssets) -> list[dg.AssetSpec]:
    try:
        return external_specs(read_snapshot(snapshot_file(config)), own)
    except Exception as error:  # Whatever the file holds, the user's own assets must load.
        _log.warning("The outside datasets are left out: %s", redact(str(error)))
        return []


def _schedules(config: Config, job: AssetJob) -> Iterator[dg.ScheduleDefinition]:
    try:
        yield dg.ScheduleDefinition(
            name=SCHEDULE,
            job=job,
            cron_schedule=schedule_of(config),
            execution_timezone="UTC",
            default_status=dg.DefaultScheduleStatus.RUNNING,
            description="Scans every source, for what no fingerprint shows, such as new queries.",
        )
    except (LineageError, dg.DagsterInvalidDefinitionError) as error:
        _log.error("The schedule of full scans is left out: %s", error)


def _sensor(
    file: Path, store: str | None, job: AssetJob | None, keys: dict[str, dg.AssetKey]
) -> dg.SensorDefinition:
    def evaluate(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        from lineage_assets.orchestration.harvest.tick import run_tick

        return run_tick(context, file, store, keys)

    return dg.SensorDefinition(
        name=SENSOR,
        job=job,
        evaluation_fn=evaluate,
        minimum_interval_seconds=_INTERVAL_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description="Harvests each source that has changed, and sends the notices that wait.",
    )
