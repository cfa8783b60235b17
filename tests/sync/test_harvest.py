import pytest

from lineage_assets.analysis.check import check
from lineage_assets.model.errors import LineageError
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.sync.harvest import harvest
from tests.store.samples import arrows
from tests.sync.folders import commit, git, put


@pytest.fixture
def repository(tmp_path):
    commit(
        tmp_path,
        {"sql/v.sql": "create view v as select a from t", "other/w.sql": "create view w as select a from t"},
    )
    return put(tmp_path, {"sql/v.sql": "create view v as select b from t"})


def test_a_revision_is_read_in_a_worktree_that_leaves_no_trace_and_runs_no_hook(repository):
    put(repository, {".git/hooks/post-checkout": f"#!/bin/sh\ntouch {repository}/ran\n"})
    (repository / ".git/hooks/post-checkout").chmod(0o755)
    (old,) = harvest("HEAD", within=repository / "sql").lineage.definitions
    (new,) = harvest(str(repository / "sql")).lineage.definitions
    assert (arrows([old]), arrows([new])) == (["t.a -> v.a"], ["t.b -> v.b"])
    assert (old.job, old.file) == (new.job, new.file) == ("v.sql", "sql/v.sql")
    assert len(git(repository, "worktree", "list").splitlines()) == 1
    assert git(repository, "status", "--porcelain") == "M sql/v.sql"


@pytest.mark.parametrize("revision", ["nowhere", "--help", ""])
def test_an_unknown_revision_is_explained(repository, revision):
    with pytest.raises(LineageError, match="neither a path nor a git revision"):
        harvest(revision, within=repository)


def test_an_empty_side_is_refused_rather_than_found_safe(tmp_path):
    with pytest.raises(LineageError, match="nothing to read"):
        harvest(str(tmp_path))


@pytest.mark.parametrize("statement", ["drop table t", "truncate table t"])
def test_a_statement_that_leaves_no_lineage_is_not_called_safe(tmp_path, statement):
    files = {"1.sql": "create table t (x int)", "view.sql": "create view v as select x from t"}
    sides = put(tmp_path / "base", files), put(tmp_path / "head", {**files, "2.sql": statement})
    assert check(*(MemoryGraph.of(harvest(str(side)).lineage) for side in sides)).verdict != "safe"
