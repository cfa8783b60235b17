"""The readers that a check cannot see, since only the store knows them: Dagster assets, charts, tasks."""

from collections.abc import Iterable, Iterator

from lineage_assets.analysis.affected import Affected, Effect
from lineage_assets.analysis.check import Check
from lineage_assets.analysis.impact import impact
from lineage_assets.model.aliases import last_part
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef


def outside_readers(
    found: Check, base: Graph, head: Graph, stored: Graph
) -> Iterator[tuple[ColumnRef, Affected]]:
    """Each column or dataset that the change takes away, with each direct reader that the base lacks."""
    checked = set(_stored_as(stored, (one.dataset for one in base.definitions() if one.dataset)))
    for gone in dict.fromkeys(_taken_away(found, head)):
        readers: dict[DatasetRef, Affected] = {}
        for subject in _subjects(stored, gone):
            for item in impact(stored, subject).reach.affected:
                if item.via.dataset == subject.dataset and item.effect is not Effect.UNKNOWN:
                    readers.setdefault(item.ref.dataset, item)
        yield from ((gone, item) for dataset, item in readers.items() if dataset not in checked)


def _taken_away(found: Check, head: Graph) -> Iterator[ColumnRef]:
    """What was edited away, and what is lost with it behind a star."""
    for finding in found.findings:
        if finding.edit.difference.kind.takes_away:
            yield ColumnRef(finding.edit.dataset, finding.edit.difference.old_name)
            reached = [item.ref for item in finding.reach.affected if item.effect is Effect.CHANGES]
            after = head.datasets({ref.dataset for ref in reached})
            left = {ColumnRef(ref, field.name) for ref, dataset in after.items() for field in dataset.fields}
            yield from (ref for ref in reached if ref.column and not ref.path and ref not in left)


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
