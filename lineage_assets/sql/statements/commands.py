"""Statements that are read from their tokens, since sqlglot does not parse them or parses only some forms."""

from collections.abc import Callable, Sequence

from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import GUESSED, constant, stand_in
from lineage_assets.sql.query.named_tables import file_source
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.statements import definitions
from lineage_assets.sql.statements.execute import execute, named_target
from lineage_assets.sql.statements.session import Session
from lineage_assets.sql.statements.targets import Target, file_target
from lineage_assets.sql.text.fragment import Fragment
from lineage_assets.sql.text.lexer import Kind
from lineage_assets.sql.text.repairs import QUERY_STARTS

Command = Callable[[Fragment, Scope, Session], None]

_NO_LINEAGE = frozenset(
    (
        "GRANT REVOKE DENY COMMIT ROLLBACK SAVEPOINT SAVE RELEASE BEGIN START END ABORT BT ET ANALYZE "
        "ANALYSE VACUUM OPTIMIZE REINDEX CLUSTER COMMENT SHOW DESCRIBE DESC EXPLAIN HELP LOCK UNLOCK "
        "CHECKPOINT RESET UNSET DISCARD LISTEN NOTIFY UNLISTEN PRAGMA INSTALL ATTACH DETACH MSCK REFRESH "
        "UNCACHE COLLECT DBCC WAITFOR FLUSH SYSTEM LIST LS REMOVE RM PURGE ADD CLEAR COMPUTE INVALIDATE "
        "SUMMARIZE SET DEALLOCATE CLOSE NULL PRINT RAISE RAISERROR THROW SIGNAL RESIGNAL GOTO GET MOVE "
        "REVERT ENABLE DISABLE QUIT SECURITY UNDROP AWAIT"
    ).split()
)
_HOLD_DATA = ("TABLE", "VIEW", "MODEL")
_HOLD_NO_DATA = frozenset(
    (
        "INDEX SCHEMA DATABASE SEQUENCE ROLE USER LOGIN GROUP TYPE DOMAIN EXTENSION WAREHOUSE STAGE "
        "FORMAT POLICY TAG STATISTICS INTEGRATION SECRET SERVER TABLESPACE CATALOG VOLUME SHARE AGGREGATE "
        "OPERATOR CAST COLLATION PUBLICATION SESSION SYSTEM ACCOUNT DEFAULT LANGUAGE CREDENTIAL SOURCE "
        "KEY CERTIFICATE DIRECTORY LINK"
    ).split()
)
_ALTER_WITH_LINEAGE = ("RENAME", "SWAP", "ADD", "DROP", "USING", "UPDATE", "DELETE", "AS")
_NOT_COLUMNS = frozenset(
    "CONSTRAINT PRIMARY FOREIGN UNIQUE CHECK INDEX KEY PARTITION DEFAULT ROW NOT".split()
)


def command_for(statement: Fragment) -> Command | None:
    """None if the statement is one for the parser."""
    first, second = statement.word(0), statement.word(1)
    if first == "USE" or (first == "DATABASE" and statement.family == "teradata") or _sets_schema(statement):
        return _use
    if first in ("CREATE", "ALTER", "DROP"):
        return _ddl_command(statement)
    if first == "LOAD":
        return _load if second in ("DATA", "XML") else _nothing
    if first in _NO_LINEAGE or statement.has("UPDATE STATISTICS"):
        return _nothing
    commands = {"COPY": _copy, "UNLOAD": _unload, "EXPORT": _export, "BULK": _load, "PUT": _put}
    return {**commands, "RENAME": _rename, "EXCHANGE": _exchange}.get(first)


def _ddl_command(statement: Fragment) -> Command | None:
    verb = statement.word(0)
    head = statement[: min(statement.until(("(", "AS", "ON")), 14)]
    at = head.find((*_HOLD_DATA, *_HOLD_NO_DATA, "STREAM", "SYNONYM"))
    kind = "" if at is None else head.word(at)
    if verb == "DROP":
        return None if kind in ("TABLE", "VIEW") and statement.family != "oracle" else _nothing
    if verb == "CREATE":
        if kind in ("STREAM", "SYNONYM"):
            return _second_name
        if kind in _HOLD_NO_DATA:
            return (
                _clone_of_many if kind in ("SCHEMA", "DATABASE") and statement.find(("CLONE",)) else _nothing
            )
        return None
    if kind not in ("TABLE", "VIEW") or at is None:
        return _nothing
    if any(statement.find_phrase(phrase) for phrase in ("APPEND FROM", "SWITCH", "EXCHANGE", "SET SCHEMA")):
        return _move
    actions = (n for n in statement.outer(at + 2) if statement.word(n) in _ALTER_WITH_LINEAGE)
    matters = any(
        statement.word(n + 1) not in _NOT_COLUMNS and statement.word(n - 1) != "ON" for n in actions
    )
    return None if matters and statement.find(("CONSTRAINT",)) is None else _nothing


