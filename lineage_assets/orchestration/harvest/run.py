"""The body of the harvest assets."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import dagster as dg

from lineage_assets.orchestration.harvest.names import SOURCES_TAG
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.refresh import refresh

_MOST_WARNINGS = 50


def run_harvest(
    context: dg.AssetExecutionContext, file: Path, location: str | None, keys: Mapping[str, dg.AssetKey]
) -> Iterator[dg.MaterializeResult[None]]:
    """Each source that could be read is materialized. Any other then fails the step."""
    config = load_config(file)
    selected = {name: key for name, key in keys.items() if key in context.selected_asset_keys}
    # The sensor may have seen a source that was added since its definitions were loaded.
    wanted = {*selected, *context.run.tags.get(SOURCES_TAG, "").split()}
    entries = {entry.id: entry.name for entry in config.sources if entry.name in wanted}
    with open_store(location, create=True) as store:
        results, aftermath = refresh(store, config, list(entries.values()))
    for warning in aftermath.warnings:
        context.log.warning(warning)
    if aftermath.snapshot_changed:
        context.log.info("The outside datasets have changed. Reload the code location to see them.")
    for one in results:
        for warning in one.warnings[:_MOST_WARNINGS]:
            context.log.warning(f"{one.source}: {warning}")
        if not one.error and (key := selected.pop(entries.get(one.source, ""), None)):
            counts = {"units": one.units, "parsed": len(one.parsed), "retired": len(one.retired)}
            yield dg.MaterializeResult(asset_key=key, metadata={**counts, "warnings": len(one.warnings)})
    if errors := [f"{one.source} keeps its last good lineage: {one.error}" for one in results if one.error]:
        raise dg.Failure("\n".join(errors))
