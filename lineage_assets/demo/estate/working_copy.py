"""A working copy of the estate's files, which a user may edit to see the sensor notice."""

import shutil
from pathlib import Path

from filelock import FileLock

from lineage_assets.demo.places import FOLDER

_PARTS = ("apis", "dags", "kafka", "legacy", "mappings", "runbooks", "superset", "uploads")


def working_copy() -> Path:
    """Gives its lineage.yaml, which is copied last: a copy that has one is whole."""
    source, copy = Path(__file__).parent, FOLDER / "estate"
    copy.mkdir(parents=True, exist_ok=True)
    with FileLock(FOLDER / "estate.lock"):
        if not (copy / "lineage.yaml").exists():
            found = (file for part in _PARTS for file in (source / part).rglob("*") if file.is_file())
            for file in (*found, source / "lineage-policy.yaml", source / "lineage.yaml"):
                target = copy / file.relative_to(source)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
    return copy / "lineage.yaml"
