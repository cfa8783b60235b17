"""Contract files as the units of a scan."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lineage_assets.connectors.mappings.contract import contract_of
from lineage_assets.connectors.mappings.entries import Entry, Naming
from lineage_assets.connectors.mappings.headers import is_full_header, is_header
from lineage_assets.connectors.mappings.listed import entries_of, holds_mappings, owners_of
from lineage_assets.connectors.mappings.odcs import DataContract, is_odcs
from lineage_assets.connectors.mappings.sheets import SheetReader
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.saved import bytes_of, finished_unit, text_of
from lineage_assets.model.source import Plan
from lineage_assets.model.tabular import IsHeader, NoHeaderError, Sheet, read_sheet, sheet_of
from lineage_assets.model.text_stream import text_lines
from lineage_assets.model.workbook import pages_of
from lineage_assets.model.yaml_text import yaml_documents

_NO_HEADER = (
    "no header row names a source and a target; head the columns Source Table, Source Column, "
    "Target Table and Target Column, or `exclude` the file"
)
_MAY_BE_OURS = re.compile(r"\b(mappings?|(target|tgt|dest)[\w ]{0,20})[\"']? *:|DataContract", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Mappings:
    options: SourceOptions
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        warnings, units = list(self.setting.unlisted), []
        for file in self.setting.files:
            reader = _File(self.options, self.setting, file, warnings)
            units.append(
                finished_unit(self.setting.key_of(file), self.setting.place_of(file), reader.lineage)
            )
        return Plan(units, warnings=warnings, partial=bool(self.setting.unlisted))


def _headed(read: Callable[[IsHeader], Sheet]) -> Sheet:
    try:
        return read(is_full_header)
    except NoHeaderError:
        return read(is_header)


class _File:
    def __init__(self, options: SourceOptions, setting: Setting, file: Path, warnings: list[str]) -> None:
        self._file, self._place, self._warnings = file, setting.place_of(file), warnings
        self._naming, self._dialect = Naming(options.namespace, options.search_path), options.dialect
        self._alone = setting.key_of(file) == "."
        self._job = f"contract:{file.name if self._alone else setting.key_of(file)}"

    def lineage(self) -> Lineage:
        data, suffix = bytes_of(self._file, self._place), self._file.suffix.lower()
        try:
            if suffix in (".xlsx", ".xlsm", ".xls") or data.startswith(b"PK\x03\x04"):
                return combine(self._workbook(data))
            if suffix in (".yaml", ".yml", ".json"):
                return combine(self._yaml(text_of(data, self._place)))
            lines = list(text_lines([data]))
            sheet = _headed(partial(read_sheet, lines))
            entries = SheetReader(partial(self._warn, self._place)).entries(
                sheet, "".join(lines[: sheet.line - 1])
            )
            found = contract_of(entries, self._naming, self._job, self._place)
            if not found.definitions:
                self._warn(self._place, sheet.line, "no mapping follows the header")
            return found
        except NoHeaderError:
            raise LineageError(_NO_HEADER) from None
        except ValueError as error:
            raise LineageError(str(error)) from None

    def _workbook(self, data: bytes) -> Iterator[Lineage]:
        found = False
        for page in pages_of(io.BytesIO(data), self._place):
            place = f"{self._place}#{page.name}"
            try:
                sheet = _headed(partial(sheet_of, page.rows))
                if page.hidden:
                    self._warnings.append(f"{place}: the sheet is hidden, and was left out")
                    continue
                found, title = True, "\n".join("|".join(row) for row in page.rows[: sheet.line - 1])
                entries = SheetReader(partial(self._warn, place), page.struck).entries(sheet, title)
                yield contract_of(entries, self._naming, f"{self._job}#{page.name}", place)
            except NoHeaderError:
                if any(map(any, page.rows)):
                    self._warnings.append(
                        f"{place}: no header names a source and a target, so it was left out"
                    )
            except ValueError as error:
                raise ValueError(f"sheet {page.name}, {str(error).replace('line', 'row', 1)}") from None
        if not found:
            raise NoHeaderError

    def _yaml(self, text: str) -> Iterator[Lineage]:
        if not (self._alone or _MAY_BE_OURS.search(text)):
            return
        entries, owners, found = list[Entry](), tuple[str, ...](), False
        for document in yaml_documents(text, self._place):
            if is_odcs(document.value):
                found = True
                yield DataContract(document, self._naming, self._dialect, self._job).lineage()
            elif holds_mappings(document.value):
                found, owners = True, owners or owners_of(document.value)
                entries.extend(entries_of(document))
        if self._alone and not found:
            raise LineageError("it has neither `mappings` nor `kind: DataContract`")
        yield contract_of(entries, self._naming, self._job, self._place, owners)

    def _warn(self, place: str, line: int, message: str) -> None:
        self._warnings.append(f"{place}:{line}: {message}")
