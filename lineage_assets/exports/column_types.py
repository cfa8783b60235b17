"""The broad family of a column's type, for catalogs that have a list of their own."""

import re

_FAMILIES = {
    "STRING": "varchar nvarchar char nchar character text string str utf8 uuid",
    "NUMBER": "int integer bigint smallint tinyint hugeint long serial bigserial decimal numeric number "
    "double float real money uint",
    "BOOLEAN": "bool boolean",
    "DATE": "date",
    "TIMESTAMP": "timestamp timestamptz datetime",
}
_BY_WORD = {word: family for family, words in _FAMILIES.items() for word in words.split()}


def family_of(kind: str | None) -> str:
    word = re.match(r"[a-z]*", (kind or "").lower())
    return _BY_WORD.get(word[0], "UNKNOWN") if word and not (kind or "").endswith("[]") else "UNKNOWN"
