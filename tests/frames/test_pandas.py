import pandas as pd
import pytest

from tests.frames import cases, judge

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")

CASES = [*cases.load("*pandas.yaml", "pandas"), *cases.load("python*.yaml", "pandas")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_lineage(case):
    cases.check(case)


@pytest.mark.parametrize("case", [case for case in CASES if case.runs], ids=lambda case: case.name)
def test_pandas_gives_the_columns_that_the_case_expects(case):
    result = cases.run(case, pd.DataFrame)
    assert [*filter(None, result.index.names), *map(str, result.columns)] == list(case.columns)


@pytest.mark.parametrize("case", [c for c in CASES if c.runs and not c.rows], ids=lambda case: case.name)
def test_no_change_of_an_input_column_goes_unexplained(case):
    def rows(tables):
        result = cases.run(case, pd.DataFrame, tables)
        return result.reset_index(drop=not any(result.index.names)).to_dict("records")

    found, before = cases.analyzed(case), rows(case.tables)
    for name in case.arguments:
        for column, values in case.tables[name].items():
            after = rows({**case.tables, name: {**case.tables[name], column: [*values[1:], values[0]]}})
            assert judge.unexplained(found, name, column, before, after) == []
