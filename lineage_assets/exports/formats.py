"""The formats in which a whole graph can be written. The command, the REST API and chat all read this."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import IO

from lineage_assets.exports.document import write_document
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph


@dataclass(frozen=True, slots=True)
class ExportFormat:
    name: str
    title: str
    media_type: str
    filename: str
    write: Callable[[Graph, IO[str]], None]


FORMATS: Mapping[str, ExportFormat] = {
    one.name: one
    for one in (ExportFormat("json", "JSON", "application/json", "lineage.json", write_document),)
}


def format_named(name: str) -> ExportFormat:
    if name.lower() not in FORMATS:
        raise LineageError(f"'{name}' is not an export format. Use one of: {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]
