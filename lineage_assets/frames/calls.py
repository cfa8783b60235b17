"""Calls that no library answers: Python's own, those known to change nothing, and the rest."""

import ast
import re
import sys
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from lineage_assets.frames.python.values import (
    Doubtful,
    Function,
    Instance,
    Made,
    Native,
    Outside,
    Scope,
    Undefined,
    Unknown,
    Unsettled,
    Value,
    as_text,
    items_of,
    known_text,
    truth,
)
from lineage_assets.frames.values import Data, Frame, Opaque, Scalar
from lineage_assets.sql.flow.trace import COMPUTED, CONDITIONAL, HASHED

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

SETTINGS = "settings"
"""The package of an argument that holds no data, such as a run's context or config."""

_PURE = set(
    "builtins math cmath statistics re datetime time calendar zoneinfo decimal fractions string unicodedata "
    "json hashlib hmac zlib base64 uuid random secrets operator itertools collections textwrap html ast "
    "ipaddress difflib enum typing dateutil pytz pendulum".split()
)
_NO_DATA = (_PURE - {"collections"}) | {
    SETTINGS,
    "os",
    "sys",
    "pathlib",
    "argparse",
    "pandas",
    "numpy",
    "polars",
    "pyspark",
    "dagster",
}
_LOADS = re.compile(
    r"(pandas|numpy|polars)\.(\w+\.)*?((read|scan)_\w+|load\w*|\w*from(file|txt|regex)|memmap|HDFStore|eval)\b"
)
"""Those of their functions that fetch data by themselves, should no reader have answered."""
_HANDS_ON = {"builtins", "itertools", "collections", "operator"}
_IN_PLACE = {f"numpy.{name}" for name in "putmask copyto place put fill_diagonal random.shuffle".split()}
_LOOKING = {
    "logging",
    "loguru",
    "structlog",
    "warnings",
    "pprint",
    "matplotlib",
    "seaborn",
    "plotly",
    "IPython",
}
_LOOKS = set(
    "print display info debug warning error exception add_output_metadata add_asset_metadata".split()
)
_ONLY_LOOK = set(
    "plot style boxplot T transpose corr corrwith cov describe mode nunique value_counts compare equals "
    "glimpse null_count estimated_size profile explain show_graph".split()
)
"""Members of a frame that a notebook calls just to see the result."""
_WRAPPERS = {
    "dagster",
    "airflow",
    "prefect",
    "functools",
    "tenacity",
    "backoff",
    "typing",
    "numba",
    "lineage_assets",
}
_CONTAINERS = set(
    "list tuple set dict zip enumerate reversed len str cast partial deepcopy copy chain".split()
)


def foreign(value: Value) -> str | None:
    """The name of the outside call that gave this value, if it may have brought data of its own."""
    if isinstance(value, Undefined):
        return f"`{value.code}`, which the code does not define,"
    callee = value.callee if isinstance(value, Made) else value
    if not isinstance(callee, Outside):
        return None
    if callee.name.partition(".")[0] in _NO_DATA - {"builtins"}:
        return loads[0] if (loads := _LOADS.match(callee.name)) else None
    if callee.name.startswith("builtins."):
        return "open" if callee.name.startswith("builtins.open") else None
    return callee.name or "this call"


def standard(run: "Run", made: Made) -> Value:
    """Python's own functions, where they are given data or a function."""
    name = made.callee.name.removeprefix("builtins.")
    first = made.args[0] if made.args else None
    if name.partition(".")[0] in sys.stdlib_module_names or name != made.callee.name:
        if isinstance(first, Data) and (value := first.builtin(made)) is not NotImplemented:
            return value
        if name in _SPECIAL and (value := _SPECIAL[name](run, made)) is not NotImplemented:
            return value
        if run.per_row and name.startswith(("os.path.", "pathlib.")) and run.data_in(made.args):
            return run.computed(name, made.args)
        if name.startswith("str.") and isinstance(first, str):
            return run.apply(run.machine.attribute(first, made.callee.last), *made.args[1:])
        if isinstance(first, Scalar) and made.callee.last in _CONTAINERS and (run.per_row or name != "str"):
            return NotImplemented if name == "zip" else run.computed(name, [*made.args, made.kwargs])
    return NotImplemented


