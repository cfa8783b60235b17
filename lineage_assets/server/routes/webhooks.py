"""A git host's word that something was pushed. Its payload is never read, so it cannot choose what is."""

import hmac

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from lineage_assets.server.answers import Answer
from lineage_assets.server.asking import ServiceDep
from lineage_assets.server.errors import NotFoundError
from lineage_assets.server.schemas.server import Rescan
from lineage_assets.server.settings import WEBHOOK_SECRET

router = APIRouter(tags=["webhooks"], prefix="/webhooks")

_SIGNATURES = ("x-hub-signature-256", "x-hub-signature")
_EVENTS = ("x-github-event", "x-gitlab-event", "x-event-key")
_PUSHES = ("push", "push hook", "tag push hook", "repo:push", "repo:refs_changed")


@router.post("/git", response_model=Rescan, status_code=202)
async def git_push(request: Request, service: ServiceDep) -> Answer:
    """`{sources}`: those whose rescan has been started. It takes a signature instead of a token."""
    secret = request.app.state.settings.webhook_secret
    if secret is None:
        raise NotFoundError(f"The webhook is off. Set {WEBHOOK_SECRET} to turn it on.")
    if not await _is_signed(request, secret.encode()):
        raise HTTPException(403, "The signature is missing or wrong.")
    sources = await run_in_threadpool(service.rescans.request) if _is_push(request.headers) else []
    return Answer({"sources": sources}, 202)


async def _is_signed(request: Request, secret: bytes) -> bool:
    """GitLab sends the secret itself. The others send an HMAC of the body."""
    if token := request.headers.get("x-gitlab-token"):
        return hmac.compare_digest(token.encode(), secret)
    signature = next(filter(None, map(request.headers.get, _SIGNATURES)), "")
    digest = hmac.new(secret, digestmod="sha256")
    async for chunk in request.stream():
        digest.update(chunk)
    return hmac.compare_digest(signature.lower().encode(), f"sha256={digest.hexdigest()}".encode())


def _is_push(headers: Headers) -> bool:
    return next(filter(None, map(headers.get, _EVENTS)), "push").lower() in _PUSHES
