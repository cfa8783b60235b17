"""Tasks as jobs: their owners, schedules and SLAs, and what they wait for in any DAG."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta

from lineage_assets.connectors.airflow.assets import keys_of
from lineage_assets.connectors.airflow.dags import Dag, Task, argument, leaves, roots, unwrapped
from lineage_assets.frames.python.values import Budget, Made, Outside, Value, known_text, listed
from lineage_assets.model.dataset import Job
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.secrets import redact


class Jobs:
    def __init__(self, dags: Sequence[Dag]) -> None:
        self._tasks: defaultdict[str, list[Task]] = defaultdict(list)
        self._after: defaultdict[Task, list[str]] = defaultdict(list)
        self._unsure: set[Task] = set()
        makers: defaultdict[DatasetRef, list[str]] = defaultdict(list)
        for dag in dags:
            self._tasks[dag.id] += dag.tasks
            for task in dag.tasks:
                for key in keys_of(task.get("outlets"), Budget()):
                    makers[key].append(task.job)
        for dag in dags:
            awaited = [job for key in keys_of(_schedule(dag), Budget()) for job in makers[key]]
            for task in roots(dag.tasks):
                self._after[task] += awaited
            for task in dag.tasks:
                self._cross(task, dag)

    def job(self, task: Task) -> Job:
        dag = task.dag
        assert dag
        unsure = task.order_unknown or dag.order_unknown or task in self._unsure or not task.is_named
        operator = task.instance.of.name if task.instance else task.operator
        owners = (name.strip() for name in (known_text(task.get("owner")) or "").split(","))
        about = known_text(task.get("doc_md", "doc")) or known_text(dag.kwargs.get("description"))
        return Job(
            task.job,
            "airflow",
            description=about and redact(about.strip()),
            owners=tuple(name for name in owners if name and name.lower() != "airflow"),
            schedule=_schedule_text(_schedule(dag)),
            max_duration=_sla(task, dag),
            after=tuple(sorted({*(other.job for other in task.upstream), *self._after[task]} - {task.job})),
            properties=(
                (
                    "dag",
                    task.job.removesuffix(f".{task.id}") if task.is_named else task.job.partition(".")[0],
                ),
                ("operator", operator),
                *[("order", "unknown")] * unsure,
            ),
        )

    def _cross(self, task: Task, dag: Dag) -> None:
        if task.operator.startswith("ExternalTaskSensor"):
            self._after[task] += self._sensed(task)
        elif task.operator in ("TriggerDagRunOperator", "SubDagOperator"):
            given = unwrapped(task.get("trigger_dag_id", "subdag"))
            name = given.id if isinstance(given, Dag) else known_text(given)
            started = self._tasks.get(name or "", [])
            for first in roots(started):
                self._after[first].append(task.job)
            if task.get("wait_for_completion") is True or isinstance(given, Dag):
                for later in (other for other in dag.tasks if task in other.upstream):
                    self._after[later] += (last.job for last in leaves(started))
            if name is None or "{{" in name:
                self._unsure.add(task)

    def _sensed(self, sensor: Task) -> Iterator[str]:
        dag, group = known_text(sensor.get("external_dag_id")), sensor.get("external_task_group_id")
        names = [known_text(name) for name in listed(sensor.get("external_task_id", "external_task_ids"))]
        if dag is None or None in names or "{{" in f"{dag}{names}":
            self._unsure.add(sensor)
        elif names:
            yield from (f"{dag}.{name}" for name in names)
        else:
            tasks = self._tasks.get(dag, [])
            if group is not None:
                tasks = [
                    task for task in tasks if task.group and any(g.id == group for g in task.group.chain())
                ]
            yield from (task.job for task in leaves(tasks))


def _schedule(dag: Dag) -> Value:
    given = (dag.kwargs.get(key) for key in ("schedule", "schedule_interval", "timetable"))
    return next((value for value in given if value is not None), None)


def _schedule_text(schedule: Value) -> str | None:
    if isinstance(schedule, timedelta):
        return f"every {schedule}"
    if isinstance(schedule, Made) and "Timetable" in schedule.callee.last:
        return _schedule_text(schedule.get(0, "cron", "delta")) or schedule.callee.last
    assets = dict.fromkeys(key.name for key in keys_of(schedule, Budget()))
    return f"when {', '.join(assets)} is updated" if assets else known_text(schedule)


def _sla(task: Task, dag: Dag) -> timedelta | None:
    """Airflow 2's `sla`, or the deadline that replaced it if that counts from the start of the run."""
    alerts = [
        alert
        for alert in listed(dag.kwargs.get("deadline"))
        if isinstance(start := argument(alert, 0, "reference"), Outside) and start.last.startswith("DAGRUN_")
    ]
    given = [task.get("sla"), *(argument(alert, 1, "interval") for alert in alerts)]
    return next((span for span in given if isinstance(span, timedelta)), None)
