"""Joins and set operations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns.expressions import Context
from lineage_assets.frames.columns.tables import is_name, replaced_somewhere
from lineage_assets.frames.python.values import Made, Value, listed
from lineage_assets.frames.spark.column import Column
from lineage_assets.frames.spark.names import JoinKey, spelled
from lineage_assets.frames.tracer import Tracer
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import CHOSEN, COPY, FILTER, JOIN, Trace, derive, either

if TYPE_CHECKING:
    from lineage_assets.frames.spark.frame import SparkFrame

_HOWS = {
    **{name: name for name in ("inner", "cross", "left", "right", "full", "semi", "anti")},
    **{f"{name}outer": name for name in ("left", "right", "full")},
    **{f"left{name}": name for name in ("semi", "anti")},
    "outer": "full",
}


def join(frame: "SparkFrame", made: Made) -> Value:
    run, other, given = frame.run, made.get(0, "other"), made.get(2, "how") or "inner"
    left, right = frame.state, frame.state_for(other)
    how = _HOWS.get(given.lower().replace("_", "")) if is_name(given) else None
    on, aliases = listed(made.get(1, "on")), {**frame.aliases, **getattr(other, "aliases", {})}
    both = relations.beside([*left.entries, *right.entries], [left, right], f"{how} join")
    if on and all(map(is_name, on)):
        entries, keys = _using(run.tracer, left, right, on, how)
    else:
        entries, keys = list(both.entries), Column.values(Context(run, both, aliases), on)
    result = both.with_entries(left.entries if how in ("semi", "anti") else entries)
    if how is None or not all(isinstance(each, Column) or is_name(each) for each in on):
        result = _in_doubt(run.tracer, result, left, right, how is None)
    return frame.like(relations.shape(run.tracer, result, JOIN, "on", keys), aliases)


def _using(
    tracer: Tracer, left: Relation, right: Relation, names: Sequence[str], how: str | None
) -> tuple[list[Entry], list[Trace]]:
    entries: list[Entry] = []
    keys = []
    for name in names:
        one, two = (relations.column(tracer, side, spelled(side, name)) for side in (left, right))
        keys += [one, two]
        merged = either([one, two], "key", CHOSEN if how == "full" else COPY)
        entries.append(JoinKey(spelled(left, name), {"left": one, "right": two}.get(how or "", merged)))
    for side in (left, right):
        entries += relations.drop(side, [spelled(side, name) for name in names]).entries
    return entries, keys


def _in_doubt(
    tracer: Tracer, result: Relation, left: Relation, right: Relation, all_columns: bool
) -> Relation:
    """With keys that are not known, a name that both sides have may be one of them."""
    gap = tracer.opaque("this join", result.values)
    if all_columns:
        return replaced_somewhere(result, gap)
    shared = [output.name for output in left.outputs if right.named(output.name.lower())]
    keys = [JoinKey(name, derive("key", [(COPY, gap)])) for name in shared]
    return result.with_entries([*keys, *relations.drop(result, shared).entries])


def by_name(frame: "SparkFrame", made: Made) -> Relation:
    tracer, left, right = frame.run.tracer, frame.relation, frame.run.relation_of(made.get(0, "other"))
    spellings = {name: spelled(left, name) for name in relations.names(right) if spelled(left, name) != name}
    return relations.union(tracer, [left, relations.rename(tracer, right, spellings)])


def by_position(frame: "SparkFrame", made: Made, operation: str) -> Relation:
    tracer, left, right = frame.run.tracer, frame.state, frame.state_for(made.get(0, "other"))
    result = relations.beside(left.entries, [left, right], operation)
    if operation not in ("subtract", "exceptAll"):
        result = result.with_entries(_paired(tracer, left, right, operation))
    if operation == "union":
        return result
    return relations.shape(tracer, result, FILTER, operation, [*left.values, *right.values])


def _paired(tracer: Tracer, left: Relation, right: Relation, label: str) -> Sequence[Entry]:
    if left.unlisted or (not right.unlisted and len(left.entries) != len(right.entries)):
        message = (
            "These frames are matched by position, and their columns do not pair up. Give their schemas."
        )
        gap = tracer.gap(GapKind.UNKNOWN_SCHEMA, message, right.values)
        return relations.mapped(left, lambda trace: either([trace, gap], label)).entries
    pairs = zip(left.outputs, right.by_position(len(left.entries)), strict=False)
    return [Output(own.name, either(list(dict.fromkeys([own.trace, other])), label)) for own, other in pairs]
