"""What a proposed change does to the policy's verdict. Faults that were there before do not count."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lineage_assets.analysis.governance.policy import Judgement, Result, Verdict, judge
from lineage_assets.analysis.governance.signoffs import differing, lineage_hash, signed
from lineage_assets.model.document import Json
from lineage_assets.model.graph import Graph
from lineage_assets.model.rulebook import Requirement, Rulebook


class Lapse(NamedTuple):
    dataset: str
    by: str
    changed: Sequence[str]


@dataclass(frozen=True)
class PolicyCheck:
    new: Judgement
    earlier: int
    """How many results did not pass before either."""
    lapses: Sequence[Lapse]
    edited: bool
    """The change edits the policy, or the tags."""

    def to_dict(self) -> Json:
        found = self.new.to_dict()
        return {
            **{key: found[key] for key in ("verdict", "file", "results")},
            "earlier": self.earlier,
            "lapses": [{**lapse._asdict(), "changed": list(lapse.changed)} for lapse in self.lapses],
            "edited": self.edited,
        }


def check_policy(base: Graph, before: Rulebook, head: Graph, after: Rulebook) -> PolicyCheck | None:
    """A change that deletes the policy is still held to it. None if neither side has one, or a sign-off."""
    edited = _terms(before) != _terms(after)
    after = after if after.file or not before.file else before
    if not after.file and not after.sign_offs:
        return None
    known: defaultdict[object, set[object]] = defaultdict(set)
    for result in _faults(base, before):
        known[_key(result)] |= _causes(result)
    faults = _faults(head, after)
    new = [result for result in faults if not _causes(result) <= known[_key(result)]]
    return PolicyCheck(Judgement(after, new), len(faults) - len(new), _lapses(base, head, after), edited)


def _faults(graph: Graph, book: Rulebook) -> list[Result]:
    """A sign-off is given after the merge, on the whole graph, so its lack cannot hold a change back."""
    results = judge(graph, book).results
    return [r for r in results if r.verdict is not Verdict.PASS and r.requirement != Requirement.SIGN_OFF]


def _key(result: Result) -> object:
    return result.rule.name, result.rule.severity, result.requirement, result.subject.lower()


def _causes(result: Result) -> set[object]:
    return {(result.verdict, cause) for cause in (None, *result.finding.causes)}


def _lapses(base: Graph, head: Graph, book: Rulebook) -> list[Lapse]:
    found = []
    for ref, (last, *_) in signed(base, book).items():
        changed = differing(lineage_hash(base, ref)[1], lineage_hash(head, ref)[1])
        if changed and not last.withdrawn:
            found.append(Lapse(ref.name, last.by, changed))
    return found


def _terms(book: Rulebook) -> Rulebook:
    """Without what only says where it stands."""
    rules = tuple(replace(rule, file=None, line=None) for rule in book.rules)
    tags = tuple(replace(tag, by="") for tag in book.tags)
    return replace(book, project="", file=book.file and "", tags=tags, rules=rules, sign_offs=())
