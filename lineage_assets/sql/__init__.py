"""SQL text in, lineage out. docs/architecture.md says how the parts fit."""

from lineage_assets.sql.dialects import known_dialect
from lineage_assets.sql.engine import analyze, analyze_sql, reanalyze, routines_in
from lineage_assets.sql.request import SqlContext

__all__ = ["SqlContext", "analyze", "analyze_sql", "known_dialect", "reanalyze", "routines_in"]
