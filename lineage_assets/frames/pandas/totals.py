"""Aggregates and window functions, over a whole table or over its groups."""

from collections.abc import Sequence

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.cells import arguments
from lineage_assets.frames.pandas.columns import of_types
from lineage_assets.frames.pandas.members import method
from lineage_assets.frames.pandas.sheet import Sheet, UnfollowedError, key_of, name_of, setting
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, across
from lineage_assets.frames.python.values import SEQUENCES, Function, Made, Outside, Value
from lineage_assets.frames.tracer import counted
from lineage_assets.frames.values import Data, Opaque, Scalar
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Output
from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    CHOSEN,
    COLLECTED,
    COMPUTED,
    CONDITIONAL,
    COUNTED,
    WINDOW,
    Hop,
    Trace,
    constant,
    derive,
    either,
)

TOTALS: dict[str, Hop] = {
    **dict.fromkeys(
        "sum mean median prod product std var sem skew kurt kurtosis quantile any all".split(), AGGREGATED
    ),
    **dict.fromkeys("min max first last idxmin idxmax argmin argmax".split(), COLLECTED),
    **dict.fromkeys(("count", "nunique", "size"), COUNTED),
}
RUNNING: dict[str, Hop] = {
    **dict.fromkeys(("cumsum", "cumprod", "cummin", "cummax"), AGGREGATED),
    **dict.fromkeys(("shift", "ffill", "bfill", "pad", "backfill"), CHOSEN),
    **dict.fromkeys(("diff", "pct_change", "interpolate"), COMPUTED),
    "rank": WINDOW,
}


def total(table: Table, function: Value, name: str, trace: Trace, made: Made | None = None) -> Trace:
    """One column summed up, by the name of a method or by a function."""
    sheet, run = table.state, table.run
    if not isinstance(function, str):
        args, kwargs = (made.args, made.kwargs) if made else ([], {})
        result = run.apply(function, table.series(trace, name), *args, **kwargs)
        return derive(
            "total", [(AGGREGATED, table.fit(result.element() if isinstance(result, Series) else result))]
        )
    if function == "size":
        return counted("size", sheet.relation)
    if function in ("idxmin", "idxmax", "argmin", "argmax"):
        return derive(function, [*((COLLECTED, label) for label in sheet.labels), (CONDITIONAL, trace)])
    if function not in TOTALS and function != "unique":
        raise UnfollowedError
    label, given = arguments(made) if made else (function, [])
    inputs = [(TOTALS.get(function, AGGREGATED), trace), *((COMPUTED, table.fit(value)) for value in given)]
    return relations.windowed(label, inputs, sheet.order if function in ("first", "last") else ())


def running(table: Table, function: str, made: Made, keys: Sequence[Trace] = ()) -> Sheet:
    """A value for each row that looks at other rows, within the groups of `keys`."""
    if across(made) and function in ("ffill", "bfill", "cumsum", "cummax", "cummin") and not keys:
        return _sideways(table, function)
    if across(made) or (function == "shift" and made.get(1, "freq") is not None):
        raise UnfollowedError
    label, given = arguments(made)
    way = made.get(0 if function == "interpolate" else None, "method")
    ordered = function != "rank" or way == "first"
    by_label = function == "interpolate" and way not in (None, "linear")
    window = [*keys, *(table.state.order if ordered else ()), *(table.state.labels if by_label else ())]
    options = [(COMPUTED, table.fit(value)) for value in given]
    label += table.state.relation.rows.fingerprint
    return table.each(
        lambda _, trace: relations.windowed(label, [(RUNNING[function], trace), *options], window)
    )


def _sideways(table: Table, function: str) -> Sheet:
    """Each column, from itself and those before it; for `bfill`, those after it."""
    outputs = table.state.relation.outputs
    if table.state.relation.unlisted or table.state.doubtful or len(outputs) > 200:
        raise UnfollowedError
    reach = [outputs[at:] if function == "bfill" else outputs[: at + 1] for at in range(len(outputs))]
    traces = [derive(function, [(COMPUTED, other.trace) for other in others]) for others in reach]
    return table.state.holding(
        [table.run.tracer.output(o.name, t) for o, t in zip(outputs, traces, strict=True)]
    )


