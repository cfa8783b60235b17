"""Turns the writes of a script into definitions: one for each dataset and job."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_assets.model.dataset import Dataset, Field, Job
from lineage_assets.model.definition import Definition, Gap, GapKind, Logic
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.secrets import redact_code
from lineage_assets.sql.flow.flatten import Flat, flatten
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import COPY, Trace, derive, unknown
from lineage_assets.sql.limits import LimitError
from lineage_assets.sql.memory import Notes, unite
from lineage_assets.sql.query.duplicates import distinctly_named
from lineage_assets.sql.query.reading import Reading
from lineage_assets.sql.request import SqlContext
from lineage_assets.sql.script.run import Ran
from lineage_assets.sql.statements.session import Session, Write
from lineage_assets.sql.templated import with_templates_named


def collect(ran: Ran, context: SqlContext, session: Session) -> Lineage:
    writes, datasets = _with_results_named(ran, context, session)
    groups: dict[object, list[Write]] = {}
    for index, write in enumerate(writes):
        groups.setdefault((write.job, write.dataset) if write.dataset else index, []).append(write)
    definitions = [_definition(group, ran, context, session) for group in groups.values()]
    for job, seen in ran.seen.items():
        own = [write.notes for write in writes if write.job == job]
        definitions += _leftover(job, seen, own, ran, context, session)
    for table in session.tables.created.values():
        if table.created_as is not None and table.ref != context.target:
            fields = tuple(Field(name, kind) for name, kind in table.columns.items())
            datasets.append(Dataset(table.ref, table.created_as, fields, table.complete))
    jobs = [
        Job(name, session.rules.name or None)
        for name in dict.fromkeys(".".join(r.name) for r in ran.routines)
    ]
    return with_templates_named(Lineage(tuple(definitions), tuple(datasets), tuple(jobs)), session.holes)


def _with_results_named(ran: Ran, context: SqlContext, session: Session) -> tuple[list[Write], list[Dataset]]:
    """The writes, with the last bare SELECT as the context's target; and that target, if there is one."""
    writes, datasets = list(session.writes), []
    results = [n for n, write in enumerate(writes) if write.dataset is None and write.job == context.job]
    reading = Reading(session, "", context.first_line)
    for index in results if context.target is None else ():
        relation = writes[index].relation
        writes[index] = replace(
            writes[index],
            relation=relation.with_entries(distinctly_named(relation.entries, reading, refuse=False)),
        )
    if context.target is not None and (
        results or not any(write.dataset == context.target for write in writes)
    ):
        seen = ran.seen[context.job]
        last = (
            writes.pop(results[-1])
            if results
            else Write(context.job, None, Relation([]), seen, context.first_line, context.search_path)
        )
        relation = last.relation.with_entries(distinctly_named(last.relation.entries, reading, refuse=True))
        relation = _with_real_columns(relation, context.target_columns or (), last.line)
        writes.append(replace(last, dataset=context.target, relation=relation, creates=True))
        fields = tuple(Field(output.name, output.trace.type) for output in relation.outputs)
        datasets.append(
            Dataset(context.target, fields=fields, complete=bool(fields) and not relation.unlisted)
        )
    return writes, datasets


def _with_real_columns(relation: Relation, real: Sequence[str], line: int) -> Relation:
    """The real names respell the query's, name its unnamed columns, and close its unlisted runs."""
    if not real:
        return relation
    by_name: dict[str, Output] = {}
    for name in real:
        candidates = relation.named(name.lower())
        if found := [o for o in candidates if name in (o.name, o.stored)] or list(candidates):
            by_name[name] = found[0]
    matched = {id(output) for output in by_name.values()}
    spare = [name for name in real if name not in by_name]
    unnamed = [output for output in relation.outputs if not output.named and id(output) not in matched]
    if not relation.unlisted and len(spare) == len(unnamed):
        by_name.update(zip(spare, unnamed, strict=True))
        matched.update(map(id, unnamed))
    entries: list[Entry] = []
    for name in real:
        output = by_name.get(name)
        entries.append(
            Output(name, output.trace, output.line)
            if output
            else Output(name, _hidden(name, relation, unnamed, line))
        )
    return relation.with_entries([*entries, *(o for o in relation.outputs if id(o) not in matched)])


