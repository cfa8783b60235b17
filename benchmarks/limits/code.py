"""The limits on SQL, Python, notebooks, DAGs and query logs."""

import json

from benchmarks.limits.limit import MB, Limit, each, filled, gzipped, merges, padded

COPY = "CREATE TABLE b AS SELECT x FROM a;\n"
LOAD = (
    "INSERT INTO mart.sales_# (id, gross, region) SELECT o.id, o.net + coalesce(o.tax, 0), c.region\n"
    "FROM raw.orders o JOIN raw.customers c ON c.id = o.customer WHERE o.status <> 'void';\n"
)
SCRIPT = 'import pandas as pd\ndf = pd.read_csv("a.csv", usecols=["x"])\n'
SAVE = 'df.to_csv("b.csv", index=False)\n'
NOT_FOLLOWED = "if False:\n"
"""Megabytes of code that is followed would pass the limit on steps."""
AIRFLOW = "sources: [{name: tried, kind: airflow, path: in, connections: {c: {database: shop}}}]"
DAG = (
    "from airflow import DAG\n"
    "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql\n"
    'with DAG("d"):\n    Sql(task_id="t", conn_id="c", sql="INSERT INTO b (x) SELECT x FROM a")\n'
)


def sql(make):
    return lambda n: {"in/a.sql": make(n)}


def selecting(make):
    return sql(lambda n: f"CREATE TABLE b AS SELECT {make(n)} AS y FROM a")


def script(make):
    return lambda n: {"in/a.py": SCRIPT + make(n) + SAVE}


def dag(make):
    return lambda n: {"lineage.yaml": AIRFLOW, "in/a.py": make(n)}


def calls(depth):
    chain = "".join(f"CREATE PROCEDURE p{n + 1} AS EXEC p{n}\nGO\n" for n in range(depth))
    return f"CREATE PROCEDURE p0 AS INSERT INTO b (x) SELECT x FROM a\nGO\n{chain}"


def stars(levels):
    doubled = "".join(f", c{n + 1} AS (SELECT * FROM c{n} l, c{n} r)" for n in range(levels))
    return f"CREATE TABLE b AS WITH c0 AS (SELECT x FROM a){doubled} SELECT count(*) AS n FROM c{levels}"


def dynamic(texts):
    branches = each("IF @n = # SET @s = 'INSERT INTO b# (x) SELECT x FROM a'\n", texts)
    return f"CREATE PROCEDURE p @n INT AS\nDECLARE @s VARCHAR(99) = 'SELECT 1'\n{branches}EXEC (@s)\nGO\n"


def notebook(size):
    cell = {"cell_type": "code", "source": SCRIPT + SAVE, "outputs": [{"text": ["ROWS"]}]}
    start, end = json.dumps({"nbformat": 4, "cells": [cell]}).split('"ROWS"')
    return {"in/a.ipynb": padded(start, size, '"a printed row\\n",\n', f'""{end}')}


def log(make):
    return lambda n: {"in/log.jsonl": (json.dumps({"query_text": query}) + "\n" for query in make(n))}


def long_query(size):
    return ["".join(padded("INSERT INTO b (x) SELECT x FROM a WHERE x IN (", size, "1234, ", "0)"))]


def through_a_temporary(steps):
    yield "CREATE TEMP TABLE t AS SELECT x FROM a"
    yield from (f"INSERT INTO t (x) SELECT x FROM a{n}" for n in range(steps))
    yield "INSERT INTO b (x) SELECT x FROM t"


