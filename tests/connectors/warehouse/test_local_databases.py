"""DuckDB and SQLite, for real."""

import json
import socket
import sqlite3
from contextlib import closing

import duckdb
import pytest

from lineage_assets.connectors.warehouse import connection
from lineage_assets.model.dataset import DatasetKind, Field
from lineage_assets.model.errors import LineageError
from lineage_assets.model.namespaces import target_namespace
from tests.connectors.warehouse.scanning import Estate

SHOP = """
create schema mart;
create table orders (id int, "Net Total" decimal(9, 2));
create table mart.orders (code int);
create table rates (rate int);
comment on table orders is 'One row per order';
comment on column orders.id is 'The key';
create macro doubled(x) as x * (select max(rate) from rates);
create view totals as select id, sum("Net Total") from orders group by 1;
create view old (a) as select doubled(id) from orders;
alter view old rename to renamed;
create view mart.mixed as select code, rate from mart.orders, rates;
"""
FLOWS = {
    "shop.main.orders.id > shop.main.totals.id",
    'shop.main.orders.net total > shop.main.totals.sum("net total")',
    "shop.main.orders.id > shop.main.renamed.a",
    "shop.main.rates.rate > shop.main.renamed.a",
    "shop.mart.orders.code > shop.mart.mixed.code",
    "shop.main.rates.rate > shop.mart.mixed.rate",
}
WAREHOUSE = {"kind": "warehouse", "url": "duckdb:///shop.duckdb"}


def run(folder, sql):
    with duckdb.connect(folder / "shop.duckdb") as database:
        database.execute(sql)


@pytest.fixture
def shop(tmp_path):
    run(tmp_path, SHOP)
    return Estate(tmp_path, WAREHOUSE)


def test_tables_comments_views_and_macros(shop, tmp_path):
    before = (tmp_path / "shop.duckdb").read_bytes()
    result = shop.scan()
    assert (result.error, result.warnings, shop.flows, shop.gaps) == (None, (), FLOWS, [])
    orders = shop.datasets["shop.main.orders"]
    assert orders.fields == (Field("id", "INTEGER", "The key"), Field("Net Total", "DECIMAL(9,2)"))
    assert orders.description == "One row per order"
    assert orders.ref.namespace == target_namespace({"type": "duckdb", "path": "shop.duckdb"}, str(tmp_path))
    assert shop.datasets["shop.main.totals"].kind is DatasetKind.VIEW
    assert (tmp_path / "shop.duckdb").read_bytes() == before


def test_a_rescan_reads_what_changed_and_retires_what_is_gone(shop, tmp_path):
    shop.scan()
    before = shop.fingerprint()
    assert (shop.scan().parsed, shop.fingerprint()) == ((), before)
    run(tmp_path, "drop view totals; alter table mart.orders add column note text")
    assert shop.fingerprint() != before
    assert sorted(shop.scan().parsed) == ["table:shop.mart.orders", "view:shop.mart.mixed:sql"]
    assert "shop.main.totals" not in shop.datasets


def test_schemas(shop):
    shop.configure({**WAREHOUSE, "schemas": ["MART", "nowhere"]})
    assert "nothing can be seen in the schema nowhere" in shop.scan().warnings[0]
    assert shop.flows == {flow for flow in FLOWS if "mixed" in flow}


def test_a_busy_or_missing_file_keeps_the_last_lineage(shop, tmp_path):
    shop.scan()
    with duckdb.connect(tmp_path / "shop.duckdb"):
        assert "open for writing" in shop.scan().error
    (tmp_path / "shop.duckdb").unlink()
    assert "does not exist" in shop.scan().error
    assert shop.flows == FLOWS
    assert not (tmp_path / "shop.duckdb").exists()


@pytest.mark.parametrize("column", ["code", "code + rate as code"])
def test_a_view_that_dbt_describes_has_one_writer(shop, tmp_path, column):
    node = {
        "unique_id": "model.shop.mixed",
        "resource_type": "model",
        "name": "mixed",
        "database": "shop",
        "schema": "mart",
        "relation_name": '"shop"."mart"."mixed"',
        "config": {"materialized": "view"},
        "compiled_code": f"select {column}, rate from shop.mart.orders, shop.main.rates",
    }
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json",
        "adapter_type": "duckdb",
    }
    (tmp_path / "manifest.json").write_text(
        json.dumps({"metadata": metadata, "nodes": {node["unique_id"]: node}})
    )
    shop.configure(WAREHOUSE, {"kind": "dbt", "path": "manifest.json"})
    shop.scan()
    assert shop.writers("shop.mart.mixed") == ["model.shop.mixed"]
    assert shop.flows == FLOWS | ({"shop.main.rates.rate > shop.mart.mixed.code"} if "+" in column else set())


def test_sqlite_through_the_inspector(tmp_path):
    with closing(sqlite3.connect(tmp_path / "app #1.db")) as database:
        database.executescript(
            "create table a (x int, y); create table audit (x int); create view v as select x from a;"
            "create trigger note after insert on a begin insert into audit (x) values (new.x); end"
        )
    estate = Estate(tmp_path, {"kind": "warehouse", "url": "sqlite:///app #1.db"})
    assert estate.scan().error is None
    assert estate.flows == {"main.a.x > main.v.x", "main.a.x > main.audit.x"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "shop.duckdb"}, "not a SQLAlchemy URL"),
        ({"url": "nosuchdb://"}, "there is no driver for nosuchdb"),
        ({"url": "duckdb://"}, "names no file"),
    ],
)
def test_bad_urls(tmp_path, options, message):
    assert message in Estate(tmp_path, {"kind": "warehouse", **options}).scan().error


@pytest.mark.parametrize(
    ("options", "message"),
    [({"history": "30"}, "a number and its unit"), ({"database": "x"}, "no `database`")],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(LineageError, match=message):
        Estate(tmp_path, {**WAREHOUSE, **options}).scan()


def test_a_server_that_never_answers_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "_GRACE", 0)
    monkeypatch.setenv("READER_PASSWORD", "hush-hush")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://me:${{READER_PASSWORD}}@127.0.0.1:{silent.getsockname()[1]}/db"
        error = Estate(tmp_path, {"kind": "warehouse", "url": url, "timeout": "0.2s"}).scan().error
    assert "no answer within 0.2 s" in error
    assert "hush" not in error
