"""AI systems and their answers."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from lineage_assets.analysis.audit.asking import Audit
from lineage_assets.server.access import WRITE
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, NameText, ServiceDep
from lineage_assets.server.limits import NAME_CHARACTERS
from lineage_assets.server.schemas.audit import AiAnswer, AiNodes, AiRecorded, AiSystem
from lineage_assets.store.ai import StoredReplies
from lineage_assets.sync.ai.records import Record
from lineage_assets.sync.ai.writing import write

router = APIRouter(tags=["ai"], prefix="/ai")


class Records(BaseModel):
    records: list[Record] = Field(max_length=1000)


@router.get("", response_model=AiNodes)
def ai_systems(asked: Asked, page: Window) -> Answer:
    """`{systems}`: every model, feature set, vector index and agent."""
    return page.cut(Audit(asked).systems().to_dict())


@router.get("/system", response_model=AiSystem)
def ai_system(asked: Asked, service: ServiceDep, name: NameText, page: Window) -> Answer:
    """`{subject, kind, systems, sources, answers, complete, gaps}`: what it is trained on and retrieves."""
    return page.cut(Audit(asked).system(name, StoredReplies(service.store)).to_dict())


@router.get("/answer", response_model=AiAnswer)
def ai_answer(
    asked: Asked,
    service: ServiceDep,
    id: Annotated[str, Query(max_length=NAME_CHARACTERS)],
    agent: Annotated[
        str | None, Query(max_length=NAME_CHARACTERS, description="If several use the id.")
    ] = None,
) -> Answer:
    """`{id, agent, model, at, chunks, complete, gaps}`: the fields and documents behind one answer."""
    return Answer(Audit(asked).reply(id, agent or None, StoredReplies(service.store)).to_dict())


@router.post("/records", dependencies=[WRITE], response_model=AiRecorded)
def ai_records(service: ServiceDep, body: Records) -> Answer:
    """`{recorded}`. What `AiLineage` sends. All are stored, or none; repeats are harmless."""
    write(service.store, body.records)
    return Answer({"recorded": len(body.records)})
