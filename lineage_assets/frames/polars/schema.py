"""`df.schema`, from which code picks column names."""

from typing import TYPE_CHECKING

from lineage_assets.frames.columns.tables import column_names, is_name
from lineage_assets.frames.polars.dtypes import (
    FLOATS,
    NUMBERS,
    SIGNED,
    TEMPORAL,
    UNSIGNED,
    dtype_name,
    possible,
)
from lineage_assets.frames.python.values import SEQUENCES, Made, Outside, Unknown, Unsettled, Value, listed
from lineage_assets.frames.values import Data
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import Trace

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_TESTS = {"is_numeric": NUMBERS, "is_float": FLOATS, "is_integer": SIGNED | UNSIGNED, "is_temporal": TEMPORAL}


class Schema(Data):
    kind = "polars.Schema"

    def __init__(self, run: "Run", relation: Relation) -> None:
        self.run, self.relation = run, relation

    def items(self) -> list[Value]:
        return column_names(self.relation)

    def item(self, key: Value) -> Value:
        found = (output.trace for output in self.relation.outputs if is_name(key) and output.name == key)
        return _Dtype(self.run, next(found, None))

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("in", "not in") and is_name(other) and not self.relation.unlisted:
            return (other in self.items()) == (sign == "in")
        return Unknown()

    def method(self, name: str, made: Made) -> Value:
        dtypes = [_Dtype(self.run, e.trace if isinstance(e, Output) else None) for e in self.relation.entries]
        if name in ("names", "keys"):
            return self.items()
        if name in ("dtypes", "values"):
            return dtypes
        return list(zip(self.items(), dtypes, strict=True)) if name == "items" else Unknown()


class _Dtype(Data):
    """The type of one column. It holds no data."""

    def __init__(self, run: "Run", trace: Trace | None) -> None:
        self.run, self._trace = run, trace

    def _is_among(self, wanted: frozenset[str]) -> Value:
        dtypes = possible(self._trace) if self._trace else None
        return Unsettled() if not dtypes or (dtypes & wanted and dtypes - wanted) else dtypes <= wanted

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        given = listed(other) if isinstance(other, (*SEQUENCES, Outside)) else [None]
        names = [dtype_name(each) if isinstance(each, Outside) else None for each in given]
        holds = self._is_among(frozenset(filter(None, names))) if all(names) else Unsettled()
        return holds if sign in ("==", "in", "is") or isinstance(holds, Unknown) else not holds

    def method(self, name: str, made: Made) -> Value:
        return self._is_among(_TESTS[name]) if name in _TESTS else Unsettled()
