import csv
import gzip
import io
import json
import subprocess

import pytest
from typer.testing import CliRunner

from lineage_assets.cli.main import app

FILES = {
    "raw.sql": "create table raw.orders (id int, amount int, fee int);",
    "stg.sql": "create view stg as select id, amount, fee from raw.orders;",
    "mart.sql": "create table mart as select sum(amount) as total from stg;",
}


def write(folder, old="", new=""):
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new) if name == "stg.sql" else text)
    return str(folder)


def run(base, head, *options):
    return CliRunner().invoke(
        app, ["check", "--base", base, "--head", head, *options], catch_exceptions=False
    )


@pytest.mark.parametrize(
    ("old", "new", "verdict", "codes"),
    [
        ("select", "-- why\nSELECT", "safe", (0, 0)),
        ("amount", "amount * 2 as amount", "changes", (0, 1)),
        ("amount", "amount as value", "breaks", (1, 1)),
        ("amount", "amount (((", "unknown", (3, 3)),
    ],
)
def test_verdicts_and_exit_codes(tmp_path, old, new, verdict, codes):
    sides = write(tmp_path / "base"), write(tmp_path / "head", old, new)
    done, strict = run(*sides, "--format", "json"), run(*sides, "--fail-on", "changes", "--format", "csv")
    assert json.loads(done.stdout)["verdict"] == verdict
    assert (done.exit_code, strict.exit_code) == codes
    assert {row["verdict"] for row in csv.DictReader(io.StringIO(strict.stdout))} == {verdict} - {"safe"}


def test_a_git_revision_against_the_working_folder(tmp_path, lineage):
    write(tmp_path)
    for args in ("init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"):
        subprocess.run(["git", *args.split()], cwd=tmp_path, check=True)
    write(tmp_path, "amount", "amount as value")
    done = lineage("check", "--base", "HEAD", "--format", "markdown")
    assert done.returncode == 1
    assert "| breaks | `stg.value` | 1 dataset |  | renamed from amount |" in done.stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == [".git", *sorted(FILES)]


def test_a_side_that_is_not_there(tmp_path, lineage):
    done = lineage("check", "--base", "nowhere", "--head", write(tmp_path / "head"))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: --base:")


@pytest.mark.parametrize("project", ["jaffle_databricks", "nba_duckdb"])
@pytest.mark.parametrize("with_catalog", [True, False])
def test_a_real_project_built_in_another_schema_is_safe(shared_data, tmp_path, project, with_catalog):
    base = shared_data / "dbt" / project
    manifest = json.loads(gzip.decompress((base / "manifest.json.gz").read_bytes()))
    nodes = [node for node in manifest["nodes"].values() if node.get("relation_name")]
    moves = {}
    for node in nodes:
        old = node["relation_name"]
        database, schema, table = old.split(".")
        node["schema"] = f"ci_{node['schema']}"
        moves[old] = node["relation_name"] = f"{database}.{schema[0]}ci_{schema[1:]}.{table}"
    for node in manifest["nodes"].values():
        for old, new in moves.items() if node.get("compiled_code") else ():
            node["compiled_code"] = node["compiled_code"].replace(old, new)
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    if with_catalog:
        (tmp_path / "catalog.json.gz").write_bytes((base / "catalog.json.gz").read_bytes())
    assert json.loads(run(str(base), str(tmp_path), "--format", "json").stdout)["changes"] == []
