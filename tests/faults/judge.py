"""Holds what the receiver and the store have against Dagster's log, the SQL, and an undisturbed run."""

import json
import os
import subprocess
from collections import Counter, defaultdict
from datetime import datetime
from unittest import mock

import dagster as dg
from sqlalchemy import select

from lineage_assets.orchestration.sensor import drain
from lineage_assets.store import schema
from lineage_assets.store.database import open_store
from lineage_assets.sync.ingest import ingest
from tests.delivery.rules import dagster_run_of, without_repeats
from tests.faults.outside import LINEAGE, posted_event
from tests.faults.records import ENDINGS, MADE, PLANNED
from tests.faults.workload import JOB, definitions, query


def misses(log, strikes):
    """Those that did not fall between a run's first materialization and its end."""

    def hit(strike):
        before = {entry.type for entry in log if entry.run == strike.run and entry.at < strike.at}
        return MADE in before and before.isdisjoint(ENDINGS)

    return [strike for strike in strikes if not hit(strike)]


def lost_events(log, events):
    """What Dagster's log calls for and the receiver lacks. An event with the wrong lineage counts as lost."""
    states, (owners, completed) = _states(events), _by_dagster_run(events)
    lost = [f"the START of {id_}" for id_, found in states.items() if found[0] != "START"]
    lost += [f"the ending of {id_}" for id_, found in states.items() if found == ["START"]]
    for run in {entry.run for entry in log}:
        endings = {ENDINGS[entry.type] for entry in log if entry.run == run and entry.type in ENDINGS}
        if not endings & {state for id_ in owners[run, JOB] for state in states[id_]}:
            lost.append(f"the ending {endings} of run {run}")
    ended = set()
    for entry in log:
        if entry.type in ENDINGS:
            ended.add(entry.run)
        if entry.type == PLANNED and entry.run not in ended and not owners[entry.run, entry.asset]:
            lost.append(f"all of {entry.asset} in run {entry.run}")
        if entry.type == MADE:
            event = completed.get((entry.run, entry.asset, entry.at))
            if not event or _direct_edges(event) != query(entry.asset, entry.round)[1]:
                lost.append(f"the COMPLETE of {entry.asset} in run {entry.run}")
    return lost


def stray_events(log, events):
    """What the receiver has that Dagster's log does not call for. A repeat must be exact."""
    made = Counter((entry.run, entry.asset, entry.at) for entry in log if entry.type == MADE)
    runs = _dagster_runs(events)
    ends = (each for each in without_repeats(events) if each["eventType"] == "COMPLETE" and _parent(each))
    stray = [f"a COMPLETE of {key}" for key in Counter(_moment(each, runs) for each in ends) - made]
    stray += [f"two endings of {id_}" for id_, found in _states(events).items() if len(found) > 2]
    if len({json.dumps(event, sort_keys=True) for event in events}) > len(without_repeats(events)):
        stray.append("a repeat that differs from the first")
    return stray


def unrecorded(log, store):
    """The materializations that are missing from the store's history of runs."""
    with open_store(store) as opened, opened.read() as connection:
        runs = map(json.loads, connection.scalars(select(schema.runs.c.body)))
        stored = {(run["id"], datetime.fromisoformat(run["at"])) for run in runs}
    return [entry for entry in log if entry.type == MADE and (entry.run, entry.at) not in stored]


def unstored(graph, acknowledged):
    """The numbers of the events that the server acknowledged, and whose edge is not in the graph."""
    edges = {(edge["target"]["dataset"], edge["source"]["column"]) for edge in graph["edges"]}
    return [n for n in range(acknowledged) if (f"shop.posted.t{n}", f"amount_{n}") not in edges]


def damage(store):
    """What `lineage store verify` finds."""
    done = _lineage(store, "store", "verify")
    return done.stdout + done.stderr if done.returncode else ""


def graph_of(store):
    done = _lineage(store, "export", "--format", "json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def differences(graph, expected):
    """The datasets, edges, gaps and all else that only one of two exports has."""
    first, second = (
        Counter(
            f"{part}: {json.dumps(item, sort_keys=True)}"
            for part, items in export.items()
            for item in (items if isinstance(items, list) else [items])
        )
        for export in (graph, expected)
    )
    return [*(f"extra {each}" for each in first - second), *(f"missing {each}" for each in second - first)]


def undisturbed_graph(store, width, round_, posted, scripts):
    """Fills a new store with one run of the last round, the posted events and one scan, in this process."""
    defs = definitions(width, store=store)
    with mock.patch.dict(os.environ, OPENLINEAGE_DISABLED="true"), dg.DagsterInstance.ephemeral() as instance:
        quiet = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}
        defs.resolve_job_def(JOB).execute_in_process(quiet, instance=instance, tags={"round": str(round_)})
        drain(defs, instance)
    with open_store(store) as opened:
        assert ingest(opened, [posted_event(number) for number in range(posted)]) == {}
    scripts.scan(store)
    return graph_of(store)


def _lineage(store, *arguments):
    return subprocess.run(
        [*LINEAGE, *arguments, "--store", store], capture_output=True, text=True, check=False
    )


def _states(events):
    """Those of each OpenLineage run, in the order in which they first arrived."""
    states = defaultdict(list)
    for event in without_repeats(events):
        states[event["run"]["runId"]].append(event["eventType"])
    return states


def _by_dagster_run(events):
    """The OpenLineage runs of each job in each Dagster run, and each materialization's COMPLETE."""
    runs, owners, completed = _dagster_runs(events), defaultdict(set), {}
    for event in events:
        run, job, _ = key = _moment(event, runs)
        owners[run, job].add(event["run"]["runId"])
        if event["eventType"] == "COMPLETE":
            completed[key] = event
    return owners, completed


def _dagster_runs(events):
    return {event["run"]["runId"]: dagster_run_of(event) for event in events if not _parent(event)}


def _moment(event, runs):
    run = runs.get(_parent(event) or event["run"]["runId"])
    return run, event["job"]["name"], datetime.fromisoformat(event["eventTime"])


def _parent(event):
    return event["run"]["facets"].get("parent", {}).get("run", {}).get("runId")


def _direct_edges(event):
    return {
        (column, source["name"], source["field"], how["subtype"])
        for output in event["outputs"]
        for column, field in output["facets"].get("columnLineage", {}).get("fields", {}).items()
        for source in field["inputFields"]
        for how in source["transformations"]
        if how["type"] == "DIRECT"
    }
