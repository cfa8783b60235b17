"""Tables that a configuration names, rather than code."""

from collections.abc import Mapping, Sequence

from lineage_assets.model.catalog import Catalog
from lineage_assets.model.names import DatasetRef, best_spelled


def table_ref(parts: Sequence[str], search_path: Sequence[str], namespace: str | None) -> DatasetRef:
    """A short name is completed as a connection's defaults would complete it."""
    missing = search_path[: max(0, len(search_path) + 1 - len(parts))]
    return DatasetRef(".".join((*missing, *parts)), namespace)


def columns_of(table: DatasetRef, known: Catalog) -> Mapping[str, str | None] | None:
    """None unless another source has listed exactly one table of that whole name."""
    tables = [
        found
        for found in known.tables_named(table.name.rpartition(".")[2].lower())
        if found.columns is not None
        and (not table.namespace or found.ref.namespace in (None, table.namespace))
    ]
    meant = best_spelled(table.name, tables, lambda found: ".".join(found.parts))
    return meant[0].columns if len(meant) == 1 else None
