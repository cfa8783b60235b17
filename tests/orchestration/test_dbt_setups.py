"""Other ways to run dbt: stock metadata, the component, another target, and PostgreSQL."""

import dagster as dg
import duckdb
import psycopg
import pytest
from dagster_dbt import DbtCliResource, dbt_assets

from lineage_assets.model.definition import Basis
from tests.connectors.dbt.manifests import model, sources, write
from tests.orchestration.dbt_runs import run, write_project

FILES = {
    "models/sources.yml": "sources: [{name: raw, schema: raw, tables: [{name: orders}]}]",
    "models/staged.sql": """{{ config(materialized='table') }}
select amount as "Amount", status from {{ source('raw', 'orders') }}""",
    "models/total.sql": """select status, sum("Amount") from {{ ref('staged') }} group by 1""",
}
RAW = "create schema raw; create table raw.orders as select 5 as amount, 'open' as status"
STAGED = {"Amount": {"raw/orders.amount"}, "status": {"raw/orders.status"}}


def on_duckdb(folder, output=None):
    with duckdb.connect(str(folder / "db.duckdb")) as connection:
        connection.execute(RAW)
    return write_project(folder, output or {"type": "duckdb", "path": "db.duckdb"}, FILES)


def run_body(manifest, body):
    @dbt_assets(manifest=manifest)
    def models(context, dbt: DbtCliResource):
        yield from body(lambda *args: dbt.cli(args, context=context))

    return run(dg.Definitions(assets=[models], resources={"dbt": DbtCliResource(manifest.parents[1])}))


@pytest.mark.integration
def test_stock_lineage_is_replaced_and_row_counts_stay(tmp_path):
    ran = run_body(
        on_duckdb(tmp_path), lambda dbt: dbt("run").stream().fetch_column_metadata().fetch_row_counts()
    )
    assert ran.columns("staged") == STAGED
    assert ran.columns("total")["sum(Amount)"] == {"staged.Amount"}
    assert [found.basis for found in ran.lineage("total").definitions] == [Basis.RUNTIME]
    assert ran.metadata["staged"]["dagster/row_count"].value == 1


@pytest.mark.integration
def test_the_component(tmp_path, monkeypatch):
    project, defs = tmp_path / "shop", tmp_path / "shop_code" / "defs"
    project.mkdir()
    (defs / "models").mkdir(parents=True)
    on_duckdb(project, {"type": "duckdb", "path": str(project / "db.duckdb")})
    (defs / "__init__.py").touch()
    (defs.parent / "__init__.py").touch()
    settings = f"type: dagster_dbt.DbtProjectComponent\nattributes: {{project: '{project}'}}"
    (defs / "models" / "defs.yaml").write_text(settings)
    (tmp_path / "dg.toml").write_text('directory_type = "project"\n[project]\nroot_module = "shop_code"\n')
    monkeypatch.syspath_prepend(tmp_path)
    ran = run(dg.load_from_defs_folder(path_within_project=tmp_path))
    assert ran.result.success
    assert ran.columns("staged") == STAGED


@pytest.mark.integration
def test_a_target_given_as_an_argument_names_the_tables(tmp_path):
    targets = {
        "dev": {"type": "duckdb", "path": "dev.duckdb"},
        "prod": {"type": "duckdb", "path": "db.duckdb"},
    }
    ran = run_body(on_duckdb(tmp_path, targets), lambda dbt: dbt("run", "--target=prod").stream())
    assert ran.lineage("staged").datasets[0].ref == ("db.main.staged", f"duckdb://{tmp_path}/db.duckdb")
    assert (ran.columns("staged"), ran.schema("staged")["Amount"]) == (STAGED, "INTEGER")


@pytest.mark.integration
def test_an_attached_database_is_read_and_let_go(tmp_path):
    duckdb.connect(str(tmp_path / "other.duckdb")).close()
    output = {"type": "duckdb", "path": "db.duckdb", "attach": [{"path": str(tmp_path / "other.duckdb")}]}

    def twice(dbt):
        yield from dbt("run", "--exclude", "total").stream()
        yield from dbt("run", "--exclude", "staged").stream()

    ran = run_body(on_duckdb(tmp_path, output), twice)
    assert ran.result.success
    assert ran.schema("total") == {"status": "VARCHAR", "sum(Amount)": "HUGEINT"}


@pytest.mark.integration
def test_postgres(tmp_path, postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(RAW + "; create table public.unlisted (code int)")
    database = url.rpartition("/")[2]
    output = {"type": "postgres", "host": "127.0.0.1", "port": postgres.port, "dbname": database}
    output |= {"user": "postgres", "password": "hunter2", "schema": "public"}
    settings = "{{ config(unique_key='status', strategy='check', check_cols='all') }}"
    snapshot = "{% snapshot NAME %}" + settings + "select COLUMNS from {{ ref('staged') }}{% endsnapshot %}"
    more = {
        "models/loose.sql": "select * from unlisted",
        "snapshots/plain.sql": snapshot.replace("NAME", "plain").replace("COLUMNS", "status"),
        "snapshots/woven.sql": snapshot.replace("NAME", "woven").replace("COLUMNS", "{{ 'sta' ~ 'tus' }}"),
    }
    ran = run_body(write_project(tmp_path, output, FILES | more), lambda dbt: dbt("build").stream())
    assert ran.result.success, ran.error
    assert ran.columns("staged") == STAGED
    assert ran.columns("total")["sum"] == {"staged.Amount"}
    assert ran.schema("total")["sum"] == "bigint"
    for name in ("plain", "woven"):
        assert ran.columns(name)["dbt_valid_from"] == {"staged.status"}
    assert sources(ran.lineage("loose").definitions[0], "code") == {"unlisted.code"}
    assert ran.lineage("total").datasets[0].ref == (
        f"{database}.public.total",
        f"postgres://127.0.0.1:{postgres.port}",
    )
    assert not any(ran.lineage(name).gaps for name in ran.metadata)
    assert "hunter2" not in repr(ran.metadata)


def test_a_body_that_runs_dbt_elsewhere_uses_the_manifests_sql(tmp_path):
    common = {
        "description": "",
        "tags": [],
        "meta": {},
        "checksum": {"checksum": "1"},
        "config": {"enabled": True},
    }
    first = model("first", "select 1 as a", **common)
    second = model("second", 'select a + 1 as b from "db"."main"."first"', [first], **common)
    ids = [first["unique_id"], second["unique_id"]]
    maps = {"child_map": {ids[0]: ids[1:], ids[1]: []}, "parent_map": {ids[0]: [], ids[1]: ids[:1]}}
    write(tmp_path, first, second, sources={}, metrics={}, exposures={}, **maps)

    @dbt_assets(manifest=tmp_path / "manifest.json")
    def models():
        yield from (dg.Output(None, name) for name in ("first", "second"))

    assert run(dg.Definitions(assets=[models])).columns("second") == {"b": {"first.a"}}
