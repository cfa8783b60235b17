"""A made-up shop in a real Superset: its tables, datasets, charts of every built-in type, and dashboards."""

import json
from dataclasses import dataclass

import psycopg

TABLES = {
    "orders": "id int, customer_id int, ordered_at timestamp, shipped_at timestamp, channel text, "
    "status text, region text, country text, amount numeric, discount numeric, cost numeric, "
    '"Unit Count" int, lon float, lat float, route text, parent_id int, weight numeric',
    "customers": "id int, name text, segment text, joined_at timestamp, credit numeric, phone text",
}
_SALES = """
SELECT o.id, o.parent_id, o.ordered_at, c.joined_at AS shipped_at, c.segment AS channel, o.status,
  upper(o.region) AS region, o.country, o.amount - o.discount AS amount, o.discount, o.cost,
  o."Unit Count", o.lon, o.lat, o.route, c.credit AS weight
FROM orders o JOIN {{ people }} c ON c.id = o.customer_id
WHERE o.status <> 'void'
{% if filter_values('name') %} AND c.name IN {{ filter_values('name') | where_in }} {% endif %}
"""
_CALCULATED = {"margin": "amount - cost", "band": "CASE WHEN amount > 100 THEN 'large' ELSE status END"}
_METRICS = {
    "count": "COUNT(*)",
    "revenue": "SUM(amount)",
    "cost": "SUM(cost)",
    "rate": "AVG(discount / amount)",
}


def simple(aggregate, column, label=None):
    given = {"expressionType": "SIMPLE", "aggregate": aggregate, "column": {"column_name": column}}
    return given | ({"label": label, "hasCustomLabel": True} if label else {})


def typed(sql, label):
    return {"expressionType": "SQL", "sqlExpression": sql, "label": label}


def where(subject, operator, comparator=None):
    given = {"subject": subject, "operator": operator, "comparator": comparator}
    return {"expressionType": "SIMPLE", "clause": "WHERE", **given}


def clause(sql, name="WHERE"):
    return {"expressionType": "SQL", "clause": name, "sqlExpression": sql}


