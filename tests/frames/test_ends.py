"""How reads and writes become datasets. The scripts are never run, and the services in them do not exist."""

import ast
import textwrap

import pytest

from lineage_assets.frames.ends.names import Database, database_at
from lineage_assets.frames.ends.secrets import redact_python
from lineage_assets.model.names import DatasetRef
from tests.connectors.reading import Read

HEADER = "import pandas as pd, polars as pl, duckdb, sqlalchemy as sa\n"
HEADER += "import psycopg2, requests, httpx, boto3, io, json\n"
PG = "postgres://db:5432"


@pytest.fixture
def script(tmp_path):
    def read(code, tables=None, **keys):
        return Read("python", tmp_path, {"job.py": HEADER + textwrap.dedent(code)}, tables, **keys)

    return read


def named(found):
    return {ref for d in found.lineage.definitions for ref in (d.dataset, *d.inputs) if ref}


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql+psycopg://me:p@ss/w@db/shop", Database(PG, "postgres", ("shop", "public"))),
        ("jdbc:postgresql://db/shop?currentSchema=s", Database(PG, "postgres", ("shop", "s"))),
        ("postgresql://{user}:{word}@{host}/shop", Database(None, "postgres", ("shop", "public"))),
        ("mysql+pymysql://u:p@db/app", Database("mysql://db:3306", "mysql", ("app",))),
        (
            "snowflake://u:p@org-acct/dw/mart?role=r",
            Database("snowflake://org-acct", "snowflake", ("dw", "mart")),
        ),
        ("jdbc:sqlserver://db;databaseName=erp", Database("mssql://db:1433", "tsql", ("erp", "dbo"))),
        ("bigquery://proj/set", Database("bigquery", "bigquery", ("proj", "set"))),
        ("duckdb:////srv/shop.duckdb", Database("duckdb:///srv/shop.duckdb", "duckdb", ("shop", "main"))),
        ("{url}", Database()),
    ],
)
def test_a_url_gives_the_database(url, expected):
    assert database_at(url) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ('"./data/../in.csv"', DatasetRef("in.csv", "file")),
        ('Path(__file__).parent / "data" / "in.csv"', DatasetRef("data/in.csv", "file")),
        ('"s3a://key:secret@lake/in.csv"', DatasetRef("in.csv", "s3://lake")),
        ('f"gs://lake/day={day}/in.csv"', DatasetRef("day={day}/in.csv", "gs://lake")),
        ('"https://example.com/in.csv?sig=abc"', DatasetRef("in.csv", "https://example.com")),
        ('open("in.csv")', DatasetRef("in.csv", "file")),
        ('glob.glob("in/*.csv")[0]', DatasetRef("in/*.csv", "file")),
        ('boto3.client("s3").get_object(Bucket="lake", Key="k")["Body"]', DatasetRef("k", "s3://lake")),
        (
            'io.StringIO(requests.get("https://example.com/v1/x").text)',
            DatasetRef("v1/x", "https://example.com"),
        ),
    ],
)
def test_a_file_is_named_as_the_other_connectors_name_it(script, path, expected):
    found = script(
        f'import glob\nfrom pathlib import Path\npd.read_csv({path})[["a"]].to_parquet("out.parquet")'
    )
    assert named(found) == {expected, DatasetRef("out.parquet", "file")}
    assert (found.edges, found.gaps) == ({f"{expected.name}.a > out.parquet.a"}, [])


