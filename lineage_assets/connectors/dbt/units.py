"""A manifest as the units of a scan: one for each node, read after the nodes whose columns it needs."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from lineage_assets.connectors.dbt.artifacts import Json
from lineage_assets.connectors.dbt.branches import with_branch_reads
from lineage_assets.connectors.dbt.comparison import Demands, content_of, demands_of, with_unmet
from lineage_assets.connectors.dbt.documentation import Row, catalog_columns, fields_of, with_columns
from lineage_assets.connectors.dbt.hooks import may_write
from lineage_assets.connectors.dbt.manifest import BUILT, Manifest, compiled_code, kind_of
from lineage_assets.connectors.dbt.recipe import Recipe, recipe_of
from lineage_assets.connectors.dbt.tracing import trace_node
from lineage_assets.connectors.dbt.workspace import Workspace
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import split_name
from lineage_assets.model.source import Unit, digest_of

_KINDS = (*BUILT, "source", "exposure", "metric", "semantic_model", "saved_query", "operation")
_NAME = r"[\w.\"`\[\]$-]+"
# One pattern for each word: a search for a fixed prefix is many times quicker than for a choice.
_TABLES = [
    re.compile(rf"{word}\s+({_NAME}(?:(?:\s+\w+){{0,2}}\s*,\s*{_NAME})*)")
    for word in ("from", "join", "into", "using", "update")
]
_OUT_OF_DATE = "Its file has changed since dbt compiled it. Run `dbt compile`, or pass --compile."


@dataclass(frozen=True, slots=True)
class _Task:
    recipe: Recipe
    tables: tuple[Table, ...]
    """Its own first. Those with no columns get them from the units that come before."""
    columns: tuple[Row, ...] | None
    """From the catalog, or from a seed's file."""
    demands: Demands | None
    """Only for a check, in which the catalog may be older than the SQL."""


@dataclass(frozen=True, slots=True)
class Planner:
    manifest: Manifest
    catalog: Json
    known: Catalog
    dialect: str
    project: Path | None
    workspace: Workspace | None

    def keys(self) -> Iterator[str]:
        manifest = self.manifest
        for key, node in manifest.nodes.items():
            if kind_of(key) == "operation":
                if may_write(compiled_code(node) or ""):
                    yield key
            elif kind_of(key) == "test":
                if manifest.by_id:
                    yield key
            elif kind_of(key) in _KINDS and not manifest.is_ephemeral(key) and manifest.owner(key) == key:
                yield key

    def sql(self, key: str) -> str | None:
        sql = compiled_code(self.manifest.nodes[key])
        if sql is None and self.workspace and kind_of(key) in ("model", "snapshot"):
            return self.workspace.earlier_sql(key)
        return sql

    def unit(self, key: str, out_of_date: bool) -> Unit:
        try:
            task, after = self._task(key, out_of_date)
        except (AttributeError, KeyError, IndexError, TypeError, ValueError) as error:
            message = f"its entry in the manifest or the catalog is malformed ({error!r})"
            return Unit(key, digest_of(message), partial(_refuse, message))
        checksum = (self.manifest.nodes[key].get("checksum") or {}).get("checksum")
        sql = task.recipe.sql or ""
        digest = digest_of(json.dumps(task, default=_plain, check_circular=False))
        return Unit(key, digest, partial(_read, task), after, len(sql), checksum or None, task.recipe.file)

    def _task(self, key: str, out_of_date: bool) -> tuple[_Task, tuple[str, ...]]:
        manifest = self.manifest
        recipe = recipe_of(manifest, key, self.sql(key), self.dialect, self.project)
        if out_of_date:
            recipe = replace(recipe, gaps=(*recipe.gaps, Gap(GapKind.UNPARSED, _OUT_OF_DATE)))
        columns, digest = self._columns(key)
        if manifest.by_id:
            recipe = replace(recipe, dataset=self._comparable(recipe.dataset, key, digest))
        nodes, others = self._named_without_ref(recipe)
        after = tuple(dict.fromkeys(map(manifest.owner, (*(parent for parent, _ in recipe.parents), *nodes))))
        after = tuple(parent for parent in after if parent != key)
        tables = (manifest.table(key), *map(self._table, after), *others)
        return _Task(recipe, tables, columns, demands_of(manifest, key) if manifest.by_id else None), after

    def _columns(self, key: str) -> tuple[tuple[Row, ...] | None, str | None]:
        """The node's columns where they do not come from SQL, and the digest of a seed's file."""
        listed = (catalog_columns(self.catalog, same) for same in self.manifest.sharing(key))
        columns = next(filter(None, listed), None)
        needs_file = kind_of(key) == "seed" and (self.manifest.by_id or columns is None)
        seed = self.workspace.seed(key) if self.workspace and needs_file else None
        if seed is None:
            return columns, None
        spelled = {column[0].lower(): column for column in columns or ()}
        return tuple(spelled.get(name.lower(), (name, None, None, ())) for name in seed[0]), seed[1]

    def _comparable(self, dataset: Dataset, key: str, seed_digest: str | None) -> Dataset:
        properties = [*dataset.properties, ("content", content_of(self.manifest, key, seed_digest))]
        if not self.manifest.location(key):
            properties.append(("relation", ".".join(self.manifest.parts(key))))
        return replace(dataset, properties=tuple(properties))

    def _table(self, key: str) -> Table:
        """A source that the catalog lacks may have been described by a warehouse scan, or by a run."""
        table = self.manifest.table(key)
        if kind_of(key) != "source" or self._is_in_catalog(key):
            return table
        namespace = self.manifest.namespace
        found = [
            other.columns
            for other in self.known.tables_named(table.parts[-1].lower())
            if len(other.parts) == len(table.parts) and _ends_with(other.parts, table.parts)
            if other.columns is not None and (namespace is None or other.ref.namespace in (None, namespace))
        ]
        return replace(table, columns=found[0]) if len(found) == 1 else table

    def _is_in_catalog(self, key: str) -> bool:
        """A malformed entry is the fault of its own node, and not of those that read it."""
        sources = self.catalog.get("sources")
        entry = sources.get(key) if isinstance(sources, dict) else None
        return isinstance(entry, dict) and bool(entry.get("columns"))

    def _named_without_ref(self, recipe: Recipe) -> tuple[list[str], list[Table]]:
        """The nodes and other known tables that the SQL may name. Too many does no harm."""
        manifest, nodes, others = self.manifest, [], []
        sql = " ".join((recipe.sql or recipe.python or "", *recipe.hooks.sql)).lower()
        by_ref = {manifest.relation(key).lower() for key, _ in recipe.parents}
        lists = {listed for pattern in _TABLES for listed in pattern.findall(sql)}
        names = {item.split()[0] for listed in lists for item in listed.split(",")}
        for parts in filter(None, map(split_name, sorted(names - by_ref))):
            found = [key for key in manifest.named(parts[-1]) if _ends_with(manifest.parts(key), parts)]
            outside = [] if found else self.known.tables_named(parts[-1])
            is_cte = (
                len(parts) == 1
                and (found or outside)
                and re.search(rf"{re.escape(parts[0])}\W?\s+as\s*\(", sql)
            )
            if not is_cte:
                nodes += found
                others += [table for table in outside if _ends_with(table.parts, parts)]
        return nodes, [
            table
            for table in others
            if manifest.namespace in (None, table.ref.namespace or manifest.namespace)
        ]


