"""OpenLineage's HTTP API, so that Airflow and Spark can point straight at the server."""

import gzip
import io
import json
import zlib
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request

from lineage_assets.connectors.openlineage.events import STATES
from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.text import decode_text
from lineage_assets.server.access import WRITE
from lineage_assets.server.answers import Answer
from lineage_assets.server.asking import ServiceDep
from lineage_assets.server.limits import BATCH_EVENTS, MEGABYTE, UNPACKED_BYTES
from lineage_assets.server.schemas.server import Stored, StoredBatch
from lineage_assets.sync.ingest import ingest

router = APIRouter(tags=["OpenLineage"], prefix="/lineage", dependencies=[WRITE])

_NAMED = {"type": "object", "properties": {"namespace": {"type": "string"}, "name": {"type": "string"}}}
_EVENT = {
    "type": "object",
    "description": "An OpenLineage run, job or dataset event. It may be sent with `Content-Encoding: gzip`.",
    "required": ["eventTime"],
    "properties": {
        "eventTime": {"type": "string", "format": "date-time"},
        "eventType": {"enum": list(STATES)},
        "run": {"type": "object", "properties": {"runId": {"type": "string"}}},
        "job": _NAMED,
        "dataset": _NAMED,
        "inputs": {"type": "array", "items": _NAMED},
        "outputs": {"type": "array", "items": _NAMED},
    },
}


def _takes(schema: Json) -> Json:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


async def _body(request: Request) -> tuple[bytes, str]:
    return await request.body(), request.headers.get("content-encoding", "").strip().lower()


Body = Annotated[tuple[bytes, str], Depends(_body)]


@router.post("", response_model=Stored, openapi_extra=_takes(_EVENT))
def post_event(service: ServiceDep, body: Body) -> Answer:
    """Answers once the event is stored and its lineage is in the graph. Sending it again is harmless."""
    if refused := ingest(service.store, [_document(*body)]):
        raise LineageError(f"The event was refused: {refused[0]}.")
    return Answer({"status": "success"})


@router.post(
    "/batch",
    response_model=StoredBatch,
    openapi_extra=_takes({"type": "array", "items": _EVENT, "maxItems": BATCH_EVENTS}),
)
def post_events(service: ServiceDep, body: Body) -> Answer:
    """`{status, summary, failed_events}`. An event that is refused does not stop the others."""
    events = _document(*body)
    if not isinstance(events, list):
        raise LineageError("A batch is a JSON array of events.")
    if len(events) > BATCH_EVENTS:
        raise HTTPException(413, f"A batch has at most {BATCH_EVENTS:,} events; this has {len(events):,}.")
    refused = ingest(service.store, events)
    counts = {"received": len(events), "successful": len(events) - len(refused), "failed": len(refused)}
    return Answer(
        {
            "status": "partial_success" if refused else "success",
            "summary": {**counts, "retriable": 0, "non_retriable": len(refused)},
            "failed_events": [
                {"index": at, "reason": why, "retriable": False} for at, why in refused.items()
            ],
        }
    )


def _document(data: bytes, encoding: str) -> object:
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise HTTPException(415, "The only Content-Encoding that is read is gzip.")
    try:
        return json.loads(decode_text(_unpacked(data) if "gzip" in encoding else data))
    except ValueError as error:
        raise LineageError(f"The body is not JSON: {error}.") from None
    except RecursionError:
        raise LineageError("The body is nested too deeply.") from None


def _unpacked(data: bytes) -> bytes:
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(UNPACKED_BYTES + 1)
    except (OSError, EOFError, zlib.error):
        raise LineageError("The body is not gzip, or is cut off.") from None
    if len(unpacked) > UNPACKED_BYTES:
        raise HTTPException(413, f"The body unpacks to more than {UNPACKED_BYTES // MEGABYTE} MB.")
    return unpacked
