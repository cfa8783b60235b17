"""The value of an expression, as far as the files settle it."""

import ast
import builtins
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from lineage_assets.frames.python.generators import hand_over
from lineage_assets.frames.python.heap import Mutable
from lineage_assets.frames.python.library import FAULTS
from lineage_assets.frames.python.project import MOUNT
from lineage_assets.frames.python.values import (
    SEQUENCES,
    SPREAD,
    Doubtful,
    Made,
    Modelled,
    Outside,
    Place,
    Scope,
    Text,
    Undefined,
    Unknown,
    Unsettled,
    Value,
    either,
    has_hole,
    is_unsettled,
    items_of,
    options_of,
    truth,
)

if TYPE_CHECKING:
    from lineage_assets.frames.python.machine import Machine

SIGNS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.RShift: ">>",
    ast.LShift: "<<",
    ast.Pow: "**",
    ast.BitXor: "^",
    ast.MatMult: "@",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
    ast.Not: "not",
}
_COMPARISONS: dict[type, Callable[[Value, Value], Value]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}


def evaluate(machine: "Machine", node: ast.expr, scope: Scope) -> Value:
    machine.budget.spend()
    handler = _HANDLERS.get(type(node))
    value = handler(machine, node, scope) if handler else Unknown()
    if isinstance(value, Unknown) and isinstance(node, ast.Name | ast.Attribute):
        return type(value)(node.id if isinstance(node, ast.Name) else node.attr, value.options)
    return value


def combined(machine: "Machine", op: ast.operator, left: Value, right: Value, place: Place) -> Value:
    sign = SIGNS[type(op)]
    if (value := _modelled(sign, left, right)) is not NotImplemented:
        return value
    value = machine.world.combine(sign, left, right, place)
    if value is not NotImplemented:
        return value
    pairs = [(one, other) for one in options_of(left) for other in options_of(right)]
    value = either([machine.library.combine(sign, *pair) for pair in pairs])
    return machine.world.vague([left, right], value) if isinstance(value, Unknown) else value


def _modelled(sign: str, left: Value, right: Value) -> Value:
    value = left.operate(sign, right, False) if isinstance(left, Modelled) else NotImplemented
    return (
        right.operate(sign, left, True) if value is NotImplemented and isinstance(right, Modelled) else value
    )


def _constant(machine: "Machine", node: ast.Constant, scope: Scope) -> Value:
    if isinstance(node.value, str):
        return Text.at(node.value, Place(scope.file, node.lineno))
    return node.value if isinstance(node.value, int | float | None) else Unknown()


def _name(machine: "Machine", node: ast.Name, scope: Scope) -> Value:
    for each in scope.chain():
        if node.id in each.names:
            return each.names[node.id]
    if node.id == "__file__":
        return f"{MOUNT}/{scope.file}"
    if node.id == "__name__":
        return scope.file.removesuffix(".py").rpartition("/")[2]
    if hasattr(builtins, node.id):
        return Outside(f"builtins.{node.id}")
    return Outside(f"{each.stars[-1]}.{node.id}") if each.stars else Undefined()


def _joined(machine: "Machine", node: ast.JoinedStr, scope: Scope) -> Value:
    pieces = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            value = evaluate(machine, part.value, scope)
            spec = evaluate(machine, part.format_spec, scope) if part.format_spec else ""
            text = machine.library.formatted(value, spec)
            pieces.append(f"'{text}'" if part.conversion == ord("r") and isinstance(value, str) else text)
        else:
            pieces.append(evaluate(machine, part, scope))
    return Text.at(machine.library.joined(pieces), Place(scope.file, node.lineno))


def _items(machine: "Machine", nodes: Sequence[ast.expr], scope: Scope) -> list[Value]:
    found: list[Value] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            items = items_of(value := evaluate(machine, node.value, scope))
            found += [machine.element(value)] if items is None else items
            machine.budget.allow(len(found))
        else:
            found.append(evaluate(machine, node, scope))
    return found


def _dict(machine: "Machine", node: ast.Dict, scope: Scope) -> Value:
    found: dict[Value, Value] = {}
    for key, item in zip(node.keys, node.values, strict=True):
        value = evaluate(machine, item, scope)
        if key is not None:
            found[key_of(machine, evaluate(machine, key, scope))] = value
        else:
            value = _spread(machine, value)
            found.update(value if isinstance(value, dict) else {Unknown(): Unknown()})
    return found


def _spread(machine: "Machine", value: Value) -> Value:
    if not isinstance(value, Modelled):
        return value
    return value.keywords() or {Unknown(): machine.world.vague([value], Unknown())}


