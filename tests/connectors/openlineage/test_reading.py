from datetime import UTC, datetime
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_assets import analyze_sql
from lineage_assets.exports.openlineage.datasets import Measures
from lineage_assets.exports.openlineage.events import Engine, JobRun, Work, complete_event
from lineage_assets.model.dataset import Job
from lineage_assets.model.errors import LineageError
from tests.connectors.airflow.scanning import flows
from tests.connectors.openlineage.samples import columns, copy, dataset, event, source
from tests.connectors.openlineage.whole import lineage_of_events


def edges(lineage):
    return {(str(e.source), e.column, e.subtype.value) for each in lineage.definitions for e in each.edges}


def test_order_and_repeats_do_not_matter_and_a_failure_replaces_nothing():
    events = [
        copy("d.s.old"),
        copy("d.s.new", state="START", day=2, run="second"),
        event(day=3, run="second"),
        copy("d.s.broken", state="FAIL", day=4),
    ]
    (found,) = {lineage_of_events([*order, order[0]]) for order in permutations(events)}
    assert flows(found.definitions) == {"d.s.new.a > d.s.out.a"}
    assert [(run.id, run.outcome) for run in found.runs] == [
        ("run-1", "success"),
        ("second", "success"),
        ("run-4", "failure"),
    ]


def test_spark_transformations_and_symlinks():
    lineage = columns(
        [source("d.s.t", "day", "INDIRECT/FILTER")],
        total=[source("d.s.t", "fee", "DIRECT/AGGREGATION"), source("d.s.t", "shop", "INDIRECT/GROUP_BY")],
    )
    link = {"identifiers": [{"namespace": "hive://meta:9083", "name": "mart.totals", "type": "TABLE"}]}
    output = dataset("/w/totals", "total loaded", "s3a://lake", columnLineage=lineage, symlinks=link)
    found = lineage_of_events(
        [event(inputs=[dataset("d.s.t")], outputs=[output], sql="SELECT total FROM a_view")]
    )
    assert edges(found) == {
        ("d.s.t.fee", "total", "AGGREGATION"),
        ("d.s.t.shop", None, "GROUP_BY"),
        ("d.s.t.day", None, "FILTER"),
    }
    assert [gap.column for gap in found.gaps] == ["loaded"]
    assert found.datasets[-1].ref == ("w/totals", "s3://lake")
    assert found.datasets[-1].aliases == (("mart.totals", "hive://meta:9083"),)


def test_the_sql_improves_on_the_facet():
    output = dataset("d.s.t", "id gross", columnLineage=columns(_0=[source("d.s.u", "amount")]))
    sql = "insert into s.t (id, gross) select id, amount + tax from s.u"
    found = lineage_of_events([event(inputs=[dataset("d.s.u")], outputs=[output], system="AIRFLOW", sql=sql)])
    assert flows(found.definitions) == {
        "d.s.u.id > d.s.t.id",
        "d.s.u.amount > d.s.t.gross",
        "d.s.u.tax > d.s.t.gross",
    }
    assert not found.gaps


def test_sql_that_does_not_parse_leaves_the_facet():
    assert edges(lineage_of_events([copy("d.s.t", sql="insert in to (")])) == {
        ("d.s.t.a", "a", "TRANSFORMATION")
    }


def test_dbt_models_get_their_id_and_short_names_their_database():
    model = event(outputs=[dataset("wh.dbt.m")], system="DBT", sql="select a from mart.orders")
    model["job"]["facets"] |= {
        "dbt_node": {"unique_id": "model.p.m"},
        "jobType": {"integration": "DBT", "jobType": "MODEL"},
    }
    found = lineage_of_events([model])
    assert flows(found.definitions) == {"wh.mart.orders.a > wh.dbt.m.a"}
    assert found.definitions[0].job == "model.p.m"


def test_a_running_flink_job_is_known_at_table_level():
    topic = dataset("clicks", namespace="kafka://broker:9092")
    found = lineage_of_events([event("RUNNING", [topic], [dataset("d.s.t")], system="FLINK")])
    assert flows(found.definitions) == {"clicks > d.s.t"}
    assert (found.datasets[0].kind, found.gaps[0].kind, found.runs) == ("topic", "opaque_code", ())


def test_job_events_dataset_events_and_assertions():
    static = copy("d.s.t")
    del static["run"], static["eventType"]
    results = {"assertions": [{"assertion": "unique", "success": False, "severity": "warn", "column": "a"}]}
    seen = dataset("d.s.t", "a b", ownership={"owners": [{"name": "team-a"}]}, dataQualityAssertions=results)
    found = lineage_of_events([static, {"eventTime": "2025-01-01T00:00:00", "dataset": seen}])
    assert flows(found.definitions) == {"d.s.t.a > d.s.out.a"}
    assert found.datasets[0].owners == ("team-a",)
    assert [(check.name, check.outcome, check.column) for check in found.checks] == [
        ("unique", "warning", "a")
    ]


def test_the_lineage_facet_says_which_input_feeds_which_output():
    entries = [
        {**dataset(out), "type": "DATASET", "inputs": [dataset(origin)]} for origin, out in ("ax", "by")
    ]
    job = event(inputs=map(dataset, "ab"), outputs=map(dataset, "xy"), lineage={"entries": entries})
    assert flows(lineage_of_events([job]).definitions) == {"a > x", "b > y"}


def test_our_own_events_read_back():
    sql = (
        "CREATE TABLE m AS SELECT k, 1 AS one, count(*) AS n, max(md5(v)) AS h FROM t WHERE w > 0 GROUP BY k"
    )
    ours = analyze_sql(sql, "duckdb", {"t": {"k": None, "v": None, "w": None}})
    run = JobRun("r", Job("m"), "ASSET", Engine("dagster", "1", "here"))
    back = lineage_of_events(
        [complete_event(run, datetime(2025, 1, 1, tzinfo=UTC), Work.of(ours), Measures())]
    )

    def meaning(lineage):
        (found,) = lineage.definitions
        # An event names the table behind `count(*)`, but not what was done with it.
        edges = {(e.source, e.column, e.source.column and (e.subtype, e.masking)) for e in found.edges}
        return [c.name for c in found.columns], edges

    assert meaning(back) == meaning(ours)
    assert not back.gaps


def test_credentials_are_not_kept():
    found = lineage_of_events([event(outputs=[dataset("t", namespace="amqp://me:hunter2@host")])])
    assert "hunter2" not in repr(found)


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@settings(max_examples=300)
@given(st.data(), st.sampled_from([None, 1, "", "x", [], [1], {}, {"fields": 1}, True]))
def test_a_malformed_event_is_read_or_refused(data, junk):
    raw = holder = copy("d.s.t", sql="select a from d.s.t")
    *path, last = data.draw(st.sampled_from(list(places(raw))[1:]))
    for key in path:
        holder = holder[key]
    holder[last] = junk
    try:
        found = lineage_of_events([raw])
    except LineageError as error:
        assert str(error).startswith("event 1: ")
    else:
        assert all(each.basis == "observed" for each in found.definitions)


def test_a_refusal_names_the_event():
    with pytest.raises(LineageError, match="event 2: its `eventTime`"):
        lineage_of_events([event(), {**event(), "eventTime": "yesterday"}])
