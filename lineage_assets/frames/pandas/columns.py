"""Adding, dropping and choosing whole columns: `assign`, `drop`, `filter`, `select_dtypes` and their like."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.labels import labels, matches
from lineage_assets.frames.pandas.members import method
from lineage_assets.frames.pandas.selection import deciders_for, labels_in, partly_set, selected, with_outputs
from lineage_assets.frames.pandas.sheet import Sheet, UnfollowedError, is_label, key_of, name_of, setting
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, across, several
from lineage_assets.frames.python.values import (
    Doubtful,
    Made,
    Value,
    truth,
)
from lineage_assets.sql.flow.relation import Output
from lineage_assets.sql.flow.trace import FILTER, Trace

_TYPES = {
    "bool": "bool",
    "timedelta": "timedelta|interval|duration",
    "datetime": "datetime|timestamp",
    "category": "categor",
    "int": "u?int|(big|small|tiny)int",
    "float": "float|double",
    "str": "object|str|varchar|text",
}


@method("assign", DataFrame)
def _assign(table: Table, made: Made) -> Value:
    result, tracer = table.like(table.state), table.run.tracer
    call = table.run.machine.at[1]
    nodes = {keyword.arg: keyword for keyword in call.keywords} if isinstance(call, ast.Call) else {}
    for name, given in made.kwargs.items():
        trace = result.fit(result.like(result.state).called(given))
        if isinstance(name, Doubtful) and (old := relations.find(tracer, result.state.relation, name)):
            trace = partly_set(old, trace, None)
        result.state = with_outputs(result.state, [tracer.output(name_of(name), trace, nodes.get(name))])
    return result


@method("insert", DataFrame)
def _insert(table: Table, made: Made) -> Value:
    place, name = made.get(0, "loc"), name_of(made.get(1, "column"))
    output = table.run.tracer.output(name, table.fit(made.get(2, "value")))
    entries = list(relations.drop(table.state.relation, [name]).entries)
    entries.insert(place if isinstance(place, int) else len(entries), output)
    table.become(table.state.holding(entries))
    return None


@method("pop", DataFrame, Row)
def _pop(table: Table, made: Made) -> Value:
    key = made.get(0, "item")
    found = table.like(table.state).item(name_of(key))
    table.become(_without(table, [key]))
    return found


@method("get", DataFrame, Row)
def _get(table: Table, made: Made) -> Value:
    key, default = made.get(0, "key"), made.get(1, "default")
    held = truth(labels(table).operate("in", name_of(key), True))
    return default if held is False else table.item(key)


@method("get", Series)
def _get_label(table: Table, made: Made) -> Value:
    found = table.item(made.get(0, "key"))
    return table.run.choose([found, made.get(1, "default")], ())


def _without(table: Table, keys: Sequence[Value]) -> Sheet:
    sheet, tracer = table.state, table.run.tracer
    if not all(map(is_label, keys)):
        return replace(sheet, doubtful=frozenset(relations.names(sheet.relation)))
    certain = [name_of(key) for key in keys if not isinstance(key, Doubtful)]
    for name in certain:
        tracer.reads.update(trace.reads if (trace := relations.find(tracer, sheet.relation, name)) else ())
    certain += [
        n for n in relations.names(sheet.relation) if isinstance(k := key_of(n), tuple) and k[0] in certain
    ]
    doubtful = sheet.doubtful.union(key for key in keys if isinstance(key, Doubtful))
    return replace(sheet.on(relations.drop(sheet.relation, certain)), doubtful=doubtful)


@method("drop", DataFrame, Series, Row)
def _drop(table: Table, made: Made) -> Value:
    given, sideways = made.get(0, "labels"), across(made, 1) or isinstance(table, Row)
    columns = given if sideways and given is not None else made.get(None, "columns")
    rows = given if not sideways and given is not None else made.get(None, "index")
    if "level" in made.kwargs and columns is not None:
        raise UnfollowedError
    result = table.like(
        table.state if rows is None else table.shaped(FILTER, "drop", deciders_for(table, rows, False))
    )
    if not made.kwargs.get("errors"):
        return _without(result, several(columns))
    reads = set(table.run.tracer.reads)  # A column that may be missing is not one that the code needs.
    sheet = _without(result, several(columns))
    table.run.tracer.reads.intersection_update(reads)
    return sheet


@method("filter", DataFrame)
def _filter(table: Table, made: Made) -> Value:
    own, like, pattern = labels(table), made.get(None, "like"), made.get(None, "regex")
    if setting(made.get(None, "axis"), 1) in (0, "index"):
        return table.shaped(FILTER, "filter", table.state.labels)
    if (wanted := made.get(0, "items")) is not None:
        return selected(
            table, [key for key in labels_in(wanted) if own.operate("in", key, True) is not False]
        )

    def keeps(name: str) -> bool | None:
        return setting(like, "") in name if pattern is None else truth(matches(table.run, pattern, name))

    return _kept(table, [keeps(output.name) for output in table.state.relation.outputs], keeps)


def _kept(
    table: Table, verdicts: Sequence[bool | None], keeps: Callable[[str], bool | None] = lambda _: None
) -> Sheet:
    """A verdict for each listed column; None where it may or may not be kept."""
    sheet = table.state
    decided = dict(zip(relations.names(sheet.relation), verdicts, strict=True))
    entries = [
        entry if isinstance(entry, Output) else entry.only(lambda name: keeps(name) is not False, "some")
        for entry in sheet.relation.entries
        if not isinstance(entry, Output) or decided[entry.name] is not False
    ]
    doubtful = sheet.doubtful.union(name for name, verdict in decided.items() if verdict is None)
    return replace(sheet.holding(entries), doubtful=doubtful)


def of_types(table: Table, include: Sequence[Value], exclude: Sequence[Value] = ()) -> Sheet:
    """Only an input's own columns have known types."""

    def family(given: Value) -> set[str]:
        text = str(getattr(given, "last", given)).lower()
        found = [name for name, pattern in _TYPES.items() if re.match(pattern, text)]
        return {"int", "float"} if text == "number" else set(found[:1])

    def exact(given: Value) -> bool:
        return bool(family(given)) and not re.search(
            r"(int|float)\d|^(str|object)", str(getattr(given, "last", given))
        )

    def holds(output: Output, kinds: Sequence[Value]) -> bool | None:
        own = family(output.trace.type)
        alike = [kind for kind in kinds if own & family(kind) or not (own and family(kind))]
        same = any(str(getattr(kind, "last", kind)) == output.trace.type for kind in alike)
        return False if not alike else True if own and (same or any(map(exact, alike))) else None

    def verdict(output: Output) -> bool | None:
        wanted, refused = holds(output, include) if include else True, holds(output, exclude)
        return False if wanted is False or refused else None if None in (wanted, refused) else True

    return _kept(table, [verdict(output) for output in table.state.relation.outputs])


