from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta

import pytest

from lineage_assets.analysis.audit.custody import custody
from lineage_assets.analysis.governance.gaps import gap_map
from lineage_assets.analysis.governance.pipelines import pipelines
from lineage_assets.analysis.governance.policy import judge
from lineage_assets.analysis.governance.signoffs import lineage_hash
from lineage_assets.analysis.questions import Questions
from lineage_assets.model.dataset import Dataset, DatasetKind, Field, Outcome, Run
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import Requirement, Rule, Rulebook, Severity, SignOff, StatedTag
from lineage_assets.sql import analyze_sql
from tests.analysis.graphs import NOW, RAW, graph_of, lineage_of

ORDERS, CUSTOMERS = DatasetRef("raw.orders"), DatasetRef("raw.customers")
PY, BOARD, INDEX, AGENT = map(DatasetRef, ("py", "board", "index", "agent"))
PII = (StatedTag("pii", "customers.phone", ""),)


def copy(source, column, target=None):
    return Edge(ColumnRef(source, column), target or column, Subtype.IDENTITY)


def writes(ref, *edges, **more):
    return Definition(
        ref, ref.name, tuple(Column(edge.column) for edge in edges if edge.column), edges, **more
    )


def estate(**more):
    """`py.fee` is traced and `py.score` is not. Only `scored` and what follows it use the score."""
    gap = Gap(GapKind.OPAQUE_CODE, "a call", "score", sources=(ORDERS,))
    models = {
        "fees": "select fee from py",
        "scored": "select fee from py where score > 1",
        "total": "select sum(fee) as total from scored",
    }
    shown = writes(BOARD, Edge(ColumnRef(DatasetRef("total")), None, Subtype.TRANSFORMATION))
    return graph_of(
        models,
        {"raw.orders": RAW["raw.orders"], "py": "fee score"},
        definitions=(writes(PY, copy(ORDERS, "fee"), gaps=(gap,)), shown),
        datasets=(Dataset(BOARD, DatasetKind.DASHBOARD, owners=("team:bi",), description="Totals."),),
        **more,
    )


def verdicts(graph, rule, **book):
    found = judge(graph, Rulebook(file="p", tags=PII, rules=(rule,), **book))
    return {(one.subject, one.requirement): one.verdict.value for one in found.results}


def test_lineage_is_complete_unless_the_values_or_rows_depend_on_a_blind_spot():
    found = verdicts(estate(), Rule("r", ("*",), require=(Requirement.LINEAGE,)))
    assert {name for (name, _), verdict in found.items() if verdict == "pass"} == {"fees"}
    assert len(found) == 6


def test_an_origin_is_known_once_the_policy_lists_it():
    rule = Rule("r", ("fees",), require=(Requirement.KNOWN_ORIGINS,))
    assert set(verdicts(estate(), rule).values()) == {"fail"}
    assert set(verdicts(estate(), rule, origins=("raw.*",)).values()) == {"pass"}


def test_a_guess_does_not_count():
    rule = Rule("r", ("py",), require=(Requirement.LINEAGE,))
    for basis, verdict in ((Basis.INFERRED, "fail"), (Basis.DECLARED, "pass")):
        graph = graph_of({}, definitions=(writes(PY, copy(ORDERS, "fee"), basis=basis),))
        assert verdicts(graph, rule) == {("py", "lineage"): verdict}


def test_a_rule_can_cover_whatever_feeds_its_datasets():
    needs = (Requirement.OWNER, Requirement.DESCRIPTION)
    rule = Rule("r", kinds=("dashboard",), upstream=True, excepted=("raw.*",), require=needs, naming="[a-s]+")
    found = verdicts(estate(), rule)

    assert {name for name, _ in found} == {"board", "total", "scored", "py"}
    assert {key for key, verdict in found.items() if verdict == "pass"} == {
        ("board", "owner"),
        ("board", "description"),
        ("board", "naming"),
        ("scored", "naming"),
    }


def test_each_column_needs_a_fitting_name_and_a_description_of_its_own_or_copied():
    orders = Dataset(ORDERS, fields=(Field("fee", description="What we charge."),), complete=True)
    models = {
        "copied": "select fee as paid from raw.orders",
        "made": "select 2 * fee as fee2 from raw.orders",
    }
    graph = graph_of(models, {}, datasets=(orders, Dataset(PY)))
    rule = Rule("r", (*models, "py"), require=(Requirement.COLUMN_DESCRIPTIONS,), column_naming="[a-z]+")

    assert verdicts(graph, rule) == {
        (name, requirement): verdict
        for name, verdict in {"copied": "pass", "made": "fail", "py": "unknown"}.items()
        for requirement in ("column_descriptions", "column_naming")
    }


