"""A scan of the sources that lineage.yaml lists."""

from collections.abc import Sequence
from contextlib import ExitStack

from lineage_assets.model.errors import LineageError
from lineage_assets.store.database import Store
from lineage_assets.sync.config import Config
from lineage_assets.sync.scan import Scanned, ScanProgress, scan
from lineage_assets.sync.sources import open_source


def scan_configured(
    store: Store, config: Config, names: Sequence[str] | None = None, progress: ScanProgress | None = None
) -> list[Scanned]:
    """Scans the named sources, or all. One that fails has an `error`, and keeps its last good lineage."""
    entries = config.sources if names is None else [config.source(name) for name in names]
    results: dict[str, Scanned] = {}
    with ExitStack() as stack:
        opened = []
        for entry in entries:
            try:
                opened.append(stack.enter_context(open_source(config, entry)))
            except LineageError as error:
                results[entry.id] = Scanned(entry.id, error=str(error))
        results |= {one.name: scan(store, one, commit=one.commit, progress=progress) for one in opened}
    return [results[entry.id] for entry in entries]
