"""Splits a script into tokens, and takes out what is meant for the client rather than the database.

sqlglot's tokenizer is not used for this: it gives up on a whole script at one stray quote, and
it swallows the rest of a statement after words such as EXECUTE and FETCH.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from lineage_assets.sql.dialects import Rules
from lineage_assets.sql.limits import MAX_STATEMENT_CHARACTERS


class Kind(Enum):
    WORD = auto()
    NAME = auto()
    """A quoted identifier."""
    STRING = auto()
    NUMBER = auto()
    SYMBOL = auto()
    BATCH = auto()
    """GO, a lone `/`, or a custom delimiter: it ends whatever is open."""
    UNREAD = auto()
    """A client command that runs other code, or text that never closes."""
    EXCESS = auto()
    """All but the start of a statement that is too long to be read."""


class Token(NamedTuple):
    kind: Kind
    word: str
    """A word in upper case, or a symbol. Empty for other kinds, so that `'END'` is never END."""
    start: int
    end: int


_MAX_STRAY_QUOTES = 8
_OPENING_TOKENS = 1000
"""Enough to hold the blocks that open before a statement, and the name of what it writes."""
_HARMLESS = re.compile(r"(?:\w*+[,.()+*=<> \t])*+")
"""Text that can neither end a statement nor start a string or a comment."""
_GROUPS = {kind.name: kind for kind in Kind}
_PLAIN = ("WORD", "SYMBOL")
_WATCHED = frozenset(("STDIN", ";", "'", '"', "`"))
"""Any other word or symbol needs nothing of `_ordinary`."""
_COMMENT_MARKS = re.compile(r"/\*|\*/")
_COPY_DATA_END = re.compile(r"^\\\.[ \t]*$", re.MULTILINE)
_GO = r"(?P<BATCH>go(?:[ \t]+\d+)?[ \t]*;?[ \t]*(?:--.*)?$)"
_SLASH = r"(?P<BATCH>/[ \t]*$)"
_PSQL = r"(?P<COPY>\\copy\b.*)|(?P<UNREAD>\\(?:ir?|include\w*|gexec)\b.*)|(?P<BATCH>\\(?:g|gx|gset)\b.*)|\\.*"
_DOT = r"(?P<UNREAD>\.(?:run|read|import)\b.*)|\.[a-z].*"
_NOTEBOOK = r"(?P<BATCH>-- COMMAND -{5,}$)|(?P<UNREAD>-- MAGIC %(?:python|scala|r|run|sh)\b.*)"
_ANYWHERE = {
    "tsql": rf"{_GO}|(?P<UNREAD>:r\s.*)|:(?:setvar|connect|on)\s.*",
    "oracle": _SLASH,
    "": _GO,
    "spark": _NOTEBOOK,
}
_AT_STATEMENT_START = {
    "oracle": r"(?P<UNREAD>(?:@|start\s).*)|(?P<COPY>exec(?:ute)?\s(?!\s*immediate)[^;\n]*$)"
    r"|(?:prompt|rem|remark)\b.*"
    r"|(?:set|spool|whenever|define|undefine|show|column|connect|variable|accept|print|pause)\b[^;\n]*$",
    "mysql": r"delimiter[ \t]+(?P<DELIMITER>\S+).*|(?P<UNREAD>source\s.*)",
    "snowflake": r"(?P<UNREAD>!(?:source|load)\b.*)|![a-z].*",
    "hive": r"(?P<UNREAD>source\s.*)|![a-z].*",
    "teradata": _DOT,
    "sqlite": _DOT,
    "duckdb": _DOT,
}


def tokenize(text: str, rules: Rules) -> list[Token]:
    lexer = _Lexer(text, rules)
    is_whole = len(text) <= MAX_STATEMENT_CHARACTERS or rules.family == "tsql"  # T-SQL needs no semicolons.
    return list(lexer.run()) if is_whole else lexer.abridged()


def first_word(text: str, rules: Rules) -> str:
    return next((token.word for token in _Lexer(text, rules).run()), "")


class _Lexer:
    def __init__(self, text: str, rules: Rules) -> None:
        self.text = text
        self.rules = rules
        self.position = 0
        self.delimiter = ""
        self.previous = Token(Kind.BATCH, ";", 0, 0)
        self.reads_stdin = False
        self.stray_quotes = 0

    def run(self) -> Iterator[Token]:
        text, pattern = self.text, _token_pattern(self.rules)
        at_line_start = True
        while match := pattern.match(text, self.position):
            group = match.lastgroup or ""
            start, end = match.span(group)
            at_line_start = at_line_start or text.find("\n", self.position, start) >= 0
            self.position = start
            tokens = self._directive(at_line_start) if at_line_start or text[start] == "\\" else None
            is_plain = tokens is None and group in _PLAIN and not self.delimiter
            if is_plain and (word := match[group].upper()) not in _WATCHED:
                self.position, at_line_start = end, False
                self.previous = Token(_GROUPS[group], word, start, end)
                yield self.previous
                continue
            for token in self._ordinary(match) if tokens is None else tokens:
                self.previous = token
                yield token
            at_line_start = False

    def abridged(self) -> list[Token]:
        """A statement past the limit will be refused, so its tokens are not kept. Its text is still whole."""
        kept: list[Token] = []
        excess = _OPENING_TOKENS
        for token in self.run():
            if token.word == ";" or token.kind is Kind.UNREAD:
                kept.append(token)
                excess = len(kept) + _OPENING_TOKENS
            elif len(kept) > excess and token.end - kept[excess].start > MAX_STATEMENT_CHARACTERS:
                if not self.delimiter and (harmless := _HARMLESS.match(self.text, self.position)):
                    self.position = harmless.end()
                kept[excess:] = [Token(Kind.EXCESS, "", kept[excess].start, self.position)]
            else:
                kept.append(token)
        return kept

    def _ordinary(self, match: re.Match[str]) -> list[Token]:
        text, start, end, group = self.text, self.position, match.end(), match.lastgroup or ""
        if self.delimiter and group in ("WORD", "SYMBOL", "NUMBER"):
            cut = text.find(self.delimiter, start, end + len(self.delimiter) - 1)
            if cut == start:
                self.position = start + len(self.delimiter)
                return [Token(Kind.BATCH, ";", start, self.position)]
            end = end if cut < 0 else cut
        if group in ("BLOCK", "DOLLAR"):
            end = self._comment_end(end) if group == "BLOCK" else self._dollar_end(match[group], end)
            group = "UNREAD" if end < 0 else "STRING" if group == "DOLLAR" else "LINE"
            end = len(text) if end < 0 else end
        if group == "SYMBOL" and text[start] in "'\"`":
            self.stray_quotes += 1  # Each costs a search to the end of the text.
            group, end = ("UNREAD", len(text)) if self.stray_quotes > _MAX_STRAY_QUOTES else (group, end)
        self.position = end
        if group == "LINE":
            return []
        word = text[start:end].upper() if group in ("WORD", "SYMBOL") else ""
        if word == "STDIN":
            self.reads_stdin = self.previous.word == "FROM"
        elif word == ";" and self.reads_stdin:
            self.reads_stdin = False
            data_end = _COPY_DATA_END.search(text, end)
            self.position = data_end.end() if data_end else end
        return [Token(_GROUPS[group], word, start, end)]

    def _comment_end(self, position: int) -> int:
        depth, nests = 1, self.rules.dialect.tokenizer_class.NESTED_COMMENTS
        for mark in _COMMENT_MARKS.finditer(self.text, position):
            depth += -1 if mark[0] == "*/" else nests
            if depth == 0:
                return mark.end()
        return -1

    def _dollar_end(self, tag: str, position: int) -> int:
        found = self.text.find(tag, position)
        return found if found < 0 else found + len(tag)

    def _directive(self, at_line_start: bool) -> list[Token] | None:
        pattern = _directive_pattern(self.rules.family, self.previous.word == ";" and at_line_start)
        match = pattern.match(self.text, self.position) if pattern else None
        if match is None:
            return None
        start, self.position = match.span()
        end = Token(Kind.BATCH, ";", self.position, self.position)
        group = (match.lastgroup or "").rstrip("_")
        if group == "DELIMITER":
            self.delimiter = "" if match[match.lastgroup or 0] == ";" else match[match.lastgroup or 0]
        elif group == "COPY":  # A statement that ends with its line.
            skip = start + (self.text[start] == "\\")
            inner = tokenize(self.text[skip : self.position] + ";", self.rules)[:-1]
            return [*(token._replace(start=token.start + skip, end=token.end + skip) for token in inner), end]
        elif group == "UNREAD":
            return [Token(Kind.UNREAD, "", start, self.position), end]
        return [end._replace(start=start)] if group == "BATCH" else []


@cache
def _directive_pattern(family: str, at_statement_start: bool) -> re.Pattern[str] | None:
    options = [_ANYWHERE.get(family), _PSQL if family in ("postgres", "redshift", "") else None]
    options.append(_AT_STATEMENT_START.get(family) if at_statement_start else None)
    # A group's name may stand only once in a pattern, so each option's names get a suffix.
    named = [re.sub(r"\(\?P<(\w+)>", rf"(?P<\1{'_' * n}>", text) for n, text in enumerate(options) if text]
    return re.compile("|".join(named), re.IGNORECASE | re.MULTILINE) if named else None


@cache
def _token_pattern(rules: Rules) -> re.Pattern[str]:
    family, tokenizer = rules.family, rules.dialect.tokenizer_class

    def quoted(quote: str, backslash: bool) -> str:
        body = rf"[^{quote}\\]++|\\.|{quote * 2}" if backslash else rf"[^{quote}]++|{quote * 2}"
        return f"{quote}(?:{body})*+{quote}"

    backslash = "\\" in tokenizer.STRING_ESCAPES
    double_is_string = '"' in tokenizer.QUOTES and family != "tsql"
    strings = [f"[eE]{quoted(chr(39), True)}", f"[nNbBxXrR]?{quoted(chr(39), backslash)}"]
    strings += [f"[rRbB]?{quoted(chr(34), backslash)}"] if double_is_string else []
    if family == "bigquery":
        strings[:0] = [r"[rRbB]{0,2}'''.*?'''", r'[rRbB]{0,2}""".*?"""']
    if family == "oracle":
        strings.insert(0, r"[nN]?[qQ]'(?:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|(?P<q>[^\s\[({<]).*?(?P=q))'")
    names = [quoted('"', False), quoted("`", False)]
    names += [r"\[(?:[^\]\n]|\]\]){1,256}\]"] if family in ("tsql", "sqlite") else []
    line_marks = [re.escape(mark) for mark in tokenizer.COMMENTS if isinstance(mark, str)]
    tags = r"\$\$" if family in ("snowflake", "spark") else r"\$(?:[A-Za-z_]\w{0,62})?\$"
    has_tags = family in ("", "postgres", "redshift", "duckdb", "snowflake", "spark", "clickhouse", "trino")
    word_part = (
        r"[\w$#]" if family in ("oracle", "tsql", "teradata") else r"\w|\$(?!\$)" if has_tags else r"[\w$]"
    )
    groups = {
        "LINE": rf"(?:{'|'.join(line_marks)})[^\n]*",
        "BLOCK": r"/\*",
        "DOLLAR": tags if has_tags else "(?!)",
        "STRING": "|".join(strings),
        "NAME": "|".join(names),
        "NUMBER": r"\d+(?:\.(?!\.)\d*)?(?:[eE][-+]?\d+)?(?!\w)",
        "WORD": rf"(?:@{{1,2}}|\#{{1,2}})?\w(?:{word_part})*+",
        "SYMBOL": r":=|::|=>|<<|>>|<=|>=|<>|!=|\|\||\.\.|[-+*/]=|\S",
    }
    return re.compile(rf"\s*+(?:{'|'.join(f'(?P<{key}>{body})' for key, body in groups.items())})", re.DOTALL)
