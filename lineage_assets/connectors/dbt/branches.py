"""The columns named in the branch of `is_incremental()` that dbt did not compile this time."""

import re
from collections.abc import Iterable
from dataclasses import replace

from lineage_assets.connectors.dbt.recipe import Recipe
from lineage_assets.connectors.dbt.templates import incremental_blocks
from lineage_assets.model.catalog import Table
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import ColumnRef

_OF_ITSELF = re.compile(r"\bselect\b(?:(?!\bselect\b).){0,500}?\bfrom\s*\{\{\s*this\s*\}\}", re.DOTALL)
_NOT_NAMES = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}|/\*.*?\*/|--[^\n]*|'[^']*'", re.DOTALL)
_NAME = re.compile(r"\b[a-z_]\w*+(?!\s*[(.])")


def with_branch_reads(
    definition: Definition, recipe: Recipe, tables: Iterable[Table], keep_missing: bool
) -> Definition:
    """The branch is only a template, so each of its words that is a parent's column counts as a read.

    With `keep_missing`, so does a word that no parent has: a check must see that a dropped column is named.
    """
    text = " ".join(block for block, _ in incremental_blocks(recipe.template)).lower()
    words = set(_NAME.findall(_NOT_NAMES.sub(" ", _OF_ITSELF.sub(" ", text))))
    words -= set(_NAME.findall(_NOT_NAMES.sub(" ", (recipe.sql or "").lower())))
    parents = {ref for _, ref in recipe.parents}
    known = {table.ref: table.columns for table in tables if table.ref in parents and table.columns}
    reads = []
    for word in sorted(words):
        found = [ColumnRef(ref, name) for ref in known for name in known[ref] if name.lower() == word]
        reads += found or [ColumnRef(ref, word) for ref in known if keep_missing]
    return replace(definition, reads=tuple(dict.fromkeys((*definition.reads, *reads))))