def numeric(table: Table, made: Made) -> Table:
    only = setting(made.kwargs.get("numeric_only"), False) and not isinstance(table, Series)
    return table.like(of_types(table, ["number", "bool"])) if only else table


@method(" ".join(RUNNING))
def _running(table: Table, made: Made) -> Value:
    return running(table, made.callee.name, made)


@method(" ".join(set(TOTALS) - {"size", "first", "last"}), DataFrame, Series, Row)
def _total(table: Table, made: Made) -> Value:
    name, table = made.callee.name, numeric(table, made)
    if name == "quantile" and isinstance(made.get(0, "q"), SEQUENCES):
        if not isinstance(table, Series):
            raise UnfollowedError
        trace = total(table, name, "", table.state.trace, made)
        return Row(table.run, table.state.holding([Output(name_of(q), trace) for q in made.get(0, "q")]))
    if isinstance(table, Series):
        return table.scalar(table.run.tracer.spot().step(total(table, name, "", table.state.trace, made)))
    if isinstance(table, Row):
        return table.scalar(_of_row(table, name))
    if across(made, None if name == "quantile" else 0):
        return table.series(_of_row(table, name))
    sheet = table.each(lambda column, trace: total(table, name, column, trace, made))
    return Row(table.run, sheet)


def _of_row(table: Table, label: str) -> Trace:
    sheet = table.state
    inputs = [(COMPUTED, trace) for trace in table.traces()]
    if sheet.doubtful & set(relations.names(sheet.relation)):
        message = "It is not known which of the columns this is given. Select them by name."
        return table.run.tracer.gap(GapKind.OPAQUE_CODE, message, (), inputs)
    return table.run.tracer.spot().step(derive(label, inputs))


@method("mode", Series)
def _mode(table: Table, made: Made) -> Value:
    return table.each(lambda _, trace: derive("mode", [(AGGREGATED, trace)])).indexed(())


@method("corr cov dot autocorr", Series)
def _paired(table: Table, made: Made) -> Value:
    label, given = arguments(made)
    return table.scalar(derive(label, [(AGGREGATED, table.fit(value)) for value in (table, *given)]))


@method("item squeeze", Series)
def _only(table: Table, made: Made) -> Value:
    return table.element() if made.callee.name == "item" else table.state


@method("squeeze", DataFrame)
def _squeeze(table: Table, made: Made) -> Value:
    entries = table.state.relation.entries
    if len(entries) != 1 or not isinstance(entry := entries[0], Output):
        raise UnfollowedError
    return table.series(entry.trace, entry.name)


@method("agg aggregate transform")
def _aggregate(table: Table, made: Made) -> Value:
    """Column by column. A function may give a total, or a new column."""
    function, run = made.get(0, "func"), table.run
    rest = {name: value for name, value in made.kwargs.items() if name not in ("func", "axis")}
    if isinstance(function, str):
        return run.apply(table.attribute(function), **{n: v for n, v in made.kwargs.items() if n != "func"})
    if across(made):
        return run.apply(table.attribute("apply"), function, axis=1, **rest)
    if isinstance(table, Series) and isinstance(function, SEQUENCES):
        names = function_names(function)
        totals = [
            Output(n, total(table, f, "", table.state.trace)) for n, f in zip(names, function, strict=True)
        ]
        return Row(run, table.state.holding(totals))
    if isinstance(function, SEQUENCES) and made.callee.name != "transform":
        return _summary(table, function)
    if function is None or isinstance(function, SEQUENCES):
        raise UnfollowedError
    if isinstance(table, Series):
        return run.apply(function, table, *made.args[1:], **rest)
    results: list[Value] = []

    def applied(name: str, trace: Trace) -> Trace:
        own, column = (
            function[key_of(name)] if isinstance(function, dict) else function,
            table.series(trace, name),
        )
        if isinstance(own, SEQUENCES):
            raise UnfollowedError
        results.append(
            run.apply(column.attribute(own))
            if isinstance(own, str)
            else run.apply(own, column, *made.args[1:], **rest)
        )
        return table.fit(results[-1])

    table = table.item(list(function)) if isinstance(function, dict) else table
    sheet = table.each(applied)
    totals_only = all(isinstance(result, Scalar) and not isinstance(result, Opaque) for result in results)
    return Row(run, sheet) if totals_only else sheet


