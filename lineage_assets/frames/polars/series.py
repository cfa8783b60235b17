"""`pl.Series`: an expression that is resolved at once, against the frame that it was taken from."""

from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns.expressions import Context, Resolve, row_count
from lineage_assets.frames.columns.tables import project
from lineage_assets.frames.columns.terms import Term, merged
from lineage_assets.frames.polars.expr import Expr
from lineage_assets.frames.python.values import Made, Value
from lineage_assets.frames.values import Scalar
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import CHOSEN, COPY, Trace, derive

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_AS_VALUES = ("to_list", "to_numpy", "to_arrow", "item")
_IN_PLACE = ("append", "extend", "scatter")


class Series(Expr):
    kind = "polars.Series"
    plain = True

    def __init__(self, run: "Run", relation: Relation, term: Term) -> None:
        super().__init__(
            run, lambda context: [Term(term.name, self._among(context.relation.rows), term.name)]
        )
        self.relation = project(run.tracer, relation, [term])
        """Itself as a frame of one column."""
        self.name = term.name

    def _among(self, rows: Trace | None) -> Trace:
        return relations.steered(self.relation.values[0], self.relation.rows, rows)

    def traces(self) -> list[Trace]:
        return [self._among(None)]

    def like(self, resolve: Resolve) -> Value:
        made = Expr(self.run, resolve)
        term = merged(made.terms(Context(self.run, self.relation)))
        if term.single:
            return Scalar(self.run, term.value, self.relation.rows)
        return Series(self.run, self.relation, term)

    def attribute(self, name: str) -> Value:
        return self.name if name == "name" else super().attribute(name)

    def item(self, key: Value) -> Value:
        if isinstance(key, slice):
            return self
        return self.run.computed("[]", [self.element(), key], CHOSEN)

    def element(self) -> Value:
        return Scalar(self.run, self.relation.values[0], self.relation.rows)

    def operate(self, sign: str, other: Value, reflected: bool) -> Value:
        if sign in ("in", "not in"):
            return self.run.computed(sign, [self.element(), other])
        if isinstance(other, Expr) and not isinstance(other, Series):
            return Expr.of_names(self.run, self).operate(sign, other, reflected)
        return super().operate(sign, other, reflected)

    def builtin(self, made: Made) -> Value:
        if made.callee.last == "len":
            return Scalar(self.run, row_count(self.relation), self.relation.rows)
        if made.callee.last in ("list", "set", "tuple", "sorted"):
            return self.element()
        return super().builtin(made)

    def touch(self, gap: Trace) -> None:
        touched = derive("touched", [(COPY, self.relation.values[0]), (COPY, gap)])
        self.relation = self.relation.with_entries([Output(self.name, touched)])

    def method(self, name: str, made: Made) -> Value:
        if name in _AS_VALUES:
            return self.element()
        if name in _IN_PLACE:
            self.run.opaque(f".{name}()", [self, made.args, made.kwargs], touches=True)
            return self
        if name == "to_frame":
            named = self if made.get(0, "name") is None else self.method("alias", made)
            return self.run.frame("polars", named.relation)
        if name == "to_pandas":
            return self.run.frame("pandas", self.relation).item(self.name)
        if name == "value_counts":
            counts = Expr.of_names(self.run, self).method(name, made)
            fields = self.run.apply(counts.attribute("struct").attribute("unnest"))
            return self.run.apply(self.run.frame("polars", self.relation).attribute("select"), fields)
        return super().method("alias" if name == "rename" else name, made)
