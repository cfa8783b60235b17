"""What a request's token lets it do."""

from enum import StrEnum
from hmac import compare_digest
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from lineage_assets.server.settings import ROWS_TOKEN, Settings


class Access(StrEnum):
    READ = "read"
    WRITE = "write"


def access_of(settings: Settings, authorization: str) -> Access | None:
    if not settings.has_tokens or _is_among(settings.write_tokens, authorization):
        return Access.WRITE
    return Access.READ if _is_among((*settings.read_tokens, *settings.rows_tokens), authorization) else None


def sees_rows(request: Request) -> bool:
    settings: Settings = request.app.state.settings
    return not settings.has_tokens or _is_among(
        settings.rows_tokens, request.headers.get("authorization", "")
    )


def _is_among(tokens: tuple[str, ...], authorization: str) -> bool:
    scheme, _, token = authorization.partition(" ")
    given = token.strip().encode(errors="replace")
    return scheme.lower() == "bearer" and any(compare_digest(given, known.encode()) for known in tokens)


async def _access(request: Request) -> Access:
    """The guard has turned away every request that has none."""
    access: Access = request.state.access
    return access


AccessDep = Annotated[Access, Depends(_access)]


async def _may_write(access: AccessDep) -> None:
    if access is not Access.WRITE:
        raise HTTPException(403, "This token is read-only.")


async def _may_see_rows(request: Request) -> None:
    if not sees_rows(request):
        raise HTTPException(403, f"Seeing rows takes a token that the server's {ROWS_TOKEN} lists.")


WRITE = Depends(_may_write)
ROWS = Depends(_may_see_rows)
BEARER = Depends(HTTPBearer(auto_error=False, description="Needed once the server has been given a token."))
"""Only tells the OpenAPI document."""
