"""The calls of the package `pyspark`, and the values that turn out to be Spark's."""

from lineage_assets.frames.columns.expressions import is_foreign
from lineage_assets.frames.python.values import Made, Outside, Unknown, Value
from lineage_assets.frames.run import Library, Run
from lineage_assets.frames.spark.column import Window
from lineage_assets.frames.spark.frame import SparkFrame
from lineage_assets.frames.spark.functions import function, udf
from lineage_assets.frames.spark.merges import Target
from lineage_assets.frames.spark.session import Session
from lineage_assets.frames.spark.writer import SETTERS, Writer
from lineage_assets.frames.values import Opaque

_OPENS = ("getOrCreate", "create", "getActiveSession", "active", "SparkSession", "SQLContext", "HiveContext")
_OF_SESSIONS = ("read", "readStream", "sql", "table", "createDataFrame", "range")
_ONLY_SPARK = set(
    "withColumn withColumns withColumnRenamed selectExpr groupBy orderBy dropDuplicates unionByName writeTo "
    "writeStream createOrReplaceTempView createTempView toPandas".split()
)
_WRITES = {*SETTERS, "saveAsTable", "insertInto", "save", "parquet", "csv", "json", "jdbc", "orc"}
_HOLD_NO_DATA = (
    "types",
    "Row",
    "SparkConf",
    "StorageLevel",
    "Builder",
    "builder",
    "conf",
    "catalog",
    "query",
)
_CHANGE_NO_DATA = ("stop", "setLogLevel", "setCheckpointDir", "SparkContext", "getOrCreate")


def _call(run: Run, made: Made) -> Value:
    *path, name = made.callee.name.split(".")
    if path[:1] == ["delta"]:
        opens = name in ("forName", "forPath")
        return (
            Target(run, made.get(1, "tableOrViewName", "path"), name == "forPath")
            if opens
            else NotImplemented
        )
    if "functions" in path and "pandas" not in path:
        return function(run, name, made)
    if name == "Window":
        return Window(run, {})
    if path[-1:] == ["Window"]:
        return Window(run, {}).method(name, made)
    if name in _OPENS and ("SparkSession" in path or name[0].isupper()):
        return Session(run)
    if path[-1:] in (["DataFrame"], ["Column"]) and made.args:
        return run.apply(run.machine.attribute(made.args[0], name), *made.args[1:], **made.kwargs)
    if path[-1:] == ["udf"] and name == "register":
        return udf(run, "udf", Made(made.callee, made.args[1:], made.kwargs, made.place))
    if any(part in _HOLD_NO_DATA for part in (*path, name)) or name in _CHANGE_NO_DATA:
        return NotImplemented
    return run.opaque(made.callee.name, [made.callee, made.args, made.kwargs])


def _claim(run: Run, value: Value, name: str) -> Value:
    """A session often comes from elsewhere, as a notebook's global or a resource. It is known by its name."""
    if name in _OF_SESSIONS:
        named = value.callee if isinstance(value, Made) else value
        called = (
            named.last if isinstance(named, Outside) else named.code if isinstance(named, Unknown) else ""
        )
        is_module = isinstance(value, Outside) and value.name == "pyspark" and name == "sql"
        is_databricks = isinstance(named, Outside) and "DatabricksSession" in named.name
        if (
            ("spark" in called.lower() and not is_module)
            or is_databricks
            or name in ("createDataFrame", "readStream")
        ):
            return Session(run).attribute(name)
    if (name in _ONLY_SPARK and is_foreign(value)) or (name == "write" and isinstance(value, Opaque)):
        return SparkFrame(run, run.relation_of(value)).attribute(name)
    if name in _WRITES and isinstance(value, Outside) and value.last == "write":
        return Writer(SparkFrame(run, run.relation_of(value))).attribute(name)
    return NotImplemented


SPARK = Library(("pyspark", "delta"), _call, SparkFrame, _claim)
