"""Polars' readers and writers, and its SQL."""

from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.columns import tables
from lineage_assets.frames.columns.tables import is_name
from lineage_assets.frames.ends import access
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.ends.pandas_io import chosen, sheet_of
from lineage_assets.frames.ends.records import Records
from lineage_assets.frames.ends.statements import local_frames
from lineage_assets.frames.polars.functions import row_number
from lineage_assets.frames.polars.schema import Schema
from lineage_assets.frames.python.values import SEQUENCES, Made, Value, listed
from lineage_assets.frames.values import Data
from lineage_assets.sql.flow.relation import Relation
from lineage_assets.sql.flow.trace import COMPUTED, derive, whole_tables

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_FORMATS = "avro csv delta excel ipc ipc_stream json lance ndjson ods parquet".split()
READERS = {f"{verb}_{name}" for verb in ("read", "scan") for name in _FORMATS}
QUERIES = ("read_database", "read_database_uri", "scan_database")

# Polars' SQL keeps the case of names and has the same star modifiers as DuckDB's.
SQL = Database("polars://:memory:", "duckdb")


def schema_names(schema: Value) -> list[str] | None:
    """Of a dict of dtypes, a list of names or of pairs, or a `pl.Schema`. None if not all are known."""
    if isinstance(schema, Made) and schema.callee.last == "Schema":
        schema = schema.get(0, "schema")
    if isinstance(schema, Schema):
        schema = schema.items()
    if not isinstance(schema, (*SEQUENCES, dict)):
        return None
    names = [each[0] if isinstance(each, tuple) and each else each for each in schema]
    return list(map(str, names)) if all(map(is_name, names)) else None


def read(run: "Run", name: str, made: Made) -> Relation:
    tracer, source = run.tracer, made.get(0, "source")
    sheet = made.get(None, "sheet_name")
    if name.endswith(("excel", "ods")) and (
        made.get(None, "sheet_id") not in (None, 1) or not is_name(sheet or "")
    ):
        return tables.not_followed(tracer, access.read_files(run, source), "this choice of sheets")
    source = sheet_of(run, source, sheet, must_exist=True)
    names, has_header = schema_names(made.get(None, "schema")), made.kwargs.get("has_header", True)
    new_names = made.get(None, "new_columns")
    is_csv = name.endswith("csv")
    own = (names or schema_names(new_names)) if has_header is False else None
    relation = access.read_files(run, source, own)
    if names and not own:
        relation = relations.select(tracer, relation, names)
    if (wanted := made.get(None, "columns")) is not None:
        relation = chosen(run, relation, listed(wanted), in_order=not is_csv)
    if new_names is not None and not own:
        relation = _first_renamed(run, relation, new_names)
    if made.spread or made.get(None, "with_column_names") or (has_header is not True and not own):
        relation = tables.replaced_somewhere(relation, tracer.opaque("these options", relation.values))
    if is_name(index := made.get(None, "row_index_name")):
        relation = relation.with_entries(
            [tracer.output(index, row_number(relation)), *relations.drop(relation, [index]).entries]
        )
    if is_name(path := made.get(None, "include_file_paths")):
        origin = derive("path", [(COMPUTED, whole_tables(relation.tables))])
        relation = relations.with_columns(relation, [tracer.output(path, origin)])
    return relation


def _first_renamed(run: "Run", relation: Relation, given: Value) -> Relation:
    names = schema_names(given)
    if names is None or relation.unlisted:
        return tables.not_followed(run.tracer, relation, "new_columns")
    return tables.renamed_in_order(run.tracer, relation, [*names, *relations.names(relation)[len(names) :]])


def query(run: "Run", made: Made) -> Relation:
    text, database = made.get(0, "query", "source"), access.database_of(made.get(1, "connection", "uri"))
    if isinstance(text, str) and len(text.split()) == 1 and made.callee.last == "scan_database":
        return access.read_table(run, text, database)
    options = made.get(None, "execute_options")
    parameters = options.get("parameters") if isinstance(options, dict) else made.get(None, "params")
    parts = [access.run_sql(run, each, database, None, parameters) for each in listed(text) or [None]]
    return relations.union(run.tracer, parts)


def write(run: "Run", relation: Relation, name: str, made: Made) -> Value:
    target = made.get(0, "file", "path", "target", "workbook", "table_name")
    if name == "write_database":
        creates = made.get(None, "if_table_exists") != "append"
        access.write_table(run, target, access.database_of(made.get(1, "connection")), relation, creates)
    elif name.endswith("iceberg"):
        access.write_table(run, target, Database(), relation, made.get(1, "mode") == "overwrite")
    elif target is None:
        return Records(run, relation)
    else:
        if isinstance(target, Made) and target.callee.last.startswith("Partition"):
            target = target.get(0, "base_path")
        sheet = made.get(1, "worksheet") if name == "write_excel" else None
        creates = made.get(None, "mode") in (None, "error", "overwrite", "ignore")
        if made.get(None, "mode") == "merge":
            relation = relations.touched(relation, run.tracer.opaque("this merge", relation.values))
        access.write_file(run, sheet_of(run, target, sheet), relation, creates)
    return None


def sql(run: "Run", text: Value, views: dict[str, Relation], with_locals: bool = False) -> Relation:
    found = local_frames(run, text, SQL) if with_locals else {}
    return access.run_sql(run, text, SQL, found | views)


def frame_sql(run: "Run", relation: Relation, made: Made) -> Relation:
    return sql(run, made.get(0, "query"), {str(made.get(None, "table_name") or "self"): relation})


class SqlContext(Data):
    kind = "polars.SQLContext"

    def __init__(self, run: "Run", made: Made) -> None:
        self.run, self._views = run, dict[str, Relation]()
        self._with_locals = bool(made.get(None, "register_globals"))
        self._register(made)

    def _register(self, made: Made) -> None:
        given = made.get(0, "frames")
        named = {**(given if isinstance(given, dict) else {}), **made.kwargs}
        options = ("frames", "register_globals", "eager", "allow_file_reads", "allow_file_writes")
        self._views |= {str(k): self.run.relation_of(v) for k, v in named.items() if k not in options}

    def method(self, name: str, made: Made) -> Value:
        if name == "execute":
            return self.run.frame(
                "polars", sql(self.run, made.get(0, "query"), self._views, self._with_locals)
            )
        if name == "register":
            self._views[str(made.get(0, "name"))] = self.run.relation_of(made.get(1, "frame"))
        elif name == "register_many":
            self._register(made)
        elif name == "register_globals":
            self._with_locals = True
        elif name not in ("unregister", "tables"):
            return super().method(name, made)
        return self
