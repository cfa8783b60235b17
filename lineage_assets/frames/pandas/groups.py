"""`groupby`, `resample` and `value_counts`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.applying import pipe
from lineage_assets.frames.pandas.labels import reset_index
from lineage_assets.frames.pandas.members import method
from lineage_assets.frames.pandas.rows import sorted_by
from lineage_assets.frames.pandas.sheet import Sheet, UnfollowedError, name_of, setting
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, across, several, sure
from lineage_assets.frames.pandas.totals import (
    RUNNING,
    TOTALS,
    Window,
    function_names,
    numeric,
    running,
    total,
)
from lineage_assets.frames.python.values import SEQUENCES, Made, Outside, Place, Value
from lineage_assets.frames.tracer import counted
from lineage_assets.frames.values import Data, Member, Opaque
from lineage_assets.sql.flow.relation import Entry, Output
from lineage_assets.sql.flow.trace import AGGREGATED, COMPUTED, COPY, FILTER, GROUP_BY, Trace, derive


@dataclass(eq=False)
class Groups(Data):
    whole: Table
    table: Table
    """The columns that are worked on."""
    keys: list[Output]
    rest: Table
    """All columns but the keys."""
    as_index: bool = True
    group_keys: bool = True
    resampled: bool = False
    kind = "pandas.GroupBy"

    def __post_init__(self) -> None:
        self.run = self.whole.run

    @property
    def window(self) -> list[Trace]:
        return [key.trace for key in self.keys]

    def traces(self) -> Sequence[Trace]:
        return [*self.whole.traces(), *self.window]

    def attribute(self, name: str) -> Value:
        called = self.run.machine.called is self.run.machine.at[1]
        return (
            super().attribute(name) if called or name in ("groups", "ngroups", "indices") else self.item(name)
        )

    def item(self, key: Value) -> Value:
        table = self.whole.like(self.whole.state).item(key)
        return replace(self, table=table) if isinstance(table, Table) else table

    def element(self) -> Value:
        """A key, and the rows that have it."""
        group = self.whole.like(self.whole.shaped(FILTER, "group", self.window))
        keys = [group.scalar(key) for key in self.window]
        return keys[0] if len(keys) == 1 else tuple(keys), group

    def size(self) -> Value:
        return None

    def method(self, name: str, made: Made) -> Value:
        try:
            if made.spread:
                raise UnfollowedError
            return self._method(name, Made(Outside(name), made.args, made.kwargs, made.place))
        except UnfollowedError:
            return super().method(name, made)

    def _method(self, name: str, made: Made) -> Value:
        table = self.table
        if name == "size":
            label = "size" if not self.as_index else getattr(table, "name", "")
            return self.result(
                [Output(label, self.run.tracer.spot().step(counted("size", table.state.relation)))], True
            )
        if name in TOTALS or name == "unique":
            if name == "quantile" and isinstance(made.get(0, "q"), SEQUENCES):
                raise UnfollowedError
            table = numeric(table, made)
            sheet = table.each(lambda column, trace: total(table, name, column, trace, made))
            return self.result(sheet.relation.entries, isinstance(table, Series), sheet.doubtful)
        if name in RUNNING:
            if self.resampled:
                raise UnfollowedError
            return table.like(running(table, name, made, self.window))
        if name in ("cumcount", "ngroup"):
            order = table.state.order if name == "cumcount" else ()
            trace = relations.windowed(f"{name} {made.kwargs.get('ascending')}", [], [*self.window, *order])
            return table.series(self.run.tracer.spot().step(trace))
        if name in ("head", "tail", "nth", "sample"):
            table = self.whole if table is self.rest else table
            return table.like(table.shaped(FILTER, name, [*self.window, table.fit([made.args, made.kwargs])]))
        if name in ("rolling", "expanding", "ewm"):
            window = Window(
                self.whole if isinstance(table, Series) and "on" in made.kwargs else table, made, self.keys
            )
            return (
                window.item(table.name) if isinstance(table, Series) and window.table is not table else window
            )
        if name not in _METHODS:
            raise UnfollowedError
        return _METHODS[name](self, made)

    def result(self, entries: Sequence[Entry], single: bool, doubtful: frozenset[str] = frozenset()) -> Table:
        """One row for each group."""
        relation = self.table.shaped(GROUP_BY, "group", self.window).relation.with_entries(entries)
        result = (Series if single else DataFrame)(self.run, Sheet(relation, tuple(self.keys), (), doubtful))
        return result if self.as_index else reset_index(result, Made(Outside(""), [], {}, Place("", 0)))


def _aggregate(groups: Groups, made: Made) -> Value:
    table, function = groups.table, made.get(0, "func")
    if isinstance(function, str):
        rest = {name: value for name, value in made.kwargs.items() if name != "func"}
        return groups.run.apply(Member(groups, function), *made.args[1:], **rest)
    if function is None:
        return groups.result([_named(groups, name, given) for name, given in made.kwargs.items()], False)
    if isinstance(function, dict):
        nested = any(isinstance(part, SEQUENCES) for part in function.values())
        wanted = [(key, part if isinstance(part, SEQUENCES) else [part]) for key, part in function.items()]
        sure(list(function))
        outputs = [
            _output(groups, (k, n) if nested else k, k, f)
            for k, fs in wanted
            for n, f in _with_names(fs, nested)
        ]
        return groups.result(outputs, False)
    if isinstance(function, SEQUENCES):
        if table.state.relation.unlisted:
            raise UnfollowedError
        single, pairs = isinstance(table, Series), _with_names(function, True)
        columns = [None] if single else relations.names(table.state.relation)
        return groups.result(
            [_output(groups, n if single else (c, n), c, f) for c in columns for n, f in pairs], False
        )
    extra = Made(
        made.callee, made.args[1:], {n: v for n, v in made.kwargs.items() if n != "func"}, made.place
    )
    sheet = table.each(lambda column, trace: total(table, function, column, trace, extra))
    return groups.result(sheet.relation.entries, isinstance(table, Series))


def _with_names(functions: Sequence[Value], named: bool) -> list[tuple[Value, Value]]:
    if all(isinstance(function, tuple) and len(function) == 2 for function in functions):
        return list(functions)
    return list(zip(function_names(functions) if named else [""], functions, strict=False))


def _named(groups: Groups, name: str, given: Value) -> Output:
    if isinstance(given, Made) and given.callee.last == "NamedAgg":
        given = (given.get(0, "column"), given.get(1, "aggfunc"))
    if isinstance(groups.table, Series):
        given = (None, given)
    if not isinstance(given, tuple) or len(given) != 2:
        raise UnfollowedError
    return _output(groups, name, *given)


def _output(groups: Groups, name: Value, column: Value, function: Value) -> Output:
    tracer, call = groups.run.tracer, groups.run.machine.at[1]
    node = next((keyword for keyword in getattr(call, "keywords", ()) if keyword.arg == name), None)
    try:
        trace = groups.table.state.trace if column is None else groups.whole.key(column).trace
        trace = total(groups.table, function, name_of(column or ""), trace)
    except UnfollowedError:
        trace = groups.run.opaque("this aggregate", [groups.table]).trace
    return tracer.output(name_of(name), trace, node)


def _transform(groups: Groups, made: Made) -> Value:
    table, function = groups.table, made.get(0, "func")
    rest = {name: value for name, value in made.kwargs.items() if name != "func"}
    if isinstance(function, str) and function not in TOTALS:
        return groups.run.apply(Member(groups, function), *made.args[1:], **rest)

    def changed(name: str, trace: Trace) -> Trace:
        if isinstance(function, str):
            inner = total(table, function, name, trace)
        else:
            inner = table.fit(groups.run.apply(function, table.series(trace, name), *made.args[1:], **rest))
        return relations.windowed("transform", [(COPY, inner)], groups.window)

    if function == "size" and isinstance(table, DataFrame):
        return table.series(changed("", table.state.relation.rows))
    return table.like(table.each(changed))


def _filter(groups: Groups, made: Made) -> Value:
    table = groups.whole if groups.table is groups.rest else groups.table
    test = table.fit(groups.run.apply(made.get(0, "func"), table.like(table.state)))
    return table.like(table.shaped(FILTER, "having", [*groups.window, test]))


def _apply(groups: Groups, made: Made) -> Value:
    """Before pandas 3 the function is also given the keys, so it may name them."""
    table, run = groups.table, groups.run
    rest = {name: value for name, value in made.kwargs.items() if name not in ("func", "include_groups")}
    with_keys = table is groups.rest and made.kwargs.get("include_groups") is not False
    given = groups.whole if with_keys else table
    result = run.apply(made.get(0, "func"), given.like(given.state), *made.args[1:], **rest)
    if isinstance(result, Opaque):
        return run.opaque("this function", [result, groups])
    if isinstance(result, Row):
        if isinstance(table, Series):
            raise UnfollowedError
        own, rows = result.state.relation, table.state.relation.rows
        return groups.result(
            relations.mapped(own, lambda t: relations.steered(t, own.rows, rows)).entries, False
        )
    if isinstance(result, Table) and result.state.index:
        return _regrouped(groups, given, result)
    trace = derive("apply", [(AGGREGATED, table.fit(result))])
    return groups.result([run.tracer.output(getattr(table, "name", ""), trace)], True)


def _regrouped(groups: Groups, given: Table, result: Table) -> Table:
    """Rows that were worked out within each group."""
    untouched, window = set(given.traces()), groups.window
    sheet = result.each(
        lambda _, t: t if t in untouched else relations.windowed("within", [(COPY, t)], window)
    )
    if sheet.relation.rows is not given.state.relation.rows:
        sheet = result.like(sheet).shaped(FILTER, "within", window)
    if isinstance(result, DataFrame) and given is groups.whole:
        keys = [
            o.name
            for o in sheet.relation.outputs
            if any(o.trace is key.trace and o.name == key.name for key in groups.keys)
        ]
        sheet = replace(sheet, doubtful=sheet.doubtful.union(keys))
    return result.like(sheet.indexed([*groups.keys, *sheet.index]) if groups.group_keys else sheet)


def _count_values(groups: Groups, made: Made) -> Value:
    more = [Output(output.name, output.trace) for output in groups.table.state.relation.outputs]
    if groups.table.state.relation.unlisted or "bins" in made.kwargs or "subset" in made.kwargs:
        raise UnfollowedError
    name = "proportion" if setting(made.kwargs.get("normalize"), False) else "count"
    trace = groups.run.tracer.spot().step(counted(name, groups.table.state.relation))
    return replace(groups, keys=[*groups.keys, *more]).result([Output(name, trace)], True)


def _largest(groups: Groups, made: Made) -> Value:
    table = groups.table
    if not isinstance(table, Series):
        raise UnfollowedError
    ordered = table.like(sorted_by(table, [table.state.trace], made.callee.name))
    sheet = ordered.shaped(FILTER, "head", [*groups.window, table.fit(made.args)])
    return table.like(sheet.indexed([*groups.keys, *sheet.index]))


def _resample_groups(groups: Groups, made: Made) -> Value:
    period = _period(groups.whole, made.get(None, "on"), made.get(None, "level"), [made.args, made.kwargs])
    table = groups.table if isinstance(groups.table, Series) else _besides(groups.table, [period.name])
    return replace(groups, table=table, keys=[*groups.keys, period], resampled=True)


def _describe(groups: Groups, made: Made) -> Value:
    if made.args or made.kwargs or not isinstance(groups.table, Series):
        raise UnfollowedError
    names = ["count", "mean", "std", "min", "25%", "50%", "75%", "max"]
    return groups.result([_output(groups, n, None, n if n in TOTALS else "quantile") for n in names], False)


def _get_group(groups: Groups, made: Made) -> Value:
    table = groups.whole if groups.table is groups.rest else groups.table
    return table.like(table.shaped(FILTER, "group", [*groups.window, table.fit(made.get(0, "name"))]))


_METHODS: dict[str, Callable[[Groups, Made], Value]] = {
    "agg": _aggregate,
    "aggregate": _aggregate,
    "transform": _transform,
    "filter": _filter,
    "apply": _apply,
    "pipe": pipe,
    "describe": _describe,
    "get_group": _get_group,
    "value_counts": _count_values,
    "nlargest": _largest,
    "nsmallest": _largest,
    "resample": _resample_groups,
}


def _period(table: Table, column: Value, level: Value, rule: Value) -> Output:
    [key] = [table.key(column)] if column is not None else table.levels(level or 0)
    if rule is None:
        return key
    return table.run.tracer.output(
        key.name, derive("period", [(COMPUTED, key.trace), (COMPUTED, table.fit(rule))])
    )


def _besides(table: Table, names: Sequence[str]) -> Table:
    if isinstance(table, Series):
        return table.like(table.state)
    return table.like(table.state.on(relations.drop(table.state.relation, names)))


def grouped(table: Table, given: Sequence[Value], levels: Sequence[Output] = ()) -> Groups:
    keys, used = list(levels), []
    for key in sure(given):
        if isinstance(key, Made) and key.callee.last == "Grouper":
            keys.append(_period(table, key.get(None, "key"), key.get(None, "level"), key.get(None, "freq")))
        else:
            keys.append(table.key(key))
        if not isinstance(key, Series) or (key.parent is table and key.state.trace is keys[-1].trace):
            used.append(keys[-1].name)
    rest = _besides(table, used)
    return Groups(table.like(table.state), rest, keys, rest=rest)


@method("groupby")
def _groupby(table: Table, made: Made) -> Value:
    if across(made):
        raise UnfollowedError
    groups = grouped(table, several(made.get(0, "by")), table.levels(made.get(None, "level")))
    groups.as_index = setting(made.kwargs.get("as_index"), True)
    groups.group_keys = setting(made.kwargs.get("group_keys"), True)
    return groups


@method("resample")
def _resample(table: Table, made: Made) -> Value:
    return _resample_groups(grouped(table, []), made)


@method("value_counts")
def _value_counts(table: Table, made: Made) -> Value:
    subset = made.get(0, "subset") if isinstance(table, DataFrame) else None
    chosen = table if subset is None else table.item(several(subset))
    if not isinstance(chosen, Table):
        raise UnfollowedError
    options = {name: value for name, value in made.kwargs.items() if name != "subset"}
    return _count_values(grouped(chosen, []), Made(made.callee, [], options, made.place))
