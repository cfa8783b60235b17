"""What a request's token lets it do."""

from enum import StrEnum
from hmac import compare_digest
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from lineage_assets.server.settings import Settings


class Access(StrEnum):
    READ = "read"
    WRITE = "write"


def access_of(settings: Settings, authorization: str) -> Access | None:
    if not settings.has_tokens:
        return Access.WRITE
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer":
        return None
    given = token.strip().encode(errors="replace")
    for access, tokens in ((Access.WRITE, settings.write_tokens), (Access.READ, settings.read_tokens)):
        if any(compare_digest(given, known.encode()) for known in tokens):
            return access
    return None


async def _access(request: Request) -> Access:
    """The guard has turned away every request that has none."""
    access: Access = request.state.access
    return access


AccessDep = Annotated[Access, Depends(_access)]


async def _may_write(access: AccessDep) -> None:
    if access is not Access.WRITE:
        raise HTTPException(403, "This token is read-only.")


WRITE = Depends(_may_write)
BEARER = Depends(HTTPBearer(auto_error=False, description="Needed once the server has been given a token."))
"""Only tells the OpenAPI document."""
