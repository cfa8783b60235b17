"""The versions of the OpenLineage specification that we write, and its envelopes."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from lineage_assets.model.names import DatasetRef

Json = dict[str, Any]

VERSION = version("lineage-assets")
PRODUCER = f"urn:lineage-assets:{VERSION}"
UNKNOWN_NAMESPACE = "unknown"

_BASE = "https://openlineage.io/spec"
_FACET_VERSIONS = {
    "ColumnLineageDatasetFacet": "1-2-0",
    "DataQualityAssertionsDatasetFacet": "1-1-0",
    "DataQualityMetricsDatasetFacet": "1-0-0",
    "DatasetVersionDatasetFacet": "1-0-1",
    "DocumentationDatasetFacet": "1-1-0",
    "DocumentationJobFacet": "1-1-0",
    "ErrorMessageRunFacet": "1-0-1",
    "ExtractionErrorRunFacet": "1-1-2",
    "JobTypeJobFacet": "2-0-4",
    "NominalTimeRunFacet": "1-0-1",
    "OutputStatisticsOutputDatasetFacet": "1-0-2",
    "OwnershipDatasetFacet": "1-0-1",
    "OwnershipJobFacet": "1-0-1",
    "ParentRunFacet": "1-2-0",
    "ProcessingEngineRunFacet": "1-1-1",
    "SQLJobFacet": "1-1-0",
    "SchemaDatasetFacet": "1-2-0",
    "SymlinksDatasetFacet": "1-0-1",
    "TagsDatasetFacet": "1-0-0",
    "TagsRunFacet": "1-0-0",
}


def envelope(kind: str, at: datetime) -> Json:
    schema = f"{_BASE}/2-0-2/OpenLineage.json#/$defs/{kind}"
    return {"eventTime": timestamp(at), "producer": PRODUCER, "schemaURL": schema}


def facet(kind: str, **fields: object) -> Json:
    schema = f"{_BASE}/facets/{_FACET_VERSIONS[kind]}/{kind}.json#/$defs/{kind}"
    return {"_producer": PRODUCER, "_schemaURL": schema, **known(**fields)}


def own_job_facet(**fields: object) -> Json:
    """A custom facet, which has only the schema that all job facets share."""
    return {"_producer": PRODUCER, "_schemaURL": f"{_BASE}/2-0-2/OpenLineage.json#/$defs/JobFacet", **fields}


def known(**fields: object) -> Json:
    """The fields that have a value: the specification allows no nulls."""
    return {name: value for name, value in fields.items() if value is not None}


def identity(ref: DatasetRef) -> Json:
    return {"namespace": ref.namespace or UNKNOWN_NAMESPACE, "name": ref.name}


def timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat()
