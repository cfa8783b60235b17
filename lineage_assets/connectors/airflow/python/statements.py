"""Follows statements. Where a condition is not known, every branch is followed."""

import ast
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from lineage_assets.connectors.airflow.python.expressions import combined, evaluate
from lineage_assets.connectors.airflow.python.values import (
    Class,
    Function,
    Made,
    Outside,
    Place,
    Scope,
    Unknown,
    Value,
    either,
    items_of,
    truth,
)

if TYPE_CHECKING:
    from lineage_assets.connectors.airflow.python.machine import Machine

_MOST_ROUNDS = 10_000


class Jump(Enum):
    CONTINUE = auto()
    BREAK = auto()
    RETURN = auto()


def run(machine: "Machine", body: Sequence[ast.stmt], scope: Scope) -> Jump | None:
    for node in body:
        machine.budget.spend()
        handler = _HANDLERS.get(type(node))
        if handler and (jump := handler(machine, node, scope)):
            return jump
    return None


def _any_of(machine: "Machine", bodies: Sequence[Sequence[ast.stmt]], scope: Scope) -> Jump | None:
    """Afterwards a variable holds what any of the branches left in it."""
    before, ends, jumps = dict(scope.names), [], []
    machine.doubts += 1
    for body in bodies:
        machine.budget.allow(len(before))
        scope.names.clear()
        scope.names.update(before)
        jumps.append(run(machine, body, scope))
        if jumps[-1] is not Jump.RETURN:
            ends.append(dict(scope.names))
    machine.doubts -= 1
    for name in {name: None for end in ends for name in end}:
        values = [end[name] for end in ends if name in end]
        same = all(value is values[0] for value in values) or all(isinstance(v, Outside) for v in values)
        scope.names[name] = values[0] if same else either(values)
    return None if None in jumps else min(filter(None, jumps), key=lambda jump: jump.value)


def _if(machine: "Machine", node: ast.If, scope: Scope) -> Jump | None:
    test = truth(evaluate(machine, node.test, scope))
    if test is None:
        return _any_of(machine, [node.body, node.orelse], scope)
    return run(machine, node.body if test else node.orelse, scope)


def _for(machine: "Machine", node: ast.For, scope: Scope) -> Jump | None:
    items = items_of(evaluate(machine, node.iter, scope))
    if items is None:
        machine.assign(node.target, Unknown(), scope)
        return _any_of(machine, [node.body, []], scope)
    for item in items:
        machine.assign(node.target, item, scope)
        jump = run(machine, node.body, scope)
        if jump in (Jump.BREAK, Jump.RETURN):
            return jump if jump is Jump.RETURN else None
    return run(machine, node.orelse, scope)


def _while(machine: "Machine", node: ast.While, scope: Scope) -> Jump | None:
    """A loop that only a `break` ends is followed once, since its rounds cannot be counted."""
    for _ in range(_MOST_ROUNDS):
        test = truth(evaluate(machine, node.test, scope))
        if test is False:
            return run(machine, node.orelse, scope)
        if test is None or isinstance(node.test, ast.Constant):
            break
        jump = run(machine, node.body, scope)
        if jump in (Jump.BREAK, Jump.RETURN):
            return jump if jump is Jump.RETURN else None
    for inner in ast.walk(node):
        if isinstance(inner, ast.AugAssign):
            machine.assign(inner.target, Unknown(), scope)
    return _any_of(machine, [node.body, []], scope)


def _match(machine: "Machine", node: ast.Match, scope: Scope) -> Jump | None:
    evaluate(machine, node.subject, scope)
    return _any_of(machine, [*(case.body for case in node.cases), []], scope)


def _try(machine: "Machine", node: ast.Try, scope: Scope) -> Jump | None:
    """A handler is a fallback: what it declares counts, but its values do not replace the body's."""
    jump = run(machine, [*node.body, *node.orelse], scope)
    for handler in node.handlers:
        run(machine, handler.body, Scope(scope.file, scope))
    return run(machine, node.finalbody, scope) or jump


