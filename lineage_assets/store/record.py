"""Writing lineage. Call these inside `Store.write()`."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection, select

from lineage_assets.model.dataset import CheckResult, Dataset, DatasetKind, Outcome, Run
from lineage_assets.model.report import Report
from lineage_assets.store import bulk, index
from lineage_assets.store.contents import Bundle, Contents
from lineage_assets.store.events import record_events
from lineage_assets.store.keys import key_of, to_micros
from lineage_assets.store.ledger import UNBUILT, Ledger
from lineage_assets.store.schema import reports as reports_table


def record(connection: Connection, reports: Iterable[Report]) -> None:
    """Records a batch, in any order. Repeats are harmless, and an unchanged report adds only its runs."""
    batch = sorted(reports, key=lambda report: to_micros(report.at))
    if not batch:
        return
    ledger = Ledger(connection, {key_of(r.source, r.unit) for r in batch}, to_micros(batch[0].at))
    bundles: dict[str, Bundle] = {}
    placed: list[tuple[Report, str, Bundle]] = []
    events: list[tuple[Run | CheckResult, str | None]] = []
    for report in batch:
        digest = None
        if _replaces(report):
            bundle = Bundle.of(report.statements, report.encoded)
            digest = bundle.digest
            placed.append((report, _variant(report), bundles.setdefault(digest, bundle)))
        events += [(run, digest) for run in report.lineage.runs]
        events += [(check, None) for check in report.lineage.checks]
    record_events(connection, events)
    for report, variant, bundle in placed:
        ledger.place(report, variant, bundle)
    for report in batch:
        if report.lineage.runs and not ledger.knows(report):
            named = [Dataset(run.dataset, DatasetKind.ASSET) for run in report.lineage.runs]
            bundle = Bundle.of(report.statements or named)
            ledger.place(report, UNBUILT, bundles.setdefault(bundle.digest, bundle))
    _save(connection, ledger, bundles)


def retire(connection: Connection, source: str, gone: Collection[str], at: datetime) -> None:
    """Takes these units of a source out of today's graph. Their history stays."""
    unit_keys = [key_of(source, unit) for unit in gone]
    ledger = Ledger(connection, unit_keys, to_micros(at))
    for unit_key in unit_keys:
        ledger.retire(unit_key, to_micros(at))
    _save(connection, ledger, {})


def standing_units(connection: Connection, source: str) -> set[str]:
    columns = reports_table.c
    query = select(columns.unit).where(columns.source == source, columns.until.is_(None))
    return {unit for (unit,) in bulk.rows(connection, query)}


def _replaces(report: Report) -> bool:
    runs = report.lineage.runs
    ran = not runs or any(run.outcome in (Outcome.SUCCESS, Outcome.WARNING) for run in runs)
    return ran and bool(report.statements)


def _variant(report: Report) -> str:
    variants = {definition.variant for definition in report.lineage.definitions} - {""}
    return variants.pop() if len(variants) == 1 else ""


def _save(connection: Connection, ledger: Ledger, bundles: dict[str, Bundle]) -> None:
    new, begun, ended = ledger.save()
    contents = Contents(connection)
    contents.save(bundles[entry.digest] for entry in new if entry.digest in bundles)
    if begun or ended:
        listed = contents.listed_in({entry.digest for entry in begun} - bundles.keys())
        listed.update({digest: list(bundle.parts) for digest, bundle in bundles.items()})
        index.update(connection, contents, [(entry, listed[entry.digest]) for entry in begun], ended)
