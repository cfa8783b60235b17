"""Finds what may be the name of a dataset or column in prose.

A plain word counts only where the writer marked it: as code, beside a word such as "table", or after
FROM in a block of code. A name with a dot or an underscore needs no mark. A title of several words, such as a
dashboard's, counts if it is quoted, bold, or followed by "dashboard" or "chart".
"""

import re
from collections.abc import Iterator

from lineage_assets.model.prose import Prose
from lineage_assets.model.references import Reference, kept_parts

_MOST_PARTS = 8
_LONGEST_PART = 128

_PART = r'(?:\w++(?:-\w++)*+|"\w++"|\[\w++\])'
_NAME = re.compile(rf"(?<![\w@$]){_PART}(?:[./]{_PART})*+")
_FENCE = re.compile(r"[ \t>]*+(`{3,}+|~{3,}+)([^`]*+)$")
_ADDRESS = re.compile(r"(?<![\w+.-])(?:(?:https?://|www\.)[^\s`|<>]++|[\w+.-]++(?:://[^\s/@]*+)?@[\w.-]++)")
_SECRET = re.compile(
    r"(?:pass(?:word|wd|phrase)|pwd|secret|token|(?:api|access|private|secret)[ _-]?key)[\"'`*]{0,3}"
    r"(?: {0,9}[:=|]| is| was)[ *]{0,9}(\S++)|\b(?:password|bearer) {1,9}(\S++)",
    re.IGNORECASE,
)
_NOUN = r"(?:table|view|model|dataset|asset|topic|mart|column)"
_NOUN_AFTER = re.compile(rf"[*\"'”]{{0,2}} {_NOUN}\b", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(?:the|our) [*\"'“]{0,2}\Z", re.IGNORECASE)
_WORDS = r"\w++(?: [\w&-]++){1,7}"
_TITLE = re.compile(
    rf'(?:[`"“\[]|\*\*)({_WORDS})(?:[`"”\]]|\*\*)|\bthe ((?:(?!the )[\w&-]++ ){{1,8}}?)(?:dashboard|chart)\b',
    re.I,
)
_KEYWORD = re.compile(r"""(?:\b(?:from|join|into|update|table|view) +|\bref\(["'])\Z""", re.IGNORECASE)


def references_in(prose: Prose) -> tuple[Reference, ...]:
    found: dict[tuple[str, ...], Reference] = {}
    for start, line, in_code in _lines(prose.text):
        for offset, parts in _names(line, in_code):
            kept = kept_parts(parts)
            if kept not in found or (found[kept].in_code and not in_code):
                at = start + offset
                found[kept] = Reference(kept, prose.line_at(at), prose.page_at(at), in_code)
    return tuple(found.values())


def _lines(text: str) -> Iterator[tuple[int, str, bool]]:
    """Each line's offset, its text, and whether it is in a block of code."""
    start, fence = 0, ""
    for line in text.split("\n"):
        mark = _FENCE.match(line)
        if mark and not fence:
            fence = mark[1]
        elif mark and mark[1].startswith(fence) and not mark[2].strip():
            fence = ""
        else:
            yield start, line, bool(fence)
        start += len(line) + 1


def _names(line: str, in_code: bool) -> Iterator[tuple[int, list[str]]]:
    line = _SECRET.sub(_blank, _ADDRESS.sub(_blank, line.replace("\\_", "_")))
    for match in () if in_code else _TITLE.finditer(line):
        yield match.start(), [(match[1] or match[2]).strip()]
    for match in _NAME.finditer(line):
        (start, end), text = match.span(), match[0]
        before, after = line[max(0, start - 12) : start], line[end : end + 12]
        is_target = bool(_KEYWORD.search(before))
        if after.startswith("(") and not is_target and not text.endswith("]"):  # A call, but not a link.
            continue
        if before.endswith("`") and after.startswith("`"):
            is_marked = True
        elif in_code:
            is_marked = is_target
        else:
            is_marked = bool(_NOUN_AFTER.match(after) and _ARTICLE.search(before))
            text = _unstressed(text)
        parts = [part.strip('"[]') for part in re.split("[./]", text)]
        # "customers/orders" is as likely to be two words.
        is_distinct = "." in text or "_" in text.strip("_")
        fits = len(parts) <= _MOST_PARTS and max(map(len, parts)) <= _LONGEST_PART
        if (is_marked or is_distinct) and fits and any(map(str.isalpha, text)):
            yield start, parts


def _unstressed(text: str) -> str:
    """Markdown's `_emphasis_` is not part of a name."""
    return text.strip("_") if text.startswith("_") and text.endswith("_") else text


def _blank(match: re.Match[str]) -> str:
    """Keeps offsets. Of a secret, only the value goes, since a column may be called `token`."""
    keep = match.start(match.lastindex) - match.start() if match.lastindex else 0
    return match[0][:keep].ljust(len(match[0]))
