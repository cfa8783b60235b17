"""Scripts and notebooks as the units of a scan, each read after those that write what it reads."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lineage_assets.connectors.project import Files, Snapshot
from lineage_assets.connectors.python import notebooks
from lineage_assets.connectors.python.options import ORCHESTRATED, PythonOptions, is_test
from lineage_assets.connectors.python.scripts import Script, read_script, trace_script
from lineage_assets.frames.ends.names import Database
from lineage_assets.model.aliases import last_part
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef, is_location
from lineage_assets.model.options import Setting
from lineage_assets.model.saved import bytes_of, failing_unit, text_of
from lineage_assets.model.source import Plan, Unit, digest_of
from lineage_assets.sql import known_dialect

_MOVES_DATA = re.compile(r"\bread|\bscan|\bto_|write|sink|exec|sql|query|table|open|load|send|produce", re.I)


class _Code(Files):
    """A notebook reads as Python, and can be imported as `%run` does."""

    def exists(self, name: str) -> bool:
        return super().exists(name) or (name.endswith(".py") and super().exists(_notebook(name)))

    def text(self, name: str) -> str:
        if name.endswith(".py") and not super().exists(name) and self.exists(name):
            name = _notebook(name)
        if name.lower().endswith(".ipynb") and super().exists(name):
            place = self.shown(name)
            return notebooks.from_jupyter(text_of(bytes_of(self.root / name, place), place), place)
        text = super().text(name)
        return notebooks.from_databricks(text) if notebooks.is_databricks(text) else text


def _notebook(name: str) -> str:
    return f"{name.removesuffix('.py')}.ipynb"


@dataclass(frozen=True, slots=True)
class _Outline:
    """What a first pass, with no schemas, has found."""

    script: Script
    lineage: Lineage


@dataclass(frozen=True, slots=True)
class PythonFiles:
    options: PythonOptions
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        setting = self.setting
        if self.options.dialect and known_dialect(self.options.dialect) is None:
            raise LineageError(f"unknown dialect '{self.options.dialect}'")
        files, units, outlines = _Code(setting), [], {}
        for path in setting.files:
            key = setting.key_of(path)
            try:
                if script := self._script(path, files):
                    outlines[key] = _outline(script, files)
            except LineageError as error:
                units.append(failing_unit(key, setting.place_of(path), str(error)))
        imported = {name for outline in outlines.values() for name in _imports(outline.script)}
        for key, outline in outlines.items():
            if outline.script.name in imported:
                outlines[key] = _outline(replace(outline.script, is_imported=True), files)
        kept = {key: outline for key, outline in outlines.items() if _is_data_code(outline.lineage)}
        return Plan([*units, *_units(kept, known)], warnings=setting.unlisted, partial=bool(setting.unlisted))

    def _script(self, path: Path, files: Files) -> Script | None:
        setting, options, key = self.setting, self.options, self.setting.key_of(path)
        if key != "." and (is_test(path) or not {"tests", "test"}.isdisjoint(Path(key).parts)):
            return None
        name = files.name_of(path)
        text = files.text(name)
        if ORCHESTRATED.search(text) or not (_MOVES_DATA.search(text) or "import" in text):
            return None
        # In a check, jobs are named from the root, so that two copies of a folder have the same jobs.
        job = key if setting.for_check else setting.place_of(path)
        database = Database(options.namespace, known_dialect(options.dialect) or None, options.search_path)
        return Script(name, job, Snapshot(None), database, files.home, options.owners)


def _outline(script: Script, files: Files) -> _Outline:
    script = replace(script, files=Snapshot(files))
    lineage = trace_script(script, script.files)
    script.files.close()
    return _Outline(script, lineage)


def _imports(script: Script) -> Iterator[str]:
    for question, *given in script.files.answers:
        if question == "text" and given[0] != script.name:
            yield from (given[0], _notebook(given[0]))


def _is_data_code(lineage: Lineage) -> bool:
    """It names a dataset, or it may: it has a gap, or it writes to somewhere that is not known."""
    return any(
        each.dataset or each.inputs or each.rows.fingerprint or each.gaps for each in lineage.definitions
    )


def _units(outlines: Mapping[str, _Outline], known: Catalog) -> Iterator[Unit]:
    writers = defaultdict(set)
    for key, outline in outlines.items():
        made = (
            *(d.dataset for d in outline.lineage.definitions),
            *(d.ref for d in outline.lineage.datasets if d.fields),
        )
        for ref in filter(None, made):
            writers[_short(ref)].add(key)
    for key, outline in outlines.items():
        script = outline.script
        used = {_short(ref) for each in outline.lineage.definitions for ref in each.inputs}
        used.update(name for name in script.files.tables if name in writers)
        tables = tuple(
            table
            for name in script.files.tables
            for table in known.tables_named(name)
            if not is_location(table.ref) or _short(table.ref) in used
        )
        after = tuple(sorted({writer for name in used for writer in writers.get(name, ())} - {key}))
        size = max(len(each.code) for each in outline.lineage.definitions)
        file = script.files.shown(script.name)
        yield Unit(
            key, digest_of(script, tables), partial(read_script, script, tables), after, size, file=file
        )


def _short(ref: DatasetRef) -> str:
    return ref.name if is_location(ref) else last_part(ref.name)
