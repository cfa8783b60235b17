"""The gap map, and coverage over time."""

from typing import Annotated

from fastapi import APIRouter, Query

from lineage_assets.analysis.governance.spots import SpotKind
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, OptionalSubject, Since
from lineage_assets.server.schemas.governance import GapMap, Timeline

router = APIRouter(tags=["governance"])


@router.get("/gaps", response_model=GapMap)
def gaps(
    asked: Asked,
    subject: OptionalSubject,
    page: Window,
    kind: Annotated[list[SpotKind] | None, Query(description="List only these kinds.")] = None,
) -> Answer:
    """`{coverage, spots}`: blind spots by what depends on them. With a `name`, those that it depends on."""
    return page.cut(asked.gaps(subject, kind or ()).to_dict())


@router.get("/coverage", response_model=Timeline)
def coverage(asked: Asked, page: Window, since: Since = None) -> Answer:
    """`{points}`, oldest first: the traced columns and the owned datasets at up to eight times."""
    return page.cut(asked.coverage(since or None).to_dict())
