"""What a transport's error means for the event and for the queue."""

import time
from email.utils import parsedate_to_datetime

import requests

from lineage_assets.model.delivery import Receipt, Reply

# Any other refusal says more about the address than about the event.
_REJECTIONS = (400, 409, 413, 422)
_BUSY = (408, 425, 429, 503)
_CREDENTIALS = (401, 403, 407)


class SendError(Exception):
    """A failure that the stock transport would have hidden."""

    def __init__(self, reply: Reply, reason: str) -> None:
        super().__init__(reason)
        self.receipt = Receipt(reply, reason)


def receipt_for(error: Exception) -> Receipt:
    if isinstance(error, SendError):
        return error.receipt
    if isinstance(error, requests.RequestException) and error.response is not None:
        return _answered(error.response)
    if isinstance(error, requests.exceptions.SSLError):
        return Receipt(Reply.MISCONFIGURED, f"TLS failed: {_root_cause(error)}")
    if isinstance(error, requests.exceptions.InvalidHeader):
        return Receipt(Reply.MISCONFIGURED, "The API key or a custom header holds a line break.")
    if isinstance(error, requests.RequestException):
        # The outer errors quote the whole URL. A receiver that hangs or hangs up may be choking on the event.
        cause = _root_cause(error)
        choked = isinstance(error, requests.ReadTimeout) or isinstance(
            cause, (ConnectionResetError, BrokenPipeError)
        )
        return Receipt(Reply.FAILED if choked else Reply.UNAVAILABLE, f"No answer: {describe(cause)}")
    return Receipt(Reply.FAILED, describe(error))


def describe(error: BaseException) -> str:
    cause = f" ({error.__cause__})" if error.__cause__ and str(error.__cause__) not in str(error) else ""
    return f"{type(error).__name__}: {error}{cause}"


def _answered(response: requests.Response) -> Receipt:
    status = response.status_code
    heading = f"HTTP {status} {response.reason}".strip()
    body = " ".join(response.content[:2000].decode(errors="replace").split())
    said = f"{heading}: {body}" if body else heading
    if status < 400:
        target = response.headers.get("Location", "").partition("?")[0]
        return Receipt(Reply.MISCONFIGURED, f"{heading}, a redirect to {target}. Configure the final URL.")
    if status in _REJECTIONS:
        return Receipt(Reply.REJECTED, said)
    if status in _BUSY:
        return Receipt(Reply.UNAVAILABLE, said, _retry_after(response.headers.get("Retry-After", "")))
    if status in _CREDENTIALS:
        return Receipt(Reply.MISCONFIGURED, f"The credentials were refused; check the API key. {said}")
    if status < 500 or status == 501:
        return Receipt(Reply.MISCONFIGURED, f"This is not an OpenLineage endpoint; check the URL. {said}")
    return Receipt(Reply.FAILED, said)


def _retry_after(header: str) -> float | None:
    """The header holds seconds or a date."""
    try:
        if header.strip().replace(".", "", 1).isdigit():
            return float(header)
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return None


def _root_cause(error: BaseException) -> BaseException:
    while (cause := error.__cause__ or error.__context__) is not None:
        error = cause
    return error
