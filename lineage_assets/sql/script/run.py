"""Runs a whole text: its statements in order, then each routine that it defines, as a job of its own."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from sqlglot import exp

from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.sql.flow.trace import constant
from lineage_assets.sql.limits import MAX_CHARACTERS, LimitError
from lineage_assets.sql.memory import Memory, Notes, Temporary, Variable
from lineage_assets.sql.request import SqlContext
from lineage_assets.sql.script import calls
from lineage_assets.sql.script.blocks import Reader
from lineage_assets.sql.script.interpreter import Interpreter
from lineage_assets.sql.script.library import Library, routines_of
from lineage_assets.sql.script.nodes import Node, Routine, Trigger
from lineage_assets.sql.script.variables import STATUS_NAMES
from lineage_assets.sql.statements.execute import apply, failure, named_target
from lineage_assets.sql.statements.session import Frame, Session
from lineage_assets.sql.text.fragment import Fragment
from lineage_assets.sql.text.parsing import UnparsedError
from lineage_assets.sql.text.templates import has_templates

_ONE_QUERY = re.compile(r"(?:\s++|--[^\n]*+|/\*.*?\*/|\()*+(?:select|with)\b", re.IGNORECASE | re.DOTALL)


@dataclass
class Ran:
    units: list[str] = field(default_factory=list)
    """The text of each top-level statement."""
    seen: dict[str | None, Notes] = field(default_factory=dict)
    routines: list[Routine] = field(default_factory=list)


def run_script(sql: str, context: SqlContext, session: Session) -> Ran:
    ran = Ran(seen={context.job: session.frame.seen})
    interpreter = Interpreter(session, Library(context.routines, session.rules))
    session.functions = calls.Functions(interpreter) if context.routines else None
    if len(sql) > MAX_CHARACTERS:
        _report(LimitError(f"it is longer than {MAX_CHARACTERS:,} characters"), context.first_line, session)
    elif _run_as_one_query(sql, context, session):
        ran.units.append(sql)
    else:
        _run_units(_read_units(sql, context, session, ran), interpreter, ran)
    return ran


def _run_as_one_query(sql: str, context: SqlContext, session: Session) -> bool:
    """Most SQL is a single query, which is not worth splitting first."""
    text = sql.rstrip("; \t\n")
    if (
        session.rules.family in ("tsql", "teradata", "oracle")
        or "-- COMMAND --" in text
        or has_templates(text)
        or not _ONE_QUERY.match(text)
    ):
        return False
    if ";" in text and ";" in re.sub(r"--[^\n]*|'[^'\n]*'", "", text):
        return False
    scope = session.begin(text, context.first_line)
    try:
        tree = session.syntax.parse(text)
        if not isinstance(tree, exp.Query) or tree.args.get("into"):
            return False
        if (relation := apply(tree, scope, session)) is not None:
            session.write(None, relation, scope.reading)
    except UnparsedError:
        return False
    except (LimitError, RecursionError) as error:
        failure(error, scope)
    session.frame.seen.absorb(scope.reading.notes)
    return True


def _read_units(sql: str, context: SqlContext, session: Session, ran: Ran) -> list[tuple[Node, int]]:
    script = Fragment.of(
        session.holes.fill(sql, session.rules.family, context.first_line), context.first_line, session.rules
    )
    reader, units, done = Reader(script), [], 0
    try:
        for node, text in reader.units():
            done = reader.at
            units.append((node, text.line))
            ran.units.append(session.holes.restore(text.text))
    except (LimitError, RecursionError) as error:
        _report(error, script[done : done + 2].line, session)
    if len(units) <= 1:
        ran.units = [sql]
    for tag, line in session.holes.skipped:
        gap = Gap(GapKind.DYNAMIC_SQL, f"What {tag} adds was not read. Render the template first.", line=line)
        session.frame.inherited.gaps.add(gap)
    return units


def _run_units(units: list[tuple[Node, int]], interpreter: Interpreter, ran: Ran) -> None:
    session, tables = interpreter.session, interpreter.session.tables
    defined = [(routine, unit) for unit, (node, _) in enumerate(units) for routine in routines_of(node)]
    for routine, unit in defined:
        interpreter.library.add(routine, unit)
        session.functions = calls.Functions(interpreter)
    top, defaults = session.frame, []
    session.memory.variables.update(
        (name, Variable(constant(name))) for name in STATUS_NAMES if name[:3] == "sql"
    )
    for top.unit, (node, line) in enumerate(units):
        defaults.append((tables.database, tables.schemas))
        _guarded(partial(interpreter.run, [node]), line, interpreter)
    temporaries = session.memory.temporaries
    attached = {
        interpreter.library.find(r.trigger.function) for r, _ in defined if r.trigger and r.trigger.function
    }
    for routine, unit in defined:
        if any(known and known.routine is routine for known in attached):
            continue
        job = session.holes.restore(".".join(routine.name))
        session.frame = Frame(job, unit, inherited=top.inherited, seen=ran.seen.setdefault(job, Notes()))
        session.memory = Memory(temporaries=dict(temporaries))
        tables.database, tables.schemas = defaults[unit]
        ran.routines.append(routine)
        _guarded(partial(_run_routine, routine, interpreter), routine.line, interpreter)


def _guarded(run: Callable[[], None], line: int, interpreter: Interpreter) -> None:
    """A limit that is passed outside any one statement costs the top-level statement that it is in."""
    session, frame = interpreter.session, interpreter.session.frame
    try:
        run()
    except (LimitError, RecursionError) as error:
        session.frame = frame
        _report(error, line, session)


def _report(error: Exception, line: int, session: Session) -> None:
    session.report(failure(error, session.begin("", line)))


def _run_routine(routine: Routine, interpreter: Interpreter) -> None:
    session = interpreter.session
    session.memory.variables = calls.parameters_of(routine, {})
    interpreter.variables.trigger = None
    if routine.language:
        message = f"{'.'.join(routine.name)} is in {routine.language}, which is not read. Declare it."
        if not routine.is_function:  # A function is traced where it is called, from its arguments.
            session.report(Gap(GapKind.OPAQUE_CODE, message, line=routine.line))
    elif routine.trigger:
        _run_trigger(routine, routine.trigger, interpreter)
    else:
        # What a function returns becomes lineage where it is called.
        interpreter.running, interpreter.results = [routine], [] if routine.is_function else None
        calls.run_body(interpreter, routine)
        interpreter.running, interpreter.results = [], None


def _run_trigger(routine: Routine, trigger: Trigger, interpreter: Interpreter) -> None:
    session = interpreter.session
    if trigger.table.text.upper() in ("DATABASE", "SCHEMA", "ALL", ""):
        return calls.run_body(interpreter, routine)
    with interpreter.scope_for(trigger.table) as scope:
        rows = named_target(trigger.table, scope, session).contents
        session.memory.variables.update((name, Variable(rows.as_row())) for name in trigger.row_names)
        session.memory.temporaries.update(((name,), Temporary(rows)) for name in trigger.table_names)
        fired = constant("fired")
        fired.over = rows.tables
        conditions = [interpreter.variables.condition(trigger.condition, scope)] if trigger.condition else []
        interpreter.variables.trigger = trigger
        known = interpreter.library.find(trigger.function)
        if trigger.function and (known is None or known.routine.language):
            message = f"The SQL of {'.'.join(trigger.function)} is not known. Scan its definition too."
            scope.reading.gap(GapKind.OPAQUE_CODE, message, None)
    if known is not None:
        session.frame.call_line = routine.line if known.unit is None else None
        session.frame.inherited = Notes.of(
            [session.frame.inherited, Notes(units=set() if known.unit is None else {known.unit})]
        )
    with interpreter.under(Variable(fired), *conditions):
        return calls.run_body(interpreter, known.routine if known else routine)
