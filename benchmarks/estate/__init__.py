"""A seeded company on disk, at any size: `python -m benchmarks.estate FOLDER MODELS`.

For each 1,000 dbt models of 30 columns it has 250 source tables, 2,000 data tests, 100 procedures, 25 Airflow
DAGs of six tasks, 50 Superset datasets with 200 charts on 25 dashboards, and a lineage.yaml that lists them.
"""

from collections.abc import Mapping
from pathlib import Path
from random import Random

from benchmarks.estate import dashboards, dbt, pipelines
from benchmarks.estate.layers import NAMESPACE, Warehouse, build

CONFIG = f"""project: estate
sources:
  - name: analytics
    kind: dbt
    path: analytics
    namespace: {NAMESPACE}
  - name: procedures
    kind: sql
    path: procedures
    dialect: postgres
    namespace: {NAMESPACE}
    database: dw
  - name: pipelines
    kind: airflow
    path: dags
    dbt_project: analytics
    connections:
      warehouse: {{namespace: "{NAMESPACE}", database: dw, schema: public}}
  - name: bi
    kind: superset
    path: superset/export.zip
tags:
  pii: ["*.*_email"]
"""
POLICY = """origins: [dw.landing.*, dw.raw.*]
rules:
  - name: reports
    datasets: [dw.reports.*]
    require: [lineage, known_origins, owner, description]
  - name: no-pii-on-dashboards
    kinds: [chart, dashboard]
    forbid: [pii]
"""


def write_estate(folder: Path, models: int, seed: int = 0, edited: bool = False) -> Warehouse:
    """With `edited`, one column of one staging model has other logic, and all else is the same."""
    chance = Random(seed)
    warehouse = build(models, chance, edited)
    _write(folder, {"lineage.yaml": CONFIG, "lineage-policy.yaml": POLICY})
    _write(folder / "analytics", dbt.files(warehouse))
    _write(folder / "procedures", pipelines.procedures(warehouse, chance))
    _write(folder / "dags", pipelines.dags(warehouse, chance))
    _write(folder / "superset", {"export.zip": dashboards.bundle(warehouse, chance)})
    return warehouse


def _write(folder: Path, files: Mapping[str, str | bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
