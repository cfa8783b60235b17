"""What a script holds between statements, and which is traced through: variables and temporary tables."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from lineage_assets.model.definition import Gap
from lineage_assets.model.names import ColumnRef
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import COPY, Trace, digest, either, stand_in

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

MAX_TEXTS = 16
LAST_RESULT = ("", "result")
"""The key under which the last query's rows are held, for RESULT_SCAN."""


@dataclass(slots=True)
class Notes:
    """What goes with a result wherever it is finally written."""

    reads: set[ColumnRef] = field(default_factory=set)
    gaps: set[Gap] = field(default_factory=set)
    """Reported even if nothing that is written depends on them."""
    units: set[int] = field(default_factory=set)
    """The top-level statements that it takes to resolve the result again."""

    def absorb(self, other: "Notes") -> None:
        self.reads |= other.reads
        self.gaps |= other.gaps
        self.units |= other.units

    @staticmethod
    def of(parts: Iterable["Notes"]) -> "Notes":
        notes = Notes()
        for part in parts:
            notes.absorb(part)
        return notes


@dataclass(frozen=True, slots=True)
class Variable:
    trace: Trace
    notes: Notes = field(default_factory=Notes)
    texts: tuple[str, ...] = ()
    """Each string that it may hold, where the code settles that; dynamic SQL is read from these."""


@dataclass(frozen=True, slots=True)
class Temporary:
    """The contents of a temporary table, a table variable or a cursor."""

    relation: Relation
    notes: Notes = field(default_factory=Notes)
    refresh: "Callable[[], Temporary] | None" = None
    """For a view: its contents as they are now."""


@dataclass(slots=True)
class Memory:
    variables: dict[str, Variable] = field(default_factory=dict)
    temporaries: dict[tuple[str, ...], Temporary] = field(default_factory=dict)

    in_function: bool = False

    def copy(self) -> "Memory":
        return Memory(dict(self.variables), dict(self.temporaries))

    def become_any_of(self, branches: Sequence["Memory"]) -> None:
        self.variables = _merge([branch.variables for branch in branches], _any_variable)
        self.temporaries = _merge([branch.temporaries for branch in branches], _any_temporary)

    def open_loop(self, label: str) -> "Memory":
        """Gives every held value a node of its own, which `close_loop` feeds with the next round's value.

        One round's fingerprints cannot show what later rounds carry, so `label` stands for the loop's code.
        """
        self.variables = {
            name: replace(held, trace=_fresh(held.trace, label)) for name, held in self.variables.items()
        }
        self.temporaries = {key: _fresh_temporary(held, label) for key, held in self.temporaries.items()}
        return self.copy()

    def close_loop(self, start: "Memory") -> None:
        for name, variable in start.variables.items():
            if (last := self.variables.get(name)) and last is not variable:
                variable.trace.inputs.append((COPY, last.trace))
        for key, held in start.temporaries.items():
            if (final := self.temporaries.get(key)) and final is not held:
                held.relation.rows.inputs.append((COPY, final.relation.rows))
                for output in held.relation.outputs:
                    output.trace.inputs += [
                        (COPY, o.trace) for o in final.relation.named(output.name.lower())
                    ]
        self.become_any_of([start, self])


def unite(relations: Sequence[Relation]) -> Relation:
    """The rows of all, with columns matched by name."""
    if len(relations) == 1:
        return relations[0]
    columns: dict[str, list[Output]] = {}
    runs: dict[int, Unlisted] = {}
    for relation in relations:
        runs.update((id(run), run) for run in relation.unlisted)
        for output in relation.outputs:
            twins = len(relation.named(output.name.lower())) > 1
            columns.setdefault(output.name if twins else output.name.lower(), []).append(output)
    entries: list[Entry] = []
    for outputs in columns.values():
        name = outputs[0].name
        lacking = [
            relation for relation in relations if relation.unlisted and not relation.named(name.lower())
        ]
        hidden = [run.whole for relation in lacking for run in relation.unlisted if run.admits(name)]
        entries.append(replace(outputs[0], trace=_any([*(output.trace for output in outputs), *hidden])))
    rows = _any([relation.rows for relation in relations])
    tables = frozenset(table for relation in relations for table in relation.tables)
    return Relation([*entries, *runs.values()], rows, tables)


def _any(traces: Iterable[Trace]) -> Trace:
    return either(list(dict.fromkeys(traces)))


def _merge(branches: Sequence[dict[K, V]], combine: Callable[[list[V]], V]) -> dict[K, V]:
    merged = dict(branches[0])
    differing: dict[K, dict[int, V]] = {}
    for branch in branches[1:]:
        for key, held in [(key, held) for key, held in branch.items() if merged.get(key) is not held]:
            first = merged.setdefault(key, held)
            differing.setdefault(key, {id(first): first})[id(held)] = held
    merged.update((key, combine(list(held.values()))) for key, held in differing.items() if len(held) > 1)
    return merged


def _any_variable(held: list[Variable]) -> Variable:
    texts = tuple(dict.fromkeys(text for variable in held for text in variable.texts))
    settled = all(variable.texts for variable in held) and len(texts) <= MAX_TEXTS
    return Variable(_any(v.trace for v in held), Notes.of(v.notes for v in held), texts if settled else ())


def _any_temporary(held: list[Temporary]) -> Temporary:
    return Temporary(unite([item.relation for item in held]), Notes.of(item.notes for item in held))


def _fresh(trace: Trace, label: str) -> Trace:
    return stand_in(trace, digest(trace.fingerprint + label))


def _fresh_temporary(held: Temporary, label: str) -> Temporary:
    relation = held.relation
    entries = [
        replace(e, trace=_fresh(e.trace, label)) if isinstance(e, Output) else e for e in relation.entries
    ]
    return Temporary(Relation(entries, _fresh(relation.rows, label), relation.tables), held.notes)
