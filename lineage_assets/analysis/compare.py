"""Why two numbers differ: what their lineages share, and where they part."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from lineage_assets.analysis.changes import CLAUSES
from lineage_assets.analysis.shapes import gap_json, place_json
from lineage_assets.analysis.status import status
from lineage_assets.analysis.trace import trace
from lineage_assets.model.definition import Step, Subtype
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph, PlacedGap
from lineage_assets.model.names import ColumnRef

_ORDER = ("source", "filter", "join", "aggregate", "expression", "grouping", "rows", "sort", "freshness")
_CALL = re.compile(r"\w\s*\(")
_ALIAS = re.compile(r"""\s+AS\s+(\w+|"[^"]*"|`[^`]*`)$""")
_NOISE = re.compile(r"""('[^']*')|(?:"[^"]*"|`[^`]*`|[A-Za-z_]\w*)\.|["`\s]""")


class Divergence(NamedTuple):
    """Something that only one side has."""

    side: str
    kind: str
    ref: ColumnRef
    detail: str
    file: str | None = None
    line: int | None = None
    fingerprint: str = ""
    inputs: frozenset[ColumnRef] = frozenset()
    """The columns that a step uses; `origins` are those that they are made from."""
    origins: frozenset[ColumnRef] = frozenset()


@dataclass(frozen=True)
class Compared:
    a: ColumnRef
    b: ColumnRef
    shared_origins: tuple[ColumnRef, ...]
    forks: tuple[ColumnRef, ...]
    """The last columns that both are made from."""
    differences: tuple[Divergence, ...]
    gaps: tuple[PlacedGap, ...]
    complete: bool
    """The logic of every hop is known, so that finding no difference means something."""

    @property
    def verdict(self) -> str:
        return "different" if self.differences else "same" if self.complete else "unknown"

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "a": column_json(self.a),
            "b": column_json(self.b),
            "verdict": self.verdict,
            "shared_origins": [column_json(ref) for ref in self.shared_origins],
            "forks": [column_json(ref) for ref in self.forks],
            "differences": [
                {
                    "side": found.side,
                    "kind": found.kind,
                    **column_json(found.ref),
                    "detail": found.detail,
                    "place": place_json(found.file, found.line),
                }
                for found in self.differences
            ],
            "gaps": [gap_json(gap) for gap in self.gaps],
        }


def compare(graph: Graph, a: ColumnRef, b: ColumnRef, now: datetime) -> Compared:
    one, two = _Side(graph, "a", a, now), _Side(graph, "b", b, now)
    found = [*_only(one, two), *_only(two, one)]
    found.sort(key=lambda item: _ORDER.index(item.kind))
    shared = one.columns & two.columns
    forks = {
        h.upstream
        for h in (*one.values.hops, *two.values.hops)
        if h.upstream in shared and h.target not in shared
    }
    gaps = tuple(dict.fromkeys((*one.everything.gaps, *two.everything.gaps)))
    return Compared(
        a,
        b,
        tuple(ref for ref in one.values.origins if ref in two.values.origins),
        tuple(sorted(forks, key=lambda ref: ref.sort_key)),
        tuple(found),
        gaps,
        not gaps and one.is_known() and two.is_known(),
    )


class _Side:
    def __init__(self, graph: Graph, name: str, subject: ColumnRef, now: datetime) -> None:
        self.name = name
        self.subject = subject
        self.values = trace(graph, subject)
        self.everything = trace(graph, subject, rows=True)
        self.columns = {subject, *(ref for hop in self.values.hops for ref in (hop.upstream, hop.target))}
        self.problems = [problem for problem in status(graph, now, subject).problems if problem.state.spreads]
        self._files = {(hop.target.dataset, hop.job): hop.file for hop in self.everything.hops}
        self._counted = {hop.target for hop in self.everything.hops if hop.subtype is Subtype.AGGREGATION}
        self._inputs: dict[ColumnRef, set[ColumnRef]] = {}
        for hop in self.everything.hops:
            self._inputs.setdefault(hop.target, set()).add(hop.source)
        self.written = {ref for ref, _ in self.everything.logic}

    def origins(self) -> list[ColumnRef]:
        """A column that nothing writes is its own origin."""
        return (
            list(self.values.origins) if self.values.hops or self.subject in self.written else [self.subject]
        )

    def own_steps(self, other: "_Side") -> Iterator[Divergence]:
        """The steps that are not on the other side's way at all."""
        for (ref, job), logic in self.everything.logic.items():
            if ref in other.written and (ref in other.columns) == (ref in self.columns):
                continue
            file = self._files.get((ref.dataset, job))
            for step in logic.steps:
                inputs = self._inputs_of(ref, step)
                yield Divergence(
                    self.name,
                    self._kind(ref, step),
                    ref,
                    step.code,
                    file,
                    step.line,
                    step.fingerprint,
                    inputs,
                    self._origins_of(inputs),
                )

    def _inputs_of(self, ref: ColumnRef, step: Step) -> frozenset[ColumnRef]:
        """Edges are kept for a dataset's rows as a whole, so one clause's are picked out by name."""
        inputs = frozenset(self._inputs.get(ref, ()))
        named = frozenset(
            source for source in inputs if source.column and source.column.lower() in step.code.lower()
        )
        return inputs if ref.column else named or inputs

    def _origins_of(self, columns: frozenset[ColumnRef]) -> frozenset[ColumnRef]:
        seen, pending = set(columns), list(columns)
        while pending:
            ref = pending.pop()
            fresh = {source for source in self._inputs.get(ref, ()) if ref.column or not source.column} - seen
            seen |= fresh
            pending += fresh
        return frozenset(ref for ref in seen if ref not in self._inputs)

    def _kind(self, ref: ColumnRef, step: Step) -> str:
        if ref.column is None:
            return CLAUSES.get(step.clause, "rows")
        return "aggregate" if ref in self._counted and _CALL.search(step.code) else "expression"

    def is_known(self) -> bool:
        hops = (hop for hop in self.values.hops if hop.target.column)
        logic = self.values.logic
        return all((hop.target, hop.job) in logic and logic[hop.target, hop.job].fingerprint for hop in hops)


def _only(side: _Side, other: _Side) -> Iterator[Divergence]:
    theirs = set(other.origins())
    for ref in side.origins():
        if ref not in theirs:
            yield Divergence(side.name, "source", ref, f"is made from {ref}")
    yield from _unmatched(list(side.own_steps(other)), list(other.own_steps(side)))
    for problem in side.problems:
        if problem not in other.problems:
            yield Divergence(side.name, "freshness", ColumnRef(problem.dataset), problem.reason)


def _unmatched(ours: Sequence[Divergence], theirs: Sequence[Divergence]) -> Iterator[Divergence]:
    """Steps match by meaning. Those on other copies of the same data can only match by their words."""
    meanings = {item.fingerprint for item in theirs if item.fingerprint}
    spare: dict[tuple[str, str], list[Divergence]] = {}
    for item in theirs:
        spare.setdefault(_words(item), []).append(item)
    for item in ours:
        if item.fingerprint in meanings:
            continue
        twins = spare.get(_words(item), [])
        twin = next(
            (
                t
                for t in twins
                if not item.fingerprint or (t.inputs != item.inputs and t.origins == item.origins)
            ),
            None,
        )
        if twin is None:
            yield item
        else:
            twins.remove(twin)


def _words(item: Divergence) -> tuple[str, str]:
    return item.kind, _NOISE.sub(lambda match: match[1] or "", _ALIAS.sub("", item.detail))
