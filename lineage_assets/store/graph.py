"""The stored graph."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Select, Table, func, select

from lineage_assets.model import timeline
from lineage_assets.model.aliases import last_part as last_part_of
from lineage_assets.model.canonical import merge_jobs
from lineage_assets.model.dataset import CheckResult, Dataset, Job, Run
from lineage_assets.model.definition import Definition, Gap, Logic, Origin
from lineage_assets.model.graph import Dependency, Disagreement, Graph, Link, PlacedGap, Read, Version
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.references import Document, in_order
from lineage_assets.model.report import Claim
from lineage_assets.model.rulebook import Rulebook
from lineage_assets.store import events, history, schema
from lineage_assets.store.bulk import among, fetch
from lineage_assets.store.bulk import rows as all_rows
from lineage_assets.store.contents import credited, decoded
from lineage_assets.store.database import Store, open_store
from lineage_assets.store.index_rows import edge_from, logic_from
from lineage_assets.store.keys import column_key, from_micros, key_of, name_key
from lineage_assets.store.mentions import DOCUMENTS_KEY, JOBS_KEY, RULEBOOKS_KEY, names_by
from lineage_assets.store.schema import contents, now_datasets, now_definitions, now_mentions, reports

_PAGE = 200
_ORIGINS = {origin.value: origin for origin in Origin}
_definition, _dataset = now_definitions.c, now_datasets.c
_edge, _input, _gap = schema.now_edges.c, schema.now_inputs.c, schema.now_gaps.c
_read, _logic = schema.now_reads.c, schema.now_logic.c

# Every query that is sorted by `_place` begins with these.
_HEAD = (_definition.name, _definition.namespace, _definition.job, _definition.position, _definition.file)


def _with_definition(table: Table, *columns: Any) -> Select[Any]:
    return select(*_HEAD, *columns).join_from(
        table, now_definitions, table.c.definition_key == _definition.key
    )


_BODY = func.coalesce(
    _definition.body, select(contents.c.body).where(contents.c.hash == _definition.hash).scalar_subquery()
)
_DEFINITIONS = select(*_HEAD, _definition.source, _BODY)
_WRITES = among(_definition.dataset_key)
_READS = _definition.key.in_(select(_input.definition_key).where(among(_input.dataset_key)))
_LINKS = _with_definition(
    schema.now_edges,
    *(_edge.position, _definition.origin, _dataset.name, _dataset.namespace, _edge.source_column),
    *(_edge.target_column, _edge.subtype, _edge.line, _edge.rest),
).join(now_datasets, _dataset.key == _edge.source_dataset_key)
_INPUTS = _with_definition(schema.now_inputs, _dataset.name, _dataset.namespace, _definition.origin).join(
    now_datasets, _dataset.key == _input.dataset_key
)
_GAPS = _with_definition(schema.now_gaps, _gap.position, _gap.body, _gap.definition_key)

_WRITERS, _READERS = _DEFINITIONS.where(_WRITES), _DEFINITIONS.where(_READS)
_BY_KEY = _DEFINITIONS.add_columns(_definition.key).where(among(_definition.key))
_LINKS_INTO, _LINKS_FROM = _LINKS.where(among(_edge.target_key)), _LINKS.where(among(_edge.source_key))
_DEPENDENCIES, _DEPENDENTS = _INPUTS.where(_WRITES), _INPUTS.where(among(_input.dataset_key))
_GAPS_IN, _GAPS_AFTER = _GAPS.where(_WRITES), _GAPS.where(_READS)
_READS_OF = _with_definition(schema.now_reads, _definition.origin, _read.source_key).where(
    among(_read.source_key)
)
_LOGIC = _with_definition(schema.now_logic, _logic.column_key, _logic.fingerprint, _logic.steps).where(
    among(_logic.column_key)
)
_DATASETS = select(_dataset.body).where(among(_dataset.key))
_SUMMARIES = select(_dataset.summary).where(among(_dataset.key))
_JOBS = (
    select(contents.c.body, reports.c.source, reports.c.unit, reports.c.since)
    .join_from(now_mentions, contents, contents.c.hash == now_mentions.c.hash)
    .join(reports, reports.c.id == now_mentions.c.report_id)
    .where(now_mentions.c.name_key == JOBS_KEY)
)
_MENTIONED = select(contents.c.body).join_from(now_mentions, contents, contents.c.hash == now_mentions.c.hash)
_DOCUMENTS = _MENTIONED.where(now_mentions.c.name_key == DOCUMENTS_KEY)
_RULEBOOKS = _MENTIONED.where(now_mentions.c.name_key == RULEBOOKS_KEY)


@contextmanager
def open_graph(location: str | Path | None = None, at: datetime | None = None) -> Iterator[Graph]:
    """One snapshot of the store: today's graph, or that of a past moment. It never creates a store."""
    with open_store(location) as store, snapshot(store, at) as graph:
        yield graph


