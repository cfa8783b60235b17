"""Which gaps could hide a use of a dataset."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property

from lineage_assets.model.definition import GapKind
from lineage_assets.model.graph import Graph, PlacedGap
from lineage_assets.model.names import DatasetRef

_WORD = re.compile(r"\w+")
_NAMES_ITS_TABLES = (GapKind.UNKNOWN_SCHEMA, GapKind.AMBIGUOUS_COLUMN)


class BlindSpots:
    """Code that could not be read, and so may use tables that the graph does not give it."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def over(self, refs: Collection[DatasetRef]) -> Iterator[tuple[DatasetRef, PlacedGap]]:
        """Each blind spot that may use one of these, with the first such dataset."""
        if not refs or not self._spots:
            return
        names = [(ref, set(_WORD.findall(re.split(r"[./]", ref.name)[-1].lower()))) for ref in refs]
        for placed, words in self._spots:
            for ref, name in names:
                if ref != placed.dataset and (words is None or name <= words):
                    yield ref, placed
                    break

    @cached_property
    def _spots(self) -> list[tuple[PlacedGap, set[str] | None]]:
        spots = self._graph.blind_spots()
        return [(spot, _words(spot)) for spot in spots if spot.gap.kind not in _NAMES_ITS_TABLES]


def _words(spot: PlacedGap) -> set[str] | None:
    """Static code cannot use a table that it never mentions. None: it may use any."""
    if spot.gap.kind is GapKind.DYNAMIC_SQL:
        return None
    if not spot.code and spot.gap.kind in (GapKind.UNPARSED, GapKind.LIMIT):
        return None
    return set(_WORD.findall(spot.code.lower()))


def consumer_name(dataset: DatasetRef | None, job: str | None, file: str | None) -> DatasetRef:
    """A query that writes nothing can still break, so it goes by its job or file."""
    return dataset or DatasetRef(job or file or "a query", "query")
