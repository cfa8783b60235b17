import json
import textwrap

import pytest

from tests.connectors.airflow.scanning import SHAPES, Scan, write

HEAD = "from airflow.sdk import *; from airflow.providers.all import *; from datetime import timedelta\n"


@pytest.fixture
def scan(tmp_path):
    """Line 1 holds the imports, so the code's own first line is 2."""

    def run(code, files=None, others=(), **options):
        write(tmp_path, {"dags/d.py": HEAD + textwrap.dedent(code).lstrip("\n"), **(files or {})})
        found = Scan(tmp_path, *others, {"name": "af", "kind": "airflow", "path": "dags", **options})
        assert not found.errors
        return found

    return run


def one_task(call):
    return f"with DAG('d'):\n    {call}"


def test_every_way_to_declare_order(tmp_path):
    found = Scan(tmp_path, {"name": "af", "kind": "airflow", "path": str(SHAPES)})
    expected = {
        "feed_north": "step_00 step_01:step_00 mark_done:step_01",
        "feed_south": "step_00 mark_done:step_00",
        "arrows": "a b:a c:a d:b,c e:d f:e g:f",
        "chains": "a b:a c:a d:b e:c f:d,e g:f h:f i:g,h j:g,h",
        "groups": "start outer.first:start outer.aside:start outer.inner.x:outer.first "
        "outer.inner.y:outer.inner.x z:outer.inner.y end:outer.aside,z",
        "flow": "extract polish.tidy:extract polish.tidy__1:polish.tidy report:polish.tidy__1 extract__1 "
        "tidy:extract__1 query count:query tell:extract up between:up down:between,up",
    }
    assert found.order == {
        f"{dag}.{task}": [f"{dag}.{other}" for other in after.split(",") if other]
        for dag, text in expected.items()
        for task, _, after in (item.partition(":") for item in text.split())
    }
    assert not any(("order", "unknown") in job.properties for job in found.jobs.values())


def test_owner_schedule_and_sla(scan):
    job = scan("""
        ARGS = {"owner": "team-a, team-b", "sla": timedelta(hours=2)}
        dag = DAG("d", schedule_interval="@daily", default_args={**ARGS, "retries": 1})
        EmptyOperator(task_id="t", dag=dag)
    """).jobs["d.t"]
    assert (job.owners, job.schedule) == (("team-a", "team-b"), "@daily")
    assert job.max_duration.total_seconds() == 7200
    assert ("dag", "d") in job.properties


def test_order_across_dags(scan):
    order = scan("""
        ready = Asset("s3://lake/ready")
        with DAG("a"):
            go = TriggerDagRunOperator(task_id="go", trigger_dag_id="c")
            EmptyOperator(task_id="x", outlets=[ready]) >> go
        with DAG("b", schedule=ready | Asset("other")):
            EmptyOperator(task_id="x")
        with DAG("c"):
            EmptyOperator(task_id="x")
        with DAG("e"):
            ExternalTaskSensor(task_id="one", external_dag_id="a", external_task_id="x")
            ExternalTaskSensor(task_id="all", external_dag_id="a")
    """).order
    assert [order[name] for name in ("b.x", "c.x", "e.one", "e.all")] == [
        ["a.x"],
        ["a.go"],
        ["a.x"],
        ["a.go"],
    ]


def test_templates_files_and_connections(scan):
    template = """
        {% from 'macros.sql' import cents %}
        INSERT INTO {{ params.table }} (id{% for c in params.sums %}, {{ c }}{% endfor %})
        SELECT id
        {% for c in params.sums %}
            , {{ cents(c) }}
        {% endfor %}
        FROM {{ var.value.raw }}.orders
        WHERE day = '{{ ds }}'
    """
    found = scan(
        """
        with DAG("d", template_searchpath="/opt/airflow/include/sql", params={"sums": Param(["net", "tax"])}):
            PostgresOperator(task_id="t", postgres_conn_id="dw", sql="load.sql", params={"table": "totals"})
        """,
        {
            "include/sql/load.sql": template,
            "include/sql/macros.sql": "{% macro cents(c) %}{{ c }} / 100{% endmacro %}",
        },
        connections={"dw": {"namespace": "postgres://db:5432", "database": "shop", "schema": "mart"}},
        variables={"raw": "landing"},
    )
    assert found.flows == {f"shop.landing.orders.{c} > shop.mart.totals.{c}" for c in ("id", "net", "tax")}
    (definition,) = found.definitions
    assert (definition.dataset.namespace, definition.file) == ("postgres://db:5432", "include/sql/load.sql")
    assert {e.source.column: e.line for e in definition.edges} == {"id": 3, "net": 5, "tax": 5, "day": 8}
    assert not found.gaps
    assert not found.warnings


def test_loops_over_a_file_of_settings(scan):
    found = scan(
        """
        import yaml
        from pathlib import Path
        with open(Path(__file__).parent / "tables.yaml") as file, DAG("d"):
            for table, columns in yaml.safe_load(file).items():
                names = ", ".join(columns)
                sql = f"INSERT INTO m.{table} ({names}) SELECT {names} FROM r.{table}"
                SQLExecuteQueryOperator(task_id=table, sql=sql)
        """,
        {"dags/tables.yaml": "a: [x, y]\nb: [z]"},
    )
    assert found.flows == {"r.a.x > m.a.x", "r.a.y > m.a.y", "r.b.z > m.b.z"}


