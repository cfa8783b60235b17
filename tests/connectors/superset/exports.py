"""Small exports, written as Superset writes them."""

import yaml

from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import combine
from lineage_assets.sync.order import levels
from tests.connectors.reading import write

URI = "postgresql://reader:XXXXXXXXXX@db.example.com/shop"
TABLES = """
CREATE TABLE shop.sales.orders (id int, day date, region text, amount numeric, fee numeric, note text);
CREATE TABLE shop.sales.people (id int, name text, tier text);
"""


def lineage_of(plan, errors=None):
    """Reads each unit after those that it needs. Without `errors` to note it in, a fault is raised."""
    units, read = {unit.key: unit for unit in plan.units}, {}
    after = {key: [other for other in unit.after if other in units] for key, unit in units.items()}
    for key in (key for level in levels(after) for group in level for key in group):
        try:
            read[key] = units[key].read(
                [d for other in after[key] if other in read for d in read[other].datasets]
            )
        except LineageError as error:
            if errors is None:
                raise
            errors[key] = str(error)
    return combine(read.values())


def dataset(name="orders", columns="id day region amount fee", calculated=None, metrics=None, **more):
    listed = [{"column_name": column, "is_dttm": column == "day"} for column in columns.split()]
    listed += [{"column_name": key, "expression": sql} for key, sql in (calculated or {}).items()]
    saved = [{"metric_name": key, "expression": sql} for key, sql in (metrics or {}).items()]
    given = {"table_name": name, "schema": "sales", "columns": listed, "metrics": saved, "uuid": f"d-{name}"}
    return {**given, "database_uuid": "db", **more}


def chart(title, viz_type="pie", of="orders", uuid=None, **params):
    given = {"slice_name": title, "viz_type": viz_type, "params": params}
    return {**given, "uuid": uuid or f"c-{title}", "dataset_uuid": f"d-{of}"}


def dashboard(title, charts, *filters):
    position = {
        f"CHART-{number}": {"type": "CHART", "meta": {"chartId": number, "uuid": f"c-{name}"}}
        for number, name in enumerate(charts, 1)
    }
    metadata = {"native_filter_configuration": list(filters)}
    return {"dashboard_title": title, "position": position, "metadata": metadata, "uuid": f"b-{title}"}


def files(*objects, uri=URI):
    found = {"metadata.yaml": {"version": "1.0.0", "type": "Dashboard"}}
    found["databases/shop.yaml"] = {"database_name": "Shop", "sqlalchemy_uri": uri, "uuid": "db"}
    for number, one in enumerate(objects):
        folder = "datasets/shop" if "table_name" in one else "charts" if "slice_name" in one else "dashboards"
        found[f"{folder}/{number}.yaml"] = one
    return {name: yaml.safe_dump(content) for name, content in found.items()}


def project(folder, *objects, tables=TABLES):
    """An export beside the SQL that creates its tables."""
    write(folder, {"tables.sql": tables, **{f"bi/{name}": text for name, text in files(*objects).items()}})
    return folder
