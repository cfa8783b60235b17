import json

import pytest

from lineage_assets import LineageError, analyze_sql
from lineage_assets.connectors.exported.document import read_document
from lineage_assets.connectors.exported.options import ExportedOptions
from lineage_assets.model.catalog import MemoryCatalog
from lineage_assets.model.options import Setting
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import snapshot
from lineage_assets.sync.detection import detect
from tests.exports import sample
from tests.exports.sample import written

TEXT = written("json")
SAVED = {
    "as written": TEXT.encode(),
    "utf-16": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "bom": json.dumps(json.loads(TEXT), indent=4).encode("utf-8-sig"),
    "sorted": json.dumps(json.loads(TEXT), sort_keys=True, separators=(",", ":")).encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_it_is_read_back_unchanged(tmp_path, how):
    file = tmp_path / "graph.json"
    file.write_bytes(SAVED[how])
    assert [found.kind for found in detect(file)] == ["export"]
    (unit,) = ExportedOptions().source(Setting("export", tmp_path, file, (file,))).plan(MemoryCatalog()).units
    with open_store(tmp_path / "store.db", create=True) as store:
        sample.put(store, unit.read(()))
        with snapshot(store) as graph:
            assert written("json", graph) == TEXT


def test_the_json_of_one_script_is_read_too():
    sql = "create table t as select {'k': s.p.q} r, u.e from s, unnest(s.l) u(e); select a from t; oops ("
    found = analyze_sql(sql, dialect="duckdb").to_dict()
    assert read_document(json.loads(json.dumps(found)), "f").to_dict()["edges"] == found["edges"]


def test_an_export_beside_code_is_not_a_source(tmp_path):
    (tmp_path / "lineage.json").write_text(TEXT)
    assert "export" in [found.kind for found in detect(tmp_path)]
    (tmp_path / "model.sql").write_text("select 1")
    assert [found.kind for found in detect(tmp_path)] == ["sql"]


def test_a_password_in_an_edited_file_is_not_kept():
    document = json.loads(TEXT.replace("select 1", "create user u password 'hunter2'"))
    assert "hunter2" not in repr(read_document(document, "f"))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda d: d.update(format_version=2), "format version 2; upgrade"),
        (lambda d: d.pop("edges"), "is not the JSON"),
        (lambda d: d.update(gaps=3), "`gaps` is not a list"),
        (lambda d: d["edges"][1].pop("source"), r"`edges\[1\]` has no source"),
        (lambda d: d["edges"][1].update(definition=-1), r"`edges\[1\]` has no definition"),
        (lambda d: d["edges"][0].update(subtype="COPY"), r"`definitions\[\d\]`, at edges.\d.subtype"),
        (lambda d: d["datasets"].append(7), "does not have the shape"),
    ],
)
def test_a_fault_is_named_with_its_place(change, said):
    document = json.loads(TEXT)
    change(document)
    with pytest.raises(LineageError, match=said):
        read_document(document, "graph.json")
