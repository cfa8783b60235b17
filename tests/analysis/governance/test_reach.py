from dataclasses import replace

import duckdb
import pytest

from lineage_assets.analysis.governance.patterns import has_tag
from lineage_assets.analysis.governance.reach import tag_reach
from lineage_assets.analysis.governance.suggestions import suggestions
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import (
    Basis,
    Column,
    Definition,
    Edge,
    Gap,
    GapKind,
    Logic,
    Step,
    Subtype,
)
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import Rulebook, StatedTag
from tests.analysis.graphs import graph_of

CUSTOMERS = DatasetRef("raw.customers")
BOOK = Rulebook(tags=(StatedTag("pii", "customers.phone", "a test"),))


def reached(graph, book=BOOK, tag="pii"):
    """Each place but the tagged ones. `?` marks one that may be reached."""
    places = tag_reach(graph, book, tag).places
    return {f"{p.column}{'' if p.certain else '?'}": p.form.value for p in places if p.before}


def test_it_lists_exactly_the_columns_in_which_an_engine_finds_the_value():
    models = {
        "a": "select id, trim(phone) as tel, name, phone is null as silent from raw.customers",
        "b": "select a.id, concat(name, ' ', tel) as label, case when tel like 'M%' then 1 end as steered "
        "from a where tel <> ''",
        "c": "select max(label) as top, count(label) as n from b",
        "d": "select name as either from a union all select top from c",
        "e": "select name, row_number() over (order by tel) as place from a join b on label > tel",
    }
    engine = duckdb.connect()
    engine.execute("create schema raw; create table raw.customers as select 1 id, 'n' as name, 'MARK' phone")
    found = set()
    for name, sql in models.items():
        rows = engine.execute(f"create table {name} as {sql}; select * from {name}")
        names = [column[0] for column in rows.description]
        cells = [cell for row in rows.fetchall() for cell in zip(names, row, strict=True)]
        found |= {f"{name}.{column}" for column, value in cells if "MARK" in str(value)}

    assert found == {"a.tel", "b.label", "c.top", "d.either"}
    # `silent` is computed from the value, though it does not show it.
    assert set(reached(graph_of(models))) == found | {"a.silent"}


@pytest.mark.parametrize(
    ("expression", "form"),
    [
        ("md5(phone)", "pseudonymous"),
        ("max(sha256(phone))", "pseudonymous"),
        ("max(md5(phone)) || count(phone)", "pseudonymous"),
        ("md5(phone) || phone", "plain"),
        ("count(distinct phone)", None),
        ("redact(phone)", None),
        ("upper(util.redact(trim(phone), '(')) || name", None),
        ("coalesce(redact(phone), phone)", "plain"),
        ("redact(name) || phone", "plain"),
        ("'redact(' || phone || ')'", "plain"),
        ("sha1(phone)", "pseudonymous"),
    ],
)
def test_what_masks(expression, form):
    graph = graph_of({"a": f"select {expression} as x from raw.customers", "b": "select x from a"})
    book = replace(BOOK, masking_functions=("util.redact", "sha1"))

    assert reached(graph, book) == (dict.fromkeys(("a.x", "b.x"), form) if form else {})
    assert [str(stop.column) for stop in tag_reach(graph, book).stops] == ([] if form else ["a.x"])


def test_only_what_the_policy_accepts_masks():
    graph = graph_of(
        {
            "a": "select redact(phone) as r, left(phone, 2) as area, md5(phone) as h from raw.customers",
            "n": "select count(phone) as n from raw.customers",
            "u": "select redact(phone) as p from raw.customers union all select phone from raw.customers",
        }
    )
    strict = replace(BOOK, counts_mask=False)
    assert set(reached(graph, strict)) == {"a.r", "a.area", "a.h", "n.n", "u.p"}
    lenient = replace(BOOK, masking_functions=("redact",), masking_columns=("a.area", "a.h"))
    assert reached(graph, lenient) == {"a.h": "pseudonymous", "u.p": "plain"}


def test_a_tag_may_reach_whatever_lies_behind_a_gap():
    out, board = DatasetRef("out"), DatasetRef("board")
    graph = graph_of(
        {"a": "select md5(phone) as h, id from raw.customers", "after": "select v from out"},
        definitions=(
            Definition(out, "py", gaps=(Gap(GapKind.OPAQUE_CODE, "unread", sources=(DatasetRef("a"),)),)),
            Definition(board, "bi", edges=(Edge(ColumnRef(CUSTOMERS), None, Subtype.TRANSFORMATION),)),
        ),
    )
    hashed = dict.fromkeys(("a.h", "out?", "after.v?"), "pseudonymous")

    assert reached(graph) == {**hashed, "board?": "plain"}
    found = tag_reach(graph, BOOK)
    assert not found.complete
    assert list(map(str, found.places[-1].route)) == ["raw.customers.phone", "a.h", "out", "after.v"]


