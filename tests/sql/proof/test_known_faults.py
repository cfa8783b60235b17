"""The least form of each fault that the generated cases have found."""

import pytest

from tests.sql.proof import properties as p

RECURSION = (
    "WITH RECURSIVE w1 AS (SELECT id AS k1, d AS k2, id AS k3, 0 AS k4 FROM t2 "
    "UNION ALL SELECT k2, k3, k1, k4 + 1 FROM w1 WHERE k4 < 2) SELECT k3 FROM w1"
)
TYPED = "CREATE TEMP TABLE w1 (a BIGINT); INSERT INTO w1 SELECT a FROM t1; INSERT INTO dest (x) FROM w1"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM (PIVOT t1 ON a IN (1 AS k2, 2 AS k3) USING max(b))",
        "SELECT k2 FROM t3 JOIN (SELECT a, b FROM t1) UNPIVOT (k2 FOR k1 IN (a, b)) AS r1 ON e = k2",
        "INSERT INTO dest (FROM t1 SELECT a, b, c) UNION ALL SELECT id, b, d FROM t2",
        "SELECT (b).abs() AS k1, (s.f).abs() AS k2 FROM t2",
        "SELECT e FROM t1 AS r1 JOIN (t2 JOIN t3 ON b <> 1) ON true",
        "SELECT e FROM t3 JOIN ((VALUES (1, 2)) AS r2(k3, k4) JOIN t1 ON r2.k4 = t1.a) ON true",
        "SELECT d, c FROM t2 JOIN (UNNEST([1]) AS r1(k2) CROSS JOIN t1) ON true",
        "SELECT r1.* FROM t3 CROSS JOIN (SELECT b, c FROM t1) PIVOT (max(c) FOR b IN (1 AS k1)) AS r1",
        "WITH w1(k1, k2) AS (SELECT a FROM t1) FROM w1",
        "SELECT k1 FROM t1 JOIN (t2 JOIN (VALUES (id)) AS r1(k1) ON true) ON true",
        "SELECT max(s).g AS k1 FROM t2",
        "SELECT nullif({'f': 1, 'g': a}, {'f': 1, 'g': b}).f AS k1 FROM t1",
        "SELECT a_1 FROM (SELECT * FROM t1, t3)",
        "SELECT * RENAME (absent AS k1) FROM t1",
        "UNPIVOT t1 ON (a, b) AS p, (c, id) AS q INTO NAME k1 VALUES k2, k3",
    ],
)
def test_with_a_schema(sql):
    for check in (p.changes_are_explained, p.names_are_duckdbs):
        check(p.Case(sql))


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TEMP TABLE w2 AS FROM t1; CREATE TEMP VIEW w1 AS SELECT a FROM w2; UPDATE w2 SET a = c",
        "CREATE TEMP TABLE w1 (p INT PRIMARY KEY, a INT); "
        "INSERT OR IGNORE INTO w1 SELECT coalesce(b, 0), 1 FROM t1",
        "CREATE TEMP TABLE w1 (p INT, a AS (p * 2)); INSERT INTO w1 SELECT b FROM t1",
        "CREATE TEMP TABLE w1 AS FROM t1; ALTER TABLE w1 DROP a; ALTER TABLE w1 RENAME b TO a",
    ],
)
def test_through_a_temporary_table(sql):
    for seed in range(2):
        p.changes_are_explained(p.Case(f"{sql}; INSERT INTO dest (x) SELECT a FROM w1", seed))


@pytest.mark.parametrize(
    "sql",
    [
        "WITH w1(k4, k5, k6) AS (SELECT *, s AS k3 FROM t2) SELECT k6 FROM w1",
        "SELECT k9 FROM (SELECT * FROM t3 CROSS JOIN UNNEST(l) AS r4(k5)) AS r2(k7, k8, k9)",
        "WITH w1(k1, k2, k3) AS (SELECT COLUMNS('^(b|c)$'), a, id FROM t1) SELECT k2 FROM w1",
        "SELECT unnest(s) FROM t2",
        "SELECT * FROM (SELECT *, id AS k4 FROM t1) AS r1(k5, k6, k7, k8, k9)",
        "SELECT c % 2 AS a, min(b) AS k1 FROM t1 GROUP BY c % 2, a",
        "SELECT d FROM (SELECT * FROM t3 CROSS JOIN (SELECT b AS d FROM t1) AS r1) AS r2(k1)",
        "SELECT k5 FROM (SELECT *, b AS k5 FROM t1) AS r1(k6, k7)",
        "INSERT INTO dest SELECT e AS k1, (SELECT max(b) FROM t1) AS k2, id AS k3 FROM t3",
        "SELECT id, d AS b FROM t2 QUALIFY rank() OVER (ORDER BY b) <= 2",
        "SELECT r1.id, r1.e FROM t3 AS r1 EXCEPT ALL SELECT l[1] AS a, a AS k9 FROM t3 AS r2",
        "SELECT a + 1 AS e, e + 1 AS k1 FROM t3",
        "SELECT r1.id, d FROM t1 r1 NATURAL JOIN (SELECT b, d FROM t2) r2",
        "SELECT (SELECT sum(d) FROM t2 WHERE d >= a) AS k1 FROM t1",
    ],
)
def test_without_a_schema(sql):
    p.no_schema_is_honest(p.Case(sql))


@pytest.mark.parametrize(
    ("sql", "old", "new"),
    [
        ("SELECT a FROM t1 GROUP BY a", "GROUP BY", "GROUP /* x */ BY"),
        ("SELECT rank() OVER (ORDER BY a) AS k1 FROM t1", "ORDER BY", "ORDER -- x\nBY"),
        ("SELECT k1 FROM range(4 % 3) AS r1(k1)", "4", "4 /* x */"),
        ("PIVOT t1 ON a IN (1 AS k2) USING max(b)", "k2", "K2"),
        ("MERGE INTO dest USING t1 ON x = id WHEN MATCHED THEN DELETE", "DELETE", "Delete"),
    ],
)
def test_a_change_of_form(sql, old, new):
    assert p.engine(sql).gaps == ()
    assert p.meaning(p.engine(sql.replace(old, new))) == p.meaning(p.engine(sql))


def test_renaming_a_column_of_a_temporary_table():
    sql = (
        "CREATE TEMP TABLE w1 AS SELECT a AS k1, b AS d FROM t1; "
        "MERGE INTO w1 USING t3 ON d = e WHEN MATCHED THEN UPDATE SET k1 = 1, d = 2; "
        "INSERT INTO dest (x) SELECT k1 FROM w1"
    )
    p.form_does_not_matter(p.Case(sql))


@pytest.mark.parametrize(
    ("sql", "old", "new"),
    [
        (RECURSION, "d AS k2", "b AS k2"),
        (TYPED, "BIGINT", "BOOLEAN"),
    ],
)
def test_a_change_of_meaning(sql, old, new):
    case, mutant = p.Case(sql), sql.replace(old, new)
    assert case.database.run(sql) != case.database.run(mutant)
    p.fingerprints_notice_changes(case, mutants=[mutant])
