from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_assets.model.definition import Gap, GapKind
from lineage_assets.model.names import ColumnRef
from lineage_assets.store import upkeep
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import StoredGraph
from lineage_assets.store.held import Held, HeldGraph
from tests.store.samples import day, job, ref, report, run, table, write

NAMES = st.sampled_from(["a", "A", "b", "c", "a@pg", "c@pg"])
GAPS = st.sampled_from(
    [(), (Gap(GapKind.DYNAMIC_SQL, "?"),), (Gap(GapKind.LIMIT, "?", sources=(ref("b"),)),)]
)
SAID = st.one_of(
    st.builds(table, NAMES, st.sampled_from("xXy"), aliases=st.sampled_from([(), ["k@dagster"]])),
    st.builds(
        lambda target, source, other, name, gaps: job(
            target, {"x": f"{source}:x {other}"}, where=f"{other}:y", name=name, gaps=gaps
        ),
        st.none() | NAMES,
        NAMES,
        NAMES,
        st.sampled_from("jk"),
        GAPS,
    ),
)


def answers(graph):
    refs = list(graph.names())
    columns = [ColumnRef(one, column) for one in refs for column in (None, "x", "X", "y")]
    by_dataset = "datasets summaries writers readers dependencies dependents gaps_in gaps_after".split()
    return (
        refs,
        list(graph.blind_spots()),
        [getattr(graph, method)(some) for method in by_dataset for some in (refs, refs[1:2])],
        [getattr(graph, method)(columns) for method in ("reads_of", "links_into", "links_from", "logic")],
    )


@settings(max_examples=12)
@given(st.lists(st.tuples(st.sampled_from("uvw"), st.lists(SAID, max_size=3)), min_size=3, max_size=6))
def test_it_follows_every_change_to_the_store(tmp_path_factory, changes):
    held = Held()
    with open_store(tmp_path_factory.mktemp("held") / "lineage.db", create=True) as store:
        for when, (source, said) in enumerate(changes):
            write(store, report(when, *said, source=source))
            if not said:
                with store.write() as connection:
                    upkeep.forget(connection, source, day(when))
            with store.read() as connection:
                held = held.as_of(connection)
                assert answers(HeldGraph(connection, held)) == answers(StoredGraph(connection))


def test_only_what_changed_is_read_again_and_runs_need_no_reading(store):
    write(store, report(1, job("b", {"x": "a:x"})), report(1, job("c", {"x": "b:x"}), unit="other"))
    with store.read() as connection:
        first = Held().as_of(connection)
    write(store, report(2, job("b", {"x": "a:x"}), run("b", 2)))
    with store.read() as connection:
        assert first.as_of(connection) is first
        assert len(HeldGraph(connection, first).last_runs([ref("b")])) == 1
    write(store, report(3, job("b", {"x": "a:y"})))
    with store.read() as connection:
        second = first.as_of(connection)
    assert [first.writers[ref(name)][0] is second.writers[ref(name)][0] for name in "bc"] == [False, True]
