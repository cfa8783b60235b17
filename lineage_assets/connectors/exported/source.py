"""Exported graphs as the units of a scan."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lineage_assets.connectors.exported.document import read_document
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.options import Setting
from lineage_assets.model.saved import finished_unit, opened, parse_json, text_of
from lineage_assets.model.source import Plan

MAX_BYTES = 2**29


@dataclass(frozen=True, slots=True)
class Exports:
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        setting = self.setting
        places = {file: setting.place_of(file) for file in setting.files}
        units = [
            finished_unit(setting.key_of(file), place, partial(_read, file, place))
            for file, place in places.items()
        ]
        return Plan(units, warnings=list(setting.unlisted), partial=bool(setting.unlisted))


def _read(file: Path, place: str) -> Lineage:
    with opened(file, place) as stream:
        if file.stat().st_size > MAX_BYTES:
            raise LineageError(f"{place} is larger than {MAX_BYTES // 2**20} MB; export traces instead")
        document = parse_json(text_of(stream.read(), place), place)
    return read_document(document, place)
