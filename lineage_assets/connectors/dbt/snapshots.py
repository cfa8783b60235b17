"""The columns that dbt adds to a snapshot's query, written as SQL so that they are traced like any other."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lineage_assets.connectors.dbt.artifacts import Json

_ADDED = ("dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to")


@dataclass(frozen=True, slots=True)
class Snapshot:
    keys: tuple[str, ...]
    updated_at: str | None
    checked: tuple[str, ...] | None
    """The columns in which a change starts a new version. None: all of them."""
    names: tuple[str, ...]
    """The names of the added columns."""

    @classmethod
    def of(cls, config: Json) -> "Snapshot":
        renamed = config.get("snapshot_meta_column_names") or {}
        added = (*_ADDED, "dbt_is_deleted") if config.get("hard_deletes") == "new_record" else _ADDED
        checked = config.get("check_cols") if config.get("strategy") == "check" else ()
        return cls(
            as_tuple(config.get("unique_key")),
            config.get("updated_at"),
            None if checked == "all" else as_tuple(checked),
            tuple(renamed.get(name) or name for name in added),
        )

    def around(self, sql: str, all_columns: Callable[[], Sequence[str]]) -> str:
        """The query with the added columns. Its lines keep their numbers."""
        keys = ", ".join(self.keys) or "null"
        time = self.updated_at or "current_timestamp"
        checked = all_columns() if self.checked is None else self.checked
        if checked:
            time = f"case when dbt_changed({', '.join(checked)}) then {time} end"
        values = (
            f"md5(concat({keys}, {time}))",
            time,
            time,
            f"lead({time}) over (partition by {keys} order by {time})",
            f"case when dbt_deleted({keys}) then 'True' else 'False' end",
        )
        added = ", ".join(f"{value} as {name}" for name, value in zip(self.names, values, strict=False))
        return f"select *, {' '.join(added.split())} from ({sql.rstrip().rstrip(';')}\n) snapshot_query"


def as_tuple(value: object) -> tuple[str, ...]:
    """A setting that dbt takes as one value or as a list."""
    if isinstance(value, list | tuple):
        return tuple(map(str, value))
    return (str(value),) if value else ()
