"""Which columns carry a tag in their own right."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from lineage_assets.analysis.governance.patterns import Patterns, has_tag, last_word, meanings
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import GapKind
from lineage_assets.model.document import Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import Rulebook, StatedTag


class Tagged(NamedTuple):
    column: ColumnRef
    """With no column, a tagged dataset whose columns are not known."""
    by: str

    def to_dict(self) -> Json:
        return {**column_json(self.column), "by": self.by}


@dataclass(frozen=True)
class Tags:
    """Those that sources report, and those that the rulebook states."""

    graph: Graph
    book: Rulebook

    @cached_property
    def datasets(self) -> Mapping[DatasetRef, Dataset]:
        return self.graph.datasets(list(self.graph.names()))

    def names(self) -> list[str]:
        own = {tag for dataset in self.datasets.values() for tag in dataset.tags}
        own |= {tag for dataset in self.datasets.values() for field in dataset.fields for tag in field.tags}
        return sorted({meanings(tag)[0] for tag in {*own, *(stated.tag for stated in self.book.tags)}})

    def columns(self, tag: str) -> list[Tagged]:
        """A tag on a dataset is on each of its columns."""
        found: dict[ColumnRef, str] = {}
        for ref, dataset in self.datasets.items():
            whole = has_tag(dataset.tags, tag)
            for field in dataset.fields:
                if field.tags and has_tag(field.tags, tag):
                    found[ColumnRef(ref, field.name)] = "its source"
            for column in _all_of(dataset) if whole else ():
                found.setdefault(column, "its dataset's tag")
        for stated, hits in self._stated:
            for hit in (hits or self._presumed(stated.pattern)) if has_tag([stated.tag], tag) else ():
                for column in [hit] if hit.column else _all_of(self.datasets[hit.dataset]):
                    found.setdefault(column, stated.by)
        return [Tagged(column, found[column]) for column in sorted(found, key=lambda ref: ref.sort_key)]

    def on_datasets(self, tags: Collection[str]) -> set[DatasetRef]:
        """Those that carry one of these themselves, or on a column."""
        return {tagged.column.dataset for tag in tags for tagged in self.columns(tag)}

    def warnings(self) -> list[str]:
        return [_missed(stated) for stated, hits in self._stated if not hits]

    def lost(self, tag: str) -> list[str]:
        """What was tagged by its very name and is not there: it may have been renamed, and still flow."""
        missed = (stated for stated, hits in self._stated if not hits and "*" not in stated.pattern)
        return [_missed(stated) for stated in missed if has_tag([stated.tag], tag)]

    def possible(self, tag: str) -> list[ColumnRef]:
        """What a pattern such as `*.email` would name in a table that a `SELECT *` passes on unseen."""
        patterns = [
            stated.pattern
            for stated, hits in self._stated
            if "*" in stated.pattern and has_tag([stated.tag], tag) and all(hit.column for hit in hits)
        ]
        vague = {ref for ref, dataset in self.datasets.items() if patterns and not dataset.complete}
        gaps = (one.gap for one in self.graph.gaps_after(vague) if one.gap.kind is GapKind.UNKNOWN_SCHEMA)
        starred = sorted({ref for gap in gaps for ref in gap.sources} & vague, key=lambda ref: ref.sort_key)
        return [
            ColumnRef(ref, column)
            for column, fitting in ((last_word(pattern), Patterns([pattern])) for pattern in patterns)
            for ref in starred
            if fitting.cover(self.datasets[ref], column)
        ]

    def _presumed(self, pattern: str) -> list[ColumnRef]:
        """A table whose schema is not known may have the column, and a `SELECT *` may pass it on."""
        name, _, column = pattern.strip().rpartition(".")
        tables = Patterns([name] if name and "*" not in pattern else [])
        return [
            ColumnRef(ref, column) for ref, d in self.datasets.items() if not d.complete and tables.cover(d)
        ]

    @cached_property
    def _stated(self) -> list[tuple[StatedTag, list[ColumnRef]]]:
        by_end: defaultdict[str, list[ColumnRef]] = defaultdict(list)
        for ref, dataset in self.datasets.items() if self.book.tags else ():
            for end in {last_word(name.name) for name in (ref, *dataset.aliases)}:
                by_end[end].append(ColumnRef(ref))
            for field in dataset.fields:
                by_end[last_word(field.name)].append(ColumnRef(ref, field.name))
        return [(stated, list(self._named(stated.pattern, by_end))) for stated in self.book.tags]

    def _named(self, pattern: str, by_end: Mapping[str, Sequence[ColumnRef]]) -> Iterator[ColumnRef]:
        patterns, end = Patterns([pattern]), last_word(pattern)
        for refs in by_end.values() if "*" in end else [by_end.get(end, ())]:
            yield from (ref for ref in refs if patterns.cover(self.datasets[ref.dataset], ref.column))


def _missed(stated: StatedTag) -> str:
    return f"{stated.by}: `{stated.pattern}` is tagged {stated.tag}, but names nothing in the graph"


def _all_of(dataset: Dataset) -> list[ColumnRef]:
    return [ColumnRef(dataset.ref, field.name) for field in dataset.fields] or [ColumnRef(dataset.ref)]
