"""Putting Polars frames side by side, and one under another."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns.expressions import Context
from lineage_assets.frames.columns.tables import is_name, replaced_somewhere
from lineage_assets.frames.columns.terms import Term
from lineage_assets.frames.polars.expr import Expr
from lineage_assets.frames.python.values import Made, Value, listed, truth
from lineage_assets.frames.tracer import Tracer
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import CHOSEN, COPY, GUESSED, JOIN, Trace, either, stand_in

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

Pair = tuple[Term, Term]

_HOWS = ("inner", "left", "right", "full", "outer", "outer_coalesce", "cross", "semi", "anti")


def join(run: "Run", left: Relation, made: Made) -> Relation:
    tracer, right = run.tracer, run.relation_of(made.get(0, "other"))
    on, how = made.get(1, "on"), made.get(2, "how") or "inner"
    sides = [made.get(None, "left_on") or on, made.get(None, "right_on") or on]
    pairs, suffix = _pairs(run, left, right, sides), made.get(None, "suffix") or "_right"
    coalesce = made.get(None, "coalesce")
    coalesce = how not in ("full", "outer") if coalesce is None else truth(coalesce)
    if pairs is None or not is_name(suffix) or made.spread:
        return _not_followed(tracer, left, right)
    shared = pairs if coalesce and _are_columns(sides) else []
    if how in ("semi", "anti"):
        entries = list(left.entries)
    elif how == "right":
        entries = _side_by_side(relations.drop(left, [one.name for one, _ in shared]), right, suffix)
    else:
        entries = _side_by_side(left, relations.drop(right, [two.name for _, two in shared]), suffix)
    result = relations.beside(entries, [left, right], f"{how if how in _HOWS else ''} join")
    if how not in ("left", "right", "semi", "anti"):
        hop = COPY if how == "inner" else CHOSEN
        keys = [(one, two) for one, two in shared if how != "inner" or one.name == two.name]
        both = [Output(one.name, either([one.trace, two.trace], "key", hop)) for one, two in keys]
        result = relations.with_columns(result, both)
    if how not in _HOWS or coalesce is None:
        result = replaced_somewhere(result, tracer.opaque("this kind of join", result.values))
    label = f"on {truth(made.get(None, 'nulls_equal', 'join_nulls'))}"
    return relations.shape(tracer, result, JOIN, label, [key.value for pair in pairs for key in pair])


def join_asof(run: "Run", left: Relation, made: Made) -> Relation:
    tracer, right = run.tracer, run.relation_of(made.get(0, "other"))
    on = [made.get(None, f"{side}_on", "on") for side in ("left", "right")]
    nearest = _pairs(run, left, right, on)
    exact = _pairs(run, left, right, [made.get(None, f"by_{side}", "by") for side in ("left", "right")])
    suffix, coalesce = made.get(None, "suffix") or "_right", truth(made.kwargs.get("coalesce", True))
    if nearest is None or exact is None or not is_name(suffix) or coalesce is None or made.spread:
        return _not_followed(tracer, left, right)
    shared = [two.name for one, two in nearest if coalesce and one.name == two.name and _are_columns(on)]
    kept = relations.drop(right, [*shared, *(two.name for _, two in exact)])
    result = relations.beside(_side_by_side(left, kept, suffix), [left, right], "asof join")
    options = run.trace_of(
        [made.get(None, name) for name in ("strategy", "tolerance", "allow_exact_matches")]
    )
    keys = [key.value for pair in (*nearest, *exact) for key in pair]
    return relations.shape(tracer, result, JOIN, "on", [*keys, options])


def join_where(run: "Run", left: Relation, made: Made) -> Relation:
    tracer, right = run.tracer, run.relation_of(made.get(0, "other"))
    suffix, how = made.get(None, "suffix") or "_right", made.get(None, "how") or "inner"
    if not is_name(suffix) or how not in _HOWS:
        return _not_followed(tracer, left, right)
    result = relations.beside(_side_by_side(left, right, suffix), [left, right], f"{how} join")
    result = relations.shape(tracer, result, JOIN, "on", Expr.values(Context(run, result), made.args[1:]))
    return result.with_entries(left.entries) if how in ("semi", "anti") else result


def update(run: "Run", left: Relation, made: Made) -> Relation:
    tracer, right = run.tracer, run.relation_of(made.get(0, "other"))
    on = made.get(1, "on")
    pairs = _pairs(run, left, right, [made.get(None, f"{side}_on") or on for side in ("left", "right")])
    if pairs is None or left.unlisted or right.unlisted:
        return _not_followed(tracer, left, right)
    newer = {output.name: output.trace for output in right.outputs}
    for one, two in pairs:
        newer.pop(two.name, None)
        if made.get(2, "how") not in (None, "left", "inner"):
            newer[one.name] = two.trace
    entries = [
        tracer.output(old.name, either([old.trace, newer[old.name]], "update", CHOSEN))
        if old.name in newer
        else old
        for old in left.outputs
    ]
    result = relations.beside(entries, [left, right], "update")
    return relations.shape(tracer, result, JOIN, "on", [key.value for pair in pairs for key in pair])


def concat(run: "Run", parts: Sequence[Relation], how: Value) -> Relation:
    tracer = run.tracer
    if is_name(how) and how.startswith(("vertical", "diagonal")):
        return relations.union(tracer, parts)
    if is_name(how) and how.startswith("horizontal"):
        return relations.beside([entry for part in parts for entry in part.entries], parts, "beside")
    if not (is_name(how) and how.startswith("align")) or any(part.unlisted for part in parts):
        return reduce(lambda left, right: _not_followed(tracer, left, right), parts, parts[0])
    common = set.intersection(*(set(relations.names(part)) for part in parts))
    keys = [output.trace for part in parts for output in part.outputs if output.name in common]
    return relations.shape(tracer, relations.union(tracer, parts, how), JOIN, "on", keys)


def _pairs(run: "Run", left: Relation, right: Relation, given: Sequence[Value]) -> list[Pair] | None:
    """None if the keys are not known."""
    one, two = (
        Expr.columns(Context(run, side), listed(keys))
        for side, keys in zip((left, right), given, strict=True)
    )
    if len(one) != len(two) or any(key.run or key.doubt for key in (*one, *two)):
        return None
    return list(zip(one, two, strict=True))


def _are_columns(sides: Sequence[Value]) -> bool:
    """Polars keeps both sides' keys if any is computed."""
    return all(not isinstance(key, Expr) or key.plain for keys in sides for key in listed(keys))


