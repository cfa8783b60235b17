"""`lineage demo`: runs the example code location, and opens Dagster's UI and the explorer."""

import os
import shlex
import signal
import socket
import subprocess
import sys
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from importlib.metadata import distributions
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.cli.console import StoreOption, TextOrJson, TextOrJsonOption, print_json, warn
from lineage_assets.cli.serve import EXPLORER_PORT, require_server
from lineage_assets.model.errors import LineageError, MissingExtraError
from lineage_assets.model.links import SETTING, page_url
from lineage_assets.model.names import ColumnRef, DatasetRef

if TYPE_CHECKING:
    from dagster import DagsterInstance, Definitions

    from lineage_assets.analysis.trace import Trace
    from lineage_assets.orchestration.sensor import TickReport

_COLUMN = "finance_daily_revenue.net_revenue"
_ASSET_PAGE = "/assets/marts/finance_daily_revenue"
_HOST = "127.0.0.1"
_SETTINGS = {
    "dagster.yaml": (
        "telemetry:\n  enabled: false\nnux:\n  enabled: false\n"
        "code_servers:\n  local_startup_timeout: 600\n"
        "# Only one process at a time can write to a DuckDB file.\n"
        "concurrency:\n  runs:\n    max_concurrent_runs: 1\n"
    ),
    "nursery/workspace.yaml": (
        "load_from:\n  - python_module:\n"
        "      module_name: lineage_assets.demo.definitions\n      location_name: nursery\n"
    ),
}
_NEEDS = {"dbt-core", "dbt-duckdb", "pandas", "polars", "pyarrow"}


def command(
    serve: Annotated[bool, typer.Option(help="Open Dagster's UI and the explorer afterwards.")] = True,
    home: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The folder for all that it writes.", show_default=".lineage"),
    ] = None,
    port: Annotated[
        int, typer.Option(min=1, max=65535, metavar="N", help="The UI's port, or the next free one.")
    ] = 3000,
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Run an example pipeline (Python, dbt and SQL assets on DuckDB), and show its lineage."""
    from lineage_assets.store.location import store_url

    if not {found.name for found in distributions()} >= _NEEDS:
        raise MissingExtraError("demo", "The demo")
    usual = store_url()
    home = (home or _default_home()).expanduser().resolve()
    _prepare(home, store)
    # The port is taken first, since each asset's metadata links to it.
    with _explorer_socket(serve) as listener:
        assets, report, found = _run(home)
        _report(home, assets, report, found, form, is_usual=store_url() == usual)
        if listener:
            with _explorer(listener, home):
                _serve(home, port)


def _report(
    home: Path, assets: int, report: "TickReport", found: "Trace", form: TextOrJson, is_usual: bool
) -> None:
    from lineage_assets.store.location import shown, store_url

    used = store_url()
    if form is TextOrJson.JSON:
        events = {
            "sent": report.sent,
            "waiting": report.waiting,
            "parked": report.parked,
            "held": report.held,
        }
        print_json(
            {
                "home": str(home),
                "store": shown(used),
                "assets": assets,
                "events": {**events, "destinations": list(report.destinations)},
                "trace": found.to_dict(),
            }
        )
    else:
        option = "" if is_usual else f" --store {shlex.quote(shown(used))}"
        print(f"Materialized {assets} assets.\n\nWhere {found.subject} comes from:")
        print(*_tree(found, found.subject._replace(path=()), "  ", set()), sep="\n")
        print(f"\nOpenLineage: {report}\n\nThe lineage is kept in {shown(used)}. Try:")
        print(f"  lineage trace {_COLUMN}{option}\n  lineage impact raw.customers.phone_number{option}")
        print(f"  lineage trace growing_plan{option}")


def _default_home() -> Path:
    """Where the other commands find the store with no option, unless the project's own store is there."""
    folder = Path(".lineage")
    taken = (folder / "lineage.db").exists() and not (folder / "nursery").is_dir()
    return folder / "demo" if taken else folder


def _prepare(home: Path, store: str | None) -> None:
    """The environment is how the settings reach Dagster's processes too."""
    if home.is_file():
        raise LineageError(f"--home must be a folder, and {home} is a file.")
    (home / "nursery").mkdir(parents=True, exist_ok=True)
    for name, text in _SETTINGS.items():
        if not (home / name).exists():
            (home / name).write_text(text)
    os.environ.update(DAGSTER_HOME=str(home), DAGSTER_DISABLE_TELEMETRY="1")
    if store:
        os.environ["LINEAGE_STORE"] = store
    if not _has_endpoint():
        os.environ.update(
            OPENLINEAGE__TRANSPORT__TYPE="file",
            OPENLINEAGE__TRANSPORT__LOG_FILE_PATH=str(home / "openlineage.jsonl"),
            OPENLINEAGE__TRANSPORT__APPEND="true",
        )


def _has_endpoint() -> bool:
    names = ("OPENLINEAGE_URL", "OPENLINEAGE_CONFIG", "OPENLINEAGE__TRANSPORT")
    files = (Path("openlineage.yml"), Path.home() / ".openlineage" / "openlineage.yml")
    return any(v for k, v in os.environ.items() if k.startswith(names)) or any(map(Path.is_file, files))


