"""Runs generated pipelines, changes one input column at a time, and holds what changed against the lineage.

For more seeds than the tests take: `python -m tests.frames.test_generated FIRST LAST`.
"""

import random
import sys
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from lineage_assets.frames.engine import Input, Request
from lineage_assets.frames.python.project import MemoryProject
from lineage_assets.model.names import DatasetRef
from tests.frames.functions import analyze_function
from tests.frames.judge import changed, may_change, unexplained
from tests.frames.pipelines import STEPS, generate, rows_of

TWO_SELECTORS = 463
"""A Polars pipeline that picks columns of unknown type twice, by different types."""


@cache
def tried(engine, seed):
    """The pipeline, its output, and its output after a change to each input column."""
    pipeline, rng, after = generate(engine, seed), random.Random(seed), {}
    for name, rows in pipeline.tables.items():
        for column in rows[0]:
            result = pipeline.run(pipeline.tables | {name: changed(rows, column, rng)})
            if result is not None:
                after[name, column] = rows_of(result)
    return pipeline, rows_of(pipeline.run()), after


def lineage_of(pipeline, real, with_schemas=True):
    """As at a materialization, or as in a scan that knows no schema."""
    make = {str: "String", float: "Float64", int: "Int64"}
    arguments = {
        name: Input(
            DatasetRef(name),
            {c: make[type(next(r[c] for r in rows if r[c] is not None))] for c in rows[0]}
            if with_schemas
            else None,
            pipeline.engine,
        )
        for name, rows in pipeline.tables.items()
    }
    target = DatasetRef("result")
    request = Request(MemoryProject({"job.py": pipeline.code}), "job.py", real_columns={target: real})
    return analyze_function(request, "pipeline", arguments, target)[0]


def judged(engine, seeds, spoil=lambda definition: definition, with_schemas=True):
    faults, counts = [], Counter()
    for seed in seeds:
        pipeline, before, after = tried(engine, seed)
        found = spoil(lineage_of(pipeline, list(before[0]), with_schemas))
        doubted = {gap.column for gap in found.gaps}
        counts["columns"] += len(found.columns)
        counts["with a gap"] += sum(None in doubted or column.name in doubted for column in found.columns)
        problems = [f"the engine failed: {gap.message}" for gap in found.gaps if gap.kind == "unsupported"]
        for (name, column), rows in after.items():
            counts["changes"] += 1
            counts["held column by column"] += may_change(found, name, column) is not None
            problems += unexplained(found, name, column, before, rows, ordered=True)
        if problems:
            faults.append("\n  ".join([f"{engine} seed {seed}: {problems[:3]}", *pipeline.steps]))
    return faults, counts


def seeds_of(engine):
    return range(len(STEPS[engine]))


@pytest.mark.parametrize("engine", STEPS)
def test_every_change_is_explained_and_few_by_a_gap(engine):
    faults, counts = judged(engine, seeds_of(engine))
    assert not faults, "\n".join(faults)
    assert counts["with a gap"] < 0.15 * counts["columns"]
    assert counts["held column by column"] > 0.7 * counts["changes"]


@pytest.mark.parametrize("engine", STEPS)
def test_every_change_is_explained_without_the_inputs_schemas(engine):
    faults, _ = judged(engine, [*seeds_of(engine), TWO_SELECTORS], with_schemas=False)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("engine", STEPS)
@pytest.mark.parametrize("lost", ["TRANSFORMATION", "AGGREGATION", "CONDITIONAL", "WINDOW", "FILTER", "JOIN"])
def test_lineage_that_lacks_one_kind_of_edge_is_caught(engine, lost):
    def spoil(definition):
        return replace(definition, edges=tuple(edge for edge in definition.edges if edge.subtype != lost))

    assert any(judged(engine, [seed], spoil)[0] for seed in seeds_of(engine))


if __name__ == "__main__":
    for engine in STEPS:
        for with_schemas in (True, False):
            faults, counts = judged(engine, range(*map(int, sys.argv[1:3])), with_schemas=with_schemas)
            print(*faults, f"{engine}, {with_schemas=}: {len(faults)} faults, {dict(counts)}", sep="\n")
