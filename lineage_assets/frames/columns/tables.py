"""What a frame does with resolved expressions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lineage_assets.frames import relations
from lineage_assets.frames.columns.terms import Term, merged, minus, term_of
from lineage_assets.frames.python.values import Doubtful, Unknown, Value, has_hole
from lineage_assets.frames.tracer import Tracer
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    CONDITIONAL,
    COPY,
    GROUP_BY,
    Trace,
    derive,
    either,
    member,
)

_NEW_NAME = "a new name that is only known when the code runs"


def is_name(value: Value) -> bool:
    return isinstance(value, str) and not has_hole(value)


def column_names(relation: Relation) -> list[Value]:
    """`df.columns`. One unknown item stands for each run of unlisted columns."""
    return [_listed_name(e) if isinstance(e, Output) else Unknown("column") for e in relation.entries]


def _listed_name(output: Output) -> str:
    return Doubtful(output.name) if isinstance(output.trace, relations.PerhapsAbsent) else output.name


def project(tracer: Tracer, relation: Relation, terms: Sequence[Term]) -> Relation:
    return _with_rows(tracer, relation.with_entries(entries_of(tracer, terms)), terms)


def entries_of(tracer: Tracer, terms: Sequence[Term]) -> list[Entry]:
    line = tracer.spot().line
    taken = {term.name for term in terms if not term.run}
    return [
        relations.hiding(term.run, taken) if term.run else Output(str(term.name), term.value, line)
        for term in _once(terms)
    ]


def _once(terms: Sequence[Term]) -> Sequence[Term]:
    """A column that several selectors may have picked comes from any of them."""
    doubted = {term.name for term in terms if term.doubt and not term.run}
    found: dict[str | int, Term] = {}
    for term in terms if doubted else ():
        key = term.name if term.name in doubted else id(term)
        if other := found.get(key):
            term = replace(term, trace=merged([replace(each, doubt=None) for each in (other, term)]).trace)
        found[key] = term
    return list(found.values()) if doubted else terms


def extend(tracer: Tracer, relation: Relation, terms: Sequence[Term]) -> Relation:
    """Each term replaces the column of its name, or is added."""
    line, outputs, result = tracer.spot().line, [], relation
    for term in terms:
        if term.run and term.origin:
            result = result.with_entries(
                [
                    _overlaid(now, term) if before is term.origin and isinstance(now, Unlisted) else now
                    for before, now in zip(relation.entries, result.entries, strict=True)
                ]
            )
    for term in _once(terms):
        if term.run and term.origin not in relation.unlisted:
            result = replaced_somewhere(result, term.trace)
        elif not term.run:
            reworked = term.doubt and term.name == term.root
            was = relations.find(tracer, relation, str(term.name)) if reworked else None
            trace = either([term.trace, was], "maybe") if was else term.trace if reworked else term.value
            outputs.append(Output(str(term.name), trace, line))
    return _with_rows(tracer, relations.with_columns(result, outputs), terms)


def replaced_somewhere(relation: Relation, gap: Trace) -> Relation:
    """Any column may have been set, added or dropped, but the rows are as they were."""
    return relation.with_entries(relations.touched(relation, gap).entries)


def _overlaid(old: Unlisted, term: Term) -> Unlisted:
    new = term.run
    assert new

    def supply(name: str, stored: str) -> Trace:
        if not new.admits(name):
            return old.supply(name, stored)
        trace = new.supply(name, stored)
        if not term.doubt:
            return trace
        # One that the selector did not pick is as it was, and has the type that it had.
        was = [old.supply(name, stored)] if old.admits(name) else []
        return either([trace, *was, *[term.doubt] * mixes], "maybe")

    mixes = term.root is not None
    whole = either([old.whole, new.whole])
    return replace(old, supply=supply, whole=whole, admits=lambda name: old.admits(name) or new.admits(name))


def _with_rows(tracer: Tracer, relation: Relation, terms: Sequence[Term]) -> Relation:
    for hop, trace in dict.fromkeys(step for term in terms for step in term.rows):
        relation = relations.shape(tracer, relation, hop, "rows of", [trace])
    return relation


def grouped(tracer: Tracer, relation: Relation, keys: Sequence[Term], values: Sequence[Term]) -> Relation:
    if keys:
        relation = relations.shape(tracer, relation, GROUP_BY, "group", [key.value for key in keys])
    return project(tracer, relation, [*keys, *values])


def without(tracer: Tracer, relation: Relation, dropped: Sequence[Term]) -> Relation:
    """A column that may or may not be dropped stays, with a gap."""
    return relation.with_entries(entries_of(tracer, minus(list(map(term_of, relation.entries)), dropped)))


def renamed(tracer: Tracer, relation: Relation, mapping: Value) -> Relation:
    """A column whose new name is not known may be any of the result's."""
    if isinstance(mapping, dict) and all(map(is_name, mapping)):
        known = {str(old): str(new) for old, new in mapping.items() if is_name(new)}
        lost = [trace for old in mapping.keys() - known if (trace := relations.find(tracer, relation, old))]
        result = relations.rename(tracer, relations.drop(relation, mapping.keys() - known), known)
        stay = [old for old in mapping if isinstance(old, Doubtful) and old not in known.values()]
        found = [(str(old), relations.find(tracer, relation, old)) for old in stay]
        result = relations.with_columns(result, [Output(name, trace) for name, trace in found if trace])
        if not lost:
            return result
        run = relations.unknown_columns(tracer.opaque(_NEW_NAME, lost)).unlisted[0]
        return result.with_entries([*result.entries, relations.hiding(run, set(relations.names(result)))])
    return replaced_somewhere(relation, tracer.opaque(_NEW_NAME, relation.values))


