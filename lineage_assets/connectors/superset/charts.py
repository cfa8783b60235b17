"""A chart's lineage: its queries, written as the SQL that they stand for. That SQL is never run."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from lineage_assets.connectors.superset.datasets import Placed, without_lines, written
from lineage_assets.connectors.superset.names import described, in_sql, metric_column
from lineage_assets.connectors.superset.objects import Chart, Heading, is_on, mapping_of
from lineage_assets.connectors.superset.params import Condition, Query, Term, as_list, queries_of
from lineage_assets.model.catalog import Table
from lineage_assets.model.dataset import METRIC_TYPE, Dataset, Field
from lineage_assets.model.definition import Definition, Gap, GapKind
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.secrets import redact_code

_OPERATORS = {"==": "=", "!=": "<>", **{sign: sign for sign in ("<", ">", "<=", ">=")}}
_OPERATORS |= {word: word for word in ("LIKE", "NOT LIKE", "ILIKE", "NOT ILIKE")}
_MISSING = (
    "Its dataset is not there: it was deleted, is not in the export, or is hidden from this user. "
    "Give the chart a dataset, or the user access to it."
)

Lookup = Callable[[str], tuple[Chart, Placed] | None]
"""Another chart and its dataset, by the chart's id."""


@dataclass(frozen=True, slots=True)
class Asked:
    """All that a chart asks for. No two of its columns have one label."""

    heading: Heading
    ref: DatasetRef
    viz_type: str
    queries: tuple[tuple[Placed, Query], ...]
    gaps: tuple[Gap, ...]

    @property
    def labels(self) -> list[str]:
        return [term.label for _, query in self.queries for term in (*query.dimensions, *query.metrics)]


def asked_by(chart: Chart, ref: DatasetRef, dataset: Placed | None, others: Lookup) -> Asked:
    if dataset is None:
        return Asked(chart.heading, ref, chart.viz_type, (), (Gap(GapKind.UNKNOWN_SCHEMA, _MISSING),))
    queries = list(_queries(chart, dataset, others))
    taken: set[str] = set()
    for _, query in queries:
        query.dimensions = [_labelled(term, taken) for term in query.dimensions]
        query.metrics = [_labelled(term, taken) for term in query.metrics]
    if not taken and not any(query.problems for _, query in queries):
        queries.append((dataset, Query(problems=["Its parameters name no column and no metric."])))
    gaps = [
        Gap(GapKind.UNSUPPORTED, problem, sources=(placed.ref,))
        for placed, query in queries
        for problem in query.problems
    ]
    asking = tuple((placed, query) for placed, query in queries if query.dimensions or query.metrics)
    return Asked(chart.heading, ref, chart.viz_type, asking, tuple(dict.fromkeys(gaps)))


def read_chart(asked: Asked, upstream: Sequence[Dataset]) -> Lineage:
    definition, gaps = Definition(asked.ref, creates=True, file=asked.heading.file), list(asked.gaps)
    if asked.queries:
        first = asked.queries[0][0]
        writers = [Writer(replace(placed, dialect=first.dialect)) for placed, _ in asked.queries]
        parts = [writer.select(query) for writer, (_, query) in zip(writers, asked.queries, strict=True)]
        joined = "\nCROSS JOIN ".join(f"({part}) AS query_{number}" for number, part in enumerate(parts, 1))
        sql = redact_code(parts[0] if len(parts) == 1 else f"SELECT * FROM {joined}")
        tables = [
            *(table for placed, _ in asked.queries for table in placed.tables),
            *map(Table.of, upstream),
        ]
        definition = without_lines(
            written(first.traced(sql, asked.ref, tables, asked.heading.file), asked.ref)
        )
        gaps += [gap for writer in writers for gap in writer.gaps]
    dataset = described(asked.heading, asked.ref, map(Field, asked.labels), viz_type=asked.viz_type)
    return Lineage((replace(definition, gaps=(*definition.gaps, *dict.fromkeys(gaps))),), (dataset,))


def _queries(chart: Chart, dataset: Placed, others: Lookup, depth: int = 0) -> Iterator[tuple[Placed, Query]]:
    viz_type, params = chart.viz_type, chart.params
    if params and viz_type == "cartodiagram":
        inner = mapping_of(params.get("selected_chart")) or {}
        viz_type, given = str(inner.get("viz_type") or ""), mapping_of(inner.get("params"))
        params = given and {
            **given,
            "groupby": as_list(params.get("geom_column")) + as_list(given.get("groupby")),
        }
    if params is None:
        yield dataset, Query(problems=["Its parameters are not valid JSON."])
        return
    if viz_type != "deck_multi":
        yield from ((dataset, query) for query in queries_of(viz_type, params, dataset.source))
    layers = [
        layer.get("value")
        for layer in as_list(params.get("annotation_layers"))
        if isinstance(layer, dict) and layer.get("sourceType") not in (None, "", "NATIVE")
        if is_on(layer.get("show", "true"))
    ]
    for layer in () if depth else (*as_list(params.get("deck_slices")), *layers):
        found = others(str(layer.get("value") if isinstance(layer, dict) else layer))
        if found is None:
            problem = (
                f"It has the chart with id {layer} as a layer, which is not known. An export has no ids."
            )
            yield dataset, Query(problems=[problem])
            continue
        shown, placed = found
        if viz_type == "deck_multi" and shown.params:
            filters = as_list(shown.params.get("adhoc_filters")) + as_list(params.get("adhoc_filters"))
            shown = replace(shown, params={**shown.params, "adhoc_filters": filters})
        yield from _queries(shown, placed, others, depth + 1)


