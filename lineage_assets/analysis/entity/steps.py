"""What one definition does to rows: which values come through, and so by what a row can be found again."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from lineage_assets.analysis.entity.joins import (
    FOLDING,
    WRAPPING,
    Join,
    Pair,
    joins_of,
    probes_of,
    read_twice,
)
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, EdgeKind, Subtype
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DatasetRef, match_name
from lineage_assets.model.rows import Match, Row, Unsearchable
from lineage_assets.sql import known_dialect
from lineage_assets.sql.text.parsing import quietly

_ONE_OF_THE_ROWS = (
    *(exp.Min, exp.Max, exp.ArgMin, exp.ArgMax, exp.AnyValue, exp.First, exp.Last),
    *(exp.FirstValue, exp.LastValue, exp.Window, exp.Filter, exp.IgnoreNulls),
)
_WINDOW = re.compile(r"\bover\b|\bshift\s*\(", re.IGNORECASE)


class Fate(IntEnum):
    """What becomes of a value, from least to most changed."""

    COPIED = 0
    TIDIED = 1
    """Trimmed, or its letter case changed."""
    PICKED = 2
    """It may be taken as it is, as by COALESCE or CASE."""
    PICKED_AMONG_ROWS = 3
    COMPUTED = 4


class Carry(NamedTuple):
    dataset: DatasetRef
    source: str
    target: str
    fate: Fate
    loose: bool = False


class Making:
    """A definition that writes a dataset."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self._logic = {column.name: column.logic.steps for column in definition.columns}
        self.groups = any(edge.subtype is Subtype.GROUP_BY for edge in definition.edges)

    @cached_property
    def joins(self) -> list[Join]:
        return joins_of(self.definition)

    @cached_property
    def meetings(self) -> list[Join]:
        """Its joins, and its subqueries that are matched to a row."""
        return [*self.joins, *probes_of(self.definition)]

    @cached_property
    def mixes(self) -> set[DatasetRef]:
        """The inputs whose values may come to stand beside another row's key, or beside none."""
        moved = (carry for carry in self.carries if any(map(_WINDOW.search, self.rule(carry.target))))
        return {*self._twice, *(carry.dataset for carry in moved)}

    @cached_property
    def carries(self) -> list[Carry]:
        found = []
        for edge in self.definition.edges:
            if edge.subtype.kind is EdgeKind.VALUE and edge.column and edge.source.column:
                fate, loose = Fate.COMPUTED, False
                if not (edge.path or edge.source.path or edge.masking):
                    is_copy = edge.subtype is Subtype.IDENTITY
                    fate, loose = (Fate.COPIED, False) if is_copy else self._fate_of(edge.column)
                found.append(Carry(edge.source.dataset, edge.source.column, edge.column, fate, loose))
        found = list(dict.fromkeys(found))
        given = Counter((carry.dataset, carry.target) for carry in found)
        return [self._alone(c) if given[c.dataset, c.target] > 1 else c for c in found]

    def _alone(self, carry: Carry) -> Carry:
        """A cast of a whole row reads like a copy of one column, but is made of several."""
        is_row = carry.fate <= Fate.TIDIED and self.rule(carry.target) and carry.dataset not in self._twice
        return carry._replace(fate=Fate.COMPUTED) if is_row else carry

    @cached_property
    def _twice(self) -> list[DatasetRef]:
        return read_twice(self.definition)

    @cached_property
    def givers(self) -> list[DatasetRef]:
        """The inputs that give or steer a value, other than the dataset itself."""
        edges = (edge for edge in self.definition.edges if edge.subtype.kind is not EdgeKind.ROWS)
        return [
            ref for ref in dict.fromkeys(e.source.dataset for e in edges) if ref != self.definition.dataset
        ]

    def into(self, column: str) -> list[Carry]:
        return [carry for carry in self.carries if carry.target == column]

    def copies(self, source: DatasetRef) -> list[Pair]:
        """Pairs of (output, input) on which a row agrees with each row of `source` that went into it."""
        own = [carry for carry in self.carries if carry.dataset == source]
        targets, sources = (
            Counter(c.target for c in own),
            Counter(c.source for c in own if c.fate <= Fate.TIDIED),
        )
        return [
            Pair(carry.target, carry.source, carry.loose)
            for carry in own
            if carry.fate <= Fate.TIDIED and targets[carry.target] == sources[carry.source] == 1
        ]

    def rule(self, column: str) -> list[str]:
        return [step.code for step in self._logic.get(column, ())]

    def may_drop(self, source: DatasetRef, candidates: int) -> bool:
        """Its filters are never run here. A QUALIFY is taken to keep one of the rows that it ranks."""
        if not any(e.subtype is Subtype.FILTER and e.source.dataset == source for e in self.definition.edges):
            return False
        filters = [step.code for step in self.definition.rows.steps if step.clause is Subtype.FILTER]
        return candidates > 1 or not filters or not all(code.startswith("QUALIFY") for code in filters)

    def _fate_of(self, column: str) -> tuple[Fate, bool]:
        dialect, codes = self.definition.dialect, self.rule(column)
        if dialect in (None, "python") or not codes:
            return Fate.COMPUTED, False
        try:
            with quietly():
                trees = [sqlglot.parse_one(code, read=known_dialect(dialect) or None) for code in codes]
            return max(map(_fate, trees)), any(tree.find(*FOLDING) for tree in trees)
        except (SqlglotError, ValueError, RecursionError):
            return Fate.COMPUTED, False


