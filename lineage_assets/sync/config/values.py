"""Values in lineage.yaml that come from the environment, and secrets that should have."""

import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import MASK, redact
from lineage_assets.model.yaml_text import Keys, YamlText

_VARIABLE = re.compile(r"\$\$(?=\{)|\$\{(?P<name>[A-Za-z_]\w*)(?::-(?P<default>[^{}]*))?\}")
_OTHER_SYNTAX = re.compile(r"\$\{|\{\{\s*env|^\$[A-Z_][A-Z0-9_]*$")
_SECRET_KEY = re.compile(
    r"(password|passwd|pwd|passphrase|secret|token|(api|secret|access|private)[._-]?key|authorization"
    r"|user\.info|jaas\.config)$",
    re.IGNORECASE,
)
_SECRET_VARIABLE = re.compile(r"PASS|PWD|SECRET|TOKEN|KEY|CREDENTIAL|WEBHOOK", re.IGNORECASE)
_IN_PASSWORD = re.compile(r"://[^/@:]*:[^/@]*$")
_SECRET_URL = re.compile(r"https?://(hooks\.slack\.com/\w+/\w|(gh[pousr]_|github_pat_|glpat-)[\w-]+@)")
_URL_PASSWORD = re.compile(r"://[^/:@\s]*:(?!\d+(?:[/?,]|$))(?P<secret>.+)@")
_AUTH_SCHEME = re.compile(r"(bearer|basic|token)?\s*", re.IGNORECASE)
_HOLE = "\ue000"
_SHORTEST_SECRET = 4


def texts_in(value: Any, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(value, str):
        yield keys, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(item, (*keys, key))


def uses_variables(text: str) -> bool:
    return any(match["name"] for match in _VARIABLE.finditer(text))


def value_problem(keys: Keys, text: str, is_secret: bool = False) -> str | None:
    """Why the text may not stand in the file. The answer never quotes it."""
    key = next((key for key in reversed(keys) if isinstance(key, str)), "")
    literal = _VARIABLE.sub(lambda match: match["default"] or _HOLE, text)
    variable = re.sub(r"\W", "_", key).upper()
    if _OTHER_SYNTAX.search(literal):
        return f"`{key}` names a variable in a way that is not read. Write ${{NAME}} or ${{NAME:-default}}"
    wholly_secret = is_secret or _SECRET_KEY.search(key)
    if (
        (wholly_secret and _HOLE not in literal and literal)
        or _SECRET_URL.match(literal)
        or (_SECRET_KEY.search(key) and not _AUTH_SCHEME.fullmatch(literal.replace(_HOLE, "")))
    ):
        advice = f"Write `{key}: ${{{variable}}}`"
    elif _holds_secret(literal):
        advice = "Write ${PASSWORD} in its place"
    else:
        return None
    return (
        f"`{key}` holds a secret, and this file is meant to be committed. {advice}, and set that variable "
        "in the environment. If the secret was ever committed, change it"
    )


def _holds_secret(literal: str) -> bool:
    password = _URL_PASSWORD.search(literal)
    if password and _HOLE not in password["secret"]:
        return True
    masked = literal.replace(_HOLE, MASK)
    return redact(masked) != masked


def filled(document: YamlText, value: Any, keys: Keys) -> Any:
    """With the variables filled in. Raises LineageError if one is not set."""
    if isinstance(value, dict):
        return {key: filled(document, item, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(document, item, (*keys, place)) for place, item in enumerate(value)]
    if not isinstance(value, str):
        return value

    def fill(match: re.Match[str]) -> str:
        if not match["name"]:
            return "$"
        found = os.environ.get(match["name"], "").strip("\r\n") or match["default"]
        if found is None:
            raise LineageError(f"{document.place(keys)}: the environment variable {match['name']} is not set")
        return quote(found, safe="") if _is_url_password(match) else found

    return _VARIABLE.sub(fill, value)


def secrets_of(text: str, is_secret: bool = False) -> Iterator[str]:
    """What the environment puts into this text that no message may show."""
    for match in _VARIABLE.finditer(text):
        value = os.environ.get(match["name"] or "", "").strip("\r\n")
        if password := _URL_PASSWORD.search(value):
            value = password["secret"]
        elif not (is_secret or _is_url_password(match) or _SECRET_VARIABLE.search(match["name"] or "")):
            continue
        if len(value) >= _SHORTEST_SECRET:
            yield from (value, quote(value, safe=""))


def _is_url_password(match: re.Match[str]) -> bool:
    before = _VARIABLE.sub("x", match.string[: match.start()])
    return bool(_IN_PASSWORD.search(before)) and "@" in match.string[match.end() :].partition("/")[0]
