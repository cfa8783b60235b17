"""Follows statements. Where a condition is not known, every branch is followed."""

import ast
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lineage_assets.frames.python.attempts import Attempt, gives_up, may_raise
from lineage_assets.frames.python.branches import Jump, any_of, leave_early, within
from lineage_assets.frames.python.classes import complete
from lineage_assets.frames.python.containers import change_list
from lineage_assets.frames.python.expressions import SIGNS, combined, evaluate, subscript_key
from lineage_assets.frames.python.heap import Mutable
from lineage_assets.frames.python.values import (
    SEQUENCES,
    Class,
    Doubtful,
    Function,
    Instance,
    Made,
    Modelled,
    Outside,
    Place,
    Scope,
    Unknown,
    Unsettled,
    Value,
    items_of,
    truth,
)

if TYPE_CHECKING:
    from lineage_assets.frames.python.machine import Machine

_ROUND_COST = 10
"""Paid for all rounds before the first, so that an enormous loop is refused at once."""
_MOST_ROUNDS = 10_000
_MOST_UNCOUNTED_ROUNDS = 6
_BINDINGS = ("builtins.", "functools.cached_property")


def run(machine: "Machine", body: Sequence[ast.stmt], scope: Scope) -> Jump | None:
    for node in body:
        machine.budget.spend()
        machine.statement, machine.scope = node, scope
        handler = _HANDLERS.get(type(node))
        if handler and (jump := handler(machine, node, scope)):
            return jump
    return None


def _any_of(
    machine: "Machine", bodies: Sequence[Sequence[ast.stmt]], scope: Scope, tests: Sequence[Value] = ()
) -> Jump | None:
    return any_of(machine, [partial(run, machine, body, scope) for body in bodies], scope, tests)


def _if(machine: "Machine", node: ast.If, scope: Scope) -> Jump | None:
    test = truth(decider := evaluate(machine, node.test, scope))
    if test is None:
        machine.at = (scope.file, node.test)
        return _any_of(machine, [node.body, node.orelse], scope, [decider])
    return run(machine, node.body if test else node.orelse, scope)


def _for(machine: "Machine", node: ast.For, scope: Scope) -> Jump | None:
    items = items_of(source := evaluate(machine, node.iter, scope))
    machine.at = (scope.file, node.iter)
    if items is None:
        machine.assign(node.target, machine.element(source), scope)
        _uncounted(machine, node.body, scope, [source.size()] if isinstance(source, Modelled) else ())
        return _else(machine, node, scope)
    machine.budget.spend(len(items) * _ROUND_COST)

    def rounds() -> Jump | None:
        for item in items:
            machine.assign(node.target, str(item) if isinstance(item, Doubtful) else item, scope)
            bodies = [node.body, []] if isinstance(item, Doubtful) else [node.body]
            if jump := _round(machine, bodies, scope, [Unsettled()]):
                return jump
        return None

    return within(machine, Jump.BREAK, rounds, scope, partial(run, machine, node.orelse, scope))


def _else(machine: "Machine", node: ast.For, scope: Scope) -> Jump | None:
    """After rounds that were not counted, of which any may have ended in `break`."""
    if node.orelse and _breaks(node):
        return _any_of(machine, [node.orelse, []], scope)
    return run(machine, node.orelse, scope)


def _breaks(node: ast.For | ast.While) -> bool:
    return any(isinstance(part, ast.Break) for each in node.body for part in ast.walk(each))


def _round(
    machine: "Machine", bodies: Sequence[Sequence[ast.stmt]], scope: Scope, tests: Sequence[Value] = ()
) -> Jump | None:
    if len(bodies) == 1:
        return within(machine, Jump.CONTINUE, partial(run, machine, bodies[0], scope), scope)
    return within(machine, Jump.CONTINUE, partial(_any_of, machine, bodies, scope, tests), scope)


def _uncounted(machine: "Machine", body: Sequence[ast.stmt], scope: Scope, tests: Sequence[Value]) -> None:
    """If a round hands data to the next, there is a round for each assignment that could pass it on."""
    stores = sum(
        isinstance(getattr(node, "ctx", None), ast.Store) for part in body for node in ast.walk(part)
    )
    for _ in range(min(stores + 1, _MOST_UNCOUNTED_ROUNDS)):
        mark, before = machine.heap.mark(), dict(scope.names)
        within(machine, Jump.BREAK, partial(_round, machine, [body, []], scope, tests), scope)
        carried = [name for name in before if scope.names.get(name) is not before[name]]
        if machine.heap.mark() == mark and not any(isinstance(scope.names.get(n), Modelled) for n in carried):
            return


def _while(machine: "Machine", node: ast.While, scope: Scope) -> Jump | None:
    rounds = partial(_while_rounds, machine, node, scope)
    return within(machine, Jump.BREAK, rounds, scope, partial(run, machine, node.orelse, scope))


