"""What is done to each cell or each row: operators, conversions, `where` and iteration."""

from collections.abc import Sequence

from lineage_assets.frames import relations
from lineage_assets.frames.columns.expressions import row_count
from lineage_assets.frames.pandas.each import Each
from lineage_assets.frames.pandas.labels import labels
from lineage_assets.frames.pandas.members import attribute, method, protocol
from lineage_assets.frames.pandas.sheet import (
    Sheet,
    UnfollowedError,
    common_index,
    key_of,
    name_of,
    setting,
)
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, across
from lineage_assets.frames.pandas.views import lend
from lineage_assets.frames.python.values import SEQUENCES, Made, Unknown, Value
from lineage_assets.sql.flow.relation import Output
from lineage_assets.sql.flow.trace import CHOSEN, COMPUTED, CONDITIONAL, JOIN, Trace, derive

_ARITHMETIC = "add sub subtract mul multiply div divide truediv floordiv mod pow"


def computed(table: Table, label: str, given: Sequence[Value] = ()) -> Sheet:
    """Each cell, from itself and from its part of what is given."""
    if isinstance(table, Series):
        inputs = [(COMPUTED, table.state.trace), *((COMPUTED, table.fit(value)) for value in given)]
        return table.series(table.run.tracer.spot().step(derive(label, inputs)), table.name).state
    return table.each(
        lambda name, trace: derive(
            label, [(COMPUTED, trace), *((COMPUTED, table.fit(v, name)) for v in given)]
        )
    )


def arguments(made: Made) -> tuple[str, list[Value]]:
    """A label for the call, and all that it is given."""
    kwargs = {name: value for name, value in sorted(made.kwargs.items()) if name not in ("inplace", "copy")}
    return " ".join([made.callee.last, *kwargs]), [*made.args, *kwargs.values()]


@protocol
def operate(table: Table, sign: str, other: Value, reflected: bool) -> Value:
    if sign in ("in", "not in"):
        if not reflected:
            raise UnfollowedError
        if isinstance(table, Series):
            return table.run.computed(sign, [other, table.element(), *map(table.scalar, table.state.labels)])
        return labels(table).operate(sign, other, True)
    if isinstance(other, DataFrame) and not isinstance(table, DataFrame):
        return other.operate(sign, table, not reflected)
    if isinstance(other, Series) and not isinstance(table, Series) and other.state.index:
        raise UnfollowedError  # Its labels meet the names of the columns.
    return _combined(table, f"r{sign}" if reflected else sign, [other])


def _has_other_labels(table: Table, other: Table) -> bool:
    own, others = ([level.name for level in each.state.index] for each in (table, other))
    return any(own) and own == others and table.state.labels != other.state.labels


def _aligned(table: Table, other: Table, sheet: Sheet) -> Sheet:
    """The result has the labels of both, so what shaped the rows of either shapes its own."""
    sides, keyed = [sheet.relation, other.state.relation], _has_other_labels(table, other)
    if sheet.index and other.state.index and sides[0].rows is not sides[1].rows:
        sheet = sheet.on(relations.beside(sheet.relation.entries, sides))
    if not keyed:
        return sheet
    relation = relations.shape(
        table.run.tracer, sheet.relation, JOIN, "align", [*sheet.labels, *other.state.labels]
    )
    return sheet.on(relation).indexed(common_index([sheet, other.state]))


def _combined(table: Table, label: str, given: Sequence[Value]) -> Value:
    other, sheet = given[0] if given else None, computed(table, label, given)
    if isinstance(other, Series | DataFrame) and not isinstance(table, Row):
        sheet = _aligned(table, other, sheet)
    if isinstance(table, Series):
        differs = isinstance(other, Series) and other.name != table.name
        return sheet.holding([Output("", sheet.trace)]) if differs else sheet
    if isinstance(other, DataFrame) and not (other.state.index and table.state.index):
        raise UnfollowedError
    if isinstance(other, Table) and not isinstance(other, Series):
        own = relations.names(sheet.relation)
        added = [name for name in relations.names(other.state.relation) if name not in own]
        more = [Output(name, derive(label, [(COMPUTED, table.fit(other, name))])) for name in added]
        sheet = sheet.on(relations.with_columns(sheet.relation, more))
    return sheet


