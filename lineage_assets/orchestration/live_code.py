"""A running function as the dataframe engine's values: its real constants, closures, helpers and resources.

Objects are only looked at: no property is read and nothing is called. Modules are not followed from their
first line, since their variables already hold what they came to.
"""

import ast
import inspect
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from types import FunctionType, ModuleType
from typing import Any

from dagster import Config, ConfigurableResource, EnvVar

from lineage_assets.connectors.project import Files
from lineage_assets.frames.calls import SETTINGS
from lineage_assets.frames.ends.connections import connected, spark_session
from lineage_assets.frames.ends.names import database_at
from lineage_assets.frames.ends.secrets import is_secret
from lineage_assets.frames.ends.services import managed
from lineage_assets.frames.python import statements
from lineage_assets.frames.python.values import (
    Class,
    Function,
    Instance,
    Made,
    Native,
    Outside,
    Place,
    Scope,
    TooMuchError,
    Value,
)
from lineage_assets.frames.run import Run
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting
from lineage_assets.orchestration.connections import address_of

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_ADDRESS = ("database", "schema_", "schema", "account", "host", "port", "project")
_TRANSPARENT = ("functools", "contextlib", "tenacity", "backoff", "pandera", "dagster")
_CLOCKS = ("now", "utcnow", "today", "yesterday", "time_ns", "gmtime", "localtime", "time", "uuid1", "uuid4")
_MOST_ITEMS = 2_000
_DEEPEST = 6
_CACHED_STEPS = 5_000
_NOT_PLAIN = object()


class Loaded(Files):
    """The files of a running process, by their whole paths less the first slash."""

    def __init__(self, file: str) -> None:
        top = Path(Path(file).anchor)
        super().__init__(Setting("", Path.cwd(), top))
        self._own = Path(file)
        for folder in self._own.parents:
            # The demo lies inside this package, which is a library to it as to any other project.
            if not (folder / "__init__.py").exists() or folder == Path(__file__).parents[1]:
                break
            self._own = folder

    def holds(self, file: str | None) -> bool:
        """The function's own package counts even where it is installed, and no other that is."""
        if not file or not file.endswith(".py"):
            return False
        return Path(file).is_relative_to(self._own) or not (file.startswith(_LIBRARIES) or _is_ours(file))

    def exists(self, name: str) -> bool:
        return not self._is_hidden(name) and super().exists(name)

    def _is_hidden(self, name: str) -> bool:
        """This package is a library, even where a checkout of it is on the path."""
        return _is_ours(str(self.root / name)) and not (self.root / name).is_relative_to(self._own)

    def name_for(self, file: str) -> str:
        return self.name_of(Path(file).absolute())

    def homes(self) -> list[str]:
        folders = (str(Path(entry).absolute()) for entry in sys.path)
        return [self.name_for(folder) for folder in folders if not folder.startswith(_LIBRARIES)]

    def find(self, path: str, near: str | None = None) -> str | None:
        """Only SQL is read: any other file may be data, or may have changed since the run opened it."""
        name = self.name_for(path)
        return name if name.lower().endswith((".sql", ".hql")) and self.exists(name) else None

    def shown(self, name: str) -> str:
        return short_path(str(self.root / name))


def is_transparent(value: object) -> bool:
    """A library's wrapper, which gives what the function inside it gives."""
    return "__wrapped__" in _variables(value) and _home_of(value) in _TRANSPARENT


def _home_of(value: object) -> str:
    module = value.__globals__.get("__name__", "") if type(value) is FunctionType else type(value).__module__
    return str(module).partition(".")[0]


def _is_ours(file: str) -> bool:
    return Path(file).is_relative_to(Path(__file__).parents[1])


def short_path(file: str) -> str:
    """Relative to the project where it can be, so that the same code gives the same lineage anywhere."""
    path = Path(file)
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


