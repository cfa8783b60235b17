"""Runs 5,000 materializations through the Celery deployment while faults strike, and counts what was lost.

It needs PostgreSQL and Redis. The method is that of tests/faults, which runs the same at a small size.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from tests.faults.disks import SmallDisk
from tests.faults.harness import Aftermath, fault_run
from tests.faults.records import MADE
from tests.faults.scene import Plan


def report(aftermath: Aftermath) -> bool:
    """Returns whether all is well."""
    scene, findings = aftermath.scene, aftermath.findings()
    figures = {
        "materializations": sum(entry.type == MADE for entry in aftermath.log),
        "runs": len({entry.run for entry in aftermath.log}),
        "runs given up as stalled": scene.flow.stalls,
        "processes that ended by themselves": len(scene.revived),
        "faults": len(scene.strikes),
        "distinct events received": len(aftermath.events) - aftermath.duplicated,
        "events duplicated": aftermath.duplicated,
        "events that the lineage server acknowledged": scene.poster.acknowledged,
        "edges in the graph": len(aftermath.graph["edges"]),
        **{name: len(found) for name, found in findings.items()},
    }
    for name, figure in figures.items():
        print(f"{name:<46}{figure:>8,}")
    print("The full disk was", "a tmpfs." if isinstance(scene.disk, SmallDisk) else "simulated by a trigger.")
    for name, found in findings.items():
        for each in found[:10]:
            print(f"{name}: {each}", file=sys.stderr)
    return not any(findings.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--materializations", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    plan = Plan(options.seed, options.materializations, width=250, pace=6, away_seconds=180, spell_seconds=30)
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, fault_run(plan, Path(folder)) as aftermath:
        is_well = report(aftermath)
    print(f"Seed {plan.seed}, {(time.monotonic() - began) / 60:.0f} minutes.")
    return 0 if is_well else 1


if __name__ == "__main__":
    sys.exit(main())
