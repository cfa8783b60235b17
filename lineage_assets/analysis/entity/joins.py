"""The equalities on which a definition joins its inputs, in terms of the inputs' own columns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple, TypeVar

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

from lineage_assets.model.definition import Definition, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.sql import known_dialect
from lineage_assets.sql.text.parsing import quietly

FOLDING = (exp.Lower, exp.Upper, exp.Trim)
WRAPPING = (exp.Alias, exp.Paren, exp.Cast)
_DEEPEST = 20

T = TypeVar("T")


class Pair(NamedTuple):
    """Two columns that hold the same value."""

    here: str
    there: str
    loose: bool = False


class Join(NamedTuple):
    """A row of `here` meets those of `there` that agree on all the pairs. An OR gives several joins."""

    here: DatasetRef
    there: DatasetRef
    pairs: tuple[Pair, ...]
    exact: bool = True
    """The condition asks for nothing more."""


class _Side(NamedTuple):
    column: ColumnRef
    loose: bool = False


def joins_of(definition: Definition) -> list[Join]:
    """Each in both directions."""
    return _both_ways(_read(definition, _Reader.joins) or list(_by_line(definition)))


def probes_of(definition: Definition) -> list[Join]:
    """Where a subquery is matched to a row, by IN or by a correlation. Each in both directions."""
    return _both_ways(_read(definition, _Reader.probes))


def read_twice(definition: Definition) -> list[DatasetRef]:
    """The inputs of which two different rows may stand in one row's columns, or each in a row of its own."""
    return _read(definition, _Reader.repeated)


def _read(definition: Definition, ask: Callable[["_Reader"], Iterable[T]]) -> list[T]:
    try:
        with quietly():
            return list(ask(_Reader(definition))) if definition.dialect not in (None, "python") else []
    except (SqlglotError, ValueError, RecursionError):
        return []


def _both_ways(found: Sequence[Join]) -> list[Join]:
    turned = [
        Join(j.there, j.here, tuple(Pair(p.there, p.here, p.loose) for p in j.pairs), j.exact) for j in found
    ]
    return list(dict.fromkeys((*found, *turned)))


def _by_line(definition: Definition) -> Iterator[Join]:
    """Without SQL to read, a line that joins on just two columns is taken to equate them."""
    lines = defaultdict(set)
    for edge in definition.edges:
        if edge.subtype is Subtype.JOIN and edge.source.column:
            lines[edge.line].add((edge.source.dataset, edge.source.column))
    for columns in lines.values():
        if len(columns) == 2:
            (here, mine), (there, theirs) = sorted(columns, key=lambda one: (one[0].sort_key, one[1]))
            yield Join(here, there, (Pair(mine, theirs),), exact=False)


