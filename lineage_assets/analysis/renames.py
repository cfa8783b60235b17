"""Recognises code that does what it did before, to input columns that have new names."""

import re
from collections.abc import Mapping
from dataclasses import replace

from lineage_assets.analysis.changes import Difference, renamed, source_key, uses_of
from lineage_assets.analysis.sameness import Relations, same_code
from lineage_assets.model.definition import Definition, EdgeKind, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef

Renames = Mapping[DatasetRef, Mapping[str, str]]
"""For each dataset, the new name of each renamed column, both in lower case."""

_NAMES_AS_DATA = re.compile(
    r"\b(unpivot|struct(_pack)?|\w*to_json\w*|jsonb?_agg|for\s+(json|xml)|xmlforest|object_construct\w*)\b",
    re.IGNORECASE,
)


def under_renames(
    before: Definition, after: Definition, renames: Renames, relations: tuple[Relations, Relations] = ({}, {})
) -> list[Difference] | None:
    """The outputs that are renamed in turn, if the renames are all that differs. Otherwise None."""

    def now(ref: ColumnRef) -> ColumnRef:
        name = renames.get(ref.dataset, {}).get((ref.column or "").lower())
        return ref._replace(column=name) if name else ref

    sources = {*before.reads, *(edge.source for edge in before.edges)}
    words = {(ref.column or "").lower(): now(ref).column or "" for ref in sources if now(ref) != ref}
    if (
        not words
        or _shows_names(before, words)
        or len(before.columns) != len(after.columns)
        or not same_code(before, after, relations, words)
    ):
        return None
    outputs: dict[str | None, str] = {
        old.name: new.name for old, new in zip(before.columns, after.columns, strict=True)
    }
    if any(old and new.lower() not in (old.lower(), words.get(old.lower())) for old, new in outputs.items()):
        return None
    edges = tuple(replace(e, source=now(e.source), column=outputs.get(e.column)) for e in before.edges)
    if uses_of(replace(before, edges=edges)) != uses_of(after):
        return None
    if {source_key(now(read)) for read in before.reads} != set(map(source_key, after.reads)):
        return None
    return [
        renamed(old.name, new.name, new.line)
        for old, new in zip(before.columns, after.columns, strict=True)
        if old.name.lower() != new.name.lower()
    ]


def _shows_names(definition: Definition, names: Mapping[str, str]) -> bool:
    """A column's name may become data, as a JSON key does. So may that of one used with its whole row."""
    unnamed = set(names) - {(read.column or "").lower() for read in definition.reads}
    return bool(_NAMES_AS_DATA.search(definition.code)) or any(
        edge.subtype.kind is EdgeKind.VALUE and edge.subtype is not Subtype.IDENTITY
        for edge in definition.edges
        if (edge.source.column or "").lower() in unnamed
    )
