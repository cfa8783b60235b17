"""Runs, tests and freshness. What today's dbt really writes is read in test_nursery.py."""

import json
from datetime import UTC, datetime

from lineage_assets.connectors.dbt import is_dbt
from lineage_assets.model.names import dbt_ref
from tests.connectors.dbt.manifests import metadata, model, node, plan, write

NOON = "2025-03-01T12:00:00Z"
ONE, TWO = model("one", "select 1 as a"), model("two", "select 1 as a")


def results(folder, which, *items):
    about = metadata("run-results", invocation_id="i", generated_at=NOON)
    found = [{"unique_id": key, "status": status, "message": "password=hunter2"} for key, status in items]
    (folder / "run_results.json").write_text(
        json.dumps({"metadata": about, "args": {"which": which}, "results": found})
    )
    return plan(folder)


def test_compiling_is_no_run(tmp_path):
    write(tmp_path, ONE)
    assert not results(tmp_path, "generate", ("model.shop.one", "success")).runs
    [run] = results(tmp_path, "run", ("model.shop.one", "error"), ("model.shop.gone", "error")).runs
    assert (run.outcome, run.error, run.at) == (
        "failure",
        "password=***",
        datetime(2025, 3, 1, 12, tzinfo=UTC),
    )


def test_an_old_relationships_test_is_about_its_own_model(tmp_path):
    about = {"kwargs": {"model": "{{ get_where_subquery(ref('two')) }}"}}
    write(
        tmp_path, ONE, TWO, node("test", "linked", parents=[ONE, TWO], test_metadata=about, column_name="a")
    )
    [check] = results(tmp_path, "test", ("test.shop.linked", "warn")).checks
    assert (check.name, check.dataset.name, check.column, check.outcome) == (
        "linked",
        "db.main.two",
        "a",
        "warning",
    )


def test_an_old_log_is_read_without_a_manifest(tmp_path):
    def line(level, name, status):
        node_info = {"unique_id": f"model.shop.{name}", "node_status": status}
        return json.dumps(
            {"invocation_id": "i", "level": level, "msg": "m", "ts": NOON, "node_info": node_info}
        )

    log = tmp_path / "nightly.log"
    lines = ["plain text", line("info", "one", "started"), line("error", "one", "error")]
    log.write_text("\n".join([*lines, line("debug", "two", "success"), line("info", "two", "success")[:-9]]))
    found = plan(log)
    assert is_dbt(log) and found.partial
    assert [(run.dataset, run.outcome) for run in found.runs] == [(dbt_ref("model.shop.one"), "failure")]


def test_damaged_results_do_not_stop_the_scan(tmp_path):
    (write(tmp_path, ONE) / "run_results.json").write_text('{"results": [1]}')
    found = plan(tmp_path)
    assert len(found.units) == 1 and "run_results.json" in found.warnings[0]
