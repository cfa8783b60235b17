"""The steps of a spread harvest, run in one process. tests/deployment runs them on Celery."""

import shutil

import dagster as dg
import pytest

from lineage_assets import with_lineage
from lineage_assets.orchestration.harvest import run
from lineage_assets.orchestration.harvest.names import JOB
from lineage_assets.orchestration.sensor import drain
from lineage_assets.sync.spread import shares
from tests.deployment.graphs import held
from tests.orchestration.harvest.ticks import made, tick
from tests.sync.current.shop import NO_TAX


@dg.executor
def elsewhere(_):
    raise AssertionError("execute_in_process never asks for it")


@pytest.fixture
def instance(tmp_path):
    with dg.instance_for_test(temp_dir=str(tmp_path)) as made:
        yield made


def load(shop, executor=elsewhere):
    return with_lineage(dg.Definitions(executor=executor), store=shop.store, config=shop.file)


def steps(result):
    return [event.step_key.rpartition("harvest_")[2] for event in result.get_step_success_events()]


@pytest.mark.parametrize("executor", [None, dg.multiprocess_executor.configured({"max_concurrent": 2})])
def test_on_one_machine_it_is_one_step_in_the_runs_own_process(shop, executor):
    job = load(shop, executor).resolve_job_def(JOB)
    assert (job.executor_def.name, len(list(job.graph.iterate_op_defs()))) == ("in_process", 1)


def test_a_small_harvest_has_no_shares_and_is_no_part_of_the_lineage(shop, instance, monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", shop.receiver.url)
    defs = load(shop)
    assert defs.resolve_job_def(JOB).executor_def.name == "elsewhere"
    result = tick(defs, instance)
    assert (steps(result), made(result)) == (["plan", "record"], ["marts", "tables"])
    drain(defs, instance)
    assert "lineage_harvest" not in str([shop.receiver.events, held(shop.store)])


def test_one_changed_source_is_shared_out_and_its_break_is_told_once(shop, instance, monkeypatch):
    shop.refresh()
    shop.write({"tables/orders.sql": NO_TAX})
    monkeypatch.setattr(shares, "WORTH_A_SHARE", len(NO_TAX) // 2)
    result = tick(load(shop), instance)
    assert steps(result) == ["plan", "parse[1_of_2]", "parse[2_of_2]", "record"]
    assert (made(result), shop.told) == (["tables"], ["finance"])
    [event] = result.get_asset_materialization_events()
    assert event.materialization.metadata["parsed"].value == 1


def test_neither_a_share_nor_a_source_that_fails_stops_the_others(shop, instance, monkeypatch):
    shutil.rmtree(shop.folder / "tables")
    monkeypatch.setattr(shares, "WORTH_A_SHARE", 30)
    monkeypatch.setattr(run, "parse_share", lambda *_: 1 / 0)
    result = tick(load(shop), instance)
    assert (result.success, len(steps(result)), made(result)) == (False, 3, ["marts"])


def test_a_lone_source_is_harvested(shop, instance):
    shop.write({"lineage.yaml": "sources: [{name: 1st-tables, kind: sql, path: tables}]"})
    assert made(tick(load(shop), instance)) == ["1st_tables"]


def test_the_component_finds_the_executor_beside_it(shop, monkeypatch):
    shop.write(
        {
            "spread_out/__init__.py": "",
            "spread_out/executor.py": "import dagster as dg\n"
            "defs = dg.Definitions(executor=dg.executor(name='elsewhere')(lambda _: None))",
            "spread_out/lineage/defs.yaml": "type: lineage_assets.LineageComponent\n"
            "attributes: {config: lineage.yaml}",
        }
    )
    monkeypatch.syspath_prepend(shop.folder)
    defs = dg.ComponentTree.from_module(__import__("spread_out"), shop.folder).build_defs()
    assert defs.resolve_job_def(JOB).executor_def.name == "elsewhere"
