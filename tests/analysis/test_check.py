from dataclasses import replace

import pytest

from lineage_assets.analysis.check import check
from lineage_assets.model.dataset import Dataset, DatasetKind, Field
from lineage_assets.model.definition import Basis, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.names import ColumnRef, DatasetRef, dbt_ref
from tests.analysis.graphs import RAW, effects, graph_of

STG = "select id, customer_id, amount, fee, status from raw.orders"
MART = (
    "with paid as (select * from stg where status = 'paid')"
    " select customer_id, sum(amount) as total from paid group by customer_id"
)
BASE = {"stg": STG, "mart": MART}
UNREADABLE = "with a as (select id from {}) select id from a %% frobnicate ((("


def judge(head, base=BASE, **more):
    """`head` holds the models that differ; None removes one."""
    models = {name: sql for name, sql in {**base, **head}.items() if sql}
    return check(graph_of(base, **more), graph_of(models, **more))


def findings(found):
    return {
        (
            str(ColumnRef(f.edit.dataset, f.edit.difference.column)),
            f.edit.difference.kind.value,
        ): f.verdict.value
        for f in found.findings
    }


@pytest.mark.parametrize(
    "mart",
    [
        MART,
        MART.upper().replace("'PAID'", "'paid'").replace(" ", "\n  "),
        f"-- note\n{MART} /* another */;",
        MART.replace("with paid", "with settled").replace("from paid", "from settled"),
        "select s.customer_id, sum(s.amount) as total from stg as s where s.status = 'paid' group by 1",
    ],
)
def test_the_same_logic_in_other_words_is_safe(mart):
    found = judge({"mart": mart})
    assert (found.verdict, found.findings) == ("safe", ())


@pytest.mark.parametrize(
    ("stg", "expected"),
    [
        (STG.replace(" fee,", ""), {("stg.fee", "dropped"): "safe"}),
        (STG.replace(" amount,", ""), {("stg.amount", "dropped"): "breaks"}),
        (STG.replace(", status", ""), {("stg.status", "dropped"): "breaks"}),
        (STG.replace("amount", "amount as value"), {("stg.value", "renamed"): "breaks"}),
        (STG.replace("fee", "fee as charge"), {("stg.charge", "renamed"): "safe"}),
        (STG.replace("fee", "fee, 1 as one"), {("stg.one", "added"): "safe"}),
        (
            STG.replace("amount", "1 as one"),
            {("stg.one", "added"): "safe", ("stg.amount", "dropped"): "breaks"},
        ),
        (STG.replace("amount, fee", "fee, amount"), {("stg", "reordered"): "safe"}),
        (STG.replace("amount", "coalesce(amount, 0) as amount"), {("stg.amount", "logic"): "changes"}),
        (STG + " where fee > 0", {("stg", "rows"): "changes"}),
        (STG + " limit 5", {("stg", "rows"): "changes"}),
        (STG.replace("select", "select distinct"), {("stg", "rows"): "changes"}),
        (None, {("stg", "removed"): "breaks"}),
    ],
)
def test_each_changed_column_has_its_own_verdict(stg, expected):
    assert findings(judge({"stg": stg})) == expected


def test_a_changed_expression_reaches_only_what_uses_it():
    [finding] = judge({"stg": STG.replace("amount", "amount * 2 as amount")}).findings
    assert effects(finding.reach.affected) == {"mart.total": "changes"}
    assert [step.code for step in finding.edit.difference.after] == ["amount * 2 AS amount"]


