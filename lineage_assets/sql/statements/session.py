"""The state of one script, as a database session would hold it, and the writes seen so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sqlglot import exp

from lineage_assets.model.definition import Gap
from lineage_assets.model.names import DatasetRef
from lineage_assets.sql.dialects import Rules
from lineage_assets.sql.flow.relation import Relation, Unlisted, row_step
from lineage_assets.sql.flow.trace import FILTER, Trace
from lineage_assets.sql.limits import Budget
from lineage_assets.sql.memory import Memory, Notes, Variable
from lineage_assets.sql.query.expressions import trace_step
from lineage_assets.sql.query.queries import resolve_query
from lineage_assets.sql.query.reading import Reading
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.request import SqlContext
from lineage_assets.sql.statements.strings import possible_texts
from lineage_assets.sql.tables import Tables
from lineage_assets.sql.text.parsing import Syntax
from lineage_assets.sql.text.templates import Holes


@dataclass(frozen=True, slots=True)
class Write:
    """One statement's contribution to a dataset. With no dataset, it is a query's result."""

    job: str | None
    dataset: DatasetRef | None
    relation: Relation
    notes: Notes
    line: int
    search_path: tuple[str, ...]
    creates: bool = False


@dataclass(slots=True)
class Frame:
    """Where the script is: in which job, under which conditions, called from where."""

    job: str | None
    unit: int = 0
    conditions: tuple[Variable, ...] = ()
    call_line: int | None = None
    """Stands for every line of code that is not in this file, or that was built as a string."""
    inherited: Notes = field(default_factory=Notes)
    """Goes with every statement of called code."""
    called: set[object] = field(default_factory=set)
    seen: Notes = field(default_factory=Notes)
    """All that the job's statements noted, so that nothing is lost if it reaches no write."""


class Functions(Protocol):
    """The SQL functions whose definitions are known."""

    def knows(self, name: Sequence[str]) -> bool: ...

    def call(self, name: Sequence[str], call: exp.Expr, scope: Scope) -> Relation | None: ...


Changer = Callable[[exp.Expr, Scope, "Session"], Relation | None]


class Session:
    def __init__(
        self,
        context: SqlContext,
        rules: Rules,
        budget: Budget,
        evidence: dict[DatasetRef, set[str]],
        change: Changer,
    ) -> None:
        self.rules = rules
        self.budget = budget
        self.tables = Tables(context, rules, evidence)
        self.memory = Memory()
        self.holes = Holes()
        self.syntax = Syntax(rules)
        self.frame = Frame(context.job)
        self.changes = 0
        """How often a temporary table has been changed."""
        self.generated: dict[str, dict[str, exp.Expr | None]] = {}
        """For each table, its identity and computed columns in lower case, with any formula."""
        self.emptied: set[DatasetRef] = set()
        self.writes: list[Write] = []
        self.undecided: list[tuple[str, Sequence[Unlisted]]] = []
        self.functions: Functions | None = None
        self._change = change

    def begin(self, text: str, line: int) -> Scope:
        """The outermost scope of a new statement."""
        reading = Reading(self, text, line)
        reading.notes.units.add(self.frame.unit)
        reading.notes.absorb(self.frame.inherited)
        return Scope(reading)

    def write(
        self, dataset: DatasetRef | None, relation: Relation, reading: Reading, creates: bool = False
    ) -> None:
        relation = self.conditioned(relation, reading)
        line = self.line(reading.first_line)
        self.writes.append(
            Write(self.frame.job, dataset, relation, reading.notes, line, self.tables.search_path, creates)
        )

    def conditioned(self, relation: Relation, reading: Reading) -> Relation:
        """What an IF or a loop looks at decides whether a statement's rows are written at all."""
        for condition in self.frame.conditions:
            reading.notes.absorb(condition.notes)
        return relation.shaped(
            [row_step(FILTER, "if", [condition.trace]) for condition in self.frame.conditions]
        )

    def report(self, gap: Gap) -> None:
        """A gap that belongs to the job rather than to one of its datasets."""
        self.frame.seen.gaps.add(gap)
        self.frame.seen.units.add(self.frame.unit)

    def line(self, line: int) -> int:
        return self.frame.call_line or line

    def render(self, node: exp.Expr) -> str:
        return self.holes.restore(self.syntax.render(node))

    def relation(self, node: exp.Expr, scope: Scope) -> Relation:
        if isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge):
            return self._change(node, scope, self) or Relation([])
        return resolve_query(node, scope)

    def value(self, node: exp.Expr, shown: exp.Expr, scope: Scope) -> Trace:
        return trace_step(node, shown, scope)

    def constant(self, node: exp.Expr) -> str | None:
        texts = possible_texts(node, self.memory, self.holes)
        return (
            texts[0] if len(texts) == 1 and not self.holes.dynamic_in(self.holes.restore(texts[0])) else None
        )

    def knows_function(self, name: Sequence[str]) -> bool:
        return self.functions is not None and self.functions.knows(name)

    def call_function(self, name: Sequence[str], call: exp.Expr, scope: Scope) -> Relation | None:
        return self.functions.call(name, call, scope) if self.functions else None
