"""Questions about the past. They read the record, not the index."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import cast

from sqlalchemy import Connection, func, or_, select, union

from lineage_assets.model.aliases import is_table, last_part
from lineage_assets.model.canonical import Spelling, renamed, respelled
from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.dataset import CheckResult, Run
from lineage_assets.model.definition import Definition
from lineage_assets.model.graph import Graph, Version
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.report import Claim, Statement
from lineage_assets.model.timeline import Span, versions_of
from lineage_assets.store import bulk
from lineage_assets.store.contents import Contents, credited
from lineage_assets.store.events import latest_at
from lineage_assets.store.keys import folded_key, from_micros, to_micros
from lineage_assets.store.schema import reports, statements

_SPANS = (
    select(statements.c.hash, reports)
    .join_from(statements, reports, reports.c.digest == statements.c.digest)
    .where(bulk.among(statements.c.folded_key))
    .order_by(reports.c.since, reports.c.id, statements.c.hash)
)


class PastGraph(MemoryGraph):
    """The graph at a moment, worked out again from the reports that stood then."""

    def __init__(self, connection: Connection, at: datetime) -> None:
        runs, checks = latest_at(connection, Run, at), latest_at(connection, CheckResult, at)
        with rarer_collections():
            super().__init__(standing_claims(connection, at), runs, checks)
        self._connection, self._at = connection, at

    def versions(self, ref: DatasetRef) -> Sequence[Version]:
        return versions(self._connection, self, ref, self._at)


def standing_claims(connection: Connection, at: datetime | None = None) -> list[Claim[Statement]]:
    query = select(reports.c.digest, reports.c.source, reports.c.unit, reports.c.since)
    if at is None:
        query = query.where(reports.c.until.is_(None))
    else:
        moment = to_micros(at)
        query = query.where(
            reports.c.since <= moment, or_(reports.c.until.is_(None), reports.c.until > moment)
        )
    rows = bulk.rows(connection, query)
    contents = Contents(connection)
    listed = contents.listed_in({row.digest for row in rows})
    found = sorted((content, *rest) for digest, *rest in rows for content in listed[digest])
    return [
        Claim(credited(contents[content], source), source, unit, from_micros(since))
        for content, source, unit, since in found
    ]


def moments(connection: Connection) -> list[tuple[datetime, Counter[str]]]:
    """When the graph changed, newest first, with how many units of each source changed then."""
    columns = reports.c
    changes = union(
        select(columns.since.label("at"), columns.source, columns.unit_key),
        select(columns.until, columns.source, columns.unit_key).where(columns.until.is_not(None)),
    ).subquery()
    query = select(changes.c.at, changes.c.source, func.count()).group_by(changes.c.at, changes.c.source)
    found: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for at, source, count in bulk.rows(connection, query):
        found[at][source] = count
    return [(from_micros(at), found[at]) for at in sorted(found, reverse=True)]


def versions(connection: Connection, graph: Graph, ref: DatasetRef, at: datetime | None) -> list[Version]:
    summary = graph.summaries([ref]).get(ref)
    names = (ref, *(summary.aliases if summary else ()))
    limit = to_micros(at) if at else float("inf")
    rows = bulk.fetch(connection, _SPANS, {folded_key(name.name) for name in names})
    contents = Contents(connection)
    contents.load(row.hash for row in rows)
    resolve = _resolver(graph)
    spans = []
    for row in rows:
        definition = renamed(credited(cast(Definition, contents[row.hash]), row.source), resolve)
        if definition.dataset == ref and row.since <= limit:
            claim = Claim(definition, row.source, row.unit, from_micros(row.since))
            until = from_micros(row.until) if row.until is not None and row.until <= limit else None
            spans.append(Span(claim, until, row.run_id, row.commit_id))
    found = versions_of(spans)
    spellings: defaultdict[DatasetRef, Spelling] = defaultdict(lambda: Spelling(()))
    for name, dataset in graph.datasets(
        {ref, *(name for v in found for name in v.definition.inputs)}
    ).items():
        spellings[name] = Spelling(field.name for field in dataset.fields)
    return [replace(version, definition=respelled(version.definition, spellings)) for version in found]


def _resolver(graph: Graph) -> Callable[[DatasetRef], DatasetRef]:
    """Also follows a spelling that nobody reports any more, such as a name from before it had a namespace."""

    @cache
    def resolve(old: DatasetRef) -> DatasetRef:
        known = graph.find(last_part(old.name))
        if old in known or not is_table(old):
            return known.get(old, old)
        homes = {
            home
            for name, home in known.items()
            if is_table(name)
            and name.name.lower() == old.name.lower()
            and (name.namespace == old.namespace or None in (name.namespace, old.namespace))
        }
        return homes.pop() if len(homes) == 1 else old

    return resolve
