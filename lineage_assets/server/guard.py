"""The checks that every request passes before any of its body is read, and the headers of every answer."""

from ipaddress import ip_address

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lineage_assets.server.access import access_of
from lineage_assets.server.errors import problem
from lineage_assets.server.limits import MEGABYTE, body_limit
from lineage_assets.server.page import is_page
from lineage_assets.server.settings import Settings, host_in, is_loopback

_OPEN = ("/api/v1/health", "/api/v1/openapi.json", "/api/v1/webhooks/git")
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


class Guard:
    """All of the API needs a token unless it is listed as open, so no new route is left unguarded."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._names = settings.names | {settings.host.lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        limit = body_limit(scope["path"])
        answer = self._refusal(scope, limit) or self._app
        await answer(scope, _capped(receive, limit), _with_headers(send))

    def _refusal(self, scope: Scope, limit: int) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_ours(host_in(host)):
            return problem(421, f"This server does not answer to '{host}'. If it should, give --allow-host.")
        if not self._is_from_our_page(headers, scope["path"]):
            return problem(403, "Pages of other sites may not use this server.")
        access = access_of(self._settings, headers.get("authorization", ""))
        scope.setdefault("state", {})["access"] = access
        if access is None and not _is_open(scope["path"]):
            detail = "Give a valid token, as the header `Authorization: Bearer TOKEN`."
            return problem(401, detail, {"WWW-Authenticate": "Bearer"})
        length = headers.get("content-length", "")
        if length.isdecimal() and (len(length) > 18 or int(length) > limit):
            return problem(413, _too_large(limit))
        return None

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at our address, but it cannot be served from that address."""
        if is_loopback(host) or (host and host in self._names):
            return True
        try:
            ip_address(host)
        except ValueError:
            return False
        return self._settings.has_tokens

    def _is_from_our_page(self, headers: Headers, path: str) -> bool:
        origin = headers.get("origin")
        if origin is None:
            # A browser gives no Origin for an image or a link. Links lead to the page, never to the API.
            return _is_open(path) or headers.get("sec-fetch-site") not in ("cross-site", "same-site")
        ours = [f"{scheme}://{headers.get('host')}" for scheme in ("http", "https")]
        ours.append("/".join((self._settings.public_url or ours[0]).split("/")[:3]))
        return origin.lower() in map(str.lower, ours)


def _is_open(path: str) -> bool:
    return path in _OPEN or is_page(path)


def _too_large(limit: int) -> str:
    return f"The request's body is larger than {limit // MEGABYTE} MB."


def _capped(receive: Receive, limit: int) -> Receive:
    """A chunked body states no length."""
    left = limit

    async def counted() -> Message:
        nonlocal left
        message = await receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise HTTPException(413, _too_large(limit))
        return message

    return counted


def _with_headers(send: Send) -> Send:
    async def sent(message: Message) -> None:
        if message["type"] == "http.response.start":
            given = list(message.get("headers", ()))
            is_cached = any(name == b"cache-control" for name, _ in given)
            message["headers"] = [
                *given,
                *_HEADERS,
                *([] if is_cached else [(b"cache-control", b"no-store")]),
            ]
        await send(message)

    return sent