def _summary(table: Table, functions: Sequence[Value]) -> Sheet:
    """A row for each function."""
    sheet = table.each(lambda name, trace: either([total(table, f, name, trace) for f in functions]))
    return sheet.indexed([Output("", constant("function"))])


@method("describe")
def _describe(table: Table, made: Made) -> Value:
    if made.args or made.kwargs:
        raise UnfollowedError
    return _summary(
        table if isinstance(table, Series) else table.like(of_types(table, ["number", "datetime"])), ["mean"]
    )


def function_names(functions: Sequence[Value]) -> list[str]:
    names = []
    for function in functions:
        if not isinstance(function, str | Function | Outside):
            raise UnfollowedError
        names.append(function if isinstance(function, str) else function.name.rpartition(".")[2])
    lambdas = [place for place, name in enumerate(names) if name == "lambda"]
    for number, place in enumerate(lambdas):
        names[place] = f"<lambda_{number}>" if len(names) > 1 else "<lambda>"
    return names


class Window(Data):
    """`rolling`, `expanding` or `ewm`. Within groups, the keys are put in front of the result's index."""

    kind = "pandas.Window"

    def __init__(self, table: Table, made: Made, keys: Sequence[Output] = ()) -> None:
        self.run, self.table, self.made, self.keys = table.run, table, made, keys

    def traces(self) -> Sequence[Trace]:
        return self.table.traces()

    def attribute(self, name: str) -> Value:
        called = self.run.machine.called is self.run.machine.at[1]
        return super().attribute(name) if called else self.item(name)

    def item(self, key: Value) -> Value:
        window = Window(self.table, self.made, self.keys)
        window.chosen = key
        return window

    chosen: Value = None

    def method(self, name: str, made: Made) -> Value:
        try:
            return self._over(name, made)
        except UnfollowedError:
            return super().method(name, made)

    def _over(self, name: str, made: Made) -> Value:
        whole, on = self.table, self.made.get(None, "on")
        table = whole if self.chosen is None else whole.item(self.chosen)
        function = made.get(0, "func") if name in ("agg", "aggregate", "apply") else name
        if not isinstance(table, Table) or across(self.made) or isinstance(function, (dict, *SEQUENCES)):
            raise UnfollowedError
        by_time = not isinstance(self.made.get(0, "window"), int | float | None)
        along = [whole.key(on).trace] if on is not None else whole.state.labels if by_time else []
        keys = [*(key.trace for key in self.keys), *whole.state.order, *along]
        label, given = arguments(self.made)
        options = [(COMPUTED, table.fit(value)) for value in given]

        def windowed(column: str, trace: Trace) -> Trace:
            if column == on:
                return trace
            if name in ("corr", "cov", "rank"):
                inner = derive(
                    name, [(AGGREGATED, trace), (AGGREGATED, table.fit(made.get(0, "other"), column))]
                )
            else:
                inner = total(table, function, column, trace, made if function is name else None)
            return relations.windowed(label, [(AGGREGATED, inner), *options], keys)

        sheet = table.each(windowed)
        index = [whole.key(on)] if on is not None and self.keys and isinstance(table, Series) else sheet.index
        return table.like(sheet.indexed([*self.keys, *index]) if self.keys else sheet)


@method("rolling expanding ewm")
def _window(table: Table, made: Made) -> Value:
    return Window(table, made)
