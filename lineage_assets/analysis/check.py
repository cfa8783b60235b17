"""Judges a change before it is merged, from the graph without it and the graph with it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from lineage_assets.analysis.affected import Affected, Effect, Reach
from lineage_assets.analysis.blind import BlindSpots
from lineage_assets.analysis.changes import Difference, Kind
from lineage_assets.analysis.comparison import Comparison, Edit
from lineage_assets.analysis.lending import with_schemas_of
from lineage_assets.analysis.reshape import Reshape
from lineage_assets.analysis.selection import SHOWN_ONLY, Selection
from lineage_assets.analysis.spread import Spread
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.document import FORMAT_VERSION, Json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef


class Verdict(StrEnum):
    """From worst to best."""

    BREAKS = "breaks"
    UNKNOWN = "unknown"
    CHANGES = "changes"
    SAFE = "safe"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: verdict.rank, default=Verdict.SAFE)


_OF_EFFECT = {Effect.FAILS: Verdict.BREAKS, Effect.UNKNOWN: Verdict.UNKNOWN, Effect.CHANGES: Verdict.CHANGES}
_OF_KIND = {
    **dict.fromkeys((Kind.LOGIC, Kind.ROWS, Kind.DATA, Kind.TYPE), Verdict.CHANGES),
    Kind.CODE: Verdict.UNKNOWN,
    Kind.INVALID: Verdict.BREAKS,
}


@dataclass(frozen=True)
class Finding:
    edit: Edit
    verdict: Verdict
    reach: Reach

    def to_dict(self) -> Json:
        return {
            "verdict": self.verdict.value,
            **self.edit.to_dict(),
            "owners": list(self.reach.owners(self.edit.dataset)),
            "affected": self.reach.to_list(),
        }


@dataclass(frozen=True)
class Check:
    findings: tuple[Finding, ...]
    """Worst first."""
    selection: Selection

    @property
    def verdict(self) -> Verdict:
        return worst(finding.verdict for finding in self.findings)

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "verdict": self.verdict.value,
            "changes": [finding.to_dict() for finding in self.findings],
            "selection": self.selection.to_dict(),
        }


def check(base: Graph, head: Graph) -> Check:
    """Each graph's code must have been resolved against that graph's own schemas."""
    base, head = with_schemas_of(base, head), with_schemas_of(head, base)
    findings = sorted(_Judge(base, head).findings(), key=lambda finding: finding.verdict.rank)
    stale = {
        ref: dataset
        for finding in findings
        for ref, dataset in finding.reach.datasets.items()
        if ref != finding.edit.dataset or finding.edit.difference.kind is not Kind.REMOVED
    }
    return Check(tuple(findings), Selection.of(stale.values()))


class _Judge:
    def __init__(self, base: Graph, head: Graph) -> None:
        from lineage_assets.analysis.scripts import script_edits  # It loads the SQL engine.

        self._head = head
        self._comparison = Comparison(base, head)
        self._script_edits = list(script_edits(base, head))
        self._faults = {gap for pair in self._comparison.pairs() for gap in pair.faults}
        self._blind = BlindSpots(head)
        self._explained: set[tuple[DatasetRef, Difference | Gap]] = set()

    def findings(self) -> Iterator[Finding]:
        """What follows from an edit is told under that edit. Whatever no edit explains stands by itself."""
        edits = [*self._comparison.edits(), *self._script_edits]
        for edit in sorted(edits, key=lambda edit: (not edit.own, not edit.difference.kind.reshapes)):
            if edit.own or (edit.dataset, edit.difference) not in self._explained:
                yield self._finding(edit)
        for pair in self._comparison.pairs():
            for gap in () if pair.after.code or pair.before is None else pair.after.gaps:
                if gap.kind in (GapKind.UNPARSED, GapKind.LIMIT):
                    unseen = Difference(Kind.CODE, f"its code is not at hand to compare ({gap.message})")
                    yield self._finding(Edit(pair.name, unseen, pair.after.job, pair.after.file))
            for gap in pair.faults:
                if (pair.name, gap) not in self._explained:
                    fault = Difference(Kind.INVALID, gap.message, gap.column, line=gap.line)
                    yield self._finding(Edit(pair.name, fault, pair.after.job, pair.after.file))

    def _finding(self, edit: Edit) -> Finding:
        kind = edit.difference.kind
        reach = Reach.of(self._head, self._affected(edit), also=[edit.dataset])
        if not kind.takes_away:
            reach = self._with_reports_settled(reach, kind)
        verdicts = (_OF_EFFECT[item.effect] for item in reach.affected)
        return Finding(edit, worst([_OF_KIND.get(kind, Verdict.SAFE), *verdicts]), reach)

    def _affected(self, edit: Edit) -> Sequence[Affected]:
        kind = edit.difference.kind
        start = ColumnRef(edit.dataset, edit.difference.old_name)
        spread = Spread(self._head, self._blind, self._faults)
        if kind.reshapes:
            reshape = Reshape(self._comparison.consumers, self._blind)
            seeds = reshape.effects(edit.dataset, edit.difference)
            self._explained |= reshape.explained
            return spread.of_effects(start, seeds)
        if kind is Kind.NEW:
            return []
        effect = {Kind.CODE: Effect.UNKNOWN, Kind.INVALID: Effect.FAILS}.get(kind, Effect.CHANGES)
        return spread.of_data([start], effect)

    @staticmethod
    def _with_reports_settled(reach: Reach, kind: Kind) -> Reach:
        """Neither new data nor a new column can break a report, so its unknown use hides nothing worse."""
        shown = {ref for ref, dataset in reach.datasets.items() if dataset.kind in SHOWN_ONLY}
        affected = []
        for item in reach.affected:
            if item.effect is not Effect.UNKNOWN or item.ref.dataset not in shown or kind is Kind.CODE:
                affected.append(item)
            elif not kind.reshapes:
                affected.append(
                    item._replace(effect=Effect.CHANGES, reason=f"shows data of {item.via.dataset.name}")
                )
        return replace(reach, affected=tuple(affected))
