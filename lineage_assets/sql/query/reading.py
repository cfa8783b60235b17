"""The state of resolving one statement, and what it may ask of the script around it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Protocol

from sqlglot import exp

from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.names import DatasetRef, split_name
from lineage_assets.sql.dialects import Rules
from lineage_assets.sql.flow.relation import Relation, Unlisted
from lineage_assets.sql.flow.trace import COMPUTED, Hop, Trace, derive, unknown
from lineage_assets.sql.limits import Budget
from lineage_assets.sql.memory import Memory, Notes
from lineage_assets.sql.tables import Name, Tables
from lineage_assets.sql.text.templates import Holes

if TYPE_CHECKING:
    from lineage_assets.sql.query.scope import Scope


class Script(Protocol):
    rules: Rules
    tables: Tables
    memory: Memory
    budget: Budget
    holes: Holes
    undecided: list[tuple[str, Sequence[Unlisted]]]
    """Names that were ambiguous when they were met. Later code may settle them."""

    def line(self, line: int) -> int: ...

    def render(self, node: exp.Expr) -> str: ...

    def relation(self, node: exp.Expr, scope: "Scope") -> Relation:
        """What a query, or a write with RETURNING, gives. `scope` is the one around it."""
        ...

    def value(self, node: exp.Expr, shown: exp.Expr, scope: "Scope") -> Trace: ...

    def constant(self, node: exp.Expr) -> str | None: ...

    def knows_function(self, name: Sequence[str]) -> bool: ...

    def call_function(self, name: Sequence[str], call: exp.Expr, scope: "Scope") -> Relation | None:
        """What a known SQL function returns; None if it is not known."""
        ...


class Reading:
    def __init__(self, script: Script, text: str, first_line: int) -> None:
        self.script = script
        self.rules = script.rules
        self.notes = Notes()
        self.case_matters = False
        """Two names differ only by case, so new names are spelled as the database stores them."""
        self.read_from(text, first_line)

    def read_from(self, text: str, first_line: int) -> None:
        """Sets the text that the tree's positions refer to."""
        self.text = text
        self.first_line = first_line
        self.has_columns_macro = self.rules.family in ("duckdb", "clickhouse") and "columns" in text.lower()

    def name(self, node: exp.Expr) -> Name:
        text = node.name
        return Name(text, self.rules.case.stored(text, bool(node.args.get("quoted"))))

    def line(self, node: exp.Expr | None) -> int:
        """Only names and literals know their line, so this is that of the first one found."""
        if type(node) is exp.Column and (line := node.args["this"].meta_get("line")):
            return self.script.line(self.first_line + line - 1)
        stack = [node.parent, node] if node and node.parent else [node] if node else []
        while stack:
            node = stack.pop()
            if line := node.meta_get("line"):
                return self.script.line(self.first_line + line - 1)
            first = node.args.get("this")
            if isinstance(first, exp.Identifier):
                stack.append(first)
            else:
                stack += node.iter_expressions(reverse=True)
        return self.script.line(self.first_line)

    def describe(self, node: exp.Expr, prefix: str = "") -> Callable[[], str]:
        if prefix:
            return lambda: f"{prefix} {self.script.render(node)}"
        return partial(self.script.render, node)

    def gap(
        self,
        kind: GapKind,
        message: str,
        node: exp.Expr | None,
        sources: Iterable[DatasetRef] = (),
        invalid: bool = False,
    ) -> Gap:
        """A gap that is reported for the columns that depend on it, or else for the whole dataset."""
        tables = tuple(sorted(set(sources), key=lambda ref: ref.sort_key))
        gap = Gap(kind, self.script.holes.restore(message), None, self.line(node), tables, invalid)
        self.notes.gaps.add(gap)
        return gap

    def refuse(self, message: str, node: exp.Expr | None, sources: Iterable[DatasetRef]) -> Gap:
        return self.gap(GapKind.UNKNOWN_SCHEMA, message, node, sources, invalid=True)

    def constant(self, node: exp.Expr) -> str | None:
        """The string that a literal, or a variable that the code settles, holds."""
        if isinstance(node, exp.Column | exp.Parameter | exp.Placeholder):
            held = self.script.memory.variables.get(node.name.lower())
            self.notes.units |= held.notes.units if held else set()
        return self.script.constant(node)

    def identifiers(self, text: str) -> list[exp.Expr]:
        """The parts of a name that is given as a string."""
        return [exp.Identifier(this=part, quoted=f'"{part}"' in text) for part in split_name(text) or (text,)]

    def dynamic_name(self, node: exp.Expr) -> Relation:
        message = "This name is only known when the code runs. Write it out, or declare the lineage."
        return opaque(self.gap(GapKind.DYNAMIC_SQL, message, node), self.script.render(node).lower())


def opaque(
    gap: Gap,
    label: str,
    inputs: Sequence[tuple[Hop, Trace]] = (),
    tables: frozenset[DatasetRef] = frozenset(),
) -> Relation:
    """A relation of which every column, and the rows, are behind a gap."""
    whole = unknown(gap, label, inputs)
    run = Unlisted(lambda name, _: derive(name.lower(), [(COMPUTED, whole)]), whole, tables)
    return Relation([run], unknown(gap, whole.fingerprint), tables)
