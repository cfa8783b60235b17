import shutil

import dagster as dg
import pytest

from lineage_assets import LineageError, with_lineage
from lineage_assets.orchestration.harvest.names import JOB, SCHEDULE
from lineage_assets.orchestration.sensor import drain
from lineage_assets.store.graph import open_graph
from tests.orchestration.harvest.ticks import evaluate, made, tick
from tests.sync.current.shop import NO_TAX, SOURCES


@pytest.fixture
def instance(tmp_path):
    (tmp_path / "home").mkdir()
    with dg.instance_for_test(temp_dir=str(tmp_path / "home")) as made:
        yield made


def load(shop, *assets):
    defs = with_lineage(dg.Definitions(assets=assets), store=shop.store, config=shop.file)
    dg.Definitions.validate_loadable(defs)
    return defs


def names_in(shop):
    with open_graph(shop.store) as graph:
        return {ref.name for ref in graph.names()}


def test_each_tick_harvests_what_changed_and_a_break_is_told_once(shop, instance):
    defs = load(shop)
    assert not (shop.folder / "store.db").exists()
    assert made(tick(defs, instance)) == ["marts", "tables"]
    assert tick(defs, instance) == "No change was seen."

    shop.write({"tables/orders.sql": NO_TAX})
    assert made(tick(defs, instance)) == ["tables"]
    assert (tick(defs, instance), shop.told) == ("No change was seen.", ["finance"])


def test_one_source_fails_alone_and_is_not_run_again_on_every_tick(shop, instance):
    defs = load(shop)
    shutil.rmtree(shop.folder / "tables")
    result = tick(defs, instance)
    assert (result.success, made(result)) == (False, ["marts"])
    assert "tables does not exist" in str(result.get_step_failure_events()[0].step_failure_data.error)
    assert "tried again: tables" in tick(defs, instance)


def test_the_same_work_is_not_asked_for_while_a_harvest_runs(shop, instance):
    defs = load(shop)
    instance.create_run_for_job(defs.resolve_job_def(JOB))
    assert evaluate(defs, instance).skip_message == "A harvest is under way."


def test_a_source_that_was_added_since_loading_is_harvested(shop, instance):
    defs = load(shop)
    tick(defs, instance)
    shop.write(
        {
            "lineage.yaml": SOURCES + "  - {name: new, kind: sql, path: new}",
            "new/a.sql": "CREATE TABLE a.b (c INT)",
        }
    )
    assert tick(defs, instance).success
    assert "a.b" in names_in(shop)


@pytest.mark.parametrize("job", [JOB, "__ASSET_JOB"])
def test_the_harvest_is_no_part_of_the_lineage(shop, instance, monkeypatch, job):
    monkeypatch.setenv("OPENLINEAGE_URL", shop.receiver.url)
    defs = with_lineage(load(shop), store=shop.store, config=shop.file)
    result = defs.get_repository_def().get_job(job).execute_in_process(instance=instance)
    drain(defs, instance)

    assert made(result) == ["marts", "tables"]
    assert names_in(shop) == {"raw.orders", "raw.other", "mart.totals"}
    assert "lineage_harvest" not in str(shop.receiver.events)


def test_an_asset_that_depends_on_an_external_one_reads_that_dataset(shop, instance):
    shop.write(
        {"lineage.yaml": SOURCES.replace("kind: sql,", "kind: sql, namespace: 'postgres://db:5432',")}
    ).refresh()

    @dg.asset(deps=[["external", "postgres", "mart", "totals"]])
    def report(): ...

    defs = load(shop, report)
    defs.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=instance, asset_selection=[report.key]
    )
    drain(defs, instance)
    with open_graph(shop.store) as graph:
        [read] = graph.dependencies(graph.find("report").values())
    assert read.source == ("mart.totals", "postgres://db:5432")


def test_the_schedule_scans_everything_at_the_time_in_the_file(shop):
    defs = load(shop.write({"lineage.yaml": SOURCES + "schedule: 30 4 * * 1"}))
    schedule = defs.resolve_schedule_def(SCHEDULE)
    assert (schedule.cron_schedule, schedule.job_name) == ("30 4 * * 1", JOB)
    assert len(defs.resolve_job_def(JOB).asset_layer.executable_asset_keys) == 2


def test_a_fault_in_the_file_fails_the_sensor_and_not_the_location(shop, instance):
    defs = load(shop.write({"lineage.yaml": "sources: 3"}), dg.AssetSpec("mine"))
    with pytest.raises(LineageError, match="must be a list"):
        evaluate(defs, instance)


def test_an_impossible_schedule_leaves_the_rest(shop, caplog):
    defs = load(shop.write({"lineage.yaml": SOURCES + "schedule: 99 4 * * 1"}))
    assert (list(defs.schedules), len(defs.jobs)) == ([], 1)
    assert "99 4" in caplog.text


def test_the_component_finds_the_file_from_the_projects_root(shop, monkeypatch):
    component = "type: lineage_assets.LineageComponent\nattributes:\n  config: lineage.yaml\n"
    shop.write({"harvested/__init__.py": "", "harvested/lineage/defs.yaml": component}).refresh()
    monkeypatch.syspath_prepend(shop.folder)
    defs = dg.ComponentTree.from_module(__import__("harvested"), shop.folder).build_defs()
    keys = {key.to_user_string() for key in defs.resolve_all_asset_keys()}
    assert {"lineage_harvest/tables", "external/raw/orders"} <= keys
