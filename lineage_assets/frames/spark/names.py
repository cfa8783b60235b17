"""What a column's name means to Spark: case is ignored, and a dot leads into an alias or a struct."""

import re

from lineage_assets.frames import relations
from lineage_assets.frames.columns import tables
from lineage_assets.frames.columns.expressions import Context
from lineage_assets.frames.columns.patterns import every
from lineage_assets.frames.columns.terms import Term, term_of, unnamed
from lineage_assets.frames.tracer import Tracer
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.shape import shape_of
from lineage_assets.sql.flow.trace import COPY, Trace, member, stand_in


class JoinKey(Output):
    """The one column that a join on a name makes of two. Each side's own can still be named."""

    __slots__ = ()


def spelled(relation: Relation, name: str) -> str:
    """As the frame spells it."""
    return next((output.name for output in relation.named(name.lower())), str(name))


def resolve(context: Context, name: str) -> list[Term]:
    if name == "*":
        return every(context)
    head, *path = [quoted or bare for quoted, bare in re.findall(r"`([^`]*)`|([^.`]+)", name)] or [name]
    side = context.aliases.get(head.lower()) if path else None
    if side is None:
        term = _column(context, context.relation, head)
    elif path == ["*"]:
        return [carried(context, term) for term in map(term_of, side.entries)]
    else:
        term = carried(context, _column(context, side, path.pop(0)))
        if sum(not other.tables.isdisjoint(side.tables) for other in context.aliases.values()) > 1:
            # The two sides of a self-join must differ in their fingerprints.
            place = list(context.aliases).index(head.lower())
            term.trace = stand_in(term.trace, f"{term.trace.fingerprint}@{place}")
    for part in path:
        if part == "*":
            return tables.fields(context.run.tracer, term, field_names(term.trace))
        term = Term(part, member(term.trace, part), part)
    return [term]


def field_names(trace: Trace) -> tuple[str, ...] | None:
    shape = shape_of(trace, "spark")
    return shape.fields if shape else None


def _column(context: Context, relation: Relation, name: str) -> Term:
    tracer, alike = context.run.tracer, relation.named(name.lower())
    if len({output.trace for output in alike}) > 1:
        message = f"More than one column is called {name} here. Name its frame."
        return Term(name, tracer.gap(GapKind.AMBIGUOUS_COLUMN, message, [each.trace for each in alike]), name)
    return Term(name, relations.column(tracer, relation, spelled(relation, name)), name)


def carried(context: Context, term: Term) -> Term:
    """A column of an earlier frame, as it is now: a union on the way has added to it."""
    if term.run:
        return term
    now = context.relation.named(term.name.lower())
    grown = [o.trace for o in now if not isinstance(o, JoinKey) and _is_copy(o.trace, term.trace)]
    return Term(term.name, term.trace if term.trace in grown or not grown else grown[0], term.root)


def _is_copy(trace: Trace, original: Trace) -> bool:
    waiting, seen = [trace], set()
    while waiting:
        if (node := waiting.pop()) is original:
            return True
        if node not in seen and not node.describe:
            seen.add(node)
            waiting += [part for hop, part in node.inputs if hop == COPY]
    return False


def without(tracer: Tracer, relation: Relation, term: Term) -> Relation:
    """Drops one column, and leaves others of its name."""
    own, twins = _unmarked(term.trace), relation.named(term.name.lower())
    if term.run or (own.gap and not any(each.trace is own for each in twins)):
        return tables.without(tracer, relation, [term if term.run else unnamed(own)])
    entries = list(relation.entries)
    for place, entry in reversed(list(enumerate(entries))):
        if isinstance(entry, Output):
            if entry.trace is own and entry.name.lower() == term.name.lower():
                del entries[place]
                break
        elif entry.admits(term.name) and entry.supply(term.name, term.name).fingerprint == own.fingerprint:
            entries[place] = relations.hiding(entry, {term.name})
            break
    return relation.with_entries(entries)


def _unmarked(trace: Trace) -> Trace:
    """The column itself, for one that was named through an alias of a self-join."""
    return trace.inputs[0][1] if re.search(r"@\d+$", trace.fingerprint) and not trace.describe else trace
