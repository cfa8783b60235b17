"""Source connectors: the records that they make of tables."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from lineage_assets.connectors.kafka.configs import Settings, UntracedError, pattern_of
from lineage_assets.connectors.kafka.databases import Database, jdbc_database, row_of
from lineage_assets.connectors.kafka.options import Connection
from lineage_assets.connectors.kafka.topics import Topic, fitted
from lineage_assets.connectors.kafka.values import Record, Value
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.names import DatasetRef, split_name
from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.record import UNKNOWN, Shape
from lineage_assets.sql import SqlContext, analyze, known_dialect

_DEBEZIUM = {
    "PostgresConnector": "postgres",
    "MySqlConnector": "mysql",
    "MariaDbConnector": "mysql",
    "SqlServerConnector": "mssql",
}
_COLUMN_RULE = re.compile(r"column\.(mask\.with|mask\.hash|truncate\.to)\.")
_MOST_CHOICES = 1000


@dataclass(frozen=True, slots=True)
class Surroundings:
    stated: Connection
    known: Catalog
    topics: Mapping[str, Topic]
    """Those that have a schema or a declaration."""


Producer = Callable[[Settings, Surroundings], Iterator[Record | Gap]]


def producer_of(class_name: str) -> Producer | None:
    name = class_name.rpartition(".")[2]
    if name in _DEBEZIUM:
        return lambda settings, around: _Debezium(_DEBEZIUM[name], settings, around).records()
    return _jdbc if name in ("JdbcSourceConnector", "JdbcSource") else None


def _jdbc(settings: Settings, around: Surroundings) -> Iterator[Record | Gap]:
    database, prefix = jdbc_database(settings, around.stated), settings.text("topic.prefix")
    if query := settings.text("query"):
        yield _queried(query, prefix, database, around.known)
        return
    patterns = settings.listed("table.include.list")
    names = [*settings.listed("table.whitelist"), *(name for p in patterns for name in _spelled_out(p) or ())]
    excluded = settings.listed("table.exclude.list")
    for name in (name for name in names if not _matches(excluded, name)):
        parts = split_name(name) or (name,)
        table = database.table(parts)
        yield Record(prefix + parts[-1], row_of(table, around.known), (table,))
    if not names or not all(map(_spelled_out, patterns)):
        yield Gap(
            GapKind.UNKNOWN_SCHEMA, "It copies tables that it does not name. List them in `table.whitelist`."
        )


def _queried(query: str, topic: str, database: Database, known: Catalog) -> Record:
    dialect = known_dialect(database.dialect or "")
    lineage = analyze(query, SqlContext(dialect, known, database.namespace, database.search_path))
    if len(lineage.definitions) != 1:
        raise UntracedError("Its `query` is not one SELECT.")
    [found] = lineage.definitions
    members = {
        column.name: Value(
            edges=tuple(edge for edge in found.edges if edge.column == column.name),
            steps=tuple(step.code for step in column.logic.steps),
            gap=next((gap.message for gap in found.gaps if gap.column == column.name), None),
        )
        for column in found.columns
    }
    rows = tuple(edge for edge in found.edges if edge.column is None)
    gaps = tuple(gap for gap in found.gaps if gap.column is None)
    filters = tuple(replace(step, line=None) for step in found.rows.steps)
    return Record(topic, Value(members=members), found.inputs, rows=rows, filters=filters, gaps=gaps)


class _Debezium:
    def __init__(self, system: str, settings: Settings, around: Surroundings) -> None:
        self._system, self._settings, self._around = system, settings, around
        self._prefix = settings.text("topic.prefix", "database.server.name")
        if not self._prefix:
            raise UntracedError("It has no `topic.prefix`, so its topics are not known.")
        if settings.raw("topic.naming.strategy") or settings.text("topic.delimiter", default=".") != ".":
            raise UntracedError("It names its topics in its own way. State them in a mapping contract.")
        host, port = settings.fixed("database.hostname"), settings.fixed("database.port")
        placed = host and port == settings.raw("database.port")
        namespace = url_namespace(f"{system}://{host}{port and ':'}{port}") if placed else None
        self._database = Database(namespace, settings.fixed("database.dbname")).as_stated(around.stated)

    def records(self) -> Iterator[Record | Gap]:
        patterns = self._settings.listed("table.include.list", "table.whitelist")
        named = [name for pattern in patterns for name in _spelled_out(pattern) or ()]
        several = self._settings.listed("database.names") if self._system == "mssql" else []
        databases: Sequence[str | None] = several or (None,)
        for database in databases:
            start = f"{self._prefix}.{database}." if database else f"{self._prefix}."
            seen = [topic.removeprefix(start) for topic in self._around.topics if topic.startswith(start)]
            names = {name.lower(): name for name in (*named, *seen) if name.count(".") == 1}
            for name in filter(self._is_captured, names.values()):
                owner = None if self._system == "mysql" else database or self._database.name
                table = DatasetRef(f"{owner}.{name}" if owner else name, self._database.namespace)
                yield self._record(start + re.sub(r"[^\w.-]", "_", name), name, table)
        if not patterns or not all(
            name.count(".") == 1 for p in patterns for name in _spelled_out(p) or [""]
        ):
            yield Gap(
                GapKind.UNKNOWN_SCHEMA,
                "It captures tables that it does not name; only those whose topic has a schema are shown. "
                "Name each as schema.table in `table.include.list`.",
            )

    def _is_captured(self, name: str) -> bool:
        level = "database" if self._system == "mysql" else "schema"
        return self._passes("table", name) and self._passes(level, name.partition(".")[0])

    def _passes(self, level: str, name: str) -> bool:
        include = self._settings.listed(f"{level}.include.list", f"{level}.whitelist")
        exclude = self._settings.listed(f"{level}.exclude.list", f"{level}.blacklist")
        return _matches(include, name) if include else not _matches(exclude, name)

    def _record(self, topic: str, name: str, table: DatasetRef) -> Record:
        row = fitted(row_of(table, self._around.known), self._row_shape(topic))
        if row.rest:
            row = row.with_members({**self._named_by_rules(name, row), **(row.members or {})})
        members = {
            column: self._obscured(f"{name}.{column}", value)
            for column, value in (row.members or {}).items()
            if self._passes("column", f"{name}.{column}")
        }
        row = row.with_members(members)
        about = {"source": "struct", "op": "string", "ts_ms": "long", "transaction": "struct"}
        event = {key: Value(kind, steps=(f"the event's {key}",)) for key, kind in about.items()}
        return Record(topic, Value(members={"before": row, "after": row, **event}), (table,))

    def _row_shape(self, topic: str) -> Shape:
        found = self._around.topics.get(topic)
        members = (found and found.value and found.value.members) or ()
        return next((member.shape for member in members if member.name == "after"), UNKNOWN)

    def _named_by_rules(self, table: str, row: Value) -> dict[str, Value]:
        """Where the table's columns are not known, a rule that masks one still shows that it is there."""
        patterns = [
            p for key in self._settings.values if _COLUMN_RULE.match(key) for p in self._settings.listed(key)
        ]
        names = (name.rpartition(".") for pattern in patterns for name in _spelled_out(pattern) or ())
        return {column: found for owner, _, column in names if owner == table and (found := row.get(column))}

    def _obscured(self, column: str, value: Value) -> Value:
        for key in self._settings.values:  # The end of a key may be a salt, which is not kept.
            if (rule := _COLUMN_RULE.match(key)) and _matches(self._settings.listed(key), column):
                what = rule[1].removesuffix(".with").removesuffix(".to")
                value = value.changed(f"column.{what}", masking=what != "truncate")
        return value


def _matches(patterns: Sequence[str], name: str) -> bool:
    return any(pattern_of(pattern, re.IGNORECASE).fullmatch(name) for pattern in patterns)


def _spelled_out(pattern: str) -> list[str] | None:
    """The names in `sales\\.(orders|items)`. None for a pattern that has no end of them."""
    names = [""]
    for at, part in enumerate(re.split(r"\((?:\?:)?([^()]*)\)", pattern.removeprefix("^").removesuffix("$"))):
        choices = [re.sub(r"\\\.|\[\.\]", ".", c) for c in (part.split("|") if at % 2 else [part])]
        if len(names) * len(choices) > _MOST_CHOICES or not all(
            re.fullmatch(r"[\w. -]*", c) for c in choices
        ):
            return None
        names = [name + choice for name in names for choice in choices]
    return names
