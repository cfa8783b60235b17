"""The same properties, on constructs that are written out rather than generated."""

import re
from pathlib import Path

import pytest

from tests.sql.proof import properties as p


def lines_of(name):
    return Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()[1:]


@pytest.mark.parametrize("sql", lines_of("rare_constructs.sql"), ids=str)
def test_duckdb_agrees(sql):
    p.changes_are_explained(p.Case(sql))
    if "dest" not in sql:
        p.names_are_duckdbs(p.Case(sql))


@pytest.mark.parametrize("line", lines_of("rare_mutations.sql"), ids=str)
def test_a_mutation_changes_a_fingerprint(line):
    old, new = (re.sub(r"«(.*?)\|(.*?)»", side, line) for side in (r"\1", r"\2"))
    cases = (p.Case(old, seed) for seed in range(4))
    telling = next(case for case in cases if case.database.run(old) != case.database.run(new))
    p.fingerprints_notice_changes(telling, mutants=[new])
