"""A scan of the paths that a user names."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.sql import known_dialect
from lineage_assets.store import upkeep
from lineage_assets.store.database import MissingStoreError, Store, open_store
from lineage_assets.sync.paths import WHAT_IS_READ, Located, Options, is_empty, sources_at
from lineage_assets.sync.scan import Scanned, ScanProgress, scan_all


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
        folders = {path.expanduser().resolve() for path in paths if path.is_dir()}
        results += _left_behind(store, recorded - {one.source for one in results}, folders)
        with store.read() as connection:
            return Done(store.location, [*results, *failed], upkeep.totals(connection))


def _left_behind(store: Store, others: set[str], folders: set[Path]) -> Iterator[Scanned]:
    """Other sources under the scanned folders are retired if gone, and else may now hold stale copies."""
    for name in sorted(others):
        kind, _, place = name.partition(":")
        if kind not in ("sql", "dbt") or folders.isdisjoint(Path(place).parents):
            continue
        if not Path(place).exists():
            with store.write() as connection:
                retired = upkeep.forget(connection, name, datetime.now(UTC))
            yield Scanned(name, retired=tuple(retired))
        elif kind == "sql":
            advice = f"Scan that path too, or run `lineage store forget {shlex.quote(name)}`."
            yield Scanned(
                name, warnings=(f"{place} was also scanned by itself, and that lineage stays. {advice}",)
            )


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
