"""Decides what a name in an expression means. Where two meanings remain, it gives a gap."""

from collections.abc import Sequence
from itertools import takewhile

from sqlglot import exp

from lineage_assets.model.definition import GapKind
from lineage_assets.model.names import CaseRule
from lineage_assets.sql.flow.relation import Output, Unlisted
from lineage_assets.sql.flow.shape import shape_of
from lineage_assets.sql.flow.trace import (
    COMPUTED,
    CONDITIONAL,
    WINDOW,
    Trace,
    constant,
    derive,
    field_of,
    member,
    stand_in,
    unknown,
)
from lineage_assets.sql.query.aliases import (
    alias_first,
    alias_for,
    forward_alias,
    is_position,
    may_be_a_column,
)
from lineage_assets.sql.query.scope import Aliases, Scope, Source
from lineage_assets.sql.query.unlisted import (
    Candidate,
    candidates_for,
    from_unlisted,
    guessed,
    missing,
    supply,
)

_ALIASES_FIRST = (Aliases.FIRST, Aliases.UNLESS_AGGREGATED)
_QUALIFIERS = ("catalog", "db", "table", "this")
_ROW_FUNCTIONS = ("json", "array_agg", "hstore", "row")
_COMPARISONS = (exp.Predicate, exp.Limit, exp.Offset, exp.Interval, exp.Tuple)


def column_parts(node: exp.Expr) -> list[exp.Expr]:
    return [part for key in _QUALIFIERS if (part := node.args.get(key))]


def resolve_column(node: exp.Expr, scope: Scope) -> Output:
    """`node` is a Column."""
    args = node.args
    name, qualifier = args["this"], args.get("table")
    if type(name) is not exp.Identifier or args.get("db") or scope.bound:
        return resolve_parts(column_parts(node), scope)
    found = _plainly_listed(name, qualifier, scope)
    if found is None and qualifier:
        return resolve_parts([qualifier, name], scope)
    found = found or unqualified(name, scope)
    if found.trace.reads:
        scope.reading.notes.reads.update(found.trace.reads)
    return found


def _plainly_listed(name: exp.Expr, qualifier: exp.Expr | None, scope: Scope) -> Output | None:
    """A short cut for most names: one source is meant, and it lists the name once."""
    if qualifier is not None:
        sources = scope.by_name.get(qualifier.name.lower(), ())
    elif scope.alias_rule in _ALIASES_FIRST or scope.reading.script.memory.variables:
        return None
    else:
        sources = scope.sources
    if len(sources) != 1 or sources[0].merged or sources[0].only_qualified:
        return None
    source = sources[0]
    listed = source.relation.named(name.args["this"].lower())
    if len(listed) != 1:
        return None
    output = listed[0]
    trace = source.marked(output.trace) if source.position or source.nullable else output.trace
    return output if trace is output.trace else Output(output.name, trace, output.line, output.stored)


def resolve_parts(parts: Sequence[exp.Expr], scope: Scope) -> Output:
    """A dotted name: any qualifiers, a column, then any struct fields."""
    found, rest = _head(parts, scope)
    scope.reading.notes.reads.update(found.trace.reads)
    for part in rest:
        found = Output(part.name, field(found.trace, part.name, scope))
    return found


def field(trace: Trace, name: str, scope: Scope) -> Trace:
    if trace.describe is None and (found := field_of(trace, name)):
        scope.reading.notes.reads.update(found.reads)
        return found
    return member(trace, name)


def variable(name: str, scope: Scope) -> Trace | None:
    held = scope.reading.script.memory.variables.get(name.lower())
    if held is None:
        return None
    scope.reading.notes.absorb(held.notes)
    return held.trace


def is_listed(name: str, scope: Scope) -> bool:
    """Whether some source in sight certainly has this column."""
    folded = name.lower()
    return any(
        source.relation.named(folded) or any(folded in run.seen for run in source.relation.unlisted)
        for level in scope.outward()
        for source in level.sources
    )


