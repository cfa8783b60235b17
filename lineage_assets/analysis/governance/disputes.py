"""Where the source that is not believed gives other inputs, as when a view was edited in the database."""

from collections.abc import Collection

from lineage_assets.model.graph import Disagreement, Graph
from lineage_assets.model.names import ColumnRef, DatasetRef


def disputes(graph: Graph, refs: Collection[DatasetRef]) -> list[Disagreement]:
    wanted = set(refs)
    return [one for one in graph.disagreements() if one.dataset in wanted]


def disputed(one: Disagreement) -> str:
    what = f"{one.dataset.name}{f'.{one.column}' if one.column else ''}" if one.dataset else one.job
    ours, theirs = (", ".join(map(str, refs)) or "no input" for refs in (one.inputs, one.other_inputs))
    return f"{one.source} makes {what} from {ours}, but {one.other_source} from {theirs}"


def folded(ref: ColumnRef) -> tuple[DatasetRef, str]:
    """A disagreement keeps each source's own spelling of a column."""
    return ref.dataset, (ref.column or "").lower()
