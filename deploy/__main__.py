"""`make deployment`: runs a local deployment until it is interrupted."""

import argparse
import signal
import sys
import time
from pathlib import Path

from deploy.local import Deployment, hold
from deploy.postgres import Postgres
from deploy.processes import DeploymentError

_EXAMPLE = Path(__file__).parent / "example" / "definitions.py"
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> int:
    options = _options()
    for number in _STOPS:
        signal.signal(number, _stop)
    try:
        with hold(options.folder), Postgres(options.folder / "postgres") as postgres:
            deployment = Deployment(
                options.folder,
                options.code,
                workers=options.workers,
                webserver=options.webserver,
                postgres=postgres,
                env={"EXAMPLE_WAREHOUSE_URL": postgres.database("warehouse")},
            )
            print("Starting...", file=sys.stderr)
            with deployment:
                _announce(deployment, options.webserver)
                while not (dead := deployment.dead()):
                    time.sleep(1)
                raise DeploymentError(f"{dead[0]} has ended:\n{deployment.log(dead[0])[-3000:]}")
    except KeyboardInterrupt:
        return 0
    except (DeploymentError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m deploy", description=__doc__)
    parser.add_argument("code", nargs="?", default=_EXAMPLE, help="a code location's file or module")
    parser.add_argument("--folder", type=Path, default=Path(".lineage/deployment"), help="for data and logs")
    parser.add_argument("--workers", type=int, default=2, help="how many Celery workers")
    parser.add_argument("--no-webserver", dest="webserver", action="store_false", help="omit Dagster's UI")
    options = parser.parse_args()
    if options.workers < 1:
        parser.error("--workers must be at least 1")
    return options


def _stop(*_: object) -> None:
    """`make` passes a signal on, so it may come twice, and the second must not cut the stopping short."""
    for number in _STOPS:
        signal.signal(number, lambda *_: None)
    raise KeyboardInterrupt


def _announce(deployment: Deployment, webserver: bool) -> None:
    lines = {
        "Dagster": webserver and deployment.webserver_url,
        "Explorer": deployment.server_url,
        "Store": deployment.store_url,
        "Logs": deployment.folder / "logs",
    }
    print(*(f"{name:<9} {place}" for name, place in lines.items() if place), sep="\n")
    print("Ready. Ctrl-C stops it all.", flush=True)


if __name__ == "__main__":
    sys.exit(main())