def unknown_call(run: "Run", made: Made) -> Value:
    name, given = made.callee.name, [made.callee, *made.args, made.kwargs]
    package = name.partition(".")[0]
    if package in _WRAPPERS and len(made.args) == 1 and isinstance(made.args[0], Function):
        return made.args[0]
    found = run.data_in(given)
    if not found:
        return made if name else Unknown()
    if package in _LOOKING or made.callee.last in _LOOKS:
        return None
    if package == "dagster":
        return made
    if package in _PURE and all(isinstance(data, Scalar) for data in found):
        result = run.computed(name, given, HASHED if package in ("hashlib", "hmac") else COMPUTED)
    else:
        result = _opaque(run, name or "this call", given, package not in (_NO_DATA | _PURE) - {SETTINGS})
    array = made.get(0) if name in _IN_PLACE else made.get(None, "out") if package == "numpy" else None
    if isinstance(array, Data):
        array.set_item(result, result)
    if package in _HANDS_ON:
        handed_on(result, found)
    if made.callee.owner and (made.args or made.kwargs):
        hold(made.callee.owner, result)
    return result


def handed_on(result: Scalar, given: Sequence[Data]) -> Scalar:
    """A change to the result may be one to any frame that went in."""
    if isinstance(result, Opaque):
        held = [*given, *(frame for data in given if isinstance(data, Opaque) for frame in data.holds)]
        result.holds = list({each: None for each in held if isinstance(each, Frame) and not each.is_column})
    return result


def hold(holder: Made, data: Value) -> None:
    """An outside object keeps what it was given, as a hash does after `update` or a model after `fit`."""
    holder.kwargs["(held)"] = data


def unknown_method(run: "Run", made: Made) -> Value:
    """Never an identity. It changes its frame if it says so, or if its result is thrown away."""
    in_place = truth(made.kwargs.get("inplace", False)) is not False
    only_looks = not _ONLY_LOOK.isdisjoint(made.callee.name.split(".")[2:])
    return _opaque(
        run,
        f".{made.callee.last}()",
        [*made.args, made.kwargs],
        in_place or (_discarded(run) and not only_looks),
    )


def _discarded(run: "Run") -> bool:
    statement = run.machine.statement
    return isinstance(statement, ast.Expr) and statement.value is run.machine.at[1]


def _opaque(run: "Run", what: str, given: Value, touches: bool) -> Opaque:
    """Single columns and cells that go in are shown as edges beside the gap. A whole frame is not."""
    found = run.data_in(given)
    narrow = [data for data in found if isinstance(data, Scalar) or len(data.traces()) == 1]
    inputs = [(COMPUTED, trace) for data in narrow for trace in data.traces()]
    result = run.opaque(what, given, touches)
    return Opaque(run, run.tracer.opaque(what, [result.trace], inputs)) if inputs else result


def _reduce(run: "Run", made: Made) -> Value:
    items = items_of(made.get(1))
    if not items:
        return NotImplemented
    return reduce(lambda left, right: run.apply(made.args[0], left, right), [*made.args[2:], *items])


def _operator(sign: str) -> "Special":
    def apply(run: "Run", made: Made) -> Value:
        if len(made.args) != 2 or not isinstance(made.args[0], Data):
            return NotImplemented
        return made.args[0].operate(sign, made.args[1], False)

    return apply


def _sum(run: "Run", made: Made) -> Value:
    items = made.get(0)
    if not isinstance(items, list | tuple) or not items or not all(isinstance(item, Data) for item in items):
        return NotImplemented
    return reduce(lambda total, item: item.operate("+", total, True), items, made.get(1, "start") or 0)


def _map(run: "Run", made: Made) -> Value:
    if len(made.args) != 2:
        return NotImplemented
    items = items_of(made.args[1])
    return [
        run.apply(made.args[0], item)
        for item in ([run.machine.element(made.args[1])] if items is None else items)
    ]


