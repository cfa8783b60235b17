"""What Python does when a class is made, and when a dataclass is."""

import ast
from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.frames.python.values import Class, Function, Instance, Made, Scope

if TYPE_CHECKING:
    from lineage_assets.frames.python.machine import Machine


def complete(machine: "Machine", made: Class, node: ast.ClassDef, scope: Scope) -> None:
    """After its body has been followed."""
    for name, value in made.names.items():
        if isinstance(value, Function):
            setter = value.setter and replace(value.setter, owner=made, scope=scope)
            made.names[name] = replace(value, owner=made, scope=scope, setter=setter)
    bases = [base for base in made.bases if isinstance(base, Class)]
    targets = [item.target for item in node.body if isinstance(item, ast.AnnAssign)]
    inherited = [name for base in bases[::-1] for name in base.names.get("__match_args__", ())]
    own = [target.id for target in targets if isinstance(target, ast.Name)]
    made.names["__match_args__"] = list(dict.fromkeys([*inherited, *own]))
    if hook := next(filter(None, (base.function("__init_subclass__") for base in bases)), None):
        machine.apply(hook, made)


def fill_fields(machine: "Machine", instance: Instance, made: Made) -> None:
    fields = instance.of.names.get("__match_args__", ())
    instance.names.update(zip(fields, made.args, strict=False))
    instance.names.update(made.kwargs)
    for name in fields if not made.spread else ():
        given = machine.attribute(instance, name)
        if isinstance(given, Made) and given.callee.name == "dataclasses.field":
            factory = given.get(None, "default_factory")
            empty = replace(made, args=[], kwargs={})
            instance.names[name] = machine.call(factory, empty) if factory else given.get(None, "default")
    machine.special(instance, "__post_init__")