class LiveCode:
    def __init__(self, run: Run, files: Loaded) -> None:
        self._run, self._files = run, files
        self._modules: dict[int, Scope] = {}
        self._made: dict[int, Value] = {}
        self._asked: set[tuple[int, str]] = set()

    def function(self, function: FunctionType) -> Function:
        """Raises LineageError if its source is not to be found."""
        if id(function) not in self._made:
            code, space = function.__code__, function.__globals__
            module = self._module(space, code.co_filename)
            node = self._node(module.file, code.co_name, code.co_firstlineno)
            scope = Scope(module.file, module)
            self._made[id(function)] = made = Function(node, scope, {})
            self._bind(node, space, module)
            for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
                with suppress(ValueError):  # A cell that is still empty.
                    scope.names[name] = self.value(cell.cell_contents, name, node)
            positional = code.co_varnames[: code.co_argcount]
            defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
            defaults.update(function.__kwdefaults__ or {})
            made.defaults.update({name: self.value(given, name, node) for name, given in defaults.items()})
        found: Function = self._made[id(function)]
        return found

    def value(self, value: object, name: str, user: ast.AST) -> Value:
        """`user` is the code that names it, which tells what is needed of a module."""
        found = self._own(value, name, user)
        return _foreign(value, name) if found is _NOT_PLAIN else found

    def _own(self, value: Any, name: str, user: ast.AST, depth: int = 0) -> Value:
        kind = type(value)
        if issubclass(kind, EnvVar) or (issubclass(kind, str) and is_secret(name)):
            return Outside(f"{SETTINGS}.{name}")
        if issubclass(kind, Enum):
            return self._own(value._value_, name, user, depth)
        if kind in (str, int, float, bool, type(None)):
            return value
        if issubclass(kind, PurePath):
            return PurePosixPath(value.as_posix())
        if kind.__name__ == "SparkSession":
            return spark_session(self._run.machine)
        if kind.__name__ in ("PySparkResource", "LazyPySparkResource"):
            return Instance(Class(name, [], {}), {"spark_session": spark_session(self._run.machine)})
        if kind in (list, tuple, set, frozenset, dict):
            return self._collection(value, name, user, depth)
        with suppress(LineageError):
            return self._code(value, name, user, depth)
        return _NOT_PLAIN

    def _collection(self, value: Any, name: str, user: ast.AST, depth: int) -> Value:
        if len(value) > _MOST_ITEMS or depth > _DEEPEST:
            return _NOT_PLAIN
        self._run.machine.budget.spend(len(value) // 10)
        keys = list(value) if isinstance(value, dict) else [name] * len(value)
        given = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        pairs = zip(keys, given.values() if isinstance(given, dict) else given, strict=True)
        items = [self._own(item, str(key), user, depth + 1) for key, item in pairs]
        if any(item is _NOT_PLAIN for item in items) or not all(type(k) in (str, int, bool) for k in keys):
            return _NOT_PLAIN
        if isinstance(value, dict):
            return dict(zip(keys, items, strict=True))
        return tuple(items) if isinstance(value, tuple) else items

    def _code(self, value: Any, name: str, user: ast.AST, depth: int) -> Value:
        """A function, a module, a class or an object that the project defines."""
        kind, space = type(value), _variables(value)
        if kind is FunctionType and self._files.holds(value.__code__.co_filename):
            return self.function(value)
        if is_transparent(value):
            inner = self._own(space["__wrapped__"], name, user, depth)
            if kind.__name__ == "_lru_cache_wrapper" and isinstance(inner, Function):
                return Native(partial(self._cached, inner))
            is_managed = _home_of(value) == "contextlib" and isinstance(inner, Function)
            return managed(inner) if is_managed else inner
        if kind is ModuleType and self._files.holds(space.get("__file__")):
            module = self._module(space, space["__file__"])
            for word in {node.attr for node in ast.walk(user) if isinstance(node, ast.Attribute)}:
                self._variable(word, space, module, user)
            return module
        if issubclass(kind, Config) and not issubclass(kind, ConfigurableResource):
            return Outside(f"{SETTINGS}.config")
        made = self._class(value if issubclass(kind, type) else kind)
        if not isinstance(made, Class) or issubclass(kind, type):
            return made
        if id(value) not in self._made:
            self._made[id(value)] = instance = Instance(made, base=Outside(name))
            fields = {key: item for key, item in space.items() if not key.startswith("__")}
            instance.names.update({key: self.value(item, key, user) for key, item in fields.items()})
        return self._made[id(value)]

    def _cached(self, function: Function, made: Made) -> Value:
        """What is cached is often costly. It changes nothing, so giving it up loses nothing else."""
        machine = self._run.machine
        doubts = machine.doubts
        with suppress(TooMuchError), machine.budget.capped(_CACHED_STEPS):
            return machine.call(function, made)
        machine.doubts = doubts
        return machine.call(Outside(function.name), made)

    def _class(self, kind: type) -> Value:
        space = _variables(sys.modules.get(kind.__module__))
        if not self._files.holds(space.get("__file__")):
            return _NOT_PLAIN
        if id(kind) not in self._made:
            self._made[id(kind)] = _NOT_PLAIN
            module = self._module(space, space["__file__"])
            for node in self._run.machine.trees[module.file].body:
                if isinstance(node, ast.ClassDef) and node.name == kind.__qualname__:
                    self._bind(node, space, module)
                    statements.run(self._run.machine, [node], module)
                    self._made[id(kind)] = module.names[node.name]
        return self._made[id(kind)]

    def _module(self, space: Mapping[str, Any], file: str) -> Scope:
        name = self._files.name_for(file)
        return self._modules.setdefault(id(space), Scope(name, names={"__file__": file}))

    def _node(self, file: str, name: str, line: int) -> ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda:
        around = [
            top
            for top in self._run.machine.trees[file].body
            if min(part.lineno for part in (top, *getattr(top, "decorator_list", ()))) <= line
            if line <= (top.end_lineno or line)
        ]
        found = [
            node
            for top in around
            for node in ast.walk(top)
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
            if getattr(node, "name", "<lambda>") == name
            if min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) == line
        ]
        if len(found) != 1:
            raise LineageError(f"The source of {name} was not found in {self._files.shown(file)}")
        return found[0]

    def _bind(self, node: ast.AST, space: Mapping[str, Any], module: Scope) -> None:
        """Gives the module the variables that this code names."""
        is_function = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        parts = getattr(node, "body", []) if is_function else [node]
        for name in dict.fromkeys(n.id for part in parts for n in ast.walk(part) if isinstance(n, ast.Name)):
            self._variable(name, space, module, node)

    def _variable(self, name: str, space: Mapping[str, Any], module: Scope, user: ast.AST) -> None:
        if name not in space or (id(space), name) in self._asked:
            return
        self._asked.add((id(space), name))
        value = space[name]
        found = self._own(value, name, user)
        if isinstance(found, str | int | float | PurePosixPath) and self._is_from_clock(name, space, module):
            found = Outside(f"{SETTINGS}.{name}")  # Its value would be a change of logic each day.
        if isinstance(found, Scope):  # Other code may need more of it.
            self._asked.remove((id(space), name))
        if found is not _NOT_PLAIN:
            module.names[name] = found
            return
        module.names[name] = _foreign(value, name)
        if inspect.ismodule(value) or _is_engine(value) or _is_frame(value):
            return
        # Such as an imported function, or a Polars expression: the statement that made it says what it is.
        for statement in filter(
            None, (_binding(top, name) for top in self._run.machine.trees[module.file].body)
        ):
            if isinstance(statement, ast.ImportFrom) and (home := self._imported_from(statement, space)):
                original = statement.names[0].name
                self._variable(original, home[0], home[1], user)
                module.names[name] = home[1].names.get(original, module.names[name])
            else:
                self._bind(statement, space, module)
                statements.run(self._run.machine, [statement], module)
        self._run.ledger.forget()

    def _is_from_clock(self, name: str, space: Mapping[str, Any], module: Scope) -> bool:
        """Whether the statement that set it, or one that this builds on, asks for the time or for chance."""
        waiting, seen = [(name, space, module)], set()
        while waiting:
            name, space, module = waiting.pop()
            if name not in space or (id(space), name) in seen or inspect.ismodule(space[name]):
                continue
            seen.add((id(space), name))
            for node in filter(
                None, (_binding(top, name) for top in self._run.machine.trees[module.file].body)
            ):
                if isinstance(node, ast.ImportFrom) and (home := self._imported_from(node, space)):
                    waiting.append((node.names[0].name, *home))
                for part in ast.walk(node):
                    called = part.func if isinstance(part, ast.Call) else None
                    if (getattr(called, "attr", None) or getattr(called, "id", None)) in _CLOCKS:
                        return True
                    if isinstance(part, ast.Name):
                        waiting.append((part.id, space, module))
        return False

    def _imported_from(
        self, node: ast.ImportFrom, space: Mapping[str, Any]
    ) -> tuple[Mapping[str, Any], Scope] | None:
        package = str(space.get("__package__") or "").split(".")
        start = package[: len(package) - node.level + 1] if node.level else []
        other = _variables(sys.modules.get(".".join([*start, *filter(None, [node.module])])))
        return (
            (other, self._module(other, other["__file__"]))
            if self._files.holds(other.get("__file__"))
            else None
        )


