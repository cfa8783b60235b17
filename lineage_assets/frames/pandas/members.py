"""The decorators that give a table its methods and attributes."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from lineage_assets.frames.pandas.table import DataFrame, Method, Series, Table
from lineage_assets.frames.python.values import (
    Made,
    Outside,
    Value,
)

if TYPE_CHECKING:
    pass


def method(names: str, *kinds: type[Table]) -> Callable[[Method], Method]:
    """Registers a method under several names: for DataFrame and Series, unless classes are given."""

    def register(function: Method) -> Method:
        for kind in kinds or (DataFrame, Series):
            for name in names.split():
                kind.methods[name] = partial(_named, function, name)
        return function

    return register


def _named(function: Method, name: str, table: Table, made: Made) -> Value:
    return function(table, Made(Outside(name), made.args, made.kwargs, made.place))


def attribute(
    names: str, *kinds: type[Table]
) -> Callable[[Callable[[Table], Value]], Callable[[Table], Value]]:
    def register(function: Callable[[Table], Value]) -> Callable[[Table], Value]:
        for kind in kinds or (DataFrame, Series):
            kind.properties.update(dict.fromkeys(names.split(), function))
        return function

    return register


def protocol(function: Callable[..., Value]) -> Callable[..., Value]:
    Table.protocol[function.__name__] = function
    return function