def test_where_pii_may_not_go():
    hidden = Definition(PY, "py", gaps=(Gap(GapKind.OPAQUE_CODE, "unread", sources=(CUSTOMERS,)),))
    models = {
        "out.plain": "select phone, id from raw.customers",
        "out.hashed": "select md5(phone) as h from raw.customers",
        "out.clean": "select id from raw.customers where phone > ''",
        "out.unsure": "select v from py",
    }
    graph, rule = graph_of(models, definitions=(hidden,)), Rule("r", ("out.*", "raw.orders"), forbid=("pii",))
    expected = {
        "out.plain.phone": "fail",
        "out.clean": "pass",
        "out.unsure.v": "unknown",
        "raw.orders": "unknown",
    }

    for allowed, hashed in ((False, {"out.hashed.h": "fail"}), (True, {"out.hashed": "pass"})):
        found = verdicts(graph, replace(rule, allow_pseudonymous=allowed))
        assert {name: verdict for (name, _), verdict in found.items()} == expected | hashed


def test_what_an_ai_system_may_read():
    kinds = (Dataset(INDEX, DatasetKind.VECTOR_INDEX), Dataset(AGENT, DatasetKind.AGENT))
    rule, agent = Rule("r", kinds=("ai",), may_read=("orders",)), writes(AGENT, copy(INDEX, "text"))
    for index, verdict in (
        (writes(INDEX, copy(ORDERS, "status", "text")), "pass"),
        (writes(INDEX, copy(CUSTOMERS, "name", "text")), "fail"),
        (writes(INDEX, copy(ORDERS, "status", "text"), gaps=(Gap(GapKind.DYNAMIC_SQL, "built"),)), "unknown"),
    ):
        found = verdicts(graph_of({}, definitions=(index, agent), datasets=kinds), rule)
        assert found == {("index", "may_read"): verdict, ("agent", "may_read"): "pass"}


@pytest.mark.parametrize(
    ("rule", "verdict"),
    [
        (Rule("a renamed report", ("fees", "gone"), require=(Requirement.LINEAGE,)), "unknown"),
        (Rule("no such kind here", kinds=("topic",), require=(Requirement.OWNER,)), "unknown"),
        (Rule("a mistyped tag", ("fees",), forbid=("pi",)), "unknown"),
        (Rule("it only warns", ("fees",), require=(Requirement.OWNER,), severity=Severity.WARN), "pass"),
    ],
)
def test_a_rule_that_checks_nothing_does_not_pass(rule, verdict):
    assert judge(estate(), Rulebook(file="p", rules=(rule,))).verdict == verdict


@pytest.mark.parametrize(
    ("changes", "same"),
    [
        ({"a": "SELECT o.id, o.fee -- tidied\nFROM raw.orders AS o"}, True),
        ({"other": "select amount from raw.orders"}, True),
        ({"after": "select 1 as one from b"}, True),
        ({"a": "select id, coalesce(fee, 0) as fee from raw.orders"}, False),
        ({"a": "select id, fee from raw.orders where status = 'paid'"}, False),
        ({"a": "select id, fee from raw.old_orders"}, False),
        ({"a": "select id, fee, status from raw.orders"}, False),
        ({"b": "select avg(fee) as total from a"}, False),
    ],
)
def test_the_hash_moves_with_anything_upstream_and_nothing_else(changes, same):
    models = {"a": "select id, fee from raw.orders", "b": "select sum(fee) as total from a"}
    before, after = (lineage_hash(graph_of(one), DatasetRef("b"))[0] for one in (models, models | changes))
    assert (before == after) is same


def test_the_hash_covers_code_that_could_not_be_read():
    gap = Gap(GapKind.OPAQUE_CODE, "a call", sources=(ORDERS,))
    graphs = [
        graph_of({}, definitions=(Definition(PY, gaps=(gap,), code=code),)) for code in ("f(x)", "g(x)")
    ]
    assert len({lineage_hash(graph, PY)[0] for graph in graphs}) == 2


