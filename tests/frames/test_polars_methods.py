"""Holds the table of methods against Polars itself, which says what columns an expression names."""

import inspect
import warnings
from functools import reduce

import polars as pl

from lineage_assets.frames.polars.methods import METHODS
from tests.frames import cases

COLUMNS = {name: [] for name in "abcdefghij"}


def calls_of(name):
    """The method with a string for each parameter in turn, and for all that it needs."""
    try:
        method = reduce(getattr, name.split("."), pl.col("a"))
    except AttributeError:  # It is of an older Polars.
        return
    parameters = [p for p in inspect.signature(method).parameters.values() if p.kind is not p.VAR_KEYWORD]
    for tried in parameters:
        for filler in ("'c'", "1"):
            given = [p for p in parameters if p is tried or p.default is p.empty]
            texts = ["'b'" if p is tried else filler for p in given]
            by_name = [p.kind is p.KEYWORD_ONLY or p.default is not p.empty for p in given]
            args = [
                f"{p.name}={t}" if named else t for p, t, named in zip(given, texts, by_name, strict=True)
            ]
            yield f"pl.col('a').{name}({', '.join(args)})"


def named_by(code):
    try:
        with warnings.catch_warnings(action="ignore"):
            return set(eval(code, {"pl": pl}).meta.root_names())
    except (TypeError, ValueError, AttributeError, NotImplementedError, pl.exceptions.PolarsError):
        return None


def test_a_string_is_a_column_wherever_polars_takes_it_for_one():
    real = {code: names for name in METHODS for code in calls_of(name) if (names := named_by(code))}
    listing = "".join(f"        x{n}={code},\n" for n, code in enumerate(real))
    code = f"def asset(t):\n    return t.select(\n{listing}    )\n"
    found = cases.analyzed(cases.Case("methods", "polars", {"t": COLUMNS}, "import polars as pl\n", code, {}))
    ours = {
        code: {e.source.column for e in found.edges if e.column == f"x{n}"} for n, code in enumerate(real)
    }
    assert len(real) > 200
    assert {code: (names, real[code]) for code, names in ours.items() if names != real[code]} == {}