class _Reader:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        shaping = (Subtype.JOIN, Subtype.FILTER, Subtype.CONDITIONAL)
        self._known = list(dict.fromkeys(e.source for e in definition.edges if e.subtype in shaping))

    def joins(self) -> Iterator[Join]:
        for scopes in self._statements() if self._known else ():
            for scope in scopes:
                yield from self._joins_in(scope)

    def probes(self) -> Iterator[Join]:
        for scopes in self._statements() if self._known else ():
            for scope in scopes:
                for inner in scope.subquery_scopes:
                    where = inner.expression.args.get("where")
                    for choice in _parts(where.this, exp.Or) if where else [None]:
                        yield from self._probed(scope, inner, choice)

    def repeated(self) -> Iterator[DatasetRef]:
        for scopes in self._statements():
            reads: dict[int, Counter[DatasetRef]] = {}
            for scope in scopes:  # Each comes after those that it reads.
                sources = [source for _, source in scope.selected_sources.values()]
                counts = reads[id(scope.expression)] = Counter()
                for source in (*sources, *scope.set_operation_scopes, *scope.subquery_scopes):
                    if isinstance(source, Scope):
                        counts.update(reads.get(id(source.expression), {}))
                    elif isinstance(source, exp.Table):
                        counts.update(ref for ref in self._definition.inputs if _is_named(ref, source))
                yield from (ref for ref, count in counts.items() if count > 1)

    def _statements(self) -> Iterator[list[Scope]]:
        dialect = known_dialect(self._definition.dialect) or None
        for statement in sqlglot.parse(self._definition.code, read=dialect):
            yield traverse_scope(statement) if statement else []

    def _probed(self, outer: Scope, inner: Scope, condition: Any) -> Iterator[Join]:
        found: defaultdict[tuple[DatasetRef, DatasetRef], list[Pair]] = defaultdict(list)
        for (a, a_loose), (b, b_loose) in self._matched(outer, inner, condition):
            found[a.dataset, b.dataset].append(Pair(a.column or "", b.column or "", a_loose or b_loose))
        yield from (Join(here, there, tuple(pairs), exact=False) for (here, there), pairs in found.items())

    def _matched(self, outer: Scope, inner: Scope, condition: Any) -> Iterator[tuple[_Side, _Side]]:
        query: Any = inner.expression
        holder = query.parent and query.parent.parent
        if isinstance(holder, exp.In) and holder.args.get("query") is query.parent:
            yield from product(self._sides(outer, holder.this), self._output(inner, "", 0, position=0))
        for equal in condition.find_all(exp.EQ, exp.NullSafeEQ) if condition else ():
            for own, other in ((equal.this, equal.expression), (equal.expression, equal.this)):
                if not self._sides(inner, other):
                    yield from product(self._sides(outer, other), self._sides(inner, own))

    def _joins_in(self, scope: Scope) -> Iterator[Join]:
        select: Any = scope.expression
        for join in select.args.get("joins") or ():
            if condition := join.args.get("on"):
                for choice in _parts(condition, exp.Or):
                    yield from self._equated(scope, _parts(choice, exp.And))
            elif using := join.args.get("using"):
                alias, names = join.alias_or_name, list(scope.selected_sources)
                for other in names[: names.index(alias)]:
                    sides = [(exp.column(one.name, other), exp.column(one.name, alias)) for one in using]
                    yield from self._equated(scope, [exp.EQ(this=a, expression=b) for a, b in sides])
            elif where := select.args.get("where"):
                yield from self._equated(scope, _parts(where.this, exp.And))

    def _equated(self, scope: Scope, conditions: Sequence[Any]) -> Iterator[Join]:
        found: defaultdict[tuple[DatasetRef, DatasetRef], list[Pair]] = defaultdict(list)
        for condition in conditions:
            if isinstance(condition, exp.EQ | exp.NullSafeEQ):
                for one in self._sides(scope, condition.this):
                    for other in self._sides(scope, condition.expression):
                        a, b = sorted((one.column, other.column), key=lambda ref: ref.sort_key)
                        pair = Pair(a.column or "", b.column or "", one.loose or other.loose)
                        found[a.dataset, b.dataset].append(pair)
        for (here, there), pairs in found.items():
            yield Join(here, there, tuple(pairs), len(pairs) == len(conditions))
        for condition in () if found else conditions:
            for choice in _parts(condition, exp.Or) if isinstance(condition, exp.Or) else ():
                yield from (j._replace(exact=False) for j in self._equated(scope, _parts(choice, exp.And)))

    def _sides(self, scope: Scope, node: Any, depth: int = 0) -> list[_Side]:
        """The input columns that an expression is, at most tidied."""
        loose = False
        while isinstance(node, (*FOLDING, *WRAPPING)):
            node, loose = node.this, loose or isinstance(node, FOLDING)
        if not isinstance(node, exp.Column) or depth > _DEEPEST:
            return []
        found = self._named(scope, node.table, node.name, depth)
        return [_Side(side.column, side.loose or loose) for side in found]

    def _named(self, scope: Scope, table: str, name: str, depth: int) -> list[_Side]:
        found: list[_Side] = []
        for alias, (_, source) in scope.selected_sources.items() if depth <= _DEEPEST else ():
            if table and alias.lower() != table.lower():
                continue
            if isinstance(source, Scope):
                found += self._output(source, name, depth + 1)
            elif isinstance(source, exp.Table):
                found += [
                    _Side(ref)
                    for ref in self._known
                    if (ref.column or "").lower() == name.lower() and _is_named(ref.dataset, source)
                ]
        return list(dict.fromkeys(found))

    def _output(self, scope: Scope, name: str, depth: int, position: int | None = None) -> list[_Side]:
        """The branches of a union give their columns by position."""
        selects: list[Any] = getattr(scope.expression, "selects", [])
        names = [one.alias_or_name.lower() for one in selects]
        if position is None and name.lower() in names:
            position = names.index(name.lower())
        if scope.set_operation_scopes:
            return [
                side
                for one in scope.set_operation_scopes
                for side in self._output(one, name, depth, position)
            ]
        stars = [one for one in selects if one.is_star]
        if position is not None and position < len(selects) and not selects[position].is_star:
            return self._sides(scope, selects[position], depth)
        return [side for star in stars for side in self._named(scope, star.text("table"), name, depth)]


def _is_named(ref: DatasetRef, table: exp.Table) -> bool:
    return f".{ref.name.lower()}".endswith("." + ".".join(part.name for part in table.parts).lower())


def _parts(condition: Any, connector: type[exp.And] | type[exp.Or]) -> list[Any]:
    condition = condition.unnest()
    return list(condition.flatten()) if isinstance(condition, connector) else [condition]
