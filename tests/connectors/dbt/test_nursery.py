"""The demo's project, built by the real dbt and then scanned."""

import os
import subprocess
from collections import Counter
from datetime import timedelta

import duckdb
import pytest

from lineage_assets.model.errors import LineageError
from tests.connectors.dbt.manifests import dataset, definition, plan, read, sources
from tests.connectors.dbt.nursery import copy_project, load_raw


def dbt(project, *command):
    env = {**os.environ, "DBT_LOG_FORMAT_FILE": "json"}
    return subprocess.run(
        ["dbt", *command], cwd=project, env=env, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = copy_project(tmp_path_factory.mktemp("dbt") / "nursery")
    load_raw(project / "nursery.duckdb")
    done = dbt(project, "build")
    assert done.returncode == 0, done.stdout
    return project


def test_every_model_has_the_columns_that_duckdb_gave_it(built):
    lineage = read(built)
    assert not lineage.gaps and not plan(built).warnings
    with duckdb.connect(str(built / "nursery.duckdb"), read_only=True) as connection:
        for found in (item for item in lineage.definitions if not item.job.startswith("exposure")):
            real = [row[0] for row in connection.execute(f"describe {found.dataset.name}").fetchall()]
            assert [column.name for column in found.columns] == real
            assert found.dataset.namespace == f"duckdb://{built}/nursery.duckdb"


def test_the_lineage_that_the_demo_shows(built):
    lineage = read(built)
    totals = {f"int_order_totals.{name}" for name in ("gross_revenue", "discounts", "refunds")}
    assert sources(definition(lineage, "fct_orders"), "net_revenue") == totals
    assert sources(definition(lineage, "int_order_totals"), "refunds") == {"stg_refunds.amount"}
    finance, sales = (
        sources(definition(lineage, f"{team}_daily_revenue"), None) for team in ("finance", "sales")
    )
    assert finance ^ sales == {"fct_orders.status"}
    assert dataset(lineage, "fct_orders").owners == ("finance@nursery.example",)
    assert dataset(lineage, "orders").max_age == timedelta(days=2)


@pytest.mark.parametrize("name", ["fct_orders", "stg_orders", "product_prices", "int_order_totals"])
def test_each_columns_line_names_it(built, name):
    found = definition(read(built), name)
    lines = (built / found.file).read_text().split("\n")
    assert found.file.startswith("target/") == (name == "int_order_totals")
    assert any(column.name in lines[column.line - 1] for column in found.columns)


def test_the_log_and_the_results_tell_the_same(built, tmp_path):
    found = plan(built)
    assert Counter(run.outcome for run in found.runs) == {"success": 24}
    assert Counter(check.outcome for check in found.checks) == {"success": 35}
    (tmp_path / "dbt.log").write_bytes((built / "logs" / "dbt.log").read_bytes())
    logged = plan(tmp_path / "dbt.log")
    assert {(run.id, run.job) for run in logged.runs} == {(run.id, run.job) for run in found.runs}


@pytest.mark.integration
def test_failures_and_late_sources_are_reported(tmp_path):
    project = copy_project(tmp_path / "nursery")
    load_raw(project / "nursery.duckdb")
    with duckdb.connect(str(project / "nursery.duckdb")) as connection:
        connection.execute("alter table raw.deliveries drop column carrier")
        connection.execute("update raw.refunds set loaded_at = timestamp '2020-01-01'")
    dbt(project, "source", "freshness")
    dbt(project, "build")
    for _ in ("from the artifacts", "from the log alone"):
        found = plan(project)
        runs = {run.job: run for run in found.runs}
        assert "carrier" in runs["model.nursery.stg_deliveries"].error
        assert runs["model.nursery.int_delivery_times"].outcome == "skipped"
        late = [(check.name, check.dataset.name) for check in found.checks if check.outcome == "failure"]
        assert late == [("freshness", "nursery.raw.refunds")]
        for name in ("run_results.json", "sources.json"):
            (project / "target" / name).unlink(missing_ok=True)


@pytest.mark.integration
def test_compile_runs_dbt_and_leaves_no_target_folder(tmp_path):
    project = copy_project(tmp_path / "nursery")
    load_raw(project / "nursery.duckdb")
    lineage = read(project, compile=True)
    assert dataset(lineage, "orders").complete and not lineage.gaps
    assert not (project / "target").exists()
    (project / "models" / "odd.sql").write_text("select * from {{ ref('nothing') }}")
    with pytest.raises(LineageError, match=r"(?s)`dbt compile` failed.*nothing"):
        plan(project, compile=True)
