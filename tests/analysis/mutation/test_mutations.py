"""`check` against the truth: models are edited at random and rebuilt, and the data is compared.

LINEAGE_MUTATIONS sets how many edits are tried; `-s` shows the counts.
"""

import json
import os
import random
import re
import shutil
from collections import Counter
from itertools import cycle

import duckdb
import pytest

from lineage_assets.analysis.check import check
from lineage_assets.connectors.dbt import units
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.sync.harvest import harvest
from tests.analysis.mutation import edits
from tests.analysis.mutation.project import Warehouse, dbt, differs, make_project, read_table

COUNT = int(os.environ.get("LINEAGE_MUTATIONS", "132"))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = make_project(tmp_path_factory.mktemp("mutation") / "nursery")
    done = dbt(folder, "docs", "generate")
    assert done.returncode == 0, done.stdout
    return folder


@pytest.fixture
def remembering(monkeypatch):
    """Tracing a node is pure, and most nodes are the same in every trial."""
    read, known = units._read, {}

    def remembered(task, upstream):
        key = repr((task, upstream))
        if key not in known:
            known[key] = read(task, upstream)
        return known[key]

    monkeypatch.setattr(units, "_read", remembered)


def graph_with(warehouse, project, folder, key=None, sql=None):
    folder.mkdir(exist_ok=True)
    nodes = dict(warehouse.nodes)
    if key:
        nodes[key] = {**nodes[key], "compiled_code": sql}
    (folder / "manifest.json").write_text(json.dumps({**warehouse.manifest, "nodes": nodes, "macros": {}}))
    shutil.copy(project / "target" / "catalog.json", folder)
    return MemoryGraph.of(harvest(str(folder)).lineage)


def mutations(warehouse):
    """Distinct edits, of each kind in turn."""
    pick = random.Random(int(os.environ.get("LINEAGE_SEED", "1")))
    names = sorted({name for table in warehouse.tables.values() if table for name in table[0]})
    seen = set()
    for edit in cycle([*edits.HARMLESS, *edits.OTHERS]):
        for key in pick.sample(warehouse.models, len(warehouse.models)):
            code = warehouse.nodes[key]["compiled_code"]
            readers = (warehouse.nodes[child]["compiled_code"] for child in warehouse.after(key))
            starred = any(re.search(r"select (distinct )?\*|\.\*|natural|\(a, b\)", text) for text in readers)
            site = edits.Site(edits.sql(code), pick, pick.sample(names, len(names)), starred)
            try:
                sql = edit(site) or site.tree.sql("duckdb", pretty=True)
            except edits.Unsuited:
                continue
            if (key, sql) not in seen:
                seen.add((key, sql))
                yield edit, key, sql
                break


@pytest.mark.usefixtures("remembering")
def test_check_never_calls_a_harmful_edit_safe(project, tmp_path):
    warehouse = Warehouse(project)
    base = graph_with(warehouse, project, tmp_path / "base")
    counts, falsely_safe, alarms, false_breaks = Counter(), [], [], []
    for _, (edit, key, sql) in zip(range(COUNT), mutations(warehouse), strict=False):
        outcome = warehouse.outcome(key, sql)
        found = check(base, graph_with(warehouse, project, tmp_path / "head", key, sql))
        is_harmless = edit in edits.HARMLESS
        counts["harmless" if is_harmless else outcome, found.verdict.value] += 1
        story = f"{edit.__name__} of {key} {outcome}, {found.verdict}: {' '.join(sql.split())}"
        assert not is_harmless or outcome == "same", story
        if found.verdict == "safe" and outcome != "same":
            falsely_safe.append(story)
        if found.verdict != "safe" and is_harmless:
            alarms.append(story)
        if found.verdict == "breaks" and outcome != "failed":
            false_breaks.append(story)
    print(*sorted(counts.items()), "ALARMS", *alarms, "FALSE BREAKS", *false_breaks, sep="\n")
    totals = Counter()
    for (outcome, _), number in counts.items():
        totals[outcome] += number
    assert not falsely_safe, "\n".join(falsely_safe)
    assert len(alarms) <= totals["harmless"] / 10, "\n".join(alarms)
    assert min(totals["harmless"], totals["failed"], totals["changed"]) >= COUNT / 10


EDITED_FILES = [
    ("models/staging/stg_orders.sql", "select\n", "-- One row for each order.\nSELECT\n\n", "same", "safe"),
    ("models/staging/stg_refunds.sql", "    reason,", "    reason, 1 as extra,", "failed", "breaks"),
    ("models/intermediate/int_order_refunds.sql", "sum(amount)", "sum(amount) * 0.5", "changed", "changes"),
    ("seeds/delivery_zones.csv", "\nBS,", "\nBS,Greater ", "changed", "changes"),
]


def built_tables(project, *selection):
    if dbt(project, "build", "--full-refresh", "--exclude-resource-type", "test", *selection).returncode:
        return None
    with duckdb.connect(str(project / "nursery.duckdb")) as connection:
        listed = "select table_schema || '.' || table_name from information_schema.tables"
        names = [name for (name,) in connection.execute(listed).fetchall() if not name.startswith("snap")]
        return {name: read_table(connection, name) for name in names}


@pytest.fixture(scope="module")
def built(project, tmp_path_factory):
    folder = shutil.copytree(project, tmp_path_factory.mktemp("built") / "nursery")
    return folder, built_tables(folder)


@pytest.mark.integration
@pytest.mark.parametrize(("file", "old", "new", "outcome", "verdict"), EDITED_FILES)
def test_an_edited_file_through_real_dbt(project, built, tmp_path, lineage, file, old, new, outcome, verdict):
    """dbt rebuilds the edited node and all after it. A failed build leaves some uncompiled."""
    folder, before = built
    head = shutil.copytree(folder, tmp_path / "nursery")
    text = (head / file).read_text()
    assert old in text
    (head / file).write_text(text.replace(old, new, 1))

    tables = built_tables(head, "--select", f"{(head / file).stem}+")
    done = lineage(
        *("check", "--base", project / "target", "--head", head, "--format", "json"),
        *(["--compile"] if tables is None else []),
        env={"NURSERY_DUCKDB": str(head / "nursery.duckdb")},
    )

    changed = tables and any(differs(before[name], tables[name], False) for name in before)
    assert ("failed" if tables is None else "changed" if changed else "same") == outcome
    assert json.loads(done.stdout)["verdict"] == verdict, done.stdout + done.stderr
    assert done.returncode == (verdict == "breaks")
