"""One run of the demo for all the tests that only need what it leaves behind."""

import fcntl
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tests.demo.markers import planting
from tests.demo.running import run_demo


@dataclass(frozen=True)
class BuiltDemo:
    """Other workers read it at the same time, so a test that writes takes a copy."""

    folder: Path
    printed: str

    @property
    def home(self):
        return self.folder / ".lineage"

    def copy_to(self, home):
        shutil.copytree(self.home / "nursery", home / "nursery")
        # A DuckDB table is named by its file, so the rows stay where they are.
        config = home / "nursery" / "estate" / "lineage.yaml"
        config.write_text(config.read_text().replace("duckdb:///..", f"duckdb:///{self.home}/nursery"))
        with (
            closing(sqlite3.connect(self.home / "lineage.db")) as store,
            closing(sqlite3.connect(home / "lineage.db")) as copy,
        ):
            store.backup(copy)
        return home


def build_once(tmp_path_factory):
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder, printed = shared / "it's a folder", shared / "demo.txt"
    with (shared / "demo.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not printed.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            printed.write_text(run_demo(folder, "--no-serve", env=planting(shared / "planted")).stdout)
    return BuiltDemo(folder, printed.read_text())
