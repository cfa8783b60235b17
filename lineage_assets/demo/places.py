"""Where the demo keeps its files. Nothing is written beside the code, which may be installed read-only."""

import os
from pathlib import Path

FOLDER = Path(os.environ.get("DAGSTER_HOME") or ".lineage").resolve() / "nursery"
WAREHOUSE = FOLDER / "nursery.duckdb"
EXPORTS = FOLDER / "exports"
