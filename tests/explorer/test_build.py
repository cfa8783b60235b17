"""The explorer gets into a wheel that is built from the sdist, and its absence stops no install."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
STATIC = "lineage_assets/server/static/"


def build(*arguments, env=None):
    command = [shutil.which("uv"), "build", *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    build("--sdist", "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.tar.gz"))


@pytest.mark.integration
def test_the_wheel_holds_the_page_and_all_that_it_loads(sdist, tmp_path):
    build("--wheel", "--out-dir", tmp_path, sdist)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        loaded = re.findall(r'(?:src|href)="([^"]+)"', wheel.read(f"{STATIC}index.html").decode())
        assert {Path(name).suffix for name in loaded} >= {".js", ".css"}
        assert {STATIC + name.removeprefix("./") for name in loaded} <= set(wheel.namelist())


@pytest.mark.integration
@pytest.mark.parametrize(("npm", "said"), [(None, "npm was not found"), ("#!/bin/sh\nexit 1\n", "failed")])
def test_without_a_working_node_the_rest_is_built(sdist, tmp_path, npm, said):
    if npm:
        (tmp_path / "npm").write_text(npm)
        (tmp_path / "npm").chmod(0o755)
    environment = {**os.environ, "PATH": str(tmp_path)}
    printed = build("--wheel", "--python", sys.executable, "--out-dir", tmp_path, sdist, env=environment)

    assert said in printed
    assert "Node.js 20.19" in printed
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert "lineage_assets/server/page.py" in wheel.namelist()
        assert [name for name in wheel.namelist() if name.startswith(STATIC)] == []


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (CHECKOUT / "explorer" / "package-lock.json").read_text()
