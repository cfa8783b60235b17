"""A real PostgreSQL: its catalog, pg_stat_statements and the three forms of its log."""

import shutil
import subprocess
import time
from contextlib import suppress
from datetime import timedelta

import psycopg
import pytest

from lineage_assets.connectors.warehouse.connection import QueryError, fetch
from lineage_assets.connectors.warehouse.source import system_at
from tests.connectors.warehouse.scanning import Estate
from tests.postgres import Postgres

pytestmark = pytest.mark.integration

SHOP = """
create schema raw; create schema mart;
create table raw.orders (id int, "Net %" numeric(9, 2), doc jsonb);
comment on column raw.orders.id is 'The key';
create table mart.daily (total numeric, twice numeric generated always as (total * 2) stored);
create table audit (id int); create table mart.copied (id int);
create view mart.latest as select id, doc ->> 'city' as city from raw.orders;
create materialized view mart.counts (town, n) as select city, max(id) from mart.latest group by 1;
create procedure mart.fill() language plpgsql set search_path = mart, raw as $$
begin
    create temp table w as select "Net %" as net from orders;
    insert into daily (total) select sum(net) from w;
end $$;
comment on procedure mart.fill is 'Nightly totals';
create function note() returns trigger language plpgsql as $$
begin insert into audit values (new.id); return new; end $$;
create trigger noted after insert on raw.orders for each row execute function note();
"""
FLOWS = {
    "raw.orders.id > mart.latest.id",
    "raw.orders.doc.city > mart.latest.city",
    "mart.latest.city > mart.counts.town",
    "mart.latest.id > mart.counts.n",
    "raw.orders.net % > mart.daily.total",
    "mart.daily.total > mart.daily.twice",
    "raw.orders.id > public.audit.id",
}
HISTORY = [
    "create extension pg_stat_statements",
    "create temp table picked as select id from raw.orders where date '2025-01-01' < now() and id > 5",
    "insert into mart.copied select id from picked",
    "call mart.fill()",
]
COPIED = "raw.orders.id > mart.copied.id"


def run(url, *statements):
    with psycopg.connect(url, autocommit=True) as connection:
        for statement in statements:
            connection.execute(statement)


def local(estate, url):
    return {flow.replace(url.rpartition("/")[2] + ".", "") for flow in estate.flows}


@pytest.fixture
def url(postgres):
    run(found := postgres.new_database(), SHOP)
    return found


def test_the_catalog(url, tmp_path, postgres):
    estate = Estate(tmp_path, {"kind": "warehouse", "url": url, "history": 0})
    result, name = estate.scan(), url.rpartition("/")[2]
    assert (result.error, result.warnings, estate.gaps) == (None, (), [])
    assert local(estate, url) == FLOWS
    orders = estate.datasets[f"{name}.raw.orders"]
    assert orders.ref.namespace == f"postgres://127.0.0.1:{postgres.port}"
    assert [(f.type, f.description) for f in orders.fields[:2]] == [
        ("integer", "The key"),
        ("numeric(9,2)", None),
    ]
    assert estate.jobs["mart.fill"].description == "Nightly totals"
    assert len(estate.datasets) == 6


def test_the_history_and_what_to_grant(url, tmp_path):
    estate = Estate(tmp_path, {"kind": "warehouse", "url": url})
    assert "CREATE EXTENSION pg_stat_statements" in estate.scan().warnings[0]
    run(url, *HISTORY)
    assert (estate.scan().warnings, estate.gaps, local(estate, url)) == ((), [], {*FLOWS, COPIED})
    assert estate.scan().parsed == ()
    run(url, "create user onlooker", "drop materialized view mart.counts")
    estate.configure({"kind": "warehouse", "url": url.replace("postgres@", "onlooker@")})
    assert ['GRANT pg_read_all_stats TO "onlooker"' in one for one in estate.scan().warnings] == [True]
    assert local(estate, url) == {flow for flow in (*FLOWS, COPIED) if "counts" not in flow}


