"""Turns a ledger into definitions: one for each dataset that was written."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_assets.frames.outside.ledger import Ledger, Written
from lineage_assets.frames.outside.secrets import redact_python
from lineage_assets.model.definition import Definition, Gap, GapKind, Logic
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.secrets import redact, redact_code
from lineage_assets.sql.flow.flatten import Flat, flatten
from lineage_assets.sql.limits import LimitError
from lineage_assets.sql.memory import unite


def definitions(ledger: Ledger, job: str | None, file: str | None, code: str) -> Lineage:
    """What was read, or left unknown, without reaching any dataset gets a definition with no dataset."""
    blank = Definition(None, job, code=redact_python(code), dialect="python", file=file)
    groups: dict[DatasetRef | int, list[Written]] = {}
    for number, write in enumerate(ledger.writes):
        groups.setdefault(write.dataset or number, []).append(write)
    found = [_definition(writes, ledger, blank) for writes in groups.values()]
    used = {ref for definition in found for ref in definition.inputs}
    reported = {replace(gap, column=None) for definition in found for gap in definition.gaps}
    reads = {read for read in ledger.reads if read.dataset not in used}
    named = used | {read.dataset for read in reads}
    reads.update(ColumnRef(ref) for ref in ledger.inputs if ref not in named)
    gaps = sorted(set(map(_safe_gap, ledger.gaps)) - reported, key=lambda gap: (gap.line or 0, gap.message))
    if reads or gaps:
        line = gaps[0].line if gaps else None
        found.append(replace(blank, reads=_in_order(reads), gaps=tuple(gaps), line=line))
    return Lineage(tuple(found), ledger.datasets())


def _definition(writes: Sequence[Written], ledger: Ledger, blank: Definition) -> Definition:
    first = writes[0]
    relation = unite([write.relation for write in writes])
    try:
        flat = flatten(relation, ledger.budget, {gap for write in writes for gap in write.gaps})
    except LimitError as error:
        gap = Gap(GapKind.LIMIT, f"This was not read: {error}. Split it into smaller parts.", line=first.line)
        flat = Flat((), (), (gap,), Logic())
    definition = replace(
        blank,
        dataset=first.dataset,
        columns=tuple(replace(column, logic=_safe(column.logic)) for column in flat.columns),
        edges=flat.edges,
        gaps=tuple(map(_safe_gap, flat.gaps)),
        rows=_safe(flat.rows),
        creates=any(write.creates for write in writes),
        line=first.line,
    )
    inputs = set(definition.inputs)
    return replace(definition, reads=_in_order({read for read in ledger.reads if read.dataset in inputs}))


def _in_order(reads: set[ColumnRef]) -> tuple[ColumnRef, ...]:
    return tuple(sorted(reads, key=lambda read: read.sort_key))


def _safe(logic: Logic) -> Logic:
    """A step is Python, or SQL that Python handed over."""
    steps = tuple(
        step if (code := redact_code(redact_python(step.code))) == step.code else replace(step, code=code)
        for step in logic.steps
    )
    return replace(logic, steps=steps)


def _safe_gap(gap: Gap) -> Gap:
    return replace(gap, message=redact(gap.message))
