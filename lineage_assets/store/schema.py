"""The tables.

The record (contents, reports, statements, runs, checks) keeps what sources said, and when. The index
(tables named `lineage_now_*`) holds today's graph, and can be rebuilt from the record.

A column called `key` or `*_key` is a 64-bit hash made by `store.keys`, so every index is on one integer
however long the names are. Times are microseconds since 1970, in UTC.
"""

from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, MetaData, String, Table, Text

metadata = MetaData(naming_convention={"ix": "ix_%(column_0_label)s", "pk": "pk_%(table_name)s"})

KEY = BigInteger().with_variant(Integer(), "sqlite")  # Only there is an INTEGER primary key the row id.


def _primary(name: str = "key") -> Column[Any]:
    return Column(name, KEY, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any = Text, index: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, index=index)


contents = Table(
    "lineage_contents",
    metadata,
    Column("hash", String(32), primary_key=True),
    _required("kind"),
    _required("body"),
)

reports = Table(
    "lineage_reports",
    metadata,
    _primary("id"),
    _required("unit_key", KEY),
    _required("source"),
    _required("unit"),
    _required("variant"),
    _required("digest", String(32), index=True),
    _required("code_digest", String(32)),
    _required("since", BigInteger),
    _required("last_seen", BigInteger),
    Column("until", BigInteger),
    Column("overtaken", BigInteger),
    Column("run_id", Text),
    Column("commit_id", Text),
    Column("code_version", Text),
    Index("ix_lineage_reports_unit", "unit_key", "until"),
)

statements = Table(
    "lineage_statements",
    metadata,
    _required("digest", String(32), index=True),
    _required("hash", String(32)),
    Column("folded_key", KEY, index=True),
)

scanned_units = Table(
    "lineage_scanned_units",
    metadata,
    _primary(),
    _required("source_key", KEY, index=True),
    _required("unit"),
    _required("digest"),
    _required("schema_digest"),
    _required("problem"),
)


def _events(name: str) -> Table:
    return Table(
        name,
        metadata,
        _primary(),
        _required("name_key", KEY, index=True),
        _required("series_key", KEY),
        _required("at", BigInteger),
        _required("body"),
        Column("report_digest", String(32)),
    )


def _latest(name: str) -> Table:
    return Table(
        name,
        metadata,
        _primary(),
        _required("name_key", KEY, index=True),
        _required("at", BigInteger),
        _required("body"),
    )


runs = _events("lineage_runs")
checks = _events("lineage_checks")
now_runs = _latest("lineage_now_runs")
now_checks = _latest("lineage_now_checks")

now_mentions = Table(
    "lineage_now_mentions",
    metadata,
    _required("report_id", KEY, index=True),
    _required("hash", String(32)),
    _required("role"),
    _required("name_key", KEY, index=True),
    _required("name"),
    Column("namespace", Text),
    _required("source"),
    Column("detail", Text),
    Column("folded_key", KEY, index=True),
    Column("same_as_key", KEY, index=True),
)

now_names = Table(
    "lineage_now_names",
    metadata,
    _primary(),
    _required("name"),
    Column("namespace", Text),
    _required("last_part_key", KEY, index=True),
    _required("dataset_key", KEY, index=True),
)

now_datasets = Table(
    "lineage_now_datasets",
    metadata,
    _primary(),
    _required("name"),
    Column("namespace", Text),
    _required("summary"),
    _required("body"),
)

now_definitions = Table(
    "lineage_now_definitions",
    metadata,
    _primary(),
    _required("dataset_key", KEY, index=True),
    _required("position", Integer),
    Column("name", Text),
    Column("namespace", Text),
    Column("job", Text),
    _required("origin"),
    Column("file", Text),
    _required("source"),
    _required("hash", String(32)),
    Column("body", Text),
    Column("disagreements", Text),
)


def _part_of_definition(name: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, _required("definition_key", KEY, index=True), *columns)


now_inputs = _part_of_definition("lineage_now_inputs", _required("dataset_key", KEY, index=True))

now_edges = _part_of_definition(
    "lineage_now_edges",
    _required("source_key", KEY, index=True),
    _required("target_key", KEY, index=True),
    _required("position", Integer),
    _required("source_dataset_key", KEY),
    Column("source_column", Text),
    Column("target_column", Text),
    _required("subtype"),
    Column("line", Integer),
    Column("rest", Text),
)

now_reads = _part_of_definition("lineage_now_reads", _required("source_key", KEY, index=True))

now_logic = _part_of_definition(
    "lineage_now_logic",
    _required("column_key", KEY, index=True),
    _required("fingerprint"),
    Column("steps", Text),
)

now_gaps = _part_of_definition(
    "lineage_now_gaps", _required("position", Integer), _required("blind", Boolean), _required("body")
)
