"""How datasets and columns are named, and when two spellings are one name."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from typing import NamedTuple, TypeVar

T = TypeVar("T")

ASSET_NAMESPACE = "dagster"
ASSET_SOURCE = "dagster"
"""The source under which the sensor records what Dagster's assets did."""
DBT_NAMESPACE = "dbt"
USUAL_SCHEMAS = {"tsql": "dbo", "snowflake": "public", "postgres": "public", "redshift": "public"}
"""By dialect, the schema of a connection that names only its database."""
WITHOUT_SCHEMAS = ("mysql", "hive", "athena", "clickhouse", "spark", "teradata")
"""The dialects in which a table lies directly in its database."""


class DatasetRef(NamedTuple):
    """A dataset's OpenLineage name. The namespace is None where nothing reported one."""

    name: str
    namespace: str | None = None

    @property
    def sort_key(self) -> tuple[str, str]:
        return self.name, self.namespace or ""


class ColumnRef(NamedTuple):
    """A column, a field inside it (`path`), or with `column=None` the dataset as a whole."""

    dataset: DatasetRef
    column: str | None = None
    path: tuple[str, ...] = ()

    @property
    def sort_key(self) -> tuple[str, str, str, tuple[str, ...]]:
        return self.dataset.name, self.dataset.namespace or "", self.column or "", self.path

    def __str__(self) -> str:
        if self.column is None:
            return self.dataset.name
        return ".".join((self.dataset.name, self.column, *self.path))


def asset_ref(key: Sequence[str]) -> DatasetRef:
    """The name of a Dagster asset: its own if it has no table, else an alias of that table."""
    return DatasetRef("/".join(key), ASSET_NAMESPACE)


def dbt_ref(unique_id: str) -> DatasetRef:
    """The name of a dbt node: its own if it has no table, else an alias of that table."""
    return DatasetRef(unique_id, DBT_NAMESPACE)


class CaseRule(Enum):
    """What a dialect does with the letter case of a name."""

    LOWER = "unquoted names fold to lower case"
    UPPER = "unquoted names fold to upper case"
    EXACT = "names are case-sensitive"
    IGNORE = "case never matters"

    def stored(self, text: str, quoted: bool) -> str:
        """The spelling under which the database would look this name up."""
        if quoted or self is CaseRule.EXACT or self is CaseRule.IGNORE:
            return text
        return text.lower() if self is CaseRule.LOWER else text.upper()


def best_spelled(wanted: str, candidates: Iterable[T], spelling: Callable[[T], str]) -> list[T]:
    """The candidates spelled exactly as wanted, or failing that, those that match ignoring case.

    More than one result means that the name is ambiguous.
    """
    folded = wanted.lower()
    loose = [candidate for candidate in candidates if spelling(candidate).lower() == folded]
    return [candidate for candidate in loose if spelling(candidate) == wanted] or loose


def match_name(wanted: str, names: Iterable[str]) -> str | None:
    """The one of `names` that `wanted` means, if exactly one does."""
    found = best_spelled(wanted, names, str)
    return found[0] if len(set(found)) == 1 else None


_PART = re.compile(r'"((?:[^"]|"")*)"(?=\.|$)|`([^`]*)`(?=\.|$)|\[([^\]]*)\](?=\.|$)|([^.]+)')


def split_name(name: str) -> tuple[str, ...]:
    """`"db"."Sales".orders` gives `("db", "Sales", "orders")`."""
    if '"' not in name and "`" not in name and "[" not in name:
        return tuple(filter(None, name.split(".")))
    parts: list[str] = []
    for double, backtick, bracket, bare in _PART.findall(name):
        if backtick:
            parts.extend(backtick.split("."))
        else:
            parts.append(double.replace('""', '"') or bracket or bare)
    return tuple(part for part in parts if part)


def location_ref(location: str) -> DatasetRef:
    """A file or object as OpenLineage names it: `s3://bucket` and `key`, or `file` and the path.

    A user name, password or query string is dropped: they hold secrets and name nothing.
    """
    scheme, separator, rest = location.partition("://")
    scheme = scheme.lower()
    if not separator:
        return DatasetRef(location, "file")
    if scheme == "file":
        return DatasetRef(rest, "file")
    authority, _, path = rest.partition("/")
    if scheme not in ("abfs", "abfss", "wasb", "wasbs"):  # There the part before @ is the container.
        authority = authority.rpartition("@")[2]
    if scheme not in ("s3", "s3a", "s3n", "gs", "gcs") or "=" in path.partition("?")[2]:
        path = path.partition("?")[0]
    scheme = {"s3a": "s3", "s3n": "s3", "gcs": "gs"}.get(scheme, scheme)
    return DatasetRef(path or "/", f"{scheme}://{authority.partition('?')[0]}")


def is_location(ref: DatasetRef) -> bool:
    scheme = (ref.namespace or "").partition("://")[0]
    return scheme in "file s3 gs abfs abfss wasb wasbs az azure adl hdfs dbfs http https ftp sftp r2".split()


def id_of(ref: DatasetRef) -> str:
    """A name that always means this dataset and no other."""
    return f"{ref.namespace or ''}::{ref.name}"
