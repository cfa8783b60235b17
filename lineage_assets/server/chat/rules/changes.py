"""Answers about what changed."""

from collections.abc import Iterator
from datetime import timedelta

from lineage_assets.analysis.changes import Difference, Kind
from lineage_assets.analysis.diff import diff
from lineage_assets.analysis.history import history
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.wording import counted, minute_text
from lineage_assets.server.chat.parts import Item, Nodes, Part, Show, Text
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.wording import cited, item, listed, place, view_of

_USUAL = timedelta(days=7)
_UPSTREAM = frozenset("upstream feed feeds feeding input inputs sources parents".split())
_ONLY_CODE = (
    "I see changes to code and schemas, when a scan or run recorded them, and not changes in the data."
)


def changed(request: Request, subject: ColumnRef | None) -> Iterator[Part]:
    return _of_one(request, subject) if subject else _of_all(request)


def _of_all(request: Request) -> Iterator[Part]:
    start = request.period.start if request.period else request.now - _USUAL
    with request.turn.graphs(start) as before:
        was_empty = not any(True for _ in before.names())
        edits = diff(before, request.graph, start).edits
    span = f"Between {minute_text(start)} and {minute_text(request.at) if request.at else 'now'}"
    datasets = list(dict.fromkeys(edit.dataset for edit in edits))
    text = f"{span}, {counted(len(datasets), 'dataset') if edits else 'nothing'} changed."
    if was_empty:
        text = (
            f"Nothing was recorded yet at {minute_text(start)}, so I cannot tell what changed since then. "
            f"{counted(len(datasets), 'dataset')} came into the record after it."
        )
    yield Text(f"{text} {_ONLY_CODE}")
    ordered = sorted(edits, key=lambda edit: edit.difference.kind is Kind.NEW)
    items = (_item(edit.dataset, edit.difference, edit.file) for edit in ordered)
    yield from listed(
        "First recorded" if was_empty else "Changes", items, "plain" if was_empty else "changes"
    )
    yield Nodes(cited(map(ColumnRef, datasets)))
    yield Show(view_of("history", None, request.graph, since=start, at=request.at))


def _of_one(request: Request, subject: ColumnRef) -> Iterator[Part]:
    start = request.period.start if request.period else None
    upstream = bool(subject.column) or any(word.text in _UPSTREAM for word in request.said)
    events = history(request.graph, subject, upstream=upstream, since=start).events
    edits = [event for event in events if any(one.kind is not Kind.NEW for one in event.differences)]
    scope = f"`{subject}`" + (" or what feeds it" if upstream else "")
    span = (f" since {minute_text(start)}" if start else "") + (
        f", up to {minute_text(request.at)}" if request.at else ""
    )
    if edits:
        text = f"{counted(len(edits), 'change')} to {scope}{span}; the latest at {minute_text(edits[0].at)}."
    else:
        text = f"No change to {scope} is recorded{span}."
    versions = request.graph.versions(subject.dataset)
    if not versions:
        text += " No code that writes it is known."
    elif start is None or versions[0].since > start:
        text += f" Its record starts at {minute_text(versions[0].since)}, and what came before is not known."
    yield Text(f"{text} {_ONLY_CODE}")
    items = (
        _item(
            event.dataset,
            one,
            event.definition.file,
            minute_text(event.at),
            event.commit and f"commit {event.commit[:12]}",
        )
        for event in edits
        for one in event.differences
    )
    yield from listed("Changes, newest first", items, "changes")
    yield Nodes(cited((subject, *(ColumnRef(event.dataset) for event in edits))))
    yield Show(view_of("history", subject, request.graph, since=start, at=request.at))


def _item(dataset: DatasetRef, difference: Difference, file: str | None, *more: str | None) -> Item:
    was, now = ([step.code for step in steps] for steps in (difference.before, difference.after))
    lines = [
        *(f"- {code}" for code in was if code not in now),
        *(f"+ {code}" for code in now if code not in was),
    ]
    detail = "; ".join(filter(None, (difference.summary, *more)))
    return item(ColumnRef(dataset, difference.column), detail, "\n".join(lines), place(file, difference.line))