def test_dynamic_sql_may_take_it_from_anywhere():
    script = "create procedure p(@t varchar(9)) as exec('insert into x select * from ' + @t)"
    assert not tag_reach(graph_of({"p.sql": script}, dialect="tsql"), BOOK).complete


def test_a_guess_neither_proves_nor_rules_out_a_path():
    edge = Edge(ColumnRef(CUSTOMERS, "country"), "x", Subtype.IDENTITY)
    guess = Definition(DatasetRef("g"), "g", (Column("x"),), (edge,), basis=Basis.INFERRED)
    assert reached(graph_of({}, definitions=(guess,))) == {"g?": "plain"}
    assert reached(graph_of({}, definitions=(replace(guess, basis=Basis.DECLARED),))) == {}


def test_it_keeps_to_a_structs_field_and_ends_on_a_cycle():
    graph = graph_of(
        {
            "a": "select {'tel': phone, 'land': country} as s, phone from raw.customers",
            "b": "select s.tel as tel, s.land as land from a",
            "back.sql": "update a set phone = (select max(tel) from b)",
        }
    )
    assert set(reached(graph)) == {"a.s.tel", "a.phone", "b.tel"}


def test_each_tagged_field_has_its_own_route():
    tagged = Dataset(CUSTOMERS, fields=(Field("name", tags=("PII",)), Field("id", tags=("pii=no",))))
    graph = graph_of({"a": "select name || phone as x, id from raw.customers"}, datasets=(tagged,))
    routes = [list(map(str, p.route)) for p in tag_reach(graph, BOOK).places if p.before]

    assert routes == [["raw.customers.name", "a.x"], ["raw.customers.phone", "a.x"]]
    assert len(tag_reach(graph, BOOK, "pii", ColumnRef(CUSTOMERS, "name")).places) == 2


def test_a_datasets_tag_is_on_all_its_columns_and_a_lost_name_is_reported():
    graph = graph_of({"a": "select fee from raw.orders"})
    book = Rulebook(tags=(StatedTag("sox", "raw.orders", "here"), StatedTag("sox", "aw.orders", "there")))
    assert set(reached(graph, book, "SOX")) == {"a.fee"}
    assert tag_reach(graph, book, "sox").warnings == [
        "there: `aw.orders` is tagged sox, but names nothing in the graph"
    ]
    assert "nothing to follow" in tag_reach(graph, book, "pii").warnings[-1]
    assert not any(tag_reach(graph, book, tag).complete for tag in ("sox", "pii"))


def test_the_spellings_of_a_tag():
    assert all(has_tag([tag], "pii") for tag in ("PII", "pii=true", "pii.email", "PII: name", "class=pii"))
    assert not any(has_tag([tag], "pii") for tag in ("pii=false", "pii: no", "non-pii", "not_pii", "spii"))


def test_likely_pii_is_suggested_where_it_begins():
    raw = {
        "raw.users": "name EmailAddress dob first_name email_verified is_mobile zip ship_to street_count",
        "raw.products": "name product_name description",
    }
    models = {"a": "select EmailAddress as email, ship_to as place, dob from raw.users"}
    book = Rulebook(tags=(StatedTag("pii", "a.place", ""), StatedTag("pii", "users.dob", "")))
    found = {str(one.column) for one in suggestions(Tags(graph_of(models, raw), book))}
    assert found == {f"raw.users.{name}" for name in "name EmailAddress first_name zip ship_to".split()}


def test_a_tag_holds_on_a_column_that_no_schema_lists():
    graph = graph_of({"a": "select * from raw.customers", "b": "select phone as tel from a"}, raw={})
    assert set(reached(graph)) == {"a?", "b.tel?"}


def test_a_list_is_incomplete_once_a_tag_has_lost_its_column():
    graph = graph_of({"a": "select phone from raw.customers"})
    for pattern, complete in (("customers.mail", False), ("*.mail", True)):
        book = Rulebook(tags=(*BOOK.tags, StatedTag("pii", pattern, "here")))
        assert tag_reach(graph, book).complete is complete


@pytest.mark.parametrize(
    ("code", "form"),
    [
        ("F.max(F.aes_encrypt('phone', key))", "plain"),
        ("F.max(F.when(F.col('country') == 'x', F.mask('phone')))", "pseudonymous"),
        ("F.countDistinct('phone')", None),
    ],
)
def test_a_step_that_calls_itself_masking_is_not_always_anonymous(code, form):
    edge = Edge(ColumnRef(CUSTOMERS, "phone"), "x", Subtype.AGGREGATION, masking=True)
    step = Definition(DatasetRef("a"), "a", (Column("x", Logic((Step(code),))),), (edge,))
    assert reached(graph_of({}, definitions=(step,))).get("a.x") == form


def test_a_wildcard_may_name_a_column_that_a_star_passes_on_unseen():
    models = {"all": "select * from crm", "some": "select id from erp", "on": "select * from raw.orders"}
    book = Rulebook(tags=(StatedTag("pii", "*.phone", ""), StatedTag("pii", "other.*", "")))
    assert reached(graph_of(models), book) == {"all?": "plain"}
