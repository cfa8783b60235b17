"""The SQL engine against sqlglot's parse alone, on real dbt models and on inputs that grow."""

import gc
import gzip
import json
import logging
import resource
import sys
import time
from pathlib import Path
from typing import NamedTuple

import sqlglot

from lineage_assets import analyze_sql

PROJECTS = Path(__file__).resolve().parents[2] / "shared" / "data" / "dbt"
ROUNDS = 5


class Model(NamedTuple):
    sql: str
    dialect: str
    schema: dict
    """That of the whole project."""
    node: dict
    manifest: dict
    catalog: dict


def load_models():
    for folder in sorted(path for path in PROJECTS.iterdir() if path.is_dir()):
        manifest, catalog = (
            json.loads(gzip.decompress((folder / f"{name}.json.gz").read_bytes()))
            for name in ("manifest", "catalog")
        )
        schema = {}
        for table in (*catalog["nodes"].values(), *catalog["sources"].values()):
            name = ".".join(filter(None, (table["metadata"][key] for key in ("database", "schema", "name"))))
            columns = sorted(table["columns"].values(), key=lambda column: column["index"])
            schema[name] = {column["name"]: column["type"] for column in columns}
        for node in manifest["nodes"].values():
            if (
                node["resource_type"] == "model"
                and node.get("language") == "sql"
                and node.get("compiled_code")
            ):
                yield Model(node["compiled_code"], folder.name.split("_")[1], schema, node, manifest, catalog)


def cpu(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def best_of(rounds, *sides):
    """The least CPU time of each side. They take turns, so that a busy machine slows all alike."""
    times = [[cpu(side) for side in sides] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def real_models(models):
    def parse():
        for sql, dialect, *_ in models:
            sqlglot.parse(sql, read=dialect)

    def ours():
        for sql, dialect, schema, *_ in models:
            analyze_sql(sql, dialect, schema).to_dict()

    def parse_as_we_do():
        for sql, dialect, *_ in models:
            gc.disable()
            sqlglot.parse(sql, read=dialect)
            gc.enable()

    parsing, paused, analysing = best_of(ROUNDS, parse, parse_as_we_do, ours)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(models)} dbt models: the parse takes {parsing:.2f} s")
    print(f"  analyze_sql(...).to_dict()  {analysing / parsing:6.2f} times the parse (target: at most 2.5)")
    print(f"  the same                    {analysing / paused:6.2f} times a parse with the collector paused")
    print(f"  peak memory                 {megabytes:6.0f} MB (target: under 150)")
    return parsing


def growth_inputs(scale):
    names = [f"c{n}" for n in range(1000 * scale)]
    listed = ", ".join(names)
    sums = ", ".join(f"{name} + 1 AS {name}" for name in names)
    yield (
        "columns through 2 CTEs",
        f"WITH a AS (SELECT {listed} FROM t), b AS (SELECT {sums} FROM a) SELECT {listed} FROM b",
        names,
    )
    few = names[:20]
    listed = ", ".join(few)
    sums = ", ".join(f"{name} + 1 AS {name}" for name in few)
    chain = ", ".join(f"s{n} AS (SELECT {sums} FROM {f's{n - 1}' if n else 't'})" for n in range(200 * scale))
    yield "a chain of CTEs", f"WITH {chain} SELECT {listed} FROM s{200 * scale - 1}", few
    joins = ", ".join(
        f"s{n + 1} AS (SELECT l.c0, l.c1 + r.c1 AS c1 FROM s{n} AS l JOIN s{n} AS r ON l.c0 = r.c0)"
        for n in range(20 * scale)
    )
    yield (
        "CTEs that join the last to itself",
        f"WITH s0 AS (SELECT c0, c1 FROM t), {joins} SELECT c0, c1 FROM s{20 * scale}",
        few,
    )
    yield (
        "UNION branches",
        " UNION ALL ".join(
            f"SELECT c0, c1, c2, c3, {n} AS n FROM t WHERE c4 = {n}" for n in range(500 * scale)
        ),
        few,
    )


def growth():
    print("Growth (targets: at most 4 times the parse, and about 10 times the cost at 10 times the size)")
    for small, large in zip(growth_inputs(1), growth_inputs(10), strict=True):
        times = []
        for _, sql, columns in (small, large):
            schema = {"t": dict.fromkeys(columns, "INT")}
            assert not analyze_sql(sql, "duckdb", schema).gaps
            times.append(
                best_of(
                    ROUNDS,
                    lambda sql=sql: sqlglot.parse(sql, read="duckdb"),
                    lambda sql=sql, schema=schema: analyze_sql(sql, "duckdb", schema).to_dict(),
                )
            )
        (parse, ours), (large_parse, large_ours) = times
        print(
            f"  {small[0]:34} {ours / parse:4.1f} times the parse; "
            f"at 10 times the size {large_ours / large_parse:4.1f}, "
            f"and {large_ours / ours:4.1f} times the cost "
            f"(the parse: {large_parse / parse:4.1f})"
        )


def peers(models, parsing):
    from benchmarks.sql_peers import dagster_dbt_lineage, sqlglot_lineage

    logging.disable(logging.WARNING)
    for name, peer in (
        ("sqlglot's fastest lineage", sqlglot_lineage),
        ("stock dagster-dbt", dagster_dbt_lineage),
    ):
        seconds, failed = peer(models)
        print(f"  {name:27} {seconds / parsing:6.2f} times the parse; it failed on {failed} models")


if __name__ == "__main__":
    if not PROJECTS.is_dir():
        sys.exit("This benchmark needs the dbt projects in ../shared/data/dbt.")
    loaded = list(load_models())
    parse_seconds = real_models(loaded)
    if "--no-peers" not in sys.argv:
        peers(loaded, parse_seconds)
    growth()
