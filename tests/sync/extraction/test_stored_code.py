"""Code that has no file of its own to send: the store's copy goes."""

import dagster as dg
import pandas as pd
import psycopg
import pytest

from tests.connectors.dbt.manifests import model, source, write
from tests.delivery.ticks import run, tick, wrapped
from tests.sync.extraction.reader import column

ROUTINE = """
create table orders (amount int); create table daily (total int);
create procedure fill(t text) language plpgsql as $$
begin
    perform dblink_connect('host=db password=OPENSESAME');
    execute 'insert into daily select sum(amount) from ' || t;
end $$;
"""


def test_a_dbt_model_is_sent_as_it_was_compiled(site):
    orders = source("orders")
    daily = model(
        "daily", "select sum(amount) as total from db.raw.orders !! odd", [orders], raw="{{ odd() }}"
    )
    plain = model("plain", "select amount from db.raw.orders", [orders])
    write(site.folder / "target", orders, daily, plain, columns={"orders": "amount", "daily": "total"})
    site.configure("sources:\n  - {name: shop, kind: dbt, path: target}\n")
    [request] = site.scan("--claude-dry-run")["requests"]
    [file] = request["files"]
    assert "!! odd" in request["text"]
    site.claims[file["file"]] = [column("orders.amount", "daily.total", "sum(amount)")]
    site.scan()
    assert site.edges() == ["db.raw.orders.amount -> db.main.daily.total"]
    assert len(site.review("inferred_edge")) == 1


@pytest.mark.integration
def test_a_routine_is_sent_without_its_secrets(site, postgres):
    url = postgres.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(ROUTINE)
    site.configure(f"sources:\n  - {{name: shop, kind: warehouse, url: '{url}', history: 0}}\n")
    [request] = site.scan("--claude-dry-run")["requests"]
    [file] = request["files"]
    site.claims[file["file"]] = [column("orders.amount", "daily.total", "sum(amount)")]
    site.scan()
    name = url.rpartition("/")[2]
    assert site.edges() == [f"{name}.public.orders.amount -> {name}.public.daily.total"]
    assert "OPENSESAME" not in site.mock.sent


@pytest.mark.integration
def test_an_asset_is_sent_once_the_sensor_has_recorded_it(site):
    @dg.asset
    def payments():
        return pd.DataFrame({"fee": [1]})

    @dg.asset
    def takings(payments):
        return eval("payments.assign(gross=payments.fee * 2)")

    with dg.instance_for_test(set_dagster_home=False) as instance:
        definitions = wrapped(payments, takings)
        assert run(definitions, instance).success
        tick(definitions, instance)
    [request] = site.scan("--claude-dry-run")["requests"]
    assert "gross=payments.fee * 2" in request["text"]
    [file] = [one["file"] for one in request["files"] if one["file"] != "etl/daily.sql"]
    site.claims[file] = [column("payments.fee", "takings.gross", "gross=payments.fee * 2")]
    site.scan()
    assert "payments.fee -> takings.gross" in site.edges()
