"""The error behind a failure, as text that is safe to keep and to send."""

from typing import Any

from lineage_assets.exports.openlineage.events import Failure
from lineage_assets.model.secrets import redact

_LONGEST_MESSAGE = 8000
_LONGEST_STACK = 24_000
# These only say which step the real error came from.
_WRAPPERS = (
    "DagsterExecutionStepExecutionError",
    "DagsterExecutionHandleOutputError",
    "DagsterExecutionLoadInputError",
    "DagsterResourceFunctionError",
    "DagsterMaxRetriesExceededError",
    "RetryRequestedFromPolicy",
    "RetryRequested",
)
_INTERRUPTIONS = ("DagsterExecutionInterruptedError", "KeyboardInterrupt")


def failure_of(error: Any, otherwise: str) -> Failure:
    """`error` is Dagster's serialized form of an exception, or None."""
    if error is None:
        return Failure(safe_text(otherwise))
    return Failure(safe_text(_real(error).message), safe_text(error.to_string(), _LONGEST_STACK))


def is_interruption(error: Any) -> bool:
    return error is not None and _real(error).cls_name in _INTERRUPTIONS


def safe_text(text: str, longest: int = _LONGEST_MESSAGE) -> str:
    """No secrets, nothing that a database refuses, and no longer than about `longest`."""
    text = redact(text.replace("\x00", "\ufffd").encode(errors="replace").decode()).strip()
    return text if len(text) <= longest else f"{text[: longest // 2]}\n…\n{text[-longest // 2 :]}"


def _real(error: Any) -> Any:
    while error.cls_name in _WRAPPERS and error.cause:
        error = error.cause
    return error
