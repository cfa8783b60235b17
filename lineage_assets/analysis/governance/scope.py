"""Which datasets a rule covers."""

from lineage_assets.analysis.governance.patterns import Patterns
from lineage_assets.analysis.governance.spots import upstream_of
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.model.dataset import AI_KINDS
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulebook import Requirement, Rule

AI = "ai"
"""Stands for all the kinds of AI system."""


def selected(tags: Tags, rule: Rule) -> list[DatasetRef]:
    """Those that fit one entry of each list that the rule gives."""
    names, excepted = Patterns(rule.datasets), Patterns(rule.excepted)
    kinds = {*rule.kinds, *(AI_KINDS if AI in rule.kinds else ())}
    tagged = tags.on_datasets(rule.tagged)
    return [
        ref
        for ref, dataset in tags.datasets.items()
        if (not rule.datasets or names.cover(dataset))
        and (not kinds or dataset.kind in kinds)
        and (not rule.tagged or ref in tagged)
        and not excepted.cover(dataset)
    ]


def covered(tags: Tags, rule: Rule) -> list[DatasetRef]:
    chosen = selected(tags, rule)
    if not rule.upstream:
        return chosen
    excepted = Patterns(rule.excepted)
    return [ref for ref in upstream_of(tags.graph, chosen) if not excepted.cover(tags.datasets[ref])]


def to_be_signed(tags: Tags) -> set[DatasetRef]:
    """A sign-off covers all that is upstream, so only what a rule selects needs one."""
    rules = (rule for rule in tags.book.rules if Requirement.SIGN_OFF in rule.require)
    return {ref for rule in rules for ref in selected(tags, rule)}
