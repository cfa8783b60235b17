from datetime import UTC, datetime
from pathlib import Path

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, TaskGroup

HERE = Path(__file__).parent

with DAG(
    "payments",
    schedule="0 3 * * *",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    default_args={"owner": "team-payments", "conn_id": "warehouse"},
    template_searchpath=[str(HERE / "sql")],
):
    settle = SQLExecuteQueryOperator(task_id="settle", sql="CALL core.settle_payments()")
    with TaskGroup("finance") as finance:
        SQLExecuteQueryOperator(task_id="revenue", sql="revenue.sql", params={"schema": "finance"})
    marts = BashOperator(task_id="marts", bash_command=f"dbt-ol build --project-dir {HERE.parent / 'dbt'}")
    settle >> finance >> marts

    # Reads what `finance.revenue` writes, and nothing says that it must wait for that.
    SQLExecuteQueryOperator(
        task_id="count",
        sql="INSERT INTO finance.settled_counts SELECT shop, count(*) FROM finance.revenue GROUP BY shop",
    )
