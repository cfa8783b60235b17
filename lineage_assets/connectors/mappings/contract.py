"""A mapping's entries as definitions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lineage_assets.connectors.mappings.entries import Entry, Naming, Side, is_nothing, items_of
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import Dataset, Field, Job
from lineage_assets.model.definition import (
    Basis,
    Column,
    Definition,
    Edge,
    Gap,
    GapKind,
    Logic,
    Step,
    Subtype,
)
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef, split_name
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import digest_of

_COPY = re.compile(
    r"((direct|straight)( ?(copy|map(ping)?|move|load|pull))?|copy|move|identity|1 ?(:|to|-) ?1|one.to.one"
    r"|as.is|pass.?(through|thru)|renamed?|same|no (change|transformation))\.?",
    re.IGNORECASE,
)
_AGGREGATE = re.compile(r"\b(sum|count|avg|average|min|max)( ?\(| of\b)", re.IGNORECASE)
_CONSTANT = re.compile(
    r"'[^']*'|-?[\d.]+|true|false|(now|getdate|uuid)\(\)|current[_ ](date|time\w*)(\(\))?|sysdate"
    r"|(constant|hard.?coded?|literal|always|sequence|surrogate key|auto.?increment|(system.)?generated)\b.*",
    re.IGNORECASE,
)
_NOT_A_NAME = re.compile(
    r"""^(?!["`\[])(?:.*?(?:\w\(|\s[-*=]\s|\*\*|</?\w+>|[\x00-\x1f\uff01-\uff5e])|'|(?:tbd|tbc|todo|\?+)$)""",
    re.IGNORECASE,
)


class _UnclearError(Exception):
    """Becomes a gap on the column."""


@dataclass(slots=True)
class Promise:
    """What a contract says of one dataset."""

    lines: dict[str, int] = field(default_factory=dict)
    steps: dict[str, list[Step]] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    descriptions: dict[str, str] = field(default_factory=dict)
    _spellings: dict[str, str] = field(default_factory=dict)

    def column(self, name: str, line: int, rule: str) -> str:
        """Notes the column, and gives its first spelling."""
        name = self._spellings.setdefault(name.lower(), name)
        self.lines.setdefault(name, line)
        steps, rule = self.steps.setdefault(name, []), redact(rule)
        if rule and not (steps and steps[-1].code == rule):
            steps.append(Step(rule, line, digest_of(rule.split())))
        return name

    def definition(self, dataset: DatasetRef, job: str, file: str) -> Definition:
        columns = tuple(
            Column(name, Logic(tuple(steps), digest_of([s.fingerprint for s in steps])), self.lines[name])
            for name, steps in self.steps.items()
        )
        unique = {(e.source, e.column, e.subtype): e for e in reversed(self.edges)}
        edges = tuple(sorted(unique.values(), key=lambda edge: edge.sort_key))
        reads = tuple(sorted({e.source for e in edges if e.source.column}, key=lambda ref: ref.sort_key))
        line = min((*self.lines.values(), *(edge.line for edge in edges if edge.line)), default=None)
        return Definition(
            dataset, job, columns, edges, reads, tuple(self.gaps), basis=Basis.CONTRACT, file=file, line=line
        )


def contract_of(
    entries: Iterable[Entry], naming: Naming, job: str, file: str, owners: tuple[str, ...] = ()
) -> Lineage:
    """Raises ValueError, which starts with the line."""
    promises: dict[DatasetRef, Promise] = {}
    for entry in entries:
        try:
            targets = list(_references(entry.target, naming, "target"))
        except _UnclearError as error:
            raise ValueError(f"line {entry.line}: {error}") from None
        if not targets:
            raise ValueError(f"line {entry.line}: it names no target table")
        for target, _ in targets:
            _add(promises.setdefault(target.dataset, Promise()), target.column, entry, naming)
    described = (
        Dataset(
            ref, fields=tuple(Field(n, None, text) for n, text in promise.descriptions.items()), owners=owners
        )
        for ref, promise in promises.items()
        if (promise.descriptions or owners) and is_table(ref)
    )
    definitions = tuple(promise.definition(ref, job, file) for ref, promise in promises.items())
    return Lineage(definitions, tuple(described), (Job(job, "contract", owners=owners),) if promises else ())


def _add(promise: Promise, column: str | None, entry: Entry, naming: Naming) -> None:
    rule = "" if is_nothing(entry.rule) or _COPY.fullmatch(entry.rule) else entry.rule
    rule = "" if rule.lower() == entry.source.column.lower() else rule
    if column:
        column = promise.column(column, entry.line, rule)
        if entry.description:
            promise.descriptions.setdefault(column, entry.description)
    source = entry.source
    constant = is_nothing(source.column) and (bool(source.column) or bool(_CONSTANT.fullmatch(rule)))
    if column and (constant or (_CONSTANT.fullmatch(source.column) and source.column.startswith("'"))):
        return
    try:
        found = (
            []
            if source.carried and not source.column and column
            else list(_references(source, naming, "source"))
        )
        if not found:
            raise _UnclearError("it gives no source; name one, or write N/A for a constant")
    except _UnclearError as error:
        message = f"The contract is unclear: {error}."
        promise.gaps.append(Gap(GapKind.AMBIGUOUS_COLUMN, message, column, entry.line))
        return
    subtype = subtype_of(rule, len({ref.column for ref, _ in found}))
    for ref, guessed in found:
        kind = subtype if ref.column else Subtype.TRANSFORMATION
        promise.edges.append(Edge(ref, column, kind, line=entry.line, inferred=guessed or entry.guessed))


def subtype_of(rule: str, sources: int) -> Subtype:
    if _AGGREGATE.search(rule):
        return Subtype.AGGREGATION
    return Subtype.TRANSFORMATION if rule or sources > 1 else Subtype.IDENTITY


def _references(side: Side, naming: Naming, word: str) -> Iterator[tuple[ColumnRef, bool]]:
    """Each column that a side names, and whether its table is a guess."""
    names = items_of(side.table)
    columns = [column for column in items_of(side.column) if column != "*"]
    if odd := next(
        (name for name in (*names, *columns) if _NOT_A_NAME.search(name) or not split_name(name)), None
    ):
        raise _UnclearError(f"the {word} {redact(odd)} is not a plain name; quote it, or move it to the rule")
    tables = [naming.dataset(name, side) for name in names]
    if not columns:
        yield from ((ColumnRef(table), False) for table in tables)
    for at, text in enumerate(columns):
        *qualifier, column = (part.strip() for part in split_name(text))
        if qualifier:
            yield _qualified(qualifier, column, tables, side, naming), False
        elif not tables:
            raise _UnclearError(f"the {word} column {text} has no table; add a '{word.title()} Table' column")
        elif len(tables) == 1 or len(columns) == 1:
            yield from ((ColumnRef(table, column), False) for table in tables)
        elif len(tables) == len(columns):
            yield ColumnRef(tables[at], column), True
        else:
            raise _UnclearError(f"{text} may be in any of {len(tables)} tables; write it as table.column")


def _qualified(
    qualifier: list[str], column: str, tables: list[DatasetRef], side: Side, naming: Naming
) -> ColumnRef:
    table = ".".join(qualifier)
    meant = [ref for ref in tables if f".{ref.name}".lower().endswith(f".{table}".lower())]
    if len(meant) == 1:
        return ColumnRef(meant[0], column)
    if len(tables) == 1 and not is_table(tables[0]):
        return ColumnRef(tables[0], f"{table}.{column}")
    if not meant and (not tables or side.carried or len(qualifier) > 1):
        return ColumnRef(naming.dataset(table, None if tables else side), column)
    raise _UnclearError(f"{table}.{column} does not name one of the line's tables; write that table's name")
