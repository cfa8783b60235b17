"""A dbt Python model, followed by the dataframe engine."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from lineage_assets.connectors.dbt.manifest import kind_of
from lineage_assets.connectors.dbt.recipe import Recipe
from lineage_assets.frames.calls import SETTINGS
from lineage_assets.frames.ends.connections import connected, spark_session
from lineage_assets.frames.ends.databases import result_of
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.engine import Request, analyze, enter, function_at
from lineage_assets.frames.python.project import MemoryProject
from lineage_assets.frames.python.values import Class, Instance, Made, Native, Outside, Value, as_text
from lineage_assets.frames.run import Run
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef

_ON_SPARK = ("spark", "databricks", "bigquery", "athena")


def trace_python(recipe: Recipe, catalog: Catalog, columns: Sequence[str]) -> Definition:
    """`columns` are those that its table really has, if they are known."""
    ref, parents = recipe.dataset.ref, frozenset(ref for _, ref in recipe.parents)
    request = Request(
        MemoryProject({recipe.file: "\n" * (recipe.lines_before or 0) + (recipe.python or "")}),
        recipe.file,
        recipe.id,
        real_columns={ref: columns} if columns else {},
        catalog=catalog,
        database=Database(recipe.namespace, recipe.dialect or None, recipe.search_path),
        expected=parents,
    )
    tables = (table for name in recipe.parent_tables for table in catalog.tables_named(name))
    known = {table.ref: list(table.columns or ()) for table in tables}
    found = analyze(request, partial(_follow, recipe=recipe, columns=known), ref).definitions
    own = next(definition for definition in found if definition.dataset == ref)
    elsewhere = [gap for other in found if other.dataset is None for gap in other.gaps]
    sources = tuple(sorted({*parents, *own.inputs}, key=lambda parent: parent.sort_key))
    gaps = [replace(gap, sources=gap.sources or sources) for gap in (*own.gaps, *elsewhere, *recipe.gaps)]
    return replace(own, gaps=tuple(gaps), creates=True)


def _follow(run: Run, recipe: Recipe, columns: Mapping[DatasetRef, list[str]]) -> None:
    def read(made: Made) -> Value:
        parent = _parent(recipe, made)
        relation = run.ledger.read(parent, run.tracer.spot().line, parent and columns.get(parent))
        is_spark = recipe.dialect in _ON_SPARK
        return run.frame("spark", relation) if is_spark else result_of(run, relation, Database())

    names = {"ref": Native(read), "source": Native(read), "this": recipe.relation}
    dbt = Instance(Class("dbt", [], {}), names, Outside(f"{SETTINGS}.dbt"))
    session = spark_session(run.machine) if recipe.dialect in _ON_SPARK else connected(Database())
    model = function_at(run, recipe.file, "model", None)
    given = zip((arg.arg for arg in model.node.args.args), (dbt, session), strict=False)
    run.write(recipe.dataset.ref, enter(run, model, dict(given)))


def _parent(recipe: Recipe, made: Made) -> DatasetRef | None:
    """`ref` takes a name, after its package if it has two arguments. `source` takes a source and a table."""
    names = [as_text(name) for name in made.args]
    found = {
        ref
        for key, ref in recipe.parents
        if (parts := key.split("."))
        and names in ([parts[2:]] if kind_of(key) == "source" else [parts[2:3], parts[1:3]])
    }
    return found.pop() if len(found) == 1 else None
