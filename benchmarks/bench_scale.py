"""Time and peak memory of the whole product, on the generated estate at two sizes and on both stores.

    python -m benchmarks.bench_scale [--models 1000 10000] [--stores sqlite postgres] [--steps scan trace]

Ten times the size may cost at most twelve times the time. The scan of 10,000 models should take under two
minutes and 2 GB on two cores, and two processes should parse 1.6 times as fast as one. Times by the clock
mean little unless the machine is idle. PostgreSQL runs beside it, and its CPU and memory are not counted.
"""

import argparse
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from benchmarks.estate import write_estate
from benchmarks.estate.queries import AMOUNTS
from benchmarks.scale import steps
from benchmarks.scale.metering import Cost
from benchmarks.scale.steps import Estate, Step
from deploy.postgres import Postgres

STORES = ("sqlite", "postgres")
NAMES = [step.__name__ for step in (*steps.WITHOUT_A_STORE, *steps.ON_A_STORE)]
ON_REQUEST = ("governance", "past")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", nargs="+", type=int, default=[1000, 10000])
    parser.add_argument("--stores", nargs="+", choices=STORES, default=STORES)
    parser.add_argument("--steps", nargs="+", choices=NAMES, default=set(NAMES).difference(ON_REQUEST))
    options = parser.parse_args()
    print(f"{len(os.sched_getaffinity(0))} cores, with a load of {os.getloadavg()[0]:.1f} from other work")
    print(f"{'step':21}{'store':9}{'models':>7}{'seconds':>9}{'CPU':>8}{'MB':>7}{'ratio':>7}", flush=True)
    stored = [step for step in steps.ON_A_STORE if step.__name__ in options.steps]
    with tempfile.TemporaryDirectory() as folder:
        estates = [generate(Path(folder, str(models)), models) for models in sorted(options.models)]
        for store in options.stores if stored else ():
            with ExitStack() as stack:
                server = stack.enter_context(Postgres()) if store == "postgres" else None
                sized = [
                    replace(one, store=server.new_database() if server else str(one.folder / "lineage.db"))
                    for one in estates
                ]
                for step in dict.fromkeys((steps.scan, *stored)):
                    measure(step, store, sized)
        for step in steps.WITHOUT_A_STORE:
            if step.__name__ in options.steps:
                measure(step, "", estates)


def generate(folder: Path, models: int) -> Estate:
    """In other processes, since a command's peak memory starts from that of the process that runs it."""
    with ProcessPoolExecutor(2) as pool:
        base, _ = pool.map(_write, [folder] * 2, [models] * 2, (False, True))
    return base


def _write(folder: Path, models: int, edited: bool) -> Estate:
    warehouse = write_estate(folder / ("head" if edited else "base"), models, edited=edited)
    report = warehouse.models[-1].table
    return Estate(folder, models, warehouse.hub_column, f"{report.name}.{report[AMOUNTS[0]]}")


def measure(step: Step, store: str, estates: Sequence[Estate]) -> None:
    """The ratio is of the time by the clock to that at the smallest size."""
    smallest: dict[str, Cost] = {}
    for estate in estates:
        for title, cost in step(estate):
            first = smallest.setdefault(title, cost)
            ratio = "" if first is cost else f"{cost.seconds / first.seconds:.1f}"
            figures = f"{cost.seconds:9.2f}{cost.cpu:8.2f}{cost.megabytes:7,.0f}{ratio:>7}"
            print(f"{title:21}{store:9}{estate.models:7,}{figures}  {cost.note}", flush=True)


if __name__ == "__main__":
    main()