@pytest.mark.parametrize(
    ("consumer", "stg", "verdict"),
    [
        (
            "select * from stg union all select * from raw.old_orders",
            STG.replace("fee", "fee, 1 as x"),
            "breaks",
        ),
        (
            "select id from (select * from stg union all select * from raw.old_orders)",
            STG.replace(" fee,", ""),
            "breaks",
        ),
        (
            "select * from raw.old_orders union all select * from stg",
            STG.replace("amount, fee", "fee, amount"),
            "changes",
        ),
        (
            "select name from stg join raw.customers c on c.id = customer_id",
            STG.replace("fee", "fee, 1 as name"),
            "breaks",
        ),
        (
            "select name from stg natural join raw.customers",
            STG.replace("fee", "fee, 'x' as country"),
            "changes",
        ),
        ("select count(*) as n from (select distinct * from stg)", STG.replace(" fee,", ""), "changes"),
        ("with c as (select id, fee from stg) select id from c", STG.replace(" fee,", ""), "breaks"),
        ("select count(*) as n from stg", STG.replace(" fee,", ""), "safe"),
        ("select * from stg", STG.replace("fee", "fee, 1 as x"), "safe"),
        ("select * from stg", STG.replace(" fee,", ""), "changes"),
        ("select * exclude (fee) from stg", STG.replace(" fee,", ""), "breaks"),
    ],
)
def test_a_schema_change_is_judged_by_its_consumers(consumer, stg, verdict):
    found = judge({"stg": stg}, {"stg": STG, "user": consumer})
    assert {(f.edit.dataset.name, f.verdict.value) for f in found.findings} == {("stg", verdict)}


def test_a_break_behind_two_stars_is_told_under_the_edit():
    base = {"stg": STG, "a": "select * from stg", "b": "select * from a", "c": "select fee from b"}
    [finding] = judge({"stg": STG.replace(" fee,", "")}, base).findings
    assert effects(finding.reach.affected) == {
        "a.fee": "changes",
        "b.fee": "changes",
        "c": "fails",
        "c.fee": "fails",
    }
    assert finding.reach.path(finding.reach.affected[-1]) == ("stg.fee", "a.fee", "b.fee", "c.fee")


def test_a_rename_that_every_consumer_follows_is_safe():
    head = {
        "stg": STG.replace("amount", "amount as paid_amount"),
        "mart": MART.replace("amount", "paid_amount"),
    }
    assert findings(judge(head)) == {("stg.paid_amount", "renamed"): "safe"}


def test_a_rename_does_not_cover_for_another_edit():
    stg = STG.replace("amount", "amount as paid_amount")
    assert judge({"stg": stg, "mart": MART.replace("sum(amount", "max(paid_amount")}).verdict == "changes"
    assert judge({"stg": stg, "mart": MART.replace("amount", "fee")}).verdict == "changes"


def test_new_and_removed_models():
    assert findings(judge({"extra": "select id from stg"})) == {("extra", "new"): "safe"}
    assert findings(judge({"mart": None})) == {("mart", "removed"): "safe"}
    assert judge({"extra": "select missing from stg"}).verdict == "breaks"
    assert judge({"extra": UNREADABLE.format("stg")}).verdict == "unknown"


@pytest.mark.parametrize(
    ("columns", "verdict"), [("id, a, 1 as z", "safe"), ("id", "breaks"), ("id, a, 1 as name", "breaks")]
)
def test_bare_names_beside_a_table_with_no_schema(columns, verdict):
    base = {"s": "select id, a from x.o", "m": "select a, name from s join x.c on c.key = s.id"}
    assert judge({"s": f"select {columns} from x.o"}, base).verdict == verdict


def test_a_literal_that_is_hidden_as_a_secret_still_counts():
    base = {"v": "select * from x.o where token = 'a'"}
    assert judge({"v": "select * from x.o where token = 'b' -- note"}, base).verdict == "changes"


def test_a_new_writer_changes_the_table():
    assert judge({"load.sql": "insert into raw.orders select * from raw.old_orders"}).verdict == "changes"


def test_a_query_that_writes_nothing_can_break():
    assert (
        judge({"stg": STG.replace(" fee,", "")}, {"stg": STG, "q.sql": "select fee from stg"}).verdict
        == "breaks"
    )


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (lambda sql: "-- why\n" + sql.upper().replace(" ", "\n"), "safe"),
        (lambda sql: sql.replace("with a", "with b").replace("from a", "from b"), "safe"),
        (lambda sql: sql.replace("frobnicate", "twiddle"), "unknown"),
    ],
)
def test_edits_to_code_that_cannot_be_read(edit, verdict):
    code = UNREADABLE.format("stg")
    assert judge({"odd": edit(code)}, {**BASE, "odd": code}).verdict == verdict


