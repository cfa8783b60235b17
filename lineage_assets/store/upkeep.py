"""Operating the store: what it holds, checking and rebuilding it, and overruling a name."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import zip_longest

from sqlalchemy import Connection, Table, func, select

from lineage_assets.model.aliases import Role
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.report import Alias, Report
from lineage_assets.store import bulk, health, index, schema
from lineage_assets.store.contents import Contents, content_hash
from lineage_assets.store.graph import StoredGraph
from lineage_assets.store.history import standing_claims
from lineage_assets.store.keys import from_micros
from lineage_assets.store.ledger import Entry
from lineage_assets.store.record import record, retire, standing_units
from lineage_assets.store.scans import not_before_last, remember, remembered
from lineage_assets.store.schema import reports

DECISIONS = "decisions"
"""The source under which people's decisions on names are recorded."""

_INDEX = [
    table
    for name, table in schema.metadata.tables.items()
    if name.startswith("lineage_now_") and table not in (schema.now_runs, schema.now_checks)
]


@dataclass(frozen=True, slots=True)
class Totals:
    datasets: int
    definitions: int
    edges: int
    gaps: int


@dataclass(frozen=True, slots=True)
class SourceSummary:
    name: str
    units: int
    changed: datetime


def count(connection: Connection, table: Table) -> int:
    return connection.scalar(select(func.count()).select_from(table)) or 0


def totals(connection: Connection) -> Totals:
    tables = (schema.now_datasets, schema.now_definitions, schema.now_edges, schema.now_gaps)
    return Totals(*(count(connection, table) for table in tables))


def sources(connection: Connection) -> list[SourceSummary]:
    query = select(reports.c.source, func.count(reports.c.unit_key.distinct()), func.max(reports.c.since))
    rows = bulk.rows(connection, query.where(reports.c.until.is_(None)).group_by(reports.c.source))
    return [SourceSummary(name, units, from_micros(since)) for name, units, since in sorted(rows)]


def forget(connection: Connection, source: str, now: datetime) -> list[str]:
    """Retires all that a source reported, and names its units. Its history stays."""
    remember(connection, source, {}, remembered(connection, source))
    health.forget_scan(connection, source)
    units = standing_units(connection, source)
    retire(connection, source, units, not_before_last(connection, source, now))
    return sorted(units)


def decide(connection: Connection, name: DatasetRef, dataset: DatasetRef | None, now: datetime) -> None:
    """From now on `name` is `dataset`. Itself keeps it apart from all others; None withdraws the decision."""
    unit, at = f"{name.name} {name.namespace or ''}", not_before_last(connection, DECISIONS, now)
    if dataset is not None:
        record(connection, [Report(DECISIONS, unit, at, Lineage(), aliases=(Alias(name, dataset),))])
    else:
        retire(connection, DECISIONS, [unit], at)


def decided(connection: Connection) -> list[DatasetRef]:
    """The names on which a decision stands."""
    columns = schema.now_mentions.c
    query = select(columns.name, columns.namespace).where(columns.role == Role.DECIDED.value)
    return [DatasetRef(*row) for row in bulk.rows(connection, query)]


def reindex(connection: Connection) -> None:
    """Builds today's graph afresh from the reports that stand."""
    for table in _INDEX:
        connection.execute(table.delete())
    entries = [Entry(*row) for row in bulk.rows(connection, select(reports).where(reports.c.until.is_(None)))]
    contents = Contents(connection)
    listed = contents.listed_in({entry.digest for entry in entries})
    index.update(connection, contents, [(entry, listed[entry.digest]) for entry in entries], ())


def verify(connection: Connection) -> list[str]:
    """What is wrong with the store, if anything."""
    return list(_damage(connection)) or list(_index_faults(connection))


def _damage(connection: Connection) -> Iterator[str]:
    if connection.dialect.name == "sqlite":
        for (finding,) in connection.exec_driver_sql("PRAGMA integrity_check(10)").all():
            if finding != "ok":
                yield f"The file is damaged: {finding}. Restore a backup."
    for name, kind, body in connection.execute(select(schema.contents)):
        if content_hash(str(kind), str(body)) != name:
            yield f"The stored {kind} {name} was altered. Restore a backup."
    for column, target in (
        (reports.c.digest, schema.statements.c.digest),
        (schema.statements.c.hash, schema.contents.c.hash),
    ):
        if missing := bulk.rows(
            connection, select(column).where(~select(target).where(target == column).exists())
        ):
            yield f"{len(missing)} rows of {target.table.name} are missing. Restore a backup."


def _index_faults(connection: Connection) -> Iterator[str]:
    expected, stored = MemoryGraph(standing_claims(connection)), StoredGraph(connection)
    refs = list(expected.names())
    datasets = expected.datasets(refs)
    columns = {
        ColumnRef(d.dataset, edge.column) for d in expected.writers(refs) if d.dataset for edge in d.edges
    }
    agrees = {
        "datasets": list(stored.names()) == refs and stored.datasets(refs) == datasets,
        "definitions": all(a == b for a, b in zip_longest(stored.definitions(), expected.definitions())),
        "edges": stored.links_into(columns) == expected.links_into(columns),
        "logic": stored.logic(columns) == expected.logic(columns),
        "inputs": stored.dependencies(refs) == expected.dependencies(refs),
        "gaps": stored.gaps_in(refs) == expected.gaps_in(refs),
    }
    for what in (what for what, same in agrees.items() if not same):
        yield f"The index of {what} differs from what was reported. Run `lineage store reindex`."
