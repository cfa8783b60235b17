"""What every graph must answer: in memory, in each database, held by a server, and at a past moment."""

from dataclasses import replace

import pytest

from lineage_assets.model.dataset import CheckResult, DatasetKind, Field, Job, Outcome
from lineage_assets.model.definition import Basis, Edge, Gap, GapKind, Logic, Origin, Step, Subtype
from lineage_assets.model.graph import Dependency, Link, PlacedGap, Read
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import graph_of
from lineage_assets.store.held import Held, HeldGraph
from tests.store.samples import DATABASES, arrows, col, day, job, new_location, ref, report, run, table, write

RAW, ORDERS, TOTALS = ref("db.raw.orders@pg"), ref("db.mart.orders@pg"), ref("db.mart.totals@pg")
STRUCT = Edge(ColumnRef(ORDERS, "Amount", ("net",)), "total", Subtype.AGGREGATION, True, ("sum",), 7, True)
COUNT = Edge(ColumnRef(ORDERS), "count", Subtype.AGGREGATION)
BLIND = Gap(GapKind.DYNAMIC_SQL, "built at run time", line=3)
STAR = Gap(GapKind.UNKNOWN_SCHEMA, "no schema", "other", sources=(ref("ext.rates"),))
SAID = report(
    1,
    table("db.raw.orders@pg", "id", "amount", "status", owners=("sales",), description="As placed"),
    table("db.mart.orders@pg", "id", "Amount", aliases=["mart/orders@dagster", "model.shop.orders@dbt"]),
    table("mart/orders@dagster", kind=DatasetKind.ASSET, tags=("gold",)),
    job(
        "db.mart.orders@pg",
        {"ID": "DB.RAW.ORDERS:ID", "amount": "db.raw.orders:AMOUNT"},
        where="db.raw.orders:status",
        name="daily",
        file="orders.sql",
    ),
    job(
        "mart/orders@dagster",
        {"amount": "ext.refunds:value"},
        name="repair",
        basis=Basis.DECLARED,
        creates=False,
    ),
    replace(
        job("db.mart.totals@pg", {"total": "", "count": ""}, name="totals"),
        edges=(STRUCT, COUNT),
        gaps=(STAR,),
    ),
    job(None, {"id": "db.mart.orders:id"}, name="query", gaps=(BLIND,), code="exec(@text)"),
    Job("daily", owners=("platform",)),
    run("mart/orders@dagster", 1),
    run("db.mart.orders@pg", 2),
    run("mart/orders@dagster", 3, Outcome.FAILURE, error="no such column"),
    run("mart/orders@dagster", 4, Outcome.SKIPPED),
    run("db.mart.totals@pg", 1, Outcome.FAILURE, partition="a"),
    run("db.mart.totals@pg", 2, partition="a"),
    run("db.mart.totals@pg", 1, Outcome.FAILURE, partition="b"),
    CheckResult("unique", ref("model.shop.orders@dbt"), Outcome.SUCCESS, day(1), "id"),
    CheckResult("unique", ORDERS, Outcome.FAILURE, day(2), "id"),
)


@pytest.fixture(scope="module", params=["memory", "past", "held", *DATABASES])
def graph(request):
    if request.param == "memory":
        yield MemoryGraph.of(SAID.lineage)
        return
    with open_store(new_location(request, request.param), create=True) as store:
        write(store, SAID, *([report(20, table("later"))] if request.param == "past" else []))
        with store.read() as connection:
            if request.param == "held":
                yield HeldGraph(connection, Held().as_of(connection))
            else:
                yield graph_of(connection, day(10) if request.param == "past" else None)


def test_names_are_all_that_is_described_written_or_read(graph):
    assert list(graph.names()) == [ORDERS, TOTALS, RAW, ref("ext.rates"), ref("ext.refunds")]


@pytest.mark.parametrize("name", ["mart/orders@dagster", "model.shop.orders@dbt", "db.mart.orders"])
def test_every_alias_resolves_and_is_found(graph, name):
    assert graph.resolve(ref(name)) == ORDERS
    assert graph.find("ORDERS")[ref(name)] == ORDERS


def test_an_unknown_name_gives_nothing(graph):
    nothing = ref("no.such")
    assert graph.resolve(nothing) == nothing
    assert not graph.find("such")
    for method in ("datasets", "writers", "readers", "dependents", "gaps_in", "gaps_after", "last_runs"):
        assert not getattr(graph, method)([nothing])
        assert not getattr(graph, method)([])
    assert not graph.versions(nothing)


