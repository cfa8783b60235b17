"""Offers the view, a named node or the whole graph as a file."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from lineage_assets.analysis.shapes import time_json
from lineage_assets.exports.formats import FORMATS
from lineage_assets.model.wording import joined
from lineage_assets.server.chat.parts import Choice, Choices, Download, Part, Problem, Text, View
from lineage_assets.server.chat.rules.names import match
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.rules.subjects import Subjects, views_of
from lineage_assets.server.chat.rules.words import Word
from lineage_assets.server.chat.views import as_trace, format_for, is_an_answer
from lineage_assets.server.chat.wording import view_of

_EVERYTHING = frozenset("everything all whole entire full complete".split())
_ABOUT_FILES = frozenset("answer result results format copy".split())
_OTHER_FORMATS = frozenset(
    "json csv excel xlsx pdf png svg xml yaml parquet markdown html spreadsheet image".split()
)


def exported(request: Request) -> Iterator[Part]:
    texts = ["" if word.named else word.text for word in request.said]
    spelled = f" {' '.join(word.text.lower().replace('-', ' ') for word in request.said)} "
    known = [one.name for one in FORMATS.values() if f" {one.name.replace('-', ' ')} " in spelled]
    others = [text for text in texts if text in _OTHER_FORMATS]
    others += [word.text for before, word in pairwise(request.words) if before.text == "as" and word.is_firm]
    asked = max(known, key=len, default=others[0] if others else "json")
    if asked not in FORMATS:
        yield Problem("refused", f"I cannot write {asked} here. I can write {joined(FORMATS, most=20)}.")
        yield Choices(
            tuple(Choice(f"Export as {one.title}", f"Export this as {one.name}") for one in FORMATS.values())
        )
        return
    dropped = {*asked.split("-"), asked, *_ABOUT_FILES}
    words = [Word(",") if word.text.lower() in dropped else word for word in request.words]
    view = _view(replace(request, words=words), is_all=not _EVERYTHING.isdisjoint(texts))
    view = view if asked == "json" else as_trace(view)
    chosen = format_for(request.turn.graphs, asked, view)
    yield Download(chosen.filename, asked, view)
    subject = ".".join(filter(None, (view.get("dataset"), view.get("column"))))
    what = f"the {view.get('view', 'trace')}" + (f" of `{subject}`" if subject else "")
    yield Text(f"That is {what if is_an_answer(view) else 'the whole graph'}, as {chosen.title}.")


def _view(request: Request, is_all: bool) -> View:
    if match(request.lexicon, request.words).phrase:
        kind = "impact" if any(word.text == "impact" for word in request.words) else "trace"
        return view_of(kind, Subjects(request).one(), request.graph, at=request.at)
    shown = {} if is_all else next(views_of(request), {})
    if is_an_answer(shown):
        return {key: value for key, value in shown.items() if key not in ("chat", "q", "hide", "depth")}
    return {"at": time_json(request.at)} if request.at else {}
