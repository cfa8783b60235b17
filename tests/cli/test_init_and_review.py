import json

import pytest

from lineage_assets.sync.config import load_config
from lineage_assets.sync.discovery import config_text, discover
from lineage_assets.sync.sources import local_setting
from tests.sync.estates import write


def test_from_a_bare_repository_to_a_decision(lineage, tmp_path):
    write(
        tmp_path,
        {
            "legacy/procs/load.sql": "SET NOCOUNT ON\nGO\nselect amount into report from mart.fact_orders\n",
            "warehouse/orders.sql": "create table mart.fct_orders (id serial primary key, amount int)",
        },
    )
    assert "procs: sql in legacy/procs, which looks like tsql" in lineage("init").stdout
    refused = lineage("init")
    assert (refused.returncode, "--force" in refused.stderr) == (2, True)
    scanned = json.loads(lineage("scan", "--format", "json", cwd=tmp_path / "legacy").stdout)
    assert [one["source"].rpartition("/")[2] for one in scanned["sources"]] == ["procs", "warehouse"]
    listed = lineage("review", "--strict", "--format", "json")
    (item,) = json.loads(listed.stdout)["items"]
    assert (listed.returncode, item["choice"]) == (1, "mart.fct_orders")
    assert item["evidence"][1]["place"] == {"file": "legacy/procs/load.sql", "line": 3}
    assert "accepted as mart.fct_orders" in lineage("review", "accept", item["id"]).stdout
    assert "mart.fct_orders.amount" in lineage("trace", "report.amount").stdout
    (edge,) = json.loads(lineage("review", "--format", "json", "sample").stdout)["edges"]
    assert "Accuracy 100%: 1 of 1" in lineage("review", "accept", edge["id"]).stdout


def test_a_failed_source_gives_exit_code_2_and_the_rest_is_scanned(lineage, tmp_path):
    listed = "sources: [{name: gone, kind: dbt, path: a}, {name: here, kind: sql, path: a}]"
    write(tmp_path, {"lineage.yaml": listed, "a/t.sql": "create table t (x int)"})
    done = lineage("scan")
    assert (done.returncode, "sql:here: 1 parsed" in done.stdout) == (2, True)
    assert done.stderr.startswith("error: dbt:gone: ")
    assert lineage("scan", "--source", "here").returncode == 0


@pytest.mark.parametrize(
    ("files", "sources"),
    [
        ({}, []),
        ({"a.sql": "select 1", "b/c.sql": "select 1"}, [("sql", "sql", ".", None, None)]),
        (
            {
                "shop/dbt_project.yml": "name: shop",
                "shop/models/m.sql": "select 1",
                "x/shop/a.sql": "select 1",
            },
            [("shop", "dbt", "shop", None, None), ("shop_sql", "sql", "x/shop", None, None)],
        ),
        (
            {
                "[a].sql": "select 1\nGO",
                "ms/a.sql": "select 1\nGO",
                "no: ${x}/a.sql": "create table t (x varchar2(9))",
            },
            [
                ("sql", "sql", ".", ["./[[]a].sql", "./ms"], "tsql"),
                ("no_x", "sql", "no: $${x}", None, "oracle"),
            ],
        ),
    ],
)
def test_init_lists_each_file_once_in_a_file_that_loads(tmp_path, files, sources):
    write(tmp_path, files)
    drafts = discover(tmp_path)
    assert [
        tuple(map(draft.get, ("name", "kind", "path", "include", "dialect"))) for draft in drafts
    ] == sources
    (tmp_path / "lineage.yaml").write_text(config_text(tmp_path, drafts))
    config = load_config(tmp_path / "lineage.yaml")
    listed = [
        file for entry in config.sources for file in local_setting(config, entry, entry.section.read()).files
    ]
    assert sorted(listed) == sorted(tmp_path / name for name in files)
