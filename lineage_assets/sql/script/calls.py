"""Code that runs other code: calls of known routines, which are followed, and dynamic SQL."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from sqlglot import exp

from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import COMPUTED, constant
from lineage_assets.sql.limits import MAX_CALL_DEPTH
from lineage_assets.sql.memory import Notes, Variable, unite
from lineage_assets.sql.query.expressions import trace_expression
from lineage_assets.sql.query.reading import opaque
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.script.blocks import Reader
from lineage_assets.sql.script.into import into_clause
from lineage_assets.sql.script.library import Known
from lineage_assets.sql.script.nodes import Block, Routine
from lineage_assets.sql.script.variables import STATUS_NAMES, Variables
from lineage_assets.sql.statements import definitions
from lineage_assets.sql.statements.execute import named_target
from lineage_assets.sql.statements.strings import possible_texts
from lineage_assets.sql.text.fragment import Edit, Fragment
from lineage_assets.sql.text.lexer import Kind

if TYPE_CHECKING:
    from lineage_assets.sql.script.interpreter import Interpreter

_HARMLESS = frozenset(
    (
        "dbms_output dbms_stats dbms_lock dbms_application_info dbms_mview dbms_sql "
        "raise_application_error sp_addextendedproperty sp_updateextendedproperty sp_updatestats "
        "sp_refreshview sp_recompile sp_getapplock sp_releaseapplock system$log system$log_info"
    ).split()
)
_SQL_VERBS = frozenset(
    (
        "SELECT WITH INSERT UPDATE DELETE MERGE CREATE ALTER DROP TRUNCATE COMMIT ROLLBACK NULL RAISE "
        "CLOSE SAVEPOINT VALUES END BEGIN GOTO"
    ).split()
)


@dataclass(frozen=True, slots=True)
class Argument:
    value: Variable
    name: str = ""
    text: Fragment | None = None
    """Where an output parameter's value goes."""


def run_if_call(
    interpreter: "Interpreter", statement: Fragment, scope: Scope, in_block: bool
) -> list[Relation] | None:
    """The results of a CALL or EXECUTE in any of their forms; None if the statement is neither."""
    word, family = statement.word(0), statement.family
    if word in ("EXEC", "EXECUTE"):
        is_call = family in ("tsql", "oracle", "teradata") and statement.word(1) not in ("(", "IMMEDIATE")
        if statement.word(1) in ("AS", "TASK", "ALERT"):
            return []
        return call(interpreter, statement, scope) if is_call else dynamic(interpreter, statement, scope)
    if word == "CALL":
        return call(interpreter, statement, scope)
    after = statement.after_name(0)
    is_bare = after == len(statement) or (
        statement.word(after) == "(" and statement.after_brackets(after) == len(statement)
    )
    if family == "oracle" and in_block and is_bare and word not in _SQL_VERBS:
        return call(interpreter, statement.prefixed("CALL"), scope)
    return None


def call(interpreter: "Interpreter", statement: Fragment, scope: Scope) -> list[Relation]:
    start = 3 if statement.word(2) == "=" else 1  # T-SQL's `EXEC @status = name`.
    stop = statement.after_name(start)
    name = statement[start:stop].name_parts() or [""]
    listed = (
        statement.inside(stop)
        if statement.word(stop) == "("
        else statement[stop : statement.until(("WITH",), stop)]
    )
    items = listed.split()
    if name[-1].lower() in ("sp_executesql", "sysexecsql") and items:
        return _run_texts(
            interpreter, _without_name(items[0]), scope, [_argument(interpreter, i, scope) for i in items[2:]]
        )
    if [part.lower() for part in name[-2:]] == ["dbms_sql", "parse"] and len(items) > 1:
        return _run_texts(interpreter, _without_name(items[1]), scope, [])
    if name[-1].lower() == "sp_rename" and len(items) > 1:
        return _sp_rename(interpreter, [_without_name(item).value(0) for item in items], scope)
    if any(part.lower() in _HARMLESS for part in name) or (
        name[0].lower() in interpreter.session.memory.variables and len(name) > 1
    ):
        return []
    arguments = [_argument(interpreter, item, scope) for item in items]
    known = interpreter.library.find(name, len(arguments))
    if known is not None:
        results = invoke(interpreter, known, arguments, scope)
    else:
        kind = GapKind.DYNAMIC_SQL if name[0].startswith("@") else GapKind.OPAQUE_CODE
        message = (
            f"The procedure {'.'.join(name)} is called, but its code is not known. Scan its definition too."
        )
        results = [opaque(scope.reading.gap(kind, message, None), ".".join(name).lower())]
        for text in (
            a.text for a, item in zip(arguments, items, strict=True) if item.find(("OUT", "OUTPUT"))
        ):
            interpreter.variables.assign(
                text, Variable(results[0].values[0], scope.reading.notes), scope
            ) if text else None
    return _into(interpreter, statement, results, scope)


