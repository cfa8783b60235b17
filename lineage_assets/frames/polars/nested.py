"""The methods of an expression that build structs, take them apart, or work on a list's items."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lineage_assets.frames.columns.expressions import Context, hops
from lineage_assets.frames.columns.tables import fields, is_name
from lineage_assets.frames.columns.terms import Term, combined, merged, unnamed
from lineage_assets.frames.polars.dtypes import dtype_text, field_names, typed
from lineage_assets.frames.python.values import SEQUENCES, Made, Value, listed
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COMPUTED,
    CONDITIONAL,
    COUNTED,
    GROUP_BY,
    Trace,
    derive,
    member,
    struct,
)

if TYPE_CHECKING:
    from lineage_assets.frames.polars.expr import Expr

Nested = Callable[["Expr", Context, Made], list[Term]]

_MOST_PARTS = 1000


def struct_of(terms: Sequence[Term]) -> Trace:
    if any(term.run for term in terms):
        return derive("struct", [(COMPUTED, term.value) for term in terms])
    return struct({term.name: term.value for term in terms})


def field_terms(context: Context, term: Term, names: Sequence[Value]) -> list[Term]:
    tracer, known, found = context.run.tracer, field_names(term.trace), []
    for name in names:
        if isinstance(name, int) and known and -len(known) <= name < len(known):
            name = known[name]
        if name == "*":
            found += fields(tracer, term, known)
        elif is_name(name) and not name.startswith("^"):
            found += fields(tracer, term, [name])
        else:
            found.append(unnamed(tracer.opaque("this choice of fields", [term.value])))
    return [replace(each, root=each.name or None) for each in found]


def _field(expr: "Expr", context: Context, made: Made) -> list[Term]:
    names = [name for given in (*made.args, *made.kwargs.values()) for name in listed(given)] or ["*"]
    return [field for term in expr.terms(context) for field in field_terms(context, term, names)]


def _with_fields(expr: "Expr", context: Context, made: Made) -> list[Term]:
    terms = []
    for term in expr.terms(context):
        added = expr.listing(context.about(term), made)
        old = field_terms(context, term, ["*"])
        whole = struct_of([*old, *added])
        if old[0].run and not any(each.run for each in added):
            whole.fields = {each.name: each.value for each in added}
            whole.other_field = partial(member, term.trace)
        terms.append(replace(term, trace=whole, run=None))
    return terms


def _rebuilt(pairs: Callable[[Sequence[str], Made], Sequence[tuple[Value, str]]]) -> Nested:
    """`pairs` gives each new field's name, with its old one."""

    def method(expr: "Expr", context: Context, made: Made) -> list[Term]:
        def change(trace: Trace) -> Trace:
            known = field_names(trace)
            new = pairs(known, made) if known and context.run.machine.budget.is_known(made.args) else None
            if not new:
                return derive("fields", [(COMPUTED, trace)])
            return struct({str(name): member(trace, old) for name, old in new})

        return [term.changed(change) for term in expr.terms(context)]

    return method


def _parted(names_of: Callable[[Made], Value]) -> Nested:
    """A method that splits a value into a struct."""

    def method(expr: "Expr", context: Context, made: Made) -> list[Term]:
        names = names_of(made)
        known = isinstance(names, SEQUENCES) and all(map(is_name, names))
        dtype = f"Struct({dict.fromkeys(map(str, names))})" if known else "Struct"
        options = expr.operand(context, [*made.args, *made.kwargs.values()])
        build = hops("parts", COMPUTED)
        return combined([expr.terms(context), options], lambda parts: typed(build(parts), dtype))

    return method


def _numbered(count: Value, more: int = 0) -> list[str] | None:
    known = isinstance(count, int) and count < _MOST_PARTS
    return [f"field_{n}" for n in range(count + more)] if known else None


def _groups(made: Made) -> list[str] | None:
    pattern = made.get(0, "pattern")
    if not is_name(pattern):
        return None
    plain = re.sub(r"\\.|\[[^\]]*\]", "", pattern)
    return [name or str(n) for n, name in enumerate(re.findall(r"\((?:\?P?<(\w+)>|(?!\?))", plain), 1)]


def _json_decode(expr: "Expr", context: Context, made: Made) -> list[Term]:
    dtype = dtype_text(made.get(0, "dtype"))
    return combined(
        [expr.terms(context)], lambda parts: typed(derive(f"json {dtype}", [(CHOSEN, parts[0])]), dtype)
    )


def _value_counts(expr: "Expr", context: Context, made: Made) -> list[Term]:
    name = made.kwargs.get("name") or ("proportion" if made.kwargs.get("normalize") else "count")
    return [
        replace(
            term,
            trace=struct({term.name: term.trace, str(name): derive("count", [(COUNTED, term.trace)])}),
            rows=(*term.rows, (GROUP_BY, term.trace)),
            run=None,
        )
        for term in expr.terms(context)
    ]


def _on_items(filters: bool) -> Nested:
    def method(expr: "Expr", context: Context, made: Made) -> list[Term]:
        inner = made.get(0, "expr", "predicate")

        def change(trace: Trace) -> Trace:
            item = Term("", derive("item", [(CHOSEN, trace)]))
            result = merged(expr.columns(context.about(item), inner)).value
            return derive(
                "items", [(CHOSEN, trace), (CONDITIONAL, result)] if filters else [(CHOSEN, result)]
            )

        return [term.changed(change) for term in expr.terms(context)]

    return method


METHODS: dict[str, Nested] = {
    "struct.field": _field,
    "struct.unnest": _field,
    "struct.with_fields": _with_fields,
    "struct.rename_fields": _rebuilt(lambda old, made: list(zip(listed(made.get(0)), old, strict=False))),
    "struct.drop": _rebuilt(
        lambda old, made: [(name, name) for name in old if name not in listed(made.get(0))]
    ),
    "str.split_exact": _parted(lambda made: _numbered(made.get(1, "n"), 1)),
    "str.splitn": _parted(lambda made: _numbered(made.get(1, "n"))),
    "str.extract_groups": _parted(_groups),
    "str.json_decode": _json_decode,
    "value_counts": _value_counts,
    "cumulative_eval": _on_items(False),
    **{f"{kind}.to_struct": _parted(lambda made: made.get(0, "fields")) for kind in ("list", "arr")},
    **{f"{kind}.{name}": _on_items(False) for kind in ("list", "arr") for name in ("eval", "agg")},
    "list.filter": _on_items(True),
}
