"""Events, in any order and with any repeats, as runs and as the newest account of each job."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from lineage_assets.connectors.openlineage.events import STATES, Event, Json, Named, part, parts, text
from lineage_assets.model.dataset import CheckResult, Outcome, Run
from lineage_assets.model.names import DatasetRef

_OUTCOMES = {"COMPLETE": Outcome.SUCCESS, "FAIL": Outcome.FAILURE, "ABORT": Outcome.FAILURE}
_DBT_BUILDS = ("MODEL", "SEED", "SNAPSHOT")
_OPEN_RUNS, _RECENT_RUNS = 200, 3


@dataclass(frozen=True, slots=True)
class Account:
    """All that the events of one run say, or one event that has no run."""

    name: str | None
    """The job's name, as a scan of its code gives it."""
    facets: Json
    inputs: dict[DatasetRef, Json]
    outputs: dict[DatasetRef, Json]

    @property
    def system(self) -> str | None:
        return (text(part(self.facets, "jobType"), "integration") or "").lower() or None

    @property
    def kind(self) -> str:
        return (text(part(self.facets, "jobType"), "jobType") or "").upper()

    @property
    def sql(self) -> str | None:
        return text(part(self.facets, "sql"), "query")

    @property
    def is_hook_query(self) -> bool:
        return (self.system, self.kind) == ("airflow", "QUERY")


@dataclass(frozen=True, slots=True)
class History:
    accounts: dict[str, list[Account]]
    """By a key that is the same for every run of a job, or for every event about a dataset."""
    runs: list[Run]
    checks: list[CheckResult]


def history_of(events: Iterable[Event]) -> History:
    history = History({}, [], [])
    for key, runs in _runs_by_subject(events):
        for run in runs:
            _note_results(run, history)
        if accounts := {repr(account): account for account in map(_account, _believed(runs))}:
            history.accounts[key] = list(accounts.values())
    return _without_echoes(history)


def family_of(event: Event) -> str:
    """Events of different families never bear on each other. Those of one Airflow DAG may: see the echoes."""
    if event.job and Account(None, json.loads(event.facets), {}, {}).system == "airflow":
        return f"dag:{json.dumps((event.job[0], event.job[1].partition('.')[0]))}"
    return _subject_of(event)


def still_needed(events: Iterable[Event]) -> set[Event]:
    """Those that today's accounts rest on, or that an event yet to come may add to."""
    needed: set[Event] = set()
    for _, runs in _runs_by_subject(events):
        parent = runs[-1][-1].parent
        unfinished = [run for run in runs if run[0].run and _ending(run) is None]
        siblings = [run for run in runs if parent and run[-1].parent == parent]
        for run in (*_believed(runs), *siblings, *unfinished[-_OPEN_RUNS:], *runs[-_RECENT_RUNS:]):
            # A stream repeats itself for as long as it runs.
            needed.update({(e.state, e.facets, e.inputs, e.outputs): e for e in run}.values())
    return needed


def _subject_of(event: Event) -> str:
    return f"job:{json.dumps(event.job)}" if event.job else f"dataset:{json.dumps(event.outputs[0].ref)}"


def _runs_by_subject(events: Iterable[Event]) -> Iterator[tuple[str, list[list[Event]]]]:
    """Runs, and the events of each, come oldest first."""
    subjects: defaultdict[str, defaultdict[object, set[Event]]] = defaultdict(lambda: defaultdict(set))
    for event in events:
        subjects[_subject_of(event)][event.run or (event.job and event)].add(event)
    for key, by_run in sorted(subjects.items()):
        runs = (sorted(run, key=_order) for run in by_run.values())
        yield key, sorted(runs, key=lambda run: _order(run[-1]))


def _order(event: Event) -> tuple[object, ...]:
    datasets = [(*ref.sort_key, facets) for ref, facets in (*event.inputs, *event.outputs)]
    return event.at, STATES.index(event.state), event.run or "", event.facets, datasets


