"""A table's name and columns, as Dagster's metadata or a dataframe gives them."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from dagster import (
    TableColumn,
    TableColumnLineage,
    TableColumnLineageMetadataValue,
    TableSchema,
    TableSchemaMetadataValue,
    TextMetadataValue,
)

from lineage_assets.model.dataset import Field
from lineage_assets.model.names import split_name

COLUMN_LINEAGE = "dagster/column_lineage"
COLUMN_SCHEMA = "dagster/column_schema"
TABLE_NAME = "dagster/table_name"

_UNKNOWN_TYPE = "?"
_LIBRARIES = {"pandas": "pandas", "polars": "polars", "pyspark": "spark"}


def table_name_in(metadata: Mapping[str, object]) -> tuple[str, ...]:
    value = metadata.get(TABLE_NAME) or metadata.get("dagster/relation_identifier")
    name = value.text if isinstance(value, TextMetadataValue) else value
    return split_name(name) if isinstance(name, str) else ()


def column_lineage_in(metadata: Mapping[str, object]) -> TableColumnLineage | None:
    value = metadata.get(COLUMN_LINEAGE)
    lineage = value.column_lineage if isinstance(value, TableColumnLineageMetadataValue) else value
    return lineage if isinstance(lineage, TableColumnLineage) else None


def fields_in(metadata: Mapping[str, object]) -> tuple[Field, ...]:
    value = metadata.get(COLUMN_SCHEMA)
    schema = value.schema if isinstance(value, TableSchemaMetadataValue) else value
    if not isinstance(schema, TableSchema):
        return ()
    return tuple(
        Field(c.name, None if c.type == _UNKNOWN_TYPE else c.type, c.description or None, tag_words(c.tags))
        for c in schema.columns
    )


def table_schema(fields: Iterable[Field]) -> TableSchema:
    return TableSchema(
        [
            TableColumn(f.name, f.type or _UNKNOWN_TYPE, f.description, tags=dict(map(_tag_pair, f.tags)))
            for f in fields
        ]
    )


def tag_words(tags: Mapping[str, str]) -> tuple[str, ...]:
    """`{"pii": "", "tier": "1"}` gives `("pii", "tier=1")`. Dagster's own tags are left out."""
    return tuple(
        f"{name}={value}" if value else name
        for name, value in tags.items()
        if not name.startswith("dagster/")
    )


def _tag_pair(tag: str) -> tuple[str, str]:
    name, _, value = tag.partition("=")
    return name, value


def frame_fields(value: object) -> tuple[Field, ...]:
    """The columns of a pandas, Polars or Spark frame, without computing any of its data."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(value, pandas.DataFrame):
        levels = [(name, value.index.get_level_values(n).dtype) for n, name in enumerate(value.index.names)]
        columns = [(name, kind) for name, kind in levels if name is not None and name not in value.columns]
        columns += value.dtypes.items()
    elif polars and isinstance(value, polars.DataFrame | polars.LazyFrame):
        columns = list(value.collect_schema().items())
    elif frame_library(value) == "spark":
        columns = list(value.dtypes)  # type: ignore[attr-defined]
    else:
        return ()
    return tuple({_label(name): Field(_label(name), str(kind)) for name, kind in columns}.values())


def frame_library(value: object) -> str:
    """Empty for anything but a frame."""
    for kind in type(value).__mro__:
        if kind.__name__ in ("DataFrame", "LazyFrame") and not kind.__module__.startswith("pyspark.pandas"):
            return _LIBRARIES.get(kind.__module__.partition(".")[0], "")
    return ""


def frame_index(value: Any) -> tuple[str, ...]:
    """Those of `frame_fields` that are a pandas frame's index."""
    levels = value.index.names if frame_library(value) == "pandas" else ()
    return tuple(_label(name) for name in levels if name is not None and name not in value.columns)


def _label(name: object) -> str:
    return ".".join(str(level) for level in name if level != "") if isinstance(name, tuple) else str(name)


def documented(fields: Iterable[Field], notes: Iterable[Field]) -> tuple[Field, ...]:
    """`fields`, with the descriptions and tags that they lack taken from `notes`."""
    by_name = {note.name.lower(): note for note in notes}
    return tuple(
        replace(field, description=field.description or note.description, tags=field.tags or note.tags)
        if (note := by_name.get(field.name.lower()))
        else field
        for field in fields
    )
