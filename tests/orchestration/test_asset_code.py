"""Assets that declare nothing. The module's own constants and helpers are part of what is tested."""

import functools
from contextlib import contextmanager
from datetime import UTC, datetime

import dagster as dg
import duckdb
import pandas as pd
import polars as pl
import pytest
import sqlalchemy as sa

from lineage_assets import declare_lineage
from lineage_assets.frames import engine
from lineage_assets.model.names import DatasetRef, asset_ref
from tests.orchestration.runs import deps_of, edges_of, gaps_of, lineage_of, metadata_of, run

pytestmark = pytest.mark.integration

MONEY = sorted({"tax", "amount"})
GROSS = pl.col("amount") + pl.col("tax")


@dg.asset
def orders():
    return pd.DataFrame({"id": [1], "amount": [2.0], "tax": [0.5], "status": ["paid"]})


def totalled(frame):
    return frame.assign(total=frame[MONEY].sum(axis=1))


def scored(column):
    return eval("column * 2")


def test_arguments_are_upstream_assets_and_logic_is_the_users_line():
    @dg.asset
    def made(context, orders):
        context.log.info(f"{len(orders)} orders")
        paid = totalled(orders[orders.status == "paid"]).drop(columns=MONEY)
        return dg.Output(paid.set_index("id"), metadata={"rows": len(paid)})

    result = run(orders, made)
    assert deps_of(result, "made") == {
        "id": ["orders.id"],
        "status": ["orders.status"],
        "total": ["orders.amount", "orders.tax"],
    }
    assert ("orders.status", None, "FILTER") in edges_of(result, "made")
    assert gaps_of(result, "made") == gaps_of(result, "orders") == []
    [found] = lineage_of(result, "made").definitions
    assert "frame[MONEY].sum(axis=1)" in found.columns[-1].logic.steps[-1].code
    assert found.file == "tests/orchestration/test_asset_code.py"


def test_selectors_resolve_with_the_real_columns_and_a_factory_keeps_its_variables():
    def summary(name, kind):
        @dg.asset(name=name)
        def made(orders):
            return pl.from_pandas(orders).lazy().select(pl.col(kind).name.prefix("x_"), gross=GROSS)

        return made

    result = run(orders, summary("a", "^t.*$"), summary("b", "^s.*$"))
    gross = {"gross": ["orders.amount", "orders.tax"]}
    assert deps_of(result, "a") == {"x_tax": ["orders.tax"], **gross}
    assert deps_of(result, "b") == {"x_status": ["orders.status"], **gross}


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({}, {"id": ["orders.id"]}),
        ({"score": "orders.tax"}, {"id": ["orders.id"], "score": ["orders.tax"]}),
        ({"score": "orders.tax", "id": "orders.status"}, {"id": ["orders.status"], "score": ["orders.tax"]}),
    ],
)
def test_a_gap_covers_one_column_and_a_declaration_fills_it_and_wins(declared, expected):
    @dg.asset(metadata=declare_lineage(declared) if declared else None)
    def made(orders):
        return pd.DataFrame({"id": orders["id"], "score": scored(orders["tax"].copy())})

    result = run(orders, made)
    assert {name: deps for name, deps in deps_of(result, "made").items() if name in expected} == expected
    assert set(gaps_of(result, "made")) == (set() if declared else {("opaque_code", "score")})


def test_a_real_column_that_was_not_predicted_is_a_gap():
    @dg.asset
    def made(orders):
        result = orders[["id"]].copy()
        locals()["result"]["surprise"] = 1
        return result

    result = run(orders, made)
    assert ("opaque_code", "surprise") in gaps_of(result, "made")


def test_a_decorator_of_the_project_is_followed():
    def swapped(function):
        @functools.wraps(function)
        def wrapper(orders):
            return function(orders).assign(id=orders["tax"])

        return wrapper

    @dg.asset
    @swapped
    def made(orders):
        return orders[["id"]]

    result = run(orders, made)
    [edge] = lineage_of(result, "made").definitions[0].edges
    assert (edge.source.column, edge.column, gaps_of(result, "made")) == ("tax", "id", [])


def test_a_decorator_that_cannot_be_read_is_a_gap():
    def made(orders):
        return orders[["id"]]

    wrapper = functools.wraps(made)(eval("lambda orders: made(orders)", {"made": made}))
    result = run(orders, dg.asset(wrapper))
    assert (gaps_of(result, "made"), deps_of(result, "made")) == ([("opaque_code", None)], {})


LOADED_ON = datetime.now(UTC).date()
STAMP = f"day {LOADED_ON}"


def test_a_constant_from_the_clock_is_no_change_of_logic(monkeypatch):
    @dg.asset
    def made(orders):
        return orders.assign(day=STAMP)[["id", "day"]]

    def fingerprint():
        return lineage_of(run(orders, made), "made").definitions[0].columns[1].logic.fingerprint

    first = fingerprint()
    monkeypatch.setitem(globals(), "STAMP", "another day")
    assert fingerprint() == first


