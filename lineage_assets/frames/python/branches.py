"""Follows every branch where a test is not known, and joins what they leave."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING

from lineage_assets.frames.python.heap import Ending
from lineage_assets.frames.python.values import Modelled, Outside, Scope, Value

if TYPE_CHECKING:
    from lineage_assets.frames.python.machine import Machine


class Jump(Enum):
    CONTINUE = auto()
    BREAK = auto()
    RETURN = auto()
    RAISE = auto()


@dataclass(eq=False)
class Stretch:
    """A call, a loop or one round of it, which some branches leave early."""

    left_by: Jump
    mark: int
    depth: int
    """How many tests were in force where it began."""
    exits: list[tuple[Ending, dict[str, Value]]] = field(default_factory=list)
    tests: list[Value] = field(default_factory=list)


def any_of(
    machine: "Machine",
    branches: Sequence[Callable[[], Jump | None]],
    scope: Scope,
    tests: Sequence[Value] = (),
) -> Jump | None:
    """Afterwards a variable or an object holds what any of the branches left in it."""
    heap, before, jumps = machine.heap, dict(scope.names), []
    mark = heap.mark()
    start = heap.ending(mark)
    ends: dict[Jump | None, list[tuple[Ending, dict[str, Value]]]] = {}
    machine.doubts += 1
    outer, machine.tests = machine.tests, [*machine.tests, *tests]
    for branch in branches:
        machine.budget.allow(len(before))
        scope.names.clear()
        scope.names.update(before)
        jumps.append(jump := branch())
        ends.setdefault(jump, []).append((heap.ending(mark), dict(scope.names)))
        leave_early(machine, jump, scope)
        heap.undo(mark, start)
    machine.doubts -= 1
    if Jump.CONTINUE not in jumps and Jump.BREAK not in jumps:
        machine.tests = outer  # Else the rest of the round is under the test too.
    jump = None if None in jumps else min(filter(None, jumps), key=lambda jump: jump.value)
    heap.join(mark, [ending for ending, _ in ends[jump]], tests, start)
    # A plain variable keeps what a round left in it before `continue` or `break`.
    early = [
        names for kind in (Jump.CONTINUE, Jump.BREAK) if kind is not jump for _, names in ends.get(kind, ())
    ]
    plain = [{name: v for name, v in names.items() if not isinstance(v, Modelled)} for names in early]
    scope.names.clear()
    scope.names.update(_joined(machine, [*(names for _, names in ends[jump]), *plain], tests))
    return jump


def leave_early(machine: "Machine", jump: Jump | None, scope: Scope) -> None:
    """Notes how things stand as one way in which the stretch that this jump leaves may end."""
    if stretch := next((each for each in machine.stretches[::-1] if each.left_by is jump), None):
        stretch.exits.append((machine.heap.ending(stretch.mark), dict(scope.names)))
        stretch.tests += machine.tests[stretch.depth :]


def within(
    machine: "Machine",
    left_by: Jump,
    follow: Callable[[], Jump | None],
    scope: Scope,
    otherwise: Callable[[], Jump | None] = lambda: None,
) -> Jump | None:
    """Follows a stretch, and joins its end with those of the branches that left it early.

    `otherwise` is a loop's `else`. A loop or a round gives only a jump that goes further, on every branch.
    """
    heap = machine.heap
    stretch = Stretch(left_by, heap.mark(), len(machine.tests))
    machine.stretches.append(stretch)
    try:
        try:
            jump = follow()
        finally:
            machine.stretches.pop()
        if left_by is not Jump.RETURN:
            jump = otherwise() if jump is None else None if jump is left_by else jump
            if jump and stretch.exits:
                leave_early(machine, jump, scope)
    finally:
        machine.tests = machine.tests[: stretch.depth]
    if not stretch.exits:
        return jump
    endings, names = [ending for ending, _ in stretch.exits], [names for _, names in stretch.exits]
    if jump and left_by is not Jump.RETURN:
        heap.undo(stretch.mark, endings[-1])
    else:
        endings.append(heap.ending(stretch.mark))
        if left_by is Jump.CONTINUE:
            names = [{name: v for name, v in each.items() if isinstance(v, Modelled)} for each in names]
        names.append(dict(scope.names))
    heap.join(stretch.mark, endings, stretch.tests, endings[-1])
    if left_by is Jump.RETURN:
        scope.tests += stretch.tests
        return jump
    scope.names.update(_joined(machine, names, stretch.tests))
    return None


def _joined(machine: "Machine", ends: Sequence[dict[str, Value]], tests: Sequence[Value]) -> dict[str, Value]:
    if len(ends) == 1:
        return ends[0]
    names = {}
    for name in {name: None for end in ends for name in end}:
        values = [end[name] for end in ends if name in end]
        same = all(value is values[0] for value in values) or all(isinstance(v, Outside) for v in values)
        names[name] = values[0] if same else machine.world.choose(values, tests)
    return names
