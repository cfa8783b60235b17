"""What is done to each cell or each row: operators, conversions, `where`, `map`, `apply`, `str` and `dt`."""

import re
from collections.abc import Sequence
from functools import partial

from lineage_assets.frames import relations
from lineage_assets.frames.columns.expressions import row_count
from lineage_assets.frames.pandas.labels import labels
from lineage_assets.frames.pandas.sheet import (
    Sheet,
    UnfollowedError,
    is_label,
    key_of,
    name_of,
    named_by_data,
    setting,
)
from lineage_assets.frames.pandas.table import (
    DataFrame,
    Each,
    Row,
    Series,
    Table,
    across,
    attribute,
    common_index,
    method,
    protocol,
)
from lineage_assets.frames.python.values import SEQUENCES, Made, Outside, Unknown, Value, as_text
from lineage_assets.frames.values import Data, Member, Opaque, Scalar
from lineage_assets.sql.flow.relation import Output
from lineage_assets.sql.flow.trace import AGGREGATED, CHOSEN, COMPUTED, CONDITIONAL, Trace, derive

_ARITHMETIC = "add sub subtract mul multiply div divide truediv floordiv mod pow"
_TEXT = set(
    """
    capitalize casefold center contains count decode encode endswith find findall fullmatch get index
    isalnum isalpha isascii isdecimal isdigit islower isnumeric isspace istitle isupper join len ljust lower
    lstrip match normalize pad removeprefix removesuffix repeat replace rfind rindex rjust rstrip slice
    slice_replace startswith strip swapcase title translate upper wrap zfill split rsplit partition
    rpartition cat extract
    """.split()
)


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
    return (
        any(own) and own == others and table.state.labels != other.state.labels and not isinstance(other, Row)
    )


def _combined(table: Table, label: str, given: Sequence[Value]) -> Value:
    other, sheet = given[0] if given else None, computed(table, label, given)
    if isinstance(other, Table) and _has_other_labels(table, other):  # The result has the labels of both.
        sheet = sheet.indexed(common_index([sheet, other.state]))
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
    return table.state


@method("to_numpy tolist to_list ravel flatten reshape", Series)
@method("to_numpy", DataFrame)
def _array(table: Table, made: Made) -> Value:
    return table.state.indexed(())


@attribute("values array")
def _values(table: Table) -> Value:
    array = table.like(table.state.indexed(()))
    if isinstance(array, Series):
        array.parent = getattr(table, "parent", None)
    return array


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


def pipe(subject: Data, made: Made) -> Value:
    function, rest = made.get(0, "func"), made.args[1:]
    if isinstance(function, tuple) and len(function) == 2 and isinstance(function[1], str):
        return subject.run.apply(function[0], *rest, **made.kwargs, **{function[1]: subject})
    return subject.run.apply(function, subject, *rest, **made.kwargs)


method("pipe", DataFrame, Series, Row)(pipe)


def _extras(made: Made) -> tuple[Sequence[Value], dict[str, Value]]:
    own = ("func", "arg", "axis", "args", "result_type", "raw", "na_action", "convert_dtype", "by_row")
    extra = made.get(None, "args") or ()
    if not isinstance(extra, SEQUENCES):
        raise UnfollowedError
    return extra, {name: value for name, value in made.kwargs.items() if name not in own}


def _cell(table: Table, made: Made, trace: Trace) -> Value:
    args, kwargs = _extras(made)
    return table.run.apply_per_row(made.get(0, "func", "arg"), Scalar(table.run, trace), *args, **kwargs)


@method("map applymap", DataFrame, Series, Row)
def _map(table: Table, made: Made) -> Value:
    given = made.get(0, "func", "arg")
    if isinstance(given, Series):
        return table.each(lambda _, trace: given.looked_up(trace, table.state.relation.rows))
    if isinstance(given, dict | Unknown | Made | Opaque):
        return computed(table, "map", [given])
    return table.each(lambda _, trace: derive("map", [(CHOSEN, table.fit(_cell(table, made, trace)))]))


@method("apply", Series, Row)
def _apply_to_cells(table: Table, made: Made) -> Value:
    function = made.get(0, "func")
    if isinstance(function, (str, dict, *SEQUENCES)):
        return table.run.apply(table.attribute("agg"), function)
    if isinstance(table, Row):
        return _map(table, made)
    if isinstance(function, Outside) and function.name == "pandas.Series":
        if parts := getattr(table, "parts", None):
            return _gathered(table, parts, True)
        trace = derive("fields", [(COMPUTED, table.state.trace)])
        return DataFrame(table.run, table.state.holding([named_by_data(table.run.tracer, trace, [trace])]))
    return _gathered(table, _cell(table, made, table.state.trace), False, getattr(table, "name", ""))


@method("apply", DataFrame)
def _apply(table: Table, made: Made) -> Value:
    function, (args, kwargs) = made.get(0, "func"), _extras(made)
    if isinstance(function, str):
        return table.run.apply(table.attribute(function), axis=int(across(made, 1)))
    if not across(made, 1):
        return table.run.apply(table.attribute("agg"), function, *args, **kwargs)
    result = table.run.apply_per_row(function, Row(table.run, table.state), *args, **kwargs)
    return _gathered(table, result, setting(made.get(None, "result_type"), "") == "expand")


