from dataclasses import replace
from datetime import UTC, datetime
from random import Random

import pytest

from lineage_assets.analysis.review.queue import questions
from lineage_assets.analysis.review.sample import Accuracy, draw
from lineage_assets.analysis.review.survey import Survey
from lineage_assets.analysis.review.words import keys_of, likeness
from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Basis, Definition, Edge, Subtype
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.report import Claim
from lineage_assets.sql import SqlContext, analyze

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def sql(text, job="job", namespace=None, known=()):
    catalog = MemoryCatalog(Table.of(one) for one in known if isinstance(one, Dataset))
    found = analyze(text, SqlContext("postgres", catalog, namespace, job=job, file=f"{job}.sql"))
    return [*found.definitions, *found.datasets]


def asked(**sources):
    claims = [
        Claim(replace(said, source=name) if isinstance(said, Definition) else said, name, "", NOW)
        for name, statements in sources.items()
        for said in statements
    ]
    return questions(Survey(claims), {})


def summaries(**sources):
    return [item.summary for item in asked(**sources)]


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("fct_orders", "fact_orders", True),
        ("FactOrders", "fact_order", True),
        ("tbl_cust_addresses", "customer_address", True),
        ("orders_daily", "daily_orders", True),
        ("customers", "cutsomers", True),
        ("shipments", "shipmnts", True),
        ("ORDERLINES", "order_lines", True),
        ("order_statuses", "order_status", True),
        ("stg_orders", "fct_orders", False),
        ("orders", "order_lines", False),
        ("orders_2023", "orders_2024", False),
        ("orders_v2", "orders", False),
        ("sales_eu", "sales_us", False),
        ("user_to_group", "group_to_user", False),
        ("t_1_11", "t_11_1", False),
        ("carts", "parts", False),
    ],
)
def test_which_names_are_alike(one, other, alike):
    assert bool(likeness(one, other)) == bool(likeness(other, one)) == alike
    assert not alike or keys_of(one) & keys_of(other)


def test_a_near_match_has_evidence_and_points_to_the_table_that_exists():
    (item,) = asked(
        dbt=sql("create table mart.fct_orders (id int, amount int)"),
        legacy=sql("create view r as\nselect amount from mart.fact_orders", "report"),
    )
    assert (item.kind, item.name, item.choice) == ("near_match", "mart.fact_orders", "mart.fct_orders")
    assert ("report reads mart.fact_orders (amount)", "report.sql", 2) in item.evidence
    assert item.suggestion.startswith("Accept")


@pytest.mark.parametrize(
    "sources",
    [
        {"a": sql("create table fct_orders (id int); create table fact_orders (id int)")},
        {"a": sql("create table fct_orders as select id from fact_orders")},
        {"a": sql("create table orders as select id from raw.orders")},
        {"a": sql("create table hr.fct_orders (id int)"), "b": sql("select x from mart.fact_orders")},
        {"a": sql("create table fct_orders (id int)"), "b": sql("create table fact_orders (x int)")},
        {
            "a": sql("create table s.orders (id int)", namespace="mysql://a"),
            "b": sql("select id from orders", namespace="oracle://b"),
        },
    ],
)
def test_names_that_are_known_to_differ_raise_nothing(sources):
    assert summaries(**sources) == []


@pytest.mark.parametrize(("column", "choice"), [("amount", "sales.orders"), ("id", None), ("other", None)])
def test_an_ambiguous_name_is_suggested_only_where_the_columns_tell(column, choice):
    tables = sql("create table sales.orders (id int, amount int); create table hr.orders (id int)")
    (item,) = asked(db=tables, etl=sql(f"create view v as select {column} from orders"))
    assert (item.kind, set(item.choices), item.choice) == (
        "ambiguous_name",
        {"sales.orders", "hr.orders"},
        choice,
    )


def test_two_addresses_raise_one_question():
    tables = "create table s.a (x int); create table s.b (x int)"
    assert summaries(
        db=sql(tables, namespace="postgres://db:5432"), dbt=sql(tables, namespace="postgres://localhost:5432")
    ) == ["postgres://localhost:5432 may be another address of postgres://db:5432"]


@pytest.mark.parametrize(
    "query",
    [
        "select amount from o",
        "select 1 as x from o where amount > 0",
        "select amount from o join p on o.id = p.id",
        "with c as (select * from o) select amount from c",
    ],
)
def test_a_renamed_column_is_found_however_it_is_used(query):
    tables = sql("create table o as select id, amount as total from raw; create table p (id int)", "up")
    found = summaries(up=tables, down=sql(f"create view v as {query}", known=tables))
    assert found == ["o.amount is still used, but seems to be total now"]


def test_a_column_with_no_likely_successor_is_only_missing():
    found = asked(up=sql("create table o (id int, total int)"), down=sql("select region from o"))
    assert [item.kind for item in found] == ["missing_column"]


def owned(name, *owners, **properties):
    return Dataset(DatasetRef(name), owners=owners, properties=tuple(properties.items()))


