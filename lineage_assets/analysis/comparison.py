"""Pairs the datasets and jobs of two graphs, and finds how each differs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lineage_assets.analysis.blind import consumer_name
from lineage_assets.analysis.changes import (
    Difference,
    Kind,
    differences,
    fresh_gaps,
    hidden_edits,
    respelled,
    uses_of,
)
from lineage_assets.analysis.descriptions import described_differences, relations, schema_differences
from lineage_assets.analysis.renames import under_renames
from lineage_assets.analysis.reshape import Consumer
from lineage_assets.analysis.resolving import is_sql, lists_its_columns
from lineage_assets.analysis.sameness import quotes_a_table, same_code
from lineage_assets.analysis.shapes import place_json
from lineage_assets.model.canonical import renamed
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, GapKind
from lineage_assets.model.document import Json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DBT_NAMESPACE, DatasetRef
from lineage_assets.model.secrets import MASK

_UNREAD = (GapKind.UNPARSED, GapKind.DYNAMIC_SQL, GapKind.LIMIT)


class Edit(NamedTuple):
    dataset: DatasetRef
    difference: Difference
    job: str | None = None
    file: str | None = None
    own: bool = True
    """False where the code is as it was, and differs only through its inputs."""

    def to_dict(self) -> Json:
        return {
            "dataset": self.dataset.name,
            "namespace": self.dataset.namespace,
            **self.difference.to_dict(),
            "job": self.job,
            "place": place_json(self.file, self.difference.line),
        }


class Comparison:
    def __init__(self, base: Graph, head: Graph) -> None:
        old = {head.resolve(ref): dataset for ref, dataset in base.datasets(list(base.names())).items()}
        new = head.datasets(list(head.names()))
        self._relations = relations(old.values()), relations(new.values())
        self._before = _by_dataset(renamed(definition, head.resolve) for definition in base.definitions())
        self._after = _by_dataset(head.definitions())
        self._open = {ref for ref, dataset in new.items() if not dataset.complete}
        self._open |= {ref for ref, dataset in old.items() if not dataset.complete}
        self._pairs: dict[DatasetRef, list[Consumer]] = {}
        self._whole: dict[DatasetRef, list[Edit]] = {}
        described = described_differences(old, new)
        for ref in sorted({*old, *new, *self._before, *self._after}, key=lambda ref: ref.sort_key):
            found = self._compare(ref, old.get(ref), new.get(ref))
            self._whole[ref] = [*found, *(Edit(ref, difference) for difference in described.get(ref, ()))]
        self._settle_renames()
        self._users: dict[DatasetRef, list[Consumer]] = {}
        for ref, pairs in self._pairs.items():
            for pair in pairs:
                for source in {*pair.after.inputs, ref}:
                    self._users.setdefault(source, []).append(pair)

    def edits(self) -> Iterator[Edit]:
        for ref, whole in self._whole.items():
            yield from whole
            for pair in self._pairs.get(ref, ()):
                after = pair.after
                yield from (
                    Edit(ref, found, after.job, after.file, pair.edited) for found in pair.differences
                )

    def pairs(self) -> Iterator[Consumer]:
        return (pair for pairs in self._pairs.values() for pair in pairs)

    def consumers(self, dataset: DatasetRef) -> Sequence[Consumer]:
        return self._users.get(dataset, ())

    def _compare(self, ref: DatasetRef, old: Dataset | None, new: Dataset | None) -> list[Edit]:
        before, after = self._before.get(ref, []), self._after.get(ref, [])
        matched, gone = self._matched(before, after)
        self._pairs[ref] = [self._pair(*pair) for pair in matched]
        fresh = [definition for was, definition in matched if was is None]
        found = [_by(ref, definition, gap) for definition in fresh for gap in _unread(definition)]
        if old is None and new is None:
            return found
        if not _exists(new, after) and _exists(old, before) and (not before or _is_made(old, before)):
            return [_by(ref, next(iter(before), None), Difference(Kind.REMOVED, "removed"))]
        if old is None or (not _exists(old, before) and not after):
            is_new = _exists(new, after) and old is None
            return found + (
                [_by(ref, next(iter(after), None), Difference(Kind.NEW, "new"))] if is_new else []
            )
        for definitions, words in ((fresh, "now also writes it"), (gone, "no longer writes it")):
            found += [_by(ref, d, Difference(Kind.ROWS, f"{d.job or 'a job'} {words}")) for d in definitions]
        if new is not None:
            by_code = any(was and was.creates and now.creates for was, now in matched)
            found += [Edit(ref, difference) for difference in schema_differences(old, new, by_code)]
        return found

    def _matched(
        self, before: Sequence[Definition], after: Sequence[Definition]
    ) -> tuple[list[tuple[Definition | None, Definition]], list[Definition]]:
        """By job and code, then by either alone; the last one on each side is the same job, renamed."""
        spare, waiting = list(before), list(after)
        found: list[tuple[Definition | None, Definition]] = []
        for key in (lambda d: (d.job, d.code), lambda d: d.job, lambda d: d.code):
            candidates: dict[object, list[Definition]] = {}
            for definition in spare:
                candidates.setdefault(key(definition), []).append(definition)
            rest = []
            for definition in waiting:
                if twins := candidates.get(key(definition)):
                    found.append((twins.pop(0), definition))
                else:
                    rest.append(definition)
            spare, waiting = [definition for twins in candidates.values() for definition in twins], rest
        if len(spare) == len(waiting) == 1:
            return [*found, (spare[0], waiting[0])], []
        return [*found, *((None, definition) for definition in waiting)], spare

    def _pair(self, before: Definition | None, after: Definition) -> Consumer:
        if before is None:
            return Consumer(None, after, edited=True)
        if before == after:
            return Consumer(before, after)
        if after.dataset is None and (after.job or "").startswith("test."):
            # A dbt test can stop resolving, but its result is nobody's data.
            return Consumer(before, after, edited=True)
        found = differences(before, after)
        if same_code(before, after, self._relations):
            return self._unedited(before, after, found)
        if not lists_its_columns(after):
            found = [d for d in found if d.kind is not Kind.DROPPED and after.columns]
        known = {d.column for d in found if d.kind is Kind.LOGIC}
        found += [d for d in hidden_edits(before, after) if d.column is None or d.column not in known]
        return Consumer(before, after, [*found, *respelled(before, after)], edited=True)

    def _unedited(self, before: Definition, after: Definition, found: list[Difference]) -> Consumer:
        if not is_sql(after) and not (before.columns and after.columns):
            # A seed's or a Python model's columns may be known on one side only.
            found = [difference for difference in found if difference.column is None]
        elif found and before.code != after.code and MASK not in after.code:
            is_worded = after.gaps or quotes_a_table(after, self._relations[1])
            found = _beyond_wording(found, before, after) if is_worded else found
        found += fresh_gaps(before, after)
        moved = set(before.reads) ^ set(after.reads)
        supposed = frozenset(read for read in moved if read.dataset in self._open)
        return Consumer(before, after, found, not after.code and bool(found), supposed)

    def _settle_renames(self) -> None:
        """Clears each consumer that only follows a rename. One that passes it on may clear others."""
        renames: dict[DatasetRef, dict[str, str]] = {}
        level = [(edit.dataset, edit.difference) for edit in self.edits()]
        while fresh := _note_renames(renames, level):
            level = []
            for ref, pairs in self._pairs.items():
                for at, pair in enumerate(pairs):
                    if not pair.before or not pair.differences or fresh.isdisjoint(pair.after.inputs):
                        continue
                    found = under_renames(pair.before, pair.after, renames, self._relations)
                    if found is not None:
                        pairs[at] = replace(pair, differences=found)
                        level += [(ref, difference) for difference in found]


def _beyond_wording(found: Sequence[Difference], before: Definition, after: Definition) -> list[Difference]:
    """Where fingerprints hold text that does not matter, only the edges tell of a real difference."""
    old, new = uses_of(before), uses_of(after)
    keys = ((d, d.column and d.column.lower()) for d in found)
    return [d for d, key in keys if d.kind.reshapes or old.get(key) != new.get(key)]


def _note_renames(
    renames: dict[DatasetRef, dict[str, str]], found: Iterable[tuple[DatasetRef, Difference]]
) -> set[DatasetRef]:
    fresh = set()
    for ref, difference in found:
        old, new = difference.previous, difference.column
        if old and new and old.lower() not in renames.setdefault(ref, {}):
            renames[ref][old.lower()] = new.lower()
            fresh.add(ref)
    return fresh


def _by_dataset(definitions: Iterable[Definition]) -> dict[DatasetRef, list[Definition]]:
    found: dict[DatasetRef, list[Definition]] = {}
    for definition in definitions:
        found.setdefault(consumer_name(definition.dataset, definition.job, definition.file), []).append(
            definition
        )
    return found


def _by(ref: DatasetRef, definition: Definition | None, difference: Difference) -> Edit:
    return Edit(ref, difference, definition.job, definition.file) if definition else Edit(ref, difference)


def _exists(dataset: Dataset | None, writers: Sequence[Definition]) -> bool:
    """Something makes or declares it. A graph also names the tables that are merely read."""
    return dataset is not None and (
        _is_made(dataset, writers) or dataset.complete or not all(map(lists_its_columns, writers))
    )


def _is_made(dataset: Dataset | None, writers: Sequence[Definition]) -> bool:
    if dataset is None:
        return False
    is_node = any(name.namespace == DBT_NAMESPACE for name in (dataset.ref, *dataset.aliases))
    return any(writer.creates for writer in writers) or (is_node and bool(dataset.system or writers))


def _unread(definition: Definition) -> list[Difference]:
    """New code that cannot be read may write to anything, or fail."""
    return [
        Difference(Kind.CODE, f"new code that a gap hides ({gap.kind}: {gap.message})", line=gap.line)
        for gap in definition.gaps
        if gap.kind in _UNREAD and not gap.invalid
    ][:1]
