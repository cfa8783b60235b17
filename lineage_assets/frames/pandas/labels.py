"""`frame.columns`, and the methods that change the names of columns or move them in and out of the index."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.members import attribute, method, protocol
from lineage_assets.frames.pandas.sheet import (
    Alike,
    Sheet,
    UnfollowedError,
    is_label,
    key_of,
    name_of,
    setting,
)
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, across, several, sure
from lineage_assets.frames.python.values import (
    Doubtful,
    Made,
    Outside,
    Unknown,
    Value,
    as_text,
    doubted,
    items_of,
)
from lineage_assets.frames.values import Data, Member
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output
from lineage_assets.sql.flow.trace import COMPUTED, Trace, derive

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run


class Labels(Data):
    """The labels of columns, or something worked out for each. With `complete` false there may be others."""

    kind = "pandas.Index"

    def __init__(self, run: "Run", keys: list[Value], complete: bool) -> None:
        self.run, self.keys, self.complete = run, keys, complete

    def items(self) -> list[Value] | None:
        return list(self.keys) if self.complete else None

    def element(self) -> Value:
        return Unknown("column")

    def size(self) -> Value:
        return Unknown()

    def text(self) -> str:
        return as_text(Unknown("columns"))

    def attribute(self, name: str) -> Value:
        return self if name == "values" else _Texts(self, "str") if name == "str" else super().attribute(name)

    def set_attribute(self, name: str, value: Value) -> None:
        """Only `name` and `names` can be set, and neither is a column."""

    def of(self, keys: list[Value]) -> "Labels":
        return Labels(self.run, keys, self.complete)

    def each(self, change: Callable[[Value], Value]) -> "Labels":
        return self.of(
            [doubted(change(key)) if isinstance(key, Doubtful) else change(key) for key in self.keys]
        )

    def item(self, key: Value) -> Value:
        mask = key.keys if isinstance(key, Labels) else key
        if isinstance(mask, list) and len(mask) == len(self.keys) and all(isinstance(m, bool) for m in mask):
            return self.of([own for own, keep in zip(self.keys, mask, strict=True) if keep])
        if not self.complete or any(isinstance(own, Doubtful) for own in self.keys):
            return Unknown("column")
        try:
            if isinstance(key, list):
                return self.of([self.keys[place] for place in key])
            return self.of(self.keys[key]) if isinstance(key, slice) else self.keys[key]
        except (TypeError, IndexError, ValueError):
            return self.of(list(map(doubted, self.keys)))

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("in", "not in") and reflected and is_label(other):
            held = [key for key in self.keys if key == other]
            settled = not isinstance(held[0], Doubtful) if held else self.complete
            return bool(held) == (sign == "in") if settled else Unknown()
        if sign in ("==", "!=") and is_label(other):
            return self.of([(key == other) == (sign == "==") for key in self.keys])
        if sign == "+" and isinstance(other, str):
            return self.each(lambda key: other + as_text(key) if reflected else as_text(key) + other)
        return Unknown()

    def unary(self, sign: str) -> Value:
        return (
            self.each(lambda key: not key if isinstance(key, bool) else Unknown())
            if sign == "~"
            else Unknown()
        )

    def builtin(self, made: Made) -> Value:
        return self.run.apply(made.callee, self.listed(), *made.args[1:], **made.kwargs)

    def listed(self) -> Value:
        return list(self.keys) if self.complete else Unknown("columns")

    def method(self, name: str, made: Made) -> Value:
        given = several(made.get(0, "labels", "other", "level"))
        if name in ("tolist", "to_list"):
            return self.listed()
        if name in ("to_flat_index", "ravel", "copy", "unique", "to_numpy", "to_series"):
            return self
        if name == "map" and given:
            return self.each(lambda key: self.run.apply(made.args[0], key))
        if name == "astype":
            return self.each(as_text)
        if not all(is_label(key) and not isinstance(key, Doubtful) for key in given):
            return Unknown(name)
        if name == "isin":
            return self.of([key in given for key in self.keys])
        if name in ("drop", "difference", "intersection"):
            kept = [key for key in self.keys if (key in given) == (name == "intersection")]
            return self.of(sorted(kept, key=str) if name == "difference" else kept)
        if name == "get_loc" and self.complete and given[0] in self.keys:
            return self.keys.index(given[0])
        if name == "duplicated":
            return self.of([key in self.keys[:place] for place, key in enumerate(self.keys)])
        if name in ("get_level_values", "droplevel") and all(isinstance(key, tuple) for key in self.keys):
            return self.each(lambda key: _level(key, given[0] if given else 0, name == "droplevel"))
        return Unknown(name)


class _Texts(Member):
    def attribute(self, name: str) -> Value:
        return Member(self, name)

    def method(self, name: str, made: Made) -> Value:
        assert isinstance(self.owner, Labels)
        run, args = self.run, made.args
        if name == "replace" and made.kwargs.get("regex") is True:
            return self.owner.each(lambda key: run.apply(Outside("re.sub"), *args, key))
        if name == "contains" and len(args) == 1 and not made.kwargs:
            return self.owner.each(lambda key: matches(run, args[0], key))
        if set(made.kwargs) - {"regex"}:
            return Unknown(name)
        return self.owner.each(lambda key: run.apply(run.machine.attribute(key, name), *args))


def matches(run: "Run", pattern: Value, key: Value) -> Value:
    replaced = run.apply(Outside("re.sub"), pattern, "\0", str(key))
    return "\0" in replaced if isinstance(replaced, str) else Unknown()


def _level(key: tuple[Value, ...], place: Value, without: bool) -> Value:
    if not isinstance(place, int) or not -len(key) <= place < len(key):
        return Unknown()
    rest = [part for at, part in enumerate(key) if at != place % len(key)]
    return key[place] if not without else rest[0] if len(rest) == 1 else tuple(rest)


@attribute("columns", DataFrame)
@attribute("index", Row)
def labels(table: Table) -> Labels:
    sheet = table.state
    names = relations.names(sheet.relation)
    keys = [doubted(name) if name in sheet.doubtful else key_of(name) for name in names]
    return Labels(table.run, keys, not sheet.relation.unlisted)


@method("keys", DataFrame, Row)
def _keys(table: Table, made: Made) -> Value:
    return labels(table)


def relabelled(table: Table, change: Callable[[Value], Value]) -> Sheet:
    """Where a new name is not known, neither is any column that is asked for under another name."""
    sheet, entries, lost = table.state, list[Entry](), list[Trace]()
    doubtful = set()
    for entry in sheet.relation.entries:
        if isinstance(entry, Output) and is_label(key := change(key_of(entry.name))):
            entries.append(replace(entry, name=name_of(key)))
            doubtful |= {name_of(key)} if entry.name in sheet.doubtful else set()
        elif (
            not isinstance(entry, Output)
            and isinstance(entry.seen, Alike)
            and len(sheet.relation.unlisted) == 1
        ):
            entries.append(replace(entry, admits=lambda _: True))
        else:
            lost.append(entry.trace if isinstance(entry, Output) else entry.whole)
    if lost:
        unlisted = bool(sheet.relation.unlisted)
        message = "This renames columns that are not known. Give the schemas of the inputs."
        tracer = table.run.tracer
        gap = (
            tracer.gap(GapKind.UNKNOWN_SCHEMA, message, lost)
            if unlisted
            else tracer.opaque("this renaming", lost)
        )
        entries += relations.unknown_columns(gap).entries
    return replace(sheet.holding(entries), doubtful=frozenset(doubtful))


def _with_labels(table: Table, given: Value) -> Sheet:
    keys, sheet = items_of(given), table.state
    if isinstance(given, Labels) and len(given.keys) == len(sheet.relation.outputs):
        keys = given.keys
    elif keys is not None and all(map(is_label, keys)) and sheet.relation.unlisted:
        traces = sheet.by_position(len(keys))
        return sheet.holding([Output(name_of(key), trace) for key, trace in zip(keys, traces, strict=False)])
    fits = keys is not None and len(keys) == len(sheet.relation.outputs)
    upcoming = iter(keys if keys and fits else ())
    return relabelled(table, lambda _: next(upcoming, Unknown()))


@protocol
def set_attribute(table: Table, name: str, value: Value) -> None:
    if name == "columns":
        table.become(_with_labels(table, value))
    elif name == "index":
        table.become(table.state.indexed([Output(getattr(value, "name", ""), table.fit(value))]))
    elif name in ("name", "names") and isinstance(table, Index):
        table.owner.become(_named_levels(table.owner, value))
    elif name == "name" and isinstance(table, Series):
        table.run.machine.heap.change(table, table.series(table.state.trace, name_of(value)).state)
    elif name != "attrs" and relations.find(table.run.tracer, table.state.relation, name):
        table.set_item(name, value)


@method("set_axis", DataFrame)
def _set_axis(table: Table, made: Made) -> Value:
    if not across(made):
        raise UnfollowedError
    return _with_labels(table, made.get(0, "labels"))


@method("rename", DataFrame)
def _rename(table: Table, made: Made) -> Value:
    mapper = made.get(0, "mapper") if across(made) else made.get(None, "columns")
    if "level" in made.kwargs:
        raise UnfollowedError
    sheet = table.state
    if isinstance(mapper, dict) and all(map(is_label, [*mapper, *mapper.values()])):
        mapping = {
            name_of(old): name_of(new) for old, new in zip(sure(list(mapper)), mapper.values(), strict=True)
        }
        doubtful = frozenset(mapping.get(name, name) for name in sheet.doubtful)
        sheet = replace(
            sheet.on(relations.rename(table.run.tracer, sheet.relation, mapping)), doubtful=doubtful
        )
    elif isinstance(mapper, dict):
        known = all(map(is_label, mapper))
        sheet = relabelled(table, lambda key: mapper.get(key, key) if known else Unknown())
    elif mapper is not None:
        sheet = relabelled(table, lambda key: table.run.apply(mapper, key))
    if (rows := made.get(None if across(made) else 0, "index")) is not None:
        given = table.run.trace_of(rows)
        changed = [
            replace(o, trace=derive("rename", [(COMPUTED, o.trace), (COMPUTED, given)])) for o in sheet.index
        ]
        sheet = sheet.indexed(changed)
    return sheet


@method("rename", Series)
def _rename_series(table: Table, made: Made) -> Value:
    return table.series(table.state.trace, name_of(made.get(0, "index") or ""))


@method("add_prefix add_suffix", DataFrame)
def _affix(table: Table, made: Made) -> Value:
    text = setting(made.get(0, "prefix", "suffix"), "")
    prefix, suffix = (text, "") if made.callee.name == "add_prefix" else ("", text)

    def bare(name: str) -> str:
        return name.removeprefix(prefix).removesuffix(suffix)

    def moved(entry: Entry) -> Entry:
        if isinstance(entry, Output):
            return replace(entry, name=f"{prefix}{entry.name}{suffix}")
        return replace(
            entry,
            supply=lambda name, _: entry.supply(bare(name), bare(name)),
            admits=lambda name: name == f"{prefix}{bare(name)}{suffix}" and entry.admits(bare(name)),
            seen=type(entry.seen)(),
        )

    sheet = table.state.holding([moved(entry) for entry in table.state.relation.entries])
    return replace(sheet, doubtful=frozenset(f"{prefix}{name}{suffix}" for name in sheet.doubtful))


@method("droplevel")
def _droplevel(table: Table, made: Made) -> Value:
    given = made.get(0, "level")
    if across(made, 1):
        return relabelled(
            table, lambda key: _level(key, given, True) if isinstance(key, tuple) else Unknown()
        )
    dropped = table.levels(given)
    return table.state.indexed([level for level in table.state.index if level not in dropped])


class Index(Series):
    """`frame.index`."""

    owner: Table

    def attribute(self, name: str) -> Value:
        parts = "year month day hour minute quarter date time dayofweek weekday dayofyear".split()
        is_part = name in parts and self.run.machine.called is not self.run.machine.at[1]
        return self.attribute("dt").attribute(name) if is_part else super().attribute(name)

    def method(self, name: str, made: Made) -> Value:
        if name == "get_level_values" and is_label(key := made.get(0, "level")):
            index = self.state.index
            found = [o for at, o in enumerate(index) if key in (o.name, at, at - len(index))]
            return self.series(found[0].trace, found[0].name) if found else super().method(name, made)
        if name in ("strftime", "day_name", "month_name", "normalize", "floor", "to_period", "to_timestamp"):
            return self.run.apply(self.attribute("dt").attribute(name), *made.args, **made.kwargs)
        return super().method(name, made)

    def like(self, state: Value) -> Value:
        return Series(self.run, state)


@attribute("index")
def _index(table: Table) -> Value:
    levels = table.state.index
    if not levels:
        raise UnfollowedError
    whole = derive("levels", [(COMPUTED, level.trace) for level in levels])
    level = levels[0] if len(levels) == 1 else Output("", whole)
    index = Index(table.run, table.series(level.trace, level.name).state)
    index.owner = table
    return index


def _named_levels(table: Table, given: Value) -> Sheet:
    index = table.state.index
    if isinstance(given, dict):
        names: Sequence[Value] = [given.get(level.name, level.name) for level in index]
    else:
        names = several(given) or [None] * len(index)
    if len(names) != len(index):
        raise UnfollowedError
    return table.state.indexed(
        [replace(o, name=name_of(name or "")) for o, name in zip(index, names, strict=True)]
    )


@method("rename_axis")
def _rename_axis(table: Table, made: Made) -> Value:
    if across(made) or (not made.args and not {"mapper", "index"} & set(made.kwargs)):
        return table.state
    return _named_levels(table, made.get(0, "mapper", "index"))


@method("set_index", DataFrame)
def _set_index(table: Table, made: Made) -> Value:
    keys, sheet = sure(several(made.get(0, "keys"))), table.state
    levels = [table.key(key) for key in keys]
    if setting(made.kwargs.get("drop"), True):
        sheet = sheet.on(relations.drop(sheet.relation, [name_of(key) for key in keys if is_label(key)]))
    return sheet.indexed([*sheet.index, *levels] if setting(made.kwargs.get("append"), False) else levels)


@method("reset_index")
def reset_index(table: Table, made: Made) -> Value:
    sheet, given = table.state, made.get(0, "level")
    moved = list(sheet.index) if given is None else table.levels(given)
    rest = [level for level in sheet.index if level not in moved]
    result = sheet.indexed(rest) if rest else sheet.renumbered()
    if setting(made.kwargs.get("drop"), False):
        return result
    entries, names = sheet.relation.entries, several(made.get(None, "names"))
    if isinstance(table, Series):
        entries = [Output(name_of(made.get(None, "name") or table.name or 0), sheet.trace)]
    taken = relations.names(sheet.relation)
    depth = max((len(key) for name in taken if isinstance(key := key_of(name), tuple)), default=0)
    front = []
    for place, level in enumerate(moved):
        plain = len(sheet.index) == 1 and "index" not in taken
        name = names[place] if place < len(names) else level.name
        name = name or ("index" if plain else f"level_{sheet.index.index(level)}")
        front.append(replace(level, name=name_of((name, *[""] * (depth - 1)) if depth else name)))
    hidden = relations.drop(sheet.relation.with_entries(entries), [level.name for level in front])
    return DataFrame(table.run, result.holding([*front, *hidden.entries]))


@method("to_frame", Series)
def _to_frame(table: Table, made: Made) -> Value:
    name = made.get(0, "name") or getattr(table, "name", "") or 0
    return table.view(DataFrame(table.run, table.state.holding([Output(name_of(name), table.state.trace)])))
