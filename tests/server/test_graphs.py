import threading

from lineage_assets.server.graphs import HeldGraphs
from lineage_assets.store.database import open_store


def test_a_slow_question_does_not_hold_up_the_next(tmp_path):
    with open_store(tmp_path / "lineage.db", create=True) as store:
        graphs, answers = HeldGraphs(store), []

        def ask():
            with graphs(None) as graph:
                answers.append(list(graph.names()))

        with graphs(None):
            others = [threading.Thread(target=ask, daemon=True) for _ in range(3)]
            for other in others:
                other.start()
            for other in others:
                other.join(30)
            assert answers == [[], [], []]
