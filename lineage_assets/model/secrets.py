"""Removes credentials from text before it is kept, sent or logged."""

import re

MASK = "***"

_NAME = (
    r"(?:password|passwd|pwd|secret(?:_access)?(?:_key)?|token|api[_-]?key|access[._-]?key(?:_id)?|key_id"
    r"|secret\.key|account_?key|private_key|master_(?:symmetric_)?key|credentials|connection_string)"
)
_GIVEN = rf"(?:{_NAME}['\"]?\s{{0,20}}(?:=>|:=|=|:|\s)\s{{0,20}}|identified\s+(?:with\s+\w+\s+)?by\s+)[NE]?"
_QUOTED = r"""(?P<quote>''(?=[^'\s,;)])|['"])(?P<secret>(?:(?!(?P=quote)).|(?P=quote){2})+)(?P=quote)"""
_HINTS = (
    "://", "passw", "pwd", "secret", "token", "api", "access", "key_id", "accountkey", "account_key",
    "private_key", "master_", "credentials", "connection_string", "identified", "bearer", "authorization",
    "'akia", "'asia",
)  # fmt: skip
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"://[^\s/:@'\"]*:(?P<secret>[^\s/'\"]+)@",
        r"[?&](?:sig|signature|x-amz-(?:signature|credential|security-token)|key)=(?P<secret>[^\s&'\"]+)",
        r"\bauthorization['\"]?\s*[:=]\s*['\"]?(?:bearer|basic)\s+(?P<secret>[\w.~+/=-]+)",
        r"\bbearer\s+(?P<secret>[\w.~+/=-]{16,})",
        rf"{_GIVEN}{_QUOTED}",
        r"\bidentified\s+by\s+(?P<secret>[\w$#]+)",
    )
]
_UNQUOTED = re.compile(rf"{_NAME}=(?P<secret>[^\s;&'\",)]+)", re.IGNORECASE)
_ACCESS_KEY = re.compile(r"(?-i:'(?:AKIA|ASIA)[A-Z0-9]{16}')\s*,\s*'(?P<secret>[^']+)'")
_PIECES = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))|(?P<string>'(?:[^']|'')*+'|"[^"\n]*+")"""
    r"|\bidentified\s+by\s+(?P<secret>[\w$#]+)",
    re.DOTALL | re.IGNORECASE,
)
_BEFORE_SECRET = re.compile(rf"{_GIVEN}\Z", re.IGNORECASE)


def redact(text: str) -> str:
    """Mask passwords in URLs and connection strings, tokens, and values given to names like `password`."""
    if not _may_hold_one(text):
        return text
    for pattern in (*_PATTERNS, _UNQUOTED, _ACCESS_KEY):
        text = pattern.sub(_mask, text)
    return text


def redact_code(code: str) -> str:
    """Like `redact`, but only in strings and comments, so that the code still parses. Lines do not move."""
    if not _may_hold_one(code):
        return code
    return _PIECES.sub(_redact_piece, _ACCESS_KEY.sub(_mask, code))


def _redact_piece(match: re.Match[str]) -> str:
    if match["secret"]:
        return f"{match[0].removesuffix(match['secret'])}'{MASK}'"
    if match["comment"]:
        return redact(match[0])
    quote, inside = match[0][0], match[0][1:-1]
    given = _BEFORE_SECRET.search(match.string, max(0, match.start() - 80), match.start())
    # In SQL, `token "x"` is a column and its alias.
    if inside and given and (quote == "'" or given[0].rstrip()[-1] in "=:>yY"):
        return quote + MASK + "\n" * inside.count("\n") + quote
    return quote + redact(inside) + quote


def _mask(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]


def _may_hold_one(text: str) -> bool:
    return any(map(text.lower().__contains__, _HINTS))