def _ending(run: Sequence[Event]) -> Event | None:
    """Spark may send COMPLETE after FAIL for one run, and the failure is the truth."""
    ended = [event for event in run if event.state in _OUTCOMES]
    return max(reversed(ended), key=lambda event: event.state != "COMPLETE", default=None)


def _believed(runs: Sequence[Sequence[Event]]) -> list[Sequence[Event]]:
    """The newest run that names outputs and did not fail, with its siblings if the task is mapped."""

    def rank(run: Sequence[Event]) -> tuple[bool, bool]:
        streams = any('"STREAMING"' in event.facets for event in run)
        return any(event.outputs for event in run), streams or run[0].run is None or _ending(run) is not None

    sound = [
        run
        for run in runs
        if (end := _ending(run)) is None or end.state == "COMPLETE" or '"STREAMING"' in end.facets
    ]
    if not sound:
        return []
    best = max(reversed(sound), key=rank)
    parent = best[-1].parent
    siblings = [run for run in sound if parent and run[-1].parent == parent and rank(run) == rank(best)]
    return siblings or [best]


def _account(run: Sequence[Event]) -> Account:
    facets = _merged(event.facets for event in run)
    inputs = _datasets(named for event in run for named in event.inputs)
    outputs = _datasets(named for event in run for named in event.outputs)
    account = Account(run[0].job and run[0].job[1], facets, inputs, outputs)
    name = account.name
    if account.system == "dbt" and account.kind in _DBT_BUILDS:
        name = text(part(facets, "dbt_node"), "unique_id") or name
    elif account.is_hook_query and name:
        name = re.sub(r"\.query\.\d+$", "", name)
    return Account(name, facets, inputs, outputs)


def _datasets(named: Iterable[Named]) -> dict[DatasetRef, Json]:
    found = defaultdict(list)
    for ref, facets in named:
        found[ref].append(facets)
    return {ref: _merged(found[ref]) for ref in sorted(found, key=lambda ref: ref.sort_key)}


def _merged(packed: Iterable[str]) -> Json:
    """A later facet replaces an earlier one of its name."""
    facets: Json = {}
    for each in packed:
        facets.update(json.loads(each))
    return {name: facet for name, facet in facets.items() if facet.get("_deleted") is not True}


def _note_results(run: Sequence[Event], history: History) -> None:
    end = _ending(run)
    for event in run:
        for ref, facets in (*event.inputs, *event.outputs):
            if "dataQualityAssertions" in facets and (event.run is None or event.state != "START"):
                history.checks.extend(_checks(ref, json.loads(facets), event.at))
    if end is None or end.run is None:
        return
    account = _account([Event(e.at, e.job, e.run, e.state, e.parent, e.facets, (), ()) for e in run])
    if not account.is_hook_query:
        error = text(part(account.facets, "errorMessage"), "message") or (
            "Aborted." if end.state == "ABORT" else None
        )
        for ref in dict.fromkeys(named.ref for event in run for named in event.outputs):
            history.runs.append(Run(end.run, ref, account.name, _OUTCOMES[end.state], end.at, error))


def _checks(ref: DatasetRef, facets: Json, at: datetime) -> Iterator[CheckResult]:
    for found in parts(part(facets, "dataQualityAssertions"), "assertions"):
        name = text(found, "name") or text(found, "assertion")
        if name and isinstance(found.get("success"), bool):
            warns = (text(found, "severity") or "").lower().startswith("warn")
            outcome = Outcome.SUCCESS if found["success"] else Outcome.WARNING if warns else Outcome.FAILURE
            yield CheckResult(name, ref, outcome, at, text(found, "column"), text(found, "description"))


def _without_echoes(history: History) -> History:
    """Airflow reports a hook's queries as child jobs, and in one process also under later tasks.

    So a query that a task reports as its own SQL is believed of that task alone.
    """
    everything = [account for accounts in history.accounts.values() for account in accounts]
    claimed = {account.sql for account in everything if not account.is_hook_query}
    for accounts in history.accounts.values():
        accounts[:] = [
            each for each in accounts if not (each.is_hook_query and each.sql and each.sql in claimed)
        ]
    return history