def test_one_conflict_of_owners_is_one_question_and_history_weighs_in():
    (item,) = asked(
        dbt=[
            owned("a", "finance", likely_owner="ops@example.com"),
            owned("b", "finance"),
            owned("c", "team:finance"),
            owned("d", "bi"),
        ],
        wiki=[
            owned("a", "ops"),
            owned("b", "ops"),
            owned("c", "@acme/finance-team"),
            owned("d", "dba", owners_from="lineage.yaml"),
        ],
    )
    assert ([ref.name for ref in item.datasets], item.choices) == (["a", "b"], ("ops", "finance"))
    assert summaries(dbt=[owned("a", "finance", code_owners="@acme/ops")]) == [
        "Sources disagree on who owns a"
    ]


def contract(target, *sources, job="mapping"):
    def ref(text):
        table, _, column = text.partition(".")
        return ColumnRef(DatasetRef(table), column or None)

    edges = tuple(Edge(ref(source), ref(target).column, Subtype.IDENTITY, line=7) for source in sources)
    return [Definition(ref(target).dataset, job, edges=edges, basis=Basis.CONTRACT, file="map.csv")]


CODE = sql(
    "create view stg as select a, b from raw; create view mart as select a, a + b as s from stg", "etl"
)


@pytest.mark.parametrize("job", ["mapping", "etl"])
@pytest.mark.parametrize(
    ("promise", "problem"),
    [
        (("mart.a", "stg.a"), None),
        (("mart.A", "raw.A"), None),
        (("mart.s", "raw.a", "stg.b"), None),
        (("mart", "raw"), None),
        (("elsewhere.x", "raw.a"), None),
        (("mart.a", "raw.b"), "does not use raw.b, and uses stg.a"),
        (("mart.s", "raw.a"), "also uses stg.b"),
        (("mart.gone", "raw.a"), "does not write it"),
        (("mart", "crm"), "does not read crm"),
    ],
)
def test_a_contract_is_compared_with_the_code(promise, problem, job):
    found = asked(code=CODE, map=contract(*promise, job=job))
    assert [item.summary.partition("code: the code ")[2] for item in found] == ([problem] if problem else [])
    assert all(item.evidence[0][1:] == ("map.csv", 7) for item in found)


def test_a_contract_is_not_blamed_where_a_gap_may_hide_the_agreement():
    code = sql("create view stg as select * from raw; create view mart as select a from stg")
    assert summaries(code=code, map=contract("mart.a", "raw.b")) == []


def task(name, *after, **properties):
    facts = (("dag", name.partition(".")[0]), *properties.items())
    return Job(name, "airflow", after=after, properties=facts)


TASKS = sql("insert into t (x) select x from raw", "d.load") + sql(
    "insert into u (x) select x from t", "d.use"
)


@pytest.mark.parametrize(
    ("jobs", "found"),
    [
        ([task("d.load"), task("d.use")], 1),
        ([task("d.load", "d.start"), task("d.use", "d.start"), task("d.start")], 1),
        ([task("d.load"), task("d.wait", "d.load"), task("d.use", "d.wait")], 0),
        ([task("d.load", "d.use"), task("d.use")], 0),
        ([task("d.load"), task("d.wait", order="unknown"), task("d.use", "d.wait")], 0),
        ([Job("d.load"), Job("d.use")], 0),
    ],
)
def test_an_implicit_dependency_needs_two_tasks_with_no_path(jobs, found):
    items = asked(airflow=[*TASKS, *jobs])
    assert [item.suggestion for item in items] == ["Declare the order in d: load >> use."] * found


def test_a_task_that_runs_dbt_in_another_dag_reads_what_its_models_read():
    (item,) = asked(
        airflow=[*TASKS, task("d.load"), task("d.use", "d.load"), task("e.dbt", runs="model.shop.m")],
        dbt=sql("create view m as select x from u", "model.shop.m"),
    )
    assert item.summary == "e.dbt reads u, but does not wait for d.use"
    assert "ExternalTaskSensor" in item.suggestion


def test_every_edge_is_as_likely_to_be_drawn():
    wide = ", ".join(f"c{n}" for n in range(9))
    graph = MemoryGraph.of(
        analyze(f"create view a as select {wide} from t; create view b as select z from t", SqlContext())
    )
    samples = [{item.summary for item in draw(graph, 3, Random(seed), 1)} for seed in range(1000)]
    assert {len(sample) for sample in samples} == {3}
    for edge in ("t.c0 -> a.c0 (identity)", "t.z -> b.z (identity)"):
        assert 250 < sum(edge in sample for sample in samples) < 350


@pytest.mark.parametrize(("right", "wrong", "interval"), [(20, 0, (0.8389, 1)), (8, 2, (0.4902, 0.9433))])
def test_the_interval_is_wilsons(right, wrong, interval):
    assert Accuracy(right, wrong, 5).interval == pytest.approx(interval, abs=1e-4)