@pytest.mark.parametrize(
    "stg", [STG.replace(" fee,", ""), STG.replace("fee", "fee, 1 as x"), STG + " limit 1"]
)
def test_only_a_gap_that_could_hide_the_answer_counts(stg):
    assert judge({"stg": stg}, {**BASE, "odd": UNREADABLE.format("stg")}).verdict == "unknown"
    assert judge({"stg": stg}, {**BASE, "odd": UNREADABLE.format("raw.customers")}).verdict != "unknown"


def test_dynamic_sql_may_read_anything():
    spot = Definition(
        None, "nightly", gaps=(Gap(GapKind.DYNAMIC_SQL, "built at run time"),), code="execute q"
    )
    assert judge({"stg": STG.replace(" fee,", "")}, definitions=(spot,)).verdict == "unknown"
    assert judge({"stg": STG + " -- note"}, definitions=(spot,)).verdict == "safe"


def test_a_star_over_an_unknown_table():
    base = {"stg": "select * from elsewhere.events", "mart": "select id from stg"}
    assert judge({"stg": "SELECT *\nFROM elsewhere.events"}, base).verdict == "safe"
    assert judge({"stg": "select * exclude (id) from elsewhere.events"}, base).verdict != "safe"
    assert judge({"stg": "select kind from elsewhere.events"}, base).verdict == "breaks"


@pytest.mark.parametrize(
    ("kind", "stg", "verdict"),
    [
        (DatasetKind.EXPOSURE, STG.replace(" fee,", ""), "unknown"),
        (DatasetKind.EXPOSURE, STG.replace("fee", "fee, 1 as x"), "safe"),
        (DatasetKind.EXPOSURE, STG.replace("fee", "fee + 1 as fee"), "changes"),
        (DatasetKind.TABLE, STG.replace("fee", "fee + 1 as fee"), "unknown"),
    ],
)
def test_a_consumer_known_only_at_table_level(kind, stg, verdict):
    ref = DatasetRef("report")
    hop = Edge(ColumnRef(DatasetRef("stg")), None, Subtype.TRANSFORMATION)
    more = {"definitions": (Definition(ref, "report", edges=(hop,), basis=Basis.DECLARED),)}
    assert judge({"stg": stg}, datasets=(Dataset(ref, kind),), **more).verdict == verdict


def test_a_declared_table_loses_or_retypes_a_column():
    fewer = {**RAW, "raw.orders": "id customer_id amount status"}
    assert findings(check(graph_of(BASE), graph_of(BASE, fewer))) == {("raw.orders.fee", "dropped"): "breaks"}

    def typed(kind):
        return graph_of(
            {}, {}, datasets=(Dataset(DatasetRef("t"), fields=(Field("a", kind),), complete=True),)
        )

    assert findings(check(typed("INT"), typed("TEXT"))) == {("t.a", "type"): "changes"}
    assert check(typed("INT"), typed("int")).findings == ()


def nodes(**properties):
    datasets = (
        Dataset(dbt_ref(key.replace("_", ".")), properties=(value,)) for key, value in properties.items()
    )
    return graph_of({}, {}, datasets=tuple(replace(dataset, system="dbt") for dataset in datasets))


def test_a_seed_whose_rows_changed():
    assert check(nodes(seed_p_s=("content", "1")), nodes(seed_p_s=("content", "2"))).verdict == "changes"


@pytest.mark.parametrize(
    ("model", "source", "verdict"),
    [
        ("db.ci.m", "db.raw.s", "safe"),
        ("ci.prod.m", "ci.raw.s", "safe"),
        ("db.prod.m", "db.other.s", "changes"),
        ("db.prod.m", "db.raw.other", "changes"),
        ("db.prod.other", "db.raw.s", "changes"),
    ],
)
def test_an_environment_is_no_change_but_another_table_is(model, source, verdict):
    base = nodes(model_p_m=("relation", "db.prod.m"), source_p_s=("relation", "db.raw.s"))
    assert (
        check(base, nodes(model_p_m=("relation", model), source_p_s=("relation", source))).verdict == verdict
    )
