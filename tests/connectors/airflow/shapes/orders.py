"""Every way to declare tasks and their order. A real Airflow reads this too, and must agree."""

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.empty import EmptyOperator as Step
from airflow.sdk import DAG, Label, TaskGroup, chain, chain_linear, cross_downstream, dag, task, task_group
from shared_parts import Feed, Reporter, build, logged

for feed in (Feed("north"), Feed("south", steps=1)):
    globals()[feed.name] = build(feed)

with DAG("arrows"):
    a, b, c, d, e, f, g = (Step(task_id=name) for name in "abcdefg")
    a >> [b, c] >> d
    e << d
    e >> Label("if fine") >> f
    f.set_downstream([g])

with DAG("chains"):
    t = {name: Step(task_id=name) for name in "abcdefghij"}
    chain(t["a"], [t["b"], t["c"]], [t["d"], t["e"]], t["f"])
    chain_linear([t["f"]], [t["g"], t["h"]])
    cross_downstream([t["g"], t["h"]], [t["i"], t["j"]])

with DAG("groups"):
    start, end = Step(task_id="start"), Step(task_id="end")
    with TaskGroup("outer") as outer:
        first = Step(task_id="first")
        with TaskGroup("inner") as inner:
            Step(task_id="x") >> Step(task_id="y")
        with TaskGroup("bare", prefix_group_id=False) as bare:
            Step(task_id="z")
        first >> inner >> bare
    Step(task_id="aside", task_group=outer)
    start >> outer >> end


@task
@logged
def extract():
    return 1


@task(task_id="tidy")
def clean(value):
    return value


@task_group
def polish(value):
    return clean(clean(value))


@dag
def flow():
    raw = extract()
    done = polish(raw)
    clean.override(task_id="report")(done)
    clean.expand(value=extract())
    query = SQLExecuteQueryOperator.partial(task_id="query", conn_id="dw").expand(
        sql=["SELECT 1", "SELECT 2"]
    )
    clean.override(task_id="count")(query.output)
    Reporter(subject=raw, task_id="tell")
    with Step(task_id="down").as_teardown(setups=Step(task_id="up").as_setup()):
        Step(task_id="between")


flow()
