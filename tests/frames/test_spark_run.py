"""PySpark's cases on a local Spark: change one input column at a time, and see what changes."""

import random
from dataclasses import replace

import pytest

from lineage_assets.frames.spark.signatures import SIGNATURES
from tests.frames import cases
from tests.frames.judge import changed, may_change, unexplained
from tests.frames.spark import run_on_spark

pytestmark = pytest.mark.integration

CASES = [case for case in cases.load("*spark.yaml", "spark") if case.runs]


def changes_to(case):
    """A column that is said to shape the rows explains any change, so running it could show nothing."""
    found = cases.analyzed(case)
    columns = [(table, column) for table in case.arguments for column in case.tables[table]]
    return [pair for pair in columns if may_change(found, *pair) is not None]


def has_value_to_change(case):
    return any(may_change(cases.analyzed(case), *pair) for pair in changes_to(case))


def runs_of(case):
    rng, tables = random.Random(case.name), {}
    for name in case.arguments:
        columns = case.tables[name]
        tables[name] = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [
        tables,
        *({**tables, name: changed(tables[name], column, rng)} for name, column in changes_to(case)),
    ]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    jobs = [{"text": case.text, "runs": runs_of(case)} for case in CASES]
    return run_on_spark(jobs, list(SIGNATURES), tmp_path_factory.mktemp("spark"))


def faults(spark, case, definition):
    before, *others = spark["results"][CASES.index(case)]
    return [
        fault
        for (table, column), after in zip(changes_to(case), others, strict=True)
        for fault in unexplained(definition, table, column, before["rows"], after["rows"])
    ]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_a_real_run_has_these_columns_and_no_unexplained_change(spark, case):
    before = spark["results"][CASES.index(case)][0]
    assert before["columns"] == list(case.columns)
    assert before["rows"]
    assert not faults(spark, case, cases.analyzed(case))


@pytest.mark.parametrize(
    "case", [case for case in CASES if has_value_to_change(case)], ids=lambda case: case.name
)
def test_missing_edges_are_noticed(spark, case):
    assert faults(spark, case, replace(cases.analyzed(case), edges=()))


def test_a_string_is_a_column_wherever_spark_takes_it_for_one(spark):
    calls = {name: call for name, call in spark["calls"].items() if call}
    listing = "".join(f"        F.{name}(*{call['args']}).alias('{name}'),\n" for name, call in calls.items())
    code = f"def asset(t):\n    return t.select(\n{listing}    )\n"
    tables = {"t": {f"c{n}": [] for n in range(10)}}
    found = cases.analyzed(cases.Case("functions", "spark", tables, CASES[0].header, code, {}))
    ours = {name: {edge.source.column for edge in found.edges if edge.column == name} for name in calls}
    assert len(calls) > 300
    assert {
        name: (ours[name], call) for name, call in calls.items() if ours[name] != set(call["columns"])
    } == {}
