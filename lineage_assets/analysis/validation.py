"""What Superset names that is no longer there: the table behind a dataset, or a chart's column."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import StrEnum
from typing import NamedTuple

from lineage_assets.analysis.review.words import likeness, words_of
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef

_SYSTEM = "superset"
_ALIKE = 0.75


class Fault(StrEnum):
    NO_TABLE = "no_table"
    NO_DATASET = "no_dataset"
    COLUMN_GONE = "column_gone"


class Guess(NamedTuple):
    name: str
    why: str


class Finding(NamedTuple):
    fault: Fault
    subject: Dataset
    missing: ColumnRef | None
    likely: Guess | None
    dashboards: tuple[Dataset, ...]


@dataclass(frozen=True)
class Validation:
    checked: int
    """How many datasets, charts and dashboards there are."""
    findings: tuple[Finding, ...]
    unchecked: tuple[tuple[DatasetRef, str], ...]
    """What could not be checked, and why."""

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "checked": self.checked,
            "findings": [
                {
                    "kind": found.fault.value,
                    **_object_json(found.subject),
                    "missing": found.missing and column_json(found.missing),
                    "likely": found.likely and found.likely._asdict(),
                    "dashboards": [_object_json(dashboard) for dashboard in found.dashboards],
                }
                for found in self.findings
            ],
            "unchecked": [{**column_json(ColumnRef(ref)), "reason": why} for ref, why in self.unchecked],
        }


def validate(graph: Graph) -> Validation:
    return _Validator(graph).run()


def _object_json(dataset: Dataset) -> Json:
    return {**column_json(ColumnRef(dataset.ref)), "owners": list(dataset.owners), "url": dataset.url}


class _Validator:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._all = graph.summaries(list(graph.names()))
        self._own = {ref: found for ref, found in self._all.items() if found.system == _SYSTEM}
        if not self._own:
            raise LineageError(
                "The store holds nothing of Superset. Scan a Superset or an export of one first."
            )
        self._definitions = {d.dataset: d for d in graph.writers(list(self._own)) if d.dataset}
        self._readers: dict[DatasetRef, list[DatasetRef]] = {}
        for ref, definition in self._definitions.items():
            for source in definition.inputs:
                self._readers.setdefault(source, []).append(ref)
        self._inputs = graph.datasets(list(self._readers))
        others = [ref for ref in self._all if ref not in self._own]
        built = {found.dataset for found in graph.dependencies(others)}
        self._tables = {
            ref for ref in others if ref in built or self._all[ref].system or self._is_listed(ref)
        }

    def _is_listed(self, ref: DatasetRef) -> bool:
        return ref not in self._readers or self._inputs[ref].complete

    def run(self) -> Validation:
        findings: list[Finding] = []
        unchecked: list[tuple[DatasetRef, str]] = []
        for source in sorted(self._readers, key=lambda ref: ref.sort_key):
            if self._inputs[source].complete:
                findings += self._gone_columns(source)
            elif source in self._tables or source in self._own:
                unchecked += [
                    (ref, f"the columns of {source.name} are not known") for ref in self._readers[source]
                ]
            elif (likely := self._likely_table(source)) or self._neighbours(source):
                findings += self._findings(Fault.NO_TABLE, ColumnRef(source), likely)
            else:
                why = f"no scanned source lists {source.name}, or any table beside it"
                unchecked += [(ref, why) for ref in self._readers[source]]
        for ref, definition in self._definitions.items():
            gaps = [gap for gap in definition.gaps if not gap.invalid]
            if self._own[ref].kind is DatasetKind.CHART and not definition.inputs:
                findings.append(Finding(Fault.NO_DATASET, self._own[ref], None, None, self._dashboards(ref)))
            elif gaps:
                unchecked.append((ref, gaps[0].message))
        checked = sum(found.kind is not DatasetKind.VIEW for found in self._own.values())
        return Validation(
            checked, tuple(findings), tuple(sorted(set(unchecked), key=lambda u: (u[0].name, u[1])))
        )

    def _gone_columns(self, source: DatasetRef) -> Iterator[Finding]:
        have = {field.name.lower() for field in self._inputs[source].fields}
        used = {
            ref.column
            for reader in self._readers[source]
            for ref in _sources(self._definitions[reader])
            if ref.dataset == source and ref.column
        }
        for name in sorted(name for name in used if name.lower() not in have):
            gone = ColumnRef(source, name)
            yield from self._findings(Fault.COLUMN_GONE, gone, self._likely_column(source, name, used))

    def _findings(self, fault: Fault, missing: ColumnRef, likely: Guess | None) -> Iterator[Finding]:
        for ref in sorted(self._hit_by(missing), key=lambda ref: ref.sort_key):
            if self._own[ref].kind is not DatasetKind.VIEW:
                yield Finding(fault, self._own[ref], missing, likely, self._dashboards(ref))

    def _hit_by(self, missing: ColumnRef) -> set[DatasetRef]:
        """A query fails as a whole, a dataset column by column. A dashboard counts for its filters."""
        hit: set[DatasetRef] = set()
        waiting, seen = [missing], {missing}
        while waiting:
            source = waiting.pop()
            for ref in self._readers.get(source.dataset, ()):
                definition, kind = self._definitions[ref], self._own[ref].kind
                if source.column and source[:2] not in {used[:2] for used in _sources(definition)}:
                    continue
                hit.add(ref)
                if kind is DatasetKind.SEMANTIC_MODEL and source.column:
                    broken = {
                        ColumnRef(ref, e.column) for e in definition.edges if e.source[:2] == source[:2]
                    }
                else:
                    broken = set() if kind is DatasetKind.CHART else {ColumnRef(ref)}
                waiting += broken - seen
                seen |= broken
        return hit

    def _dashboards(self, ref: DatasetRef) -> tuple[Dataset, ...]:
        is_chart = self._own[ref].kind is DatasetKind.CHART
        return tuple(self._own[reader] for reader in self._readers.get(ref, ()) if is_chart)

    def _neighbours(self, table: DatasetRef) -> list[DatasetRef]:
        schema = table.name.lower().rpartition(".")[0]
        return [
            ref
            for ref in self._tables
            if schema and ref.name.lower().rpartition(".")[0] == schema
            if not (ref.namespace and table.namespace) or ref.namespace == table.namespace
        ]

    def _likely_table(self, table: DatasetRef) -> Guess | None:
        last = table.name.rpartition(".")[2]
        twins = [ref for ref in self._tables if ref.name.rpartition(".")[2].lower() == last.lower()]
        if len(twins) == 1 and twins[0].name.lower() == table.name.lower():
            why = "it has that name at another address; if they are one server, say so under `namespaces`"
            return Guess(f"{twins[0].namespace}::{twins[0].name}", why)
        neighbours = {ref.name.rpartition(".")[2]: ref.name for ref in self._neighbours(table)}
        if len(twins) == 1 and neighbours:
            return Guess(twins[0].name, "it has that name in another schema")
        found = _closest(last, neighbours)
        return found and found._replace(name=neighbours[found.name])

    def _likely_column(self, source: DatasetRef, name: str, used: Collection[str]) -> Guess | None:
        names = [field.name for field in self._inputs[source].fields]
        is_own = source in self._definitions
        # A dataset that was synced with its table has the new name, but only the table has the history.
        for ref in (source, *(self._definitions[source].inputs if is_own else ())):
            versions = [version.definition for version in self._graph.versions(ref)]
            if (successor := _successor(versions, name)) in names and successor:
                return Guess(successor, f"it is computed as {name} was")
        return _closest(name, [one for one in names if is_own or one not in used])


def _sources(definition: Definition) -> set[ColumnRef]:
    return {*definition.reads, *(edge.source for edge in definition.edges)}


def _successor(versions: Sequence[Definition], name: str) -> str | None:
    """The one column that came with the logic that `name` had when it was last there."""
    for place in reversed(range(len(versions))):
        old = {column.name.lower(): column.logic.fingerprint for column in versions[place].columns}
        if name.lower() in old:
            found = {
                column.name
                for later in versions[place + 1 :][-1:]
                for column in later.columns
                if column.name.lower() not in old and column.logic.fingerprint == (old[name.lower()] or None)
            }
            return found.pop() if len(found) == 1 else None
    return None


def _closest(name: str, candidates: Iterable[str]) -> Guess | None:
    """None unless one stands out."""
    names, words = sorted(candidates), set(words_of(name))
    tests: dict[str, Callable[[str], object]] = {
        "the names are alike": lambda other: likeness(name, other),
        "one name holds the other": lambda other: (
            words <= set(words_of(other)) or set(words_of(other)) <= words
        ),
        "the spelling is close": lambda other: (
            SequenceMatcher(None, name.lower(), other.lower()).ratio() >= _ALIKE
        ),
    }
    for why, test in tests.items():
        if found := [other for other in names if words and words_of(other) and test(other)]:
            return Guess(found[0], why) if len(found) == 1 else None
    return None
