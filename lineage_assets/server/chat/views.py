"""What a view of the explorer is about, and that view as a file."""

import json
from typing import IO

from lineage_assets.analysis.impact import Change
from lineage_assets.analysis.paths import Direction
from lineage_assets.analysis.questions import Graphs, Name, Named, Questions
from lineage_assets.exports.formats import ExportFormat, format_named
from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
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
    """JSON of an answer is that of its command. Otherwise the whole graph is written."""
    chosen = format_named(format)
    if chosen.name != "json" or not is_an_answer(view):
        return chosen

    def write(graph: Graph, out: IO[str]) -> None:
        out.write(json.dumps(_answer(Questions(graphs, view.get("at") or None), view), indent=2) + "\n")

    return ExportFormat(
        chosen.name, chosen.title, chosen.media_type, f"{view.get('view', 'trace')}.json", write
    )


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
    direction = Direction("down" if view.get("direction") == "down" else "both")
    return questions.paths(name, direction, rows).to_dict()
