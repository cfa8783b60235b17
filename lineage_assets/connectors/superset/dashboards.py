"""A dashboard's lineage: a column for each chart that it shows, and rows that its filters choose."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lineage_assets.connectors.superset.charts import Asked, Writer
from lineage_assets.connectors.superset.datasets import Placed, written
from lineage_assets.connectors.superset.names import described, short_name
from lineage_assets.connectors.superset.objects import CONTROLS, Board, Params
from lineage_assets.connectors.superset.params import Term, as_list, conditions_of
from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import Field
from lineage_assets.model.definition import Column, Definition, Edge, Gap, GapKind, Logic, Step, Subtype
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef, split_name
from lineage_assets.model.source import digest_of

_NO_COLUMN = (
    "filter_timegrain",
    "chart_customization_timegrain",
    "chart_customization_deckgl_layer_visibility",
)
_ANY_TIME_COLUMN = ("filter_timecolumn", "chart_customization_timecolumn")


def read_dashboard(
    board: Board, ref: DatasetRef, charts: Mapping[str, Asked], datasets: Mapping[str, Placed]
) -> Lineage:
    """`datasets` holds each under its uuid, and under its id if it has one."""
    shown = {key: charts[uuid] for key, uuid in board.charts.items() if uuid in charts}
    names = {chart.ref: short_name(chart.ref) for chart in sorted(shown.values(), key=lambda c: c.ref.name)}
    edges = [
        Edge(ColumnRef(chart.ref, label), names[chart.ref], Subtype.IDENTITY)
        for chart in shown.values()
        for label in tuple(chart.labels) or (None,)
    ]
    filters = _Filters(board, ref, shown, datasets)
    if missing := len(board.charts) - len(shown):
        message = f"{missing} of its charts are hidden from this user, or are not in the export."
        filters.gaps.append(Gap(GapKind.UNKNOWN_SCHEMA, message))
    edges = sorted({*edges, *filters.edges}, key=lambda edge: edge.sort_key)
    labels = {chart.ref: chart.labels for chart in shown.values()}
    sources = {name: (chart, labels[chart]) for chart, name in names.items()}
    definition = Definition(
        ref,
        columns=tuple(Column(name, Logic((), digest_of(found)[:16])) for name, found in sources.items()),
        edges=tuple(edges),
        reads=tuple(edge.source for edge in edges if edge.column is None),
        gaps=tuple(dict.fromkeys(filters.gaps)),
        rows=Logic(tuple(filters.steps), digest_of(sorted(step.fingerprint for step in filters.steps))[:16]),
        creates=True,
        file=board.heading.file,
    )
    return Lineage((definition,), (described(board.heading, ref, map(Field, sources)),))


class _Filters:
    def __init__(
        self, board: Board, ref: DatasetRef, shown: Mapping[str, Asked], datasets: Mapping[str, Placed]
    ) -> None:
        self.edges: list[Edge] = []
        self.steps: list[Step] = []
        self.gaps: list[Gap] = []
        self._board, self._ref, self._shown, self._datasets = board, ref, shown, datasets
        if board.metadata is None:
            self._refuse("Its metadata is not valid JSON, so its filters are not known.")
        for given in (item for key in CONTROLS for item in as_list((board.metadata or {}).get(key))):
            try:
                self._read(given)
            except (KeyError, TypeError, AttributeError):
                self._refuse("One of its filters is not understood.")

    def _refuse(self, message: str) -> None:
        sources = {placed.ref for chart in self._shown.values() for placed, _ in chart.queries}
        self.gaps.append(Gap(GapKind.UNSUPPORTED, message, sources=tuple(sorted(sources))))

    def _read(self, given: Params) -> None:
        kind, name = given.get("filterType"), given.get("name") or given.get("id")
        if "DIVIDER" in str(given.get("type")) or kind in _NO_COLUMN:
            return
        queries = [pair for chart in self._in_scope(given) for pair in chart.queries]
        if kind == "filter_time":
            columns = [
                ColumnRef(placed.ref, term.text)
                for placed, query in queries
                for term in query.time_columns
                if term.kind == "column" and term.text in placed.fields
            ]
        else:
            columns = [
                column
                for target in as_list(given.get("targets")) or [{}]
                for column in self._targeted(given, name, target, [placed for placed, _ in queries])
            ]
        subtype = Subtype.GROUP_BY if "groupby" in str(kind) else Subtype.FILTER
        self.edges += [Edge(column, None, subtype) for column in columns]
        if columns:
            default = ((given.get("defaultDataMask") or {}).get("filterState") or {}).get("value")
            code = f"filter {name} on {', '.join(sorted({str(column.column) for column in columns}))}"
            code += f", by default {', '.join(map(str, as_list(default)))}" if default else ""
            self.steps.append(Step(code, None, digest_of(sorted(set(columns)), default)[:16], subtype))

    def _targeted(
        self, given: Params, name: object, target: Params, scope: Sequence[Placed]
    ) -> Iterator[ColumnRef]:
        """Superset applies a filter to each chart in its scope whose dataset has a column of that name."""
        home = self._datasets.get(str(target.get("datasetUuid") or target.get("datasetId")))
        column = (target.get("column") or {}).get("name")
        if home and given.get("filterType") in _ANY_TIME_COLUMN:
            yield from (ColumnRef(home.ref, one.name) for one in home.source.columns if one.is_time)
        elif not isinstance(column, str):
            self._refuse(f"Its filter {name} is not understood, and may use any column.")
        else:
            yield from (ColumnRef(placed.ref, column) for placed in scope if column in placed.fields)
            if home:
                yield from self._choices(given, column, home)
            else:
                self._refuse(f"The dataset of its filter {name} is not there.")

    def _choices(self, given: Params, column: str, home: Placed) -> Iterator[ColumnRef]:
        """The columns of the query that lists the filter's values."""
        query = conditions_of(given.get("adhoc_filters"), home.source)
        query.dimensions = [Term("column", column, column)]
        query.metrics = [Term("metric", str(name), str(name)) for name in as_list(given.get("sortMetric"))]
        writer = Writer(home)
        table = Table(
            split_name(home.ref.name), home.ref, {n: member.type for n, member in home.fields.items()}
        )
        found = written(home.traced(writer.select(query), self._ref, [table], None), self._ref)
        self.gaps += [replace(gap, column=None, line=None) for gap in (*found.gaps, *writer.gaps)]
        for problem in query.problems:
            self._refuse(problem)
        yield from found.reads

    def _in_scope(self, given: Params) -> list[Asked]:
        scope, position = given.get("scope") or {}, self._board.position
        roots, excluded = as_list(scope.get("rootPath", "ROOT_ID")), set(as_list(scope.get("excluded")))
        inside, waiting = set(), list(roots)
        while waiting:
            if (key := waiting.pop()) not in inside:
                inside.add(key)
                waiting += as_list((position.get(key) or {}).get("children"))
        ids = {((position.get(key) or {}).get("meta") or {}).get("chartId") for key in inside}
        return [
            c for key, c in self._shown.items() if key not in excluded and ("ROOT_ID" in roots or key in ids)
        ]
