"""A scan of the paths that a user names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.sql import known_dialect
from lineage_assets.store import upkeep
from lineage_assets.store.database import MissingStoreError, open_store
from lineage_assets.sync.paths import WHAT_IS_READ, Located, Options, is_empty, sources_at
from lineage_assets.sync.scan import Scanned, ScanProgress, retire_removed, scan_all


@dataclass(frozen=True, slots=True)
class Done:
    store: str
    sources: Sequence[Scanned]
    totals: upkeep.Totals


def scan_paths(
    paths: Sequence[Path], options: Options, location: str | None = None, progress: ScanProgress | None = None
) -> Done:
    """A path that cannot be read does not stop the others. If none can, no store is created."""
    _check(options)
    recorded = _recorded_sources(location)
    found: list[Located] = []
    failed = []
    for path in paths:
        try:
            # A folder that is empty now, but was not, has had its files deleted.
            here = [
                one
                for one in sources_at(path, options)
                if not is_empty(one.source) or one.source.name in recorded
            ]
            if not here:
                raise LineageError(f"{path} holds nothing to scan. {WHAT_IS_READ}")
            found += here
        except (LineageError, OSError) as error:
            failed.append(Scanned(str(path), error=str(error)))
    if not found:
        raise LineageError("\n".join(str(one.error) for one in failed))
    with open_store(location, create=True) as store:
        results = scan_all(store, found, progress)
        results += retire_removed(store, [path.expanduser().resolve() for path in paths if path.is_dir()])
        with store.read() as connection:
            return Done(store.location, [*results, *failed], upkeep.totals(connection))


def _check(options: Options) -> None:
    if options.dialect and known_dialect(options.dialect) is None:
        raise LineageError(
            f"unknown dialect '{options.dialect}'; give one such as postgres, snowflake or tsql"
        )
    if options.namespace and redact(options.namespace) != options.namespace:
        raise LineageError(
            "--namespace holds a password. Give only the system and host: postgres://host:5432"
        )


def _recorded_sources(location: str | None) -> set[str]:
    try:
        with open_store(location) as store, store.read() as connection:
            return {source.name for source in upkeep.sources(connection)}
    except MissingStoreError:
        return set()
