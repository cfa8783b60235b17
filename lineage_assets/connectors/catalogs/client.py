"""Calls to a catalog's API. Every fault is a LineageError, and none quotes a credential."""

import re
from base64 import b64encode
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from lineage_assets.model.errors import LineageError
from lineage_assets.model.retrying import patiently
from lineage_assets.model.secrets import MASK

_API = re.compile(r"/(api/atlas(/v2)?|api(/v1)?|rest(/2\.0)?)$")


class Client:
    def __init__(self, http: httpx.Client, url: str, secrets: Collection[str]) -> None:
        self._http, self._secrets = http, secrets
        self.url = url

    def call(self, method: str, path: str, *, may_be_missing: bool = False, **more: Any) -> Any:
        """The answer's JSON, if it has any. Every call may be made twice, so a busy server is asked again."""
        answer = patiently(lambda: self._send(method, path, more))
        if may_be_missing and answer.status_code == 404:
            return None
        if not answer.is_success:
            raise LineageError(self._refusal(answer, f"{method} {path.partition('?')[0]}"))
        try:
            return answer.json() if answer.content else None
        except (ValueError, RecursionError):
            raise self.strange() from None

    def text_in(self, answer: Any, key: str) -> str:
        if not isinstance(answer, dict) or not isinstance(answer.get(key), str):
            raise self.strange()
        return str(answer[key])

    def strange(self) -> LineageError:
        return LineageError(f"{self.url} does not answer as this catalog's API does; check `url`")

    def quoted(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return " ".join(text.split())[:400]

    def _send(self, method: str, path: str, more: dict[str, Any]) -> httpx.Response:
        try:
            return self._http.request(method, f"{self.url}/{path}", **more)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            cause = self.quoted(str(error)) or type(error).__name__
            raise LineageError(f"{self.url} could not be reached: {cause}") from None

    def _refusal(self, answer: httpx.Response, request: str) -> str:
        if answer.status_code in (401, 403):
            advice = "check `token`, or `username` and `password`, and that they may write"
        elif answer.is_redirect:
            advice = "redirects are not followed, so give the final address as `url`"
        else:
            advice = self.quoted(answer.text) or "it gave no reason"
        return f"{self.url} answered {answer.status_code} to {request}: {advice}"


def base_url(url: str) -> str:
    """Also takes the address of the API itself."""
    return _API.sub("", url.strip().rstrip("/"))


@contextmanager
def connected(url: str, token: str | None, login: tuple[str, str] | None) -> Iterator[Client]:
    credential = b64encode(":".join(login).encode()).decode() if login else (token or "").strip()
    credential = credential.removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]*", credential):
        raise LineageError("`token` holds a space, or a character that no token has")
    headers = {"Authorization": f"{'Basic' if login else 'Bearer'} {credential}"} if credential else {}
    secrets = [secret for secret in (credential, login and login[1]) if secret]
    with httpx.Client(timeout=httpx.Timeout(300, connect=10), headers=headers) as http:
        yield Client(http, base_url(url), secrets)
