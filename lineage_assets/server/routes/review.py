"""The review queue, and people's answers to it."""

from collections.abc import Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lineage_assets.analysis.review.item import Kind
from lineage_assets.model.document import FORMAT_VERSION, Json
from lineage_assets.server.access import WRITE
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import ServiceDep
from lineage_assets.server.schemas.review import Decided, Queue, SpotCheck
from lineage_assets.server.service import Service
from lineage_assets.sync import decisions
from lineage_assets.sync.review import Review, Sample

router = APIRouter(tags=["review"], prefix="/review")

Text = Annotated[str, Field(max_length=2000)]


class Items(BaseModel, extra="forbid"):
    ids: list[Text] = Field(min_length=1, max_length=1000)


class Verdict(Items):
    decision: Literal["accepted", "rejected"]
    choice: Text | None = Field(
        default=None, description="The right name or owner, if not the suggested one."
    )
    note: Text | None = None
    by: Text | None = Field(
        default=None, description="Who decided. A token does not say, so it is unchecked."
    )


class Draw(BaseModel, extra="forbid"):
    size: int = Field(default=20, ge=1, le=1000)
    seed: int | None = None


@router.get("", response_model=Queue)
def review_queue(
    service: ServiceDep, page: Window, kind: Annotated[list[Kind] | None, Query()] = None
) -> Answer:
    """`{items, decisions, warnings}`: what the graph will not guess, and what was decided."""
    queue = _review(service).queue()
    items = [item.to_dict() for item in queue.open if not kind or item.kind in kind]
    decided = _decisions([one for one in queue.decided if not kind or one.kind in kind])
    return page.cut({**decided, "items": items, "warnings": list(queue.warnings)})


@router.post("/decisions", response_model=Decided, dependencies=[WRITE])
def decide(service: ServiceDep, body: Verdict) -> Answer:
    """`{decisions}`. All of the items are decided, or none."""
    answer, by = decisions.Answer(body.decision), body.by or "the REST API"
    return Answer(
        _decisions(_review(service).decide(body.ids, answer, choice=body.choice, note=body.note, by=by))
    )


@router.post("/undo", response_model=Decided, dependencies=[WRITE])
def undo(service: ServiceDep, body: Items) -> Answer:
    """`{decisions}`: those that were withdrawn."""
    return Answer(_decisions(_review(service).undo(body.ids)))


@router.get("/sample", response_model=SpotCheck)
def sample(service: ServiceDep) -> Answer:
    """The latest spot check: its edges, and the accuracy found so far."""
    return Answer(_sample(_review(service).sample()))


@router.post("/sample", response_model=SpotCheck, dependencies=[WRITE])
def draw_sample(service: ServiceDep, body: Draw) -> Answer:
    """Draws random edges for a new spot check."""
    return Answer(_sample(_review(service).draw(body.size, body.seed)))


def _review(service: Service) -> Review:
    return Review(service.store, service.project)


def _decisions(made: Sequence[decisions.Decision]) -> Json:
    return {"format_version": FORMAT_VERSION, "decisions": [one.model_dump(mode="json") for one in made]}


def _sample(drawn: Sample) -> Json:
    edges = [one.model_dump(mode="json") for one in drawn.edges]
    return {"format_version": FORMAT_VERSION, "edges": edges, **drawn.accuracy.to_dict()}
