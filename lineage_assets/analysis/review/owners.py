"""Datasets for which two places name different owners."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_assets.analysis.review.findings import last_changed
from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import Survey, listed, quoted
from lineage_assets.model.canonical import OWNERS_FROM
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.findings import Finding, Topic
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
    yield from stated_owner_items(survey)


def stated_owner_items(survey: Survey) -> Iterator[Item]:
    """Owners that Claude read in a file. None is made an owner until a person accepts it."""
    for finding in survey.findings:
        if finding.topic is Topic.OWNER and (item := _stated(survey, finding)):
            yield item


def _stated(survey: Survey, finding: Finding) -> Item | None:
    dataset, stated = survey.datasets[finding.target.dataset], finding.text
    label, likely = survey.label(dataset.ref), dict(dataset.properties).get("likely_owner")
    if any(_is_named(owner, stated) for owner in dataset.owners):
        return None
    evidence, rival = quoted(finding), ", ".join(dataset.owners) or likely
    if dataset.owners:
        evidence.append(Evidence(f"{dict(dataset.properties).get(OWNERS_FROM, 'the code')} names {rival}"))
    if likely:
        evidence.append(Evidence(f"{likely} made most of the changes to {label}"))
    is_right, why = _is_to_be_trusted(finding, dataset, likely)
    if rival and (dataset.owners or not _is_named(rival, stated)):
        choices: tuple[str, ...] = (stated, rival) if is_right else (rival, stated)
        summary = f"{finding.file} names {stated} as the owner of {label}, but "
        summary += f"its owner is {rival}" if dataset.owners else f"the git history points to {rival}"
        suggestion = (
            f"Trust {choices[0]}, since {why}. Accept to make that the owner, or choose with --choice."
        )
    else:
        choices, summary = (stated,), f"Inferred: {stated} owns {label}"
        suggestion = f"Accept to make that the owner, since {why}."
    id_ = review_id(Kind.OWNER.value, label.lower(), _key(stated), dataset.owners)
    return Item(
        id_, Kind.OWNER, summary, tuple(evidence), suggestion, (dataset.ref,), None, choices, choices[0]
    )


def _is_to_be_trusted(finding: Finding, dataset: Dataset, likely: str | None) -> tuple[bool, str]:
    changed, written = last_changed(dataset), finding.file_changed
    if likely and _is_named(likely, finding.text):
        return True, "the git history agrees"
    if dataset.owners:
        return False, "it is declared nearest to the code"
    if not likely:
        return True, "nothing else names one"
    if changed and written and written >= changed:
        return True, f"the file ({written}) is no older than the last change to the code ({changed})"
    if changed and written:
        return False, f"the code changed on {changed}, after the file ({written})"
    return False, "git shows who works on it, and the file's age is unknown"


def _is_named(owner: str, text: str) -> bool:
    """Prose may give several owners at once, or a name with its address."""
    parts = re.split(r"[,;&()<>]|\band\b", text)
    return _key(owner) in {_key(re.sub(r"(?i)^the\s", "", part.strip())) for part in (text, *parts)}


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
        f"Accept to make it {choices[0]}, since {why}, or choose with --choice. Reject to keep them all.",
        tuple(refs),
        choices=choices,
        choice=choices[0],
    )


def _key(owner: str) -> str:
    """`team:finance`, `@acme/finance-team` and `finance@acme.example` are one owner."""
    name = re.split(r"[:/]", owner.lower().lstrip("@").partition("@")[0])[-1]
    words = re.findall(r"[^\W_]+", name)
    return "".join(word for word in words if word not in _FILLERS) or name
