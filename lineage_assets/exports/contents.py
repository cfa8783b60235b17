"""What every format is written from: datasets and their definitions, read a page at a time."""

import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice, takewhile
from typing import NamedTuple, Protocol, TypeVar

from lineage_assets.model.dataset import Dataset, Field, Job
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef

T = TypeVar("T")

PAGE = 100


class Exported(Protocol):
    """The part of `Graph` that a format needs, which one trace can offer too."""

    def names(self) -> Iterable[DatasetRef]: ...

    def datasets(self, refs: Collection[DatasetRef]) -> Mapping[DatasetRef, Dataset]: ...

    def jobs(self) -> Iterable[Job]: ...

    def definitions(self) -> Iterable[Definition]: ...

    def writers(self, refs: Collection[DatasetRef]) -> Sequence[Definition]: ...

    def last_report(self) -> datetime: ...


class Entry(NamedTuple):
    dataset: Dataset
    definitions: Sequence[Definition]


def pages(items: Iterable[T], size: int = 0) -> Iterator[list[T]]:
    rest = iter(items)
    while page := list(islice(rest, size or PAGE)):
        yield page


def unplaced(graph: Exported) -> list[Definition]:
    """Code that writes no known dataset: a bare SELECT, or a file that could not be read."""
    return list(takewhile(lambda one: one.dataset is None, graph.definitions()))


class Contents:
    """Each dataset lists every column that an edge or a gap names, even one that its schema lacks.

    A catalog refuses an edge whose end it has not been told of.
    """

    def __init__(self, graph: Exported) -> None:
        self.graph = graph
        self.names = list(graph.names())
        self.unplaced: list[Definition] = []
        self._used: defaultdict[DatasetRef, set[str]] = defaultdict(set)
        self.used_whole: set[DatasetRef] = set()
        """The datasets that something depends on with no column being named."""
        for definition in graph.definitions():
            self._note(definition)

    def _note(self, definition: Definition) -> None:
        edges = [edge for edge in definition.edges if not edge.implied]
        self.used_whole.update(inputs_without_edges(definition))
        for dataset, column, _ in (edge.source for edge in edges):
            if column is None:
                self.used_whole.add(dataset)
            else:
                self._used[dataset].add(sys.intern(column))
        if definition.dataset is None:
            self.unplaced.append(definition)
        else:
            own = [*(edge.column for edge in edges), *(gap.column for gap in definition.gaps)]
            self._used[definition.dataset].update(sys.intern(name) for name in own if name is not None)

    def datasets(self) -> Iterator[Dataset]:
        for refs in pages(self.names):
            yield from self._datasets(refs)

    def entries(self) -> Iterator[Entry]:
        for refs in pages(self.names):
            written = defaultdict(list)
            for definition in self.graph.writers(refs):
                written[definition.dataset].append(definition)
            yield from (Entry(dataset, written[dataset.ref]) for dataset in self._datasets(refs))

    def _datasets(self, refs: Sequence[DatasetRef]) -> Iterator[Dataset]:
        found = self.graph.datasets(refs)
        for ref in refs:
            dataset = found.get(ref) or Dataset(ref)
            fields = {field.name: field for field in dataset.fields}
            missing = sorted(self._used.get(ref, set()) - fields.keys())
            yield replace(dataset, fields=(*fields.values(), *map(Field, missing)))


def inputs_without_edges(definition: Definition) -> list[DatasetRef]:
    """Those that are only read, or that lie behind a gap."""
    linked = {edge.source.dataset for edge in definition.edges if not edge.implied}
    return [ref for ref in definition.inputs if ref not in linked]


def feeds_whole(definition: Definition) -> bool:
    """Whether an edge, an input or a gap concerns its dataset as a whole."""
    edges = (edge for edge in definition.edges if not edge.implied)
    columns = [*(edge.column for edge in edges), *(gap.column for gap in definition.gaps)]
    return None in columns or bool(inputs_without_edges(definition))
