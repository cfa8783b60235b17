"""`groupBy`, `rollup` and `cube`, with `pivot` and `applyInPandas`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns import tables
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import Term, merged, unnamed
from lineage_assets.frames.python.values import SEQUENCES, Function, Made, Value
from lineage_assets.frames.spark.column import Column
from lineage_assets.frames.spark.functions import function
from lineage_assets.frames.spark.schemas import field_names
from lineage_assets.frames.values import Data, Scalar
from lineage_assets.sql.flow.relation import Entry, Relation
from lineage_assets.sql.flow.trace import GROUP_BY, Trace

if TYPE_CHECKING:
    from lineage_assets.frames.spark.frame import SparkFrame


class Grouped(Data):
    kind = "pyspark.GroupedData"

    def __init__(self, frame: "SparkFrame", keys: list[Term], pivot: Made | None = None) -> None:
        self.run, self._frame, self._keys, self._pivot = frame.run, frame, keys, pivot

    def traces(self) -> Sequence[Trace]:
        return self._frame.traces()

    def method(self, name: str, made: Made) -> Value:
        if name == "pivot":
            return Grouped(self._frame, self._keys, made)
        if name == "agg":
            first = made.get(0)
            pairs = first.items() if isinstance(first, dict) else None
            given = made.args if pairs is None else [self._of(how, column, made) for column, how in pairs]
            return self._aggregated(Column.columns(self._frame.context, given))
        if name == "count":
            return self._aggregated(
                [merged(self._of(name, "*", made).terms(self._frame.context)).called(name)]
            )
        if name in ("sum", "avg", "mean", "min", "max"):
            if not made.args:
                return self._aggregated(
                    [unnamed(self.run.tracer.opaque("each numeric column", self.traces()))]
                )
            given = [self._of(name, column, made) for column in made.args]
            return self._aggregated(Column.columns(self._frame.context, given))
        if name == "applyInPandas":
            return self._frame.like(self._in_pandas(made))
        return super().method(name, made)

    def _of(self, how: Value, column: Value, made: Made) -> Value:
        return function(self.run, how if is_name(how) else "agg", replace(made, args=[column], kwargs={}))

    def _aggregated(self, values: list[Term]) -> Value:
        tracer, relation = self.run.tracer, self._frame.state
        if self._pivot is None:
            return self._frame.like(tables.grouped(tracer, relation, self._keys, values))
        on = Column.values(self._frame.context, self._pivot.get(0, "pivot_col"))
        labels, result = self._pivot.get(1, "values"), tables.grouped(tracer, relation, self._keys, [])
        added: list[Entry]
        is_listed = isinstance(labels, SEQUENCES) and all(
            is_name(each) or type(each) is int for each in labels
        )
        if is_listed and not any(term.run for term in values):
            added = [
                tracer.output(
                    str(label) + f"_{term.name}" * (len(values) > 1),
                    tables.pivot_cell(str(label), term.value, on),
                )
                for label in labels
                for term in values
            ]
        else:
            run = tables.pivoted_run(tracer, values, on, str.endswith)
            added = [relations.hiding(run, set(relations.names(result)))]
        return self._frame.like(result.with_entries([*result.entries, *added]))

    def _in_pandas(self, made: Made) -> Relation:
        run, body, keys = self.run, made.get(0, "func"), [key.value for key in self._keys]
        group = run.frame(
            "pandas", relations.shape(run.tracer, self._frame.relation, GROUP_BY, "group", keys)
        )
        takes_key = isinstance(body, Function) and len(body.node.args.args) == 2
        result = run.apply(body, *[tuple(Scalar(run, key) for key in keys)] * takes_key, group)
        relation = in_schema(self._frame, result, made.get(1, "schema"))
        return relations.shape(run.tracer, relation, GROUP_BY, "group", keys)


def in_schema(frame: "SparkFrame", result: Value, schema: Value) -> Relation:
    """What a function of pandas frames gave, as the columns that its schema lists."""
    relation, names = frame.run.relation_of(result), field_names(schema)
    return relations.select(frame.run.tracer, relation, names) if names else relation