def _binding(node: ast.stmt, name: str) -> ast.stmt | None:
    """The statement, or the part of an import, that sets this variable."""
    if isinstance(node, ast.ImportFrom):
        names = [alias for alias in node.names if (alias.asname or alias.name) == name]
        return ast.copy_location(ast.ImportFrom(node.module, names, node.level), node) if names else None
    if isinstance(node, ast.FunctionDef):
        return node if node.name == name else None
    targets = getattr(node, "targets", None) or [getattr(node, "target", None)]
    is_set = any(isinstance(target, ast.Name) and target.id == name for target in targets)
    return node if is_set and isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) else None


def _variables(value: object) -> Mapping[str, Any]:
    try:
        found = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return found if isinstance(found, Mapping) else {}


def _is_engine(value: object) -> bool:
    return type(value).__module__.startswith("sqlalchemy.") and "url" in _variables(value)


def _is_frame(value: object) -> bool:
    """One that outlives a run may have been changed by any other."""
    return type(value).__name__ in ("DataFrame", "Series")


def _foreign(value: Any, name: str) -> Value:
    kind, space = type(value), _variables(value)
    package = kind.__module__.partition(".")[0]
    if kind is ModuleType:
        return Outside(str(space.get("__name__", name)))
    if _is_engine(value):
        return connected(database_at(address_of(space["url"])))
    if package in ("datetime", "decimal", "logging", "re"):
        return Outside(f"{package}.{name}")
    if package.startswith("dagster_") or kind.__name__ == "DuckDBPyConnection":
        address = {key.rstrip("_"): space[key] for key in _ADDRESS if type(space.get(key)) in (str, int)}
        is_resource = package.startswith("dagster_")
        callee = Outside(f"{package}.{kind.__name__}" if is_resource else "duckdb.connect")
        return Made(callee, [], address, Place("", 0), spread=not is_resource)
    return Outside(name)
