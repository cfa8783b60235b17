import pytest

from lineage_assets.model.namespaces import target_namespace, url_namespace

RED = "shop.c1x2y3.eu-west-1.redshift.amazonaws.com"
FABRIC = "ABC-DEF.z8b.datawarehouse.fabric.microsoft.com"

# namespace, a dbt target, URLs
SAME = [
    (
        "postgres://db.example.com:5432",
        {"type": "postgres", "host": "DB.example.com", "port": 5432, "password": "hunter2"},
        "postgresql://db.example.com/shop",
        "postgresql+psycopg://me:hunter2@db.example.com:5432/shop?sslmode=require",
        "postgres://me:hun@ter/2?@db.example.com/shop",
        "postgres://me:hun?ter=2@db.example.com/shop",
        "postgresql://db.example.com/shop?user=me@corp&password=a@hunter2",
        "postgresql:///shop?host=db.example.com&port=5432",
        "postgresql://db.example.com:5432,standby:5432/shop",
        "jdbc:postgresql://db.example.com/shop?password=a@hunter2",
    ),
    ("postgres://localhost:5432", {"type": "postgres", "host": "/run/pg"}, "postgresql:///shop"),
    ("postgres://[::1]:6000", {"type": "postgres", "host": "[::1]", "port": "6000"}, "postgres://[::1]:6000"),
    ("mysql://db:3306", {"type": "mariadb", "server": "db"}, "mysql+pymysql://me:pw@db/x", "jdbc:mysql://db"),
    (
        "redshift://shop.eu-west-1:5439",
        {"type": "redshift", "host": RED, "port": 5439},
        f"redshift+psycopg2://me:pw@{RED}/dev",
        f"postgresql://me:pw@{RED}:5439/dev",
        f"jdbc:redshift://{RED}:5439/dev",
    ),
    (
        "snowflake://acme-prod",
        {"type": "snowflake", "account": "ACME-PROD", "host": "proxy"},
        "snowflake://me:pw@acme-prod/db/public?warehouse=w",
        "jdbc:snowflake://acme-prod.privatelink.snowflakecomputing.com:443/?db=x",
    ),
    (
        "snowflake://xy123.eu-west-1.aws",
        {"type": "snowflake", "account": "xy123.eu-west-1"},
        "snowflake://me@xy123.eu-west-1.aws/db",
    ),
    ("snowflake://xy123.us-west-1.aws", {"type": "snowflake", "account": "xy123"}, "snowflake://xy123"),
    ("bigquery", {"type": "bigquery", "project": "p"}, "bigquery://p/d", "jdbc:bigquery://https://x:443;a=b"),
    (
        "mssql://db:1433",
        {"type": "sqlserver", "server": "db"},
        "mssql+pyodbc://me:pw@db/shop?driver=ODBC+Driver+18",
        "mssql+pyodbc:///?odbc_connect=Driver%3D%7BX%7D%3BServer%3Dtcp%3Adb%2C1433%3BPwd%3Dhunter2",
        "jdbc:sqlserver://db;databaseName=shop;password=a@hunter2",
        "jdbc:sqlserver://;serverName=db;portNumber=1433",
        "jdbc:jtds:sqlserver://db:1433/shop",
    ),
    (
        "sqlserver://w.sql.azuresynapse.net:1433",
        {"type": "synapse", "server": "w.sql.azuresynapse.net"},
        "mssql://w.sql.azuresynapse.net/pool",
    ),
    (
        "fabric-warehouse://abc-def.datawarehouse.fabric.microsoft.com",
        {"type": "fabric", "server": f"{FABRIC},1433"},
        f"mssql+pyodbc://{FABRIC}/w",
    ),
    (
        "oracle://db:1521",
        {"type": "oracle", "host": "db"},
        "oracle+oracledb://me:pw@db/?service_name=x",
        "jdbc:oracle:thin:me/hunter2@//db:1521/x",
        "jdbc:oracle:thin:@db:1521:ORCL",
        "jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=tcp)(HOST=db)(PORT=1521)))",
    ),
    (
        "awsathena://athena.eu-west-1.amazonaws.com",
        {"type": "athena", "region_name": "eu-west-1"},
        "awsathena+rest://KEY:a/b@athena.eu-west-1.amazonaws.com:443/x",
        "jdbc:awsathena://AwsRegion=eu-west-1;Password=hunter2",
    ),
    (
        "databricks://w.cloud.databricks.com",
        {"type": "databricks", "host": "https://w.cloud.databricks.com/", "token": "hunter2"},
        "databricks://token:hunter2@w.cloud.databricks.com:443?http_path=/sql/1",
    ),
    ("trino://t:443", {"type": "trino", "host": "t", "port": 443}, "trino://me@t:443/hive"),
    ("teradata://t:1025", {"type": "teradata", "host": "t"}, "jdbc:teradata://t/USER=me,DBS_PORT=1025"),
    ("clickhouse://c:8123", {"type": "clickhouse", "host": "c"}, "clickhouse+http://c/x"),
    (
        "duckdb:///srv/data/shop.duckdb",
        {"type": "duckdb", "path": "../data/shop.duckdb"},
        "duckdb:////srv/data/shop.duckdb",
        "duckdb:///../data/shop.duckdb?access_mode=read_only",
        "jdbc:duckdb:/srv/data/shop.duckdb",
    ),
    ("duckdb://:memory:", {"type": "duckdb"}, "duckdb:///:memory:", "duckdb://"),
    ("duckdb://md:shop", {"type": "duckdb", "path": "md:shop?token=hunter2"}, "duckdb:///motherduck:shop"),
    ("sqlite:///srv/dbt/a.db", {"type": "sqlite", "schemas_and_paths": {"main": "a.db"}}, "sqlite:///a.db"),
]


@pytest.mark.parametrize("case", SAME, ids=lambda case: case[0])
def test_a_profile_and_its_urls_give_one_namespace(case):
    expected, target, *urls = case
    assert target_namespace(target, "/srv/dbt") == expected
    assert {url: url_namespace(url, "/srv/dbt") for url in urls} == dict.fromkeys(urls, expected)


@pytest.mark.parametrize("url", ["", "shop", "me:hunter2@db", "postgresql://me:hunter2", "snowflake://"])
def test_a_url_that_names_no_server_has_no_namespace(url):
    assert url_namespace(url) is None


@pytest.mark.parametrize("target", [{}, {"type": "postgres"}, {"type": "postgres", "host": "{{ x }}"}])
def test_a_target_that_names_no_server_has_no_namespace(target):
    assert target_namespace(target) is None


def test_a_connection_string_in_a_duckdb_path_is_dropped():
    target = {"type": "duckdb", "path": "ducklake:postgres:dbname=x password=hunter2"}
    assert target_namespace(target) == "duckdb://ducklake"
