"""The walk through docs/audit.md."""

import json
import stat

import duckdb
import pytest

pytestmark = pytest.mark.integration


@pytest.fixture
def ask(built_demo, lineage, monkeypatch):
    monkeypatch.setenv("LINEAGE_STORE", str(built_demo.home / "lineage.db"))
    monkeypatch.setenv("LINEAGE_CONFIG", str(built_demo.home / "nursery" / "estate"))

    def run(*arguments, **options):
        done = lineage(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_three_versions_of_a_customer(ask):
    story = json.loads(ask("entity", "golden_customers.golden_id", "-", "--format", "json", stdin="C-7\n"))
    first = {r["id"]: next(iter(r["values"].values())) for r in story["records"] if r["began"]}
    name = next(field for field in story["fields"] if field["column"] == "full_name")

    assert (sorted(first.values()), story["gaps"]) == (["7", "M-1001", "M-1002"], [])
    assert [first[giver["record"]] for giver in name["givers"]] == ["M-1002"]
    assert "accounts.email = records.email OR" in ask("entity", "golden_customers.golden_id", "C-7")


def test_a_subject_access_pack_has_the_rows_that_the_warehouse_has(ask, built_demo, tmp_path):
    ask("audit", "golden_customers.golden_id", "--key", "C-7", "-o", "request.html")
    page = (tmp_path / "request.html").read_text()
    data = json.loads(next(line for line in page.splitlines() if line.startswith('{"format_version"')))
    rows = {place["dataset"]: place["rows"] for place in data["places"]}
    with duckdb.connect(built_demo.home / "nursery" / "nursery.duckdb", read_only=True) as warehouse:
        query = (
            "SELECT order_line_id FROM raw.order_lines JOIN raw.orders USING (order_id) WHERE customer_id = 7"
        )
        lines = {str(number) for (number,) in warehouse.execute(query).fetchall()}

    assert {row["order_line_id"] for row in rows["nursery.raw.order_lines"]} == lines != set()
    assert {row.get("customer_id") for held in rows.values() for row in held} == {"7", None}
    assert rows["superset.dashboard.Finance overview"] == []
    assert stat.S_IMODE((tmp_path / "request.html").stat().st_mode) == 0o600
    assert "match their checksums" in ask("audit", "--verify", "request.html")


def test_the_advisors_answer_leads_to_a_price_and_a_guide(ask):
    printed = ask("ai", "--answer", "demo-1")
    for part in ("from list_price_cents in", "(not_null_dim_products_list_price)", "lavender.md  Pruning"):
        assert part in printed
    pack = json.loads(ask("audit", "plant_advisor", "--format", "json"))
    assert (pack["gaps"], pack["personal_data"], pack["policy"]["verdict"]) == ([], [], "pass")
    assert all(source["last_refreshed"] for source in pack["sources"])
