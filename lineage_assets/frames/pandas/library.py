"""The functions of pandas and NumPy."""

from collections.abc import Callable, Sequence

from lineage_assets.frames import relations

# Importing a module of this package is what gives the tables its methods.
from lineage_assets.frames.pandas import accessors, deferred, joins, reshaping  # noqa: F401
from lineage_assets.frames.pandas.cells import arguments, computed
from lineage_assets.frames.pandas.dtypes import Dtype
from lineage_assets.frames.pandas.selection import selected
from lineage_assets.frames.pandas.sheet import Sheet, UnfollowedError, common_index, name_of, named_by_data
from lineage_assets.frames.pandas.table import DataFrame, Row, Series, Table, several
from lineage_assets.frames.pandas.views import uncopied
from lineage_assets.frames.python.values import SEQUENCES, Made, Native, Unsettled, Value
from lineage_assets.frames.run import Library, Run
from lineage_assets.frames.values import Data, Member, Opaque, Scalar
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    CHOSEN,
    COMPUTED,
    CONDITIONAL,
    FILTER,
    HASHED,
    Hop,
    Trace,
    derive,
)

_EACH_CELL = {
    "pandas": """
        to_datetime to_numeric to_timedelta isna isnull notna notnull cut qcut Categorical Timestamp
        Timedelta DateOffset Period DatetimeIndex PeriodIndex Index array
    """,
    "numpy": """
        abs absolute fabs sign sqrt cbrt square exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin
        arccos arctan arctan2 sinh cosh tanh hypot radians degrees deg2rad rad2deg floor ceil trunc rint
        round around fix clip add subtract multiply divide true_divide floor_divide mod fmod remainder power
        float_power negative reciprocal maximum minimum fmax fmin logical_and logical_or logical_not
        logical_xor invert equal not_equal less less_equal greater greater_equal isnan isinf isfinite isnat
        isclose nan_to_num digitize interp busday_count busday_offset is_busday float32 float64 int8 int16
        int32 int64 datetime64 timedelta64 heaviside copysign logaddexp
    """,
}
_DTYPES = {
    **{name: [name] for name in ("object", "bool", "integer", "float")},
    "numeric": ["number", "bool"],
    "string": ["string"],
    "datetime64_any": ["datetime"],
    "categorical": ["category"],
}
_AS_METHODS = {
    **{
        name: name
        for name in "sum mean median std var min max prod any all cumsum cumprod diff argmax argmin".split()
    },
    **{f"nan{name}": name for name in "sum mean median std var min max".split()},
    **dict.fromkeys(("percentile", "quantile", "nanpercentile", "nanquantile"), "quantile"),
    "amax": "max",
    "amin": "min",
    "unique": "unique",
    "isin": "isin",
    "count_nonzero": "sum",
}


def call(run: Run, made: Made) -> Value:
    function = _FUNCTIONS.get(made.callee.name)
    try:
        return uncopied(function(run, made), made) if function and not made.spread else NotImplemented
    except UnfollowedError:
        return NotImplemented


def frame(run: Run, relation: Relation) -> DataFrame:
    return DataFrame(run, Sheet(relation).renumbered())


def _cellwise(run: Run, label: str, given: Sequence[tuple[Hop, Value]], name: str | None = None) -> Value:
    """Over the rows of the first table among what is given; with none, over single values."""
    found = run.data_in([value for _, value in given])
    tables = [data for data in found if isinstance(data, Table)]
    if not found:
        return NotImplemented
    if not all(isinstance(data, Table | Scalar | Member) for data in found):
        raise UnfollowedError
    if not tables:
        kind = Opaque if any(isinstance(data, Opaque) for data in found) else Scalar
        return kind(run, derive(label, [(hop, run.trace_of(value)) for hop, value in given]))
    table = next((table for table in tables if not isinstance(table, Series)), tables[0])
    sheet = table.each(
        lambda column, _: derive(label, [(hop, table.fit(value, column)) for hop, value in given])
    )
    return (
        table.like(sheet)
        if name is None or not isinstance(table, Series)
        else table.series(sheet.trace, name)
    )


