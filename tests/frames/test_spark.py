import pytest

from tests.frames import cases

CASES = cases.load("*spark.yaml", "spark")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case):
    cases.check(case)
