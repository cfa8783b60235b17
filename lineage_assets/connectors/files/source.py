"""Data files as the units of a scan."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lineage_assets.connectors.files.headers import tables_in
from lineage_assets.connectors.files.manual import TAG, manual_load
from lineage_assets.connectors.files.options import FilesOptions
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.names import DatasetRef, location_ref
from lineage_assets.model.options import Setting
from lineage_assets.model.saved import finished_unit
from lineage_assets.model.source import Plan
from lineage_assets.model.wording import encodable


@dataclass(frozen=True, slots=True)
class Files:
    options: FilesOptions
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        setting = self.setting
        units = [
            finished_unit(setting.key_of(file), setting.place_of(file), partial(self._read, file, known))
            for file in setting.files
        ]
        return Plan(units, warnings=setting.unlisted, partial=bool(setting.unlisted))

    def _read(self, file: Path, known: Catalog) -> Lineage:
        options, load = self.options, self.options.manual
        ref, *aliases = self._names(file)
        datasets = tuple(
            Dataset(
                ref._replace(name=f"{ref.name}#{sheet}") if sheet else ref,
                DatasetKind.FILE,
                fields,
                complete=True,
                aliases=() if sheet else tuple(aliases),
                owners=(options.owners or (load.by,)) if load else (),
                tags=(TAG,) if load else (),
            )
            for sheet, fields in tables_in(
                file, self.setting.place_of(file), options.sheet, options.header_row
            ).items()
        )
        if load is None:
            return Lineage(datasets=datasets)
        if len(datasets) > 1:
            raise LineageError("it has several sheets; name the one that is loaded as `sheet`")
        return combine((Lineage(datasets=datasets), manual_load(datasets[0], load, options, known)))

    def _names(self, file: Path) -> list[DatasetRef]:
        """As SQL that runs in the project's folder names it, and then its other spellings."""
        key, location = self.setting.key_of(file), self.options.location
        if location:
            whole = key == "." and not location.endswith("/")
            return [
                location_ref(
                    location if whole else f"{location.rstrip('/')}/{file.name if key == '.' else key}"
                )
            ]
        base = self.setting.base.resolve()
        if self.options.git:
            names = [self.setting.place_of(file)]
        elif file.is_relative_to(base):
            relative = file.relative_to(base).as_posix()
            names = [relative, f"./{relative}"]
        else:
            names = [file.as_posix()]
        return [location_ref(encodable(name)) for name in names]