def _gathered(table: Table, result: Value, expand: bool, name: str = "") -> Value:
    """What a function gave for one row, as it stands for all."""
    tracer = table.run.tracer
    if isinstance(result, Row):
        rows = result.state.relation.rows
        steered = relations.mapped(
            result.state.relation, lambda t: relations.steered(t, rows, table.state.relation.rows)
        )
        return DataFrame(table.run, table.state.holding(steered.entries))
    if expand and isinstance(result, (dict, *SEQUENCES)):
        parts = result.items() if isinstance(result, dict) else enumerate(result)
        return DataFrame(
            table.run, table.state.holding([tracer.output(name_of(k), table.fit(v)) for k, v in parts])
        )
    if expand:
        raise UnfollowedError
    series = table.series(tracer.spot().step(derive("apply", [(CHOSEN, table.fit(result))])), name)
    series.parts = result if isinstance(result, tuple | dict) else None
    return series


@method("combine", Series)
def _combine(table: Table, made: Made) -> Value:
    cells = [Scalar(table.run, trace) for trace in (table.state.trace, table.fit(made.get(0, "other")))]
    return _gathered(table, table.run.apply_per_row(made.get(1, "func"), *cells), False)


@method("iterrows itertuples", DataFrame)
def _rows(table: Table, made: Made) -> Value:
    row, index = Row(table.run, table.state), table.attribute("index")
    if made.callee.name == "iterrows":
        return Each(table.run, (index.element(), row))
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
            else _values(table)
        )
    if name == "zip" and all(isinstance(part, Series) for part in made.args):
        return Each(run, tuple(table.scalar(table.fit(part)) for part in made.args))
    return (
        Each(run, (Unknown("number"), table.element()))
        if name == "enumerate" and isinstance(table, Series)
        else NotImplemented
    )


class _Accessor(Member):
    """`dt` and `cat` do nothing but convert cells. `str` has a few methods that do more."""

    owner: Series

    def attribute(self, name: str) -> Value:
        machine = self.run.machine
        if self.name == "cat" and name in ("codes", "categories"):
            return self.owner.series(
                derive(name, [(AGGREGATED if name == "categories" else COMPUTED, self.owner.state.trace)])
            )
        if self.name == "str" or machine.called is machine.at[1]:
            return Member(self, name)
        return (
            self._parts(name, ["days", "hours", "minutes", "seconds"])
            if name == "components"
            else self._cells(name)
        )

    def item(self, key: Value) -> Value:
        return self._cells("[]", [key])

    def method(self, name: str, made: Made) -> Value:
        label, given = arguments(Made(Outside(name), made.args, made.kwargs, made.place))
        expand = made.kwargs.get("expand", name in ("extract", "partition", "rpartition"))
        if name == "isocalendar":
            return self._parts(label, ["year", "week", "day"])
        if self.name != "str":
            return self._cells(label, given)
        if name == "get_dummies" or (name in ("split", "rsplit") and expand is True):
            trace = self._cells(label, given).state.trace
            run = named_by_data(self.run.tracer, trace, [trace])
            most = made.get(1, "n") if name != "get_dummies" else None
            if isinstance(most, int) and 0 < most < 100:
                return self._parts(label, range(most + 1), given)
            return DataFrame(self.run, self.owner.state.holding([run]))
        if name not in _TEXT or not isinstance(expand, bool):
            return Data.method(self, name, made)
        if name == "cat" and made.get(0, "others") is None:
            return self.owner.scalar(derive(label, [(AGGREGATED, self.owner.state.trace)]))
        if name == "extract":
            groups = _groups(as_text(made.get(0, "pat")))
            if not groups:
                return Data.method(self, name, made)
            return (
                self._parts(label, groups, given) if expand or len(groups) > 1 else self._cells(label, given)
            )
        return self._parts(label, range(3), given) if expand else self._cells(label, given)

    def _cells(self, label: str, given: Sequence[Value] = ()) -> Series:
        return Series(self.run, computed(self.owner, f"{self.name}.{label}", given))

    def _parts(self, label: str, keys: Sequence[Value], given: Sequence[Value] = ()) -> DataFrame:
        outputs = [Output(name_of(key), self._cells(f"{label} {key}", given).state.trace) for key in keys]
        return DataFrame(self.run, self.owner.state.holding(outputs))


def _groups(pattern: str) -> list[Value]:
    try:
        compiled = re.compile(pattern) if len(pattern) < 2000 and is_label(pattern) else None
    except (re.error, OverflowError):
        return []
    names = {number - 1: name for name, number in compiled.groupindex.items()} if compiled else {}
    return [names.get(place, place) for place in range(compiled.groups if compiled else 0)]


for _each in ("str", "dt", "cat"):
    Series.properties[_each] = partial(_Accessor, name=_each)
