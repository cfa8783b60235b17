"""The asset that keeps a Superset's context, warnings and lineage dashboard current, and its schedule."""

import logging
from collections.abc import Mapping
from pathlib import Path

import dagster as dg

from lineage_assets.connectors.superset.write_options import EnrichOptions
from lineage_assets.model.errors import LineageError
from lineage_assets.orchestration.harvest.names import HARVEST
from lineage_assets.sync.config import Config, Entry, load_config
from lineage_assets.sync.config.section import Section

_MOST_PROBLEMS = 20
_log = logging.getLogger(__name__)


class EnrichConfig(dg.Config):
    dry_run: bool = False


def superset_definitions(
    config: Config, store: str | None, keys: Mapping[str, dg.AssetKey]
) -> dg.Definitions:
    """`keys` has the harvest asset of each source."""
    assets, jobs, schedules = [], [], []
    for entry in filter(_parts, config.sources):
        word = keys[entry.name].path[-1]
        asset = _asset(config.file, store, entry, keys[entry.name])
        job = dg.define_asset_job(f"lineage_enrich_{word}_job", [asset], executor_def=dg.in_process_executor)
        assets.append(asset)
        jobs.append(job)
        try:
            schedules.append(
                dg.ScheduleDefinition(
                    name=f"lineage_enrich_{word}",
                    job=job,
                    cron_schedule=_schedule(entry),
                    execution_timezone="UTC",
                    default_status=dg.DefaultScheduleStatus.RUNNING,
                    description="Data goes stale while nothing runs, so the warnings follow the clock.",
                )
            )
        except (LineageError, dg.DagsterInvalidDefinitionError) as error:
            _log.error("The schedule that enriches %s is left out: %s", entry.name, error)
    return dg.Definitions(assets=assets, jobs=jobs, schedules=schedules)


def _parts(entry: Entry) -> list[str]:
    """A bare `enrich:` asks for it, with its defaults."""
    value = entry.section.value if entry.kind == "superset" and entry.section.value.get("url") else {}
    return ["enrich"] * ("enrich" in value) + ["dashboard"] * bool(value.get("dashboard"))


def _schedule(entry: Entry) -> str:
    """Read apart from the other keys, whose secrets need not be set where definitions load."""
    section = entry.section
    value = section.value.get("enrich") or {}
    return Section(section.document, (*section.keys, "enrich"), EnrichOptions, value).read().schedule


def _asset(file: Path, store: str | None, entry: Entry, harvest: dg.AssetKey) -> dg.AssetsDefinition:
    @dg.asset(
        key=[HARVEST, "enriched", harvest.path[-1]],
        deps=[harvest],
        group_name=HARVEST,
        description=f"What is written to the Superset `{entry.name}`.",
    )
    def enriched(context: dg.AssetExecutionContext, config: EnrichConfig) -> dg.MaterializeResult[None]:
        return _run(context, load_config(file), store, entry.name, config.dry_run)

    return enriched


def _run(
    context: dg.AssetExecutionContext, config: Config, location: str | None, name: str, dry_run: bool
) -> dg.MaterializeResult[None]:
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.superset.commands import enrich, publish_dashboard

    entry = config.source(name)
    with open_store(location) as store:
        done = [enrich(store, config, entry, dry_run)] if "enrich" in _parts(entry) else []
        done += [publish_dashboard(store, entry, dry_run)] if "dashboard" in _parts(entry) else []
    written = [one for writes in done for one in writes.written]
    for one in written:
        told = "".join(f"\n{part}: {before!r} -> {after!r}" for part, before, after in one.changes if dry_run)
        context.log.info(f"{'Would ' if dry_run else ''}{one.action} {one.kind} {one.name}{told}")
    for note in (note for writes in done for note in writes.notes):
        context.log.info(note)
    if problems := [problem for writes in done for problem in writes.problems]:
        raise dg.Failure("\n".join([f"{len(problems)} could not be written:", *problems[:_MOST_PROBLEMS]]))
    links = {"dashboard": dg.MetadataValue.url(done[-1].url)} if done and done[-1].url else {}
    return dg.MaterializeResult(metadata={"changed": len(written), "dry_run": dry_run, **links})
