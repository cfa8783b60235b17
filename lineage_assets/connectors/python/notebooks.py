"""A notebook as one Python text, whose lines are where they are in the notebook's file."""

import ast
import json
import json.scanner
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from lineage_assets.model.errors import LineageError
from lineage_assets.model.saved import parse_json

Cell = tuple[int, list[str]]
"""The line of the file on which it starts, and its lines."""

_DATABRICKS = "# Databricks notebook source"
_WRAPS_PYTHON = ("time", "timeit", "capture", "prun", "python", "pyspark", "spark", "memit")
_PROSE = (
    "md",
    "md-sandbox",
    "markdown",
    "html",
    "latex",
    "svg",
    "javascript",
    "js",
    "writefile",
    "configure",
)
_WHOLE_CELL = ("sql", "scala", "r", "sh", "md", "md-sandbox", "python")
_MAGIC = re.compile(r"(?P<indent>\s*)(?P<target>[\w, ]+=\s*)?(?:%(?P<name>[\w-]+)|!|\?)\s*(?P<rest>.*)")
_HELP = re.compile(r"[\w.]+\?{1,2}\s*")


def is_databricks(text: str) -> bool:
    return text.startswith(_DATABRICKS)


def from_databricks(text: str) -> str:
    cells: list[Cell] = [(2, [])]
    for number, line in enumerate(text.split("\n")[1:], 2):
        if line.startswith("# COMMAND ---"):
            cells.append((number + 1, []))
        else:
            cells[-1][1].append(re.sub(r"^# MAGIC ?|^# DBTITLE.*", "", line))
    return _joined(cells)


def from_jupyter(text: str, place: str) -> str:
    """Empty for a notebook in another language."""
    document = parse_json(text, place)
    if not isinstance(document, dict) or not isinstance(document.get("cells"), list):
        raise LineageError("it is not a notebook of format 4; open and save it in Jupyter")
    about = _mapping(document.get("metadata"))
    language = _mapping(about.get("kernelspec")).get("language") or _mapping(about.get("language_info")).get(
        "name"
    )
    return _joined(list(_cells(text))) if "py" in str(language or "python").lower() else ""


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


class _Placed(str):
    offset: int


def _cells(text: str) -> Iterator[Cell]:
    decoder: Any = json.JSONDecoder(strict=False)
    scan = decoder.parse_string

    def placed(source: str, offset: int, strict: bool) -> tuple[str, int]:
        value, end = scan(source, offset, strict)
        found = _Placed(value)
        found.offset = offset
        return found, end

    decoder.parse_string = placed
    decoder.scan_once = json.scanner.py_make_scanner(decoder)  # type: ignore[attr-defined]
    breaks = [match.start() for match in re.finditer("\n", text)]
    for cell in map(_mapping, decoder.decode(text)["cells"]):
        source = cell.get("source")
        pieces = [p for p in (source if isinstance(source, list) else [source]) if isinstance(p, _Placed)]
        if cell.get("cell_type") == "code" and pieces:
            yield bisect_left(breaks, pieces[0].offset) + 1, re.split(r"\r\n?|\n", "".join(pieces).rstrip())


def _joined(cells: list[Cell]) -> str:
    lines: list[str] = []
    for start, cell in cells:
        lines += [""] * (start - 1 - len(lines))
        lines += _as_python(cell)
    return "\n".join(lines) + "\n"


def _as_python(cell: list[str]) -> list[str]:
    """Magics become the calls that IPython makes of them, each on its own line."""
    first = next((n for n, line in enumerate(cell) if line.strip() and not line.startswith("#")), None)
    if first is None:
        return cell
    head = re.fullmatch(r"\s*(%%?)([\w-]+)\s*(.*)", cell[first])
    if head and (head[1] == "%%" or (head[2] in _WHOLE_CELL and not head[3])):
        name, above, body = head[2], cell[:first], cell[first + 1 :]
        if name in _PROSE:
            return []
        if name in _WRAPS_PYTHON and "sql" not in head[3]:
            return [*above, "", *_as_python(body)]
        return [*above, *_cell_magic("sql" if name in _WRAPS_PYTHON else name, head[3], body)]
    if _parses(cell):
        return cell
    indent = len(cell[first]) - len(cell[first].lstrip())
    lines = list(_without_magics([line[indent:] if line[:indent].isspace() else line for line in cell]))
    return lines if _parses(lines) else ['get_ipython().run_cell_magic("invalid", "", "")']


def _cell_magic(name: str, options: str, body: list[str]) -> list[str]:
    text = "\n".join(["", *body]).replace("\\", "\\\\").replace('"', '\\"')
    named = re.search(r"(\w+)\s*<<", options) or (name == "bigquery" and re.match(r"(\w+)", options))
    target = named[1] if named and named[1].isidentifier() else "_sqldf" if name == "sql" else "_"
    return f'{target} = get_ipython().run_cell_magic({name!r}, {options!r}, """{text}""")'.split("\n")


def _without_magics(lines: list[str]) -> Iterator[str]:
    """A line that starts with `%` inside a statement, as in a long string, is not a magic."""
    statement: list[str] = []
    continued = False
    for line in lines:
        magic = _MAGIC.fullmatch(line)
        if continued or _HELP.fullmatch(line):
            continued, line = line.endswith("\\"), ""
        elif magic and not _is_open("\n".join(statement)):
            continued, line, statement = line.endswith("\\"), _line_magic(magic), []
        else:
            statement.append(line)
        yield line


def _is_open(code: str) -> bool:
    bare = re.sub(r"(?s)#[^\n]*|('''|\"\"\").*?\1|(?!'''|\"\"\")(['\"])(?:\\.|(?!\2)[^\n])*+\2", "", code)
    return "'''" in bare or '"""' in bare or sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}"))


def _line_magic(magic: re.Match[str]) -> str:
    name, rest, start = magic["name"], magic["rest"], magic["indent"] + (magic["target"] or "")
    if name in ("time", "timeit") and _parses([rest]):
        return start + rest
    if name == "run" and not start:
        path = re.sub(r"\.(py|ipynb)$", "", (rest.split() or [""])[0].strip("\"'")).removeprefix("./")
        module = "." * (path.count("../") + 1) + path.replace("../", "").replace("/", ".")
        if _parses([f"from {module} import *"]):
            return f"from {module} import *"
    return f"{start}get_ipython().run_line_magic({name or 'system'!r}, {rest!r})"


def _parses(lines: list[str]) -> bool:
    try:
        ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
