"""The graph with no database behind it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Self, TypeVar, cast

from lineage_assets.model import timeline
from lineage_assets.model.aliases import join_names, last_part, mentions
from lineage_assets.model.canonical import (
    Spelling,
    merge_dataset,
    merge_jobs,
    read_columns,
    renamed,
    respelled,
)
from lineage_assets.model.dataset import CheckResult, Dataset, Job, Run
from lineage_assets.model.definition import Basis, Definition, Logic
from lineage_assets.model.graph import Dependency, Disagreement, Link, PlacedGap, Read, Version
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.reconcile import reconcile
from lineage_assets.model.references import Document, in_order
from lineage_assets.model.report import Claim, Ruling, Statement
from lineage_assets.model.rulebook import Rulebook

T = TypeVar("T")
K = TypeVar("K")
S = TypeVar("S", bound=Statement)
_Column = tuple[DatasetRef, str | None]
_NO_TIME = datetime.fromtimestamp(0, UTC)


class MemoryGraph:
    """Satisfies `Graph`, which documents the methods."""

    def __init__(
        self,
        claims: Iterable[Claim[Statement]],
        runs: Iterable[Run] = (),
        checks: Iterable[CheckResult] = (),
    ) -> None:
        self._claims = list(claims)
        self._names = join_names(found for c in self._claims for found in mentions(c.statement, c.source))
        self._runs = [replace(run, dataset=self.resolve(run.dataset)) for run in runs]
        self._checks = [replace(check, dataset=self.resolve(check.dataset)) for check in checks]
        written: defaultdict[DatasetRef | None, list[Claim[Definition]]] = defaultdict(list)
        read: defaultdict[DatasetRef, set[str]] = defaultdict(set)
        for claim in self._claims_of(Definition):
            definition = renamed(claim.statement, self.resolve)
            written[definition.dataset].append(replace(claim, statement=definition))
            for ref, columns in read_columns(definition).items():
                read[ref] |= columns
        order = sorted(written, key=lambda ref: ref.sort_key if ref else ("", ""))
        rulings: Mapping[DatasetRef | None, list[Ruling]] = _grouped(
            (claim.statement for claim in self._claims_of(Ruling)),
            lambda ruling: self.resolve(ruling.dataset),
        )
        self._results = {ref: reconcile(written[ref], rulings.get(ref, ())) for ref in order}
        self._datasets = self._merge_datasets(read)
        spellings = {ref: Spelling(f.name for f in found.fields) for ref, found in self._datasets.items()}
        self._writers = {
            ref: [respelled(result.claim.statement, spellings) for result in results]
            for ref, results in self._results.items()
        }

    @classmethod
    def of(cls, lineage: Lineage) -> Self:
        claims: list[Claim[Statement]] = [Claim(d, d.source, "", _NO_TIME) for d in lineage.definitions]
        claims += [Claim(dataset, "", "", _NO_TIME) for dataset in lineage.datasets]
        claims += [Claim(job, "", "", _NO_TIME) for job in lineage.jobs]
        claims += [Claim(document, "", "", _NO_TIME) for document in lineage.documents]
        return cls(claims, lineage.runs, lineage.checks)

    def _claims_of(self, kind: type[S]) -> list[Claim[S]]:
        return [cast("Claim[S]", claim) for claim in self._claims if isinstance(claim.statement, kind)]

    def _merge_datasets(self, read: Mapping[DatasetRef, set[str]]) -> dict[DatasetRef, Dataset]:
        described = defaultdict(list)
        for claim in self._claims_of(Dataset):
            described[self.resolve(claim.statement.ref)].append(claim)
        return {
            ref: merge_dataset(
                ref,
                self._spellings_of[ref],
                described[ref],
                [result.claim for result in self._results.get(ref, ())],
                read.get(ref, ()),
            )
            for ref in _in_order(self._spellings_of)
        }

    @cached_property
    def _spellings_of(self) -> Mapping[DatasetRef, list[DatasetRef]]:
        return _grouped(self._names, self.resolve)

    @cached_property
    def _by_last_part(self) -> Mapping[str, list[DatasetRef]]:
        return _grouped(_in_order(self._names), lambda ref: last_part(ref.name))

    @cached_property
    def _readers(self) -> Mapping[DatasetRef, list[Definition]]:
        found = defaultdict(list)
        for definition in self.definitions():
            for ref in definition.inputs:
                found[ref].append(definition)
        return found

    @cached_property
    def _links(self) -> list[Link]:
        return [
            Link(edge, d.dataset, d.job, d.basis.origin, d.file)
            for d in self.definitions()
            if d.dataset
            for edge in d.edges
        ]

    @cached_property
    def _links_into(self) -> Mapping[_Column, list[int]]:
        return _grouped(range(len(self._links)), lambda index: self._links[index].target[:2])

    @cached_property
    def _links_from(self) -> Mapping[_Column, list[int]]:
        return _grouped(range(len(self._links)), lambda index: self._links[index].edge.source[:2])

    @cached_property
    def _reads(self) -> Mapping[_Column, list[Read]]:
        reads = (
            Read(ColumnRef(*column), d.dataset, d.job, d.basis.origin, d.file)
            for d in self.definitions()
            for column in dict.fromkeys(read[:2] for read in d.reads)
        )
        return _grouped(reads, lambda read: read.source[:2])

    def names(self) -> Iterable[DatasetRef]:
        return list(self._datasets)

    def find(self, last_part: str) -> Mapping[DatasetRef, DatasetRef]:
        return {name: self._names[name] for name in self._by_last_part.get(last_part.lower(), ())}

    def resolve(self, ref: DatasetRef) -> DatasetRef:
        return self._names.get(ref, ref)

    def datasets(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        return {ref: self._datasets[ref] for ref in _in_order(refs) if ref in self._datasets}

    def summaries(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        return {ref: replace(dataset, fields=()) for ref, dataset in self.datasets(refs).items()}

    def jobs(self) -> Iterable[Job]:
        return merge_jobs(self._claims_of(Job))

    def documents(self) -> Sequence[Document]:
        return in_order(claim.statement for claim in self._claims_of(Document))

    def rulebooks(self) -> Sequence[Rulebook]:
        return sorted((claim.statement for claim in self._claims_of(Rulebook)), key=lambda book: book.project)

    def definitions(self) -> Iterable[Definition]:
        return [definition for group in self._writers.values() for definition in group]

    def writers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        return [definition for ref in _in_order(refs) for definition in self._writers.get(ref, ())]

    def readers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]:
        found = {id(d): d for ref in _in_order(refs) for d in self._readers.get(ref, ())}
        return sorted(found.values(), key=lambda d: (d.dataset.sort_key if d.dataset else (), d.job or ""))

    def dependencies(self, refs: Collection[DatasetRef]) -> Sequence[Dependency]:
        return _dependencies(self.writers(refs))

    def dependents(self, refs: Collection[DatasetRef]) -> Sequence[Dependency]:
        wanted = set(refs)
        return [found for found in _dependencies(self.readers(refs)) if found.source in wanted]

    def reads_of(self, columns: Collection[ColumnRef]) -> Sequence[Read]:
        return [read for column in _columns(columns) for read in self._reads.get(column, ())]

    def links_into(self, targets: Collection[ColumnRef]) -> Sequence[Link]:
        return self._links_at(self._links_into, targets)

    def links_from(self, sources: Collection[ColumnRef]) -> Sequence[Link]:
        return self._links_at(self._links_from, sources)

    def _links_at(self, index: Mapping[_Column, list[int]], columns: Collection[ColumnRef]) -> list[Link]:
        places = sorted(place for column in _columns(columns) for place in index.get(column, ()))
        return [self._links[place] for place in places]

    def logic(self, columns: Collection[ColumnRef]) -> Mapping[tuple[ColumnRef, str | None], Logic]:
        found = {}
        for ref in sorted(columns, key=lambda column: column.sort_key):
            for definition in self._writers.get(ref.dataset, ()):
                if ref.column is None:
                    found[ref, definition.job] = definition.rows
                for column in definition.columns:
                    if column.name == ref.column:
                        found[ref, definition.job] = column.logic
        return found

    def gaps_in(self, refs: Collection[DatasetRef]) -> Sequence[PlacedGap]:
        return [PlacedGap(gap, d.dataset, d.job, d.file) for d in self.writers(refs) for gap in d.gaps]

    def gaps_after(self, refs: Collection[DatasetRef]) -> Sequence[PlacedGap]:
        return [PlacedGap(gap, d.dataset, d.job, d.file) for d in self.readers(refs) for gap in d.gaps]

    def blind_spots(self) -> Sequence[PlacedGap]:
        return [
            PlacedGap(gap, d.dataset, d.job, d.file, d.code)
            for d in self.definitions()
            for gap in d.gaps
            if not gap.sources
        ]

    def last_report(self) -> datetime:
        return max((claim.since for claim in self._claims), default=_NO_TIME)

    def disagreements(self) -> Sequence[Disagreement]:
        return [one for group in self._results.values() for result in group for one in result.disagreements]

    def last_runs(self, refs: Collection[DatasetRef]) -> Sequence[Run]:
        wanted = set(refs)
        return timeline.last_runs(run for run in self._runs if run.dataset in wanted)

    def last_checks(self, refs: Collection[DatasetRef]) -> Sequence[CheckResult]:
        wanted = set(refs)
        return timeline.last_checks(check for check in self._checks if check.dataset in wanted)

    def versions(self, ref: DatasetRef) -> Sequence[Version]:
        results, definitions = self._results.get(ref, ()), self._writers.get(ref, ())
        return [Version(d, result.claim.since) for result, d in zip(results, definitions, strict=True)]


def _grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return dict(found)


def _in_order(refs: Iterable[DatasetRef]) -> list[DatasetRef]:
    return sorted(set(refs), key=lambda ref: ref.sort_key)


def _columns(columns: Iterable[ColumnRef]) -> list[_Column]:
    return list(dict.fromkeys(column[:2] for column in sorted(columns, key=lambda c: c.sort_key)))


def _dependencies(definitions: Iterable[Definition]) -> list[Dependency]:
    return [
        Dependency(ref, d.dataset, d.job, d.file, d.basis is Basis.INFERRED)
        for d in definitions
        if d.dataset
        for ref in d.inputs
    ]
