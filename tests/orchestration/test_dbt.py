"""Real dbt on DuckDB: one run of a project of awkward models, whose last command fails halfway."""

import shutil
from pathlib import Path

import dagster as dg
import duckdb
import pytest
from dagster_dbt import (
    DagsterDbtTranslator,
    DagsterDbtTranslatorSettings,
    DbtCliResource,
    DbtProject,
    dbt_assets,
)

from lineage_assets.model.definition import Basis
from lineage_assets.model.names import asset_ref, dbt_ref
from lineage_assets.orchestration import dbt_command
from lineage_assets.orchestration.dbt import dbt_tables
from tests.connectors.dbt.manifests import read, sources
from tests.orchestration.dbt_runs import run, write_project

RAW = """
create schema raw;
create table raw.orders as select 1 as id, 5 as amount, 'open' as status, date '2025-01-01' as changed;
create table raw.unlisted as select 1 as "Code";
create table raw.leads as select 1 as lead;
create table raw.calls as select 1 as call;
create table main.growing as select amount, changed from raw.orders;
"""
OWN = dg.TableColumnLineage({"amount": [dg.TableColumnDep(dg.AssetKey("elsewhere"), "x")]})


class Prefixed(DagsterDbtTranslator):
    def get_asset_key(self, props):
        return super().get_asset_key(props).with_prefix("wh")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).with_name("dbt_awkward"), tmp_path_factory.mktemp("dbt") / "shop")
    with duckdb.connect(str(folder / "db.duckdb")) as connection:
        connection.execute(RAW)
    write_project(folder, {"type": "duckdb", "path": "db.duckdb"}, {})
    return DbtProject(folder)


@pytest.fixture(scope="module")
def models(project):
    translator = Prefixed(DagsterDbtTranslatorSettings(enable_duplicate_source_asset_keys=True))

    @dbt_assets(manifest=project.manifest_path, project=project, dagster_dbt_translator=translator)
    def models(context, warehouse: DbtCliResource):
        first = warehouse.cli(["build", "--exclude", "tag:late"], context=context, target_path=Path("mine"))
        for event in first.stream():
            if getattr(event, "output_name", None) == "wh__declared":
                event = event.with_metadata({**event.metadata, "dagster/column_lineage": OWN})
            yield event
        second = warehouse.cli(["run", "--select", "tag:late"], manifest=first.manifest)
        for event in second.stream_raw_events():
            yield from event.to_default_asset_events(first.manifest, translator, context)

    return models


@pytest.fixture(scope="module")
def ran(project, models):
    trace_node = dbt_command.trace_node

    def faulty(recipe, *args):
        if recipe.id == "model.shop.faulty":
            raise RuntimeError("a fault in lineage")
        return trace_node(recipe, *args)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dbt_command, "trace_node", faulty)
        return run(dg.Definitions(assets=[models], resources={"warehouse": DbtCliResource(project)}))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("child", {"twice": {"wh/staged.amount"}}),
        ("unaliased", {"status": {"wh/staged.status"}, "sum(amount)": {"wh/staged.amount"}}),
        ("pivoted", {"changed": {"wh/staged.changed"}, "open": {"wh/staged.amount", "wh/staged.status"}}),
        ("from_file", {"kind": {"wh/files/fees.kind"}, "fee": {"wh/files/fees.fee"}}),
        ("contacts", {"lead": {"wh/crm.lead"}, "call": {"wh/crm.call"}}),
        ("people_v2", {"zone": {"wh/zones.zone"}}),
        ("greeted", {"loud": {"wh/people_v2.zone"}}),
        ("packaged", {"padded": {"wh/zones.days"}}),
        ("late", {"amount": {"wh/staged.amount"}}),
        ("declared", {"amount": {"elsewhere.x"}}),
    ],
)
def test_columns_lead_to_the_translators_keys(ran, name, expected):
    assert ran.columns(name) == expected
    assert not ran.lineage(name).gaps


def test_columns_have_the_warehouses_spelling_and_types(ran, project):
    assert ran.schema("staged") == {
        "OrderId": "INTEGER",
        "amount": "INTEGER",
        "status": "VARCHAR",
        "changed": "DATE",
    }
    assert ran.schema("zones") == {"zone": "VARCHAR", "days": "INTEGER"}
    assert ran.columns("staged")["OrderId"] == {"wh/raw/orders.id"}
    lineage = ran.lineage("staged")
    own = lineage.datasets[0]
    assert own.ref == ("db.main.staged", f"duckdb://{project.project_dir}/db.duckdb")
    assert set(own.aliases) == {dbt_ref("model.shop.staged"), asset_ref(["wh", "staged"])}
    assert own.fields[0].description == "The order."
    assert (lineage.definitions[0].job, lineage.definitions[0].basis) == ("model.shop.staged", Basis.RUNTIME)


def test_a_table_named_without_ref_is_looked_up(ran):
    [found] = ran.lineage("loose").definitions
    assert (sources(found, "Code"), found.gaps) == ({"unlisted.Code"}, ())


def test_an_incremental_model_reads_its_own_table(ran):
    [found] = ran.lineage("growing").definitions
    assert (found.variant, sources(found, None)) == ("incremental", {"staged.changed", "growing.changed"})


def test_a_snapshot(ran):
    assert ran.columns("history")["status"] == {"wh/staged.status"}
    assert ran.columns("history")["dbt_scd_id"] == {"wh/staged.amount", "wh/staged.status"}
    assert not ran.lineage("history").gaps


def test_a_hook_that_updates_the_model(ran):
    _, hook = ran.lineage("hooked").definitions
    assert sources(hook, "n") == {"orders.amount"}


def test_a_python_model_is_traced(ran):
    [found] = ran.lineage("scored").definitions
    assert (found.gaps, sources(found, "amount")) == ((), {"staged.amount"})
    assert list(ran.schema("scored")) == ["amount"]


def test_a_fault_in_lineage_is_a_gap_on_that_model_alone(ran):
    [gap] = ran.lineage("faulty").gaps
    assert "a fault in lineage" in gap.message


def test_tests_arrive_as_checks(ran):
    [check] = ran.result.get_asset_check_evaluations()
    assert (check.check_name, check.passed) == ("unique_staged_OrderId", True)


def test_dbts_own_error_fails_the_step(ran):
    assert ran.error.cls_name == "DagsterDbtCliRuntimeError" and "nothing" in ran.error.message
    assert "broken" not in ran.metadata


def test_nothing_is_left_locked_or_wrapped(ran, project):
    duckdb.connect(str(project.project_dir / "db.duckdb")).close()
    assert DbtCliResource.cli.__code__.co_name == "cli"


def test_the_definitions_name_the_tables_as_the_run_does(ran, models):
    tables = dbt_tables(models)
    assert tables[dg.AssetKey(["wh", "staged"])].ref == ran.lineage("staged").datasets[0].ref
    assert (tables[dg.AssetKey(["wh", "raw", "orders"])].ref,) == ran.lineage("staged").definitions[0].inputs
    assert dg.AssetKey(["wh", "crm"]) not in tables


@pytest.mark.parametrize("name", ["staged", "child", "growing", "history"])
def test_a_scan_gives_the_definition_that_the_run_gave(ran, project, name):
    [run_time] = ran.lineage(name).definitions
    [scanned] = [
        found for found in read(project.project_dir / "mine").definitions if found.job == run_time.job
    ]
    for part in ("dataset", "columns", "edges", "rows", "variant", "code", "file"):
        assert getattr(scanned, part) == getattr(run_time, part)
