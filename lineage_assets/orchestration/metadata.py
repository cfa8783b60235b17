"""The entries that lineage adds to a materialization."""

from typing import Any

from dagster import MetadataValue, TableColumnDep, TableColumnLineage

from lineage_assets.model.lineage import Lineage
from lineage_assets.model.links import explorer_url, page_url
from lineage_assets.model.names import ASSET_NAMESPACE, DBT_NAMESPACE, DatasetRef
from lineage_assets.orchestration.index import AssetIndex
from lineage_assets.orchestration.markdown import at_a_glance, to_markdown
from lineage_assets.orchestration.payload import PAYLOAD_KEY, write_payload
from lineage_assets.orchestration.schemas import COLUMN_LINEAGE, COLUMN_SCHEMA, TABLE_NAME, table_schema
from lineage_assets.orchestration.summary import Summary, summarize

SUMMARY_KEY = "Column lineage"
GLANCE_KEY = "Column sources"
EXPLORER_KEY = "Lineage explorer"


def lineage_metadata(lineage: Lineage, index: AssetIndex) -> tuple[dict[str, Any], dict[str, Any]]:
    """The entries that Dagster defines, and our own."""
    own, summary = lineage.datasets[0], summarize(lineage, index)
    standard: dict[str, Any] = {COLUMN_LINEAGE: MetadataValue.column_lineage(_column_lineage(summary))}
    if own.fields:
        standard[COLUMN_SCHEMA] = MetadataValue.table_schema(table_schema(own.fields))
    if own.ref.namespace not in (ASSET_NAMESPACE, DBT_NAMESPACE):
        standard[TABLE_NAME] = MetadataValue.text(own.ref.name)
    return standard, {
        SUMMARY_KEY: MetadataValue.md(to_markdown(summary)),
        GLANCE_KEY: MetadataValue.md(at_a_glance(summary)),
        **explorer_link(own.ref),
        PAYLOAD_KEY: write_payload(lineage),
    }


def explorer_link(dataset: DatasetRef) -> dict[str, Any]:
    """Empty unless the explorer's address is set."""
    base = explorer_url()
    return {EXPLORER_KEY: MetadataValue.url(page_url(base, dataset))} if base else {}


def _column_lineage(summary: Summary) -> TableColumnLineage:
    """An empty list means a constant. A column whose sources this format cannot name is left out."""
    found = {}
    for column in summary.columns:
        deps = {(s.upstream.key, s.column) for s in column.sources if s.upstream.key and s.column}
        if deps or (column.written and not column.sources and not column.has_gap):
            found[column.name] = [TableColumnDep(key, name) for key, name in deps]
    return TableColumnLineage(found)
