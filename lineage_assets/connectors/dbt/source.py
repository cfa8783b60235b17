"""A dbt project, or just its artifacts, as a source for `lineage scan` and `lineage check`."""

import tempfile
from dataclasses import replace
from pathlib import Path

from lineage_assets.connectors.dbt.artifacts import Artifacts, Json, load_json, locate, read_text
from lineage_assets.connectors.dbt.compiler import compile_project
from lineage_assets.connectors.dbt.manifest import SECTIONS, Manifest, kind_of
from lineage_assets.connectors.dbt.profile import read_profile
from lineage_assets.connectors.dbt.recipe import dialect_of
from lineage_assets.connectors.dbt.results import Result, artifact_results, log_results, to_events
from lineage_assets.connectors.dbt.units import Planner
from lineage_assets.connectors.dbt.workspace import Workspace
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import Plan
from lineage_assets.sql import known_dialect

_ADVICE = "Run `dbt docs generate` or `dbt compile` in the project, or pass --compile to have it run."


class DbtSource:
    """With `for_check`, nodes are named by their ids, and a model's columns come from its SQL."""

    def __init__(
        self,
        path: Path,
        *,
        dialect: str | None = None,
        namespace: str | None = None,
        compile: bool = False,
        for_check: bool = False,
    ) -> None:
        self._found = locate(Path(path))
        self._is_project = self._found.project == Path(path).resolve()
        self._dialect = dialect
        self._namespace = namespace
        self._compile = compile
        self._for_check = for_check

    @property
    def name(self) -> str:
        return f"dbt:{self._found.home}"

    def plan(self, known: Catalog) -> Plan:
        found = self._found
        if not self._compile or not self._is_project:
            return self._plan(found, known, [])
        with tempfile.TemporaryDirectory(prefix="lineage-dbt-") as folder:
            warnings = compile_project(found.home, Path(folder))
            fresh = locate(Path(folder))
            found = replace(found, manifest=fresh.manifest, catalog=fresh.catalog or found.catalog)
            return self._plan(found, known, warnings)

    def _plan(self, found: Artifacts, known: Catalog, warnings: list[str]) -> Plan:
        results = [] if self._for_check else _results(found, warnings)
        if found.manifest is None:
            if self._is_project or not results:
                raise LineageError(f"{found.folder} holds no manifest.json. {_ADVICE}")
            warnings.append(
                f"{found.folder} holds no manifest.json, so only runs and test results were read."
            )
            return Plan((), *to_events(results, Manifest({})), warnings, partial=True)
        manifest = self._manifest(found.manifest, warnings)
        project = found.project
        workspace = Workspace(manifest, project, found.folder, self._is_project) if project else None
        catalog = _catalog(found.catalog, warnings)
        planner = Planner(
            manifest, catalog, known, self._dialect_of(manifest, warnings), found.project, workspace
        )
        keys = list(planner.keys())
        _check_compiled(planner, keys, found.manifest, warnings)
        # A folder of artifacts may be meant to be older than the project around it, as a check's base is.
        edited = [key for key in keys if workspace and self._is_project and workspace.has_changed(key)]
        if edited:
            warnings.append(f"{_some(edited)} changed after dbt wrote {found.manifest}. {_ADVICE}")
        stale = set(edited)
        return Plan(
            [planner.unit(key, key in stale) for key in keys], *to_events(results, manifest), warnings
        )

    def _manifest(self, file: Path, warnings: list[str]) -> Manifest:
        data = load_json(file)
        shaped = all(isinstance(data.get(section) or {}, dict) for section in ("metadata", *SECTIONS))
        if "nodes" not in data or not shaped:
            raise LineageError(f"{file} is not a dbt manifest: it lists no nodes")
        try:
            manifest = Manifest(data, self._namespace, by_id=self._for_check)
        except AttributeError:
            raise LineageError(f"{file} is not a dbt manifest: a node's config is malformed") from None
        if self._namespace is None and self._found.project and not self._for_check:
            manifest.namespace = _profile_namespace(self._found.project, manifest, warnings)
        return manifest

    def _dialect_of(self, manifest: Manifest, warnings: list[str]) -> str:
        """The manifest knows best: one --dialect may be meant for the SQL files of the same scan."""
        if dialect_of(manifest):
            return dialect_of(manifest)
        if self._dialect is None:
            warnings.append(
                f"The adapter '{manifest.adapter}' is read as generic SQL. Pass --dialect to choose."
            )
            return ""
        dialect = known_dialect(self._dialect)
        if dialect is None:
            raise LineageError(f"unknown dialect '{self._dialect}'")
        return dialect


def _check_compiled(planner: Planner, keys: list[str], file: Path, warnings: list[str]) -> None:
    nodes = planner.manifest.nodes
    models = [key for key in keys if kind_of(key) == "model" and nodes[key].get("language") != "python"]
    missing = [key for key in models if planner.sql(key) is None]
    if missing and missing == models:
        raise LineageError(f"{file} holds no compiled SQL, which `dbt parse` does not write. {_ADVICE}")
    if missing:
        warnings.append(f"{file} holds no compiled SQL for {_some(missing)}. {_ADVICE}")


def _profile_namespace(project: Path, manifest: Manifest, warnings: list[str]) -> str | None:
    try:
        profile = read_profile(project)
    except LineageError as error:
        warnings.append(f"{error}, so the warehouse's namespace is not known. Pass --namespace.")
        return None
    databases = {str(node.get("database")).lower() for node in manifest.nodes.values()}
    namespace = profile.namespace_holding(databases)
    if profile.targets and namespace is None:
        warnings.append(
            "The profile does not show which warehouse the manifest was made for. Pass --namespace."
        )
    return namespace


def _catalog(file: Path | None, warnings: list[str]) -> Json:
    try:
        return load_json(file) if file else {}
    except LineageError as error:
        warnings.append(f"{error}. Columns were worked out from the SQL instead.")
        return {}


def _results(found: Artifacts, warnings: list[str]) -> list[Result]:
    results: list[Result] = []
    for file in (*found.logs, *found.results):
        try:
            results += (
                log_results(read_text(file)) if file in found.logs else artifact_results(load_json(file))
            )
        except LineageError as error:
            warnings.append(f"{error}. Its results were left out.")
        except (AttributeError, TypeError):
            warnings.append(f"{file} is not in dbt's format. Its results were left out.")
    return results


def _some(keys: list[str]) -> str:
    return ", ".join(keys[:3]) + (f" and {len(keys) - 3} more" if len(keys) > 3 else "")
