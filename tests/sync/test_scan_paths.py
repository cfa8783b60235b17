import shutil

import pytest

from lineage_assets.model.errors import LineageError
from lineage_assets.store import upkeep
from lineage_assets.sync.paths import Options
from lineage_assets.sync.scan_paths import scan_paths
from tests.store.samples import ask, edges, ref
from tests.sync.folders import commit, put

VIEW = "create view v as select * from raw.t"


@pytest.fixture
def scan(location):
    return lambda *paths, **options: scan_paths(paths, Options(**options), location).sources


def test_paths_lend_each_other_schemas_in_any_order(tmp_path, store, scan):
    put(tmp_path, {"views/v.sql": VIEW, "tables/t.sql": "create table raw.t (a int)"})
    scan(tmp_path / "views", tmp_path / "tables")
    assert edges(store) == ["raw.t.a -> v.a"]
    assert len(ask(store, lambda graph: graph.versions(ref("v")))) == 1
    assert scan(tmp_path / "views")[0].parsed == ()
    put(tmp_path, {"tables/t.sql": "create table raw.t (b int)"})
    scan(tmp_path / "views", tmp_path / "tables")
    assert edges(store) == ["raw.t.b -> v.b"]


def test_a_bare_name_is_not_guessed_from_another_source(tmp_path, store, scan):
    put(tmp_path, {"a/t.sql": "create table raw.t (a int)", "b/v.sql": "create view v as select a from t"})
    scan(tmp_path / "a", tmp_path / "b")
    assert edges(store) == ["t.a -> v.a"]


def test_files_of_one_name_in_two_folders_are_two_jobs(tmp_path, store, scan):
    put(tmp_path, {f"{name}/load.sql": f"insert into t (x) select x from {name}" for name in "ab"})
    scan(tmp_path / "a", tmp_path / "b")
    assert edges(store) == ["a.x -> t.x", "b.x -> t.x"]


def test_a_file_that_stops_parsing_keeps_its_lineage_and_a_deleted_one_does_not(tmp_path, store, scan):
    scan(put(tmp_path, {"v.sql": "create view v as select a from t"}))
    (result,) = scan(put(tmp_path, {"v.sql": "create view v as select a from t where ("}))
    assert "v.sql:1" in result.warnings[0]
    assert edges(store) == ["t.a -> v.a"]
    assert ask(store, lambda graph: graph.gaps_in([ref("v")]))
    (tmp_path / "v.sql").unlink()
    assert scan(tmp_path)[0].retired == ("v.sql",)
    assert edges(store) == []


def test_scanning_a_folder_names_the_earlier_scans_of_its_parts(tmp_path, scan):
    scan(put(tmp_path, {"views/v.sql": VIEW}) / "views")
    assert "lineage store forget" in scan(tmp_path)[-1].warnings[0]


def test_a_version_notes_its_commit(tmp_path, store, scan):
    first = commit(tmp_path, {"v.sql": "create view v as select a from t"})
    scan(tmp_path)
    scan(put(tmp_path, {"v.sql": "create view v as select b from t"}))
    assert [v.commit for v in ask(store, lambda graph: graph.versions(ref("v")))] == [first, f"{first}-dirty"]


def test_a_dbt_project_inside_a_folder_is_found_and_retired_when_removed(tmp_path, store, scan, shared_data):
    shutil.copytree(shared_data / "dbt" / "jaffle_databricks", put(tmp_path, {"v.sql": VIEW}) / "dbt")
    assert [(one.source[:3], one.error) for one in scan(tmp_path)] == [("dbt", None), ("sql", None)]
    assert [one.parsed for one in scan(tmp_path, tmp_path / "dbt" / "manifest.json.gz")] == [(), ()]
    with store.read() as connection:
        assert upkeep.verify(connection) == []
    shutil.rmtree(tmp_path / "dbt")
    scan(tmp_path)
    assert ask(store, lambda graph: graph.names()) == [ref("raw.t"), ref("v")]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("missing", Options(), "does not exist"),
        ("docs", Options(), "nothing to scan"),
        ("docs/notes.png", Options(), "is not SQL"),
        (".", Options(dialect="klingon"), "unknown dialect"),
        (".", Options(namespace="postgres://me:hunter2@db"), "holds a password"),
    ],
)
def test_bad_input_creates_no_store(tmp_path, name, options, message):
    put(tmp_path, {"v.sql": VIEW, "docs/notes.png": ""})
    with pytest.raises(LineageError, match=message):
        scan_paths([tmp_path / name], options, str(tmp_path / "store.db"))
    assert not (tmp_path / "store.db").exists()
