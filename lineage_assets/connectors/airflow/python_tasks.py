"""The lineage of code that is not SQL. Nothing else in the connector decides what such code does."""

import ast
import re
from collections.abc import Callable, Sequence

from lineage_assets.connectors.airflow.dags import Task
from lineage_assets.connectors.airflow.work import Body, Call, Program
from lineage_assets.connectors.project import Files, Snapshot
from lineage_assets.frames.ends.connections import connected
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.engine import Request, analyze, enter, function_at, load_quietly
from lineage_assets.frames.python.library import Partial
from lineage_assets.frames.python.values import (
    SCALARS,
    SEQUENCES,
    Function,
    Made,
    Outside,
    Place,
    Value,
    hole,
    known_text,
    listed,
)
from lineage_assets.frames.run import Run
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.definition import Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef

_TASK = re.compile(r"airflow\..*\btask(?:\.\w+)?")
_NOT_DATABASES = ("Http", "SSH", "Slack", "Subprocess", "S3", "GCS")
_DEEPEST = 8
"""Of lists in lists, and of tasks that hand their results to one another."""


def trace_body(
    body: Body, job: str, inputs: Sequence[DatasetRef], outputs: Sequence[DatasetRef]
) -> list[Definition]:
    """For what was not followed. `inputs` and `outputs` are what the task declares, or asks of hooks."""
    advice = "Send OpenLineage events from it." if inputs and outputs else "Declare its inlets and outlets."
    message = f"What {body.name} does with the data is not traced. {advice}"
    gap = Gap(GapKind.OPAQUE_CODE, message, line=body.place.line, sources=tuple(inputs))
    edges = tuple(Edge(ColumnRef(ref), None, Subtype.TRANSFORMATION, line=body.place.line) for ref in inputs)
    targets: Sequence[DatasetRef | None] = outputs or [None]
    return [
        Definition(
            target,
            job,
            edges=edges if target else (),
            gaps=(gap,),
            code=body.python,
            dialect="python" if body.python else None,
            file=body.place.file,
            line=body.place.line,
        )
        for target in targets
    ]


def trace_program(program: Program, job: str, catalog: Catalog) -> Lineage:
    """What the function reads and writes, as far as the dataframe engine follows it."""
    return _analyze(program, job, catalog, lambda hook: program.hooks.get(_key_of(hook), Database()))


def program_of(call: Call, files: Files, database: Callable[[Made], Database]) -> Program | None:
    """Follows the call once, to learn which files, hooks and tables it needs. None if it writes nothing."""
    program = Program(call, Snapshot(files), files.home, {})
    found = _analyze(
        program, "", program.files, lambda hook: program.hooks.setdefault(_key_of(hook), database(hook))
    )
    program.files.close()
    return program if any(definition.dataset for definition in found.definitions) else None


def call_of(function: Value, args: Value, kwargs: Value, depth: int = 0) -> Call | None:
    if isinstance(function, Partial):
        given = {**function.kwargs, **(kwargs if isinstance(kwargs, dict) else {})}
        return call_of(function.function, [*function.args, *listed(args)], given, depth)
    if not isinstance(function, Function) or function.args or isinstance(function.node, ast.Lambda):
        return None
    names = [arg.arg for arg in (*function.node.args.posonlyargs, *function.node.args.args)]
    given = dict(zip(names, listed(args), strict=False)) | (kwargs if isinstance(kwargs, dict) else {})
    arguments = {key: _portable(value, key, depth) for key, value in given.items() if isinstance(key, str)}
    return Call(function.node.name, Place(function.scope.file, function.node.lineno), arguments)


def _portable(value: Value, name: str, depth: int) -> Value:
    if isinstance(value, str):  # Airflow fills templates in before it calls the function.
        return re.sub(r"\{\{(.*?)\}\}", lambda found: hole(found[1].strip()), str(value))
    if isinstance(value, SCALARS):
        return value
    if isinstance(value, SEQUENCES) and depth < _DEEPEST:
        return [_portable(item, name, depth + 1) for item in value]
    if isinstance(value, dict) and depth < _DEEPEST and all(isinstance(key, SCALARS) for key in value):
        return {_portable(k, name, depth): _portable(item, name, depth + 1) for k, item in value.items()}
    if isinstance(value, Task) and depth < _DEEPEST and len(value.mapped) == 1:
        given = value.kwargs | value.mapped[0]
        call = call_of(given.get("python_callable"), given.get("op_args"), given.get("op_kwargs"), depth + 1)
        return call or Outside(name)
    return Outside(name)


def _analyze(program: Program, job: str, catalog: Catalog, database: Callable[[Made], Database]) -> Lineage:
    def airflow(run: Run, made: Made) -> Value:
        name = made.callee.last
        if _TASK.fullmatch(made.callee.name) and isinstance(made.get(0), Function):
            return Outside("airflow.task")  # To call it only declares a task.
        is_hook = name == "get_hook" or (name.endswith("Hook") and not name.startswith(_NOT_DATABASES))
        return connected(database(made)) if is_hook else NotImplemented

    def follow(run: Run) -> None:
        load_quietly(run)
        _enter(run, program.call)

    request = Request(
        program.files, program.call.place.file, job, [airflow], catalog=catalog, home=program.home
    )
    return analyze(request, follow)


def _enter(run: Run, call: Call) -> Value:
    """A task that hands its result on is followed too, but what it writes is its own work."""

    def given(value: Value) -> Value:
        if isinstance(value, list | dict):
            return (
                list(map(given, value))
                if isinstance(value, list)
                else {k: given(v) for k, v in value.items()}
            )
        return _enter(run, value) if isinstance(value, Call) else value

    written = len(run.writes)
    arguments = given(call.arguments)
    del run.writes[written:]
    return enter(run, function_at(run, call.place.file, call.name, call.place.line), arguments)


def _key_of(hook: Made) -> str:
    return repr(
        (hook.callee.last, [*map(known_text, hook.args)], {k: known_text(v) for k, v in hook.kwargs.items()})
    )
