"""Brings the store into line with a project's aliases, decisions and rules. What has left them is undone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from lineage_assets.analysis.review.findings import fact_id
from lineage_assets.analysis.review.item import Kind
from lineage_assets.analysis.review.owners import owner_items
from lineage_assets.analysis.review.survey import Survey
from lineage_assets.model.canonical import CHOSEN_OWNERS
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.report import Alias, Claim, Report, Ruling
from lineage_assets.model.rulings import Verdicts, guesses, whole_id
from lineage_assets.model.stated_names import aliases_for
from lineage_assets.store import mentions, scans
from lineage_assets.store.database import Store
from lineage_assets.store.history import standing_claims
from lineage_assets.store.record import record, retire, standing_units
from lineage_assets.sync.decisions import Decisions, load_decisions
from lineage_assets.sync.governance.rulebooks import load_rulebook
from lineage_assets.sync.project import Project


@dataclass(frozen=True, slots=True)
class Settled:
    aliases: Sequence[Alias] = ()
    warnings: Sequence[str] = ()


def settle(store: Store, project: Project) -> Settled:
    """Raises LineageError if the decisions cannot be read. Those applied before then stay."""
    with store.write() as connection:
        decisions = load_decisions(project.decisions_file)
        settled = joined_names(connection, project, decisions)
        at = scans.not_before_last(connection, project.source, datetime.now(UTC))
        reports = [Report(project.source, "names", at, Lineage(), aliases=tuple(settled.aliases))]
        if decisions.verdicts or decisions.accepted(Kind.OWNER, Kind.INFERRED_FACT):
            survey = survey_of(connection, project, settled.aliases)
            owners, rulings = tuple(_owners(survey, decisions)), tuple(_rulings(survey, decisions.verdicts))
            reports.append(Report(project.source, "owners", at, Lineage(datasets=owners)))
            facts = tuple(_facts(survey, decisions))
            reports.append(Report(project.source, "facts", at, Lineage(datasets=facts)))
            reports.append(Report(project.source, "guesses", at, Lineage(), rulings=rulings))
        kept = set()
        try:
            if not (book := load_rulebook(project, decisions)).is_empty:
                reports.append(Report(project.source, "rulebook", at, Lineage(), rulebooks=(book,)))
        except LineageError as error:
            kept.add("rulebook")
            warning = f"{error}\nThe tags, policy and sign-offs that were last recorded stay in force."
            settled = replace(settled, warnings=[*settled.warnings, warning])
        reports = [report for report in reports if report.statements]
        record(connection, reports)
        if gone := standing_units(connection, project.source) - kept - {report.unit for report in reports}:
            retire(connection, project.source, gone, at)
    return settled


def joined_names(connection: Connection, project: Project, decisions: Decisions) -> Settled:
    stated = decisions.names_after(project.stated_names())
    if not stated.namespaces and not stated.datasets:
        return Settled()
    reported = (found for found in mentions.standing(connection) if found.source != project.source)
    return Settled(*aliases_for(stated, reported))


def survey_of(connection: Connection, project: Project, aliases: Sequence[Alias]) -> Survey:
    """What the sources say, under these aliases, and with none of the project's other decisions."""
    claims = [claim for claim in standing_claims(connection) if claim.source != project.source]
    now = datetime.now(UTC)
    return Survey([*claims, *(Claim(alias, project.source, "names", now) for alias in aliases)])


def _owners(survey: Survey, decisions: Decisions) -> Iterator[Dataset]:
    chosen = {one.id: one.choice for one in decisions.accepted(Kind.OWNER)}
    for item in owner_items(survey):
        if choice := chosen.get(item.id):
            owners = tuple(filter(None, (owner.strip() for owner in choice.split(","))))
            for ref in item.datasets:
                yield Dataset(ref, DatasetKind.ASSET, owners=owners, properties=(CHOSEN_OWNERS,))


def _facts(survey: Survey, decisions: Decisions) -> Iterator[Dataset]:
    """An accepted fact stands while its file says so, and never in place of the code's own SLA."""
    accepted = {one.id for one in decisions.accepted(Kind.INFERRED_FACT)}
    for finding in survey.findings:
        if fact_id(survey, finding) in accepted:
            ref, stated = finding.target.dataset, ((finding.topic.value, finding.text),)
            max_age = None if survey.datasets[ref].max_age else finding.max_age
            yield Dataset(ref, DatasetKind.ASSET, max_age=max_age, properties=stated)


def _rulings(survey: Survey, verdicts: Verdicts) -> Iterator[Ruling]:
    for definition in survey.graph.definitions():
        ids = {*guesses(definition).values(), whole_id(definition, verdicts) or ""}
        if definition.dataset and (made := sorted(id_ for id_ in ids if id_ in verdicts)):
            yield Ruling(definition.dataset, tuple((id_, verdicts[id_]) for id_ in made))
