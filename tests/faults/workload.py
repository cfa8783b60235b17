"""The assets of the fault run. Each round gives each asset other SQL, whose lineage is known in advance."""

import json
import os
import time
from random import Random

import dagster as dg

from lineage_assets import attach_sql, with_lineage

JOB, STEPS = "build", ("east", "west")
SCHEMA = {
    f"raw.source_{n}": dict.fromkeys(["id", *(f"c{each}" for each in range(20))], "INT") for n in range(9)
}
_SHAPES = {"{a}": "IDENTITY", "{a} + {b}": "TRANSFORMATION", "sum({a} * {b})": "AGGREGATION"}


def query(asset, round_):
    """Its SQL, and its direct edges as (column, source table, source column, subtype)."""
    pick = Random(f"{asset} {round_}")
    tables = dict(zip("ab", pick.sample(sorted(SCHEMA), 2), strict=True))
    items, keys, edges = ["a.id"], ["a.id"], {("id", tables["a"], "id", "IDENTITY")}
    for number in range(pick.randint(3, 12)):
        shape, columns = pick.choice(list(_SHAPES)), {side: f"c{pick.randrange(20)}" for side in "ab"}
        text = shape.format(**{side: f"{side}.{column}" for side, column in columns.items()})
        items.append(f"{text} AS v{number}")
        keys += [] if "sum" in shape else [text]
        edges |= {(f"v{number}", tables[s], columns[s], _SHAPES[shape]) for s in "ab" if f"{{{s}}}" in shape}
    return (
        f"CREATE TABLE mart.{asset} AS SELECT {', '.join(items)} FROM {tables['a']} AS a "
        f"JOIN {tables['b']} AS b ON a.id = b.id GROUP BY {', '.join(keys)}"
    ), edges


def definitions(width, gate=None, executor=None, store=None):
    """`width` assets in each step. With a `gate` folder, the steps keep to the pace that is set there."""
    job = dg.define_asset_job(JOB, tags={"dagster/max_retries": "0"})

    @dg.sensor(job=job, minimum_interval_seconds=1, default_status=dg.DefaultSensorStatus.RUNNING)
    def launcher():
        orders = read(gate / "orders")
        if orders.get("round") is not None:
            tags = {name: str(orders[name]) for name in ("attempt", "round")}
            yield dg.RunRequest(run_key=tags["attempt"], tags=tags)

    steps = [_step(name, width, gate) for name in STEPS]
    return with_lineage(dg.Definitions(steps, jobs=[job], sensors=[launcher], executor=executor), store=store)


def _step(name, width, gate):
    assets = [f"{name}_{number}" for number in range(width)]

    @dg.multi_asset(name=name, specs=[dg.AssetSpec(asset) for asset in assets])
    def step(context):
        tags = context.run.tags
        for done, asset in enumerate(assets):
            if gate:
                _wait_at(gate, name, int(tags["attempt"]), done)
            attach_sql(query(asset, tags["round"])[0], dialect="postgres", schema=SCHEMA, asset_key=asset)
            yield dg.MaterializeResult(asset_key=asset)

    return step


def _wait_at(gate, step, attempt, done):
    while (orders := read(gate / "orders"))["attempt"] == attempt:
        if read(gate / step) != (progress := {"attempt": attempt, "done": done, "group": os.getpgrp()}):
            write(gate / step, progress)
        if done < orders["allowed"]:
            return
        time.sleep(0.2)
    raise RuntimeError("This run has been given up.")


def read(file):
    return json.loads(file.read_text()) if file.exists() else {}


def write(file, content):
    draft = file.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(content))
    draft.replace(file)