def _head(parts: Sequence[exp.Expr], scope: Scope) -> tuple[Output, Sequence[exp.Expr]]:
    head, rules = parts[0], scope.reading.rules
    folded = head.name.lower()
    if len(parts) == 1:
        found = by_position(head, scope.sources, scope) if is_position(head) else unqualified(head, scope)
        return found, ()
    for level in scope.outward():
        if folded in level.bound:
            return Output(head.name, level.bound[folded]), parts[1:]
        for size in range(min(len(parts) - 1, 4), 0, -1):
            source = level.source_named(parts[:size])
            if source and not _shadowed_by_struct(source, parts, level):
                return _seen_from(scope, level, in_source(source, parts[size], level)), parts[size + 1 :]
    if rules.family == "clickhouse" and is_listed(dotted := ".".join(part.name for part in parts), scope):
        return unqualified(exp.to_identifier(dotted), scope), ()
    if parts[-1].name.lower() in ("nextval", "currval") or (
        rules.family == "oracle" and folded.startswith(("dbms_", "utl_"))
    ):
        return Output(parts[-1].name, constant(".".join(part.name.lower() for part in parts))), ()
    if not is_listed(folded, scope) and (held := variable(folded, scope)):
        return Output(head.name, held), parts[1:]
    if rules.family == "exasol" and folded == "local" and (alias := alias_for(parts[1], scope)):
        return alias, parts[2:]
    if not (rules.struct_fields or is_listed(folded, scope)) and (held := variable(parts[1].name, scope)):
        return Output(parts[1].name, held), parts[2:]  # Qualified by its routine's or its block's name.
    if rules.struct_fields or is_listed(folded, scope):
        return unqualified(head, scope), parts[1:]
    name = ".".join(part.name for part in parts)
    message = f"{name} names no table of this query. Correct it, or give the code that defines {head.name}."
    gap = scope.reading.gap(GapKind.UNKNOWN_SCHEMA, message, head, scope.tables)
    return Output(parts[-1].name, unknown(gap, name.lower())), ()


def _seen_from(scope: Scope, level: Scope, found: Output) -> Output:
    """An outer query's column is another value than the same column of the subquery's own table."""
    between = takewhile(lambda inner: inner is not level, scope.outward())
    distance = sum(not inner.tables.isdisjoint(level.tables) for inner in between)
    if not distance:
        return found
    return Output(
        found.name, stand_in(found.trace, f"{found.trace.fingerprint}^{distance}"), found.line, found.stored
    )


def _shadowed_by_struct(source: Source, parts: Sequence[exp.Expr], scope: Scope) -> bool:
    """`address.city`, where the table `address` has no `city` but has a struct column `address`."""
    relation = source.relation
    return (
        scope.reading.rules.struct_fields
        and len(source.name) > 0
        and not relation.unlisted
        and source.element is None
        and not any(relation.named(part.name.lower()) for part in parts[1:])
        and bool(relation.named(parts[0].name.lower()))
    )


def in_source(source: Source, name: exp.Expr, scope: Scope) -> Output:
    if is_position(name):
        return by_position(name, [source], scope)
    folded = name.name.lower()
    if listed := source.relation.named(folded):
        return _one_of([(source, output) for output in listed], name, scope)
    if source.element is not None:
        return Output(name.name, source.marked(field(source.element, name.name, scope)))
    if candidates := [(source, run) for run in source.relation.unlisted if run.admits(name.name)]:
        return supply(candidates, name, scope, certain=True)
    return missing([source], name, scope)


def by_position(node: exp.Expr, sources: Sequence[Source], scope: Scope) -> Output:
    """Snowflake's `$2`, DuckDB's `#2`."""
    number, name = int(node.name), f"${node.name}"
    entries = [entry for source in sources for entry in source.entries(qualified=True)]
    for index, entry in enumerate(entries[:number], start=1):
        if isinstance(entry, Unlisted):
            is_file = sources[0].table is not None and len(sources[0].table.parts[-1].split("/")) > 1
            staged = is_file or any(table.name.startswith("@") for table in entry.tables)
            return Output(
                name, entry.supply(name, name) if staged else derive(name, [(COMPUTED, entry.whole)])
            )
        if index == number:
            return entry
    return Output(
        name, unknown(scope.reading.refuse(f"There is no column {name}.", node, scope.tables), name)
    )


def unqualified(name: exp.Expr, scope: Scope) -> Output:
    folded = name.name.lower()
    if scope.bound and folded in scope.bound:
        return Output(name.name, scope.bound[folded])
    if scope.alias_rule in _ALIASES_FIRST and (found := alias_first(name, scope)):
        return found
    if scope.reading.rules.family == "mysql" and (held := variable(folded, scope)):
        return Output(name.name, held)
    return _listed(name, scope) or _not_listed(name, scope)