@pytest.mark.parametrize("style", ["tuple", "outputs", "results"])
def test_each_output_of_a_multi_asset(style):
    def as_tuple(orders):
        return orders[["amount"]], orders[["tax"]]

    def as_outputs(orders):
        yield dg.Output(orders[["tax"]], output_name="taxes")
        yield dg.Output(orders[["amount"]], "amounts")

    def as_results(orders):
        for key, column in (("amounts", "amount"), (dg.AssetKey(["taxes"]), "tax")):
            yield dg.MaterializeResult(asset_key=key, value=orders[[column]])

    function = {"tuple": as_tuple, "outputs": as_outputs, "results": as_results}[style]
    result = run(orders, dg.multi_asset(outs={"amounts": dg.AssetOut(), "taxes": dg.AssetOut()})(function))
    assert deps_of(result, "amounts") == {"amount": ["orders.amount"]}
    assert deps_of(result, "taxes") == {"tax": ["orders.tax"]}
    assert gaps_of(result, "amounts") == gaps_of(result, "taxes") == []


class Warehouse(dg.ConfigurableResource):
    path: str
    password: str = "hunter2"

    @contextmanager
    def opened(self):
        with duckdb.connect(self.path) as connection:
            yield connection


def test_the_table_that_an_asset_writes_is_the_asset(tmp_path):
    @dg.asset
    def stored(orders, warehouse: Warehouse) -> None:
        with warehouse.opened() as connection:
            connection.execute(
                f"CREATE TABLE sales AS SELECT id, tax FROM orders WHERE '{warehouse.password}' > ''"
            )

    @dg.asset(deps=[stored], required_resource_keys={"warehouse"})
    def made(context):
        with context.resources.warehouse.opened() as connection:
            return connection.sql("SELECT * FROM sales").df()

    result = run(orders, stored, made, resources={"warehouse": Warehouse(path=str(tmp_path / "shop.duckdb"))})
    own = lineage_of(result, "stored").datasets[0]
    assert own.ref == DatasetRef("shop.main.sales", f"duckdb://{tmp_path}/shop.duckdb")
    assert own.aliases == (asset_ref(["stored"]),)
    assert deps_of(result, "stored") == {"id": ["orders.id"], "tax": ["orders.tax"]}
    assert deps_of(result, "made") == {"id": ["stored.id"], "tax": ["stored.tax"]}
    assert "hunter2" not in repr(lineage_of(result, "stored"))


def test_what_an_asset_writes_on_the_way_is_kept_too(tmp_path):
    database = sa.create_engine(f"sqlite:///{tmp_path}/café's app.db")

    @dg.asset
    def made(orders):
        orders[["tax"]].to_sql("taxes", database, index=False)
        return orders[["id"]]

    found = lineage_of(run(orders, made), "made").definitions
    assert {(d.dataset, *(str(edge.source) for edge in d.edges)) for d in found} == {
        (DatasetRef("taxes", f"sqlite://{tmp_path}/café's app.db"), "orders.tax"),
        (asset_ref(["made"]), "orders.id"),
    }


def test_an_input_that_is_no_frame_is_no_constant():
    @dg.asset
    def rate():
        return 2

    @dg.asset
    def made(orders, rate):
        return pd.DataFrame({"id": orders.id, "converted": orders.amount * rate})

    result = run(orders, rate, made)
    [gap] = lineage_of(result, "made").gaps
    assert (gap.column, gap.sources) == ("converted", (asset_ref(["rate"]),))


@functools.cache
def table_of_rates():
    return {n: m for n in range(600) for m in range(600)}


def test_a_costly_cached_helper_costs_only_the_columns_that_use_it():
    @dg.asset
    def made(orders):
        return orders[["id"]].assign(rate=table_of_rates()[1])

    result = run(orders, made)
    assert (deps_of(result, "made"), gaps_of(result, "made")) == (
        {"id": ["orders.id"]},
        [("opaque_code", "rate")],
    )


def test_no_code_of_the_users_runs_for_lineage():
    touched = []

    class Watchful:
        def __getattr__(self, name):
            touched.append(name)
            raise AttributeError(name)

        @property
        def factor(self):
            touched.append("factor")
            return 2

    settings = Watchful()

    @dg.asset
    def made(orders):
        return orders[["tax"]] * settings.factor

    assert metadata_of(run(orders, made), "made")["Column sources"]
    assert touched == ["factor"]


def test_a_fault_of_the_engine_is_a_gap_and_the_run_succeeds(monkeypatch):
    monkeypatch.setattr(engine, "definition", lambda *_: 1 / 0)
    result = run(orders)
    assert (result.success, gaps_of(result, "orders")) == (True, [("unsupported", None)])
