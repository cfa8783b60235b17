"""The columns that nothing in the graph uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lineage_assets.analysis.blind import BlindSpots
from lineage_assets.analysis.selection import SHOWN_ONLY
from lineage_assets.analysis.spread import is_table_level
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef


class UnusedColumn(NamedTuple):
    ref: ColumnRef
    certain: bool
    """False where a gap or a table-level hop may hide a use."""
    reason: str
    owners: tuple[str, ...]


@dataclass(frozen=True)
class Unused:
    columns: tuple[UnusedColumn, ...]

    def to_dict(self) -> Json:
        columns = [
            {**column_json(c.ref), "certain": c.certain, "reason": c.reason, "owners": list(c.owners)}
            for c in self.columns
        ]
        return {"format_version": FORMAT_VERSION, "unused": columns}


def unused(graph: Graph, subject: ColumnRef | None = None) -> Unused:
    """A column is used if other code names it, or if it reaches another dataset, as through a star.

    People use what a chart or a dashboard shows.
    """
    refs = [subject.dataset] if subject else sorted(graph.names(), key=lambda ref: ref.sort_key)
    datasets = graph.datasets(refs)
    columns = [
        ColumnRef(ref, field.name) for ref in refs if ref in datasets for field in datasets[ref].fields
    ]
    if subject and subject.column:
        columns = [subject._replace(path=())]
    used = {
        link.edge.source[:2] for link in graph.links_from(columns) if link.target[:2] != link.edge.source[:2]
    }
    used.update(read.source[:2] for read in graph.reads_of(columns) if read.dataset != read.source.dataset)
    read = {found.source for found in graph.dependents(refs) if found.source != found.dataset}
    doubts = _doubts(graph, refs)
    found = []
    for column in columns:
        ref = column.dataset
        if column[:2] not in used and datasets[ref].kind not in SHOWN_ONLY:
            plain = "no reader of its dataset uses it" if ref in read else "nothing reads its dataset"
            found.append(
                UnusedColumn(column, ref not in doubts, doubts.get(ref, plain), datasets[ref].owners)
            )
    return Unused(tuple(found))


def _doubts(graph: Graph, refs: Sequence[DatasetRef]) -> dict[DatasetRef, str]:
    users: dict[DatasetRef, str] = {}
    for link in graph.links_from([ColumnRef(ref) for ref in refs]):
        if is_table_level(link):
            users.setdefault(link.edge.source.dataset, link.dataset.name)
    gaps = graph.gaps_after(refs)
    for placed in gaps:
        for source in placed.gap.sources:
            users.setdefault(source, placed.dataset.name if placed.dataset else placed.file or "a query")
    for found in graph.dependencies({p.dataset for p in gaps if p.dataset and not p.gap.sources}):
        users.setdefault(found.source, found.dataset.name)
    blind = BlindSpots(graph)
    for ref in refs:
        for _, placed in blind.over([ref]):
            users.setdefault(ref, placed.dataset.name if placed.dataset else placed.file or "a query")
            break
    return {ref: f"{user} may use it, but is not traced by column" for ref, user in users.items()}
