"""`pyspark.sql.DataFrame`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from lineage_assets.frames import relations
from lineage_assets.frames.columns import tables
from lineage_assets.frames.columns.expressions import Context, hops, row_count
from lineage_assets.frames.columns.patterns import by_name, every, matcher
from lineage_assets.frames.columns.sql import sql_terms
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import Term, combined, merged, minus
from lineage_assets.frames.ends.records import Record, Records
from lineage_assets.frames.python.values import (
    SEQUENCES,
    Doubtful,
    Made,
    Outside,
    Value,
    listed,
)
from lineage_assets.frames.spark import joins, names
from lineage_assets.frames.spark.column import Column, aliased
from lineage_assets.frames.spark.groups import Grouped, in_schema
from lineage_assets.frames.spark.merges import Merge, Target
from lineage_assets.frames.spark.schemas import Schema, field_names, may_hold, type_name
from lineage_assets.frames.spark.sources import catalog_of
from lineage_assets.frames.spark.writer import Writer
from lineage_assets.frames.values import Data, Frame, Member, Scalar
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    CHOSEN,
    COMPUTED,
    COPY,
    FILTER,
    GROUP_BY,
    SORT,
    Hop,
    Trace,
    either,
)

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_UNCHANGED = set(
    "cache checkpoint coalesce hint localCheckpoint observe persist repartition repartitionByRange unpersist "
    "withMetadata".split()
)
_SOME_ROWS = ("limit", "offset", "sample")
_SHOWS = ("show", "printSchema", "explain", "display")
_AS_RECORDS = ("collect", "take", "tail", "toLocalIterator")
_VIEWS = ("createOrReplaceTempView", "createTempView", "registerTempTable")
_GLOBAL_VIEWS = ("createGlobalTempView", "createOrReplaceGlobalTempView")
_NOT_FOLLOWED = set(
    "asTable crosstab describe exists foreach foreachPartition freqItems groupingSets inputFiles isStreaming "
    "lateralJoin mapInArrow metadataColumn pandas_api rdd scalar summary toJSON transpose".split()
)


class SparkFrame(Frame):
    """Its state may hold several columns of one name, as after a join."""

    kind = "pyspark.DataFrame"

    def __init__(self, run: "Run", state: Relation, aliases: Mapping[str, Relation] | None = None) -> None:
        super().__init__(run, state)
        self.aliases = aliases or {}

    def like(self, state: Value, aliases: Mapping[str, Relation] | None = None) -> Self:
        return type(self)(self.run, state, self.aliases if aliases is None else aliases)

    @property
    def relation(self) -> Relation:
        state: Relation = self.state
        entries: list[Entry] = []
        for entry in state.entries:
            twins = state.named(entry.name.lower()) if isinstance(entry, Output) else ()
            if len(twins) < 2:
                entries.append(entry)
            elif not any(isinstance(kept, Output) and kept.name == twins[0].name for kept in entries):
                entries.append(replace(twins[0], trace=either(list(dict.fromkeys(t.trace for t in twins)))))
        return state if len(entries) == len(state.entries) else state.with_entries(entries)

    @property
    def context(self) -> Context:
        return Context(self.run, self.state, self.aliases)

    def state_for(self, other: Value) -> Relation:
        return other.state if isinstance(other, SparkFrame) else self.run.relation_of(other)

    def attribute(self, name: str) -> Value:
        if name == "columns":
            return tables.column_names(self.state)
        if name == "dtypes":
            return list(zip(tables.column_names(self.state), map(type_name, self.state.values), strict=True))
        if name in ("write", "writeStream"):
            return Writer(self)
        if name in ("na", "stat", "schema"):
            return Schema(self.run, self.state) if name == "schema" else _Functions(self, name)
        if name == "sparkSession":
            return Outside("spark")
        is_method = name in _KNOWN or name in _METHODS
        is_column = not is_method and (self.state.named(name.lower()) or self.state.unlisted)
        return self.item(name) if is_column else Member(self, name)

    def item(self, key: Value) -> Value:
        if isinstance(key, Column):
            return self.run.apply(self.attribute("filter"), key)
        if isinstance(key, SEQUENCES):
            return self.run.apply(self.attribute("select"), key)
        if isinstance(key, int) and not self.state.unlisted and abs(key) < len(self.state.entries):
            key = f"`{self.state.entries[key].name}`"
        return self._own(lambda: Column.columns(self.context, key))

    def _own(self, resolve: Callable[[], list[Term]]) -> Column:
        """Columns of this frame, whichever frame they are later used in."""
        column = Column(self.run, lambda context: [names.carried(context, term) for term in resolve()])
        column.plain = True
        return column

    def method(self, name: str, made: Made) -> Value:
        run = self.run
        if name in _UNCHANGED:
            return self
        if name in _SHOWS:
            return None
        if name in _AS_RECORDS or name in ("first", "head"):
            records = Records(run, self.relation)
            return records if name in _AS_RECORDS or made.args else Record(records)
        if name in _SOME_ROWS:
            return self.like(
                self._shaped(FILTER, name, Column.operand(self.context, [made.args, made.kwargs]))
            )
        if name in _VIEWS or name in _GLOBAL_VIEWS:
            return self._register(made.get(0, "name"), name in _GLOBAL_VIEWS)
        if name in _METHODS:
            result = _METHODS[name](self, made)
            return self.like(result) if isinstance(result, Relation) else result
        return super().method(name, made)

    def _register(self, name: Value, is_global: bool) -> None:
        key, views = ("global_temp__" if is_global else "") + str(name).lower(), self.run.views
        # In a branch that may not be taken, the view may still be the earlier one.
        earlier = [views[key]] if key in views and self.run.machine.doubts else []
        views[key] = relations.union(self.run.tracer, [*earlier, self.relation], "either")

    def _shaped(self, hop: Hop, label: str, terms: Sequence[Term]) -> Relation:
        return relations.shape(self.run.tracer, self.state, hop, label, [term.value for term in terms])

    def _listed(self, given: Value) -> list[Term]:
        """A number is a column's position, from 1."""
        items, entries = [item for each in listed(given) for item in listed(each)], self.state.entries
        placed = not self.state.unlisted
        return Column.columns(
            self.context,
            [
                self.item(abs(i) - 1) if type(i) is int and placed and 0 < abs(i) <= len(entries) else i
                for i in items
            ],
        )

    def _select(self, made: Made) -> Relation:
        return tables.project(self.run.tracer, self.state, Column.columns(self.context, made.args))

    def _select_expr(self, made: Made) -> Relation:
        texts = [text for each in made.args for text in listed(each)]
        terms = [term for text in texts for term in sql_terms(self.context, text, catalog_of(self.run))]
        return tables.project(self.run.tracer, self.state, terms)

    def _with_columns(self, columns: Value) -> Relation:
        context, terms = self.context, list[Term]()
        for name, value in columns.items() if isinstance(columns, dict) else [(None, columns)]:
            known = names.spelled(self.state, str(name)) if is_name(name) else name
            terms += aliased(context, Column.columns(context, value), [known])
        given = [name for name in columns if is_name(name)] if isinstance(columns, dict) else []
        spellings = {names.spelled(self.state, name): name for name in given}
        state = self.relation if any(len(self.state.named(n.lower())) > 1 for n in given) else self.state
        result = tables.extend(self.run.tracer, state, terms)
        changed = {old: new for old, new in spellings.items() if old != new}
        return relations.rename(self.run.tracer, result, changed) if changed else result

    def _renamed(self, mapping: Value) -> Relation:
        """One after another, so a later name may be one that an earlier pair gave."""
        result: Relation = self.state
        for old, new in mapping.items() if isinstance(mapping, dict) else [(None, None)]:
            own = names.spelled(result, str(old)) if is_name(old) and not isinstance(old, Doubtful) else old
            result = tables.renamed(self.run.tracer, result, {own: new})
        return result

    def _drop(self, made: Made) -> Relation:
        """A name drops every column so called, and a Column only itself."""
        result: Relation = self.state
        for given in (item for each in made.args for item in listed(each)):
            if isinstance(given, Doubtful):
                continue
            if is_name(given):
                result = relations.drop(result, [given, *(each.name for each in result.named(given.lower()))])
                continue
            for term in Column.columns(self.context, given):
                result = names.without(self.run.tracer, result, term)
        return result

    def _filter(self, made: Made) -> Relation:
        test, context = made.get(0, "condition"), self.context
        terms = (
            sql_terms(context, test, catalog_of(self.run))
            if isinstance(test, str)
            else Column.columns(context, test)
        )
        return self._shaped(FILTER, "filter", terms)

    def _sort(self, made: Made) -> Relation:
        return self._shaped(
            SORT, "sort", [*self._listed(made.args), *Column.operand(self.context, made.kwargs)]
        )

    def _distinct(self, made: Made) -> Relation:
        return self._shaped(GROUP_BY, "distinct", self._listed(made.args or made.get(None, "subset") or "*"))

    def _drop_nulls(self, made: Made) -> Relation:
        options = Column.operand(self.context, [made.get(0, "how") or "any", made.get(1, "thresh")])
        return self._shaped(FILTER, "not null", [*self._listed(made.get(2, "subset") or "*"), *options])

    def _fill(self, made: Made) -> Relation:
        value = made.get(0, "value")
        if isinstance(value, dict):
            return self._reworked("fill", CHOSEN, list(value.items()))
        return self._reworked("fill", CHOSEN, [(made.get(1, "subset") or "*", value)])

    def _replace(self, made: Made) -> Relation:
        change = [made.get(0, "to_replace"), made.get(1, "value")]
        return self._reworked("replace", COMPUTED, [(made.get(2, "subset") or "*", change)])

    def _reworked(self, label: str, hop: Hop, changes: Sequence[tuple[Value, Value]]) -> Relation:
        """Changes each column where it stands, since several may have one name."""
        result: Relation = self.state
        step = self.run.tracer.spot().step
        for given, value in changes:
            operand, chosen = merged(Column.operand(self.context, value)).value, listed(given)
            filler = value if label == "fill" and chosen == ["*"] else None

            def change(trace: Trace, operand: Trace = operand, filler: Value = filler) -> Trace:
                skipped = not may_hold(trace, filler)
                return trace if skipped else step(hops(label, hop)([trace, operand]))

            if chosen == ["*"] or not all(map(is_name, chosen)):
                result = relations.mapped(result, change)
                continue
            wanted = {name.lower() for name in chosen}
            unlisted = [name for name in chosen if not result.named(name.lower())]
            result = relations.with_columns(
                result, relations.select(self.run.tracer, result, unlisted).outputs
            )
            result = result.with_entries(
                [
                    Output(e.name, change(e.trace), e.line)
                    if isinstance(e, Output) and e.name.lower() in wanted
                    else e
                    for e in result.entries
                ]
            )
        return result

    def _unpivot(self, made: Made) -> Relation:
        ids, given = self._listed(made.get(0, "ids")), made.get(1, "values")
        values = minus(every(self.context), ids) if given is None else self._listed(given)
        labels = [made.get(2, "variableColumnName"), made.get(3, "valueColumnName")]
        return tables.unpivoted(self.run.tracer, self.state, ids, values, labels)

    def _alias(self, made: Made) -> Value:
        return self.like(self.state, {str(made.get(0, "alias")).lower(): self.state})

    def _col_regex(self, made: Made) -> Value:
        given = made.get(0, "colName")
        pattern = re.fullmatch(r"`(.*)`", given) if is_name(given) else None
        test = matcher(f"^(?:{pattern[1]})$", re.IGNORECASE) if pattern else None
        return self._own(lambda: by_name(self.context, test))

    def _to(self, made: Made) -> Value:
        wanted = field_names(made.get(0, "schema"))
        if wanted is None:
            return super().method("to", made)
        found = [name for name in wanted if self.state.unlisted or self.state.named(name.lower())]
        terms = [
            merged(Column.columns(self.context, f"`{name}`" if name in found else None)) for name in wanted
        ]
        return tables.project(
            self.run.tracer, self.state, [t.called(n) for t, n in zip(terms, wanted, strict=True)]
        )

    def _in_pandas(self, made: Made) -> Relation:
        batches = self.run.apply(made.get(0, "func"), [self.run.frame("pandas", self.relation)])
        parts = [in_schema(self, batch, made.get(1, "schema")) for batch in listed(batches) or [None]]
        return relations.union(self.run.tracer, parts)

    def _statistic(self, made: Made, count: int) -> Scalar:
        trace = hops("statistic", AGGREGATED)(Column.values(self.context, made.args[:count] or "*"))
        return Scalar(self.run, trace, self.state.rows)

    def _count(self, _: Made) -> Scalar:
        return Scalar(self.run, row_count(self.state), self.state.rows)

    def _split(self, made: Made) -> Value:
        weights = made.get(0, "weights")
        return [self.like(self._shaped(FILTER, f"split {n}", [])) for n, _ in enumerate(listed(weights))]