CASES = {
    "read_sql and to_sql": (
        """
        engine = sa.create_engine("postgresql://me:pw@db/shop")
        df = pd.read_sql("SELECT id, a + b AS c FROM t WHERE d > %(day)s", engine, params={"day": 1})
        df.to_sql("out", engine, schema="mart", index=False)
        """,
        {
            "shop.public.t.id > shop.mart.out.id",
            "shop.public.t.a > shop.mart.out.c transformation",
            "shop.public.t.b > shop.mart.out.c transformation",
            "shop.public.t.d > shop.mart.out filter",
        },
    ),
    "the index is written unless it is turned off": (
        """
        df = pd.read_csv("in.csv", usecols=["k", "a"], index_col="k")
        df.to_csv("with.csv")
        df.to_csv("without.csv", index=False, header=["b"])
        """,
        {"in.csv.k > with.csv.k", "in.csv.a > with.csv.a", "in.csv.a > without.csv.b"},
    ),
    "a file with no header has the names that it is given": (
        'pd.read_csv("in.csv", header=None, names=["x"]).to_excel("out.xlsx", sheet_name="S")',
        {"in.csv.x > out.xlsx#S.x"},
    ),
    "parquet filters": (
        'pd.read_parquet("in", columns=["a"], filters=[("y", "=", 1)]).to_json("out", orient="records")',
        {"in.a > out.a", "in.y > out filter"},
    ),
    "chunks": (
        """
        for chunk in pd.read_csv("in.csv", chunksize=10):
            chunk[["a"]].to_csv("out.csv", mode="a")
        """,
        {"in.csv.a > out.csv.a"},
    ),
    "a temporary table lasts from one call to the next": (
        """
        with psycopg2.connect(host="db", dbname="shop") as connection, connection.cursor() as cursor:
            cursor.execute("CREATE TEMP TABLE w AS SELECT a FROM t")
            cursor.execute("INSERT INTO u (b) SELECT a FROM w")
        """,
        {"shop.public.t.a > shop.public.u.b"},
    ),
    "a connection from a helper": (
        """
        from contextlib import contextmanager

        @contextmanager
        def opened():
            yield sa.create_engine("mysql://db/app").connect()

        with opened() as c:
            c.execute(sa.text("INSERT INTO u (b) SELECT a FROM t WHERE x = :x"), {"x": 1})
        """,
        {"app.t.a > app.u.b", "app.t.x > app.u filter"},
    ),
    "a cursor's rows, by position": (
        """
        cursor = psycopg2.connect("postgresql://db/shop").cursor()
        cursor.execute("SELECT a, b FROM s.t")
        pd.DataFrame(cursor.fetchall(), columns=["b", "a"]).to_csv("out.csv")
        """,
        {"shop.s.t.a > out.csv.b", "shop.s.t.b > out.csv.a"},
    ),
    "COPY from a buffer": (
        """
        buffer = io.StringIO()
        pd.read_csv("in.csv")[["a", "b"]].to_csv(buffer, index=False)
        buffer.seek(0)
        psycopg2.connect("postgresql://db/shop").cursor().copy_expert("COPY s.t (x, y) FROM STDIN", buffer)
        """,
        {"in.csv.a > shop.s.t.x", "in.csv.b > shop.s.t.y"},
    ),
    "DuckDB reads a frame by name, and its tables in memory are traced through": (
        """
        sales = pd.read_csv("in.csv").rename(columns={"a": "b"})
        duckdb.sql("CREATE TABLE totals AS SELECT sum(b) AS total FROM sales")
        duckdb.sql("SELECT total FROM totals").df().to_csv("out.csv")
        """,
        {"in.csv.a > out.csv.total aggregation"},
    ),
    "a DuckDB table hides a frame of its name": (
        """
        t = pd.read_csv("in.csv")
        duckdb.sql("CREATE TABLE t AS SELECT b AS a FROM 'other.csv'")
        duckdb.sql("SELECT a FROM t").write_parquet("out")
        """,
        {"other.csv.b > out.a"},
    ),
    "a registered frame": (
        """
        con = duckdb.connect("shop.duckdb")
        con.register("v", pd.read_csv("in.csv")[["a"]])
        con.execute("CREATE TABLE t AS SELECT * FROM v")
        con.table("t").filter("a > 1").project("a AS b").to_csv("out.csv")
        """,
        {"in.csv.a > shop.main.t.a", "shop.main.t.a > out.csv.b", "shop.main.t.a > out.csv filter"},
    ),
    "an API's list": (
        """
        with httpx.Client(base_url="https://example.com/v1") as client:
            response = client.get("/orders", params={"page": 1})
        response.raise_for_status()
        pd.DataFrame(response.json())[["id"]].to_csv("out.csv")
        """,
        {"v1/orders.id > out.csv.id"},
    ),
    "a list inside an API's answer": (
        """
        answer = requests.get("https://example.com/orders?key=k").json()
        pd.json_normalize(answer["data"])[["id"]].to_csv("out.csv")
        """,
        {"orders.data.id > out.csv.id transformation", "orders.data > out.csv join"},
    ),
    "a frame that is posted": (
        'requests.post("https://example.com/x", json=pd.read_csv("in.csv")[["a"]].to_dict("records"))',
        {"in.csv.a > POST x.a"},
    ),
    "objects that are downloaded and put": (
        """
        s3 = boto3.client("s3")
        s3.download_file("lake", "in.csv", "/tmp/copy.csv")
        s3.put_object(Bucket="lake", Key="out.csv", Body=pd.read_csv("/tmp/copy.csv")[["a"]].to_csv())
        """,
        {"in.csv.a > out.csv.a"},
    ),
    "a temporary file": (
        """
        import os, tempfile
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "x.parquet")
            pd.read_csv("in.csv")[["a"]].to_parquet(path)
            boto3.resource("s3").Bucket("lake").upload_file(path, "out")
        """,
        {"in.csv.a > out.a"},
    ),
    "BigQuery's client": (
        """
        from google.cloud import bigquery
        client = bigquery.Client(project="p")
        client.load_table_from_dataframe(client.query("SELECT a FROM d.t").to_dataframe(), "p.d.u")
        """,
        {"p.d.t.a > p.d.u.a"},
    ),
}


