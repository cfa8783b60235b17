"""Tables can feed each other, but Dagster refuses a code location whose assets do."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def closing_edges(fixed: Mapping[K, Collection[K]], wanted: Mapping[K, Collection[K]]) -> set[tuple[K, K]]:
    """The (child, parent) pairs of `wanted` to leave out, so that it adds no cycle to `fixed`."""
    parents = {
        child: [parent for parent in listed if parent != child]
        for child, listed in {**fixed, **wanted}.items()
    }
    children: defaultdict[K, list[K]] = defaultdict(list)
    for child, listed in parents.items():
        for parent in listed:
            children[parent].append(child)
    tangled = _unsortable(parents).intersection(_unsortable(children))
    kept = {key: [parent for parent in fixed.get(key, ()) if parent in tangled] for key in tangled}
    left_out = {(child, child) for child, listed in wanted.items() if child in listed}
    for child in filter(tangled.__contains__, wanted):
        for parent in filter(tangled.__contains__, parents[child]):
            if _reaches(kept, parent, child):
                left_out.add((child, parent))
            else:
                kept[child].append(parent)
    return left_out


def _unsortable(graph: Mapping[K, Collection[K]]) -> set[K]:
    """Those on a cycle or behind one."""
    sorter, left = TopologicalSorter(graph), set(graph)
    with suppress(CycleError):
        sorter.prepare()
    while ready := sorter.get_ready():
        left.difference_update(ready)
        sorter.done(*ready)
    return left


def _reaches(graph: Mapping[K, Collection[K]], start: K, end: K) -> bool:
    seen, pending = {start}, [start]
    while pending and end not in seen:
        new = [key for key in graph[pending.pop()] if key not in seen]
        seen.update(new)
        pending += new
    return end in seen
