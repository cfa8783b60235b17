"""Finds rows of data in code and documents, and withholds them. Lines do not move."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from lineage_assets.model.tabular import IsHeader, header_key

WITHHELD = "[rows withheld]"

# A quote is escaped by doubling, or in some dialects by a backslash. In dynamic SQL every quote is doubled.
_STRING = r"(?:''(?=[^'\s,)])(?:[^']|'{4})*+''|'(?:\\'(?!\s*[,)])|[^']|'')*+')"
_ROW = rf"\((?:{_STRING}|[^()']|\((?:{_STRING}|[^()'])*+\))*+\)"
_SPACE = r"(?:\s|--[^\n]*+|/\*[^*]{0,500}\*/)*+"
_CONSTANT = (
    rf"(?:(?:date|timestamp|n)\s?)?(?:{_STRING}|-?\d[\d.]*+|null|true|false)(?:::\w+)?(?:\s+as\s+\w+)?"
)
_VALUES = re.compile(
    rf"(?:\bvalues|(?<=[\w)]\s)value(?=\s*\(\s*['\d])){_SPACE}(?:row)?{_ROW}(?:{_SPACE},{_SPACE}(?:row)?{_ROW})*+"
    rf"|\bselect\s++{_CONSTANT}(?:\s*+,\s*+{_CONSTANT})++(?=\s*+(?:union\b|from\s+dual\b|[;)\"]|\Z))",
    re.IGNORECASE,
)
# A string that holds nothing but a variable is code.
_LITERAL = re.compile(
    rf"""(?P<code>--[^\n]*+|'(?:[$&:%]?\{{\w*\}}|[$&:%][A-Za-z_]\w*\.?)'|'"[^"\n]{{0,80}}"')|{_STRING}"""
    r"""|\$\$[^$]*+\$\$|(?<![.\w])"[^"\n]*+"(?=\s*[,)])|(?<![\w$:@%{])\d[\d.]*"""
)
# Two or more tuples, lists or objects of nothing but literals, as Python, Scala and JSON write rows.
_TEXT = r"""(?:"[^"\n]*+"|'[^'\n]*+')"""
_PLAIN = rf"(?:{_TEXT}|-?\d[\d.]*+L?|(?i:none|null|true|false|na\b))"
_TYPED = rf"(?:\w++\.)?(?i:date|datetime|decimal|timestamp)\({_PLAIN}(?:,\s*+{_PLAIN})*+\)"
_CELL = rf"(?:(?:{_TEXT}|\w++)\s*+[:=]\s*+)?+(?:{_PLAIN}|{_TYPED})"
_RECORD = rf"(?:Row)?[(\[{{]\s*+{_CELL}(?:\s*+,\s*+{_CELL})++[\s,]*+[)\]}}]"
_RECORDS = re.compile(rf"{_RECORD}(?:\s*+[,\n]?\s*+{_RECORD})++")
# A dataframe that is written out column by column.
_SERIES = rf"(?:{_TEXT}\s*+:|\w++\s*+=)\s*+(?:\[|c\()(?:\s*+(?:{_PLAIN}|{_TYPED})\s*+,?)++\s*+[\])]"
_FRAME = re.compile(
    rf"(?:DataFrame|from_dict|data\.frame|data\.table|tibble)\(\s*+(?:data\s*+=\s*+)?\{{?(?:\s*+{_SERIES}\s*+,?)++"
)
_RECORD_VALUE = re.compile(rf"(?P<code>{_TEXT}(?=\s*:))|{_TEXT}|(?<!\w)\d[\d.]*")
_BLOCK = re.compile(
    r"(?:\bfrom[ \t]+stdin\b[^;\n]{0,200};[ \t\r]*\n)(?P<copy>[\s\S]*?)(?=^\\\.|\Z)"
    r"|(?:^[ \t]*(?:datalines|cards)4?[ \t]*;[ \t\r]*\n)(?P<sas>[\s\S]*?)(?=^[ \t]*;|\Z)"
    r"|(?:^(?:begindata|__DATA__)[ \t\r]*\n)(?P<rest>[\s\S]*)"
    r"|(?:^-\[ RECORD \d+ \][-+]*\n)(?P<record>(?:[^\n|]*+\|[^\n]*+\n?)++)",
    re.IGNORECASE | re.MULTILINE,
)
# Tables that only spaces divide: as SQL*Plus and sqlcmd print them, and as pandas does, with its index.
_ALIGNED = re.compile(
    r"^(?P<header>[^\n]*+)\n(?:[ \t]*+-{2,}+(?:[ \t]++-{2,}+)++[ \t\r]*+\n|(?=0 {2,}\S[^\n]*+\n1 {2,}\S))"
    r"(?P<rows>(?:[ \t]*+\S[^\n]*+\n?)++)",
    re.MULTILINE,
)
# Two or more flat records in a row: XML elements of one name, or the items of a YAML list.
_LEAF = r"<([\w:.-]++)>([^<]*+)</[\w:.-]++>"
_ATTRIBUTE = r"""([\w:.-]++)=("[^"<]*+"|'[^'<]*+')"""
_ELEMENT = rf"(?:\s++{_ATTRIBUTE})*+\s*+(?:/>|>(?:\s*+(?:{_LEAF}|<[\w:.-]++\s*+/>))++\s*+</(?P=tag)>)"
_ELEMENTS = re.compile(rf"<(?P<tag>[\w:.-]++){_ELEMENT}(?:\s*+<(?P=tag){_ELEMENT})++")
_PAIR = r"([\w.-]++):[ \t]*+([^\n]*+)"
_ITEMS = re.compile(rf"(?:^[ \t]*+-[ \t]++\{{?{_PAIR}\n?(?:[ \t]++{_PAIR}\n?)*+){{2,}}+", re.MULTILINE)
_FIELDS = re.compile(rf"{_LEAF}|(?<![\w:.-])(?:{_ATTRIBUTE}|([\w.-]++):[ \t]++([^\n,}}]*+))")
# Settings are full of small numbers, so in these only an address, a date, an amount or a long number tells.
_SURE_DATUM = re.compile(
    r"[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]+|\d{4}-\d\d-\d\d[\d:.TZ +-]*"
    r"|[-$€£]?\d[\d,]*\.\d\d|[+(]?\d[\d() -]{7,}\d"
)
_DATUM = re.compile(
    r"[-+$€£(]?\d[\d,.:/ ()TZ+-]*%?|[\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]+|[A-Z]{1,4}-?\d{3,}[\dA-Z-]*"
)
_RULE = re.compile(r"[\s|:+=\u2500-\u257f-]*")
_BARS = re.compile("[\u2502\u2503\u2506\u2551]")
_SEPARATORS = "|\t,;"