def _each_cell(run: Run, made: Made) -> Value:
    first = made.get(0)
    if isinstance(first, Data) and not isinstance(first, Table | Scalar):
        return first.builtin(made)
    label, given = arguments(made)
    if made.kwargs.get("retbins"):
        raise UnfollowedError
    if made.callee.last == "to_datetime" and isinstance(parts := made.get(0), DataFrame | dict):
        columns = (
            [parts.series(t) for t in parts.traces()] if isinstance(parts, DataFrame) else parts.values()
        )
        return _cellwise(run, label, [(COMPUTED, column) for column in columns], "")
    test, out = made.get(None, "where"), made.get(None, "out")
    if test is None:
        given = [value for value in given if value is not out or any(value is arg for arg in made.args)]
    hops = [CONDITIONAL if test is not None and value is test else COMPUTED for value in given]
    result = _cellwise(run, label, list(zip(hops, given, strict=True)))
    if isinstance(out, Series) and isinstance(result, Series):
        out.overwrite(out.series(out.fit(result), out.name).state)
    elif isinstance(out, Scalar) and isinstance(result, Series):
        out.trace, out.rows = result.state.trace, result.state.relation.rows
    elif isinstance(out, Data):
        raise UnfollowedError
    return result


def _where(run: Run, made: Made) -> Value:
    if len(made.args) != 3:
        raise UnfollowedError
    return _cellwise(run, "where", list(zip((CONDITIONAL, CHOSEN, CHOSEN), made.args, strict=True)), "")


def _select(run: Run, made: Made) -> Value:
    tests, choices = made.get(0, "condlist"), made.get(1, "choicelist")
    return _cellwise(
        run, "select", [(CONDITIONAL, tests), (CHOSEN, choices), (CHOSEN, made.get(2, "default"))], ""
    )


def _as_method(run: Run, made: Made) -> Value:
    subject, name = made.get(0), _AS_METHODS.get(made.callee.last, made.callee.last)
    if isinstance(subject, DataFrame) and name in _AS_METHODS.values() and "axis" not in made.kwargs:
        raise UnfollowedError  # NumPy sums up all the cells, where pandas goes by column.
    if isinstance(subject, Table):
        return run.apply(subject.attribute(name), *made.args[1:], **made.kwargs)
    if isinstance(subject, SEQUENCES) and (made.kwargs.get("axis") == 0 or run.per_row):
        return _cellwise(run, name, [(COMPUTED, item) for item in subject], "")
    return NotImplemented


def _average(run: Run, made: Made) -> Value:
    table = made.get(0, "a")
    if not isinstance(table, Series):
        raise UnfollowedError
    label, given = arguments(made)
    return table.scalar(derive(label, [(AGGREGATED, table.fit(value)) for value in given]))


def _array(run: Run, made: Made) -> Value:
    given = made.get(0)
    if isinstance(given, Table):
        array = given.like(given.state.indexed(()))
        return given.view(array) if made.callee.last == "asarray" else array
    return given if isinstance(given, list) else NotImplemented


def _filled(run: Run, made: Made) -> Value:
    """An array whose length alone comes from data."""
    name = made.callee.last
    if name == "arange":
        return run.computed(name, made.args) if run.data_in(made.args) else NotImplemented
    return run.computed(name, [made.get(1, "fill_value") if name.startswith("full") else None])


def _hashed(run: Run, made: Made) -> Value:
    table = made.get(0, "obj")
    if not isinstance(table, Table):
        raise UnfollowedError
    labels = table.state.labels if made.kwargs.get("index") is not False else []
    return table.series(derive("hash", [(HASHED, trace) for trace in (*table.traces(), *labels)]))


def _factorize(run: Run, made: Made) -> Value:
    table = made.get(0, "values")
    if not isinstance(table, Series):
        raise UnfollowedError
    codes = relations.windowed("factorize", [(COMPUTED, table.state.trace)], table.state.order)
    return table.series(codes), run.apply(table.attribute("unique"))


def _normalize(run: Run, made: Made) -> Value:
    table = made.get(0, "data")
    if not isinstance(table, Series) or len(made.args) > 1 or set(made.kwargs) - {"sep", "max_level"}:
        raise UnfollowedError
    trace = computed(table, "json_normalize").trace
    return DataFrame(run, table.state.holding([named_by_data(run.tracer, trace, [trace])]))


