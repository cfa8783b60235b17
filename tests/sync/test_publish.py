"""Exports committed to real git repositories."""

import json
import subprocess

import dagster as dg
import pytest
from typer.testing import CliRunner

from lineage_assets import LineageError, with_lineage
from lineage_assets.cli.main import app
from lineage_assets.connectors.git import commits
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.publish import Published, publish
from tests.connectors.catalogs.mocks import DataHub, serving
from tests.exports import sample


def git(folder, *arguments):
    identity = "-c", "user.name=Data team", "-c", "user.email=data@example.com"
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


@pytest.fixture
def store(tmp_path):
    with open_store(tmp_path / "store.db", create=True) as opened:
        sample.put(opened)
        yield opened


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init", "-q", "-b", "trunk", "repo")
    (tmp_path / "repo" / "README").write_text("first")
    git(tmp_path / "repo", "add", "README")
    git(tmp_path / "repo", "commit", "-qm", "Start")
    return tmp_path / "repo"


def listing(folder, **exports):
    (folder / "lineage.yaml").write_text(json.dumps({"sources": [], "exports": exports}))
    return load_config(folder / "lineage.yaml")


def test_a_checkout_gets_a_commit_of_that_file_alone(tmp_path, store, repository):
    config = listing(tmp_path, audit={"format": "csv", "git": "repo", "path": "audit/edges.csv"})
    (repository / "README").write_text("staged")
    git(repository, "add", "README")
    first = publish(store, config, "audit")
    assert first.commit == git(repository, "rev-parse", "HEAD")
    assert git(repository, "show", "--name-only", "--format=", "HEAD") == "audit/edges.csv"
    assert (repository / "audit/edges.csv").read_bytes() == sample.written("csv").encode()
    assert git(repository, "status", "--porcelain") == "M  README"
    assert publish(store, config, "audit") == Published(False)
    sample.put(store, sample.LATER, sample.FEBRUARY)
    assert publish(store, config, "audit").changed
    assert git(repository, "rev-parse", "HEAD~") == first.commit


def test_a_remote_that_moves_meanwhile_loses_nothing(tmp_path, store, repository, monkeypatch):
    remote, tip = tmp_path / "remote.git", commits._Pusher._tip
    git(tmp_path, "clone", "-q", "--bare", repository, remote)
    git(repository, "commit", "-q", "--allow-empty", "-m", "Meanwhile")

    def overtaken(self, ref):
        found = tip(self, ref)
        monkeypatch.undo()
        git(repository, "push", "-q", remote, "trunk")
        return found

    monkeypatch.setattr(commits._Pusher, "_tip", overtaken)
    config = listing(tmp_path, audit={"format": "prov", "git": remote.as_uri()})
    assert publish(store, config, "audit").changed
    assert publish(store, config, "audit") == Published(False)
    assert git(remote, "log", "--format=%s").split("\n") == [
        "Update the lineage (W3C PROV)",
        "Meanwhile",
        "Start",
    ]
    assert git(remote, "ls-tree", "--name-only", "trunk").split() == ["README", "lineage.prov.jsonld"]


def test_another_branch_leaves_the_checkout_alone(tmp_path, store, repository):
    config = listing(tmp_path, audit={"format": "mermaid", "git": "repo", "branch": "lineage"})
    assert publish(store, config, "audit").commit == git(repository, "rev-parse", "lineage")
    assert sorted(file.name for file in repository.iterdir()) == [".git", "README"]


def test_a_link_in_the_repository_is_not_followed(tmp_path, store, repository):
    (repository / "out").symlink_to(tmp_path)
    with pytest.raises(LineageError, match="behind a link"):
        publish(store, listing(tmp_path, audit={"format": "csv", "git": "repo", "path": "out/x"}), "audit")


def test_one_failing_export_does_not_stop_the_rest(tmp_path, store, repository, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unset = {"format": "csv", "git": "${NO_SUCH_REPOSITORY}"}
    listing(tmp_path, first=unset, second={"format": "csv", "git": "repo", "trace": "daily.total"})
    done = CliRunner().invoke(app, ["publish", "--store", "store.db", "--format", "json"])
    first, second = json.loads(done.stdout)["exports"]
    assert (done.exit_code, second["commit"]) == (2, git(repository, "rev-parse", "HEAD"))
    assert "NO_SUCH_REPOSITORY is not set" in first["error"]
    traced = CliRunner().invoke(app, ["export", "daily.total", "--store", "store.db", "--format", "csv"])
    assert traced.stdout_bytes == (repository / "lineage.csv").read_bytes()
    assert len(traced.stdout.splitlines()) == 4


@pytest.mark.integration
def test_the_asset_publishes_and_logs_no_token(tmp_path, store, monkeypatch):
    catalog, token = DataHub(), "tok-3f9a77c1e2"
    catalog.authorization, catalog.faults[1] = f"Bearer {token}", (500, {"sent": token})
    with serving(catalog) as url, dg.instance_for_test() as instance:
        entry = {"format": "datahub", "url": url, "token": "${CATALOG}", "schedule": "0 4 * * *"}
        file = listing(tmp_path, hub=entry).file
        defs = with_lineage(dg.Definitions(), config=file, store=str(tmp_path / "store.db"))
        assert defs.resolve_schedule_def("lineage_export_hub").cron_schedule == "0 4 * * *"
        monkeypatch.setenv("CATALOG", token)
        job = defs.resolve_job_def("lineage_export_hub_job")
        failed, *runs = [job.execute_in_process(instance=instance, raise_on_error=False) for _ in range(3)]
        logged = repr([instance.all_logs(run.run_id) for run in (failed, *runs)])
    assert not failed.success and "answered 500" in logged and token not in logged
    made = [run.get_asset_materialization_events()[0].materialization for run in runs]
    assert [one.metadata["changed"].value for one in made] == [True, False]
    assert len(catalog.links()) == 8
