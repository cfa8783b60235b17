"""What names can mean at one place in a query."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from sqlglot import exp

from lineage_assets.model.names import CaseRule, DatasetRef
from lineage_assets.sql.flow.relation import Entry, Output, Relation, Unlisted
from lineage_assets.sql.flow.trace import Trace, constant, stand_in
from lineage_assets.sql.query.reading import Reading
from lineage_assets.sql.tables import Name, Permanent


class Aliases(Enum):
    """Whether a clause can see the aliases of the select list."""

    HIDDEN = auto()
    LATERAL = auto()
    """Behind the source columns, in a place where a source column is as likely."""
    FALLBACK = auto()
    """Behind the source columns, in a place where aliases are the rule."""
    UNLESS_AGGREGATED = auto()
    """Before the source columns, except in an aggregate's argument and for a grouped column."""
    FIRST = auto()


@dataclass(slots=True, eq=False)
class Source:
    """One item of a FROM clause."""

    name: tuple[Name, ...]
    relation: Relation
    aliased: bool = False
    table: Permanent | None = None
    node: exp.Expr | None = None
    """The name that it was read from, where a statement may also write to it."""
    element: Trace | None = None
    """The value of each row, where rows are array elements, which may be structs."""
    merged: dict[str, Output | None] = field(default_factory=dict)
    """What USING made of its keys, for unqualified names and `*`. None hides the column."""
    keys_of: object = None
    """Set on the stand-in that holds the USING keys of one join."""
    only_qualified: bool = False
    nullable: bool = False
    occurrence: int = 0
    """Tells apart the items of one FROM clause that read the same table."""
    position: int = 0

    def marked(self, trace: Trace) -> Trace:
        """The value with a fingerprint that also says which side of a join it is taken from.

        Without it, `a.x` and `b.x` of a self-join would be equal, and so would a COALESCE
        before and after an outer join.
        """
        if not (self.position or self.nullable):
            return trace
        side = self.occurrence if trace.anchored else self.position
        mark = f"{side or ''}{'?' if self.nullable and trace.source is None else ''}"
        return stand_in(trace, f"{trace.fingerprint}@{mark}") if mark else trace

    def entries(self, qualified: bool) -> Sequence[Entry]:
        """What `*` gives, or with `qualified`, what `name.*` gives."""
        entries = self.relation.entries
        merged = {} if qualified else self.merged
        if not (merged or self.position or self.nullable):
            return entries
        found: list[Entry] = []
        for entry in entries:
            if isinstance(entry, Unlisted):
                found.append(entry.without(frozenset(merged)).mapped(self.marked))
            elif entry.name.lower() not in merged:
                found.append(
                    Output(entry.name, self.marked(entry.trace), entry.line, entry.stored, entry.named)
                )
            elif key := merged[entry.name.lower()]:
                found.append(key)
        unplaced = [key for name, key in merged.items() if key and not self.relation.named(name)]
        return among_unlisted(found, unplaced)


def among_unlisted(entries: list[Entry], outputs: Sequence[Output]) -> list[Entry]:
    """Adds columns that lie somewhere within an unlisted run, so that their position stays unknown."""
    runs = [index for index, entry in enumerate(entries) if isinstance(entry, Unlisted)]
    if not outputs or not runs:
        return [*entries, *outputs]
    run = entries[runs[-1]]
    assert isinstance(run, Unlisted)
    return [
        *entries[: runs[-1] + 1],
        *outputs,
        replace(run, admits=lambda _: False),
        *entries[runs[-1] + 1 :],
    ]


class Scope:
    # Few scopes set these.
    correlated = False
    """Its names may well be meant for the scope around it."""
    select: exp.Select | None = None
    alias_rule = Aliases.HIDDEN
    looks_ahead = False
    """It also sees the aliases of select items that are not resolved yet."""
    aggregated = False
    nearest = 0
    """Inside a parenthesised join, the first of its own sources, which hide those before them."""
    first_own_serial = 0
    """Traces made before this one come from the FROM clause."""
    current_column: Trace | None = None
    """What COLUMNS(...) stands for while it is being expanded."""
    hierarchy: Trace | None = None
    """The conditions of CONNECT BY."""
    pending_aliases: dict[str, exp.Expr] | None = None

    def __init__(self, reading: Reading, parent: "Scope | None" = None) -> None:
        self.reading = reading
        self.parent = parent
        self.sources: list[Source] = []
        self.by_name: dict[str, list[Source]] = {}
        self.ctes: dict[str, list[tuple[Name, Relation | Callable[[], Relation]]]] = {}
        self.aliases: dict[str, Output] = {}
        self.bound: dict[str, Trace] = {}
        """Lambda parameters, and ClickHouse's `WITH expression AS name`."""
        self.deferred: dict[str, exp.Expr] = {}
        """Those of ClickHouse's `WITH` expressions that name columns of the query below."""
        self.expansions: list[Trace] = []
        """The set-returning functions in the select list."""
        self.rows = constant("row")
        self.tables: frozenset[DatasetRef] = frozenset()

    def child(self, correlated: bool = False) -> "Scope":
        scope = Scope(self.reading, self)
        scope.correlated = correlated or (self.correlated and not self.sources)
        return scope

    def outward(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.parent

    def add(self, source: Source) -> Source:
        tables = source.relation.tables
        source.position = len(self.sources)
        if not tables.isdisjoint(self.tables):
            earlier = (other for other in self.sources if not tables.isdisjoint(other.relation.tables))
            source.occurrence = 1 + max((other.occurrence for other in earlier), default=0)
        self.tables = self.tables | tables if self.tables else tables
        self.sources.append(source)
        if source.name:
            self.by_name.setdefault(source.name[-1].text.lower().lstrip("#@"), []).append(source)
        return source

    def start_over(self, source: Source) -> Source:
        """Replaces all that the FROM clause has given so far, as PIVOT does."""
        self.sources, self.by_name, self.tables = [], {}, frozenset()
        self.rows = source.relation.rows
        return self.add(source)

    def source_named(self, qualifier: Sequence[exp.Expr]) -> Source | None:
        found = self.by_name.get(qualifier[-1].name.lower())
        if not found:
            return None
        if len(found) == 1 and len(qualifier) == 1:
            return found[0]
        wanted = [self.reading.name(part) for part in reversed(qualifier)]

        def fits(source: Source, spelling: Callable[[Name], str]) -> bool:
            pairs = zip(wanted, reversed(source.name), strict=False)
            return all(spelling(a) == spelling(b) for a, b in pairs) and not (
                source.aliased and len(wanted) > 1
            )

        found = [source for source in found if fits(source, lambda name: name.text.lower())]
        found = [source for source in found if fits(source, lambda name: name.stored)] or found
        return min(found, key=lambda source: abs(len(source.name) - len(wanted)), default=None)

    def cte(self, name: Name) -> Relation | None:
        ignores_case = self.reading.rules.case is CaseRule.IGNORE
        for scope in self.outward():
            for key, relation in reversed(scope.ctes.get(name.text.lower(), ())):
                if ignores_case or key.stored == name.stored:
                    return relation if isinstance(relation, Relation) else relation()
        return None

    def star(self) -> Sequence[Entry]:
        visible = [source for source in self.sources if not source.only_qualified]
        if len(visible) == 1:
            return visible[0].entries(qualified=False)
        return [entry for source in visible for entry in source.entries(qualified=False)]