@method(
    f"{_ARITHMETIC} r{_ARITHMETIC.replace(' ', ' r')} eq ne lt le gt ge combine_first", DataFrame, Series, Row
)
def _arithmetic(table: Table, made: Made) -> Value:
    other = made.get(0, "other")
    by_row = setting(made.get(1, "axis"), 1) in (0, "index") if isinstance(table, DataFrame) else True
    if isinstance(other, Series) and not by_row:
        raise UnfollowedError
    return _combined(table, *arguments(made))


@method("abs isna isnull notna notnull between clip tz_localize tz_convert", DataFrame, Series, Row)
def _plain(table: Table, made: Made) -> Value:
    if made.callee.name.startswith("tz_"):
        return table.state.indexed(
            [Output(o.name, derive("tz", [(COMPUTED, o.trace)])) for o in table.state.index]
        )
    return computed(table, *arguments(made))


@method("isin")
def _isin(table: Table, made: Made) -> Value:
    given = made.get(0, "values")
    if isinstance(given, Series):
        given = given.element()
    return computed(table, "isin", [given])


@method("astype round fillna replace", DataFrame, Series, Row)
def _by_column(table: Table, made: Made) -> Value:
    """A dict may say what is done to which column, and leave the others alone."""
    name, given = made.callee.name, made.get(0, "dtype", "decimals", "value", "to_replace")
    if name == "replace":
        given = made.get(0, "to_replace")
    if name == "fillna" and (way := made.get(None, "method")):
        return table.run.apply(table.attribute("ffill" if setting(way, "") in ("ffill", "pad") else "bfill"))
    label, everything = arguments(made)
    if isinstance(table, Series):
        return computed(table, label, everything)
    if isinstance(given, Series) or (name == "fillna" and across(made)):
        raise UnfollowedError
    nested = isinstance(given, dict) and all(isinstance(part, dict) for part in given.values())
    if isinstance(given, Row):
        given = {
            key_of(output.name): given.scalar(output.trace) for output in given.state.relation.outputs
        } or given
    if not isinstance(given, dict) or (
        name == "replace" and not nested and made.get(1, "value") is None and len(made.args) < 2
    ):
        return computed(table, label, everything)
    parts, rest = (
        {name_of(key): part for key, part in given.items()},
        [made.get(1, "value")] * (name == "replace"),
    )
    if table.state.relation.unlisted and name == "astype":
        table = table.like(
            table.state.on(relations.with_columns(table.state.relation, [table.key(n) for n in parts]))
        )

    def changed(column: str, trace: Trace) -> Trace:
        if column not in parts:
            return trace
        table.run.tracer.reads.update(trace.reads if name == "astype" else ())
        return derive(
            name, [(COMPUTED, trace), *((COMPUTED, table.fit(part)) for part in (parts[column], *rest))]
        )

    return table.each(changed)


@method("copy convert_dtypes infer_objects", DataFrame, Series, Row)
def _copy(table: Table, made: Made) -> Value:
    shallow = made.callee.name == "copy" and made.get(0, "deep") is False
    return table.view(table.state) if shallow else table.state


@method("to_numpy tolist to_list ravel flatten reshape", Series)
@method("to_numpy", DataFrame)
def _array(table: Table, made: Made) -> Value:
    copies = made.callee.name in ("tolist", "to_list", "flatten") or made.kwargs.get("copy")
    return table.state.indexed(()) if copies else _values(table)


@attribute("values array")
def _values(table: Table) -> Value:
    return table.view(table.state.indexed(()))


@attribute("values", Row)
def _row_values(table: Table) -> Value:
    return table.state


