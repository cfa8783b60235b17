"""The dashboard's charts, their places and its filters, as Superset stores them."""

from collections.abc import Mapping
from typing import NamedTuple

from lineage_assets.connectors.superset.client import Json
from lineage_assets.connectors.superset.dashboard.identity import uuid_of

TITLE = "Data lineage"


class Chart(NamedTuple):
    title: str
    table: str
    params: Json


def _where(column: str, operator: str, value: str) -> Json:
    test = {"subject": column, "operator": operator, "comparator": value}
    return {"expressionType": "SIMPLE", "clause": "WHERE", **test}


def _table(title: str, table: str, headings: Mapping[str, str], html: bool = False, **more: object) -> Chart:
    params = {
        "viz_type": "table",
        "query_mode": "raw",
        "all_columns": list(headings),
        "order_by_cols": [f'["{column}", true]' for column in list(headings)[:2]],
        "column_config": {column: {"customColumnName": text} for column, text in headings.items()},
        "allow_render_html": html,
        "row_limit": 5000,
    }
    return Chart(title, table, {**params, **more})


_FLOW = {
    "viz_type": "sankey_v2",
    "source": "source",
    "target": "target",
    "metric": {"expressionType": "SQL", "sqlExpression": "COUNT(*)", "label": "hops"},
    "row_limit": 1000,
}
_ABOUT = {
    "subject": "Name",
    "state": "State",
    "why": "Why",
    "owners": "Owners",
    "refreshed": "Last refresh",
    "note": "Note",
    "open": "Open",
}
_LOGIC = {
    "item": "In",
    "column_name": "Column",
    "meaning": "Meaning",
    "comes_from": "Where it comes from",
    "logic": "Logic, nearest first",
}
_STALE = {"state": "State", "item": "Name", "why": "Why", "owners": "Owners"}

DESIGNS = {
    "about": _table("Lineage: what you picked", "lineage_subjects", _ABOUT, html=True),
    "flow": Chart("Lineage: where it comes from, and what relies on it", "lineage_flow", _FLOW),
    "stale": _table("Lineage: stale on its path", "lineage_stale", _STALE),
    "dashboards": _table(
        "Lineage: its dashboards",
        "lineage_dashboards",
        {"dashboard": "Dashboard", "state": "State", "owners": "Owners"},
        html=True,
    ),
    "logic": _table("Lineage: column logic", "lineage_logic", _LOGIC, include_search=True),
    "all_stale": _table(
        "Lineage: all that is stale",
        "lineage_subjects",
        {"state": "State", "subject": "Name", "why": "Why", "owners": "Owners", "open": "Open"},
        html=True,
        adhoc_filters=[_where("state", "LIKE", "%⚠%"), _where("kind", "!=", "metric")],
        include_search=True,
    ),
}
# Each row's height, in units of 8 pixels, and its charts' widths, out of 12.
_ROWS = (
    (21, {"about": 12}),
    (54, {"flow": 12}),
    (34, {"stale": 8, "dashboards": 4}),
    (50, {"logic": 12}),
    (50, {"all_stale": 12}),
)


def layout(charts: Mapping[str, int]) -> Json:
    top = ["ROOT_ID", "GRID_ID"]
    rows = [f"ROW-{number}" for number in range(len(_ROWS))]
    nodes: list[Json] = [
        {"id": "ROOT_ID", "type": "ROOT", "children": ["GRID_ID"]},
        {"id": "GRID_ID", "type": "GRID", "children": rows, "parents": top[:1]},
        {"id": "HEADER_ID", "type": "HEADER", "meta": {"text": TITLE}},
    ]
    for row, (height, widths) in zip(rows, _ROWS, strict=True):
        children, plain = [f"CHART-{name}" for name in widths], {"background": "BACKGROUND_TRANSPARENT"}
        nodes.append({"id": row, "type": "ROW", "children": children, "parents": top, "meta": plain})
        for child, (name, width) in zip(children, widths.items(), strict=True):
            title = DESIGNS[name].title
            meta = {"chartId": charts[name], "uuid": uuid_of(name), "width": width, "height": height}
            meta |= {"sliceName": title, "sliceNameOverride": title.partition(": ")[2].capitalize()}
            nodes.append({"id": child, "type": "CHART", "children": [], "parents": [*top, row], "meta": meta})
    return {"DASHBOARD_VERSION_KEY": "v2", **{node["id"]: node for node in nodes}}


def metadata(subjects: int, charts: Mapping[str, int]) -> Json:
    """`subjects` is the id of that dataset. The kind only narrows the list to pick from."""
    kind = _filter("Kind", "kind", subjects, list(charts.values()))
    kind["defaultDataMask"] = {
        "extraFormData": {"filters": [{"col": "kind", "op": "IN", "val": ["dashboard"]}]},
        "filterState": {"value": ["dashboard"], "label": "dashboard"},
    }
    subject = _filter("Name", "subject", subjects, [charts["all_stale"]])
    subject["cascadeParentIds"] = [kind["id"]]
    subject["controlValues"] |= {"enableEmptyFilter": True, "defaultToFirstItem": True}
    subject["requiredFirst"] = True
    return {"native_filter_configuration": [kind, subject], "cross_filters_enabled": False}


def _filter(name: str, column: str, dataset: int, excluded: list[int]) -> Json:
    return {
        "id": f"NATIVE_FILTER-{column}",
        "type": "NATIVE_FILTER",
        "name": name,
        "filterType": "filter_select",
        "targets": [{"datasetId": dataset, "column": {"name": column}}],
        "controlValues": {"multiSelect": False, "searchAllOptions": True, "sortAscending": True},
        "defaultDataMask": {"extraFormData": {}, "filterState": {}},
        "cascadeParentIds": [],
        "scope": {"rootPath": ["ROOT_ID"], "excluded": excluded},
    }
