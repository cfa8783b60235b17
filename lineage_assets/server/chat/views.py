"""What a view of the explorer is about, and that view as a file."""

import json
from dataclasses import replace
from typing import IO

from lineage_assets.analysis.impact import Change
from lineage_assets.analysis.paths import Direction
from lineage_assets.analysis.questions import Graphs, Name, Named, Questions
from lineage_assets.exports.contents import Exported
from lineage_assets.exports.excerpt import exported
from lineage_assets.exports.formats import ExportFormat, format_named
from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError
from lineage_assets.server.chat.parts import View


def subject_of(view: View) -> Name | None:
    if not (name := view.get("dataset")):
        return None
    name = f"{view['namespace']}::{name}" if view.get("namespace") else name
    return Named(name, view["column"]) if view.get("column") else name


def is_an_answer(view: View) -> bool:
    """Whether it shows the answer to a question, rather than the graph as a whole."""
    kind = view.get("view", "trace")
    if kind == "history" and view.get("since"):
        return True
    return kind == "status" or (
        bool(view.get("dataset")) and kind in ("trace", "impact", "compare", "history")
    )


def format_for(graphs: Graphs, format: str, view: View) -> ExportFormat:
    """JSON of an answer is that of its command. Another format holds a trace, or else the whole graph."""
    chosen, questions = format_named(format), Questions(graphs, view.get("at") or None)

    def write_answer(graph: Exported, out: IO[str]) -> None:
        out.write(json.dumps(_answer(questions, view), indent=2) + "\n")

    def write_trace(graph: Exported, out: IO[str]) -> None:
        with exported(questions, subject_of(view), _direction(view), view.get("rows") == "1") as trace:
            chosen.write(trace, out)

    if chosen.name == "json" and is_an_answer(view):
        return replace(chosen, filename=f"{view.get('view', 'trace')}.json", write=write_answer)
    return replace(chosen, write=write_trace) if view == as_trace(view) and subject_of(view) else chosen


def as_trace(view: View) -> View:
    """What a format other than JSON can hold of a view. An impact becomes all that lies downstream."""
    kind = view.get("view", "trace")
    if not view.get("dataset") or kind not in ("trace", "impact"):
        return {key: value for key, value in view.items() if key == "at"}
    kept = {key: value for key, value in view.items() if key not in ("change", "to")}
    return view if kind == "trace" else kept | {"view": "trace", "direction": "down", "rows": "1"}


def _direction(view: View) -> Direction:
    return Direction(view["direction"]) if view.get("direction") in list(Direction) else Direction.BOTH


def _answer(questions: Questions, view: View) -> Json:
    kind, name = view.get("view", "trace"), subject_of(view)
    if kind == "status":
        return questions.status(name).to_dict()
    if name is None:
        return questions.diff(None, view["since"]).to_dict()
    if kind == "history":
        return questions.history(name, None, view.get("since") or None).to_dict()
    if kind == "compare" and view.get("with"):
        return questions.compare(name, view["with"]).to_dict()
    if kind == "impact":
        if view.get("change", "drop") not in list(Change):
            raise LineageError(f"A change is one of: {', '.join(Change)}.")
        change = Change(view["change"]) if "change" in view else None
        return questions.impact(name, change, view.get("to") or None).to_dict()
    rows = view.get("rows") == "1"
    if view.get("direction") == "up":
        return questions.trace(name, rows).to_dict()
    return questions.paths(name, _direction(view), rows).to_dict()
