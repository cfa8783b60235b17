"""Reads the definition of a procedure, function, trigger, task, macro or package."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.sql.script.nodes import Block, Declaration, Node, Parameter, Return, Routine, Trigger
from lineage_assets.sql.text.fragment import Fragment
from lineage_assets.sql.text.lexer import Kind, first_word

if TYPE_CHECKING:
    from lineage_assets.sql.script.blocks import Reader

_KINDS = ("PROCEDURE", "PROC", "FUNCTION", "TRIGGER", "MACRO", "PACKAGE", "EVENT", "TASK", "PIPE", "RULE")
_MODIFIERS = frozenset(
    "OR REPLACE ALTER TEMP TEMPORARY SECURE EDITIONABLE NONEDITIONABLE CONSTRAINT AGGREGATE EXTERNAL".split()
)
_STATEMENTS = frozenset("BEGIN DECLARE RETURN INSERT UPDATE DELETE SELECT WITH SET CALL IF REPLACE".split())
_MODES = ("IN", "OUT", "INOUT", "VARIADIC", "NOCOPY")
_SQL_LANGUAGES = ("", "sql", "plpgsql", "plpgsql_check")


def routine_kind(script: Fragment, start: int) -> int | None:
    """The index of the word PROCEDURE, or the like, if a definition starts here."""
    verb, index = script.word(start), start + 1
    if verb not in ("CREATE", "REPLACE") and not (verb == "ALTER" and script.family == "tsql"):
        return None
    while script.word(index) in _MODIFIERS or script.has("TABLE FUNCTION", index):
        index += 1
    if script.word(index) == "DEFINER":
        index = next((n for n in range(index, index + 12) if script.word(n) in (*_KINDS, "VIEW")), index)
    return index if script.word(index) in _KINDS else None


def read_routine(reader: "Reader") -> Node:
    """A definition with no name or no body is left as a plain statement, which is then reported."""
    start, is_created = reader.at, routine_kind(reader.script, reader.at) is not None
    node = _definition(reader)
    is_empty = isinstance(node, Routine) and not (node.body or node.language or node.trigger)
    if node is not None and not (is_created and is_empty):
        return node
    reader.at = start
    return reader.plain()


def _definition(reader: "Reader") -> Node | None:
    script, line = reader.script, reader.script[reader.at : reader.at + 1].line
    reader.at = routine_kind(script, reader.at) or reader.at
    kind = reader.word()
    reader.at += 1
    reader.take("BODY")
    reader.take("IF NOT EXISTS")
    if not script.is_name(reader.at):
        return None
    start, reader.at = reader.at, script.after_name(reader.at)
    name = tuple(script[start : reader.at].name_parts())
    if kind == "PACKAGE":
        return _package(reader, name)
    routine = Routine(
        name, line, [], is_function=kind in ("FUNCTION", "MACRO") and script.family != "teradata"
    )
    if kind in ("TRIGGER", "RULE"):
        return _trigger(reader, routine, kind)
    if kind in ("EVENT", "TASK", "PIPE"):
        reader.up_to(("DO", "AS"))
        reader.at += reader.word() != ";"
        return replace(routine, body=[reader.statement()])
    return _body(reader, _result(reader, replace(routine, parameters=_parameters(reader))))


def _package(reader: "Reader", name: tuple[str, ...]) -> Block | None:
    reader.up_to(("AS", "IS"))
    if not (reader.take("AS") or reader.take("IS")):
        return None
    members = reader.declarations()
    shared = [member for member in members if isinstance(member, Declaration)]
    routines: list[Node] = [
        replace(member, name=(*name, *member.name), body=[*shared, *member.body])
        for member in members
        if isinstance(member, Routine) and member.body
    ]
    return reader.block(routines)


def _parameters(reader: "Reader") -> tuple[Parameter, ...]:
    script = reader.script
    if reader.word() == "(":
        listed, reader.at = script.inside(reader.at), script.after_brackets(reader.at)
    else:
        start = reader.at
        while reader.word().startswith("@"):
            reader.at += 1 + (reader.word(1) == "AS")
            reader.up_to((",", "AS", "WITH", "FOR"))
            reader.take(",")
        listed = script[start : reader.at]
    parameters = []
    for item in listed.split():
        words = {item.word(index) for index in item.outer()}
        at = next((index for index in range(len(item)) if item.word(index) not in _MODES), 0)
        unnamed = (
            script.family in ("postgres", "redshift")
            and item.word(at + 1) in ("", "(", "[")
            and len(item) > 0
        )
        name = "" if unnamed and item.kind(at + 1) is not Kind.NAME else item.value(at).lower()
        parameters.append(
            Parameter(name, bool(words & {"OUT", "OUTPUT", "INOUT"}), bool(words & {"READONLY", "TABLE"}))
        )
    return tuple(parameters)


def _result(reader: "Reader", routine: Routine) -> Routine:
    script = reader.script
    if script.family == "oracle" or not reader.take("RETURNS"):
        return routine
    table = script.value(reader.at).lower() if reader.word().startswith("@") else None
    reader.at += table is not None
    if not script.has("TABLE (", reader.at):
        return routine
    start, columns = reader.at, tuple(item.value(0) for item in script.inside(reader.at + 1).split())
    reader.at = script.after_brackets(reader.at + 1)
    body: list[Node] = [Declaration(script[start - 1 : reader.at])] if table else []
    return replace(routine, body=body, result_columns=columns, result_table=table)


def _body(reader: "Reader", routine: Routine) -> Routine:
    script, family, start = reader.script, reader.script.family, reader.at
    openers = {"oracle": ("AS", "IS"), "tsql": ("AS", "BEGIN", "RETURN"), "mysql": (*_STATEMENTS, ":")}
    while reader.up_to(openers.get(family, ("AS", "BEGIN", "RETURN"))) is not None and _is_option(reader):
        reader.at += 1
    options = script[start : reader.at]
    reader.at -= reader.word() == ":"  # It starts with a label.
    if reader.word() in (";", ""):  # A forward declaration, or code in another language.
        return replace(
            routine, language=_language(options) or ("external" if options.find(("LANGUAGE",)) else None)
        )
    has_as = reader.take("AS") or reader.take("IS")
    if script.kind(reader.at) is Kind.STRING and has_as and (family != "duckdb"):
        text, line = script.value(reader.at), script[reader.at : reader.at + 1].line
        language = _language(reader.plain()) or _language(options)
        return (
            replace(routine, language=language)
            if language
            else replace(routine, body=_in_string(text, line, reader, routine))
        )
    if language := _language(options) or (
        reader.word(1).lower() if reader.word() in ("LANGUAGE", "EXTERNAL") else None
    ):
        reader.plain()
        return replace(routine, language=language)
    return replace(routine, body=[*routine.body, *_statements(reader, routine, has_as)])


def _is_option(reader: "Reader") -> bool:
    """`EXECUTE AS OWNER` and `CHARACTER SET` are not where the body starts."""
    return (reader.word(), reader.word(-1)) in (("AS", "EXECUTE"), ("AS", "EXEC"), ("SET", "CHARACTER"))


def _language(options: Fragment) -> str | None:
    language = options.value(options.until(("LANGUAGE",)) + 1).lower()
    return None if language in _SQL_LANGUAGES else language


def _in_string(text: str, line: int, reader: "Reader", routine: Routine) -> list[Node]:
    rules = reader.script.document.rules
    if first_word(text, rules) in (*_STATEMENTS, "<<", "CREATE", "MERGE", "TRUNCATE"):
        return reader.nested(text, line)
    body = Fragment.of(text, line, rules)
    if body.word(0) == "#VARIABLE_CONFLICT":
        return reader.nested(body[2:].text, body[2:].line)
    if routine.is_function:
        return [Return(body.split(";")[0])] if len(body) else []
    return reader.nested(text, line)


def _statements(reader: "Reader", routine: Routine, has_as: bool) -> list[Node]:
    script, family = reader.script, reader.script.family
    if family == "tsql":  # The body is the rest of the batch.
        return reader.sequence() or [Block([])]
    if family == "oracle":
        return [reader.block(reader.declarations())]
    if family == "teradata" and reader.word() == "(":
        inside, reader.at = script.inside(reader.at), script.after_brackets(reader.at)
        return reader.nested(inside.text, inside.line)
    if routine.is_function and has_as and reader.word() not in ("BEGIN", "DECLARE", "RETURN"):
        reader.take("TABLE")
        value = reader.plain()
        return [Return(value[: value.until(("OPTIONS",))])]
    was_in_body, reader.in_body = reader.in_body, True
    body = [reader.statement()]
    reader.in_body = was_in_body
    return body


def _trigger(reader: "Reader", routine: Routine, kind: str) -> Node | None:
    script = reader.script
    reader.up_to(("TO",) if kind == "RULE" else ("ON",))
    if reader.word() not in ("ON", "TO") or not script.is_name(reader.at + 1):
        return None
    start, reader.at = reader.at + 1, script.after_name(reader.at + 1)
    table, start = script[start : reader.at], reader.at
    openers = (
        ("DO",)
        if kind == "RULE"
        else ("AS",)
        if script.family == "tsql"
        else (*_STATEMENTS, "EXECUTE", "COMPOUND")
    )
    while reader.up_to(openers) is not None and _is_option(reader):
        reader.at += 1
    trigger = _trigger_on(table, script[start : reader.at])
    if reader.take("EXECUTE"):
        call = reader.plain()
        return replace(
            routine, trigger=replace(trigger, function=tuple(call[1 : call.after_name(1)].name_parts()))
        )
    if reader.take("COMPOUND TRIGGER"):
        return replace(routine, trigger=trigger, body=[reader.block(reader.declarations())])
    while reader.word() in ("AS", "DO", "INSTEAD", "ALSO"):
        reader.at += 1
    was_in_body, reader.in_body = reader.in_body, True
    body = (
        reader.sequence()
        if script.family == "tsql"
        else []
        if reader.take("NOTHING")
        else [reader.statement()]
    )
    reader.in_body = was_in_body
    return replace(routine, trigger=trigger, body=body)


def _trigger_on(table: Fragment, options: Fragment) -> Trigger:
    """With its condition, and the names under which its body sees the changed rows."""
    rows, tables = ["new", "old"], ["inserted", "deleted"] if options.family == "tsql" else []
    for index in (n for n in options.outer() if options.word(n) in ("NEW", "OLD", "NEW_TABLE", "OLD_TABLE")):
        at = next(
            n for n in range(index + 1, len(options) + 1) if options.word(n) not in ("ROW", "TABLE", "AS")
        )
        is_table = "TABLE" in options.word(index) or options.word(index + 1) == "TABLE"
        (tables if is_table else rows).append(options.value(at).lower())
    when = options.find(("WHEN", "WHERE"))
    return Trigger(table, tuple(rows), tuple(tables), None if when is None else options[when + 1 :])
