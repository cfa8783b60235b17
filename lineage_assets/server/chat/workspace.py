"""A conversation's graph: the shared one, with the uploads that were not yet kept laid over it."""

import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from lineage_assets.analysis.questions import Graphs
from lineage_assets.model import timeline
from lineage_assets.model.aliases import join_names, mentions
from lineage_assets.model.dataset import CheckResult, Run
from lineage_assets.model.definition import Basis, Definition
from lineage_assets.model.echoes import QUERY_JOB
from lineage_assets.model.graph import Graph, Version
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.report import Claim, Report, Statement
from lineage_assets.store import conversations, history, index
from lineage_assets.store.contents import credited, decoded
from lineage_assets.store.database import Store
from lineage_assets.store.events import latest_at
from lineage_assets.store.graph import StoredGraph

_MOST_HELD = 3
_SOURCE = "upload:"


def source_of(upload: str) -> str:
    return _SOURCE + upload


def report_of(connection: Connection, upload: str, at: datetime) -> Report:
    return Report(
        source_of(upload), "files", at, decoded(Lineage, conversations.lineage_of(connection, upload))
    )


def upload_moments(connection: Connection, conversation: str) -> list[tuple[datetime, Counter[str]]]:
    """When a conversation's own uploads came, in the form of `history.moments`."""
    conversations.heading(connection, conversation)
    saved = conversations.uploads_of(connection, conversation)
    return [(one.at, Counter([source_of(one.id)])) for one in saved if not one.kept]


class Workspaces:
    """Gives `Graphs` by a conversation's id. Threads may share it.

    An upload can change which names are one dataset, so the whole graph is worked out again, in memory.
    """

    def __init__(self, store: Store, shared: Graphs) -> None:
        self._store, self._shared = store, shared
        self._held: dict[object, MemoryGraph] = {}
        self._lock = threading.Lock()

    def __call__(self, conversation: str) -> Graphs:
        @contextmanager
        def opened(at: datetime | None) -> Iterator[Graph]:
            with self._store.read() as connection:
                conversations.heading(connection, conversation)
                saved = conversations.uploads_of(connection, conversation)
                if own := [one for one in saved if not one.kept and (at is None or one.at <= at)]:
                    yield _LaidOver(self._graph(connection, own, at), connection, at)
                    return
            with self._shared(at) as graph:
                yield graph

        return opened

    def _graph(
        self, connection: Connection, own: Sequence[conversations.SavedUpload], at: datetime | None
    ) -> MemoryGraph:
        key = index.revision(connection), at, tuple(one.id for one in own)
        with self._lock:
            graph = self._held.pop(key, None) or _worked_out(connection, own, at)
            self._held[key] = graph
            if len(self._held) > _MOST_HELD:
                del self._held[next(iter(self._held))]
        return graph


def _worked_out(
    connection: Connection, own: Sequence[conversations.SavedUpload], at: datetime | None
) -> MemoryGraph:
    reports = [report_of(connection, one.id, one.at) for one in own]
    claims = history.standing_claims(connection, at)
    claims += [Claim(credited(s, r.source), r.source, r.unit, r.at) for r in reports for s in r.statements]
    claims = _without_replaced(claims, {report.source: report.at for report in reports})
    events = combine(report.lineage for report in reports)
    if at is None:
        return MemoryGraph(claims, events.runs, events.checks)
    runs = [*latest_at(connection, Run, at), *(run for run in events.runs if run.at <= at)]
    checks = [*latest_at(connection, CheckResult, at), *(one for one in events.checks if one.at <= at)]
    return MemoryGraph(claims, runs, checks)


def is_redefinition(definition: Definition) -> bool:
    """Code that says how all of a dataset is made: not an insert, a bare CREATE TABLE or a line of a log."""
    is_code = definition.basis is Basis.SCANNED and not (definition.job or "").startswith(QUERY_JOB)
    return is_code and definition.creates and bool(definition.edges)


def _without_replaced(claims: list[Claim[Statement]], own: Mapping[str, datetime]) -> list[Claim[Statement]]:
    """A dataset has one creator, so the newest upload's takes the place of any other job that creates it."""
    found = [(claim, d) for claim in claims if isinstance(d := claim.statement, Definition) and d.dataset]
    makers = [(claim.source, d) for claim, d in found if claim.source in own and is_redefinition(d)]
    if not makers:
        return claims
    names = join_names(one for claim in claims for one in mentions(claim.statement, claim.source))

    def made(definition: Definition) -> DatasetRef | None:
        return definition.dataset and names.get(definition.dataset, definition.dataset)

    newest = {made(d): source for source, d in sorted(makers, key=lambda pair: own[pair[0]])}
    rivals = [(claim, d) for claim, d in found if newest.get(made(d), claim.source) != claim.source]
    creators = {(made(d), d.job) for _, d in rivals if d.creates}
    replaced = {id(claim) for claim, d in rivals if (made(d), d.job) in creators}
    return [claim for claim in claims if id(claim) not in replaced]


class _LaidOver:
    """Satisfies `Graph`. Versions, and today's runs and checks, are read afresh from the store."""

    def __init__(self, graph: MemoryGraph, connection: Connection, at: datetime | None) -> None:
        self._graph, self._connection, self._at = graph, connection, at

    def __getattr__(self, name: str) -> Any:
        return getattr(self._graph, name)

    def last_runs(self, refs: Collection[DatasetRef]) -> Sequence[Run]:
        stored = StoredGraph(self._connection).last_runs(self._shared_names(refs))
        renamed = (replace(run, dataset=self._graph.resolve(run.dataset)) for run in stored)
        return timeline.last_runs([*renamed, *self._graph.last_runs(refs)])

    def last_checks(self, refs: Collection[DatasetRef]) -> Sequence[CheckResult]:
        stored = StoredGraph(self._connection).last_checks(self._shared_names(refs))
        renamed = (replace(check, dataset=self._graph.resolve(check.dataset)) for check in stored)
        return timeline.last_checks([*renamed, *self._graph.last_checks(refs)])

    def versions(self, ref: DatasetRef) -> Sequence[Version]:
        stored = history.versions(self._connection, self._graph, ref, self._at)
        known = {version.definition.source for version in stored}
        uploaded = [v for v in self._graph.versions(ref) if v.definition.source.startswith(_SOURCE)]
        own = (version for version in uploaded if version.definition.source not in known)
        return sorted((*stored, *own), key=lambda version: version.since)

    def _shared_names(self, refs: Collection[DatasetRef]) -> set[DatasetRef]:
        if self._at is not None:
            return set()
        return {*refs, *(alias for found in self._graph.summaries(refs).values() for alias in found.aliases)}
