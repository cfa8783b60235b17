"""What Claude read in documents and scripts, held against the code and git."""

from collections.abc import Iterator
from datetime import date, timedelta

from lineage_assets.analysis.review.contracts import code_alone, unused_by_code
from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import Survey, by, listed, quoted
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.findings import Finding, Topic
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.rulings import review_id

# A change is often written down some days before or after it is merged.
_SAME_CHANGE = timedelta(days=7)
_WORDS = {Topic.SLA: "SLA", Topic.LAST_CHANGE: "last change"}


def finding_items(survey: Survey) -> Iterator[Item]:
    """Owners are left to `owner_items`."""
    flows = [one for one in survey.findings if one.topic is Topic.FLOW and one.in_document]
    if flows:
        code = code_alone(survey)
        yield from filter(None, (_flow(survey, code, one) for one in flows))
    for one in survey.findings:
        if one.topic in _WORDS and (item := _fact(survey, one, survey.datasets[one.target.dataset])):
            yield item


def fact_id(survey: Survey, finding: Finding) -> str:
    name = survey.label(finding.target.dataset).lower()
    return review_id(Kind.INFERRED_FACT.value, name, finding.topic.value, finding.text.lower())


def last_changed(dataset: Dataset) -> date | None:
    """When git last saw the file that writes it change."""
    moment = dict(dataset.properties).get("last_changed")
    return date.fromisoformat(moment[:10]) if moment else None


def _flow(survey: Survey, code: MemoryGraph, finding: Finding) -> Item | None:
    target, source = finding.target, finding.source
    if source is None or not unused_by_code(survey, code, source, target):
        return None
    evidence = []
    for writer in code.writers([target.dataset]):
        into = [edge for edge in writer.edges if (edge.column or "").lower() == (target.column or "").lower()]
        used = {str(edge.source) for edge in into} if target.column else {ref.name for ref in writer.inputs}
        line = min((edge.line for edge in into if edge.line), default=writer.line)
        evidence.append(
            Evidence(f"{by(writer)} uses {listed(sorted(used)) or 'no input'}", writer.file, line)
        )
    summary = f"{finding.file} says that {target} comes from {source}, but the code does not use it"
    return _conflict(survey, finding, summary, evidence, "Trust the code, which is what runs")


def _fact(survey: Survey, finding: Finding, dataset: Dataset) -> Item | None:
    says = (
        f"{finding.file} gives {finding.text} as the {_WORDS[finding.topic]} of {survey.label(dataset.ref)}"
    )
    if finding.topic is Topic.SLA and dataset.max_age and finding.max_age:
        if dataset.max_age == finding.max_age:
            return None
        declared = f"{dataset.max_age / timedelta(hours=1):g} hours"
        trust = "Trust the code, since its SLA is the one that is checked"
        return _conflict(survey, finding, f"{says}, but the code declares {declared}", [], trust)
    if finding.topic is Topic.LAST_CHANGE and (changed := last_changed(dataset)) and finding.day:
        if abs(changed - finding.day) <= _SAME_CHANGE:
            return None
        commit = Evidence(f"commit {dict(dataset.properties).get('last_commit', '')[:10]} changed its code")
        trust = "Trust git, which records every change to the code"
        return _conflict(survey, finding, f"{says}, but git gives {changed}", [commit], trust)
    sets = "set its freshness SLA" if finding.max_age else "keep it as a property of the dataset"
    return Item(
        fact_id(survey, finding),
        Kind.INFERRED_FACT,
        f"Inferred: {says}",
        tuple(quoted(finding)),
        f"Accept to {sets}. Nothing in the code or git says the same, or otherwise.",
        (dataset.ref,),
    )


def _conflict(survey: Survey, finding: Finding, summary: str, evidence: list[Evidence], trust: str) -> Item:
    ref = finding.target.dataset
    changed, written = last_changed(survey.datasets[ref]), finding.file_changed
    older = f" It changed on {changed}, and the file on {written}." if changed and written else ""
    return Item(
        review_id(Kind.DOCUMENT.value, summary),
        Kind.DOCUMENT,
        summary,
        (*quoted(finding), *evidence),
        f"{trust}.{older} Correct {finding.file}, unless Claude misread it.",
        (ref,),
    )
