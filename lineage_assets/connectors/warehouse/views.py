"""A view's SQL as a catalog gives it, cut down to what the engine needs."""

import re
from itertools import pairwise

from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token

_NO_BINDING = "with no schema binding"
_CAST_KEY = re.compile(r"(->>? '[^']*')::text\b")


def view_sql(text: str, name: tuple[str, ...], dialect: str) -> str:
    """The query alone, or a plain CREATE VIEW if the statement lists the columns.

    A catalog keeps the statement as it was typed, perhaps under a name that the view no longer has.
    """
    text = text.strip().rstrip(";").rstrip()
    if dialect == "postgres":  # It prints a JSON key with a cast, which would hide that it is a key.
        text = _CAST_KEY.sub(r"\1", text)
    if text.lower().endswith(_NO_BINDING):
        text = text[: -len(_NO_BINDING)].rstrip()
    try:
        tokens = Dialect.get_or_raise(dialect).tokenize(text)
    except SqlglotError:
        return text
    if not tokens or tokens[0].token_type is not TokenType.CREATE:
        return text
    columns, end = _header(tokens)
    if end is None:
        return text
    query = text[end + 1 :].strip()
    if not columns:
        return query
    whole = ".".join(exp.to_identifier(part, quoted=True).sql(dialect) for part in name)
    return f"CREATE VIEW {whole} ({', '.join(text[c.start : c.end + 1] for c in columns)}) AS\n{query}"


def _header(tokens: list[Token]) -> tuple[list[Token], int | None]:
    """The columns that it lists, and where its AS ends."""
    columns: list[Token] = []
    depth, listing = 0, False
    named = next((at for at, token in enumerate(tokens) if token.text.upper() in ("VIEW", "TABLE")), 0) + 1
    named += 3 * (tokens[named : named + 1] != [] and tokens[named].text.upper() == "IF")
    while named + 1 < len(tokens) and tokens[named + 1].token_type in (TokenType.DOT, TokenType.DASH):
        named += 2
    for at, (token, following) in enumerate(pairwise(tokens)):
        kind = token.token_type
        if kind is TokenType.ALIAS and depth == 0:
            return columns, token.end
        if kind is TokenType.L_PAREN and depth == 0:
            listing = at == named + 1
        depth += (kind is TokenType.L_PAREN) - (kind is TokenType.R_PAREN)
        if listing and depth == 1 and kind in (TokenType.L_PAREN, TokenType.COMMA):
            columns.append(following)
    return [], None
