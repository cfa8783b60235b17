"""Why two numbers differ: what their lineages share, and where they part."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from lineage_assets.analysis.changes import CLAUSES
from lineage_assets.analysis.shapes import gap_json, place_json
from lineage_assets.analysis.status import status
from lineage_assets.analysis.trace import Hop, trace
from lineage_assets.model.definition import Step, Subtype
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph, PlacedGap
from lineage_assets.model.names import ColumnRef

_ORDER = ("source", "filter", "join", "aggregate", "expression", "grouping", "rows", "sort", "freshness")
_CALL = re.compile(r"\w\s*\(")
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
    # The same words mean the same only if they are applied to the same columns.
    by_words = one.all_origins == two.all_origins
    found = [*_only(one, two, by_words), *_only(two, one, by_words)]
    if not found and one.copied_from() != two.copied_from():
        found = [*one.own_steps(two), *two.own_steps(one)] if one.shape() != two.shape() else []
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
        self.all_origins = set(self.everything.origins)
        self.problems = [problem for problem in status(graph, now, subject).problems if problem.state.spreads]
        self._files = {(hop.target.dataset, hop.job): hop.file for hop in self.everything.hops}
        self._counted = {hop.target for hop in self.everything.hops if hop.subtype is Subtype.AGGREGATION}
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
                yield Divergence(
                    self.name, self._kind(ref, step), ref, step.code, file, step.line, step.fingerprint
                )

    def _kind(self, ref: ColumnRef, step: Step) -> str:
        if ref.column is None:
            return CLAUSES.get(step.clause, "rows")
        return "aggregate" if ref in self._counted and _CALL.search(step.code) else "expression"

    def copied_from(self) -> ColumnRef:
        """The furthest column upstream of which the subject is a plain copy."""
        into: dict[ColumnRef, list[Hop]] = {}
        for hop in self.values.hops:
            into.setdefault(hop.target, []).append(hop)
        ref = self.subject
        while len(hops := into.pop(ref, [])) == 1 and hops[0].subtype is Subtype.IDENTITY:
            ref = hops[0].source
        return ref

    def shape(self) -> Counter[tuple[str, Subtype | None]]:
        """How the origins are used, which tells apart the same words applied in another order."""
        ends = set(self.everything.origins)
        return Counter({(str(hop.source), hop.subtype) for hop in self.values.hops if hop.source in ends})

    def is_known(self) -> bool:
        hops = (hop for hop in self.values.hops if hop.target.column)
        logic = self.values.logic
        return all((hop.target, hop.job) in logic and logic[hop.target, hop.job].fingerprint for hop in hops)


def _only(side: _Side, other: _Side, by_words: bool) -> Iterator[Divergence]:
    theirs = set(other.origins())
    for ref in side.origins():
        if ref not in theirs:
            yield Divergence(side.name, "source", ref, f"is made from {ref}")
    yield from _unmatched(list(side.own_steps(other)), list(other.own_steps(side)), by_words)
    for problem in side.problems:
        if problem not in other.problems:
            yield Divergence(side.name, "freshness", ColumnRef(problem.dataset), problem.reason)


def _unmatched(
    ours: Sequence[Divergence], theirs: Sequence[Divergence], by_words: bool
) -> Iterator[Divergence]:
    def key(item: Divergence) -> tuple[str, str]:
        words = _NOISE.sub(lambda match: match[1] or "", item.detail)
        return item.kind, words if by_words or not item.fingerprint else item.fingerprint

    spare = Counter(map(key, theirs))
    meanings = {item.fingerprint for item in theirs if item.fingerprint}
    for item in ours:
        spare[key(item)] -= 1
        if spare[key(item)] < 0 and item.fingerprint not in meanings:
            yield item