def _run(home: Path) -> "tuple[int, TickReport, Trace]":
    warn("Parsing the dbt project...")
    from dagster import DagsterInstance

    from lineage_assets.analysis.naming import find_name
    from lineage_assets.analysis.trace import trace
    from lineage_assets.orchestration.sensor import drain
    from lineage_assets.store.graph import open_graph

    log = home / "nursery" / "dbt.log"
    with DagsterInstance.get() as instance, log.open("w", encoding="utf-8") as file, redirect_stdout(file):
        from lineage_assets.demo.definitions import defs

        warn("Loading the raw tables and building the models...")
        assets = _materialize(defs, "daily_refresh", instance, log)
        warn("Running openlineage_sensor...")
        report = drain(defs, instance)
        warn("Harvesting the systems outside Dagster...")
        _materialize(defs, "lineage_harvest_job", instance, log)
    with open_graph() as graph:
        return assets, report, trace(graph, find_name(graph, _COLUMN))


def _materialize(defs: "Definitions", name: str, instance: "DagsterInstance", log: Path) -> int:
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    job = defs.resolve_job_def(name)
    result = job.execute_in_process(quiet, instance=instance, raise_on_error=False)
    for event in result.get_step_failure_events():
        error = event.step_failure_data.error
        cause = ((error.cause or error).message if error else "").strip()
        raise LineageError(f"The demo's step {event.step_key} failed: {cause}\ndbt's output is in {log}.")
    return len(result.get_asset_materialization_events())


def _tree(found: "Trace", column: ColumnRef, indent: str, seen: set[ColumnRef]) -> Iterator[str]:
    """Only where its value comes from. `lineage trace` has the rest."""
    seen.add(column)
    hops = (hop for hop in found.hops if hop.target == column and hop.kind == "value")
    sources = list(dict.fromkeys(hop.upstream for hop in hops if hop.upstream != column))
    for source in sources:
        last = source is sources[-1]
        name = f"{source.column} in {source.dataset.name}" if source.dataset.namespace == "file" else source
        yield f"{indent}{'└─' if last else '├─'} {name}"
        if source not in seen:
            yield from _tree(found, source, indent + ("   " if last else "│  "), seen)


@contextmanager
def _explorer_socket(serve: bool) -> Iterator[socket.socket | None]:
    """Without one, the links lead to where `lineage serve` would be."""
    if not serve:
        os.environ[SETTING] = f"http://{_HOST}:{EXPLORER_PORT}"
        yield None
        return
    require_server("The demo's explorer")
    from lineage_assets.server.running import listen, url_of

    with listen(_HOST, _free_port(EXPLORER_PORT) or 0) as listener:
        os.environ[SETTING] = url_of(listener)
        yield listener


@contextmanager
def _explorer(listener: socket.socket, home: Path) -> Iterator[None]:
    from lineage_assets.server.running import in_background, url_of
    from lineage_assets.server.service import Service
    from lineage_assets.server.settings import Settings
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.project import find_project

    project, settings = find_project(home / "nursery" / "estate"), Settings.from_environment(_HOST)
    with open_store() as store, in_background(Service(store, project), settings, listener):
        sys.stdout.flush()
        warn(f"\nThe explorer is at {page_url(url_of(listener), DatasetRef(_COLUMN))}")
        yield


def _serve(home: Path, first_port: int) -> None:
    port = _free_port(first_port)
    if port is None:
        raise LineageError(f"No port from {first_port} on is free. Give another with --port.")
    log, url = home / "nursery" / "dagster.log", f"http://{_HOST}:{port}{_ASSET_PAGE}"
    arguments = ["dev", "-w", str(home / "nursery" / "workspace.yaml"), "-h", _HOST, "-p", str(port)]
    warn("Starting Dagster's UI...")
    # A background job starts with SIGINT ignored. Dagster would inherit that, and then ignore SIGTERM too.
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with log.open("w") as file:
        # In a session of its own it gets one signal, from us. A second would cut its shutdown short.
        server = subprocess.Popen(
            [sys.executable, "-m", "dagster", *arguments], stdout=file, stderr=file, start_new_session=True
        )
    try:
        while server.poll() is None and "Serving dagster-webserver" not in log.read_text(errors="replace"):
            time.sleep(0.2)
        if server.poll() is None:
            warn(f"It is at {url}\nPress Ctrl+C to stop both.")
            if sys.stdout.isatty() and (sys.platform != "linux" or "DISPLAY" in os.environ):
                webbrowser.open(url)
        if server.wait():
            raise LineageError(f"Dagster's UI stopped with an error; see {log}.")
    except KeyboardInterrupt:
        warn("Stopping...")
    finally:
        server.terminate()
        server.wait()


def _free_port(first: int) -> int | None:
    return next((port for port in range(first, min(first + 100, 65536)) if _is_free(port)), None)


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind((_HOST, port))
        except OSError:
            return False
    return True