def test_both_sides_of_an_unknown_condition_count(scan):
    found = scan("""
        import os
        sql = "INSERT INTO t (a) SELECT a FROM live"
        if os.environ["STAGE"] == "test":
            sql = "INSERT INTO t (a) SELECT a FROM sample"
        with DAG("d"):
            SQLExecuteQueryOperator(task_id="t", sql=sql)
    """)
    assert found.flows == {"live.a > t.a", "sample.a > t.a"}


def test_tasks_learn_the_tables_that_others_create(scan):
    found = scan(
        one_task("""SQLExecuteQueryOperator(task_id="t", sql=[
            "CREATE TEMP TABLE w AS SELECT * FROM s.made", "CREATE TABLE s.copy AS SELECT * FROM w"])"""),
        {
            "dags/z.py": HEAD
            + "SQLExecuteQueryOperator(task_id='t', dag=DAG('z'), sql='CREATE TABLE s.made (a INT)')"
        },
    )
    assert found.flows == {"s.made.a > s.copy.a"}


def test_sql_given_to_hooks(scan):
    found = scan("""
        @task
        def load(table):
            PostgresHook(postgres_conn_id="dw").run(f"INSERT INTO {table} (a) SELECT b FROM src")

        def by_cursor(**context):
            with MySqlHook("app").get_conn() as connection:
                connection.cursor().execute("INSERT INTO u (a) SELECT c FROM src2 WHERE d = %s", [1])

        @task
        def frames():
            hook = PostgresHook("dw")
            hook.get_pandas_df("SELECT a FROM t").dropna().to_sql("out", hook.get_sqlalchemy_engine())

        with DAG("d"):
            load("t") >> frames() >> PythonOperator(task_id="c", python_callable=by_cursor)
    """)
    assert found.flows == {"src.b > t.a", "src2.c > u.a", "t.a > out.a"}
    assert not found.gaps
    assert "app, dw" in found.warnings[0]


def test_a_frame_is_followed_from_task_to_task(scan):
    found = scan("""
        import pandas as pd

        @dag
        def d():
            @task
            def extract(table):
                df = PostgresHook("dw").get_pandas_df(f"SELECT a, b FROM {table}")
                df[["b"]].to_csv("s3://lake/b.csv")
                return df

            @task
            def load(df, name="out"):
                df.assign(c=df.a + df.b)[["c"]].to_sql(name, PostgresHook("dw").get_sqlalchemy_engine())

            load(extract("t"))

        d()
    """)
    assert found.flows == {"t.b > b.csv.b", "t.a > out.c", "t.b > out.c"}
    assert not found.gaps


def test_an_outlet_that_the_code_is_not_seen_to_write_is_a_gap(scan):
    found = scan("""
        import pandas as pd

        @task(outlets=[Asset("s3://lake/out.csv"), Asset("s3://lake/model")])
        def train():
            pd.read_csv("s3://lake/in.csv")[["a"]].to_csv("s3://lake/out.csv")

        with DAG("d"):
            train()
    """)
    assert found.flows == {"in.csv.a > out.csv.a", "in.csv > model"}
    assert [gap.kind for gap in found.gaps] == ["opaque_code"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (
            "SqlToS3Operator(query='SELECT a FROM t', s3_bucket='b', s3_key='k/{{ ds }}.csv'",
            "t.a > k/{{ ds }}.csv.a",
        ),
        ("S3ToRedshiftOperator(s3_bucket='b', s3_key='k.csv', schema='s', table='t'", "k.csv > s.t"),
        ("PostgresToGCSOperator(sql='SELECT a FROM t', bucket='b', filename='f.json'", "t.a > f.json.a"),
        (
            "GCSToBigQueryOperator(bucket='b', source_objects=['f'], "
            "destination_project_dataset_table='p:d.t'",
            "f > p.d.t",
        ),
        (
            "GenericTransfer(sql='SELECT a FROM t', destination_table='u', "
            "insert_args={'target_fields': ['z']}",
            "t.a > u.z",
        ),
        (
            "BigQueryInsertJobOperator(configuration={'query': {'query': 'SELECT a FROM p.d.s', "
            "'destinationTable': {'projectId': 'p', 'datasetId': 'd', 'tableId': 't'}}}",
            "p.d.s.a > p.d.t.a",
        ),
        (
            "BashOperator(bash_command='./x', inlets=[Asset('s3://b/k')], "
            "outlets=[Dataset('postgres://h/db/s/t')]",
            "k > db.s.t",
        ),
    ],
)
def test_transfers_inlets_and_outlets(scan, call, expected):
    assert scan(one_task(f"{call}, task_id='t')")).flows == {expected}


