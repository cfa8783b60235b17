"""A dataset's lineage: its columns and saved metrics, written as SQL over its table or its own query."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import sqlglot
from sqlglot import exp

from lineage_assets.connectors.superset.names import (
    SYSTEM,
    described,
    in_sql,
    metric_column,
    query_ref,
    quoted,
    short_name,
)
from lineage_assets.connectors.superset.objects import DataSource, Member
from lineage_assets.connectors.superset.templates import Macros, TemplateError, forms_of
from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.dataset import METRIC_TYPE, Dataset, DatasetKind, Field
from lineage_assets.model.definition import Definition, Gap, GapKind
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.lookup import table_ref
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.variants import unite
from lineage_assets.sql import SqlContext, analyze

_Filled = dict[tuple[DatasetRef, str], str | None]
"""The SQL of each metric that a template has named. None: it is not known, or is being filled in."""


class Fragment(NamedTuple):
    """An expression that a person typed."""

    sql: str
    names: tuple[str, ...] = ()
    """The columns that it names, outside its subqueries."""
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Placed:
    """A dataset, with where its SQL is resolved."""

    source: DataSource
    ref: DatasetRef
    dialect: str
    namespace: str | None
    search_path: tuple[str, ...]
    tables: tuple[Table, ...] = ()
    """What other sources know of the tables that it may name."""
    others: tuple["Placed", ...] = ()
    """The datasets that its Jinja names by id."""

    @property
    def fields(self) -> dict[str, Member]:
        names = [column.name for column in self.source.columns]
        metrics = {metric_column(m.name, names): replace(m, type=METRIC_TYPE) for m in self.source.metrics}
        return {column.name: column for column in self.source.columns} | metrics

    @property
    def base(self) -> str:
        """The table or the query that its expressions read, in SQL."""
        if self.source.sql:
            return in_sql(query_ref(self.ref), self.dialect)
        return self.quoted(self.source.heading.title)

    @property
    def base_ref(self) -> DatasetRef:
        if self.source.sql:
            return query_ref(self.ref)
        return table_ref([self.source.heading.title], self.search_path, self.namespace)

    @property
    def alias(self) -> str:
        """The name by which Superset lets expressions qualify its columns."""
        return "virtual_table" if self.source.sql else self.base

    def quoted(self, name: str) -> str:
        return quoted(name, self.dialect)

    def traced(self, sql: str, target: DatasetRef, tables: Sequence[Table], file: str | None) -> Lineage:
        catalog = MemoryCatalog((*self.tables, *tables))
        return analyze(
            sql, SqlContext(self.dialect, catalog, self.namespace, self.search_path, target, file=file)
        )

    def forms(self, template: str, filled: _Filled | None = None) -> list[str]:
        names = json.loads(self.source.template_params or "null")
        metric = partial(self._metric_macro, {} if filled is None else filled)
        macros: Macros = {"dataset": self._dataset_macro, "metric": metric}
        return forms_of(template, names if isinstance(names, dict) else {}, macros)

    def fragment(self, template: str) -> Fragment:
        """One that cannot be read stands as NULL, so that it does not take the others with it."""
        try:
            forms = [form.strip().rstrip(";") for form in self.forms(template)]
        except TemplateError as error:
            return Fragment("NULL", problem=str(error))
        forms = [f"{form}\n" if "--" in form or "#" in form else form for form in forms if form]
        sql = forms[0] if len(forms) == 1 else f"ONE_OF({', '.join(forms)})"
        try:
            plain = re.sub(r"\{\{ \w+ \}\}", "NULL", sql)
            tree = sqlglot.parse_one(f"({plain})", read=self.dialect)
        except (sqlglot.errors.SqlglotError, RecursionError):
            tree = None
        if not forms or not isinstance(tree, exp.Paren | exp.Subquery) or isinstance(tree.this, exp.Alias):
            return Fragment("NULL", problem=f"This is not one SQL expression: {' '.join(sql.split())[:100]}")
        names = (column.name for column in tree.find_all(exp.Column) if not column.find_ancestor(exp.Select))
        return Fragment(sql, tuple(dict.fromkeys(names)))

    def _with_id(self, number: object) -> "Placed | None":
        return next((one for one in (self, *self.others) if one.source.heading.id == str(number)), None)

    def _dataset_macro(
        self, dataset_id: object, include_metrics: object = False, columns: object = None
    ) -> str | None:
        other = self._with_id(dataset_id)
        if other is None or other is self:
            return None
        names = columns if isinstance(columns, list) else [column.name for column in other.source.columns]
        listed = [self.quoted(str(name)) for name in names]
        metrics = [name for name, member in other.fields.items() if member.type == METRIC_TYPE]
        end = f" GROUP BY {', '.join(listed)}" if include_metrics else ""
        listed += map(self.quoted, metrics if include_metrics else ())
        table = in_sql(other.ref, self.dialect)
        return f"(SELECT {', '.join(listed)} FROM {table}{end}) AS dataset_{dataset_id}"

    def _metric_macro(self, filled: _Filled, metric_key: object, dataset_id: object = None) -> str | None:
        other = self if dataset_id is None else self._with_id(dataset_id)
        metric = next((m for m in other.source.metrics if m.name == metric_key), None) if other else None
        if other is None or metric is None:
            return None
        if (key := (other.ref, metric.name)) not in filled:
            filled[key] = None
            first, *more = other.forms(metric.expression, filled)
            filled[key] = None if more else first
        return filled[key]


def read_dataset(placed: Placed, upstream: Sequence[Dataset]) -> Lineage:
    tables = [Table.of(dataset) for dataset in upstream]
    query = _query(placed, tables) if placed.source.sql else Lineage()
    members = placed.fields
    fragments = {name: placed.fragment(one.expression) for name, one in members.items() if one.expression}
    sql = _members_sql(placed, members, fragments)
    file = placed.source.heading.file
    definition = written(
        placed.traced(sql, placed.ref, [*tables, *map(Table.of, query.datasets)], file), placed.ref
    )
    gaps = [
        Gap(GapKind.UNSUPPORTED, fragment.problem, name, sources=(placed.base_ref,))
        for name, fragment in fragments.items()
        if fragment.problem
    ]
    # The join is only how columns and aggregates fit into one query.
    definition = replace(definition, gaps=(*definition.gaps, *gaps), rows=replace(definition.rows, steps=()))
    fields = [Field(name, member.type, member.description) for name, member in members.items()]
    dataset = described(
        placed.source.heading, placed.ref, fields, superset_database=placed.source.database.name
    )
    return Lineage((*query.definitions, without_lines(definition)), (*query.datasets, dataset))


def written(lineage: Lineage, ref: DatasetRef) -> Definition:
    """The target's definition, with the gaps of any statement that gave none."""
    own = next((found for found in lineage.definitions if found.dataset == ref), Definition(ref))
    stray = [gap for found in lineage.definitions if found is not own for gap in found.gaps]
    return replace(own, gaps=(*own.gaps, *stray))


