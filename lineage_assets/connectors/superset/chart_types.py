"""Which of its parameters each of Superset's built-in types of chart puts into its query."""

from dataclasses import dataclass, replace
from enum import Enum, auto

Keys = tuple[str, ...]

DIMENSIONS: Keys = ("groupby", "columns", "series", "all_columns")
METRICS: Keys = ("metric", "metrics", "metric_2", "secondary_metric", "x", "y", "size")
"""Superset takes these from a chart of any type, unless the type says otherwise."""


class Sort(Enum):
    BY_METRIC_IF_ASKED = auto()
    BY_LEADING_METRIC = auto()
    """The one under `timeseries_limit_metric` or `series_limit_metric`, else the first."""
    BY_DIMENSIONS = auto()
    BY_DIMENSIONS_IF_LIMITED = auto()


class Time(Enum):
    """When the dataset's time column is a dimension."""

    NEVER = auto()
    ALWAYS = auto()
    WITHOUT_AXIS = auto()
    WITH_GRAIN = auto()


@dataclass(frozen=True, slots=True)
class ChartType:
    dimensions: Keys = DIMENSIONS
    metrics: Keys = METRICS
    sorts: tuple[Sort, ...] = ()
    time: Time = Time.NEVER
    is_map: bool = False
    """Rows without a place are left out."""
    groups: bool = True


def _with(*dimensions: str, sorts: tuple[Sort, ...] = ()) -> ChartType:
    return ChartType((*DIMENSIONS, *dimensions), sorts=sorts)


def _map(*dimensions: str, metrics: Keys = METRICS, time: Time = Time.NEVER) -> ChartType:
    keys = (*DIMENSIONS, *dimensions, "js_columns", "tooltip_contents")
    return ChartType(keys, metrics, time=time, is_map=True)


_ASKED, _LEADING, _LIMITED = Sort.BY_METRIC_IF_ASKED, Sort.BY_LEADING_METRIC, Sort.BY_DIMENSIONS_IF_LIMITED
_SERIES = ChartType(("x_axis", "groupby"), sorts=(_LEADING,), time=Time.WITHOUT_AXIS)
_OLD_SERIES = ChartType(metrics=(*METRICS, "timeseries_limit_metric"), sorts=(_LEADING,), time=Time.ALWAYS)
_TABLE = ChartType(metrics=(*METRICS, "percent_metrics"), sorts=(_LEADING,))
_DENSITY = replace(_map("spatial"), sorts=(_LEADING,))

