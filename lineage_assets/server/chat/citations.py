"""What a model's answer rests on. It is worked out from the lookups, never taken on the model's word."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from lineage_assets.analysis.naming import find_name
from lineage_assets.analysis.questions import Graphs, Questions
from lineage_assets.analysis.times import parse_time
from lineage_assets.claude.client import Called
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.wording import counted
from lineage_assets.server.chat.parts import Item, Nodes, Part, Show, View
from lineage_assets.server.chat.wording import MOST_ITEMS, cited, full_name, item, listed, view_of

_NAME = re.compile(r"`([\w./:-]{1,300})`")
_WORD = re.compile(r"\w+")
_VIEWS = {"describe": "trace", "diff": "history"} | {
    name: name for name in ("trace", "impact", "compare", "history", "status")
}


def citations(graphs: Graphs, calls: Sequence[Called], said: str) -> Iterator[Part]:
    answered = [call for call in calls if call.answer is not None]
    subjects = [(call, _subjects(graphs, call)) for call in answered]
    asked = {ref: call.name for call, refs in subjects for ref in refs}
    returned = json.dumps([(call.arguments, call.answer) for call in answered], ensure_ascii=False)
    words = set(_WORD.findall(re.sub(r"\\[nrt]", " ", returned).lower()))
    names = list(dict.fromkeys(_NAME.findall(said)))[: 2 * MOST_ITEMS]
    with graphs(None) as graph:
        found = {name: _found(graph, name) for name in names}
        seen = [name for name in names if _is_returned(name, found[name], words, returned.lower())]
        used = [*asked, *(ref for name in seen if (ref := found[name]))]
        view = next(filter(None, (_view(graph, *one) for one in reversed(subjects))), None)
    yield from listed("Based on", (item(ref) for ref in used))
    yield from listed("Not traced, so the answer may be incomplete", _gaps(answered), "unknown")
    unseen = (Item(name) for name in names if name not in seen)
    yield from listed("Named in the answer, but not found by its lookups", unseen, "unknown")
    if used:
        yield Nodes(cited(used))
    if view:
        yield Show(view)


def _is_returned(name: str, ref: ColumnRef | None, words: set[str], returned: str) -> bool:
    """A column comes back apart from its table, so a name that the graph has need only be there in parts."""
    return words.issuperset(_WORD.findall(name.lower())) and (ref is not None or name.lower() in returned)


def _subjects(graphs: Graphs, call: Called) -> list[ColumnRef]:
    names = [call.arguments[key] for key in ("name", "a", "b") if call.arguments.get(key)]
    if not names:
        return []
    with Questions(graphs, call.arguments.get("at") or None).graph() as graph:
        return [ref for name in names if (ref := _found(graph, name, first=call.name == "impact"))]


def _found(graph: Graph, name: str, first: bool = False) -> ColumnRef | None:
    try:
        return find_name(graph, name, first=first)
    except LineageError:
        return None


def _gaps(calls: Sequence[Called]) -> Iterator[Item]:
    for call in calls:
        page, counts = ((call.answer or {}).get(key, {}) for key in ("page", "counts"))
        totals = page.get("totals", {})
        about = " ".join(str(call.arguments[key]) for key in ("name", "a", "b") if call.arguments.get(key))
        for number, noun in ((totals.get("gaps"), "gap"), (counts.get("unknown"), "unknown effect")):
            if number:
                yield Item(f"{call.name} {about}".strip(), counted(number, noun))


def _view(graph: Graph, call: Called, refs: Sequence[ColumnRef]) -> View | None:
    if call.name not in _VIEWS or not (refs or call.name == "status"):
        return None
    given, now = call.arguments, datetime.now(UTC)
    more: dict[str, str | datetime | None] = {key: given.get(key) for key in ("change", "to")}
    more |= {
        key: parse_time(given[key], now, start_of_day=key == "since")
        for key in ("at", "since")
        if given.get(key)
    }
    if call.name == "trace":
        more |= {"direction": "up", "rows": "1" if given.get("rows") else None}
    if len(refs) > 1:
        more["with"] = full_name(refs[1], graph)
    return view_of(_VIEWS[call.name], refs[0] if refs else None, graph, **more)
