"""`group_by` and its kin, and the reshaping that `pivot`, `unpivot` and `to_dummies` do."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns import tables
from lineage_assets.frames.columns.expressions import Context, hops, row_count
from lineage_assets.frames.columns.patterns import every
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.columns.terms import Term, combined, minus
from lineage_assets.frames.polars.dtypes import typed
from lineage_assets.frames.polars.expr import Expr
from lineage_assets.frames.python.values import SEQUENCES, Made, Value, listed
from lineage_assets.frames.values import Data, Frame, Scalar
from lineage_assets.sql.flow.relation import Entry, Output, Relation
from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    COLLECTED,
    COMPUTED,
    COPY,
    COUNTED,
    FILTER,
    GROUP_BY,
    WINDOW,
    Trace,
    derive,
)

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_OF_EACH_COLUMN = ("first", "last", "max", "mean", "median", "min", "n_unique", "quantile", "sum")


class GroupBy(Data):
    kind = "polars.GroupBy"

    def __init__(
        self, frame: Frame, relation: Relation, keys: list[Term], window: Sequence[Term] = ()
    ) -> None:
        """With a `window`, every row is kept, and gets the aggregates of the rows around it."""
        self.run, self._frame, self._relation, self._keys, self._window = (
            frame.run,
            frame,
            relation,
            keys,
            window,
        )

    def traces(self) -> Sequence[Trace]:
        return self._relation.values

    def _context(self) -> Context:
        return Context(self.run, self._relation, keys=frozenset(key.name for key in self._keys))

    def element(self) -> Value:
        keys = tuple(Scalar(self.run, key.value) for key in self._keys)
        return keys, self._frame.like(self._shaped())

    def _shaped(self) -> Relation:
        return relations.shape(
            self.run.tracer, self._relation, GROUP_BY, "group", [k.value for k in self._keys]
        )

    def method(self, name: str, made: Made) -> Value:
        run, context = self.run, self._context()
        if name == "agg":
            return self._aggregated(Expr.listing(context, made))
        if name in _OF_EACH_COLUMN or name == "all":
            each = Expr.of_names(run, "*").method("implode" if name == "all" else name, made)
            return self._aggregated(each.terms(context))
        if name in ("len", "count"):
            counted = Expr(
                run, lambda _: [Term(name, typed(row_count(self._relation), "UInt32"), single=True)]
            )
            return self._aggregated(
                run.apply(counted.attribute("alias"), made.get(0, "name") or name).terms(context)
            )
        if name == "having":
            kept = relations.shape(
                run.tracer, self._relation, FILTER, "having", Expr.values(context, made.args)
            )
            return GroupBy(self._frame, kept, self._keys, self._window)
        if name in ("head", "tail"):
            shaped = relations.shape(
                run.tracer, self._shaped(), FILTER, name, [run.trace_of(made.get(0, "n"))]
            )
            return self._frame.like(tables.project(run.tracer, shaped, [*self._keys, *every(context)]))
        if name == "map_groups":
            result = run.apply(made.get(0, "function"), self._frame.like(self._shaped()))
            return self._frame.like(run.relation_of(result))
        return super().method(name, made)

    def _aggregated(self, terms: list[Term]) -> Frame:
        """What is not reduced to one value becomes a list."""
        as_list = hops("list", COLLECTED)
        values = [
            replace(term if term.single else term.changed(lambda t: typed(as_list([t]), "List")), rows=())
            for term in terms
        ]
        if not self._window:
            return self._frame.like(tables.grouped(self.run.tracer, self._relation, self._keys, values))
        values = combined([values, *([key] for key in self._window)], hops("rolling", COPY, WINDOW))
        return self._frame.like(tables.project(self.run.tracer, self._relation, [*self._keys, *values]))


def group_by(frame: Frame, made: Made) -> GroupBy:
    return GroupBy(
        frame, frame.relation, Expr.listing(Context(frame.run, frame.relation), made, "maintain_order")
    )


def by_time(frame: Frame, made: Made, rolls: bool) -> GroupBy:
    """`group_by_dynamic`, and `rolling`."""
    run, context = frame.run, Context(frame.run, frame.relation)
    keys = Expr.columns(context, listed(made.get(None, "group_by", "by")))
    index = Expr.columns(context, made.get(0, "index_column"))
    others = {
        name: value for name, value in made.kwargs.items() if name not in ("group_by", "by", "index_column")
    }
    options = Expr.operand(context, others)
    if rolls:
        return GroupBy(frame, frame.relation, [*keys, *index], [*keys, *index, *options])
    step = run.tracer.spot().step
    starts = combined([index, options], lambda parts: step(hops("window", COMPUTED)(parts)))
    names = ("_lower_boundary", "_upper_boundary") if others.get("include_boundaries") else ()
    bounds = [start.called(name) for name in names for start in starts]
    return GroupBy(frame, frame.relation, [*keys, *bounds, *starts])


def unpivot(run: "Run", relation: Relation, made: Made, old_order: bool = False) -> Relation:
    """`melt` takes the kept columns first."""
    context = Context(run, relation)
    ids = Expr.columns(context, listed(made.get(0 if old_order else None, "index", "id_vars")))
    on = made.get(1 if old_order else 0, "on", "value_vars")
    values = minus(every(context), ids) if on is None else Expr.columns(context, on)
    names = [made.get(None, "variable_name") or "variable", made.get(None, "value_name") or "value"]
    return tables.unpivoted(run.tracer, relation, ids, values, names)


def pivot(run: "Run", relation: Relation, made: Made) -> Relation:
    tracer, context = run.tracer, Context(run, relation)
    given = [made.get(0, "on", "columns"), made.get(None, "index"), made.get(None, "values")]
    on, index, values = (Expr.columns(context, listed(each)) for each in given)
    index = minus(every(context), [*on, *values]) if given[1] is None else index
    values = minus(every(context), [*on, *index]) if given[2] is None else values
    cells = [_cell(context, term, made.get(None, "aggregate_function")) for term in values]
    keys, labels = [term.value for term in on], made.get(1, "on_columns")
    separator = made.get(None, "separator") or "_"
    result = tables.grouped(tracer, relation, index, [])
    added: list[Entry]
    is_listed = isinstance(labels, SEQUENCES) and all(is_name(each) or type(each) is int for each in labels)
    if is_listed and is_name(separator) and not any(cell.run for cell in cells):
        prefixed = len(cells) > 1 or made.get(None, "column_naming") == "combine"
        added = [
            tracer.output(
                f"{cell.name}{separator}" * prefixed + str(label),
                tables.pivot_cell(str(label), cell.value, keys),
            )
            for cell in cells
            for label in labels
        ]
    else:
        run_of = tables.pivoted_run(tracer, cells, keys, str.startswith)
        added = [relations.hiding(run_of, set(relations.names(result)))]
    return result.with_entries([*result.entries, *added])


def _cell(context: Context, term: Term, function: Value) -> Term:
    if isinstance(function, Expr):
        [value, *_] = function.terms(context.about(replace(term, run=None)))
        return replace(term, trace=value.value, run=None)
    if function is None:
        return term
    if not is_name(function):
        return term.changed(
            partial(_with, context.run.tracer.opaque("this function", context.relation.values))
        )
    return term.changed(
        lambda trace: derive(function, [(COUNTED if function == "len" else AGGREGATED, trace)])
    )


def _with(gap: Trace, trace: Trace) -> Trace:
    return derive("aggregated", [(AGGREGATED, trace), (COPY, gap)])


def to_dummies(run: "Run", relation: Relation, made: Made) -> Relation:
    tracer, separator = run.tracer, made.get(None, "separator") or "_"
    chosen = Expr.columns(Context(run, relation), made.get(0, "columns") or "*")
    if not is_name(separator) or any(term.run or term.doubt for term in chosen):
        return tables.not_followed(tracer, relation, "this choice of columns")
    runs = {term.name: tables.pivoted_run(tracer, [term], [], str.startswith) for term in chosen}
    for name, run_of in runs.items():
        longer = tuple(other + separator for other in runs if other.startswith(name + separator))
        run_of.admits = partial(_is_dummy, name + separator, longer)
    kept = relations.drop(relation, runs) if relation.unlisted else relation
    entries = [runs.get(entry.name, entry) if isinstance(entry, Output) else entry for entry in kept.entries]
    return relation.with_entries([*entries, *(runs.values() if relation.unlisted else ())])


def _is_dummy(prefix: str, longer: tuple[str, ...], name: str) -> bool:
    return name.startswith(prefix) and not name.startswith(longer)
