"""Answers about how data flows: where from, where to, what a change breaks, and why two numbers differ."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from lineage_assets.analysis.affected import Affected, Effect
from lineage_assets.analysis.compare import compare
from lineage_assets.analysis.impact import Change, Impact, impact
from lineage_assets.analysis.trace import Hop, Trace, trace
from lineage_assets.model.definition import Origin
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.wording import counted, joined
from lineage_assets.server.chat.parts import Choice, Choices, Item, Nodes, Part, Problem, Show, Text, Tone
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.wording import (
    cited,
    full_name,
    gap_items,
    item,
    listed,
    place,
    quoted,
    view_of,
)

_UNSEEN = "Code that was never scanned is not counted."
_SUPPOSING = ("if", "when", "add", "adding")
_SUPPOSED = {
    Change.DROP: "If `{}` is dropped",
    Change.RENAME: "If `{}` is renamed",
    Change.TYPE: "If the type of `{}` changes",
    Change.LOGIC: "If the logic of `{}` changes",
}
_EFFECTS: dict[Effect, tuple[str, str, Tone]] = {
    Effect.FAILS: ("Will fail", "will fail", "fails"),
    Effect.CHANGES: ("Will change", "will change", "changes"),
    Effect.UNKNOWN: ("Not known", "may be affected", "unknown"),
}


def traced(request: Request, subject: ColumnRef) -> Iterator[Part]:
    found = trace(request.graph, subject)
    origins = (
        found.origins if subject.column else list(dict.fromkeys(ColumnRef(o.dataset) for o in found.origins))
    )
    doubts = [*gap_items(found.gaps), *_weak_hops(found.hops)]
    if origins:
        text = f"`{subject}` comes from {quoted(origins)}."
    elif found.hops or found.gaps:
        text = f"No origin of `{subject}` is known."
    elif subject.column and any(ref == subject for ref, _ in found.logic):
        text = f"`{subject}` uses no other column."
    else:
        text = (
            f"Nothing in the graph feeds `{subject}`: it is an origin, or what writes it was never scanned."
        )
    yield Text(text + (" Part of the way is not known, so there may be more." if doubts else ""))
    yield from listed("The way back, nearest first", _steps(found))
    yield from listed("Not known", doubts, "unknown")
    passed = (hop.source if subject.column else ColumnRef(hop.source.dataset) for hop in found.hops)
    yield Nodes(cited((subject, *origins, *passed)))
    yield Show(view_of("trace", subject, request.graph, direction="up", at=request.at))


def used(request: Request, subject: ColumnRef) -> Iterator[Part]:
    """Whatever would notice if it went: that takes in filters, joins and queries that write nothing."""
    found = impact(request.graph, subject, Change.LOGIC)
    gone = impact(request.graph, subject, Change.DROP)
    changed = {one.ref.dataset for one in found.affected}
    affected = [*found.affected, *(one for one in gone.affected if one.ref.dataset not in changed)]
    known = _by_dataset([one for one in affected if one.effect is not Effect.UNKNOWN], gone, found)
    unknown = _by_dataset([one for one in affected if one.effect is Effect.UNKNOWN], gone, found)
    text = (
        f"`{subject}` reaches {counted(len(known), 'dataset')}."
        if known
        else f"No use of `{subject}` is known."
    )
    yield Text(f"{text} {'Gaps may hide more. ' if unknown else ''}{_UNSEEN}")
    yield from listed("Downstream, nearest first", known)
    yield from listed("Not known", unknown, "unknown")
    yield Nodes(cited((subject, *(one.ref for one in affected))))
    yield Show(view_of("trace", subject, request.graph, direction="down", at=request.at))


def impacted(request: Request, subject: ColumnRef) -> Iterator[Part]:
    if request.reading.change is None and any(word.text in _SUPPOSING for word in request.said):
        yield from _which_change(request, subject)
        return
    change = request.reading.change or Change.DROP
    to = request.reading.to if subject.column and not subject.path else None
    found = impact(request.graph, subject, change, to)
    groups = {
        effect: _by_dataset([a for a in found.affected if a.effect is effect], found) for effect in Effect
    }
    outcomes = [f"{counted(len(items), 'dataset')} {_EFFECTS[e][1]}" for e, items in groups.items() if items]
    sentences = [
        _SUPPOSED[change].format(subject) + (f" to `{to}`" if to else "") + ",",
        f"{joined(outcomes) or 'nothing in the graph is affected'}.",
    ]
    if any(one.inferred for one in found.affected):
        sentences.append("Some of this is inferred, and not confirmed.")
    if owners := [owner for one in found.affected for owner in found.reach.owners(one.ref.dataset)]:
        sentences.append(f"Tell {joined(owners)}.")
    if change is Change.TYPE:
        sentences.append(
            "Types are not checked: code that computes with it fails if the new type does not fit."
        )
    yield Text(" ".join((*sentences, _UNSEEN)))
    for effect, (title, _, tone) in _EFFECTS.items():
        yield from listed(title, groups[effect], tone)
    blocked = (item(ColumnRef(ref), f"comes after {via.name}") for ref, via in found.blocked.items())
    yield from listed("Blocked: these do not use it, but come after a failure", blocked, "changes")
    yield Nodes(cited((subject, *(one.ref for one in found.affected))))
    yield Show(view_of("impact", subject, request.graph, change=change.value, to=to, at=request.at))


def _which_change(request: Request, subject: ColumnRef) -> Iterator[Part]:
    yield Problem("ambiguous", "I can judge a drop, a rename, or a change of type or logic. Which is it?")
    asked = {one: replace(request, reading=replace(request.reading, change=one)) for one in _SUPPOSED}
    yield Choices(tuple(Choice(one.value.title(), each.about(subject)) for one, each in asked.items()))


def compared(request: Request, a: ColumnRef, b: ColumnRef) -> Iterator[Part]:
    found = compare(request.graph, a, b, request.now)
    if found.differences:
        kinds = joined(one.kind for one in found.differences)
        parting = f"Their paths part after {quoted(found.forks)}." if found.forks else ""
        parting = parting if found.shared_origins else "They share no origin."
        text = f"`{a}` and `{b}` differ in {kinds}. {parting}"
    elif found.complete:
        text = f"`{a}` and `{b}` have the same sources and logic. See when each was built."
    else:
        text = f"I found no difference between `{a}` and `{b}`, but some logic is not known."
    yield Text(f"{text.strip()} I compare code, and have not seen the data.")
    for side, ref in (("a", a), ("b", b)):
        own = (
            item(d.ref, d.kind, d.detail, place(d.file, d.line)) for d in found.differences if d.side == side
        )
        yield from listed(f"Only {ref}", own, "changes")
    yield from listed("Not known", gap_items(found.gaps), "unknown")
    yield Nodes(cited((a, b, *found.forks, *(one.ref for one in found.differences))))
    yield Show({**view_of("compare", a, request.graph, at=request.at), "with": full_name(b, request.graph)})


def _steps(found: Trace) -> Iterator[Item]:
    into: defaultdict[ColumnRef, list[Hop]] = defaultdict(list)
    for hop in found.hops:
        into[hop.target if found.subject.column else ColumnRef(hop.target.dataset)].append(hop)
    for target, hops in into.items():
        sources = joined(str(hop.source) if target.column else hop.source.dataset.name for hop in hops)
        steps = dict.fromkeys(step.code for hop in hops for step in found.steps(hop)) if target.column else ()
        where = place(hops[0].file, hops[0].line if target.column else None)
        yield item(target, f"from {sources}", "\n".join(steps), where)


def _weak_hops(hops: Sequence[Hop]) -> Iterator[Item]:
    for hop in hops:
        if hop.origin is Origin.INFERRED:
            yield item(hop.target, f"that it comes from {hop.source} is inferred, not read from code")
        elif hop.subtype is None and hop.target.column:
            yield item(
                hop.target, f"it comes from {hop.source.dataset.name}, but from which columns is not known"
            )


def _by_dataset(affected: Sequence[Affected], *impacts: Impact) -> list[Item]:
    groups: defaultdict[DatasetRef, list[Affected]] = defaultdict(list)
    for one in affected:
        groups[one.ref.dataset].append(one)
    items = []
    for ref, group in groups.items():
        first = group[0]
        columns = joined(one.ref.column for one in group if one.ref.column)
        owners = joined(owner for found in impacts for owner in found.reach.owners(ref))
        facts = (columns, first.reason, "inferred" * first.inferred, owners and f"owned by {owners}")
        items.append(
            item(ColumnRef(ref), "; ".join(filter(None, facts)), where=place(first.file, first.line))
        )
    return items
