import pytest

from lineage_assets.connectors.git.codeowners import CodeOwners


@pytest.mark.parametrize(
    ("pattern", "owned", "not_owned"),
    [
        ("*", ["a.sql", "x/y/a.sql"], []),
        ("*.sql", ["a.sql", "x/y/a.sql"], ["a.SQL", "a.sqlx"]),
        ("etl/", ["etl/a.sql", "x/etl/y/a.sql"], ["etl", "xetl/a.sql"]),
        ("/etl/", ["etl/a.sql", "etl/y/a.sql"], ["x/etl/a.sql"]),
        ("etl/*", ["etl/a.sql"], ["etl/y/a.sql", "x/etl/a.sql"]),
        ("etl/daily", ["etl/daily", "etl/daily/a.sql"], ["x/etl/daily/a.sql"]),
        ("**/marts", ["marts/a.sql", "x/y/marts/z/a.sql"], ["x/marts.sql"]),
        ("/etl/**/a?.sql", ["etl/a1.sql", "etl/x/y/a2.sql"], ["etl/a.sql"]),
        (r"/old\ jobs/", ["old jobs/a.sql"], ["old/a.sql"]),
        ("/[x]/", ["[x]/a.sql"], ["x/a.sql"]),
    ],
)
def test_patterns(pattern, owned, not_owned):
    rules = CodeOwners(f"{pattern} @team")
    assert [path for path in (*owned, *not_owned) if rules.owners(path)] == owned


def test_the_last_rule_wins_and_one_with_no_owner_clears():
    rules = CodeOwners("# all\n* @all\n/etl/ @acme/etl ops@example.com # @not\n/etl/free/\n")
    assert rules.owners("a.sql") == ("@all",)
    assert rules.owners("etl/a.sql") == ("@acme/etl", "ops@example.com")
    assert rules.owners("etl/free/a.sql") == ()


def test_sections_add_up_with_their_defaults_and_exclusions():
    rules = CodeOwners("* @all\n^[Data base][2] @dba\n*.sql\n/marts/ @bi\n!/scratch/\n")
    assert rules.owners("a.sql") == ("@all", "@dba")
    assert rules.owners("marts/a.sql") == ("@all", "@bi")
    assert rules.owners("scratch/a.sql") == ("@all",)
