"""Mappings kept as tables: CSV files and the sheets of a workbook."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

from lineage_assets.connectors.mappings.entries import Entry, Side, is_nothing
from lineage_assets.connectors.mappings.headers import is_full_header, role_of, settled
from lineage_assets.model.tabular import Row, Sheet

_DITTO = ('"', "''", "\u3003", "ditto", "same as above", "as above")
_ERROR = re.compile(r"#(REF!|NAME\?|VALUE!|N/A|DIV/0!|FORMULA!)")
_UNUSED = re.compile(
    r"(not (mapped|used|needed|required|loaded)|unmapped|unused|drop(ped)?|ignored?)\b", re.I
)
_IN_TITLE = re.compile(
    r"""\b(source|target) (?:table|entity)(?: name)?(?:"?[:,;\t|=])+[ "]*([\w.$]+)""", re.I
)
_NAMES = ("source_column", "target_column")


class SheetReader:
    """A fault is a ValueError that starts with its line."""

    def __init__(self, warn: Callable[[int, str], None], struck: Collection[tuple[int, int]] = ()) -> None:
        self._warn, self._struck = warn, struck
        self._above = {"source": Side(), "target": Side()}
        self._column_above = ""

    def entries(self, sheet: Sheet, title: str) -> Iterator[Entry]:
        """`title` is the text above the header, which may name the tables."""
        header, rows = _header_of(sheet)
        places = _places(header, sheet.line)
        titled = {side.lower(): Side(table=table) for side, table in _IN_TITLE.findall(title)}
        self._above |= titled
        for row in rows:
            if _starts_another_table(row, places):
                header, places = row.cells, _places(row.cells, row.line)
                self._above = {"source": Side(), "target": Side()}
            elif any(row.cells[len(header) :]):
                raise ValueError(
                    f"line {row.line}: more cells than the header; quote any that holds the separator"
                )
            elif entry := self._entry(row, places):
                yield entry

    def _entry(self, row: Row, places: dict[str, int]) -> Entry | None:
        cells = {role: _cleaned(row.cells[at]) for role, at in places.items() if at < len(row.cells)}
        if broken := next((c for role, c in cells.items() if "_" in role and _ERROR.fullmatch(c)), None):
            raise ValueError(
                f"line {row.line}: a formula gives {broken}; open the file in Excel, mend it and save it"
            )
        if self._is_remark(row, cells):
            return None
        source, target = self._side("source", cells), self._side("target", cells)
        rule, column = cells.get("rule", ""), target.column
        if any((row.line, places.get(role)) in self._struck for role in _NAMES):
            self._warn(row.line, "it is struck through, and was left out")
            return None
        if column.lower() in _DITTO:
            column = self._column_above
        guessed = not column and bool(source.column) and target.carried and not _UNUSED.match(rule)
        if guessed:
            column = self._column_above
        self._column_above = "" if is_nothing(column) else column
        whole = not (source.column or column or source.carried or is_nothing(source.table))
        if (is_nothing(column) or _UNUSED.match(column)) and not whole:
            if not (column or _UNUSED.match(rule)) and source.column:
                self._warn(row.line, "it has no target column, and was left out")
            return None
        return Entry(
            row.line, source, replace(target, column=column), rule, cells.get("description", ""), guessed
        )

    def _is_remark(self, row: Row, cells: dict[str, str]) -> bool:
        """A heading or a footnote. A table's name alone on its row is not: it holds for the rows below."""
        filled = [cell for cell in row.cells if cell]
        if len(filled) != 1:
            return False
        if titled := _IN_TITLE.match(filled[0]):
            self._above[titled[1].lower()] = Side(table=titled[2])
            return True
        is_name = re.fullmatch(r"[\w.$]+", filled[0]) and filled[0].lower() not in ("total", "end", "notes")
        if not is_name and filled[0] in map(cells.get, _NAMES):
            self._warn(row.line, "it has only one cell, and was taken as a remark")
        return not is_name

    def _side(self, name: str, cells: dict[str, str]) -> Side:
        own = {part: cells.get(f"{name}_{part}", "") for part in ("table", "schema", "database")}
        own = {part: "" if cell.lower() in _DITTO else cell for part, cell in own.items()}
        above = self._above[name]
        side = Side(
            cells.get(f"{name}_column", ""),
            own["table"] or above.table,
            own["schema"] or above.schema,
            own["database"] or above.database,
            carried=not own["table"],
        )
        if not is_nothing(side.table):
            self._above[name] = side
        return side


def _starts_another_table(row: Row, places: dict[str, int]) -> bool:
    """A row that maps `source_field` to `target_field` of some table is no header."""
    at = places.get("target_table", len(row.cells))
    return is_full_header(row.cells) and all(role_of(cell) for cell in row.cells[at : at + 1])


def _header_of(sheet: Sheet) -> tuple[Sequence[str], Iterator[Row]]:
    """`Source` and `Target` may each stand over several columns, which are named on the next row."""
    first = next(sheet.rows, None)
    if first is None:
        return sheet.header, iter(())
    band, joined = "", []
    for upper, lower in zip_longest(sheet.header, first.cells, fillvalue=""):
        band = upper or band
        joined.append(f"{band} {lower}" if lower and role_of(f"{band} {lower}") else lower or upper)
    if {*_NAMES} <= set(map(role_of, joined)) and not {*_NAMES} & set(map(role_of, sheet.header)):
        return joined, sheet.rows
    return sheet.header, chain([first], sheet.rows)


def _places(header: Sequence[str], line: int) -> dict[str, int]:
    places: dict[str, int] = {}
    for at, role in enumerate(settled(map(role_of, header))):
        if role in places and "_" in role:
            both = f"'{header[places[role]]}' and '{header[at]}'"
            raise ValueError(f"line {line}: {both} both head the {role.replace('_', ' ')}; rename one")
        if role:
            places.setdefault(role, at)
    if len(places.keys() & {*_NAMES}) == 1:
        side = "target" if "source_column" in places else "source"
        raise ValueError(f"line {line}: no header names the {side} column; call it '{side.title()} Column'")
    for side in ("source", "target"):
        unknown = [c for c in header if c.lower().startswith(side) and not role_of(c)]
        if f"{side}_table" not in places and any("tab" in cell.lower() for cell in unknown):
            raise ValueError(f"line {line}: no header names the {side} table; call it '{side.title()} Table'")
    return places


def _cleaned(cell: str) -> str:
    return re.sub("[\u200b\ufeff]", "", cell).replace("\xa0", " ").strip()