def test_descriptions_are_merged(graph):
    found = graph.datasets([ORDERS, ref("ext.refunds")])
    assert (found[ORDERS].kind, found[ORDERS].tags) == (DatasetKind.TABLE, ("gold",))
    assert found[ORDERS].fields == (Field("id"), Field("Amount"))
    assert found[ref("ext.refunds")].fields == (Field("value"),)
    assert not found[ref("ext.refunds")].complete
    assert graph.summaries([RAW]) == {RAW: replace(graph.datasets([RAW])[RAW], fields=())}
    assert list(graph.jobs()) == [Job("daily", owners=("platform",))]


def test_two_jobs_keep_their_edges_under_the_datasets_spelling(graph):
    assert arrows(graph.writers([ORDERS])) == [
        "db.raw.orders.amount -> db.mart.orders.Amount",
        "db.raw.orders.id -> db.mart.orders.id",
        "db.raw.orders.status -> db.mart.orders",
        "ext.refunds.value -> db.mart.orders.Amount",
    ]
    assert graph.links_into([ColumnRef(ORDERS, "Amount")]) == [
        Link(
            Edge(ColumnRef(RAW, "amount"), "Amount", Subtype.IDENTITY),
            ORDERS,
            "daily",
            Origin.PARSED,
            "orders.sql",
        ),
        Link(
            Edge(col("ext.refunds:value"), "Amount", Subtype.IDENTITY),
            ORDERS,
            "repair",
            Origin.DECLARED,
            None,
        ),
    ]


def test_links_keep_every_detail_of_an_edge(graph):
    assert [link.edge for link in graph.links_from([ColumnRef(ORDERS, "Amount")])] == [STRUCT]
    assert [link.edge for link in graph.links_from([ColumnRef(ORDERS)])] == [COUNT]
    assert [link.edge.source for link in graph.links_into([ColumnRef(ORDERS)])] == [ColumnRef(RAW, "status")]


def test_readers_include_queries_that_write_nothing(graph):
    assert [found.job for found in graph.readers([ORDERS])] == ["query", "totals"]
    assert [found.job for found in graph.definitions()] == ["query", "daily", "repair", "totals"]
    wanted = ColumnRef(ORDERS, "id")
    assert graph.reads_of([wanted]) == [Read(wanted, None, "query", Origin.PARSED, None)]


def test_dependencies_go_both_ways(graph):
    assert graph.dependents([ORDERS]) == [Dependency(ORDERS, TOTALS, "totals", None)]
    assert [found.source for found in graph.dependencies([TOTALS])] == [ORDERS, ref("ext.rates")]


def test_logic_is_by_column_and_job(graph):
    amount, rows = ColumnRef(ORDERS, "Amount"), ColumnRef(ORDERS)
    found = graph.logic([amount, rows])
    assert found[amount, "repair"] == Logic(
        (Step("ext.refunds:value", 1, "ext.refunds:value"),), "#ext.refunds:value"
    )
    assert found[rows, "daily"].steps[0].clause is Subtype.FILTER
    assert len(found) == 4


def test_gaps_are_found_from_both_sides(graph):
    star = PlacedGap(STAR, TOTALS, "totals", None)
    assert graph.gaps_in([TOTALS]) == graph.gaps_after([ref("ext.rates")]) == [star]
    assert graph.gaps_after([ORDERS]) == [PlacedGap(BLIND, None, "query", None), star]
    assert graph.blind_spots() == [PlacedGap(BLIND, None, "query", None, "exec(@text)")]


def test_last_runs_span_aliases_and_a_skip_hides_no_failure(graph):
    assert [(one.dataset, one.at, one.error) for one in graph.last_runs([ORDERS])] == [
        (ORDERS, day(2), None),
        (ORDERS, day(3), "no such column"),
    ]
    assert [(one.partition, one.outcome) for one in graph.last_runs([TOTALS])] == [
        ("b", Outcome.FAILURE),
        ("a", Outcome.SUCCESS),
    ]
    assert graph.last_checks([ORDERS]) == [CheckResult("unique", ORDERS, Outcome.FAILURE, day(2), "id")]


def test_versions_are_canonical(graph):
    assert [version.definition for version in graph.versions(ORDERS)] == graph.writers([ORDERS])