def _hidden(name: str, relation: Relation, unnamed: Sequence[Output], line: int) -> Trace:
    runs = [run for run in relation.unlisted if run.admits(name)]
    runs = [run for run in runs if name.lower() in run.seen] or runs
    if len(runs) == 1 and not unnamed:
        return runs[0].supply(name, name)
    if runs or unnamed:
        kind, message = (
            GapKind.AMBIGUOUS_COLUMN,
            f"It is not known which item of the query gives {name}. Give the schemas, or an alias.",
        )
    else:
        kind, message = GapKind.UNKNOWN_SCHEMA, f"The table has a column {name} that this SQL does not give."
    return unknown(
        Gap(kind, message, line=line, sources=tuple(sorted(relation.tables, key=lambda ref: ref.sort_key))),
        name.lower(),
    )


def _definition(writes: Sequence[Write], ran: Ran, context: SqlContext, session: Session) -> Definition:
    first = writes[0]
    notes = first.notes if len(writes) == 1 else Notes.of(write.notes for write in writes)
    try:
        flat = flatten(_in_turn(writes, session), session.budget, notes.gaps)
    except LimitError as error:
        gap = Gap(GapKind.LIMIT, f"This was not read: {error}. Split it into smaller parts.", line=first.line)
        flat = Flat((), (), (gap,), Logic())
    code = _code(notes, ran, session)
    if (safe := redact_code(code)) != code or len(ran.units) > 1:
        flat = _redacted(flat)
    return Definition(
        first.dataset,
        first.job,
        flat.columns,
        flat.edges,
        tuple(sorted(notes.reads, key=lambda read: read.sort_key)),
        flat.gaps,
        flat.rows,
        creates=any(write.creates for write in writes),
        code=safe,
        dialect=session.rules.name,
        search_path=first.search_path,
        file=context.file,
        line=first.line,
    )


def _in_turn(writes: Sequence[Write], session: Session) -> Relation:
    """With several writes, which one sets which column, and in what order, also decides the rows."""
    relation = unite([write.relation for write in writes])
    emptied = writes[0].dataset in session.emptied
    if len(writes) == 1 and not emptied:
        return relation
    turns = [
        (w.relation.rows.fingerprint, sorted(o.name.lower() for o in w.relation.outputs)) for w in writes
    ]
    return Relation(relation.entries, derive(f"{emptied} {turns}", [(COPY, relation.rows)]), relation.tables)


def _leftover(
    job: str | None, seen: Notes, written: Sequence[Notes], ran: Ran, context: SqlContext, session: Session
) -> list[Definition]:
    """What a job reads, or leaves unknown, without its reaching any dataset."""
    covered = Notes.of(written)
    rest = Notes(
        seen.reads - covered.reads,
        seen.gaps - covered.gaps,
        seen.units if len(ran.units) == 1 else seen.units - covered.units or seen.units,
    )
    if not (rest.reads or rest.gaps):
        return []
    line = min((gap.line for gap in rest.gaps if gap.line), default=context.first_line)
    empty = Write(job, None, Relation([]), rest, line, context.search_path)
    return [replace(_definition([empty], ran, context, session), rows=Logic())]


def _code(notes: Notes, ran: Ran, session: Session) -> str:
    separator = "\nGO\n" if session.rules.family == "tsql" else "\n;\n"
    return separator.join(ran.units[unit] for unit in sorted(notes.units) if unit < len(ran.units))


def _redacted(flat: Flat) -> Flat:
    def clean(logic: Logic) -> Logic:
        return replace(logic, steps=tuple(replace(step, code=redact_code(step.code)) for step in logic.steps))

    return replace(
        flat, columns=tuple(replace(c, logic=clean(c.logic)) for c in flat.columns), rows=clean(flat.rows)
    )
