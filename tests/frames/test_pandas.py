import pandas as pd
import pytest

from tests.frames import cases

CASES = [*cases.load("pandas*.yaml", "pandas"), *cases.load("python*.yaml", "pandas")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_lineage(case):
    cases.check(case)


@pytest.mark.parametrize("case", [case for case in CASES if case.runs], ids=lambda case: case.name)
def test_pandas_gives_the_columns_that_the_case_expects(case):
    result = cases.run(case, pd.DataFrame)
    assert [*filter(None, result.index.names), *map(str, result.columns)] == list(case.columns)
