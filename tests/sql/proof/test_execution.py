"""Generated queries and scripts, with DuckDB as the judge. `pytest -s` prints what was compared."""

from collections import Counter
from functools import partial

import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from tests.sql.proof import properties
from tests.sql.proof.database import RefusedError
from tests.sql.proof.effort import examples, seeds

MAKERS = {
    "queries": properties.query_case,
    "injective": partial(properties.query_case, injective=True),
    "scripts": properties.script_case,
}


@pytest.mark.parametrize(
    ("name", "kind", "count"),
    [
        ("changes_are_explained", "queries", 100),
        ("changes_are_explained", "scripts", 40),
        ("edges_are_real", "injective", 60),
        ("names_are_duckdbs", "queries", 100),
        ("drops_are_foreseen", "queries", 40),
        ("no_schema_is_honest", "queries", 100),
        ("no_schema_is_honest", "scripts", 30),
        ("form_does_not_matter", "queries", 60),
        ("form_does_not_matter", "scripts", 25),
        ("fingerprints_notice_changes", "queries", 50),
        ("fingerprints_notice_changes", "scripts", 20),
    ],
)
def test_property(name, kind, count):
    tally = Counter()

    # A smaller seed is not a simpler case, so there is nothing to shrink.
    @settings(examples(count), phases=[Phase.generate])
    @given(seeds, st.sampled_from([4, 2, 6, 3, 9, 14]))
    def run(seed, size):
        case = MAKERS[kind](seed, size)
        note(case.sql)
        try:
            tally["comparisons"] += getattr(properties, name)(case)
            tally["cases"] += 1
        except RefusedError:
            tally["refused by DuckDB"] += 1

    run()
    print(f"\n{name}, {kind}: {dict(tally)}")
    assert tally["refused by DuckDB"] <= tally["cases"] / 4, "the generator writes too much invalid SQL"
    assert tally["comparisons"] >= tally["cases"], "the property is close to empty"
