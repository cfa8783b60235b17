"""The shape of a query: its text with `'?'` for every value, and without its comments.

A log is far too long to parse, or even to tokenize. One regular expression cuts a query at its literals.
What lies between them decides, once for all queries alike, which literals are names and must stay.
"""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from operator import itemgetter
from typing import NamedTuple

from sqlglot import Dialect

VALUE = "'?'"

_CACHED_CHARACTERS = 20_000_000
_LOOK_BACK = 200
_MAX_DEPTH = 4
_REST_OF_NUMBER = r"(?:[xX][0-9a-fA-F]+|[\d_]*+(?:\.(?!\.)\d*+)?(?:[eE][-+]?\d+)?)[LDF]?(?![\w$])"
_FIRST = itemgetter(0)
_ONE_DIGIT = str.maketrans("123456789", "0" * 9)


class Shape(NamedTuple):
    text: str
    job: str | None = None
    """The dbt node that its comment names."""


class _Role(Enum):
    VALUE = auto()
    COMMENT = auto()
    NAME = auto()
    SIZE = auto()
    """A number that is part of the syntax: an ordinal, a precision, a subscript."""
    PATH = auto()
    CODE = auto()


def _before(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})\s*\Z", re.IGNORECASE)


_TYPES = (
    "n?(?:var)?char2?|character|varying|numeric|decimal|number|(?:date)?time(?:stamp)?\\w*|float|string|bit"
)
_BEFORE_SIZE = _before(rf"\b(?:(?:{_TYPES})\s*\((?:\s*0\s*,)?|top\s*\(?|(?:offset|ordinal)\s*\()|[\w)\]]\[")
_AFTER_SIZE = re.compile(r"\s*(?:preceding|following)\b", re.IGNORECASE)
_BEFORE_KEY = _before(
    r"->>?|#>>?|(?<!array)(?<=[\w)\]\"`])\[|\blanguage"
    r"|\b(?:json_(?:extract|value|query)\w*|get_path|get_json_object|struct_extract)\s*\([\w.\s\"`]+,(?:\s*'\s*,)*"
    r"|\b(?:identifier|table|columns)\s*\(|\bfor\s+[\w.\"`]+\s+in\s*\([\w\s,'\"]*"
    r"|\bset\s+(?:\w+\s+)?(?:search_path|schema)\b[\w\s,='\"]*"
)
_BEFORE_PATH = _before(
    r"(?<!distinct\s)\bfrom|(?<!similar\s)\bto|\b(?:join|into|infile|inpath|location|uris?)\s*=?\s*(?:\[[\s,']*)?"
    r"|\b(?:read_\w+|\w+_scan)\s*\(\s*(?:\[[\s,']*)?"
)
_BEFORE_CODE = _before(r"\bdo(?:\s+language\s+\w+)?|\bexecute(?:\s+immediate)?|\bunload\s*\(|\bformat\s*\(")
_BEFORE_BODY = _before(r"\bas")
_ROUTINE = re.compile(r"\bcreate\s+(?:\w+\s+){0,4}(?:function|procedure)\b", re.IGNORECASE)
_SQL = re.compile(
    r"[\s(]*(?:select|with|insert|update|delete|merge|create|begin|declare|call|truncate|drop|alter)\b", re.I
)
_IS_PATH = re.compile(
    r"(?:\w+://|[/@~]|\.{1,2}/|[A-Za-z]:\\).*|[^\s@]+\.(?:[ct]sv|parquet|\w*json\w*|gz|xlsx)"
)
_LISTS = re.compile(
    r"\b(?P<opens>(?:group|order|sort|cluster)\s+by|distinct\s+on\s*\(|(?:rollup|cube|sets)\s*\()|[(),;]"
    r"|\b(?:limit|offset|having|union|except|intersect|select|fetch|window|qualify|returning)\b",
    re.IGNORECASE,
)
_ENDS_ITEM = re.compile(r"\s*(?:[,);A-Za-z]|\Z)")
_STRING_PREFIX = re.compile(r"(?<![\w$])(?:[nexbr]|rb|br|u&|_utf8\w*)\Z", re.IGNORECASE)
_ONE = r"-?(?:'\?'|null\b|true\b|false\b|default\b)(?:\s*::\s*\w+)?"
_ROW = rf"\(\s*{_ONE}(?:\s*,\s*{_ONE})*+\s*\)"
_IN_LIST = re.compile(rf"\b(in\s*){_ROW}", re.IGNORECASE)
_ARRAY = re.compile(rf"\b(array\s*)\[\s*{_ONE}(?:\s*,\s*{_ONE})*+\s*\]", re.IGNORECASE)
_ROWS = re.compile(rf"\b(values\s*{_ROW})(?:\s*,\s*{_ROW})++", re.IGNORECASE)
_NODE = re.compile(r'"node_id":\s*"(\w+\.[\w.-]+)"')


