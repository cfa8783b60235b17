"""The gap map: every blind spot, ranked by what depends on it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from lineage_assets.analysis.governance.reach import reach_of
from lineage_assets.analysis.governance.scope import covered
from lineage_assets.analysis.governance.spots import UNTRACED, Spot, SpotKind, Spots
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.analysis.selection import SHOWN_ONLY
from lineage_assets.analysis.shapes import place_json, time_json
from lineage_assets.model.dataset import AI_KINDS, DatasetKind
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import PII, Rule, Rulebook

_REPORTS = (SHOWN_ONLY - {DatasetKind.CHART}) | AI_KINDS | {DatasetKind.METRIC}
_MOST_REPORTS = 10
_ORDER = list(SpotKind)

# What each kind puts at risk, and how to close it.
_ADVICE = {
    SpotKind.UNREADABLE_CODE: (
        "A change upstream can alter or break {} with no warning, and its numbers cannot be traced.",
        "Do as the message says, or declare the columns in code or in a mapping.",
    ),
    SpotKind.TABLE_LEVEL: (
        "Nobody can show which fields are behind {}, or that dropping one is safe.",
        "Scan the code behind it, have the job emit column lineage, or declare the columns in a mapping.",
    ),
    SpotKind.INFERRED: (
        "What is shown of {} rests on a guess, and is no evidence for an audit.",
        "Accept or reject the guess in `lineage review`.",
    ),
    SpotKind.MANUAL_LOAD: (
        "A late, mistyped or forgotten upload reaches {} with no run or review on record.",
        "Load it from its system by a scheduled job, or keep the file in git and test the table.",
    ),
    SpotKind.UNKNOWN_ORIGIN: (
        "Nobody can show where the data in {} began, or hear of a change there.",
        "Materialize the asset that writes it, add its system to lineage.yaml, "
        "or list it under `origins` in the policy.",
    ),
    SpotKind.NO_OWNER: (
        "Nobody is told when it breaks, so {} can stay wrong.",
        "Name an owner in dbt, Dagster, CODEOWNERS, or under `owners` in lineage.yaml.",
    ),
}


class Coverage(NamedTuple):
    columns: int
    """Those of the datasets that some job writes."""
    traced: int
    datasets: int
    owned: int
    spots: int

    @property
    def share(self) -> float | None:
        return self.traced / self.columns if self.columns else None

    def to_dict(self) -> Json:
        return {**self._asdict(), "share": self.share}


@dataclass(frozen=True)
class Timeline:
    points: Sequence[tuple[datetime, Coverage]]
    """Oldest first."""

    def to_dict(self) -> Json:
        points = [{"at": time_json(at), **coverage.to_dict()} for at, coverage in self.points]
        return {"format_version": FORMAT_VERSION, "points": points}


@dataclass(frozen=True)
class Ranked:
    spot: Spot
    owners: tuple[str, ...]
    dependents: int
    reports: tuple[DatasetRef, ...]
    """The first of the dashboards, metrics and AI systems that depend on it."""
    report_count: int
    rules: tuple[Rule, ...]
    """Those that ask for what it lacks, of a dataset that depends on it."""
    sensitive: bool

    @property
    def weight(self) -> tuple[int, ...]:
        kind = -_ORDER.index(self.spot.kind)
        return len(self.rules), self.sensitive, self.report_count, self.dependents, kind

    @property
    def risk(self) -> str:
        if self.reports:
            more = f" and {self.report_count - 2:,} more" if self.report_count > 2 else ""
            what = (", " if more else " and ").join(ref.name for ref in self.reports[:2]) + more
        else:
            what = self.spot.dataset.name + (f" and {self.dependents:,} more" if self.dependents else "")
        parts = [_ADVICE[self.spot.kind][0].format(what)]
        parts += ["Personal data is, or may be, in it."] * self.sensitive
        parts += [f"Rule {rule.name}: {rule.risk or 'it stands in the way.'}" for rule in self.rules]
        return " ".join(parts)

    @property
    def fix(self) -> str:
        return _ADVICE[self.spot.kind][1]

    def to_dict(self) -> Json:
        spot = self.spot
        return {
            "kind": spot.kind.value,
            "dataset": spot.dataset.name,
            "namespace": spot.dataset.namespace,
            "columns": list(spot.columns),
            "job": spot.job,
            "place": place_json(spot.file, spot.line),
            "owners": list(self.owners),
            "message": spot.message,
            "risk": self.risk,
            "fix": self.fix,
            "dependents": self.dependents,
            "reports": [column_json(ColumnRef(ref)) for ref in self.reports],
            "report_count": self.report_count,
            "rules": [rule.name for rule in self.rules],
            "sensitive": self.sensitive,
        }


@dataclass(frozen=True)
class GapMap:
    spots: Sequence[Ranked]
    coverage: Coverage
    """Of the whole graph."""

    def to_dict(self) -> Json:
        spots = [{"rank": rank, **one.to_dict()} for rank, one in enumerate(self.spots, 1)]
        return {"format_version": FORMAT_VERSION, "coverage": self.coverage.to_dict(), "spots": spots}


def gap_map(
    graph: Graph, book: Rulebook, subject: DatasetRef | None = None, kinds: Collection[SpotKind] = ()
) -> GapMap:
    """With `subject`, only the spots on which that dataset depends."""
    spots, tags = Spots(graph, book), Tags(graph, book)
    ranking = _Ranking(spots, tags)
    chosen = spots.all if subject is None else spots.behind(subject)
    ranked = [ranking.of(spot) for spot in chosen if not kinds or spot.kind in kinds]
    ranked.sort(key=lambda one: one.spot.dataset.sort_key)
    return GapMap(sorted(ranked, key=lambda one: one.weight, reverse=True), coverage(spots))


def coverage(spots: Spots) -> Coverage:
    hidden = {
        (spot.dataset, column)
        for spot in spots.all
        if spot.kind in UNTRACED or spot.kind is SpotKind.UNKNOWN_ORIGIN
        for column in spot.columns or (None,)
    }
    # A dataset whose columns are not even known counts as one, so that it cannot raise the share.
    columns = [
        (ref, name)
        for ref, dataset in spots.datasets.items()
        if spots.writers[ref]
        for name in [field.name for field in dataset.fields] or ([""] if (ref, None) in hidden else [])
    ]
    traced = sum(hidden.isdisjoint(((ref, name), (ref, None))) for ref, name in columns)
    owned = sum(bool(dataset.owners) for dataset in spots.datasets.values())
    return Coverage(len(columns), traced, len(spots.datasets), owned, len(spots.all))


class _Ranking:
    def __init__(self, spots: Spots, tags: Tags) -> None:
        self._spots = spots
        self._reports = spots.mask_of(ref for ref, one in spots.datasets.items() if one.kind in _REPORTS)
        self._rules = [(rule, spots.mask_of(covered(tags, rule))) for rule in tags.book.rules]
        self._personal = {place.column[:2] for place in reach_of(tags, PII).places}
        self._holders = {dataset for dataset, _ in self._personal}

    def of(self, spot: Spot) -> Ranked:
        mask, own = self._spots.mask(spot), self._spots.mask_of([spot.dataset])
        dataset, reports = self._spots.datasets.get(spot.dataset), mask & self._reports
        wanted, near = spot.kind.requirement, own if spot.kind is SpotKind.NO_OWNER else mask
        in_columns = not self._personal.isdisjoint((spot.dataset, name) for name in (*spot.columns, None))
        return Ranked(
            spot,
            dataset.owners if dataset else (),
            (mask & ~own).bit_count(),
            tuple(self._spots.listed(reports, _MOST_REPORTS)),
            reports.bit_count(),
            tuple(rule for rule, scope in self._rules if near & scope and wanted in rule.require),
            in_columns if spot.columns else spot.dataset in self._holders,
        )
