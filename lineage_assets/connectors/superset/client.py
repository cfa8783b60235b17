"""Superset's REST API: signing in, expired tokens, CSRF and paging. Every fault is a LineageError."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import httpx

from lineage_assets.model.errors import LineageError
from lineage_assets.model.retrying import BUSY, patiently

Json = dict[str, Any]

MOST_OBJECTS = 100_000
_PAGE = 100  # Superset cuts a larger page to this, and does not say so.
_LISTINGS = 3
# Without an order, the database may return a row on two pages. No list can be ordered by id.
_ORDERS = {
    "chart": ("slice_name", "changed_on_delta_humanized", "viz_type"),
    "dashboard": ("dashboard_title", "changed_on"),
    "database": ("database_name",),
    "dataset": ("table_name", "changed_on_delta_humanized"),
}


class RefusedError(LineageError):
    """Superset answered, with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """Paths are under /api/v1, as in `dataset/3`. Each method gives the answer's whole body."""

    def __init__(
        self, http: httpx.Client, url: str, login: Mapping[str, str] | None, token: str | None
    ) -> None:
        self.url = base_url(url)
        self.requests: list[str] = []
        """Each request that was sent, as in `GET chart/`."""
        self._http, self._login, self._token = http, login, token
        self._refresh_token: str | None = None
        self._csrf_token: str | None = None

    def get(self, path: str, query: Json | None = None) -> Any:
        return self._call("GET", path, params={"q": json.dumps(query)} if query else None)

    def post(self, path: str, body: Json) -> Any:
        return self._call("POST", path, json=body)

    def put(self, path: str, body: Json) -> Any:
        return self._call("PUT", path, json=body)

    def delete(self, path: str) -> Any:
        return self._call("DELETE", path)

    def download(self, path: str, query: object) -> bytes:
        return self._send("GET", path, params={"q": json.dumps(query)}).content

    def listed(self, kind: str, columns: Sequence[str] = (), filters: Sequence[Json] = ()) -> list[Json]:
        """Every `chart`, `dashboard`, `database` or `dataset` that the user may see, in order of id.

        A list that moves between its pages is read again, so nothing is missed and taken to be deleted.
        """
        query: Json = {"filters": list(filters), "page_size": _PAGE, "order_direction": "asc"}
        if columns:
            query["columns"] = list(dict.fromkeys(("id", *columns)))
        for attempt in range(_LISTINGS):
            orders = _ORDERS[kind]
            rows, counts = self._pages(kind, {**query, "order_column": orders[attempt % len(orders)]})
            if counts == {len(rows)}:
                return [rows[key] for key in sorted(rows)]
        raise LineageError(f"Superset's list of {kind}s kept changing while it was read; try again")

    def _pages(self, kind: str, query: Json) -> tuple[dict[int, Json], set[int]]:
        rows: dict[int, Json] = {}
        counts: set[int] = set()
        page = seen = 0
        while True:
            answer = self.get(f"{kind}/", {**query, "page": page})
            try:
                counts.add(int(answer["count"]))
                rows.update((int(row["id"]), row) for row in answer["result"])
            except (KeyError, TypeError, ValueError):
                raise self._not_superset() from None
            if max(counts) > MOST_OBJECTS:
                raise LineageError(f"Superset has more than {MOST_OBJECTS:,} {kind}s, which is the limit")
            page, seen = page + 1, seen + len(answer["result"])
            if not answer["result"] or seen >= max(counts):
                return rows, counts

    def _call(self, method: str, path: str, **more: Any) -> Any:
        return self._body(self._send(method, path, **more))

    def _send(self, method: str, path: str, **more: Any) -> httpx.Response:
        if self._token is None and self._login:
            self._sign_in()
        answer = self._request(method, path, self._headers(method), **more)
        if answer.status_code == 401 and self._login:
            self._renew()
            answer = self._request(method, path, self._headers(method), **more)
        if not answer.is_success:
            raise RefusedError(self._explained(answer, f"{method} {path}"), answer.status_code)
        return answer

    def _headers(self, method: str) -> dict[str, str]:
        headers = {}
        if method != "GET":
            self._csrf_token = self._csrf_token or self.get("security/csrf_token/")["result"]
            headers = {"X-CSRFToken": self._csrf_token or "", "Referer": f"{self.url}/"}
        return headers | ({"Authorization": f"Bearer {self._token}"} if self._token else {})

    def _sign_in(self) -> None:
        answer = self._request("POST", "security/login", {}, json={**(self._login or {}), "refresh": True})
        if answer.status_code in (400, 401):
            advice = "check `username`, `password` and `provider`"
            raise RefusedError(f"Superset refused the sign-in; {advice}", answer.status_code)
        body = self._body(answer) if answer.is_success else None
        if not isinstance(body, dict) or "access_token" not in body:
            raise self._not_superset(answer)
        self._token, self._refresh_token = body["access_token"], body.get("refresh_token")

    def _renew(self) -> None:
        headers = {"Authorization": f"Bearer {self._refresh_token}"}
        answer = self._request("POST", "security/refresh", headers)
        if answer.is_success:
            self._token = self._body(answer)["access_token"]
        else:
            self._sign_in()

    def _request(self, method: str, path: str, headers: dict[str, str], **more: Any) -> httpx.Response:
        def send() -> httpx.Response:
            self.requests.append(f"{method} {path}")
            try:
                return self._http.request(method, f"{self.url}/api/v1/{path}", headers=headers, **more)
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = str(error) or type(error).__name__
                raise LineageError(f"Superset at {self.url} could not be reached: {cause}") from None

        # A write that met a gateway's error may have been made all the same.
        return patiently(send, BUSY if method == "GET" else (429,))

    def _body(self, answer: httpx.Response) -> Any:
        try:
            return answer.json()
        except (ValueError, RecursionError):
            raise self._not_superset() from None

    def _not_superset(self, answer: httpx.Response | None = None) -> LineageError:
        status = f" (it answered {answer.status_code})" if answer else ""
        return LineageError(f"{self.url} does not answer as Superset's REST API does{status}; check `url`")

    def _explained(self, answer: httpx.Response, request: str) -> str:
        try:
            body = answer.json()
            said = str(body.get("message") or body.get("msg") or body.get("errors") or "")[:300]
        except (ValueError, AttributeError, RecursionError):
            said = ""
        is_token = answer.status_code == 401 or (answer.status_code == 422 and '"msg"' in answer.text)
        if is_token and not self._login:
            if not self._token:
                return "Superset wants a sign-in; give `username` and `password`"
            return (
                f"Superset refused `token` ({said}). Its tokens last 15 minutes by default; "
                "give `username` and `password`, and they are renewed"
            )
        if answer.status_code == 403:
            return f"Superset does not let this user {request}; give the user a role that may"
        return f"Superset answered {answer.status_code} to {request}" + (f": {said}" if said else "")


def base_url(url: str) -> str:
    """Also takes the address of the API or of a page, as pasted from a browser. A login in it is dropped."""
    url = re.sub(r"(?<=://)[^/]*@", "", url.strip())
    return re.sub(r"/(api/v1|superset/(welcome|dashboard)|login)(/.*)?$", "", url.rstrip("/"))


@contextmanager
def connected(url: str, login: Mapping[str, str] | None = None, token: str | None = None) -> Iterator[Client]:
    """`login` has `username`, `password` and `provider`. Nothing is sent before the first call."""
    with httpx.Client(timeout=120) as http:
        yield Client(http, url, login, token)