def key_of(machine: "Machine", value: Value) -> Value:
    leaves = list(machine.budget.leaves(value))
    flat = not isinstance(value, list | dict) and (not isinstance(value, tuple) or len(leaves) == len(value))
    try:
        return value if flat and hash(value) is not None else Unknown()
    except TypeError:
        return Unknown()


def subscript_key(machine: "Machine", node: ast.expr, scope: Scope) -> Value:
    if isinstance(node, ast.Slice):
        return slice(
            *(part and evaluate(machine, part, scope) for part in (node.lower, node.upper, node.step))
        )
    if isinstance(node, ast.Tuple) and any(isinstance(part, ast.Slice) for part in node.elts):
        return tuple(subscript_key(machine, part, scope) for part in node.elts)
    return evaluate(machine, node, scope)


def _subscript(machine: "Machine", node: ast.Subscript, scope: Scope) -> Value:
    value, key = evaluate(machine, node.value, scope), subscript_key(machine, node.slice, scope)
    machine.at = (scope.file, node)
    if isinstance(value, Modelled):
        return value.item(key)
    if (own := machine.special(value, "__getitem__", key)) is not NotImplemented:
        return own
    plain = key if isinstance(key, slice) else key_of(machine, key)
    found = either([_item(machine, option, plain) for option in options_of(value)])
    if not isinstance(key, Modelled) and all(isinstance(each, Mutable) for each in options_of(found)):
        return machine.world.choose(list(options_of(found)), ())
    settled = not (isinstance(found, Unknown) or isinstance(key, Modelled))
    return found if settled else machine.world.vague([value, key], found)


def _attribute(machine: "Machine", node: ast.Attribute, scope: Scope) -> Value:
    called, value = machine.called, evaluate(machine, node.value, scope)
    machine.at, machine.called = (scope.file, node), called
    return machine.attribute(value, node.attr)


def _item(machine: "Machine", value: Value, key: Value) -> Value:
    if isinstance(value, str) and has_hole(value):
        return Unknown()
    if not isinstance(value, (*SEQUENCES, dict, str)):
        return machine.world.attribute(value, "output")
    try:
        return value[key]
    except FAULTS:
        if isinstance(value, dict) and value and not machine.budget.is_known(key):
            return either(list(value.values()))
        return Unknown(key if isinstance(key, str) else "unknown")


def _call(machine: "Machine", node: ast.Call, scope: Scope) -> Value:
    machine.called = node.func
    callee = evaluate(machine, node.func, scope)
    made = Made(Outside(""), _items(machine, node.args, scope), {}, Place(scope.file, node.lineno))
    for keyword in node.keywords:
        value = evaluate(machine, keyword.value, scope)
        if keyword.arg:
            made.kwargs[keyword.arg] = value
            continue
        value = _spread(machine, value)
        if (
            not isinstance(callee, Modelled)
            and isinstance(value, dict)
            and (rest := [v for k, v in value.items() if not isinstance(k, str) and isinstance(v, Modelled)])
        ):
            made.kwargs[SPREAD] = machine.world.vague(rest, Unknown())
        known = (
            {key: item for key, item in value.items() if isinstance(key, str)}
            if isinstance(value, dict)
            else {}
        )
        made.kwargs.update(known)
        made.spread |= not isinstance(value, dict) or len(known) < len(value)
    if isinstance(callee, Outside) and callee.name in ("builtins.super", "builtins.globals"):
        return machine.parent_of(scope) if callee.last == "super" else list(scope.chain())[-1].names
    machine.at = (scope.file, node)
    return machine.call(callee, made)


def _binary(machine: "Machine", node: ast.BinOp, scope: Scope) -> Value:
    """With no recursion to the left, since `a >> b >> c` may go on for hundreds of tasks."""
    chain = [node]
    while isinstance(chain[-1].left, ast.BinOp):
        chain.append(chain[-1].left)
    value = evaluate(machine, chain[-1].left, scope)
    for link in reversed(chain):
        right = evaluate(machine, link.right, scope)
        machine.at = (scope.file, link)
        value = combined(machine, link.op, value, right, Place(scope.file, link.right.lineno))
    return value


def _unary(machine: "Machine", node: ast.UnaryOp, scope: Scope) -> Value:
    value = evaluate(machine, node.operand, scope)
    if isinstance(value, Modelled):
        return value.unary(SIGNS[type(node.op)])
    if isinstance(node.op, ast.Not):
        unknown = Unsettled() if is_unsettled([value]) else Unknown()
        return unknown if truth(value) is None else not truth(value)
    return -value if isinstance(node.op, ast.USub) and isinstance(value, int | float) else Unknown()


def _boolean(machine: "Machine", node: ast.BoolOp, scope: Scope) -> Value:
    stop, possible = isinstance(node.op, ast.Or), list[Value]()
    for part in node.values:
        value = evaluate(machine, part, scope)
        if truth(value) is stop or part is node.values[-1]:
            found = either([*possible, value])
            return machine.world.vague([*possible, value], found) if possible else found
        if truth(value) is None:
            possible.append(value)
    return Unknown()


