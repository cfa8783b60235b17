"""The lineage of one script or notebook."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lineage_assets.connectors.project import Snapshot
from lineage_assets.connectors.python.ipython import predefined
from lineage_assets.frames.ends.names import Database, Home
from lineage_assets.frames.engine import Request, analyze, enter
from lineage_assets.frames.python.statements import run as follow
from lineage_assets.frames.python.trees import Trees
from lineage_assets.frames.python.values import Scope
from lineage_assets.frames.run import Run
from lineage_assets.model.catalog import Catalog, MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.lineage import Lineage


@dataclass(frozen=True, slots=True)
class Script:
    name: str
    job: str
    files: Snapshot
    database: Database
    home: Home
    owners: tuple[str, ...] = ()
    is_imported: bool = False
    """Another file imports it, so it is that file which calls its functions."""


def read_script(script: Script, tables: Sequence[Table], upstream: Sequence[Dataset]) -> Lineage:
    found = trace_script(script, MemoryCatalog((*tables, *map(Table.of, upstream))))
    return replace(found, jobs=(Job(script.job, "python", owners=script.owners),))


def trace_script(script: Script, catalog: Catalog, trees: Trees | None = None) -> Lineage:
    request = Request(
        script.files,
        script.name,
        script.job,
        trees=trees,
        catalog=catalog,
        database=script.database,
        home=script.home,
    )
    return analyze(request, lambda run: _run(run, script))


def _run(run: Run, script: Script) -> None:
    tree = run.machine.trees[script.name]
    scope = Scope(script.name, names={"__name__": "__main__", **predefined(run)})
    follow(run.machine, tree.body, scope)
    for node in () if script.is_imported else _entry_points(tree):
        if function := run.machine.defined.get(node):
            enter(run, function, {})
    run.function = None


def _entry_points(tree: ast.Module) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """The functions that something outside must call: a handler, a command, a flow."""
    decorating = {id(part) for node in tree.body for part in getattr(node, "decorator_list", ())}
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and id(node) not in decorating}
    return [
        node
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        if node.name not in used and not node.name.startswith("_")
    ]
