"""How a Python asset says what its code does: by declaring columns, or by attaching the SQL it ran."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from dagster import AssetKey, JsonMetadataValue

from lineage_assets.model.catalog import Table
from lineage_assets.model.errors import LineageError
from lineage_assets.orchestration.internals import StepExecutionContext, running_step

DECLARED_KEY = "lineage_assets/declared"


@dataclass(frozen=True, slots=True)
class Attachment:
    """SQL that a step ran, with all that was known of its database."""

    sql: str
    dialect: str | None = None
    key: AssetKey | None = None
    file: str | None = None
    """The .sql file, or a Python file in which the text may be found."""
    schema: Mapping[str, Mapping[str, str | None]] | None = None
    namespace: str | None = None
    search_path: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    """The tables that it reads, as the database describes them."""
    target: Table | None = None
    """The table that it wrote, as the database describes it."""
    is_view: bool = False


_attached: WeakKeyDictionary[StepExecutionContext, list[Attachment]] = WeakKeyDictionary()


def declare_lineage(
    columns: Mapping[str, str | Sequence[str]], *, rows: str | Sequence[str] = ()
) -> dict[str, Any]:
    """Metadata that says where an asset's columns come from.

        @asset(metadata=declare_lineage({"total": ["orders.amount", "orders.tax"]}, rows="orders.status"))

    A source is an asset key (`shop/orders`) or a table name, a dot, and a column. A column with
    an empty list is a constant. `rows` are the columns that filter, join or group the rows.
    It works wherever Dagster takes metadata: on an asset, a spec, an output or a result.
    """
    declared = {str(column): _sources(sources, f"column {column!r}") for column, sources in columns.items()}
    return {DECLARED_KEY: JsonMetadataValue({"columns": declared, "rows": _sources(rows, "rows")})}


def _sources(given: str | Sequence[str], place: str) -> list[str]:
    sources = list(given) if isinstance(given, list | tuple | set) else [given]
    for source in sources:
        if not isinstance(source, str) or not all(source.rpartition(".")):
            raise LineageError(
                f"declare_lineage: {source!r}, given for {place}, is not a source. "
                'Write an asset key or a table, a dot, and a column, as in "shop/orders.amount".'
            )
    return sorted(set(map(str, sources)))


def attach_sql(
    sql: str,
    *,
    dialect: str | None = None,
    schema: Mapping[str, Mapping[str, str | None]] | None = None,
    asset_key: AssetKey | str | Sequence[str] | None = None,
) -> str:
    """Takes the running asset's lineage from SQL that its body runs itself, and returns `sql`.

        connection.execute(attach_sql("CREATE TABLE mart.big AS SELECT ...", dialect="duckdb"))

    `schema` gives the columns of tables that are not assets, as for `analyze_sql`. In a multi-asset,
    `asset_key` says whose SQL it is. Outside a run it does nothing.
    """
    key = AssetKey.from_user_string(asset_key) if isinstance(asset_key, str) else asset_key
    file = sys._getframe(1).f_code.co_filename
    attach(Attachment(str(sql), dialect, AssetKey.from_coercible(key) if key else None, file, schema))
    return sql


def attach(attachment: Attachment) -> None:
    step = running_step()
    if step is not None and step in _attached:
        _attached[step].append(attachment)


def collect_attachments(step: StepExecutionContext) -> Sequence[Attachment]:
    """A list that grows as the step's body attaches SQL."""
    _attached[step] = []
    return _attached[step]