@contextmanager
def snapshot(store: Store, at: datetime | None = None) -> Iterator[Graph]:
    """The same, of a store that is open already."""
    with store.read() as connection:
        yield graph_of(connection, at)


def graph_of(connection: Connection, at: datetime | None = None) -> Graph:
    return StoredGraph(connection) if at is None else history.PastGraph(connection, at)


def definitions_by_key(connection: Connection, keys: Sequence[int]) -> Iterator[tuple[int, Definition]]:
    """Each page of them comes in order of dataset."""
    for start in range(0, len(keys), _PAGE):
        for row in sorted(fetch(connection, _BY_KEY, keys[start : start + _PAGE]), key=_place):
            yield row.key, _definition_of(row)


class StoredGraph:
    """Today's graph. Satisfies `Graph`, which documents the methods. Only `versions` reads history."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def names(self) -> Iterable[DatasetRef]:
        rows = all_rows(self._connection, select(_dataset.name, _dataset.namespace))
        return sorted((DatasetRef(*row) for row in rows), key=lambda ref: ref.sort_key)

    def find(self, last_part: str) -> Mapping[DatasetRef, DatasetRef]:
        found = names_by(self._connection, "last_part_key", [key_of(last_part.lower())])
        return {name: home for name, home in found.items() if last_part_of(name.name) == last_part.lower()}

    def resolve(self, ref: DatasetRef) -> DatasetRef:
        return names_by(self._connection, "key", [name_key(ref)]).get(ref, ref)

    def datasets(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        return self._datasets(_DATASETS, refs)

    def summaries(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        return self._datasets(_SUMMARIES, refs)

    def _datasets(self, query: Select[Any], refs: Collection[DatasetRef]) -> dict[DatasetRef, Dataset]:
        found = [decoded(Dataset, body) for (body,) in self._by_name(query, refs)]
        return {dataset.ref: dataset for dataset in sorted(found, key=lambda dataset: dataset.ref.sort_key)}

    def jobs(self) -> Iterable[Job]:
        return merge_jobs(
            Claim(decoded(Job, body), source, unit, from_micros(since))
            for body, source, unit, since in all_rows(self._connection, _JOBS)
        )

    def documents(self) -> Sequence[Document]:
        return in_order(decoded(Document, body) for (body,) in all_rows(self._connection, _DOCUMENTS))

    def rulebooks(self) -> Sequence[Rulebook]:
        found = (decoded(Rulebook, body) for (body,) in all_rows(self._connection, _RULEBOOKS))
        return sorted(found, key=lambda book: book.project)

    def definitions(self) -> Iterable[Definition]:
        """A page at a time, so that the whole graph is never in memory."""
        keys = [
            row.key for row in sorted(all_rows(self._connection, select(*_HEAD, _definition.key)), key=_place)
        ]
        return (definition for _, definition in definitions_by_key(self._connection, keys))

    def writers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        return _definitions(self._by_name(_WRITERS, refs))

    def readers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        return _definitions(self._by_name(_READERS, refs))

    def dependencies(self, refs: Collection[DatasetRef]) -> Sequence[Dependency]:
        return _dependencies(self._by_name(_DEPENDENCIES, refs))

    def dependents(self, refs: Collection[DatasetRef]) -> Sequence[Dependency]:
        return _dependencies(self._by_name(_DEPENDENTS, refs))

    def reads_of(self, columns: Collection[ColumnRef]) -> Sequence[Read]:
        asked = {column_key(dataset, column): ColumnRef(dataset, column) for dataset, column, _ in columns}
        rows = fetch(self._connection, _READS_OF, asked)
        return [
            Read(asked[row[6]], _written(row), row[2], _ORIGINS[row[5]], row[4])
            for row in sorted(rows, key=lambda row: (asked[row[6]].sort_key, _place(row)))
        ]

    def links_into(self, targets: Collection[ColumnRef]) -> Sequence[Link]:
        return self._links(_LINKS_INTO, targets)

    def links_from(self, sources: Collection[ColumnRef]) -> Sequence[Link]:
        return self._links(_LINKS_FROM, sources)

    def _links(self, query: Select[Any], columns: Collection[ColumnRef]) -> list[Link]:
        rows = fetch(self._connection, query, {column_key(dataset, column) for dataset, column, _ in columns})
        return [
            Link(
                edge_from(ColumnRef(DatasetRef(source, source_namespace), column), *edge),
                DatasetRef(name, namespace),
                job,
                _ORIGINS[origin],
                file,
            )
            for name, namespace, job, _, file, _, origin, source, source_namespace, column, *edge in sorted(
                rows, key=_place_within
            )
        ]

    def logic(self, columns: Collection[ColumnRef]) -> Mapping[tuple[ColumnRef, str | None], Logic]:
        ordered = sorted(columns, key=lambda column: column.sort_key)
        keys = [column_key(dataset, column) for dataset, column, _ in ordered]
        found: dict[int, list[Any]] = {key: [] for key in keys}
        for row in sorted(fetch(self._connection, _LOGIC, found), key=lambda row: row[3]):
            found[row[5]].append(row)
        return {
            (column, row[2]): logic_from(row[6], row[7])
            for column, key in zip(ordered, keys, strict=True)
            for row in found[key]
        }

    def gaps_in(self, refs: Collection[DatasetRef]) -> Sequence[PlacedGap]:
        return [_placed(row) for row in sorted(self._by_name(_GAPS_IN, refs), key=_place_within)]

    def gaps_after(self, refs: Collection[DatasetRef]) -> Sequence[PlacedGap]:
        return [_placed(row) for row in sorted(self._by_name(_GAPS_AFTER, refs), key=_place_within)]

    def blind_spots(self) -> Sequence[PlacedGap]:
        rows = sorted(all_rows(self._connection, _GAPS.where(_gap.blind)), key=_place_within)
        bodies = fetch(self._connection, _BY_KEY, {row.definition_key for row in rows})
        code = {row.key: decoded(_Code, row[6]).code for row in bodies}
        return [_placed(row, code[row.definition_key]) for row in rows]

    def last_report(self) -> datetime:
        newest = select(func.max(reports.c.since)).where(reports.c.until.is_(None))
        return from_micros(self._connection.scalar(newest) or 0)

    def disagreements(self) -> Sequence[Disagreement]:
        query = select(*_HEAD, _definition.disagreements).where(_definition.disagreements.is_not(None))
        rows = sorted(all_rows(self._connection, query), key=_place)
        return [decoded(Disagreement, line) for row in rows for line in row.disagreements.split("\n")]

    def last_runs(self, refs: Collection[DatasetRef]) -> Sequence[Run]:
        return timeline.last_runs(self._latest(Run, refs))

    def last_checks(self, refs: Collection[DatasetRef]) -> Sequence[CheckResult]:
        return timeline.last_checks(self._latest(CheckResult, refs))

    def _latest(self, kind: type[events.E], refs: Collection[DatasetRef]) -> list[events.E]:
        homes: dict[DatasetRef, DatasetRef] = names_by(
            self._connection, "dataset_key", set(map(name_key, refs))
        )
        found = events.latest_now(self._connection, kind, set(map(name_key, (*refs, *homes))))
        return [replace(event, dataset=homes.get(event.dataset, event.dataset)) for event in found]

    def versions(self, ref: DatasetRef) -> Sequence[Version]:
        return history.versions(self._connection, self, ref, None)

    def _by_name(self, query: Select[Any], refs: Iterable[DatasetRef]) -> Sequence[Any]:
        return fetch(self._connection, query, set(map(name_key, refs)))


@dataclass(frozen=True, slots=True)
class _Code:
    """The one field of a stored definition that `blind_spots` needs."""

    code: str = ""


def _place(row: Any) -> tuple[str, str, str, int]:
    return row[0] or "", row[1] or "", row[2] or "", row[3]


def _place_within(row: Any) -> tuple[str, str, str, int, int]:
    return row[0] or "", row[1] or "", row[2] or "", row[3], row[5]


def _written(row: Any) -> DatasetRef | None:
    return None if row[0] is None else DatasetRef(row[0], row[1])


def _definitions(rows: Iterable[Any]) -> list[Definition]:
    return [_definition_of(row) for row in sorted(rows, key=_place)]


def _definition_of(row: Any) -> Definition:
    return credited(decoded(Definition, row[6]), row[5])


def _dependencies(rows: Iterable[Any]) -> list[Dependency]:
    return [
        Dependency(
            DatasetRef(source, within), DatasetRef(name, namespace), job, file, origin == Origin.INFERRED
        )
        for name, namespace, job, _, file, source, within, origin in sorted(
            rows, key=lambda row: (_place(row), row[5], row[6] or "")
        )
        if name is not None
    ]


def _placed(row: Any, code: str = "") -> PlacedGap:
    return PlacedGap(decoded(Gap, row[6]), _written(row), row[2], row[4], code)