def _with(machine: "Machine", node: ast.With, scope: Scope) -> Jump | None:
    with ExitStack() as stack:
        for item in node.items:
            value = evaluate(machine, item.context_expr, scope)
            stack.enter_context(machine.world.inside(value))
            if item.optional_vars:
                machine.assign(item.optional_vars, value, scope)
        return run(machine, node.body, scope)


def _assign(machine: "Machine", node: ast.Assign | ast.AnnAssign, scope: Scope) -> None:
    if node.value:
        value = evaluate(machine, node.value, scope)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            machine.assign(target, value, scope)


def _augment(machine: "Machine", node: ast.AugAssign, scope: Scope) -> None:
    old, more = evaluate(machine, node.target, scope), evaluate(machine, node.value, scope)
    new = combined(machine, node.op, old, more, Place(scope.file, node.lineno))
    if isinstance(old, list) and isinstance(new, list) and isinstance(node.op, ast.Add):
        old[:] = new
    else:
        machine.assign(node.target, new, scope)


def _expression(machine: "Machine", node: ast.Expr, scope: Scope) -> None:
    evaluate(machine, node.value, scope)


def _return(machine: "Machine", node: ast.Return, scope: Scope) -> Jump:
    scope.results.append(evaluate(machine, node.value, scope) if node.value else None)
    return Jump.RETURN


def _def(machine: "Machine", node: ast.FunctionDef, scope: Scope) -> None:
    value: Value = machine.function(node, scope)
    for decorator in reversed(node.decorator_list):
        given = evaluate(machine, decorator, scope)
        if isinstance(given, Outside) and given.name.startswith("builtins.") and isinstance(value, Function):
            value = replace(value, binding=given.last)
        else:
            value = machine.call(given, Made(Outside(""), [value], {}, Place(scope.file, decorator.lineno)))
    scope.names[node.name] = value


def _class(machine: "Machine", node: ast.ClassDef, scope: Scope) -> None:
    inner = Scope(scope.file, scope)
    made = Class(node.name, [evaluate(machine, base, scope) for base in node.bases], inner.names)
    run(machine, node.body, inner)
    for name, value in inner.names.items():
        if isinstance(value, Function):
            inner.names[name] = replace(value, owner=made, scope=scope)
    fields = [item.target for item in node.body if isinstance(item, ast.AnnAssign)]
    inner.names["__match_args__"] = [target.id for target in fields if isinstance(target, ast.Name)]
    scope.names[node.name] = made


def _import(machine: "Machine", node: ast.Import, scope: Scope) -> None:
    for alias in node.names:
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        scope.names[alias.asname or name] = machine.module(name, 0, scope.file)


def _import_from(machine: "Machine", node: ast.ImportFrom, scope: Scope) -> None:
    module = machine.module(node.module or "", node.level, scope.file)
    for alias in node.names:
        if alias.name != "*":
            scope.names[alias.asname or alias.name] = machine.attribute(module, alias.name)
        elif isinstance(module, Scope):
            scope.names.update(module.names)
        elif isinstance(module, Outside):
            scope.stars.append(module.name)


def _share(machine: "Machine", node: ast.Global | ast.Nonlocal, scope: Scope) -> None:
    scope.shared.update(node.names)


_HANDLERS: dict[type, Callable[["Machine", Value, Scope], Jump | None]] = {
    ast.Expr: _expression,
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _augment,
    ast.If: _if,
    ast.While: _while,
    ast.Match: _match,
    ast.Return: _return,
    ast.Raise: lambda *_: Jump.RETURN,
    ast.Break: lambda *_: Jump.BREAK,
    ast.Continue: lambda *_: Jump.CONTINUE,
    ast.ClassDef: _class,
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    **dict.fromkeys((ast.For, ast.AsyncFor), _for),
    **dict.fromkeys((ast.With, ast.AsyncWith), _with),
    **dict.fromkeys((ast.Try, ast.TryStar), _try),
    **dict.fromkeys((ast.FunctionDef, ast.AsyncFunctionDef), _def),
    **dict.fromkeys((ast.Global, ast.Nonlocal), _share),
}
