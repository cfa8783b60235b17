from dataclasses import dataclass
from functools import wraps

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG


@dataclass
class Feed:
    name: str
    steps: int = 2


class Marker(EmptyOperator):
    def __init__(self, label, **kwargs):
        super().__init__(task_id=f"mark_{label.lower()}", **kwargs)


class Reporter(EmptyOperator):
    template_fields = ("subject",)

    def __init__(self, subject, **kwargs):
        super().__init__(**kwargs)
        self.subject = subject


def logged(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def build(feed):
    made = DAG(dag_id="feed_{}".format(feed.name))  # noqa: UP032
    last = None
    for number in range(feed.steps):
        step = EmptyOperator(task_id="step_%02d" % number, dag=made)  # noqa: UP031
        if last is not None:
            step.set_upstream(last)
        last = step
    last >> Marker(label="Done", dag=made)
    return made
