"""A node's lineage from its recipe. Scans and runs both come through here."""

from collections.abc import Sequence
from dataclasses import replace

from lineage_assets.connectors.dbt.documentation import fields_of, with_columns
from lineage_assets.connectors.dbt.manifest import BUILT, kind_of
from lineage_assets.connectors.dbt.quoting import quote
from lineage_assets.connectors.dbt.recipe import Recipe
from lineage_assets.model.catalog import Catalog, Table
from lineage_assets.model.dataset import Dataset, Field, Job
from lineage_assets.model.definition import Column, Definition, Edge, Gap, GapKind, Logic, Subtype
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.secrets import redact, redact_code
from lineage_assets.sql import SqlContext, analyze


def trace_node(recipe: Recipe, catalog: Catalog, columns: Sequence[Field] | None) -> Lineage:
    """`columns` are those that the node's table really has, if known. The first dataset is its own."""
    kind, dataset = kind_of(recipe.id), replace(recipe.dataset, fields=fields_of(recipe.columns))
    if kind == "operation":
        return _statements(recipe, catalog, recipe.id, recipe.sql or "")
    if kind == "test":
        return Lineage((_test(recipe, catalog),))
    if columns:
        dataset = with_columns(dataset, columns, complete=True)
    if kind == "source":
        return Lineage(datasets=(dataset,))
    if recipe.python is not None:
        definition = _from_python(recipe, catalog, columns or ())
        if not columns and definition.columns:
            fields = [Field(column.name) for column in definition.columns]
            dataset = with_columns(dataset, fields, all(gap.column for gap in definition.gaps))
    elif recipe.sql is None:
        definition = _without_sql(recipe, columns or ())
    else:
        definition, created = _from_sql(recipe, catalog, columns)
        if created and not columns:
            dataset = with_columns(dataset, created.fields, created.complete)
            if dataset.complete and dataset.ref in definition.inputs:  # It reads its own table.
                definition, _ = _from_sql(recipe, _WithColumns(catalog, dataset), None)
    hooks = _hooks(recipe, catalog, dataset)
    job = Job(recipe.id, "dbt", dataset.description, dataset.owners)
    return Lineage(
        (_with_all_parents(definition, recipe, hooks), *hooks.definitions),
        (dataset, *hooks.datasets),
        (job, *hooks.jobs) if kind in BUILT else (),
    )


def _from_sql(
    recipe: Recipe, catalog: Catalog, columns: Sequence[Field] | None
) -> tuple[Definition, Dataset | None]:
    ref, sql = recipe.dataset.ref, recipe.sql or ""
    file, first_line = recipe.place()
    context = replace(_context(recipe, catalog, recipe.id), target=ref, file=file, first_line=first_line)
    if recipe.snapshot:
        query = sql
        sql = recipe.snapshot.around(query, lambda: _column_names(query, context, recipe.dialect))
    names = [column.name for column in columns] if columns else None
    lineage = analyze(sql, replace(context, target_columns=names))
    found = next((definition for definition in lineage.definitions if definition.dataset == ref), None)
    created = next((dataset for dataset in lineage.datasets if dataset.ref == ref), None)
    if found is None or _is_unread(found):
        gaps = lineage.gaps or (Gap(GapKind.UNSUPPORTED, "Its compiled code holds no query."),)
        unread = _without_sql(replace(recipe, gaps=(*gaps, *recipe.gaps)), columns or ())
        return replace(
            unread, code=redact_code(sql), dialect=recipe.dialect, file=file, line=first_line
        ), None
    definition = replace(found, variant=recipe.variant, creates=True, gaps=found.gaps + recipe.gaps)
    return definition if recipe.template else _without_lines(definition), created


def _is_unread(found: Definition) -> bool:
    """It could not be parsed, or it is a statement that makes no columns, such as DESCRIBE."""
    is_empty = not (found.columns or found.gaps)
    return not found.edges and (is_empty or any(gap.kind is GapKind.UNPARSED for gap in found.gaps))


def _from_python(recipe: Recipe, catalog: Catalog, columns: Sequence[Field]) -> Definition:
    """Where the whole of it is in doubt, it depends on the parents that it was not seen to read too."""
    from lineage_assets.connectors.dbt.python_models import trace_python

    found = trace_python(recipe, catalog, [column.name for column in columns])
    seen = {edge.source.dataset for edge in found.edges}
    doubted = {ref for gap in found.gaps if gap.column is None for ref in gap.sources}
    whole = [edge for edge in _without_sql(recipe, ()).edges if edge.source.dataset in doubted - seen]
    return replace(found, edges=(*found.edges, *whole))


def _test(recipe: Recipe, catalog: Catalog) -> Definition:
    """A data test writes nothing, but `dbt build` fails without the columns that it reads."""
    found = analyze(recipe.sql, _context(recipe, catalog, recipe.id)).definitions if recipe.sql else ()
    if len(found) != 1 or not found[0].reads:
        return Definition(None, recipe.id, reads=recipe.reads, file=recipe.file)
    return _without_lines(found[0])


