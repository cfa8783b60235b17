"""What is known of a column's type: enough for selectors, and for the fields of a struct."""

import re

from lineage_assets.frames.python.values import Made, Outside, Value
from lineage_assets.sql.flow.shape import shape_of
from lineage_assets.sql.flow.trace import COLLECTED, COPY, SUBTYPE_BITS, Trace

LIKE_INPUT = ""
"""The type of a result that is a number if all that it was made from are numbers."""

SIGNED = frozenset(f"Int{bits}" for bits in (8, 16, 32, 64, 128))
UNSIGNED = frozenset(f"U{name}" for name in SIGNED)
FLOATS = frozenset(("Float16", "Float32", "Float64"))
NUMBERS = SIGNED | UNSIGNED | FLOATS | {"Decimal"}
TEMPORAL = frozenset(("Date", "Datetime", "Duration", "Time"))
NESTED = frozenset(("List", "Array", "Struct", "Map"))
_OTHERS = frozenset(("String", "Boolean", "Binary", "Categorical", "Enum", "Object", "Null"))
ALL = NUMBERS | TEMPORAL | NESTED | _OTHERS

_SPELLINGS = {
    r"(?:tiny|small|big|huge|medium)?int(?:eger|\d+)?|u\w*int\d*": SIGNED | UNSIGNED,
    r"float\d*|double(?: precision)?|real": FLOATS,
    r"decimal\d*|numeric|number": NUMBERS,
    r"n?(?:var)?char\d?|character(?: varying)?|text|str(?:ing)?|utf8|large_string": frozenset(["String"]),
    r"bool(?:ean)?": frozenset(["Boolean"]),
    r"date(?:32)?": frozenset(["Date"]),
    r"timestamp[\w ]*|datetime\d*": frozenset(["Datetime"]),
}
_OF_PYTHON = {"int": "Int64", "float": "Float64", "str": "String", "bool": "Boolean", "Utf8": "String"}


def dtype_name(value: Value) -> str | None:
    """For `pl.Int64`, `pl.Datetime("ms")` or `int`."""
    named = value.callee if isinstance(value, Made) else value
    if not isinstance(named, Outside) or not named.name.startswith(("polars.", "builtins.")):
        return None
    name = _OF_PYTHON.get(named.last, named.last)
    return name if name in ALL else None


def dtype_text(value: Value) -> str | None:
    """As Polars prints it, but with only the names of a struct's fields."""
    name = dtype_name(value)
    inner = value.get(0) if isinstance(value, Made) else None
    if name in ("List", "Array"):
        return f"{name}({dtype_text(inner)})"
    if name == "Struct" and isinstance(inner, dict | list):
        names = [each.get(0, "name") if isinstance(each, Made) else each for each in inner]
        if all(isinstance(each, str) for each in names):
            return f"Struct({dict.fromkeys(map(str, names))})"
    return name


def typed(trace: Trace, dtype: str | None) -> Trace:
    trace.type = dtype
    return trace


def possible(trace: Trace) -> frozenset[str]:
    """The dtypes that it may have."""
    found: set[str] = set()
    waiting, seen = [(trace, False)], set()
    while waiting:
        node, computed = item = waiting.pop()
        if item in seen:
            continue
        seen.add(item)
        if node.type:
            own = _spelled(node.type)
            found |= own if not computed else NUMBERS if own <= NUMBERS else ALL
        elif node.gap or node.source or node.member:
            return ALL
        elif node.type == LIKE_INPUT:
            waiting += [(part, True) for hop, part in node.inputs if hop & SUBTYPE_BITS <= COLLECTED]
        elif node.inputs and all(hop == COPY or hop & SUBTYPE_BITS > COLLECTED for hop, _ in node.inputs):
            waiting += [(part, computed) for hop, part in node.inputs if hop == COPY]
        elif node.inputs or not computed:
            return ALL
    return frozenset(found) or ALL


def _spelled(text: str) -> frozenset[str]:
    """A type as Polars, or else as a database or Arrow, spells it."""
    head = re.split(r"[(<]|\[\w", text)[0].strip()
    if head in ALL:
        return frozenset([head])
    return next((names for words, names in _SPELLINGS.items() if re.fullmatch(words, head.lower())), ALL)


def field_names(trace: Trace) -> tuple[str, ...] | None:
    node = trace
    while not node.type and node.fields is None and node.member is None and len(node.inputs) == 1:
        node = node.inputs[0][1]
    if printed := re.fullmatch(r"(?:List\(|Array\()*Struct\(\{(.*)\}\).*", node.type or ""):
        flat = printed[1]
        while (shorter := re.sub(r"\([^()]*\)", "", flat)) != flat:
            flat = shorter
        return tuple(re.findall(r"'([^']*)':", flat))
    shape = shape_of(trace, "duckdb")
    return shape.fields if shape and shape.fields else None
