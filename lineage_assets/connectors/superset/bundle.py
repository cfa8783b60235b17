"""Superset's exports: zips, or the folders that they unpack to. Nothing is ever unpacked to disk."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from lineage_assets.connectors.superset.objects import (
    Board,
    Chart,
    Contents,
    Database,
    DataSource,
    Heading,
    description_of,
    mapping_of,
)
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting
from lineage_assets.model.saved import bytes_of, start_of, text_of
from lineage_assets.model.yaml_text import parse_yaml

MAX_UNPACKED = 50 * 2**20
MAX_FILES = 50_000

_FOLDERS = ("databases", "datasets", "charts", "dashboards")
_MEMBER = re.compile(rf"(^|/)({'|'.join(_FOLDERS)})/.+\.ya?ml$", re.IGNORECASE)
_TYPE = re.compile(r"""^type: *["']?(Dashboard|Slice|SqlaTable|Database|assets)\b""", re.MULTILINE)
_TITLES = {
    "database": "database_name",
    "dataset": "table_name",
    "chart": "slice_name",
    "dashboard": "dashboard_title",
}


def is_export_folder(folder: Path) -> bool:
    has_parts = any((folder / name).is_dir() for name in _FOLDERS)
    return has_parts and _TYPE.search(start_of(folder / "metadata.yaml")) is not None


def is_export_zip(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            names = [name.replace("\\", "/") for name in archive.namelist()]
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return bool(re.match(r"(dashboard|chart|dataset|database|assets)_export_", file.name))
    return any(PurePosixPath(name).name == "metadata.yaml" for name in names) and any(map(_is_part, names))


def read_exports(setting: Setting) -> Contents:
    """Where several exports hold one object, the last by name has it."""
    contents, found = Contents(), {kind: dict[str, tuple[Heading, Any]]() for kind in _TITLES}
    for place, data in _files(setting, contents.unreadable):
        try:
            given = parse_yaml(text_of(data, place), place, is_generated=True).value
            heading = _heading(given, place)
            found[heading.type][heading.uuid] = heading, given
        except LineageError as error:
            contents.unreadable[place] = str(error)
    databases = {
        uuid: Database.at(heading.title, str(given.get("sqlalchemy_uri") or ""))
        for uuid, (heading, given) in found.pop("database").items()
    }
    for heading, given in (item for kind in found.values() for item in kind.values()):
        try:
            _add(contents, heading, given, databases)
        except (KeyError, TypeError, AttributeError):
            place = heading.file or ""
            contents.unreadable[place] = f"{place} is not a {heading.type} as Superset exports one"
    return contents


def _add(contents: Contents, heading: Heading, given: Any, databases: dict[str, Database]) -> None:
    if heading.type == "dataset":
        database = databases.get(given.get("database_uuid"))
        if database is None:
            contents.warnings.append(f"{heading.file}: its database is not in the export")
        contents.datasets[heading.uuid] = DataSource.of(heading, database or Database(), given)
    elif heading.type == "chart":
        dataset, params = str(given.get("dataset_uuid") or ""), mapping_of(given.get("params"))
        contents.charts[heading.uuid] = Chart(heading, dataset, str(given.get("viz_type") or ""), params)
    else:
        position = mapping_of(given.get("position")) or {}
        parts = [part for part in position.values() if isinstance(part, dict) and part.get("type") == "CHART"]
        metas = [part["meta"] for part in parts]
        charts = {str(meta.get("chartId") or meta.get("uuid")): str(meta.get("uuid")) for meta in metas}
        contents.dashboards[heading.uuid] = Board(
            heading, charts, mapping_of(given.get("metadata")), position
        )


def _heading(given: Any, place: str) -> Heading:
    for kind, key in _TITLES.items() if isinstance(given, dict) else ():
        if key in given and isinstance(given.get("uuid"), str):
            description = description_of(given) if isinstance(given.get("description"), str) else None
            return Heading(kind, given["uuid"], str(given[key] or ""), description, file=place)
    raise LineageError(f"{place} is not a database, dataset, chart or dashboard as Superset exports them")


def _files(setting: Setting, unreadable: dict[str, str]) -> Iterator[tuple[str, bytes]]:
    for file in setting.files:
        place = setting.place_of(file)
        try:
            if file.suffix.lower() == ".zip":
                yield from _members(file, place)
            elif _is_part(f"{setting.path.name if setting.path else ''}/{setting.key_of(file)}"):
                yield place, bytes_of(file, place)
        except LineageError as error:
            unreadable[place] = str(error)


def _members(file: Path, place: str) -> list[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if _is_part(entry.filename.replace("\\", "/"))]
            if len(entries) > MAX_FILES or sum(entry.file_size for entry in entries) > MAX_UNPACKED:
                limit = f"{MAX_UNPACKED // 2**20} MB or {MAX_FILES:,} files"
                raise LineageError(f"{place} unpacks to more than {limit}; export fewer dashboards at a time")
            # The other methods unpack a whole block at once, whatever size the archive declares.
            if any(
                entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries
            ):
                raise LineageError(f"{place} is not compressed as Superset does it; unpack it, and scan that")
            if not entries:
                raise LineageError(f"{place} is not an export of Superset: it has no {', '.join(_FOLDERS)}")
            return [(f"{place}/{_inside(entry.filename)}", _unpacked(archive, entry)) for entry in entries]
    except LineageError:
        raise
    except Exception:  # A damaged archive fails in many ways.
        raise LineageError(f"{place} is damaged or has a password; export it again") from None


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def _inside(name: str) -> str:
    """Without the root folder, which is named by the time of the export."""
    name = name.replace("\\", "/")
    match = _MEMBER.search(name)
    return name[match.start(2) :] if match else name


def _is_part(name: str) -> bool:
    is_litter = "__MACOSX/" in name or PurePosixPath(name).name.startswith("._")
    return _MEMBER.search(name) is not None and not is_litter
