"""Finds and loads the files that dbt writes."""

import gzip
import json
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lineage_assets.model.errors import LineageError
from lineage_assets.model.text import decode_text

Json = dict[str, Any]

MAX_BYTES = 2**30
PROJECT_FILE = "dbt_project.yml"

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
        value = json.loads(read_text(path))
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
    try:
        value = yaml.safe_load(read_text(path))
    except (yaml.YAMLError, RecursionError) as error:
        # The parser's own message quotes the line, which in a profile may hold a password.
        mark = getattr(error, "problem_mark", None)
        raise LineageError(
            f"{path} is not valid YAML" + (f" (line {mark.line + 1})" if mark else "")
        ) from None
    return value if isinstance(value, dict) else {}


def read_text(path: Path) -> str:
    try:
        data = _read(path, MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ValueError("it holds more than 1 GiB")
        return decode_text(data)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise LineageError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _read(path: Path, limit: int) -> bytes:
    chunks: list[bytes] = []
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        while limit > 0 and (chunk := stream.read(min(limit, 2**20))):
            chunks.append(chunk)
            limit -= len(chunk)
    return b"".join(chunks)


def _find(folder: Path, name: str) -> Path | None:
    return next((path for path in (folder / name, folder / f"{name}.gz") if path.is_file()), None)


def _kind_of(path: Path) -> str | None:
    name = path.name.lower().removesuffix(".gz")
    if not name.endswith((".json", ".jsonl", ".ndjson")) and ".log" not in name:
        return None
    # dbt writes its metadata first, but a tool that sorts keys moves it far down.
    for limit in (2**16, MAX_BYTES) if name in _KINDS.values() else (2**16,):
        try:
            head = _read(path, limit).replace(b"\x00", b"").decode(errors="ignore")
        except (OSError, EOFError, zlib.error):
            return next((kind for kind, usual in _KINDS.items() if usual == name), None)
        if '"dbt_schema_version"' in head and (match := _SCHEMA.search(head)):
            return match[1]
        if name not in _KINDS.values() and '"eventType"' not in head and _LOG_LINE.search(head):
            return "log"
    return None


def _project_around(folder: Path) -> Path | None:
    """The project of a target or logs folder. Dagster gives each run a folder inside the target."""
    candidates = [folder, folder.parent, *([folder.parent.parent] if folder.parent.name == "target" else [])]
    return next((found for found in candidates if (found / PROJECT_FILE).is_file()), None)
