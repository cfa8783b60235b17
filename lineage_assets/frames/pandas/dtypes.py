"""`series.dtype`, by which code picks the columns to work on."""

from collections.abc import Sequence

from lineage_assets.frames.pandas.columns import of_types
from lineage_assets.frames.pandas.members import attribute
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, several
from lineage_assets.frames.python.values import Unsettled, Value, as_text
from lineage_assets.frames.values import Data


class Dtype(Data):
    """It holds no data."""

    def __init__(self, series: Table) -> None:
        self.run, self._series = series.run, series

    def is_among(self, kinds: Sequence[Value]) -> Value:
        kept = of_types(self._series, kinds)
        return Unsettled() if kept.doubtful else bool(kept.relation.entries)

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign not in ("==", "!=", "in", "not in") or (reflected and "in" in sign):
            return Unsettled()
        holds = self.is_among(list(other) if isinstance(other, tuple) else several(other))
        return holds if sign in ("==", "in") or isinstance(holds, Unsettled) else not holds

    def attribute(self, name: str) -> Value:
        return Unsettled(name)

    def text(self) -> str:
        return as_text(Unsettled("dtype"))


@attribute("dtype dtypes", DataFrame, Series, Row)
def _dtype(table: Table) -> Value:
    return Dtype(table) if isinstance(table, Series) else Unsettled()
