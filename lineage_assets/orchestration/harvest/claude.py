"""The asset in which Claude reads what the harvest could not."""

import logging
from collections.abc import Mapping
from pathlib import Path

import dagster as dg

from lineage_assets.model.errors import LineageError
from lineage_assets.orchestration.harvest.names import HARVEST
from lineage_assets.sync.config import Config, load_config
from lineage_assets.sync.config.claude import claude_is_on
from lineage_assets.sync.project import Project

_MOST_WARNINGS = 50
_log = logging.getLogger(__name__)


class ExtractionConfig(dg.Config):
    dry_run: bool = False


def claude_assets(
    config: Config, store: str | None, keys: Mapping[str, dg.AssetKey]
) -> list[dg.AssetsDefinition]:
    """None while Claude is off. `keys` has the harvest asset of each source."""
    file = config.file
    try:
        if not claude_is_on(config):
            return []
    except LineageError as error:
        _log.error("Claude's asset is left out: %s", error)
        return []

    @dg.asset(
        key=[HARVEST, "claude", "extraction"],
        deps=list(keys.values()),
        group_name=HARVEST,
        description="What Claude infers from code that has gaps, other scripts and documents.",
    )
    def extraction(context: dg.AssetExecutionContext, config: ExtractionConfig) -> dg.MaterializeResult[None]:
        return _run(context, file, store, config.dry_run)

    return [extraction]


def _run(
    context: dg.AssetExecutionContext, file: Path, location: str | None, dry_run: bool
) -> dg.MaterializeResult[None]:
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.extraction.run import Scope, extract

    config = load_config(file)
    if not claude_is_on(config):
        raise dg.Failure(f"Claude has been turned off in {file.name}. Reload the code location.")
    scope = Scope([entry.id for entry in config.sources], is_full=True)
    with open_store(location) as store:
        done = extract(store, Project(config.folder, config), scope, dry_run=dry_run)
    warnings = [*done.warnings, *(f"{one.file} is left open, as {one.message}" for one in done.unread)]
    warnings += [f"{item.summary}. {item.suggestion}" for item in done.conflicts]
    for warning in warnings[:_MOST_WARNINGS]:
        context.log.warning(warning)
    tokens, dollars = (done.planned, done.prices[1]) if dry_run else (done.meter.tokens, done.meter.dollars)
    metadata: dict[str, str | float] = {
        "dry_run": dry_run,
        "model": done.meter.model,
        "files": done.files,
        "unchanged": done.unchanged,
        "left_open": len(done.unread),
        "inferred_edges": done.edges,
        "dropped_claims": done.dropped.total(),
        "conflicts": len(done.conflicts),
        "requests": len(done.requests) if dry_run else done.meter.requests,
        "input_tokens": tokens.sent,
        "output_tokens": tokens.output,
        "dollars": "unknown" if dollars is None else round(dollars, 6),
    }
    if done.failure:
        raise dg.Failure(f"{done.failure.message}. What was answered is kept.", metadata)
    return dg.MaterializeResult(metadata=metadata)
