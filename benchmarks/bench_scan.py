"""A first scan of a real dbt project beside loading and parsing it, and a rescan after one change.

    python -m benchmarks.bench_scan [FOLDER_WITH_MANIFEST_AND_CATALOG]

It needs Linux. The sides take turns, with the garbage collector set alike, and each figure is the median
of the rounds. The wall time means little unless the machine is idle.
"""

import gc
import gzip
import json
import os
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sqlglot

from lineage_assets.model.collector import rarer_collections
from lineage_assets.store.database import open_store
from lineage_assets.sync.paths import Options
from lineage_assets.sync.scan_paths import scan_paths

PROJECT = Path(__file__).resolve().parents[2] / "shared" / "data" / "dbt" / "tuva_snowflake"
FILES = ("manifest.json.gz", "catalog.json.gz")
ROUNDS = 5


def cpu_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(clock: Callable[[], float], work: Callable[[], Any]) -> tuple[float, Any]:
    gc.collect()
    began = clock()
    with rarer_collections():
        result = work()
    return clock() - began, result


def load(folder: Path) -> list[Any]:
    return [json.loads(gzip.decompress((folder / name).read_bytes())) for name in FILES]


def models(manifest: Any) -> list[Any]:
    found = [node for node in manifest["nodes"].values() if node["resource_type"] == "model"]
    return [node for node in found if node.get("compiled_code")]


def parse(manifest: Any) -> None:
    for node in models(manifest):
        sqlglot.parse(
            node["compiled_code"], manifest["metadata"]["adapter_type"], error_level=sqlglot.ErrorLevel.IGNORE
        )


def change_one_model(folder: Path) -> None:
    """Adds a filter to the model of median size."""
    manifest = load(folder)[0]
    built = [node for node in models(manifest) if node["config"]["materialized"] != "ephemeral"]
    node = sorted(built, key=lambda node: len(node["compiled_code"]))[len(built) // 2]
    node["compiled_code"] = f"select * from (\n{node['compiled_code']}\n) as changed where random() > 0"
    (folder / FILES[0]).write_bytes(gzip.compress(json.dumps(manifest).encode(), 1))


def one_round(project: Path, folder: Path, clock: Callable[[], float]) -> dict[str, float]:
    for name in FILES:
        (folder / name).write_bytes((project / name).read_bytes())
    store = str(folder / "store.db")
    open_store(store, create=True).close()
    loading, (manifest, _) = timed(clock, lambda: load(folder))
    parsing, _ = timed(clock, lambda: parse(manifest))
    manifest = None
    first, done = timed(clock, lambda: scan_paths([folder], Options(), store))
    change_one_model(folder)
    reloading = timed(clock, lambda: load(folder))[0]
    second, again = timed(clock, lambda: scan_paths([folder], Options(), store))
    if done.sources[0].error or len(again.sources[0].parsed) != 1:
        raise SystemExit(f"the scans did not go as they should: {done.sources[0].error}, {again.sources[0]}")
    return {
        "load": loading,
        "parse": parsing,
        "first scan": first,
        "rescan": second,
        "first": first / (loading + parsing),
        "again": (second - reloading) / (first - loading),
    }


def report(project: Path, clock: Callable[[], float]) -> None:
    rounds = []
    for _ in range(ROUNDS + 1):
        with tempfile.TemporaryDirectory() as folder:
            rounds.append(one_round(project, Path(folder), clock))
    median = {
        name: statistics.median(one[name] for one in rounds[1:]) for name in rounds[0]
    }  # The first warms up.
    print(", ".join(f"{name} {median[name]:.2f} s" for name in ("load", "parse", "first scan", "rescan")))
    print(f"first scan: {median['first']:.2f} times loading and parsing (target: under 3)")
    print(f"rescan after one change: {median['again']:.1%} of the first, loading aside (target: under 10%)")


def main() -> None:
    project = Path(sys.argv[1]) if sys.argv[1:] else PROJECT
    cores = os.sched_getaffinity(0)
    print(f"Wall time on {len(cores)} cores, with a load of {os.getloadavg()[0]:.1f} from other work")
    report(project, time.perf_counter)
    print("CPU time on one core")
    os.sched_setaffinity(0, {min(cores)})
    report(project, cpu_time)


if __name__ == "__main__":
    main()
