"""The answers that the commands give too."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from lineage_assets.analysis.affected import Effect
from lineage_assets.analysis.check import Verdict
from lineage_assets.analysis.impact import Change
from lineage_assets.analysis.status import State
from lineage_assets.server.schemas.common import Gap, Hop, OfDataset, Paged, Place, Ref, Step
from lineage_assets.server.schemas.governance import PolicyChange


class Trace(Paged):
    subject: Ref
    origins: list[Ref] = Field(description="Where the walk ended, since nothing is known to write these.")
    hops: list[Hop]
    gaps: list[Gap]


class Owned(Ref):
    owners: list[str]


class Blocked(Owned):
    """It does not use the subject, but comes after something that fails."""

    via: Ref


class Affected(Owned):
    effect: Effect
    reason: str
    via: Ref
    trail: list[str]
    inferred: bool
    job: str | None
    place: Place


class Selection(BaseModel):
    """What to rebuild."""

    dagster: str
    dbt: str


class Impact(Paged):
    subject: Ref
    change: Change
    affected: list[Affected]
    blocked: list[Blocked]
    selection: Selection
    counts: dict[Effect, int] = Field(description="Of the whole answer, not of this page.")


class UnusedColumn(Owned):
    certain: bool
    reason: str


class Unused(Paged):
    unused: list[UnusedColumn]


class Difference(BaseModel):
    change: str
    column: str | None
    previous_name: str | None
    summary: str
    before: list[Step]
    after: list[Step]


class Version(OfDataset):
    at: datetime
    job: str | None
    source: str
    run_id: str | None
    commit: str | None
    place: Place
    changes: list[Difference]


class History(Paged):
    subject: Ref
    versions: list[Version]


class Edit(OfDataset, Difference):
    job: str | None
    place: Place


class Patch(Ref):
    patch: str


class Diff(Paged):
    subject: Ref | None
    since: datetime | None
    changes: list[Edit]
    patches: list[Patch]


class Divergence(Ref):
    """Something that only one side has."""

    side: str
    kind: str
    detail: str
    place: Place


class Compared(Paged):
    a: Ref
    b: Ref
    verdict: str
    shared_origins: list[Ref]
    forks: list[Ref] = Field(description="The last columns that both are made from.")
    differences: list[Divergence]
    gaps: list[Gap]


class Built(OfDataset):
    owners: list[str]
    last_built: datetime | None


class Trouble(Built):
    state: State
    reason: str
    since: datetime | None
    run_id: str | None


class Stale(Built):
    state: Literal["stale"]
    via: Ref
    causes: list[Ref]


class Status(Paged):
    at: datetime
    problems: list[Trouble]
    stale: list[Stale]


class JudgedEdit(Edit):
    verdict: Verdict
    owners: list[str]
    affected: list[Affected]


class Checked(Paged):
    verdict: Verdict
    changes: list[JudgedEdit]
    selection: Selection
    policy: PolicyChange | None
