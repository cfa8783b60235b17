"""Runs the examples of docs/deployment.md that scan without Dagster."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from filelock import FileLock

from benchmarks.estate import write_estate
from tests.deployment.graphs import held
from tests.docs.pages import example
from tests.sync.current.shop import NO_TAX, SOURCES, Shop

pytestmark = pytest.mark.integration

BIN = str(Path(sys.executable).parent)


def git(folder, *args):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *who, *args], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path, None).write({"lineage.yaml": SOURCES})


def test_cron_scans_without_a_warning_and_skips_a_turn_while_a_scan_runs(shop, postgres):
    setting, entry = example("deployment", "flock -n").splitlines()
    command = (
        entry.split(maxsplit=5)[5].replace("/srv/data", str(shop.folder)).replace("/opt/lineage/bin", BIN)
    )
    store = postgres.new_database()
    env = {"PATH": "/usr/bin:/bin", "HOME": str(shop.folder), setting.partition("=")[0]: store}

    def turn():
        done = subprocess.run(["sh", "-c", command], env=env, capture_output=True, text=True, check=False)
        return done.stdout + but_progress(done.stderr), len(held(store)["changes"])

    assert turn() == ("", 1)
    shop.write({"tables/other.sql": "CREATE TABLE raw.other (id INT, more INT)"})
    with FileLock(shop.folder / ".scan.lock"):
        assert turn() == ("", 1)
    assert turn() == ("", 2)


def test_ci_parses_only_the_commit_though_each_checkout_is_new(tmp_path, postgres):
    checkout, *_, step = yaml.safe_load(example("deployment", "runs-on:"))["jobs"]["scan"]["steps"]
    assert checkout["with"] == {"fetch-depth": 0}
    origin, env = tmp_path / "origin", os.environ | dict.fromkeys(step["env"], postgres.new_database())

    def push():
        git(origin, "add", "--force", ".")
        git(origin, "commit", "--message", "Change")
        shutil.rmtree(tmp_path / "runner", ignore_errors=True)
        git(tmp_path, "clone", origin, "runner")
        command = ["sh", "-c", f"{step['run']} --format json"]
        return parsed(subprocess.check_output(command, cwd=tmp_path / "runner", env=env))

    write_estate(origin, 20)
    git(origin, "init")
    assert push() > 30
    (origin / "procedures/new.sql").write_text("CREATE TABLE brand_new (id INT)")
    assert push() == 1


def test_a_function_needs_no_git_no_shared_memory_and_no_disk_but_a_temporary_one(
    shop, postgres, tmp_path_factory
):
    if subprocess.run("unshare -rm true", shell=True, capture_output=True, check=False).returncode:
        pytest.skip("this system does not let a process have mounts of its own")
    temporary = tmp_path_factory.mktemp("temporary")
    large = {f"marts/{n}.sql": f"CREATE VIEW v{n} AS SELECT 1 AS one /*{' ' * 900_000}*/" for n in range(3)}
    shop.write(
        {
            "function.py": example("deployment", "def handler(").replace("/tmp", str(temporary)),
            "lineage.yaml": f"{SOURCES}snapshot: {temporary}/assets.json",
            **large,  # Enough for a scan to want more processes.
        }
    )
    git(shop.folder, "init")
    call = "import function, json; print(json.dumps(function.handler({}, None)))"
    script = f"""set -e
        mount --bind -o ro "$HOME" "$HOME"
        mount -t tmpfs -o ro none /dev/shm
        cd "$HOME"
        PATH={BIN} exec python -c "{call}"
    """
    env = {"PATH": os.environ["PATH"], "HOME": str(shop.folder), "LINEAGE_STORE": postgres.new_database()}

    def invoke():
        command = ["unshare", "-rm", "sh", "-c", script]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert (done.returncode, but_progress(done.stderr)) == (0, "")
        return parsed(done.stdout)

    assert invoke() == 6
    shop.write({"tables/orders.sql": NO_TAX})
    assert invoke() == 2
    assert not (shop.folder / ".lineage").exists()


def but_progress(stderr):
    """A scan that is slow says how far it is."""
    return re.sub(r"(?m)^sql:\w+: \d+/\d+.*\n", "", stderr)


def parsed(report):
    return sum(source["parsed"] for source in json.loads(report)["sources"])
