"""What a name in FROM means: a CTE, a temporary table, a file or a permanent table."""

import re
from collections.abc import Sequence

from sqlglot import exp

from lineage_assets.model.definition import GapKind
from lineage_assets.model.names import DatasetRef, location_ref
from lineage_assets.sql.flow.relation import Relation, Unlisted
from lineage_assets.sql.flow.trace import Trace, either
from lineage_assets.sql.memory import unite
from lineage_assets.sql.query.reading import Reading, opaque
from lineage_assets.sql.query.scope import Scope, Source
from lineage_assets.sql.tables import Name

_FILE = re.compile(
    r"://|^\.{0,2}/|\.(?:csv|tsv|txt|parquet|json|jsonl|ndjson|xlsx|avro|orc)(?:\.\w{2,4})?$", re.I
)
_FILE_FORMATS = ("parquet", "csv", "json", "orc", "avro", "text", "delta", "binaryfile", "xml", "dfs")
_TEMPORARY_SCHEMAS = ("pg_temp", "temp", "_session", "session", "tempdb", "global_temp", "recurring")


def table_parts(node: exp.Expr) -> list[exp.Expr]:
    """The parts of a table's name; none if it is a function call. T-SQL's `db..t` has the schema `dbo`."""
    parts: list[exp.Expr] = []
    for key in ("catalog", "db", "this"):
        part = node.args.get(key)
        if isinstance(part, exp.Dot):
            parts += part.flatten()
        elif part:
            parts.append(part)
        elif key == "db" and parts:
            parts.append(exp.to_identifier("dbo"))
    return parts if parts and not isinstance(parts[-1], exp.Func) else []


def names_of(parts: Sequence[exp.Expr], reading: Reading) -> list[Name]:
    names = []
    for part in parts:
        name = reading.name(part)
        prefix = "#" if part.args.get("temporary") else "##" if part.args.get("global_") else ""
        if isinstance(part, exp.Parameter | exp.Placeholder):
            prefix = "@" if reading.rules.family == "tsql" else ":"
        if (restored := prefix + reading.script.holes.restore(name.text)) != name.text:
            name = Name(restored, restored)
        names.append(name)
    return names


def is_temporary_name(name: Sequence[Name], reading: Reading) -> bool:
    if reading.rules.family in ("tsql", "redshift") and name[-1].text.startswith(("#", "@")):
        return True
    return len(name) == 2 and name[0].text.lower() in ("pg_temp", "_session")


def temporary_key(name: Sequence[Name], reading: Reading) -> tuple[str, ...]:
    """Temporary tables hide permanent ones of the same name, whatever the default schema is."""
    folded = tuple(part.text.lower() for part in name)
    if len(name) == 1 or folded[0] in _TEMPORARY_SCHEMAS or is_temporary_name(name, reading):
        return folded[-1:]
    current = tuple(part.lower() for part in reading.script.tables.search_path)
    return folded[-1:] if current[-(len(name) - 1) :] == folded[:-1] else folded


def named_table(node: exp.Expr, scope: Scope) -> Source:
    return table_source(table_parts(node), node, scope)


def table_source(parts: Sequence[exp.Expr], node: exp.Expr, scope: Scope) -> Source:
    reading = scope.reading
    script = reading.script
    name = tuple(names_of(parts, reading))
    if (len(name) == 1 or name[0].text.lower() == "recurring") and (cte := scope.cte(name[-1])):
        return Source(name, cte)
    if script.memory.temporaries and (held := script.memory.temporaries.get(temporary_key(name, reading))):
        held = held.refresh() if held.refresh else held
        reading.notes.absorb(held.notes)
        return Source(name[-1:], held.relation)
    if is_temporary_name(name, reading):
        message = f"The temporary table {name[-1].text} is filled elsewhere. Give the code that fills it too."
        return Source(
            name[-1:], opaque(reading.gap(GapKind.UNKNOWN_SCHEMA, message, node), name[-1].text.lower())
        )
    if location := file_location(name, reading):
        return file_source([location], node, scope)
    if name[-1].text.lower() == "dual" and reading.rules.family in (
        "oracle",
        "mysql",
        "snowflake",
        "exasol",
        "",
    ):
        return Source(name, Relation([]))
    if script.holes.dynamic_in(name[-1].text) or name[-1].text.startswith(":"):
        return Source(name[-1:], reading.dynamic_name(node))
    table = script.tables.find(name)
    note_doubts(name, table.complete, node, reading)
    return Source(
        name, table.relation(None if table.complete else reading.line(node), reading.rules.case), table=table
    )


def note_doubts(name: Sequence[Name], known: bool, node: exp.Expr, reading: Reading) -> None:
    dotted = ".".join(part.text for part in name)
    if reading.script.holes.any_in(dotted):
        message = f"The table name {dotted} is only complete when the code runs. Render it first."
        reading.gap(GapKind.DYNAMIC_SQL, message, node)
    elif not known and (rivals := reading.script.tables.rivals(name)):
        message = f"{dotted} could be {' or '.join(sorted(ref.name for ref in rivals))}. Qualify it."
        reading.gap(GapKind.UNKNOWN_SCHEMA, message, node, rivals)


def file_location(name: Sequence[Name], reading: Reading) -> str | None:
    text = name[-1].text
    if not reading.rules.file_tables:
        return None
    if text.startswith("@") and reading.rules.family == "snowflake":
        return text
    if len(name) == 1 and _FILE.search(text):
        return text
    return (
        text
        if len(name) == 2 and name[0].text.lower() in _FILE_FORMATS and ("/" in text or _FILE.search(text))
        else None
    )


def file_ref(location: str, reading: Reading) -> DatasetRef:
    """A stage belongs to the warehouse; any other location is named as OpenLineage names files."""
    location = reading.script.holes.restore(location)
    return (
        DatasetRef(location, reading.script.tables.namespace)
        if location.startswith("@")
        else location_ref(location)
    )


def file_source(
    locations: Sequence[str], node: exp.Expr | None, scope: Scope, columns: Sequence[str] = ()
) -> Source:
    """Several files that are read as one have the same columns."""
    reading = scope.reading
    tables = [reading.script.tables.file(file_ref(location, reading)) for location in locations]
    for table in tables if columns else ():
        table.learn(dict.fromkeys(columns), complete=True)
    relations = [table.relation(reading.line(node), reading.rules.case) for table in tables]
    stem = locations[0].rstrip("/").rpartition("/")[2].partition(".")[0]
    if len(tables) == 1:
        return Source((Name(stem, stem),), relations[0], table=tables[0])
    if all(table.complete for table in tables):
        return Source((Name(stem, stem),), unite(relations))
    refs = frozenset(table.ref for table in tables)
    run = Unlisted(
        lambda name, stored: _in_each([t.column(name, stored, reading.rules.case) for t in tables]),
        either([value for relation in relations for value in relation.values]),
        refs,
    )
    return Source(
        (Name(stem, stem),), Relation([run], either([relation.rows for relation in relations]), refs)
    )


def _in_each(columns: Sequence[Trace]) -> Trace:
    trace = either(columns)
    trace.reads = tuple(read for column in columns for read in column.reads)
    return trace
