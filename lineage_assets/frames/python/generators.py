"""A generator is followed to its end when it is called. This makes up for the pauses that it really takes."""

import ast
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from lineage_assets.frames.python.heap import Mutable
from lineage_assets.frames.python.values import Made, Scope, Value

if TYPE_CHECKING:
    from lineage_assets.frames.python.machine import Machine

Halves = tuple[list[ast.stmt], list[ast.stmt]]


def halves(body: Sequence[ast.stmt]) -> Halves | None:
    """A context manager's code up to its `yield`, and after it. None if that is in a branch or a loop."""
    for place, node in enumerate(body):
        if found := _halves_of(node):
            return [*body[:place], *found[0]], [*found[1], *body[place + 1 :]]
    return None


def _halves_of(node: ast.stmt) -> Halves | None:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield):
        return [node], []
    if not isinstance(node, ast.With | ast.Try) or not (inner := halves(node.body)):
        return None
    placed = partial(ast.copy_location, old_node=node)
    if isinstance(node, ast.With):
        return [placed(ast.With(node.items, inner[0]))], inner[1]
    return inner[0], [placed(ast.Try(inner[1], node.handlers, node.orelse, node.finalbody))]


def hand_over(machine: "Machine", items: Sequence[Value], scope: Scope) -> None:
    scope.names.setdefault("yield", []).extend(items)
    for leaf in machine.budget.leaves(items):
        for part in [*leaf.args, *leaf.kwargs.values()] if isinstance(leaf, Made) else [leaf]:
            if isinstance(part, Mutable):
                scope.yielded.setdefault(part, part.state)


def finish(scope: Scope) -> None:
    """The caller saw an object as it was when it was yielded, unless it kept the object for later."""
    for subject, state in scope.yielded.items():
        if subject.state is not state:
            subject.changed_since(state)
