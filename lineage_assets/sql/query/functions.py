"""How the result of each function and operator depends on each of its arguments."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from sqlglot import exp

from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    CHOSEN,
    COLLECTED,
    COMPUTED,
    CONDITIONAL,
    COPY,
    COUNTED,
    HASHED,
    WINDOW,
    Hop,
)


class Roles(NamedTuple):
    default: Hop
    special: Mapping[str, Hop]
    aggregates: bool = False


def _each(names: str, default: Hop, aggregates: bool = False, **special: Hop) -> dict[str, Roles]:
    return dict.fromkeys(names.split(), Roles(default, special, aggregates))


# Keyed by the name of sqlglot's class, so that one which a version lacks does no harm.
_BY_CLASS = {
    **_each("If Nvl2 Case", CHOSEN, this=CONDITIONAL),
    **_each("Coalesce Array List ArrayConcat ArrayDistinct ArrayCompact ArrayReverse Flatten", CHOSEN),
    **_each("ArraySlice ArrayFirst ArrayLast", COMPUTED, this=CHOSEN),
    **_each("IgnoreNulls RespectNulls Distinct Where Ordered Any All Prior ConnectByRoot SafeFunc", COPY),
    **_each("Filter HavingMax Limit", CONDITIONAL, this=COPY),
    **_each("Order", WINDOW, this=COPY),
    **_each("Lag Lead FirstValue LastValue NthValue", CHOSEN, offset=WINDOW),
    **_each("Rank DenseRank PercentRank CumeDist Ntile Grouping GroupingId", WINDOW),
    **_each("ArrayAgg ArrayConcatAgg ArrayUniqueAgg AnyValue First Last", COLLECTED, True),
    **_each("ArgMax ArgMin", CONDITIONAL, True, this=COLLECTED),
    **_each("Count CountIf ApproxDistinct Hll HashAgg RegrCount Minhash", COUNTED, True),
    **_each("MD5 MD5Digest MD5NumberLower64 MD5NumberUpper64 SHA SHA1Digest SHA2 SHA2Digest", HASHED),
    **_each("FarmFingerprint StandardHash CityHash64", HASHED),
}

_AGGREGATE, _SCALAR = Roles(AGGREGATED, {}, True), Roles(COMPUTED, {})

_AGGREGATE_NAMES = re.compile(
    r"\w+_?agg|every|product|geomean|entropy|mad|histogram|arbitrary|geometric_mean|checksum|fsum|favg"
    r"|(?:bit|bool)_(?:and|or|xor)|collect(?:_list|_set)?|stdevp?|varp?|std|total|mean|try_(?:sum|avg)"
    r"|approx_\w+|percentile\w*|quantile\w*|regr_\w+|map_union\w*|hll_\w*(?:sketch|combine)\w*|wm_concat"
)
_COUNT_NAMES = re.compile(r"count(?:_big|_star|if|distinct)?|uniq\w*")
_HASH_NAMES = re.compile(
    r"(?:ora_|fnv_|xx|sip|city|farm|murmur\d?_?|int)?hash(?:bytes|text)?(?:_?\d+)*|sha\d*(?:_\w+)?|md5\w*"
    r"|crc32|digest|hmac\w*|crypt|binary_checksum"
)
_CONDITION_LAST = re.compile(r"\w+If(?:State|Merge|OrNull)?")
_SET_RETURNING = re.compile(
    r"jsonb?_(?:array_elements|each|object_keys|to_recordset|path_query)(?:_text)?|regexp_split_to_table"
    r"|regexp_matches|string_to_table|generate_subscripts|(?:pos)?explode_outer|inline_outer"
)
_SELECTS_ELEMENTS = re.compile(r"(?:array|list)_?(?:filter|sort|reversesort|first|last)|filter")
_MAPS_ELEMENTS = re.compile(r"(?:array|list)_?(?:transform|map|apply)|transform|apply")

DATE_PART_FIRST = re.compile(
    r"(?:date|time|timestamp|datetime)_?(?:add|sub|diff|part|name|trunc|bucket)(?:_big)?"
)
DATE_PARTS = frozenset(
    (
        "year yy yyyy quarter qq month mm week wk ww day dd dayofyear dy weekday dw hour hh minute mi "
        "second ss millisecond ms microsecond mcs nanosecond ns isoweek iso_week isoyear"
    ).split()
)


def roles_of(node: exp.Expr) -> Roles:
    return _BY_CLASS.get(type(node).__name__) or (_AGGREGATE if isinstance(node, exp.AggFunc) else _SCALAR)


def roles_by_name(name: str, count: int, aggregates: bool) -> tuple[list[Hop], bool]:
    """For a function that sqlglot knows only by name: each argument's hop, and whether it aggregates."""
    folded = name.lower()
    if folded == "multiif":
        return [CONDITIONAL if n % 2 == 0 and n < count - 1 else CHOSEN for n in range(count)], False
    if folded == "decode" and count > 2:
        return decode_roles(count), False
    if folded in ("choose", "elt"):
        return [CONDITIONAL] + [CHOSEN] * (count - 1), False
    if _COUNT_NAMES.fullmatch(folded):
        hops, aggregates = [COUNTED] * count, True
    elif aggregates or _AGGREGATE_NAMES.fullmatch(folded):
        hops, aggregates = [AGGREGATED] * count, True
    else:
        return [HASHED if _HASH_NAMES.fullmatch(folded) else COMPUTED] * count, False
    if count > 1 and folded.startswith(("argmax", "argmin", "arg_max", "arg_min")):
        hops[1] = CONDITIONAL
    if count > 1 and _CONDITION_LAST.fullmatch(name):
        hops[-1] = CONDITIONAL
    return hops, aggregates


def decode_roles(count: int) -> list[Hop]:
    """`DECODE(subject, search, result, ..., default)`."""
    return [CHOSEN if n and (n % 2 == 0 or n == count - 1) else CONDITIONAL for n in range(count)]


def lambda_roles(name: str) -> tuple[Hop | None, Hop]:
    """The hops of a higher-order function's arrays and of its lambda. None: only through the lambda."""
    if _SELECTS_ELEMENTS.fullmatch(name):
        return CHOSEN, CONDITIONAL
    return (None, CHOSEN) if _MAPS_ELEMENTS.fullmatch(name) else (COMPUTED, COMPUTED)


def returns_rows(name: str) -> bool:
    return _SET_RETURNING.fullmatch(name) is not None


def function_name(node: exp.Expr) -> str:
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc | exp.ParameterizedAgg):
        return node.name.lower()
    return _spelled_out(node.sql_name()) if isinstance(node, exp.Func) else node.key


@cache
def _spelled_out(name: str) -> str:
    """sqlglot calls some functions by names like J_S_O_N_TABLE."""
    return re.sub(r"(?<![a-z])([a-z])_(?=[a-z](?:_|$))", r"\1", name.lower())
