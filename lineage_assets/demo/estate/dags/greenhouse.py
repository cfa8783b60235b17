# mypy: ignore-errors
"""A scan reads this file and never runs it, so the demo needs no Airflow."""

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG

with DAG("greenhouse", schedule="0 5 * * *", default_args={"owner": "team:operations"}):
    SQLExecuteQueryOperator(task_id="summarise_climate", conn_id="warehouse", sql="climate.sql")
