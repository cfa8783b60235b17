"""The demo, installed into a fresh environment and run outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.demo.running import run_demo

pytestmark = pytest.mark.integration
CHECKOUT = Path(__file__).parents[2]


def uv(*arguments):
    done = subprocess.run(["uv", *map(str, arguments)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def files_in(folder):
    return {file for file in folder.rglob("*") if "__pycache__" not in file.parts}


@pytest.mark.parametrize(("source", "runs"), [("wheel", 2), ("git", 1)])
def test_it_runs_from(source, runs, tmp_path):
    url = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path / "dist", CHECKOUT)
        url = next((tmp_path / "dist").glob("*.whl")).as_uri()
    venv, home = tmp_path / "venv", tmp_path / "home"
    python = venv / "bin" / "python"
    uv("venv", "--python", sys.executable, venv)
    uv(
        "pip",
        "install",
        "-p",
        python,
        "-c",
        CHECKOUT / "requirements-dev.txt",
        f"lineage-assets[demo] @ {url}",
    )
    installed = files_in(venv)
    # Neither environment is on the PATH, so the demo has to find its own dbt.
    environment = {**os.environ, "PATH": os.defpath, "PYTHONPATH": ""}

    sent = 0
    for _ in range(runs):
        options = ("--no-serve", "--home", home, "--format", "json")
        report = json.loads(run_demo(tmp_path, *options, python=python, env=environment).stdout)
        assert report["assets"] >= 28
        assert report["events"]["sent"] >= 2 * report["assets"]
        assert report["trace"]["gaps"] == []
        assert "unit_price_cents" in {origin["column"] for origin in report["trace"]["origins"]}
        sent += report["events"]["sent"]

    assert len((home / "openlineage.jsonl").read_text().splitlines()) == sent
    assert files_in(venv) == installed
    assert {path.name for path in tmp_path.iterdir()} <= {"dist", "venv", "home"}