class _Template(NamedTuple):
    roles: Sequence[_Role]
    telling: Callable[[Sequence[str]], object]
    """Picks the literals on which the shape depends."""
    shapes: dict[object, Shape]


class Shaper:
    def __init__(self, dialect: str) -> None:
        tokenizer = Dialect.get_or_raise(dialect).tokenizer_class
        self._name_quotes = "`" if '"' in tokenizer.QUOTES else '`"'
        self._split = _literals(dialect, "\\" in tokenizer.STRING_ESCAPES, '"' in tokenizer.QUOTES).split
        self._templates: dict[tuple[str, str], _Template] = {}
        self._cached = 0

    def shape(self, sql: str, depth: int = 0) -> Shape:
        parts = self._split(sql)
        between, literals = parts[::3], parts[1::3]  # The third is a dollar quote's tag.
        key = "\0".join(between), "".join(map(_FIRST, literals)).translate(_ONE_DIGIT)
        if (template := self._templates.get(key)) is None:
            template = self._templates[key] = self._template(between, literals)
        node = _NODE.search(sql) if '"node_id"' in sql else None
        variant = template.telling(literals), node and node[1], depth
        if (shape := template.shapes.get(variant)) is None:
            text = self._render(between, literals, template.roles, depth)
            shape = template.shapes[variant] = Shape(text, _node_of(literals, template.roles))
            if (cached := self._cached + len(sql) + 200) > _CACHED_CHARACTERS:
                self._templates, cached = {}, 0
            self._cached = cached
        return shape

    def _template(self, between: Sequence[str], literals: Sequence[str]) -> _Template:
        roles, ordinals = [], _Ordinals()
        is_routine = any(map(_ROUTINE.search, between))
        before = ""
        for text, literal, after in zip(between, literals, between[1:], strict=False):
            before = (before + text)[-_LOOK_BACK:]
            ordinals.read(text)
            first = literal[0]
            if first in "-/#":
                roles.append(_Role.COMMENT)
                continue
            if first in self._name_quotes:
                role = _Role.NAME
            elif first.isdigit():
                is_ordinal = ordinals.at_item and _ENDS_ITEM.match(after)
                is_size = is_ordinal or _BEFORE_SIZE.search(before[-40:]) or _AFTER_SIZE.match(after)
                role = _Role.SIZE if is_size else _Role.VALUE
            else:
                role = _string_role(before, is_routine, first == "$")
            roles.append(role)
            ordinals.at_item = False
            before += "0" if first.isdigit() else first if first in self._name_quotes else "'"
        telling = [at for at, role in enumerate(roles) if role not in (_Role.VALUE, _Role.COMMENT)]
        return _Template(roles, itemgetter(*telling) if telling else len, {})

    def _render(
        self, between: Sequence[str], literals: Sequence[str], roles: Sequence[_Role], depth: int
    ) -> str:
        pieces = []
        for text, literal, role in zip(between, literals, roles, strict=False):
            shown = self._shown(literal, role, depth)
            if shown == VALUE and literal[0].isdigit():
                text = text if text.endswith("..") else text.removesuffix(".")
            elif shown == VALUE and (prefix := _STRING_PREFIX.search(text, max(0, len(text) - 12))):
                text = text[: prefix.start()]
            pieces += [text, shown]
        text = "".join((*pieces, between[-1]))
        text = _ROWS.sub(r"\1", _ARRAY.sub(r"\1['?']", _IN_LIST.sub(r"\1('?')", text)))
        return "\n".join(line.rstrip() for line in text.splitlines() if line.strip()).strip()

    def _shown(self, literal: str, role: _Role, depth: int) -> str:
        if role is _Role.COMMENT:
            return " "
        if role is _Role.NAME or (role is _Role.SIZE and literal.isdigit() and len(literal) < 6):
            return literal
        if role is _Role.PATH and _IS_PATH.fullmatch(literal[1:-1]):
            return f"'{_public(literal[1:-1])}'"
        if role is _Role.CODE and depth < _MAX_DEPTH:
            return self._code(literal, depth)
        return literal if depth and literal[0] == "$" and literal[1:].isdigit() else VALUE

    def _code(self, literal: str, depth: int) -> str:
        """SQL inside a string, such as a procedure's body, is shaped in its turn."""
        if literal[0] == "$":
            quote = literal[: literal.find("$", 1) + 1]
            code = literal[len(quote) :].removesuffix(quote)
        else:
            quote = literal[:3] if literal[:3] in ('"""', "'''") else literal[0]
            code = literal[len(quote) :].removesuffix(quote)
            code = code.replace("\\" + quote, quote).replace(quote * 2, quote)
        text = self.shape(code, depth + 1).text
        if not _SQL.match(text) or not quote:
            return VALUE
        return (
            quote + (text if quote[0] == "$" or len(quote) == 3 else text.replace(quote, quote * 2)) + quote
        )


