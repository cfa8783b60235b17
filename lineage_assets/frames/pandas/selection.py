"""Reading and setting parts of a table: `[]`, `loc` and `iloc`."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.labels import Labels, labels
from lineage_assets.frames.pandas.members import attribute, protocol
from lineage_assets.frames.pandas.sheet import Sheet, UnfollowedError, is_label, key_of, name_of
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, several
from lineage_assets.frames.python.values import (
    HOLE,
    SEQUENCES,
    Doubtful,
    Unknown,
    Value,
    items_of,
)
from lineage_assets.frames.values import Data, Opaque, Scalar
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output
from lineage_assets.sql.flow.trace import CHOSEN, CONDITIONAL, COPY, FILTER, Trace, derive

_ALL = slice(None)


@protocol
def item(table: Table, key: Value) -> Value:
    key = table.called(key)
    if isinstance(table, Series):
        return _located(table, key, False)
    if is_label(key):
        return _one(table, key)
    if isinstance(key, Unknown) and key.options:
        return table.run.choose([table.item(option) for option in key.options], ())
    if isinstance(key, DataFrame):
        return table.run.apply(table.attribute("where"), key)
    if isinstance(key, Series | slice | Opaque):
        return _located(table, key, isinstance(key, slice))
    return selected(table, labels_in(key))


def labels_in(key: Value) -> list[Value]:
    keys = None if isinstance(key, str) else items_of(key)
    if keys is None:
        raise UnfollowedError
    return keys


def _one(table: Table, key: Value) -> Value:
    sheet = table.state
    listed = relations.names(sheet.relation)
    if name_of(key) not in listed:
        under = [
            (o, parts[1:])
            for o in sheet.relation.outputs
            if isinstance(parts := key_of(o.name), tuple) and parts[0] == key
        ]
        if len(under) == 1 and not any(under[0][1]):
            return table.series(under[0][0].trace, name_of(key))
        if under:
            return sheet.holding(
                [replace(o, name=name_of(rest[0] if len(rest) == 1 else rest)) for o, rest in under]
            )
        if isinstance(table, Row) and isinstance(key, int):
            key = _by_position(table, key)
    if isinstance(table, Row):
        return table.scalar(table.column(key))
    series = table.series(table.column(key), name_of(key))
    series.parent, series.stored_in = table, table if _is_target(table) else None
    return table.view(series)


def _is_target(table: Table) -> bool:
    """Whether the part in hand is read by `+=` or its like."""
    return isinstance(getattr(table.run.machine.at[1], "ctx", None), ast.Store)


def selected(table: Table, keys: Sequence[Value]) -> Sheet:
    sheet = table.state
    entries: list[Entry] = [
        Output(name_of(str(k) if isinstance(k, str) else k), table.column(k)) for k in keys if is_label(k)
    ]
    if len(entries) < len(keys):
        entries += relations.unknown_columns(table.run.opaque("this selection", [table, keys]).trace).entries
    doubtful = frozenset(key for key in keys if isinstance(key, Doubtful))
    return replace(sheet.holding(entries), doubtful=doubtful)


def _by_position(table: Table, key: Value) -> Value:
    found = labels(table).item(key)
    if not (is_label(found) or (isinstance(found, Labels) and not isinstance(key, Data))):
        raise UnfollowedError
    return found


def _columns(table: Table, key: Value, by_position: bool) -> Value:
    """The label, or the labels, that the second part of a `loc` or an `iloc` means."""
    key, own = table.called(key), labels(table)
    masked = all(isinstance(each, bool) for each in (key.keys if isinstance(key, Labels) else several(key)))
    if by_position or (masked and several(key)):
        return own.item(key) if masked else _by_position(table, key)
    if not isinstance(key, slice):
        return key
    if not own.complete or any(end is not None and end not in own.keys for end in (key.start, key.stop)):
        raise UnfollowedError
    stop = None if key.stop is None else own.keys.index(key.stop) + 1
    return own.keys[None if key.start is None else own.keys.index(key.start) : stop]


def deciders_for(table: Table, key: Value, by_position: bool) -> list[Trace]:
    """What picks the rows that this key means."""
    if isinstance(key, Series | Opaque):
        return [table.fit(key)]
    if isinstance(key, Table):
        raise UnfollowedError
    return [table.fit(key), *(table.state.order if by_position else table.state.labels)]


def _located(table: Table, key: Value, by_position: bool) -> Value:
    if isinstance(key, slice) and key == _ALL:
        return table.view(table.state)
    deciders = deciders_for(table, key, by_position)
    single = is_label(key) or (isinstance(key, Scalar) and not isinstance(key, Opaque))
    if not single:
        rows = table.shaped(FILTER, "rows", deciders[:1] if by_position else deciders)
        return table.view(rows) if isinstance(key, slice) else rows
    if not by_position and len(table.state.index) > 1 and not isinstance(key, tuple | Scalar):
        return table.shaped(FILTER, "rows", deciders[:2]).indexed(table.state.index[1:])
    steering = [(CONDITIONAL, decider) for decider in deciders]
    picked = table.each(lambda _, trace: derive("at", [(CHOSEN, trace), *steering]))
    return table.scalar(picked.trace) if isinstance(table, Series) else Row(table.run, picked)


class _Locator(Data):
    def __init__(self, table: Table, by_position: bool) -> None:
        self.run, self.table, self.by_position = table.run, table, by_position

    def traces(self) -> Sequence[Trace]:
        return self.table.traces()

    def touch(self, gap: Trace) -> None:
        self.table.touch(gap)

    def _parts(self, key: Value) -> tuple[Value, Value]:
        table = self.table
        rows, columns = (
            key if isinstance(key, tuple) and len(key) == 2 and isinstance(table, DataFrame) else (key, _ALL)
        )
        if isinstance(table, Row):
            rows, columns = _ALL, key
        whole = isinstance(columns, slice) and columns == _ALL
        return table.called(rows), None if whole else _columns(table, columns, self.by_position)

    def item(self, key: Value) -> Value:
        try:
            rows, columns = self._parts(key)
            # In `df.loc[:3, "a"] += 1`, the part is stored back at once.
            stored = _is_target(self.table)
            found = _located(
                self.table.like(self.table.state) if stored else self.table, rows, self.by_position
            )
        except UnfollowedError:
            return super().item(key)
        found = self.table.like(found) if isinstance(found, Sheet) else found
        return found if columns is None else found.item(columns)

    def set_item(self, key: Value, value: Value) -> None:
        try:
            rows, columns = self._parts(key)
            whole = isinstance(rows, slice) and rows == _ALL
            deciders = None if whole else deciders_for(self.table, rows, self.by_position)
            self.table.overwrite(_stored(self.table, columns, value, deciders, not self.by_position))
        except UnfollowedError:
            super().set_item(key, value)


@attribute("loc at", DataFrame, Series, Row)
def _loc(table: Table) -> Value:
    return _Locator(table, False)


@attribute("iloc iat", DataFrame, Series, Row)
def _iloc(table: Table) -> Value:
    return _Locator(table, True)


@protocol
def set_item(table: Table, key: Value, value: Value) -> None:
    key = table.called(key)
    if isinstance(key, DataFrame):
        table.overwrite(table.run.apply(table.attribute("mask"), key, value).state)
    elif isinstance(table, Series) or isinstance(key, Series | slice):
        table.overwrite(_stored(table, None, value, deciders_for(table, key, isinstance(key, slice))))
    elif isinstance(table, Row):
        table.overwrite(_stored(table, key, value, None))
    else:
        table.become(_stored(table, key, value, None))


def _stored(
    table: Table, key: Value, value: Value, deciders: list[Trace] | None, by_name: bool = False
) -> Sheet:
    """Sets the columns `key`, or all with None, in the rows that the deciders pick, or in all with None."""
    if isinstance(value, Series) and not (table.state.relation.tables or table.state.relation.entries):
        table.become(value.state.holding([]))
    if key is None:
        listed = isinstance(value, (*SEQUENCES, dict, Row)) and isinstance(table, DataFrame)
        if listed and table.run.data_in(value):
            raise UnfollowedError
        return table.each(lambda name, old: partly_set(old, table.fit(value, name), deciders))
    if isinstance(key, str) and not is_label(key):
        return _set_unknown(table, key, value)
    keys = [key] if is_label(key) else labels_in(key)
    news = [table.fit(value)] if is_label(key) else _spread(table, keys, value, by_name)
    outputs, tracer = [], table.run.tracer
    for each, new in zip(keys, news, strict=True):
        partly = deciders is not None or isinstance(each, Doubtful)
        old = relations.find(tracer, table.state.relation, name_of(each)) if partly else None
        if old and name_of(each) not in relations.names(table.state.relation) and not old.gap:
            old = _if_it_exists(table, name_of(each), old)
        outputs.append(tracer.output(name_of(each), partly_set(old, new, deciders) if partly else new))
    return with_outputs(table.state, outputs)


def _if_it_exists(table: Table, name: str, old: Trace) -> Trace:
    """Setting some rows of a column does not show whether an input with no schema had it."""
    runs = table.state.relation.unlisted
    if any(name.lower() in run.seen for run in runs):
        return old
    message = f"It is not known whether {name} exists before this. Give the schemas of the inputs."
    return table.run.tracer.gap(GapKind.UNKNOWN_SCHEMA, message, [old])


def with_outputs(sheet: Sheet, outputs: Sequence[Output]) -> Sheet:
    return sheet.on(relations.with_columns(sheet.relation, outputs))


def partly_set(old: Trace | None, new: Trace, deciders: Sequence[Trace] | None) -> Trace:
    kept = [(CHOSEN, old)] if old else []
    return derive("set", [*kept, (CHOSEN, new), *((CONDITIONAL, decider) for decider in deciders or ())])


def _spread(table: Table, keys: Sequence[Value], value: Value, by_name: bool) -> list[Trace]:
    if isinstance(value, DataFrame) and by_name and value.state.index:
        return [table.fit(value, name_of(key)) for key in keys]
    if isinstance(value, DataFrame):
        traces = [table.state.fitted(trace, value.state) for trace in value.state.by_position(len(keys))]
    elif isinstance(value, SEQUENCES) and len(value) == len(keys):
        traces = [table.fit(part) for part in value]
    else:
        traces = [table.fit(value)] * len(keys)
    if len(traces) != len(keys):
        raise UnfollowedError
    return traces


def _set_unknown(table: Table, key: str, value: Value) -> Sheet:
    """A name that is known in part, such as f"{kind}_total", can only be a column that fits those parts."""
    first, *_, last = HOLE.split(key)
    gap = table.run.opaque("this assignment", [key, value]).trace

    def fits(name: str) -> bool:
        return name.startswith(first) and name.endswith(last)

    sheet = table.each(lambda name, old: derive("?", [(COPY, old), (COPY, gap)]) if fits(name) else old)
    added = relations.unknown_columns(gap).unlisted[0].only(fits, "named")
    return sheet.holding([*sheet.relation.entries, added])
