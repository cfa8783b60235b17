"""What we have to say of each dataset, column, metric and chart. The same facts give the same text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lineage_assets.analysis.inheritance import column_descriptions
from lineage_assets.analysis.provenance import provenance
from lineage_assets.analysis.reliance import Cause
from lineage_assets.analysis.status import Status, span_text
from lineage_assets.connectors.superset.enrich.quoting import code, flat, prose
from lineage_assets.model.dataset import CheckResult, DatasetKind, Outcome
from lineage_assets.model.definition import Subtype
from lineage_assets.model.graph import Graph
from lineage_assets.model.links import page_url
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.wording import minute_text

_MOST = 5
_LONGEST_PROBLEM = 200
_RESULTS = {Outcome.FAILURE: "failed", Outcome.WARNING: "warned", Outcome.SUCCESS: "passed"}


@dataclass(frozen=True, slots=True)
class Context:
    """Our parts of one dataset."""

    description: str | None = None
    warning: str | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    """For its columns and metrics, by their names in the graph."""
    owners: tuple[str, ...] = ()


class Texts:
    def __init__(
        self,
        graph: Graph,
        status: Status,
        causes: Mapping[DatasetRef, Sequence[Cause]],
        explorer: str | None,
    ) -> None:
        self._graph, self._status, self._causes, self._explorer = graph, status, causes, explorer

    def warning(self, ref: DatasetRef) -> str | None:
        causes = self._causes.get(ref)
        if not causes:
            return None
        lines = [
            f"- {code(c.dataset.name)}: {prose(flat(c.problem, _LONGEST_PROBLEM))}" for c in causes[:_MOST]
        ]
        lines += [f"- and {len(causes) - _MOST} more"] * (len(causes) > _MOST)
        parts = ["⚠ Stale or broken data feeds this:", "\n".join(lines)]
        if self._explorer:
            parts.append(f"[See its lineage]({page_url(self._explorer, ref)})")
        return "\n\n".join(parts)

    def contexts(self, refs: Collection[DatasetRef]) -> dict[DatasetRef, Context]:
        inputs = self._inputs(refs)
        # A virtual dataset reads its own query, which reads the tables.
        queries = self._inputs({one for ref in refs for one in inputs[ref] if one.namespace == ref.namespace})
        tables = {
            ref: list(dict.fromkeys(table for one in inputs[ref] for table in queries.get(one, [one])))
            for ref in refs
        }
        untraced = {placed.dataset for placed in self._graph.gaps_in([*refs, *queries])}
        checks: defaultdict[DatasetRef, list[CheckResult]] = defaultdict(list)
        for check in self._graph.last_checks({table for listed in tables.values() for table in listed}):
            checks[check.dataset].append(check)
        fields: defaultdict[DatasetRef, dict[str, str]] = defaultdict(dict)
        for column, text in self._fields(refs, checks):
            fields[column.dataset][column.column or ""] = text
        found = {}
        for ref in refs:
            parts = [" ".join(self._of_table(table, checks[table])) for table in tables[ref][:_MOST]]
            if len(tables[ref]) > _MOST:
                parts.append(f"It reads {len(tables[ref]) - _MOST} more tables.")
            if ref in untraced or any(one in untraced for one in inputs[ref] if one in queries):
                parts.append("Part of its lineage could not be traced.")
            text = "\n\n".join([*(parts or ["It reads no table."]), *self._link(ColumnRef(ref))])
            # Whoever owns a table does not thereby own, or get to edit, somebody's query of it.
            owned = [one for one in inputs[ref] if one not in queries] if len(inputs[ref]) == 1 else []
            owners = tuple(owner for table in owned for owner in self._status.datasets[table].owners)
            found[ref] = Context(text, self.warning(ref), fields[ref], owners)
        return found

    def _inputs(self, refs: Collection[DatasetRef]) -> dict[DatasetRef, list[DatasetRef]]:
        inputs: dict[DatasetRef, list[DatasetRef]] = {ref: [] for ref in refs}
        for dataset, source in dict.fromkeys((d.dataset, d.source) for d in self._graph.dependencies(refs)):
            inputs[dataset].append(source)
        return inputs

    def _of_table(self, ref: DatasetRef, checks: Sequence[CheckResult]) -> Iterator[str]:
        table = self._status.datasets[ref]
        said = (table.description or "").strip()
        yield f"From {code(ref.name)}" + (f": {_ended(prose(said))}" if said else ".")
        if table.owners:
            yield f"Owned by {', '.join(map(code, table.owners[:_MOST]))}."
        if checks:
            yield _tests(checks)
        stores = self._stored_in(ref)
        for store in stores[:_MOST]:
            built, max_age = self._status.last_built.get(store), self._status.datasets[store].max_age
            name = "It" if store == ref else f"Its table {code(store.name)}"
            when = f"was last refreshed {minute_text(built)}" if built else "has no recorded refresh"
            yield f"{name} {when}" + (f", and its SLA is {span_text(max_age)}." if max_age else ".")
        if len(stores) > _MOST:
            yield f"It has {len(stores) - _MOST} more tables."

    def _stored_in(self, ref: DatasetRef) -> list[DatasetRef]:
        """A view is as fresh as the tables behind it, however long ago it was made."""
        stores, level, seen = [], [ref], {ref}
        while level:
            views = [one for one in level if self._status.datasets[one].kind is DatasetKind.VIEW]
            behind = self._inputs(views)
            stores += [one for one in level if not behind.get(one) or self._status.datasets[one].max_age]
            level = list(dict.fromkeys(one for found in behind.values() for one in found if one not in seen))
            seen.update(level)
        return stores

    def _fields(
        self, refs: Collection[DatasetRef], checks: Mapping[DatasetRef, list[CheckResult]]
    ) -> Iterator[tuple[ColumnRef, str]]:
        datasets = self._graph.datasets(refs)
        columns = [ColumnRef(ref, one.name) for ref, dataset in datasets.items() for one in dataset.fields]
        described, stories = column_descriptions(self._graph, columns), provenance(self._graph, columns)
        tested: defaultdict[ColumnRef, list[CheckResult]] = defaultdict(list)
        for link in self._graph.links_into(columns):
            source = link.edge.source
            if link.edge.subtype is Subtype.IDENTITY and source.column:
                on = source.column.lower()
                tested[link.target] += [c for c in checks[source.dataset] if (c.column or "").lower() == on]
        for column in columns:
            parts = []
            if (found := described.get(column)) and found.source != column:
                parts.append(prose(found.text))
            if column in stories:
                parts.append(stories[column].sentence(code))
            if tested[column]:
                parts.append(_tests(tested[column]))
            if parts:
                yield column, "\n\n".join([*parts, *self._link(column)])

    def _link(self, column: ColumnRef) -> list[str]:
        """A bare address, since tooltips show these texts as they are."""
        return [f"Lineage: {page_url(self._explorer, *column[:2])}"] if self._explorer else []


def _tests(checks: Sequence[CheckResult]) -> str:
    counts = Counter(check.outcome for check in checks)
    told = ", ".join(f"{counts[outcome]} {word}" for outcome, word in _RESULTS.items() if counts[outcome])
    failing = [code(check.name) for check in checks if check.outcome is not Outcome.SUCCESS]
    return f"Tests: {told}." + (f" Not passing: {', '.join(failing[:_MOST])}." if failing else "")


def _ended(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…")) else f"{text}."
