"""Puts a pipeline's records into the store: the nodes into the graph, the chunks and answers beside it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cache
from posixpath import dirname

from sqlalchemy import Connection

from lineage_assets.analysis.naming import find_name
from lineage_assets.model.ai import Chunk, Passage, Reply, ai_ref
from lineage_assets.model.dataset import CheckResult, Dataset, DatasetKind, Field, Outcome, Run
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef, asset_ref, is_location, location_ref
from lineage_assets.model.report import Report
from lineage_assets.model.secrets import redact
from lineage_assets.store import ai
from lineage_assets.store.database import Store
from lineage_assets.store.graph import StoredGraph
from lineage_assets.store.record import record as record_reports
from lineage_assets.sync.ai.records import AnswerRecord, GivenDocument, IndexRecord, NodeRecord, Record

SOURCE = "ai"
MOST_DOCUMENTS = 200
"""Past this many, the graph shows an index's folders. Each chunk still names its own document."""

_ALL = ""
"""The id of the chunk that holds the sources of all the others, so that adding one does not read them all."""
_UNSOURCED = " "
"""The id of the chunk that says that some chunk named no source. Ids are trimmed, so no user has it."""
_CONTENT = {
    DatasetKind.ML_MODEL: "output",
    DatasetKind.FEATURE_SET: "features",
    DatasetKind.VECTOR_INDEX: "text",
    DatasetKind.AGENT: "answer",
}
"""Each node has one column, into which all that it reads flows."""
_NO_SOURCE = Gap(
    GapKind.OPAQUE_CODE, "Not every chunk names a source. Give each its `columns` or `documents`."
)


def write(store: Store, records: Iterable[Record]) -> None:
    """All or none. Repeats are harmless."""
    with store.write() as connection:
        for record in records:
            record_reports(connection, list(_Writer(connection, record.at).reports(record)))


