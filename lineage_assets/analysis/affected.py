"""Something that a change reaches, and how."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from lineage_assets.analysis.shapes import place_json
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.document import Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef

MAX_PATH = 32


class Effect(StrEnum):
    FAILS = "fails"
    CHANGES = "changes"
    UNKNOWN = "unknown"


class Affected(NamedTuple):
    ref: ColumnRef
    """With no column, the dataset as a whole."""
    effect: Effect
    reason: str
    via: ColumnRef
    """The hop before it on a shortest path from the change."""
    job: str | None = None
    file: str | None = None
    line: int | None = None
    inferred: bool = False
    """Its path from the change holds a guess that nobody has accepted."""
    spreads: bool = True
    """Its data is hit, and so is whatever uses it. Otherwise only its code or its schema is."""


@dataclass(frozen=True)
class Reach:
    """All that one change reaches, nearest first."""

    affected: tuple[Affected, ...]
    datasets: Mapping[DatasetRef, Dataset]

    @classmethod
    def of(cls, graph: Graph, affected: Iterable[Affected], also: Collection[DatasetRef] = ()) -> "Reach":
        found = tuple(_after_guesses(affected))
        return cls(found, graph.summaries({*also, *(item.ref.dataset for item in found)}))

    def owners(self, ref: DatasetRef) -> tuple[str, ...]:
        return self.datasets[ref].owners if ref in self.datasets else ()

    def path(self, item: Affected) -> Sequence[str]:
        """From the change to the item. A very long one keeps its start and its end."""
        paths, pending = self._paths
        while item.ref not in paths:  # Only as far as is asked, since a page is the first of thousands.
            ref, _, _, via, *_ = next(pending)
            path = (*(paths.get(via) or (str(via),)), str(ref))
            paths[ref] = path if len(path) <= MAX_PATH else (*path[:2], "...", *path[3 - MAX_PATH :])
        return paths[item.ref]

    @cached_property
    def _paths(self) -> tuple[dict[ColumnRef, tuple[str, ...]], Iterator[Affected]]:
        return {}, iter(self.affected)

    def to_list(self) -> list[Json]:
        return [self.item_json(item) for item in self.affected]

    def item_json(self, item: Affected) -> Json:
        return {
            **column_json(item.ref),
            "effect": item.effect.value,
            "reason": item.reason,
            "owners": list(self.owners(item.ref.dataset)),
            "via": column_json(item.via),
            "trail": list(self.path(item)),
            "inferred": item.inferred,
            "job": item.job,
            "place": place_json(item.file, item.line),
        }


def _after_guesses(affected: Iterable[Affected]) -> Iterator[Affected]:
    guessed: set[ColumnRef] = set()
    for item in affected:
        if item.inferred or (guessed and item.via in guessed):
            guessed.add(item.ref)
            yield item._replace(inferred=True)
        else:
            yield item