def without_rows(text: str, is_header: IsHeader | None = None) -> str:
    """Without the literals of `VALUES`, inline data blocks, and the body of a table that holds data.

    `is_header` tells whether cells are the columns of a known dataset, which makes any table under them data.
    """
    text = _VALUES.sub(lambda values: _LITERAL.sub(_placeholder, values[0]), text)
    text = _RECORDS.sub(_without_values, text)
    text = _FRAME.sub(lambda frame: _RECORD_VALUE.sub(_placeholder, frame[0]), text)
    for records in (_ELEMENTS, _ITEMS):
        text = records.sub(_without_fields, text)
    text = _BLOCK.sub(_emptied, text)
    text = _ALIGNED.sub(lambda table: _aligned(table, is_header), text)
    runs = groupby(text.split("\n"), _separator)
    return "\n".join(line for mark, run in runs for line in _table(list(run), mark, is_header))


def _placeholder(literal: re.Match[str]) -> str:
    return literal["code"] or "?" + "\n" * literal[0].count("\n")


def _without_values(records: re.Match[str]) -> str:
    """Pairs of names, as in a list of renames, are lineage."""
    values = (found[0].strip("'\"") for found in _RECORD_VALUE.finditer(records[0]) if not found["code"])
    return _RECORD_VALUE.sub(_placeholder, records[0]) if any(map(_DATUM.fullmatch, values)) else records[0]


def _without_fields(records: re.Match[str]) -> str:
    """The names of the fields stay, since they are the columns."""
    fields = [[part for part in field.groups() if part is not None] for field in _FIELDS.finditer(records[0])]
    names = " ".join(
        header_key(name) for name in (records.groupdict().get("tag", ""), *(n for n, _ in fields))
    )
    words = names.replace("_", " ")
    is_data = sum(bool(_SURE_DATUM.fullmatch(value.strip("\"' \r"))) for _, value in fields) > 1
    if not is_data or _ABOUT_LINEAGE.search(words) or any(_QUALIFIED.fullmatch(value) for _, value in fields):
        return records[0]
    return _FIELDS.sub(_without_value, records[0])


def _without_value(field: re.Match[str]) -> str:
    start, end = field.span(field.lastindex or 0)
    hidden = '"?"' if field[4] else "?"
    return (
        field.string[field.start() : start]
        + hidden
        + "\n" * field[0].count("\n")
        + field.string[end : field.end()]
    )


def _emptied(block: re.Match[str]) -> str:
    rows = block[block.lastgroup or 0]
    return block[0].removesuffix(rows) + (WITHHELD if rows else "") + "\n" * rows.count("\n")


def _aligned(table: re.Match[str], is_header: IsHeader | None) -> str:
    header, rows = table["header"].split(), [row.split() for row in table["rows"].splitlines()]
    return _emptied(table) if (is_header and is_header(header)) or _holds_data(header, rows) else table[0]