def _listed(name: exp.Expr, scope: Scope) -> Output | None:
    nearest = listed_in(scope.sources[scope.nearest :], name, scope) if scope.nearest else None
    return nearest or listed_in(scope.sources, name, scope)


def listed_in(sources: Sequence[Source], name: exp.Expr, scope: Scope) -> Output | None:
    folded = name.name.lower()
    found: list[tuple[Source | None, Output]] = []
    for source in sources:
        if source.only_qualified:
            continue
        if folded not in source.merged:
            for output in source.relation.named(folded):
                found.append((source, output))
        elif key := source.merged[folded]:
            found.append((None, key))
    return _one_of(found, name, scope) if found else None


def among(sources: Sequence[Source], name: exp.Expr, scope: Scope) -> Output:
    """A column that one of these sources must have, such as a key of USING."""
    found = listed_in(sources, name, scope)
    if found is None:
        candidates = candidates_for([source for source in sources if not source.only_qualified], name.name)
        found = supply(candidates, name, scope, certain=True) if candidates else missing(sources, name, scope)
    scope.reading.notes.reads.update(found.trace.reads)
    return found


def _one_of(found: Sequence[tuple[Source | None, Output]], name: exp.Expr, scope: Scope) -> Output:
    reading = scope.reading
    if len(found) > 1 and reading.rules.case is not CaseRule.IGNORE:
        stored = reading.name(name).stored
        exact = [item for item in found if (item[1].stored or item[1].name) == stored]
        reading.case_matters |= 0 < len(exact) < len(found)
        found = exact or found
    source, output = found[0]
    if len(found) > 1:
        in_one_source = all(other is source for other, _ in found)
        if in_one_source and source is not None and source.table is not None:
            output = next((other for _, other in found if other.name == name.name), output)
        elif not (in_one_source and reading.rules.renames_duplicates) and not _first_wins(scope):
            tables = [table for other, _ in found if other for table in other.relation.tables]
            message = f"{name.name} is ambiguous: more than one column has that name. Qualify or rename it."
            gap = reading.gap(GapKind.AMBIGUOUS_COLUMN, message, name, tables, invalid=True)
            reading.notes.reads.update(read for _, other in found for read in other.trace.reads)
            return Output(output.name, unknown(gap, name.name.lower()))
    if source is None or not (source.position or source.nullable):
        return output
    return Output(output.name, source.marked(output.trace), output.line, output.stored)


def _first_wins(scope: Scope) -> bool:
    """ClickHouse takes an ambiguous name from the left table of a single join."""
    return scope.reading.rules.family == "clickhouse" and len(scope.sources) == 2


def _not_listed(name: exp.Expr, scope: Scope) -> Output:
    """The name is no listed column of its own scope: try each other meaning, nearest first."""
    folded, reading = name.name.lower(), scope.reading
    if template := reading.script.holes.named(name.name):
        return _template(template, name, scope)
    if not name.args.get("quoted") and (built_in := _built_in(folded, scope)):
        return Output(name.name, built_in)
    if bound := next((level.bound[folded] for level in scope.outward() if folded in level.bound), None):
        return Output(name.name, bound)
    for level in scope.outward():
        if level is not scope and (listed := _listed(name, level)):
            return _seen_from(scope, level, listed)
        candidates = candidates_for(
            [source for source in level.sources if not source.only_qualified], name.name
        )
        if any(folded in run.seen for _, run in candidates):
            return supply(candidates, name, level, certain=False)
        if found := _other_meaning(name, level, scope, candidates):
            return found
        if candidates:
            return from_unlisted(candidates, name, level)
    return _last_resort(name, scope)


