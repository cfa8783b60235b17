"""The statement splitter and the procedure reader, on damaged scripts and token soup."""

from random import Random

import pytest
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st

from lineage_assets.model.definition import Definition, Gap, GapKind
from lineage_assets.model.lineage import Lineage
from lineage_assets.sql import analyze_sql
from tests.sql.proof.effort import examples, seeds
from tests.sql.proof.procedures import (
    MARKER,
    SCRIPTS,
    around,
    bad_statement,
    damaged_script,
    marker_is_accounted_for,
    marker_is_traced,
    places,
)

dialects = st.sampled_from(sorted(SCRIPTS))


def check_nothing_is_lost(sql, dialect, analyze=analyze_sql):
    lineage = analyze(sql, dialect)
    lineage.to_dict()
    assert not [gap.message for gap in lineage.gaps if "engine failed" in gap.message], "the engine failed"
    assert marker_is_accounted_for(sql, dialect, lineage), "dropped silently"


@pytest.mark.parametrize("dialect", SCRIPTS)
def test_a_write_is_found_at_every_place_of_a_sound_script(dialect):
    sql = SCRIPTS[dialect].replace("@@FETCH", "\0")
    for place in range(places(dialect)):
        sql = sql.replace("@@", f"\nINSERT INTO marker_{place} (m) SELECT m FROM marker_in;\n", 1)
    lineage = analyze_sql(sql.replace("\0", "@@FETCH"), dialect)
    assert not lineage.gaps
    written = {d.dataset.name.split(".")[-1] for d in lineage.definitions if d.dataset and d.edges}
    assert written >= {f"marker_{place}" for place in range(places(dialect))}


@settings(examples(300), phases=[Phase.generate])
@given(dialects, seeds)
def test_damage_loses_no_statement_silently(dialect, seed):
    sql = damaged_script(dialect, Random(seed))
    note(sql)
    check_nothing_is_lost(sql, dialect)


@settings(examples(80), phases=[Phase.generate])
@given(dialects, seeds)
def test_a_bad_statement_costs_only_itself(dialect, seed):
    random = Random(seed)
    before, after = around(dialect, random.randrange(places(dialect)))
    sql = "\n".join([before, bad_statement(random), MARKER, bad_statement(random), after])
    note(sql)
    assert marker_is_traced(analyze_sql(sql, dialect))


@pytest.mark.parametrize(
    ("dialect", "before", "after"),
    [
        ("tsql", "REPLACE PROCEDURE", ""),
        ("bigquery", "CREATE PROCEDURE", ""),
        ("oracle", "CREATE PACKAGE", ""),
        ("snowflake", "REPLACE PROCEDURE$$", ""),
        ("postgres", "CREATE TRIGGER", ""),
        ("tsql", "CREATE TRIGGER ON", ""),
        ("oracle", "DECLARE", ""),
        ("tsql", "CREATE PROCEDURE p AS", "CASE"),
        ("databricks", "DECLARE owed INT64 DEFAULT (SELECT sum(total) FROM ``)", ""),
        ("redshift", "CREATE PROCEDURE p AS DECLARE", ""),
        ("tsql", "CREATE PROCEDURE p AS BEGIN DECLARE /*", ""),
        ("postgres", "END$$", "$$"),
        ("oracle", "CREATE PACKAGE billing AS", ""),
        ("databricks", "CREATE FUNCTION", ""),
        ("teradata", "REPLACE PROCEDURE settle(", ""),
        ("databricks", "FOR ;PREPARE FROM", ""),
        ("databricks", "DECLARE", ""),
        ("", "USE", ""),
        ("postgres", "$$", "$$BEGIN CALL"),
    ],
)
def test_damage_that_once_lost_a_statement(dialect, before, after):
    check_nothing_is_lost(f"{before}\n;\n{MARKER}\n{after}", dialect)


@pytest.mark.parametrize(("dialect", "before"), [("postgres", "END"), ("snowflake", "SET"), ("", "USE db")])
def test_a_forgotten_semicolon_loses_no_statement_silently(dialect, before):
    check_nothing_is_lost(f"{before}\n{MARKER}", dialect)


@pytest.mark.parametrize(
    ("gap", "complaint"),
    [
        (None, "silently"),
        (Gap(GapKind.UNPARSED, "a later statement", line=2), "silently"),
        (Gap(GapKind.UNKNOWN_SCHEMA, "about something else", line=1), "silently"),
        (Gap(GapKind.UNSUPPORTED, "The SQL engine failed on this code", line=1), "failed"),
    ],
)
def test_a_lost_statement_is_caught(gap, complaint):
    answer = Lineage((Definition(None, gaps=(gap,) if gap else ()),))
    with pytest.raises(AssertionError, match=complaint):
        check_nothing_is_lost(MARKER, "postgres", lambda *_: answer)
