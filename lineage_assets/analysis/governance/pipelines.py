"""The pipelines of a graph, and which of them have no column lineage at all."""

from collections import defaultdict
from collections.abc import Mapping

from lineage_assets.analysis.governance.spots import is_vague
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Basis, Definition
from lineage_assets.model.graph import Graph, Link
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.notice import Casualty
from lineage_assets.model.wording import place_text


def pipelines(graph: Graph) -> dict[str, Casualty | None]:
    """Each job that writes something or could not be read, by name, with what its owner should hear."""
    datasets = graph.datasets(list(graph.names()))
    owners = {job.name: job.owners for job in graph.jobs()}
    by_job: defaultdict[str, list[Definition]] = defaultdict(list)
    for one in graph.definitions():
        if (one.dataset or one.gaps) and (name := one.job or one.file or (one.dataset and one.dataset.name)):
            by_job[name].append(one)
    found: dict[str, Casualty | None] = {}
    for name, definitions in by_job.items():
        reasons, first = [_lack(one, datasets) for one in definitions], definitions[0]
        of_outputs = (owner for one in definitions if one.dataset for owner in datasets[one.dataset].owners)
        people = owners.get(name) or tuple(dict.fromkeys(of_outputs))
        place = place_text(first.file, first.line)
        found[name] = Casualty(name, reasons[0], people, place) if all(reasons) else None
    written = {one.dataset for definitions in by_job.values() for one in definitions}
    for run in graph.last_runs([ref for ref in datasets if ref not in written]):
        if run.job:  # One with no job only says when a source or a document was last updated.
            owned_by = datasets[run.dataset].owners
            found.setdefault(run.job, Casualty(run.job, "it ran, and reported none", owned_by))
    return found


def _lack(definition: Definition, datasets: Mapping[DatasetRef, Dataset]) -> str:
    """Empty if it traces some column, or has nothing to trace, as a table of constants has not."""
    if definition.basis is Basis.INFERRED:
        return "its lineage is only a guess, which `lineage review` can accept"
    if any(edge.column and edge.source.column and not edge.inferred for edge in definition.edges):
        return ""
    if definition.gaps:
        return definition.gaps[0].message
    ref, origin = definition.dataset, definition.basis.origin
    vague = ref and any(is_vague(Link(e, ref, None, origin, None), datasets) for e in definition.edges)
    return "only the tables that it reads are known, not their columns" if vague else ""
