"""Sensitive data: what is tagged, and where it goes."""

from typing import Annotated

from fastapi import APIRouter, Query

from lineage_assets.model.rulebook import PII
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, OptionalSubject
from lineage_assets.server.schemas.governance import TagReach, Tags

router = APIRouter(tags=["governance"], prefix="/tags")


@router.get("", response_model=Tags)
def tags(asked: Asked, page: Window) -> Answer:
    """`{tags, suggestions, warnings}`: the tags in use, and likely PII that nobody has tagged."""
    return page.cut(asked.tags().to_dict())


@router.get("/reach", response_model=TagReach)
def tag_reach(
    asked: Asked,
    subject: OptionalSubject,
    page: Window,
    tag: Annotated[str, Query(min_length=1, max_length=200)] = PII,
) -> Answer:
    """`{tag, complete, tagged, places, stops, warnings}`. With a `name`, only from that field or dataset."""
    return page.of(asked.tag_reach(tag, subject).pages())