def _nothing(statement: Fragment, scope: Scope, session: Session) -> None:
    """It moves no data, unless a forgotten semicolon has joined the next statement to it."""
    if statement.word(0) in ("GRANT", "REVOKE", "DENY", "EXPLAIN", "SHOW", "DESCRIBE", "DESC", "HELP"):
        return
    if _holds_a_write(statement):
        scope.reading.gap(
            GapKind.UNPARSED, "Two statements seem to run together here. Add the semicolon.", None
        )


def _holds_a_write(statement: Fragment) -> bool:
    phrases = ("INSERT INTO", "DELETE FROM", "MERGE INTO", "CREATE TABLE", "CREATE VIEW")
    update = statement.find(("UPDATE",), 1)
    has_body = statement.word(0) not in ("COMMENT", "RAISE", "CREATE", "ALTER") and any(
        statement[n : n + 1].text.startswith("$") and ";" in statement.value(n) for n in range(len(statement))
    )
    return (
        has_body
        or any(statement.find_phrase(phrase, 1) for phrase in phrases)
        or (update is not None and statement.word(statement.after_name(update + 1)) == "SET")
    )


def _clone_of_many(statement: Fragment, scope: Scope, session: Session) -> None:
    message = "The tables that this clones are not listed here. Scan the warehouse, or declare their lineage."
    scope.reading.gap(GapKind.UNSUPPORTED, message, None)


def _sets_schema(statement: Fragment) -> bool:
    words = {statement.word(n) for n in range(1, 4)}
    return statement.word(0) in ("SET", "ALTER") and (
        bool(words & {"SEARCH_PATH", "CURRENT_SCHEMA", "@@DATASET_ID", "@@DATASET_PROJECT_ID"})
        or statement.has("SET SCHEMA")
        or statement.has("SET CATALOG")
    )


def _use(statement: Fragment, scope: Scope, session: Session) -> None:
    _nothing(statement, scope, session)
    tables, family, kind = session.tables, statement.family, statement.word(1)
    if kind in ("ROLE", "WAREHOUSE", "SECONDARY") and len(statement) > 2:
        return
    if kind == "@@DATASET_PROJECT_ID":
        tables.database = statement.value(3)
        return
    if kind in ("@@DATASET_ID", "SEARCH_PATH", "LOCAL", "SESSION") and statement.word(0) != "USE":
        values = statement[statement.until(("TO", "=")) + 1 :].split()
        names = [name.strip().strip('"') for value in values for name in value.value(0).split(",")]
        tables.schemas = tuple(
            n for n in names if n.lower() not in ("$user", "pg_catalog", "pg_temp", "default", "")
        )
        if len(tables.schemas) > 1:  # A definition keeps only the first.
            session.frame.inherited.units.add(session.frame.unit)
        return
    start = 2 if kind in ("SCHEMA", "DATABASE", "CATALOG", "NAMESPACE") and len(statement) > 2 else 1
    start += statement.word(start) in ("=", "TO")
    parts = [
        session.holes.restore(part) for part in statement[start : statement.after_name(start)].name_parts()
    ]
    names_database = kind == "CATALOG" or (family in ("snowflake", "tsql") and kind != "SCHEMA")
    if len(parts) > 1:
        tables.database, tables.schemas = parts[-2], (parts[-1],)
    elif parts and names_database:
        tables.database, tables.schemas = parts[0], ()
    elif parts:
        tables.schemas = (parts[0],)


def _name_at(
    statement: Fragment, index: int, scope: Scope, session: Session, creating: bool = False
) -> Target:
    return named_target(statement[index : statement.after_name(index)], scope, session, creating)


