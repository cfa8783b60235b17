"""What a chart asks of its dataset, read from its parameters."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lineage_assets.connectors.superset.chart_types import TYPES, UNDERSTOOD, ChartType, Sort, Time
from lineage_assets.connectors.superset.objects import DataSource, Params, is_on

TIME_LABEL = "__timestamp"
_NO_RANGE = (None, "", "No filter")
_PLACES = {"latlong": ("lonCol", "latCol"), "delimited": ("lonlatCol",), "geohash": ("geohashCol",)}
_GEOMETRIES = ("spatial", "start_spatial", "end_spatial", "line_column")
_NOT_COLUMNS = {("point_radius", "Auto"), ("mapbox_label", "count")}
_AFTERWARDS = {
    "rolling_type": ("rolling_periods", "min_periods"),
    "resample_rule": ("resample_method",),
    "time_compare": ("comparison_type",),
    "contributionMode": (),
    "contribution": (),
    "forecastEnabled": ("forecastPeriods",),
}
"""What Superset does to the metrics once it has them, each with its settings."""


class Term(NamedTuple):
    """A column, a saved metric or typed SQL, inside any number of calls."""

    kind: str
    """`column`, `metric` or `sql`."""
    text: str
    label: str
    calls: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each function with its further arguments, innermost first."""

    def inside(self, function: str, *arguments: object) -> "Term":
        return self._replace(calls=(*self.calls, (function, tuple(map(str, arguments)))))


class Condition(NamedTuple):
    term: Term
    operator: str = ""
    """Empty if the term is the whole condition."""
    values: tuple[str | None, ...] = ()
    after_grouping: bool = False


@dataclass(slots=True)
class Query:
    dimensions: list[Term] = field(default_factory=list)
    metrics: list[Term] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    order: list[tuple[Term, bool]] = field(default_factory=list)
    """Each with whether it descends."""
    limit: int | None = None
    groups: bool = True
    time_columns: list[Term] = field(default_factory=list)
    """Those that a dashboard's time range applies to."""
    problems: list[str] = field(default_factory=list)


def queries_of(viz_type: str, params: Params, dataset: DataSource) -> list[Query]:
    kind = TYPES.get(viz_type)
    first = _Reader(viz_type, kind or ChartType(("x_axis", *ChartType().dimensions)), params, dataset).read()
    if kind is None:
        first.problems.append(
            f"The chart type {viz_type or '(none)'} is not built into Superset 6.1, so only its common "
            "parameters are traced."
        )
    first.problems += _not_understood(params, dataset)
    if viz_type != "mixed_timeseries" or kind is None:
        return [first]
    second = {
        **params,
        **{key.removesuffix("_b"): value for key, value in params.items() if key.endswith("_b")},
    }
    return [first, _Reader(viz_type, kind, second, dataset).read()]


def conditions_of(filters: object, dataset: DataSource) -> Query:
    """For the filters that stand outside a chart."""
    return _Reader("", ChartType((), ()), {"adhoc_filters": filters}, dataset).read()


def as_list(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if item not in (None, "")]


def _not_understood(params: Params, dataset: DataSource) -> Iterator[str]:
    """A parameter that mentions no column or metric, and holds no SQL, cannot use one."""
    names = [member.name for member in (*dataset.columns, *dataset.metrics)]
    shows_matrix = any(
        is_on(value) and value != "disabled"
        for key, value in params.items()
        if key.startswith(("matrixify_enable", "matrixify_mode"))
    )
    for key, value in params.items():
        if key.removesuffix("_b") in UNDERSTOOD or (key.startswith("matrixify") and not shows_matrix):
            continue
        text = json.dumps(value, ensure_ascii=False)
        words = set(re.findall(r"\w+", text.lower()))
        named = (name.lower() in words or f'"{name}"' in text for name in names)
        if words & {"expressiontype", "sqlexpression"} or any(named):
            yield f"The parameter {key} is not understood, and may use a column."


