"""Turns one of our errors or warnings into a problem and its fix. Most of them end with their own."""

import re

from lineage_assets.model.diagnosis import Diagnosis, problem

_VERBS = (
    "add|check|choose|correct|give|grant|have|in a checkout|install|keep|name|pass|raise|remove|restore|run"
    "|set|shorten|try|upgrade|write"
)
_OWN_FIX = re.compile(rf"[.;] (?=(?:{_VERBS})\b)", re.IGNORECASE)
# The connectors speak of the flags of `lineage scan`, where a listed source has keys.
_FLAGS = {
    "pass --compile": "give the source `compile: true`",
    "Pass --namespace": "Give the source a `namespace`",
    "Pass --dialect": "Give the source a `dialect`",
}


def explained(subject: str, message: str, otherwise: str) -> Diagnosis:
    """`otherwise` is the fix if the message has none."""
    for flag, key in _FLAGS.items():
        message = message.replace(flag, key)
    what, fix, *_ = (*_OWN_FIX.split(message, maxsplit=1), otherwise)
    return problem(subject, what, fix[:1].upper() + fix[1:])


def span(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:,.0f} {unit}"
    return f"{max(0.0, seconds):.0f} s"
