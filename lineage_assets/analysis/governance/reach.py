"""Every place that a tagged field's value reaches, or may reach."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from lineage_assets.analysis.affected import Affected, Effect
from lineage_assets.analysis.blind import BlindSpots, consumer_name
from lineage_assets.analysis.governance.disputes import disputed, folded
from lineage_assets.analysis.governance.masking import Masking, Passage
from lineage_assets.analysis.governance.tags import Tagged, Tags
from lineage_assets.analysis.paging import Paged, paged_by
from lineage_assets.analysis.shapes import WHOLE, place_json
from lineage_assets.analysis.spread import behind, hidden_users, overlaps, through
from lineage_assets.model.definition import EdgeKind
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Disagreement, Graph, Link, PlacedGap
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import PII, Rulebook
from lineage_assets.model.rulings import doubted

_STOPS = {
    Passage.COUNTED: "it is only counted",
    Passage.ACCEPTED_FUNCTION: "it passes through a function that the policy accepts as masking",
    Passage.ACCEPTED_COLUMN: "the policy accepts this column as masked",
}
_IF_THERE = "is tagged if it exists, and the table's columns are not known"


class Form(StrEnum):
    PLAIN = "plain"
    PSEUDONYMOUS = "pseudonymous"


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    column: ColumnRef
    """With no column, anywhere in the dataset."""
    source: ColumnRef
    form: Form = Form.PLAIN
    certain: bool = True
    """False behind a gap, a table-level hop or a guess."""
    before: "Place | None" = field(default=None, repr=False)
    reason: str = "is tagged"
    job: str | None = None
    file: str | None = None
    line: int | None = None

    @property
    def route(self) -> list[ColumnRef]:
        """A shortest one, from the source."""
        return [place.column for place in self._steps()]

    @property
    def doubt(self) -> str:
        """Why it is not certain: the first step that is not."""
        return next((f"{step.column} {step.reason}" for step in self._steps() if not step.certain), "")

    def _steps(self) -> list["Place"]:
        steps = [self]
        while steps[-1].before:
            steps.append(steps[-1].before)
        return steps[::-1]


class Stop(NamedTuple):
    column: ColumnRef
    source: ColumnRef
    via: ColumnRef
    reason: str

    def to_dict(self) -> Json:
        refs = {"source": column_json(self.source), "via": column_json(self.via)}
        return {**column_json(self.column), **refs, "reason": self.reason}


@dataclass(frozen=True)
class TagReach:
    tag: str
    tagged: Sequence[Tagged]
    places: Sequence[Place]
    """The certain ones by source, nearest first, and then the others."""
    stops: Sequence[Stop]
    tags: Tags
    warnings: Sequence[str] = ()

    @property
    def complete(self) -> bool:
        """If nothing is tagged, or a tag has lost its column, an empty list proves nothing."""
        is_sure = all(place.certain for place in self.places)
        return bool(self.tagged) and is_sure and not self.tags.lost(self.tag)

    def owners(self, ref: DatasetRef) -> tuple[str, ...]:
        return self.tags.datasets[ref].owners if ref in self.tags.datasets else ()

    def pages(self) -> Paged:
        return paged_by(self.to_dict, tagged=self.tagged, places=self.places, stops=self.stops)

    def to_dict(self, window: slice = WHOLE) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "tag": self.tag,
            "complete": self.complete,
            "tagged": [one.to_dict() for one in self.tagged[window]],
            "places": [self._place_json(place) for place in self.places[window]],
            "stops": [stop.to_dict() for stop in self.stops[window]],
            "warnings": list(self.warnings),
        }

    def _place_json(self, place: Place) -> Json:
        dataset = self.tags.datasets.get(place.column.dataset)
        return {
            **column_json(place.column),
            "source": column_json(place.source),
            "certain": place.certain,
            "form": place.form.value,
            "route": [column_json(ref) for ref in place.route],
            "reason": place.reason,
            "kind": dataset.kind.value if dataset else "query",
            "owners": list(self.owners(place.column.dataset)),
            "job": place.job,
            "place": place_json(place.file, place.line),
        }


def tag_reach(graph: Graph, book: Rulebook, tag: str = PII, start: ColumnRef | None = None) -> TagReach:
    """With `start`, only from that column, or from the tagged columns of that dataset."""
    return reach_of(Tags(graph, book), tag, start)


def reach_of(tags: Tags, tag: str, start: ColumnRef | None = None) -> TagReach:
    tagged, warnings = tags.columns(tag), tags.warnings()
    if start is not None:
        asked = [one for one in tagged if start.column in (None, one.column.column)]
        tagged = [one for one in asked if one.column.dataset == start.dataset]
        if not tagged and start.column:
            tagged = [Tagged(start, "this question only")]
    if not tagged:
        known = ", ".join(tags.names()[:20]) or "none"
        where = f"No column of {start}" if start else "Nothing"
        warnings.append(f"{where} is tagged {tag}, so there is nothing to follow. The tags in use: {known}.")
    found = _Walk(tags).run([one.column for one in tagged], () if start else tags.possible(tag))
    return TagReach(tag, tagged, *found, tags, warnings)


def reach_from(graph: Graph, book: Rulebook, columns: Sequence[ColumnRef]) -> tuple[list[Place], list[Stop]]:
    return _Walk(Tags(graph, book)).run(columns)


class _Walk:
    """What is certain is followed for each source. What lies behind a gap is listed once, under the nearest.

    One gap may hide any number of sources, so listing it under each would bury the rest.
    """

    def __init__(self, tags: Tags) -> None:
        self._graph, self._datasets = tags.graph, tags.datasets
        self._masking = Masking(tags.graph, tags.book, tags.datasets)
        self._blind = BlindSpots(tags.graph)
        self._disputes: defaultdict[object, list[Disagreement]] = defaultdict(list)
        for one in tags.graph.disagreements():
            for key in {*map(folded, one.other_inputs)} - {*map(folded, one.inputs)} if one.column else ():
                self._disputes[key].append(one)
        self._out: dict[ColumnRef, list[tuple[Link, Passage]]] = {}
        self._stops: dict[tuple[ColumnRef, ColumnRef], Stop] = {}
        self._seen: set[tuple[ColumnRef | None, ColumnRef, Form]] = set()
        self._doubts: dict[Form, list[Place]] = {form: [] for form in Form}

    def run(
        self, starts: Sequence[ColumnRef], possible: Sequence[ColumnRef] = ()
    ) -> tuple[list[Place], list[Stop]]:
        self._doubts[Form.PLAIN] += [Place(ref, ref, certain=False, reason=_IF_THERE) for ref in possible]
        self._doubts[Form.PLAIN] += [Place(ref, ref) for ref in starts if ref.column is None]
        sure = self._spread([Place(ref, ref) for ref in starts if ref.column], by_source=True)
        plain = {(place.source, place.column) for place in sure if place.form is Form.PLAIN}
        sure = [p for p in sure if p.form is Form.PLAIN or (p.source, p.column) not in plain]
        self._seen = {(None, place.column, place.form) for place in sure}
        unsure = [place for form in Form for place in self._possible(sure, form)]
        wholes = {(p.column.dataset, p.form) for p in unsure if p.column.column is None}
        unsure = [p for p in unsure if p.column.column is None or (p.column.dataset, p.form) not in wholes]
        stops = [stop for key, stop in self._stops.items() if key not in plain]
        return [*sorted(sure, key=lambda place: place.source.sort_key), *unsure], stops

    def _possible(self, sure: Sequence[Place], form: Form) -> list[Place]:
        found: list[Place] = []
        probed: set[DatasetRef] = set()
        fresh = [place for place in sure if place.form is form]
        while fresh or self._doubts[form]:
            doubts, self._doubts[form] = self._doubts[form], []
            fresh = self._spread([*doubts, *self._hidden(fresh, probed)], by_source=False)
            found += fresh
        return found

    def _spread(self, level: Sequence[Place], by_source: bool) -> list[Place]:
        found: list[Place] = []
        while level := [place for place in level if self._is_new(place, by_source)]:
            found += level
            self._load({ref for place in level for ref in self._holders(place)})
            before, level = level, []
            for place in before:
                for after in (*self._next(place), *self._disputed(place)):
                    now = after.certain if by_source else after.form is place.form
                    (level if now else self._doubts[after.form]).append(after)
        return found

    def _is_new(self, place: Place, by_source: bool) -> bool:
        source = place.source if by_source else None
        if not self._seen.isdisjoint((source, place.column, form) for form in (Form.PLAIN, place.form)):
            return False
        self._seen.add((source, place.column, place.form))
        return True

    def _holders(self, place: Place) -> list[ColumnRef]:
        ref = place.column
        if ref.column is not None:
            return [ref._replace(path=())]
        fields = self._datasets[ref.dataset].fields if ref.dataset in self._datasets else ()
        return [ColumnRef(ref.dataset, one.name) for one in fields]

    def _load(self, columns: Collection[ColumnRef]) -> None:
        new = [column for column in columns if column not in self._out]
        links = [link for link in self._graph.links_from(new) if link.edge.subtype.kind is EdgeKind.VALUE]
        logic = self._graph.logic({link.target for link in links})
        out: defaultdict[ColumnRef, list[tuple[Link, Passage]]] = defaultdict(list)
        for link in links:
            passage = self._masking.of(link, logic.get((link.target, link.job)))
            out[link.edge.source._replace(path=())].append((link, passage))
        self._out.update((column, out[column]) for column in new)

    def _next(self, place: Place) -> Iterator[Place]:
        for link, passage in (found for holder in self._holders(place) for found in self._out[holder]):
            if not overlaps(place.column.path, link.edge.source.path):
                continue
            step, target = through(link, Effect.CHANGES, place.column), link.target
            if passage in _STOPS:
                if place.certain:
                    stop = Stop(target, place.source, place.column, _STOPS[passage])
                    self._stops.setdefault((place.source, target), stop)
                continue
            form, reason = place.form, step.reason
            if passage is Passage.HASHED:
                form, reason = Form.PSEUDONYMOUS, f"hashes or obscures {link.edge.source}"
            if step.inferred:
                reason += ", by a guess that nobody has accepted"
            certain = place.certain and not step.inferred and target.column is not None
            ref = target._replace(path=link.edge.path)
            yield Place(ref, place.source, form, certain, place, reason, step.job, step.file, step.line)

    def _disputed(self, place: Place) -> Iterator[Place]:
        for holder in self._holders(place) if self._disputes else ():
            for one in self._disputes.get(folded(holder), ()):
                ref = ColumnRef(consumer_name(one.dataset, one.job, None), one.column)
                reason = f"is in dispute: {disputed(one)}"
                yield Place(ref, place.source, place.form, False, place, reason, one.job)

    def _hidden(self, reached: Sequence[Place], probed: set[DatasetRef]) -> Iterator[Place]:
        first: dict[DatasetRef, Place] = {}
        for place in reached:
            if place.column.dataset not in probed:
                first.setdefault(place.column.dataset, place)
        probed.update(first)
        refs = {ref: place.column for ref, place in first.items()}
        for item in (*hidden_users(self._graph, self._blind, refs), *self._beside_guesses(refs)):
            via = first[item.via.dataset]
            reason = item.reason if item.reason.startswith("uses ") else f"has a gap ({item.reason})"
            yield Place(item.ref, via.source, via.form, False, via, reason, item.job, item.file, item.line)

    def _beside_guesses(self, first: dict[DatasetRef, ColumnRef]) -> Iterator[Affected]:
        """If a column's source is only guessed, it may as well be any other input."""
        for reader in self._graph.readers(first):
            for gap in doubted(reader).gaps[len(reader.gaps) :]:
                via = next(first[ref] for ref in gap.sources if ref in first)
                yield behind(PlacedGap(gap, reader.dataset, reader.job, reader.file), via)
