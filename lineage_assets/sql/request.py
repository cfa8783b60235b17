"""What the engine is told besides the SQL itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from lineage_assets.model.catalog import Catalog, MemoryCatalog
from lineage_assets.model.names import DatasetRef


@dataclass(frozen=True, slots=True)
class SqlContext:
    dialect: str | None = None
    """A dialect's or a dbt adapter's name."""
    catalog: Catalog = field(default_factory=MemoryCatalog)
    namespace: str | None = None
    """Given to the tables that the catalog does not hold."""
    search_path: tuple[str, ...] = ()
    """The default `(database, schema)`, or `(schema,)`, which completes short table names."""
    target: DatasetRef | None = None
    """The dataset that the last bare SELECT produces, as in a dbt model."""
    target_columns: Sequence[str] | None = None
    """The target's real columns. They give its spelling, and name what the SQL alone cannot."""
    job: str | None = None
    """The job of the statements outside any routine. A routine is a job of its own name."""
    file: str | None = None
    first_line: int = 1
    """The line of `file` on which the SQL starts."""
    routines: Mapping[str, str] = field(default_factory=dict)
    """The CREATE statements of procedures and functions defined elsewhere, by dotted name."""