def _without_name(item: Fragment) -> Fragment:
    return item[2:] if item.word(1) in ("=", "=>", ":=") else item


def _argument(interpreter: "Interpreter", item: Fragment, scope: Scope) -> Argument:
    named = item.word(1) in ("=>", ":=") or (item.word(1) == "=" and item.word(0).startswith("@"))
    value = item[2:] if named else item
    value = value[:-1] if value.word(len(value) - 1) in ("OUT", "OUTPUT") and len(value) > 1 else value
    if value.family == "tsql" and len(value) == 1 and value.is_name(0) and not value.word(0).startswith("@"):
        return Argument(
            Variable(constant(value.text), texts=(value.value(0),)), item.value(0).lower() * named
        )
    is_variable = value.after_name(0) == len(value) and value.kind(len(value) - 1) is Kind.WORD
    return Argument(
        interpreter.variables.value(value, scope),
        item.value(0).lower() * named,
        value if is_variable else None,
    )


def _into(
    interpreter: "Interpreter", statement: Fragment, results: list[Relation], scope: Scope
) -> list[Relation]:
    at = statement.find(("INTO",))
    if at is None:
        return results
    interpreter.variables.assign_row(into_clause(statement, at)[0], unite(results or [Relation([])]), scope)
    return []


def _sp_rename(interpreter: "Interpreter", texts: Sequence[str], scope: Scope) -> list[Relation]:
    session = interpreter.session
    old = Fragment.of(texts[0], scope.reading.first_line, session.rules)
    kind = texts[2].upper() if len(texts) > 2 else "OBJECT"
    if kind == "COLUMN":
        definitions.rename_column(named_target(old[:-2], scope, session), old.value(len(old) - 1), texts[1])
    elif kind == "OBJECT":
        new = old.edited([Edit(len(old) - 1, len(old), f"[{texts[1]}]")])
        definitions.rename(
            named_target(old, scope, session), named_target(new, scope, session, creating=True)
        )
    return []


def invoke(
    interpreter: "Interpreter", known: Known, arguments: Sequence[Argument], scope: Scope
) -> list[Relation]:
    """Runs a routine in its caller's job. It shares the caller's temporary tables, but not its variables."""
    session, routine = interpreter.session, known.routine
    carries_data = any(argument.value.trace.anchored for argument in arguments)
    if routine in interpreter.running and not (routine.is_function or carries_data):
        return []  # A second round can write nothing that the first did not.
    if routine.language or routine in interpreter.running or len(interpreter.running) >= MAX_CALL_DEPTH:
        return [_not_followed(routine, arguments, scope)]
    memory, outer = session.memory, session.memory.variables
    bound = _bind(routine, arguments)
    memory.variables = {**_shared(outer, scope), **parameters_of(routine, bound)}
    for parameter in routine.parameters:
        text = bound[parameter.name].text if parameter.name in bound else None
        if parameter.is_table and text and (held := memory.temporaries.get((text.text.lower(),))):
            memory.temporaries[(parameter.name,)] = held
    inherited = Notes(units={known.unit} if known.unit is not None else set())
    with _inside(interpreter, routine, scope, inherited, pinned=known.unit is None) as results:
        was_repeating, interpreter.is_repeating = (
            interpreter.is_repeating,
            routine in session.frame.called and len(interpreter.running) > 2,
        )
        session.frame.called.add(routine)
        try:
            run_body(interpreter, routine)
        finally:
            interpreter.is_repeating = was_repeating
    inner = memory.variables
    memory.variables = {**outer, **_shared(inner, scope)}
    outputs = [p for p in routine.parameters if p.is_output and p.name in inner]
    for parameter in outputs:
        if parameter.name in bound and (text := bound[parameter.name].text):
            interpreter.variables.assign(text, inner[parameter.name], scope)
    if routine.is_function and outputs and not results:
        results.append(Relation([Output(p.name, inner[p.name].trace) for p in outputs]))
    return [_named(result, routine.result_columns) for result in results]


