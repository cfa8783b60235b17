"""A column that is only a copy means what its source means, and so takes its description."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_assets.model.definition import EdgeKind, Origin, Subtype
from lineage_assets.model.graph import Graph, Link
from lineage_assets.model.names import ColumnRef, DatasetRef


class Described(NamedTuple):
    text: str
    source: ColumnRef
    """The column that was given this description: itself, or one upstream."""


def column_descriptions(
    graph: Graph, columns: Collection[ColumnRef], drafts: Mapping[ColumnRef, str] | None = None
) -> dict[ColumnRef, Described]:
    """Each column's own description or draft, else the nearest upstream through unchanged copies.

    Nothing is inherited through a guess or a gap, or by a union whose branches are not described alike.
    """
    found: dict[ColumnRef, Described] = {}
    copied: dict[ColumnRef, Sequence[ColumnRef]] = {}
    texts: dict[DatasetRef, dict[str | None, str]] = {}
    level, seen = list(columns), set(columns)
    while level:
        for ref, dataset in graph.datasets({column.dataset for column in level} - texts.keys()).items():
            texts[ref] = {field.name: (field.description or "").strip() for field in dataset.fields}
        for column in level:
            if text := texts.get(column.dataset, {}).get(column.column) or (drafts or {}).get(column):
                found[column] = Described(text, column)
        new = dict(copies(graph, [column for column in level if column not in found]))
        copied |= new
        level = list(dict.fromkeys(s for sources in new.values() for s in sources if s not in seen))
        seen.update(level)
    _hand_down(found, copied)
    return {column: found[column] for column in columns if column in found}


def copies(graph: Graph, columns: Sequence[ColumnRef]) -> Iterator[tuple[ColumnRef, list[ColumnRef]]]:
    """Those that are unchanged copies, each with what it copies."""
    links: defaultdict[ColumnRef, list[Link]] = defaultdict(list)
    for link in graph.links_into(columns):
        links[link.target].append(link)
    gaps = {(placed.dataset, placed.gap.column) for placed in graph.gaps_in({c.dataset for c in links})}
    for column, into in links.items():
        values = [link for link in into if link.edge.subtype.kind is EdgeKind.VALUE]
        if all(map(_is_copy, values)) and gaps.isdisjoint((column[:2], (column.dataset, None))):
            yield column, list(dict.fromkeys(v.edge.source for v in values if v.edge.source != column))


def _is_copy(link: Link) -> bool:
    edge = link.edge
    sure = not edge.inferred and link.origin is not Origin.INFERRED
    return sure and edge.subtype is Subtype.IDENTITY and not edge.path and not edge.source.path


def _hand_down(found: dict[ColumnRef, Described], copied: Mapping[ColumnRef, Sequence[ColumnRef]]) -> None:
    heirs: defaultdict[ColumnRef, list[ColumnRef]] = defaultdict(list)
    for column, sources in copied.items():
        for source in sources:
            heirs[source].append(column)
    waiting = {column: len(sources) for column, sources in copied.items()}
    ready = list(found)
    while ready:
        for heir in heirs[ready.pop()]:
            waiting[heir] -= 1
            if not waiting[heir] and len({found[source].text for source in copied[heir]}) == 1:
                found[heir] = found[copied[heir][0]]
                ready.append(heir)
