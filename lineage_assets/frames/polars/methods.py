"""How the result of each method of an expression depends on its subject and its arguments."""

import re
from typing import NamedTuple

from lineage_assets.frames.polars.dtypes import LIKE_INPUT
from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    CHOSEN,
    COLLECTED,
    COMPUTED,
    CONDITIONAL,
    COPY,
    COUNTED,
    EXPANDS,
    FILTER,
    GROUP_BY,
    HASHED,
    SORT,
    WINDOW,
    Hop,
)


class Method(NamedTuple):
    subject: Hop
    others: Hop = COMPUTED
    dtype: str | None = None
    reduces: bool = False
    columns: tuple[str, ...] = ()
    """The leading parameters in which a string names a column. `*` is all, and an empty name skips one."""
    rows: Hop | None = None
    """How it shapes rows, by its column arguments or else by its subject."""


def _each(names: str, method: Method, namespace: str = "") -> dict[str, Method]:
    return {f"{namespace}.{name}".lstrip("."): method for name in names.split()}


_ROLLING = "max mean median min quantile rank std sum var"
_BY = ("by",)
_SEQUENCE = {
    "len n_unique count_matches": Method(COMPUTED, dtype="UInt32"),
    "all any contains": Method(COMPUTED, dtype="Boolean"),
    "arg_max arg_min diff join max mean median min std sum var to_map": Method(COMPUTED),
    "drop_nulls first item last reverse sort to_array to_list unique": Method(CHOSEN),
    "gather gather_every get head sample shift slice tail": Method(
        CHOSEN, columns=("index", "length", "indices", "offset", "n", "fraction")
    ),
    "concat dot set_difference set_intersection set_symmetric_difference set_union": Method(
        CHOSEN, CHOSEN, columns=("other",)
    ),
    "explode": Method(CHOSEN, rows=EXPANDS),
}

ORDERED = re.compile(
    r"(?:cum|ewm|rolling)_(?!\w+_by$)\w+|(?:for|back)ward_fill|is_(?:first|last)_distinct|arg_m..|peak_m..|shift"
    r"|diff|pct_change|interpolate|rle_id|first|last|get|head|tail|limit|slice|gather\w*|str\.(?:join|concat)"
)
"""The methods whose result depends on the order of the rows."""

COMPARING = re.compile(r"(?:list\.|arr\.)?(?:sort|unique|top_k|bottom_k|set_\w+(?:ce|on))")
"""The methods that compare whole values, and give some of them back."""