def _side_by_side(left: Relation, right: Relation, suffix: str) -> list[Entry]:
    """A right column whose name is taken gets the suffix."""
    taken = set(relations.names(left))

    def is_taken(name: str) -> bool:
        return name in taken or any(name.lower() in run.seen and run.admits(name) for run in left.unlisted)

    def may_be_taken(name: str) -> bool:
        return name in taken or any(run.admits(name) for run in left.unlisted)

    def original(name: str) -> str | None:
        plain = name.removesuffix(suffix)
        has = plain in relations.names(right) or any(run.admits(plain) for run in right.unlisted)
        return plain if plain != name and may_be_taken(plain) and has else None

    entries: list[Entry] = []
    for entry in right.entries:
        if isinstance(entry, Unlisted):
            entries.append(_suffixed(entry, is_taken, original))
        elif is_taken(entry.name):
            entries.append(replace(entry, name=entry.name + suffix))
        elif may_be_taken(entry.name):  # Unless the left frame has one of this name too.
            entries.append(
                replace(entry, trace=stand_in(entry.trace, entry.trace.fingerprint, COPY | GUESSED))
            )
        else:
            entries.append(entry)
    listed_right = {output.name: output.trace for output in right.outputs}
    names = {entry.name for entry in entries if isinstance(entry, Output)}

    def of_left(run: Unlisted) -> Unlisted:
        def supply(name: str, stored: str) -> Trace:
            return listed_right.get(original(name) or "") or run.supply(name, stored)

        own = replace(run, supply=supply)
        return relations.hiding(own.only(lambda name: original(name) in (None, *listed_right), "left"), names)

    return [*(of_left(entry) if isinstance(entry, Unlisted) else entry for entry in left.entries), *entries]


def _suffixed(
    run: Unlisted, is_taken: Callable[[str], bool], original: Callable[[str], str | None]
) -> Unlisted:
    return replace(
        run,
        supply=lambda name, stored: run.supply(original(name) or name, original(name) or stored),
        admits=lambda name: run.admits(original(name) or name) and not is_taken(name),
    )


def _not_followed(tracer: Tracer, left: Relation, right: Relation) -> Relation:
    gap = tracer.opaque("this join", [*left.values, *right.values])
    return relations.unknown_columns(gap, [left, right])
