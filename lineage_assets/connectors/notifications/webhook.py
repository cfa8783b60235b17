"""A Slack-compatible incoming webhook."""

import json
import re
import ssl
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from lineage_assets.connectors.notifications.wording import one_line, paragraphs
from lineage_assets.model.codec import decode
from lineage_assets.model.delivery import Receipt, Reply
from lineage_assets.model.notice import Notice
from lineage_assets.model.secrets import MASK

_TIMEOUT = 10.0
_MOST = 10
# Mattermost refuses a post of more than 16,383 characters, and Slack cuts one at 40,000.
_LONGEST = 15_000
# A receiver that did not answer may have posted the message, so it is not asked again at once.
_AFTER_SILENCE = 60.0
_JOINER = "\u2060"
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "'"})


@dataclass(frozen=True, slots=True)
class Webhook:
    """It uses urllib since requests and httpx write each URL to the log, and this one is a secret."""

    url: str = field(repr=False)
    label: str = "webhook"

    def send(self, body: str) -> Receipt:
        """Never FAILED: the outbox would then test the receiver with a message that people have read."""
        try:
            notice = decode(Notice, body)
        except ValueError:
            return Receipt(Reply.REJECTED, "The notice is damaged.")
        if not re.fullmatch(r"https?://[^\s/@]+(/[!-~]*)?", self.url):
            return Receipt(Reply.MISCONFIGURED, "Its variable must hold an http(s) URL with no user name.")
        headers = {"Content-Type": "application/json", "Idempotency-Key": notice.id}
        try:
            request = Request(self.url, json.dumps(payload(notice)).encode(), headers)
            build_opener(_NoRedirects).open(request, timeout=_TIMEOUT).close()
        except HTTPError as error:
            with error:
                return self._refused(error)
        except URLError as error:
            broken = isinstance(error.reason, ssl.SSLCertVerificationError)
            return Receipt(
                Reply.MISCONFIGURED if broken else Reply.UNAVAILABLE, self._safe(f"{error.reason}")
            )
        except (OSError, HTTPException, ValueError) as error:
            return Receipt(Reply.UNAVAILABLE, f"No answer: {type(error).__name__}", _AFTER_SILENCE)
        return Receipt(Reply.ACCEPTED)

    def _refused(self, error: HTTPError) -> Receipt:
        try:
            text = self._safe(error.read(2000).decode(errors="replace"))
        except (OSError, HTTPException):
            text = ""
        said = f"HTTP {error.code} {text}".strip()
        if error.code in (400, 413, 422):
            return Receipt(Reply.REJECTED, said)
        if error.code in (408, 425, 429) or error.code >= 500:
            wait = error.headers.get("Retry-After", "").strip()
            return Receipt(Reply.UNAVAILABLE, said, float(wait) if wait.isdecimal() else None)
        return Receipt(Reply.MISCONFIGURED, f"Check the webhook's URL. {said}")

    def _safe(self, text: str) -> str:
        """An error page often quotes the path, in one encoding or another."""
        parts = urlsplit(self.url)
        pieces = re.findall(r"[\w-]{4,}", f"{parts.path} {parts.query}")
        for piece in sorted(pieces, key=len, reverse=True):
            text = text.replace(piece, MASK)
        return one_line(text)


class _NoRedirects(HTTPRedirectHandler):
    """Following one would turn the POST into a GET, whose success would lose the message."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def payload(notice: Notice) -> dict[str, object]:
    text = f"*{notice.heading}*"
    for paragraph in paragraphs(notice, _quoted, _MOST):
        if len(text) + len(paragraph) > _LONGEST:
            what = "dashboards are affected" if notice.dashboards else "columns or datasets are gone"
            what = "pipelines have no lineage" if notice.untraced else what
            total = len(notice.dashboards or notice.untraced or notice.breakages)
            text += f"\n\nAnd more: {total:,} {what} in all."
            break
        text += f"\n\n{paragraph}"
    return {"text": text, "unfurl_links": False, "unfurl_media": False}


def _quoted(text: str) -> str:
    """As code, with no way out of it. A word joiner stops a receiver from seeing a mention or a URL."""
    inert = re.sub(r"@|:(?=/)|\bwww(?=\.)", lambda mark: mark[0] + _JOINER, text, flags=re.IGNORECASE)
    return f"`{inert.translate(_ENTITIES)}`"
