"""Finds rows of data in code and documents, and withholds them. Lines do not move."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

WITHHELD = "[rows withheld]"

# A quote is escaped by doubling, or in some dialects by a backslash. In dynamic SQL every quote is doubled.
_STRING = r"(?:''(?=[^'\s,)])(?:[^']|'{4})*+''|'(?:\\'(?!\s*[,)])|[^']|'')*+')"
_ROW = rf"\((?:{_STRING}|[^()']|\((?:{_STRING}|[^()'])*+\))*+\)"
_VALUES = re.compile(rf"\bvalues\s*+{_ROW}(?:\s*+,\s*+{_ROW})*+", re.IGNORECASE)
# A string that holds nothing but a variable is code.
_LITERAL = re.compile(
    rf"""(?P<code>'(?:[$&:%]?\{{\w*\}}|[$&:%][A-Za-z_]\w*\.?)'|'"[^"\n]{{0,80}}"')|{_STRING}"""
    r"""|(?<![.\w])"[^"\n]*+"(?=\s*[,)])|(?<![\w$:@%{])\d[\d.]*"""
)
# Two or more tuples, lists or objects of nothing but literals, as Python, Scala and JSON write rows.
_TEXT = r"""(?:"[^"\n]*+"|'[^'\n]*+')"""
_CELL = rf"(?:(?:{_TEXT}|\w++)\s*+[:=]\s*+)?+(?:{_TEXT}|-?\d[\d.]*+L?|(?i:none|null|true|false))"
_RECORD = rf"(?:Row)?[(\[{{]\s*+{_CELL}(?:\s*+,\s*+{_CELL})++[\s,]*+[)\]}}]"
_RECORDS = re.compile(rf"{_RECORD}(?:\s*+[,\n]?\s*+{_RECORD})++")
_RECORD_VALUE = re.compile(rf"(?P<code>{_TEXT}(?=\s*:))|{_TEXT}|(?<!\w)\d[\d.]*")
_BLOCK = re.compile(
    r"(?:\bfrom[ \t]+stdin\b[^;\n]{0,200};[ \t]*\n)(?P<copy>[\s\S]*?)(?=^\\\.|\Z)"
    r"|(?:^[ \t]*(?:datalines|cards)4?[ \t]*;[ \t]*\n)(?P<sas>[\s\S]*?)(?=^[ \t]*;|\Z)"
    r"|(?:^(?:begindata|__DATA__)[ \t]*\n)(?P<rest>[\s\S]*)",
    re.IGNORECASE | re.MULTILINE,
)
_DATUM = re.compile(
    r"[-+$€£(]?\d[\d,.:/ ()TZ+-]*%?|[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]+|[A-Z]{1,4}-?\d{3,}[\dA-Z-]*"
)
_RULE = re.compile(r"[\s|:+=-]*")
_SEPARATORS = "|\t,;"

IsHeader = Callable[[Sequence[str]], bool]


def without_rows(text: str, is_header: IsHeader | None = None) -> str:
    """Without the literals of `VALUES`, inline data blocks, and the body of a table that holds data.

    `is_header` tells whether cells are the columns of a known dataset, which makes any table under them data.
    """
    text = _VALUES.sub(lambda values: _LITERAL.sub(_placeholder, values[0]), text)
    text = _RECORDS.sub(_without_values, text)
    text = _BLOCK.sub(_emptied, text)
    runs = groupby(text.split("\n"), _separator)
    return "\n".join(line for mark, run in runs for line in _table(list(run), mark, is_header))


def _placeholder(literal: re.Match[str]) -> str:
    return literal["code"] or "?" + "\n" * literal[0].count("\n")


def _without_values(records: re.Match[str]) -> str:
    """Pairs of names, as in a list of renames, are lineage."""
    values = (found[0].strip("'\"") for found in _RECORD_VALUE.finditer(records[0]) if not found["code"])
    return _RECORD_VALUE.sub(_placeholder, records[0]) if any(map(_DATUM.fullmatch, values)) else records[0]


def _emptied(block: re.Match[str]) -> str:
    rows = block["copy"] or block["sas"] or block["rest"] or ""
    return block[0].removesuffix(rows) + (WITHHELD if rows else "") + "\n" * rows.count("\n")


def _separator(line: str) -> str:
    if "-+-" in line and _RULE.fullmatch(line):
        return "|"
    # A line that ends in a comma goes on in the next, as a list of columns does.
    inside = (
        "" if line.rstrip().endswith(",") and "|" not in line else line.replace("||", "").strip().rstrip(";")
    )
    return next((mark for mark in _SEPARATORS if mark in inside), "")


def _table(lines: list[str], mark: str, is_header: IsHeader | None) -> list[str]:
    filled = [number for number, line in enumerate(lines) if not _RULE.fullmatch(line)] if mark else []
    if len(filled) < 2:
        return lines
    header, *rows = (_cells(lines[number], mark) for number in filled)
    # Commas are everywhere in code and prose, so there the lines must be as regular as a file's.
    if mark != "|" and any(len(row) != len(header) or any(map(_is_code, row)) for row in (header, *rows)):
        return lines
    named = bool(is_header and is_header(header) and not any(map(is_header, rows)))
    if not (named or _holds_data(header, rows)):
        return lines
    body = filled if any(map(_DATUM.fullmatch, header)) else filled[1:]
    gone = dict.fromkeys(body, "") | {body[0]: WITHHELD}
    return [gone.get(number, line) for number, line in enumerate(lines)]


def _cells(line: str, mark: str) -> list[str]:
    inside = line.strip().strip("|")
    if mark == ",":
        inside = re.sub(r'"[^"]*"', lambda quoted: quoted[0].replace(",", ""), inside)
    return [cell.strip(" \t`\"'*") for cell in inside.split(mark)]


def _is_code(cell: str) -> bool:
    return "=" in cell or cell.count("(") != cell.count(")")


_ABOUT_LINEAGE = re.compile(
    r"\b(table|column|field|source|target|dataset|job|step|feed|owner|team|sla|schedule|report)s?\b",
    re.IGNORECASE,
)


def _holds_data(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """A table of owners or schedules also has addresses and times, but its header says what it is about."""
    if any(_ABOUT_LINEAGE.search(cell) for cell in header):
        return False
    return 2 * sum(any(map(_DATUM.fullmatch, row)) for row in rows) > len(rows)
