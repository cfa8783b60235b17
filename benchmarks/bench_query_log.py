"""A scan of a log of 100,000 queries with 1,000 shapes, beside parsing each of its queries.

    python -m benchmarks.bench_query_log

It needs Linux. The scan runs in a new process, into a new store, so that its peak memory is its own.
Its time is the CPU time of that process and its workers, after the imports. The two baselines are
timed on every 20th query and scaled up. The sides take turns, and each figure is the median.
"""

import csv
import json
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import sqlglot

from benchmarks.bench_scan import cpu_time, timed
from lineage_assets.sql import SqlContext, analyze
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.scan_config import scan_configured

QUERIES, SHAPES, SAMPLED, ROUNDS = 100_000, 1_000, 20, 3
CONFIG = "sources: [{name: log, kind: query_log, path: log.csv, dialect: snowflake}]"
FORMS = (
    """insert into mart.sales_{n} (customer_id, region, revenue, orders)
    select o.customer_id, c.region, sum(o.amount * {rate}), count(distinct o.id)
    from raw.orders_{n} o join raw.customers c on c.id = o.customer_id
    where o.placed_at >= '{day}' and o.status in ({codes}) group by 1, 2""",
    """merge into mart.stock_{n} t using (
      select sku, max(seen_at) as seen_at, sum(case when kind = '{word}' then qty else -qty end) as qty
      from raw.moves_{n} where batch = {id} group by sku) s on t.sku = s.sku
    when matched then update set qty = t.qty + s.qty, seen_at = s.seen_at
    when not matched then insert (sku, qty, seen_at) values (s.sku, s.qty, s.seen_at)""",
    """create or replace table mart.latest_{n} as
    with ranked as (
      select e.user_id, e.page, e.at, row_number() over (partition by e.user_id order by e.at desc) as place
      from raw.events_{n} e where e.at > '{day}' and e.page <> '{word}')
    select r.user_id, coalesce(r.page, '{word}') as page, u.country
    from ranked r left join raw.users u on u.id = r.user_id where r.place = 1""",
    """/* dashboard request {id} */ select date_trunc('week', v.day) as week,
      v.channel, avg(v.spend / {rate}) as spend
    from mart.visits_{n} v where v.day between '{day}' and current_date and v.campaign in ({codes})
    group by 1, 2 having count(*) > {id} order by 1 limit 500""",
)


def queries() -> Iterator[str]:
    """No two are the same text."""
    chance = random.Random(1)
    for number in range(QUERIES):
        shape = number if number < SHAPES else chance.randrange(SHAPES)
        yield FORMS[shape % len(FORMS)].format(
            n=shape,
            id=number,
            rate=f"1.{number}",
            day=f"2025-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
            word=f"w{number}",
            codes=", ".join(str(chance.randrange(999)) for _ in range(chance.randint(1, 4))),
        )


def write_log(folder: Path) -> list[str]:
    start, sample = datetime(2025, 1, 1, tzinfo=UTC), []
    with (folder / "log.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["QUERY_TEXT", "START_TIME", "SESSION_ID", "DATABASE_NAME", "EXECUTION_STATUS"])
        for number, sql in enumerate(queries()):
            writer.writerow([sql, start + timedelta(seconds=number), number // 10, "DW", "SUCCESS"])
            sample += [sql] * (number % SAMPLED == 0)
    (folder / "lineage.yaml").write_text(CONFIG)
    return sample


def scan(folder: Path) -> None:
    config = load_config(folder / "lineage.yaml")
    with tempfile.TemporaryDirectory() as scratch, open_store(Path(scratch, "s.db"), create=True) as store:
        seconds, (result,) = timed(cpu_time, lambda: scan_configured(store, config))
    assert (result.error, result.warnings, len(result.parsed)) == (None, (), SHAPES), result
    peak = sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    print(json.dumps([seconds, peak / 1024]))


def main() -> None:
    context = SqlContext("snowflake", search_path=("DW", "PUBLIC"))
    rounds = []
    with tempfile.TemporaryDirectory() as folder:
        sample = write_log(Path(folder))
        size = Path(folder, "log.csv").stat().st_size / 2**20
        for _ in range(ROUNDS):
            command = [sys.executable, "-m", "benchmarks.bench_query_log", folder]
            scanned, peak = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            traced, _ = timed(cpu_time, lambda: sum(len(analyze(q, context).definitions) for q in sample))
            parsed, _ = timed(cpu_time, lambda: sum(len(sqlglot.parse(q, "snowflake")) for q in sample))
            rounds.append((scanned, peak, traced * SAMPLED, parsed * SAMPLED))
    scanned, peak, traced, parsed = map(statistics.median, zip(*rounds, strict=True))
    print(f"{QUERIES:,} queries, {SHAPES:,} shapes, {size:.0f} MB of CSV")
    print(f"scan and store          {scanned:6.1f} s, {peak:.0f} MB at most")
    print(f"lineage of each query   {traced:6.1f} s, {traced / scanned:.1f} times the scan")
    print(f"sqlglot.parse of each   {parsed:6.1f} s, {parsed / scanned:.1f} times the scan")


if __name__ == "__main__":
    scan(Path(sys.argv[1])) if sys.argv[1:] else main()
