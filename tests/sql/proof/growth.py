"""Inputs that grow with one number. As a program, it analyzes one and prints what that took.

python -m tests.sql.proof.growth NAME SIZE...
"""

import cProfile
import json
import sys
import time

from lineage_assets.sql import analyze_sql


def _each(template, count, separator=""):
    return separator.join(template.format(n=n, next=n + 1) for n in range(count))


def _nested(opening, closing, core="a", frame="SELECT {} AS x FROM t"):
    return lambda n: frame.format(opening * n + core + closing * n)


_WRITE = "INSERT INTO o (x) SELECT a FROM t;"

DEEP = {
    "not": ("duckdb", _nested("NOT ", "")),
    "minus": ("duckdb", _nested("- ", "")),
    "bitwise not": ("postgres", _nested("~ ", "")),
    "case in else": ("duckdb", _nested("CASE WHEN b THEN 1 ELSE ", " END")),
    "case in when": ("tsql", _nested("CASE WHEN ", " = 1 THEN 1 END")),
    "parentheses": ("duckdb", _nested("(", ")")),
    "arrays": ("duckdb", _nested("[", "]")),
    "array keyword": ("postgres", _nested("ARRAY[", "]")),
    "array calls": ("spark", _nested("array(", ")")),
    "structs": ("duckdb", _nested("{'f': ", "}")),
    "struct calls": ("bigquery", _nested("STRUCT(", " AS f)")),
    "calls": ("duckdb", _nested("abs(", ")")),
    "calls named like types": ("mysql", _nested("date(", ")")),
    "casts": ("duckdb", _nested("CAST(", " AS INT)")),
    "cast operators": ("postgres", _nested("", "::INT")),
    "array types": ("bigquery", _nested("ARRAY<", ">", "INT64", "SELECT CAST(a AS {}) AS x FROM t")),
    "subscripts": ("duckdb", _nested("", "[1]")),
    "fields": ("bigquery", _nested("", ".f")),
    "json arrows": ("postgres", _nested("", " -> 'f'")),
    "lambdas": ("spark", _nested("transform(a, p -> ", ")")),
    "sums": ("duckdb", _nested("", " + b")),
    "concatenations": ("postgres", _nested("", " || b")),
    "ors": ("duckdb", _nested("", " OR b = 1", frame="SELECT a FROM t WHERE {}")),
    "scalar subqueries": ("duckdb", _nested("(SELECT ", " FROM t)")),
    "derived tables": ("duckdb", _nested("SELECT * FROM (", ") AS s", "SELECT a FROM t", "{}")),
    "nested ctes": ("duckdb", _nested("WITH w AS (", ") SELECT a FROM w", "SELECT a FROM t", "{}")),
    "joins with no condition": ("mysql", lambda n: "SELECT t.a FROM t" + _each(" JOIN t AS r{n}", n)),
    "blocks": ("bigquery", _nested("BEGIN ", " END;", _WRITE, "{}")),
    "ifs": ("tsql", _nested("IF 1 = 1 ", "", _WRITE, "{}")),
    "else ifs": ("tsql", _nested(f"IF @a = 1 {_WRITE} ELSE ", "", _WRITE, "{}")),
    "loops": ("bigquery", _nested("LOOP SET v = v + 1; ", " END LOOP;", _WRITE, "DECLARE v INT64; {}")),
}

