"""Parses the estate's dbt models as a scan does: `python -m benchmarks.scale.parsing PROJECT CORE...`."""

import os
import sys
import time
from pathlib import Path

from lineage_assets.connectors.dbt.source import DbtSource
from lineage_assets.model.catalog import MemoryCatalog
from lineage_assets.model.collector import rarer_collections
from lineage_assets.sync.reading import Past, read_units

if __name__ == "__main__":
    os.sched_setaffinity(0, map(int, sys.argv[2:]))
    with rarer_collections():
        units = DbtSource(Path(sys.argv[1])).plan(MemoryCatalog()).units
        began, cpu = time.perf_counter(), sum(os.times()[:4])
        readings = read_units(units, Past())
        print(time.perf_counter() - began, sum(os.times()[:4]) - cpu)
    assert len(readings) == len(units)
    assert not any(reading.remembered.problem for reading in readings)
