"""Walks the traces of a result back to source columns, and gives the edges, logic and gaps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

from lineage_assets.model.definition import Column, Edge, EdgeKind, Gap, Logic, Step, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import (
    CHOSEN,
    COLLECTED,
    COPY,
    GUESSED,
    IMPLIED,
    MASKED,
    RESHAPED,
    SUBTYPE_BITS,
    SUBTYPES,
    Hop,
    Trace,
    digest,
    field_of,
    through,
)
from lineage_assets.sql.limits import Budget

Path = tuple[str, ...]

_MAX_PATH = 8  # A recursive query can lengthen a path for ever.
_NO_WALKS: Mapping[Trace, "_Walk"] = {}


@dataclass(frozen=True, slots=True)
class Flat:
    columns: tuple[Column, ...]
    edges: tuple[Edge, ...]
    gaps: tuple[Gap, ...]
    rows: Logic


def flatten(
    relation: Relation, budget: Budget, always: Iterable[Gap] = (), most_steps: int | None = None
) -> Flat:
    """`always` holds gaps to report for the whole dataset if no column and no row leads to them.

    With `most_steps`, a column's logic has only that many of its last steps.
    """
    walks = _walks_in_turn(relation, budget, most_steps) if most_steps else {}
    columns: list[Column] = []
    edges: list[Edge] = []
    gaps: list[Gap] = []
    reached: set[Gap] = set()
    for entry in relation.entries:
        if isinstance(entry, Output) and entry.trace.source is not None:
            columns.append(Column(entry.name, Logic((), digest(entry.trace.fingerprint)), entry.line))
            edges.append(Edge(entry.trace.source, entry.name, Subtype.IDENTITY, line=entry.line))
            continue
        name, trace, line = (
            (entry.name, entry.trace, entry.line) if isinstance(entry, Output) else (None, entry.whole, None)
        )
        walk = walks.get(trace) or _Walk(trace, budget)
        steps = _steps(node for node in walk.described if node.clause is None)
        edges += walk.edges(name, steps[-1].line if steps else line)
        reached.update(walk.gaps)
        gaps += [replace(gap, column=name) for gap in walk.gaps]
        if name is not None:
            columns.append(Column(name, Logic(steps, digest(trace.fingerprint)), line))
    walk = _Walk(relation.rows, budget)
    edges += _row_edges(walk, edges)
    edges += _whole_table_edges(relation.tables.union(walk.tables), edges)
    gaps += [*walk.gaps, *(gap for gap in always if gap not in reached)]
    unlisted = "".join(run.whole.fingerprint for run in relation.unlisted)
    rows = Logic(
        _steps(node for node in walk.described if node.clause), digest(relation.rows.fingerprint + unlisted)
    )
    return Flat(
        tuple(columns), tuple(dict.fromkeys(edges)) if unlisted else tuple(edges), _unique(gaps), rows
    )


def _walks_in_turn(relation: Relation, budget: Budget, most_steps: int) -> dict[Trace, "_Walk"]:
    """Oldest first, so that a column that is made from another takes over what was found for that one."""
    walks: dict[Trace, _Walk] = {}
    for trace in sorted({output.trace for output in relation.outputs}, key=attrgetter("serial")):
        walks[trace] = walk = _Walk(trace, budget, walks)
        steps = sorted((node for node in walk.described if node.clause is None), key=attrgetter("serial"))
        walk.described, walk.gaps = set(steps[-most_steps:]), list(dict.fromkeys(walk.gaps))
    return walks


class _Walk:
    """Visits each node once for each way of reaching it, so it ends on cycles and never lists paths."""

    def __init__(self, root: Trace, budget: Budget, earlier: Mapping[Trace, "_Walk"] = _NO_WALKS) -> None:
        self.has_structs = False
        self.found: dict[tuple[Path, ColumnRef, int], tuple[Hop, int | None]] = {}
        self.gaps: list[Gap] = []
        self.described: set[Trace] = set()
        self.tables: dict[DatasetRef, Hop] = {}
        seen: set[tuple[Trace, Hop, Path, Path]] = set()
        # `path` is the struct field wanted of a node, and `target` the field of the result that it fills.
        stack: list[tuple[Trace, Hop, Path, Path, int | None]] = [(root, COPY, (), (), None)]
        while stack:
            node, hop, path, target, line = stack.pop()
            if node.source is not None:
                self._reach(node.source, hop, path, target, line)
                continue
            state = (node, hop, path, target)
            if state in seen:
                continue
            seen.add(state)
            if earlier and not (path or target) and (walk := earlier.get(node)) and not walk.has_structs:
                self._take_over(walk, hop)
                continue
            if node.describe is not None and (node.clause is None or hop == COPY):
                self.described.add(node)
                line = line or node.line
            if node.gap is not None:
                self.gaps.append(node.gap)
            if node.over:
                self.tables.update(dict.fromkeys(node.over, through(hop, node.over_hop)))
            if earlier is not _NO_WALKS and (node.member is not None or node.fields is not None):
                self.has_structs = True
            if node.member is not None:
                path = (node.member, *path)[:_MAX_PATH]
            elif node.fields is not None and hop & IMPLIED and not (path or node.holds_arrays):
                continue  # What is in an array's structs does not change its length.
            elif node.fields is not None and (fields := _fields(node, hop, path, target)):
                stack += [(field, through(hop, CHOSEN), path[1:], into, line) for field, into in fields]
                continue
            for inner, item in node.inputs:
                stack.append((item, through(hop, inner), () if inner & RESHAPED else path, target, line))
        budget.spend(len(seen) + len(self.found))

    def _take_over(self, walk: "_Walk", hop: Hop) -> None:
        self.gaps += walk.gaps
        self.described |= walk.described
        self.tables.update((table, through(hop, inner)) for table, inner in walk.tables.items())
        for (_, source, _), (inner, line) in walk.found.items():
            self._reach(source, through(hop, inner), (), (), line)

    def _reach(self, source: ColumnRef, hop: Hop, path: Path, target: Path, line: int | None) -> None:
        if path and source.column is not None:
            source = source._replace(path=path)
        subtype = hop & SUBTYPE_BITS
        key = (target, source, subtype if subtype > COLLECTED else COPY)
        if known := self.found.get(key):
            # The strongest subtype wins, and a flag holds only if it holds on every path.
            hop = max(subtype, known[0] & SUBTYPE_BITS) | (hop & known[0] & ~SUBTYPE_BITS)
            line = min(line or 0, known[1] or 0) or line or known[1]
        self.found[key] = (hop, line)

    def edges(self, column: str | None, line: int | None) -> list[Edge]:
        if not self.found and not self.gaps:
            for table, hop in self.tables.items():
                self._reach(ColumnRef(table), hop, (), (), None)
        edges = [_edge(source, column, hop, path, line) for (path, source, _), (hop, _) in self.found.items()]
        if len(edges) > 1 and any(hop & IMPLIED for hop, _ in self.found.values()):
            valued = {edge.source[:2] for edge in edges if edge.subtype.kind is EdgeKind.VALUE}
            kept = zip(edges, self.found.values(), strict=True)
            edges = [edge for edge, (hop, _) in kept if not (hop & IMPLIED and edge.source[:2] in valued)]
        return _sorted(edges)


def _fields(node: Trace, hop: Hop, path: Path, target: Path) -> list[tuple[Trace, Path]]:
    """The fields of a struct to follow one by one, each with the field of the result that it fills."""
    if path:
        field = field_of(node, path[0])
        return [] if field is None else [(field, target)]
    if hop & RESHAPED or not node.fields or len(node.inputs) > len(node.fields) or len(target) >= _MAX_PATH:
        return []
    return [(field, (*target, name)) for name, field in node.fields.items()]


def _edge(source: ColumnRef, column: str | None, hop: Hop, path: Path, line: int | None) -> Edge:
    subtype = hop & SUBTYPE_BITS
    masking = bool(hop & MASKED) and subtype <= COLLECTED
    return Edge(source, column, SUBTYPES[subtype], masking, path, line, bool(hop & GUESSED))


def _row_edges(walk: _Walk, value_edges: Sequence[Edge]) -> list[Edge]:
    edges = []
    expands = any(hop & IMPLIED for hop, _ in walk.found.values())
    valued = {edge.source[:2] for edge in value_edges} if expands else set()
    for (_, source, _), (hop, line) in walk.found.items():
        edge = _edge(source, None, hop, (), line)
        if hop & IMPLIED and source[:2] in valued:
            edge = replace(edge, implied=True)
        if edge.subtype.kind is EdgeKind.ROWS:
            edges.append(edge)
        else:
            walk.tables[source.dataset] = hop
    return _sorted(edges)


def _whole_table_edges(tables: frozenset[DatasetRef], edges: Sequence[Edge]) -> list[Edge]:
    """A table of which no column is used still decides how many rows there are."""
    unused = tables - {edge.source.dataset for edge in edges}
    subtype = Subtype.JOIN if len(tables) > 1 else Subtype.FILTER
    return _sorted([Edge(ColumnRef(table), None, subtype) for table in unused])


def _sorted(edges: list[Edge]) -> list[Edge]:
    if len(edges) > 1:
        edges.sort(key=lambda edge: (edge.path, edge.source.sort_key, edge.subtype))
    return edges


def _steps(nodes: Iterable[Trace]) -> tuple[Step, ...]:
    steps = []
    for node in sorted(nodes, key=lambda node: node.serial):
        if node.step is None and node.describe is not None:
            node.step = Step(node.describe(), node.line, node.fingerprint, node.clause)
        if node.step is not None:
            steps.append(node.step)
    return tuple(steps)


def _unique(gaps: Iterable[Gap]) -> tuple[Gap, ...]:
    return tuple(sorted(set(gaps), key=lambda gap: (gap.line or 0, gap.column or "", gap.kind, gap.message)))