def _location_at(statement: Fragment, index: int) -> str | None:
    """A quoted path, or a stage or URL, which runs to the next space."""
    if statement.kind(index) is Kind.STRING or statement[index : index + 1].text.startswith('"'):
        return (
            statement.value(index)
            if statement.kind(index) is Kind.STRING or "/" in statement.value(index)
            else None
        )
    text = statement[index:].text
    return text.split(maxsplit=1)[0].rstrip(";") if text.startswith(("@", "file://")) else None


def _rows_at(statement: Fragment, index: int, scope: Scope, session: Session) -> Relation:
    if statement.word(index) == "(":
        return execute(statement.inside(index), scope, session) or Relation([])
    return _name_at(statement, index, scope, session).contents


def _copy(statement: Fragment, scope: Scope, session: Session) -> None:
    start = 1 + (statement.word(1) in ("INTO", "BINARY"))
    direction = statement.until(("FROM", "TO"), start)
    other = direction + 1 + (statement.word(direction + 1) == "PROGRAM")
    bracket = statement.after_name(start)
    has_list = statement.word(start) != "(" and statement.word(bracket) == "(" and bracket < direction
    names = [item.value(0) for item in statement.inside(bracket).split()] if has_list else []
    if statement.word(other - 1) == "PROGRAM" or statement.word(1) in ("FROM", "FILES"):
        message = "This form of COPY is not read. Declare its lineage."
        scope.reading.gap(GapKind.UNSUPPORTED, message, None)
    elif statement.word(direction) == "TO":
        rows = _rows_at(statement, start, scope, session)
        rows = rows.with_entries(_picked(rows, names)) if names else rows
        _write_file(_location_at(statement, other), rows, scope, session)
    elif location := _location_at(statement, start):
        _write_file(location, _rows_at(statement, other, scope, session), scope, session)
    elif statement.word(other) == "(":
        target, rows = _name_at(statement, start, scope, session), _rows_at(statement, other, scope, session)
        by_name = statement.family == "spark" and not names
        target.add(
            rows.with_entries(target.by_name(rows) if by_name else target.by_position(rows, names or None))
        )
    else:
        locations = [location for item in statement[other:].split() if (location := _location_at(item, 0))]
        by_name = (
            statement.family == "spark"
            or statement.find(("MATCH_BY_COLUMN_NAME", "JSON", "AVRO")) is not None
        )
        _fill(_name_at(statement, start, scope, session), names, locations, scope, by_name)


def _picked(rows: Relation, names: Sequence[str]) -> list[Entry]:
    return [
        found[0] if (found := rows.named(name.lower())) else Output(name, rows.unlisted[0].supply(name, name))
        for name in names
        if rows.named(name.lower()) or rows.unlisted
    ]


def _write_file(location: str | None, rows: Relation, scope: Scope, session: Session) -> None:
    if location is None:  # STDOUT: the client gets the rows.
        session.write(None, rows, scope.reading)
    else:
        file_target(location, scope.reading, session).create(rows, DatasetKind.FILE)


def _fill(
    target: Target, names: Sequence[str], locations: Sequence[str], scope: Scope, by_name: bool = False
) -> None:
    """A file's columns are named after those that they fill. Where they go by position, that is a guess."""
    names = names or target.columns or ()
    if not locations:  # STDIN: the data is in the script, or comes from the client.
        return target.add(Relation([target.column(name, constant("data")) for name in names]))
    files = file_source(locations, None, scope).relation
    if not names or not files.unlisted:
        return target.add(files.with_entries(target.by_position(files, names) if names else files.entries))
    values = [files.unlisted[0].supply(name, name) for name in names]
    values = values if by_name else [stand_in(value, value.fingerprint, GUESSED) for value in values]
    return target.add(
        files.with_entries([target.column(n, value) for n, value in zip(names, values, strict=True)])
    )


def _strings(fragment: Fragment) -> list[str]:
    return [fragment.value(n) for n in range(len(fragment)) if fragment.kind(n) is Kind.STRING]


def _option(statement: Fragment, name: str) -> list[str]:
    """The strings of `name = 'a'` or `name = ['a', 'b']`, at any depth."""
    at = next((n for n in range(len(statement)) if statement.has(f"{name} =", n)), None)
    rest = statement[at + 2 :] if at is not None else statement[:0]
    return _strings(rest[: rest.until((",", ")"))])


