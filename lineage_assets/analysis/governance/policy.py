"""Holds a graph against a policy's rules."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from lineage_assets.analysis.governance.disputes import disputed, disputes
from lineage_assets.analysis.governance.patterns import Patterns
from lineage_assets.analysis.governance.reach import Form, Place, reach_of
from lineage_assets.analysis.governance.scope import covered, selected
from lineage_assets.analysis.governance.signoffs import State, standing
from lineage_assets.analysis.governance.spots import (
    IN_LINEAGE,
    Spot,
    SpotKind,
    Spots,
    missing_columns,
    upstream_of,
)
from lineage_assets.analysis.governance.strays import StrayWriters
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.analysis.inheritance import column_descriptions
from lineage_assets.analysis.review.survey import listed
from lineage_assets.analysis.shapes import place_json
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import AI_KINDS, Dataset
from lineage_assets.model.definition import Basis, GapKind
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import Requirement, Rule, Rulebook, Severity


class Verdict(StrEnum):
    """From worst to best."""

    FAIL = "fail"
    UNKNOWN = "unknown"
    PASS = "pass"


class Fault(NamedTuple):
    message: str
    verdict: Verdict = Verdict.FAIL
    column: str | None = None
    route: Sequence[ColumnRef] = ()
    file: str | None = None
    line: int | None = None
    causes: frozenset[object] = frozenset()
    """What is wrong, in a form that an edit elsewhere leaves as it is."""


@dataclass(frozen=True)
class Result:
    rule: Rule
    requirement: str
    dataset: DatasetRef | None
    finding: Fault
    owners: tuple[str, ...] = ()

    @property
    def verdict(self) -> Verdict:
        return self.finding.verdict

    @property
    def message(self) -> str:
        return self.finding.message

    @property
    def subject(self) -> str:
        return str(ColumnRef(self.dataset, self.finding.column)) if self.dataset else ""

    def to_dict(self) -> Json:
        name, namespace = self.dataset or (None, None)
        return {
            "rule": self.rule.name,
            "requirement": self.requirement,
            "dataset": name,
            "namespace": namespace,
            "column": self.finding.column,
            "verdict": self.verdict.value,
            "severity": self.rule.severity.value,
            "message": self.message,
            "owners": list(self.owners),
            "route": [column_json(ref) for ref in self.finding.route],
            "place": place_json(self.finding.file, self.finding.line),
        }


@dataclass(frozen=True)
class Judgement:
    book: Rulebook
    results: Sequence[Result]
    """Worst first."""
    warnings: Sequence[str] = ()

    @property
    def verdict(self) -> Verdict | None:
        """None if there is no policy. A rule that only warns has no say in it."""
        binding = (one for one in self.results if one.rule.severity is Severity.ERROR)
        return worst(binding) if self.book.file else None

    def to_dict(self, only: Collection[Verdict] = ()) -> Json:
        counts = Counter(one.verdict for one in self.results)
        return {
            "format_version": FORMAT_VERSION,
            "verdict": self.verdict.value if self.verdict else "none",
            "file": self.book.file,
            "counts": {verdict.value: counts[verdict] for verdict in Verdict},
            "rules": [self._rule_json(rule) for rule in self.book.rules],
            "results": [one.to_dict() for one in self.results if not only or one.verdict in only],
            "warnings": list(self.warnings),
        }

    def of(self, rule: Rule) -> list[Result]:
        return [one for one in self.results if one.rule is rule]

    def _rule_json(self, rule: Rule) -> Json:
        return {
            "name": rule.name,
            "risk": rule.risk,
            "severity": rule.severity.value,
            "datasets": len({one.dataset for one in self.of(rule)} - {None}),
            "verdict": worst(self.of(rule)).value,
            "place": place_json(rule.file, rule.line),
        }


def worst(results: Iterable[Result]) -> Verdict:
    return min((one.verdict for one in results), key=list(Verdict).index, default=Verdict.PASS)


def judge(graph: Graph, book: Rulebook, only: Collection[DatasetRef] | None = None) -> Judgement:
    tags = Tags(graph, book)
    results = sorted(_Judge(tags, only).results(), key=lambda one: list(Verdict).index(one.verdict))
    return Judgement(book, results, tags.warnings())


class _Judge:
    def __init__(self, tags: Tags, only: Collection[DatasetRef] | None) -> None:
        self._tags, self._graph, self._only = tags, tags.graph, only
        self._scopes = [
            (rule, [ref for ref in covered(tags, rule) if only is None or ref in only])
            for rule in tags.book.rules
        ]
        self._reached: dict[str, dict[DatasetRef, list[Place]]] = {}

    def results(self) -> Iterator[Result]:
        for rule, refs in self._scopes:
            chosen = set(selected(self._tags, rule))
            if self._only is None:
                yield from (Result(rule, "selection", None, fault) for fault in self._misses(rule, chosen))
                yield from (Result(rule, "selection", None, fault) for fault in self._lost_tags(rule))
                yield from self._strays(rule, refs)
            for ref in refs:
                dataset = self._tags.datasets[ref]
                for requirement, faults in self._tests(rule, dataset, chosen):
                    for fault in list(faults) or [Fault("met", Verdict.PASS)]:
                        yield Result(rule, requirement, ref, fault, dataset.owners)

    def _misses(self, rule: Rule, chosen: Collection[DatasetRef]) -> Iterator[Fault]:
        """A renamed report must not slip out of its rule unnoticed."""
        everything = self._tags.datasets.values()
        lost = [name for name in rule.datasets if not any(map(Patterns([name]).cover, everything))]
        messages = [f"`{name}` names nothing in the graph" for name in lost]
        messages += [f"nothing is tagged {tag}" for tag in rule.tagged if not self._tags.columns(tag)]
        for message in messages or ([] if chosen else ["it selects nothing in the graph"]):
            yield Fault(message, Verdict.UNKNOWN, None, (), rule.file, rule.line, frozenset([message]))

    def _lost_tags(self, rule: Rule) -> Iterator[Fault]:
        """Nor must a renamed column slip out of its tag. The line that states the tag may move."""
        tags = dict.fromkeys((*rule.forbid, *rule.tagged))
        for message in (message for tag in tags for message in self._tags.lost(tag)):
            causes = frozenset([message.partition("`")[2]])
            yield Fault(message, Verdict.UNKNOWN, None, (), rule.file, rule.line, causes)

    def _strays(self, rule: Rule, refs: Collection[DatasetRef]) -> Iterator[Result]:
        """Code whose target is not known is in no dataset's lineage, and yet may write to any."""
        if not rule.forbid and Requirement.LINEAGE not in rule.require:
            return
        strays = StrayWriters(self._graph, upstream_of(self._graph, refs))
        found = [("lineage", one) for one in strays.naming() if Requirement.LINEAGE in rule.require]
        found += [("forbid", one) for tag in rule.forbid for one in strays.reading(self._places(tag))]
        for requirement, one in dict.fromkeys(found):
            causes = frozenset([one.job or one.file])
            fault = Fault(one.message, Verdict.UNKNOWN, None, (), one.file, one.line, causes)
            yield Result(rule, requirement, None, fault)

    def _tests(
        self, rule: Rule, dataset: Dataset, chosen: Collection[DatasetRef]
    ) -> Iterator[tuple[str, Iterable[Fault]]]:
        for requirement in rule.require:
            if requirement is not Requirement.SIGN_OFF or dataset.ref in chosen:
                yield requirement.value, self._required(requirement, dataset)
        if rule.naming:
            yield "naming", _misnamed(rule.naming, [re.split(r"[./]", dataset.ref.name)[-1]])
        if rule.column_naming:
            names = [field.name for field in dataset.fields]
            yield "column_naming", _misnamed(rule.column_naming, names) if names else [_NO_COLUMNS]
        if rule.forbid:
            yield "forbid", (fault for tag in rule.forbid for fault in self._forbidden(rule, tag, dataset))
        if rule.may_read is not None and dataset.ref in chosen:
            yield "may_read", self._reads(Patterns(rule.may_read), dataset, chosen)

    def _required(self, requirement: Requirement, dataset: Dataset) -> Iterator[Fault]:
        if requirement in (Requirement.LINEAGE, Requirement.KNOWN_ORIGINS):
            yield from self._blind(requirement, dataset)
        elif requirement is Requirement.OWNER and not dataset.owners:
            yield Fault("it has no owner")
        elif requirement is Requirement.DESCRIPTION and not (dataset.description or "").strip():
            yield Fault("it has no description")
        elif requirement is Requirement.COLUMN_DESCRIPTIONS:
            columns = [ColumnRef(dataset.ref, field.name) for field in dataset.fields]
            described = column_descriptions(self._graph, columns)
            if bare := [ref.column or "" for ref in columns if ref not in described]:
                yield Fault(f"no description for {listed(bare)}", causes=frozenset(bare))
            yield from [] if columns else [_NO_COLUMNS]
        elif requirement is Requirement.SIGN_OFF:
            found = standing(self._graph, self._tags.book, dataset.ref)
            if found.last is None:
                yield Fault("nobody has signed off its lineage")
            elif found.state is State.LAPSED:
                signed = f"the sign-off by {found.last.by} of {found.last.at:%Y-%m-%d}"
                yield Fault(f"{signed} has lapsed: {listed(found.changed) or 'its lineage'} changed")

    @cached_property
    def _spots(self) -> Spots:
        refs = upstream_of(self._graph, (ref for _, refs in self._scopes for ref in refs))
        return Spots(self._graph, self._tags.book, refs)

    def _blind(self, requirement: Requirement, dataset: Dataset) -> Iterator[Fault]:
        behind = self._spots.behind(dataset.ref, IN_LINEAGE)
        spots = [spot for spot in behind if _fails(spot, requirement, dataset.ref)]
        if spots:
            first = min(spots, key=lambda spot: spot.dataset != dataset.ref)
            where = first.dataset.name + (f" ({listed(first.columns)})" if first.columns else "")
            more = f"; and {len(spots) - 1:,} more in `lineage gaps`" if spots[1:] else ""
            causes = frozenset((s.kind, s.dataset.name, c) for s in spots for c in s.columns or (None,))
            yield Fault(f"{where}: {first.message}{more}", file=first.file, line=first.line, causes=causes)
        elif requirement is Requirement.LINEAGE:
            bit = self._spots.mask_of([dataset.ref])
            for message in [spot.message for spot in self._disputes if self._spots.mask(spot) & bit][:1]:
                yield Fault(message, Verdict.UNKNOWN)

    @cached_property
    def _disputes(self) -> list[Spot]:
        return [
            Spot(SpotKind.INFERRED, one.dataset, disputed(one), (one.column,) if one.column else ())
            for one in disputes(self._graph, self._spots.datasets)
            if one.dataset
        ]

    def _places(self, tag: str) -> dict[DatasetRef, list[Place]]:
        if tag not in self._reached:
            self._reached[tag] = defaultdict(list)
            for place in reach_of(self._tags, tag).places:
                self._reached[tag][place.column.dataset].append(place)
        return self._reached[tag]

    def _forbidden(self, rule: Rule, tag: str, dataset: Dataset) -> Iterator[Fault]:
        if not self._places(tag):
            yield Fault(f"nothing is tagged {tag}, so where it goes cannot be told", Verdict.UNKNOWN)
            return
        by_column: defaultdict[str | None, list[Place]] = defaultdict(list)
        for place in self._reached[tag].get(dataset.ref, ()):
            if place.form is Form.PLAIN or not rule.allow_pseudonymous:
                by_column[place.column.column].append(place)
        yield from (_holding(tag, column, places) for column, places in by_column.items())
        if not by_column:
            yield from self._unseen(tag, dataset)

    def _unseen(self, tag: str, dataset: Dataset) -> Iterator[Fault]:
        """The ways in that no tag can be followed along."""
        if self._is_unexplained(dataset):
            yield Fault(f"nothing is known to write it, so it may hold {tag}", Verdict.UNKNOWN)
        for writer in self._spots.writers[dataset.ref]:
            doubts = [gap.message for gap in writer.gaps if not gap.sources and gap.kind in _CALLS_OUT]
            # A pipeline types these names, and one that is short or mistyped joins no table.
            named = (self._tags.datasets[ref] for ref in writer.inputs if dataset.kind in AI_KINDS)
            doubts += [
                f"nothing is known of {one.ref.name}, which it reads"
                for one in named
                if is_table(one.ref) and not one.complete and self._is_unexplained(one)
            ]
            doubts += missing_columns(self._tags.datasets, writer) if dataset.kind in AI_KINDS else []
            if doubts:
                message = f"it may hold {tag}: {doubts[0]}"
                yield Fault(message, Verdict.UNKNOWN, None, (), writer.file, writer.line)

    def _is_unexplained(self, dataset: Dataset) -> bool:
        return not self._spots.writers[dataset.ref] and not self._spots.is_origin(dataset)

    def _reads(self, allowed: Patterns, dataset: Dataset, peers: Collection[DatasetRef]) -> Iterator[Fault]:
        """Those that the rule selects may read each other: an agent its index."""
        if self._is_unexplained(dataset):
            yield Fault("what it reads is not known", Verdict.UNKNOWN)
        for writer in self._spots.writers[dataset.ref]:
            base = Fault("", file=writer.file, line=writer.line)
            for source in writer.inputs:
                if source not in peers and not allowed.cover(self._tags.datasets[source]):
                    yield base._replace(
                        message=f"it reads {source.name}, which the rule does not list",
                        route=(ColumnRef(source), ColumnRef(dataset.ref)),
                        causes=frozenset([source.name]),
                    )
            blind = [gap.message for gap in writer.gaps if not gap.sources or gap.kind in _HIDES_INPUTS]
            blind += ["its lineage is a guess that nobody has accepted"] * (writer.basis is Basis.INFERRED)
            if blind:
                yield base._replace(message=f"it may read more: {blind[0]}", verdict=Verdict.UNKNOWN)


