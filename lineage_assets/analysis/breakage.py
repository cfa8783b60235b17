"""What fails now that a column or dataset is gone. `impact` asks the same before the event."""

import re
from collections.abc import Iterator, Mapping, Sequence

from lineage_assets.analysis.affected import Affected, Effect
from lineage_assets.analysis.blind import consumer_name
from lineage_assets.analysis.impact import Change, impact
from lineage_assets.analysis.spread import blocked_by
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.notice import Casualty
from lineage_assets.model.wording import place_text

_LOGGED_QUERY = "query:"


def casualties(graph: Graph, gone: ColumnRef, job_owners: Mapping[str, Sequence[str]]) -> list[Casualty]:
    """The readers that fail, and then all that is built from them. Empty if nothing still reads it."""
    failing: dict[DatasetRef, Affected] = {}
    for item in (*_refused(graph, gone), *impact(graph, gone, Change.DROP).affected):
        # A query that someone once ran is no sign that it will be run again.
        is_past = item.ref.dataset.namespace == "query" and (item.job or "").startswith(_LOGGED_QUERY)
        if item.effect is Effect.FAILS and item.ref.dataset != gone.dataset and not is_past:
            failing.setdefault(item.ref.dataset, item)
    after = {ref: via for ref, via in blocked_by(graph, failing).items() if ref != gone.dataset}
    datasets = graph.summaries([*failing, *after])
    owners = {ref: list(datasets[ref].owners) if ref in datasets else [] for ref in (*failing, *after)}
    jobs = [(ref, item.job) for ref, item in failing.items()]
    for ref, job in (*jobs, *((found.dataset, found.job) for found in graph.dependencies(after))):
        owners[ref] += job_owners.get(job or "", ())
    told = {ref: (item.reason, place_text(item.file, item.line)) for ref, item in failing.items()}
    told |= {ref: (f"is built from {via.name}", None) for ref, via in after.items()}
    return [
        Casualty(ref.name, reason, tuple(dict.fromkeys(owners[ref])), place)
        for ref, (reason, place) in told.items()
    ]


def _refused(graph: Graph, gone: ColumnRef) -> Iterator[Affected]:
    """Code that was read again under the new schema has no edge from the column, only a fault."""
    if gone.column is None:
        return
    named = re.compile(rf"no column (\S+\.)?{re.escape(gone.column)}(?= in |\.$)", re.IGNORECASE)
    for gap, dataset, job, file, _ in graph.gaps_after([gone.dataset]):
        if gap.invalid and gone.dataset in gap.sources and named.search(gap.message):
            ref = ColumnRef(consumer_name(dataset, job, file))
            yield Affected(ref, Effect.FAILS, f"names {gone}", gone, job, file, gap.line)
