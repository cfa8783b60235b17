"""The names that a script defines and uses, told from its words alone, which is far cheaper than parsing.

It decides only the order of parsing and which schemas a file is offered. A name too many costs time, and a
name too few gives a gap; neither gives a wrong edge. Strings are read as code, since they may be dynamic SQL.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from lineage_assets.model.names import split_name

Name = tuple[str, ...]

_PART = r'(?:[\w$#]+(?:-\w+)*|"[^"\n]{1,255}"|`[^`\n]{1,1024}`|\[[^\]\[\n]{1,255}\])'
_NAME = rf"{_PART}(?:\s?\.{{1,2}}\s?{_PART})*"
_TOKENS = re.compile(rf"{_NAME}|[(),;]")
_COMMENTS = re.compile(r"('[^'\n]*')|--[^\n]*|/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/")
_IF = r"(?:if\s+(?:not\s+)?exists\s+)?"
_CREATES = re.compile(rf"\b(?:create|replace)\s+((?:\w+\s+){{0,5}}?)(?:table|view|synonym)\s+{_IF}({_NAME})")
_SELECTS_INTO = re.compile(rf"\binto\s+(?:(?:unlogged\s+)?table\s+)?({_NAME})\s+from\b")
_ALTERS = re.compile(
    rf"\b(?:(?:alter|rename)\s+(?:table|view)\s+{_IF}(?:only\s+)?|rename\s+to\s+|swap\s+with\s+)({_NAME})"
)
_TEMPORARY = re.compile(r"\b(?:temp|temporary|volatile)\b")

_BEFORE_A_TABLE = frozenset(
    "from join into update using table view like clone merge insert delete copy apply only exists lateral "
    "overwrite straight_join on with for".split()
)
_OPENS_A_LIST = frozenset(("from", "join", "using", "update"))
_ENDS_A_LIST = frozenset("select where group order having set qualify window values when ;".split())


@dataclass(frozen=True, slots=True)
class Outline:
    """Names are in lower case."""

    creates: frozenset[Name]
    alters: frozenset[Name]
    tables: frozenset[Name]
    """What it may use as a table."""
    words: frozenset[str]
    """The last part of every name, any of which may be a routine."""


def outline(sql: str) -> Outline:
    text = _COMMENTS.sub(lambda found: found[1] or " ", sql.lower())
    created = [name for words, name in _CREATES.findall(text) if not _TEMPORARY.search(words)]
    creates = _names([*created, *_SELECTS_INTO.findall(text)])
    alters = _names(_ALTERS.findall(text))
    tokens = _TOKENS.findall(text)
    words = frozenset(name[-1] for name in _names([t for t in set(tokens) if not t.isdigit()]))
    return Outline(creates, alters - creates, _names(_tables(tokens)) | creates | alters, words)


def may_be_same(one: Name, other: Name) -> bool:
    length = min(len(one), len(other))
    return one[-length:] == other[-length:]


def _tables(tokens: list[str]) -> list[str]:
    found = []
    in_list = [False]
    expected = False
    for token in tokens:
        if token == "(":
            in_list.append(expected)
        elif token == ")":
            if len(in_list) > 1:
                in_list.pop()
            expected = False
        elif token == ",":
            expected = in_list[-1]
        elif token in _ENDS_A_LIST:
            in_list[-1] = expected = False
        elif token in _BEFORE_A_TABLE:
            in_list[-1] = in_list[-1] or token in _OPENS_A_LIST
            expected = not (in_list[-1] and token == "on")  # A join's ON is followed by columns.
        elif expected and token not in ("if", "not"):
            found.append(token)
            expected = False
    return found


def _names(texts: list[str]) -> frozenset[Name]:
    return frozenset(name for name in map(_split, texts) if name and not name[-1].startswith("#"))


@lru_cache(maxsize=65536)
def _split(text: str) -> Name:
    return split_name(re.sub(r"\s?\.\s?", ".", text))
