"""The one place that runs dbt. It does so only for `--compile`, since dbt runs the project's macros."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from lineage_assets.connectors.dbt.artifacts import PROJECT_FILE, load_yaml
from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact


def compile_project(project: Path, target: Path) -> list[str]:
    """Has dbt write a compiled manifest, and a catalog if it can, to `target`. Returns warnings."""
    if _lacks_packages(project) and (error := _run(project, target, "deps")):
        raise LineageError(f"`dbt deps` failed in {project}:\n{error}")
    if _run(project, target, "docs", "generate") is None:
        return []
    if error := _run(project, target, "compile"):
        raise LineageError(f"`dbt compile` failed in {project}:\n{error}")
    return ["`dbt docs generate` failed, so the columns of the sources are not known."]


def _lacks_packages(project: Path) -> bool:
    lists = [project / name for name in ("packages.yml", "dependencies.yml")]
    if not any(file.is_file() and load_yaml(file).get("packages") for file in lists):
        return False
    folder = project / str(load_yaml(project / PROJECT_FILE).get("packages-install-path", "dbt_packages"))
    return not folder.is_dir() or not any(folder.iterdir())


def _run(project: Path, target: Path, *command: str) -> str | None:
    """The end of dbt's output if it failed."""
    program = shutil.which("dbt") or shutil.which("dbt", path=Path(sys.executable).parent)
    if program is None:
        raise LineageError(
            "--compile needs dbt, which is not on the PATH. Install dbt-core and your adapter."
        )
    settings = {
        "DBT_PROJECT_DIR": str(project),
        "DBT_TARGET_PATH": str(target),
        "DBT_LOG_PATH": str(target / "logs"),
        "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
        "DBT_USE_COLORS": "false",
        "DBT_WRITE_JSON": "true",
    }
    if profiles := os.environ.get("DBT_PROFILES_DIR"):
        settings["DBT_PROFILES_DIR"] = str(Path(profiles).absolute())
    done = subprocess.run(
        [program, *command],
        cwd=project,
        env={**os.environ, **settings},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if done.returncode == 0:
        return None
    lines = re.sub(r"(?m)^\d\d:\d\d:\d\d\s*", "", done.stdout.decode(errors="replace")).strip().splitlines()
    return redact("\n".join(lines[-15:])) or f"exit code {done.returncode}"
