import random

import polars as pl
import pytest

from tests.frames import cases
from tests.frames.judge import changed, unexplained

CASES = cases.load("*polars.yaml", "polars")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    cases.check(case)


@pytest.mark.parametrize("case", [case for case in CASES if case.runs], ids=lambda case: case.name)
def test_a_real_run_has_these_columns_and_no_unexplained_change(case):
    found, rng = cases.analyzed(case), random.Random(case.name)
    before = cases.run(case, pl.DataFrame)
    assert before.columns == list(case.columns)
    assert before.height
    for table in case.arguments:
        rows = pl.DataFrame(case.tables[table]).to_dicts()
        for column in case.tables[table]:
            after = cases.run(case, pl.DataFrame, {**case.tables, table: changed(rows, column, rng)})
            if after.columns == before.columns or not case.real:  # The data names a pivot's columns.
                assert not unexplained(found, table, column, before.to_dicts(), after.to_dicts())
