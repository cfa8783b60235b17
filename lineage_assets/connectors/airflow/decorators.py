"""What `@dag`, `@task`, `@task_group` and `@asset` declare, and the mapping of tasks over lists."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, product
from typing import TYPE_CHECKING

from lineage_assets.connectors.airflow.dags import (
    Group,
    Task,
    link,
    mapping_of,
)
from lineage_assets.frames.python.values import (
    Function,
    Made,
    Native,
    Outside,
    Unknown,
    Value,
    either,
    items_of,
)

if TYPE_CHECKING:
    from lineage_assets.connectors.airflow.declarations import Declarations

_MOST_INSTANCES = 1000
_DECORATED = {
    "bash": "BashOperator",
    "branch": "BranchPythonOperator",
    "short_circuit": "ShortCircuitOperator",
    "sensor": "PythonSensor",
    "sql": "SQLExecuteQueryOperator",
}


@dataclass(frozen=True, eq=False)
class Decorated(Native):
    """A function under `@task`, `@task_group` or `@dag`, or an operator's `partial`."""

    remake: Callable[..., "Decorated"]
    function: Value = None


@dataclass(frozen=True)
class _Recipe:
    kind: str
    function: Value
    settings: dict[str, Value]
    given: dict[str, Value] = field(default_factory=dict)
    mapped: list[dict[str, Value]] = field(default_factory=lambda: [{}])


class Decorators:
    def __init__(self, world: "Declarations") -> None:
        self._world = world

    def decorate(self, kind: str, made: Made) -> Value:
        first = made.get(0, "python_callable")
        if isinstance(first, Decorated):  # @setup over @task, and the like.
            return first
        if not isinstance(first, Function):
            named = {"dag": "dag_id", "task_group": "group_id"}.get(kind)
            settings = made.kwargs | ({named: first} if named and made.args else {})
            return Native(lambda again: self.decorate(kind, replace(again, kwargs=settings)))
        if kind == "asset":
            return self._asset(first, made)
        return self._decorated(_Recipe(kind, first, made.kwargs))

    def partial_operator(self, operator: str, made: Made) -> Decorated:
        return self._decorated(_Recipe(operator, None, made.kwargs))

    def _decorated(self, recipe: _Recipe) -> Decorated:
        def remake(settings: dict[str, Value], given: dict[str, Value], mapped: Value) -> Decorated:
            changed = _Recipe(
                recipe.kind, recipe.function, recipe.settings | settings, recipe.given | given, mapped
            )
            return self._decorated(changed)

        return Decorated(partial(self._apply, recipe), remake, recipe.function)

    def refine(self, decorated: Decorated, method: str, made: Made) -> Value:
        if method == "override":
            return decorated.remake(made.kwargs, {}, [{}])
        if method == "partial":
            return decorated.remake({}, made.kwargs, [{}])
        if method not in ("expand", "expand_kwargs"):
            return Unknown()
        if method == "expand":
            lists = [items_of(value) or [Unknown(name)] for name, value in made.kwargs.items()]
            rows = (dict(zip(made.kwargs, row, strict=True)) for row in product(*lists))
            mapped = list(islice(rows, _MOST_INSTANCES + 1))
        else:
            mapped = [mapping_of(row) for row in items_of(made.get(0, "kwargs")) or [{}]]
        if len(mapped) > _MOST_INSTANCES:
            mapped = [{name: Unknown(name) for name in mapped[0]}]
        result = decorated.remake({}, {}, mapped).call(replace(made, args=[], kwargs={}))
        if isinstance(result, Task | Group):
            link(
                [
                    leaf
                    for leaf in self._world.budget.leaves([made.args, made.kwargs])
                    if isinstance(leaf, Task)
                ],
                result,
            )
        return result

    def _apply(self, recipe: _Recipe, made: Made) -> Value:
        function, settings = recipe.function, replace(made, args=[], kwargs=recipe.settings, spread=False)
        made = replace(made, kwargs=recipe.given | made.kwargs)
        if self._world.watcher:
            return self._world.machine.call(function, made)
        if recipe.kind == "dag":
            defaults = {"dag_id": function.name, "description": _summary(function)}
            params = function.defaults | made.kwargs | mapping_of(recipe.settings.get("params"))
            with self._world.inside(
                dag := self._world.new_dag(
                    replace(settings, kwargs=defaults | recipe.settings | {"params": params})
                )
            ):
                self._world.machine.call(function, made)
            return dag
        if recipe.kind == "task_group":
            named = replace(settings, kwargs={"group_id": function.name} | recipe.settings)
            each = {name: either([row.get(name) for row in recipe.mapped]) for name in recipe.mapped[0]}
            with self._world.inside(group := self._world.new_group(named, numbered=True)):
                result = self._world.machine.call(function, replace(made, kwargs=made.kwargs | each))
            return group if result is None else result
        if function is None:
            task = self._world.new_task(settings, recipe.kind, recipe.settings["task_id"])
            task.mapped = recipe.mapped
            return task
        call = {"python_callable": function, "op_args": made.args, "op_kwargs": made.kwargs}
        settings.kwargs = {"doc": _summary(function)} | recipe.settings | call
        operator = _DECORATED.get(recipe.kind, "PythonOperator")
        task = self._world.new_task(
            settings, operator, recipe.settings.get("task_id") or function.name, numbered=True
        )
        task.mapped = [{"op_kwargs": made.kwargs | row} for row in recipe.mapped]
        return task

    def _asset(self, function: Function, made: Made) -> Made:
        """`@asset` declares an asset, and a DAG of one task that makes it."""
        name = made.get(None, "name") or function.name
        asset = Made(Outside("airflow.sdk.Asset"), [name], {"uri": made.get(None, "uri")}, made.place)
        dag = self._world.new_dag(replace(made, args=[made.get(None, "dag_id") or name]))
        inlets = [function.scope.names.get(arg.arg) for arg in function.node.args.args]
        kwargs = {"dag": dag, "python_callable": function, "outlets": [asset]}
        kwargs["inlets"] = [inlet for inlet in inlets if isinstance(inlet, Made)]
        self._world.new_task(replace(made, kwargs=kwargs), "PythonOperator", function.name)
        return asset


def decorator_kind(parts: list[str]) -> str | None:
    if parts[-1] in ("dag", "task_group", "asset", "task", "setup", "teardown"):
        return parts[-1]
    return parts[-1] if parts[-2:-1] == ["task"] else None


def _summary(function: Function) -> str | None:
    text = None if isinstance(function.node, ast.Lambda) else ast.get_docstring(function.node)
    return text and text.partition("\n\n")[0]
