"""`pyspark.sql.functions`: which strings name columns, and how the result depends on them."""

from typing import NamedTuple

from lineage_assets.sql.flow.trace import (
    AGGREGATED,
    CHOSEN,
    COLLECTED,
    COMPUTED,
    CONDITIONAL,
    COUNTED,
    HASHED,
    WINDOW,
    Hop,
)


class Signature(NamedTuple):
    kinds: str
    """For each argument: `c` a column, `l` a literal, `n` a number or a column. The last repeats."""
    hops: tuple[Hop, ...]


def _each(kinds: str, names: str, *hops: Hop) -> dict[str, Signature]:
    return dict.fromkeys(names.split(), Signature(kinds, hops or (COMPUTED,)))


SIGNATURES = {
    **_each(
        "l",
        "e pi curdate current_date current_timestamp current_timezone localtimestamp now current_catalog "
        "current_database current_schema current_user session_user user version current_time rand randn "
        "randstr uniform uuid raise_error schema_of_csv schema_of_json schema_of_xml",
    ),
    **_each(
        "c",
        "greatest least concat map_concat create_map printf nullifzero zeroifnull isnan isnotnull isnull abs "
        "acos acosh asin asinh atan atanh bin cbrt cos cosh cot csc degrees exp expm1 factorial hex ln log10 "
        "log1p log2 negate negative positive radians rint sec sign signum sin sinh sqrt tan tanh unhex ascii "
        "base64 bit_length char char_length character_length collation from_base32 initcap is_valid_utf8 "
        "lcase length lower make_valid_utf8 octet_length quote soundex to_base32 try_validate_utf8 ucase "
        "unbase64 upper validate_utf8 bit_count bitwise_not date_from_unix_date day dayname dayofmonth "
        "dayofweek dayofyear hour last_day minute month monthname quarter second timestamp_micros "
        "timestamp_millis timestamp_seconds unix_date unix_micros unix_millis unix_seconds weekday "
        "weekofyear window_time year cardinality size array_max array_min array_size map_entries "
        "map_from_entries map_keys years months days hours json_array_length json_object_keys "
        "is_variant_null parse_json schema_of_variant try_parse_json to_variant_object url_decode url_encode "
        "try_url_decode bitmap_bit_position bitmap_bucket_number bitmap_count typeof hll_sketch_estimate "
        "theta_sketch_estimate nullif equal_null regexp regexp_like rlike btrim contains endswith "
        "find_in_set ltrim regexp_count regexp_substr rtrim startswith to_binary to_char to_number "
        "to_varchar trim try_to_binary try_to_number date_diff datediff to_time to_timestamp_ltz "
        "to_timestamp_ntz to_unix_timestamp try_to_time try_to_timestamp try_element_at arrays_overlap "
        "map_from_arrays xpath xpath_boolean xpath_double xpath_float xpath_int xpath_long xpath_number "
        "xpath_short xpath_string position replace sentences str_to_map parse_url try_parse_url aes_decrypt "
        "try_aes_decrypt time_diff time_trunc jaro_winkler_similarity",
    ),
    **_each(
        "n",
        "atan2 hypot log pmod pow power try_add try_divide try_mod try_multiply try_subtract make_date "
        "make_time make_dt_interval make_ym_interval make_interval try_make_interval make_timestamp "
        "make_timestamp_ltz make_timestamp_ntz try_make_timestamp try_make_timestamp_ltz "
        "try_make_timestamp_ntz sequence width_bucket",
    ),
    **_each(
        "cn",
        "add_months date_add date_sub dateadd left right repeat bit_get getbit split_part substr substring "
        "overlay",
    ),
    **_each(
        "cl",
        "bround ceil ceiling floor round collate decode encode format_number shiftleft shiftright "
        "shiftrightunsigned date_format from_unixtime next_day to_date to_timestamp trunc try_to_date "
        "unix_timestamp array_contains array_position map_contains_key to_csv to_json to_xml lpad rpad conv "
        "regexp_extract substring_index translate array_join from_utc_timestamp to_utc_timestamp "
        "assert_true regexp_replace try_variant_get variant_get instr get_json_object",
    ),
    **_each(
        "ccl", "ilike like levenshtein regexp_extract_all regexp_instr months_between hll_union theta_union"
    ),
    **_each("lc", "concat_ws format_string date_part date_trunc datepart extract bucket timestamp_diff"),
    **_each("cln", "split"),
    **_each("lnc", "timestamp_add"),
    **_each("lcl", "locate time_bucket"),
    **_each("llc", "convert_timezone"),
    **_each("c", "crc32 md5 sha sha1 hash xxhash64 mask aes_encrypt hmac", HASHED),
    **_each("cl", "sha2", HASHED),
    **_each(
        "c",
        "coalesce ifnull nanvl nvl array reverse array_compact array_distinct flatten map_values "
        "array_except array_intersect array_union",
        CHOSEN,
    ),
    **_each("c", "nvl2 elt", CONDITIONAL, CHOSEN),
    **_each("cl", "element_at array_append array_prepend array_remove shuffle sort_array", CHOSEN, COMPUTED),
    **_each("cn", "get slice array_repeat", CHOSEN, COMPUTED),
    **_each("cnl", "array_insert", CHOSEN, COMPUTED),
    **_each(
        "c",
        "avg bit_and bit_or bit_xor bitmap_and_agg bitmap_construct_agg bitmap_or_agg bool_and bool_or every "
        "kurtosis max mean median min product skewness some std stddev stddev_pop stddev_samp sum "
        "sum_distinct sumDistinct try_avg try_sum var_pop var_samp variance corr covar_pop covar_samp "
        "regr_avgx regr_avgy regr_intercept regr_r2 regr_slope regr_sxx regr_sxy regr_syy",
        AGGREGATED,
    ),
    **_each(
        "cl",
        "approx_percentile percentile percentile_approx mode histogram_numeric listagg listagg_distinct "
        "string_agg string_agg_distinct hll_union_agg theta_union_agg",
        AGGREGATED,
    ),
    **_each("c", "array_agg collect_list collect_set", COLLECTED),
    **_each("cl", "any_value first first_value last last_value", COLLECTED),
    **_each("ccl", "max_by min_by", COLLECTED, CONDITIONAL),
    **_each("c", "count count_if count_distinct countDistinct regr_count", COUNTED),
    **_each("cl", "approx_count_distinct hll_sketch_agg theta_sketch_agg count_min_sketch", COUNTED),
    **_each("cl", "lag lead", CHOSEN, WINDOW, CHOSEN),
    **_each("cl", "nth_value", CHOSEN, WINDOW),
    **_each("c", "grouping grouping_id", WINDOW),
}

COMPARING = set(
    "sort_array array_distinct array_except array_intersect array_union array_remove collect_set".split()
)
"""The functions that compare whole items, and give some of them back."""

OF_THE_ROWS = set(
    "cume_dist dense_rank ntile percent_rank rank row_number monotonically_increasing_id spark_partition_id "
    "input_file_name input_file_block_length input_file_block_start".split()
)

COLUMN_KEYWORDS = set(
    "col col1 col2 col3 e str src source string start end date date1 date2 timestamp timeColumn ts sourceTs "
    "ord left right x y srcCol array arr".split()
)
"""In a function that also takes literals, the parameters in which a string names a column."""

SHOWN_AS = {"mean": "avg", "countDistinct": "count", "count_distinct": "count", "sum_distinct": "sum"}
"""What Spark calls a function in the name of a column that has no alias."""
