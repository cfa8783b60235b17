"""What runs around dbt: procedures that load its sources, and DAGs that build it and export its marts."""

from random import Random
from textwrap import indent

from benchmarks.estate.layers import Node, Warehouse
from benchmarks.estate.queries import AMOUNTS, KINDS, TEXTS, TIMES, TYPES, Query, Relation, fresh_columns

_DAG = """from datetime import datetime

import pandas as pd
from airflow import DAG
from airflow.decorators import task
from airflow.operators.bash import BashOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook

EXPORTS = {exports}

with DAG(
    "{name}",
    schedule="0 3 * * *",
    start_date=datetime(2026, 1, 1),
    default_args={{"owner": "team-{domain}", "retries": 2}},
) as dag:
    build = BashOperator(task_id="build", bash_command="dbt build --select {selected}")

    @task
    def summarize():
        engine = PostgresHook("warehouse").get_sqlalchemy_engine()
        rows = pd.read_sql("select {text}, {amount}, {other} from {table}", engine)
        rows["net"] = rows["{amount}"] - rows["{other}"]
        rows.groupby("{text}", as_index=False)["net"].sum().to_parquet("s3://lake/{name}/summary.parquet")

    build >> summarize()
    for export in EXPORTS:
        build >> SQLExecuteQueryOperator(task_id=export, conn_id="warehouse", sql=f"sql/{{export}}.sql")
"""


def procedures(warehouse: Warehouse, chance: Random) -> dict[str, str]:
    """One for each ten models, with its landing table. Every twentieth builds SQL as it runs."""
    files = {}
    for number, target in enumerate(chance.sample(warehouse.sources, -(-len(warehouse.models) // 10))):
        landing = Relation(f"dw.landing.{target.name}", fresh_columns(chance))
        columns = ",\n".join(f"    {landing[place]} {TYPES[kind]}" for place, kind in enumerate(KINDS))
        files[f"tables/{target.name}.sql"] = f"create table landing.{target.name} (\n{columns}\n);\n"
        files[f"loads/load_{target.name}.sql"] = _procedure(target, landing, chance, number % 20 == 19)
    return files


def _procedure(target: Node, landing: Relation, chance: Random, dynamic: bool) -> str:
    query = Query(chance)
    batch = query.latest(query.cleaned(query.read(landing, f"landing.{target.name}")))
    table, own = f"raw.{target.name}", target.table
    changed = ", ".join(f"{own[place]} = b.{batch[place]}" for place in AMOUNTS)
    places = range(len(KINDS))
    statements = [
        f"create temporary table batch as\n{query.sql(batch)};",
        f"update {table} t set {changed}\nfrom batch b where t.{own[0]} = b.{batch[0]};",
        f"insert into {table} ({', '.join(own[place] for place in places)})\n"
        f"select {', '.join(f'b.{batch[place]}' for place in places)}\nfrom batch b\n"
        f"where not exists (select 1 from {table} t where t.{own[0]} = b.{batch[0]});",
        f"if keep_days > 0 then\n    delete from {table}"
        f" where {own[TIMES[0]]} < now() - keep_days * interval '1 day';\nend if;",
        *(["execute (select statement from admin.after_load limit 1);"] if dynamic else []),
    ]
    body = indent("\n\n".join(statements), "    ")
    head = f"create or replace procedure raw.load_{target.name}(keep_days int)"
    return f"{head}\nlanguage plpgsql as $$\nbegin\n{body}\nend;\n$$;\n"


def dags(warehouse: Warehouse, chance: Random) -> dict[str, str]:
    """One for each 40 models: it builds a few marts, exports four of them, and sums one with pandas."""
    files = {}
    marts = warehouse.in_schemas("marts", "reports") or warehouse.models
    count = -(-len(warehouse.models) // 40)
    for number in range(count):
        own = marts[len(marts) * number // count : len(marts) * (number + 1) // count]
        exports = {f"export_{number}_{place}": chance.choice(own) for place in range(4)}
        for name, mart in exports.items():
            query = Query(chance)
            sql = query.sql(query.derived(query.read(mart.table, mart.table.name)))
            files[f"sql/{name}.sql"] = (
                f"drop table if exists exports.{name};\ncreate table exports.{name} as\n{sql};"
            )
        summed = chance.choice(own).table
        files[f"nightly_{number}.py"] = _DAG.format(
            name=f"nightly_{number}",
            domain=own[0].domain,
            exports=list(exports),
            selected=" ".join(mart.name for mart in own),
            table=summed.name,
            text=summed[TEXTS[0]],
            amount=summed[AMOUNTS[0]],
            other=summed[AMOUNTS[1]],
        )
    return files