@method("where mask")
def _where(table: Table, made: Made) -> Value:
    test, other = table.called(made.get(0, "cond")), table.called(made.get(1, "other"))
    if isinstance(other, Series) and isinstance(table, DataFrame) and across(made):
        raise UnfollowedError
    return table.each(
        lambda name, trace: derive(
            made.callee.name,
            [(CHOSEN, trace), (CHOSEN, table.fit(other, name)), (CONDITIONAL, table.fit(test, name))],
        )
    )


@method("case_when", Series)
def _case_when(table: Table, made: Made) -> Value:
    pairs = made.get(0, "caselist")
    if not isinstance(pairs, list) or not all(
        isinstance(pair, SEQUENCES) and len(pair) == 2 for pair in pairs
    ):
        raise UnfollowedError
    hops = (CONDITIONAL, CHOSEN)
    inputs = [
        (hop, table.fit(table.called(part))) for pair in pairs for hop, part in zip(hops, pair, strict=True)
    ]
    return table.each(lambda _, trace: derive("case", [(CHOSEN, trace), *inputs]))


@method("iterrows itertuples", DataFrame)
def _rows(table: Table, made: Made) -> Value:
    row, index = Row(table.run, table.state), table.attribute("index")
    if made.callee.name == "iterrows":
        return Each(table.run, (index.element(), lend(table, row)))
    if setting(made.get(0, "index"), True):
        row.state = table.state.holding([Output("Index", table.fit(index)), *table.state.relation.entries])
    row.is_tuple = True
    return Each(table.run, row)


@method("items", DataFrame, Series, Row)
def _items(table: Table, made: Made) -> Value:
    if isinstance(table, Series):
        return Each(table.run, (table.attribute("index").element(), table.element()))
    if (keys := labels(table).items()) is None:
        raise UnfollowedError
    return [(key, table.item(key)) for key in keys]


@method("to_dict", Series, Row)
def _to_dict(table: Table, made: Made) -> Value:
    return table.state


@attribute("name", Row)
def _row_name(table: Table) -> Value:
    return table.run.computed("name", [table.scalar(label) for label in table.state.labels])


@attribute("name", Series)
def _name(table: Table) -> Value:
    return key_of(getattr(table, "name", "")) or None


@attribute("empty ndim attrs", DataFrame, Series, Row)
def _described(table: Table) -> Value:
    return Unknown()


@method("info memory_usage to_string to_markdown plot hist", DataFrame, Series, Row)
def _shown(table: Table, made: Made) -> Value:
    return table.run.opaque(f".{made.callee.name}()", [table])


@attribute("shape")
def _shape(table: Table) -> Value:
    return (_length(table), Unknown()) if isinstance(table, DataFrame) else (_length(table),)


@attribute("size")
def _length(table: Table) -> Value:
    return table.scalar(row_count(table.state.relation))


@protocol
def builtin(table: Table, made: Made) -> Value:
    name, run = made.callee.last, table.run
    if name == "len":
        return _length(table) if not isinstance(table, Row) else Unknown()
    if name in ("abs", "round"):
        return computed(table, name, made.args[1:])
    if name in ("copy", "deepcopy"):
        return table.state
    if isinstance(table, DataFrame):
        return labels(table).builtin(made) if name in ("list", "set", "sorted", "tuple") else NotImplemented
    if name in ("sum", "min", "max", "any", "all") and len(made.args) == 1 and not made.kwargs:
        return run.apply(table.attribute(name))
    if name in ("list", "tuple", "set", "sorted", "dict") and not made.kwargs:
        unordered = name in ("set", "sorted") and isinstance(table, Series)
        return (
            run.apply(table.attribute("unique"))
            if unordered
            else table.state
            if name == "dict"
            else table.state.indexed(())
        )
    if name == "zip" and all(isinstance(part, Series) for part in made.args):
        return Each(run, tuple(table.scalar(table.fit(part)) for part in made.args))
    return (
        Each(run, (Unknown("number"), table.element()))
        if name == "enumerate" and isinstance(table, Series)
        else NotImplemented
    )