@pytest.mark.parametrize(("code", "edges"), CASES.values(), ids=CASES)
def test_the_edges_of_a_script(script, code, edges):
    found = script(code)
    assert (found.edges, found.gaps) == (edges, [])


def test_values_that_are_bound_into_sql_are_no_constants(script):
    found = script("""
        cursor = psycopg2.connect("postgresql://db/shop").cursor()
        for order in requests.get("https://example.com/orders").json():
            if order["paid"]:
                cursor.execute("INSERT INTO s.t (a, b, c) VALUES (%s, %s, 1)", (order["id"], order["n"] * 2))
    """)
    assert found.edges == {"orders.id > shop.s.t.a", "orders.n > shop.s.t.b transformation"}
    assert found.gaps == [("opaque_code", None)]


def test_topics_are_named_as_the_kafka_connector_names_them(script):
    found = script("""
        from confluent_kafka import Producer
        from kafka import KafkaConsumer
        producer = Producer({"bootstrap.servers": "broker,other:9093"})
        for message in KafkaConsumer("raw", bootstrap_servers=["broker:9092"], value_deserializer=json.loads):
            producer.produce("clean", json.dumps({"cents": message.value["euros"] * 100}).encode())
    """)
    assert named(found) == {DatasetRef(name, "kafka://broker:9092") for name in ("raw", "clean")}
    assert found.edges == {"raw.euros > clean.cents transformation"}
    assert (found.gaps, found.dataset("raw").kind) == ([("opaque_code", None)], "topic")


@pytest.mark.parametrize(
    "code",
    [
        'pd.read_csv(sys.argv[1])[["a"]].to_csv("out.csv")',
        'pd.read_csv("in.csv")[["a"]].to_sql(sys.argv[1], "sqlite://")',
        'pd.read_sql(sys.argv[1], "sqlite://")[["a"]].to_csv("out.csv")',
        'pd.read_sql(f"SELECT a FROM t {sys.argv[1]}", "sqlite://").to_csv("out.csv")',
        'pd.read_sql(f"SELECT a FROM {sys.argv[1]}.t", "sqlite://").to_csv("out.csv")',
        'pd.read_csv("in.csv", header=0, names=["x"]).to_csv("out.csv")',
        'pd.read_csv("in.csv", **options)[["a"]].to_csv("out.csv")',
        "import model\nscores = model.run()\nduckdb.sql(\"COPY (SELECT a FROM scores) TO 'out.csv'\")",
        'import model\nmodel.run().to_csv("out.csv")',
    ],
)
def test_what_is_not_known_is_a_gap_on_what_is_written(script, code):
    assert script(f"import sys\n{code}").lineage.definitions[0].gaps


@pytest.mark.parametrize("connection", ['psycopg2.connect("")', "connections[0]"])
def test_sql_is_never_lost(script, connection):
    found = script(f"""
        conn = {connection}
        conn.execute("INSERT INTO u (a) SELECT a FROM t")
        conn.execute(input())
    """)
    assert (found.edges, found.gaps) == ({"t.a > u.a"}, [("dynamic_sql", None)])


def test_the_sources_settings_place_a_connection_that_the_code_does_not(script):
    code = 'import os\npd.read_sql("SELECT * FROM t", os.environ["URL"]).to_csv("out.csv")'
    found = script(code, {"shop.public.t": "a"}, dialect="postgres", database="shop")
    assert (found.edges, found.gaps) == ({"shop.public.t.a > out.csv.a"}, [])


