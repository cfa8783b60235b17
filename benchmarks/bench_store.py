"""Trace and impact on a large store, before and after many unchanged runs. The target is 100 ms.

    python -m benchmarks.bench_store [EMPTY_STORE_URL ANOTHER]

The estate is 10 layers of 1,000 models with 30 columns each. Every model joins two of the layer before, so
that a walk doubles at each layer and nearly every result lies in a dataset of its own: the costly case.
Two stores hold it, one with the runs and one without, and are asked in turn.
"""

import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from lineage_assets.analysis.impact import Change, impact
from lineage_assets.analysis.trace import trace
from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.dataset import Dataset, Field, Outcome, Run
from lineage_assets.model.definition import Column, Definition, Edge, Logic, Step, Subtype
from lineage_assets.model.graph import Graph
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef, dbt_ref
from lineage_assets.model.report import Report
from lineage_assets.store.database import Store, open_store
from lineage_assets.store.graph import graph_of
from lineage_assets.store.record import record

LAYERS, WIDTH, COLUMNS = 10, 1000, 30
RUNS, MODELS_PER_RUN, REPEATS = 1000, 20, 15
START = datetime(2026, 1, 1, tzinfo=UTC)


def name(layer: int, number: int) -> DatasetRef:
    return DatasetRef(f"warehouse.layer_{layer}.model_{layer}_{number % WIDTH}", "postgres://warehouse:5432")


def model(layer: int, number: int) -> Lineage:
    ref, job = name(layer, number), f"model.estate.model_{layer}_{number}"
    fields = tuple(Field(f"c{place}", "NUMERIC", f"Measure {place}.") for place in range(COLUMNS))
    dataset = Dataset(ref, fields=fields, complete=True, aliases=(dbt_ref(job),), owners=(f"team {layer}",))
    if layer == 0:
        return Lineage(datasets=(dataset,))
    parents = name(layer - 1, number), name(layer - 1, number + 2 ** (layer - 1))
    columns, edges, selected = [], [], []
    for place, field in enumerate(fields):
        summed = place % 3 == 1
        code = f"a.{field.name} + b.{field.name}" if summed else f"a.{field.name}"
        steps = (Step(code, place + 2, f"{job}{place}"),) if summed else ()
        columns.append(Column(field.name, Logic(steps, f"{job}{place}"), place + 2))
        subtype = Subtype.TRANSFORMATION if summed else Subtype.IDENTITY
        edges += [
            Edge(ColumnRef(p, field.name), field.name, subtype, line=place + 2) for p in parents[: 1 + summed]
        ]
        selected.append(f"{code} as {field.name}")
    edges += [Edge(ColumnRef(parent, "c0"), None, Subtype.JOIN) for parent in parents]
    sql = f"select {', '.join(selected)} from {parents[0].name} a join {parents[1].name} b on a.c0 = b.c0"
    reads = tuple(dict.fromkeys(edge.source for edge in edges))
    definition = Definition(
        ref,
        job,
        tuple(columns),
        tuple(edges),
        reads,
        creates=True,
        code=sql,
        dialect="postgres",
        file=f"{job}.sql",
    )
    return Lineage((definition,), (dataset,))


def fill(store: Store) -> None:
    with rarer_collections():
        reports = [
            Report("estate", f"{layer}/{number}", START, model(layer, number))
            for layer in range(LAYERS)
            for number in range(WIDTH)
        ]
        began = time.perf_counter()
        with store.write() as connection:
            record(connection, reports)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"recording {len(reports):,} models: {time.perf_counter() - began:.1f} s, peak {peak:,.0f} MB")


def run_unchanged(store: Store) -> None:
    """Each run rebuilds models that both questions walk through."""
    models = {(layer, n): model(layer, n) for layer in range(LAYERS) for n in range(MODELS_PER_RUN // LAYERS)}
    began = time.process_time()
    for number in range(RUNS):
        at, reports = START + timedelta(hours=number + 1), []
        for (layer, place), found in models.items():
            run = Run(f"run {number}", name(layer, place), None, Outcome.SUCCESS, at)
            lineage = Lineage(found.definitions, found.datasets, runs=(run,))
            reports.append(Report("estate", f"{layer}/{place}", at, lineage, run.id))
        with store.write() as connection:
            record(connection, reports)
    each = (time.process_time() - began) / RUNS / len(models) * 1000
    print(f"recording {RUNS:,} unchanged runs of {len(models)} models: {each:.2f} ms of CPU for each model")


QUESTIONS: dict[str, Callable[[Graph], int]] = {
    "trace": lambda graph: len(trace(graph, ColumnRef(name(LAYERS - 1, 0), "c1")).hops),
    "impact of a logic change": lambda graph: _affected(graph, Change.LOGIC),
    "impact of a drop": lambda graph: _affected(graph, Change.DROP),
    "impact of a type change": lambda graph: _affected(graph, Change.TYPE),
}


def _affected(graph: Graph, change: Change) -> int:
    found = impact(graph, ColumnRef(name(0, 0), "c1"), change=change)
    return len(found.affected) + len(found.blocked)


def timed(store: Store, question: Callable[[Graph], int]) -> tuple[int, float, float]:
    """The results, and CPU and wall time in ms. Nothing but the connection is kept between askings."""
    cpu, wall = time.process_time(), time.perf_counter()
    with store.read() as connection:
        results = question(graph_of(connection))
    return results, (time.process_time() - cpu) * 1000, (time.perf_counter() - wall) * 1000


def compare(fresh: Store, used: Store) -> None:
    for title, question in QUESTIONS.items():
        rounds = [(*timed(fresh, question), *timed(used, question)) for _ in range(REPEATS)]
        results, cpu, wall, _, cpu_after, wall_after = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{title}: {results:,} results in {cpu:.0f} ms of CPU ({wall:.0f} ms wall); after the runs "
            f"{cpu_after:.0f} ms ({wall_after:.0f} ms wall), a ratio of {cpu_after / cpu:.2f}"
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        first, second = sys.argv[1:] or (f"{folder}/fresh.db", f"{folder}/used.db")
        with open_store(first, create=True) as fresh, open_store(second, create=True) as used:
            fill(fresh)
            fill(used)
            run_unchanged(used)
            compare(fresh, used)


if __name__ == "__main__":
    main()
