"""The CPU that lineage costs for one 200-column dbt model, beside dagster-dbt's `fetch_column_metadata()`.

Each side runs the same asset in Dagster, on DuckDB. The clock starts when dbt has ended and stops when
Dagster has recorded the materialization, so it covers reading the warehouse's columns, working out the
lineage, and writing the metadata. Both must find the same sources.
"""

import contextlib
import io
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import dagster as dg
import duckdb
from dagster_dbt import DbtCliResource, dbt_assets

from lineage_assets import with_lineage

WIDTH = 200
ROUNDS = 3
TARGET = 30


def write_project(folder):
    numbers = range(1, WIDTH)
    forms = ("{c}", "coalesce({c}, 0)", "{c} * rate", "round({c} / 100, 2)")
    columns = ",\n".join(f"    {forms[n % 4].format(c=f'c{n}')} as out{n}" for n in numbers)
    files = {
        "dbt_project.yml": "name: wide\nprofile: wide\n",
        "profiles.yml": "wide: {target: a, outputs: {a: {type: duckdb, path: wide.duckdb}}}",
        "models/sources.yml": "sources: [{name: raw, schema: main, tables: [{name: facts}, {name: rates}]}]",
        "models/wide.sql": (
            "with facts as (select * from {{ source('raw', 'facts') }}),\n"
            "joined as (select facts.*, rates.rate from facts\n"
            "    join {{ source('raw', 'rates') }} as rates on rates.id = facts.id)\n"
            f"select\n    id,\n{columns}\nfrom joined\n"
        ),
    }
    (folder / "models").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text)
    with duckdb.connect(str(folder / "wide.duckdb")) as connection:
        connection.execute(f"create table facts (id int, {', '.join(f'c{n} int' for n in numbers)})")
        connection.execute("create table rates (id int, rate double)")


def measure(resource, manifest, stock):
    """CPU seconds, and each column's sources."""
    spent = []

    @dbt_assets(manifest=manifest)
    def models(context, dbt: DbtCliResource):
        invocation = dbt.cli(["run"], context=context)
        assert invocation.is_successful()
        start = time.process_time()
        yield from invocation.stream().fetch_column_metadata() if stock else invocation.stream()
        spent.append(time.process_time() - start)
        invocation.adapter.connections.close_all_connections()

    defs = dg.Definitions(assets=[models], resources={"dbt": resource})
    job = (defs if stock else with_lineage(defs)).resolve_implicit_global_asset_job_def()
    result = job.execute_in_process(run_config={"loggers": {"console": {"config": {"log_level": "ERROR"}}}})
    [event] = result.get_asset_materialization_events()
    lineage = event.materialization.metadata["dagster/column_lineage"].value
    return spent[0], {column: set(sources) for column, sources in lineage.deps_by_column.items()}


def main():
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(io.StringIO()):
        folder = Path(name)
        write_project(folder)
        resource = DbtCliResource(project_dir=folder)
        manifest = resource.cli(["parse"], target_path=Path("target")).wait().get_artifact("manifest.json")
        rounds = [[measure(resource, manifest, stock) for stock in (True, False)] for _ in range(ROUNDS)]
    for (_, expected), (_, found) in rounds:
        assert found == expected and len(found) == WIDTH
    stock, ours = ([seconds for seconds, _ in side] for side in zip(*rounds, strict=True))
    for label, times in (("fetch_column_metadata()", stock), ("with_lineage", ours)):
        print(f"{label:24} CPU seconds in each round: {', '.join(f'{seconds:.3f}' for seconds in times)}")
    ratio = statistics.median(stock) / statistics.median(ours)
    print(f"{ratio:.0f} times cheaper, by the medians (target: {TARGET})")


if __name__ == "__main__":
    main()
