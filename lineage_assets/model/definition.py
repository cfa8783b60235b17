"""How one job produces one dataset: its columns, edges, reads and gaps."""

from dataclasses import dataclass
from enum import StrEnum

from lineage_assets.model.names import ColumnRef, DatasetRef


class EdgeKind(StrEnum):
    VALUE = "value"
    STEERING = "steering"
    ROWS = "rows"


class Subtype(StrEnum):
    """OpenLineage's words for what an edge does."""

    IDENTITY = "IDENTITY"
    TRANSFORMATION = "TRANSFORMATION"
    AGGREGATION = "AGGREGATION"
    CONDITIONAL = "CONDITIONAL"
    WINDOW = "WINDOW"
    JOIN = "JOIN"
    FILTER = "FILTER"
    GROUP_BY = "GROUP_BY"
    SORT = "SORT"

    @property
    def kind(self) -> EdgeKind:
        return _KINDS[self]

    @property
    def type(self) -> str:
        return "DIRECT" if _KINDS[self] is EdgeKind.VALUE else "INDIRECT"

    def behind(self, hop: "Subtype") -> "Subtype":
        """What this edge amounts to when its result passes through `hop`, further downstream.

        The strongest value subtype wins, anything behind a steering hop steers, and anything
        behind a row hop shapes rows.
        """
        if hop.kind is EdgeKind.ROWS:
            return hop
        if self.kind is EdgeKind.ROWS:
            return self
        if hop.kind is EdgeKind.STEERING:
            return hop
        if self.kind is EdgeKind.STEERING:
            return self
        return max(self, hop, key=_VALUES.index)


_VALUES = (Subtype.IDENTITY, Subtype.TRANSFORMATION, Subtype.AGGREGATION)
_KINDS = {
    **dict.fromkeys(Subtype, EdgeKind.ROWS),
    **dict.fromkeys(_VALUES, EdgeKind.VALUE),
    **dict.fromkeys((Subtype.CONDITIONAL, Subtype.WINDOW), EdgeKind.STEERING),
}


class Origin(StrEnum):
    PARSED = "parsed"
    OBSERVED = "observed"
    DECLARED = "declared"
    INFERRED = "inferred"


class Basis(StrEnum):
    """How a definition was learnt, from most to least trusted."""

    DECLARED = "declared"
    RUNTIME = "runtime"
    SCANNED = "scanned"
    OBSERVED = "observed"
    CONTRACT = "contract"
    INFERRED = "inferred"

    @property
    def origin(self) -> Origin:
        if self in (Basis.RUNTIME, Basis.SCANNED):
            return Origin.PARSED
        return Origin.DECLARED if self is Basis.CONTRACT else Origin(self.value)


class GapKind(StrEnum):
    UNPARSED = "unparsed"
    UNSUPPORTED = "unsupported"
    DYNAMIC_SQL = "dynamic_sql"
    UNKNOWN_SCHEMA = "unknown_schema"
    AMBIGUOUS_COLUMN = "ambiguous_column"
    OPAQUE_CODE = "opaque_code"
    LIMIT = "limit"


@dataclass(frozen=True, slots=True)
class Gap:
    """Something that could not be traced. The message says how to close it."""

    kind: GapKind
    message: str
    column: str | None = None
    """The output column that it covers; None covers the whole dataset."""
    line: int | None = None
    sources: tuple[DatasetRef, ...] = ()
    """The inputs that may flow through the gap. Empty: any of the definition's inputs, or others."""
    invalid: bool = False
    """A database with these schemas would refuse the code: a missing or ambiguous column, a wrong width."""


@dataclass(frozen=True, slots=True)
class Edge:
    """A dependency of the definition's dataset on `source`.

    `column` is None on a row edge, and on a value edge that is known only at table level.
    """

    source: ColumnRef
    column: str | None
    subtype: Subtype
    masking: bool = False
    """The source's value cannot be read back from the result, as behind a hash or a count."""
    path: tuple[str, ...] = ()
    """The field of `column` that is written, where the column is a struct built field by field."""
    line: int | None = None
    inferred: bool = False
    """A guess, though the rest of the definition is not."""
    implied: bool = False
    """A row edge that goes without saying: the source is an array whose elements are also a column."""

    @property
    def sort_key(self) -> tuple[object, ...]:
        return self.column is None, self.column or "", self.path, self.source.sort_key, self.subtype


@dataclass(frozen=True, slots=True)
class Step:
    """One expression or clause on the way to a column, or to the dataset's rows."""

    code: str
    line: int | None = None
    fingerprint: str = ""
    clause: Subtype | None = None
    """For a step that shapes rows: JOIN, FILTER, GROUP_BY or SORT."""


@dataclass(frozen=True, slots=True)
class Logic:
    """Steps in the order in which they apply. A column that is only copied has none.

    The fingerprint ignores formatting, comments, and alias and CTE names. It is empty where
    the logic is not known.
    """

    steps: tuple[Step, ...] = ()
    fingerprint: str = ""


@dataclass(frozen=True, slots=True)
class Column:
    """A column that a definition writes. With no edge and no gap it is a constant."""

    name: str
    logic: Logic = Logic()
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Definition:
    dataset: DatasetRef | None
    """None for a bare SELECT, and for code whose target is not known."""
    job: str | None = None
    columns: tuple[Column, ...] = ()
    edges: tuple[Edge, ...] = ()
    reads: tuple[ColumnRef, ...] = ()
    """Every source column that the code names, whether or not it reaches an output."""
    gaps: tuple[Gap, ...] = ()
    rows: Logic = Logic()
    """The joins, filters, groupings and sorts."""
    creates: bool = False
    """The code decides the dataset's columns (a model, a view), rather than writing into given ones."""
    basis: Basis = Basis.SCANNED
    source: str = ""
    """The configured source, or the code location, that reported it."""
    variant: str = ""
    """Tells apart forms of one version, such as a model's `full` and `incremental` SQL."""
    code: str = ""
    dialect: str | None = None
    """The SQL dialect of `code` (`""` is generic SQL), `"python"`, or None if there is no code to resolve."""
    search_path: tuple[str, ...] = ()
    """The default database and schema under which `code` was resolved."""
    file: str | None = None
    line: int | None = None

    @property
    def inputs(self) -> tuple[DatasetRef, ...]:
        found = {edge.source.dataset for edge in self.edges}
        found.update(read.dataset for read in self.reads)
        found.update(source for gap in self.gaps for source in gap.sources)
        return tuple(sorted(found, key=lambda dataset: dataset.sort_key))