NESTED = "nested more than 100 deep"
LIMITS = (
    Limit("SQL: characters of a file", "sql", sql(lambda n: filled(LOAD, n)), 9_990_000, None, ""),
    Limit(
        "SQL: bytes of a file", "sql", sql(lambda n: padded(COPY, n)), None, 1000 * MB, "larger than 10 MB"
    ),
    Limit(
        "SQL: characters of a statement",
        "sql",
        selecting(lambda n: f"coalesce({filled('x + #', n, ', ')})"),
        4_990_000,
        9_990_000,
        "longer than 5,000,000",
    ),
    Limit("SQL: brackets", "sql", selecting(lambda n: "(" * n + "x" + ")" * n), 98, 100_000, NESTED),
    Limit(
        "SQL: CASE", "sql", selecting(lambda n: "CASE WHEN x THEN " * n + "x" + " END" * n), 98, 10**5, NESTED
    ),
    Limit(
        "SQL: subqueries",
        "sql",
        sql(lambda n: "CREATE TABLE b AS " + "SELECT x FROM (" * n + "SELECT x FROM a" + ") t" * n),
        98,
        100_000,
        NESTED,
    ),
    Limit(
        "SQL: blocks",
        "sql",
        sql(lambda n: "BEGIN\n" * n + "INSERT INTO b (x) SELECT x FROM a;\n" + "END\n" * n + "GO\n"),
        98,
        100_000,
        NESTED,
    ),
    Limit(
        "SQL: arrays", "sql", selecting(lambda n: "ARRAY[" * n + "x" + "]" * n), 12, 90, "more than 12 deep"
    ),
    Limit("SQL: calls within calls", "sql", sql(calls), 14, 500, "too deep|16"),
    Limit("SQL: stars of stars", "sql", sql(stars), 18, 60, "more than 5,0.* steps"),
    Limit("SQL: texts of dynamic SQL", "sql", sql(dynamic), 15, 1000, "only known when it runs"),
    Limit(
        "Python: bytes of a script",
        "python",
        lambda n: {"in/a.py": padded(SCRIPT + SAVE + NOT_FOLLOWED, n, '    df["y"] = df["x"] + 1\n')},
        5 * MB - 100,
        1000 * MB,
        "larger than 5 MB",
    ),
    Limit("Python: bytes of a notebook", "python", notebook, 20 * MB - 100, 1000 * MB, "larger than 20 MB"),
    Limit(
        "Python: steps",
        "python",
        script(lambda n: f"for i in range({n}):\n  for j in range({n}):\n    k = i + j\n"),
        75,
        9000,
        "100,000 steps",
    ),
    Limit(
        "Python: rounds of a loop",
        "python",
        script(lambda n: f"for i in range({n}): pass\n"),
        8500,
        10**12,
        "steps|items",
    ),
    Limit(
        "Python: size of a value", "python", script(lambda n: f"k = 'x' * {n}\n"), 4_900_000, 10**12, "items"
    ),
    Limit("Python: brackets", "python", script(lambda n: f"k = {'[' * n}{']' * n}\n"), 90, 10**6, "nested"),
    Limit("Python: operators", "python", script(lambda n: f"k = 1{' + 1' * n}\n"), 90, 10**6, "nested|deep"),
    Limit(
        "Python: YAML that it loads",
        "python",
        script(lambda n: f"import yaml\ndf['y'] = df[yaml.safe_load({merges(n)!r})['x-1']['k']]\n"),
        None,
        12,
        "cannot be followed",
    ),
    Limit(
        "Airflow: bytes of a DAG file",
        "airflow",
        dag(lambda n: padded(DAG + "def unused(row):\n", n, '    row["y"] = row["x"] + 1\n')),
        5 * MB - 100,
        1000 * MB,
        "larger than 5 MB",
    ),
    Limit(
        "Airflow: steps",
        "airflow",
        dag(lambda n: f"{DAG}for i in range({n}):\n  for j in range({n}):\n    k = i + j\n"),
        340,
        9000,
        "2,000,000 steps",
    ),
    Limit(
        "Query log: shapes",
        "query_log",
        log(lambda n: ["INSERT INTO b (x) SELECT x FROM a", *(f"SELECT c{i} FROM a" for i in range(n))]),
        99_000,
        200_000,
        "100,000 shapes",
        late=True,
    ),
    Limit(
        "Query log: shapes with no lineage",
        "query_log",
        log(lambda n: ["INSERT INTO b (x) SELECT x FROM a", *(f"GRANT ALL ON t{i} TO r" for i in range(n))]),
        99_000,
        200_000,
        "100,000 shapes",
    ),
    Limit(
        "Query log: characters of a query", "query_log", log(long_query), 4_990_000, 19_000_000, "5,000,000"
    ),
    Limit("Query log: steps to a table", "query_log", log(through_a_temporary), 490, 2000, "500 statements"),
    Limit(
        "Query log: a gzipped line",
        "query_log",
        lambda n: {"in/log.csv.gz": gzipped(padded("query_text\nSELECT ", n, "x"))},
        None,
        1000 * MB,
        "longer than 20,000,000",
    ),
    Limit(
        "Query log: many long gzipped lines",
        "query_log",
        lambda n: {"in/log.csv.gz": gzipped(f"{'x' * 19_000_000}\n" for _ in range(n))},
        None,
        60,
        "no column or key|longer than",
    ),
)