def _context(recipe: Recipe, catalog: Catalog, job: str) -> SqlContext:
    return SqlContext(
        recipe.dialect, catalog, recipe.namespace, recipe.search_path, job=job, file=recipe.file
    )


def _column_names(sql: str, context: SqlContext, dialect: str) -> list[str]:
    definitions = analyze(sql, context).definitions
    return [quote(column.name, dialect) for definition in definitions for column in definition.columns]


def _without_sql(recipe: Recipe, columns: Sequence[Field]) -> Definition:
    """A seed, an exposure, or code that could not be read: it depends on its parents as wholes."""
    parents = tuple(dict.fromkeys(ref for _, ref in recipe.parents))
    flowing = () if kind_of(recipe.id) == "seed" else parents
    return Definition(
        recipe.dataset.ref,
        recipe.id,
        columns=tuple(Column(column.name) for column in columns),
        edges=tuple(Edge(ColumnRef(parent), None, Subtype.TRANSFORMATION) for parent in flowing),
        gaps=tuple(replace(gap, sources=gap.sources or parents) for gap in recipe.gaps),
        creates=True,
        variant=recipe.variant,
        file=recipe.file,
    )


def _with_all_parents(definition: Definition, recipe: Recipe, hooks: Lineage) -> Definition:
    """A parent that the SQL never selects from is still read: by a macro, or for `-- depends_on`."""
    seen = {ref for found in (definition, *hooks.definitions) for ref in found.inputs}
    # Under --defer the SQL reads a parent's namesake in another schema instead.
    deferred = {_last_part(ref) for ref in seen - {ref for _, ref in recipe.parents}}
    unseen = dict.fromkeys(
        ColumnRef(ref) for _, ref in recipe.parents if ref not in seen and _last_part(ref) not in deferred
    )
    return replace(definition, reads=(*definition.reads, *unseen)) if unseen else definition


def _last_part(ref: DatasetRef) -> str:
    return ref.name.rpartition(".")[2].lower()


def _hooks(recipe: Recipe, catalog: Catalog, own: Dataset) -> Lineage:
    """Hooks are a job of their own, so that one which updates the node's table keeps its edges too."""
    if not recipe.hooks.sql and not recipe.hooks.unread:
        return Lineage()
    job = f"{recipe.id}:hooks"
    lineage = _statements(recipe, _WithColumns(catalog, own), job, "\n;\n".join(recipe.hooks.sql))
    definitions = list(lineage.definitions)
    if recipe.hooks.unread:
        sources = tuple(dict.fromkeys((own.ref, *(ref for _, ref in recipe.parents))))
        gaps = tuple(Gap(GapKind.DYNAMIC_SQL, _unread(hook), sources=sources) for hook in recipe.hooks.unread)
        written = next((found for found in definitions if found.dataset == own.ref), None)
        base = written or Definition(own.ref, job, file=recipe.file)
        definitions = [found for found in definitions if found is not written]
        definitions.append(replace(base, gaps=base.gaps + gaps))
    datasets = tuple(dataset for dataset in lineage.datasets if dataset.ref != own.ref)
    return Lineage(tuple(definitions), datasets, (Job(job, "dbt", owners=own.owners),))


def _unread(hook: str) -> str:
    shown = " ".join(redact(hook).split())[:120]
    return f"A hook that only dbt can render may write data: {shown}. Plain SQL would be traced."


def _statements(recipe: Recipe, catalog: Catalog, job: str, sql: str) -> Lineage:
    lineage = analyze(sql, _context(recipe, catalog, job)) if sql else Lineage()
    kept = [found for found in lineage.definitions if found.dataset or found.gaps]
    return Lineage(tuple(map(_without_lines, kept)), lineage.datasets)


def _without_lines(definition: Definition) -> Definition:
    """For SQL that is in no file, where a line number would point at something else."""

    def logic(found: Logic) -> Logic:
        return replace(found, steps=tuple(replace(step, line=None) for step in found.steps))

    return replace(
        definition,
        columns=tuple(Column(column.name, logic(column.logic)) for column in definition.columns),
        edges=tuple(replace(edge, line=None) for edge in definition.edges),
        gaps=tuple(replace(gap, line=None) for gap in definition.gaps),
        rows=logic(definition.rows),
        line=None,
    )


class _WithColumns:
    """A catalog in which the node's own table has the columns that were just worked out."""

    def __init__(self, catalog: Catalog, own: Dataset) -> None:
        self._catalog = catalog
        self._own = Table.of(own)

    def tables_named(self, name: str) -> Sequence[Table]:
        return [
            replace(table, columns=self._own.columns) if table.ref == self._own.ref else table
            for table in self._catalog.tables_named(name)
        ]
