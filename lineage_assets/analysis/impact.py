"""What would fail or change if a column or dataset were dropped, renamed, retyped or computed otherwise."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from lineage_assets.analysis.affected import Affected, Effect, Reach
from lineage_assets.analysis.blind import BlindSpots, consumer_name
from lineage_assets.analysis.changes import Difference, Kind, differences, renamed
from lineage_assets.analysis.paging import Paged, paged_by
from lineage_assets.analysis.renames import under_renames
from lineage_assets.analysis.reshape import Consumer, Reshape
from lineage_assets.analysis.resolving import Columns, columns_of, resolve_again
from lineage_assets.analysis.selection import Selection
from lineage_assets.analysis.shapes import WHOLE
from lineage_assets.analysis.spread import Spread, blocked_by
from lineage_assets.model.definition import Definition, Subtype
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef

# The ways for SQL to depend on a column that it does not name and that reaches no output.
_UNNAMED_USE = re.compile(
    r"(?<!count\()\*|\b(union|except|minus|intersect|insert|natural|pivot|unpivot|columns|like|clone)\b|[#$]\d"
    r"|\b(from|join)\s+[^\s(]+\s+(as\s+)?(?!where\b|on\b|using\b|join\b)[^\s(]+\s*\(",
    re.IGNORECASE,
)


class Change(StrEnum):
    DROP = "drop"
    RENAME = "rename"
    TYPE = "type"
    LOGIC = "logic"


@dataclass(frozen=True)
class Impact:
    subject: ColumnRef
    change: Change
    reach: Reach
    blocked: Mapping[DatasetRef, DatasetRef]
    """Datasets that do not use the subject but come after one that fails, each with the one before it."""
    selection: Selection

    @property
    def affected(self) -> tuple[Affected, ...]:
        return self.reach.affected

    @property
    def counts(self) -> dict[str, int]:
        return {effect.value: len(self.having(effect)) for effect in Effect}

    def having(self, effect: Effect | None) -> Sequence[Affected]:
        return self.affected if effect is None else [item for item in self.affected if item.effect is effect]

    def pages(self, effect: Effect | None = None) -> Paged:
        """Each page has the counts of the whole, so that no page looks safe by itself."""
        return paged_by(
            lambda window: self.to_dict(window, effect),
            affected=self.having(effect),
            blocked=self.blocked,
        )

    def to_dict(self, window: slice = WHOLE, effect: Effect | None = None) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": column_json(self.subject),
            "change": self.change.value,
            "affected": [self.reach.item_json(item) for item in self.having(effect)[window]],
            "blocked": [
                {
                    **column_json(ColumnRef(ref)),
                    "owners": list(self.reach.owners(ref)),
                    "via": column_json(ColumnRef(via)),
                }
                for ref, via in list(self.blocked.items())[window]
            ],
            "selection": self.selection.to_dict(),
            "counts": self.counts,
        }


def impact(
    graph: Graph, subject: ColumnRef, change: Change = Change.DROP, new_name: str | None = None
) -> Impact:
    """A rename's `new_name` may clash with a name that some consumer already uses."""
    if new_name is not None and (change is not Change.RENAME or subject.column is None or subject.path):
        raise LineageError("A new name goes only with the rename of a column.")
    affected = _affected(graph, subject, change, new_name)
    hit = {item.ref.dataset for item in affected}
    after = blocked_by(graph, (item.ref.dataset for item in affected if item.effect is Effect.FAILS))
    blocked = {ref: via for ref, via in after.items() if ref not in hit and ref != subject.dataset}
    reach = Reach.of(graph, affected, also=[subject.dataset, *blocked])
    if graph.dependencies([subject.dataset]):
        hit.add(subject.dataset)
    if subject.column is None and change is Change.DROP:
        hit.discard(subject.dataset)
    selection = Selection.of(reach.datasets[ref] for ref in hit if ref in reach.datasets)
    return Impact(subject, change, reach, blocked, selection)


def _affected(graph: Graph, subject: ColumnRef, change: Change, new_name: str | None) -> list[Affected]:
    blind = BlindSpots(graph)
    spread = Spread(graph, blind)
    if change in (Change.TYPE, Change.LOGIC):
        affected = spread.of_data([subject])
        changed = [subject, *(item.ref for item in affected if item.effect is Effect.CHANGES)]
        affected += _queries(graph, changed, {item.ref.dataset for item in affected})
        if change is Change.TYPE and subject.column:
            reason = "names {}, and fails if the new type does not fit there"
            affected += _idle_reads(graph, _copies(graph, subject), affected, Effect.UNKNOWN, reason)
    elif subject.path:
        affected = spread.of_data([subject], Effect.FAILS)
    else:
        difference = _difference(subject, change, new_name)
        seeds = Reshape(_Consumers(graph, subject.dataset, difference), blind).effects(
            subject.dataset, difference
        )
        affected = spread.of_effects(subject, seeds)
        failing = [item.ref for item in affected if item.ref.column and item.effect is Effect.FAILS]
        affected += _idle_reads(graph, failing, affected, Effect.FAILS, "names {}")
    return affected


