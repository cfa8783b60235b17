import sqlite3
from contextlib import closing, contextmanager

import dagster as dg
import duckdb
import pytest
import sqlalchemy

from lineage_assets import LineageError, sql_asset, with_lineage
from lineage_assets.model.names import DatasetRef
from tests.orchestration.runs import columns_of, deps_of, edges_of, gaps_of, lineage_of, metadata_of, run

SETUP = (
    'CREATE TABLE raw.orders ("OrderId" INT, day TEXT, amount INT)',
    "INSERT INTO raw.orders VALUES (1, 'mon', 5), (2, 'mon', 7), (3, 'tue', 1)",
)
orders = dg.AssetSpec(["shop", "sales"], metadata={"dagster/table_name": "raw.orders"})


@pytest.fixture
def path(tmp_path):
    with duckdb.connect(tmp_path / "shop.duckdb") as connection:
        connection.execute(";".join(("CREATE SCHEMA raw", *SETUP)))
    return tmp_path / "shop.duckdb"


def rows(path, query):
    with duckdb.connect(path) as connection:
        return connection.execute(query).fetchall()


def made(sql, name="made", **options):
    return sql_asset(sql, name=name, **options)(lambda: None)


def parents(*assets, **options):
    graph = with_lineage(dg.Definitions(assets), **options).resolve_asset_graph()
    return sorted(parent.to_user_string() for parent in graph.get(dg.AssetKey("made")).parent_keys)


def test_queries_run_in_order_and_carry_their_lineage(path):
    daily = made(
        "SELECT day, sum(amount), max(orderid) AS last FROM raw.orders WHERE amount > 1 GROUP BY day; -- end",
        "daily",
        connection=f"duckdb:///{path}",
        table="mart.per_day",
    )
    result = run(made("SELECT * FROM mart.per_day", connection=path, view=True), daily, orders)

    assert rows(path, "FROM made") == [("mon", 12, 2)]
    assert deps_of(result, "daily") == {
        "day": ["shop/sales.day"],
        "sum(amount)": ["shop/sales.amount"],
        "last": ["shop/sales.OrderId"],
    }
    assert ("shop.raw.orders.amount", None, "FILTER") in edges_of(result, "daily")
    assert deps_of(result, "made")["last"] == ["daily.last"]
    assert columns_of(result, "made") == ["day", "sum(amount)", "last"]
    assert metadata_of(result, "made")["dagster/table_name"].value == "shop.main.made"
    own = lineage_of(result, "made").datasets[0]
    assert (own.ref, own.kind) == (DatasetRef("shop.main.made", f"duckdb://{path}"), "view")
    assert gaps_of(result, "daily") == gaps_of(result, "made") == []


@pytest.mark.parametrize(
    ("sql", "others", "expected"),
    [
        ("SELECT * FROM RAW.Orders", [orders], ["shop/sales"]),
        ("SELECT * FROM raw.orders a, shop.raw.orders b", [orders], ["shop/sales"]),
        ("SELECT * FROM raw.orders", [dg.AssetSpec(["lake", "raw", "orders"])], ["lake/raw/orders"]),
        ("SELECT * FROM raw.orders", [dg.AssetSpec("orders")], ["orders"]),
        ("SELECT * FROM raw.orders", [dg.AssetSpec(["mart", "orders"])], ["raw/orders"]),
        ("SELECT * FROM orders", [orders], ["orders"]),
        ("WITH orders AS (SELECT 1 AS a) SELECT a FROM orders", [dg.AssetSpec("orders")], []),
        ("SELECT * FROM read_csv('x.csv')", [], []),
        (
            "INSERT INTO made SELECT * FROM raw.orders WHERE day > (SELECT max(day) FROM made)",
            [orders],
            ["shop/sales"],
        ),
    ],
)
def test_dependencies_come_from_the_sql(sql, others, expected):
    assert parents(made(sql, connection="shop.duckdb"), *others) == expected


def test_two_spellings_of_one_table_and_a_listed_dependency_run(path):
    upstream = dg.asset(key=orders.key, metadata=orders.metadata)(lambda: None)
    sql = "SELECT a.day FROM raw.orders a, shop.raw.orders b"
    result = run(made(sql, connection=path, deps=[upstream]), upstream)
    assert [e.step_key for e in result.get_step_success_events()] == ["shop__sales", "made"]


