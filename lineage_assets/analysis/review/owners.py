"""Datasets for which two places name different owners."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import Survey, listed
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulings import review_id

_FILLERS = frozenset(("team", "group", "squad", "owners"))


class _Side(NamedTuple):
    owners: tuple[str, ...]
    source: str


def owner_items(survey: Survey) -> Iterator[Item]:
    """One question for all the datasets that have the same conflict."""
    conflicts: defaultdict[tuple[tuple[str, ...], ...], list[DatasetRef]] = defaultdict(list)
    for ref in survey.datasets:
        sides = _sides(survey, ref)
        keys = [set(map(_key, side.owners)) for side in sides]
        if any(one.isdisjoint(other) for one in keys for other in keys):
            conflicts[tuple(sorted({side.owners for side in sides}))].append(ref)
    for rivals, refs in conflicts.items():
        yield _item(survey, rivals, refs)


def _sides(survey: Survey, ref: DatasetRef) -> list[_Side]:
    """Owners that were only filled in for want of any others take no side. The writer's come first."""
    writing = {writer.source for writer in survey.graph.writers([ref])}
    declared, by_file = [], []
    for source, dataset in sorted(survey.described[ref], key=lambda said: said[0] not in writing):
        properties = dict(dataset.properties)
        if dataset.owners and "owners_from" not in properties:
            declared.append(_Side(tuple(sorted(dataset.owners)), source))
        if named := properties.get("code_owners"):
            by_file.append(_Side(tuple(sorted(named.split())), f"CODEOWNERS of {source}"))
    return list(dict.fromkeys(declared + by_file)) if declared else []


def _item(survey: Survey, rivals: Sequence[tuple[str, ...]], refs: Sequence[DatasetRef]) -> Item:
    sides = _sides(survey, refs[0])
    evidence = [Evidence(f"{side.source} names {', '.join(side.owners)}") for side in sides]
    best, why = sides[0], "it is declared nearest to the code"
    if likely := dict(survey.datasets[refs[0]].properties).get("likely_owner"):
        evidence.append(Evidence(f"{likely} made most of the changes to {survey.label(refs[0])}"))
        if backed := [side for side in sides if _key(likely) in map(_key, side.owners)]:
            best, why = backed[0], "the git history agrees"
    choices = tuple(dict.fromkeys(", ".join(side.owners) for side in (best, *sides)))
    return Item(
        review_id(Kind.OWNER.value, rivals),
        Kind.OWNER,
        f"Sources disagree on who owns {listed([survey.label(ref) for ref in refs])}",
        tuple(evidence),
        f"Accept to make it {choices[0]}, since {why}, or choose with --as. Reject to keep them all.",
        tuple(refs),
        choices=choices,
        choice=choices[0],
    )


def _key(owner: str) -> str:
    """`team:finance`, `@acme/finance-team` and `finance@acme.example` are one owner."""
    name = re.split(r"[:/]", owner.lower().lstrip("@").partition("@")[0])[-1]
    words = re.findall(r"[^\W_]+", name)
    return "".join(word for word in words if word not in _FILLERS) or name
