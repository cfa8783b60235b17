from dataclasses import replace
from itertools import permutations

import pytest
from sqlalchemy import event

from lineage_assets.model.dataset import Outcome
from lineage_assets.model.definition import Basis
from lineage_assets.model.retention import USUAL_KINDS
from lineage_assets.store import schema, upkeep
from lineage_assets.store.record import record, retire
from lineage_assets.sync.retention import prune
from tests.store.samples import arrows, ask, col, day, edges, job, ref, report, run, table, write

A, B, C = (job("t", {"x": f"s:{name}"}) for name in "abc")
FULL = job("t", {"x": "s:a"}, variant="full", basis=Basis.RUNTIME)
INCREMENTAL = job("t", {"x": "s:a"}, where="t:x", variant="incremental", basis=Basis.RUNTIME)


def history(store, name="t", when=None):
    versions = ask(store, lambda graph: graph.versions(ref(name)), when)
    return [(arrows([version.definition]), version.since, version.until) for version in versions]


def rows(store, table):
    with store.read() as connection:
        return upkeep.count(connection, table)


def test_a_new_version_replaces_the_whole_edge_set_and_the_past_stays(store):
    write(store, report(1, A, run_id="r1", commit="c1"), report(3, B, run_id="r2"))
    assert edges(store) == edges(store, 3) == ["s.b -> t.x"]
    assert edges(store, 2) == ["s.a -> t.x"]
    assert edges(store, 0) == []
    assert not ask(store, lambda graph: graph.links_from([col("s:a")]))
    versions = ask(store, lambda graph: graph.versions(ref("t")))
    assert [(v.since, v.until, v.run_id, v.commit) for v in versions] == [
        (day(1), day(3), "r1", "c1"),
        (day(3), None, "r2", None),
    ]
    assert history(store, when=2) == [(["s.a -> t.x"], day(1), None)]


def test_content_is_stored_once_however_often_and_by_whomever_it_is_reported(store):
    write(store, report(1, A), report(2, B), report(3, A), report(4, A, source="other"))
    assert rows(store, schema.contents) == 2
    assert len(history(store)) == 3


def test_unchanged_and_repeated_reports_add_only_their_runs(store):
    reports = [report(when, A, run("t", when)) for when in range(5)]
    write(store, *reports, *reports)
    assert (rows(store, schema.reports), rows(store, schema.runs)) == (1, 5)


def test_formatting_makes_no_version_but_is_kept(store):
    write(store, report(1, A), report(2, replace(A, code="-- tidied")))
    assert len(history(store)) == 1
    assert ask(store, lambda graph: graph.writers([ref("t")]))[0].code == "-- tidied"


def test_any_order_of_arrival_gives_the_same_history(store):
    for number, order in enumerate(permutations([(1, "a"), (2, "a"), (3, "b"), (4, "a")])):
        name = f"t{number}"
        for when, source in order:
            write(store, report(when, job(name, {"x": f"s:{source}"}), run(name, when), unit=name))
        assert history(store, name) == [
            ([f"s.a -> {name}.x"], day(1), day(3)),
            ([f"s.b -> {name}.x"], day(3), day(4)),
            ([f"s.a -> {name}.x"], day(4), None),
        ]
    assert all(edge.startswith("s.a") for edge in edges(store))


def test_a_source_retires_only_its_own(store):
    write(store, report(1, A), report(1, job("t", {"x": "u:a"}, name="other"), source="other"))
    with store.write() as connection:
        retire(connection, "source", ["unit"], day(2))
    assert edges(store) == ["u.a -> t.x"]
    assert ask(store, lambda graph: graph.names()) == [ref("t"), ref("u")]
    assert (["s.a -> t.x"], day(1), day(2)) in history(store)


def test_a_late_event_does_not_bring_back_what_was_retired(store):
    write(store, report(1, A))
    with store.write() as connection:
        retire(connection, "source", ["unit"], day(5))
    write(store, report(3, B))
    assert (edges(store), edges(store, 4)) == ([], ["s.b -> t.x"])


def test_a_failed_run_keeps_the_last_good_lineage(store):
    write(
        store, report(1, A), report(2, table("t"), run("t", 2, Outcome.FAILURE, error="pg://u:hunter2@h/d\0"))
    )
    assert edges(store) == ["s.a -> t.x"]
    assert [one.error for one in ask(store, lambda graph: graph.last_runs([ref("t")]))] == [
        "pg://u:***@h/d\0"
    ]


def test_an_asset_that_has_only_failed_is_named_until_its_lineage_arrives_however_late(store):
    write(store, report(5, run("asset@dagster", 5, Outcome.FAILURE)))
    assert ask(store, lambda graph: graph.names()) == [ref("asset@dagster")]
    write(store, report(3, A, table("t", aliases=["asset@dagster"])))
    assert ask(store, lambda graph: graph.names()) == [ref("s"), ref("t")]
    assert ask(store, lambda graph: graph.last_runs([ref("t")]))[0].outcome is Outcome.FAILURE


def test_full_and_incremental_are_one_version(store):
    write(store, *(report(when, (FULL, INCREMENTAL)[when % 2], code_version="1") for when in range(6)))
    assert history(store) == [(["s.a -> t.x", "t.x -> t"], day(0), None)]
    assert edges(store) == ["s.a -> t.x", "t.x -> t"]