def _separator(line: str) -> str:
    line = _BARS.sub("|", line)
    if ("-+-" in line or not line.isascii()) and _RULE.fullmatch(line):
        return "|"
    # A line that ends in a comma goes on in the next, as a list of columns does, unless it starts as a row.
    goes_on = line.rstrip().endswith(",") and "|" not in line and not re.match(r"\d+,\S", line)
    inside = "" if goes_on else line.replace("||", "").strip().rstrip(";")
    return next((mark for mark in _SEPARATORS if mark in inside), "")


def _table(lines: list[str], mark: str, is_header: IsHeader | None) -> list[str]:
    filled = [number for number, line in enumerate(lines) if not _RULE.fullmatch(line)] if mark else []
    if len(filled) < 2:
        return lines
    header, *rows = (_cells(lines[number], mark) for number in filled)
    # Commas are everywhere in code and prose, so there the lines must be as regular as a file's.
    if mark != "|" and any(len(row) != len(header) or any(map(_is_code, row)) for row in (header, *rows)):
        parts = [list(part) for _, part in groupby(lines, lambda line: len(_cells(line, mark)))]
        if len(parts) == 1:
            return lines
        return [one for part in parts for one in (_table(part, mark, is_header) if len(part) > 2 else part)]
    named = bool(is_header and is_header(header) and not any(map(is_header, rows)))
    if not (named or _holds_data(header, rows)):
        return lines
    body = filled if any(map(_DATUM.fullmatch, header)) else filled[1:]
    return _withheld(lines, body)


def _withheld(lines: Sequence[str], body: Sequence[int]) -> list[str]:
    gone = dict.fromkeys(body, "") | {body[0]: WITHHELD}
    return [gone.get(number, line) for number, line in enumerate(lines)]


def _cells(line: str, mark: str) -> list[str]:
    inside = _BARS.sub("|", line).strip().strip("|")
    if mark == ",":
        inside = re.sub(r'"[^"]*"', lambda quoted: quoted[0].replace(",", ""), inside)
    return [cell.strip(" \t`\"'*") for cell in inside.split(mark)]


def _is_code(cell: str) -> bool:
    return "=" in cell or cell.count("(") != cell.count(")")


_ABOUT_LINEAGE = re.compile(r"\b(table|column|field|dataset|sla)s?\b", re.IGNORECASE)
# Tables of staff, leads and sales have such columns too.
_PERHAPS_ABOUT_LINEAGE = re.compile(
    r"\b(source|target|job|step|feed|owner|team|schedule|report)s?\b", re.IGNORECASE
)
_QUALIFIED = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")


def _holds_data(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """A table of owners or schedules also has addresses and times, but its header says what it is about."""
    if any(_ABOUT_LINEAGE.search(cell) for cell in header):
        return False
    hinted = [at for at, cell in enumerate(header) if _PERHAPS_ABOUT_LINEAGE.search(cell)]
    named = sum(any(_QUALIFIED.fullmatch(row[at]) for at in hinted if at < len(row)) for row in rows)
    if 2 * len(hinted) > len(header) or 2 * named > len(rows):
        return False
    return 2 * sum(any(map(_DATUM.fullmatch, row)) for row in rows) > len(rows)


_SMALL_WORD = re.compile(r"\b(?:the|a|an|is|are|was|by|from|to|of|and|on|in|into|at|for|with|it)\b")
_LABEL = re.compile(r"\s*[^\W\d][\w ]{0,30}:\s")
_CAPTION = re.compile(r"\s*table\s+\d", re.IGNORECASE)
_HOST = re.compile(r".*\.(?:com|org|net|io)", re.IGNORECASE)


def without_printed_rows(text: str) -> str:
    """For a PDF, whose tables have lost their rules: each row is a line, or each cell is."""
    runs = groupby(text.split("\n"), _is_prose)
    return "\n".join(line for is_prose, run in runs for line in (run if is_prose else _printed(list(run))))


def _is_prose(line: str) -> bool:
    return bool(_LABEL.match(line) or _CAPTION.match(line)) or len(_SMALL_WORD.findall(line)) > 1


def _printed(lines: list[str]) -> list[str]:
    """Lines are a table of data if values of one form recur in them, and names of datasets do not."""
    forms = [{_form(word) for word in line.split() if _DATUM.fullmatch(word)} for line in lines]
    rows = max(Counter(form for found in forms for form in found).values(), default=0)
    named = [
        any(_QUALIFIED.fullmatch(word) and not _HOST.fullmatch(word) for word in line.split())
        for line in lines
    ]
    header = " ".join(lines[: next((at for at, found in enumerate(forms) if found), 0)])
    if rows < 2 or 2 * sum(named) > rows or _ABOUT_LINEAGE.search(header):
        return lines
    body = [at for at, line in enumerate(lines) if forms[at] or (at and line.strip() and not named[at])]
    return _withheld(lines, body)


def _form(value: str) -> str:
    return "@" if "@" in value else re.sub(r"\d[\d,]*", "0", value)