def _other_meaning(
    name: exp.Expr, level: Scope, scope: Scope, candidates: Sequence[Candidate]
) -> Output | None:
    folded = name.name.lower()
    if level.alias_rule is not Aliases.HIDDEN and (alias := alias_for(name, level)):
        if any(folded in run.seen for _, run in candidates):  # The alias's own expression reads it.
            return None
        if candidates:
            scope.reading.script.undecided.append((folded, [run for _, run in candidates]))
        if candidates and may_be_a_column(name, level):
            message = f"{name.name} is taken to be the alias, but a column of that name would win. "
            gap = scope.reading.gap(
                GapKind.AMBIGUOUS_COLUMN, f"{message}Give the schemas.", name, level.tables
            )
            return guessed(alias, gap)
        return alias
    if row := _row(name, scope, bool(candidates)):
        return Output(name.name, row)
    # In Snowflake's queries a variable is written `:name`, so a bare name is a column if it can be.
    script, family = scope.reading.script, scope.reading.rules.family
    needs_colon = family == "snowflake" and not script.memory.in_function
    if not (candidates and needs_colon) and (held := variable(folded, scope)):
        return Output(name.name, held)
    if family == "oracle" and (called := script.call_function([folded], exp.Anonymous(this=folded), scope)):
        return Output(name.name, derive(folded, [(COMPUTED, called.values[0]), (CONDITIONAL, called.rows)]))
    return None


def _last_resort(name: exp.Expr, scope: Scope) -> Output:
    folded = name.name.lower()
    if held := variable(folded, scope):
        return Output(name.name, held)
    for level in scope.outward():
        elements = [source for source in level.sources if source.element is not None]
        if (
            len(elements) == 1
            and elements[0].element
            and not shape_of(elements[0].element, scope.reading.rules.name)
        ):
            return in_source(elements[0], name, level)
    in_join = isinstance(name.find_ancestor(exp.Join, exp.Select), exp.Join)
    if (
        in_join
        and scope.reading.rules.aliases_in_where
        and (alias := scope.aliases.get(folded) or forward_alias(folded, scope))
    ):
        return alias
    if folded == "level" and scope.hierarchy is not None:
        return Output(name.name, derive(folded, [(CONDITIONAL, scope.hierarchy)]))
    sources = next((level.sources for level in scope.outward() if level.sources), [])
    return missing(sources, name, scope)


def _built_in(folded: str, scope: Scope) -> Trace | None:
    in_hierarchy = scope.select is not None and bool(scope.select.args.get("connect"))
    if in_hierarchy and (folded == "level" or folded.startswith("connect_by_")):
        return derive(folded, [(CONDITIONAL, scope.hierarchy)] if scope.hierarchy else [])
    if folded not in scope.reading.rules.built_in_names:
        return None
    if folded == "rownum":
        number = constant(f"rownum {scope.rows.fingerprint}")
        number.over, number.over_hop = scope.tables, WINDOW
        return number
    return constant(folded)


def _template(template: str, name: exp.Expr, scope: Scope) -> Output:
    """A template that is compared with something is a bound value. Elsewhere it may hide columns."""
    around = name.parent.parent if name.parent else None
    while isinstance(around, exp.Paren | exp.Cast | exp.Neg | exp.Func) or (
        isinstance(around, exp.Binary) and not isinstance(around, exp.Predicate | exp.Connector)
    ):
        if isinstance(around, exp.Predicate | exp.Connector):
            break
        around = around.parent
    label = name.name.lower()
    if isinstance(around, _COMPARISONS) and "(" not in template.removeprefix("$(").replace("var(", ""):
        return Output(name.name, constant(label), named=False)
    message = f"The template {template} may stand for any SQL. Render it first."
    gap = scope.reading.gap(GapKind.DYNAMIC_SQL, message, name, scope.tables)
    return Output(scope.reading.script.holes.restore(name.name), unknown(gap, label), named=False)


def _row(name: exp.Expr, scope: Scope, could_be_column: bool) -> Trace | None:
    """A source's own name stands for its whole row, or for the element that it unnests."""
    source = next((found for level in scope.outward() if (found := level.source_named([name]))), None)
    if source is None:
        return None
    if source.element is not None:
        return source.marked(source.element)
    if not scope.reading.rules.row_references:
        return None
    if could_be_column and not source.aliased:
        call = name.find_ancestor(exp.Func, exp.Select)
        label = "" if call is None else call.name if isinstance(call, exp.Anonymous) else call.key
        if not any(word.replace("_", "") in label.lower().replace("_", "") for word in _ROW_FUNCTIONS):
            return None
    return source.relation.with_entries(source.entries(qualified=True)).as_row()
