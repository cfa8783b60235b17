"""Every export of 30,000 and of 300,000 columns: CPU time, and the peak memory of a process of its own.

    python -m benchmarks.bench_export [--at] [FORMAT...]

The estate is that of bench_store. The targets are under 500 MB, and a time for each column that does not
grow with the size. With `--at`, the graph is read as of a past time.
"""

import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime
from multiprocessing import get_context

from benchmarks import bench_store
from lineage_assets.exports.formats import FORMATS
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import open_graph

WIDTHS = (100, 1000)
MOST_MB, MOST_GROWTH = 500, 1.5


def fill(file: str, width: int) -> None:
    bench_store.WIDTH = width
    with open_store(file, create=True) as store:
        bench_store.fill(store)


def export(file: str, name: str, at: datetime | None) -> tuple[float, float, float]:
    """Seconds of CPU, the peak in MB, and the size of the file in MB."""
    began = time.process_time()
    with open_graph(file, at) as graph, tempfile.TemporaryFile("w", encoding="utf-8") as out:
        FORMATS[name].write(graph, out)
        out.flush()
        size = os.fstat(out.fileno()).st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.process_time() - began, peak, size / 2**20


def main() -> int:
    names = [name for name in sys.argv[1:] if name != "--at"] or list(FORMATS)
    at = bench_store.START if "--at" in sys.argv else None
    pool = ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1)
    missed = False
    with tempfile.TemporaryDirectory() as folder, pool:
        files = [f"{folder}/{width}.db" for width in WIDTHS]
        list(pool.map(fill, files, WIDTHS))
        runs = {name: [pool.submit(export, file, name, at) for file in files] for name in names}
        print(f"{'format':14}{'30,000':>9}{'300,000':>9}{'growth':>8}{'peak':>9}{'file':>9}")
        for name, pair in runs.items():
            (small, _, _), (large, peak, size) = (run.result() for run in pair)
            growth = (large / WIDTHS[1]) / (small / WIDTHS[0])
            missed |= peak >= MOST_MB or growth > MOST_GROWTH
            print(
                f"{name:14}{small:7.1f} s{large:7.1f} s{growth:8.2f}{peak:6.0f} MB{size:6.0f} MB", flush=True
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
