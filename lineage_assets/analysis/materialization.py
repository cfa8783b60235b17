"""How one materialization's lineage differs from the one before it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from lineage_assets.analysis.changes import Difference, Kind
from lineage_assets.analysis.comparison import Comparison
from lineage_assets.model.graph import Graph
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef


@dataclass(frozen=True, slots=True)
class Drift:
    lost: tuple[str, ...] = ()
    """Columns that were dropped or renamed."""
    changed: tuple[Difference, ...] = ()
    """Columns whose logic is new."""


def drift(before: Lineage, after: Lineage, asset: DatasetRef, partitions: Iterable[str] = ()) -> Drift:
    """Logic that differs only in the keys of the two `partitions` is the same logic."""
    old, new = MemoryGraph.of(before), MemoryGraph.of(after)
    was, now = old.datasets([old.resolve(asset)]), new.datasets([new.resolve(asset)])
    kept = {field.name.lower() for dataset in now.values() for field in dataset.fields}
    knows = any(dataset.complete for dataset in now.values()) or any(
        writer.creates and writer.columns and not writer.gaps for writer in new.writers(now)
    )
    lost = [
        field.name for dataset in was.values() for field in dataset.fields if field.name.lower() not in kept
    ]
    traced = _traced(old, was) & _traced(new, now)
    keys = sorted(partitions, key=len, reverse=True)
    changed = [
        edit.difference
        for edit in Comparison(old, new).edits()
        if edit.dataset in now
        and edit.difference.kind is Kind.LOGIC
        and edit.difference.column in traced
        and not _differs_by_partition(edit.difference, keys)
    ]
    return Drift(tuple(lost) if knows else (), tuple(changed))


def _traced(graph: Graph, refs: Iterable[DatasetRef]) -> set[str | None]:
    """A run that could not be traced has not changed any logic."""
    writers = graph.writers(list(refs))
    with_logic = {column.name for writer in writers for column in writer.columns if column.logic.fingerprint}
    return {*with_logic, *(edge.column for writer in writers for edge in writer.edges)}


def _differs_by_partition(difference: Difference, keys: list[str]) -> bool:
    was, now = ([step.code for step in steps] for steps in (difference.before, difference.after))
    if was == now:
        return False
    for key in keys:
        was, now = ([code.replace(key, "") for code in side] for side in (was, now))
    return was == now


def missing_reads(own: Lineage, readers: Iterable[Lineage], asset: DatasetRef) -> dict[str, list[ColumnRef]]:
    """The columns that these readers name and the asset does not have, each with those readers."""
    alone = MemoryGraph.of(own)
    dataset = alone.datasets([alone.resolve(asset)]).get(alone.resolve(asset))
    if dataset is None or not dataset.complete:
        return {}
    present = {field.name.lower() for field in dataset.fields}
    missing: dict[str, list[ColumnRef]] = {}
    for lineage in readers:
        graph = MemoryGraph.of(replace(lineage, datasets=(dataset, *lineage.datasets)))
        ref = graph.resolve(asset)
        for reader in graph.readers([ref]):
            named = {read.column for read in reader.reads if read.dataset == ref}
            for column in sorted(name for name in named if name and name.lower() not in present):
                missing.setdefault(column, []).append(ColumnRef(reader.dataset or ref))
    return missing
