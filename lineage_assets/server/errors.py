"""Every failure as `{"detail": text}`, with the status that tells a client whether to try again."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from lineage_assets.analysis.naming import UnclearNameError
from lineage_assets.model.document import column_json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.server.answers import Answer
from lineage_assets.server.schemas.common import Ref
from lineage_assets.store.conversations import NotSavedError
from lineage_assets.store.database import StoreError

_MOST_FAULTS = 5
_LONGEST_DETAIL = 5000
_log = logging.getLogger("lineage_assets")


class NotFoundError(LineageError):
    """Nothing has the id that was asked for."""


class Refusal(BaseModel):
    detail: str
    candidates: list[Ref] = Field(default=[], description="What an unknown or ambiguous name may mean.")


def problem(status: int, detail: str, headers: dict[str, str] | None = None, **more: object) -> Response:
    return Answer({"detail": redact(detail[:_LONGEST_DETAIL]), **more}, status, headers)


def handle_errors(app: FastAPI) -> None:
    for kind in (LineageError, PoolTimeoutError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explained)


async def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, str(error.detail), dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        faults = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors()[:_MOST_FAULTS])
        return problem(422, "; ".join(faults))
    if isinstance(error, UnclearNameError):
        return problem(404, str(error), candidates=[column_json(ref) for ref in error.candidates])
    if isinstance(error, (StoreError, PoolTimeoutError)):
        # The cause names the store's place, and the health route answers anyone.
        _log.warning("%s", redact(str(error)))
        detail = "The store cannot be used just now. The server's log says why."
        return problem(503, detail, {"Retry-After": "5"})
    return problem(404 if isinstance(error, (NotFoundError, NotSavedError)) else 400, str(error))
