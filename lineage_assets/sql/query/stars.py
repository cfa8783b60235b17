"""Expands `*` with its modifiers, `struct.*` and COLUMNS(...)."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlglot import exp

from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.shape import shape_of
from lineage_assets.sql.flow.trace import COMPUTED, Trace, derive, stand_in, unknown
from lineage_assets.sql.query.columns import among, column_parts, field, in_source, resolve_parts
from lineage_assets.sql.query.reading import opaque
from lineage_assets.sql.query.scope import Scope, Source, among_unlisted
from lineage_assets.sql.text.parsing import spelled

Tracer = Callable[[exp.Expr, Scope], Trace]
NameTest = Callable[[str], bool]

_COST_OF_A_COPY = 8
"""A column from the far side of a join is made anew, while any other is only passed on."""
_PATTERNS = (exp.Like, exp.ILike, exp.SimilarTo, exp.Glob, exp.RegexpLike, exp.RegexpFullMatch)
# A repeated group that itself repeats or branches can take Python's matcher exponential time.
_EXPLOSIVE = re.compile(r"[+*}|][^()]*\)+[+*{]|(?:[*+][^*+]*){7}")


def is_star(node: exp.Expr) -> bool:
    kind = type(node)
    if kind is exp.Column:
        return type(node.args["this"]) is exp.Star
    if kind is exp.Dot:
        return type(node.args["expression"]) is exp.Star
    if kind in _PATTERNS or kind is exp.Apply or kind is exp.Not:
        return (type(node.this) is not exp.Columns and is_star(node.this)) or kind is exp.Apply
    return kind is exp.Star or kind is exp.Columns


def star_entries(node: exp.Expr, scope: Scope, tracer: Tracer) -> Sequence[Entry]:
    if isinstance(node, exp.Star):
        return _modified(scope.star(), node, scope.sources, scope, tracer)
    if isinstance(node, exp.Column):
        parts = column_parts(node)[:-1]
        for level in scope.outward():
            if (source := level.source_named(parts)) and (source.element is None or source.relation.unlisted):
                return _modified(source.entries(qualified=True), node.this, [source], scope, tracer)
        return _of_struct(resolve_parts(parts, scope).trace, node.this, scope, tracer)
    if isinstance(node, exp.Dot):
        return _of_struct(tracer(node.this, scope), node.expression, scope, tracer)
    if isinstance(node, exp.Columns):
        return _columns(node, scope, tracer)
    if isinstance(node, exp.Apply):
        return [_applied(entry, node, scope) for entry in star_entries(node.this, scope, tracer)]
    star = node.this.this if isinstance(node, exp.Not) else node.this
    return _filtered(star_entries(star, scope, tracer), name_test(node), node, scope)


def struct_entries(trace: Trace, node: exp.Expr, scope: Scope) -> list[Entry]:
    """One column for each field of a struct."""
    if shape := shape_of(trace, scope.reading.rules.name):
        return [Output(name, field(trace, name, scope)) for name in shape.fields]
    message = "The fields of this struct are not known. Give its type in the schema."
    gap = _schema_gap(message, node, scope)
    return [
        Unlisted(
            lambda name, _: field(trace, name, scope), unknown(gap, ".*", [(COMPUTED, trace)]), scope.tables
        )
    ]


def _schema_gap(message: str, node: exp.Expr, scope: Scope) -> Gap:
    """It is reported only if something comes to rest on it."""
    tables = tuple(sorted(scope.tables, key=lambda ref: ref.sort_key))
    return Gap(GapKind.UNKNOWN_SCHEMA, message, line=scope.reading.line(node), sources=tables)


def _of_struct(trace: Trace, star: exp.Expr, scope: Scope, tracer: Tracer) -> Sequence[Entry]:
    entries = struct_entries(trace, star, scope)
    source = Source((), Relation(entries, tables=scope.tables))
    return _modified(entries, star, [source], scope, tracer)


def _modified(
    entries: Sequence[Entry], star: exp.Expr, sources: Sequence[Source], scope: Scope, tracer: Tracer
) -> Sequence[Entry]:
    copied = sum(len(source.relation.entries) for source in sources if source.position or source.nullable)
    scope.reading.script.budget.spend(len(entries) + _COST_OF_A_COPY * copied)
    args = star.args
    if excluded := args.get("except_"):
        entries = _excluding(excluded, entries, sources, scope)
    if pattern := args.get("ilike"):
        entries = _filtered(entries, _like(pattern.name, re.IGNORECASE), star, scope)
    for item in args.get("replace") or ():
        value = stand_in(traced := tracer(item.this, scope), traced.fingerprint)
        value.describe, value.line = scope.reading.describe(item), scope.reading.line(item)
        name = item.args["alias"]
        _must_have(name, sources, scope)
        entries = _swapped(entries, name.name, Output(name.name, value, value.line))
    return _renamed(args["rename"], entries, sources, scope) if args.get("rename") else entries


def _renamed(
    items: Sequence[exp.Expr], entries: Sequence[Entry], sources: Sequence[Source], scope: Scope
) -> list[Entry]:
    """All at once, so that two names can be swapped."""
    if scope.reading.rules.family == "duckdb" and not Relation(entries).unlisted:  # It ignores a missing one.
        items = [item for item in items if any(s.relation.named(item.this.name.lower()) for s in sources)]
    new = {
        item.this.name.lower(): Output(
            item.alias, _named(item.this, sources, scope).trace, scope.reading.line(item)
        )
        for item in items
    }
    names, result = frozenset(new), list[Entry]()
    for entry in entries:
        if isinstance(entry, Unlisted):
            result.append(entry.without(names))
        else:
            output = new.pop(entry.name.lower(), None)
            result.append(replace(output, trace=entry.trace) if output else entry)
    return among_unlisted(result, list(new.values()))


def _must_have(name: exp.Expr, sources: Sequence[Source], scope: Scope) -> None:
    """A modifier names a column, so it reads it, and the query fails if no source has it."""
    owners = [source for source in sources if source.relation.named(name.name.lower())]
    if owners:
        for owner in owners:
            scope.reading.notes.reads.update(owner.relation.named(name.name.lower())[0].trace.reads)
    elif sum(len(source.relation.unlisted) > 0 for source in sources) < 2:
        among(sources, name, scope)


def _named(node: exp.Expr, sources: Sequence[Source], scope: Scope) -> Output:
    parts = column_parts(node) if isinstance(node, exp.Column) else [node]
    return resolve_parts(parts, scope) if len(parts) > 1 else among(sources, parts[0], scope)


def _excluding(
    items: Sequence[exp.Expr], entries: Sequence[Entry], sources: Sequence[Source], scope: Scope
) -> Sequence[Entry]:
    everywhere: set[str] = set()
    by_source: dict[Source, set[str]] = {}
    for item in items:
        parts = column_parts(item) if isinstance(item, exp.Column) else [item]
        if item.is_string:
            test = _regex(item.name, re.search)
            entries = _filtered(entries, test and (lambda name, test=test: not test(name)), item, scope)  # type: ignore[misc]
        elif len(parts) == 1:
            _must_have(parts[0], sources, scope)
            everywhere.add(parts[0].name.lower())
        elif source := scope.source_named(parts[:-1]):
            scope.reading.notes.reads.update(in_source(source, parts[-1], scope).trace.reads)
            by_source.setdefault(source, set()).add(parts[-1].name.lower())
        else:  # Spark can leave out a struct's field; the struct itself stays.
            resolve_parts(parts, scope)
    if by_source and len(sources) > 1:
        entries = [
            entry
            for source in sources
            for entry in without(source.entries(qualified=False), frozenset(by_source.get(source, ())))
        ]
    elif by_source:
        everywhere.update(*by_source.values())
    return without(entries, frozenset(everywhere))


def without(entries: Sequence[Entry], names: frozenset[str]) -> list[Entry]:
    return [
        entry.without(names) if isinstance(entry, Unlisted) else entry
        for entry in entries
        if isinstance(entry, Unlisted) or entry.name.lower() not in names
    ]


def _swapped(entries: Sequence[Entry], name: str, new: Output) -> list[Entry]:
    folded = name.lower()
    for index, entry in enumerate(entries):
        if isinstance(entry, Output) and entry.name.lower() == folded:
            spelled = replace(new, name=entry.name) if new.name == name else new
            return [*entries[:index], spelled, *entries[index + 1 :]]
    return among_unlisted(without(entries, frozenset([folded])), [new])


def _columns(node: exp.Columns, scope: Scope, tracer: Tracer) -> Sequence[Entry]:
    inner = node.this
    if is_star(inner):
        return star_entries(inner, scope, tracer)
    if isinstance(inner, exp.Array) and all(item.is_string for item in inner.expressions):
        for item in inner.expressions:
            _must_have(exp.to_identifier(item.name), scope.sources, scope)
        wanted = {item.name.lower(): item.name for item in inner.expressions}
        listed = [e for e in scope.star() if isinstance(e, Output) and wanted.pop(e.name.lower(), None)]
        chosen = [
            *listed,
            *[among(scope.sources, exp.to_identifier(name), scope) for name in wanted.values()],
        ]
        if wanted and len(chosen) > 1:
            message = (
                "COLUMNS([...]) keeps the table's order of columns, which is not known. Give its schema."
            )
            chosen[0] = replace(chosen[0], misplaces=_schema_gap(message, node, scope))
        return chosen
    test = _regex(inner.name, re.search) if inner.is_string else None
    if isinstance(inner, exp.Lambda):
        test = name_test(inner.this)
    found = _filtered(scope.star(), test, node, scope)
    if not found:
        scope.reading.refuse(
            "COLUMNS(...) matches no column. Correct the SQL or the schema.", node, scope.tables
        )
    return found


def _filtered(entries: Sequence[Entry], test: NameTest | None, node: exp.Expr, scope: Scope) -> list[Entry]:
    if test is None:
        message = "The columns that this pattern picks could not be worked out. List them instead."
        gap = scope.reading.gap(GapKind.UNSUPPORTED, message, node, scope.tables)
        return list(opaque(gap, spelled(node), tables=scope.tables).entries)
    label = " ".join(literal.name for literal in node.find_all(exp.Literal))
    return [
        entry.only(test, label) if isinstance(entry, Unlisted) else entry
        for entry in entries
        if isinstance(entry, Unlisted) or test(entry.name)
    ]


def name_test(node: exp.Expr) -> NameTest | None:
    """A condition on a column's name, as a function. None if it is beyond the few forms that people use."""
    if isinstance(node, exp.Paren):
        return name_test(node.this)
    if isinstance(node, exp.And | exp.Or):
        left, right = name_test(node.this), name_test(node.expression)
        combine = all if isinstance(node, exp.And) else any
        return (lambda name: combine((left(name), right(name)))) if left and right else None
    negated = isinstance(node, exp.Not | exp.NEQ) or node.args.get("negate")
    test = name_test(node.this) if isinstance(node, exp.Not) else _comparison(node)
    return (lambda name: not test(name)) if test and negated else test


