"""Where a person's data may be: their rows where those can be found, and all else that it reaches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from lineage_assets.analysis.blind import BlindSpots
from lineage_assets.analysis.entity.search import Finding, Search
from lineage_assets.analysis.entity.steps import Makings
from lineage_assets.analysis.entity.upstream import Walk
from lineage_assets.analysis.governance.reach import reach_from, tag_reach
from lineage_assets.analysis.governance.suggestions import personal_sign
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.analysis.notes import Note, dataset_json, note_of, notes_json
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rows import Match, Rows
from lineage_assets.model.rulebook import PII, Rulebook

_NO_KEY = "it cannot be searched by key"
_NO_LINK = "no key of theirs leads there"

_Findings = dict[DatasetRef, Finding]


class State(StrEnum):
    FOUND = "found"
    NOT_SEARCHED = "not_searched"
    NONE = "none"


class Place(NamedTuple):
    dataset: Dataset
    state: State
    finding: Finding
    columns: Sequence[str] = ()
    """Those that their values flow into."""
    made_from: Sequence[DatasetRef] = ()
    """Its inputs among the other places."""

    @property
    def how(self) -> str:
        return "; ".join(filter(None, (self.finding.how, self.finding.problem)))

    def to_dict(self) -> Json:
        return {
            **dataset_json(self.dataset.ref),
            "kind": self.dataset.kind.value,
            "owners": list(self.dataset.owners),
            "state": self.state.value,
            "how": self.how,
            "via": self.finding.via and self.finding.via.name,
            "made_from": [ref.name for ref in self.made_from],
            "columns": list(self.columns),
            "certain": self.finding.certain and self.state is not State.NOT_SEARCHED,
            "rows": [dict(row) for row in self.finding.rows],
        }


@dataclass(frozen=True)
class Places:
    subject: ColumnRef
    key: str
    places: Sequence[Place]
    notes: Sequence[Note]

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": column_json(self.subject),
            "key": self.key,
            "places": [place.to_dict() for place in self.places],
            **notes_json(self.notes),
        }


def places(
    graph: Graph, book: Rulebook, rows: Rows, subject: ColumnRef, key: str, notes: Sequence[Note] = ()
) -> Places:
    makings = Makings(graph)
    walk, search = Walk(makings, rows), Search(makings, rows)
    first = walk.run(subject, key)
    search.run(subject.dataset, Match(subject.column or "", (key,)), first)
    findings = search.findings
    holding = [ref for ref, finding in findings.items() if finding.rows or finding.problem]
    _add_sources(makings, walk, holding, findings)
    reached = _add_reached(makings, book, holding, findings)
    _add_unlinked(makings, book, holding, findings)
    unkeyed = list(_reopen(makings, search))
    found = []
    for ref, finding in findings.items():
        inputs = dict.fromkeys(
            one for making in makings.writers(ref) for one in making.givers if one in findings
        )
        found.append(
            Place(makings.dataset(ref), _state(finding), finding, sorted(reached.get(ref, ())), list(inputs))
        )
    found.sort(key=lambda place: list(State).index(place.state))
    lost = map(Note, Tags(graph, book).lost(PII))
    gaps = [*notes, *walk.notes, *search.notes, *unkeyed, *_doubts(graph, found), *lost]
    return Places(subject, key, found, gaps)


def _add_sources(makings: Makings, walk: Walk, holding: Sequence[DatasetRef], findings: _Findings) -> None:
    for ref in holding:
        for source in (giver for making in makings.writers(ref) for giver in making.givers):
            if not (is_table(source) or makings.writers(source)):
                findings.setdefault(source, Finding(f"it is loaded into {ref.name}", ref, problem=_NO_KEY))
    for record in walk.records:
        for parent in record.parents if record.dataset in holding else ():
            if not (parent.certain or parent.joined):
                how = f"some of its rows may have gone into {record.dataset.name}"
                findings.setdefault(parent.record.dataset, Finding(how, record.dataset, problem=_NO_KEY))


def _add_reached(
    makings: Makings, book: Rulebook, holding: Sequence[DatasetRef], findings: _Findings
) -> dict[DatasetRef, set[str]]:
    """Gives the columns that their values flow into."""
    held = [ColumnRef(ref, field.name) for ref in holding for field in makings.dataset(ref).fields]
    reached: dict[DatasetRef, set[str]] = {}
    for place in reach_from(makings.graph, book, held)[0]:
        ref, column, _ = place.column
        if place.before and (source := place.before.column.dataset) != ref:
            reached.setdefault(ref, set()).update([column] if column else [])
            how = f"it {'is' if place.certain else 'may be'} made from {source.name}"
            findings.setdefault(ref, Finding(how, source, problem=_NO_KEY))
    return reached


def _add_unlinked(
    makings: Makings, book: Rulebook, holding: Sequence[DatasetRef], findings: _Findings
) -> None:
    """Tables of people to which no key leads: a mailing list that is joined by address, or to nothing."""
    places = [place for place in tag_reach(makings.graph, book).places if place.certain]
    personal = {place.column[:2] for place in places}
    for ref in holding:
        dataset = makings.dataset(ref)
        own = {f.name for f in dataset.fields if (ref, f.name) in personal or personal_sign(dataset, f)}
        for join in (join for making in makings.readers(ref) for join in making.meetings if join.here == ref):
            for pair in (pair for pair in join.pairs if pair.here in own):
                how = f"its {pair.there} is joined to {ref.name}.{pair.here}"
                findings.setdefault(join.there, Finding(how, ref, problem=_NO_KEY))
    for place in places:
        findings.setdefault(place.column.dataset, Finding("it holds personal data", None, problem=_NO_LINK))


def _reopen(makings: Makings, search: Search) -> Iterator[Note]:
    """To find no row under their key proves nothing where their values may arrive without it."""
    findings = search.findings
    unkeyed: set[DatasetRef] = set()
    queue = [ref for ref, finding in findings.items() if finding.rows or finding.problem]
    for source in queue:
        for making in makings.readers(source):
            target = making.definition.dataset
            is_hidden = any(source in (gap.sources or [source]) for gap in making.definition.gaps)
            if target is None or target not in findings or target in unkeyed:
                continue
            if source not in making.givers and not is_hidden:
                continue
            finding, is_mixed = findings[target], source in making.mixes or source in unkeyed or is_hidden
            if finding.rows and is_mixed:
                yield Note(f"Other rows of it may hold their values from {source.name}.", target)
            elif _state(finding) is State.NONE and (is_mixed or not search.brings_key(making, source)):
                finding.problem = f"no row has their key, but values from {source.name} may arrive without it"
            else:
                continue
            unkeyed.add(target)
            queue.append(target)


def _state(finding: Finding) -> State:
    return State.FOUND if finding.rows else State.NOT_SEARCHED if finding.problem else State.NONE


def _doubts(graph: Graph, found: Sequence[Place]) -> Iterator[Note]:
    refs = [place.dataset.ref for place in found if place.state is not State.NONE]
    if unsearched := sum(place.state is State.NOT_SEARCHED for place in found):
        yield Note(f"{unsearched} of the places could not be searched for this person's rows.")
    for place in found:
        if not place.finding.certain:
            yield Note("Its rows match by value only, and may be someone else's.", place.dataset.ref)
    yield from map(note_of, graph.gaps_after(refs))
    yield from (note_of(placed) for _, placed in BlindSpots(graph).over(refs))
