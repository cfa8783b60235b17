"""Follows a task's Python function for the SQL that it gives to hooks."""

import ast
from dataclasses import replace

from lineage_assets.connectors.airflow.connections import system_of
from lineage_assets.connectors.airflow.dags import unwrapped
from lineage_assets.connectors.airflow.python_tasks import call_of, program_of
from lineage_assets.connectors.airflow.reading import Reading
from lineage_assets.connectors.airflow.work import Body, TableName
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.ends.secrets import redact_python
from lineage_assets.frames.python.library import Partial
from lineage_assets.frames.python.values import Function, Made, Outside, Value, as_text, listed
from lineage_assets.model.errors import LineageError

_RUNS = {"run", "execute", "exec_driver_sql", "run_cli", "execute_string"}
_FETCHES = {
    "get_records",
    "get_first",
    "get_pandas_df",
    "get_df",
    "get_pandas_df_by_chunks",
    "get_df_by_chunks",
}
_FETCHES |= {"executemany", "copy_expert"}
_PANDAS = {"read_sql", "read_sql_query", "read_database"}
_WRITES = {"insert_rows", "bulk_insert_rows", "bulk_load", "bulk_load_custom", "upsert_rows"}
_PLUMBING = {"get_conn", "cursor", "commit", "close", "rollback", "begin", "connect", "get_sqlalchemy_engine"}
_LOOKUPS = ("Hook", "get_hook", "get_connection", "get_current_context")
_HARMLESS = ("logging.", "datetime.", "time.", "pendulum.", "airflow.exceptions.", "builtins.")


def follow_function(
    reading: Reading, function: Value, args: Value, kwargs: Value
) -> tuple[Value, Body, bool]:
    """What it returns, its body, and whether that was followed to the end and moves no rows by itself."""
    world, follower = reading.world, _Follower(reading)
    inner = function.function if isinstance(function, Partial) else function
    if not isinstance(inner, Function):
        return (
            None,
            Body(f"`{getattr(inner, 'name', 'its callable')}`", reading.shown(reading.task.place)),
            False,
        )
    given = (
        {key: value for key, value in kwargs.items() if isinstance(key, str)}
        if isinstance(kwargs, dict)
        else {}
    )
    takes = {arg.arg for arg in (*inner.node.args.args, *inner.node.args.kwonlyargs)}
    if "params" in takes or inner.node.args.kwarg:
        given.setdefault("params", reading.task.get("params"))
    spread = kwargs is not None and not isinstance(kwargs, dict)
    world.watcher, result = follower.see, None
    try:
        result = world.machine.call(
            function, Made(Outside(""), listed(args), given, reading.task.place, spread)
        )
    except (LineageError, RecursionError):
        follower.opaque = True
    finally:
        world.watcher = None
    place = reading.shown(reading.task.place._replace(file=inner.scope.file, line=inner.node.lineno))
    call = call_of(function, args, given) if follower.opaque or not reading.work.statements else None
    program = program_of(call, reading.files, follower.database) if call else None
    code = redact_python(ast.unparse(inner.node))
    return result, Body(f"`{inner.name}`", place, code, program), not follower.opaque


class _Follower:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.opaque = False

    def see(self, made: Made) -> None:
        reading, method = self._reading, made.callee.last
        through = made.get(1, "con", "connection") if method in (*_PANDAS, "to_sql") else made.callee.owner
        hook = _hook_of(through)
        if hook and method in (*_RUNS, *_FETCHES, *_PANDAS):
            sql = made.get(0, "sql", "query", "operation", "statement", "hql", "sql_text")
            if sql is not None:
                reading.work.statements += reading.statements(sql, self.database(hook), made.place)
            self.opaque |= method not in _RUNS or sql is None or made.get(None, "handler") is not None
        elif hook and method in (*_WRITES, "to_sql"):
            parts = [made.get(None, "schema"), made.get(0, "table", "name")]
            if name := reading.name(".".join(as_text(part) for part in parts if part is not None)):
                reading.work.outlets.append(TableName(self.database(hook), name))
            self.opaque = True
        elif not (
            method.endswith(_LOOKUPS)
            or (hook and method in _PLUMBING)
            or made.callee.name.startswith(_HARMLESS)
        ):
            self.opaque = True
        self.opaque |= method in ("open", "exec", "eval", "getattr", "__import__")

    def database(self, hook: Made) -> Database:
        first = hook.get(0) or next((v for k, v in hook.kwargs.items() if k.endswith("conn_id")), None)
        named = replace(hook, kwargs={**hook.kwargs, "id": first and (self._reading.name(first) or first)})
        system = system_of(hook.callee.last)
        return self._reading.connections.database(system, lambda *names: named.get(None, *names), "id")


def _hook_of(value: Value) -> Made | None:
    """The call that named the connection behind a hook, a connection, an engine or a cursor."""
    made = unwrapped(value)
    while isinstance(made, Made):
        callee = made.callee
        if callee.last.endswith("Hook"):
            return None if callee.last.startswith(("Http", "SSH", "Slack", "Subprocess")) else made
        if callee.last in ("get_hook", "get_connection") and callee.owner is None:
            return made
        made = callee.owner
    return None
