"""What a task does, told from its operator and its arguments."""

import re
from dataclasses import replace

from lineage_assets.connectors.airflow.assets import ref_of
from lineage_assets.connectors.airflow.connections import system_of
from lineage_assets.connectors.airflow.dags import Task
from lineage_assets.connectors.airflow.dbt import read_dbt_operator, read_shell
from lineage_assets.connectors.airflow.hooks import follow_function
from lineage_assets.connectors.airflow.reading import Reading
from lineage_assets.connectors.airflow.transfers import add_transfers, read_transfer
from lineage_assets.connectors.airflow.work import Body, TableName
from lineage_assets.frames.python.values import Function, Value, as_text, listed, options_of
from lineage_assets.model.definition import GapKind

_MOVES_NO_DATA = re.compile(
    r"(Empty|Dummy|LatestOnly|TriggerDagRun|SubDag|Email|Slack\w*|Discord\w*|Telegram|Opsgenie\w*|Pagerduty\w*"
    r"|Branch(DateTime|DayOfWeek)|Approval|HITL\w*|\w+(Create|Delete|Start|Stop|Pause|Resume)(Cluster|Bucket))Operator"
    r"|\w*Sensor(Async)?|ExternalTaskMarker"
)
_DECIDES = re.compile(r"Branch|ShortCircuit|.*Sensor")


def read_task(reading: Reading) -> None:
    for instance in reading.instances():
        _read_instance(instance)
        for key, found in (("inlets", reading.work.inlets), ("outlets", reading.work.outlets)):
            for value in (option for given in listed(instance.task.get(key)) for option in options_of(given)):
                if ref := ref_of(value):
                    found.append(ref)
                elif not isinstance(value, Task) and value != "auto":
                    reading.gap(GapKind.OPAQUE_CODE, f"One of its {key} is not known. Write out its name.")


def _read_instance(reading: Reading) -> None:
    task, work = reading.task, reading.work
    execute = reading.world.machine.attribute(task.instance, "execute") if task.instance else None
    if isinstance(execute, Function):
        _read_function(reading, execute, [{"params": task.get("params")}], None)
        if task.operator.startswith("Base"):
            return
    if task.kwargs.get("python_callable") is not None:
        result = _read_function(
            reading, task.kwargs["python_callable"], task.get("op_args"), task.get("op_kwargs")
        )
        key = {"BashOperator": "bash_command", "SQLExecuteQueryOperator": "sql"}.get(task.operator)
        if key is None or result is None:
            return
        reading = replace(reading, task=replace(task, kwargs=task.kwargs | {key: result}))
    if not (
        read_dbt_operator(reading) or read_transfer(reading) or _read_sql(reading) or _read_command(reading)
    ):
        name = task.instance.of.name if task.instance else task.operator
        if not _MOVES_NO_DATA.fullmatch(task.operator):
            work.body = work.body or Body(f"this {name}", reading.shown(task.place))
    if task.spread and not _MOVES_NO_DATA.fullmatch(task.operator):
        reading.gap(GapKind.OPAQUE_CODE, "Some of its arguments come from a `**` that is not known.")


def _read_function(reading: Reading, function: Value, args: Value, kwargs: Value) -> Value:
    """A function is trusted to do no more than was seen only if its job is SQL, a command or a decision."""
    task, work, before = reading.task, reading.work, len(reading.work.statements)
    result, body, followed = follow_function(reading, function, args, kwargs)
    has_purpose = (
        len(work.statements) > before or _DECIDES.match(task.operator) or "Python" not in task.operator
    )
    if not (followed and has_purpose):
        work.body = work.body or body
    return result


def _read_sql(reading: Reading) -> bool:
    task = reading.task
    system = system_of(task.operator)
    is_sql = system is not None or "sql" in task.operator.lower()
    sql = task.get("sql", "hql", "bql", "query") if is_sql else task.kwargs.get("sql")
    if sql is None and is_sql and task.operator.endswith("CheckOperator") and task.get("table") is not None:
        mapping = task.get("column_mapping", "metrics_thresholds")
        columns = ", ".join(map(as_text, mapping)) if isinstance(mapping, dict) else "count(*)"
        sql = f"SELECT {columns} FROM {as_text(task.get('table'))}"
    if sql is None:
        return False
    database = reading.connections.database(system, task.get)
    statements = list(reading.statements(sql, database))
    if (destination := task.get("destination_dataset_table")) is not None:
        name = reading.name(destination)
        target = TableName(database, name.replace(":", ".").partition("$")[0]) if name else None
        add_transfers(reading, list(statements), [target], by_position=False)
    else:
        reading.work.statements += statements
    return True


def _read_command(reading: Reading) -> bool:
    task = reading.task
    parts = [task.get("bash_command", "cmds", "command"), task.get("arguments")]
    if parts == [None, None]:
        return False
    folder = None if task.get("cwd") is None else as_text(task.get("cwd"))
    understood = []
    for command in options_of(parts[0]):
        words = [*listed(command), *listed(parts[1])]
        endings = (".sh", ".bash") if task.operator == "BashOperator" and " " not in as_text(command) else ()
        script = " ".join(reading.filled(word, endings).text for word in words)
        understood.append(read_shell(reading, script, folder))
    return all(understood) and ("Bash" in task.operator or bool(reading.work.models))
