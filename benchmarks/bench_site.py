"""Writing the documentation site, beside the scan that filled the store, at two sizes and in two shapes.

python -m benchmarks.bench_site
"""

import tempfile
import time
from pathlib import Path

from benchmarks.bench_scan import cpu_time
from lineage_assets.exports.site.folder import write_site
from lineage_assets.exports.site.pages import pages
from lineage_assets.store.graph import open_graph
from lineage_assets.sync.paths import Options
from lineage_assets.sync.scan_paths import scan_paths

COLUMNS = [f"c{number}" for number in range(10)]


def measure(models: int, depth: int) -> tuple[float, float]:
    """The CPU seconds of the scan and of the site, for chains of `depth` models."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, store = Path(scratch, "sql"), f"{scratch}/store.db"
        folder.mkdir()
        for number in range(models):
            source = f"m{number - 1}" if number % depth else f"raw{number}"
            columns = ", ".join(f"{name} + {number} as {name}" for name in COLUMNS)
            (folder / f"m{number}.sql").write_text(f"create view m{number} as select {columns} from {source}")
        began = cpu_time()
        scan_paths([folder], Options("duckdb"), store)
        scanned, began = cpu_time() - began, time.process_time()
        with open_graph(store) as graph:
            write_site(Path(scratch, "site"), pages(graph))
        return scanned, time.process_time() - began


if __name__ == "__main__":
    measure(10, 10)
    print("models  depth  site, s  ms a model  times the scan")
    for models, depth in ((500, 10), (2000, 10), (500, 500), (1000, 1000)):
        scan, site = measure(models, depth)
        print(f"{models:6}  {depth:5}  {site:7.1f}  {1000 * site / models:10.1f}  {site / scan:14.1f}")
