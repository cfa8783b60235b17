"""Drains a backlog of materializations, beside a bare loop of the client's `emit` on the same events.

The sensor's side includes reading Dagster's log, recording the lineage, the outbox and sending.
The bare side is given the same events as the client's own objects, built before its clock starts.
The receiver is another process on loopback that does no work, which is the hardest case for the ratio.
The backlog is one real run and copies of its log, since executing every step would take minutes.
"""

import argparse
import json
import multiprocessing
import os
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from uuid import uuid4

import dagster as dg
import duckdb
from openlineage.client import OpenLineageClient

from lineage_assets import sql_asset, with_lineage
from lineage_assets.connectors.openlineage.objects import to_event
from lineage_assets.orchestration.sensor import drain

TARGET = 0.7
COLUMNS = 12
_COPY = """
INSERT INTO event_logs (run_id, event, dagster_event_type, timestamp, step_key, asset_key, partition)
SELECT :new, replace(event, :old, :new), dagster_event_type,
    strftime('%Y-%m-%d %H:%M:%f000', timestamp, :later), step_key, asset_key, partition
FROM event_logs WHERE run_id = :old ORDER BY id
"""
# Capturing a step's output starts four processes, which would make filling the log take most of the time.
_INSTANCE = """
telemetry: {enabled: false}
compute_logs: {module: dagster._core.storage.noop_compute_log_manager, class: NoOpComputeLogManager}
"""


class _Sink(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(201)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--assets", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("OPENLINEAGE")]:
        del os.environ[name]
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Sink)
    sink = multiprocessing.get_context("fork").Process(target=server.serve_forever, daemon=True)
    sink.start()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOME=folder, DAGSTER_HOME=folder, NO_PROXY="127.0.0.1")
        os.chdir(folder)
        Path("dagster.yaml").write_text(_INSTANCE)
        assets = _assets(Path(folder), options.assets)
        _fill(assets, options.runs)
        print(f"{options.runs * options.assets:,} materializations in {options.runs} runs, on SQLite")
        events = 2 * options.runs * (options.assets + 1)
        _compare(assets, f"http://127.0.0.1:{server.server_port}", events, options.rounds)
    sink.terminate()


def _assets(folder: Path, count: int) -> list[dg.AssetsDefinition]:
    """A chain of SQL assets, each with a filter and some derived columns."""
    warehouse = str(folder / "shop.duckdb")
    with duckdb.connect(warehouse) as connection:
        connection.execute(f"CREATE TABLE t0 AS SELECT {', '.join(f'1 AS c{n}' for n in range(COLUMNS))}")
    columns = ", ".join(f"c{n}" if n % 3 else f"greatest(c{n}, c1) AS c{n}" for n in range(COLUMNS))
    return [
        sql_asset(f"SELECT {columns} FROM t{n} WHERE c1 > 0", connection=warehouse, name=f"t{n + 1}")(
            lambda: None
        )
        for n in range(count)
    ]


def _fill(assets: list[dg.AssetsDefinition], runs: int) -> None:
    job = with_lineage(dg.Definitions(assets=assets)).resolve_implicit_global_asset_job_def()
    quiet = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}
    with dg.DagsterInstance.get() as instance:
        run_id = job.execute_in_process(instance=instance, run_config=quiet).run_id
        run = instance.get_run_by_id(run_id)
        assert run is not None
        for number in range(1, runs):
            copy = instance.add_run(run._replace(run_id=str(uuid4())))
            _copy_events(run_id, copy.run_id, number)


def _copy_events(run_id: str, copy_id: str, minutes: int) -> None:
    """Into the copy's own file and into the index, as Dagster would write them."""
    folder = Path("history/runs")
    with closing(sqlite3.connect(folder / f"{run_id}.db")) as original:
        original.execute("VACUUM INTO ?", [str(folder / f"{copy_id}.db")])
    for name in (copy_id, "index"):
        with closing(sqlite3.connect(folder / f"{name}.db")) as log, log:
            log.execute(_COPY, {"old": run_id, "new": copy_id, "later": f"+{minutes} minutes"})
            if name == copy_id:
                log.execute("DELETE FROM event_logs WHERE run_id = ?", [run_id])


def _drain(assets: list[dg.AssetsDefinition], store: str) -> Callable[[], int]:
    """A new store, and a new instance object as each tick has."""
    defs = with_lineage(dg.Definitions(assets=assets), store=store)
    defs.get_repository_def()

    def work() -> int:
        with dg.DagsterInstance.get() as instance:
            return drain(defs, instance).sent

    return work


def _bare(lines: list[str]) -> Callable[[], int]:
    client = OpenLineageClient()
    events = [to_event(json.loads(line)) for line in lines]

    def work() -> int:
        for event in events:
            client.emit(event)
        return len(events)

    return work


def _compare(assets: list[dg.AssetsDefinition], url: str, expected: int, rounds: int) -> None:
    os.environ["OPENLINEAGE__TRANSPORT"] = json.dumps(
        {"type": "file", "log_file_path": "all.jsonl", "append": True}
    )
    _drain(assets, "capture.db")()
    lines = Path("all.jsonl").read_text().splitlines()
    if len(lines) != expected:
        raise SystemExit(f"The backlog gave {len(lines)} events, not {expected}")
    print(f"{len(lines):,} events of {statistics.mean(map(len, lines)):,.0f} bytes on average")
    os.environ["OPENLINEAGE__TRANSPORT"] = json.dumps({"type": "http", "url": url})
    ratios = []
    for number in range(rounds):
        ours, bare = _rates(_drain(assets, f"{number}.db"), len(lines)), _rates(_bare(lines), len(lines))
        ratios.append((ours[0] / bare[0], ours[1] / bare[1]))
        print(f"events a second: sensor {ours[0]:.0f}, bare {bare[0]:.0f}", end="; ")
        print(f"a second of CPU: sensor {ours[1]:.0f}, bare {bare[1]:.0f}", flush=True)
    wall, cpu = (statistics.median(each) for each in zip(*ratios, strict=True))
    print(f"sensor / bare emit, median: {wall:.2f} by the clock, {cpu:.2f} by CPU time (target: {TARGET})")
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def _rates(work: Callable[[], int], expected: int) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    if (sent := work()) != expected:
        raise SystemExit(f"{sent} of {expected} events were sent")
    return sent / (time.perf_counter() - wall), sent / (time.process_time() - cpu)


if __name__ == "__main__":
    main()
