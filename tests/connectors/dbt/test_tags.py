"""Personal data as dbt projects mark it under `meta`."""

import pytest

from lineage_assets.analysis.governance.policy import judge
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.rulebook import Rule, Rulebook
from tests.connectors.dbt.manifests import model, read, source, write

MARKED = [{"pii": True}, {"contains_pii": True}, {"PII": True}, {"pii": "true"}, {"pii": "email"}]
CLEARED = [{}, {"pii": False}, {"pii": "No"}, {"contains_pii": "false"}, {"pii": None}, {"owner": "pii"}]


@pytest.mark.parametrize("under_config", [False, True])
@pytest.mark.parametrize("meta", MARKED + CLEARED, ids=str)
def test_a_marked_column_may_not_reach_a_report(tmp_path, meta, under_config):
    stated = {"config": {"meta": meta}} if under_config else {"meta": meta}
    columns = {"contact": {"name": "contact", **stated}, "phone": {"name": "phone", "tags": ["pii"]}}
    people = source("people", columns=columns)
    report = model("report", 'select contact from "db"."raw"."people"', [people])
    graph = MemoryGraph.of(read(write(tmp_path, people, report, columns={"people": "contact phone"})))

    [result] = judge(graph, Rulebook(file="p", rules=(Rule("r", ("report",), forbid=("pii",)),))).results
    assert result.verdict.value == ("fail" if meta in MARKED else "pass")
