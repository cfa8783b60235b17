"""Removes credentials from Python code, which still parses afterwards. Lines do not move."""

import re

from lineage_assets.model.secrets import MASK, redact

_NAME = r"(?:password|passwd|pwd|pass|pw|secret|token|credentials?|authorization|cookie|webhook(?:_url)?"
_NAME += r"|(?:api|access|account|private|secret|subscription|functions)[._-]?key(?:_id)?)"
_HINT = re.compile(r"://|pass|pw|secret|token|credential|auth|cookie|key|bearer|login|identified|akia|asia")
_PIECE = re.compile(
    r"(?P<comment>#[^\n]*)|(?P<prefix>\b[rbuf]{1,2})?"
    r"(?:(?P<long>'''|\"\"\")(?P<lines>(?:\\.|(?!(?P=long)).)*+)(?P=long)"
    r"|(?P<short>['\"])(?P<line>(?:\\.|(?!(?P=short))[^\n])*+)(?P=short))",
    re.DOTALL | re.IGNORECASE,
)
_BEFORE_SECRET = re.compile(
    rf"(?:(?<![a-z]){_NAME}(?:['\"]\]?)?\s*(?::\s*str\s*=|=(?!=)|:)"
    rf"|(?:getenv|get|option|config|set|setdefault)\(\s*['\"][\w.-]*{_NAME}['\"]\s*,(?:\s*default\s*=)?"
    r"|(?:auth\s*=\s*|Auth|login)\(\s*[^,()]{1,80},)\s*\(?\s*\Z",
    re.IGNORECASE,
)
_TOKEN_IN_URL = re.compile(r"(?<=://)[^\s/:@{}]+(?=@(?![\w-]+\.(?:dfs|blob)\.))")
_TOKEN_IN_PATH = re.compile(r"(?<=/)(?=[^/\s]*\d)(?=[^/\s]*[A-Za-z])[\w:=-]{20,}(?![^/?\s])")


def redact_python(code: str) -> str:
    return _PIECE.sub(_piece, code) if _HINT.search(code.lower()) else code


def is_secret(name: str) -> bool:
    """Whether a variable of this name holds one."""
    return _BEFORE_SECRET.search(f"{name} =") is not None


def without_path_tokens(url: str, mask: str = MASK) -> str:
    """A webhook's secret is a part of its path."""
    return _TOKEN_IN_PATH.sub(mask, url)


def _piece(match: re.Match[str]) -> str:
    if match["comment"]:
        return redact(match[0])
    quote, inside = match["long"] or match["short"], match["lines"] or match["line"] or ""
    prefix = match["prefix"] or ""
    if inside and _BEFORE_SECRET.search(match.string, max(0, match.start() - 120), match.start()):
        return f"{quote}{MASK}" + ("\n" if match["long"] else "\\\n") * inside.count("\n") + quote
    safe = redact(inside)
    if inside.startswith("http"):
        safe = without_path_tokens(_TOKEN_IN_URL.sub(MASK, safe))
    if safe != inside:  # A mask may have cut one of an f-string's fields in two.
        prefix = re.sub("[fF]", "", prefix) if safe.count("{") != safe.count("}") else prefix
    return f"{prefix}{quote}{safe}{quote}"
