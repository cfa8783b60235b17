"""Evidence packs."""

from typing import Any, Literal

from fastapi import APIRouter, Response

from lineage_assets.analysis.audit.asking import Audit
from lineage_assets.exports.evidence.pack import render
from lineage_assets.model.document import Json
from lineage_assets.server.access import ROWS
from lineage_assets.server.answers import Answer
from lineage_assets.server.asking import Asked, ServiceDep, Subject, named
from lineage_assets.server.routes.entity import NOT_KEPT, Keyed
from lineage_assets.store.ai import StoredReplies
from lineage_assets.sync.rows import open_rows

router = APIRouter(tags=["audit"], prefix="/audit")

Form = Literal["html", "json"]
_EITHER: dict[int | str, dict[str, Any]] = {200: {"content": {"text/html": {}}}}


@router.get("", responses=_EITHER)
def evidence_pack(asked: Asked, service: ServiceDep, subject: Subject, format: Form = "html") -> Response:
    """A number's chain of custody, or an AI system's provenance, as `lineage audit` writes it."""
    return _sent(Audit(asked).pack(subject, StoredReplies(service.store)), format)


@router.post("", dependencies=[ROWS], responses=_EITHER)
def subject_access_pack(asked: Asked, service: ServiceDep, body: Keyed, format: Form = "html") -> Response:
    """Every place where a person's data may be, with their rows. It needs a rows token."""
    with open_rows(service.project) as rows:
        return _sent(Audit(asked).subject_pack(named(body.name, body.column), body.key, rows), format)


def _sent(data: Json, form: Form) -> Response:
    if form == "json":
        return Answer(data, headers=NOT_KEPT)
    saved = {"Content-Disposition": f'attachment; filename="evidence-{data["pack"]}.html"'}
    return Response(render(data), media_type="text/html", headers=NOT_KEPT | saved)