class _Functions(Data):
    """`df.na` and `df.stat`."""

    def __init__(self, frame: SparkFrame, name: str) -> None:
        self.run, self._frame, self._suffix = frame.run, frame, "na" if name == "na" else ""

    def method(self, name: str, made: Made) -> Value:
        return self._frame.method(name if name == "replace" else name + self._suffix, made)


def _group(frame: SparkFrame, made: Made, kind: str = "") -> Grouped:
    keys = frame._listed(made.args)
    return Grouped(frame, combined([keys], hops(kind, COPY)) if kind else keys)


_KNOWN = {
    *_UNCHANGED,
    *_SOME_ROWS,
    *_SHOWS,
    *_AS_RECORDS,
    *_VIEWS,
    *_GLOBAL_VIEWS,
    *_NOT_FOLLOWED,
    "first",
    "head",
}
_METHODS: dict[str, Callable[[SparkFrame, Made], Value]] = {
    "select": SparkFrame._select,
    "selectExpr": SparkFrame._select_expr,
    "withColumn": lambda frame, made: frame._with_columns({_key(made.get(0, "colName")): made.get(1, "col")}),
    "withColumns": lambda frame, made: frame._with_columns(made.get(0, "colsMap")),
    "withColumnRenamed": lambda frame, made: frame._renamed(
        {_key(made.get(0, "existing")): made.get(1, "new")}
    ),
    "withColumnsRenamed": lambda frame, made: frame._renamed(made.get(0, "colsMap")),
    "toDF": lambda frame, made: tables.renamed_in_order(frame.run.tracer, frame.state, made.args),
    "to": SparkFrame._to,
    "drop": SparkFrame._drop,
    "alias": SparkFrame._alias,
    "colRegex": SparkFrame._col_regex,
    **dict.fromkeys(("filter", "where"), SparkFrame._filter),
    **dict.fromkeys(("sort", "orderBy", "sortWithinPartitions"), SparkFrame._sort),
    **dict.fromkeys(
        ("distinct", "dropDuplicates", "drop_duplicates", "dropDuplicatesWithinWatermark"),
        SparkFrame._distinct,
    ),
    **dict.fromkeys(
        ("sampleBy", "withWatermark"),
        lambda frame, made: frame._shaped(FILTER, "some", frame._listed(made.get(0, "col", "eventTime"))),
    ),
    "dropna": SparkFrame._drop_nulls,
    "fillna": SparkFrame._fill,
    "replace": SparkFrame._replace,
    **dict.fromkeys(("unpivot", "melt"), SparkFrame._unpivot),
    **dict.fromkeys(("groupBy", "groupby"), _group),
    **{kind: partial(_group, kind=kind) for kind in ("rollup", "cube")},
    "agg": lambda frame, made: Grouped(frame, []).method("agg", made),
    **dict.fromkeys(("join", "crossJoin"), joins.join),
    "unionByName": joins.by_name,
    "unionAll": partial(joins.by_position, operation="union"),
    **{
        name: partial(joins.by_position, operation=name)
        for name in ("union", "intersect", "intersectAll", "subtract", "exceptAll")
    },
    "transform": lambda frame, made: frame.run.apply(made.get(0), frame, *made.args[1:], **made.kwargs),
    "mapInPandas": SparkFrame._in_pandas,
    "randomSplit": SparkFrame._split,
    **dict.fromkeys(("count", "isEmpty"), SparkFrame._count),
    **dict.fromkeys(("corr", "cov"), partial(SparkFrame._statistic, count=2)),
    "approxQuantile": partial(SparkFrame._statistic, count=1),
    "toPandas": lambda frame, _: frame.run.frame("pandas", frame.relation),
    "toArrow": lambda frame, _: Records(frame.run, frame.relation),
    "mergeInto": lambda frame, made: Merge(
        Target(frame.run, made.get(0, "table")), frame, made.get(1, "condition")
    ),
    "writeTo": lambda frame, made: Writer(frame, {"table": made.get(0, "table")}),
}


def _key(name: Value) -> Value:
    return name if isinstance(name, str) else None