_METHODS: dict[str, Method] = {
    **_each("set_sorted rechunk inspect shrink_dtype shrink_to_fit clone", Method(COPY)),
    **_each(
        "abs add arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil cos cosh cot degrees diff erf erfc "
        "exp floor floordiv log10 log1p mod mul neg pct_change radians reinterpret round round_sig_figs sign "
        "sin sinh sqrt sub tan tanh truediv truncate truncdiv interpolate lower_bound upper_bound x_log_y "
        "bitwise_count_ones bitwise_count_zeros bitwise_leading_ones bitwise_leading_zeros "
        "bitwise_trailing_ones bitwise_trailing_zeros",
        Method(COMPUTED, dtype=LIKE_INPUT),
    ),
    **_each(
        "clip pow log",
        Method(COMPUTED, dtype=LIKE_INPUT, columns=("lower_bound", "upper_bound", "exponent", "base")),
    ),
    **_each(
        "eq eq_missing ge gt le lt ne ne_missing is_close is_duplicated is_finite is_first_distinct "
        "is_infinite is_last_distinct is_nan is_not_nan is_not_null is_null is_unique peak_max peak_min",
        Method(COMPUTED, dtype="Boolean"),
    ),
    **_each(
        "is_between is_in", Method(COMPUTED, dtype="Boolean", columns=("lower_bound", "upper_bound", "other"))
    ),
    **_each(
        "and_ or_ xor not_ cut qcut to_physical rle_id replace replace_strict map_dict search_sorted "
        "bin_intervals bin_quantiles bin_ranks",
        Method(COMPUTED),
    ),
    **_each(
        "fill_null fill_nan forward_fill backward_fill reverse shuffle", Method(CHOSEN, CHOSEN, LIKE_INPUT)
    ),
    **_each("extend_constant reshape append", Method(CHOSEN, CHOSEN)),
    "repeat_by": Method(CHOSEN, columns=_BY),
    "shift": Method(CHOSEN, CHOSEN, LIKE_INPUT, columns=("n",)),
    "hash": Method(HASHED, dtype="UInt64"),
    "rank": Method(WINDOW, dtype="number"),
    "arg_sort": Method(COMPUTED, dtype="number"),
    **_each(
        "cum_max cum_min cum_prod cum_sum ewm_mean ewm_std ewm_sum ewm_var rolling_kurtosis rolling_skew "
        + " ".join(f"rolling_{name}" for name in _ROLLING.split()),
        Method(AGGREGATED, dtype=LIKE_INPUT),
    ),
    **_each(
        "ewm_mean_by ewm_sum_by " + " ".join(f"rolling_{name}_by" for name in _ROLLING.split()),
        Method(AGGREGATED, WINDOW, LIKE_INPUT, columns=_BY),
    ),
    "interpolate_by": Method(COMPUTED, WINDOW, LIKE_INPUT, columns=_BY),
    "cum_count": Method(COUNTED, dtype="UInt32"),
    **_each(
        "approx_quantile arg_max arg_min bitwise_and bitwise_or bitwise_xor entropy index_of kurtosis max "
        "mean median min nan_max nan_min product quantile skew std sum var",
        Method(AGGREGATED, dtype=LIKE_INPUT, reduces=True),
    ),
    **_each("all any has_nulls is_empty is_sorted", Method(AGGREGATED, dtype="Boolean", reduces=True)),
    **_each("approx_n_unique count len n_unique null_count", Method(COUNTED, dtype="UInt32", reduces=True)),
    **_each("first last item", Method(COLLECTED, dtype=LIKE_INPUT, reduces=True)),
    "implode": Method(COLLECTED, dtype="List", reduces=True),
    **_each("get max_by min_by", Method(COLLECTED, CONDITIONAL, reduces=True, columns=("by", "index"))),
    "dot": Method(AGGREGATED, AGGREGATED, LIKE_INPUT, reduces=True, columns=("other",)),
    **_each("head limit tail slice sample gather_every", Method(COPY, CONDITIONAL)),
    "gather": Method(COPY, CONDITIONAL, columns=("indices",)),
    **_each("filter where", Method(COPY, CONDITIONAL, columns=("*",), rows=FILTER)),
    **_each("drop_nulls drop_nans", Method(COPY, rows=FILTER)),
    **_each("arg_true arg_unique", Method(COMPUTED, rows=FILTER)),
    **_each("top_k bottom_k", Method(COPY, rows=SORT)),
    "sort": Method(COPY),
    "sort_by": Method(COPY, WINDOW, columns=("*", "by")),
    **_each("top_k_by bottom_k_by", Method(COPY, WINDOW, columns=_BY, rows=SORT)),
    "unique": Method(COPY, rows=GROUP_BY),
    **_each("mode unique_counts hist rle", Method(AGGREGATED, rows=GROUP_BY)),
    **_each("explode flatten", Method(CHOSEN, rows=EXPANDS)),
    **_each(
        "encode escape_regex extract json_path_match normalize replace replace_all replace_many reverse "
        "strip_chars strip_chars_end strip_chars_start strip_prefix strip_suffix to_lowercase to_titlecase "
        "to_uppercase from_code_point",
        Method(COMPUTED, dtype="String"),
        "str",
    ),
    **_each(
        "head tail slice zfill", Method(COMPUTED, dtype="String", columns=("offset", "length", "n")), "str"
    ),
    **_each("pad_end pad_start", Method(COMPUTED, dtype="String", columns=("length",)), "str"),
    **_each("contains ends_with starts_with", Method(COMPUTED, dtype="Boolean"), "str"),
    **_each("contains_any extract_many find_many", Method(COMPUTED, columns=("patterns",)), "str"),
    **_each("count_matches find len_bytes len_chars", Method(COMPUTED, dtype="UInt32"), "str"),
    **_each("extract_all split", Method(COMPUTED, dtype="List"), "str"),
    **_each("decode strptime to_decimal", Method(COMPUTED), "str"),
    "str.to_integer": Method(COMPUTED, dtype="integer", columns=("base",)),
    **{f"str.to_{name.lower()}": Method(COMPUTED, dtype=name) for name in ("Date", "Datetime", "Time")},
    **_each("join concat", Method(AGGREGATED, dtype="String", reduces=True), "str"),
    **_each(
        "century day days_in_month epoch hour iso_year microsecond millennium millisecond minute month "
        "nanosecond ordinal_day quarter second timestamp week weekday year",
        Method(COMPUTED, dtype="integer"),
        "dt",
    ),
    **_each(
        "total_days total_hours total_microseconds total_milliseconds total_minutes total_nanoseconds "
        "total_seconds",
        Method(COMPUTED, dtype="number"),
        "dt",
    ),
    **_each(
        "base_utc_offset cast_time_unit combine convert_time_zone datetime dst_offset month_end month_start "
        "offset_by replace_time_zone round time truncate with_time_unit",
        Method(COMPUTED),
        "dt",
    ),
    "dt.date": Method(COMPUTED, dtype="Date"),
    "dt.add_business_days": Method(COMPUTED, columns=("n",)),
    "dt.replace": Method(
        COMPUTED, columns=("year", "month", "day", "hour", "minute", "second", "microsecond")
    ),
    **_each("is_business_day is_leap_year", Method(COMPUTED, dtype="Boolean"), "dt"),
    **_each("strftime to_string", Method(COMPUTED, dtype="String"), "dt"),
    **_each("ends_with len_bytes len_chars physical slice starts_with to", Method(COMPUTED), "cat"),
    **_each(
        "contains decode encode ends_with find find_many get head reinterpret size slice starts_with tail",
        Method(COMPUTED),
        "bin",
    ),
    "struct.json_encode": Method(COMPUTED, dtype="String"),
    **{
        name: method
        for namespace in ("list", "arr")
        for names, method in _SEQUENCE.items()
        for name in _each(names, method, namespace)
    },
}
_ALSO_COLUMNS = {
    **dict.fromkeys("floordiv mod mul sub truediv truncdiv is_close xor append".split(), ("other",)),
    **dict.fromkeys("diff pct_change tail bin.head bin.tail".split(), ("n",)),
    **dict.fromkeys(("and_", "or_"), ("*",)),
    **dict.fromkeys(("quantile", "approx_quantile"), ("quantile",)),
    **dict.fromkeys(("top_k", "bottom_k", "top_k_by", "bottom_k_by"), ("k",)),
    **dict.fromkeys(("bin.find_many", "str.replace_many"), ("patterns",)),
    "x_log_y": ("y",),
    "extend_constant": ("", "n"),
    "sample": ("n", "fraction"),
    "hist": ("bins",),
    "bin.get": ("index",),
    "bin.slice": ("offset", "length"),
}
METHODS = {
    name: method._replace(columns=method.columns + _ALSO_COLUMNS.get(name, ()))
    for name, method in _METHODS.items()
}