def test_the_gap_map_ranks_by_what_depends_on_each_spot():
    book = Rulebook(rules=(Rule("audited", ("total",), require=(Requirement.LINEAGE,), risk="An audit."),))
    found = gap_map(estate(), book)

    assert [(one.spot.kind, one.spot.dataset.name, one.dependents) for one in found.spots] == [
        ("unreadable_code", "py", 3),
        ("unknown_origin", "raw.orders", 5),
        ("no_owner", "raw.orders", 5),
        ("no_owner", "py", 4),
        ("no_owner", "scored", 2),
        ("no_owner", "total", 1),
        ("table_level", "board", 0),
        ("no_owner", "fees", 0),
    ]
    assert "board" in found.spots[0].risk and "An audit." in found.spots[0].risk
    # Of py.fee, py.score, three more columns and the dashboard, the score and the dashboard are not traced.
    assert found.coverage[:4] == (6, 4, 6, 1)
    assert {one.spot.kind for one in gap_map(estate(), book, DatasetRef("fees")).spots} == {
        "unknown_origin",
        "no_owner",
    }


def test_the_gap_map_counts_each_dataset_of_a_cycle():
    loop = (writes(PY, copy(ORDERS, "fee"), copy(BOARD, "x")), writes(BOARD, copy(PY, "fee", "x")))
    found = gap_map(graph_of({}, {}, definitions=loop), Rulebook(), kinds=["no_owner"]).spots
    assert {one.spot.dataset.name: one.dependents for one in found} == {"raw.orders": 2, "py": 1, "board": 1}


def test_a_renamed_column_does_not_slip_out_of_its_tag():
    graph = graph_of({"out": "select name from raw.customers"})
    tags = (*PII, StatedTag("pii", "customers.full_name", "lineage.yaml:3"))
    book = Rulebook(file="p", tags=tags, rules=(Rule("r", ("out",), forbid=("pii",)),))

    assert judge(graph, replace(book, tags=PII)).verdict == "pass"
    assert judge(graph, book).verdict == "unknown"


def test_code_that_calls_what_is_not_known_may_bring_in_anything():
    graph = graph_of({"out": "select * from everyone()"})
    assert verdicts(graph, Rule("r", ("out",), forbid=("pii",))) == {("out", "forbid"): "unknown"}


def test_a_sign_off_does_not_count_before_it_was_given():
    graph, fees = estate(), DatasetRef("fees")
    signed = SignOff(fees, lineage_hash(graph, fees)[0], "controller@example.com", NOW)
    book = Rulebook(
        file="p", rules=(Rule("r", ("fees",), require=(Requirement.SIGN_OFF,)),), sign_offs=(signed,)
    )
    for at, verdict in ((NOW - timedelta(days=1), "fail"), (NOW, "pass"), (None, "pass")):
        assert Questions(lambda _: nullcontext(graph), at, book).policy(None).verdict == verdict


def test_an_index_of_a_table_that_nobody_knows_may_hold_anything():
    kinds, rule = (Dataset(INDEX, DatasetKind.VECTOR_INDEX),), Rule("r", kinds=("ai",), forbid=("pii",))
    for table, verdict in ((ORDERS, "pass"), (DatasetRef("custmers"), "unknown")):
        graph = graph_of({}, definitions=(writes(INDEX, copy(table, "status", "text")),), datasets=kinds)
        assert verdicts(graph, rule) == {("index", "forbid"): verdict}


def test_a_source_that_was_only_seen_to_be_fresh_is_no_pipeline():
    runs = (Run("1", ORDERS, None, Outcome.SUCCESS, NOW), Run("2", CUSTOMERS, "load", Outcome.SUCCESS, NOW))
    found = pipelines(graph_of({}, runs=runs))
    assert {name: fault.reason for name, fault in found.items()} == {"load": "it ran, and reported none"}


@pytest.mark.parametrize(
    ("sql", "unknown"),
    [
        ("select * from {{ t }} join raw.customers using (id)", set()),
        ("updat other set a = (select phone from raw.customers)", set()),
        ("updat mid set fee = 1", {"lineage"}),
        ("updat mid set fee = (select phone from raw.customers)", {"lineage", "forbid"}),
        ("insert into {{ t }} select phone from raw.customers", {"forbid"}),
        ("create procedure p(t text) language plpgsql as $$ begin execute t; end $$", {"forbid"}),
    ],
)
def test_code_whose_target_is_not_known_may_write_upstream(sql, unknown):
    models = {"mid": "select fee from raw.orders", "out": "select fee from mid", "x.sql": sql}
    rule = Rule("r", ("out",), require=(Requirement.LINEAGE,), forbid=("pii",))
    found = verdicts(graph_of(models, dialect="postgres"), rule)
    assert {asked for (_, asked), verdict in found.items() if verdict == "unknown"} == unknown


