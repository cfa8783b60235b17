"""The pieces that answers are put together from."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from lineage_assets.analysis.blind import consumer_name
from lineage_assets.analysis.shapes import time_json
from lineage_assets.model.aliases import last_part
from lineage_assets.model.graph import Graph, PlacedGap
from lineage_assets.model.names import ColumnRef, DatasetRef, id_of
from lineage_assets.model.wording import clipped, joined, place_text
from lineage_assets.server.chat.parts import Cited, Item, Items, Tone, View

MOST_ITEMS = 25
_MOST_CITED = 200
_LONGEST_CODE = 400


def quoted(refs: Iterable[ColumnRef]) -> str:
    return joined(f"`{ref}`" for ref in refs)


def place(file: str | None, line: int | None) -> str:
    return place_text(file, line) or ""


def item(ref: ColumnRef, detail: str = "", code: str = "", where: str = "") -> Item:
    return Item(str(ref), detail, clipped(code, _LONGEST_CODE), where, Cited.of(ref))


def listed(title: str, items: Iterable[Item], tone: Tone = "plain") -> Iterator[Items]:
    """Nothing, if there are no items."""
    if found := list(dict.fromkeys(items)):
        yield Items(title, tuple(found[:MOST_ITEMS]), tone, max(0, len(found) - MOST_ITEMS))


def gap_items(gaps: Iterable[PlacedGap]) -> Iterator[Item]:
    for gap, dataset, job, file, _ in gaps:
        ref = ColumnRef(consumer_name(dataset, job, file), gap.column)
        yield Item(str(ref), gap.message, "", place(file, gap.line), dataset and Cited.of(ref))


def cited(refs: Iterable[ColumnRef]) -> tuple[Cited, ...]:
    return tuple(dict.fromkeys(map(Cited.of, refs)))[:_MOST_CITED]


def has_namesake(ref: DatasetRef, graph: Graph) -> bool:
    known = graph.find(last_part(ref.name))
    return any(name.name == ref.name and home != ref for name, home in known.items())


def full_name(ref: ColumnRef, graph: Graph) -> str:
    """A name that means `ref` alone when it is typed back."""
    name = id_of(ref.dataset) if has_namesake(ref.dataset, graph) else ref.dataset.name
    return name + str(ref).removeprefix(ref.dataset.name)


def view_of(kind: str, ref: ColumnRef | None, graph: Graph, **more: str | datetime | None) -> View:
    keys = {"view": kind, **more}
    if ref:
        namespace = ref.dataset.namespace if has_namesake(ref.dataset, graph) else None
        keys |= {"dataset": ref.dataset.name, "namespace": namespace, "column": ref.column}
    return {key: one if isinstance(one, str) else time_json(one) for key, one in keys.items() if one}
