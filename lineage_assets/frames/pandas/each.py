"""Iterators over rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lineage_assets.frames.pandas.sheet import Sheet
from lineage_assets.frames.pandas.table import Series
from lineage_assets.frames.python.values import (
    Made,
    Unknown,
    Value,
)
from lineage_assets.frames.values import Data, Scalar
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import Trace

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run


class Each(Data):
    """An iterator over rows, all of which one item stands for."""

    def __init__(self, run: "Run", item: Value) -> None:
        self.run, self._item = run, item

    def traces(self) -> Sequence[Trace]:
        return self.run.traces_in(self._item)

    def element(self) -> Value:
        return self._item

    def size(self) -> Value:
        return Unknown()

    def builtin(self, made: Made) -> Value:
        name, item = made.callee.last, self._item
        if (
            name == "dict"
            and isinstance(item, tuple)
            and len(item) == 2
            and all(isinstance(p, Scalar) for p in item)
        ):
            relation = Relation([Output("", item[1].trace)], item[1].rows)
            return Series(self.run, Sheet(relation, (Output("", item[0].trace),)))
        if name == "enumerate":
            return Each(self.run, (Unknown("number"), item))
        return self if name in ("list", "tuple", "iter") else NotImplemented