MARGIN, UNITS = simple("SUM", "margin"), simple("MAX", "Unit Count", "Most units")
HEAVY = typed("SUM(CASE WHEN status = 'paid' THEN weight END)", "Paid weight")
INITIAL = typed("left(country, 1)", "Initial")
POINT = {"spatial": {"type": "latlong", "lonCol": "lon", "latCol": "lat"}}
SERIES = {
    "x_axis": "ordered_at",
    "time_grain_sqla": "P1M",
    "metrics": ["revenue", UNITS],
    "groupby": ["band"],
}
OLD = {
    "granularity_sqla": "shipped_at",
    "time_range": "Last year",
    "metrics": [MARGIN],
    "groupby": ["region"],
}
PAIR = {"source": "channel", "target": "region", "metric": HEAVY}
BUBBLE = {"entity": "country", "series": "band", "x": "revenue", "y": MARGIN, "size": "count"}
ASKED = {"sort_by_metric": True}
FORMS = [
    *((f"echarts_timeseries_{form}", SERIES) for form in ("line", "smooth", "step")),
    ("echarts_timeseries", SERIES | {"limit": 3, "timeseries_limit_metric": simple("AVG", "cost")}),
    ("echarts_timeseries_bar", {"x_axis": INITIAL, "metrics": [HEAVY], "groupby": []}),
    ("echarts_timeseries_scatter", SERIES | {"rolling_type": "cumsum"}),
    ("echarts_area", SERIES | {"contributionMode": "row", "source": "route"}),
    (
        "mixed_timeseries",
        SERIES
        | {"metrics_b": ["rate"], "groupby_b": ["country"], "adhoc_filters_b": [where("weight", ">", 2)]},
    ),
    ("big_number", {"x_axis": "shipped_at", "time_grain_sqla": "P1D", "metric": "cost"}),
    ("big_number_total", {"metric": simple("COUNT_DISTINCT", "country"), "subheader": "by region"}),
    ("pie", {"groupby": ["channel", INITIAL], "metric": "revenue"} | ASKED),
    ("funnel", {"groupby": ["status"], "metric": UNITS, "sort_by_metric": False}),
    ("gauge_chart", {"groupby": ["region"], "metric": "rate"} | ASKED),
    (
        "sunburst_v2",
        {"columns": ["region", "country"], "metric": "revenue", "secondary_metric": MARGIN} | ASKED,
    ),
    ("treemap_v2", {"groupby": ["region", "band"], "metric": MARGIN} | ASKED),
    ("word_cloud", {"series": "country", "metric": "cost"} | ASKED),
    ("radar", {"groupby": ["channel"], "metrics": ["revenue", "cost", HEAVY]}),
    ("sankey_v2", PAIR | ASKED),
    ("graph_chart", PAIR | {"source_category": "band", "target_category": "country"}),
    ("tree_chart", {"id": "id", "parent": "parent_id", "name": "region", "metric": "revenue"}),
    ("waterfall", {"x_axis": "ordered_at", "time_grain_sqla": "P1Y", "groupby": "channel", "metric": MARGIN}),
    ("heatmap_v2", {"x_axis": "region", "groupby": "band", "metric": "cost", "sort_x_axis": "value_desc"}),
    ("histogram_v2", {"column": "margin", "groupby": ["channel"], "bins": 5}),
    ("box_plot", {"columns": ["id"], "groupby": ["region"], "metrics": [UNITS], "whiskerOptions": "Tukey"}),
    ("bubble_v2", BUBBLE | {"orderby": [UNITS]}),
    (
        "gantt_chart",
        {"start_time": "ordered_at", "end_time": "shipped_at", "y_axis": "region", "series": "band"}
        | {"tooltip_columns": ["id"], "tooltip_metrics": ["cost"], "order_by_cols": ['["country", true]']},
    ),
    (
        "table",
        {"query_mode": "aggregate", "groupby": ["region", INITIAL], "all_columns": ["route"]}
        | {"metrics": ["revenue"], "percent_metrics": [MARGIN], "timeseries_limit_metric": HEAVY},
    ),
    (
        "table",
        {"query_mode": "raw", "all_columns": ["id", "margin", "Unit Count"], "groupby": ["route"]}
        | {"metrics": ["cost"], "order_by_cols": ['["shipped_at", false]']},
    ),
    ("pivot_table_v2", {"groupbyRows": ["region"], "groupbyColumns": ["band"], "metrics": ["rate", UNITS]}),
    ("handlebars", {"query_mode": "aggregate", "groupby": ["status"], "metrics": [MARGIN]}),
    ("bubble", BUBBLE),
    ("bullet", {"metric": HEAVY}),
    ("cal_heatmap", OLD | {"groupby": [], "domain_granularity": "month", "subdomain_granularity": "day"}),
    ("chord", {"groupby": "channel", "columns": "region", "metric": "revenue"} | ASKED),
    *((name, OLD) for name in ("compare", "horizon", "paired_ttest", "partition", "time_table")),
    ("rose", OLD | {"limit": 2, "timeseries_limit_metric": "cost"}),
    ("time_pivot", {"granularity_sqla": "ordered_at", "time_range": "No filter", "metric": "cost"}),
    ("para", {"series": "region", "metrics": ["revenue", UNITS], "secondary_metric": "rate"}),
    ("country_map", {"select_country": "france", "entity": "region", "metric": MARGIN}),
    ("world_map", {"entity": "country", "metric": "revenue", "secondary_metric": "count"} | ASKED),
    (
        "mapbox",
        {"all_columns_x": "lon", "all_columns_y": "lat", "mapbox_label": ["region"], "point_radius": "Auto"},
    ),
    *((f"deck_{name}", POINT | {"size": "revenue"}) for name in ("grid", "hex", "heatmap", "contour")),
    ("deck_screengrid", {"spatial": {"type": "geohash", "geohashCol": "route"}, "size": MARGIN}),
    (
        "deck_scatter",
        POINT
        | {"dimension": "band", "point_radius_fixed": {"type": "metric", "value": UNITS}}
        | {"tooltip_contents": [{"item_type": "column", "column_name": "country"}]},
    ),
    (
        "deck_arc",
        {"start_spatial": POINT["spatial"], "end_spatial": {"type": "delimited", "lonlatCol": "route"}},
    ),
    ("deck_path", {"line_column": "route", "line_type": "json", "js_columns": ["status"]}),
    (
        "deck_polygon",
        {"line_column": "route", "metric": "cost", "point_radius_fixed": {"type": "fix", "value": 9}},
    ),
    ("deck_geojson", {"geojson": "route"}),
    ("cartodiagram", {"geom_column": "route"}),
]
FILTERS = [
    [where("status", "IN", ["paid", "it's open"]), where("ordered_at", "TEMPORAL_RANGE", "No filter")],
    [clause("discount > 0 -- promotions only"), where("band", "!=", "large")],
    [where("ordered_at", "TEMPORAL_RANGE", "Last month"), where("parent_id", "IS NULL")],
    [where(typed("length(route)", "Length"), ">", 3)],
    [],
]


@dataclass(frozen=True)
class Shop:
    datasets: dict
    charts: dict
    """Each one's id, by its title."""
    dashboards: dict


