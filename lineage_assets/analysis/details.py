"""All that is known of one dataset or column: its code, owners, freshness, tests and gaps."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from lineage_assets.analysis.neighbourhood import Node, drawing
from lineage_assets.analysis.shapes import gap_json, place_json, time_json
from lineage_assets.analysis.spread import is_table_level, overlaps
from lineage_assets.analysis.status import Status
from lineage_assets.analysis.trace import Trace, hop_of
from lineage_assets.model.dataset import CheckResult, Run
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef

_MOST_RUNS = 20
_SEAM = re.compile(r"\n(;|GO)\n\s*\S")
"""Where the engine has joined statements that may lie apart in their file."""
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Details:
    node: Node
    direct: Trace
    """Only the hops into the subject itself."""
    status: Status
    runs: Sequence[Run]
    tests: Sequence[CheckResult]

    def to_dict(self) -> Json:
        dataset, node = self.node.dataset, self.node.to_dict()
        for column, field in zip(node["columns"], dataset.fields, strict=True):
            column.update(description=field.description, tags=list(field.tags))
        return {
            "format_version": FORMAT_VERSION,
            "subject": column_json(self.direct.subject),
            **node,
            "description": dataset.description,
            "tags": list(dataset.tags),
            "url": dataset.url,
            "aliases": [alias._asdict() for alias in dataset.aliases],
            "properties": dict(dataset.properties),
            "hops": [hop.to_dict(self.direct.steps(hop)) for hop in self.direct.hops],
            "definitions": [_definition(writer) for writer in self.node.writers],
            "freshness": self._freshness(),
            "runs": [run_json(run) for run in self.runs],
            "checks": [check_json(test) for test in self.tests],
            "gaps": [gap_json(gap) for gap in self.direct.gaps],
        }

    def _freshness(self) -> Json:
        dataset = self.node.dataset
        reasons = [problem.reason for problem in self.status.problems if problem.dataset == dataset.ref]
        reasons += [
            f"relies on {', '.join(cause.name for cause in stale.causes)}"
            for stale in self.status.stale
            if stale.dataset == dataset.ref and stale.causes
        ]
        return {
            "state": self.node.state,
            "reasons": reasons,
            "last_built": time_json(self.status.last_built.get(dataset.ref)),
            "max_age_seconds": None if dataset.max_age is None else dataset.max_age.total_seconds(),
        }


def details(graph: Graph, subject: ColumnRef, now: datetime) -> Details:
    """For a column, the tests and gaps are its own and those of its dataset as a whole."""
    refs, target = [subject.dataset], subject._replace(path=())
    drawn = drawing(graph, refs, now)

    def bears(column: str | None) -> bool:
        return subject.column is None or column is None or column.lower() == subject.column.lower()

    hops = tuple(
        hop_of(link, link.target, None if is_table_level(link) else link.edge.subtype)
        for link in graph.links_into({target, ColumnRef(subject.dataset)})
        if is_table_level(link) or (link.target == target and overlaps(link.edge.path, subject.path))
    )
    gaps = tuple(placed for placed in graph.gaps_in(refs) if bears(placed.gap.column))
    runs = sorted(graph.last_runs(refs), key=lambda run: run.at, reverse=True)[:_MOST_RUNS]
    tests = [test for test in graph.last_checks(refs) if bears(test.column)]
    return Details(
        drawn.nodes[0], Trace(subject, hops, graph.logic([target]), gaps, ()), drawn.status, runs, tests
    )


def _definition(definition: Definition) -> Json:
    return {
        "job": definition.job,
        "source": definition.source,
        "origin": definition.basis.origin.value,
        "basis": definition.basis.value,
        "dialect": definition.dialect,
        "code": definition.code,
        "place": place_json(definition.file, definition.line),
        "code_line": _first_line(definition),
    }


def _first_line(definition: Definition) -> int | None:
    """The number that the code's first line has in its file, or None if that is not settled.

    `Definition.line` is where the dataset is written, which in a procedure lies well inside the code. So each
    column that is read or written votes for the starts that would put its name on its line.
    """
    if definition.dialect is None or not definition.code or _SEAM.search(definition.code):
        return None
    last = definition.line or 1
    if last == 1:
        return 1
    places = defaultdict(set)
    for place, line in enumerate(definition.code.lower().split("\n")):
        for word in _WORD.findall(line):
            places[word].add(place)
    named = {(edge.line, edge.source.column) for edge in definition.edges}
    named |= {(column.line, column.name) for column in definition.columns}
    marks = [(line, name.lower()) for line, name in named if line and name and name.lower() in places]
    votes = Counter(line - at for line, name in marks for at in places[name] if 1 <= line - at <= last)
    (start, most), (_, next_most), *_ = *votes.most_common(2), (0, 0), (0, 0)
    return start if most > next_most and most * 2 > len(marks) else None


def run_json(run: Run) -> Json:
    when = {"outcome": run.outcome.value, "at": time_json(run.at)}
    return {"id": run.id, "job": run.job, **when, "error": run.error, "partition": run.partition}


def check_json(test: CheckResult) -> Json:
    when = {"outcome": test.outcome.value, "at": time_json(test.at)}
    return {"name": test.name, "column": test.column, **when, "message": test.message}
