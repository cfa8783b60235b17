"""The component, loaded from YAML in a project laid out as `dg` does, beside the dbt component."""

import os
import subprocess
from importlib import import_module

import dagster as dg
import pytest

from tests.orchestration.runs import deps_of, lineage_of

FILES = {
    "pyproject.toml": """
[project]
name = "shop_project"
version = "1"
[tool.dg]
directory_type = "project"
[tool.dg.project]
root_module = "shop_project"
""",
    "dbt/dbt_project.yml": "name: shop\nprofile: shop\n",
    "dbt/profiles.yml": "shop:\n  target: dev\n  outputs:\n    dev: {type: duckdb, path: WAREHOUSE}\n",
    "dbt/models/sources.yml": "sources:\n  - name: raw\n    tables: [{name: orders}]\n",
    "dbt/models/totals.sql": "select id, amount + tax as total from {{ source('raw', 'orders') }}",
    "rules/policy.yaml": "rules: [{name: owned, datasets: [revenue, totals], require: [owner]}]",
    "shop_project/__init__.py": "",
    "shop_project/defs/__init__.py": "",
    "shop_project/defs/lineage/defs.yaml": """
type: lineage_assets.LineageComponent
attributes:
  catch_up_hours: 2
  policy: rules/policy.yaml
  namespaces:
    duckdb://WAREHOUSE: duckdb://shop
""",
    "shop_project/defs/analytics/defs.yaml": """
type: dagster_dbt.DbtProjectComponent
attributes:
  project: "{{ context.project_root }}/dbt"
  translation:
    key: "warehouse/{{ node.name }}"
post_processing:
  assets:
    - attributes: {owners: ["team:analytics"]}
""",
    "shop_project/defs/reports.py": """
from lineage_assets import sql_asset

@sql_asset("SELECT 1 AS id, 2 AS amount, 3 AS tax", connection="WAREHOUSE", table="raw.orders",
           key=["warehouse", "orders"])
def orders(): ...

@sql_asset("SELECT sum(total) AS revenue FROM totals", connection="WAREHOUSE")
def revenue(): ...
""",
}


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text.replace("WAREHOUSE", str(tmp_path / "shop.duckdb")))
    return tmp_path


def test_it_covers_the_components_and_files_on_either_side_of_it(project, monkeypatch):
    monkeypatch.syspath_prepend(project)
    monkeypatch.setenv("DAGSTER_IS_DEV_CLI", "1")
    defs = dg.ComponentTree.from_module(import_module("shop_project.defs"), project).build_defs()
    result = defs.resolve_implicit_global_asset_job_def().execute_in_process()

    assert [sensor.name for sensor in defs.sensors] == ["openlineage_sensor"]
    assert deps_of(result, "warehouse/totals") == {
        "id": ["warehouse/orders.id"],
        "total": ["warehouse/orders.amount", "warehouse/orders.tax"],
    }
    assert deps_of(result, "revenue") == {"revenue": ["warehouse/totals.total"]}
    totals = lineage_of(result, "warehouse/totals").datasets[0]
    assert (totals.ref, totals.owners) == (("shop.main.totals", "duckdb://shop"), ("team:analytics",))
    assert lineage_of(result, "revenue").definitions[0].inputs == (totals.ref,)
    passed = {one.asset_key.path[-1]: one.passed for one in result.get_asset_check_evaluations()}
    assert (passed["totals"], passed["revenue"]) == (True, False)


@pytest.mark.integration
def test_dg_lists_it_and_checks_its_yaml(project):
    def dg_cli(*args):
        environment = {**os.environ, "PYTHONPATH": str(project)}
        return subprocess.run(["dg", *args], cwd=project, env=environment, capture_output=True, text=True)

    assert "lineage_assets.LineageComponent" in dg_cli("list", "components", "--json").stdout
    assert dg_cli("check", "yaml").returncode == 0
    file = project / "shop_project/defs/lineage/defs.yaml"
    file.write_text(file.read_text().replace("catch_up_hours", "catchup"))
    checked = dg_cli("check", "yaml")
    assert checked.returncode == 1
    assert "catchup" in checked.stdout
