"""Why a dataset cannot be relied on, in words that stay the same for as long as the cause does."""

from collections import defaultdict
from typing import NamedTuple

from lineage_assets.analysis.status import Problem, State, Status, span_text
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.wording import minute_text


class Cause(NamedTuple):
    dataset: DatasetRef
    state: State
    problem: str
    """It holds no run's error, which may quote data, since it is shown to whoever uses the dataset."""


def causes_of(found: Status) -> dict[DatasetRef, list[Cause]]:
    """For each dataset that has a problem or is downstream of one. Its own come first, then the nearest."""
    own: defaultdict[DatasetRef, dict[Cause, None]] = defaultdict(dict)
    for problem in found.problems:
        if problem.state.spreads:
            own[problem.dataset][Cause(problem.dataset, problem.state, _worded(problem, found))] = None
    causes = {ref: list(listed) for ref, listed in own.items()}
    for stale in found.stale:
        causes.setdefault(stale.dataset, []).extend(cause for ref in stale.causes for cause in own[ref])
    return causes


def _worded(problem: Problem, found: Status) -> str:
    max_age = found.datasets[problem.dataset].max_age
    if problem.state is State.LATE and max_age is not None:
        built = minute_text(found.last_built[problem.dataset])
        return f"it was last refreshed {built}, and its SLA is {span_text(max_age)}"
    if problem.state is State.BROKEN:
        return "a run failed" + (f" at {minute_text(problem.since)}" if problem.since else "")
    return f"the test {problem.reason}"
