"""The dbt project, as ordinary dagster-dbt assets. Nothing here knows of lineage."""

import hashlib
import os
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dagster as dg
from dagster_dbt import DbtCliResource, DbtProject, dbt_assets
from filelock import FileLock

from lineage_assets.demo.estate.tables import FILES, fill_outside_tables
from lineage_assets.demo.places import FOLDER, WAREHOUSE

_IN_WHEEL = Path(__file__).parent / "dbt_project"
_SOURCE = _IN_WHEEL if _IN_WHEEL.is_dir() else Path(__file__).parents[2] / "dbt_project"
_PARTS = ("dbt_project.yml", "profiles.yml", "macros", "models", "seeds", "snapshots", "tests")
_COPY = FOLDER / "dbt_project"
# An environment that is not activated has its dbt beside its Python, but not on the PATH.
_DBT = shutil.which("dbt", path=sysconfig.get_path("scripts")) or "dbt"


def _prepared_project() -> DbtProject:
    """A parsed copy of the project, made again only when the project has changed."""
    found = (file for part in _PARTS for file in (_SOURCE / part, *sorted((_SOURCE / part).rglob("*"))))
    files = {file.relative_to(_SOURCE): file.read_bytes() for file in found if file.is_file()}
    files |= {Path("models", "marts", f.name): f.read_bytes() for f in sorted((FILES / "models").iterdir())}
    digest, stamp = hashlib.sha256(repr(files).encode()).hexdigest(), _COPY / "target" / "parsed"
    FOLDER.mkdir(parents=True, exist_ok=True)
    with FileLock(FOLDER / "dbt_project.lock"):
        if not stamp.is_file() or stamp.read_text() != digest:
            shutil.rmtree(_COPY, ignore_errors=True)
            for name, content in files.items():
                (_COPY / name).parent.mkdir(parents=True, exist_ok=True)
                (_COPY / name).write_bytes(content)
            parser = DbtCliResource(project_dir=_COPY, dbt_executable=_DBT)
            parser.cli(["parse", "--quiet"], target_path=Path("target")).wait()
            stamp.write_text(digest)
    return DbtProject(_COPY)


os.environ["NURSERY_DUCKDB"] = str(WAREHOUSE)
os.environ.setdefault("DBT_SEND_ANONYMOUS_USAGE_STATS", "false")
project = _prepared_project()
dbt_resource = DbtCliResource(project_dir=project, dbt_executable=_DBT)


@dbt_assets(manifest=project.manifest_path, project=project)
def nursery_models(context: dg.AssetExecutionContext, dbt: DbtCliResource) -> Iterator[Any]:
    fill_outside_tables()
    yield from dbt.cli(["build"], context=context).stream()
