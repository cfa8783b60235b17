"""What a dry run would send of 1,000 steps of which a tenth have gaps, beside sending every step.

    python -m benchmarks.bench_claude

It counts estimated tokens and requests, so the machine's load does not matter. The answers that fill the
cache come from the tests' mock on loopback.
"""

import os
import random
import sys
import tempfile
from pathlib import Path

from lineage_assets.claude.cost import estimate_tokens
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.store.database import open_store
from lineage_assets.store.history import standing_claims
from lineage_assets.sync.config import load_config
from lineage_assets.sync.extraction.known import Known
from lineage_assets.sync.extraction.outcome import planned
from lineage_assets.sync.extraction.packing import packed, pieces_of
from lineage_assets.sync.extraction.passages import Passage, Why
from lineage_assets.sync.extraction.prompt import prefix_for
from lineage_assets.sync.extraction.run import Scope, extract
from lineage_assets.sync.project import Project
from lineage_assets.sync.scan_config import scan_configured
from tests.claude.mock_api import KEY, MockClaude
from tests.sync.extraction.reader import answering

STEPS, EVERY, RAW = 1000, 10, 20
COLUMNS = [
    f"{thing}_{measure}"
    for thing in ("order", "stock", "route")
    for measure in ("count", "value", "age", "rank")
]
AIM = 0.15


def step(number: int, draw: random.Random) -> str:
    """A step with a gap is as long as any other."""
    left, right = (
        f"mart.step_{draw.randrange(number)}" if number > RAW else f"raw.feed_{draw.randrange(RAW)}"
        for _ in "ab"
    )
    values = ",\n".join(
        f"    CASE WHEN a.{draw.choice(COLUMNS)} > {draw.randrange(100)} THEN COALESCE(a.{name}, 0)\n"
        f"         ELSE ROUND(b.{draw.choice(COLUMNS)} * {draw.randrange(9)}, 2) END AS {name}"
        for name in COLUMNS
    )
    query = f"SELECT a.id,\n{values}\nINTO mart.step_{number}\nFROM {left} a JOIN {right} b ON b.id = a.id"
    body = f"EXEC('{query} WHERE ' + @filter)" if number % EVERY == 0 else query
    return f"CREATE PROCEDURE mart.load_{number} @filter varchar(200) AS\n{body};\n"


def write_estate(folder: Path) -> list[Path]:
    draw = random.Random(0)
    (folder / "etl").mkdir()
    columns = ", ".join(f"{name} int" for name in ("id", *COLUMNS))
    (folder / "etl/raw.sql").write_text(
        "".join(f"CREATE TABLE raw.feed_{n} ({columns});\n" for n in range(RAW))
    )
    files = [folder / f"etl/step_{number}.sql" for number in range(STEPS)]
    for number, file in enumerate(files):
        file.write_text(step(number, draw))
    return files


def main() -> None:
    with tempfile.TemporaryDirectory() as name, MockClaude() as mock:
        folder = Path(name)
        files = write_estate(folder)
        mock.respond = answering({})
        sources = "sources: [{name: etl, kind: sql, path: etl, dialect: tsql}]\n"
        (folder / "lineage.yaml").write_text(sources + mock.yaml(api_key="${BENCH_KEY}", batches="never"))
        os.environ["BENCH_KEY"] = KEY
        config = load_config(folder / "lineage.yaml")
        project, scope = Project(folder, config), Scope(["sql:etl"], is_full=True)
        with open_store(folder / "lineage.db", create=True) as store:
            scan_configured(store, config)
            plan = extract(store, project, scope, dry_run=True)
            with store.read() as connection:
                known = Known(MemoryGraph(standing_claims(connection)))
            extract(store, project, scope)
            unchanged = extract(store, project, scope).meter.requests
            files[500].write_text(files[500].read_text().replace("a.id,", "a.id + 1 AS id,"))
            scan_configured(store, config)
            changed = extract(store, project, scope).meter.requests
        texts, options = {file.name: file.read_text() for file in files}, mock.options()
    pieces = [
        one
        for place, text in texts.items()
        for one in pieces_of(Passage("", place, Why.SCRIPT, text), options)
    ]
    everything = list(planned(packed(pieces, known), prefix_for(pieces, known, ""), options))
    whole, bare = sum(one.tokens.sent for one in everything), sum(map(estimate_tokens, texts.values()))
    sent = plan.planned.sent
    print(f"every step:  {len(everything)} requests, {whole:,} tokens; the files alone are {bare:,}")
    print(f"the dry run: {len(plan.requests)} requests, {sent:,} tokens, of {plan.files} files")
    print(f"share: {sent / whole:.1%} (aim {AIM:.0%}); of the files alone, {sent / bare:.1%}")
    print(f"requests when nothing has changed: {unchanged}; after one file has: {changed} (aim 1)")
    if plan.files != STEPS // EVERY or sent > AIM * whole or unchanged or changed != 1:
        sys.exit("An aim was missed.")


if __name__ == "__main__":
    main()
