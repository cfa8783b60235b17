"""The same properties, on constructs that are written out rather than generated."""

from pathlib import Path

import pytest

from tests.sql.proof import properties as p

LINES = Path(__file__).with_name("rare_constructs.sql").read_text(encoding="utf-8").splitlines()[1:]


@pytest.mark.parametrize("sql", LINES)
def test_duckdb_agrees(sql):
    p.changes_are_explained(p.Case(sql))
    if "dest" not in sql:
        p.names_are_duckdbs(p.Case(sql))
