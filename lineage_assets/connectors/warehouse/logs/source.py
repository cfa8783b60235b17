"""Log files as a source."""

from collections.abc import Iterator
from dataclasses import dataclass

from lineage_assets.connectors.warehouse.history import History, Query
from lineage_assets.connectors.warehouse.logs.files import Format, LogFile, NotALogError
from lineage_assets.connectors.warehouse.logs.records import is_statistics
from lineage_assets.connectors.warehouse.query_units import QueryUnits
from lineage_assets.connectors.warehouse.tables import Defaults, Lookup
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting
from lineage_assets.model.source import Plan
from lineage_assets.sql import known_dialect


@dataclass(frozen=True, slots=True)
class QueryLog:
    setting: Setting
    dialect: str | None = None
    namespace: str | None = None
    defaults: Defaults = Defaults()  # noqa: RUF009

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        faults, notes = list(self.setting.unlisted), list[str]()
        files = self._files(faults, notes)
        history = History(
            self._dialect(files), ordered=not (files and all(is_statistics(file.keys) for file in files))
        )
        read = 0
        for file in files:
            counted = _Counted(file.queries(history.dialect))
            try:
                history.add(counted, self._place(file))
            except ValueError as error:
                after = "; the rest of it was not read" if counted.queries else ""
                faults.append(f"{self._place(file)}: {error}{after}")
            read += counted.queries
        if faults and not read:
            raise LineageError("\n".join(faults))
        if files and not read:
            advice = "; set log_statement = 'all'" if files[0].is_postgres else ""
            notes.append(f"{self.setting.shown_as or self.name} holds no query that succeeded{advice}")
        if history.not_sql:
            notes.append(f"{history.not_sql}: this query is empty or not SQL; all such were skipped")
        found = QueryUnits(history, Lookup((), known, self.namespace, {}), self.defaults, self.namespace)
        units = found.units(lambda kept: True, found.routines())
        partial = bool(faults or history.left_out or not read)
        return Plan(units, warnings=[*faults, *notes, *found.warnings], partial=partial)

    def _files(self, faults: list[str], notes: list[str]) -> list[LogFile]:
        files, others = [], []
        for path in self.setting.files:
            try:
                files.append(LogFile.at(path))
            except NotALogError as error:
                others.append(f"{self.setting.place_of(path)}: {error}")
            except ValueError as error:
                faults.append(f"{self.setting.place_of(path)}: {error}")
        empty = [f"{self._place(file)}: it is empty" for file in files if file.format is Format.EMPTY]
        files = [file for file in files if file.format is not Format.EMPTY]
        (notes if files else faults).extend(others if files else others + empty)
        return files

    def _dialect(self, files: list[LogFile]) -> str:
        if self.dialect:
            if (dialect := known_dialect(self.dialect)) is None:
                raise LineageError(f"unknown dialect '{self.dialect}'")
            return dialect
        found = {file.dialect: self._place(file) for file in files if file.dialect}
        if len(found) > 1:
            kinds = " and ".join(f"{place} of {dialect}" for dialect, place in found.items())
            raise LineageError(f"these are logs of different databases ({kinds}); make each a source")
        return next(iter(found), "")

    def _place(self, file: LogFile) -> str:
        place = self.setting.place_of(file.path)
        return file.path.name if place == "." else place


class _Counted:
    def __init__(self, queries: Iterator[Query]) -> None:
        self.queries = 0
        self._queries = queries

    def __iter__(self) -> Iterator[Query]:
        for query in self._queries:
            self.queries += 1
            yield query
