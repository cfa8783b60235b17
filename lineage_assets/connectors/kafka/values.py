"""A record on its way through a connector: each field, with where it came from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from lineage_assets.connectors.kafka.configs import Connector
from lineage_assets.model.definition import Column, Definition, Edge, Gap, GapKind, Logic, Step, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.record import Member, Shape, record_of
from lineage_assets.model.source import digest_of


@dataclass(frozen=True, slots=True)
class Value:
    type: str | None = None
    edges: tuple[Edge, ...] = ()
    """What it comes from as a whole. Their target is filled in at the end."""
    members: Mapping[str, "Value"] | None = None
    rest: ColumnRef | None = None
    """Where its other members come from, if not all are known."""
    dropped: frozenset[str] = frozenset()
    """What is known not to be among the rest."""
    steps: tuple[str, ...] = ()
    gap: str | None = None

    def get(self, name: str) -> "Value | None":
        if self.members and name in self.members:
            return self.members[name]
        if self.rest is None or name in self.dropped:
            return None
        return copy_of(inside(self.rest, name))

    def with_members(self, members: Mapping[str, "Value"]) -> "Value":
        gone = (self.members or {}).keys() - members.keys()
        return replace(self, type=None, edges=(), members=members, dropped=self.dropped | gone)

    def changed(self, step: str, masking: bool = False) -> "Value":
        edges = tuple(
            replace(e, subtype=e.subtype.behind(Subtype.TRANSFORMATION), masking=e.masking or masking)
            for _, e in self.flows()
        )
        return Value(None, edges, steps=(*self.steps, step), gap=self.gap)

    def flows(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Edge]]:
        if self.edges or self.members is None:
            yield from ((path, edge) for edge in self.edges)
            return
        for name, member in self.members.items():
            yield from member.flows((*path, name))
        if self.rest:
            yield path, Edge(self.rest, None, Subtype.IDENTITY)

    @property
    def is_open(self) -> bool:
        """Some of it comes from columns that are not known."""
        if self.edges or self.members is None:
            return False
        return self.rest is not None or any(member.is_open for member in self.members.values())

    @property
    def shape(self) -> Shape:
        if self.members is None:
            return Shape(self.type)
        return record_of((Member(n, m.shape) for n, m in self.members.items()), self.rest is None)


@dataclass(frozen=True, slots=True)
class Record:
    topic: str
    value: Value
    origins: tuple[DatasetRef, ...]
    key: Value = field(default_factory=Value)
    rows: tuple[Edge, ...] = ()
    filters: tuple[Step, ...] = ()
    gaps: tuple[Gap, ...] = ()
    opaque: bool = False
    """Its fields can no longer be followed."""


def inside(ref: ColumnRef, name: str) -> ColumnRef:
    return ref._replace(path=(*ref.path, name)) if ref.column else ref._replace(column=name)


def copy_of(ref: ColumnRef, shape: Shape | None = None) -> Value:
    """With no shape, it may be a record of any fields."""
    edges = (Edge(ref, None, Subtype.IDENTITY),) if ref.column else ()
    if shape is None:
        return Value(None, edges, None if ref.column else {}, ref)
    if shape.members is None:
        return Value(shape.type, edges)
    members = {m.name: copy_of(inside(ref, m.name), m.shape) for m in shape.members}
    return Value(shape.type, edges, members, None if shape.complete else ref)


def definition_of(connector: Connector, record: Record, target: DatasetRef, row: Value) -> Definition:
    """`row` has one member for each column of the target."""
    line, columns, edges, gaps = connector.line, [], list(record.rows), list(record.gaps)
    for name, value in ({} if record.opaque else row.members or {}).items():
        steps = tuple(Step(step, line, digest_of(step)) for step in value.steps)
        flows = [replace(edge, column=name, path=path) for path, edge in value.flows()]
        fingerprint = digest_of(value.steps, [(edge.path, str(edge.source)) for edge in flows])
        columns.append(Column(name, Logic(steps, fingerprint), line))
        edges += flows
        if value.gap or value.is_open:
            gaps.append(
                Gap(GapKind.UNKNOWN_SCHEMA, value.gap or _unknown(record), name, line, record.origins)
            )
    if row.rest and not record.opaque:
        gaps.append(Gap(GapKind.UNKNOWN_SCHEMA, _unknown(record), None, line, record.origins))
    used = {edge.source.dataset for edge in edges}
    for origin in record.origins:
        if record.opaque or row.rest or origin not in used:
            edges.append(Edge(ColumnRef(origin), None, Subtype.TRANSFORMATION))
    return Definition(
        target,
        connector.name,
        tuple(columns),
        tuple(sorted({replace(edge, line=line) for edge in edges}, key=lambda edge: edge.sort_key)),
        tuple(sorted({e.source for e in edges if e.source.column}, key=lambda ref: ref.sort_key)),
        tuple(replace(gap, line=line) for gap in gaps),
        Logic(record.filters, digest_of([step.fingerprint for step in record.filters])),
        file=connector.file,
        line=line,
    )


def _unknown(record: Record) -> str:
    names = ", ".join(origin.name for origin in record.origins)
    return (
        f"Not all fields of {names} are known. Give a topic's schema as a file or through `registry`; "
        "list a table's database as a source above this one."
    )
