"""Approvals of a report's lineage."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from lineage_assets.server.access import WRITE
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, OptionalSubject, ServiceDep
from lineage_assets.server.limits import NAME_CHARACTERS
from lineage_assets.server.schemas.governance import Signed, SignOffs
from lineage_assets.sync.governance.signing import sign_off

router = APIRouter(tags=["governance"], prefix="/signoffs")


class Signature(BaseModel, extra="forbid"):
    name: str = Field(max_length=NAME_CHARACTERS)
    by: str = Field(min_length=1, max_length=200, description="A token does not say who, so it is unchecked.")
    note: str | None = Field(default=None, max_length=2000)


class Approval(Signature):
    hash: str = Field(max_length=64, description="The one that was reviewed. It must still be today's.")


@router.get("", response_model=SignOffs)
def signoffs(asked: Asked, subject: OptionalSubject, page: Window) -> Answer:
    """`{signoffs}`: of one dataset, or of all that are signed or that the policy wants signed."""
    return page.cut(asked.sign_offs(subject).to_dict())


@router.post("", response_model=Signed, dependencies=[WRITE])
def sign(service: ServiceDep, body: Approval) -> Answer:
    """`{signoffs}`, with the new one."""
    found = sign_off(service.store, service.project, body.name, body.by, reviewed=body.hash, note=body.note)
    return Answer(found.to_dict())


@router.post("/withdraw", response_model=Signed, dependencies=[WRITE])
def withdraw(service: ServiceDep, body: Signature) -> Answer:
    """`{signoffs}`. The approval stays in the history."""
    found = sign_off(service.store, service.project, body.name, body.by, note=body.note, withdraw=True)
    return Answer(found.to_dict())
