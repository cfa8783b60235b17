"""Names in SQL: those that this connector writes, and those that settings hold."""

import re

from sqlglot import Dialect, exp


def plain_name(text: str) -> str | None:
    """The column that a setting names. None if it holds an expression."""
    match = re.fullmatch(r"[\"`]?([A-Za-z_]\w*)[\"`]?", text)
    return match[1] if match else None


def quote(name: str, dialect: str) -> str:
    """Quotes only where it must, since the SQL is shown as a column's logic."""
    keywords = Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS
    plain = re.fullmatch(r"[A-Za-z_]\w*", name) and name.upper() not in keywords
    return name if plain else exp.to_identifier(name, quoted=True).sql(dialect)
