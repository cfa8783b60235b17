"""The sensor's work, for those who do not run Dagster."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lineage_assets.model.errors import LineageError
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.due import due_sources
from lineage_assets.sync.current.notices import send_notices
from lineage_assets.sync.current.refresh import refresh, undelivered
from lineage_assets.sync.scan import Scanned

_FULL_SCAN_SECONDS = 86400.0
_PATIENCE_SECONDS = 60.0


@dataclass(frozen=True, slots=True)
class Round:
    scanned: Sequence[Scanned] = ()
    warnings: Sequence[str] = ()


def watch_once(file: Path, location: str | None, first: bool = False) -> Round:
    """The first round scans everything, and raises LineageError. Later ones outlast a bad file or store."""
    try:
        config = load_config(file)
        with open_store(location, create=True) as store:
            due = due_sources(store, config, _PATIENCE_SECONDS, _FULL_SCAN_SECONDS)
            names = [entry.name for entry in config.sources] if first else due.names
            silent = [f"{name} did not say in time whether it has changed" for name in due.silent]
            if not names:
                return Round((), [*silent, *undelivered(send_notices(store, config, _PATIENCE_SECONDS))])
            scanned, aftermath = refresh(store, config, names)
            return Round(scanned, [*silent, *aftermath.warnings])
    except LineageError as error:
        if first:
            raise
        return Round((), [str(error)])
