"""`scan`, `export` and `store`, as a user runs them."""

import json
from io import StringIO

from lineage_assets.exports import contents, document
from lineage_assets.model.document import to_document
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.store.database import open_store
from tests.store.samples import job, report, run, table, write
from tests.sync.folders import put

FILES = {"sql/t.sql": "create table t (a int)", "sql/v.sql": "create view v as select * from t"}


def test_scan_from_two_working_directories_and_export(lineage, tmp_path):
    put(tmp_path, {**FILES, "pyproject.toml": ""})
    first = lineage("scan", "sql", "missing")
    assert (first.returncode, first.stderr) == (2, "error: missing does not exist\n")
    assert "2 parsed, 0 unchanged, 0 retired" in first.stdout
    again = lineage("scan", "--format", "json", cwd=tmp_path / "sql", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert [(one["units"], one["parsed"]) for one in json.loads(again.stdout)["sources"]] == [(2, 0)]
    assert "sqlalchemy" in again.stderr and "dagster" not in again.stderr
    assert lineage("export", "--format", "json", "-o", "out/graph.json").returncode == 0
    (edge,) = json.loads((tmp_path / "out" / "graph.json").read_text())["edges"]
    assert (edge["source"]["dataset"], edge["target"]["column"], edge["place"]["file"]) == (
        "t",
        "a",
        "sql/v.sql",
    )
    assert json.loads(lineage("export", "--at", "2020-01-01").stdout)["edges"] == []


def test_export_creates_no_store(lineage, tmp_path):
    done = lineage("export")
    assert (done.returncode, done.stdout, list(tmp_path.iterdir())) == (2, "", [])
    assert "lineage scan" in done.stderr


def test_the_streamed_export_equals_the_whole_document(monkeypatch):
    monkeypatch.setattr(contents, "PAGE", 1)
    said = [job(name, {"x": "s:a"}) for name in (None, "t", "u")]
    graph, out = MemoryGraph.of(report(1, *said).lineage), StringIO()
    document.write_document(graph, out)
    streamed = json.loads(out.getvalue())
    whole = to_document(list(graph.definitions()), graph.datasets(graph.names()).values(), ())
    assert sorted(streamed.pop("datasets"), key=str) == sorted(whole.pop("datasets"), key=str)
    assert streamed == whole


def test_looking_after_a_store(lineage, tmp_path):
    with open_store(tmp_path / "store.db", create=True) as store:
        write(store, *(report(when, job("t", {"x": "s:a"}), run("t", when)) for when in range(3)))
        write(store, report(4, job("t", {"x": "s:b"}), table("s@pg://db"), source="other"))

    def store_command(*arguments):
        return json.loads(lineage("store", *arguments, "--store", "store.db", "--format", "json").stdout)

    assert store_command("prune", "--before", "2026-06-01")["runs"] == 2
    assert store_command("disagreements")["disagreements"][0]["believed"]["source"] == "other"
    assert store_command("aliases")["datasets"][0]["aliases"] == [{"name": "s", "namespace": None}]
    assert store_command("alias", "s", "--apart")["dataset"] == {"name": "s", "namespace": None}
    assert store_command("alias", "s", "--to", "pg://db::s")["dataset"]["namespace"] == "pg://db"
    assert store_command("forget", "other")["retired"] == 1
    assert [source["name"] for source in store_command("info")["sources"]] == ["decisions", "source"]
    assert store_command("verify")["faults"] == []
