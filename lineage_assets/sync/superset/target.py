"""The Superset that a command writes to."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from lineage_assets.connectors.superset.client import Client
from lineage_assets.connectors.superset.options import SupersetOptions
from lineage_assets.connectors.superset.writes import Writes
from lineage_assets.model.errors import LineageError
from lineage_assets.sync.config import Config, Entry


def superset_source(config: Config, name: str | None) -> Entry:
    servers = [e for e in config.sources if e.kind == "superset" and e.section.value.get("url")]
    if name is not None:
        if (entry := config.source(name)) not in servers:
            raise LineageError(f"{entry.place}: `{name}` is not a source of kind superset with a `url`")
        return entry
    if not servers:
        raise LineageError(f"{config.file} has no source of kind superset with a `url`; add one")
    if len(servers) > 1:
        raise LineageError(f"choose one with --source: {', '.join(entry.name for entry in servers)}")
    return servers[0]


@contextmanager
def writing_to(entry: Entry, writes: Writes) -> Iterator[tuple[SupersetOptions, Client]]:
    """A fault after the first write becomes a problem, so that what was written is still reported."""
    options = cast(SupersetOptions, entry.section.read())
    try:
        with options.connected() as client:
            yield options, client
    except LineageError as error:
        if not writes.written:
            raise LineageError(entry.section.scrubbed(str(error))) from None
        writes.problems.append(f"Stopped early: {error}")
    writes.problems[:] = map(entry.section.scrubbed, writes.problems)