_NO_COLUMNS = Fault("its columns are not known", Verdict.UNKNOWN)
_HIDES_INPUTS = (GapKind.DYNAMIC_SQL, GapKind.OPAQUE_CODE, GapKind.UNPARSED, GapKind.LIMIT)
_CALLS_OUT = (GapKind.UNSUPPORTED, GapKind.OPAQUE_CODE)
"""What such code calls may read a table that the code itself never names."""


def _fails(spot: Spot, requirement: Requirement, subject: DatasetRef) -> bool:
    """Every chain begins somewhere. But a column that nothing writes, amid written ones, is a hole in it."""
    hole = spot.kind is SpotKind.UNKNOWN_ORIGIN and (spot.dataset == subject or bool(spot.columns))
    return spot.kind.requirement is requirement or hole


def _holding(tag: str, column: str | None, places: Sequence[Place]) -> Fault:
    first = min(places, key=lambda place: (not place.certain, place.form is not Form.PLAIN))
    what = f"{'pseudonymous ' * (first.form is Form.PSEUDONYMOUS)}{tag} from {first.source}"
    causes = frozenset((tag, str(place.source) if place.certain else "", place.form) for place in places)
    fault = Fault(f"it holds {what}", Verdict.FAIL, column, first.route, first.file, first.line, causes)
    if first.certain:
        return fault
    return fault._replace(message=f"it may hold {what}: {first.doubt}", verdict=Verdict.UNKNOWN)


def _misnamed(pattern: str, names: Sequence[str]) -> Iterator[Fault]:
    if wrong := [name for name in names if not re.fullmatch(pattern, name)]:
        yield Fault(f"{listed(wrong)} must match {pattern}", causes=frozenset(wrong))
