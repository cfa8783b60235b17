"""The graph that resolving builds: one node per expression, shared by all who use it.

Nothing is copied from one CTE to the next, so the graph grows with the text. Recursion and
loops are cycles in it. `flatten` turns it into edges once, at the end.
"""

from collections.abc import Callable, Iterable, Sequence
from hashlib import blake2b
from itertools import count

from lineage_assets.model.definition import Gap, Step, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef

Hop = int
"""How a node depends on one input: an index into SUBTYPES, plus flags. An int, since it is on every path."""

SUBTYPES = tuple(Subtype)
SUBTYPE_BITS = 15
MASKED = 16
RESHAPED = 32
"""The result does not have the input's struct fields."""
GUESSED = 64
IMPLIED = 128

COPY = SUBTYPES.index(Subtype.IDENTITY)
CHOSEN = SUBTYPES.index(Subtype.TRANSFORMATION)
"""The input, or an element of it, comes out whole: a branch of CASE, an item of an array."""
COLLECTED = SUBTYPES.index(Subtype.AGGREGATION)
COMPUTED = CHOSEN | RESHAPED
AGGREGATED = COLLECTED | RESHAPED
HASHED = COMPUTED | MASKED
COUNTED = AGGREGATED | MASKED
CONDITIONAL, WINDOW, JOIN, FILTER, GROUP_BY, SORT = (
    SUBTYPES.index(Subtype[name]) | RESHAPED
    for name in ("CONDITIONAL", "WINDOW", "JOIN", "FILTER", "GROUP_BY", "SORT")
)
EXPANDS = JOIN | IMPLIED
"""An unnested array decides how many rows there are."""

_FIRST_ROW_SUBTYPE = JOIN & SUBTYPE_BITS


def through(outer: Hop, inner: Hop) -> Hop:
    """Two hops as one. Behind a steering or row hop everything is that hop; else the stronger wins."""
    subtype = outer & SUBTYPE_BITS
    if subtype > COLLECTED:
        return outer | (inner & (GUESSED if subtype >= _FIRST_ROW_SUBTYPE else GUESSED | IMPLIED))
    if inner & SUBTYPE_BITS > subtype:
        return inner | (outer & ~SUBTYPE_BITS)
    return outer | (inner & ~SUBTYPE_BITS)


_serials = count()


class Trace:
    """A value, or the rows of a relation. Most nodes set few attributes, hence the class-level defaults."""

    source: ColumnRef | None = None
    type: str | None = None
    """The declared type of `source`, which may list struct fields."""
    gap: Gap | None = None
    reads: tuple[ColumnRef, ...] = ()
    """The source columns that code reads by naming this."""
    fields: "dict[str, Trace] | None" = None
    other_field: "Callable[[str], Trace] | None" = None
    """For a row whose columns cannot all be listed in `fields`."""
    holds_arrays = False
    """Its fields are arrays, the longest of which decides how many rows it unnests to."""
    member: str | None = None
    """This is that field of its input."""
    over: frozenset[DatasetRef] = frozenset()
    """The tables whose rows it aggregates: its sources, if it turns out to have no others."""
    over_hop = COUNTED
    anchored = False
    """The fingerprint names a source column."""
    aggregated_in: object = None
    """The scope whose rows it aggregates. To the scopes around that one it is a plain value."""

    describe: Callable[[], str] | None = None
    """Gives the code of this step. It is called only if the step reaches an output."""
    line: int | None = None
    clause: Subtype | None = None
    step: Step | None = None

    def __init__(self, inputs: "list[tuple[Hop, Trace]]", fingerprint: str) -> None:
        self.inputs = inputs
        self.fingerprint = fingerprint
        self.serial = next(_serials)


def digest(text: str) -> str:
    return blake2b(text.encode("utf-8", "replace"), digest_size=8).hexdigest()


def constant(label: str) -> Trace:
    return Trace([], label)


def source_column(ref: ColumnRef, fingerprint: str, column_type: str | None = None) -> Trace:
    trace = Trace([], fingerprint)
    trace.source = ref
    trace.reads = (ref,)
    trace.type = column_type
    trace.anchored = True
    return trace


def whole_tables(tables: Iterable[DatasetRef]) -> Trace:
    leaves = []
    for table in sorted(tables, key=lambda ref: ref.sort_key):
        leaf = Trace([], table.name.lower())
        leaf.source = ColumnRef(table)
        leaf.anchored = True
        leaves.append(leaf)
    return derive("tables", [(COPY, leaf) for leaf in leaves])


def unknown(gap: Gap, label: str, inputs: Sequence[tuple[Hop, Trace]] = ()) -> Trace:
    """A value behind a gap. The label stands for it in fingerprints, so it holds no line or alias."""
    trace = derive(f"?{label}", list(inputs))
    trace.gap = gap
    return trace


def derive(label: str, inputs: list[tuple[Hop, Trace]]) -> Trace:
    trace = Trace(inputs, digest("\x1f".join([label, *[item.fingerprint for _, item in inputs]])))
    trace.anchored = any(item.anchored for _, item in inputs)
    return trace


def either(traces: Sequence[Trace], label: str = "either", hop: Hop = COPY) -> Trace:
    """A value that comes from any of these, as in a UNION or after an IF."""
    if len(traces) == 1:
        return traces[0]
    return derive(label, [(hop, trace) for trace in traces])


def stand_in(trace: Trace, fingerprint: str, hop: Hop = COPY) -> Trace:
    """A new node for the same value, which can be given a fingerprint or further inputs of its own."""
    copy = Trace([(hop, trace)], fingerprint)
    copy.reads = trace.reads
    copy.anchored = trace.anchored
    copy.aggregated_in = trace.aggregated_in
    return copy


def struct(fields: dict[str, Trace]) -> Trace:
    trace = derive(f"struct {' '.join(fields).lower()}", [(COMPUTED, field) for field in fields.values()])
    trace.fields = fields
    return trace


def member(trace: Trace, name: str) -> Trace:
    field = derive(f".{name.lower()}", [(CHOSEN, trace)])
    field.member = name
    return field


def field_of(trace: Trace, name: str) -> Trace | None:
    """The field of a struct or row that was built in the code, if `trace` is one and has it."""
    fields = trace.fields or {}
    if name in fields:
        return fields[name]
    folded = name.lower()
    for key, field in fields.items():
        if key.lower() == folded:
            return field
    return trace.other_field(name) if trace.other_field else None
