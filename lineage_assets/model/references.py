"""The names that a document mentions. A mention is not data flow, so it adds no dataset and no edge."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b


@dataclass(frozen=True, slots=True)
class Reference:
    """Text that may be a name, at its first place. What it means is settled when the question is asked."""

    parts: tuple[str, ...]
    """As `kept_parts` gives them."""
    line: int | None = None
    page: int | None = None
    in_code: bool = False
    """It is only in blocks of code, where `a.b` is as often an alias or an attribute."""


@dataclass(frozen=True, slots=True)
class Document:
    file: str
    title: str = ""
    references: tuple[Reference, ...] = ()
    problem: str = ""
    """Why it could not be read, or not all of it."""


def in_order(documents: Iterable[Document]) -> list[Document]:
    """Once each, though two sources read it."""
    return sorted(set(documents), key=lambda document: (document.file, repr(document)))


def kept_parts(parts: Sequence[str]) -> tuple[str, ...]:
    """In lower case. A word by itself could be anything, a password too, so only its hash is kept."""
    folded = tuple(part.lower() for part in parts)
    return (
        folded
        if len(folded) != 1
        else (blake2b(folded[0].encode(errors="replace"), digest_size=8).hexdigest(),)
    )