def _compare(machine: "Machine", node: ast.Compare, scope: Scope) -> Value:
    left, open_ends = evaluate(machine, node.left, scope), []
    for op, other in zip(node.ops, node.comparators, strict=True):
        right = evaluate(machine, other, scope)
        holds = _modelled(SIGNS[type(op)], left, right)
        if holds is NotImplemented and (holds := _holds(machine, op, left, right)) is None:
            holds = machine.world.vague([left, right], Unknown())
        if holds is False:
            return False
        if holds is not True:
            open_ends.append(holds)
        left = right
    return machine.world.vague(open_ends, Unknown()) if len(open_ends) > 1 else [*open_ends, True][0]


def _holds(machine: "Machine", op: ast.cmpop, left: Value, right: Value) -> bool | None:
    if isinstance(op, ast.Is | ast.IsNot):
        vague = any(isinstance(side, Unknown | Made | Outside) for side in (left, right))
        return None if vague else (left is right) == isinstance(op, ast.Is)
    if isinstance(op, ast.In | ast.NotIn) and isinstance(right, dict):
        right = list(right)
    if isinstance(right, SEQUENCES) and any(isinstance(item, Doubtful) and item == left for item in right):
        return None
    try:
        return bool(_COMPARISONS[type(op)](left, right)) if machine.budget.is_known([left, right]) else None
    except FAULTS:
        return None


def _choice(machine: "Machine", node: ast.IfExp, scope: Scope) -> Value:
    test = truth(decider := evaluate(machine, node.test, scope))
    if test is not None:
        return evaluate(machine, node.body if test else node.orelse, scope)
    return machine.world.choose(
        [evaluate(machine, arm, scope) for arm in (node.body, node.orelse)], [decider]
    )


def _rounds(machine: "Machine", loops: Sequence[ast.comprehension], scope: Scope) -> Iterator[list[Value]]:
    """For each round, the tests that may leave it out."""
    if not loops:
        yield []
        return
    items = items_of(source := evaluate(machine, loops[0].iter, scope))
    for item in [machine.element(source)] if items is None else items:
        machine.assign(loops[0].target, str(item) if isinstance(item, Doubtful) else item, scope)
        doubts: list[Value] = [Unsettled()] if isinstance(item, Doubtful) else []
        for test in loops[0].ifs:
            if (holds := truth(decider := evaluate(machine, test, scope))) is False:
                break
            doubts += [] if holds else [decider]
        else:
            yield from ([*doubts, *inner] for inner in _rounds(machine, loops[1:], scope))


def _comprehension(machine: "Machine", node: ast.ListComp | ast.DictComp, scope: Scope) -> Value:
    inner = Scope(scope.file, scope)

    def value(part: ast.expr, doubts: list[Value]) -> Value:
        found = evaluate(machine, part, inner)
        return machine.perhaps(found, doubts) if doubts else found

    rounds = _rounds(machine, node.generators, inner)
    if isinstance(node, ast.DictComp):
        return {key_of(machine, value(node.key, doubts)): value(node.value, []) for doubts in rounds}
    return [value(node.elt, doubts) for doubts in rounds]


def _named(machine: "Machine", node: ast.NamedExpr, scope: Scope) -> Value:
    machine.assign(node.target, value := evaluate(machine, node.value, scope), scope)
    return value


def _yield(machine: "Machine", node: ast.Yield | ast.YieldFrom, scope: Scope) -> Value:
    value = evaluate(machine, node.value, scope) if node.value else None
    items = [value] if isinstance(node, ast.Yield) else items_of(value)
    hand_over(machine, [Unknown()] if items is None else items, scope)
    return Unknown()


_HANDLERS: dict[type, Callable[["Machine", Value, Scope], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.JoinedStr: _joined,
    ast.List: lambda machine, node, scope: _items(machine, node.elts, scope),
    ast.Set: lambda machine, node, scope: _items(machine, node.elts, scope),
    ast.Tuple: lambda machine, node, scope: tuple(_items(machine, node.elts, scope)),
    ast.Dict: _dict,
    ast.Attribute: _attribute,
    ast.Subscript: _subscript,
    ast.Call: _call,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.BoolOp: _boolean,
    ast.Compare: _compare,
    ast.IfExp: _choice,
    ast.NamedExpr: _named,
    ast.Lambda: lambda machine, node, scope: machine.function(node, scope),
    ast.Await: lambda machine, node, scope: evaluate(machine, node.value, scope),
    **dict.fromkeys((ast.Yield, ast.YieldFrom), _yield),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
}
