"""One question for a person."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import NamedTuple

from lineage_assets.analysis.shapes import place_json
from lineage_assets.model.document import Json
from lineage_assets.model.names import DatasetRef


class Kind(StrEnum):
    """In the order in which the queue lists them: faults first."""

    RENAMED_COLUMN = "renamed_column"
    MISSING_COLUMN = "missing_column"
    IMPLICIT_DEPENDENCY = "implicit_dependency"
    CONTRACT = "contract"
    DOCUMENT = "document"
    NAMESPACE = "namespace"
    AMBIGUOUS_NAME = "ambiguous_name"
    NEAR_MATCH = "near_match"
    OWNER = "owner"
    INFERRED_EDGE = "inferred_edge"
    INFERRED_JOB = "inferred_job"
    LIKELY_PII = "likely_pii"
    INFERRED_FACT = "inferred_fact"
    SPOT_CHECK = "spot_check"


class Evidence(NamedTuple):
    text: str
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class Advice:
    """What Claude suggests: `accept`, `reject` or `unsure`."""

    answer: str
    reason: str
    model: str
    choice: str | None = None


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    """The same in every checkout and after every rescan, for as long as the question is the same."""
    kind: Kind
    summary: str
    evidence: tuple[Evidence, ...]
    suggestion: str
    datasets: tuple[DatasetRef, ...] = ()
    name: str | None = None
    """The name or namespace that accepting joins to the choice."""
    choices: tuple[str, ...] = ()
    choice: str | None = None
    """The one that is suggested, if the evidence favours one."""
    advice: Advice | None = None

    def to_dict(self) -> Json:
        return {
            "id": self.id,
            "kind": self.kind.value,
            "summary": self.summary,
            "evidence": [
                {"text": one.text, "place": place_json(one.file, one.line)} for one in self.evidence
            ],
            "suggestion": self.suggestion,
            "datasets": [ref._asdict() for ref in self.datasets],
            "choices": list(self.choices),
            "choice": self.choice,
            "claude": self.advice and asdict(self.advice),
        }
