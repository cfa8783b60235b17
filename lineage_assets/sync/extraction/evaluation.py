"""Scores extraction on labelled files, through the same prompt and checks as a scan."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import field_validator

from lineage_assets.claude.client import Claude
from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.model import prose
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import EdgeKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.findings import Finding, Topic
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.options import Options, Texts
from lineage_assets.sync.config import read_yaml
from lineage_assets.sync.config.section import Section, described, without_nulls
from lineage_assets.sync.extraction.asking import Asking, united
from lineage_assets.sync.extraction.evidence import checked
from lineage_assets.sync.extraction.known import Known, ref_of
from lineage_assets.sync.extraction.outcome import Extraction, Unread, planned
from lineage_assets.sync.extraction.packing import packed, pieces_of
from lineage_assets.sync.extraction.passages import Passage, Why, to_send
from lineage_assets.sync.extraction.prompt import prefix_for

CASES = Path(__file__).with_name("cases.yaml")
PARTS = ("tables", "columns", "facts")
_FACTS = (Topic.OWNER, Topic.SLA, Topic.LAST_CHANGE)
_Claim = tuple[str, ...]


class Case(Options):
    file: str
    text: str
    tables: Texts = ()
    columns: Texts = ()
    facts: Texts = ()

    @field_validator("tables", "columns")
    @classmethod
    def _are_flows(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if any(label.count(" -> ") != 1 for label in labels):
            raise ValueError("write each as SOURCE -> TARGET")
        return labels

    @field_validator("facts")
    @classmethod
    def _are_facts(cls, labels: tuple[str, ...]) -> tuple[str, ...]:
        if any(len(words) < 3 or words[1] not in _FACTS for words in map(str.split, labels)):
            raise ValueError("write each as a table, then owner, sla or last_change, then the value")
        return labels


class Cases(Options):
    schemas: dict[str, Texts] = {}  # noqa: RUF012
    cases: tuple[Case, ...]


@dataclass(slots=True)
class Score:
    right: int = 0
    wrong: list[tuple[str, str]] = field(default_factory=list)
    missed: list[tuple[str, str]] = field(default_factory=list)
    """Each is a file and a claim."""

    @property
    def precision(self) -> float | None:
        return self.right / (self.right + len(self.wrong)) if self.right or self.wrong else None

    @property
    def recall(self) -> float | None:
        return self.right / (self.right + len(self.missed)) if self.right or self.missed else None


class _Unkept:
    """An evaluation measures the model as it is today, so it keeps no answer."""

    def get(self, keys: Sequence[str]) -> Mapping[str, str]:
        return {}

    def put(self, found: Mapping[str, str], /) -> None:
        pass


def load_cases(file: Path) -> Cases:
    document = read_yaml(file)
    if problems := list(Section(document, (), Cases, document.value).misfits()):
        raise LineageError(described(document, problems))
    return Cases.model_validate(without_nulls(document.value))


def evaluate(cases: Cases, options: ClaudeOptions, dry_run: bool) -> tuple[Extraction, dict[str, Score]]:
    """A file that got no answer counts as one in which all was missed."""
    datasets = (
        Dataset(DatasetRef(n), fields=tuple(map(Field, c)), complete=True) for n, c in cases.schemas.items()
    )
    known = Known(MemoryGraph.of(Lineage(datasets=tuple(datasets))))
    passages = [_passage(case, known) for case in cases.cases]
    pieces = [pieces_of(passage, options) for passage in passages]
    with Claude(options.model_copy(update={"enabled": not dry_run})) as claude:
        asking, done = Asking(claude, _Unkept()), Extraction(claude.meter, dry_run, files=len(passages))
        due = asking.unanswered([piece for some in pieces for piece in some])
        requests, prefix = packed(due, known), prefix_for(due, known, options.conventions)
        if dry_run:
            done.requests = list(planned(requests, prefix, options))
            return done, {}
        asking.ask(requests, prefix, batched=False)
    scores = {part: Score() for part in PARTS}
    for case, passage, some in zip(cases.cases, passages, pieces, strict=True):
        if error := next((asking.failures[one.key] for one in some if one.key in asking.failures), None):
            done.unread.append(Unread(case.file, error.reason.value, str(error)))
        proven = checked(united([] if error else [asking.claims[one.key] for one in some]), passage, known)
        done.dropped += proven.dropped
        for part, found, wanted in zip(PARTS, _found(proven.findings), _wanted(case), strict=True):
            _add(scores[part], case.file, found, wanted, _same_fact if part == "facts" else _same_flow)
    return done, scores


def _passage(case: Case, known: Known) -> Passage:
    is_document = Path(case.file).suffix.lower() in prose.SUFFIXES
    try:
        read = prose.read_prose(case.text.encode(), case.file if is_document else "code.txt")
        return Passage("", case.file, Why.DOCUMENT if is_document else Why.SCRIPT, to_send(read.text, known))
    except ValueError as error:
        raise LineageError(f"the case {case.file} cannot be used: {error}") from None


def _found(findings: Sequence[Finding]) -> tuple[set[_Claim], ...]:
    flows = [(one.source, one.target, one.subtype) for one in findings if one.source and one.subtype]
    values = [(a, b) for a, b, subtype in flows if a.column and b.column and subtype.kind is EdgeKind.VALUE]
    return (
        {(source.dataset.name.lower(), target.dataset.name.lower()) for source, target, _ in flows},
        {(str(source).lower(), str(target).lower()) for source, target in values},
        {(f.target.dataset.name.lower(), f.topic.value, f.text.lower()) for f in findings if not f.source},
    )


def _wanted(case: Case) -> tuple[set[_Claim], ...]:
    """A column's flow is also one between its tables."""
    columns = {tuple(label.lower().split(" -> ")) for label in case.columns}
    tables = {tuple(ref_of(name).name for name in label.lower().split(" -> ")) for label in case.tables}
    tables |= {tuple(name.rpartition(".")[0] for name in pair) for pair in columns}
    return tables, columns, {tuple(label.lower().split(maxsplit=2)) for label in case.facts}


def _add(
    score: Score, file: str, found: set[_Claim], wanted: set[_Claim], same: Callable[[_Claim, _Claim], bool]
) -> None:
    def shown(claim: _Claim) -> tuple[str, str]:
        return file, (" -> " if len(claim) == 2 else " ").join(claim)

    missed = [label for label in sorted(wanted) if not any(same(claim, label) for claim in found)]
    score.right += len(wanted) - len(missed)
    score.missed += map(shown, missed)
    score.wrong += (shown(claim) for claim in sorted(found) if not any(same(claim, one) for one in wanted))


def _same_flow(claim: _Claim, label: _Claim) -> bool:
    return claim == label


def _same_fact(claim: _Claim, label: _Claim) -> bool:
    """A label gives the heart of a value, which may be quoted with more words around it."""
    return claim[:2] == label[:2] and label[2] in claim[2]
