"""A Superset export: a dataset for each 20 models, four charts on each, and a dashboard for each two."""

import io
import zipfile
from random import Random
from typing import Any
from uuid import UUID

import yaml

from benchmarks.estate.layers import NAMESPACE, Node, Warehouse
from benchmarks.estate.queries import AMOUNTS, KINDS, TEXTS, TIMES, TYPES

Json = dict[str, Any]
_DATABASE = str(UUID(int=1))


def bundle(warehouse: Warehouse, chance: Random) -> bytes:
    uri = NAMESPACE.replace("postgres://", "postgresql://reader:XXXXXXXXXX@") + "/dw"
    files = {
        "metadata.yaml": {"version": "1.0.0", "type": "Dashboard"},
        "databases/dw.yaml": {"database_name": "Warehouse", "sqlalchemy_uri": uri, "uuid": _DATABASE},
    }
    marts = warehouse.in_schemas("marts", "reports") or warehouse.models
    charts: list[Json] = []
    for number, mart in enumerate(chance.sample(marts, -(-len(warehouse.models) // 20))):
        dataset = files[f"datasets/dw/{mart.name}.yaml"] = _dataset(mart, chance, virtual=number % 5 == 4)
        charts += _charts(mart, dataset["uuid"], chance)
    files |= {f"charts/chart_{number}.yaml": chart for number, chart in enumerate(charts)}
    for first in range(0, len(charts), 8):
        files[f"dashboards/{first // 8}.yaml"] = _dashboard(first // 8, charts[first : first + 8], chance)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            text = yaml.dump(content, Dumper=getattr(yaml, "CSafeDumper", yaml.SafeDumper))
            archive.writestr(zipfile.ZipInfo(f"export/{name}"), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _uuid(chance: Random) -> str:
    return str(UUID(int=chance.getrandbits(128), version=4))


def _dataset(mart: Node, chance: Random, virtual: bool) -> Json:
    table = mart.table
    first, second = (table[place] for place in chance.sample(AMOUNTS, 2))
    columns = [
        {"column_name": table[place], "type": TYPES[kind].upper(), "is_dttm": kind == "time", "groupby": True}
        for place, kind in enumerate(KINDS)
    ]
    return {
        "table_name": mart.name,
        "schema": mart.schema,
        "sql": f"select * from {mart.schema}.{mart.name} where {table[-2]}" if virtual else None,
        "main_dttm_col": table[TIMES[0]],
        "columns": [*columns, {"column_name": "net", "expression": f"{first} - {second}"}],
        "metrics": [
            {"metric_name": "count", "expression": "COUNT(*)"},
            {"metric_name": "rate", "expression": f"SUM({first}) / NULLIF(SUM({second}), 0)"},
        ],
        "uuid": _uuid(chance),
        "database_uuid": _DATABASE,
    }


def _charts(mart: Node, dataset: str, chance: Random) -> list[Json]:
    table = mart.table
    text, other = (table[place] for place in chance.sample(TEXTS, 2))
    column = {"column_name": table[chance.choice(AMOUNTS)]}
    summed = {"expressionType": "SIMPLE", "aggregate": "SUM", "column": column, "label": "total"}
    kept = {
        "expressionType": "SIMPLE",
        "clause": "WHERE",
        "subject": other,
        "operator": "!=",
        "comparator": "",
    }
    kinds: dict[str, Json] = {
        "pie": {"groupby": [text], "metric": summed, "adhoc_filters": [kept]},
        "big_number_total": {"metric": "rate"},
        "echarts_timeseries_line": {"x_axis": table[TIMES[0]], "metrics": [summed], "groupby": [other]},
        "table": {"query_mode": "aggregate", "groupby": [text, other], "metrics": ["count", "rate"]},
    }
    return [
        {
            "slice_name": f"{mart.name} {kind}",
            "viz_type": kind,
            "params": {"viz_type": kind, **params},
            "uuid": _uuid(chance),
            "dataset_uuid": dataset,
        }
        for kind, params in kinds.items()
    ]


def _dashboard(number: int, charts: list[Json], chance: Random) -> Json:
    position = {
        f"CHART-{place}": {"type": "CHART", "meta": {"chartId": number * 8 + place, "uuid": chart["uuid"]}}
        for place, chart in enumerate(charts, 1)
    }
    return {
        "dashboard_title": f"Overview {number}",
        "position": position,
        "metadata": {},
        "uuid": _uuid(chance),
    }
