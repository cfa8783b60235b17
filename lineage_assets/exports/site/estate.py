"""All that the pages say, asked of the graph once for all of them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from lineage_assets.analysis.documents import Linked, Mention
from lineage_assets.analysis.inheritance import column_descriptions
from lineage_assets.analysis.provenance import provenance
from lineage_assets.analysis.status import status
from lineage_assets.exports.site import markup
from lineage_assets.exports.site.addresses import addresses
from lineage_assets.model.definition import Definition, Origin
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef

T = TypeVar("T")
K = TypeVar("K")
Neighbours = Mapping[DatasetRef, bool]
"""In order, each with whether every link to it is only inferred."""

# Without a bound, a chain of n steps would be walked n times.
_MOST_EDGES = 300


class Estate:
    def __init__(self, graph: Graph, documents: Sequence[Linked], drafts: Mapping[ColumnRef, str]) -> None:
        self.graph, self.documents, self.drafts = graph, documents, drafts
        self.datasets = graph.datasets(list(graph.names()))
        self.addresses = addresses(self.datasets)
        self.jobs = {job.name: job for job in graph.jobs()}
        definitions = list(graph.definitions())
        self.writers = _grouped((d.dataset, d) for d in definitions)
        self.readers: Mapping[DatasetRef, list[Definition]] = _grouped(
            (ref, d) for d in definitions for ref in d.inputs if ref != d.dataset
        )
        self.inputs, self.consumers = _neighbours(definitions)
        columns = [ColumnRef(ref, f.name) for ref, one in self.datasets.items() for f in one.fields]
        self.descriptions = column_descriptions(graph, columns, drafts)
        self.origins = provenance(graph, columns, _MOST_EDGES)
        self.status = status(graph, _last_event(graph, list(self.datasets)))
        self.problems = _grouped((problem.dataset, problem) for problem in self.status.problems)
        self.stale = {stale.dataset: stale.causes for stale in self.status.stale}
        self.mentions: Mapping[DatasetRef | None, list[tuple[Linked, Mention]]] = _grouped(
            (mention.dataset, (linked, mention)) for linked in documents for mention in linked.mentions
        )
        self._namesakes = Counter(ref.name for ref in self.datasets)

    def link(self, ref: DatasetRef, column: str | None = None, up: str = "../") -> str:
        """`up` leads from the linking page to the root of the site."""
        label = markup.code(str(ColumnRef(ref, column))) or "(no name)"
        if self._namesakes[ref.name] > 1 and ref.namespace:
            label += f" in {markup.code(ref.namespace)}"
        return markup.link(label, up + self.addresses[ref]) if ref in self.addresses else label


def _last_event(graph: Graph, refs: Sequence[DatasetRef]) -> datetime:
    """Stands for the present, so that the clock changes no page."""
    times = [run.at for run in graph.last_runs(refs)] + [check.at for check in graph.last_checks(refs)]
    return max(times, default=datetime.fromtimestamp(0, UTC))


def _neighbours(definitions: Iterable[Definition]) -> list[Mapping[DatasetRef, Neighbours]]:
    """The inputs of each dataset, and its consumers."""
    guessed: dict[tuple[DatasetRef, DatasetRef], bool] = {}
    for definition in definitions:
        edges, target = definition.edges, definition.dataset
        doubted = {e.source.dataset for e in edges} - {e.source.dataset for e in edges if not e.inferred}
        for source in definition.inputs:
            if target and source != target:
                is_guess = source in doubted or definition.basis.origin is Origin.INFERRED
                guessed[source, target] = is_guess and guessed.get((source, target), True)
    inputs: defaultdict[DatasetRef, dict[DatasetRef, bool]] = defaultdict(dict)
    consumers: defaultdict[DatasetRef, dict[DatasetRef, bool]] = defaultdict(dict)
    for source, target in sorted(guessed, key=lambda pair: (pair[0].sort_key, pair[1].sort_key)):
        inputs[target][source] = consumers[source][target] = guessed[source, target]
    return [inputs, consumers]


def _grouped(pairs: Iterable[tuple[K, T]]) -> dict[K, list[T]]:
    found = defaultdict(list)
    for key, item in pairs:
        found[key].append(item)
    return dict(found)
