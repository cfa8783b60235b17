"""The bodies of the harvest's steps."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import dagster as dg

from lineage_assets.model.secrets import redact
from lineage_assets.orchestration.harvest.names import SOURCES_TAG
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import Config, load_config
from lineage_assets.sync.current.refresh import refresh
from lineage_assets.sync.spread.shares import Share, count_shares, parse_share
from lineage_assets.sync.spread.staging import refresh_from_staged

_MOST_WARNINGS = 50
_Context = dg.AssetExecutionContext | dg.OpExecutionContext


def run_harvest(
    context: _Context, file: Path, location: str | None, keys: Mapping[str, dg.AssetKey], spread: bool = False
) -> Iterator[dg.MaterializeResult[None]]:
    """Each source that could be read is materialized. Any other then fails the step."""
    config = load_config(file)
    selected = {name: key for name, key in keys.items() if key in context.selected_asset_keys}
    names = _wanted(context, config, keys)
    entries = {config.source(name).id: name for name in names}
    with open_store(location, create=True) as store:
        results, aftermath = (refresh_from_staged if spread else refresh)(store, config, names)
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


def run_plan(context: _Context, file: Path, location: str | None, keys: Mapping[str, dg.AssetKey]) -> int:
    config = load_config(file)
    with open_store(location, create=True) as store:
        return count_shares(store, config, _wanted(context, config, keys))


def run_share(
    context: _Context, file: Path, location: str | None, keys: Mapping[str, dg.AssetKey], number: int, of: int
) -> int:
    """A share that fails must not hold up the last step, which parses whatever is missing."""
    try:
        config = load_config(file)
        with open_store(location) as store:
            share = Share(context.run.run_id, number, of)
            return parse_share(store, config, _wanted(context, config, keys), share)
    except Exception as error:
        context.log.warning(f"This share is left to the other steps: {redact(str(error))}")
        return 0


def _wanted(context: _Context, config: Config, keys: Mapping[str, dg.AssetKey]) -> list[str]:
    """The sensor may have seen a source that was added since its definitions were loaded."""
    selected = [name for name, key in keys.items() if key in context.selected_asset_keys]
    wanted = {*selected, *context.run.tags.get(SOURCES_TAG, "").split()}
    return [entry.name for entry in config.sources if entry.name in wanted]
