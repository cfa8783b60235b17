"""The readers that a check cannot see, since only the store knows them: Dagster assets, charts, tasks."""

from collections.abc import Iterable, Iterator

from lineage_assets.analysis.affected import Affected, Effect
from lineage_assets.analysis.check import Check
from lineage_assets.analysis.impact import impact
from lineage_assets.model.aliases import last_part
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef


def outside_readers(found: Check, base: Graph, stored: Graph) -> Iterator[tuple[ColumnRef, Affected]]:
    """Each column or dataset that the change takes away, with each direct reader that the base lacks."""
    edits = [finding.edit for finding in found.findings if finding.edit.difference.kind.takes_away]
    if not edits:
        return
    checked = set(_stored_as(stored, (one.dataset for one in base.definitions() if one.dataset)))
    for edit in edits:
        gone = ColumnRef(edit.dataset, edit.difference.old_name)
        readers: dict[DatasetRef, Affected] = {}
        for subject in _subjects(stored, gone):
            for item in impact(stored, subject).reach.affected:
                if item.via.dataset == subject.dataset and item.effect is not Effect.UNKNOWN:
                    readers.setdefault(item.ref.dataset, item)
        yield from ((gone, item) for dataset, item in readers.items() if dataset not in checked)


def _subjects(stored: Graph, gone: ColumnRef) -> Iterator[ColumnRef]:
    for ref, dataset in stored.datasets(set(_stored_as(stored, [gone.dataset]))).items():
        if gone.column is None:
            yield ColumnRef(ref)
        else:
            names = (field.name for field in dataset.fields)
            yield from (ColumnRef(ref, name) for name in names if name.lower() == gone.column.lower())


def _stored_as(stored: Graph, refs: Iterable[DatasetRef]) -> Iterator[DatasetRef]:
    """A check knows no namespaces, and may know a table by the end of its name only."""
    for ref in refs:
        end = f".{ref.name}".lower()
        for name, dataset in stored.find(last_part(ref.name)).items():
            if f".{name.name}".lower().endswith(end):
                yield dataset
