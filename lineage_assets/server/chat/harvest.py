"""The lineage in uploaded files.

Only the connectors that read nothing but the files they are given take part. A dbt project's own file is
taken away first, since it is what makes the connector look for profiles and follow the manifest's paths.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from lineage_assets.connectors.dbt.artifacts import PROJECT_FILE, locate
from lineage_assets.model.canonical import step_of
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.dialect_signs import likely_dialect
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.options import Setting
from lineage_assets.model.saved import bytes_of, parse_json, start_of, text_of
from lineage_assets.server.chat.archives import Unpacked
from lineage_assets.server.chat.deadline import within_deadline
from lineage_assets.server.chat.privacy import masked_lineage, masked_text
from lineage_assets.sql import known_dialect
from lineage_assets.sql.schema import catalog_in
from lineage_assets.sync.detection import detect
from lineage_assets.sync.kinds import options_of
from lineage_assets.sync.reading import Past, read_units

# Each lends its schemas to those after it.
_KINDS = ("schema", "dbt", "kafka", "openapi", "sql", "query_log", "openlineage", "mappings", "export")
_WHAT_IS_READ = (
    "Uploads can be SQL, schemas (DDL, JSON, Avro, OpenAPI), dbt artifacts, contracts and mappings, "
    "query logs and OpenLineage events, or a zip or tar of them."
)
_NO_MANIFEST = "a dbt project is read from its target/manifest.json; run `dbt compile`, and upload that too"
_SHOWN_AS = "upload"
_MOST_LISTED = 50
_WORTH_A_PROCESS = 100_000
"""In bytes. Less is read in seconds, and a process takes one to start."""
_COMPILE_FLAG = re.compile(r", or pass --compile[^.]*")


@dataclass(frozen=True, slots=True)
class UploadedFile:
    name: str
    kind: str | None
    """None if it was not read."""
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Harvested:
    lineage: Lineage
    files: tuple[UploadedFile, ...]
    warnings: tuple[str, ...]


def harvest_files(
    given: Iterable[tuple[str, IO[bytes]]], shared: Catalog, earlier: Iterable[Dataset], dialect: str | None
) -> Harvested:
    """Raises LineageError if no file gives any lineage. The files themselves are not kept."""
    if dialect and known_dialect(dialect) is None:
        raise LineageError("That is not a known dialect. Give one such as postgres, snowflake or tsql.")
    with TemporaryDirectory(prefix="lineage-upload-") as scratch:
        # The dbt connector looks two folders up, and must find nothing there.
        folder = Path(scratch).resolve() / "a" / "b" / _SHOWN_AS
        folder.mkdir(parents=True)
        unpacked = Unpacked(folder, given)
        read, known = partial(_read, unpacked, dialect), _Known(shared, earlier)
        reading = within_deadline(read, known) if unpacked.size > _WORTH_A_PROCESS else read(known)
    lineage = reading.lineage

    def shown(text: str) -> str:
        return text.replace(f"{folder.parent}/", "")

    def told(text: str) -> str:
        return masked_text(_COMPILE_FLAG.sub("", shown(text)).replace("Pass --dialect", "Give a dialect"))

    files = [UploadedFile(masked_text(name), kind) for name, kind in reading.kinds.items()]
    files += [
        UploadedFile(masked_text(name)[:500], None, told(why)) for name, why in reading.problems.items()
    ]
    warnings = [told(warning) for warning in dict.fromkeys(reading.warnings)]
    if not (lineage.datasets or lineage.runs or lineage.checks or any(d.inputs for d in lineage.definitions)):
        reasons = [*(f"{file.name}: {file.problem}" for file in files if file.problem), *warnings]
        raise LineageError("\n".join(("No lineage was found in the upload.", *reasons[:10], _WHAT_IS_READ)))
    if len(warnings) > _MOST_LISTED:
        warnings[_MOST_LISTED:] = [f"And {len(warnings) - _MOST_LISTED} more."]
    return Harvested(masked_lineage(lineage, shown), tuple(files), tuple(warnings))


class _Reading(NamedTuple):
    lineage: Lineage
    kinds: dict[str, str]
    problems: dict[str, str]
    warnings: list[str]


def _read(unpacked: Unpacked, dialect: str | None, known: Catalog) -> _Reading:
    reader = _Reader(unpacked, _Known(known, ()), dialect)
    return _Reading(reader.read(), reader.kinds, reader.problems, reader.warnings)


class _Known:
    """The schemas of the workspace, and else those of the shared graph."""

    def __init__(self, shared: Catalog, earlier: Iterable[Dataset]) -> None:
        self._shared, self._own = shared, MemoryCatalog()
        self.learn(earlier)

    def learn(self, datasets: Iterable[Dataset]) -> None:
        for dataset in sorted(datasets, key=step_of):
            if dataset.complete:
                self._own.add(Table.of(dataset))

    def tables_named(self, name: str) -> Sequence[Table]:
        return list({t.parts: t for c in (self._shared, self._own) for t in c.tables_named(name)}.values())


class _Reader:
    def __init__(self, unpacked: Unpacked, known: _Known, dialect: str | None) -> None:
        self._folder, self._names = unpacked.folder, unpacked.files
        self._known, self._dialect = known, dialect
        self.kinds: dict[str, str] = {}
        self.problems = dict(unpacked.refused)
        self.warnings: list[str] = []

    def read(self) -> Lineage:
        by_kind = self._sorted()
        parts = []
        for kind in _KINDS:
            for files in self._groups(kind, by_kind[kind]):
                names = [self._name(file) for file in files]
                try:
                    found = _schema(files[0], names[0]) if kind == "schema" else self._scan(kind, files)
                except LineageError as error:
                    self.problems.update(dict.fromkeys(names, str(error)))
                except Exception as error:  # A fault in one connector must not stop the other files.
                    self.problems.update(
                        dict.fromkeys(names, f"it could not be read: {type(error).__name__}")
                    )
                else:
                    self.kinds.update(dict.fromkeys(names, kind))
                    self._known.learn(found.datasets)
                    parts.append(found)
        return combine(parts)

    def _sorted(self) -> defaultdict[str, list[Path]]:
        files = [self._folder / name for name in sorted(self._names)]
        marks = [file for file in files if file.name.lower() == PROJECT_FILE]
        for mark in marks:
            mark.unlink()
        kinds = {file: _kind_of(file) for file in files if file not in marks}
        compiled = [file.parent for file, kind in kinds.items() if kind == "dbt" and locate(file).manifest]
        for mark in marks:
            if not any(folder.is_relative_to(mark.parent) for folder in compiled):
                self.problems[self._name(mark)] = _NO_MANIFEST
        # A project's models, and what dbt compiled of them, are in its manifest.
        covered = {mark.parent for mark in marks} | {
            f / part for f in compiled for part in ("compiled", "run")
        }
        by_kind: defaultdict[str, list[Path]] = defaultdict(list)
        for file, kind in kinds.items():
            if kind != "dbt" and not covered.isdisjoint(file.parents):
                continue
            if kind in _KINDS:
                by_kind[kind].append(file)
            else:
                self.problems[self._name(file)] = "it is not of a kind that can be uploaded"
        return by_kind

    def _groups(self, kind: str, files: Sequence[Path]) -> Iterator[Sequence[Path]]:
        if kind == "dbt":
            left = set(files)
            for file in sorted(files, key=lambda file: locate(file).manifest != file):
                found = locate(file)
                if file in left:
                    group = left & {found.manifest, found.catalog, *found.results, *found.logs}
                    yield [file, *sorted(group - {file})]
                    left -= group
        elif kind in ("schema", "query_log"):
            yield from ([file] for file in files)
        elif files:
            yield files

    def _scan(self, kind: str, files: Sequence[Path]) -> Lineage:
        path = files[0] if kind == "dbt" else self._folder
        dialect = self._dialect or (likely_dialect(map(start_of, files)) if kind == "sql" else None)
        keys = {"path": str(path), "dialect": None if kind == "kafka" else dialect}
        setting = Setting(_SHOWN_AS, self._folder, path, tuple(files), shown_as=_SHOWN_AS)
        plan = options_of(kind).model_validate(keys).source(setting).plan(self._known)
        readings = sorted(read_units(plan.units, Past()), key=lambda one: one.unit.key)
        self.warnings += [*plan.warnings, *filter(None, (one.remembered.problem for one in readings))]
        found = combine(one.lineage for one in readings)
        return replace(found, runs=(*found.runs, *plan.runs), checks=(*found.checks, *plan.checks))

    def _name(self, file: Path) -> str:
        return file.relative_to(self._folder).as_posix()


def _kind_of(file: Path) -> str:
    kind = next((found.kind for found in detect(file)), "")
    if kind == "dbt" and (found := locate(file)).catalog == file and found.manifest is None:
        return "schema"
    return kind or {".json": "schema", ".txt": "sql", ".proto": "kafka"}.get(file.suffix.lower(), "")


def _schema(file: Path, name: str) -> Lineage:
    tables = catalog_in(parse_json(text_of(bytes_of(file, name), name), name)).tables()
    return Lineage(
        datasets=tuple(
            Dataset(
                table.ref, fields=tuple(Field(*column) for column in table.columns.items()), complete=True
            )
            for table in tables
            if table.columns
        )
    )
