"""Search, trace and impact over HTTP, with 8 clients and pages of 100. The aim is 200 ms at p95.

    python -m benchmarks.bench_server [STORE]

The estate is that of `bench_store`: 10,000 models of 30 columns, in which a walk doubles at each layer.
`lineage serve` runs in a process of its own. Each client asks again as soon as it is answered, and no
question is asked twice. A STORE that exists already is taken to hold that estate.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urljoin

from benchmarks.bench_store import COLUMNS, LAYERS, WIDTH, fill, model, name
from lineage_assets.model.report import Report
from lineage_assets.store.database import open_store
from lineage_assets.store.record import record

CLIENTS, REQUESTS = 8, 320
CHANGES = ("drop", "rename", "type", "logic")


class Server(NamedTuple):
    port: int
    pid: int

    def used(self) -> tuple[float, float]:
        """Seconds of CPU and megabytes of memory, as Linux counts them."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        seconds = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        return seconds, int(fields[21]) * os.sysconf("SC_PAGE_SIZE") / 2**20


@contextmanager
def serving(store: str) -> Iterator[Server]:
    command = [sys.executable, "-m", "lineage_assets.cli", "serve", "--port", "0", "--store", store]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=Path(store).parent) as process:
        try:
            while not (found := re.search(r"127\.0\.0\.1:(\d+)", line := process.stderr.readline())):
                assert line, "the server did not start"
            yield Server(int(found[1]), process.pid)
        finally:
            process.terminate()


def questions() -> dict[str, list[str]]:
    """The widest are the columns with the largest answers, about 1,020 results."""
    chance = random.Random(0)

    def columns(layers: Sequence[int], places: Sequence[int]) -> list[str]:
        every = [(layer, number, place) for layer in layers for number in range(WIDTH) for place in places]
        drawn = chance.sample(every, REQUESTS)
        return [f"model_{layer}_{number}.c{place}" for layer, number, place in drawn]

    def traces(names: list[str]) -> list[str]:
        return [f"trace?{urlencode({'name': one})}" for one in names]

    def impacts(names: list[str]) -> list[str]:
        return [f"impact?name={one}&change={CHANGES[at % len(CHANGES)]}" for at, one in enumerate(names)]

    def typed(column: str) -> str:
        """A name as far as someone has typed it, or some of its words."""
        return chance.choice(
            [column[: chance.randint(3, len(column))], column.replace(".", " ")[6:], column[-5:]]
        )

    anywhere, summed = (range(LAYERS), range(COLUMNS)), range(1, COLUMNS, 3)
    words = dict.fromkeys(typed(column) for _ in range(3) for column in columns(*anywhere))
    return {
        "health": ["health"] * REQUESTS,
        "search": [f"search?{urlencode({'query': text})}" for text in list(words)[:REQUESTS]],
        "trace, any column": traces(columns(*anywhere)),
        "impact, any column": impacts(columns(*anywhere)),
        "trace, widest only": traces(columns([LAYERS - 1], summed)),
        "impact, widest only": impacts(columns([0], summed)),
    }


def ask(port: int, paths: Sequence[str]) -> list[tuple[float, bytes]]:
    connection, answers = HTTPConnection("127.0.0.1", port), []
    for path in paths:
        began = time.perf_counter()
        connection.request("GET", urljoin("/api/v1/", path))
        response = connection.getresponse()
        body = response.read()
        answers.append(((time.perf_counter() - began) * 1000, body))
        assert response.status == 200, (path, body)
    connection.close()
    return answers


def under_load(server: Server, paths: Sequence[str]) -> tuple[float, float, float, float]:
    """The median and p95 in ms, the server's CPU ms for each request, and the mean number of results."""
    cpu = server.used()[0]
    with ThreadPoolExecutor(CLIENTS) as clients:
        shares = clients.map(ask, [server.port] * CLIENTS, [paths[at::CLIENTS] for at in range(CLIENTS)])
        times, bodies = zip(*(answer for share in shares for answer in share), strict=True)
    cpu = (server.used()[0] - cpu) * 1000 / len(paths)
    totals = [json.loads(body).get("page", {}).get("totals", {}).values() for body in bodies]
    results = statistics.mean(max(lengths, default=0) for lengths in totals)
    return statistics.median(times), statistics.quantiles(times, n=20)[-1], cpu, results


def after_a_change(server: Server, store: str) -> float:
    """Another process changes one model, and the very next answer must show it."""
    found, owner = model(5, 5), f"team {time.time()}"
    changed = replace(found, datasets=(replace(found.datasets[0], owners=(owner,)),))
    with open_store(store) as opened, opened.write() as connection:
        record(connection, [Report("estate", "5/5", datetime.now(UTC), changed)])
    ((elapsed, body),) = ask(server.port, [f"describe?name={name(5, 5).name}"])
    assert json.loads(body)["owners"] == [owner]
    return elapsed


def measure(store: str) -> None:
    with serving(store) as server:
        cpu, memory = server.used()
        print(f"starting: {cpu:.1f} s of CPU, {memory:,.0f} MB")
        baseline = None
        for title, paths in questions().items():
            median, p95, cpu, results = under_load(server, paths)
            baseline = baseline or p95
            print(
                f"{title}: p95 {p95:.0f} ms, {p95 / baseline:.1f} times health's; median {median:.0f} ms; "
                f"{cpu:.1f} ms of CPU each; {results:,.0f} results on average"
            )
        ((elapsed, body),) = ask(
            server.port, [f"../internal/graph?name={name(8, 0).name}&depth=9&max_nodes=300"]
        )
        print(f"a neighbourhood of {len(json.loads(body)['nodes'])} nodes: {elapsed:.0f} ms")
        print(f"the first answer after a change: {after_a_change(server, store):.0f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = str(Path(sys.argv[1] if sys.argv[1:] else f"{folder}/lineage.db").absolute())
        if not Path(store).exists():
            with open_store(store, create=True) as opened:
                fill(opened)
        measure(store)


if __name__ == "__main__":
    main()