TYPES: dict[str, ChartType] = {
    **dict.fromkeys(("big_number_total", "pop_kpi", "bullet"), ChartType()),
    **dict.fromkeys(("pie", "funnel", "gauge_chart", "sunburst_v2", "chord"), _with(sorts=(_ASKED,))),
    **dict.fromkeys(("treemap_v2", "word_cloud"), _with(sorts=(_ASKED, _LIMITED))),
    **dict.fromkeys(("table", "ag-grid-table"), _TABLE),
    **dict.fromkeys(("echarts_area", "echarts_timeseries", "mixed_timeseries"), _SERIES),
    **{f"echarts_timeseries_{form}": _SERIES for form in ("bar", "line", "scatter", "smooth", "step")},
    **dict.fromkeys(("compare", "horizon", "rose", "time_pivot", "time_table"), _OLD_SERIES),
    **dict.fromkeys(("deck_grid", "deck_hex", "deck_heatmap", "deck_screengrid", "deck_contour"), _DENSITY),
    "big_number": ChartType(("x_axis",), time=Time.WITHOUT_AXIS),
    "box_plot": ChartType(("columns", "groupby")),
    "bubble": ChartType(("entity", "series")),
    "bubble_v2": ChartType(("entity", "series")),
    "cal_heatmap": ChartType(time=Time.ALWAYS),
    "country_map": ChartType(("entity",), ("metric",)),
    "deck_arc": _map("start_spatial", "end_spatial", "dimension", time=Time.WITH_GRAIN),
    "deck_geojson": replace(_map("geojson", metrics=()), is_map=False),
    "deck_path": _map("line_column", time=Time.WITH_GRAIN),
    "deck_polygon": _map("line_column", metrics=("metric", "point_radius_fixed")),
    "deck_scatter": replace(
        _map("spatial", "dimension", metrics=(*METRICS, "point_radius_fixed")), sorts=(_LEADING,)
    ),
    "gantt_chart": ChartType(
        ("start_time", "end_time", "y_axis", "series", "tooltip_columns", "order_by_cols"),
        ("tooltip_metrics",),
    ),
    "graph_chart": _with("source", "target", "source_category", "target_category", sorts=(_LIMITED,)),
    "handlebars": ChartType(sorts=(_LEADING,)),
    "heatmap_v2": ChartType(("x_axis", "groupby")),
    "histogram_v2": ChartType(("groupby", "column"), (), groups=False),
    "mapbox": ChartType(("groupby", "all_columns_x", "all_columns_y", "mapbox_label", "point_radius")),
    "paired_ttest": replace(_OLD_SERIES, sorts=()),
    "para": ChartType(("series",), _OLD_SERIES.metrics),
    "partition": replace(_OLD_SERIES, time=Time.NEVER),
    "pivot_table_v2": ChartType(("groupbyColumns", "groupbyRows"), sorts=(_LEADING,)),
    "radar": _with(sorts=(_LEADING,)),
    "sankey_v2": ChartType(("source", "target"), sorts=(_ASKED, _LIMITED)),
    "tree_chart": _with("id", "parent", "name", sorts=(_LIMITED,)),
    "waterfall": ChartType(("x_axis", "groupby"), sorts=(Sort.BY_DIMENSIONS,)),
    "world_map": ChartType(("entity",), sorts=(_ASKED,)),
}

# The other parameters that can hold text: those read by name, settings of the look, and bookkeeping.
_OTHERS = """
adhoc_filters annotation_layers dashboards dashboardId datasource deck_slices
filters geom_column granularity granularity_sqla having label_colors orderby queryFields query_mode
selected_chart series_limit_metric slice_id slice_name temporal_columns_lookup time_grain_sqla time_range
url_params viz_type where x_axis_sort x_axis_sort_series
aggregateFunction aggregation colOrder color_by color_scheme color_scheme_domain color_scheme_type
column_collection column_config comparison_type conditional_formatting contributionMode country_fieldtype
currency_format currency_format_secondary date_format date_time_format decrease_label domain_granularity
echart_options edgeSymbol emphasis freq handlebarsTemplate horizon_color_scale
icon_javascript_config_generator icon_size_unit icon_url increase_label js_agg_function js_data_mutator
js_onclick_href js_tooltip label_javascript_config_generator label_position label_property_name
label_size_unit label_template label_type layer_configs layout legendOrientation legendSort legendType
legend_position legend_type line_type line_width_unit linear_color_scheme map_label_colors map_view
mapbox_style marker_labels marker_line_labels matrixify_cell_title_template metricsLayout node_label_position
child_label_position normalize_across number_format orient orientation pandas_aggfunc percent_calculation_type
percent_metric_calculation point_radius_unit point_unit range_labels resample_method resample_rule roam
rolling_type root_node_id roseType rotation rowOrder select_country selectedMode seriesType seriesTypeB
shared_label_colors sort_series_type sort_series_typeB sort_x_axis sort_y_axis stack stackB stackDimension
styleTemplate subdomain_granularity subheader subtitle symbol table_timestamp_format time_compare time_format
time_series_option tooltipTimeFormat tooltip_label_type tooltip_template total_label url valueFormat
value_formatter viewport whiskerOptions xAxisFormat x_axis_format x_axis_label x_axis_time_format x_axis_title
x_ticks_layout yAxisTitleSecondary y_axis_format y_axis_label y_axis_title y_axis_title_position
"""
UNDERSTOOD = frozenset(
    (*_OTHERS.split(), *(key for kind in TYPES.values() for key in (*kind.dimensions, *kind.metrics)))
)