@method("select_dtypes", DataFrame)
def _select_dtypes(table: Table, made: Made) -> Value:
    return of_types(table, several(made.get(0, "include")), several(made.get(1, "exclude")))


@method("reindex")
def _reindex(table: Table, made: Made) -> Value:
    given, result = made.get(0, "labels"), table.like(table.state)
    columns = given if across(made) else made.get(None, "columns")
    rows = made.get(None, "index") if across(made) or given is None else given
    if columns is not None:
        own, filler = labels(table), table.run.trace_of(made.get(None, "fill_value"))
        outputs = [
            Output(name_of(key), filler if own.operate("in", key, True) is False else table.column(key))
            for key in labels_in(columns)
        ]
        result.state = replace(table.state.holding(outputs), doubtful=frozenset())
    if rows is None:
        return result
    wanted = table.run.trace_of(rows)
    sheet = result.shaped(FILTER, "reindex", [wanted, *table.state.labels])
    if len(sheet.index) != 1:
        raise UnfollowedError
    return sheet.indexed(
        [Output(getattr(rows, "name", "") if isinstance(rows, Series) else sheet.index[0].name, wanted)]
    )


@method("update")
def _update(table: Table, made: Made) -> Value:
    other = made.get(0, "other")
    if not isinstance(other, Table) or isinstance(other, Series) != isinstance(table, Series):
        raise UnfollowedError

    def updated(name: str, old: Trace) -> Trace:
        held = isinstance(other, Series) or relations.find(table.run.tracer, other.state.relation, name)
        return partly_set(old, table.fit(other, name), None) if held else old

    table.overwrite(table.each(updated))
    return None
