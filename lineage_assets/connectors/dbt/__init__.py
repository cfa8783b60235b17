"""dbt's artifacts in, lineage out. Nothing here imports dbt, and only `compile` runs it."""

from lineage_assets.connectors.dbt.artifacts import is_dbt
from lineage_assets.connectors.dbt.source import DbtSource

__all__ = ["DbtSource", "is_dbt"]
