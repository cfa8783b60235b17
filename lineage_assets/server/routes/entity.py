"""The rows behind a key. The key comes in a body, since URLs are logged."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from lineage_assets.analysis.audit.asking import Audit
from lineage_assets.analysis.entity.upstream import LONGEST_KEY
from lineage_assets.server.access import ROWS
from lineage_assets.server.answers import Answer
from lineage_assets.server.asking import Asked, ServiceDep, named
from lineage_assets.server.limits import NAME_CHARACTERS
from lineage_assets.server.schemas.audit import EntityPlaces, EntityStory
from lineage_assets.sync.rows import open_rows

router = APIRouter(tags=["audit"])

NOT_KEPT = {"Cache-Control": "no-store"}


class Keyed(BaseModel):
    name: str = Field(
        max_length=NAME_CHARACTERS, description="The key's column, or with `column` its dataset."
    )
    column: str | None = Field(default=None, max_length=NAME_CHARACTERS)
    key: str = Field(min_length=1, max_length=LONGEST_KEY)


class Entity(Keyed):
    direction: Literal["up", "down"] = "up"


@router.post("/entity", dependencies=[ROWS], response_model=EntityStory | EntityPlaces)
def entity(asked: Asked, service: ServiceDep, body: Entity) -> Answer:
    """Up, the records that a row was made from; down, the places of a person's rows. Needs a rows token."""
    audit, name = Audit(asked), named(body.name, body.column)
    with open_rows(service.project) as rows:
        found = (audit.story if body.direction == "up" else audit.places)(name, body.key, rows)
    return Answer(found.to_dict(), headers=NOT_KEPT)
