"""Calls, classes and assignment. What lies outside the files is left to a `World`."""

import ast
import posixpath
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Protocol

from lineage_assets.frames.python import generators
from lineage_assets.frames.python.branches import Jump, Stretch, within
from lineage_assets.frames.python.classes import fill_fields
from lineage_assets.frames.python.containers import call_method, change_list, set_slice
from lineage_assets.frames.python.expressions import evaluate, key_of, subscript_key
from lineage_assets.frames.python.heap import Heap, Mutable, Slot
from lineage_assets.frames.python.library import Library, Opened, Partial
from lineage_assets.frames.python.modules import Modules
from lineage_assets.frames.python.statements import run
from lineage_assets.frames.python.trees import Trees
from lineage_assets.frames.python.values import (
    SEQUENCES,
    SPREAD,
    Budget,
    Class,
    Function,
    Instance,
    Made,
    Modelled,
    Native,
    Outside,
    Package,
    Place,
    Scope,
    Unknown,
    Unsettled,
    Value,
    doubted,
    either,
    has_hole,
    is_unsettled,
    items_of,
)

_DEEPEST = 25


class World(Protocol):
    def call(self, made: Made) -> Value:
        """A call that the files do not define. The callee's name is empty if it is not known at all."""

    def attribute(self, value: Value, name: str) -> Value: ...

    def assign(self, value: Value, name: str, given: Value) -> None: ...

    def combine(self, sign: str, left: Value, right: Value, place: Place) -> Value:
        """NotImplemented for what Python itself defines."""

    def choose(self, values: list[Value], tests: Sequence[Value]) -> Value:
        """Any of the values, as the tests decide."""

    def vague(self, given: Sequence[Value], result: Value) -> Value:
        """What stands for an operation on `given` that could not be worked out. `result` is the default."""

    def intercept(self, made: Made) -> Value:
        """Asked before Python's own library is. NotImplemented leaves the call to that."""

    def inside(self, value: Value) -> AbstractContextManager[None]: ...

    def adopt(self, instance: Instance, made: Made) -> None:
        """Told of each new instance of a class that the files define, and of the call that made it."""


@dataclass(frozen=True)
class _Super:
    instance: Instance
    after: Class


