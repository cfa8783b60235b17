"""Runs wrapped definitions for real, and reads back what they recorded."""

import dagster as dg

from lineage_assets import with_lineage
from lineage_assets.orchestration.payload import read_payload


def run(*assets, resources=None, options=None, **execute):
    defs = with_lineage(dg.Definitions(assets=assets, resources=resources), **(options or {}))
    return defs.resolve_implicit_global_asset_job_def().execute_in_process(**execute)


def metadata_of(result, key):
    events = (event.materialization for event in result.get_asset_materialization_events())
    return [event.metadata for event in events if event.asset_key.to_user_string() == key][-1]


def lineage_of(result, key):
    return read_payload(metadata_of(result, key))


def edges_of(result, key):
    """(source, column, subtype) of each edge."""
    definitions = lineage_of(result, key).definitions
    return {(str(e.source), e.column, e.subtype.value) for d in definitions for e in d.edges}


def gaps_of(result, key):
    return [(gap.kind.value, gap.column) for gap in lineage_of(result, key).gaps]


def deps_of(result, key):
    """Dagster's own column lineage, as `asset/key.column` lists."""
    found = metadata_of(result, key)["dagster/column_lineage"].value.deps_by_column
    return {c: [f"{d.asset_key.to_user_string()}.{d.column_name}" for d in deps] for c, deps in found.items()}


def columns_of(result, key):
    return [column.name for column in metadata_of(result, key)["dagster/column_schema"].value.columns]
