"""Questions whose answer depends on what the connector reports besides SQL."""

import hashlib

import pytest

from lineage_assets.analysis.check import check
from lineage_assets.analysis.impact import impact
from lineage_assets.analysis.naming import find_name
from lineage_assets.model.errors import LineageError
from lineage_assets.model.memory_graph import MemoryGraph
from tests.connectors.dbt.manifests import model, node, read, write

ROWS = "code,zone\r\nBS,Bristol\r\n"


def project(folder, checksum=None, columns=None):
    checksum = checksum or {"name": "sha256", "checksum": hashlib.sha256(ROWS.strip().encode()).hexdigest()}
    seed = node("seed", "zones", original_file_path="zones.csv", checksum=checksum)
    mart = model("mart", 'select zone from "db"."main"."zones"', [seed], original_file_path="mart.sql")
    for name in ("target", "prod"):
        write(folder / name, seed, mart, columns=columns)
    (folder / "dbt_project.yml").write_text("name: shop")
    (folder / "mart.sql").write_text(mart["raw_code"])
    (folder / "zones.csv").write_bytes(ROWS.encode())
    return folder


def verdict(base, head):
    return check(*(MemoryGraph.of(read(side, for_check=True)) for side in (base, head))).verdict


@pytest.mark.parametrize("columns", [None, {"zones": "code zone"}])
@pytest.mark.parametrize("inside", [True, False])
@pytest.mark.parametrize(
    ("rows", "expected"),
    [(ROWS, "safe"), (ROWS.replace("Bristol", "Bath"), "changes"), ("code\r\nBS\r\n", "breaks")],
)
def test_a_seed_against_older_artifacts(tmp_path, columns, inside, rows, expected):
    head = project(tmp_path / "shop", columns=columns)
    base = head / "prod" if inside else (head / "prod").rename(tmp_path / "prod")
    (head / "zones.csv").write_bytes(rows.encode())
    assert verdict(base, head) == expected


def test_a_seed_that_dbt_did_not_checksum_is_not_called_safe(tmp_path):
    head = project(tmp_path, checksum={"name": "path", "checksum": "zones.csv"})
    assert verdict(head / "prod", head / "target") == "changes"
    assert verdict(head, head) == "safe"


@pytest.mark.parametrize("name", ["step", "Step.id", "model.shop.step"])
def test_naming_an_ephemeral_model_says_where_it_went(tmp_path, name):
    step = model("step", "select 1 as id", config={"materialized": "ephemeral"})
    mart = model("mart", "with __dbt__cte__step as (select 1 as id) select id from __dbt__cte__step", [step])
    with pytest.raises(LineageError, match=r"(?s)ephemeral dbt model.*db\.main\.mart"):
        find_name(MemoryGraph.of(read(write(tmp_path, step, mart))), name)


def incremental(folder, stage="1 as id, 2 as loaded, 3 as seen", newer="loaded", select="id"):
    stg = model("stg", f"select {stage}")
    sql = f'select {select} from "db"."main"."stg"'
    branch = f"where {newer} > (select max(seen) from {{{{ this }}}})"
    raw = f"{sql} {{% if is_incremental() %}} {branch} {{% endif %}}"
    return write(folder, stg, model("facts", sql, [stg], raw=raw, config={"materialized": "incremental"}))


@pytest.mark.parametrize(
    ("select", "edit", "expected"),
    [
        ("id", {"stage": "1 as id, 3 as seen"}, "breaks"),
        ("*", {"stage": "1 as id, 3 as seen"}, "breaks"),
        ("id", {"stage": "1 as id, 2 as loaded"}, "safe"),
        ("id", {"stage": "1 as id, 3 as seen", "newer": "seen"}, "changes"),
        ("id", {"stage": "1 as id, 2 as loaded, 3 as seen, 4 as more"}, "safe"),
    ],
)
def test_a_column_that_only_the_uncompiled_incremental_branch_names(tmp_path, select, edit, expected):
    sides = incremental(tmp_path / "a", select=select), incremental(tmp_path / "b", select=select, **edit)
    assert verdict(*sides) == expected


def test_impact_sees_the_uncompiled_incremental_branch(tmp_path):
    graph = MemoryGraph.of(read(incremental(tmp_path)))
    [item] = impact(graph, find_name(graph, "stg.loaded")).affected
    assert (str(item.ref), item.effect) == ("db.main.facts", "fails")