def renamed_in_order(tracer: Tracer, relation: Relation, names: Value) -> Relation:
    """`toDF(*names)` and `df.columns = names`."""
    if not isinstance(names, list | tuple) or not all(map(is_name, names)):
        return not_followed(tracer, relation, _NEW_NAME)
    values = relation.by_position(len(names))
    return relation.with_entries(
        [Output(str(name), trace) for name, trace in zip(names, values, strict=False)]
    )


def not_followed(tracer: Tracer, relation: Relation, what: str) -> Relation:
    return relations.unknown_columns(tracer.opaque(what, relation.values), [relation])


def unpivoted(
    tracer: Tracer, relation: Relation, ids: Sequence[Term], values: Sequence[Term], names: Sequence[Value]
) -> Relation:
    """`names` are those of the label and of the value."""
    if not all(map(is_name, names)):
        return not_followed(tracer, relation, _NEW_NAME)
    label = derive(" ".join(term.name for term in values), [(CONDITIONAL, term.value) for term in values])
    value = derive("unpivot", [(CHOSEN, term.value) for term in values])
    added = [tracer.output(name, trace) for name, trace in zip(names, (label, value), strict=True)]
    return relation.with_entries([*entries_of(tracer, ids), *added])


def pivot_cell(label: str, value: Trace, on: Sequence[Trace]) -> Trace:
    return derive(f"pivot {label}", [(CHOSEN, value), *((CONDITIONAL, key) for key in on)])


def pivoted_run(
    tracer: Tracer, values: Sequence[Term], on: Sequence[Trace], holds: Callable[[str, str], bool]
) -> Unlisted:
    """The columns that the data names. `holds` tells whether a column is one of a term's, by both names."""
    spot = tracer.spot()

    def supply(name: str, _: str) -> Trace:
        own = [term for term in values if len(values) == 1 or holds(name, term.name)]
        longest = [max(own, key=lambda term: len(term.name))] if own else values
        return spot.step(pivot_cell(name, either([term.value for term in longest]), on))

    message = "The data decides which columns this pivot makes. List them."
    cell = pivot_cell("", either([term.value for term in values]), on)
    return Unlisted(supply, tracer.gap(GapKind.UNKNOWN_SCHEMA, message, inputs=[(COPY, cell)]))


def fields(tracer: Tracer, term: Term, names: Sequence[str] | None, prefix: str = "") -> list[Term]:
    """A column for each field of a struct. `names` is None if they are not known."""
    trace = term.value
    if names:
        return [replace(term.called(prefix + name), trace=member(trace, name), doubt=None) for name in names]
    message = f"The fields of {term.name or 'this struct'} are not known. Give its type, or name the fields."
    whole = tracer.gap(GapKind.UNKNOWN_SCHEMA, message, inputs=[(CHOSEN, trace)])
    run = Unlisted(
        lambda name, _: member(trace, name.removeprefix(prefix)),
        whole,
        admits=lambda name: name.startswith(prefix),
    )
    return [Term("", whole, rows=term.rows, run=run)]
