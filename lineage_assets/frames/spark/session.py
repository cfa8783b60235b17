"""`SparkSession`, and its readers."""

import re
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns.built import relation_from
from lineage_assets.frames.columns.tables import is_name, not_followed, renamed_in_order, replaced_somewhere
from lineage_assets.frames.ends import access
from lineage_assets.frames.ends.connections import database_of, text_of
from lineage_assets.frames.ends.names import Database, topic_ref
from lineage_assets.frames.python.values import Made, Outside, Text, Value, as_text, listed
from lineage_assets.frames.spark.frame import SparkFrame
from lineage_assets.frames.spark.schemas import field_names
from lineage_assets.frames.spark.sources import FILE_FORMATS, Options, catalog_of
from lineage_assets.frames.values import Data, Frame
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import COMPUTED, derive, whole_tables

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_OF_MESSAGES = ("key", "topic", "partition", "offset", "timestamp", "timestampType")


class Session(Data):
    kind = "pyspark.SparkSession"

    def __init__(self, run: "Run") -> None:
        self.run = run

    def attribute(self, name: str) -> Value:
        if name in ("read", "readStream"):
            return Reader(self.run)
        if name in ("sql", "table", "createDataFrame", "range", "newSession"):
            return super().attribute(name)
        return Outside(f"{self.kind}.{name}")

    def method(self, name: str, made: Made) -> Value:
        run = self.run
        if name == "sql":
            return SparkFrame(run, _sql(run, made))
        if name == "table":
            return table(run, made.get(0, "tableName"))
        if name == "createDataFrame":
            return SparkFrame(run, _created(run, made.get(0, "data"), made.get(1, "schema")))
        if name == "range":
            return SparkFrame(
                run, Relation([run.tracer.output("id", run.trace_of([made.args, made.kwargs]))])
            )
        return self


def table(run: "Run", name: Value) -> SparkFrame:
    view = run.views.get(as_text(name).lower().replace("global_temp.", "global_temp__"))
    if view is None and is_name(name) and "." not in name and run.ledger.has_table(name, catalog_of(run)):
        view = access.run_sql(run, f"SELECT * FROM {name}", catalog_of(run), run.views)
    relation = view or access.read_table(
        run, name.replace("`", "") if is_name(name) else name, catalog_of(run)
    )
    return SparkFrame(run, relation, {name.rpartition(".")[2].lower(): relation} if is_name(name) else None)


def _sql(run: "Run", made: Made) -> Relation:
    """A keyword argument fills `{name}`: a frame is a table there."""
    text, views = made.get(0, "sqlQuery"), dict(run.views)
    given = {name: value for name, value in made.kwargs.items() if name not in ("sqlQuery", "args")}
    views |= {f"frame__{name}": value.relation for name, value in given.items() if isinstance(value, Frame)}

    def fill(slot: re.Match[str]) -> str:
        value = given.get(slot[1])
        return (
            f"frame__{slot[1]}"
            if isinstance(value, Frame)
            else f"'{as_text(value)}'"
            if is_name(value)
            else as_text(value)
        )

    if isinstance(text, str):
        filled = re.sub(r"\{(\w+)\}", fill, text) if given else text
        filled = re.sub(r"(?i)\bglobal_temp\.", "global_temp__", filled)
        text = Text.at(filled, text.place) if isinstance(text, Text) else filled
    return access.run_sql(run, text, catalog_of(run), views, made.get(1, "args"))


def _created(run: "Run", data: Value, schema: Value) -> Relation:
    names = field_names(schema)
    relation = relation_from(run, data, names)
    return not_followed(run.tracer, relation, "this schema") if schema and names is None else relation


class Reader(Options):
    kind = "pyspark.DataFrameReader"

    def method(self, name: str, made: Made) -> Value:
        run = self.run
        if name in ("format", "option", "options", "schema", "name"):
            return self.set(name, made)
        self.set("options", made)
        if name == "table":
            return table(run, made.get(0, "tableName"))
        if name == "jdbc":
            return SparkFrame(run, self._jdbc(made))
        if name != "load" and name not in FILE_FORMATS:
            return super().method(name, made)
        if name != "load":
            self.options["format"] = name
        elif len(made.args) > 1:
            self.options["format"] = made.args[1]
        if name in ("csv", "json") and len(made.args) > 1:
            self.options["schema"] = made.args[1]
        paths = made.args if name == "parquet" else listed(made.get(0, "path", "paths"))
        self.options["path"] = paths[0] if len(paths) == 1 else paths or self.options.get("path")
        return SparkFrame(run, self._load())

    def _jdbc(self, made: Made) -> Relation:
        relation = self._of_database(made.get(1, "table"), database_of(made.get(0, "url")))
        if made.get(None, "predicates") is None:
            return relation
        return relation.shaped([self.run.tracer.opaque("these predicates", relation.values)])

    def _of_database(self, name: Value, database: Database) -> Relation:
        if isinstance(name, str) and name.lstrip().startswith("("):
            return access.run_sql(self.run, f"SELECT * FROM {name}", database)
        if isinstance(name, str) and len(name.split()) > 2:
            return access.run_sql(self.run, name, database)
        return access.read_table(self.run, name, database)

    def _load(self) -> Relation:
        run, options = self.run, self.options
        if self.format == "kafka":
            return self._messages()
        if self.table is not None:
            if "query" in options:
                return access.run_sql(run, options["query"], self.database)
            return self._of_database(self.table, self.database)
        if self.format == "text":
            return access.read_files(run, options["path"], ["value"])
        names = field_names(options.get("schema"))
        has_header = str(options.get("header", False)).lower() != "false" or "?" in options
        if self.format != "csv" or (has_header and not names):
            relation = access.read_files(run, options["path"])
            return relations.select(run.tracer, relation, names) if names else relation
        relation = access.read_files(run, options["path"], None if has_header else names)
        if not names:
            return replaced_somewhere(relation, run.tracer.opaque("a file with no header", relation.values))
        # A schema names a CSV file's columns by position. Where those are not known, they are taken to agree.
        if relation.unlisted or len(relation.entries) < len(names):
            return relations.select(run.tracer, relation, names)
        return renamed_in_order(run.tracer, relation, names)

    def _messages(self) -> Relation:
        """The fields of a topic are those of its messages' `value`."""
        run, options = self.run, self.options
        servers, line = text_of(options.get("kafka.bootstrap.servers")), run.tracer.spot().line
        names = (text_of(options.get("subscribe")) or "").split(",")
        topics = relations.union(
            run.tracer, [run.ledger.read(topic_ref(n.strip(), servers), line) for n in names]
        )
        envelope = [
            Output(name, derive(name, [(COMPUTED, whole_tables(topics.tables))])) for name in _OF_MESSAGES
        ]
        return topics.with_entries([envelope[0], Output("value", topics.as_row()), *envelope[1:]])