def _difference(subject: ColumnRef, change: Change, new_name: str | None) -> Difference:
    if subject.column is None:
        return Difference(Kind.REMOVED, "removed")
    if change is Change.DROP:
        return Difference(Kind.DROPPED, "dropped", subject.column)
    return renamed(subject.column, new_name or f"{subject.column}_renamed")


def _copies(graph: Graph, subject: ColumnRef) -> set[ColumnRef]:
    """The subject, and each column that takes its type."""
    level = found = {subject._replace(path=())}
    while level:
        level = {
            link.target for link in graph.links_from(level) if link.edge.subtype is Subtype.IDENTITY
        } - found
        found = found | level
    return found


def _queries(graph: Graph, changed: Sequence[ColumnRef], listed: set[DatasetRef]) -> Iterator[Affected]:
    """A query that writes nothing has no links, but its result changes with the columns that it names."""
    wholes = graph.datasets([ref.dataset for ref in changed if ref.column is None])
    columns = {ColumnRef(ref, f.name): ColumnRef(ref) for ref, found in wholes.items() for f in found.fields}
    columns |= {ColumnRef(ref.dataset, ref.column): ref for ref in changed if ref.column is not None}
    for read in (read for read in graph.reads_of(columns) if read.dataset is None):
        name, via = consumer_name(None, read.job, read.file), columns.get(read.source._replace(path=()))
        if via and name not in listed:
            listed.add(name)
            yield Affected(ColumnRef(name), Effect.CHANGES, f"reads {via}", via, read.job, read.file)


def _idle_reads(
    graph: Graph, columns: Collection[ColumnRef], affected: Sequence[Affected], effect: Effect, reason: str
) -> Iterator[Affected]:
    """The code that names one of these columns, though the column reaches none of its outputs."""
    listed = {
        item.ref.dataset for item in affected if item.ref.column is None or item.effect is not Effect.UNKNOWN
    }
    for read in graph.reads_of(columns):
        name = consumer_name(read.dataset, read.job, read.file)
        if name not in listed and name != read.source.dataset:
            listed.add(name)
            via = read.source._replace(path=())
            yield Affected(
                ColumnRef(name), effect, reason.format(via), via, read.job, read.file, spreads=False
            )


class _Consumers:
    """The users of each dataset, as they would resolve after the change."""

    def __init__(self, graph: Graph, dataset: DatasetRef, change: Difference) -> None:
        self._graph = graph
        self._change = change
        self._schemas = self._changed_schema(dataset)
        self._resolved = resolve_again(graph, self._schemas, self._may_resolve_otherwise)

    def __call__(self, dataset: DatasetRef) -> list[Consumer]:
        inserts = [writer for writer in self._graph.writers([dataset]) if not writer.creates]
        readers = [reader for reader in self._graph.readers([dataset]) if reader.dataset != dataset]
        return [self._consumer(definition) for definition in (*readers, *inserts)]

    def _changed_schema(self, ref: DatasetRef) -> dict[DatasetRef, Columns]:
        change, dataset = self._change, self._graph.datasets([ref]).get(ref)
        if dataset is None or change.column is None:
            return {}
        columns = columns_of(dataset)
        if change.previous and change.column.lower() in {name.lower() for name in columns}:
            raise LineageError(f"{ref.name} already has a column {change.column}.")
        if change.previous:
            columns = {
                change.column if name == change.previous else name: kind for name, kind in columns.items()
            }
        else:
            columns.pop(change.column, None)
        return {ref: columns} if dataset.complete else {}

    def _may_resolve_otherwise(self, reader: Definition) -> bool:
        old, new = (self._change.old_name or "").lower(), (self._change.column or "").lower()
        if any(read.dataset in self._schemas and (read.column or "").lower() == old for read in reader.reads):
            return False
        if any(
            edge.source.dataset in self._schemas and (edge.source.column or "").lower() == old
            for edge in reader.edges
        ):
            return True
        return bool(_UNNAMED_USE.search(reader.code)) or new in reader.code.lower()

    def _consumer(self, definition: Definition) -> Consumer:
        if definition not in self._resolved:
            return Consumer(definition, definition)
        before, after = self._resolved[definition]
        found = None
        if self._change.previous and self._change.column:
            renames = {self._change.previous.lower(): self._change.column.lower()}
            gone = {ref: renames for ref, now in self._schemas.items() if self._change.column in now}
            found = under_renames(before, after, gone)
        return Consumer(before, after, differences(before, after) if found is None else found)
