"""What a `try` may have left behind when its body broke off."""

import ast
from collections.abc import Sequence
from typing import TYPE_CHECKING

from lineage_assets.frames.python.heap import Mutable
from lineage_assets.frames.python.values import BIRTHS, Scope, Value

if TYPE_CHECKING:
    from lineage_assets.frames.python.machine import Machine


class Attempt:
    """The points at which the body may have raised."""

    def __init__(self, machine: "Machine", scope: Scope) -> None:
        self._machine, self._scope = machine, scope
        self._mark = machine.heap.mark()
        self._last = self._mark, next(BIRTHS)
        self._held: dict[str, dict[Mutable, None]] = {}

    def may_stop(self) -> None:
        names = self._scope.names
        self._machine.budget.allow(len(names))
        self._last = self._machine.heap.mark(), next(BIRTHS)
        for name, value in names.items():
            if isinstance(value, Mutable):
                self._held.setdefault(name, {})[value] = None

    def has_changed(self) -> bool:
        return self._machine.heap.mark() != self._mark

    def rewind(self) -> dict[str, Value]:
        """Takes objects back to any of those points, and gives the variables that were different there."""
        machine = self._machine
        machine.heap.rewind(self._mark, *self._last)
        return {
            name: machine.world.choose(list(values), ())
            for name, values in self._held.items()
            if any(value is not self._scope.names.get(name) for value in values)
        }


def may_raise(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Return):
        return not isinstance(statement.value, ast.Name | ast.Constant | None)
    return not isinstance(statement, ast.Break | ast.Continue | ast.Pass)


def gives_up(handler: Sequence[ast.stmt]) -> bool:
    """Nothing goes on with the body's unfinished work."""
    last = handler[-1]
    if isinstance(last, ast.Expr) and isinstance(last.value, ast.Call):
        callee = last.value.func
        return getattr(callee, "attr", getattr(callee, "id", "")) in ("exit", "_exit", "quit")
    if isinstance(last, ast.Return):
        return last.value is None or isinstance(last.value, ast.Constant)
    return isinstance(last, ast.Raise)