def _fate(node: Any) -> Fate:
    if node is None or isinstance(node, exp.Column | exp.Null):
        return Fate.COPIED
    if isinstance(node, exp.Literal):
        return Fate.PICKED
    if isinstance(node, exp.Cast) and not node.to.is_type(
        *exp.DataType.TEXT_TYPES, *exp.DataType.INTEGER_TYPES
    ):
        return max(Fate.PICKED, _fate(node.this))  # To a date or a decimal, it may lose part of the value.
    if isinstance(node, WRAPPING):
        return _fate(node.this)
    if isinstance(node, FOLDING):
        return Fate.COMPUTED if node.expression else max(Fate.TIDIED, _fate(node.this))
    if isinstance(node, _ONE_OF_THE_ROWS):
        return max(Fate.PICKED_AMONG_ROWS, _fate(node.this))
    if isinstance(node, exp.Coalesce | exp.Greatest | exp.Least | exp.Nullif):
        return max(Fate.PICKED, *map(_fate, (node.this, *node.expressions)))
    if isinstance(node, exp.Case | exp.If):
        results = [*node.args.get("ifs", ()), *map(node.args.get, ("true", "false", "default"))]
        return max(Fate.PICKED, *map(_fate, results))
    return Fate.COMPUTED


class Makings:
    """Asks the graph once for each dataset, and reads each definition once."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._made: dict[tuple[DatasetRef | None, str | None], Making] = {}
        self._asked: dict[tuple[DatasetRef, bool], list[Making]] = {}
        self._datasets: dict[DatasetRef, Dataset] = {}

    def dataset(self, ref: DatasetRef) -> Dataset:
        if ref not in self._datasets:
            self._datasets[ref] = self.graph.datasets([ref]).get(ref) or Dataset(ref)
        return self._datasets[ref]

    def writers(self, ref: DatasetRef) -> list[Making]:
        return self._around(ref, writing=True)

    def readers(self, ref: DatasetRef) -> list[Making]:
        return self._around(ref, writing=False)

    def _around(self, ref: DatasetRef, writing: bool) -> list[Making]:
        if (ref, writing) not in self._asked:
            found = self.graph.writers([ref]) if writing else self.graph.readers([ref])
            self._asked[ref, writing] = [self._made.setdefault((d.dataset, d.job), Making(d)) for d in found]
        return self._asked[ref, writing]


def cell(row: Row, column: str) -> str | None:
    return row[column] if column in row else row.get(match_name(column, row) or column)


def same(one: str | None, other: str | None, loose: bool) -> bool:
    if one is None or other is None or not loose:
        return one == other
    return one.strip().lower() == other.strip().lower()


def agree(row: Row, other: Row, pairs: Iterable[Pair]) -> bool:
    return all(same(cell(row, pair.here), cell(other, pair.there), pair.loose) for pair in pairs)


def matches(row: Row, pairs: Sequence[Pair]) -> list[Match]:
    """What a row on the other side of the pairs must hold."""
    held = [(pair, cell(row, pair.here)) for pair in pairs if match_name(pair.here, row)]
    return [
        Match(pair.there, () if value is None else (value,), pair.loose)
        for pair, value in held
        if not isinstance(value, Unsearchable)
    ]


def turned(pairs: Iterable[Pair]) -> list[Pair]:
    return [Pair(pair.there, pair.here, pair.loose) for pair in pairs]
