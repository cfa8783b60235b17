"""How many requests a scan of Superset makes, as its datasets grow in number.

    python -m benchmarks.bench_superset

It installs and starts a real Superset on PostgreSQL, as the integration tests do. Each dataset has two
charts, and each ten datasets a dashboard. Requests are counted as they leave the HTTP client. It fails if a
first scan asks for any object twice, or if a rescan asks for anything but lists or parses anything.
"""

import os
import re
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import httpx
import psycopg

from lineage_assets.model.options import Setting
from lineage_assets.store.database import open_store
from lineage_assets.sync.scan import scan
from tests.connectors.superset.server import running
from tests.connectors.superset.shop import add_chart, simple
from tests.postgres import Postgres

SIZES = (20, 40, 80)


def grow(superset, client, database: int, numbers: range) -> None:
    with psycopg.connect(superset.warehouse, autocommit=True) as warehouse:
        for number in numbers:
            warehouse.execute(f"CREATE TABLE t{number} (region text, amount numeric, cost numeric)")
    for number in numbers:
        if number % 10 == 0:
            board = client.post("dashboard/", {"dashboard_title": f"Board {number}"})["id"]
        given = {"database": database, "schema": "public", "table_name": f"t{number}"}
        dataset = client.post("dataset/", given)["id"]
        for column in ("amount", "cost"):
            params = {"viz_type": "pie", "groupby": ["region"], "metric": simple("SUM", column)}
            add_chart(client, f"{column} {number}", dataset, params, dashboards=[board])


def measured(store, source) -> tuple[list[str], int, float]:
    """The paths asked for, the units parsed, and the CPU time."""
    with patch.object(httpx.Client, "send", autospec=True, side_effect=httpx.Client.send) as send:
        start = time.process_time()
        result = scan(store, source)
        seconds = time.process_time() - start
    assert not result.error and not result.warnings, result
    paths = [call.args[1].url.path.removeprefix("/api/v1/") for call in send.call_args_list]
    return paths, len(result.parsed), seconds


def details(paths: list[str]) -> list[str]:
    return [path for path in paths if re.search(r"/\d+", path)]


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as name,
        Postgres() as postgres,
        running(postgres, Path(name)) as superset,
        superset.client() as client,
    ):
        database = client.post("database/", {"database_name": "Shop", "sqlalchemy_uri": superset.warehouse})
        print("datasets  first scan: requests  per dataset  rescan: requests  not lists  CPU, of the first")
        for before, size in zip((0, *SIZES), SIZES, strict=False):
            grow(superset, client, database["id"], range(before, size))
            os.environ["XDG_CACHE_HOME"] = f"{name}/cache{size}"
            source = superset.options().source(Setting("bi", Path(name)))
            with open_store(f"{name}/{size}.db", create=True) as store:
                first, _, first_time = measured(store, source)
                again, parsed, again_time = measured(store, source)
            print(
                f"{size:8}  {len(first):20}  {len(first) / size:11.2f}  {len(again):16}"
                f"  {len(details(again)):9}  {again_time / first_time:17.0%}"
            )
            assert len(details(first)) == size + size // 10 + 1
            assert (details(again), parsed) == ([], 0)


if __name__ == "__main__":
    main()