class _Ordinals:
    """Follows the text, to tell whether it has come to the start of an item of GROUP BY or ORDER BY."""

    def __init__(self) -> None:
        self.at_item = False
        self._in_list = [False]

    def read(self, text: str) -> None:
        end = 0
        for mark in _LISTS.finditer(text):
            starts = self.at_item and not text[end : mark.start()].strip()
            word, end = mark[0], mark.end()
            if word.endswith("("):
                self._in_list.append(bool(mark["opens"]) or starts)
            elif word == ")":
                self._in_list = self._in_list[:-1] or [False]
            elif word != ",":
                self._in_list[-1] = bool(mark["opens"])
            self.at_item = self._in_list[-1] and word != ")"
        self.at_item = self.at_item and not text[end:].strip()


def _string_role(before: str, is_routine: bool, has_dollars: bool) -> _Role:
    near = before[-40:]
    if _BEFORE_CODE.search(near) or (is_routine and _BEFORE_BODY.search(near)):
        return _Role.CODE
    if not has_dollars and _BEFORE_KEY.search(before):
        return _Role.NAME
    return _Role.PATH if _BEFORE_PATH.search(before[-80:]) else _Role.VALUE


def _node_of(literals: Sequence[str], roles: Sequence[_Role]) -> str | None:
    comments = (text for text, role in zip(literals, roles, strict=True) if role is _Role.COMMENT)
    return next((found[1] for found in map(_NODE.search, comments) if found), None)


def _public(path: str) -> str:
    """A URL's password and query string may be secrets."""
    return re.sub(r"://[^/@]*:[^/]*@", "://", path).partition("?")[0] if "://" in path else path


def _literals(dialect: str, backslashes: bool, double_quoted: bool) -> re.Pattern[str]:
    """Every branch starts with a fixed character, which lets the search skip all the others quickly.

    An unclosed string or comment runs to the end, since a log may cut a query short.
    """

    def string(quote: str, escapes: bool) -> str:
        inside = rf"(?:[^{quote}\\]++|\\.?|{quote * 2})*+" if escapes else rf"(?:[^{quote}]++|{quote * 2})*+"
        return rf"{inside}{quote}?"

    postgres = dialect in ("postgres", "redshift", "duckdb", "")
    nested = r"|/\*(?:[^*]|\*(?!/))*+\*/" if dialect in ("postgres", "duckdb", "tsql") else ""
    in_project = r"(?!(?<=\w-.)[\w-]*\.[A-Za-z_`])" if dialect == "bigquery" else ""  # shop-123.sales
    branches = [
        *([r"'''.*?(?:'''|\Z)", r'""".*?(?:"""|\Z)'] if dialect == "bigquery" else []),
        *([r"'(?<=(?<![\w$])[eE]')" + string("'", True)] if postgres else []),
        "'" + string("'", backslashes),
        '"' + string('"', backslashes and double_quoted),
        r"`[^`]*+`?",
        r"--[^\n]*+",
        rf"/\*(?:[^*/]++{nested}|/|\*(?!/))*+(?:\*/)?",
        *([r"#[^\n]*+"] if dialect in ("bigquery", "mysql") else []),
        *([r"/(?<![:/]/)/[^\n]*+"] if dialect == "snowflake" else []),
        *([r"\$(?<![\w$]\$)\d++"] if postgres else []),
        r"\$(?<![\w$]\$)(\w*+)\$.*?(?:\$\2\$|\Z)",
        *(rf"{digit}(?<![\w$].){in_project}{_REST_OF_NUMBER}" for digit in "0123456789"),
    ]
    return re.compile(f"({'|'.join(branches)})", re.DOTALL)