def _comparison(node: exp.Expr) -> NameTest | None:
    operands = list(node.iter_expressions())
    if len(operands) < 2 or not all(operand.is_string for operand in operands[1:]):
        return None
    if not isinstance(operands[0], exp.Identifier | exp.Column | exp.Star):
        return None
    text = operands[1].name
    if isinstance(node, exp.EQ | exp.NEQ | exp.In):
        return {operand.name for operand in operands[1:]}.__contains__
    if isinstance(node, exp.Like | exp.ILike):
        return _like(text, re.IGNORECASE if isinstance(node, exp.ILike) else 0)
    if isinstance(node, exp.Glob):
        return lambda name: fnmatch.fnmatchcase(name, text)
    if isinstance(node, exp.StartsWith | exp.EndsWith | exp.Contains):
        method = {exp.StartsWith: str.startswith, exp.EndsWith: str.endswith}.get(
            type(node), str.__contains__
        )
        return lambda name: bool(method(name, text))
    if isinstance(node, _PATTERNS):
        return _regex(text, re.search if isinstance(node, exp.RegexpLike) else re.fullmatch)
    return None


def _like(pattern: str, flags: int) -> NameTest:
    glob = "".join({"%": "*", "_": "?"}.get(char, f"[{char}]" if char in "*?[" else char) for char in pattern)
    compiled = re.compile(fnmatch.translate(glob), flags)
    return lambda name: compiled.match(name) is not None


def _regex(pattern: str, match: Callable[[re.Pattern[str], str], object]) -> NameTest | None:
    try:
        compiled = re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        return None
    return None if _EXPLOSIVE.search(pattern) else lambda name: bool(match(compiled, name))


def _applied(entry: Entry, node: exp.Apply, scope: Scope) -> Entry:
    """ClickHouse's `* APPLY (f)`."""
    function = node.expression.name

    def apply(trace: Trace) -> Trace:
        result = derive(function.lower(), [(COMPUTED, trace)])
        result.describe, result.line = scope.reading.describe(node), scope.reading.line(node)
        return result

    if isinstance(entry, Unlisted):
        return entry.mapped(apply).only(lambda _: False, "apply")
    return Output(f"{function}({entry.name})", apply(entry.trace), entry.line, named=False)