def test_an_ambiguous_table_warns_until_deps_settles_it():
    others = [dg.AssetSpec(name, metadata={"dagster/table_name": f"{name}.orders"}) for name in "ab"]
    with pytest.warns(UserWarning, match="could be a or b"):
        assert parents(made("SELECT * FROM orders", connection="postgresql:///db"), *others) == ["orders"]
    assert parents(made("SELECT * FROM orders", connection="postgresql:///db", deps=["b"]), *others) == ["b"]


def test_a_table_of_another_database_is_no_dependency_until_namespaces_joins_them():
    writer = made("SELECT 1 AS a", "writer", connection="postgresql://db/shop", table="raw.orders")
    reader = made("SELECT a FROM raw.orders", connection="postgresql://pooler:6432/shop")
    with pytest.warns(UserWarning, match="writer is in postgres://db:5432"):
        assert parents(writer, reader) == ["raw/orders"]
    assert parents(writer, reader, namespaces={"postgres://pooler:6432": "postgres://db:5432"}) == ["writer"]


def test_a_table_that_no_asset_makes_is_an_external_asset(path):
    result = run(made("SELECT amount FROM raw.orders", connection=path))
    assert deps_of(result, "made") == {"amount": ["raw/orders.amount"]}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_sql_file_is_read_as_people_save_it(path, encoding):
    file = path.with_name("made.sql")
    file.write_bytes(
        "-- café\r\n\r\nSELECT\r\n  amount * 2 AS twice\r\nFROM raw.orders;\r\n".encode(encoding)
    )
    [definition] = lineage_of(run(made(file, connection=path)), "made").definitions

    assert rows(path, "SELECT sum(twice) FROM made") == [(26,)]
    assert (definition.file, definition.columns[0].line) == (str(file), 4)


def test_a_partitioned_script_takes_parameters_and_a_resource(path):
    class Warehouse(dg.ConfigurableResource):
        @contextmanager
        def get_connection(self):
            with duckdb.connect(path) as connection:
                yield connection

    @sql_asset(
        """
        BEGIN;
        CREATE TABLE IF NOT EXISTS daily (day TEXT, total INT);
        DELETE FROM daily WHERE day = $day;
        INSERT INTO daily SELECT day, sum(amount) FROM raw.orders WHERE day = $day GROUP BY day;
        COMMIT;
        """,
        resource_key="warehouse",
        dialect="duckdb",
        partitions_def=dg.StaticPartitionsDefinition(["mon", "tue"]),
    )
    def daily(context: dg.AssetExecutionContext) -> dict[str, str]:
        return {"day": context.partition_key}

    for day in ("mon", "tue", "mon"):
        result = run(daily, orders, resources={"warehouse": Warehouse()}, partition_key=day)
    assert rows(path, "FROM daily ORDER BY day") == [("mon", 12), ("tue", 1)]
    assert deps_of(result, "daily") == {"day": ["shop/sales.day"], "total": ["shop/sales.amount"]}


def test_a_failed_script_changes_nothing(path):
    script = "DELETE FROM raw.orders; INSERT INTO raw.orders SELECT * FROM missing"
    assert not run(made(script, connection=path), raise_on_error=False).success
    assert rows(path, "SELECT count(*) FROM raw.orders") == [(3,)]


def test_a_direct_call_runs_the_query(path, monkeypatch):
    asset = made("SELECT 1 AS one", connection=dg.EnvVar("SHOP_URL"))
    with pytest.raises(LineageError, match="Set SHOP_URL"):
        asset()
    monkeypatch.setenv("SHOP_URL", f"duckdb:///{path}")
    asset()
    assert rows(path, "FROM made") == [(1,)]


