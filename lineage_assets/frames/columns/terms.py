"""What an expression resolves to: a term for each column that it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lineage_assets.frames import relations
from lineage_assets.sql.flow.relation import Entry, Output, Unlisted
from lineage_assets.sql.flow.trace import CONDITIONAL, COPY, RESHAPED, Hop, Trace, derive, either, field_of

Build = Callable[[list[Trace]], Trace]


@dataclass(slots=True)
class Term:
    name: str
    trace: Trace
    root: str | None = None
    """The name of the first column that it was made from."""
    single: bool = False
    """One value for a whole group: an aggregate or a constant."""
    rows: tuple[tuple[Hop, Trace], ...] = ()
    """What it does to the rows of the result, as `explode` and `unique` do."""
    doubt: Trace | None = None
    """A gap, if a selector may or may not have picked it."""
    run: Unlisted | None = None
    """Set if it stands for many columns whose names are not known. `trace` is then all of them."""
    origin: Unlisted | None = None
    """The frame's own columns that `run` was made from. None if it could be any column."""

    @property
    def value(self) -> Trace:
        return relations.PerhapsAbsent(self.trace, self.doubt) if self.doubt else self.trace

    def changed(self, change: Callable[[Trace], Trace]) -> "Term":
        run = self.run.mapped(change) if self.run else None
        trace = run.whole if run else change(self.trace)
        return Term(self.name, trace, self.root, self.single, self.rows, self.doubt, run, self.origin)

    def called(self, name: str) -> "Term":
        return Term(name, self.trace, self.root, self.single, self.rows, self.doubt)


def term_of(entry: Entry) -> Term:
    if isinstance(entry, Output):
        return Term(entry.name, entry.trace, entry.name)
    return Term("", entry.whole, run=entry, origin=entry)


def unnamed(gap: Trace) -> Term:
    """It may be any number of columns, of any names."""
    return Term("", gap, run=relations.unknown_columns(gap).unlisted[0])


def merged(terms: Sequence[Term]) -> Term:
    """One value that comes from any of them."""
    if len(terms) == 1:
        return terms[0]
    rows = tuple(step for term in terms for step in term.rows)
    return Term(terms[0].name if terms else "", either([term.value for term in terms]), rows=rows)


def combined(groups: Sequence[Sequence[Term]], build: Build) -> list[Term]:
    """An operation on each column of its widest operand. The first operand names the result."""
    width = max(map(len, groups))
    if width == 1 and all(groups):
        return [_built([group[0] for group in groups], build)]
    spread = [group if len(group) == width else [merged(group)] * width for group in groups]
    return [_built(parts, build) for parts in zip(*spread, strict=True)] if all(groups) else []


def _built(parts: Sequence[Term], build: Build) -> Term:
    lead = parts[0]
    term = Term(lead.name, lead.trace, lead.root, lead.single, lead.rows, lead.doubt, None, lead.origin)
    for part in parts[1:]:
        term.root = term.root or part.root
        term.single &= part.single
        term.rows += part.rows
        term.doubt = term.doubt or part.doubt
    # A column that is only reworked has the same source whether or not it was picked. With others it has not.
    mixed = term.doubt is not None and any(part.trace.anchored and part.root != lead.root for part in parts)
    term.trace = build([part.value if mixed else part.trace for part in parts])
    if lead.run:

        def supply(name: str, stored: str) -> Trace:
            own = [
                p.run.supply(name, stored) if p.run and p.origin is lead.origin else p.trace for p in parts
            ]
            return build(own)

        term.run = replace(lead.run, supply=supply, whole=term.trace)
    return term


def compared_whole(terms: Sequence[Term]) -> list[Term]:
    """Structs that are sorted or made distinct: every field decides where the others end up."""

    def steered(trace: Trace) -> Trace:
        return derive("compared", [(COPY, trace), (CONDITIONAL, trace)])

    return [term.changed(steered) if _holds_structs(term.trace) else term for term in terms]


def _holds_structs(trace: Trace) -> bool:
    """Whether it is a struct that the code built, or a list of them."""
    waiting: list[tuple[Trace, tuple[str, ...]]] = [(trace, ())]
    seen = set()
    while waiting:
        node, path = waiting.pop()
        if node in seen:
            continue
        seen.add(node)
        path = path if node.member is None else (node.member, *path)
        if node.fields is None:
            waiting += [(item, path) for hop, item in node.inputs if not hop & RESHAPED]
        elif not path:
            return True
        elif field := field_of(node, path[0]):
            waiting.append((field, path[1:]))
    return False


def minus(terms: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    """Those of the terms that were not made from any of the other columns."""
    listed = {other.name: other for other in others if not other.run}
    any_column = next((other.trace for other in others if other.run and not other.origin), None)
    kept = []
    for term in terms:
        doubt, run = term.doubt or any_column, term.run
        if run:
            run = relations.hiding(run, {name for name, other in listed.items() if not other.doubt})
            for other in others:
                if other.run and other.origin is term.origin:
                    doubt = doubt or other.doubt
                    run = run if other.doubt else run.only(_negated(other.run.admits), "except")
        elif found := listed.get(term.root or term.name):
            if not found.doubt:
                continue
            doubt = found.doubt
        kept.append(replace(term, doubt=doubt, run=run) if run or doubt else term)
    return kept


def _negated(test: Callable[[str], bool]) -> Callable[[str], bool]:
    return lambda name: not test(name)
