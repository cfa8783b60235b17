"""Names that no schema lists: whose they are where the text settles it, and a gap where it does not."""

from collections.abc import Iterable, Sequence

from sqlglot import exp

from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.sql.flow.relation import Output, Unlisted
from lineage_assets.sql.flow.trace import (
    GUESSED,
    stand_in,
    unknown,
)
from lineage_assets.sql.query.scope import Scope, Source

Candidate = tuple[Source, Unlisted]


def candidates_for(sources: Iterable[Source], name: str) -> list[Candidate]:
    return [
        (source, run)
        for source in sources
        for run in source.relation.unlisted
        if run.admits(name) and name.lower() not in source.merged
    ]


def supply(candidates: Sequence[Candidate], name: exp.Expr, scope: Scope, certain: bool) -> Output:
    folded = name.name.lower()
    if len(candidates) > 1:
        proven = [candidate for candidate in candidates if folded in candidate[1].seen]
        if len(proven) != 1:
            return _undecided(proven or candidates, name, scope)
        candidates = proven
    source, run = candidates[0]
    if certain:
        run.seen.add(folded)
    text, stored = scope.reading.name(name)
    return Output(text, source.marked(run.supply(text, stored)), stored=stored)


def from_unlisted(candidates: Sequence[Candidate], name: exp.Expr, scope: Scope) -> Output:
    if not scope.correlated or scope.parent is None:
        return supply(candidates, name, scope, certain=True)
    if name.find_ancestor(exp.Where, exp.Join, exp.Select) is scope.select:
        return supply(candidates, name, scope, certain=False)
    folded = name.name.lower()
    outer = [s for level in scope.parent.outward() for s in level.sources if s.relation.named(folded)]
    if outer:
        return _undecided(candidates, name, scope, outer)
    found = supply(candidates, name, scope, certain=False)
    around = [run for level in scope.parent.outward() for _, run in candidates_for(level.sources, name.name)]
    if not around or found.trace.gap is not None:
        return found
    scope.reading.script.undecided.append((folded, [run for _, run in candidates]))
    if not _looks_correlated(name, scope):
        return guessed(found, None)
    message = f"{name.name} is taken to be the subquery's column, but may be the outer query's. Qualify it."
    tables = scope.tables.union(*(run.tables for run in around))
    return guessed(found, scope.reading.gap(GapKind.AMBIGUOUS_COLUMN, message, name, tables))


def _looks_correlated(name: exp.Expr, scope: Scope) -> bool:
    """It is compared with another column, and no column of the comparison is plainly the outer query's."""
    comparison = name.find_ancestor(exp.Predicate, exp.Select)
    columns = list(comparison.find_all(exp.Column)) if isinstance(comparison, exp.Binary) else []
    held = scope.reading.script.memory.variables
    columns = [column for column in columns if column.name.lower() not in held]
    return len(columns) > 1 and all(not c.table or c.table.lower() in scope.by_name for c in columns)


def guessed(output: Output, gap: Gap | None) -> Output:
    trace = stand_in(output.trace, output.trace.fingerprint, GUESSED)
    trace.gap = gap
    return Output(output.name, trace, stored=output.stored)


def _undecided(
    candidates: Sequence[Candidate], name: exp.Expr, scope: Scope, outer: Sequence[Source] = ()
) -> Output:
    scope.reading.script.undecided.append((name.name.lower(), [run for _, run in candidates]))
    tables = {table for _, run in candidates for table in run.tables}
    tables.update(table for source in outer for table in source.relation.tables)
    names = sorted(table.name for table in tables)
    where = " or ".join(names) if len(names) > 1 else "more than one source"
    message = f"{name.name} could come from {where}. Qualify it, or give the schemas."
    gap = scope.reading.gap(GapKind.AMBIGUOUS_COLUMN, message, name, tables)
    return Output(name.name, unknown(gap, f"{name.name} {where}".lower()))


def missing(sources: Sequence[Source], name: exp.Expr, scope: Scope) -> Output:
    """No schema has it. If only one table could, the text still says whose column it is."""
    reading = scope.reading
    text, stored = reading.name(name)
    table = sources[0].table if len(sources) == 1 else None
    if text.lower() in reading.rules.hidden_columns and sources and sources[0].table:
        return Output(text, sources[0].table.column(text, stored, reading.rules.case))
    tables = [ref for source in sources for ref in source.relation.tables]
    if not sources:
        message = f"{text} is no column or variable that is known here. Give the code that defines it."
        return Output(text, unknown(reading.gap(GapKind.UNKNOWN_SCHEMA, message, name), text.lower()))
    owners = " or ".join(
        s.table.ref.name if s.table else s.name[-1].text if s.name else "a subquery" for s in sources
    )
    gap = reading.refuse(
        f"There is no column {text} in {owners}. Correct the SQL or the schema.", name, tables
    )
    if table is None:
        return Output(text, unknown(gap, text.lower()))
    leaf = table.column(text, stored, reading.rules.case)
    trace = stand_in(leaf, leaf.fingerprint)
    trace.gap = gap
    return Output(text, trace)