class _Writer:
    def __init__(self, connection: Connection, at: datetime) -> None:
        self._connection, self._at = connection, at
        self._graph = StoredGraph(connection)
        self._dataset = cache(self._find_dataset)

    def reports(self, record: Record) -> Iterator[Report]:
        if isinstance(record, NodeRecord):
            yield self._node(record)
        elif isinstance(record, IndexRecord):
            yield self._index(record)
        elif isinstance(record, AnswerRecord):
            yield from self._answer(record)
        else:
            outcome = Outcome.SUCCESS if record.passed else Outcome.FAILURE
            check = CheckResult(record.check, location_ref(record.document), outcome, self._at)
            yield self._report("validations", Lineage(checks=(check,)))

    def _node(self, given: NodeRecord) -> Report:
        ref, kind = ai_ref(given.name), DatasetKind(given.kind)
        node = Dataset(
            ref,
            kind,
            (Field(_CONTENT[kind]),),
            aliases=(asset_ref(given.asset.split("/")),) if given.asset else (),
            description=given.description and redact(given.description),
            owners=given.owners,
            properties=(("version", given.version),) if given.version else (),
        )
        documents = _shown({_passage(document).document for document in given.documents})
        tables = [self._dataset(name) for name in given.datasets]
        sources = [*map(self._column, given.columns), *map(ColumnRef, documents)]
        sources += [*self._contents(tables), *self._contents([ai_ref(name) for name in given.uses])]
        definitions = (_definition(node, f"declared for {given.name}", sources),) if sources else ()
        return self._report(f"node {given.name}", Lineage(definitions, (node, *map(_file, documents))))

    def _index(self, given: IndexRecord) -> Report:
        chunks = [
            Chunk(
                given.name,
                one.id,
                self._at,
                tuple(dict.fromkeys(map(self._column, one.columns))),
                tuple(dict.fromkeys(map(_passage, one.documents))),
            )
            for one in given.chunks
        ]
        if given.replace:
            ai.drop_chunks(self._connection, given.name, self._at)
        if not all(chunk.columns or chunk.passages for chunk in chunks):
            chunks.append(Chunk(given.name, _UNSOURCED, self._at))
        every = [*chunks, *ai.held_chunks(self._connection, given.name, [_ALL, _UNSOURCED]).values()]
        columns = sorted({column for chunk in every for column in chunk.columns}, key=lambda c: c.sort_key)
        documents = _shown({passage.document for chunk in every for passage in chunk.passages})
        latest = max(chunk.at or self._at for chunk in every) if every else self._at
        summary = Chunk(given.name, _ALL, latest, tuple(columns), tuple(map(Passage, documents)))
        ai.keep_chunks(self._connection, chunks, self._at)
        ai.keep_chunks(self._connection, [summary], latest)
        node, job = _bare(given.name, DatasetKind.VECTOR_INDEX), f"indexing of {given.name}"
        definition = _definition(node, job, [*columns, *map(ColumnRef, documents)])
        if any(chunk.id == _UNSOURCED for chunk in every):
            definition = replace(definition, gaps=(_NO_SOURCE,))
        run = Run(f"{job} at {self._at.isoformat()}", node.ref, job, Outcome.SUCCESS, self._at)
        lineage = Lineage(
            (definition,), (node, *map(_file, documents)), runs=(run, *_edits(chunks, documents))
        )
        return Report(SOURCE, f"index {given.name}", latest, lineage)

    def _answer(self, given: AnswerRecord) -> Iterator[Report]:
        chunks = tuple(Chunk(given.index, id) for id in dict.fromkeys(given.chunks))
        ai.keep_reply(self._connection, Reply(given.agent, given.id, self._at, chunks, given.model))
        agent, used = _bare(given.agent, DatasetKind.AGENT), [_bare(given.index, DatasetKind.VECTOR_INDEX)]
        used += [_bare(given.model, DatasetKind.ML_MODEL)] if given.model else []
        for node in used:
            job = f"{given.agent} with {node.ref.name}"
            definition = _definition(agent, job, [ColumnRef(node.ref, _CONTENT[node.kind])])
            yield self._report(f"answers of {job}", Lineage((definition,), (agent, node)))

    def _report(self, unit: str, lineage: Lineage) -> Report:
        return Report(SOURCE, unit, self._at, lineage)

    def _column(self, text: str) -> ColumnRef:
        dataset, _, column = text.rpartition(".")
        return ColumnRef(self._dataset(dataset), column)

    def _find_dataset(self, name: str) -> DatasetRef:
        """A short name is completed if it means one dataset. Another may join its table later."""
        if "/" in name:
            return asset_ref(name.split("/"))
        try:
            found = find_name(self._graph, name)
        except LineageError:
            return DatasetRef(name)
        return DatasetRef(name) if found.column or found.dataset.name == name else found.dataset

    def _contents(self, refs: Collection[DatasetRef]) -> Iterator[ColumnRef]:
        """An AI node's one column. Any other dataset is read as a whole, whatever columns it gains."""
        known = self._graph.summaries([self._graph.resolve(ref) for ref in refs])
        for ref in refs:
            found = known.get(self._graph.resolve(ref))
            yield ColumnRef(ref, _CONTENT.get(found.kind) if found else None)


def _definition(node: Dataset, job: str, sources: Iterable[ColumnRef]) -> Definition:
    column, listed = _CONTENT[node.kind], sorted(set(sources), key=lambda ref: ref.sort_key)
    # Of a table that is named whole, it is not known which columns are used.
    edges = tuple(
        Edge(ref, column if ref.column or is_location(ref.dataset) else None, Subtype.TRANSFORMATION)
        for ref in listed
    )
    return Definition(
        node.ref,
        job,
        (Column(column),),
        edges,
        tuple(ref for ref in listed if ref.column),
        () if edges else (_NO_SOURCE,),
        basis=Basis.DECLARED,
    )


def _edits(chunks: Iterable[Chunk], shown: Collection[DatasetRef]) -> Iterator[Run]:
    """A document is as fresh as its last edit."""
    edits = {(one.document, one.modified): None for chunk in chunks for one in chunk.passages}
    for document, at in edits:
        if at and document in shown:
            yield Run(f"edit at {at.isoformat()}", document, None, Outcome.SUCCESS, at)


def _bare(name: str, kind: DatasetKind) -> Dataset:
    return Dataset(ai_ref(name), kind, (Field(_CONTENT[kind]),))


def _passage(given: GivenDocument) -> Passage:
    return Passage(location_ref(given.name), given.part, given.modified)


def _file(ref: DatasetRef) -> Dataset:
    return Dataset(ref, DatasetKind.FILE)


def _shown(documents: set[DatasetRef]) -> list[DatasetRef]:
    while len(documents) > MOST_DOCUMENTS:
        folders = {ref._replace(name=dirname(ref.name) or ".") for ref in documents}
        if folders == documents:
            break
        documents = folders
    return sorted(documents, key=lambda ref: ref.sort_key)
