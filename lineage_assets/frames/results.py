"""Turns what a run wrote into definitions."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_assets.frames import relations
from lineage_assets.frames.run import Run, Write
from lineage_assets.model.definition import Definition, Gap, GapKind, Logic, Step
from lineage_assets.sql.flow.flatten import flatten
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import unknown
from lineage_assets.sql.limits import Budget


def definition(run: Run, writes: Sequence[Write], real: Sequence[str] | None = None) -> Definition:
    """Of the writes to one dataset. `real` are the columns that it turned out to have."""
    first = writes[0]
    relation = relations.union(run.tracer, [write.relation for write in writes])
    outputs = _real(run, relation, real, first.line) if real is not None else relation.entries
    plain = [
        replace(entry, name=str(entry.name)) if isinstance(entry, Output) else entry for entry in outputs
    ]
    flat = flatten(relation.with_entries(plain), Budget())
    inputs = relation.tables.union(edge.source.dataset for edge in flat.edges)
    others = {table for write in run.writes for table in write.relation.tables} - inputs
    reads = sorted(
        (read for read in run.tracer.reads if read.dataset not in others), key=lambda r: r.sort_key
    )
    return Definition(
        first.dataset,
        columns=tuple(replace(column, logic=_once(column.logic)) for column in flat.columns),
        edges=flat.edges,
        reads=tuple(reads),
        gaps=flat.gaps,
        rows=flat.rows,
        creates=any(write.creates for write in writes),
        dialect="python",
        file=run.tracer.project.shown(run.tracer.file),
        line=first.line,
    )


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


def _once(logic: Logic) -> Logic:
    """A line that takes several steps toward a column is shown once."""
    steps: dict[tuple[int | None, str], Step] = {(step.line, step.code): step for step in logic.steps}
    return logic if len(steps) == len(logic.steps) else Logic(tuple(steps.values()), logic.fingerprint)
