"""Columns that look like personal data, though nobody has tagged them. Only metadata is read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from lineage_assets.analysis.governance.reach import reach_of
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.words import words_of
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import EdgeKind, Subtype
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.names import ColumnRef, DatasetRef, is_location
from lineage_assets.model.rulebook import PII
from lineage_assets.model.rulings import review_id

_PERSON = "customer|user|employee|person|people|contact|patient|member|client|student|recipient|holder|guest"
_SIGNS = {
    "an email address": "e ?mail",
    "a phone number": "phone|telephone|tel|msisdn|fax|(mobile|cell) ?(number|phone)|^mobile$",
    "a person's name": f"(first|last|full|given|family|middle|maiden|sur|fore|nick|{_PERSON}) ?name|[fl]name",
    "a date of birth": "dob|birth ?(date|day)|date of birth",
    "a postal address": "street|address|post(al)? ?code$|zip( ?code)?$",
    "a device's address": "ip|ipv [46]|imei",
    "an official identifier": "ssn|social security|passport|national (id|insurance)|tax id"
    "|driv(er|ing) licen[cs]e",
    "a card or bank account": "iban|credit card|card number|bank account|sort code",
}
_SIGN = {what: re.compile(rf"\b(?:{words})\b") for what, words in _SIGNS.items()}
_ABOUT_IT = re.compile(
    r"^(is|has|number of|total) |"
    r"\b(count|flag|verified|valid|opt|optin|consent|type|status|statu|at|sent|rate|domain|template|campaign)\b"
    r"|(address|mail|phone) id$"
)
_HOLDS_PEOPLE = re.compile(rf"\b(?:{_PERSON})\b")
_DESCRIBED = re.compile(
    r"(?<!no )(?<!not )(?<!non-)\b(pii|personal data|personally identifi\w+)", re.IGNORECASE
)


class Suggestion(NamedTuple):
    column: ColumnRef
    name: str
    """A pattern for the column that is the same in every checkout."""
    reason: str

    @property
    def id(self) -> str:
        return review_id(Kind.LIKELY_PII.value, self.name.lower())

    def to_dict(self) -> Json:
        return {**column_json(self.column), "id": self.id, "reason": self.reason}

    def item(self) -> Item:
        return Item(
            self.id,
            Kind.LIKELY_PII,
            f"{self.name} looks like personal data, and is not tagged",
            (Evidence(f"{self.column}: {self.reason}"),),
            f"Accept to tag it {PII}, here and wherever its value goes.",
            (self.column.dataset,),
            name=self.name,
        )


@dataclass(frozen=True)
class TagSummary:
    counts: Sequence[tuple[str, int, int]]
    """Each tag, with how many columns and datasets carry it in their own right."""
    suggestions: Sequence[Suggestion]
    warnings: Sequence[str]

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "tags": [dict(zip(("tag", "columns", "datasets"), row, strict=True)) for row in self.counts],
            "suggestions": [one.to_dict() for one in self.suggestions],
            "warnings": list(self.warnings),
        }


def tag_summary(tags: Tags) -> TagSummary:
    carried = {tag: [one.column for one in tags.columns(tag)] for tag in tags.names()}
    counts = [
        (tag, sum(bool(ref.column) for ref in refs), len({ref.dataset for ref in refs}))
        for tag, refs in carried.items()
    ]
    rejected = set(tags.book.not_pii)
    return TagSummary(counts, [one for one in suggestions(tags) if one.id not in rejected], tags.warnings())


def suggestions(tags: Tags) -> list[Suggestion]:
    """Only the first of a line of copies, since a tag there covers the rest."""
    reach = reach_of(tags, PII)
    known = {place.column[:2] for place in reach.places if place.certain}
    known |= {stop.column[:2] for stop in reach.stops}
    reasons = {
        ColumnRef(ref, field.name): reason
        for ref, dataset in tags.datasets.items()
        for field in dataset.fields
        if (ref, field.name) not in known and (reason := personal_sign(dataset, field))
    }
    reasons |= {ref: why for ref, why in _copied(tags, reach.tagged) if ref[:2] not in known}
    fed: defaultdict[ColumnRef, set[ColumnRef]] = defaultdict(set)
    for link in tags.graph.links_into(list(reasons)):
        if link.edge.subtype.kind is EdgeKind.VALUE and link.edge.source[:2] != link.target[:2]:
            fed[link.target].add(link.edge.source._replace(path=()))
    covered = _downstream_of_firsts(fed, [ref for ref in reasons if fed[ref].isdisjoint(reasons)])
    firsts = sorted((ref for ref in reasons if ref not in covered), key=lambda ref: ref.sort_key)
    return [Suggestion(ref, f"{_portable(ref.dataset)}.{ref.column}", reasons[ref]) for ref in firsts]


def _downstream_of_firsts(fed: dict[ColumnRef, set[ColumnRef]], firsts: list[ColumnRef]) -> set[ColumnRef]:
    feeds: defaultdict[ColumnRef, list[ColumnRef]] = defaultdict(list)
    for target, sources in fed.items():
        for source in sources:
            feeds[source].append(target)
    covered: set[ColumnRef] = set()
    while firsts:
        fresh = set(feeds[firsts.pop()]) - covered
        covered |= fresh
        firsts += fresh
    return covered


def personal_sign(dataset: Dataset, field: Field) -> str | None:
    """What makes it look like personal data, if anything does."""
    if _DESCRIBED.search(field.description or ""):
        return "its description calls it personal data"
    words = " ".join(words_of(field.name))
    if _ABOUT_IT.search(words) or (field.type or "").lower().startswith("bool"):
        return None
    if words == "name" and _HOLDS_PEOPLE.search(" ".join(words_of(dataset.ref.name)[-2:])):
        return "it is the name in a dataset of people"
    return next((f"its name suggests {what}" for what, sign in _SIGN.items() if sign.search(words)), None)


def _copied(tags: Tags, tagged: Sequence[tuple[ColumnRef, str]]) -> Iterator[tuple[ColumnRef, str]]:
    """Tags only flow downstream, but what a tagged column copies holds the same values."""
    level = {ref: ref for ref, _ in tagged if ref.column}
    seen = set(level)
    while level:
        links, before, level = tags.graph.links_into(list(level)), level, {}
        for link in links:
            source = link.edge.source._replace(path=())
            if link.edge.subtype is Subtype.IDENTITY and source.column and source not in seen:
                seen.add(source)
                level[source] = before[link.target]
                yield source, f"{level[source]} is a copy of it, and is tagged"


def _portable(ref: DatasetRef) -> str:
    """A local file's folders differ between checkouts."""
    return "/".join(ref.name.split("/")[-2:]) if is_location(ref) and ref.namespace == "file" else ref.name
