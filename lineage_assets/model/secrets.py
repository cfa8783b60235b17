"""Removes credentials from text before it is kept, sent or logged."""

import re

MASK = "***"

_NAME = (
    r"(?:password|passwd|pwd|secret(?:_access)?(?:_key)?|token|api[_-]?key|access[_-]?key(?:_id)?|key_id"
    r"|account_?key|private_key|master_(?:symmetric_)?key|credentials|connection_string)"
)
_QUOTED = r"""(?P<quote>''(?=[^'\s,;)])|['"])(?P<secret>(?:(?!(?P=quote)).|(?P=quote){2})+)(?P=quote)"""
_HINTS = ("://", "passw", "pwd", "secret", "token", "key", "credentials", "identified", "bearer", "basic ")
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"://[^\s/:@'\"]*:(?P<secret>[^\s/'\"]+)@",
        r"[?&](?:sig|signature|x-amz-(?:signature|credential|security-token)|key)=(?P<secret>[^\s&'\"]+)",
        r"\bauthorization['\"]?\s*[:=]\s*['\"]?(?:bearer|basic)\s+(?P<secret>[\w.~+/=-]+)",
        r"\bbearer\s+(?P<secret>[\w.~+/=-]{16,})",
        rf"\bidentified\s+(?:with\s+\w+\s+)?by\s+{_QUOTED}",
        r"\bidentified\s+by\s+(?P<secret>[\w$#]+)",
        rf"{_NAME}['\"]?\s*(?:=>|:=|=|:|\s)\s*[NE]?{_QUOTED}",
    )
]
_UNQUOTED = re.compile(rf"{_NAME}=(?P<secret>[^\s;&'\",)]+)", re.IGNORECASE)
_STRING = re.compile(r"'[^']*'")


def redact(text: str) -> str:
    """Mask passwords in URLs and connection strings, tokens, and values given to names like `password`."""
    if not _may_hold_secret(text):
        return text
    return _UNQUOTED.sub(_mask, _redact_quoted(text))


def redact_code(code: str) -> str:
    """Like `redact`, but only inside strings, so that `a.token=b.token` still parses. Lines do not move."""
    if not _may_hold_secret(code):
        return code
    return _STRING.sub(lambda string: _UNQUOTED.sub(_mask, string[0]), _redact_quoted(code))


def _may_hold_secret(text: str) -> bool:
    lowered = text.lower()
    return any(hint in lowered for hint in _HINTS)


def _redact_quoted(text: str) -> str:
    for pattern in _PATTERNS:
        text = pattern.sub(_mask, text)
    return text


def _mask(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
