"""The entry points. Nothing is run, and what cannot be followed is a gap in the result, not an exception."""

import ast
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lineage_assets.frames.calls import SETTINGS
from lineage_assets.frames.ends.handlers import HANDLERS
from lineage_assets.frames.ends.ledger import Ledger, Write
from lineage_assets.frames.ends.names import Database, Home
from lineage_assets.frames.ends.secrets import redact_python, secrets_in
from lineage_assets.frames.libraries import LIBRARIES
from lineage_assets.frames.python.project import Project
from lineage_assets.frames.python.trees import InvalidPythonError, Trees
from lineage_assets.frames.python.values import Function, Made, Outside, TooMuchError, Value
from lineage_assets.frames.results import definition, leftover
from lineage_assets.frames.run import Handler, Run
from lineage_assets.frames.tracer import Columns, first_line
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.definition import Definition, Gap, GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.sql.engine import collector_paused
from lineage_assets.sql.limits import LimitError

_CONTEXTS = ("context", "_context", "context_", "_")
"""Dagster passes an argument of such a name by position, and all others by name."""
_PLAIN_TYPES = ("str", "int", "float", "bool", "date", "datetime")


@dataclass(frozen=True, slots=True)
class Input:
    """An argument that is a frame."""

    dataset: DatasetRef
    columns: Columns = None
    library: str = "pandas"
    index: tuple[str, ...] = ()
    """Those of the columns that are a pandas frame's index."""


@dataclass(frozen=True, slots=True)
class Request:
    project: Project
    file: str
    job: str | None = None
    handlers: Sequence[Handler] = ()
    real_columns: Mapping[DatasetRef | None, Sequence[str]] = field(default_factory=dict)
    trees: Trees | None = None
    """To parse each of the project's modules once for many requests."""
    catalog: Catalog | None = None
    database: Database = field(default_factory=Database)
    """Where a connection leads if the code does not say."""
    home: Home = field(default_factory=Home)
    expected: frozenset[DatasetRef] = frozenset()
    """The tables that the code is declared to read."""


def returned(result: Value) -> Value:
    """The frame inside `Output(frame)` or `MaterializeResult(value=frame)`, returned or yielded."""
    if isinstance(result, list) and (wrapped := [item for item in result if _is_wrapped(item)]):
        result = wrapped[0] if len(wrapped) == 1 else result
    return result.get(0, "value") if _is_wrapped(result) else result


def _is_wrapped(value: Value) -> bool:
    return isinstance(value, Made) and value.callee.last in ("Output", "MaterializeResult")


def load_quietly(run: Run) -> None:
    """What a module does when it is imported is not the work of one of its functions."""
    try:
        run.machine.modules.load(run.tracer.file)
    finally:
        run.ledger.forget()


def function_at(run: Run, file: str, name: str, line: int | None) -> Function:
    machine = run.machine
    module = machine.modules.load(file)
    tree = machine.trees[file]
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    nodes = [node for node in tree.body if isinstance(node, kinds) and node.name == name]
    if not nodes or (line and not any(_starts_at(node, line) for node in nodes)):
        nodes = [node for node in ast.walk(tree) if isinstance(node, kinds) and node.name == name]
    if not nodes:
        raise LineageError(f"{run.tracer.project.shown(file)} has no function {name}")
    node = min(nodes, key=lambda node: abs(node.lineno - line)) if line else nodes[-1]
    return machine.defined.get(node) or machine.function(node, module)


def enter(run: Run, function: Function, arguments: Mapping[str, Value], wrapper: Value = None) -> Value:
    """Follows a function of the file, through what its decorators made of it if that is given.

    An argument that is not given stands for anything.
    """
    node = function.node
    run.machine.at = (run.tracer.file, ast.Pass(lineno=node.lineno, end_lineno=node.lineno))
    given = {
        key: frame_of(run, value) if isinstance(value, Input) else value for key, value in arguments.items()
    }
    for arg in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs):
        if arg.arg not in given and arg.arg not in function.defaults:
            plain = arg.arg in ("context", "config") or getattr(arg.annotation, "id", "") in _PLAIN_TYPES
            given[arg.arg] = Outside(f"{SETTINGS}.{arg.arg}" if plain else arg.arg)
    run.function = None if isinstance(node, ast.Lambda) else node
    first = node.args.args[0].arg if node.args.args else ""
    context = [given.pop(first)] if wrapper and first in _CONTEXTS and first in given else []
    return run.apply(wrapper or function, *context, **given)