def _getattr(run: "Run", made: Made) -> Value:
    subject, name = made.get(0), made.get(1)
    if isinstance(subject, Instance | Scope) and isinstance(name, str) and name in subject.names:
        return subject.names[name]
    if not run.machine.budget.is_known(name) or (len(made.args) > 2 and not isinstance(subject, Data)):
        return NotImplemented
    return run.machine.attribute(subject, str(name))


def _setattr(run: "Run", made: Made) -> Value:
    subject, name = made.get(0), made.get(1)
    if isinstance(subject, Data):
        return subject.set_attribute(name, made.get(2))
    if isinstance(subject, Instance) and known_text(name):
        return run.machine.store(subject.names, name, made.get(2), name in subject.names)
    return NotImplemented


def _getter(run: "Run", made: Made) -> Value:
    """`itemgetter`, `attrgetter` and `methodcaller`, of one name."""
    kind, key = made.callee.last, made.get(0)

    def get(call: Made) -> Value:
        subject = call.get(0)
        if not isinstance(subject, Data) or (kind != "methodcaller" and len(made.args) != 1):
            return run.vague([subject], Unknown())
        if kind == "itemgetter":
            return subject.item(key)
        member = reduce(run.machine.attribute, as_text(key).split("."), subject)
        return member if kind == "attrgetter" else run.apply(member, *made.args[1:], **made.kwargs)

    return Native(get)


def _length(run: "Run", made: Made) -> Value:
    """Of a collection whose items are in it only if tests hold."""
    given = made.get(0)
    items = list(given.values()) if isinstance(given, dict) else given if isinstance(given, list) else []
    if tests := [item.perhaps[1] for item in items if isinstance(item, Scalar) and item.perhaps]:
        return run.computed("len", tests, CONDITIONAL)
    return Unsettled() if any(isinstance(item, Doubtful) for item in items) else NotImplemented


def _filter(run: "Run", made: Made) -> Value:
    function, items = made.get(0), items_of(made.get(1))
    if items is None:
        return NotImplemented
    tests = [item if function is None else run.apply(function, item) for item in items]
    return [
        item if truth(test) else run.machine.perhaps(item, [test])
        for item, test in zip(items, tests, strict=True)
        if truth(test) is not False
    ]


def _isinstance(run: "Run", made: Made) -> Value:
    subject, kind = made.get(0), made.get(1)
    if isinstance(kind, Outside) and kind.name in _TYPES and isinstance(subject, str | list | tuple | dict):
        return isinstance(subject, _TYPES[kind.name])
    if isinstance(subject, Unsettled):
        return subject
    return NotImplemented if isinstance(subject, Scalar) else Unknown()


def _substitute(run: "Run", made: Made) -> Value:
    """Only a pattern that cannot backtrack much is run: one with two repeats at most, and none of a group."""
    if (
        len(made.args) != 3
        or made.kwargs
        or not all(isinstance(arg, str) and len(arg) < 200 for arg in made.args)
    ):
        return NotImplemented
    pattern = made.args[0]
    if not run.machine.budget.is_known(made.args) or len(re.findall(r"[*+?{|]", pattern)) > 2:
        return NotImplemented
    try:
        return NotImplemented if re.search(r"\)[*+{]", pattern) else re.sub(*made.args)
    except re.error:
        return NotImplemented


def _evaluated(run: "Run", made: Made) -> Value:
    """Code in a string can reach every frame."""
    return run.opaque(made.callee.last, [made.args, *run.machine.scope.names.values()], touches=True)


Special = Callable[["Run", Made], Value]
_TYPES = {f"builtins.{kind.__name__}": kind for kind in (str, list, tuple, dict)}
_SPECIAL: dict[str, Special] = {
    "functools.reduce": _reduce,
    "sum": _sum,
    "map": _map,
    "filter": _filter,
    "len": _length,
    "getattr": _getattr,
    "setattr": _setattr,
    **{f"operator.{name}": _getter for name in ("itemgetter", "attrgetter", "methodcaller")},
    "isinstance": _isinstance,
    "re.sub": _substitute,
    "exec": _evaluated,
    "eval": _evaluated,
    **{
        f"operator.{name}": _operator(sign)
        for name, sign in zip(["and_", "or_", "add", "mul"], "&|+*", strict=True)
    },
}
