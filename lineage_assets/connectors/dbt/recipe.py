"""All that is needed to trace one node, as plain values: it can be hashed, and sent to another process."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

from lineage_assets.connectors.dbt.artifacts import read_text
from lineage_assets.connectors.dbt.documentation import Row, documented, documented_columns
from lineage_assets.connectors.dbt.hooks import Hooks, hooks_of
from lineage_assets.connectors.dbt.manifest import Manifest, compiled_path, config_of, kind_of, raw_code
from lineage_assets.connectors.dbt.quoting import plain_name
from lineage_assets.connectors.dbt.semantic import UnreadableError, semantic_sql
from lineage_assets.connectors.dbt.snapshots import Snapshot
from lineage_assets.connectors.dbt.templates import is_incremental_form, line_offset, render
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.sql import known_dialect

_EMPTY_RUN = re.compile(r"\(select \* from (\S+) where false limit 0\)(?: _dbt_limit_subq_\w+)?")
_MOMENT = re.compile(r"'(\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d\.\d{6})(?:\+00:00)?'")
_BATCH = re.compile(r"(\(select \* from \S+ where [^\n']+ >= [\w(]*)'[^']+'([^\n']+ < [\w(]*)'[^']+'")


@dataclass(frozen=True, slots=True)
class Recipe:
    id: str
    dataset: Dataset
    columns: tuple[Row, ...]
    """Those that the project documents, which need not be all, nor exist."""
    parents: tuple[tuple[str, DatasetRef], ...]
    """By their ids. An ephemeral parent is replaced by its own."""
    file: str
    dialect: str
    namespace: str | None
    search_path: tuple[str, ...]
    sql: str | None = None
    python: str | None = None
    relation: str = ""
    parent_tables: tuple[str, ...] = ()
    """For a Python model: what `dbt.this` reads as, and the last names of its parents' tables."""
    template: str = ""
    """What dbt compiled to `sql`. Empty if `sql` was written here, and so has no lines to point at."""
    lines_before: int | None = 0
    """The lines of `file` above the template. None if the template is not in the file."""
    compiled_file: str = ""
    variant: str = ""
    snapshot: Snapshot | None = None
    hooks: Hooks = Hooks()  # noqa: RUF009 (it is frozen)
    gaps: tuple[Gap, ...] = ()
    reads: tuple[ColumnRef, ...] = ()
    """The column that a data test is declared on."""

    def place(self) -> tuple[str, int]:
        """The file that the SQL's lines are in, and its first line there.

        That is the node's own file only if the compiled SQL follows it line for line.
        """
        if not self.template:
            return self.file, 1
        offset = line_offset(self.template, self.sql or "")
        if offset is None or self.lines_before is None:
            return self.compiled_file, 1
        return self.file, self.lines_before + offset + 1


def dialect_of(manifest: Manifest) -> str:
    """An adapter that the engine does not know is read as generic SQL."""
    return known_dialect(manifest.adapter) or ""


def recipe_of(
    manifest: Manifest, unique_id: str, sql: str | None, dialect: str, project: Path | None
) -> Recipe:
    """`sql` is the node's compiled code, if there is any."""
    node, kind = manifest.nodes[unique_id], kind_of(unique_id)
    recipe = Recipe(
        unique_id,
        documented(manifest, unique_id),
        documented_columns(manifest, unique_id),
        tuple((key, manifest.ref(key)) for key in manifest.parents(unique_id)),
        manifest.file(unique_id),
        dialect,
        manifest.namespace,
        manifest.search_path(unique_id) if manifest.has_table(unique_id) else manifest.target_path,
        hooks=hooks_of(manifest, unique_id),
    )
    if kind in ("metric", "semantic_model"):
        return _semantic(recipe, manifest)
    if kind == "test":
        column = plain_name(node.get("column_name") or "")
        tested = filter(manifest.has_table, manifest.tested(unique_id)) if column else ()
        return replace(recipe, sql=sql, reads=tuple(ColumnRef(manifest.ref(key), column) for key in tested))
    if node.get("language") == "python":
        code = raw_code(node)
        above = _lines_before(code, project / recipe.file if project else None, unique_id)
        tables = tuple(manifest.parts(key)[-1].lower() for key, _ in recipe.parents)
        this = manifest.relation(unique_id)
        return replace(recipe, python=code, relation=this, parent_tables=tables, lines_before=above)
    if kind in ("model", "snapshot", "operation"):
        return _compiled(recipe, manifest, sql or snapshot_sql(manifest, unique_id), project)
    return recipe


