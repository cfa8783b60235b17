"""DAGs, task groups and tasks, and the order that is declared among them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lineage_assets.frames.python.values import (
    SEQUENCES,
    Instance,
    Made,
    Place,
    Unknown,
    Value,
    as_text,
    either,
    has_hole,
    options_of,
    readable,
)


@dataclass(eq=False)
class Dag:
    id: str
    place: Place
    kwargs: dict[str, Value]
    home: str
    """The file whose reading made it, which may have called a factory in another."""
    tasks: list["Task"] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)
    order_unknown: bool = False


@dataclass(eq=False)
class Group:
    id: str
    parent: "Group | None"
    dag: Dag | None
    kwargs: dict[str, Value]
    tasks: list["Task"] = field(default_factory=list)
    """Its own, and those of the groups inside it."""
    upstream: list["Task"] = field(default_factory=list)

    @property
    def prefix(self) -> str:
        return "" if self.kwargs.get("prefix_group_id") is False else f"{self.id}."

    def chain(self) -> Iterator["Group"]:
        group: Group | None = self
        while group:
            yield group
            group = group.parent


@dataclass(eq=False)
class Task:
    id: str
    operator: str
    place: Place
    kwargs: dict[str, Value]
    defaults: dict[str, Value]
    dag: Dag | None
    group: Group | None
    spread: bool = False
    """Some of its arguments are not known even by name."""
    mapped: list[dict[str, Value]] = field(default_factory=lambda: [{}])
    """The further arguments of each of its instances."""
    instance: Instance | None = None
    """Where its operator is a subclass that the files define."""
    upstream: dict["Task", None] = field(default_factory=dict)
    order_unknown: bool = False

    @property
    def job(self) -> str:
        return readable(f"{self.dag.id if self.dag else ''}.{self.id}")

    @property
    def is_named(self) -> bool:
        return self.dag is not None and not has_hole(self.dag.id + self.id)

    def get(self, *names: str) -> Value:
        """The first of these arguments that it is given, or else that `default_args` holds."""
        given = (found.get(name) for found in (self.kwargs, self.defaults) for name in names)
        return next((value for value in given if value is not None), None)

    def join(self, dag: Dag) -> None:
        self.dag = dag
        dag.tasks.append(self)
        dag.ids.add(self.id)


def unwrapped(value: Value) -> Value:
    return value.base if isinstance(value, Instance) else value


def unique_id(wanted: str, dag: Dag | None) -> str:
    """A decorated function that is called again gets `__1`, `__2` and so on."""
    if dag is None or wanted not in dag.ids:
        return wanted
    stem = re.sub(r"__\d+$", "", wanted)
    taken = (re.fullmatch(rf"{re.escape(stem)}__(\d+)", other) for other in dag.ids)
    return f"{stem}__{max((int(match[1]) for match in taken if match), default=0) + 1}"


@dataclass(frozen=True, eq=False)
class Labelled:
    """`a >> Label("x")`, which stands for `a` in the next link."""

    ends: Value = ()


def link(before: Value, after: Value) -> bool:
    """Declares an order. False if one side is not known, which leaves the other's order unknown."""
    firsts, seconds = list(_members(before)), list(_members(after))
    upstream = [task for member in firsts for task in _ends(member, last=True)]
    downstream = [task for member in seconds for task in _ends(member, last=False)]
    for member in seconds:
        if isinstance(member, Group):
            member.upstream += upstream
    for task in downstream:
        task.upstream.update(dict.fromkeys(other for other in upstream if other is not task))
    dag = next((task.dag for task in (*upstream, *downstream) if task.dag), None)
    known = all(isinstance(member, Task | Group) for member in (*firsts, *seconds))
    for task in (*upstream, *downstream):
        if dag and task.dag is None:
            task.join(dag)
        task.order_unknown |= not known
    return known


def holds_tasks(value: Value) -> bool:
    return any(isinstance(member, Task | Group) for member in _members(value))


def _members(value: Value, depth: int = 0) -> Iterator[Value]:
    value = unwrapped(value)
    if isinstance(value, Labelled):
        yield from _members(value.ends, depth)
    elif isinstance(value, SEQUENCES) and depth < 3:
        for item in value:
            yield from _members(item, depth + 1)
    elif isinstance(value, Unknown) and value.options:
        yield from _members(value.options, depth)
    elif value is not None and not isinstance(value, Dag):
        yield value


def _ends(member: Value, last: bool) -> list[Task]:
    if not isinstance(member, Group):
        return [member] if isinstance(member, Task) else []
    if last:
        return leaves(member.tasks) or member.upstream
    return roots(member.tasks)


def roots(tasks: list[Task]) -> list[Task]:
    inside = set(tasks)
    return [task for task in tasks if inside.isdisjoint(task.upstream)]


def leaves(tasks: list[Task]) -> list[Task]:
    awaited = {other for task in tasks for other in task.upstream}
    return [task for task in tasks if task not in awaited]


def argument(value: Value, position: int | None, *names: str) -> Value:
    """An argument of a settings object, such as Cosmos's `ProjectConfig`."""
    return value.get(position, *names) if isinstance(value, Made) else None


def identifier(value: Value, fallback: str) -> str:
    return str(as_text(Unknown(fallback) if value is None else value))


def mapping_of(value: Value) -> dict[str, Value]:
    choices = [option for option in options_of(value) if isinstance(option, dict)]
    keys = dict.fromkeys(key for choice in choices for key in choice if isinstance(key, str))
    return {key: either([choice[key] for choice in choices if key in choice]) for key in keys}
