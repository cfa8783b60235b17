"""Shows that two pieces of code mean the same from their tokens alone, so that it holds behind a gap too."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_assets.model.definition import Definition
from lineage_assets.model.names import split_name

Relations = Mapping[tuple[str, ...], str]
"""Tables by their lower-case name parts, each with a name that is the same in every environment."""

_STRING = re.compile(r"'([^'\n]{1,800})'")


class _Token(NamedTuple):
    kind: str
    text: str

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted")


_DOT, _OPEN, _CLOSE, _COMMA = (_Token("sign", sign) for sign in ".(),")
_AS = _Token("word", "as")
_BEFORE_CTE = (_Token("word", "with"), _Token("word", "recursive"), _COMMA)
_BEFORE_TABLE = (_Token("word", "from"), _Token("word", "join"))


def same_code(
    before: Definition,
    after: Definition,
    relations: tuple[Relations, Relations] = ({}, {}),
    renamed: Mapping[str, str] | None = None,
) -> bool:
    """They differ at most in layout, comments, letter case, CTE names, and the `renamed` columns."""
    if before.dialect != after.dialect:
        return False
    if before.code == after.code:
        return True
    if before.dialect == "python":
        return _same_python(before.code, after.code)
    if before.dialect is None:
        return before.code.split() == after.code.split()
    old, new = _tokens(before.code, before.dialect), _tokens(after.code, before.dialect)
    if old is None or new is None:
        return False
    old, new = list(_with_tables(old, relations[0])), list(_with_tables(new, relations[1]))
    if renamed:
        if any(token.is_name and token.text.lower() in renamed.values() for token in old):
            return False
        old, new = _with_names(old, renamed), _with_names(new, renamed)
    if old == new:
        return True
    # A name that looks like a CTE's may be a table's in another scope; then the inputs differ.
    inputs = [{ref.name.lower() for ref in definition.inputs} for definition in (before, after)]
    return inputs[0] == inputs[1] and _with_numbered_ctes(old) == _with_numbered_ctes(new)


def _same_python(before: str, after: str) -> bool:
    try:
        return ast.dump(ast.parse(before)) == ast.dump(ast.parse(after))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False


def _tokens(code: str, dialect: str) -> list[_Token] | None:
    from sqlglot import Dialect, TokenType
    from sqlglot.errors import SqlglotError

    try:
        raw = Dialect.get_or_raise(dialect or None).tokenize(code)
    except (SqlglotError, ValueError):
        return None
    tokens: list[_Token] = []
    in_path = False  # The keys in `payload:Customer.Name` are case-sensitive.
    for token in raw:
        kind, text = token.token_type, token.text
        in_path = kind is TokenType.COLON or (in_path and (text == "." or tokens[-1].text in ":."))
        if kind is TokenType.IDENTIFIER:
            tokens.append(_Token("quoted", text))
        elif kind.name.endswith("STRING") or kind is TokenType.NUMBER:
            tokens.append(_Token(kind.name, text))
        elif not (text[:1].isalpha() or text[:1] == "_"):
            tokens.append(_Token("sign", text))
        else:
            exact = in_path or (dialect == "clickhouse" and kind is TokenType.VAR)
            tokens.append(_Token("word", text if exact else " ".join(text.lower().split())))
    while tokens and tokens[-1] == _Token("sign", ";"):
        tokens.pop()
    return tokens


def _with_tables(tokens: Sequence[_Token], relations: Relations) -> Iterator[_Token]:
    start = 0
    while start < len(tokens):
        end = start + 1
        while end + 1 < len(tokens) and tokens[end] == _DOT and tokens[end + 1].is_name:
            end += 2
        name = ".".join(token.text for token in tokens[start:end:2]).lower()
        table = _table(name, relations) if tokens[start].is_name or tokens[start].kind == "STRING" else None
        yield from (_Token("table", table),) if table else tokens[start:end]
        start = end


def _table(name: str, relations: Relations) -> str | None:
    return relations.get(split_name(name.lower())) if "." in name else None


def quotes_a_table(definition: Definition, relations: Relations) -> bool:
    """A string holds a table's name, and so differs by environment. Macros that union tables write one."""
    return any(_table(text, relations) for text in _STRING.findall(definition.code))


def _with_names(tokens: Sequence[_Token], renamed: Mapping[str, str]) -> list[_Token]:
    """Gives each renamed column its new name, and drops the `AS` that only restores the old one."""
    result: list[_Token] = []
    for token in tokens:
        name = renamed.get(token.text.lower(), token.text.lower())
        if token.is_name and name in renamed.values():
            token = _Token("word", name)
            if result[-2:] == [token, _AS]:
                result.pop()
                continue
        result.append(token)
    return result


def _with_numbered_ctes(tokens: Sequence[_Token]) -> list[_Token]:
    """A CTE keeps its name if that name is also used in any way that might not mean the CTE."""
    padded = [_COMMA, *tokens, _COMMA]
    ctes = _ctes(padded)
    uses: dict[_Token, list[int]] = {name: [] for name in ctes}
    for at, token in enumerate(padded):
        if token in ctes and padded[at - 1] != _DOT:
            uses[token].append(at)
    for number, (name, (start, end)) in enumerate(ctes.items()):
        tables = [at for at in uses[name] if padded[at - 1] in _BEFORE_TABLE]
        qualifiers = [at for at in uses[name] if padded[at + 1] == _DOT]
        if sorted([start, *tables, *qualifiers]) == uses[name] and all(at > end for at in tables):
            for at in uses[name]:
                padded[at] = _Token("cte", str(number))
    return padded


def _ctes(tokens: Sequence[_Token]) -> dict[_Token, tuple[int, int]]:
    """Each `name AS (...)`, with the places of its name and of its closing bracket."""
    found: dict[_Token, tuple[int, int]] = {}
    opened: list[int] = []
    for at, token in enumerate(tokens):
        if token == _OPEN:
            opened.append(at)
        elif token == _CLOSE and opened:
            name = opened.pop() - 2
            if name > 0 and tokens[name + 1] == _AS and tokens[name - 1] in _BEFORE_CTE:
                found.setdefault(tokens[name], (name, at))
    return found
