"""The formats of a graph or a trace. The command, the REST API and chat all read this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import IO

from lineage_assets.exports.atlas import write_atlas
from lineage_assets.exports.collibra import write_collibra
from lineage_assets.exports.contents import Exported
from lineage_assets.exports.datahub import write_datahub
from lineage_assets.exports.document import write_document
from lineage_assets.exports.dublin_core import write_dublin_core
from lineage_assets.exports.mermaid import write_mermaid
from lineage_assets.exports.openlineage.static import write_openlineage
from lineage_assets.exports.openmetadata import write_openmetadata
from lineage_assets.exports.prov import write_prov
from lineage_assets.exports.sheet import write_csv
from lineage_assets.model.errors import LineageError


@dataclass(frozen=True, slots=True)
class ExportFormat:
    name: str
    title: str
    media_type: str
    filename: str
    write: Callable[[Exported, IO[str]], None]


_JSON, _LINES = "application/json", "application/x-ndjson"

FORMATS: Mapping[str, ExportFormat] = {
    one.name: one
    for one in (
        ExportFormat("json", "JSON", _JSON, "lineage.json", write_document),
        ExportFormat("csv", "CSV", "text/csv", "lineage.csv", write_csv),
        ExportFormat("mermaid", "Mermaid", "text/plain", "lineage.mmd", write_mermaid),
        ExportFormat("openlineage", "OpenLineage", _LINES, "lineage.openlineage.jsonl", write_openlineage),
        ExportFormat("prov", "W3C PROV", "application/ld+json", "lineage.prov.jsonld", write_prov),
        ExportFormat(
            "dublin-core", "Dublin Core", "application/rdf+xml", "lineage.dc.xml", write_dublin_core
        ),
        ExportFormat("atlas", "Apache Atlas", _JSON, "lineage.atlas.json", write_atlas),
        ExportFormat("openmetadata", "OpenMetadata", _JSON, "lineage.openmetadata.json", write_openmetadata),
        ExportFormat("collibra", "Collibra", _JSON, "lineage.collibra.json", write_collibra),
        ExportFormat("datahub", "DataHub", _JSON, "lineage.datahub.json", write_datahub),
    )
}


def format_named(name: str) -> ExportFormat:
    spelled = name.strip().lower().replace("_", "-")
    if spelled not in FORMATS:
        raise LineageError(f"'{name}' is not an export format. Use one of: {', '.join(FORMATS)}.")
    return FORMATS[spelled]
