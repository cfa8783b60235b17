"""Our marked part of a text that people also write in."""

import re

OPENING, CLOSING = "[from lineage]", "[end of lineage]"

_GAP = "\n\n"
_MARK = re.compile(f"{re.escape(OPENING)}|{re.escape(CLOSING)}")


class DamagedMarksError(ValueError):
    """A mark has lost its partner, so nothing tells our text from a person's."""


def with_ours(text: str | None, ours: str | None) -> str | None:
    """`text` with our part set, where it stood or else at the end. None takes it out.

    Taking it out gives back exactly what was there: the gap before our part tells an empty text from none.
    """
    theirs = _theirs(text or "")
    part = None if ours is None else _GAP.join((OPENING, _MARK.sub(_defused, ours), CLOSING))
    if len(theirs) == 1:
        return text if part is None else part if text is None else f"{text}{_GAP}{part}"
    if part is not None:
        return theirs[0] + part + _joined(theirs[1:])
    return _joined(theirs) if any(theirs) else None


def without_ours(text: str | None) -> str | None:
    """What people wrote. Where the marks are damaged, that is all of it."""
    try:
        return with_ours(text, None)
    except DamagedMarksError:
        return text


def our_part(text: str | None) -> str | None:
    """Raises DamagedMarksError."""
    return _MARK.split(text)[1].strip() if text and len(_theirs(text)) > 1 else None


def _theirs(text: str) -> list[str]:
    """The pieces around our parts, of which copying and pasting can make several."""
    marks = _MARK.findall(text)
    if marks != [OPENING, CLOSING] * (len(marks) // 2):
        raise DamagedMarksError(f"{OPENING} and {CLOSING} are not in pairs; mend or delete them")
    return _MARK.split(text)[::2]


def _joined(pieces: list[str]) -> str:
    text = pieces[0]
    for piece in pieces[1:]:
        text = text.removesuffix(_GAP) + piece if not piece or piece[0].isspace() else text + piece
    return text


def _defused(mark: re.Match[str]) -> str:
    return f"({mark[0][1:-1]})"