def snapshot_sql(manifest: Manifest, unique_id: str) -> str | None:
    """dbt before 1.12 writes no compiled file for a snapshot, but few snapshots need more than `ref`."""
    if kind_of(unique_id) != "snapshot":
        return None
    return render(raw_code(manifest.nodes[unique_id]), manifest, unique_id)


def _compiled(recipe: Recipe, manifest: Manifest, sql: str | None, project: Path | None) -> Recipe:
    node = manifest.nodes[recipe.id]
    config, template = config_of(node), raw_code(node)
    incremental = config.get("materialized") == "incremental"
    if sql is None:
        message = "dbt left no compiled SQL for it. Run `dbt compile` with no selection, and scan again."
        return replace(recipe, gaps=(Gap(GapKind.UNPARSED, message),), variant="full" if incremental else "")
    sql = _same_each_run(sql, manifest, config.get("incremental_strategy") == "microbatch")
    variant = ""
    if incremental:
        variant = (
            "incremental" if is_incremental_form(template, sql, manifest.relation(recipe.id)) else "full"
        )
    recipe = replace(recipe, sql=sql, variant=variant)
    if kind_of(recipe.id) == "snapshot":
        recipe = replace(recipe, snapshot=Snapshot.of(config))
    if not recipe.file.endswith(".sql"):  # A snapshot or a hook in YAML.
        return recipe
    return replace(
        recipe,
        template=template,
        lines_before=_lines_before(template, project / recipe.file if project else None, recipe.id),
        compiled_file=f"target/{compiled_path(node)}",
    )


def _same_each_run(sql: str, manifest: Manifest, microbatch: bool) -> str:
    """Takes out what dbt writes anew each time, or every run would be a new version of the logic."""
    sql = _EMPTY_RUN.sub(r"\1", sql) if "false limit 0" in sql else sql
    if microbatch:
        sql = _BATCH.sub(r"\1'<batch start>'\2'<batch end>'", sql)
    if invocation := manifest.metadata.get("invocation_id"):
        sql = sql.replace(f"'{invocation}'", "'<invocation_id>'")
    written = str(manifest.metadata.get("generated_at"))
    return _MOMENT.sub(lambda found: "'<run_started_at>'" if _is_near(found[1], written) else found[0], sql)


def _is_near(one: str, other: str) -> bool:
    try:
        return abs(datetime.fromisoformat(one[:19]) - datetime.fromisoformat(other[:19])) < timedelta(hours=1)
    except ValueError:
        return False


def _lines_before(template: str, file: Path | None, unique_id: str) -> int | None:
    """dbt trims a model's text, and keeps only the inside of a snapshot's block."""
    try:
        text = read_text(file) if file else None
    except LineageError:
        text = None
    if text is None:
        return 0 if kind_of(unique_id) == "model" else None
    start = text.find(template)
    return text.count("\n", 0, start) if start >= 0 else None


def _semantic(recipe: Recipe, manifest: Manifest) -> Recipe:
    try:
        sql, used = semantic_sql(manifest, recipe.id, recipe.dialect)
    except UnreadableError as error:
        message = f"It is traced only table by table, since it uses {error}."
        return replace(recipe, gaps=(Gap(GapKind.UNSUPPORTED, message),))
    parents = {**dict(recipe.parents), **{key: manifest.ref(key) for key in used}}
    return replace(recipe, sql=sql, parents=tuple(sorted(parents.items())))
