"""Tags, the policy, sign-offs and the gap map."""

from typing import Literal

from pydantic import BaseModel, Field

from lineage_assets.analysis.governance.policy import Verdict
from lineage_assets.analysis.governance.reach import Form
from lineage_assets.analysis.governance.signoffs import State
from lineage_assets.analysis.governance.spots import SpotKind
from lineage_assets.model.rulebook import Severity
from lineage_assets.server.schemas.common import OfDataset, Paged, Place, Ref, Versioned


class TagCount(BaseModel):
    tag: str
    columns: int
    datasets: int


class LikelyPii(Ref):
    id: str = Field(description="Its item in the review queue.")
    reason: str


class Tags(Paged):
    tags: list[TagCount]
    suggestions: list[LikelyPii]
    warnings: list[str]


class TaggedField(Ref):
    by: str


class ReachedPlace(Ref):
    source: Ref
    certain: bool = Field(description="False behind a gap, a table-level hop or a guess.")
    form: Form
    route: list[Ref]
    reason: str
    kind: str
    owners: list[str]
    job: str | None
    place: Place


class MaskedPlace(Ref):
    source: Ref
    via: Ref
    reason: str


class TagReach(Paged):
    tag: str
    complete: bool
    tagged: list[TaggedField]
    places: list[ReachedPlace]
    stops: list[MaskedPlace]
    warnings: list[str]


class PolicyRule(BaseModel):
    name: str
    risk: str | None
    severity: Severity
    datasets: int
    verdict: Verdict
    place: Place


class PolicyResult(BaseModel):
    rule: str
    requirement: str
    dataset: str | None
    namespace: str | None
    column: str | None
    verdict: Verdict
    severity: Severity
    message: str
    owners: list[str]
    route: list[Ref]
    place: Place


class Policy(Paged):
    verdict: Literal["pass", "fail", "unknown", "none"] = Field(description="`none` if there is no policy.")
    file: str | None
    counts: dict[Verdict, int]
    rules: list[PolicyRule]
    results: list[PolicyResult]
    warnings: list[str]


class Lapse(BaseModel):
    dataset: str
    by: str
    changed: list[str]


class PolicyChange(BaseModel):
    """What a change newly breaks, or makes worse."""

    verdict: Literal["pass", "fail", "unknown", "none"]
    file: str | None
    results: list[PolicyResult]
    earlier: int = Field(description="How many results did not pass before either.")
    lapses: list[Lapse]
    edited: bool


class SignOffEntry(BaseModel):
    by: str
    at: str
    hash: str
    note: str | None
    withdrawn: bool


class SignOffStanding(OfDataset):
    state: State
    required: bool
    hash: str
    blind_spots: int
    changed: list[str]
    history: list[SignOffEntry]


class Signed(Versioned):
    signoffs: list[SignOffStanding]


class SignOffs(Signed, Paged):
    pass


class Coverage(BaseModel):
    columns: int
    traced: int
    share: float | None
    datasets: int
    owned: int
    spots: int


class BlindSpot(OfDataset):
    rank: int
    kind: SpotKind
    columns: list[str] = Field(description="Empty for the whole dataset.")
    job: str | None
    place: Place
    owners: list[str]
    message: str
    risk: str
    fix: str
    dependents: int
    reports: list[Ref] = Field(description="The first ten.")
    report_count: int
    rules: list[str]
    sensitive: bool


class GapMap(Paged):
    coverage: Coverage
    spots: list[BlindSpot]


class CoveragePoint(Coverage):
    at: str


class Timeline(Paged):
    points: list[CoveragePoint]