def _not_followed(routine: Routine, arguments: Sequence[Argument], scope: Scope) -> Relation:
    label, kind, why = (
        ".".join(routine.name),
        GapKind.LIMIT,
        "is called recursively, or too deep in other calls",
    )
    if routine.language:
        kind, why = GapKind.OPAQUE_CODE, f"is written in {routine.language}"
    gap = scope.reading.gap(kind, f"{label} {why}, so this call is not followed. Declare its lineage.", None)
    return opaque(gap, label.lower(), [(COMPUTED, argument.value.trace) for argument in arguments])


def _shared(variables: Mapping[str, Variable], scope: Scope) -> dict[str, Variable]:
    """MySQL's `@name` belongs to the session, not to a routine."""
    is_mysql = scope.reading.rules.family == "mysql"
    return {name: held for name, held in variables.items() if is_mysql and name.startswith("@")}


def run_body(interpreter: "Interpreter", routine: Routine) -> None:
    outer, columns = interpreter.variables, interpreter.result_columns
    interpreter.variables = Variables(interpreter.session, dict(outer.cursors), trigger=outer.trigger)
    interpreter.result_columns = routine.result_columns
    memory = interpreter.session.memory
    was_in_function, memory.in_function = memory.in_function, routine.is_function
    interpreter.run([Block(routine.body)])
    memory.in_function = was_in_function
    interpreter.variables, interpreter.result_columns = outer, columns
    held = interpreter.session.memory.temporaries.pop((routine.result_table or "",), None)
    if held is not None:
        scope = interpreter.session.begin("", routine.line)
        scope.reading.notes.absorb(held.notes)
        interpreter.give_back(held.relation, scope)


def _bind(routine: Routine, arguments: Sequence[Argument]) -> dict[str, Argument]:
    names = [parameter.name or str(n) for n, parameter in enumerate(routine.parameters, start=1)]
    if routine.is_function and len(arguments) < len(names):
        names = [
            name for name, parameter in zip(names, routine.parameters, strict=True) if not parameter.is_output
        ]
    by_position = dict(zip(names, (argument for argument in arguments if not argument.name), strict=False))
    return {**by_position, **{argument.name: argument for argument in arguments if argument.name}}


def parameters_of(routine: Routine, bound: dict[str, Argument]) -> dict[str, Variable]:
    """A parameter that no caller fills is a value from outside, which has no source."""
    variables = {name.lower(): Variable(constant(name)) for name in (*STATUS_NAMES, *routine.result_columns)}
    for number, parameter in enumerate(routine.parameters, start=1):
        name = parameter.name or str(number)
        variables[name] = variables[str(number)] = (
            bound[name].value if name in bound else Variable(constant(f"${number}"))
        )
    return variables


def _named(result: Relation, names: Sequence[str]) -> Relation:
    values = result.by_position(len(names))
    return (
        result.with_entries([Output(n, v) for n, v in zip(names, values, strict=False)]) if names else result
    )


@contextmanager
def _inside(
    interpreter: "Interpreter", code: object, scope: Scope, inherited: Notes, pinned: bool
) -> Iterator[list[Relation]]:
    """Collects the results of called code, and hands all that it noted to the calling statement."""
    session, frame = interpreter.session, interpreter.session.frame
    line = scope.reading.line(None) if pinned else frame.call_line
    session.frame = replace(
        frame, call_line=line, seen=Notes(), inherited=Notes.of([frame.inherited, inherited])
    )
    outer, results = interpreter.results, list[Relation]()
    interpreter.results = results
    interpreter.running.append(code)
    try:
        yield results
    finally:
        interpreter.running.pop()
        scope.reading.notes.absorb(session.frame.seen)
        session.frame, interpreter.results = frame, outer


def dynamic(interpreter: "Interpreter", statement: Fragment, scope: Scope) -> list[Relation]:
    """EXECUTE [IMMEDIATE] text [INTO ...] [USING ...], or the name of a prepared statement."""
    start = (statement.word(0) in ("EXEC", "EXECUTE")) + (statement.word(1) == "IMMEDIATE")
    stop = statement.until(("INTO", "USING", "BULK", "AT", "AS", "RETURNING"), start)
    text, using = statement[start:stop], statement.find(("USING",), stop)
    values = statement[:0] if using is None else statement[using + 1 : statement.until(("INTO",), using)]
    prepared = interpreter.variables.cursor(text.value(0), scope)
    if prepared and text.word(1) in ("", "("):
        values, text = text.inside(1) if text.word(1) == "(" else values, prepared
    if values.word(0) == "(" and values.after_brackets(0) == len(values):
        values = values.inside(0)
    arguments = [_using(interpreter, item, scope) for item in values.split()]
    return _into(interpreter, statement, _run_texts(interpreter, text, scope, arguments), scope)


