"""The dataframe engine against `ast.parse` of the same code, and against an asset's number of rows."""

import ast
import time
from itertools import cycle, islice

import dagster as dg
import numpy as np
import pandas as pd

from benchmarks.bench_sql import best_of, cpu
from lineage_assets import with_lineage
from lineage_assets.frames.engine import Input, Request
from lineage_assets.frames.python.project import MemoryProject
from lineage_assets.model.names import DatasetRef
from lineage_assets.orchestration.python_assets import PythonTracer
from tests.frames.functions import analyze_function

LINES = 200
ROUNDS = 15
ORDERS = ["id", "customer", "price", "qty", "fee", "status", "region", "day", "note", "channel"]
STEPS = {
    "pandas": (
        'df["gross_{n}"] = df["price"] * df["qty"] + df["fee"].fillna(0)',
        'df = df[(df["gross_{n}"] > {n}) & (df["status"] != "void")]',
        'df["share_{n}"] = df["gross_{n}"] / df.groupby("region")["gross_{n}"].transform("sum")',
        'df.loc[df["note"].str.contains("gift"), "share_{n}"] = 0',
        'totals = df.groupby("customer", as_index=False).agg(spend_{n}=("gross_{n}", "sum"))',
        'df = df.merge(totals, on="customer", how="left")',
        'df["tier_{n}"] = np.where(df["spend_{n}"] > 100, "gold", df["channel"].str.lower())',
        'df = df.drop(columns=["gross_{n}", "spend_{n}"]).rename(columns={{"share_{n}": "part_{n}"}})',
    ),
    "polars": (
        'df = df.with_columns(gross_{n}=pl.col("price") * pl.col("qty") + pl.col("fee").fill_null(0))',
        'df = df.filter((pl.col("gross_{n}") > {n}) & (pl.col("status") != "void"))',
        'df = df.with_columns(share_{n}=pl.col("gross_{n}") / pl.col("gross_{n}").sum().over("region"))',
        'gift = pl.col("note").str.contains("gift")',
        'totals = df.group_by("customer").agg(pl.col("gross_{n}").sum().alias("spend_{n}"))',
        'df = df.join(totals, on="customer", how="left")',
        'df = df.with_columns(tier_{n}=pl.when(gift).then(pl.col("spend_{n}")).otherwise(0))',
        'df = df.drop("gross_{n}", "spend_{n}").rename({{"share_{n}": "part_{n}"}})',
    ),
}


def asset_of(library):
    """Every line is a step: there are no blank lines or comments."""
    steps = STEPS[library]
    head = ["import numpy as np, pandas as pd, polars as pl", "def asset(df):"]
    body = (f"    {step.format(n=n // len(steps))}" for n, step in enumerate(cycle(steps)))
    return "\n".join([*head, *islice(body, LINES - 3), "    return df"])


def analyze(code, library="pandas"):
    request = Request(MemoryProject({"asset.py": code}), "asset.py")
    given = {"df": Input(DatasetRef("orders"), ORDERS, library)}
    return analyze_function(request, "asset", given, DatasetRef("result"))[0]


def against_the_parse(library):
    code = asset_of(library)
    found = analyze(code, library)
    assert not found.gaps, found.gaps
    parse, ours = best_of(ROUNDS, lambda: ast.parse(code), lambda: analyze(code, library))
    print(
        f"{LINES} lines of {library}, {len(found.columns)} columns: ast.parse {parse * 1e3:.1f} ms, "
        f"lineage {ours * 1e3:.1f} ms with its own parse, ratio {ours / parse:.1f}"
    )


def totals(orders):
    orders = orders[orders["qty"] > 0]
    return orders.assign(gross=orders["price"] * orders["qty"]).set_index("id")


def materializing(rows):
    """The CPU time that tracing takes inside a real run."""
    frame = pd.DataFrame({name: np.arange(rows) + 1 for name in ("id", "price", "qty")})
    defs = dg.Definitions(
        [dg.asset(name="orders")(lambda: frame), dg.asset(totals)],
        resources={"io_manager": dg.mem_io_manager},
    )
    spent, originals = [], {name: getattr(PythonTracer, name) for name in ("events", "trace")}

    def timed(original):
        def method(tracer, given):
            start = time.process_time()
            result = original(tracer, given)
            spent.append(time.process_time() - start)
            return result

        return method

    for name, original in originals.items():
        setattr(PythonTracer, name, timed(original))
    try:
        job = with_lineage(defs).resolve_implicit_global_asset_job_def()
        job.execute_in_process(run_config={"loggers": {"console": {"config": {"log_level": "ERROR"}}}})
    finally:
        for name, original in originals.items():
            setattr(PythonTracer, name, original)
    return sum(spent[-2:])


def chained():
    def seconds(count):
        links = "".join(f"    df['c{n + 1}'] = df['c{n}'] + 1\n" for n in range(count))
        return cpu(lambda: analyze(f"def asset(df):\n    df['c0'] = df['qty']\n{links}    return df"))

    few, many = seconds(750), seconds(1500)
    print(f"chained columns: {few:.2f} s for 750, {many:.2f} s for 1,500, ratio {many / few:.1f}")


def refusals():
    for name, body in {
        "a syntax error": "return df[",
        "a loop of 10**12 rounds": "for n in range(10**12): df[f'c{n}'] = df['qty']\n    return df",
        "nested loops of 10**9 rounds": "for a in range(1000):\n        for b in range(1000):\n"
        "            for c in range(1000): df['qty'] = df['qty'] + c\n    return df",
    }.items():
        code = f"def asset(df):\n    {body}"
        kinds = sorted({gap.kind.value for gap in analyze(code).gaps})
        print(f"{name}: {kinds} in {cpu(lambda code=code: analyze(code)) * 1e3:.1f} ms")


if __name__ == "__main__":
    for library in STEPS:
        against_the_parse(library)
    few, many = (min(materializing(rows) for _ in range(3)) for rows in (10, 5_000_000))
    print(
        f"tracing an asset: {few * 1e3:.1f} ms at 10 rows, {many * 1e3:.1f} ms at 5,000,000, "
        f"ratio {many / few:.2f}"
    )
    chained()
    refusals()