def build(superset):
    with psycopg.connect(superset.warehouse, autocommit=True) as warehouse:
        warehouse.execute("CREATE SCHEMA shop")
        for name, columns in TABLES.items():
            warehouse.execute(f"CREATE TABLE shop.{name} ({columns})")
    with superset.client() as client:
        people = client.get("dataset/related/owners")["result"]
        owners = {person["extra"]["email"].partition("@")[0]: person["value"] for person in people}
        database = client.post("database/", {"database_name": "Shop", "sqlalchemy_uri": superset.warehouse})[
            "id"
        ]
        query = {"sql": _SALES, "template_params": json.dumps({"people": "customers"})}
        datasets = {
            "orders": _dataset(client, database, "orders", {}, owners["finance"]),
            "sales": _dataset(client, database, "sales", query, owners["sales"]),
        }
        charts = _charts(datasets)
        titles = ["Everything", *(f"Board {number}" for number in range(1, 25))]
        boards = {
            title: client.post("dashboard/", {"dashboard_title": title, "owners": [owners["sales"]]})["id"]
            for title in titles
        }
        ids = {}
        for number, (title, (dataset, params)) in enumerate(charts.items()):
            on = [boards["Everything"], boards[f"Board {number % 24 + 1}"]]
            ids[title] = add_chart(client, title, dataset, params, dashboards=on, owners=[owners["finance"]])
        client.put(
            f"dashboard/{boards['Board 1']}", {"json_metadata": _filtered_by("country", datasets["sales"])}
        )
    return Shop(datasets, ids, boards)


def remove(superset):
    """Leaves the server as it was, for the tests that follow."""
    with superset.client() as client:
        datasets = [
            row["id"] for row in client.listed("dataset") if row["database"]["database_name"] == "Shop"
        ]
        charts = [
            c
            for c in client.listed("chart", ["datasource_id", "dashboards.id"])
            if c["datasource_id"] in datasets
        ]
        ids = {
            "dashboard": sorted({board["id"] for chart in charts for board in chart["dashboards"]}),
            "chart": [chart["id"] for chart in charts],
            "dataset": datasets,
        }
        for kind, numbers in ids.items():
            client.delete(f"{kind}/?q={json.dumps(numbers)}")
        [database] = [row for row in client.listed("database") if row["database_name"] == "Shop"]
        client.delete(f"database/{database['id']}")
    with psycopg.connect(superset.warehouse, autocommit=True) as warehouse:
        warehouse.execute("DROP SCHEMA shop CASCADE")


def add_chart(client, title, dataset, params, **more):
    given = {"slice_name": title, "viz_type": params["viz_type"], "datasource_id": dataset, **more}
    params = json.dumps({"datasource": f"{dataset}__table", **params})
    return client.post("chart/", {**given, "datasource_type": "table", "params": params})["id"]


def _dataset(client, database, name, more, owner):
    given = {"database": database, "schema": "shop", "table_name": name, **more}
    number = client.post("dataset/", given)["id"]
    found = client.get(f"dataset/{number}")["result"]
    # `weight` stays in the table only, where typed SQL can still reach it.
    columns = [{"id": c["id"], "column_name": c["column_name"]} for c in found["columns"]]
    columns = [column for column in columns if column["column_name"] != "weight" or more]
    columns += [{"column_name": key, "expression": sql} for key, sql in _CALCULATED.items()]
    ids = {metric["metric_name"]: {"id": metric["id"]} for metric in found["metrics"]}
    metrics = [{"metric_name": key, "expression": sql, **ids.get(key, {})} for key, sql in _METRICS.items()]
    changes = {"columns": columns, "metrics": metrics, "main_dttm_col": "ordered_at", "owners": [owner]}
    client.put(f"dataset/{number}", changes)
    return number


def _charts(datasets):
    charts = {}
    for turn, (name, dataset) in enumerate(datasets.items()):
        for number, (viz_type, params) in enumerate(FORMS):
            filters = FILTERS[(number + 2 * turn) % len(FILTERS)]
            if viz_type in ("pie", "pivot_table_v2"):
                filters = [*filters, clause("SUM(cost) > 1", "HAVING")]
            given = {"viz_type": viz_type, "row_limit": 500, "adhoc_filters": filters, **params}
            if name == "orders" and "adhoc_filters_b" in given:
                given["adhoc_filters_b"] = [clause("weight > 2")]
            if viz_type == "cartodiagram":
                inner = {"datasource": f"{dataset}__table", "groupby": ["band"], "metric": "revenue"}
                given["selected_chart"] = json.dumps({"viz_type": "pie", "params": json.dumps(inner)})
            charts[f"{viz_type} {number} of {name}"] = dataset, given
    return charts


def _filtered_by(column, dataset):
    target = {"datasetId": dataset, "column": {"name": column}}
    given = {"id": "NATIVE_FILTER-1", "name": "Where", "filterType": "filter_select", "targets": [target]}
    return json.dumps(
        {"native_filter_configuration": [{**given, "scope": {"rootPath": ["ROOT_ID"], "excluded": []}}]}
    )
