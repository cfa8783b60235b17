"""The shared build of the demo has a marker planted in each PII column: see `markers`."""

import pickle

import duckdb
import pytest

from lineage_assets.api import ask
from tests.demo.markers import MARKERS

pytestmark = pytest.mark.integration

# Read from the models' SQL. Each table keeps the column's name.
TABLES = {
    "raw.customers",
    "staging.stg_customers",
    "intermediate.int_customers_zoned",
    "intermediate.int_customer_records",
    "intermediate.int_customer_matches",
    "marts.dim_customers",
    "marts.golden_customers",
}


@pytest.fixture
def asked(built_demo):
    return ask(str(built_demo.home / "lineage.db"), None)


def holders(home, marker):
    """Each column of the warehouse in which the marker is found."""
    file = (home / "nursery" / "nursery.duckdb").as_posix()
    with duckdb.connect(file, read_only=True) as warehouse:
        query = "select schema_name, table_name, column_name from duckdb_columns() where not internal"
        return {
            f"nursery.{schema}.{table}.{column}"
            for schema, table, column in warehouse.execute(query).fetchall()
            if warehouse.execute(
                f'select 1 from "{schema}"."{table}" where contains(lower("{column}"::text), ?) limit 1',
                [marker],
            ).fetchall()
        }


@pytest.mark.parametrize("column", MARKERS)
def test_the_marker_is_found_in_just_the_columns_that_the_report_lists(built_demo, asked, column):
    report = asked.tag_reach("pii", f"raw.customers.{column}")
    tables = TABLES | (set() if column == "email" else {"marts.win_back_list"})
    listed = {str(place.column) for place in report.places}

    assert [one.by for one in report.tagged] == ["its source"]
    assert report.complete
    assert listed == holders(built_demo.home, MARKERS[column])
    assert listed == {f"nursery.{table}.{column}" for table in tables}


def test_no_marker_is_in_a_frame_that_an_asset_returned(built_demo):
    frames = [pickle.loads(file.read_bytes()) for file in (built_demo.home / "storage" / "reports").iterdir()]
    texts = [str(list(frame[column])) for frame in frames if frame is not None for column in frame.columns]

    assert texts
    assert not [marker for marker in MARKERS.values() if any(marker in text for text in texts)]


def test_only_the_sign_off_is_missing_from_the_policy(asked):
    found = asked.policy(None)
    faults = [(one.subject, one.requirement) for one in found.results if one.verdict != "pass"]

    assert faults == [("superset.dashboard.Finance overview", "signoff")]
    assert found.warnings == []


def test_the_assets_were_checked_against_it_as_they_ran(asked):
    with asked.graph() as graph:
        checks = [one for one in graph.last_checks(list(graph.names())) if one.name == "lineage_policy"]

    assert {one.outcome for one in checks} == {"success"}
    assert {"It meets financial-reports.", "It meets ai-inputs."} <= {one.message for one in checks}
