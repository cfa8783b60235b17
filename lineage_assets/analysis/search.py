"""Finds datasets and columns by parts of their names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from lineage_assets.analysis.shapes import WHOLE
from lineage_assets.model.aliases import last_part
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DBT_NAMESPACE, ColumnRef, id_of

COLUMN = "column"
ResultKind = Literal["column"] | DatasetKind
"""What a search can be kept to."""

_MOST_WORDS = 12
_BETWEEN_WORDS = re.compile(r"""[\s./"`\[\]]+""")
_EXACT, _STARTS, _INSIDE, _ELSEWHERE, _DESCRIBED = range(5)


class _Group(NamedTuple):
    """Results of one rank. A column's name is often in thousands of datasets, so they stay together."""

    rank: int
    column: str
    places: Collection[int]


@dataclass(frozen=True)
class Matches:
    """Best first."""

    _datasets: Sequence[Dataset]
    _groups: Sequence[_Group]

    def __len__(self) -> int:
        return sum(len(group.places) for group in self._groups)

    def listed(self, window: slice = WHOLE) -> Iterator[tuple[ColumnRef, Dataset]]:
        start, stop, _ = window.indices(len(self))
        for _, column, places in self._groups:
            if start < len(places) and stop > 0:
                for place in sorted(places)[max(start, 0) : stop]:
                    dataset = self._datasets[place]
                    yield ColumnRef(dataset.ref, column or None), dataset
            start, stop = start - len(places), stop - len(places)

    def to_dict(self, window: slice = WHOLE) -> Json:
        results = [_result(ref, dataset) for ref, dataset in self.listed(window)]
        return {"format_version": FORMAT_VERSION, "results": results}


class SearchIndex:
    """Datasets are numbered with the best connected first, which is the order within a rank."""

    def __init__(self, graph: Graph) -> None:
        datasets = graph.datasets(list(graph.names()))
        degree = dict.fromkeys(datasets, 0)
        for found in graph.dependencies(datasets):
            for ref in (found.source, found.dataset):
                degree[ref] = degree.get(ref, 0) + 1
        self._datasets = sorted(datasets.values(), key=lambda dataset: -degree[dataset.ref])
        self._own = [_own_name(dataset) for dataset in self._datasets]
        self._names = [_all_names(dataset) for dataset in self._datasets]
        self._texts = [(dataset.description or "").casefold() for dataset in self._datasets]
        holders = defaultdict(list)
        for place, dataset in enumerate(self._datasets):
            for field in dataset.fields:
                holders[field.name].append(place)
        self._columns = [(name.casefold(), name, places) for name, places in holders.items() if name]

    def search(self, text: str, kinds: Collection[str]) -> Matches:
        words = [word for word in _BETWEEN_WORDS.split(text.casefold()) if word][:_MOST_WORDS]
        named = {word: {at for at, names in enumerate(self._names) if word in names} for word in words}
        groups = list(self._dataset_groups(words, named, kinds))
        if words and (not kinds or COLUMN in kinds):
            groups += self._column_groups(words, named)
        groups.sort(key=lambda group: (group.rank, len(group.column), group.column))
        return Matches(self._datasets, groups)

    def _dataset_groups(
        self, words: Sequence[str], named: dict[str, set[int]], kinds: Collection[str]
    ) -> Iterable[_Group]:
        places = [at for at, dataset in enumerate(self._datasets) if not kinds or dataset.kind in kinds]
        if not words:
            return [_Group(_EXACT, "", places)]
        ranked, joined = defaultdict(list), "_".join(words)
        by_name = set.intersection(*named.values()).intersection(places)
        for at in by_name:
            ranked[_rank(self._own[at], joined, words[-1])].append(at)
        for word, having in named.items():
            places = [at for at in places if at in having or word in self._texts[at]]
        ranked[_DESCRIBED] = [at for at in places if at not in by_name]
        return [_Group(rank, "", found) for rank, found in ranked.items()]

    def _column_groups(self, words: Sequence[str], named: dict[str, set[int]]) -> Iterator[_Group]:
        """Some word is in the column's name, and each of the others in its dataset's."""
        allowed: dict[tuple[str, ...], set[int]] = {}
        joined = "_".join(words)
        hit = {at for word in named for at, column in enumerate(self._columns) if word in column[0]}
        for folded, name, places in map(self._columns.__getitem__, hit):
            rank = _rank(folded.replace(" ", "_"), joined, words[-1])
            missing = tuple(word for word in named if word not in folded)
            if missing and missing not in allowed:
                allowed[missing] = set.intersection(*(named[word] for word in missing))
            if found := allowed[missing].intersection(places) if missing else places:
                yield _Group(rank, name, found)


@runtime_checkable
class Searchable(Protocol):
    """A graph that keeps its index from one question to the next."""

    def search_index(self) -> SearchIndex: ...


def search(graph: Graph, text: str, kinds: Collection[str] = ()) -> Matches:
    """Every word must occur, in any case. With no words, the datasets are listed."""
    index = graph.search_index() if isinstance(graph, Searchable) else SearchIndex(graph)
    return index.search(text, kinds)


def _rank(name: str, joined: str, last: str) -> int:
    if name in (joined, last):
        return _EXACT
    if name.startswith((joined, last)):
        return _STARTS
    return _INSIDE if last in name else _ELSEWHERE


def _own_name(dataset: Dataset) -> str:
    return last_part(dataset.ref.name).casefold().replace(" ", "_")


def _all_names(dataset: Dataset) -> str:
    """Not dbt's ids, each of which would match the word "model"."""
    aliases = [ref.name for ref in dataset.aliases if ref.namespace != DBT_NAMESPACE]
    return "\n".join((dataset.ref.name, *aliases)).casefold()


def _result(ref: ColumnRef, dataset: Dataset) -> Json:
    described = next((field for field in dataset.fields if field.name == ref.column), dataset)
    return {
        "id": id_of(ref.dataset),
        **column_json(ref),
        "kind": dataset.kind.value,
        "system": dataset.system,
        "description": described.description,
    }