def _labelled(term: Term, taken: set[str]) -> Term:
    label = base = redact_code(" ".join(term.label.split()))
    number = 0
    while label.lower() in taken:
        number += 1
        label = f"{base} ({number})"
    taken.add(label.lower())
    return term._replace(label=label)


class Writer:
    def __init__(self, placed: Placed) -> None:
        self.gaps: list[Gap] = []
        self._placed = placed
        self._members = {name.lower(): member for name, member in placed.fields.items()}
        self._unlisted: dict[str, None] = {}

    def select(self, query: Query) -> str:
        outputs = [(term, self._term(term, term.label)) for term in (*query.dimensions, *query.metrics)]
        labels = [self._placed.quoted(term.label) for term, _ in outputs]
        items = [
            sql if sql == name else f"{sql} AS {name}" for (_, sql), name in zip(outputs, labels, strict=True)
        ]
        tests = [(one.after_grouping, self._condition(one)) for one in query.conditions]
        order = [self._term(term) + " DESC" * descends for term, descends in query.order]
        clauses = {
            "WHERE": " AND ".join(dict.fromkeys(sql for is_late, sql in tests if not is_late)),
            "GROUP BY": ", ".join(sql for _, sql in outputs[: len(query.dimensions) * query.groups]),
            "HAVING": " AND ".join(sql for is_late, sql in tests if is_late),
            "ORDER BY": ", ".join(dict.fromkeys(order)),
            "LIMIT": str(query.limit or ""),
        }
        rest = "".join(f"\n{word} {text}" for word, text in clauses.items() if text)
        return f"SELECT {', '.join(items)}\nFROM {self._table(query)}{rest}"

    def _table(self, query: Query) -> str:
        """Typed SQL goes to the database as it is, so it may name a column that the dataset does not list."""
        placed = self._placed
        dataset = in_sql(placed.ref, placed.dialect)
        labels = {term.label.lower() for term in query.metrics if term.label != term.text}
        unlisted = [f"source.{placed.quoted(name)}" for name in self._unlisted if name.lower() not in labels]
        if unlisted:
            tables = f"{dataset} AS listed CROSS JOIN {placed.base} AS source"
            dataset = f"(SELECT listed.*, {', '.join(unlisted)} FROM {tables})"
        return f"{dataset} AS {placed.alias}"

    def _term(self, term: Term, column: str | None = None) -> str:
        placed = self._placed
        if term.kind == "sql":
            sql = self._typed(term.text, column)
        elif term.kind == "metric":
            sql = placed.quoted(metric_column(term.text, [one.name for one in placed.source.columns]))
        else:
            sql = placed.quoted(term.text)
        for function, arguments in term.calls:
            inside = ", ".join((sql, *map(self._literal, arguments)))
            sql = f"COUNT(DISTINCT {inside})" if function == "COUNT_DISTINCT" else f"{function}({inside})"
        return sql

    def _typed(self, text: str, column: str | None) -> str:
        fragment = self._placed.fragment(text)
        problems = [fragment.problem] if fragment.problem else []
        for name in fragment.names:
            member = self._members.get(name.lower())
            if member is None:
                self._unlisted[name] = None
            elif member.expression and member.type != METRIC_TYPE:
                problems.append(
                    f"Its SQL names {name}, a calculated column. Superset sends that name to the database, "
                    "and not the column's expression."
                )
        self.gaps += [
            Gap(GapKind.UNSUPPORTED, text, column, sources=(self._placed.ref,)) for text in problems
        ]
        return fragment.sql

    def _condition(self, condition: Condition) -> str:
        sql, operator = self._term(condition.term), condition.operator
        values = [self._literal(value) for value in condition.values] or ["NULL"]
        if condition.term.kind == "sql" and not condition.term.calls:
            sql = f"({sql})"
        if not operator or operator in ("IS NULL", "IS NOT NULL", "IS TRUE", "IS FALSE"):
            return f"{sql} {operator}".rstrip()
        if operator in ("IN", "NOT IN"):
            return f"{sql} {operator} ({', '.join(sorted(values))})"
        if operator in _OPERATORS:
            return f"{sql} {_OPERATORS[operator]} {values[0]}"
        function = (
            "IN_TIME_RANGE" if operator == "TEMPORAL_RANGE" else "MATCHES_" + re.sub(r"\W", "_", operator)
        )
        return f"{function}({sql}, {', '.join(values)})"

    def _literal(self, value: str | None) -> str:
        if value is None or re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?|true|false", value):
            return value or "NULL"
        return exp.Literal.string(value).sql(self._placed.dialect)