class Machine:
    def __init__(self, trees: Trees, budget: Budget, world: World) -> None:
        self.budget, self.world = budget, world
        self.library = Library(trees.files, budget)
        self.doubts = 0
        """How many of the branches being followed may not be taken."""
        self.heap = Heap()
        self._slots: dict[tuple[int, Value], Slot] = {}
        self.claim: Callable[[Value, str], Value] = lambda value, name: NotImplemented
        """May answer for an attribute of an outside or unknown value."""
        self.entered: Callable[[dict[str, Value]], None] = lambda names: None
        """Told the arguments of each function that is followed, by name."""
        self.stretches: list[Stretch] = []
        self.at: tuple[str, ast.AST] = ("", ast.Pass(lineno=1, end_lineno=1))
        """The file and the node of the operation in hand."""
        self.called: ast.AST | None = None
        """What the latest call calls, which tells `frame.name()` from `frame.name`."""
        self.tests: list[Value] = []
        """Those of the branches being followed."""
        self.attempted: list[Value] = []
        """Values whose making may have raised, as the world tells. They decide whether a handler runs."""
        self.stopped_at: dict[str, ast.AST] = {}
        """In each file, the innermost operation that an error broke off."""
        self.callers: list[tuple[str, ast.AST]] = []
        self.defined: dict[ast.AST, Function] = {}
        """Each function as it was before its decorators."""
        self.exits: list[Callable[[], object]] | None = None
        """While a `with` makes its context: what is to be followed when its block ends."""
        self.statement: ast.stmt | None = None
        self.scope = Scope("")
        """The statement in hand, and its variables."""
        self.trees = trees
        self.modules = Modules(self)

    def function(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, scope: Scope) -> Function:
        spec = node.args
        pairs = [
            *zip([*spec.posonlyargs, *spec.args][::-1], spec.defaults[::-1], strict=False),
            *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
        ]
        return Function(node, scope, {arg.arg: evaluate(self, given, scope) for arg, given in pairs if given})

    def call(self, callee: Value, made: Made) -> Value:
        if isinstance(callee, Function) and len(self.callers) < _DEEPEST:
            return self._enter(callee, made)
        if isinstance(callee, Native):
            return callee.call(made)
        if isinstance(callee, Modelled):
            return callee.call(made)
        if isinstance(callee, Partial):
            args, kwargs = [*callee.args, *made.args], callee.kwargs | made.kwargs
            return self.call(callee.function, replace(made, args=args, kwargs=kwargs))
        if isinstance(callee, Class):
            instance = Instance(callee)
            self.call(self._member(instance, callee.ancestry(), "__init__"), made)
            self.world.adopt(instance, made)
            return instance
        if isinstance(callee, Instance) and callee.is_callable:
            return self.call(self.attribute(callee, "__call__"), made)
        if isinstance(callee, Unsettled):
            return callee
        if isinstance(callee, Unknown) and callee.options:
            return self.world.choose([self.call(option, made) for option in callee.options], ())
        if isinstance(callee, Outside):
            made = Made(callee, made.args, made.kwargs, made.place, made.spread)
            if (value := self.world.intercept(made)) is not NotImplemented:
                return value
            if (value := self.library.call(made)) is not NotImplemented and not (
                callee.name == "builtins.open" and isinstance(value, Unknown)
            ):
                return self._settled(value, [made.args, made.kwargs])
        elif isinstance(callee, Made):
            made = replace(made, callee=Outside(callee.callee.name, callee))
        return self.world.call(made)

    def _enter(self, function: Function, made: Made) -> Value:
        scope = Scope(function.scope.file, function.scope, _bound(function, made))
        self.entered(scope.names)
        if function.owner and function.args:
            scope.names["super()"] = _Super(function.args[0], function.owner)
        if isinstance(function.node, ast.Lambda):
            return self._follow(partial(evaluate, self, function.node.body, scope))
        body = function.node.body
        if function.manages and self.exits is not None and (halves := generators.halves(body)):
            body = halves[0]
            self.exits.append(partial(self._follow, partial(self._body, halves[1], scope)))
        self._follow(partial(self._body, body, scope))
        if function.manages:
            return [*scope.names.get("yield", ()), None][0]
        generators.finish(scope)
        results = scope.results
        return scope.names.get("yield") or (self.world.choose(results, scope.tests) if results else Unknown())

    def _body(self, body: Sequence[ast.stmt], scope: Scope) -> None:
        if within(self, Jump.RETURN, partial(run, self, body, scope), scope) is None:
            scope.results.append(None)

    def _follow(self, callee: Callable[[], Value]) -> Value:
        self.callers.append(self.at)
        outer = self.statement, self.scope
        try:
            return callee()
        except Exception:
            self.stopped_at.setdefault(*self.at)
            raise
        finally:
            self.statement, self.scope = outer
            self.at = self.callers.pop()

    def special(self, value: Value, name: str, *args: Value) -> Value:
        """Calls a method such as `__enter__`. NotImplemented if the files define none for this value."""
        method = value.of.function(name) if isinstance(value, Instance) else None
        return self.apply(method, value, *args) if method else NotImplemented

    def apply(self, function: Function, subject: Value, *args: Value) -> Value:
        made = Made(Outside(""), list(args), {}, Place(function.scope.file, function.node.lineno))
        return self.call(replace(function, args=(subject,)), made)

    def _settled(self, result: Value, given: Sequence[Value]) -> Value:
        return self.world.vague(given, result) if isinstance(result, Unknown) else result

    def _method(self, subject: Value, name: str, method: Native, made: Made) -> Value:
        result = call_method(self, subject, name, method, made)
        return self._settled(result, [subject, made.args, made.kwargs])

    def perhaps(self, item: Value, tests: Sequence[Value]) -> Value:
        """An item that is put in a collection only if the tests hold."""
        steered = any(isinstance(test, Modelled) for test in tests)
        steered |= isinstance(item, Modelled) and is_unsettled(tests)
        return self.world.choose([item, None], tests) if steered else doubted(item)

    def element(self, value: Value) -> Value:
        """Stands for each item of something whose items are not known."""
        return value.element() if isinstance(value, Modelled) else self.world.vague([value], Unknown())

    def parent_of(self, scope: Scope) -> Value:
        return scope.names.get("super()", Unknown())

    def attribute(self, value: Value, name: str) -> Value:
        if isinstance(value, Modelled):
            return value.attribute(name)
        is_open = isinstance(value, Outside | Made | Unknown) or (isinstance(value, str) and has_hole(value))
        if is_open and (own := self.claim(value, name)) is not NotImplemented:
            return own
        if isinstance(value, Outside):
            return Outside(f"{value.name}.{name}", value.owner)
        if isinstance(value, Made):
            return Outside(f"{value.callee.name}.{name}", value)
        if isinstance(value, Scope):
            inner = value.file.endswith("__init__.py") and name not in value.names
            found = self.modules.local(posixpath.join(posixpath.dirname(value.file), name)) if inner else None
            return found or value.names.get(name, Unknown())
        if isinstance(value, Package):
            return self.modules.local(f"{value.folder}/{name}") or Outside(
                f"{value.folder.replace('/', '.')}.{name}"
            )
        if isinstance(value, Instance):
            return (
                value.names[name] if name in value.names else self._member(value, value.of.ancestry(), name)
            )
        if isinstance(value, _Super) and isinstance(value.instance, Instance):
            ancestry = value.instance.of.ancestry()
            return self._member(value.instance, ancestry[ancestry.index(value.after) + 1 :], name)
        if isinstance(value, Class):
            return self._member(value, value.ancestry(), name)
        if isinstance(value, Function) and name == "__name__":
            return value.name
        if isinstance(value, Unknown) and value.options:
            return either([self.attribute(option, name) for option in value.options])
        if isinstance(value, str) and name == "value":  # A member of an Enum.
            return value
        if isinstance(value, PurePosixPath) and name in ("write_text", "write_bytes", "open"):
            return Native(partial(self._on_file, value, name))
        if isinstance(value, (str, dict, PurePosixPath, Opened, *SEQUENCES)):
            found = self.library.attribute(value, name)
            return Native(partial(self._method, value, name, found)) if isinstance(found, Native) else found
        return self.world.attribute(value, name)

    def _on_file(self, path: PurePosixPath, name: str, made: Made) -> Value:
        """As the same work with `open`."""
        mode = (made.get(0, "mode") or "r") if name == "open" else "w"
        file = self.call(Outside("builtins.open"), replace(made, args=[path, mode], kwargs={}))
        return file if name == "open" else self.call(self.attribute(file, "write"), made)

    def _member(self, value: Instance | Class, ancestry: list[Value], name: str) -> Value:
        for owner in ancestry:
            if isinstance(owner, Class) and name in owner.names:
                return self._as_member(value, owner.names[name])
        outside = [base for base in ancestry if isinstance(base, Outside)]
        outside = [
            b for b in outside if b.name.partition(".")[0] not in (*sys.stdlib_module_names, "pydantic")
        ]
        if isinstance(value, Class):
            return Outside(f"{outside[0].name}.{name}") if outside else Unknown()
        if name == "__init__":
            return Native(partial(self._initialize, value, outside[-1] if outside else None))
        return Unknown() if value.base is None else self.attribute(value.base, name)

    def _as_member(self, value: Instance | Class, member: Value) -> Value:
        if not isinstance(member, Function) or member.binding == "staticmethod":
            return member
        if member.binding == "classmethod":
            return replace(member, args=(value.of if isinstance(value, Instance) else value,))
        if isinstance(value, Class):
            return member
        if member.binding == "cached_property":
            return value.names.setdefault(member.name, self.apply(member, value))
        return self.apply(member, value) if member.binding == "property" else replace(member, args=(value,))

    def _initialize(self, instance: Instance, base: Outside | None, made: Made) -> None:
        """With no outside base and no `__init__`, it is a dataclass or the like."""
        if base:
            instance.base = self.call(base, made)
        else:
            fill_fields(self, instance, made)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        if isinstance(target, ast.Name):
            if target.id in scope.shared:
                outer = [each for each in scope.chain() if target.id in each.names and each is not scope]
                scope = outer[0] if outer else list(scope.chain())[-1]
                self.store(scope.names, target.id, value, target.id in scope.names)
            else:
                scope.names[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            self._unpack(target.elts, value, scope)
        elif isinstance(target, ast.Subscript):
            at = self.at
            holder, key = evaluate(self, target.value, scope), subscript_key(self, target.slice, scope)
            self.at = at
            self._set_item(holder, key, value)
        elif isinstance(target, ast.Attribute):
            at, holder = self.at, evaluate(self, target.value, scope)
            self.at = at
            if isinstance(holder, Modelled):
                holder.set_attribute(target.attr, value)
            elif isinstance(holder, Instance) and (own := holder.of.function(target.attr)) and own.setter:
                self.apply(own.setter, holder, value)
            elif isinstance(holder, Instance | Class | Scope):
                born = holder.born if isinstance(holder, Instance) else -1
                self.store(holder.names, target.attr, value, target.attr in holder.names, born)
            self.world.assign(holder, target.attr, value)

    def _set_item(self, holder: Value, key: Value, value: Value) -> None:
        if isinstance(holder, Modelled):
            holder.set_item(key, value)
        elif isinstance(holder, dict):
            key = key_of(self, key)
            self.store(holder, key, value, key in holder)
        elif isinstance(holder, list) and isinstance(key, int) and -len(holder) <= key < len(holder):
            self.store(holder, key, value, True)
        elif isinstance(holder, list) and isinstance(key, slice):
            change_list(self, holder, partial(set_slice, key, value))
        elif isinstance(holder, list) and (isinstance(key, Modelled) or isinstance(value, Modelled)):
            holder[:] = [self.world.choose([item, value], [key, *self.tests]) for item in holder]
        elif isinstance(holder, Made):
            self.world.assign(holder, "[]", [key, value])
        else:
            self.special(holder, "__setitem__", key, value)

    def store(self, holder: Value, key: Value, value: Value, held: bool, born: int = -1) -> None:
        """A holder whose birth is not known is taken to be older than every branch."""
        if held and isinstance(holder, dict) and all(isinstance(v, Mutable) for v in (holder[key], value)):
            slot = self._slots.setdefault((id(holder), key), Slot(holder, key, born, self.world.choose))
            self.heap.change(slot, value)
            return
        if self.doubts and (held or any(isinstance(test, Modelled) for test in self.tests)):
            value = self.world.choose([holder[key] if held else None, value], self.tests)
        holder[key] = value

    def _unpack(self, targets: list[ast.expr], value: Value, scope: Scope) -> None:
        items = items_of(value)
        star = next((n for n, target in enumerate(targets) if isinstance(target, ast.Starred)), None)
        if items is not None and star is not None:
            end = len(items) - (len(targets) - star - 1)
            items = [*items[:star], items[star:end], *items[end:]]
        if items is None or len(items) != len(targets):
            items = [self.element(value) for _ in targets]
        for target, item in zip(targets, items, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, item, scope)


def _bound(function: Function, made: Made) -> dict[str, Value]:
    spec, args, kwargs = function.node.args, [*function.args, *made.args], dict(made.kwargs)
    positional = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
    names = dict(zip(positional, args, strict=False))
    for name in (*positional[len(args) :], *(arg.arg for arg in spec.kwonlyargs)):
        default = Unknown(name) if made.spread else function.defaults.get(name, Unknown(name))
        names[name] = kwargs.pop(name, kwargs.get(SPREAD, default))
    if spec.vararg:
        names[spec.vararg.arg] = tuple(args[len(positional) :])
    if spec.kwarg:
        names[spec.kwarg.arg] = {**kwargs, **({Unknown(): Unknown()} if made.spread else {})}
    return names