def _while_rounds(machine: "Machine", node: ast.While, scope: Scope) -> Jump | None:
    """A loop that only a `break` ends is followed once, since its rounds cannot be counted."""
    for _ in range(_MOST_ROUNDS):
        test = truth(decider := evaluate(machine, node.test, scope))
        if test is False:
            return None
        if test is None or isinstance(node.test, ast.Constant):
            break
        if jump := _round(machine, [node.body], scope):
            return jump
    for inner in ast.walk(node):
        if isinstance(inner, ast.AugAssign) and not isinstance(
            evaluate(machine, inner.target, scope), Modelled
        ):
            machine.assign(inner.target, Unknown(), scope)
    _uncounted(machine, node.body, scope, [decider])
    if node.orelse and _breaks(node):
        leave_early(machine, Jump.BREAK, scope)
    return None


def _match(machine: "Machine", node: ast.Match, scope: Scope) -> Jump | None:
    subject = evaluate(machine, node.subject, scope)
    for part in (part for case in node.cases for part in ast.walk(case.pattern)):
        if isinstance(part, ast.MatchAs | ast.MatchStar) and part.name:
            scope.names[part.name] = machine.world.vague([subject], Unknown())
    tests, bodies = [subject], []
    for case in node.cases:
        fits = _fits(machine, case.pattern, subject, scope)
        if fits is not False:
            bodies.append(case.body)
            tests += [evaluate(machine, case.guard, scope)] if case.guard else []
        if fits and not case.guard:
            break
    else:
        bodies.append([])
    return run(machine, bodies[0], scope) if len(bodies) == 1 else _any_of(machine, bodies, scope, tests)


def _fits(machine: "Machine", pattern: ast.pattern, subject: Value, scope: Scope) -> bool | None:
    if isinstance(pattern, ast.MatchAs):
        return _fits(machine, pattern.pattern, subject, scope) if pattern.pattern else True
    if isinstance(pattern, ast.MatchOr):
        fits = [_fits(machine, option, subject, scope) for option in pattern.patterns]
        return True if any(fits) else None if None in fits else False
    if isinstance(pattern, ast.MatchValue):
        value = evaluate(machine, pattern.value, scope)
        return bool(subject == value) if machine.budget.is_known([subject, value]) else None
    return None


def _try(machine: "Machine", node: ast.Try, scope: Scope) -> Jump | None:
    """A handler is a fallback: what it declares counts, and so does a name that it gives for another."""
    outer, machine.attempted = machine.attempted, []
    attempt, returned = Attempt(machine, scope), len(scope.results)
    goes_on = [handler for handler in node.handlers if not gives_up(handler.body)]
    jump = _attempt(machine, node, scope, attempt if goes_on else None)
    attempted, machine.attempted = machine.attempted, outer
    ended = jump
    has_frame = any(isinstance(each, Mutable) for each in scope.results[returned:])
    instead = goes_on if jump in (Jump.BREAK, Jump.CONTINUE) else []
    if jump is Jump.RETURN and (has_frame or attempt.has_changed()):
        instead = [handler for handler in goes_on if not isinstance(handler.body[-1], ast.Return)]
    for handler in (each for each in node.handlers if each not in instead):
        inner = Scope(scope.file, scope)
        falls_through = not isinstance(handler.body[-1], ast.Return) and handler in goes_on
        resumes = handler in goes_on and (ended is None or not falls_through)
        follow = partial(_handle, machine, handler, attempt if resumes else None, inner)
        any_of(machine, [follow, lambda: None], scope)
        # What the handler replaces depends on its own making already.
        replaced = [*scope.results, *(scope.names.get(name) for name in inner.names)]
        tests = [value for value in attempted if not any(value is other for other in replaced)]
        if inner.results and (attempted or any(isinstance(result, Modelled) for result in inner.results)):
            scope.results += inner.results
            scope.tests += [*tests, *inner.tests]
        for name, value in inner.names.items():
            if attempted or isinstance(value, Modelled) or _is_another_name(value, scope.names.get(name)):
                scope.names[name] = machine.world.choose([scope.names.get(name, value), value], tests)
        if jump is Jump.RETURN and attempted and not (inner.results or instead):
            scope.tests += tests
            leave_early(machine, jump, scope)
            jump = None
    if instead:
        ways = [partial(_resume, machine, handler, attempt, scope) for handler in instead]
        jump = any_of(machine, [lambda: ended, *ways], scope, attempted)
    return run(machine, node.finalbody, scope) or jump


def _attempt(machine: "Machine", node: ast.Try, scope: Scope, attempt: Attempt | None) -> Jump | None:
    for statement in node.body:
        if attempt and may_raise(statement):
            attempt.may_stop()
        if jump := run(machine, [statement], scope):
            return jump
    return run(machine, node.orelse, scope)


def _handle(
    machine: "Machine", handler: ast.ExceptHandler, attempt: Attempt | None, scope: Scope
) -> Jump | None:
    earlier = attempt.rewind() if attempt else {}
    scope.names.update(earlier)
    jump = run(machine, handler.body, scope)
    for name in earlier if jump in (Jump.RETURN, Jump.RAISE) else ():
        del scope.names[name]
    return jump


def _resume(machine: "Machine", handler: ast.ExceptHandler, attempt: Attempt, scope: Scope) -> Jump | None:
    """The body broke off before its jump, so the handler decides where the code goes on."""
    scope.names.update(attempt.rewind())
    return run(machine, handler.body, scope)


