"""Changes to lists, sets and dicts, which may be made in a branch that is not taken."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lineage_assets.frames.python.library import FAULTS
from lineage_assets.frames.python.values import SEQUENCES, Made, Native, Unknown, Value, doubted, items_of

if TYPE_CHECKING:
    from lineage_assets.frames.python.machine import Machine

_TAKES_OUT: dict[str, Callable[[Value, list[Value]], bool]] = {
    "discard": lambda item, given: item in given,
    "difference_update": lambda item, given: item in given,
    "intersection_update": lambda item, given: item not in given,
}


def call_method(machine: "Machine", subject: Value, name: str, method: Native, made: Made) -> Value:
    in_doubt = machine.doubts or machine.tests
    if isinstance(subject, dict) and name == "update" and machine.doubts:
        updated = dict(subject)
        machine.library.attribute(updated, name).call(made)
        for key, value in updated.items():
            machine.store(subject, key, value, key in subject)
        return None
    if not isinstance(subject, list):
        return method.call(made)
    if name == "update":
        more = [item for given in made.args for item in items_of(given) or [machine.element(given)]]
        new = [item for item in more if not (isinstance(item, str) and item in subject)]
        return call_method(
            machine,
            subject,
            "extend",
            machine.library.attribute(subject, "extend"),
            replace(made, args=[new]),
        )
    if name in _TAKES_OUT or (name == "remove" and not machine.budget.is_known(made.args)):
        given = made.args if name in ("discard", "remove") else items_of(made.get(0))
        return change_list(machine, subject, partial(_take_out, machine, name, given))
    if in_doubt and name in ("remove", "pop", "clear"):
        before = list(subject)
        result = method.call(made)
        subject[:] = _either(machine, before, subject)
        return result
    if in_doubt and made.args and name in ("append", "add", "insert"):
        made = replace(made, args=[*made.args[:-1], machine.perhaps(made.args[-1], machine.tests)])
    elif in_doubt and name == "extend" and isinstance(made.get(0), SEQUENCES):
        made = replace(made, args=[[machine.perhaps(item, machine.tests) for item in made.args[0]]])
    return method.call(made)


def change_list(machine: "Machine", subject: list[Value], change: Callable[[list[Value]], None]) -> None:
    """If it is not known which items the change takes out, any may be gone."""
    after = list(subject)
    try:
        change(after)
    except FAULTS:
        after = list(map(doubted, subject))
    subject[:] = _either(machine, subject, after) if machine.doubts else after


def set_slice(key: slice, value: Value, items: list[Value]) -> None:
    given = items_of(value)
    items[key] = [Unknown()] if given is None else given


def _take_out(machine: "Machine", name: str, given: list[Value] | None, items: list[Value]) -> None:
    if given is None or not machine.budget.is_known(given):
        raise LookupError(name)
    items[:] = [item for item in items if not _TAKES_OUT[name](item, given)]


def _either(machine: "Machine", before: list[Value], after: list[Value]) -> list[Value]:
    old = set(map(id, before))
    kept = old.intersection(map(id, after))
    items = [*before, *(item for item in after if id(item) not in old)]
    return [item if id(item) in kept else machine.perhaps(item, machine.tests) for item in items]
