"""The code location of the fault run."""

import os
from pathlib import Path

from deploy.executor import EXECUTOR
from lineage_assets.orchestration.sensor import definition
from tests.faults.workload import definitions

definition._INTERVAL_SECONDS = 1  # As often as the daemon will, which is every five seconds.
defs = definitions(int(os.environ["FAULTS_WIDTH"]), Path(os.environ["FAULTS_GATE"]), EXECUTOR)