def _series(run: Run, made: Made) -> Value:
    data, index, name = made.get(0, "data"), made.get(1, "index"), made.get(None, "name")
    if isinstance(data, SEQUENCES) and (run.per_row or (isinstance(index, SEQUENCES) and run.data_in(data))):
        data = dict(zip(index if isinstance(index, SEQUENCES) else range(len(data)), data, strict=False))
    if isinstance(data, dict) and (run.per_row or run.data_in(data)):
        return Row(run, _record(run, data))
    if isinstance(data, Series):
        result = data.series(data.state.trace, name_of(name) if name else data.name)
        if isinstance(index, Series) and index.state.labels != data.state.labels:
            result.state = result.state.indexed([Output(index.name, index.state.trace)])
        return result if made.kwargs.get("copy") else data.view(result)
    if isinstance(index, Series):
        result = index.series(index.fit(data), name_of(name or ""))
        own = index.state.labels == [index.state.trace]
        return result if own else result.like(result.state.indexed([Output(index.name, index.state.trace)]))
    if isinstance(data, Row):
        return data.like(data.state)
    return Series(run, Sheet(Relation([Output(name_of(name or ""), run.trace_of(data))])))


def _record(run: Run, cells: dict[Value, Value]) -> Sheet:
    """Each cell was computed over rows of its own. The record has those that they all start from."""
    rows = _common_rows([data.rows for data in run.data_in(cells) if isinstance(data, Scalar) and data.rows])
    outputs = [run.tracer.output(name_of(key), run.trace_of(cell, rows)) for key, cell in cells.items()]
    return Sheet(Relation(outputs, rows))


def _common_rows(every: Sequence[Trace]) -> Trace | None:
    def line(rows: Trace) -> list[Trace]:
        found = [rows]
        while found[-1].inputs and found[-1].clause is None and len(found) < 10_000:
            found.append(found[-1].inputs[0][1])
        return found

    lines = [line(rows) for rows in dict.fromkeys(every)]
    shared = set(lines[0]).intersection(*lines[1:]) if lines else set()
    return next((rows for rows in lines[0] if rows in shared), None) if lines else None


def _data_frame(run: Run, made: Made) -> Value:
    data, columns = made.get(0, "data"), made.get(2, "columns")
    if made.get(None, "orient") not in (None, "columns"):
        raise UnfollowedError
    if isinstance(data, Series | DataFrame):
        table = joins.as_frame(run, data)
        if columns is not None and data.state.index and (not isinstance(data, Series) or data.name):
            return DataFrame(run, selected(table, several(columns)))
        result = DataFrame(run, table.state if table.state.index else table.state.renumbered())
        if not made.kwargs.get("copy"):
            data.view(result)
        if columns is not None:
            result.set_attribute("columns", columns)
    elif isinstance(data, dict):
        result = _of_columns(run, data)
    elif data is None or isinstance(data, SEQUENCES):
        result = _of_records(run, data or [], several(columns))
    else:
        result = frame(run, run.relation_of(data))
        if columns is not None:
            result.set_attribute("columns", columns)
    if isinstance(index := made.get(1, "index"), Series):
        blank = not result.state.relation.tables
        sheet = index.state.holding(result.state.relation.entries) if blank else result.state
        own = index.state.labels == [index.state.trace]
        return DataFrame(
            run, sheet.indexed(index.state.index if own else [Output(index.name, index.state.trace)])
        )
    return result


def _of_columns(run: Run, columns: dict[Value, Value]) -> DataFrame:
    tables = [value for value in columns.values() if isinstance(value, Series)]
    if not tables:
        return DataFrame(run, _record(run, columns).renumbered())
    outputs = [run.tracer.output(name_of(key), tables[0].fit(value)) for key, value in columns.items()]
    sheet = tables[0].state.holding(outputs)
    if others := [
        table.state for table in tables if table.state.index and table.state.labels != sheet.labels
    ]:
        # The result has the labels of all, so theirs decide its rows too.
        relation = relations.beside(outputs, [sheet.relation, *(other.relation for other in others)])
        sheet = sheet.on(relation).indexed(common_index([sheet, *others]))
    return DataFrame(run, sheet if sheet.index else sheet.renumbered())


