"""What a shaped statement does to which table, told from its first words. The engine parses it later."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from lineage_assets.model.names import split_name

Name = tuple[str, ...]

_PART = r'(?:#{0,2}[\w$]+(?:-\w+)*|"(?:[^"\n]|"")+"|`[^`\n]+`|\[[^\]\[\n\']+\])'
NAME = rf"{_PART}(?:\.{{1,2}}{_PART})*"
_NAMES = re.compile(NAME)
_IF = r"(?:if\s+(?:not\s+)?exists\s+)?"
_TARGET = rf"(?:only\s+)?(?:identifier\s*\(\s*')?(?P<name>{NAME})"
_TEMPORARY = re.compile(r"\b(?:temp|temporary|volatile)\b", re.IGNORECASE)
_TEMPORARY_SCHEMA = re.compile(r"pg_temp(?:_\d+)?|_session|_script[0-9a-f]*")
_PIECES = re.compile(r"""'(?:[^']|'')*+'|"[^"]*+"|`[^`]*+`|\$(\w*)\$.*?\$\1\$|;""", re.DOTALL)
_COMPOUND = re.compile(
    r"declare\b(?!\s+\S+\s+(?:\w+\s+){0,3}cursor\b)|(?:if|while|loop|for)\b"
    r"|begin\s+(?!transaction|tran\b|work|isolation|read|name\b|;)"
    r"|create\s+(?:\w+\s+){0,4}(?:procedure|proc|function|trigger|task|package)\b[^$;]*\bbegin\b",
    re.IGNORECASE,
)
_FROM = re.compile(rf"\b(?:from|join)\s+(?:only\s+)?({NAME})", re.IGNORECASE)
_SYSTEM = re.compile(
    r"(?:^|\.)(?:information_schema|account_usage|pg_catalog|sys)\.|^(?:pg|s[tv][lv]|sys|duckdb)_"
)


_SQL_START = re.compile(
    r"[\s;(]*(?:select|with|from|table|values|(?:un)?pivot|insert|update|delete|merge|replace|copy|(?:un)?load"
    r"|export|import|create|alter|(?:un)?drop|rename|truncate|comment|grant|revoke|reassign|security|call|do"
    r"|exec(?:ute)?|prepare|deallocate|declare|fetch|move|close|if|while|loop|for|begin|start|commit|end|abort"
    r"|rollback|savepoint|release|(?:un|re)?set|use|discard|show|desc(?:ribe)?|explain|analy[sz]e|vacuum"
    r"|reindex|cluster|refresh|checkpoint|(?:un)?lock|(?:un)?listen|notify|list|ls|put|get|remove|rm|assert"
    r"|pragma|install|attach|detach|summarize|optimize|cancel|(?:un)?cache|msck)\b",
    re.IGNORECASE,
)


class Verb(Enum):
    READ = auto()
    RUN = auto()
    """A call, a block or an export: it may write anything."""
    CREATE = auto()
    WRITE = auto()
    ALTER = auto()
    RENAME = auto()
    SWAP = auto()
    DROP = auto()
    TRUNCATE = auto()
    DEFINE = auto()
    UNDEFINE = auto()
    USE_DATABASE = auto()
    USE_SCHEMA = auto()
    SEARCH_PATH = auto()
    RESET = auto()
    BEGIN = auto()
    COMMIT = auto()
    ROLLBACK = auto()
    RECOVER = auto()
    FAIL = auto()


