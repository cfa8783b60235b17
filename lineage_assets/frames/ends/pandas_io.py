"""pandas' readers and writers, and those of the libraries that stand in for them."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.ends import access
from lineage_assets.frames.ends.connections import database_of, makers, text_of
from lineage_assets.frames.ends.databases import held_by, is_sql
from lineage_assets.frames.ends.names import Database, database_named
from lineage_assets.frames.ends.records import Cell, Record, Records, rows_in
from lineage_assets.frames.ends.statements import run_sql
from lineage_assets.frames.python.values import SEQUENCES, Made, Value, as_text, known_text, listed, truth
from lineage_assets.frames.values import Data, Frame
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import FILTER

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_FORMATS = "csv parquet json excel feather orc pickle stata xml hdf".split()
_READS_FILE = {f"read_{name}" for name in (*_FORMATS, "table", "fwf", "sas", "spss")}
_READS_SQL = {"read_sql", "read_sql_query", "read_sql_table", "read_gbq"}
_WRITES_FILE = {f"{verb}_{name}" for verb in ("to", "write", "sink") for name in _FORMATS}
_KEEPS_INDEX = ("to_csv", "to_excel", "to_parquet", "to_sql", "to_pickle", "to_stata", "to_hdf", "to_xml")
_PATHS = ("path", "filepath_or_buffer", "path_or_buf", "path_or_buffer", "io", "excel_writer", "file_name")
_PACKAGES = ("pandas", "awswrangler", "pandas_gbq", "geopandas")
_BIGQUERY = Database("bigquery", "bigquery")


def pandas_call(run: "Run", made: Made) -> Value:
    name, method = made.callee.name, made.callee.last
    if name.startswith("pyspark.sql.functions."):  # Its `to_json` and `to_csv` write nothing.
        return NotImplemented
    is_pandas = name.partition(".")[0] in _PACKAGES
    if is_pandas and method in _READS_FILE:
        return _shaped(run, _file(run, made), made)
    if is_pandas and method in _READS_SQL:
        return _shaped(run, _query(run, made), made)
    if name in ("pandas.DataFrame", "pandas.DataFrame.from_records", "pandas.json_normalize"):
        return _from_records(run, made)
    if method in _WRITES_FILE or method in ("to_sql", "to_gbq"):
        return _write(run, made)
    if name == "pandas.DataFrame.to_dict" and made.get(1, "orient") == "records":
        return Records(run, made.args[0].relation)
    return NotImplemented


def _names(value: Value) -> list[str] | None:
    known = isinstance(value, SEQUENCES) and all(isinstance(v, str) and known_text(v) for v in value)
    return list(map(str, value)) if known else None


def _file(run: "Run", made: Made) -> Relation:
    path, given = made.get(0, *_PATHS), made.get(None, "names")
    if made.callee.last == "read_excel":
        sheet = made.args[1] if made.args[1:] else made.kwargs.get("sheet_name", 0)
        if sheet != 0 and not isinstance(sheet, str):
            return _unclear(run, "this choice of sheets", access.read_files(run, path))
        path = sheet_of(run, path, sheet, must_exist=True)
    names, header = _names(given), made.kwargs.get("header", "infer")
    if names and header in (None, "infer") and made.callee.last != "read_excel":
        return access.read_files(run, path, None if "usecols" in made.kwargs else names)
    relation = access.read_files(run, path)
    if names and "usecols" not in made.kwargs:
        return _renamed(run, relation, names)
    if given is not None or header is None or isinstance(header, SEQUENCES):
        return _unclear(run, "this header", relation)
    orient = made.get(None, "orient")
    return relation if orient in (None, "records", "columns", "table") else _unclear(run, "orient", relation)


def sheet_of(run: "Run", path: Value, sheet: Value, must_exist: bool = False) -> Value:
    """A workbook's first sheet has the file's name. Only a `files` source can tell which is first."""
    ref = access.dataset_at(path)
    if ref is None or not isinstance(sheet, str):
        return path
    named = ref._replace(name=f"{ref.name}#{text_of(sheet)}")
    if must_exist and run.ledger.knows(ref) and not run.ledger.knows(named):
        return path
    return named


def _renamed(run: "Run", relation: Relation, names: list[str]) -> Relation:
    """By position."""
    values = relation.by_position(len(names))
    if len(values) < len(names):
        return _unclear(run, "this list of columns", relation)
    return relation.with_entries([Output(name, trace) for name, trace in zip(names, values, strict=True)])


def _unclear(run: "Run", what: str, relation: Relation) -> Relation:
    return relations.unknown_columns(run.tracer.opaque(what, relation.values), [relation])


def _query(run: "Run", made: Made) -> Relation:
    method, connection = made.callee.last, made.get(1, "con")
    first = made.get(0, "sql", "table_name", "query", "query_or_table", "table")
    database = _BIGQUERY if method == "read_gbq" else database_of(connection)
    if ".athena." in made.callee.name:
        database = database_named(None, "athena", text_of(made.get(1, "database")))
    is_name = isinstance(first, str) and len(first.split()) == 1 and not is_sql(first)
    if method == "read_sql_table" or (is_name and method != "read_sql_query"):
        relation = access.read_table(run, first, database, made.get(None, "schema"))
    else:
        relation = run_sql(run, first, database, None, made.get(None, "params"))
    by_sqlalchemy = isinstance(connection, str) or any("engine" in m.callee.last for m in makers(connection))
    if by_sqlalchemy and database.over(run.ledger.default).dialect in ("snowflake", "oracle"):
        # SQLAlchemy gives the names that these databases keep in upper case in lower case.
        folded = (
            replace(e, name=e.name.lower()) if isinstance(e, Output) and e.name.isupper() else e
            for e in relation.entries
        )
        return relation.with_entries(list(folded))
    return relation


def _shaped(run: "Run", relation: Relation, made: Made) -> Value:
    """The options that all readers share."""
    tracer = run.tracer
    if (filters := made.get(None, "filters")) is not None:
        tests = [test for part in listed(filters) for test in (part if isinstance(part, list) else [part])]
        named = _names([test[0] if isinstance(test, tuple) and test else None for test in tests])
        keys = [relations.column(tracer, relation, name) for name in named or ()]
        keys = [*keys, run.trace_of(filters)] if named else [tracer.opaque("these filters", relation.values)]
        relation = relations.shape(tracer, relation, FILTER, "filters", keys)
    if (wanted := made.get(None, "usecols", "columns")) is not None:
        relation = chosen(run, relation, wanted, in_order="columns" in made.kwargs)
    converters = made.get(None, "converters")
    if made.spread or not isinstance(converters, dict | None):
        relation = relations.touched(relation, tracer.opaque("these options", relation.values))
    for name in converters if isinstance(converters, dict) else ():
        cell = Cell(run, relations.column(tracer, relation, as_text(name)))
        converted = run.trace_of(run.apply_per_row(converters[name], cell))
        relation = relations.with_columns(relation, [tracer.output(as_text(name), converted)])
    frame = _indexed(run, relation, made.get(None, "index_col"))
    return [frame] if made.get(None, "chunksize", "iterator", "chunked") else frame


def chosen(run: "Run", relation: Relation, wanted: Value, in_order: bool) -> Relation:
    listed_names = relations.names(relation)
    if isinstance(wanted, SEQUENCES) and not relation.unlisted:
        wanted = [listed_names[n] if isinstance(n, int) and n < len(listed_names) else n for n in wanted]
    names = _names(wanted)
    if names is None:
        return _unclear(run, "this choice of columns", relation)
    if not in_order:  # `usecols` keeps the file's order.
        names.sort(key=lambda name: listed_names.index(name) if name in listed_names else 0)
    return relations.select(run.tracer, relation, names)


def _indexed(run: "Run", relation: Relation, index: Value) -> Value:
    frame = run.frame("pandas", relation)
    if index is None or index is False:
        return frame
    names = relations.names(relation)
    keys = [
        names[k] if isinstance(k, int) and not relation.unlisted and k < len(names) else k
        for k in listed(index)
    ]
    if any(isinstance(key, int) for key in keys):  # It is one of the unlisted columns, behind their gap.
        return frame
    return run.apply(frame.attribute("set_index"), keys)


def _from_records(run: "Run", made: Made) -> Value:
    data = held_by(made.get(0, "data"))
    items = data if isinstance(data, list) else [data]
    is_ours = any(isinstance(item, Records | Record | Cell) for item in items)
    if not is_ours and not any(isinstance(one, Cell) for one in run.data_in(items)):
        return NotImplemented
    for key in listed(made.get(1 if "normalize" in made.callee.last else None, "record_path")):
        data = data.item(key) if isinstance(data, Data) else None
    relation = None if made.get(None, "meta", "record_prefix") else rows_in(run, data)
    if relation is None:
        return NotImplemented
    if (columns := made.get(None, "columns")) is not None:
        names = _names(columns)
        if names is None:
            relation = _unclear(run, "this list of columns", relation)
        elif getattr(data, "kind", "") == "result":
            relation = _renamed(run, relation, names)
        else:
            relation = relations.select(run.tracer, relation, names)
    return _indexed(run, relation, made.get(None, "index"))


def _write(run: "Run", made: Made) -> Value:
    method, args = made.callee.last, made.args
    subject: Value
    if args and isinstance(args[0], Data):
        subject, args = args[0], args[1:]
    else:  # The result of a call that is not followed, or a function that takes the frame by name.
        subject = made.get(None, "df", "dataframe") or made.callee
    call = replace(made, args=args)
    relation = _saved(run, subject, call)
    if method == "to_sql":
        creates = call.get(None, "if_exists") in (None, "fail", "replace")
        database = database_of(call.get(1, "con"))
        access.write_table(
            run, call.get(0, "name", "table"), database, relation, creates, call.get(2, "schema")
        )
    elif method == "to_gbq":
        database = database_named("bigquery", "bigquery", text_of(call.get(1, "project_id")))
        creates = call.get(None, "if_exists") != "append"
        access.write_table(run, call.get(0, "destination_table"), database, relation, creates)
    elif (path := call.get(0, *_PATHS, "file")) is None:
        return Records(run, relation) if isinstance(subject, Data) else NotImplemented
    else:
        sheet = call.get(1, "sheet_name") if method == "to_excel" else None
        creates = not as_text(call.get(None, "mode")).startswith("a")
        access.write_file(run, sheet_of(run, path, sheet), relation, creates)
    return None


def _saved(run: "Run", subject: Value, call: Made) -> Relation:
    """The columns that reach the file or the table."""
    keeps_index = call.callee.last in _KEEPS_INDEX and truth(call.kwargs.get("index", True)) is not False
    if call.callee.name == "pandas.Series." + call.callee.last:
        subject = run.apply(subject.attribute("to_frame"))
    relation = run.relation_of(subject)
    with_index = getattr(subject, "with_index", None) if isinstance(subject, Frame) and keeps_index else None
    own = set(relations.names(relation))
    index = [output for output in with_index().outputs if output.name not in own] if with_index else []
    if labels := _names(listed(call.get(None, "index_label"))):
        index = [replace(output, name=label) for output, label in zip(index, labels, strict=False)]
    if (wanted := call.get(None, "columns")) is not None:
        relation = chosen(run, relation, wanted, in_order=True)
    if names := _names(call.get(None, "header")):
        relation = _renamed(run, relation, names)
    return relation.with_entries([*index, *relation.entries])
