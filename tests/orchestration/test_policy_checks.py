import dagster as dg
import duckdb
import pytest

from lineage_assets import sql_asset, with_lineage

pytestmark = pytest.mark.integration

POLICY = "rules:\n  - {name: clean, datasets: [report], forbid: [pii]}"


def run(folder, query, policy=POLICY, check=None):
    """No sensor runs, so all that the check knows comes from the event log."""
    database = str(folder / "db.duckdb")
    with duckdb.connect(database) as connection:
        connection.execute("create table people as select 1 as id, 'a@example.com' as email")
    (folder / "lineage.yaml").write_text("sources: []\ntags: {pii: people.email}")
    (folder / "lineage-policy.yaml").write_text(policy)

    def asset(name, sql):
        (folder / f"{name}.sql").write_text(sql)
        return sql_asset(folder / f"{name}.sql", connection=database, table=name, name=name)(lambda: None)

    defs = with_lineage(
        dg.Definitions([asset("report", query), asset("after", "select * from report")]),
        store=folder / "store.db",
        check=check,
        policy=folder / "lineage-policy.yaml",
    )
    result = defs.resolve_implicit_global_asset_job_def().execute_in_process(raise_on_error=False)
    checks = [one for one in result.get_asset_check_evaluations() if one.check_name == "lineage_policy"]
    built = {event.asset_key.path[-1] for event in result.get_asset_materialization_events()}
    return {one.asset_key.path[-1]: one for one in checks}, built


def test_the_run_that_first_leaks_pii_fails_its_check(tmp_path):
    checks, built = run(tmp_path, "select lower(email) as contact from people")

    assert {name: one.passed for name, one in checks.items()} == {"report": False, "after": True}
    assert checks["report"].severity is dg.AssetCheckSeverity.ERROR
    assert "report.contact: it holds pii from" in checks["report"].description
    assert built == {"report", "after"}


@pytest.mark.parametrize(("column", "built"), [("email", {"report"}), ("id", {"report", "after"})])
def test_with_fail_it_holds_back_what_is_downstream(tmp_path, column, built):
    assert run(tmp_path, f"select {column} from people", check="fail")[1] == built


def test_a_damaged_policy_warns_and_blocks_nothing(tmp_path):
    checks, built = run(tmp_path, "select id from people", "rule: []", "fail")

    assert (checks["report"].passed, checks["report"].severity) == (False, dg.AssetCheckSeverity.WARN)
    assert "did you mean `rules`" in checks["report"].description
    assert built == {"report", "after"}