_RELATION = r"(?:table|view)\s+(?!function\b)"
_ROUTINES = r"(?:procedure|proc|function|macro|trigger|task|pipe)\s+"
_ALTER = rf"alter\s+(?:\w+\s+)?{_RELATION}{_IF}{_TARGET}\s+"
_WRITE = r"(?:insert\s+(?:\w+\s+){0,2}?(?:into|overwrite)(?:\s+table)?|merge(?:\s+into)?|delete\s+from)\s+"
_FORMS = [
    (verb, re.compile(pattern, re.IGNORECASE | re.DOTALL))
    for verb, pattern in (
        (Verb.RUN, r"insert\s+(?:overwrite\s+)?(?:all|first)\b"),
        (Verb.WRITE, rf"(?:{_WRITE}|update\s+|(?:insert|delete|replace\s+into)\s+){_TARGET}"),
        (Verb.WRITE, rf"with\b.*?[()]\s*(?:{_WRITE}|update\s+){_TARGET}"),
        (
            Verb.CREATE,
            rf"(?:select|with)\b.*?\sinto\s+(?P<words>(?:(?:temp\w*|unlogged|table)\s+)*){_TARGET}",
        ),
        (Verb.READ, r"[(\s]*(?:select|with|from|table|pivot|unpivot)\b"),
        (Verb.CREATE, rf"create\s+(?P<words>(?:\w+\s+){{0,5}}?){_RELATION}(?P<maybe>{_IF}){_TARGET}"),
        (Verb.DEFINE, rf"create\s+(?:\w+\s+){{0,4}}?{_ROUTINES}{_IF}{_TARGET}"),
        (Verb.RENAME, rf"{_ALTER}rename\s+to\s+(?P<rest>{NAME})"),
        (Verb.SWAP, rf"{_ALTER}swap\s+with\s+(?P<rest>{NAME})"),
        (Verb.ALTER, rf"{_ALTER}(?:add|drop|rename)\s+(?!constraint|primary|foreign|unique|check|partition)"),
        (Verb.DROP, rf"drop\s+(?:\w+\s+)?{_RELATION}{_IF}(?P<rest>{NAME}(?:\s*,\s*{NAME})*)"),
        (Verb.UNDEFINE, rf"drop\s+{_ROUTINES}{_IF}{_TARGET}"),
        (Verb.TRUNCATE, rf"truncate\s+(?:table\s+)?{_IF}{_TARGET}"),
        (Verb.WRITE, rf"(?:copy\s+(?:into\s+)?|load\s+data\s+\w+\s+){_TARGET}\s*(?:\([^()]*\)\s*)?from\b"),
        (Verb.RUN, rf"call\s+{_TARGET}"),
        (Verb.RUN, r"(?:copy|unload|export\s+data|do|execute\s+immediate|load\s+data)\b"),
        (Verb.USE_SCHEMA, rf"use\s+schema\s+(?P<rest>{NAME})"),
        (Verb.USE_DATABASE, rf"use\s+(?:database\s+|catalog\s+)?(?P<rest>{NAME})\s*\Z"),
        (Verb.SEARCH_PATH, r"set\s+(?P<words>\w+\s+)?(?:search_path\s*(?:=|to\b)|schema\b\s*=?)(?P<rest>.*)"),
        (Verb.SEARCH_PATH, r"reset\s+(?:search_path|all)\b(?P<rest>)"),
        (Verb.RESET, r"discard\s+all\b"),
        (Verb.BEGIN, r"(?:begin|start\s+transaction)\b"),
        (Verb.COMMIT, r"(?:commit|end)\b"),
        (Verb.RECOVER, r"rollback\s+(?:\w+\s+)?to\b"),
        (Verb.ROLLBACK, r"(?:rollback|abort)\b"),
    )
]
_WRAPPER = re.compile(
    r"prepare\s+\w+\s*(?:\([^;]*?\)\s*)?as\s+|declare\s+\S+\s+(?:\w+\s+){0,3}cursor\s+(?:with\w*\s+hold\s+)?for\s+"
    r"|explain\s+(?:analy[sz]e\s+(?:verbose\s+)?|\([^)]*analy[sz]e(?!\s+(?:false|off))[^)]*\)\s*)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True, eq=False)
class Statement:
    """There is one for each shape, so they compare by identity."""

    verb: Verb
    text: str = ""
    target: Name = ()
    """In lower case, as are all its names."""
    span: tuple[int, int] = (0, 0)
    """Where the text names the target."""
    rest: str = ""
    """As written: a new name, the tables dropped, a search path."""
    names: frozenset[Name] = frozenset()
    """All that it names besides the target: tables, but also columns and keywords."""
    temporary: bool = False
    job: str | None = None
    cut: bool = False
    """The log holds only the start of it."""

    def retargeted(self, name: str) -> "Statement":
        start, end = self.span
        text = self.text[:start] + name + self.text[end:]
        return replace(self, text=text, target=lowered(name), span=(start, start + len(name)))


def statements_of(text: str, job: str | None = None, cut: bool = False) -> Iterator[Statement]:
    """Those that bear on lineage. GRANT, SHOW, VACUUM and questions to the catalog do not."""
    for piece in _split(text):
        if wrapper := _WRAPPER.match(piece):
            piece = piece[wrapper.end() :]
        if statement := _statement(piece):
            yield replace(statement, job=job, cut=cut)


def is_sql(text: str) -> bool:
    return bool(_SQL_START.match(text))


def names_in(text: str) -> frozenset[Name]:
    return frozenset(filter(None, map(lowered, set(_NAMES.findall(text)))))


def lowered(name: str) -> Name:
    return split_name(name.lower())


def listed(text: str) -> list[str]:
    """The names in a list, as written."""
    return _NAMES.findall(text)


def temporary_name(name: Name) -> Name:
    """`pg_temp.t` is the temporary table `t`."""
    return name[-1:] if len(name) > 1 and _TEMPORARY_SCHEMA.fullmatch(name[-2]) else name


def _split(text: str) -> Iterator[str]:
    """A procedural block has semicolons of its own, so all from its start is one piece."""
    start = 0
    for end in (*(mark.start() for mark in _PIECES.finditer(text) if mark[0] == ";"), len(text)):
        while text[start : start + 1].isspace():
            start += 1
        if _COMPOUND.match(text, start):
            yield text[start:]
            return
        if piece := text[start:end].strip():
            yield piece
        start = end + 1


def _statement(text: str) -> Statement | None:
    if _COMPOUND.match(text) and text[:6].lower() != "create":
        return Statement(Verb.RUN, text, names=names_in(text))
    verb, match = next(((verb, m) for verb, form in _FORMS if (m := form.match(text))), (None, None))
    if verb is None or match is None or (verb is Verb.READ and _asks_the_catalog(text)):
        return None
    said = {key: value or "" for key, value in match.groupdict().items()}
    span = match.span("name") if "name" in said else (0, 0)
    target, words = lowered(said.get("name", "")), said.get("words", "")
    if verb is Verb.CREATE and said.get("maybe"):  # IF NOT EXISTS leaves a table that is there as it is.
        verb = Verb.WRITE if not _TEMPORARY.search(words) else verb
    marked = bool(target) and (target[-1].startswith("#") or temporary_name(target) != target)
    return Statement(
        verb,
        text,
        temporary_name(target),
        span,
        said.get("rest", ""),
        frozenset(map(temporary_name, names_in(f"{text[: span[0]]} {text[span[1] :]}"))),
        temporary=marked or bool(_TEMPORARY.search(words)) or words.strip().lower() == "local",
    )


def _asks_the_catalog(text: str) -> bool:
    tables = [".".join(lowered(name)) for name in _FROM.findall(text)]
    return any(map(_SYSTEM.search, tables)) or text.lower().startswith("select pg_catalog.")
