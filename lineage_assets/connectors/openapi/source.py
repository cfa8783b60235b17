"""OpenAPI documents as the units of a scan."""

import os
import posixpath
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lineage_assets.connectors.openapi.document import Api
from lineage_assets.connectors.openapi.options import VERSION_LINE, OpenApiOptions
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.options import Setting
from lineage_assets.model.saved import bytes_of, finished_unit, parse_json, text_of
from lineage_assets.model.source import Plan
from lineage_assets.model.yaml_text import parse_yaml


@dataclass(frozen=True, slots=True)
class OpenApi:
    options: OpenApiOptions
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        setting, warnings = self.setting, list(self.setting.unlisted)
        units = [
            finished_unit(setting.key_of(file), setting.place_of(file), partial(self._read, file, warnings))
            for file in setting.files
        ]
        return Plan(units, warnings=warnings, partial=bool(setting.unlisted))

    def _read(self, file: Path, warnings: list[str]) -> Lineage:
        place, alone = self.setting.place_of(file), self.setting.key_of(file) == "."
        text = text_of(bytes_of(file, place), place)
        if not VERSION_LINE.search(text):
            if alone:
                raise LineageError("it has no `openapi: 3...` or `swagger: 2.0` line")
            return Lineage()
        root = file.parent if alone or self.setting.path is None else self.setting.path
        api = Api(place, _parsed(text, place), _Neighbours(root, place, file).load)
        datasets = tuple(api.datasets(self.options.url, self.options.namespace))
        warnings += [f"{place}: the $ref to {reference} was not followed" for reference in api.unfollowed]
        return Lineage(datasets=datasets)


class _Neighbours:
    """The files that a document refers to, as long as they lie under `root`."""

    def __init__(self, root: Path, place: str, file: Path) -> None:
        self._root = os.path.realpath(root)
        self._files = {place: file}
        self._documents: dict[str, Any] = {}

    def load(self, within: str, address: str) -> tuple[str, Any] | None:
        if ":" in address or address.startswith("/") or "\0" in unquote(address):
            return None
        place = posixpath.normpath(posixpath.join(posixpath.dirname(within), unquote(address)))
        if place not in self._documents:
            file = Path(os.path.realpath(self._files[within].parent / unquote(address)))
            if not file.is_relative_to(self._root):
                return None
            self._files[place] = file
            self._documents[place] = _parsed(text_of(bytes_of(file, place), place), place)
        return place, self._documents[place]


def _parsed(text: str, place: str) -> Any:
    return parse_json(text, place) if text.lstrip().startswith("{") else parse_yaml(text, place).value
