"""Masks secrets in what people type or upload, before anything else sees it."""

import json
import re
from collections.abc import Callable
from typing import Any

from lineage_assets.model.codec import decode, encode
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.secrets import MASK, redact, redact_code

_SHAPES = re.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|(?=')|\Z)"
    r"|(?<![\w-])(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}"
    r"|glpat-[\w-]{20,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|dapi[0-9a-f]{32}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|(?<=hooks\.slack\.com/services/)[\w/]+",
    re.DOTALL,
)
_WORD = r"(?:pass(?:word|wd|phrase)|pwd|secret(?:[ _-]key)?|token|(?:api|access|private)[ _-]?key)"
_STATED = re.compile(rf"({_WORD} {{0,3}}[:=] {{0,3}})(?![\s'\"])[^\s;]+", re.IGNORECASE)
_SAID = re.compile(
    rf"(\b{_WORD}(?: (?:for|of|to)(?: \S+){{1,4}}?)? (?:is|was):? |\b{_WORD} )(\"[^\"\n]+\"|'[^'\n]+'|\S+)",
    re.IGNORECASE,
)
_PLAIN_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?[?.,!:]*", re.IGNORECASE)
_ABOUT_A_COLUMN = re.compile(r"(?:[a-z]+ed|not|in|an?|the|from|gone|null|stale|late|broken)[?.,!]*")


def masked_text(text: str) -> str:
    """Prose names its secrets in more ways than code does: `the password is hunter2`."""
    return _SAID.sub(_mask_said, _STATED.sub(rf"\1{MASK}", _without_shapes(redact(_storable(text)))))


def masked_lineage(lineage: Lineage, shown: Callable[[str], str]) -> Lineage:
    """Covers every text in it, descriptions and error messages too. `shown` rewrites each one first."""

    def masked(value: Any, key: str) -> Any:
        if isinstance(value, dict):
            return {name: masked(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [masked(inner, key) for inner in value]
        if not isinstance(value, str):
            return value
        if key in ("description", "error", "message"):
            return masked_text(shown(value))
        return _without_shapes((redact_code if key == "code" else redact)(_storable(shown(value))))

    return decode(Lineage, json.dumps(masked(json.loads(encode(lineage)), "")))


def _mask_said(match: re.Match[str]) -> str:
    """A column may be called `token`, so what follows it is kept if it reads as the rest of a sentence."""
    is_given = match[1].lower().rstrip(": ").endswith((" is", " was"))
    harmless = _ABOUT_A_COLUMN if is_given else _PLAIN_WORD
    return match[0] if harmless.fullmatch(match[2]) else match[1] + MASK


def _without_shapes(text: str) -> str:
    return _SHAPES.sub(lambda found: MASK + "\n" * found[0].count("\n"), text)


def _storable(text: str) -> str:
    """PostgreSQL keeps no NUL, and UTF-8 no lone surrogate."""
    return text.replace("\0", "").encode(errors="replace").decode()
