"""The policy's verdicts."""

from typing import Annotated

from fastapi import APIRouter, Query

from lineage_assets.analysis.governance.policy import Verdict
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, OptionalSubject
from lineage_assets.server.schemas.governance import Policy

router = APIRouter(tags=["governance"])


@router.get("/policy", response_model=Policy)
def policy(
    asked: Asked,
    subject: OptionalSubject,
    page: Window,
    verdict: Annotated[list[Verdict] | None, Query(description="List only these results.")] = None,
) -> Answer:
    """`{verdict, file, counts, rules, results, warnings}`, under the policy that was recorded at the time."""
    return page.cut(asked.policy(subject).to_dict(verdict or ()))
