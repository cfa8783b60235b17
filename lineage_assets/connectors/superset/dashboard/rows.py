"""The graph as the rows of the dashboard's tables.

Superset cannot walk a graph, so each subject that can be picked has its own rows. Their number is bounded.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from html import escape
from itertools import pairwise
from typing import NamedTuple

from lineage_assets.analysis.inheritance import column_descriptions
from lineage_assets.analysis.provenance import provenance
from lineage_assets.analysis.reliance import Cause
from lineage_assets.analysis.status import Status, span_text
from lineage_assets.connectors.superset.dashboard.identity import OURS
from lineage_assets.connectors.superset.enrich.quoting import flat
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.definition import EdgeKind, Origin, Subtype
from lineage_assets.model.graph import Graph
from lineage_assets.model.links import page_url
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.wording import minute_text

MOST_HOPS = 60
COLUMNS = {
    "lineage_subjects": ("subject", "kind", "state", "why", "owners", "refreshed", "note", "open"),
    "lineage_flow": ("subject", "source", "target"),
    "lineage_logic": ("subject", "item", "column_name", "meaning", "comes_from", "logic"),
    "lineage_stale": ("subject", "item", "state", "why", "owners"),
    "lineage_dashboards": ("subject", "dashboard", "state", "owners"),
}
"""All are text. In the first table and the last, all but `subject` and `kind` hold HTML."""

_FINE = "no known problem"
_LONGEST_LABEL = 120
_LINE = 11

Row = tuple[str, ...]
_Neighbours = Mapping[ColumnRef, Mapping[ColumnRef, None]]


class _Flow(NamedTuple):
    hops: list[tuple[ColumnRef, ColumnRef]]
    """From the end that is nearer to the subject, to the other."""
    is_cut: bool


def table_rows(
    graph: Graph, status: Status, causes: Mapping[DatasetRef, Sequence[Cause]], explorer: str | None
) -> dict[str, list[Row]]:
    rows: dict[str, dict[Row, None]] = {table: {} for table in COLUMNS}
    for table, row in _Rows(graph, status, causes, explorer).all():
        rows[table][row] = None
    return {table: list(found) for table, found in rows.items()}


class _Rows:
    def __init__(
        self, graph: Graph, status: Status, causes: Mapping[DatasetRef, Sequence[Cause]], explorer: str | None
    ) -> None:
        self._status, self._causes, self._explorer = status, causes, explorer
        self._datasets = graph.datasets(list(status.datasets))
        self._labels = _labels(self._datasets)
        self._short_labels = _shortened(self._labels)
        self._before: defaultdict[ColumnRef, dict[ColumnRef, None]] = defaultdict(dict)
        self._after: defaultdict[ColumnRef, dict[ColumnRef, None]] = defaultdict(dict)
        self._metrics: dict[ColumnRef, None] = {}
        self._untraced: set[DatasetRef] = set()
        self._inferred: set[DatasetRef] = set()
        # Once it has been scanned, the lineage dashboard would otherwise show itself.
        ours = [ref for ref, d in self._datasets.items() if dict(d.properties).get("superset_uuid") in OURS]
        self._hidden = {*ours, *(found.source for found in graph.dependencies(ours))}
        self._read(graph)
        columns = [ColumnRef(ref, f.name) for ref, dataset in self._datasets.items() for f in dataset.fields]
        self._stories, self._meanings = provenance(graph, columns), column_descriptions(graph, columns)
        self._dashboards: defaultdict[ColumnRef, list[DatasetRef]] = defaultdict(list)
        for ref in filter(self._is_dashboard, self._datasets):
            starts = [ColumnRef(ref), *(ColumnRef(ref, f.name) for f in self._datasets[ref].fields)]
            for node in _reached(starts, self._before):
                self._dashboards[node].append(ref)

    def _read(self, graph: Graph) -> None:
        for definition in graph.definitions():
            if (ref := definition.dataset) is None or ref in self._hidden:
                continue
            if definition.gaps:
                self._untraced.add(ref)
            if definition.basis.origin is Origin.INFERRED or any(e.inferred for e in definition.edges):
                self._inferred.add(ref)
            hops = [(ColumnRef(source), ColumnRef(ref)) for source in definition.inputs]
            for edge in definition.edges:
                if edge.column is not None and edge.subtype.kind is not EdgeKind.ROWS:
                    hops.append((ColumnRef(*edge.source[:2]), ColumnRef(ref, edge.column)))
                    if edge.subtype is Subtype.AGGREGATION and self._datasets[ref].kind is DatasetKind.CHART:
                        self._metrics[ColumnRef(ref, edge.column)] = None
            for source, target in hops:
                self._before[target][source] = None
                if source.column or not target.column:  # A table's own flow stays one of tables.
                    self._after[source][target] = None
        for ref, dataset in self._datasets.items():
            self._metrics |= {ColumnRef(ref, f.name): None for f in dataset.fields if f.type == "metric"}

    def all(self) -> Iterator[tuple[str, Row]]:
        for subject in (*map(ColumnRef, self._datasets), *self._metrics):
            if subject.dataset in self._hidden:
                continue
            name = self._label(subject, self._labels)
            flows = {"upstream": _flow(subject, self._before), "downstream": _flow(subject, self._after)}
            yield "lineage_subjects", (name, self._kind(subject), *self._about(subject, flows))
            hops = [*((far, near) for near, far in flows["upstream"].hops), *flows["downstream"].hops]
            for hop in _acyclic([(self._node(a, subject), self._node(b, subject)) for a, b in hops]):
                yield "lineage_flow", (name, *hop)
            for column in self._explained(subject, flows["upstream"]):
                yield "lineage_logic", (name, *self._logic(column))
            near = [far.dataset for flow in flows.values() for _, far in flow.hops]
            roots = [cause.dataset for cause in self._causes.get(subject.dataset, ())]
            stale = [ref for ref in dict.fromkeys((*roots, subject.dataset, *near)) if ref in self._causes]
            for ref in stale or [subject.dataset]:  # An empty chart would look like a fault.
                cells = self._labels[ref], self._state(ref), self._why(ref), self._owners(ref)
                yield "lineage_stale", (name, *cells)
            for ref in self._dashboards[subject]:
                link = _anchor(self._datasets[ref].url, self._labels[ref])
                yield "lineage_dashboards", (name, link, _html(self._state(ref)), _html(self._owners(ref)))

    def _about(self, subject: ColumnRef, flows: Mapping[str, _Flow]) -> Row:
        ref, dataset = subject.dataset, self._datasets[subject.dataset]
        built = self._status.last_built.get(ref)
        refreshed = minute_text(built) if built else "" if dataset.system == "superset" else "none recorded"
        if dataset.max_age is not None:
            refreshed += f", SLA {span_text(dataset.max_age)}"
        notes = [f"Only the nearest {MOST_HOPS} hops {way} are drawn." for way in flows if flows[way].is_cut]
        near = {ref, *(far.dataset for flow in flows.values() for _, far in flow.hops)}
        for marked, note in ((self._untraced, "Not fully traced"), (self._inferred, "Partly inferred")):
            if names := sorted(self._labels[one] for one in near & marked):
                notes.append(f"{note}: {', '.join(names[:3])}" + (" and more." if names[3:] else "."))
        links = [_anchor(dataset.url, "its page")] if _is_web(dataset.url) else []
        if self._explorer:
            links.append(_anchor(page_url(self._explorer, *subject[:2]), "explorer"))
        texts = self._state(ref), self._why(ref), self._owners(ref), refreshed, " ".join(notes)
        return *map(_html, texts), f"<span>{' · '.join(links)}</span>"

    def _explained(self, subject: ColumnRef, upstream: _Flow) -> list[ColumnRef]:
        """A metric's way, a dashboard's charts' columns, or a dataset's own."""
        if subject.column:
            return [subject, *(far for _, far in upstream.hops if far.column)]
        charts = [
            one for one in self._before[subject] if self._datasets[one.dataset].kind is DatasetKind.CHART
        ]
        shown = charts or [subject]
        return [ColumnRef(one.dataset, f.name) for one in shown for f in self._datasets[one.dataset].fields]

    def _logic(self, column: ColumnRef) -> Row:
        story, meaning = self._stories.get(column), self._meanings.get(column)
        return (
            self._labels[column.dataset],
            flat(column.column or ""),
            flat(meaning.text) if meaning else "",
            flat(story.sentence(logic=False)) if story else "Nothing is known to write it.",
            flat("; ".join(story.steps)) if story else "",
        )

    def _is_dashboard(self, ref: DatasetRef) -> bool:
        return self._datasets[ref].kind is DatasetKind.DASHBOARD

    def _kind(self, subject: ColumnRef) -> str:
        return "metric" if subject.column else _kind(self._datasets[subject.dataset])

    def _label(self, node: ColumnRef, labels: Mapping[DatasetRef, str]) -> str:
        is_whole = node.column is None or self._is_dashboard(node.dataset)
        return ("" if is_whole else f"{_inert(node.column or '')} in ") + labels[node.dataset]

    def _node(self, node: ColumnRef, subject: ColumnRef) -> str:
        marks = "▶ " * (node == subject) + "⚠ " * (node.dataset in self._causes)
        return _wrapped(marks + self._label(node, self._short_labels))

    def _state(self, ref: DatasetRef) -> str:
        first = next(iter(self._causes.get(ref, ())), None)
        if first is None:
            return _FINE
        return "⚠\u00a0" + (first.state.replace("_", " ") if first.dataset == ref else "stale")

    def _why(self, ref: DatasetRef) -> str:
        causes = self._causes.get(ref, ())
        told = (c.problem if c.dataset == ref else f"{self._labels[c.dataset]}: {c.problem}" for c in causes)
        return flat("; ".join(told))

    def _owners(self, ref: DatasetRef) -> str:
        return flat(", ".join(self._datasets[ref].owners))


def _kind(dataset: Dataset) -> str:
    if dataset.system == "superset":
        return dict(dataset.properties).get("superset_type", "query")
    return "table" if dataset.kind is DatasetKind.VIEW else dataset.kind.replace("_", " ")


def _labels(datasets: Mapping[DatasetRef, Dataset]) -> dict[DatasetRef, str]:
    """The shortest of its title, its name and its place that no other has."""
    labels = {}
    for ref, dataset in datasets.items():
        title = dict(dataset.properties).get("superset_title")
        labels[ref] = f"{_inert(title)} ({_kind(dataset)})" if title else _inert(ref.name)
    for longer in ("{name}", "{name} at {namespace}", "{name} #{number}"):
        uses = Counter(labels.values())
        for number, ref in enumerate(labels):
            if uses[labels[ref]] > 1:
                place = _inert(ref.namespace or "an unknown place")
                labels[ref] = longer.format(name=_inert(ref.name), namespace=place, number=number)
    return labels


def _shortened(labels: Mapping[DatasetRef, str]) -> dict[DatasetRef, str]:
    """A flow has little room, so a table or file goes by its last part where no other has that."""
    short = {
        ref: text.rpartition("." if is_table(ref) else "/")[2] if text == ref.name else text
        for ref, text in labels.items()
    }
    uses = Counter(short.values())
    return {ref: text if text and uses[text] == 1 else labels[ref] for ref, text in short.items()}


def _wrapped(label: str) -> str:
    """To fit a flow of ten levels. No character is lost, so two labels never become one."""
    lines = [""]
    for word in re.split(r"(?<=[\w)][ _./])", label):
        if lines[-1] and len(lines[-1]) + len(word.rstrip()) > _LINE:
            lines.append("")
        lines[-1] += word
    return "\n\n\n".join(lines)  # Superset gives a label's line a third of the height that it needs.


def _flow(subject: ColumnRef, neighbours: _Neighbours) -> _Flow:
    hops: list[tuple[ColumnRef, ColumnRef]] = []
    queue, seen = [subject], {subject}
    for near in queue:
        for far in neighbours.get(near, ()):
            if len(hops) == MOST_HOPS:
                return _Flow(hops, True)
            hops.append((near, far))
            if far not in seen:
                seen.add(far)
                queue.append(far)
    return _Flow(hops, False)


def _acyclic(drawn: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """A Sankey chart refuses a cycle, so each loses the hop that came last."""
    hops = list(dict.fromkeys(drawn))
    while True:
        sorter: TopologicalSorter[str] = TopologicalSorter()
        for source, target in hops:
            sorter.add(target, source)
        try:
            sorter.prepare()
        except CycleError as error:
            del hops[max(map(hops.index, pairwise(error.args[1])))]
        else:
            return hops


def _reached(starts: list[ColumnRef], neighbours: _Neighbours) -> set[ColumnRef]:
    seen = set(starts)
    for near in starts:
        fresh = [far for far in neighbours.get(near, ()) if far not in seen]
        seen.update(fresh)
        starts += fresh
    return seen


def _inert(name: str) -> str:
    """A chart's tooltip takes a name as HTML, and its label as it is. Only a tag's start can harm either."""
    return flat(name, _LONGEST_LABEL).replace("<", "\u2039")


def _html(text: str) -> str:
    """A table shows a cell as HTML only if it looks like some."""
    return f"<span>{escape(text)}</span>"


def _is_web(url: str | None) -> bool:
    return (url or "").lower().startswith(("http://", "https://"))


def _anchor(url: str | None, text: str) -> str:
    if not _is_web(url):
        return _html(text)
    return f'<a href="{escape(url or "")}" target="_blank">{escape(text)}</a>'
