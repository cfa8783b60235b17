"""What the parsers know, for Claude to read and for its claims to be checked against."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from lineage_assets.model.aliases import is_table, last_part
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DatasetRef, location_ref, split_name

_WORD = re.compile(r"\w+")
_FILE = re.compile(r"[/\\]|\.(csv|tsv|txt|dat|json|jsonl|xml|parquet|avro|orc|xlsx?|gz|zip)$", re.IGNORECASE)


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def ref_of(name: str) -> DatasetRef:
    """A name as a file gives it."""
    return location_ref(name) if _FILE.search(name) else DatasetRef(".".join(split_name(name)))


class Known:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.datasets = graph.datasets(list(graph.names()))
        self._by_end: defaultdict[str, list[tuple[DatasetRef, Dataset]]] = defaultdict(list)
        for dataset in self.datasets.values():
            for name in (dataset.ref, *dataset.aliases):
                self._by_end[last_part(name.name)].append((name, dataset))

    def find(self, name: str, near: Collection[DatasetRef] = ()) -> DatasetRef | None:
        """The one dataset that has this name, or whose name ends in it. Those `near` the file come first."""
        wanted = ref_of(name)
        folded, named = wanted.name.lower(), self._by_end.get(last_part(wanted.name), ())
        fitting = [(ref, one.ref) for ref, one in named if wanted.namespace in (None, ref.namespace)]
        exact = {home for ref, home in fitting if ref.name.lower() == folded}
        ending = {home for ref, home in fitting if ref.name.lower().endswith(f".{folded}")}
        for found in (exact.intersection(near), ending.intersection(near), exact, ending):
            if found:
                return found.pop() if len(found) == 1 else None
        return None

    def column(self, ref: DatasetRef, name: str) -> str | None:
        fields = self.datasets[ref].fields if ref in self.datasets else ()
        return next((field.name for field in fields if field.name.lower() == name.lower()), None)

    def named_in(self, words: Iterable[str]) -> set[DatasetRef]:
        return {one.ref for word in words for _, one in self._by_end.get(word, ()) if is_table(one.ref)}

    def writers(self, ref: DatasetRef) -> Sequence[Definition]:
        return self.graph.writers([ref])

    def is_header(self, cells: Sequence[str]) -> bool:
        """Whether these are two or more columns of one dataset."""
        having = [self._by_column.get(cell.lower().replace(" ", "_"), set()) for cell in cells if cell]
        return len(having) > 1 and bool(min(having, key=len).intersection(*having))

    def usual_prefixes(self) -> list[str]:
        ends = (last_part(ref.name) for ref in self.datasets if is_table(ref))
        counts = Counter(match[0] for end in ends if (match := re.match(r"[a-z]{1,4}_", end)))
        return sorted(prefix for prefix, count in counts.most_common(12) if count > 2)

    @cached_property
    def _by_column(self) -> dict[str, set[DatasetRef]]:
        found = defaultdict(set)
        for ref, dataset in self.datasets.items():
            for field in dataset.fields:
                found[field.name.lower()].add(ref)
        return dict(found)