def _is_another_name(fallback: Value, own: Value) -> bool:
    """An empty fallback names nothing, and where the body's value is not known there is a gap already."""
    kinds = (str, dict, *SEQUENCES)
    return isinstance(fallback, kinds) and isinstance(own, kinds) and bool(fallback) and fallback != own


def _with(machine: "Machine", node: ast.With, scope: Scope) -> Jump | None:
    body, exits = node.body, list[Callable[[], object]]()
    with ExitStack() as stack:
        for item in node.items:
            outer, machine.exits = machine.exits, exits
            try:
                value = evaluate(machine, item.context_expr, scope)
            finally:
                machine.exits = outer
            stack.enter_context(machine.world.inside(value))
            if isinstance(value, Instance) and value.base is None and value.of.function("__enter__"):
                exits.append(partial(machine.special, value, "__exit__", None, None, None))
                value = machine.special(value, "__enter__")
            elif isinstance(value, Made) and value.callee.name == "contextlib.suppress":
                body = [ast.Try(body, [ast.ExceptHandler(None, None, [ast.Pass()])], [], [])]
            if item.optional_vars:
                machine.assign(item.optional_vars, value, scope)
        jump = run(machine, body, scope)
        for leave in reversed(exits):
            leave()
        return jump


def _assign(machine: "Machine", node: ast.Assign | ast.AnnAssign, scope: Scope) -> None:
    if node.value:
        value = evaluate(machine, node.value, scope)
        machine.at = (scope.file, node)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            machine.assign(target, value, scope)


def _augment(machine: "Machine", node: ast.AugAssign, scope: Scope) -> None:
    old, more = evaluate(machine, node.target, scope), evaluate(machine, node.value, scope)
    machine.at = (scope.file, node)
    if isinstance(old, Modelled):
        machine.assign(node.target, old.augmented(SIGNS[type(node.op)], more), scope)
        return
    new = combined(machine, node.op, old, more, Place(scope.file, node.lineno))
    if isinstance(old, list) and isinstance(new, list) and isinstance(node.op, ast.Add):
        old += [machine.perhaps(item, machine.tests) if machine.doubts else item for item in new[len(old) :]]
    elif isinstance(old, dict) and isinstance(more, dict):
        for key, value in more.items():
            machine.store(old, key, value, key in old)
    else:
        machine.assign(node.target, new, scope)


def _delete(machine: "Machine", node: ast.Delete, scope: Scope) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            holder, key = evaluate(machine, target.value, scope), subscript_key(machine, target.slice, scope)
            machine.at = (scope.file, node)
            if isinstance(holder, Modelled):
                holder.delete_item(key)
            elif isinstance(holder, dict) and isinstance(key, str) and not machine.doubts:
                holder.pop(key, None)
            elif isinstance(holder, list):
                change_list(machine, holder, partial(_without, key))


def _without(key: Value, items: list[Value]) -> None:
    del items[key]


def _assert(machine: "Machine", node: ast.Assert, scope: Scope) -> None:
    evaluate(machine, node.test, scope)


def _expression(machine: "Machine", node: ast.Expr, scope: Scope) -> None:
    evaluate(machine, node.value, scope)


def _return(machine: "Machine", node: ast.Return, scope: Scope) -> Jump:
    scope.results.append(evaluate(machine, node.value, scope) if node.value else None)
    return Jump.RETURN


def _def(machine: "Machine", node: ast.FunctionDef, scope: Scope) -> None:
    value: Value = machine.function(node, scope)
    machine.defined[node] = value
    for decorator in reversed(node.decorator_list):
        if isinstance(decorator, ast.Attribute) and decorator.attr in ("setter", "deleter"):
            own = evaluate(machine, decorator.value, scope)
            if isinstance(own, Function) and isinstance(value, Function):
                value = replace(own, setter=value) if decorator.attr == "setter" else own
                continue
        given = evaluate(machine, decorator, scope)
        if isinstance(given, Outside) and given.name.startswith(_BINDINGS) and isinstance(value, Function):
            value = replace(value, binding=given.last)
        else:
            value = machine.call(given, Made(Outside(""), [value], {}, Place(scope.file, decorator.lineno)))
    scope.names[node.name] = value


def _class(machine: "Machine", node: ast.ClassDef, scope: Scope) -> None:
    inner = Scope(scope.file, scope)
    made = Class(node.name, [evaluate(machine, base, scope) for base in node.bases], inner.names)
    run(machine, node.body, inner)
    complete(machine, made, node, scope)
    scope.names[node.name] = made


def _import(machine: "Machine", node: ast.Import, scope: Scope) -> None:
    for alias in node.names:
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        scope.names[alias.asname or name] = machine.modules.find(name, 0, scope.file)


def _import_from(machine: "Machine", node: ast.ImportFrom, scope: Scope) -> None:
    module = machine.modules.find(node.module or "", node.level, scope.file)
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
    ast.Raise: lambda *_: Jump.RAISE,
    ast.Delete: _delete,
    ast.Assert: _assert,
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
