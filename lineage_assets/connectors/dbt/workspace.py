"""What the files of a project add to its manifest."""

import csv
import hashlib
from functools import cached_property
from pathlib import Path

from lineage_assets.connectors.dbt.artifacts import PROJECT_FILE, Json, read_text
from lineage_assets.connectors.dbt.manifest import (
    Manifest,
    checksum_of,
    compiled_path,
    config_of,
    kind_of,
    raw_code,
    source_path,
)
from lineage_assets.model.errors import LineageError


class Workspace:
    def __init__(self, manifest: Manifest, project: Path, target: Path, is_current: bool) -> None:
        """`is_current`: the project was asked for, and not a folder of artifacts that lies in it."""
        self._is_current = is_current
        self._manifest = manifest
        self._project = project
        self._target = target

    def earlier_sql(self, unique_id: str) -> str | None:
        """SQL that an earlier dbt command compiled, unless anything it came from has changed since.

        After `dbt run --select one`, the manifest holds the SQL of that one model alone.
        """
        manifest = self._manifest
        file = self._target / compiled_path(manifest.nodes[unique_id])
        if not file.is_file():
            return None
        inlined = filter(manifest.is_ephemeral, manifest.ancestry(unique_id))
        edits = [self._edited(manifest.file(key)) for key in (unique_id, *inlined)]
        if file.stat().st_mtime < max(self._settings_edited, *edits):
            return None
        sql, parents = read_text(file), manifest.parents(unique_id)
        same_target = not parents or any(manifest.relation(key) in sql for key in parents)
        return sql if same_target else None

    def has_changed(self, unique_id: str) -> bool:
        """Whether the node's code, or a model or macro that goes into it, is not what dbt last read."""
        manifest = self._manifest
        inlined = filter(manifest.is_ephemeral, manifest.ancestry(unique_id))
        keys = (unique_id, *inlined)
        used = (macro["unique_id"] for key in keys for macro in manifest.macros(key))
        return any(map(self._differs, keys)) or bool(
            self._changed_macros and self._changed_macros & set(used)
        )

    def seed(self, unique_id: str) -> tuple[list[str], str] | None:
        """The header of a seed's file, and the checksum that dbt would give it.

        None if the file is not the one that was asked for: old artifacts may lie in a newer project.
        """
        node, file = self._manifest.nodes[unique_id], self._project / self._manifest.file(unique_id)
        try:
            line = read_text(file).lstrip("\n").partition("\n")[0]
            header = next(csv.reader([line], delimiter=config_of(node).get("delimiter") or ","))
            text = file.read_bytes().decode(errors="replace")
        except (LineageError, csv.Error, OSError):
            return None
        # Older releases of dbt do not strip the text.
        sums = [hashlib.sha256(form.encode()).hexdigest() for form in (text.strip(), text)]
        if (recorded := checksum_of(node)) in sums:
            return header, recorded or ""
        return (header, sums[0]) if self._is_current or not self._manifest.by_id else None

    def _differs(self, unique_id: str) -> bool:
        name = self._manifest.file(unique_id)
        if kind_of(unique_id) not in ("model", "snapshot") or not name.endswith((".sql", ".py")):
            return False
        try:
            text = read_text(self._project / name)
        except LineageError:
            top = name.partition("/")[0]
            return top != "dbt_packages" and (self._project / top).is_dir()
        template = raw_code(self._manifest.nodes[unique_id]).lstrip("\ufeff").strip()
        return template != text.strip() if kind_of(unique_id) == "model" else template not in text

    def _edited(self, name: str) -> float:
        file = self._project / name
        return file.stat().st_mtime if file.is_file() else float("inf")

    @cached_property
    def _settings_edited(self) -> float:
        return max(map(self._edited, (PROJECT_FILE, *map(source_path, self._own_macros))))

    @cached_property
    def _changed_macros(self) -> set[str]:
        files = {name: self._project / name for name in map(source_path, self._own_macros)}
        texts = {name: read_text(file) for name, file in files.items() if file.is_file()}
        return {
            macro["unique_id"]
            for macro in self._own_macros
            if source_path(macro) in texts
            and macro.get("macro_sql", "").replace("\r\n", "\n") not in texts[source_path(macro)]
        }

    @cached_property
    def _own_macros(self) -> list[Json]:
        macros = (self._manifest.data.get("macros") or {}).values()
        return [macro for macro in macros if self._manifest.is_root(str(macro.get("package_name")))]
