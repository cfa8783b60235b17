"""Column-level lineage for Dagster and everything around it.

The names below are the whole public Python interface. They load on first use, so that
`analyze_sql` does not pay for importing Dagster.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineage_assets.api import open_graph
    from lineage_assets.model.errors import LineageError
    from lineage_assets.orchestration.component import LineageComponent
    from lineage_assets.orchestration.declare import attach_sql, declare_lineage
    from lineage_assets.orchestration.definitions import with_lineage
    from lineage_assets.orchestration.sql_asset import sql_asset
    from lineage_assets.sql import analyze_sql
    from lineage_assets.sync.ai.client import AiLineage

__all__ = [
    "AiLineage",
    "LineageComponent",
    "LineageError",
    "analyze_sql",
    "attach_sql",
    "declare_lineage",
    "open_graph",
    "sql_asset",
    "with_lineage",
]

_MODULES = {
    "AiLineage": "sync.ai.client",
    "LineageComponent": "orchestration.component",
    "LineageError": "model.errors",
    "analyze_sql": "sql",
    "attach_sql": "orchestration.declare",
    "declare_lineage": "orchestration.declare",
    "open_graph": "api",
    "sql_asset": "orchestration.sql_asset",
    "with_lineage": "orchestration.definitions",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
