"""Small pieces of the text that people read."""

from collections.abc import Iterable
from datetime import UTC, datetime


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def joined(words: Iterable[str], most: int = 6) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    found = list(dict.fromkeys(words))
    if len(found) > most:
        found[most:] = [f"{len(found) - most:,} more"]
    return " and ".join(filter(None, (", ".join(found[:-1]), *found[-1:])))


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def flattened(text: str, longest: int) -> str:
    """On one line, and clipped."""
    return clipped(" ".join(text.split()), longest)


def minute_text(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def encodable(name: str) -> str:
    """A file's name may hold bytes that are not text, which no store or terminal takes."""
    return name.encode(errors="backslashreplace").decode()
