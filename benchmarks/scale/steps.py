"""What is measured. Each step runs as a user would run it, and checks that it did its work."""

import json
import os
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks.scale.metering import Cost, run, used_so_far

Rows = Iterator[tuple[str, Cost]]
_ROUNDS = 3
_ANY_VERDICT = (0, 1, 3)


@dataclass(frozen=True)
class Estate:
    folder: Path
    """It holds the estate as `base`, and as `head` with one column changed."""
    models: int
    hub_column: str
    report_column: str
    store: str = ""

    def lineage(self, *arguments: object, side: str = "base") -> tuple[Cost, str]:
        store = ("--store", self.store) if self.store else ()
        return run(("lineage_assets.cli", *arguments, *store), self.folder / side, _ANY_VERDICT)

    def asked(self, *arguments: object, side: str = "base", rounds: int = 1) -> tuple[Cost, Any]:
        """The median round, and its answer."""
        found = sorted(self.lineage(*arguments, "--format", "json", side=side) for _ in range(rounds))
        cost, answer = found[rounds // 2]
        return cost, json.loads(answer)


def parse(estate: Estate) -> Rows:
    """Two whole parses side by side show what the machine itself gains from its second core."""
    first, second = sorted(os.sched_getaffinity(0))[:2]
    with ThreadPoolExecutor(2) as pool:
        rounds = [
            (
                _parse(estate, first),
                _parse(estate, first, second),
                max(pool.map(partial(_parse, estate), (first, second))),
            )
            for _ in range(_ROUNDS)
        ]
    one, two, both = (sorted(costs)[_ROUNDS // 2] for costs in zip(*rounds, strict=True))
    gains = ", ".join(f"{alone.seconds / shared.seconds:.2f}" for alone, shared, _ in rounds)
    yield "parse, 1 process", one
    yield "parse, 2 processes", two._replace(note=f"{one.seconds / two.seconds:.2f} times as fast ({gains})")
    yield (
        "parse, twice at once",
        both._replace(note=f"the machine gains {2 * one.seconds / both.seconds:.2f}"),
    )


def _parse(estate: Estate, *cores: int) -> Cost:
    whole, times = run(("benchmarks.scale.parsing", "base/analytics", *cores), estate.folder)
    return Cost(*map(float, times.split()), whole.megabytes)


def check(estate: Estate) -> Rows:
    cost, answer = estate.asked("check", "--base", "../base", side="head")
    (change,) = answer["changes"]
    yield "check", cost._replace(note=f"{len(change['affected']):,} affected")


def scan(estate: Estate) -> Rows:
    cost, answer = estate.asked("scan")
    assert not any(source["error"] or source["warnings"] for source in answer["sources"]), answer
    yield "scan", cost._replace(note=f"{answer['datasets']:,} datasets, {answer['edges']:,} edges")


def rescan(estate: Estate) -> Rows:
    """After one model changed. The sides trade places, since some lineage depends on where its files lie."""
    _swap_sides(estate.folder)
    cost, answer = estate.asked("scan")
    _swap_sides(estate.folder)
    assert sum(source["parsed"] for source in answer["sources"]) == 1, answer
    yield "rescan", cost


def _swap_sides(folder: Path) -> None:
    for old, new in (("base", "spare"), ("head", "base"), ("spare", "head")):
        (folder / old).rename(folder / new)


def trace(estate: Estate) -> Rows:
    cost, answer = estate.asked("trace", estate.report_column, "--rows", rounds=_ROUNDS)
    assert answer["origins"]
    yield "trace", cost._replace(note=f"{len(answer['hops']):,} hops")


def impact(estate: Estate) -> Rows:
    cost, answer = estate.asked("impact", estate.hub_column, "--change", "logic", rounds=_ROUNDS)
    assert answer["counts"]["changes"]
    yield "impact", cost._replace(note=f"{len(answer['affected']):,} affected")


def export(estate: Estate, title: str = "export", *options: str) -> Rows:
    file = estate.folder / "export.json"
    cost, _ = estate.lineage("export", "-o", file, *options)
    yield title, cost._replace(note=f"{file.stat().st_size / 2**20:,.0f} MB of JSON")
    file.unlink()


def past(estate: Estate) -> Rows:
    return export(estate, "export --at", "--at", datetime.now(UTC).isoformat())


def governance(estate: Estate) -> Rows:
    for question in (("tags", "pii"), ("gaps",), ("policy",)):
        yield " ".join(question), estate.lineage(*question)[0]


def explorer(estate: Estate) -> Rows:
    """In another process, since a command's peak memory starts from that of the process that runs it."""
    with ProcessPoolExecutor(1) as pool:
        yield from pool.submit(_explored, estate).result()


def _explored(estate: Estate) -> list[tuple[str, Cost]]:
    """The CPU and the memory are the server's."""
    from playwright.sync_api import sync_playwright

    from benchmarks.bench_explorer import draw
    from tests.server.serving import served

    dataset, _, column = estate.hub_column.rpartition(".")
    query = urlencode({"view": "impact", "change": "logic", "dataset": dataset, "column": column})
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        began = time.perf_counter()
        with served(estate.folder / "base", "--store", estate.store) as (address, server):
            start = Cost(time.perf_counter() - began, *used_so_far(server.pid))
            clock = statistics.median(draw(browser, f"{address}/?{query}", 2)[0] for _ in range(_ROUNDS))
            cpu, peak = used_so_far(server.pid)
    view = Cost(clock / 1000, (cpu - start.cpu) / _ROUNDS, peak)
    return [("explorer, start", start), ("explorer, an impact", view)]


def sensor(estate: Estate) -> Rows:
    home = estate.folder / "dagster"
    if not home.exists():
        home.mkdir()
        (home / "dagster.yaml").write_text("telemetry: {enabled: false}\n")
        run(("benchmarks.scale.backlog", "fill", estate.store), home)
    whole, times = run(("benchmarks.scale.backlog", "drain", estate.store), home)
    seconds, cpu, recorded = map(float, times.split())
    yield "sensor", Cost(seconds, cpu, whole.megabytes, f"{recorded:,.0f} materializations")


Step = Callable[[Estate], Rows]
WITHOUT_A_STORE: list[Step] = [parse, check]
ON_A_STORE: list[Step] = [scan, rescan, trace, impact, export, explorer, governance, past, sensor]
"""In the order in which they run. All need the scan."""
