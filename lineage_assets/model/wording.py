"""Small pieces of the text that people read."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def joined(words: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    found = list(dict.fromkeys(words))
    if len(found) > most:
        found[most:] = [f"{len(found) - most:,} more"]
    return " and ".join(filter(None, (", ".join(found[:-1]), *found[-1:])))


def clipped(text: str, longest: int, keep_end: bool = False) -> str:
    if len(text) <= longest:
        return text
    return f"…{text[1 - longest :]}" if keep_end else f"{text[: longest - 1]}…"


def flattened(text: str, longest: int) -> str:
    """On one line, and clipped."""
    return clipped(" ".join(text.split()), longest)


def legible(text: str) -> str:
    """On one line, with a mark for each character that would not show, or would turn the text around."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def backticks(text: str) -> str:
    """Enough of them to open a Markdown code span that the text cannot close."""
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)


def place_text(file: str | None, line: int | None) -> str | None:
    return f"{file}:{line}" if file and line else file


def second_text(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def minute_text(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def encodable(name: str) -> str:
    """A file's name may hold bytes that are not text, which no store or terminal takes."""
    return name.encode(errors="backslashreplace").decode()
