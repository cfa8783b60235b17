"""Users' text in a field that Superset shows as Markdown in one place and as it is in another."""

import re

from lineage_assets.model.wording import backticks, flattened

_LONGEST = 1000
_ACTIVE = re.compile(r"[\\`*\[\]<>|~&@$]|://|www\.|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|^\d+[.)]", re.IGNORECASE)


def flat(text: str, longest: int = _LONGEST) -> str:
    return flattened("".join(c if c.isprintable() else " " for c in text[: 4 * longest]), longest)


def code(text: str) -> str:
    """A code span with no way out of it."""
    line = flat(text) or "?"
    ticks = backticks(line)
    pad = " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}"


def prose(text: str) -> str:
    """As it is, unless Markdown would act on it. Backslashes would show wherever it is not rendered."""
    line = flat(text)
    return code(line) if _ACTIVE.search(line) else line
