"""What the options of a reader or a writer point at."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.ends.connections import database_of, text_of
from lineage_assets.frames.ends.names import Database, database_named
from lineage_assets.frames.python.values import Made, Unknown, Value
from lineage_assets.frames.values import Data
from lineage_assets.model.namespaces import target_namespace

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

FILE_FORMATS = ("csv", "json", "orc", "parquet", "text", "xml")


def catalog_of(run: "Run") -> Database:
    """Spark's own tables lie where the source's settings say, if those are about Spark."""
    default = run.ledger.default
    is_spark = default.dialect in (None, "", "spark", "databricks", "hive")
    if not is_spark:
        return Database(dialect="spark")
    return Database(default.namespace, default.dialect or "spark", default.search_path)


class Options(Data):
    """A builder. As in PySpark, a setter changes it and gives it back."""

    def __init__(self, run: "Run", options: Mapping[str, Value] | None = None) -> None:
        self.run, self.options = run, dict(options or {})

    def set(self, name: str, made: Made) -> Self:
        if name == "option":
            given = {made.get(0, "key") if is_name(made.get(0, "key")) else "?": made.get(1, "value")}
        elif name == "options":
            given = {**made.kwargs, **({"?": None} if made.spread else {})}
        else:
            given = {name: made.get(0, *made.kwargs)}
        self.options |= {str(key).lower(): value for key, value in given.items()}
        return self

    @property
    def format(self) -> str:
        return (text_of(self.options.get("format")) or "").lower()

    @property
    def table(self) -> Value:
        """The table of a database, where the format is a database's."""
        if self.format == "iceberg" and "/" not in (text_of(self.options.get("path")) or ""):
            return self.options.get("path") or Unknown("table")
        found = (self.options[key] for key in ("dbtable", "table") if key in self.options)
        is_database = re.search("jdbc|snowflake|bigquery|redshift|sqlserver|postgres|mysql", self.format)
        return next(found, self.options.get("path") or Unknown("table")) if is_database else None

    @property
    def database(self) -> Database:
        options = {key: text_of(value) for key, value in self.options.items()}
        if self.format == "iceberg":
            return catalog_of(self.run)
        if "bigquery" in self.format:
            path = (options.get("project") or options.get("parentproject"), options.get("dataset"))
            return database_named("bigquery", "bigquery", *path)
        if "snowflake" in self.format:
            account = (options.get("sfurl") or "").rpartition("/")[2].removesuffix(".snowflakecomputing.com")
            known = account and "{" not in account
            namespace = target_namespace({"type": "snowflake", "account": account}) if known else None
            return database_named(namespace, "snowflake", options.get("sfdatabase"), options.get("sfschema"))
        return database_of(self.options.get("url"))
