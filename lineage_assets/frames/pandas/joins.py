"""Tables put together: `merge`, `join` and `concat`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.pandas.members import method
from lineage_assets.frames.pandas.sheet import Sheet, UnfollowedError, common_index, name_of, setting
from lineage_assets.frames.pandas.table import (
    DataFrame,
    Row,
    Series,
    Table,
    across,
    several,
    sure,
)
from lineage_assets.frames.python.values import SEQUENCES, Made, Value
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import (
    CONDITIONAL,
    COPY,
    GUESSED,
    JOIN,
    Trace,
    constant,
    derive,
    either,
)

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run


@dataclass
class _Side:
    table: Table
    keys: list[Output]
    by_index: bool
    suffix: str


def as_frame(run: "Run", value: Value, number: int = 0) -> Table:
    if isinstance(value, Series):
        return DataFrame(run, value.state.holding([Output(value.name or name_of(number), value.state.trace)]))
    return (
        value if isinstance(value, DataFrame) else DataFrame(run, Sheet(run.relation_of(value)).renumbered())
    )


def merge(run: "Run", made: Made) -> Value:
    """`pandas.merge`, `merge_asof` and `merge_ordered`."""
    tables = [as_frame(run, made.get(0, "left")), as_frame(run, made.get(1, "right"))]
    is_plain = made.callee.last == "merge"
    default = {"merge": "inner", "merge_asof": "left", "merge_ordered": "outer"}[made.callee.last]
    how = setting(made.get(2 if is_plain else None, "how"), default)
    if len(made.args) > 4 or (not is_plain and (len(made.args) > 2 or "fill_method" in made.kwargs)):
        raise UnfollowedError
    on, suffixes = several(made.get(3, "on")), made.get(None, "suffixes") or ("_x", "_y")
    if not isinstance(suffixes, SEQUENCES) or len(suffixes) != 2:
        raise UnfollowedError
    sides = []
    for table, side, suffix in zip(tables, ("left", "right"), suffixes, strict=True):
        by_index = setting(made.kwargs.get(f"{side}_index"), False)
        keys = on or several(made.get(None, f"{side}_on"))
        if not (keys or by_index or how == "cross"):
            keys = _shared(tables)
        keys = [*keys, *several(made.get(None, "by", f"{side}_by"))]
        found = [*(table.state.index if by_index else ()), *map(table.key, sure(keys))]
        sides.append(_Side(table, found, by_index, setting(suffix, "")))
    sheet = _joined(run, sides[0], sides[1], how)
    if indicator := setting(made.kwargs.get("indicator"), False):
        trace = derive("indicator", [(CONDITIONAL, key.trace) for side in sides for key in side.keys])
        output = run.tracer.output("_merge" if indicator is True else indicator, trace)
        sheet = sheet.on(relations.with_columns(sheet.relation, [output]))
    return DataFrame(run, sheet)


def _shared(tables: Sequence[Table]) -> list[Value]:
    left, right = (table.state for table in tables)
    if left.relation.unlisted or right.relation.unlisted:
        raise UnfollowedError
    shared = [name for name in relations.names(left.relation) if name in relations.names(right.relation)]
    if (left.doubtful | right.doubtful).intersection(shared):
        raise UnfollowedError
    return list(shared)


def _joined(run: "Run", left: _Side, right: _Side, how: str) -> Sheet:
    if len(left.keys) != len(right.keys):
        raise UnfollowedError
    pairs = list(zip(left.keys, right.keys, strict=True))
    ours, theirs = left.table.state, right.table.state
    # The first keys of a side that is joined by its index are its levels. Those of `by` follow.
    own_levels, other_levels = len(ours.index) * left.by_index, len(theirs.index) * right.by_index
    merged = {
        own.name: Output(own.name, _joined_key(own, other, how))
        for at, (own, other) in enumerate(pairs)
        if own.name and at >= own_levels and (own.name == other.name or at < other_levels)
    }
    in_index = [
        level.name
        for level in ours.index
        if level.name in merged and level.name not in relations.names(ours.relation)
    ]
    first = relations.with_columns(
        ours.relation,
        [
            key
            for name, key in merged.items()
            if name not in in_index
            or not all(any(level.name == name for level in sheet.index) for sheet in (ours, theirs))
        ],
    )
    second = relations.with_columns(
        relations.drop(theirs.relation, [own.name for own, _ in pairs[other_levels:] if own.name in merged]),
        [Output(b.name, _joined_key(a, b, how)) for a, b in pairs[other_levels:own_levels] if b.name],
    )
    entries = _suffixed(run, (first, second), (left.suffix, right.suffix), set(merged))
    relation = relations.beside(entries, [ours.relation, theirs.relation])
    relation = relations.shape(run.tracer, relation, JOIN, how, [key.trace for pair in pairs for key in pair])
    sheet = Sheet(
        relation, (), theirs.order if how == "right" else ours.order, ours.doubtful | theirs.doubtful
    )
    if left.by_index and right.by_index:
        return sheet.indexed([Output(a.name, _joined_key(a, b, how)) for a, b in pairs[:own_levels]])
    if right.by_index or left.by_index:
        return sheet.indexed(ours.index if right.by_index else theirs.index)
    levels = [merged[name] for name in in_index if name not in relations.names(first)]
    return sheet.indexed(levels) if levels else sheet.renumbered()


def _joined_key(own: Output, other: Output, how: str) -> Trace:
    one_sided = {"left": [own], "left_anti": [own], "right": [other], "right_anti": [other]}
    return either(list(dict.fromkeys(key.trace for key in one_sided.get(how, [own, other]))), "key")


def _suffixed(run: "Run", sides: Sequence[Relation], suffixes: Sequence[str], keys: set[str]) -> list[Entry]:
    clashing = set(relations.names(sides[0])) & set(relations.names(sides[1]))
    is_open = any(side.unlisted for side in sides)
    marks = tuple(suffix for suffix in suffixes if suffix)
    listed = {name for side in sides for name in relations.names(side)}
    entries: list[Entry] = []
    for side, suffix in zip(sides, suffixes, strict=True):
        for entry in side.entries:
            if isinstance(entry, Output):
                entries.append(
                    replace(entry, name=f"{entry.name}{suffix}") if entry.name in clashing else entry
                )
            else:
                entries.append(
                    relations.hiding(entry, listed | keys).only(lambda n: not n.endswith(marks), "join")
                )
    if not is_open or not marks:
        return entries
    message = (
        "A name with a suffix is taken to be that side's column. Give the schemas of the inputs to be sure."
    )
    gap = run.tracer.gap(GapKind.UNKNOWN_SCHEMA, message, [value for side in sides for value in side.values])

    def supply(name: str, _: str) -> Trace:
        pairs = [
            (side, suffix)
            for side, suffix in zip(sides, suffixes, strict=True)
            if suffix and name.endswith(suffix)
        ]
        found = [relations.find(run.tracer, side, name.removesuffix(suffix)) for side, suffix in pairs]
        return derive("suffixed", [(COPY, gap), *((COPY | GUESSED, trace) for trace in found if trace)])

    whole = next(each.whole for side in sides for each in side.unlisted)
    return [*entries, Unlisted(supply, whole, admits=lambda name: name.endswith(marks))]


@method("merge", DataFrame)
def _merge(table: Table, made: Made) -> Value:
    return merge(table.run, replace(made, args=[table, *made.args]))


@method("join", DataFrame)
def _join(table: Table, made: Made) -> Value:
    run, on = table.run, several(made.get(1, "on"))
    how = setting(made.get(2, "how"), "left")
    for given in several(made.get(0, "other")):
        other = as_frame(run, given)
        keys, their = [table.key(key) for key in sure(on)] or list(table.state.index), list(other.state.index)
        pair = made.get(None, "suffixes") or (made.get(3, "lsuffix"), made.get(4, "rsuffix"))
        if not isinstance(pair, SEQUENCES) or len(pair) != 2:
            raise UnfollowedError
        suffixes = [setting(suffix, "") for suffix in pair]
        if not on and table.state.labels == other.state.labels:
            keys = their = [Output("", constant("same"))]
        left, right = _Side(table, keys, not on, suffixes[0]), _Side(other, their, True, suffixes[1])
        sheet = _joined(
            run,
            *((left, right) if how != "cross" else (replace(left, keys=[]), replace(right, keys=[]))),
            how,
        )
        table = DataFrame(run, sheet.indexed(table.state.index) if keys is their else sheet)
    return table


def concat(run: "Run", made: Made) -> Value:
    given, keys = made.get(0, "objs"), made.get(None, "keys")
    if isinstance(given, dict):
        given, keys = list(given.values()), list(given)
    parts = [part for part in (given if isinstance(given, SEQUENCES) else [given]) if part is not None]
    if not parts or any(isinstance(part, Row) for part in parts):
        raise UnfollowedError
    if across(made, 1):
        return _side_by_side(run, parts, keys, made)
    single = all(isinstance(part, Series) for part in parts)
    if single:
        name = parts[0].name if len({part.name for part in parts}) == 1 else ""
        sheets = [part.series(part.state.trace, name).state for part in parts]
    else:
        sheets = [as_frame(run, part).state for part in parts]
    relation = relations.union(run.tracer, [sheet.relation for sheet in sheets])
    if setting(made.get(None, "join"), "outer") == "inner":
        partial = [
            n
            for n in relations.names(relation)
            if not all(relations.find(run.tracer, s.relation, n) for s in sheets)
        ]
        relation = relations.drop(relation, partial)
    order = tuple(dict.fromkeys(key for sheet in sheets for key in sheet.order))
    sheet = Sheet(
        relation, common_index(sheets), order, frozenset(n for sheet in sheets for n in sheet.doubtful)
    )
    if setting(made.kwargs.get("ignore_index"), False):
        sheet = sheet.renumbered()
    elif keys is not None:
        names = [*several(made.get(None, "names")), *[None] * (len(sheet.index) + 1)]
        levels = [Output("", run.trace_of(keys)), *sheet.index]
        sheet = sheet.indexed(
            [replace(o, name=name_of(n or o.name)) for o, n in zip(levels, names, strict=False)]
        )
    return (Series if single else DataFrame)(run, sheet)


def _side_by_side(run: "Run", parts: Sequence[Value], keys: Value, made: Made) -> Value:
    unnamed = [part for part in parts if isinstance(part, Series) and not part.name]
    sheets = [as_frame(run, part, unnamed.index(part) if part in unnamed else 0).state for part in parts]
    entries = [entry for sheet in sheets for entry in sheet.relation.entries]
    if setting(made.kwargs.get("ignore_index"), False):
        keys = list(range(len(entries)))
    if keys is not None:
        if (
            not isinstance(keys, SEQUENCES)
            or len(keys) != len(parts)
            or not all(isinstance(p, Series) for p in parts)
        ):
            raise UnfollowedError
        entries = [Output(name_of(key), sheet.trace) for key, sheet in zip(keys, sheets, strict=True)]
    relation = relations.beside(entries, [sheet.relation for sheet in sheets])
    if any(sheet.labels != sheets[0].labels for sheet in sheets):
        relation = relations.shape(
            run.tracer, relation, JOIN, "concat", [key for s in sheets for key in s.labels]
        )
    doubtful = frozenset(name for sheet in sheets for name in sheet.doubtful)
    return DataFrame(run, Sheet(relation, common_index(sheets), sheets[0].order, doubtful))
