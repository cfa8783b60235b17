"""Six projects as their authors built them."""

import gzip
import json

import pytest

from lineage_assets.model.definition import EdgeKind, GapKind
from tests.connectors.dbt.manifests import read

PROJECTS = [
    "jaffle_databricks",
    "nba_duckdb",
    "quickbooks_postgres",
    "shopify_redshift",
    "tuva_snowflake",
    "zendesk_bigquery",
]


def coverage(folder):
    """Each model column as `traced`, `gap`, `constant` or `missing`; and the models that failed."""
    catalog = json.loads(gzip.decompress((folder / "catalog.json.gz").read_bytes()))["nodes"]
    found, failed = {}, []
    for definition in read(folder).definitions:
        if any(gap.kind in (GapKind.UNPARSED, GapKind.LIMIT) for gap in definition.gaps):
            failed.append(definition.job)
        if not definition.job.startswith("model."):
            continue
        traced = {edge.column for edge in definition.edges if edge.subtype.kind is not EdgeKind.ROWS}
        gaps = {gap.column for gap in definition.gaps}
        written = {column.name for column in definition.columns if column.logic.steps}
        for column in catalog.get(definition.job, {}).get("columns", ()):
            states = {"traced": column in traced, "gap": gaps & {column, None}, "constant": column in written}
            found[definition.job, column] = next(filter(states.get, states), "missing")
    return found, failed


@pytest.fixture(scope="module")
def covered(shared_data):
    return {name: coverage(shared_data / "dbt" / name) for name in PROJECTS}


@pytest.mark.parametrize("name", PROJECTS)
def test_no_model_fails_and_no_column_is_unexplained(covered, name):
    columns, failed = covered[name]
    assert not failed
    assert [column for column, state in columns.items() if state == "missing"] == []


def test_nine_columns_in_ten_have_sources(covered):
    states = [state for columns, _ in covered.values() for state in columns.values()]
    assert len(states) == 8889
    assert states.count("traced") >= 0.9 * len(states)
