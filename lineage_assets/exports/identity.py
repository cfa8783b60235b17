"""Identifiers that are the same in every export, and never the same for two things."""

from functools import lru_cache
from urllib.parse import quote

from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.source import digest_of

URN = "urn:lineage-assets:"


@lru_cache(maxsize=4096)
def encoded(text: str) -> str:
    return quote(text, safe="", errors="backslashreplace")


def node_id(dataset: DatasetRef, column: str | None = None) -> str:
    """`dataset:NAMESPACE/NAME` or `column:NAMESPACE/NAME/COLUMN`. After `URN`, it is an IRI."""
    path = f"{encoded(dataset.namespace or '')}/{encoded(dataset.name)}"
    return f"dataset:{path}" if column is None else f"column:{path}/{encoded(column)}"


def job_name(definition: Definition) -> str:
    """Code that belongs to no job is named by what it writes, or else by where and what it is."""
    if definition.job:
        return definition.job
    if definition.dataset:
        return "/".join(filter(None, (definition.dataset.namespace, definition.dataset.name)))
    return f"{definition.file or 'query'}#{digest_of(definition.code, definition.line, definition.gaps)[:8]}"


def work_id(definition: Definition) -> str:
    """Of one job's work on one dataset."""
    written = node_id(definition.dataset).removeprefix("dataset:") if definition.dataset else "/"
    return f"job:{written}/{encoded(job_name(definition))}"


def shortened(text: str, limit: int) -> str:
    """Two texts that differ only past the limit stay different."""
    return text if len(text) <= limit else f"{text[: limit - 13]}~{digest_of(text)[:12]}"