class _Reader:
    def __init__(self, viz_type: str, kind: ChartType, params: Params, dataset: DataSource) -> None:
        self._viz_type, self._kind, self._params, self._dataset = viz_type, kind, params, dataset
        self._columns = {column.name: column for column in dataset.columns}
        self._saved = {metric.name for metric in dataset.metrics}
        self._query = Query()
        mode = params.get("query_mode")
        if "percent_metrics" in kind.metrics and mode not in ("raw", "aggregate"):
            mode = "raw" if params.get("all_columns") else "aggregate"
        self._mode = mode

    def read(self) -> Query:
        query, params = self._query, self._params
        left_out = {"raw": ("groupby", "series"), "aggregate": ("columns", "all_columns")}.get(
            self._mode or "", ()
        )
        query.dimensions = [
            t for key in self._kind.dimensions if key not in left_out for t in self._dimensions(key)
        ]
        if self._mode != "raw":
            query.metrics = [term for key in self._kind.metrics for term in self._metrics(key)]
        if self._viz_type == "deck_polygon" and is_on(params.get("filter_nulls", "true")):
            query.conditions += [Condition(term, "IS NOT NULL", (), True) for term in self._metrics("metric")]
        self._filters()
        self._time()
        self._sorts()
        query.groups = self._kind.groups and self._mode != "raw"
        query.limit = _number(params.get("row_limit"))
        query.dimensions = list({term.label: term for term in reversed(query.dimensions)}.values())[::-1]
        query.metrics = list({term.label: self._afterwards(term) for term in query.metrics}.values())
        return query

    def _refuse(self, key: str) -> None:
        problem = f"The parameter {key} has a value that is not understood."
        self._query.problems += [problem] if problem not in self._query.problems else []

    def _dimensions(self, key: str) -> Iterator[Term]:
        for value in as_list(self._params.get(key)):
            if key == "order_by_cols":
                value = self._ordering(value)[0]
            if isinstance(value, dict) and value.get("item_type") == "metric":
                continue  # A tooltip shows a metric only if the chart has it anyway.
            if isinstance(value, dict) and str(value.get("type")) in _PLACES and key in _GEOMETRIES:
                found = [self._column(value.get(part), key) for part in _PLACES[value["type"]]]
            else:
                found = [] if (key, str(value)) in _NOT_COLUMNS else [self._column(value, key)]
            for term in filter(None, found):
                if self._kind.is_map and key in _GEOMETRIES:
                    self._query.conditions.append(Condition(term, "IS NOT NULL"))
                yield term

    def _column(self, value: object, key: str) -> Term | None:
        if isinstance(value, str):
            return Term("column", value, value)
        if isinstance(value, dict) and isinstance(sql := value.get("sqlExpression"), str):
            return Term("column" if sql in self._columns else "sql", sql, str(value.get("label") or sql))
        if isinstance(value, dict) and isinstance(name := value.get("column_name"), str):
            return Term("column", name, name)
        self._refuse(key)
        return None

    def _metrics(self, key: str) -> Iterator[Term]:
        for value in as_list(self._params.get(key)):
            if key == "point_radius_fixed" and isinstance(value, dict) and "type" in value:
                value = value.get("value") if value["type"] == "metric" else None
            if value and not _number(value) and (term := self._metric(value, key)):
                is_share = key == "percent_metrics"
                yield term._replace(label=f"%{term.label}").inside("SHARE_OF_TOTAL") if is_share else term

    def _metric(self, value: object, key: str) -> Term | None:
        if isinstance(value, str):
            return Term("metric", value, value)
        given = value if isinstance(value, dict) else {}
        column, aggregate = given.get("column"), str(given.get("aggregate"))
        name = column.get("column_name") or column.get("columnName") if isinstance(column, dict) else None
        if given.get("expressionType") == "SQL" and isinstance(sql := given.get("sqlExpression"), str):
            return Term("sql", sql, str(given.get("label") or sql))
        if given.get("expressionType") == "SIMPLE" and isinstance(name, str) and aggregate.isidentifier():
            return Term("column", name, str(given.get("label") or f"{aggregate}({name})")).inside(aggregate)
        self._refuse(key)
        return None

    def _afterwards(self, term: Term) -> Term:
        for key, settings in _AFTERWARDS.items():
            if is_on(value := self._params.get(key)) and value != "None":
                given = [*as_list(value), *(self._params.get(name) for name in settings)]
                term = term.inside(
                    re.sub(r"(_type|_rule|Mode|Enabled)$", "", key).upper(), *filter(None, given)
                )
        return term

    def _filters(self) -> None:
        for key in ("adhoc_filters", "filters"):
            for given in as_list(self._params.get(key)):
                if not isinstance(given, dict):
                    self._refuse(key)
                elif given.get("expressionType") == "SQL":
                    self._typed_filter(given.get("sqlExpression"), given.get("clause"), key)
                elif given.get("expressionType", "SIMPLE") == "SIMPLE":
                    self._simple_filter(given, key)
                else:
                    self._refuse(key)
        for key in ("where", "having"):
            self._typed_filter(self._params.get(key), key, key)

    def _typed_filter(self, sql: object, clause: object, key: str) -> None:
        if sql and isinstance(sql, str):
            is_having = str(clause).upper() == "HAVING"
            self._query.conditions.append(Condition(Term("sql", sql, sql), after_grouping=is_having))
        elif sql:
            self._refuse(key)

    def _simple_filter(self, given: Params, key: str) -> None:
        subject, operator = (
            given.get("subject", given.get("col")),
            str(given.get("operator", given.get("op"))),
        )
        value = given.get("comparator", given.get("val"))
        # Superset sends no simple HAVING filter to the database.
        if (
            not subject
            or str(given.get("clause")).upper() == "HAVING"
            or not (term := self._column(subject, key))
        ):
            return
        if term.text not in self._columns and term.text in self._saved:
            term = term._replace(kind="metric")
        if operator == "TEMPORAL_RANGE":
            self._query.time_columns.append(term)
            if value in _NO_RANGE:
                return
        values = tuple(
            None if item is None else str(item) for item in (value if isinstance(value, list) else [value])
        )
        self._query.conditions.append(Condition(term, operator.upper(), values, term.kind == "metric"))

    def _time(self) -> None:
        query, params = self._query, self._params
        given = params.get("granularity_sqla") or (
            self._kind.time is not Time.NEVER and self._dataset.main_time
        )
        column = self._column(given, "granularity_sqla") if given else None
        grain, axis = params.get("time_grain_sqla"), self._columns.get(str(params.get("x_axis")))
        if params.get("granularity_sqla") and axis and axis.is_time and axis.name != given:
            query.problems.append("It has two time columns, x_axis and granularity_sqla. Save it again.")
        is_series = (
            self._kind.time is Time.ALWAYS
            or (self._kind.time is Time.WITHOUT_AXIS and not params.get("x_axis"))
            or (self._kind.time is Time.WITH_GRAIN and grain)
            or (self._viz_type == "partition" and params.get("time_series_option", "not_time") != "not_time")
            or (is_on(params.get("include_time")) and self._mode != "raw")
        )
        query.dimensions = [term for term in query.dimensions if term.text != TIME_LABEL]
        if column and is_series:
            query.dimensions.insert(0, column._replace(label=TIME_LABEL))
        if column and (params.get("granularity_sqla") or is_series):
            query.time_columns.append(column)
            if params.get("time_range") not in _NO_RANGE:
                query.conditions.append(Condition(column, "TEMPORAL_RANGE", (str(params["time_range"]),)))
                self._filter_main_time(column)
        if grain and self._mode != "raw":
            query.dimensions = [
                t.inside("TIME_GRAIN", grain) if self._has_grain(t) else t for t in query.dimensions
            ]

    def _filter_main_time(self, column: Term) -> None:
        main = self._dataset.main_time
        if self._dataset.always_filters_main_time and main and main != column.text:
            self._query.conditions.append(
                self._query.conditions[-1]._replace(term=Term("column", main, main))
            )

    def _has_grain(self, term: Term) -> bool:
        lookup = self._params.get("temporal_columns_lookup")
        is_axis = term.text == self._params.get("x_axis") or (
            isinstance(lookup, dict) and is_on(lookup.get(term.text))
        )
        return term.label == TIME_LABEL or (
            is_axis and term.text in self._columns and self._columns[term.text].is_time
        )

    def _sorts(self) -> None:
        query, params, sorts = self._query, self._params, self._kind.sorts
        descends = is_on(params.get("order_desc", "true"))
        chosen = [*self._metrics("series_limit_metric"), *self._metrics("timeseries_limit_metric")][:1]
        leading = (chosen or query.metrics[:1]) if self._mode != "raw" else []
        if Sort.BY_METRIC_IF_ASKED in sorts and is_on(params.get("sort_by_metric")):
            query.order += [(term, True) for term in query.metrics[:1]]
        if Sort.BY_LEADING_METRIC in sorts:
            query.order += [(term, descends) for term in leading]
        elif self._viz_type in ("para", "paired_ttest") and is_on(params.get("order_desc")):
            query.order += [(term, True) for term in chosen]
        is_limited = Sort.BY_DIMENSIONS_IF_LIMITED in sorts and _number(params.get("row_limit"))
        if is_limited or Sort.BY_DIMENSIONS in sorts:
            query.order += [(term, False) for term in query.dimensions]
        query.order += [(term, descends) for term in self._metrics("orderby")]
        if self._mode != "aggregate":
            pairs = [self._ordering(value) for value in as_list(params.get("order_by_cols"))]
            query.order += [
                (term, down) for name, down in pairs if (term := self._column(name, "order_by_cols"))
            ]
        for key, axis in zip(("sort_x_axis", "sort_y_axis"), query.dimensions, strict=False):
            if how := str(params.get(key) or ""):
                query.order += [
                    (term, "desc" in how) for term in (query.metrics[:1] if "value" in how else [axis])
                ]
        count = _number(params.get("series_limit") or params.get("limit"))
        if count and params.get("groupby") and query.groups:
            query.conditions += [
                Condition(term.inside("TOP_SERIES", count), after_grouping=True) for term in leading
            ]

    def _ordering(self, value: object) -> tuple[object, bool]:
        try:
            name, ascends = json.loads(value) if isinstance(value, str) else value  # type: ignore[misc]
        except (ValueError, TypeError, RecursionError):
            return None, False
        return name, not is_on(ascends)


def _number(value: object) -> int | None:
    return (int(value) or None) if isinstance(value, str) and re.fullmatch(r"[0-9]{1,12}", value) else None