@pytest.mark.parametrize("versions", [("1", "2"), (None, None)])
def test_changed_code_retires_the_variant_that_has_not_run_since(store, versions):
    old, new = versions
    changed = job("t", {"x": "s:b"}, where="t:x", variant="incremental", basis=Basis.RUNTIME)
    write(store, report(1, FULL, code_version=old), report(2, INCREMENTAL, code_version=old))
    write(store, report(3, changed, code_version=new))
    assert edges(store) == ["s.b -> t.x", "t.x -> t"]
    assert [since for _, since, _ in history(store)] == [day(1), day(3)]


@pytest.mark.parametrize("order", [1, -1])
def test_a_variant_of_older_code_does_not_stand_whenever_it_arrives(store, order):
    newer = replace(B, variant="incremental", basis=Basis.RUNTIME)
    write(store, *[report(1, FULL, code_version="1"), report(2, newer, code_version="2")][::order])
    assert edges(store) == ["s.b -> t.x"]
    assert [since for _, since, _ in history(store)] == [day(1), day(2)]


def test_a_scan_of_changed_code_overtakes_a_run_until_the_next_run(store):
    ran = replace(A, basis=Basis.RUNTIME)
    write(store, report(1, ran, source="dagster"), report(2, B, source="scan"))
    assert edges(store) == ["s.b -> t.x"]
    write(store, report(3, ran, source="dagster"), report(4, ran, source="dagster"))
    assert [edges(store, when) for when in (1, 2, 3)] == [["s.a -> t.x"], ["s.b -> t.x"], ["s.a -> t.x"]]
    assert edges(store) == ["s.a -> t.x"]
    (found,) = ask(store, lambda graph: graph.disagreements())
    assert (found.source, found.inputs, found.other_inputs) == ("dagster", (col("s:a"),), (col("s:b"),))


def test_a_join_of_names_is_versioned_and_can_be_undone(store):
    write(store, report(1, A), report(2, table("S@pg", "A"), source="warehouse"))
    assert edges(store) == ["S.A -> t.x"]
    write(store, report(3, table("s@mysql", "a"), source="another"))
    assert edges(store) == edges(store, 1) == ["s.a -> t.x"]
    assert [ask(store, lambda graph: graph.resolve(ref("s")), when) for when in (2, 3)] == [
        ref("S@pg"),
        ref("s"),
    ]
    for when, target, expected in ((4, ref("s@mysql"), "s@mysql"), (5, None, "s")):
        with store.write() as connection:
            upkeep.decide(connection, ref("s"), target, day(when))
        assert ask(store, lambda graph: graph.dependencies([ref("t")]))[0].source == ref(expected)


def test_history_survives_a_dataset_gaining_its_namespace(store):
    write(
        store, report(1, A), report(2, job("t@pg", {"x": "s@pg:a"})), report(3, job("t@pg", {"x": "s@pg:b"}))
    )
    assert [since for _, since, _ in history(store, "t@pg")] == [day(1), day(3)]


def test_odd_characters_in_names_come_back_unchanged(store):
    definition = job("t\t'\\N", {"\0é\n": "s:\0%s"})
    write(store, report(1, definition))
    links = ask(store, lambda graph: graph.links_from([col("s:\0%s")]))
    assert [(link.dataset, link.edge) for link in links] == [(definition.dataset, definition.edges[0])]


def test_a_transaction_that_fails_records_nothing(store):
    write(store, report(1, A))
    with pytest.raises(KeyError), store.write() as connection:
        record(connection, [report(2, B, run("t", 2))])
        raise KeyError
    assert (edges(store), rows(store, schema.runs)) == (["s.a -> t.x"], 0)


def test_pruning_keeps_versions_and_the_answers_from_then_on(store):
    write(
        store, *(report(when, A if when < 3 else C, run("t", when), run_id=f"run{when}") for when in range(8))
    )
    write(store, report(0, run("old", 0), unit="old"))

    def answers():
        runs = [
            ask(store, lambda graph: graph.last_runs(list(graph.names())), when) for when in (5.5, 7, None)
        ]
        return runs, ask(store, lambda graph: graph.versions(ref("t"))), edges(store, 1)

    before = answers()
    assert prune(store, USUAL_KINDS, day(5.5)) == {"runs": 5, "checks": 0}
    assert answers() == before


def test_questions_about_today_read_no_history(store):
    write(store, report(1, A, run("t", 1)), report(2, B, run("t", 2)))
    executed = []
    event.listen(store.engine, "before_cursor_execute", lambda *call: executed.append(call[2]))
    for method in ("links_into", "links_from", "logic", "reads_of"):
        ask(store, lambda graph, method=method: getattr(graph, method)([col("t:x")]))
    for method in ("writers", "readers", "datasets", "dependents", "gaps_in", "last_runs", "last_checks"):
        ask(store, lambda graph, method=method: getattr(graph, method)([ref("t")]))
    text = " ".join(executed)
    assert schema.now_edges.name in text
    assert not [old.name for old in (schema.reports, schema.statements, schema.runs) if old.name in text]
