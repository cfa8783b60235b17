"""`str`, `dt` and `cat` of a Series."""

import re
from collections.abc import Sequence
from functools import partial

from lineage_assets.frames.pandas.cells import arguments, computed
from lineage_assets.frames.pandas.sheet import (
    is_label,
    name_of,
    named_by_data,
)
from lineage_assets.frames.pandas.table import DataFrame, Series
from lineage_assets.frames.python.values import Made, Outside, Value, as_text
from lineage_assets.frames.values import Data, Member
from lineage_assets.sql.flow.relation import Output
from lineage_assets.sql.flow.trace import AGGREGATED, COMPUTED, derive

_TEXT = set(
    """
    capitalize casefold center contains count decode encode endswith find findall fullmatch get index
    isalnum isalpha isascii isdecimal isdigit islower isnumeric isspace istitle isupper join len ljust lower
    lstrip match normalize pad removeprefix removesuffix repeat replace rfind rindex rjust rstrip slice
    slice_replace startswith strip swapcase title translate upper wrap zfill split rsplit partition
    rpartition cat extract
    """.split()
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
