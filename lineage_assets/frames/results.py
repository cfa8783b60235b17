"""Turns what a run wrote into definitions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from lineage_assets.frames import relations
from lineage_assets.frames.ends.ledger import Ledger, Write
from lineage_assets.frames.ends.secrets import redact_python
from lineage_assets.frames.run import Run
from lineage_assets.frames.tracer import MAY_BE_ABSENT
from lineage_assets.model.definition import Definition, Gap, GapKind, Logic, Step
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.secrets import redact, redact_code
from lineage_assets.sql.flow.flatten import flatten
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import either, unknown
from lineage_assets.sql.limits import Budget

_MOST_STEPS = 200
"""Of one column's logic. Without a limit, columns that each come from the last would take quadratic room."""


def definition(run: Run, writes: Sequence[Write], real: Sequence[str] | None = None) -> Definition:
    """Of the writes to one dataset. `real` are the columns that it turned out to have."""
    first = writes[0]
    relation = relations.union(run.tracer, [write.relation for write in writes])
    outputs = _real(run, relation, real, first.line) if real is not None else relation.entries
    plain = _distinct(outputs)
    noted = {gap for write in writes for gap in write.gaps}
    flat = flatten(relation.with_entries(plain), Budget(), noted, _MOST_STEPS + 1)
    inputs = relation.tables.union(edge.source.dataset for edge in flat.edges)
    others = {table for write in run.writes for table in write.relation.tables} - inputs
    reads = sorted(
        (read for read in run.tracer.reads if read.dataset not in others), key=lambda r: r.sort_key
    )
    clean = cache(lambda code: redact_code(redact_python(code, run.secrets)))
    return Definition(
        first.dataset,
        columns=tuple(
            replace(column, logic=_safe(_once(_cut(column.logic)), clean)) for column in flat.columns
        ),
        edges=flat.edges,
        reads=tuple(reads),
        gaps=tuple(_safe_gap(g) for g in flat.gaps if real is None or not g.message.endswith(MAY_BE_ABSENT)),
        rows=_safe(flat.rows, clean),
        creates=any(write.creates for write in writes),
    )


def leftover(ledger: Ledger, found: Sequence[Definition]) -> list[Definition]:
    """What the code reads, or leaves unknown, without its reaching any dataset."""
    used = {ref for each in found for ref in each.inputs}
    reads = {read for read in ledger.reads if read.dataset not in used}
    used.update(read.dataset for read in reads)
    reads.update(ColumnRef(ref) for ref in ledger.inputs if ref not in used)
    reported = {replace(gap, column=None) for each in found for gap in each.gaps}
    gaps = sorted(set(map(_safe_gap, ledger.gaps)) - reported, key=lambda gap: (gap.line or 0, gap.message))
    if not (reads or gaps):
        return []
    return [Definition(None, reads=tuple(sorted(reads, key=lambda read: read.sort_key)), gaps=tuple(gaps))]


def _real(run: Run, relation: Relation, real: Sequence[str], line: int) -> list[Output]:
    listed = {output.name: output for output in relation.outputs}
    outputs = []
    for name in real:
        trace = listed[name].trace if name in listed else relations.find(run.tracer, relation, name)
        if trace is None:
            message = (
                f"The result has a column {name} that the code was not seen to make. Declare its lineage."
            )
            sources = tuple(sorted(relation.tables, key=lambda ref: ref.sort_key))
            trace = unknown(Gap(GapKind.OPAQUE_CODE, message, line=line, sources=sources), name)
        outputs.append(listed.get(name) or Output(name, trace))
    return outputs


def _distinct(entries: Sequence[Entry]) -> list[Entry]:
    """A frame may have two columns of one name. A dataset may not, so that column has the lineage of both."""
    found: dict[str | int, Entry] = {}
    for entry in entries:
        if not isinstance(entry, Output):
            found[id(entry)] = entry
        elif isinstance(twin := found.get(entry.name), Output):
            found[entry.name] = replace(twin, trace=either([twin.trace, entry.trace]))
        else:
            found[entry.name] = replace(entry, name=str(entry.name))
    return list(found.values())


def _cut(logic: Logic) -> Logic:
    if len(logic.steps) <= _MOST_STEPS:
        return logic
    first, *rest = logic.steps
    return replace(logic, steps=(replace(first, code="# Earlier steps are not shown."), *rest))


def _once(logic: Logic) -> Logic:
    """A line that takes several steps toward a column is shown once."""
    steps: dict[tuple[int | None, str], Step] = {(step.line, step.code): step for step in logic.steps}
    return logic if len(steps) == len(logic.steps) else Logic(tuple(steps.values()), logic.fingerprint)


def _safe(logic: Logic, clean: Callable[[str], str]) -> Logic:
    """A step is Python, or SQL that Python handed over."""
    codes = [clean(step.code) for step in logic.steps]
    if all(code == step.code for code, step in zip(codes, logic.steps, strict=True)):
        return logic
    return replace(logic, steps=tuple(replace(s, code=c) for s, c in zip(logic.steps, codes, strict=True)))


def _safe_gap(gap: Gap) -> Gap:
    return replace(gap, message=redact(gap.message))
