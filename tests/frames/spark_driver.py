"""Runs in PySpark's environment: the jobs in one JSON file, their results to another."""

import inspect
import json
import re
import sys
from functools import cache
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession, functions

SETTINGS = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # The frames have a few rows, so planning and compiling are all that takes time.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.python.sql.dataFrameDebugging.enabled": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.shuffle.partitions": "1",
}


def literal(value):
    if isinstance(value, list):
        return f"array({', '.join(map(literal, value))})"
    if isinstance(value, float):
        return f"{value}D"
    return "NULL" if value is None else json.dumps(value)


@cache
def query(spark, text):
    return spark.sql(text)


def frame_of(spark, rows):
    """As SQL, since rows from Python would need a worker process for each scan."""
    values = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
    return query(spark, f"SELECT * FROM VALUES {values} AS t({', '.join(rows[0])})")


def results_of(spark, job):
    names = {}
    exec(job["text"], names)
    for tables in job["runs"]:
        frame = names["asset"](**{name: frame_of(spark, rows) for name, rows in tables.items()})
        yield {"columns": frame.columns, "rows": [row.asDict(True) for row in frame.collect()]}


def call_with_strings(name):
    """A call with a string wherever the function takes one, and those that Spark took for columns."""
    function = getattr(functions, name)
    args = []
    for parameter in inspect.signature(function).parameters.values():
        if re.search(r"ColumnOrName|\bstr\b|Any", str(parameter.annotation)) and parameter.name != "options":
            args.append(f"c{len(args)}")
        elif parameter.default is parameter.empty:
            args.append(1)
        else:
            break
    try:
        shown = function(*args)._jc.node().toString()
    except (PySparkException, Py4JError, TypeError, ValueError):  # It does not take these arguments.
        return None
    return {"args": args, "columns": re.findall(r"UnresolvedAttribute\(\w*\(?(c\d)", shown)}


if __name__ == "__main__":
    session = SparkSession.builder.master("local[1]").config(map=SETTINGS).getOrCreate()
    asked = json.loads(Path(sys.argv[1]).read_text())
    calls = {name: call_with_strings(name) for name in asked["functions"]}
    results = [list(results_of(session, job)) for job in asked["jobs"]]
    Path(sys.argv[2]).write_text(json.dumps({"results": results, "calls": calls}, default=str))
    session.stop()
