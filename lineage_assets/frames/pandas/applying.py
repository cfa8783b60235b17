"""The methods that call a user's function: `pipe`, `map`, `apply` and `combine`."""

from collections.abc import Sequence

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.cells import computed
from lineage_assets.frames.pandas.members import method
from lineage_assets.frames.pandas.sheet import (
    UnfollowedError,
    name_of,
    named_by_data,
    setting,
)
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, across
from lineage_assets.frames.pandas.views import lend
from lineage_assets.frames.python.values import SEQUENCES, Made, Outside, Unknown, Value
from lineage_assets.frames.values import Data, Opaque, Scalar
from lineage_assets.sql.flow.trace import CHOSEN, COMPUTED, Trace, derive


@method("pipe", DataFrame, Series, Row)
def _pipe(table: Table, made: Made) -> Value:
    return pipe(table, made)


def pipe(subject: Data, made: Made) -> Value:
    function, rest = made.get(0, "func"), made.args[1:]
    if isinstance(function, tuple) and len(function) == 2 and isinstance(function[1], str):
        return subject.run.apply(function[0], *rest, **made.kwargs, **{function[1]: subject})
    return subject.run.apply(function, subject, *rest, **made.kwargs)


def _extras(made: Made) -> tuple[Sequence[Value], dict[str, Value]]:
    own = ("func", "arg", "axis", "args", "result_type", "raw", "na_action", "convert_dtype", "by_row")
    extra = made.get(None, "args") or ()
    if not isinstance(extra, SEQUENCES):
        raise UnfollowedError
    return extra, {name: value for name, value in made.kwargs.items() if name not in own}


def _cell(table: Table, made: Made, trace: Trace) -> Value:
    args, kwargs = _extras(made)
    return table.run.apply_per_row(made.get(0, "func", "arg"), Scalar(table.run, trace), *args, **kwargs)


@method("map applymap", DataFrame, Series, Row)
def _map(table: Table, made: Made) -> Value:
    given = made.get(0, "func", "arg")
    if isinstance(given, Series):
        return table.each(lambda _, trace: given.looked_up(trace, table.state.relation.rows))
    if isinstance(given, dict | Unknown | Made | Opaque):
        return computed(table, "map", [given])
    return table.each(lambda _, trace: derive("map", [(CHOSEN, table.fit(_cell(table, made, trace)))]))


@method("apply", Series, Row)
def _apply_to_cells(table: Table, made: Made) -> Value:
    function = made.get(0, "func")
    if isinstance(function, (str, dict, *SEQUENCES)):
        return table.run.apply(table.attribute("agg"), function)
    if isinstance(table, Row):
        return _map(table, made)
    if isinstance(function, Outside) and function.name == "pandas.Series":
        if parts := getattr(table, "parts", None):
            return _gathered(table, parts, True)
        trace = derive("fields", [(COMPUTED, table.state.trace)])
        return DataFrame(table.run, table.state.holding([named_by_data(table.run.tracer, trace, [trace])]))
    return _gathered(table, _cell(table, made, table.state.trace), False, getattr(table, "name", ""))


@method("apply", DataFrame)
def _apply(table: Table, made: Made) -> Value:
    function, (args, kwargs) = made.get(0, "func"), _extras(made)
    if isinstance(function, str):
        return table.run.apply(table.attribute(function), axis=int(across(made, 1)))
    if not across(made, 1):
        return table.run.apply(table.attribute("agg"), function, *args, **kwargs)
    result = table.run.apply_per_row(function, lend(table, Row(table.run, table.state)), *args, **kwargs)
    return _gathered(table, result, setting(made.get(None, "result_type"), "") == "expand")


def _gathered(table: Table, result: Value, expand: bool, name: str = "") -> Value:
    """What a function gave for one row, as it stands for all."""
    tracer = table.run.tracer
    if isinstance(result, Row):
        rows = result.state.relation.rows
        steered = relations.mapped(
            result.state.relation, lambda t: relations.steered(t, rows, table.state.relation.rows)
        )
        return DataFrame(table.run, table.state.holding(steered.entries))
    if expand and isinstance(result, (dict, *SEQUENCES)):
        parts = result.items() if isinstance(result, dict) else enumerate(result)
        return DataFrame(
            table.run, table.state.holding([tracer.output(name_of(k), table.fit(v)) for k, v in parts])
        )
    if expand:
        raise UnfollowedError
    series = table.series(tracer.spot().step(derive("apply", [(CHOSEN, table.fit(result))])), name)
    series.parts = result if isinstance(result, tuple | dict) else None
    return series


@method("combine", Series)
def _combine(table: Table, made: Made) -> Value:
    cells = [Scalar(table.run, trace) for trace in (table.state.trace, table.fit(made.get(0, "other")))]
    return _gathered(table, table.run.apply_per_row(made.get(1, "func"), *cells), False)
