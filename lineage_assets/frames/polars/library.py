"""The calls of the package `polars`."""

from dataclasses import replace

from lineage_assets.frames import relations
from lineage_assets.frames.columns.built import relation_from
from lineage_assets.frames.columns.expressions import Aliased, Context, is_foreign
from lineage_assets.frames.columns.sql import sql_terms
from lineage_assets.frames.columns.tables import entries_of, is_name, not_followed
from lineage_assets.frames.columns.terms import Term
from lineage_assets.frames.polars import files, joins
from lineage_assets.frames.polars.expr import Expr
from lineage_assets.frames.polars.frame import PolarsFrame
from lineage_assets.frames.polars.functions import function
from lineage_assets.frames.polars.selectors import selector
from lineage_assets.frames.polars.series import Series
from lineage_assets.frames.python.values import Made, Native, Outside, Value, items_of, listed
from lineage_assets.frames.run import Library, Run
from lineage_assets.frames.values import Opaque
from lineage_assets.sql.flow.relation import Relation

_BUILDS = (
    "DataFrame LazyFrame from_arrow from_dataframe from_dict from_dicts from_pandas from_records".split()
)
_ONLY_POLARS = ("with_columns", "lazy", "join_asof", "with_row_index")
_SETTINGS = ("Config", "enable_string_cache", "set_random_seed", "StringCache")


def _call(run: Run, made: Made) -> Value:
    parts = made.callee.name.split(".")[1:]
    name = parts[-1] if parts else ""
    if made.callee.owner or not parts or parts[0] in _SETTINGS:
        return NotImplemented
    if parts[0] == "selectors":
        return selector(run, name, made)
    if parts[0] == "testing":
        return None
    if parts[0] in ("DataFrame", "LazyFrame", "Expr") and len(parts) > 1 and made.args:
        return run.apply(run.machine.attribute(made.args[0], name), *made.args[1:], **made.kwargs)
    if (relation := _frame(run, name, made)) is not None:
        frame = PolarsFrame(run, relation)
        return [frame] if made.get(None, "iter_batches") else frame
    if (value := _other(run, name, made)) is not NotImplemented:
        return value
    if (value := function(run, name, made)) is not NotImplemented:
        return value
    # A class is a dtype or a set of options. Any other function may bring data, or name columns.
    return NotImplemented if parts[0][0].isupper() else run.opaque(f"polars.{name}", [made.args, made.kwargs])


def _frame(run: Run, name: str, made: Made) -> Relation | None:
    if name in files.READERS:
        return files.read(run, name, made)
    if name in files.QUERIES:
        return files.query(run, made)
    if name == "sql":
        return files.sql(run, made.get(0, "query"), {}, with_locals=True)
    if name in _BUILDS:
        return _built(run, made)
    if name in ("concat", "union") and (items := items_of(made.get(0, "items"))):
        if any(isinstance(item, Expr) for item in items):
            return None
        parts = [run.relation_of(item) for item in items]
        return joins.concat(run, parts, made.get(None, "how") or "vertical")
    return None


def _other(run: Run, name: str, made: Made) -> Value:
    if name == "SQLContext":
        return files.SqlContext(run, made)
    if name == "collect_all":
        return made.get(0, "lazy_frames")
    if name == "sql_expr":
        texts = made.get(0, "sql")
        return Expr(
            run, lambda context: [t for text in listed(texts) for t in sql_terms(context, text, files.SQL)]
        )
    if name == "Series":
        named = is_name(made.get(0, "name"))
        values = made.get(int(named), "values")
        return Series(run, Relation([]), Term(made.get(0, "name") if named else "", run.trace_of(values)))
    if name in ("date_range", "datetime_range", "int_range", "arange") and made.get(None, "eager"):
        values = run.trace_of([made.args, made.kwargs])
        return Series(run, Relation([]), Term("literal", values))
    if name == "select":
        return run.apply(PolarsFrame(run, Relation([])).attribute("select"), *made.args, **made.kwargs)
    return NotImplemented


def _built(run: Run, made: Made) -> Relation:
    data, schema = made.get(0, "data", "df"), made.get(1, "schema")
    if made.get(None, "include_index") and hasattr(data, "with_index"):
        return data.with_index()  # type: ignore[no-any-return]
    given = list(data.values()) if isinstance(data, dict) else listed(data)
    columns = [each for each in given if isinstance(each, Series)]
    if columns and schema is None:
        frame = relations.beside([], [column.relation for column in columns], "beside")
        call = (
            replace(made, args=[], kwargs=data)
            if isinstance(data, dict)
            else replace(made, args=given, kwargs={})
        )
        if all(isinstance(each, Series) for each in given) and all(map(is_name, call.kwargs)):
            return frame.with_entries(entries_of(run.tracer, Expr.listing(Context(run, frame), call)))
    names = files.schema_names(schema)
    relation = relation_from(run, data, names)
    return (
        not_followed(run.tracer, relation, "this schema") if schema and names is None and data else relation
    )


def _claim(run: Run, value: Value, name: str) -> Value:
    if isinstance(value, Outside) and value.name == "polars.col":
        return Expr.of_names(run, name)
    if not is_foreign(value):
        return NotImplemented
    if name == "alias" and isinstance(value, Opaque):
        return Native(lambda made: Aliased(value, made.get(0, "name")))
    return (
        PolarsFrame(run, run.relation_of(value)).attribute(name) if name in _ONLY_POLARS else NotImplemented
    )


POLARS = Library(("polars",), _call, PolarsFrame, _claim)