def test_the_fingerprint_moves_on_ddl_alone(url, tmp_path):
    estate = Estate(tmp_path, {"kind": "warehouse", "url": url})
    seen = {estate.fingerprint()}
    run(url, "insert into raw.orders values (1)", "call mart.fill()", "vacuum analyze")
    assert estate.fingerprint() in seen
    for ddl in (
        "alter table audit add column note text",
        "alter table audit rename column note to remark",
        "alter table audit alter column remark type varchar(9)",
        "alter table audit drop column remark",
        "comment on table audit is 'x'",
        "create or replace view mart.latest as select id, doc ->> 'town' as city from raw.orders",
        "create or replace procedure mart.fill() language sql as 'select 1'",
        "alter table raw.orders disable trigger noted",
        "alter schema raw rename to landing",
        "drop table mart.copied",
    ):
        run(url, ddl)
        now = estate.fingerprint()
        assert now not in seen, ddl
        seen.add(now)


def test_it_cannot_write_and_does_not_wait_for_ever(url, tmp_path):
    with system_at(url, timedelta(seconds=30), tmp_path).connect() as database:
        for _ in range(2):
            with pytest.raises(QueryError, match="read-only transaction"):
                fetch(database, "insert into public.audit values (1) returning id")
    estate = Estate(tmp_path, {"kind": "warehouse", "url": url, "history": 0})
    estate.scan()
    estate.configure({"kind": "warehouse", "url": url, "history": 0, "timeout": "3s"})
    with psycopg.connect(url) as holder:
        holder.execute("lock table mart.latest")
        assert ["statement timeout" in warning for warning in estate.scan().warnings] == [True]
    assert local(estate, url) == FLOWS


def test_what_dbt_built_has_dbt_as_its_only_writer(url, tmp_path, postgres):
    project, name = tmp_path / "dbt", url.rpartition("/")[2]
    (project / "models").mkdir(parents=True)
    (project / "dbt_project.yml").write_text("{name: shop, profile: shop}")
    (project / "profiles.yml").write_text(
        "shop: {target: t, outputs: {t: {type: postgres, host: 127.0.0.1, user: postgres, password: '', "
        f"port: {postgres.port}, dbname: {name}, schema: built}}}}}}"
    )
    for model in ("view", "table", "incremental"):
        sql = f"{{{{ config(materialized='{model}') }}}} select id + 1 as id from raw.orders"
        (project / "models" / f"as_{model}.sql").write_text(sql)
    run(url, HISTORY[0])
    for _ in range(2):
        subprocess.run(["dbt", "run", "--quiet"], cwd=project, check=True)
    estate = Estate(tmp_path, {"kind": "warehouse", "url": url}, {"kind": "dbt", "path": "dbt"})
    assert estate.scan().warnings == ()
    built = [f"as_{model}" for model in ("incremental", "table", "view")]
    assert sorted(one for one in estate.datasets if ".built." in one) == [
        f"{name}.built.{one}" for one in built
    ]
    for model in built:
        assert estate.writers(f"{name}.built.{model}") == [f"model.shop.{model}"]
    assert local(estate, url) == FLOWS | {f"raw.orders.id > built.{model}.id" for model in built}


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    with Postgres() as server:
        url = server.database("db0")
        settings = {
            "logging_collector": "on",
            "log_destination": "stderr,csvlog,jsonlog",
            "log_statement": "all",
            "log_line_prefix": "%m [%p] %q%u@%d ",
        }
        run(url, *(f"alter system set {key} = '{value}'" for key, value in settings.items()))
        server.stop()
        server.start()
        run(url, "create table a (x int); create table b (x int); create table t (x int, y int)")
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("create temp table w as\nselect * -- all\nfrom a")
            connection.execute("insert into t (x) select x from w where x > %s", [5])
            for sql in (
                "selec",
                "insert into t (y) select z from b",
                "begin",
                "insert into t select x from b",
                "selec",
                "commit",
            ):
                with suppress(psycopg.Error):
                    connection.execute(sql)
            connection.execute("select 'the end'")
        deadline, written = time.monotonic() + 60, server.folder / "data" / "log"
        while sum("the end" in path.read_text() for path in written.iterdir()) < 3:
            assert time.monotonic() < deadline
            time.sleep(0.1)
        for path in written.iterdir():
            shutil.copy(path, folder / f"server{path.suffix}")
    return folder


@pytest.mark.parametrize("suffix", ["log", "csv", "json"])
def test_the_servers_own_log(logs, tmp_path, suffix):
    estate = Estate(tmp_path, {"kind": "query_log", "path": str(logs / f"server.{suffix}")})
    result = estate.scan()
    assert (result.error, result.warnings, estate.gaps) == (None, (), [])
    assert estate.flows == {"db0.public.a.x > db0.public.t.x"}
