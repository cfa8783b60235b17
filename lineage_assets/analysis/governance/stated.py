"""A graph whose datasets also carry the tags that lineage.yaml and the review queue gave them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, cast

from lineage_assets.analysis.governance.patterns import Patterns, has_tag, last_word
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulebook import Rulebook, merged

_ANY = "*"


def with_stated_tags(graph: Graph, book: Rulebook | None = None) -> Graph:
    """By default, those that the graph has recorded. Only the datasets that are asked for are looked at."""
    book = book or merged(graph.rulebooks())
    return cast("Graph", _Stated(graph, book)) if book.tags else graph


class _Stated:
    def __init__(self, graph: Graph, book: Rulebook) -> None:
        self._graph = graph
        self._by_end: defaultdict[str, list[tuple[str, Patterns]]] = defaultdict(list)
        for stated in book.tags:
            end = last_word(stated.pattern)
            self._by_end[_ANY if _ANY in end else end].append((stated.tag, Patterns([stated.pattern])))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._graph, name)

    def datasets(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]:
        return {ref: self._tagged(dataset) for ref, dataset in self._graph.datasets(refs).items()}

    def _tagged(self, dataset: Dataset) -> Dataset:
        fields = []
        for field in dataset.fields:
            tags = self._added(field.tags, dataset, field.name)
            fields.append(field if tags is field.tags else replace(field, tags=tags))
        return replace(dataset, fields=tuple(fields), tags=self._added(dataset.tags, dataset, None))

    def _added(self, tags: tuple[str, ...], dataset: Dataset, column: str | None) -> tuple[str, ...]:
        names = [ref.name for ref in (dataset.ref, *dataset.aliases)] if column is None else [column]
        for end in (*map(last_word, names), _ANY):
            for tag, patterns in self._by_end.get(end, ()):
                if patterns.cover(dataset, column) and not has_tag(tags, tag):
                    tags = (*tags, tag)
        return tags