LONG = {
    "in list": ("duckdb", lambda n: f"SELECT a FROM t WHERE b IN ({_each('{n}', n * 5, ',')})"),
    "values": ("postgres", lambda n: "INSERT INTO o (x, y) VALUES " + _each("({n}, 'a')", n, ",")),
    "case branches": (
        "duckdb",
        lambda n: f"SELECT CASE {_each('WHEN a = {n} THEN c{n} ', n)} END AS x FROM t",
    ),
    "conjuncts": ("duckdb", lambda n: "SELECT a FROM t WHERE " + _each("c{n} = 1", n, " AND ")),
    "joins": ("duckdb", lambda n: "SELECT t.a FROM t" + _each(" JOIN t{n} ON t{n}.a = t.a", n)),
    "joins with using": ("duckdb", lambda n: "SELECT a FROM t" + _each(" JOIN t{n} USING (a)", n)),
    # Only the last is selected: each column lists all its steps, so listing them all is quadratic.
    "lateral aliases": (
        "duckdb",
        lambda n: f"SELECT k{n} FROM (SELECT a AS k0, {_each('k{n} AS k{next}', n, ',')} FROM t)",
    ),
    "unions of tables": ("duckdb", lambda n: _each("SELECT a FROM t{n}", n, " UNION ALL ")),
    "star ctes": (
        "duckdb",
        lambda n: (
            f"WITH w0 AS (FROM t), {_each('w{next} AS (SELECT * FROM w{n})', n, ',')} SELECT a FROM w{n}"
        ),
    ),
    "statements with one target": ("postgres", lambda n: _each("INSERT INTO o (x) SELECT c{n} FROM t;", n)),
    "statements with many targets": ("postgres", lambda n: _each("CREATE TABLE o{n} AS SELECT a FROM t;", n)),
    "statements with no semicolons": ("tsql", lambda n: _each("INSERT o (x) SELECT c{n} FROM t\n", n)),
    "bad statements": ("postgres", lambda n: "SELECT FROM WHERE ,;\n" * n),
    "temporary tables": (
        "postgres",
        lambda n: (
            _each("CREATE TEMP TABLE t{next} AS SELECT a + 1 AS a FROM t{n};", n) + f"SELECT a FROM t{n}"
        ),
    ),
    "updates of a temporary table": (
        "tsql",
        lambda n: (
            "SELECT a, b INTO #w FROM t;"
            + _each("UPDATE #w SET a = a + 1 WHERE b = {n};", n)
            + "SELECT a FROM #w"
        ),
    ),
    "variables": ("tsql", lambda n: _each("DECLARE @v{next} INT = @v{n} + 1;", n) + f"SELECT @v{n} AS x"),
    "variables under ifs": ("tsql", lambda n: _each("DECLARE @v{n} INT; IF @a = 1 SET @v{n} = 1;", n)),
    "doubling string": (
        "tsql",
        lambda n: f"DECLARE @s VARCHAR(MAX) = 'a'; {'SET @s = @s + @s;' * n} EXEC(@s)",
    ),
    "procedures that call the last twice": (
        "tsql",
        lambda n: _each("CREATE PROC p{next} AS EXEC p{n}; EXEC p{n};\nGO\n", n // 10),
    ),
    "templates": ("snowflake", lambda n: f"SELECT {_each('{{{{ c{n} }}}} AS k{n}', n, ',')} FROM t"),
    "open quotes": ("postgres", lambda n: _each("SELECT $q{n}$ a;\n", n)),
    "open quote": ("mysql", lambda n: "SELECT '" + "\\' a; " * n * 10),
    "open brackets": ("tsql", lambda n: "SELECT [a;\n" * n),
    "open comments": ("postgres", lambda n: "SELECT a /* b;\n" * n),
    "open comments first": ("mysql", lambda n: "/* " * n * 10),
    "open templates": ("", lambda n: "SELECT " + "{{ a {% b ${ c {# " * n),
    "open alternative quotes": ("oracle", lambda n: "SELECT q'[a' FROM t;\n" * n),
    "blank space": ("", lambda n: "SELECT a" + " \n" * n * 20 + "FROM t; SELECT 1"),
    "long word": ("", lambda n: f"SELECT {'password' * n * 5} FROM t"),
}


def count_calls(name, size):
    """A measure of work that, unlike time, is the same on every run."""
    with cProfile.Profile() as profile:
        gaps = measure(name, size)["gaps"]
    return {"calls": sum(entry.callcount for entry in profile.getstats()), "gaps": gaps}


def measure(name, size):
    dialect, build = {**DEEP, **LONG}[name]
    sql, start = build(size), time.process_time()
    lineage = analyze_sql(sql, dialect)
    lineage.to_dict()
    return {
        "size": size,
        "seconds": time.process_time() - start,
        "gaps": sorted({f"{gap.kind}: {gap.message}" for gap in lineage.gaps})[:3],
    }


if __name__ == "__main__":
    for size in sys.argv[2:]:
        print(json.dumps(measure(sys.argv[1], int(size))), flush=True)