@pytest.mark.parametrize(
    ("tagged", "names", "verdict"),
    [
        (("sox",), ("fees",), "pass"),
        (("sox",), ("fees", "renamed"), "unknown"),
        (("sox", "mistyped"), ("fees",), "unknown"),
    ],
)
def test_no_dataset_slips_out_of_a_rule_that_selects_by_tag(tagged, names, verdict):
    tags = tuple(StatedTag("sox", name, "") for name in names)
    book = Rulebook(file="p", tags=tags, rules=(Rule("r", tagged=tagged, naming=".*"),))
    assert judge(estate(), book).verdict == verdict


@pytest.mark.parametrize(("column", "verdict"), [("name", "pass"), ("PHONE", "fail"), ("fone", "unknown")])
def test_a_mistyped_column_does_not_clear_an_ai_system(column, verdict):
    index = Dataset(INDEX, DatasetKind.VECTOR_INDEX)
    graph = graph_of({}, definitions=(writes(INDEX, copy(CUSTOMERS, column, "text")),), datasets=(index,))
    assert list(verdicts(graph, Rule("r", kinds=("ai",), forbid=("pii",))).values()) == [verdict]


FILL = "into t (fee) select fee from raw.orders"


@pytest.mark.parametrize(
    ("dialect", "sql", "old", "new"),
    [
        ("spark", "create table t (fee int); insert into t select fee from raw.orders", "into", "overwrite"),
        ("duckdb", "create table t as select fee from raw.orders", "table", "table if not exists"),
        ("duckdb", f"insert or ignore {FILL}", "ignore", "replace"),
        ("postgres", f"insert {FILL};", ";", " on conflict do nothing;"),
        ("postgres", f"create table t (fee int, rate int default 1); insert {FILL}", "1", "2"),
    ],
)
def test_the_hash_moves_with_how_a_table_is_written(dialect, sql, old, new):
    before, retyped, after = (
        lineage_hash(graph_of({"x.sql": text}, dialect=dialect), DatasetRef("t"))[0]
        for text in (sql, sql.replace(" ", " /* replace */\n"), sql.replace(old, new))
    )
    assert before == retyped != after


def test_a_view_that_was_edited_in_the_database_is_in_doubt():
    def deployed(column):
        code = lineage_of({"v": "select name as who from raw.customers", "out": "select who from v"})
        [seen] = lineage_of({"v": f"select {column} as who from raw.customers"}).definitions
        seen = replace(seen, basis=Basis.OBSERVED, source="warehouse")
        return MemoryGraph.of(replace(code, definitions=(*code.definitions, seen)))

    same, edited, out = deployed("name"), deployed("phone"), DatasetRef("out")
    rule = Rule("r", ("out",), require=(Requirement.LINEAGE,), forbid=("pii",))
    assert set(verdicts(same, rule).values()) == {"pass"}
    assert verdicts(edited, rule) == {("out", "lineage"): "unknown", ("out.who", "forbid"): "unknown"}
    assert lineage_hash(same, out)[0] != lineage_hash(edited, out)[0]
    assert "warehouse from raw.customers.phone" in str(
        custody(edited, Rulebook(), ColumnRef(out), NOW)["gaps"]
    )


@pytest.mark.parametrize(
    ("sql", "origins", "unknown"),
    [
        ("COPY t (a) FROM STDIN", (), ["t"]),
        ("\\copy t (a) from pstdin", (), ["t"]),
        ("COPY t (a) FROM STDIN", ("t",), []),
        ("INSERT INTO t (a) VALUES (1)", (), []),
    ],
)
def test_what_a_client_sends_has_no_known_origin(sql, origins, unknown):
    spots = gap_map(MemoryGraph.of(analyze_sql(sql, dialect="postgres")), Rulebook(origins=origins)).spots
    assert [one.spot.dataset.name for one in spots if one.spot.kind == "unknown_origin"] == unknown
