"""Spark's schemas, as a `StructType` or as DDL text."""

import re
from typing import TYPE_CHECKING

from lineage_assets.frames.columns.tables import column_names, is_name
from lineage_assets.frames.polars.dtypes import NUMBERS, possible
from lineage_assets.frames.python.values import SEQUENCES, Made, Native, Unsettled, Value
from lineage_assets.frames.values import Data
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.shape import schema_fields
from lineage_assets.sql.flow.trace import Trace

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_PLAIN_TYPES = ("string", "int", "bigint", "double", "boolean", "date", "timestamp")
_FITS = ((bool, {"Boolean"}), (int | float, NUMBERS), (str, {"String"}))


class Schema(Data):
    """`df.schema`, or one of its fields, as far as it gives names."""

    def __init__(self, run: "Run", relation: Relation, field: Value = None) -> None:
        self.run, self.relation, self._field = run, relation, field

    def items(self) -> list[Value]:
        return [Schema(self.run, self.relation, name) for name in column_names(self.relation)]

    def attribute(self, name: str) -> Value:
        if name in ("names", "fieldNames"):
            found = column_names(self.relation)
            return found if name == "names" else Native(lambda _: found)
        return self.items() if name == "fields" else self._field if name == "name" else Unsettled(name)


def type_name(trace: Trace) -> Value:
    """Only a spelling that is Spark's own can be compared with the code's."""
    return trace.type if trace.type in _PLAIN_TYPES else Unsettled("dtype")


def may_hold(trace: Trace, filler: Value) -> bool:
    """`fillna` passes over the columns whose type does not fit its value."""
    fitting = next((names for kind, names in _FITS if isinstance(filler, kind)), None)
    return fitting is None or bool(possible(trace) & fitting)


def field_names(schema: Value) -> list[str] | None:
    """None if not all are known."""
    if isinstance(schema, Schema):
        schema = column_names(schema.relation)
    if is_name(schema):
        inner = re.fullmatch(r"\s*struct\s*<(.*)>\s*", schema, re.IGNORECASE | re.DOTALL)
        return schema_fields(inner[1] if inner else schema) or None
    names = (
        list(schema) if isinstance(schema, SEQUENCES) else [name for name, _ in _fields(schema) or [(0, 0)]]
    )
    return list(map(str, names)) if all(map(is_name, names)) else None


def type_text(schema: Value) -> str:
    """As DDL. A type that is not known is `unknown`."""
    if is_name(schema):
        return f"struct<{schema}>" if schema_fields(schema) else str(schema)
    if not isinstance(schema, Made) or not schema.callee.name.startswith("pyspark"):
        return "unknown"
    if schema.callee.last == "ArrayType":
        return f"array<{type_text(schema.get(0, 'elementType'))}>"
    if schema.callee.last == "MapType":
        return f"map<string, {type_text(schema.get(1, 'valueType'))}>"
    if "StructType" not in schema.callee.name:
        return schema.callee.last.removesuffix("Type").lower()
    fields = _fields(schema)
    if not fields or not all(is_name(name) for name, _ in fields):
        return "unknown"
    return f"struct<{', '.join(f'`{name}`: {type_text(kind)}' for name, kind in fields)}>"


def _fields(schema: Value) -> list[tuple[Value, Value]] | None:
    """Of `StructType([...])`, and of the `add` calls chained to it."""
    found: list[tuple[Value, Value]] = []
    while isinstance(schema, Made) and schema.callee.last == "add":
        first = schema.get(0, "field")
        found.insert(0, _field(first if isinstance(first, Made) else schema))
        schema = schema.callee.owner
    if not isinstance(schema, Made) or schema.callee.last != "StructType":
        return None
    given = schema.get(0, "fields") or []
    if not isinstance(given, SEQUENCES) or not all(isinstance(each, Made) for each in given):
        return None
    return [*map(_field, given), *found]


def _field(made: Made) -> tuple[Value, Value]:
    return made.get(0, "name", "field"), made.get(1, "dataType", "data_type")
