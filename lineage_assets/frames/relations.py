"""What every dataframe library does to a table, on the SQL engine's relations, which never change."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from lineage_assets.frames.tracer import MAY_BE_ABSENT, Tracer, split_unsettled
from lineage_assets.model.definition import GapKind, Subtype
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted, row_step
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    CONDITIONAL,
    COPY,
    FILTER,
    WINDOW,
    Hop,
    Trace,
    derive,
    either,
)


def names(relation: Relation) -> list[str]:
    return [output.name for output in relation.outputs]


def find(tracer: Tracer, relation: Relation, name: str) -> Trace | None:
    """The column of exactly this name, supposing that it exists if it could be an unlisted one."""
    for entry in relation.entries:
        if isinstance(entry, Output) and entry.name == name:
            return entry.trace
    runs = [run for run in relation.unlisted if run.admits(name)]
    runs = [run for run in runs if name.lower() in run.seen] or runs
    if len(runs) > 1:
        message = f"More than one frame may have a column {name}. Give their schemas."
        return tracer.gap(GapKind.AMBIGUOUS_COLUMN, message, [run.whole for run in runs])
    return runs[0].supply(name, name) if runs else None


def column(tracer: Tracer, relation: Relation, name: str) -> Trace:
    """The column as the code names it, which is a read. A missing one is a gap."""
    trace = find(tracer, relation, name)
    if trace is None:
        message = f"The frame has no column {name} here. Check the code, and the schemas of its inputs."
        return tracer.gap(GapKind.UNKNOWN_SCHEMA, message, relation.values)
    tracer.reads.update(trace.reads)
    if len(runs := [run for run in relation.unlisted if run.admits(name)]) == 1 and name not in names(
        relation
    ):
        runs[0].seen.add(name.lower())
    return trace


def select(tracer: Tracer, relation: Relation, wanted: Sequence[str]) -> Relation:
    return relation.with_entries([Output(name, column(tracer, relation, name)) for name in wanted])


def with_columns(relation: Relation, outputs: Sequence[Output]) -> Relation:
    """Each replaces the column of its name, or is added at the end."""
    entries = list(relation.entries)
    for output in outputs:
        for position, entry in enumerate(entries):
            if isinstance(entry, Output) and entry.name == output.name:
                entries[position] = output
                break
        else:
            entries.append(output)
    if relation.unlisted:
        entries = _hidden(entries, {output.name for output in outputs})
    return relation.with_entries(entries)


def drop(relation: Relation, dropped: Collection[str]) -> Relation:
    kept = [entry for entry in relation.entries if isinstance(entry, Unlisted) or entry.name not in dropped]
    return relation.with_entries(_hidden(kept, set(dropped)))


def _hidden(entries: Sequence[Entry], hidden: set[str]) -> list[Entry]:
    return [hiding(entry, hidden) if isinstance(entry, Unlisted) else entry for entry in entries]


class _Except:
    """One set for all the names that a run has lost, so that a long script does not nest its tests."""

    def __init__(self, admits: Callable[[str], bool], hidden: set[str]) -> None:
        self.admits: Callable[[str], bool] = admits.admits if isinstance(admits, _Except) else admits
        self.hidden: set[str] = hidden | admits.hidden if isinstance(admits, _Except) else hidden

    def __call__(self, name: str) -> bool:
        return name not in self.hidden and self.admits(name)


def hiding(run: Unlisted, hidden: set[str]) -> Unlisted:
    return Unlisted(run.supply, run.whole, run.tables, run.seen, _Except(run.admits, hidden))


def rename(tracer: Tracer, relation: Relation, mapping: Mapping[str, str]) -> Relation:
    """A name that the frame does not have is ignored."""
    entries: list[Entry] = [
        replace(entry, name=mapping[entry.name])
        if isinstance(entry, Output) and entry.name in mapping
        else entry
        for entry in relation.entries
    ]
    listed = names(relation)
    for old, new in mapping.items():
        if (trace := find(tracer, relation, old)) is not None:
            tracer.reads.update(trace.reads)
            entries += [] if old in listed else [Output(new, trace)]
    return relation.with_entries(_hidden(entries, {*mapping, *mapping.values()}))


def mapped(relation: Relation, change: Callable[[Trace], Trace]) -> Relation:
    """Changes every column. For an unlisted one `change` is called later, so it must not ask the place."""
    return relation.with_entries(
        [
            Output(entry.name, change(entry.trace), entry.line)
            if isinstance(entry, Output)
            else entry.mapped(change)
            for entry in relation.entries
        ]
    )


def shape(tracer: Tracer, relation: Relation, hop: Hop, label: str, values: Sequence[Trace]) -> Relation:
    """A FILTER, JOIN, GROUP_BY or SORT of the rows, by these values."""
    spot = tracer.spot()
    return relation.shaped([row_step(hop, label, values, spot.code, spot.line)])


def beside(entries: Sequence[Entry], sides: Sequence[Relation], label: str = "join") -> Relation:
    """These columns, over rows made from those of all the sides. A join then needs `shape` with its keys."""
    rows = either(list(dict.fromkeys(side.rows for side in sides)), label)
    return Relation(entries, rows, frozenset(table for side in sides for table in side.tables))


def union(tracer: Tracer, parts: Sequence[Relation], label: str = "union") -> Relation:
    """The rows of all, with columns matched by name."""
    if len(parts) == 1:
        return parts[0]
    listed = [{output.name: output.trace for output in part.outputs} for part in parts]

    def gathered(name: str) -> Trace:
        pairs = zip(listed, parts, strict=True)
        found = [
            own.get(name) or (find(tracer, part, name) if part.unlisted else None) for own, part in pairs
        ]
        return either(list(dict.fromkeys(filter(None, found))), label)

    order = dict.fromkeys(name for own in listed for name in own)
    entries: list[Entry] = [Output(name, gathered(name)) for name in order]
    if runs := [run for part in parts for run in part.unlisted]:
        entries.append(
            Unlisted(
                lambda name, _: gathered(name),
                either(list(dict.fromkeys(run.whole for run in runs)), label),
                frozenset(table for run in runs for table in run.tables),
                {name for run in runs for name in run.seen},
                lambda name: name not in order and any(run.admits(name) for run in runs),
            )
        )
    return beside(entries, parts, label)


def any_of(tracer: Tracer, parts: Sequence[Relation], tests: Sequence[Trace]) -> Relation:
    """A frame after branches. The tests steer the columns, and filter the rows, in which those differ."""
    merged = union(tracer, parts, "either")
    if not tests:
        return merged
    on_data, doubt = split_unsettled(tests)
    listed = [{output.name: output.trace for output in part.outputs} for part in parts]

    def decided(output: Output) -> Output:
        trace, options = output.trace, {own.get(output.name) for own in listed}
        if len(options) == 1:
            return output
        if on_data:
            trace = derive("if", [(CHOSEN, trace), *((CONDITIONAL, test) for test in on_data)])
        if doubt and None in options and not merged.unlisted:
            trace = PerhapsAbsent(trace, tracer.gap(GapKind.UNKNOWN_SCHEMA, MAY_BE_ABSENT, [trace]))
        elif doubt and len({frozenset(tracer.columns_behind(each)) for each in options if each}) > 1:
            trace = beside_gap(trace, doubt)  # A column that is only reworked has one source either way.
        return Output(output.name, trace)

    merged = merged.with_entries([decided(e) if isinstance(e, Output) else e for e in merged.entries])
    return merged if merged.rows is parts[0].rows else shape(tracer, merged, FILTER, "if", tests)


def beside_gap(trace: Trace, gap: Trace) -> Trace:
    return derive("maybe", [(COPY, trace), (COPY, gap)])


class PerhapsAbsent(Trace):
    """A column that the frame may not have."""

    def __init__(self, trace: Trace, gap: Trace) -> None:
        both = beside_gap(trace, gap)
        super().__init__(both.inputs, both.fingerprint)
        self.anchored = both.anchored


def perhaps_changed(relation: Relation, before: Relation, after: Relation, gap: Trace) -> Relation:
    """A frame that may be the very one that was changed from `before` to `after`."""
    if before.rows is not after.rows or [r.whole for r in before.unlisted] != [
        r.whole for r in after.unlisted
    ]:
        return touched(relation, gap)
    old, new, own = ({o.name: o.trace for o in each.outputs} for each in (before, after, relation))
    changed = [
        name for name in old | new if old.get(name) is not new.get(name) and (name in own or name in new)
    ]
    return with_columns(relation, [Output(n, beside_gap(own[n], gap) if n in own else gap) for n in changed])


def windowed(label: str, inputs: Sequence[tuple[Hop, Trace]], keys: Sequence[Trace]) -> Trace:
    """`keys` are the partition and the order."""
    return derive(label, [*inputs, *((WINDOW, key) for key in keys)])


def steered(trace: Trace, own: Trace, target: Trace | None) -> Trace:
    """A value computed over the rows `own`, used among the rows `target`, as a scalar subquery is in SQL.

    What shaped its own rows alone steers it.
    """
    if own is target or not own.inputs:
        return trace
    shared = _row_nodes(target, set()) if target else {}
    steps = [node for node in _row_nodes(own, shared) if node.gap or node.clause not in (None, Subtype.SORT)]
    # Making the value itself distinct is no condition on it.
    steps = [s for s in steps if s.clause is not Subtype.GROUP_BY or [t for _, t in s.inputs] != [trace]]
    return derive("over", [(COPY, trace), *((CONDITIONAL, step) for step in steps)]) if steps else trace


def _row_nodes(rows: Trace, known: Collection[Trace]) -> dict[Trace, None]:
    found: dict[Trace, None] = {}
    waiting = [rows]
    while waiting:
        if (node := waiting.pop()) not in found and node not in known:
            found[node] = None
            if node.clause is None:
                waiting += [item for _, item in node.inputs]
    return found


def unknown_columns(gap: Trace, sides: Sequence[Relation] = ()) -> Relation:
    """A frame of which nothing is known but the gap that it comes from."""
    tables = frozenset(table for side in sides for table in side.tables)
    run = Unlisted(lambda name, _: derive(name, [(COPY, gap)]), gap, tables)
    return Relation([run], derive("rows", [(COPY, gap), *((COPY, side.rows) for side in sides)]), tables)


def touched(relation: Relation, gap: Trace) -> Relation:
    """After code that may have changed any column, added some, or dropped rows. The known edges stay."""
    changed = mapped(relation, lambda trace: derive("touched", [(COPY, trace), (COPY, gap)]))
    added = [] if relation.unlisted else [hiding(unknown_columns(gap).unlisted[0], set(names(relation)))]
    rows = derive("rows", [(COPY, relation.rows), (COPY, gap)])
    return Relation([*changed.entries, *added], rows, relation.tables)
