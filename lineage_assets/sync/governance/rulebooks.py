"""A project's rulebook, as its files are now."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from lineage_assets.analysis.review.item import Kind
from lineage_assets.model.rulebook import PII, Rulebook, StatedTag
from lineage_assets.sync.config import file_in
from lineage_assets.sync.config.keys import TagOptions
from lineage_assets.sync.decisions import FILE_NAME, Answer, Decisions, load_decisions
from lineage_assets.sync.governance.policy_file import load_policy
from lineage_assets.sync.governance.signoff_file import load_sign_offs
from lineage_assets.sync.project import POLICY_FILES, SIGN_OFF_FILE, Project


def policy_in(folder: Path) -> Path | None:
    return file_in(folder, POLICY_FILES)


def load_rulebook(
    project: Project, decisions: Decisions | None = None, policy: Path | None = None
) -> Rulebook:
    """`policy` is read in place of the project's own. Raises LineageError if a file cannot be read."""
    decisions = decisions or load_decisions(project.decisions_file)
    policy = policy or policy_in(project.folder)
    suggested = [one for one in decisions.by_id.values() if one.kind is Kind.LIKELY_PII]
    accepted = [
        StatedTag(PII, one.name, FILE_NAME) for one in decisions.accepted(Kind.LIKELY_PII) if one.name
    ]
    return replace(
        load_policy(policy) if policy else Rulebook(),
        project=project.source,
        tags=(*_configured(project), *accepted),
        not_pii=tuple(one.id for one in suggested if one.decision is Answer.REJECTED),
        sign_offs=load_sign_offs(project.folder / SIGN_OFF_FILE),
    )


def _configured(project: Project) -> Iterator[StatedTag]:
    if project.config is not None:
        section = project.config.section(TagOptions)
        for tag, patterns in section.read().tags.items():
            place = f"{project.config.file.name}:{section.document.line(('tags', tag))}"
            yield from (StatedTag(tag, pattern, place) for pattern in patterns)