def _load(statement: Fragment, scope: Scope, session: Session) -> None:
    """LOAD DATA in Hive, MySQL and BigQuery, and BULK INSERT."""
    start = statement.until(("INSERT", "TABLE", "INTO", "OVERWRITE"), 1)
    while statement.word(start) in ("INSERT", "TABLE", "INTO", "OVERWRITE", "TEMP"):
        start += 1
    target, stop = _name_at(statement, start, scope, session), statement.after_name(start)
    locations = _option(statement, "URIS") or _strings(statement)[:1]
    lists = [
        n
        for n in statement.outer(stop)
        if statement.word(n) == "(" and statement.word(n - 1) not in _OPTION_WORDS
    ]
    items = statement.inside(lists[0]).split() if lists else []
    if statement.family == "mysql" and statement.find(("SET",), lists[0] if lists else len(statement)):
        scope.reading.gap(GapKind.UNSUPPORTED, "The SET clause of LOAD DATA is not read.", None)
    _fill(target, [item.value(0) for item in items if not item.word(0).startswith("@")], locations, scope)


_OPTION_WORDS = ("PARTITION", "FILES", "WITH", "OPTIONS", "COLUMNS", "PARTITIONS")


def _unload(statement: Fragment, scope: Scope, session: Session) -> None:
    query = statement.inside(1)
    if query.kind(0) is Kind.STRING:
        query = Fragment.of(query.value(0), query.line, session.rules)
    rows = execute(query, scope, session) or Relation([])
    _write_file(_location_at(statement, statement.until(("TO",)) + 1), rows, scope, session)


def _export(statement: Fragment, scope: Scope, session: Session) -> None:
    query, locations = statement[statement.until(("AS",)) + 1 :], _option(statement, "URI")
    if query.word(0) not in QUERY_STARTS or not locations:
        scope.reading.gap(GapKind.UNSUPPORTED, "This form of EXPORT is not read. Declare its lineage.", None)
    else:
        _write_file(locations[0], execute(query, scope, session) or Relation([]), scope, session)


def _put(statement: Fragment, scope: Scope, session: Session) -> None:
    words = [word.strip("'") for word in statement.text.split()]
    if len(words) > 2:
        _write_file(words[2], file_source([words[1]], None, scope).relation, scope, session)


def _rename(statement: Fragment, scope: Scope, session: Session) -> None:
    for pair in statement[1 + (statement.word(1) in ("TABLE", "VIEW", "OBJECT")) :].split():
        new = _name_at(pair, pair.until(("TO", "AS")) + 1, scope, session, creating=True)
        definitions.rename(_name_at(pair, 0, scope, session), new)


def _exchange(statement: Fragment, scope: Scope, session: Session) -> None:
    second = statement.until(("AND",)) + 1
    definitions.swap(_name_at(statement, 2, scope, session), _name_at(statement, second, scope, session))


def _move(statement: Fragment, scope: Scope, session: Session) -> None:
    """ALTER TABLE forms that move rows between tables, or a table between schemas."""
    start = statement.until(("TABLE", "VIEW")) + 1
    start += 2 * statement.has("IF EXISTS", start)
    own, stop = _name_at(statement, start, scope, session), statement.after_name(start)
    if statement.has("SET SCHEMA", stop):
        name = f"{statement[stop + 2 : stop + 3].text}.{statement[stop - 1 : stop].text}"
        return definitions.rename(
            own, named_target(Fragment.of(name, statement.line, session.rules), scope, session, True)
        )
    other = _name_at(statement, statement.until(("FROM", "TO", "TABLE"), stop) + 1, scope, session)
    if statement.word(stop) == "EXCHANGE":
        return definitions.swap(own, other)
    target, rows = (other, own.contents) if statement.word(stop) == "SWITCH" else (own, other.contents)
    return target.add(rows.with_entries(target.by_name(rows, only_shared=True)))


def _second_name(statement: Fragment, scope: Scope, session: Session) -> None:
    """A stream or a synonym shows another table's rows."""
    start = statement.until(("STREAM", "SYNONYM")) + 1
    start += 3 * statement.has("IF NOT EXISTS", start)
    at = statement.until(("TABLE", "VIEW", "FOR", "STAGE", "CLONE"), statement.after_name(start)) + 1
    rows = _name_at(statement, at, scope, session).contents
    _name_at(statement, start, scope, session, creating=True).create(rows, DatasetKind.VIEW)
