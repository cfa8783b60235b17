import socket

import pytest

from lineage_assets.connectors.git.history import file_histories
from lineage_assets.sync.harvest import harvest
from lineage_assets.sync.sources import fingerprint
from tests.sync.estates import Company, commit
from tests.sync.folders import git


def view(column):
    return {"sql/v.sql": f"create view v as select {column} as x from t"}


@pytest.fixture
def remote(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    commit(tmp_path / "remote", {**view("a"), ".github/CODEOWNERS": "/sql/ @acme/data"})
    return tmp_path / "remote"


def listing(tmp_path, keys):
    text = f"sources: [{{name: s, kind: sql, path: sql, {keys}}}]"
    return Company(tmp_path / "project", tmp_path / "store.db").write({"lineage.yaml": text})


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_repository_is_read_at_any_revision(tmp_path, remote, scheme):
    first = git(remote, "rev-parse", "HEAD")
    git(remote, "tag", "-a", "v1", "-m", "v1")
    git(remote, "update-ref", "refs/pull/1/head", first)
    commit(remote, view("b"))
    git(remote, "switch", "-qc", "next")
    commit(remote, view("c"))
    git(remote, "switch", "-q", "main")
    (remote / "sql/v.sql").write_text("not committed")
    wanted = {
        "": "b",
        "next": "c",
        "v1": "a",
        "main": "b",
        first[:9]: "a",
        "next~1": "b",
        "refs/pull/1/head": "a",
    }
    for revision, column in wanted.items():
        company = listing(tmp_path, f'git: "{scheme}{remote}", revision: "{revision}"')
        assert company.scan()["sql:s"].error is None
        assert company.edges() == {f"t.{column} -> v.x"}
    assert company.definitions()[0].file == "sql/v.sql"
    error = listing(tmp_path, f'git: "{scheme}{remote}", revision: nope').scan()["sql:s"].error
    assert "nope" in error
    assert company.edges() == {"t.a -> v.x"}
    assert (remote / "sql/v.sql").read_text() == "not committed"


def test_a_new_commit_is_noticed_and_only_what_it_changed_is_parsed(tmp_path, remote):
    commit(remote, {"sql/gone/w.sql": "create view w as select 1 as y", "sql/same.sql": "select 1"})
    company = listing(tmp_path, f'git: "file://{remote}"')
    company.scan()
    before = fingerprint(company.config, company.config.sources[0])
    assert fingerprint(company.config, company.config.sources[0]) == before
    git(remote, "rm", "-qr", "sql/gone")
    last = commit(remote, view("b"), date="2026-02-03T04:05:06Z")
    assert fingerprint(company.config, company.config.sources[0]) != before
    result = company.scan()["sql:s"]
    assert (result.parsed, result.retired) == (("v.sql",), ("gone/w.sql",))
    assert company.datasets()["v"].owners == ("@acme/data",)
    assert company.datasets()["t"].owners == ()
    assert dict(company.datasets()["v"].properties) == {
        "code_owners": "@acme/data",
        "last_commit": last,
        "last_changed": "2026-02-03T04:05:06Z",
        "last_changed_by": "first@example.com",
        "likely_owner": "first@example.com",
        "owners_from": "CODEOWNERS",
    }


def test_no_hook_filter_or_monitor_runs(tmp_path, remote):
    commit(remote, {".gitattributes": "*.sql filter=mark diff=mark"})
    script = remote / ".git/hooks/post-checkout"
    script.parent.mkdir(exist_ok=True)
    script.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    script.chmod(0o755)
    for key in ("filter.mark.smudge", "filter.mark.clean", "diff.mark.textconv", "core.fsmonitor"):
        git(remote, "config", key, str(script))
    git(remote, "config", "filter.mark.required", "true")
    (remote / "sql/v.sql").write_text(view("b")["sql/v.sql"])
    assert listing(tmp_path, f'git: "{remote}"').scan()["sql:s"].parsed == ("v.sql",)
    own = Company(remote, tmp_path / "own.db").write(
        {"lineage.yaml": "sources: [{name: s, kind: sql, path: sql}]"}
    )
    own.scan()
    assert "last_commit" in dict(own.datasets()["v"].properties)
    assert harvest("HEAD", within=remote).lineage.definitions[0].edges[0].source.column == "a"
    assert not (tmp_path / "ran").exists()


def test_a_link_is_followed_only_inside_the_repository(tmp_path, remote):
    (tmp_path / "outside.sql").write_text("create table outside (x int)")
    (remote / "sql/out.sql").symlink_to(tmp_path / "outside.sql")
    (remote / "sql/in.sql").symlink_to("../shared.sql")
    commit(remote, {"shared.sql": "create table shared (x int)"})
    company = listing(tmp_path, f'git: "{remote}"')
    for _ in range(2):
        assert company.scan()["sql:s"].warnings == (
            "sql/out.sql was not read: it is a link out of the repository",
        )
    assert set(company.datasets()) == {"shared", "t", "v"}


def test_a_token_reaches_no_message_and_no_file(tmp_path, remote, monkeypatch):
    monkeypatch.setenv("GIT_LOGIN", "hunter2")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://${{GIT_LOGIN}}@127.0.0.1:{closed.getsockname()[1]}/a.git"
        error = listing(tmp_path, f'git: "{url}"').scan()["sql:s"].error
    assert error.startswith("cannot fetch HEAD of http://127.0.0.1")
    assert "hunter2" not in error
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


def test_the_likely_owner_survives_a_move_and_is_no_bot_or_sweeper(tmp_path):
    repository = tmp_path / "repository"
    commit(repository, {"a.sql": "1"}, "founder", "2019-01-01T00:00:00Z")
    commit(repository, {"a.sql": "2"}, "founder", "2019-02-01T00:00:00Z")
    commit(repository, {"a.sql": "3", "tie.sql": "x"}, "keeper", "2026-01-01T00:00:00Z")
    commit(repository, {"tie.sql": "y"}, "other", "2026-01-02T00:00:00Z")
    git(repository, "mv", "a.sql", "é b.sql")
    commit(repository, {}, "mover", "2026-01-03T00:00:00Z")
    commit(
        repository,
        {"é b.sql": "4", **{f"{n}.sql": f"n{n}" for n in range(40)}},
        "sweeper",
        "2026-01-04T00:00:00Z",
    )
    last = commit(repository, {"é b.sql": "5", "a.sql": "new"}, "renovate", "2026-01-05T00:00:00Z")
    found = file_histories(repository, last, ".")
    assert (found["é b.sql"].likely_owner, found["é b.sql"].last.commit) == ("keeper@example.com", last)
    assert found["tie.sql"].likely_owner is None
    assert found["a.sql"].likely_owner is None


def test_a_shallow_clone_does_not_credit_its_oldest_commit(tmp_path, remote):
    commit(remote, {"other.txt": "x"}, "second")
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{remote}", "shallow")
    assert file_histories(tmp_path / "shallow", "HEAD", ".") == {}