def test_sqlite_replaces_the_table_and_keeps_it_when_the_query_fails(tmp_path):
    file = tmp_path / "shop.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(";".join(SETUP).replace("raw.", ""))
    url = f"sqlite:///{file}"
    first = made("SELECT *, '100% :a' AS note FROM orders", connection=url)
    view = made("SELECT note FROM made", "notes", connection=sqlalchemy.create_engine(url), view=True)
    for _ in range(2):
        result = run(first, view)
    for bad in ("SELECT nope FROM orders", "DROP TABLE made; SELECT nope FROM orders"):
        assert not run(made(bad, connection=url), raise_on_error=False).success

    assert deps_of(result, "made")["OrderId"] == ["orders.OrderId"]
    assert deps_of(result, "notes") == {"note": ["made.note"]}
    with closing(sqlite3.connect(file)) as connection:
        assert connection.execute("SELECT note FROM notes").fetchall() == [("100% :a",)] * 3


@pytest.mark.integration
def test_postgres(postgres):
    url = sqlalchemy.make_url(postgres.new_database()).set(drivername="postgresql+psycopg")
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        connection.exec_driver_sql(";".join(("CREATE SCHEMA raw", *SETUP)))

    @sql_asset(
        "SELECT *, amount::text AS shown FROM raw.orders WHERE day = :day", connection=url, table="Mart.Big"
    )
    def big():
        return {"day": "mon"}

    last = made("SELECT count(*), max(shown) FROM mart.big WHERE day LIKE 'm%'", connection=engine)
    for _ in range(2):
        result = run(last, big, orders)

    with engine.connect() as connection:
        assert connection.exec_driver_sql("TABLE made").all() == [(2, "7")]
    assert deps_of(result, "big")["OrderId"] == ["shop/sales.OrderId"]
    assert deps_of(result, "made") == {"max": ["big.shown"]}
    namespace = f"postgres://{url.host}:{url.port}"
    assert lineage_of(result, "made").datasets[0].ref == DatasetRef(f"{url.database}.public.made", namespace)
    assert gaps_of(result, "big") == gaps_of(result, "made") == []


@pytest.mark.parametrize(
    ("sql", "options", "message"),
    [
        ("SELECT 1", {}, "either `connection` or `resource_key`"),
        ("missing.sql", {"connection": "a.duckdb"}, "cannot read .*missing.sql"),
        ("-- nothing", {"connection": "a.duckdb"}, "has no SQL"),
        ("SELECT 1", {"connection": "host=db password=hunter2"}, "^The connection is neither"),
        ("SELECT 1", {"connection": "a.duckdb", "dialect": "klingon"}, "not a SQL dialect"),
        ("SELECT 1", {"connection": "a.duckdb", "table": "a b; c"}, "not a table's name"),
        ("DELETE FROM t", {"connection": "a.duckdb", "view": True}, "needs one SELECT"),
        (
            "SELECT 1",
            {"connection": "a.duckdb", "partitions_def": dg.StaticPartitionsDefinition(["a"])},
            "would replace all the other partitions",
        ),
    ],
)
def test_mistakes_are_named_when_the_asset_is_defined(sql, options, message):
    with pytest.raises(LineageError, match=message):
        made(sql, **options)


def test_unreadable_sql_warns_of_missing_dependencies():
    with pytest.warns(UserWarning, match="may lack dependencies"):
        made("SELECT FROM FROM (", connection="a.duckdb")


def test_a_scripts_closing_select_is_not_taken_for_its_table(path):
    script = "CREATE TABLE made AS SELECT amount FROM raw.orders; SELECT day AS amount FROM raw.orders"
    result = run(made(script, connection=path))
    assert edges_of(result, "made") == {("shop.raw.orders.amount", "amount", "IDENTITY")}


def test_a_thousand_columns_are_all_recorded_but_not_all_shown(path):
    columns = ", ".join(f"amount + {n} AS c{n}" for n in range(1000))
    result = run(made(f"SELECT {columns} FROM raw.orders", connection=path))

    assert deps_of(result, "made") == {f"c{n}": ["raw/orders.amount"] for n in range(1000)}
    assert len(metadata_of(result, "made")["Column lineage"].value) < 20_000


def test_a_script_that_also_writes_a_log_is_the_table_of_its_name(path):
    rows(path, "CREATE TABLE log (n INT)")
    script = "CREATE TABLE made AS SELECT day FROM raw.orders; INSERT INTO log SELECT count(*) FROM made"
    result = run(made(script, connection=path), orders)

    assert metadata_of(result, "made")["dagster/table_name"].value == "shop.main.made"
    assert deps_of(result, "made") == {"day": ["shop/sales.day"]}
