"""Finding and loading a project's files, as they are really saved."""

import gzip
import json
import os

import pytest

from lineage_assets.connectors.dbt import DbtSource, artifacts, is_dbt
from lineage_assets.model.errors import LineageError
from tests.connectors.dbt.manifests import dataset, definition, model, node, plan, read, write

ONE = model("one", "select 1 as a")
PROFILES = """
shop:
  target: dev
  outputs:
    dev: {type: postgres, host: laptop, dbname: scratch, password: hunter2}
    prod:
      type: postgres
      host: "{{ env_var('SHOP_HOST', 'warehouse') }}"
      port: "{{ env_var('SHOP_PORT', 6543) | as_number }}"
      dbname: db
      password: hunter2
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "dbt_project.yml").write_text("name: shop\nprofile: shop\n")
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "one.sql").write_text("\n\nselect 1 as a\n")
    write(tmp_path / "target", ONE, columns={"one": "A"})
    return tmp_path


@pytest.mark.parametrize("part", ["", "target", "target/manifest.json", "target/catalog.json"])
def test_every_way_to_name_a_project_is_one_source(project, part):
    assert is_dbt(project / part)
    assert DbtSource(project / part).name == f"dbt:{project}"
    assert [(column.name, column.line) for column in read(project / part).definitions[0].columns] == [
        ("A", 3)
    ]


def test_other_manifests_and_folders_are_not_dbt(tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    assert not is_dbt(tmp_path) and not is_dbt(tmp_path / "manifest.json")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("manifest.json.gz", lambda text: gzip.compress(text.encode())),
        ("manifest.json", lambda text: text.encode("utf-8-sig")),
        ("manifest.json", lambda text: text.encode("utf-16")),
        ("prod.json", lambda text: json.dumps(json.loads(text), indent=2).replace("\n", "\r\n").encode()),
    ],
)
def test_a_manifest_reads_the_same_however_it_is_saved(tmp_path, name, save):
    clean = write(tmp_path / "clean", ONE)
    (tmp_path / name).write_bytes(save((clean / "manifest.json").read_text()))
    assert is_dbt(tmp_path / name)
    assert read(tmp_path / name) == read(clean)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"nodes": {\n"a"', "not valid JSON .line 2"),
        (b"[]", "no JSON object"),
        (b'{"nodes": [1]}', "not a dbt manifest"),
        (b"[" * 100_000, "nested too deeply"),
        (gzip.compress(b"{}" * 99)[:20], "cannot read"),
        (gzip.compress(b" " * 2_000_000), "more than 1 GiB"),
    ],
    ids=range(6),
)
def test_a_damaged_manifest_is_named(tmp_path, monkeypatch, data, message):
    monkeypatch.setattr(artifacts, "MAX_BYTES", 1_000_000)
    (tmp_path / "manifest.json").write_bytes(data)
    with pytest.raises(LineageError, match=f"manifest.json.*{message}|{message}.*manifest.json"):
        plan(tmp_path)


def test_a_damaged_catalog_costs_only_its_columns(project):
    (project / "target" / "catalog.json").write_text("{")
    assert "catalog.json" in plan(project).warnings[0]
    assert dataset(read(project), "one").fields[0].name == "a"


def test_with_no_compiled_sql_the_message_says_what_to_run(project):
    write(project / "target", node("model", "one", raw_code="select 1 as a"))
    with pytest.raises(LineageError, match=r"no compiled SQL.*`dbt compile`.*--compile"):
        plan(project)
    (project / "target" / "manifest.json").unlink()
    with pytest.raises(LineageError, match=r"no manifest\.json.*`dbt compile`"):
        plan(project)


def test_sql_from_an_earlier_command_counts_until_its_model_is_edited(project):
    write(project / "target", node("model", "one", raw_code="select 1 as a"))
    compiled = project / "target/compiled/shop/models/one.sql"
    compiled.parent.mkdir(parents=True)
    compiled.write_text("select 1 as a")
    assert not read(project).gaps
    os.utime(compiled, (1, 1))
    with pytest.raises(LineageError, match="no compiled SQL"):
        plan(project)


def test_a_model_edited_since_it_was_compiled_is_a_gap(project):
    (project / "models" / "one.sql").write_text("select 2 as a")
    assert "model.shop.one changed" in plan(project).warnings[0]
    assert "dbt compile" in definition(read(project), "one").gaps[0].message
    assert not read(project / "target").gaps


def test_so_is_a_model_whose_macro_was_edited(project):
    macro = {
        "unique_id": "macro.shop.m",
        "package_name": "shop",
        "original_file_path": "m.sql",
        "macro_sql": "1",
    }
    write(
        project / "target", ONE | {"depends_on": {"macros": ["macro.shop.m"]}}, macros={"macro.shop.m": macro}
    )
    (project / "m.sql").write_text("1")
    assert not read(project).gaps
    (project / "m.sql").write_text("2")
    assert read(project).gaps


def test_renamed_artifacts_find_each_other(tmp_path):
    write(tmp_path, ONE, columns={"one": "A"})
    files = [
        (tmp_path / name).rename(tmp_path / f"prod_{name}") for name in ("manifest.json", "catalog.json")
    ]
    assert len({DbtSource(file).name for file in files}) == 1
    assert [dataset(read(file), "one").fields[0].name for file in files] == ["A", "A"]


def test_the_namespace_is_that_of_the_target_that_holds_the_database(project, monkeypatch):
    (project / "profiles.yml").write_text(PROFILES)
    lineage = read(project)
    assert lineage.datasets[0].ref.namespace == "postgres://warehouse:6543"
    assert "hunter2" not in repr(lineage) + repr(plan(project))
    monkeypatch.setenv("SHOP_HOST", "other")
    assert read(project).datasets[0].ref.namespace == "postgres://other:6543"
    assert read(project, namespace="mine").datasets[0].ref.namespace == "mine"


@pytest.mark.parametrize(
    "text",
    [
        PROFILES.replace("SHOP_HOST", "DBT_ENV_SECRET_HOST"),
        PROFILES.replace("dbname: db", "dbname: other"),
        PROFILES.replace("password: hunter2}", "password: 'hunter2}"),
    ],
)
def test_a_profile_that_cannot_tell_gives_a_warning_and_no_secret(project, monkeypatch, text):
    monkeypatch.setenv("DBT_ENV_SECRET_HOST", "hunter2")
    (project / "profiles.yml").write_text(text)
    [warning] = plan(project).warnings
    assert "--namespace" in warning and "hunter2" not in warning
    assert read(project).datasets[0].ref.namespace is None
