"""SQL past a limit costs little, and only its own statement. `bench_limits` tries the real sizes."""

import pytest

from lineage_assets import analyze_sql
from lineage_assets.sql import limits
from lineage_assets.sql.dialects import rules_for
from lineage_assets.sql.text import lexer, parsing

VALUES = "x + 1, " * 300


@pytest.fixture
def short_statements(monkeypatch):
    for module in (lexer, parsing):
        monkeypatch.setattr(module, "MAX_STATEMENT_CHARACTERS", 200)
    monkeypatch.setattr(lexer, "_OPENING_TOKENS", 20)


def test_the_tokens_of_a_statement_past_the_limit_are_not_kept(short_statements):
    text = f"SELECT {VALUES}y FROM a; SELECT 1"
    tokens = lexer.tokenize(text, rules_for("postgres"))
    assert [text[token.start : token.end] for token in tokens[-3:]] == [";", "SELECT", "1"]
    assert len(tokens) == 20 + 1 + 3
    assert text[tokens[20].start : tokens[20].end].endswith("y FROM a")


@pytest.mark.parametrize(
    "hidden",
    [
        "'; DROP TABLE z; '",
        r"E'\'; DROP TABLE z; '",
        "$q$; DROP TABLE z; $q$",
        '"; DROP TABLE z; "',
        "1 /* ; DROP TABLE z; */",
        "1 -- ; DROP TABLE z; \n",
    ],
)
def test_the_statements_around_one_past_the_limit_are_read(short_statements, hidden):
    lineage = analyze_sql(
        "CREATE TABLE z AS SELECT x FROM a;\n"
        f"CREATE TABLE b AS SELECT coalesce({VALUES}{hidden}) AS y FROM a;\n"
        "CREATE TABLE c AS SELECT x FROM z",
        "postgres",
    )
    found = {
        item.dataset.name: ([edge.source.dataset.name for edge in item.edges], {g.kind for g in item.gaps})
        for item in lineage.definitions
    }
    assert found == {"z": (["a"], set()), "b": ([], {"limit"}), "c": (["z"], set())}


def test_many_short_statements_without_semicolons_are_all_read_in_tsql(short_statements):
    lineage = analyze_sql("".join(f"INSERT INTO b{n} (x) SELECT x FROM a\n" for n in range(20)), "tsql")
    assert (len(lineage.definitions), lineage.gaps) == (20, ())


@pytest.mark.parametrize(("doubled", "gaps"), [("*, * FROM c#", set()), ("* FROM c# l, c# r", {"limit"})])
def test_columns_that_a_star_copies_count_for_more_than_those_that_it_passes_on(monkeypatch, doubled, gaps):
    monkeypatch.setattr(limits, "MAX_WORK", 2000)
    levels = "".join(f", c{n + 1} AS (SELECT {doubled.replace('#', str(n))})" for n in range(9))
    lineage = analyze_sql(f"WITH c0 AS (SELECT x FROM a){levels} SELECT count(*) AS n FROM c9")
    assert {gap.kind for gap in lineage.gaps} == gaps