def test_a_transfer_by_position_into_unknown_columns_is_a_guess(scan):
    found = scan(one_task("GenericTransfer(task_id='t', sql='SELECT a FROM t', destination_table='u')"))
    assert [edge.inferred for each in found.definitions for edge in each.edges] == [True]
    assert [gap.kind for gap in found.gaps] == ["unknown_schema"]


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        ("SQLExecuteQueryOperator(task_id='t', sql=Variable.get('q'))", "dynamic_sql"),
        ("SQLExecuteQueryOperator(task_id='t', sql='absent.sql')", "unparsed"),
        ("SQLExecuteQueryOperator(task_id='t', sql='../../../../../outside.sql')", "unparsed"),
        ("SQLExecuteQueryOperator(task_id='t', sql='{{ lipsum.__globals__.os.getcwd() }}')", "dynamic_sql"),
        ("SparkSubmitOperator(task_id='t', application='a.py')", "opaque_code"),
        ("PythonOperator(task_id='t', python_callable=lambda: 1)", "opaque_code"),
        ("[EmptyOperator(task_id=name) for name in Variable.get('names')]", "opaque_code"),
        ("import company; company.add_checks(EmptyOperator(task_id='t'))", "opaque_code"),
    ],
)
def test_what_cannot_be_followed_is_a_gap_with_its_line(scan, call, kind):
    assert [(gap.kind, gap.line) for gap in scan(one_task(call)).gaps] == [(kind, 3)]


def test_an_unknown_neighbour_makes_the_order_unknown(scan):
    job = scan(one_task("import company; company.gate >> EmptyOperator(task_id='t')")).jobs["d.t"]
    assert ("order", "unknown") in job.properties


def test_nothing_is_run(scan, tmp_path):
    mark = tmp_path / "mark.txt"
    scan(f"import os, pathlib\nm = '{mark}'; open(m, 'w'); os.mkdir(m); pathlib.Path(m).touch(); DAG('d')")
    assert not mark.exists()


@pytest.mark.parametrize(
    "broken", ["def (", "DAG('d'); x = 'a' * 10_000_000_000", "DAG('d'); [0 for a in range(9999999999)]"]
)
def test_a_broken_file_keeps_its_last_good_lineage(scan, broken):
    good = one_task("SQLExecuteQueryOperator(task_id='t', sql='INSERT INTO t (a) SELECT a FROM s')")
    scan(good)
    assert scan(good).parsed == []
    found = scan(broken + "  # dag")
    assert found.flows == {"s.a > t.a"}
    assert "dags/d.py" in found.warnings[0]


def test_secrets_in_a_task_are_not_kept(scan):
    found = scan("""
        @task
        def call():
            connect(password="hunter2", url="postgresql://me:hunter2@db/x")
        with DAG("d"):
            call()
    """)
    assert "connect" in found.definitions[0].code
    assert "hunter2" not in repr(found.definitions)


def test_airflowignore(scan):
    old = HEAD + one_task("EmptyOperator(task_id='old')")
    found = scan(
        one_task("EmptyOperator(task_id='t')"), {"dags/.airflowignore": "attic/", "dags/attic/o.py": old}
    )
    assert list(found.jobs) == ["d.t"]


def node(name, parents=(), tags=()):
    return {"name": name, "fqn": ["shop", "marts", name], "tags": tags, "depends_on": {"nodes": parents}}


@pytest.mark.parametrize(
    ("call", "models"),
    [
        (
            "BashOperator(task_id='t', bash_command='cd /opt/airflow/dbt && dbt deps && dbt run -s b+ 2>&1')",
            "bc",
        ),
        ("BashOperator(task_id='t', bash_command='dbt build --project-dir=/x/dbt --exclude tag:slow')", "ab"),
        ("DbtRunLocalOperator(task_id='t', project_dir='/usr/app/dbt', select=['1+c'])", "bc"),
        (
            "DbtTaskGroup('t', project_config=ProjectConfig('/a/dbt'), "
            "render_config=RenderConfig(select=['marts']))",
            "abc",
        ),
        ("DbtCloudRunJobOperator(task_id='t', job_id=7)", "a"),
    ],
)
def test_tasks_that_run_dbt_link_to_the_models(scan, call, models):
    nodes = {"model.shop.a": node("a"), "model.shop.b": node("b", ["model.shop.a"])}
    nodes["model.shop.c"] = node("c", ["model.shop.b"], ["slow"])
    cloud = {"dbt_project": "dbt", "dbt_cloud_jobs": {"7": "dbt run -s a"}} if "Cloud" in call else {}
    found = scan(one_task(call), {"dbt/target/manifest.json": json.dumps({"nodes": nodes})}, **cloud)
    built = [each.dataset.name for each in found.definitions if each.dataset and each.job == "d.t"]
    assert built == [f"model.shop.{name}" for name in models]
    assert not found.gaps


@pytest.mark.parametrize("files", [{}, {"dbt/target/manifest.json": '{"nodes": {}}'}])
def test_dbt_with_a_missing_or_stale_manifest_says_so(scan, files):
    (gap,) = scan(one_task("BashOperator(task_id='t', bash_command='cd dbt; dbt run -s new')"), files).gaps
    assert "dbt parse" in gap.message
