"""Rows into columns and back: `pivot_table`, `melt`, `stack`, `explode`, `get_dummies` and their like."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.groups import grouped
from lineage_assets.frames.pandas.members import method
from lineage_assets.frames.pandas.rows import numbered
from lineage_assets.frames.pandas.sheet import Sheet, UnfollowedError, key_of, name_of, named_by_data, setting
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, several, sure
from lineage_assets.frames.pandas.totals import total
from lineage_assets.frames.python.values import SEQUENCES, Made, Native, Value
from lineage_assets.frames.tracer import counted
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Unlisted
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COMPUTED,
    CONDITIONAL,
    COPY,
    EXPANDS,
    GROUP_BY,
    Trace,
    constant,
    derive,
    either,
)

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run


def _spread(
    table: Table, index: Sequence[Output], heads: Sequence[Output], values: Sequence[Output]
) -> Table:
    """A row for each value of `index`, and columns for each value of `heads`."""
    tracer, steering = table.run.tracer, [(CONDITIONAL, head.trace) for head in heads]
    cells = {value.name: derive("pivot", [(CHOSEN, value.trace), *steering]) for value in values}
    run = named_by_data(tracer, either(list(cells.values())), [value.trace for value in values])
    if len(cells) > 1:
        spot, whole = tracer.spot(), run.whole

        def supply(name: str, _: str) -> Trace:
            meant = [cell for key, cell in cells.items() if name.startswith(f"({key!r},")]
            return spot.step(meant[0]) if meant else whole

        run = Unlisted(supply, whole)
    relation = table.shaped(GROUP_BY, "pivot", [key.trace for key in index]).relation
    return DataFrame(table.run, Sheet(relation.with_entries([run]), tuple(index)))


def _values(table: Table, given: Value, used: Sequence[Output]) -> list[Output]:
    if given is not None:
        return [table.key(key) for key in sure(several(given))]
    rest = relations.drop(table.state.relation, [key.name for key in used])
    if rest.unlisted or table.state.doubtful:
        raise UnfollowedError
    return list(rest.outputs)


@method("pivot_table", DataFrame)
def _pivot_table(table: Table, made: Made) -> Value:
    index, heads = (
        grouped(table, several(made.get(at, name))).keys for at, name in ((1, "index"), (2, "columns"))
    )
    given, function = made.get(0, "values"), made.get(3, "aggfunc") or "mean"
    if given is None and isinstance(function, dict):
        given = list(function)
    values = [Output("size", constant(""))] if function == "size" else _values(table, given, [*index, *heads])
    functions = function.values() if isinstance(function, dict) else [function]
    if not index or any(isinstance(each, SEQUENCES) for each in functions):
        raise UnfollowedError
    filler = [(COMPUTED, table.fit(made.get(None, "fill_value")))]
    totals = []
    for value in sorted(values, key=lambda value: value.name):
        own = function.get(value.name) if isinstance(function, dict) else function
        trace = derive("cell", [(COPY, total(table, own, value.name, value.trace)), *filler])
        totals.append(table.run.tracer.output(value.name, trace))
    if heads:
        result = _spread(table, index, heads, totals)
        if setting(made.kwargs.get("margins"), False) and len(totals) == 1:
            margin = replace(totals[0], name=setting(made.kwargs.get("margins_name"), "All"))
            return result.state.on(relations.with_columns(result.state.relation, [margin]))
        return result
    return replace(grouped(table, []), keys=index).result(totals, False)


@method("pivot", DataFrame)
def _pivot(table: Table, made: Made) -> Value:
    index, heads = (
        [table.key(key) for key in sure(several(made.get(None, n)))] for n in ("index", "columns")
    )
    values = _values(table, made.get(None, "values"), [*index, *heads])
    return _spread(table, index or table.state.index, heads, values)


@method("unstack")
def _unstack(table: Table, made: Made) -> Value:
    given = made.get(0, "level")
    heads = table.levels(-1 if given is None else given)
    index = [level for level in table.state.index if level not in heads]
    if not index:
        raise UnfollowedError
    return _spread(table, index, heads, _values(table, None, []))


def crosstab(run: "Run", made: Made) -> Value:
    index, heads = several(made.get(0, "index")), several(made.get(1, "columns"))
    if not index or not all(isinstance(key, Series) for key in (*index, *heads)) or "rownames" in made.kwargs:
        raise UnfollowedError
    table, values = index[0], made.get(2, "values")
    trace = counted("count", table.state.relation)
    if values is not None:
        trace = total(table, made.get(None, "aggfunc"), "", table.fit(values))
    return _spread(table, [table.key(k) for k in index], [table.key(k) for k in heads], [Output("", trace)])


def _stacked(table: Table, values: Sequence[Trace]) -> tuple[Trace, Trace]:
    """The label and the value of columns that become rows."""
    if table.state.doubtful:
        message = "It is not known which of the columns this is given. Select them by name."
        values = [*values, table.run.tracer.gap(GapKind.OPAQUE_CODE, message, values)]
    return derive("label", [(CONDITIONAL, value) for value in values]), derive(
        "melt", [(CHOSEN, value) for value in values]
    )


@method("melt", DataFrame)
def _melt(table: Table, made: Made) -> Value:
    def listed(given: Value) -> list[Output]:
        return [table.key(key) for key in sure(list(given) if isinstance(given, tuple) else several(given))]

    kept, tracer = listed(made.get(0, "id_vars")), table.run.tracer
    rest = relations.drop(table.state.relation, [key.name for key in kept]).values
    label, value = _stacked(table, [key.trace for key in listed(made.get(1, "value_vars"))] or rest)
    names = name_of(made.get(2, "var_name") or "variable"), name_of(made.get(3, "value_name") or "value")
    sheet = table.state.holding([*kept, tracer.output(names[0], label), tracer.output(names[1], value)])
    sheet = replace(sheet, doubtful=frozenset())
    return sheet.renumbered() if setting(made.kwargs.get("ignore_index"), True) else sheet


@method("stack", DataFrame)
def _stack(table: Table, made: Made) -> Value:
    if (
        made.args
        or "level" in made.kwargs
        or any(isinstance(key_of(n), tuple) for n in relations.names(table.state.relation))
    ):
        raise UnfollowedError
    label, value = _stacked(table, table.traces())
    return Series(table.run, table.series(value).state.indexed([*table.state.index, Output("", label)]))


@method("to_frame reset_index", Row)
def _upright(table: Table, made: Made) -> Value:
    """A total for each column, as a frame with a row for each."""
    if made.args[1:] or set(made.kwargs) - {"name"} or (made.args and made.callee.name != "to_frame"):
        raise UnfollowedError
    _, value = _stacked(table, table.traces())
    label = table.run.trace_of(relations.names(table.state.relation))
    outputs = [table.run.tracer.output(name_of(made.get(0, "name") or 0), value)]
    if made.callee.name == "reset_index":
        return DataFrame(table.run, table.state.holding([Output("index", label), *outputs]).renumbered())
    frame = _Upright(table.run, table.state.holding(outputs).indexed([Output("", label)]))
    frame.sides = frame.state, table.state.renumbered()
    return frame


class _Upright(DataFrame):
    """Transposed at once, it has the columns that it was made from."""

    sides: tuple[Sheet, Sheet] | None = None

    def attribute(self, name: str) -> Value:
        if name in ("T", "transpose") and self.sides and self.sides[0] is self.state:
            turned = DataFrame(self.run, self.sides[1])
            return turned if name == "T" else Native(lambda _: turned)
        return super().attribute(name)


@method("explode")
def _explode(table: Table, made: Made) -> Value:
    if isinstance(table, Series):
        arrays = [Output(table.name, table.state.trace)]
    else:
        arrays = [table.key(key) for key in sure(several(made.get(0, "column")))]
    sheet = table.shaped(EXPANDS, "explode", [array.trace for array in arrays])
    outputs = [table.run.tracer.output(a.name, derive("explode", [(CHOSEN, a.trace)])) for a in arrays]
    return numbered(sheet.on(relations.with_columns(sheet.relation, outputs)), made)


def get_dummies(run: "Run", made: Made) -> Value:
    table, prefix = made.get(0, "data"), made.get(1, "prefix")
    separator = setting(made.get(None, "prefix_sep"), "_")
    entries: list[Entry] = []
    if isinstance(table, Series):
        starts = [(table.state.trace, f"{setting(prefix, '')}{separator}" if prefix else "")]
    elif isinstance(table, DataFrame) and (keys := sure(several(made.get(None, "columns")))):
        prefixes = [prefix.get(k) for k in keys] if isinstance(prefix, dict) else several(prefix) or keys
        prefixes = prefixes * len(keys) if len(prefixes) == 1 else prefixes
        starts = [
            (table.column(k), f"{setting(p, '')}{separator}") for k, p in zip(keys, prefixes, strict=False)
        ]
        entries += relations.drop(table.state.relation, keys).entries
    else:
        raise UnfollowedError
    for trace, start in starts:
        flag = derive("dummy", [(COMPUTED, trace)])
        entries.append(named_by_data(run.tracer, flag, [trace], partial(_starts, start)))
    return DataFrame(run, table.state.holding(entries))


def _starts(start: str, name: str) -> bool:
    return name.startswith(start)