def without_lines(definition: Definition) -> Definition:
    """They count in SQL that is in no file."""
    columns = tuple(
        replace(
            c, line=None, logic=replace(c.logic, steps=tuple(replace(s, line=None) for s in c.logic.steps))
        )
        for c in definition.columns
    )
    return replace(
        definition,
        columns=columns,
        edges=tuple(replace(edge, line=None) for edge in definition.edges),
        gaps=tuple(replace(gap, line=None) for gap in definition.gaps),
        rows=replace(
            definition.rows, steps=tuple(replace(step, line=None) for step in definition.rows.steps)
        ),
        line=None,
    )


def _members_sql(placed: Placed, members: Mapping[str, Member], fragments: Mapping[str, Fragment]) -> str:
    columns: list[str] = []
    metrics: list[str] = []
    # Plain columns come first, since in some dialects an alias hides the column from what follows it.
    for name in sorted(members, key=lambda name: name in fragments):
        item = f"{fragments[name].sql} AS {placed.quoted(name)}" if name in fragments else placed.quoted(name)
        (metrics if members[name].type == METRIC_TYPE else columns).append(item)
    table = f"{placed.base} AS {placed.alias}" if placed.source.sql else placed.base
    return (
        f"SELECT {', '.join(map(placed.quoted, members)) or 'NULL AS nothing'}\n"
        f"FROM (SELECT {', '.join(columns) or 'NULL AS nothing'} FROM {table}) AS row_values\n"
        f"CROSS JOIN (SELECT {', '.join([*metrics, 'COUNT(*) AS all_its_rows'])} FROM {table}) AS totals"
    )


def _query(placed: Placed, tables: Sequence[Table]) -> Lineage:
    ref, heading, gaps = query_ref(placed.ref), placed.source.heading, []
    try:
        forms = placed.forms(placed.source.sql)
    except TemplateError as error:
        forms, gaps = [placed.source.sql], [Gap(GapKind.UNSUPPORTED, str(error))]
    traced = [placed.traced(form, ref, tables, heading.file) for form in forms]
    definition = unite([written(lineage, ref) for lineage in traced])
    shapes = [next((found for found in lineage.datasets if found.ref == ref), None) for lineage in traced]
    listed = [column.name for column in placed.source.columns if not column.expression]
    if gaps or not all(shape and shape.complete for shape in shapes):
        # Where the SQL does not tell its columns, as with a star on an unknown table, Superset's list does.
        catalog = MemoryCatalog((*placed.tables, *tables))
        context = SqlContext(
            placed.dialect, catalog, placed.namespace, placed.search_path, ref, listed, file=heading.file
        )
        definition = unite([written(analyze(form, context), ref) for form in forms])
    view = Dataset(
        ref,
        DatasetKind.VIEW,
        tuple(Field(column.name) for column in definition.columns),
        complete=not gaps and all(shape and shape.complete for shape in shapes),
        system=SYSTEM,
        description=f"The SQL of Superset's virtual dataset {short_name(placed.ref).partition(':')[2]}.",
        owners=heading.owners,
        url=heading.url,
    )
    return Lineage((without_lines(replace(definition, gaps=(*definition.gaps, *gaps))),), (view,))