def _ends_with(parts: Sequence[str], ending: Sequence[str]) -> bool:
    return [part.lower() for part in parts[-len(ending) :]] == [part.lower() for part in ending]


def _plain(value: object) -> object:
    """For hashing: JSON's encoder is several times quicker than `repr`."""
    return [getattr(value, name) for name in getattr(value, "__slots__", ())] or str(value)


def _refuse(message: str, upstream: Sequence[Dataset]) -> Lineage:
    raise LineageError(message)


def _with_newer_columns(lineage: Lineage, task: _Task) -> Lineage:
    """A catalog is as old as the last build, and children already read the columns added since."""
    own, *others = lineage.datasets
    listed = {field.name for field in own.fields}
    added = [Field(column.name) for column in lineage.definitions[0].columns if column.name not in listed]
    if not added:
        return lineage
    documented = replace(own, fields=fields_of(task.recipe.columns))
    return replace(lineage, datasets=(with_columns(documented, [*own.fields, *added], True), *others))


def _read(task: _Task, upstream: Sequence[Dataset]) -> Lineage:
    known = {dataset.ref: Table.of(dataset).columns for dataset in upstream if dataset.complete}
    own, columns = task.recipe.dataset.ref, fields_of(task.columns or ())
    if task.demands and (task.recipe.sql or task.recipe.python) and kind_of(task.recipe.id) in BUILT:
        columns = ()
    known[own] = {column.name: column.type for column in columns} or None
    tables = [replace(table, columns=known.get(table.ref, table.columns)) for table in task.tables]
    lineage = trace_node(task.recipe, MemoryCatalog(tables), columns)
    if task.recipe.variant:
        first, *others = lineage.definitions
        first = with_branch_reads(first, task.recipe, tables, keep_missing=task.demands is not None)
        lineage = replace(lineage, definitions=(first, *others))
    if columns and lineage.definitions:
        lineage = _with_newer_columns(lineage, task)
    return with_unmet(lineage, task.demands) if task.demands else lineage