def _starts_at(node: ast.FunctionDef | ast.AsyncFunctionDef, line: int) -> bool:
    return min(part.lineno for part in (node, *node.decorator_list)) <= line <= node.lineno


def frame_of(run: Run, given: Input) -> Value:
    frame = run.read(given.library, given.dataset, given.columns)
    return run.apply(frame.attribute("set_index"), list(given.index)) if given.index else frame


def analyze(request: Request, follow: Callable[[Run], object], target: DatasetRef | None = None) -> Lineage:
    """`follow` drives a run. If it cannot finish, `target` gets the gap, and so does all that was written."""
    return Analysis(request, follow).lineage(target)


class Analysis:
    """A run that has been followed, and may be asked about several of its results."""

    def __init__(self, request: Request, follow: Callable[[Run], object]) -> None:
        ledger = Ledger(request.catalog, request.database, request.home, request.expected)
        trees = request.trees or Trees(request.project)
        self.run = Run(trees, request.file, LIBRARIES, [*request.handlers, *HANDLERS], ledger)
        self._request = request
        with collector_paused():
            self._stopped = _guarded(self.run, lambda: follow(self.run))

    def lineage(
        self,
        target: DatasetRef | None,
        writes: Sequence[Write] | None = None,
        real: Sequence[str] | None = None,
    ) -> Lineage:
        """Of `writes`, or else of all. `real` are the columns that `target` turned out to have."""
        run, request = self.run, self._request
        groups: dict[DatasetRef | None, list[Write]] = {}
        for write in run.writes if writes is None else writes:
            groups.setdefault(write.dataset, []).append(write)
        found: list[Definition] = []
        columns = {**request.real_columns, **({target: real} if real else {})}
        made = (definition(run, group, columns.get(ref)) for ref, group in groups.items())
        with collector_paused():
            stopped = _guarded(run, lambda: found.extend(made)) or self._stopped
        if stopped:
            missing = [r for r in dict.fromkeys([*groups, target]) if all(d.dataset != r for d in found)]
            found = [
                replace(each, gaps=(*each.gaps, stopped)) for each in (*found, *map(Definition, missing))
            ]
        found += leftover(run.ledger, found) if writes is None else ()
        code = _code(run) if found and not stopped else ""
        file, line = request.project.shown(request.file), run.function.lineno if run.function else 1
        placed = (
            replace(
                each, job=request.job, code=code, dialect="python" if code else None, file=file, line=line
            )
            for each in found
        )
        return Lineage(tuple(placed), run.ledger.datasets())


def _code(run: Run) -> str:
    lines, node = run.tracer.lines(run.tracer.file), run.function
    shown = lines[node.lineno - 1 : node.end_lineno] if node else lines
    code = textwrap.dedent("\n".join(shown))
    return redact_python(code, run.secrets | secrets_in(node or run.machine.trees[run.tracer.file], code))


def _guarded(run: Run, work: Callable[[], object]) -> Gap | None:
    line = None
    try:
        work()
    except InvalidPythonError as error:
        kind, message = GapKind.UNPARSED, f"{error}."
        line = error.line if error.file == run.tracer.file else None
    except (TooMuchError, LimitError) as error:
        kind, message = GapKind.LIMIT, f"This code was not followed to its end: {error}."
    except RecursionError:
        kind, message = GapKind.LIMIT, "This code is nested too deeply to follow. Split it."
    except LineageError as error:
        kind, message = GapKind.UNPARSED, f"{error}."
    except Exception as error:  # A fault of ours must not cost the caller its run, nor pass for an answer.
        kind, message = (
            GapKind.UNSUPPORTED,
            f"Following this code failed ({type(error).__name__}). Please report it.",
        )
    else:
        return None
    node = run.machine.stopped_at.get(run.tracer.file)
    return Gap(kind, message, line=line or (first_line(node) if node else run.tracer.spot().line))
