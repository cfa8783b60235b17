"""Finds and loads the files that dbt writes."""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from lineage_assets.model.errors import LineageError
from lineage_assets.model.text import decode_json, decode_text
from lineage_assets.model.text_stream import chunks_of, whole_of
from lineage_assets.model.yaml_text import typed_yaml

Json = dict[str, Any]
T = TypeVar("T")

MAX_BYTES = 2**30
PROJECT_FILE = "dbt_project.yml"

_ENOUGH_TO_TELL = 2**16
_KINDS = {
    "manifest": "manifest.json",
    "catalog": "catalog.json",
    "run-results": "run_results.json",
    "sources": "sources.json",
}
_SCHEMA = re.compile(r"schemas\.getdbt\.com\\?/dbt\\?/(manifest|catalog|run-results|sources)\\?/")
_LOG_LINE = re.compile(r'^\s*\{.*"invocation_id".*"(?:msg|ts)"', re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Artifacts:
    home: Path
    """What tells this source from others: the project if there is one."""
    project: Path | None
    folder: Path
    manifest: Path | None
    catalog: Path | None
    results: tuple[Path, ...]
    logs: tuple[Path, ...]


def is_dbt(path: Path) -> bool:
    """Whether this is a dbt project, a target folder, an artifact or a JSON log."""
    if not path.is_dir():
        return _kind_of(path) is not None
    manifest = _find(path, "manifest.json") or _find(path / "target", "manifest.json")
    return (path / PROJECT_FILE).is_file() or (manifest is not None and _kind_of(manifest) == "manifest")


def locate(path: Path) -> Artifacts:
    """The artifacts that belong with `path`. A file that is named takes the place of its usual namesake."""
    path = path.resolve()
    if not path.exists():
        raise LineageError(f"{path} does not exist")
    kind = None if path.is_dir() else _kind_of(path) or "manifest"
    folder = path.parent if kind else path
    project = _project_around(folder)
    if project and kind in (None, "log") and (folder == project or kind):
        folder = folder if _find(folder, "manifest.json") else target_folder(project)
    elif kind is None and not _find(folder, "manifest.json") and (folder / "target").is_dir():
        folder = folder / "target"
    found = {key: path if key == kind else _find(folder, name) for key, name in _KINDS.items()}
    for named, other in (("manifest", "catalog"), ("catalog", "manifest")):
        if kind == named and named in path.name:  # prod_manifest.json goes with prod_catalog.json.
            found[other] = _find(folder, path.name.replace(named, other).removesuffix(".gz")) or found[other]
    logs = [path] if kind == "log" else []
    logs += [folder / "dbt.log", *([project / "logs" / "dbt.log"] if project else [])]
    manifest = found["manifest"]
    renamed = manifest and not manifest.name.lower().startswith("manifest.json")
    return Artifacts(
        home=project or (manifest if manifest and renamed else folder),
        project=project,
        folder=folder,
        manifest=manifest,
        catalog=found["catalog"],
        results=tuple(filter(None, (found["run-results"], found["sources"]))),
        logs=tuple(log for log in dict.fromkeys(logs) if log.is_file()),
    )


def target_folder(project: Path) -> Path:
    configured = os.environ.get("DBT_TARGET_PATH")
    try:
        configured = configured or load_yaml(project / PROJECT_FILE).get("target-path")
    except LineageError:
        configured = None
    return project / (configured if isinstance(configured, str) and "{" not in configured else "target")


def load_json(path: Path) -> Json:
    try:
        value = _decoded(path, decode_json)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise LineageError(
            f"{path} is not valid JSON ({place}: {error.msg}); have dbt write it again"
        ) from None
    except RecursionError:
        raise LineageError(f"{path} is nested too deeply to be a dbt artifact") from None
    if not isinstance(value, dict):
        raise LineageError(f"{path} is not a dbt artifact: it holds no JSON object")
    return value


def load_yaml(path: Path) -> Json:
    value = typed_yaml(read_text(path), str(path))
    return value if isinstance(value, dict) else {}


def read_text(path: Path) -> str:
    return _decoded(path, decode_text)


def _decoded(path: Path, decode: Callable[[bytes], T]) -> T:
    try:
        if (data := whole_of(path, MAX_BYTES)) is None:
            raise ValueError("it holds more than 1 GiB")
        return decode(data)
    except json.JSONDecodeError:
        raise
    except ValueError as error:
        raise LineageError(f"cannot read {path}: {error}") from None


def _find(folder: Path, name: str) -> Path | None:
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def _kind_of(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    if not name.endswith((".json", ".jsonl", ".ndjson")) and ".log" not in name:
        return None
    usual = next((kind for kind, file in _KINDS.items() if file == name), None)
    try:
        # dbt writes its metadata first, but a tool that sorts keys moves it far down.
        for text in _windows(path, MAX_BYTES if usual else _ENOUGH_TO_TELL):
            if '"dbt_schema_version"' in text and (match := _SCHEMA.search(text)):
                return match[1]
    except ValueError:
        return usual
    return "log" if not usual and '"eventType"' not in text and _LOG_LINE.search(text) else None


def _windows(path: Path, most: int) -> Iterator[str]:
    """The first `most` bytes, in overlapping pieces, of which there is at least one."""
    held, size = b"", 0
    for chunk in chunks_of(path):
        held, size = held[-_ENOUGH_TO_TELL:] + chunk, size + len(chunk)
        if size >= most:
            break
        yield held.replace(b"\x00", b"").decode(errors="ignore")
    yield held.replace(b"\x00", b"").decode(errors="ignore")


def _project_around(folder: Path) -> Path | None:
    """The project of a target or logs folder. Dagster gives each run a folder inside the target."""
    candidates = [folder, folder.parent, *([folder.parent.parent] if folder.parent.name == "target" else [])]
    return next((found for found in candidates if (found / PROJECT_FILE).is_file()), None)