def _of_records(run: Run, records: Sequence[Value], columns: Sequence[Value]) -> DataFrame:
    parts = [Relation([Output(name_of(key), derive("empty", [])) for key in columns])] if not records else []
    for record in records if run.data_in(records) else records[:100]:
        record, tests = (isinstance(record, Scalar) and record.perhaps) or (record, ())
        if isinstance(record, SEQUENCES):
            record = dict(zip(columns or range(len(record)), record, strict=False))
        if isinstance(record, Row):
            parts.append(record.state.relation)
        elif isinstance(record, dict):
            parts.append(_record(run, {k: record.get(k) for k in columns} if columns else record).relation)
        elif isinstance(record, str | int | float) and len(columns) < 2:
            parts.append(_record(run, {columns[0] if columns else 0: record}).relation)
        else:
            raise UnfollowedError
        if deciders := [run.trace_of(test, parts[-1].rows) for test in tests if run.data_in(test)]:
            parts[-1] = relations.shape(run.tracer, parts[-1], FILTER, "if", deciders)
    return frame(run, relations.union(run.tracer, parts))


def _vectorize(run: Run, made: Made) -> Value:
    def apply(inner: Made) -> Value:
        table = next((value for value in inner.args if isinstance(value, Series)), None)
        if table is None:
            return run.apply(made.get(0), *inner.args, **inner.kwargs)
        cells = [
            Scalar(run, table.fit(value)) if isinstance(value, Series) else value for value in inner.args
        ]
        return table.series(
            derive("each", [(CHOSEN, table.fit(run.apply_per_row(made.get(0), *cells, **inner.kwargs)))])
        )

    return Native(apply)


def _is_of_type(run: Run, made: Made) -> Value:
    given, kinds = made.get(0), _DTYPES[made.callee.last.removeprefix("is_").removesuffix("_dtype")]
    dtype = Dtype(given) if isinstance(given, Series) else given
    return dtype.is_among(kinds) if isinstance(dtype, Dtype) else Unsettled()


def _reduced(run: Run, made: Made) -> Value:
    """`np.maximum.reduce([a, b])`."""
    if not isinstance(made.get(0), SEQUENCES):
        raise UnfollowedError
    return _cellwise(run, made.callee.name, [(COMPUTED, item) for item in made.args[0]], "")


def _unbound(run: Run, made: Made) -> Value:
    """`pd.Series.nunique`, or `pd.melt(frame)`."""
    subject = made.get(0, "frame", "data")
    if not isinstance(subject, Table):
        raise UnfollowedError
    rest = {name: value for name, value in made.kwargs.items() if name not in ("frame", "data")}
    return run.apply(Member(subject, made.callee.last), *made.args[1:], **rest)


_FUNCTIONS: dict[str, Callable[[Run, Made], Value]] = {
    **{f"{package}.{name}": _each_cell for package, names in _EACH_CELL.items() for name in names.split()},
    **{f"numpy.{name}": _as_method for name in _AS_METHODS},
    **{
        f"numpy.{name}.reduce": _reduced
        for name in ("logical_and", "logical_or", "maximum", "minimum", "add")
    },
    **{
        f"numpy.{name}{like}": _filled
        for name in ("zeros", "ones", "empty", "full")
        for like in ("", "_like")
    },
    **{f"pandas.{name}": joins.merge for name in ("merge", "merge_asof", "merge_ordered")},
    **{f"pandas.{name}": _unbound for name in ("melt", "pivot", "pivot_table", "unique")},
    **{f"pandas.{kind.__name__}.{name}": _unbound for kind in (Series, DataFrame) for name in kind.methods},
    **{f"pandas.DataFrame{name}": _data_frame for name in ("", ".from_dict", ".from_records")},
    **{f"pandas.api.types.is_{name}_dtype": _is_of_type for name in _DTYPES},
    "pandas.col": deferred.column,
    "pandas.Series": _series,
    "pandas.concat": joins.concat,
    "pandas.crosstab": reshaping.crosstab,
    "pandas.get_dummies": reshaping.get_dummies,
    "pandas.factorize": _factorize,
    "pandas.json_normalize": _normalize,
    "pandas.util.hash_pandas_object": _hashed,
    "numpy.where": _where,
    "numpy.select": _select,
    "numpy.average": _average,
    "numpy.dot": _average,
    "numpy.array": _array,
    "numpy.asarray": _array,
    "numpy.arange": _filled,
    "numpy.vectorize": _vectorize,
}

PANDAS = Library(("pandas", "numpy"), call, frame)