def _using(interpreter: "Interpreter", item: Fragment, scope: Scope) -> Argument:
    alias = item.until(("AS",))
    value = item[sum(item.word(n) in ("IN", "OUT") for n in range(2)) : alias]
    return Argument(
        interpreter.variables.value(value, scope), f"@{item.value(alias + 1).lower()}" * (alias < len(item))
    )


def _run_texts(
    interpreter: "Interpreter", expression: Fragment, scope: Scope, arguments: Sequence[Argument]
) -> list[Relation]:
    session, reading = interpreter.session, scope.reading
    is_sql = expression.word(0) in _SQL_VERBS and expression.word(0) != "NULL"
    texts = (expression.text,) if is_sql else interpreter.variables.value(expression, scope).texts
    inherited = Notes(units=set(reading.notes.units))
    if (
        not texts
        or len(interpreter.running) >= MAX_CALL_DEPTH
        or any(session.holes.dynamic_in(session.holes.restore(t)) for t in texts)
    ):
        message = "This SQL is built from values that are only known when it runs. Declare its lineage."
        inherited.gaps.add(gap := reading.gap(GapKind.DYNAMIC_SQL, message, None))
        if not texts or len(interpreter.running) >= MAX_CALL_DEPTH:
            return [opaque(gap, expression.text.lower())]
    for number, argument in enumerate(arguments, start=1):
        session.memory.variables[argument.name or f"__argument{number}"] = argument.value

    def run(text: str) -> None:
        script = Fragment.of(text, reading.first_line, session.rules)
        script = script.edited(_numbered_arguments(script)) if any(not a.name for a in arguments) else script
        interpreter.run([node for node, _ in Reader(script).units()])

    with _inside(
        interpreter, expression, scope, inherited, pinned=not _written_in_place(expression)
    ) as results:
        interpreter.any_of([partial(run, text) for text in texts])
    for argument in arguments:
        if (
            argument.text
            and argument.name
            and (held := session.memory.variables[argument.name]) is not argument.value
        ):
            interpreter.variables.assign(argument.text, held, scope)
    return results


def _written_in_place(expression: Fragment) -> bool:
    return len(expression) == 1 and expression.kind(0) is Kind.STRING


def _numbered_arguments(script: Fragment) -> Iterator[Edit]:
    """`?` and Oracle's `:name` go by their order, `$2` and Snowflake's `:2` by their number."""
    count = 0
    mark = ":" if script.family == "snowflake" else ""
    for index in range(len(script)):
        word, numbered = script.word(index), script.kind(index + 1) is Kind.NUMBER
        if word == "?" or (word == ":" and script.family == "oracle"):
            count += 1
            yield Edit(index, index + 1 + (word == ":"), f"{mark}__argument{count}")
        elif word in ("$", ":") and numbered and (word == "$") != (script.family == "snowflake"):
            yield Edit(index, index + 2, f"{mark}__argument{script.value(index + 1)}")


class Functions:
    """Lets a query call the SQL functions of the library."""

    def __init__(self, interpreter: "Interpreter") -> None:
        self._interpreter = interpreter

    def knows(self, name: Sequence[str]) -> bool:
        return self._interpreter.library.find(name) is not None

    def call(self, name: Sequence[str], call: exp.Expr, scope: Scope) -> Relation | None:
        session, nodes = self._interpreter.session, list(call.iter_expressions())
        known = self._interpreter.library.find(name, len(nodes)) if isinstance(call, exp.Anonymous) else None
        if known is None or not known.routine.is_function or known.routine.language:
            return None
        arguments = []
        for node in call.expressions:
            named = isinstance(node, exp.Kwarg | exp.PropertyEQ)
            value = node.expression if named else node
            held = Variable(
                trace_expression(value, scope), texts=possible_texts(value, session.memory, session.holes)
            )
            arguments.append(Argument(held, node.this.name.lower() if named else ""))
        results = invoke(self._interpreter, known, arguments, scope)
        return _any_result(results) if results else Relation([Output(name[-1], constant("null"))])


def _any_result(results: Sequence[Relation]) -> Relation:
    """A function's RETURN statements agree by position, whatever they call their columns."""
    names = [output.name for output in results[0].outputs]
    return unite([results[0], *(_named(result, names) for result in results[1:])])
