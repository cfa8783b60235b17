"""The names and tags by which a policy refers to things."""

import re
from collections.abc import Iterable
from fnmatch import translate

from lineage_assets.model.dataset import Dataset

_DENIALS = frozenset(("no", "false", "none", "0"))
_QUALIFIER = re.compile(r"\s*[=:.]\s*")


class Patterns:
    """Each matches the end of a name or an alias, from a `.` or `/` on, in any case. `*` is any text."""

    def __init__(self, patterns: Iterable[str]) -> None:
        globs = [re.sub(r"[\[?]", r"[\g<0>]", pattern.strip()) for pattern in patterns]
        forms = [translate(form) for glob in globs for form in (glob, f"*[./]{glob}")]
        self._regex = re.compile("|".join(forms), re.IGNORECASE) if forms else None

    def cover(self, dataset: Dataset, column: str | None = None) -> bool:
        """With `column`, they must name that column of it."""
        if self._regex is None:
            return False
        end = "" if column is None else f".{column}"
        return any(self._regex.match(ref.name + end) for ref in (dataset.ref, *dataset.aliases))


def last_word(name: str) -> str:
    """What a name shares with each pattern that matches it, unless that ends in a `*`."""
    return re.split(r"[./]", name.strip())[-1].lower()


def has_tag(tags: Iterable[str], wanted: str) -> bool:
    """`PII`, `pii=email`, `pii.email` and `class=pii` are all `pii`, and `pii=no` is not."""
    wanted = wanted.strip().lower()
    return any(wanted in meanings(tag) for tag in tags)


def meanings(tag: str) -> tuple[str, ...]:
    """The words that select a tag, its own name first."""
    whole = tag.strip().lower()
    key, *value = _QUALIFIER.split(whole, maxsplit=1)
    return (whole,) if _DENIALS.intersection(value) else (key, whole, *value)
