"""Brings the store up to date with some sources. Each is recorded in one transaction, or not at all."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import TypeVar

from sqlalchemy import Connection

from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.errors import LineageError
from lineage_assets.model.report import Report
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import Plan, Remembered, Source
from lineage_assets.store import scans
from lineage_assets.store.database import Store, StoreError
from lineage_assets.store.events import record_events
from lineage_assets.store.record import record, retire
from lineage_assets.sync.reading import Past, Reading, read_units

T = TypeVar("T")
ScanProgress = Callable[[str, int, int], None]
"""Told a source's name, and how many of its units are done, of how many."""

_ATTEMPTS = 5


@dataclass(frozen=True, slots=True)
class Scanned:
    source: str
    units: int = 0
    parsed: tuple[str, ...] = ()
    retired: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    error: str | None = None
    """Why the source could not be read. Its last good lineage has stayed."""


@rarer_collections()
def scan_all(
    store: Store,
    found: Sequence[tuple[Source, str | None]],
    progress: ScanProgress | None,
    join_names: Callable[[], bool],
) -> list[Scanned]:
    """Takes each source with its commit. `join_names` follows each round, and tells if there are aliases.

    Sources lend each other their schemas, so one is scanned again if a later one, or an alias, taught it
    something.
    """
    sources = {source.name: (source, commit) for source, commit in reversed(found)}
    results: dict[str, Scanned] = {}
    lent: dict[str, scans.OtherSchemas] = {}
    due = list(dict.fromkeys(source.name for source, _ in found))
    now = datetime.now(UTC)
    for _ in range(len(sources) + 1):
        for name in due:
            source, commit = sources[name]
            lent[name] = scans.OtherSchemas(store, name)
            result = scan(store, source, known=lent[name], now=now, commit=commit, progress=progress)
            first = results.get(name, Scanned(name))
            parsed = tuple(dict.fromkeys((*first.parsed, *result.parsed)))
            results[name] = replace(result, parsed=parsed, retired=first.retired + result.retired)
        may_learn = join_names() or len(sources) > 1
        due = [name for name in lent if may_learn and not results[name].error and lent[name].is_outdated()]
        if not due:
            break
    return list(results.values())


def scan(
    store: Store,
    source: Source,
    *,
    known: scans.OtherSchemas | None = None,
    now: datetime | None = None,
    commit: str | None = None,
    progress: ScanProgress | None = None,
) -> Scanned:
    """Parsing holds no lock. If another scan of the source ends meanwhile, this one starts again."""
    name = source.name
    try:
        with rarer_collections():
            for _ in range(_ATTEMPTS):
                with store.read() as connection:
                    before = scans.remembered(connection, name)
                plan = source.plan(known or scans.OtherSchemas(store, name))
                readings = read_units(
                    plan.units, _past(store, name, before), progress and partial(progress, name)
                )
                with store.write() as connection:
                    if scans.remembered(connection, name) == before:
                        at = scans.not_before_last(connection, name, now or datetime.now(UTC))
                        return _record(connection, name, plan, readings, before, at, commit)
    except StoreError:
        raise
    except (LineageError, OSError) as error:
        return Scanned(name, error=redact(str(error)))
    except Exception as error:  # A fault in one connector must not stop the others.
        return Scanned(name, error=redact(f"{name} could not be read: {type(error).__name__}: {error}"))
    return Scanned(name, error=f"other scans kept changing {name} while this one read it")


def _past(store: Store, source: str, units: Mapping[str, Remembered]) -> Past:
    def load(what: Callable[[Connection, str, Collection[str]], T], keys: Collection[str]) -> T:
        with store.read() as connection:
            return what(connection, source, keys)

    return Past(units, partial(load, scans.standing_datasets), partial(load, scans.standing_lineage))


def _record(
    connection: Connection,
    name: str,
    plan: Plan,
    readings: Sequence[Reading],
    before: Mapping[str, Remembered],
    at: datetime,
    commit: str | None,
) -> Scanned:
    reports = [
        Report(
            name,
            one.unit.key,
            at,
            one.lineage,
            commit=commit,
            code_version=one.unit.code_version,
            encoded=one.encoded,
        )
        for one in readings
    ]
    listed = {unit.key for unit in plan.units}
    gone = {key for key in before.keys() - listed if not (plan.partial or key.startswith(plan.kept))}
    emptied = {report.unit for report in reports if not report.statements and report.unit in before}
    record(connection, reports)
    retire(connection, name, gone | emptied, at)
    record_events(
        connection, [*((run, None) for run in plan.runs), *((check, None) for check in plan.checks)]
    )
    read = {one.unit.key: one.remembered for one in readings}
    scans.remember(connection, name, read, gone)
    problems = [
        found.problem for key, found in sorted({**before, **read}.items()) if found.problem and key in listed
    ]
    return Scanned(name, len(listed), tuple(read), tuple(sorted(gone)), (*plan.warnings, *problems))