def test_a_bare_name_is_not_taken_for_a_table_of_some_schema(script):
    found = script('pd.read_sql("SELECT a FROM t", conn).to_csv("out.csv")', {"sales.t": "a"})
    assert found.edges == {"t.a > out.csv.a"}


def test_no_credential_is_kept(script):
    found = script("""
        PASSWORD = "hunter2"  # It isn't rotated: password=hunter2
        KEYS = {"X-Api-Key": "hunter2", "Authorization": "Bearer hunter2"}
        a = pd.read_sql("SELECT a FROM t", f"postgresql://me:{PASSWORD}@db/shop")
        b = pd.read_sql("SELECT a FROM t", psycopg2.connect("host=db password=hunter2"))
        c = pd.read_csv("https://me:hunter2@example.com/x.csv?token=hunter2", auth={"secret": "hunter2"})
        d = pd.DataFrame(requests.get("https://hunter2@example.com/y", auth=("me", "hunter2")).json())
        e = pd.concat([a, b, c, d]).assign(z=lambda f: lookup(f.a, api_key="hunter2"))
        e.to_sql("out", "mysql://me:hunter2@db/app")
        requests.post("https://example.com/hooks/hunter2hunter2hunter2hunter2", json=e.to_dict("records"))
    """)
    assert {d.dataset.name for d in found.lineage.definitions} == {"app.out", "POST hooks/{token}"}
    assert "hunter2" not in repr(found.lineage)
    ast.parse(found.lineage.definitions[0].code)


@pytest.mark.parametrize("code", ['df[["token", "amount"]]', 'df["password"] == "x"', "bypass = 'yes'"])
def test_code_with_no_credential_stays_as_it_is(code):
    assert redact_python(code) == code


@pytest.mark.parametrize(
    "code",
    [
        "con = pymysql.connect('db', 'etl', 'hunter2', 'shop')",
        "con = None; pd.read_sql('select a from t', pymysql.connect('db', 'etl', 'hunter2')).to_csv('b.csv')",
        "word = 'hunter2'; con = psycopg2.connect(host='db', password=word)",
        "word = 'hunter2'; con = sa.create_engine(f'postgresql://etl:{word}@db/shop')",
        "def open_db(user, password): ...\ncon = open_db('etl', 'hunter2')",
        "def _never_called():\n    return ftplib.FTP('files', 'etl', 'hunter2')\ncon = None",
        "con = cx_Oracle.connect('etl/hunter2@db:1521/erp')",
        "con = vendor.connect('db', 5000, 'etl', 'hunter2')",
    ],
)
def test_a_password_is_not_kept_however_it_is_passed(script, code):
    found = script(f"import pymysql, cx_Oracle, vendor\n{code}\npd.read_csv('a.csv').to_csv('c.csv')").lineage
    assert "hunter2" not in repr(found)
    assert "'a.csv'" in found.definitions[0].code


@pytest.mark.parametrize(
    "code",
    [
        "sa.orm.Session(engine).add(Audit(id=1))",
        "db.session.add_all(rows)",
        "import subprocess; subprocess.run(['psql', '-f', 'load.sql'])",
        "import os; os.system('cd out && gsutil cp a.csv gs://lake')",
    ],
)
def test_data_that_moves_unread_is_a_gap(script, code):
    assert [(gap.kind, gap.line) for d in script(code).lineage.definitions for gap in d.gaps] == [
        ("opaque_code", 3)
    ]


@pytest.mark.parametrize("write", ["write_text(df.to_csv())", "open('w').write(df.to_json())"])
def test_a_path_is_written_by_its_own_methods(script, write):
    found = script(f"import pathlib\ndf = pd.read_csv('a.csv')[['id']]\npathlib.Path('b.csv').{write}")
    [edge] = [edge for d in found.lineage.definitions if d.dataset.name == "b.csv" for edge in d.edges]
    assert (str(edge.source), edge.column) == ("a.csv.id", "id")


@pytest.mark.parametrize("timeout", ["5", "attempt"])
def test_a_connection_that_is_retried_keeps_its_database(script, timeout):
    found = script(f"""
        for attempt in range(3):
            try:
                db = psycopg2.connect("postgresql://db/shop", connect_timeout={timeout})
                break
            except OSError:
                pass
        pd.read_sql("select a from t", db).to_csv("out.csv")
    """)
    assert named(found) == {DatasetRef("shop.public.t", PG), DatasetRef("out.csv", "file")}
