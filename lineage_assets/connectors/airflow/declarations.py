"""What Airflow's own classes and operators declare when a DAG file calls them."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise

from lineage_assets.connectors.airflow.dags import (
    Dag,
    Group,
    Labelled,
    Task,
    holds_tasks,
    identifier,
    leaves,
    link,
    mapping_of,
    roots,
    unique_id,
    unwrapped,
)
from lineage_assets.connectors.airflow.decorators import Decorated, Decorators, decorator_kind
from lineage_assets.frames.python.machine import Machine
from lineage_assets.frames.python.trees import Trees
from lineage_assets.frames.python.values import (
    SEQUENCES,
    Budget,
    Function,
    Instance,
    Made,
    Native,
    Outside,
    Place,
    Unknown,
    Value,
    as_text,
    either,
    known_text,
    listed,
)

_DECLARES_NOTHING = {*sys.stdlib_module_names, "airflow", "cosmos", "pendulum", "kubernetes", "docker"}
_DECLARES_NOTHING |= {"openlineage", "yaml", "dateutil", "pytz", "structlog"}


class Declarations:
    """The world in which one file is read."""

    def __init__(self, trees: Trees, variables: Mapping[str, str], file: str) -> None:
        self.budget = Budget()
        self.machine = Machine(trees, self.budget, self)
        self.dags: list[Dag] = []
        self.problems: list[tuple[str, Place]] = []
        self.watcher: Callable[[Made], None] | None = None
        """Told of every outside call while a task's body is followed."""
        self._variables, self._file = variables, file
        self._decorators = Decorators(self)
        self._open: list[Dag | Group] = []
        self._calls: dict[str, Callable[[Made], Value]] = {
            "DAG": self.new_dag,
            "DbtDag": self._dbt_dag,
            "TaskGroup": self.new_group,
            "DbtTaskGroup": lambda made: self.new_task(
                made, "DbtTaskGroup", made.get(0, "group_id") or "dbt_task_group"
            ),
            "chain": self._chain,
            "chain_linear": self._cross,
            "cross_downstream": self._cross,
            "Label": lambda made: Labelled(),
            "Param": lambda made: (
                made.get(0, "default") if made.args or "default" in made.kwargs else Unknown()
            ),
            "XComArg": lambda made: made.get(0, "operator"),
        }

    def call(self, made: Made) -> Value:
        callee = made.callee
        parts = callee.name.split(".")
        if parts[-2:] == ["Variable", "get"]:
            return self._variable(made)
        if self.watcher:
            self.watcher(made)
            return made if callee.name else Unknown()
        if callee.owner is None and parts[0] in ("airflow", "cosmos"):
            if callee.last in self._calls:
                return self._calls[callee.last](made)
            if kind := decorator_kind(parts):
                return self._decorators.decorate(kind, made)
        if callee.last == "partial" and "task_id" in made.kwargs:
            return self._decorators.partial_operator(parts[-2], made)
        if callee.last.endswith(("Operator", "Sensor")) or (
            callee.last[:1].isupper() and "task_id" in made.kwargs
        ):
            return self.new_task(made, callee.last, made.get(None, "task_id"))
        return self._unfollowed(made)

    def intercept(self, made: Made) -> Value:
        return NotImplemented

    def choose(self, values: list[Value], tests: Sequence[Value]) -> Value:
        return either(values)

    def vague(self, given: Sequence[Value], result: Value) -> Value:
        return result

    def attribute(self, value: Value, name: str) -> Value:
        value = unwrapped(value)
        if isinstance(value, Decorated):
            return (
                value.function
                if name == "function"
                else Native(partial(self._decorators.refine, value, name))
            )
        if isinstance(value, Task | Group) and name in ("set_upstream", "set_downstream"):
            sign = "<<" if name == "set_upstream" else ">>"
            return Native(lambda made: self.combine(sign, value, made.get(0, *made.kwargs), made.place))
        if isinstance(value, Task):
            return self._task_attribute(value, name)
        if isinstance(value, Dag):
            if name == "task":
                return Outside("airflow.decorators.task")
            if name in ("add_task", "add_tasks"):
                return Native(
                    lambda made: [task.join(value) for task in listed(made.get(0)) if _is_loose(task)]
                )
            if name in ("test", "cli"):
                return Native(lambda made: None)
            return {**value.kwargs, "dag_id": value.id, "tasks": value.tasks}.get(name, Unknown())
        return value.id if isinstance(value, Group) and name == "group_id" else Unknown()

    def assign(self, value: Value, name: str, given: Value) -> None:
        value = unwrapped(value)
        if _is_loose(value) and name == "dag" and isinstance(given, Dag):
            value.join(given)
        elif isinstance(value, Task | Dag) and not self.watcher:
            value.kwargs[name] = given

    def adopt(self, instance: Instance, made: Made) -> None:
        if isinstance(instance.base, Task):
            instance.base.instance = instance
            given = [*made.args, *made.kwargs.values()]
            self._await_outputs(instance.base, given)

    def combine(self, sign: str, left: Value, right: Value, place: Place) -> Value:
        if sign in ("&", "|") and any(isinstance(side, Made) for side in (left, right)):
            return Made(Outside("airflow.AssetAll"), [left, right], {}, place)
        if sign not in (">>", "<<") or self.watcher:
            return NotImplemented
        if isinstance(right, Labelled):
            return Labelled(left)
        if isinstance(left, Dag) and _is_loose(right):
            right.join(left)
        self._link(*((left, right) if sign == ">>" else (right, left)), place)
        return right

    @contextmanager
    def inside(self, value: Value) -> Iterator[None]:
        """A DAG, a group, a setup task, or a teardown task that waits for its setups."""
        depth = len(self._open)
        around = [task for task in listed(value) if isinstance(task, Task)]
        counts = {task: len(task.dag.tasks) if task.dag else 0 for task in around}
        if isinstance(unwrapped(value), Dag | Group):
            self._open.append(unwrapped(value))
        try:
            yield
        finally:
            del self._open[depth:]
        for task in around:
            made_since = task.dag.tasks[counts[task] :] if task.dag else []
            within = [other for other in made_since if other.group is task.group]
            link(list(task.upstream) or task, roots(within))
            link(leaves(within), task if task.upstream else None)

    def _link(self, before: Value, after: Value, place: Place) -> None:
        self.budget.spend(len(listed(before)) * len(listed(after)))
        if not link(before, after) and (holds_tasks(before) or holds_tasks(after)):
            self.problems.append(
                ("One side of this dependency is not known, so neither is the order.", place)
            )

    def _chain(self, made: Made) -> None:
        steps = [step for step in made.args if not all(isinstance(s, Labelled) for s in listed(step))]
        for before, after in pairwise(steps):
            paired = isinstance(before, SEQUENCES) and isinstance(after, SEQUENCES)
            for one, other in zip(before, after, strict=False) if paired else [(before, after)]:
                self._link(one, other, made.place)

    def _cross(self, made: Made) -> None:
        steps = made.args + [made.kwargs[name] for name in ("from_tasks", "to_tasks") if name in made.kwargs]
        for before, after in pairwise(step for step in steps if not isinstance(step, Labelled)):
            self._link(before, after, made.place)

    def _variable(self, made: Made) -> Value:
        """A default in the code is not believed: the deployment's value is what counts."""
        key = known_text(made.get(0, "key")) or "unknown"
        if key not in self._variables:
            return Unknown(f"var.value.{key}")
        if made.kwargs.get("deserialize_json") is True:
            return self.machine.library.call(
                Made(Outside("json.loads"), [self._variables[key]], {}, made.place)
            )
        return self._variables[key]

    def _current(self, made: Made) -> tuple[Dag | None, Group | None]:
        dag, group = unwrapped(made.get(None, "dag")), unwrapped(made.get(None, "task_group", "parent_group"))
        if not isinstance(group, Group):
            group = self._open[-1] if self._open and isinstance(self._open[-1], Group) else None
        if not isinstance(dag, Dag):
            opened = (each for each in reversed(self._open) if isinstance(each, Dag))
            dag = (group and group.dag) or next(opened, None)
        return dag, group

    def new_dag(self, made: Made) -> Dag:
        self.dags.append(
            Dag(identifier(made.get(0, "dag_id"), "dag_id"), made.place, dict(made.kwargs), self._file)
        )
        return self.dags[-1]

    def _dbt_dag(self, made: Made) -> Dag:
        dag = self.new_dag(made)
        self.new_task(replace(made, kwargs={**made.kwargs, "dag": dag}), "DbtTaskGroup", "dbt")
        return dag

    def new_group(self, made: Made, numbered: bool = False) -> Group:
        dag, parent = self._current(made)
        name = (parent.prefix if parent else "") + identifier(made.get(0, "group_id"), "group_id")
        if numbered or made.kwargs.get("add_suffix_on_collision") is True:
            name = unique_id(name, dag)
        if dag:
            dag.ids.add(name)
        return Group(name, parent, dag, made.kwargs)

    def new_task(self, made: Made, operator: str, given_id: Value, numbered: bool = False) -> Task:
        dag, group = self._current(made)
        groups = list(group.chain()) if group else []
        defaults: dict[str, Value] = {}
        params: dict[str, Value] = {}
        for settings in [
            *([dag.kwargs] if dag else []),
            *(each.kwargs for each in groups[::-1]),
            made.kwargs,
        ]:
            defaults |= mapping_of(settings.get("default_args"))
            params |= mapping_of(mapping_of(settings.get("default_args")).get("params")) | mapping_of(
                settings.get("params")
            )
        name = (group.prefix if group else "") + identifier(given_id, "task_id")
        name = unique_id(name, dag) if numbered else name
        task = Task(
            name, operator, made.place, {**made.kwargs, "params": params}, defaults, None, group, made.spread
        )
        if dag:
            task.join(dag)
        elif "dag" in made.kwargs:
            self.problems.append((f"The DAG of the task {as_text(given_id)} is not known.", made.place))
        self._await_outputs(task, {k: v for k, v in made.kwargs.items() if k not in ("dag", "task_group")})
        for each in groups:
            each.tasks.append(task)
        return task

    def _await_outputs(self, task: Task, given: Value) -> None:
        """A task that is given another's output waits for it."""
        link([leaf for leaf in self.budget.leaves(given) if isinstance(unwrapped(leaf), Task)], task)

    def _task_attribute(self, task: Task, name: str) -> Value:
        def marked(made: Made) -> Task:
            link(made.get(None, "setups"), task)
            return task

        if name in ("as_setup", "as_teardown", "map", "zip", "concat"):
            return Native(marked)
        return {"output": task, "task_id": task.id, "dag": task.dag}.get(name) or task.get(name) or Unknown()

    def _unfollowed(self, made: Made) -> Value:
        """Code that is not among the files may declare anything with what it is given."""
        callee = made.callee
        if len(made.args) == 1 and isinstance(made.args[0], Function | Decorated):
            return made.args[0]  # Some other package's decorator.
        given = [unwrapped(leaf) for leaf in self.budget.leaves([made.args, made.kwargs])]
        touched = [each for each in given if isinstance(each, Dag | Group | Task)]
        harmless = callee.name.partition(".")[0] in _DECLARES_NOTHING and callee.last not in ("exec", "eval")
        if harmless and not any(isinstance(each, Task) for each in touched):
            return made
        dag = self._current(made)[0]
        declares = "task_id" in made.kwargs or "dag_id" in made.kwargs or "dag" in callee.name.lower()
        if (
            touched
            or declares
            or (dag and callee.name and callee.owner is None)
            or callee.last in ("exec", "eval")
        ):
            for each in (dag, *(each if isinstance(each, Dag) else each.dag for each in touched)):
                if each:
                    each.order_unknown = True
            what = f"`{callee.name.removeprefix('builtins.')}`" if callee.name else "This call"
            message = f"{what} was not followed, and may declare DAGs, tasks or their order."
            self.problems.append(
                (f"{message} Put its code in the repository, or send OpenLineage events.", made.place)
            )
        return made if callee.name else Unknown()


def _is_loose(value: Value) -> bool:
    return isinstance(value, Task) and value.dag is None
