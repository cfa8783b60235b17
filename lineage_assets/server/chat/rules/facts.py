"""Answers about how things stand: what something is, who owns it, and what is broken, unused or untraced."""

from collections.abc import Iterator
from itertools import islice

from lineage_assets.analysis.search import search
from lineage_assets.analysis.status import State, status
from lineage_assets.analysis.trace import trace
from lineage_assets.analysis.unused import unused
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.wording import counted, joined, minute_text
from lineage_assets.server.chat.parts import Items, Nodes, Part, Problem, Show, Text
from lineage_assets.server.chat.rules.governing import blind_spots
from lineage_assets.server.chat.rules.intents import Intent
from lineage_assets.server.chat.rules.offers import next_steps
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.wording import MOST_ITEMS, cited, gap_items, item, listed, view_of


def described(request: Request, subject: ColumnRef) -> Iterator[Part]:
    dataset = request.graph.datasets([subject.dataset])[subject.dataset]
    kind = " ".join(filter(None, (dataset.system, dataset.kind.value.replace("_", " "))))
    field = next((field for field in dataset.fields if field.name == subject.column), None)
    if field:
        typed = f"of type {field.type}" if field.type else "whose type is not known"
        text = f"`{subject}` is a column {typed}, in the {kind} `{dataset.ref.name}`."
    else:
        known = counted(len(dataset.fields), "column") + ("" if dataset.complete else " that I know of")
        text = f"The {kind} `{subject}` has {known}."
    owners = f"It is owned by {joined(dataset.owners)}." if dataset.owners else "No owner is recorded."
    yield Text(f"{text} {owners}\n{(field or dataset).description or 'It has no description.'}".strip())
    if field is None:
        facts = ((f.name, "; ".join(filter(None, (f.type, f.description)))) for f in dataset.fields)
        yield from listed("Columns", (item(ColumnRef(dataset.ref, name), fact) for name, fact in facts))
    yield Nodes(cited([subject]))
    yield Show(view_of("trace", subject, request.graph, at=request.at))
    yield next_steps(subject, request.graph, Intent.TRACE, Intent.IMPACT, Intent.CHANGES, Intent.STATUS)


def owned(request: Request, subject: ColumnRef) -> Iterator[Part]:
    graph, ref = request.graph, subject.dataset
    near = {}
    if owners := graph.summaries([ref])[ref].owners:
        yield Text(f"`{ref.name}` is owned by {joined(owners, most=20)}.")
    else:
        near = dict.fromkeys((one.source for one in graph.dependencies([ref])), "feeds it")
        near |= dict.fromkeys((one.dataset for one in graph.dependents([ref])), "reads it")
        yield Text(f"No owner is recorded for `{ref.name}`. Give one in lineage.yaml or the review queue.")
        yield from listed(
            "Owners nearby, who may know",
            (
                item(ColumnRef(other), f"{near[other]}; owned by {joined(found.owners)}")
                for other, found in graph.summaries(near).items()
                if found.owners
            ),
        )
    yield Nodes(cited((subject, ColumnRef(ref), *map(ColumnRef, near))))
    yield Show(view_of("trace", subject, graph, at=request.at))


def standing(request: Request, subject: ColumnRef | None) -> Iterator[Part]:
    found = status(request.graph, request.now, subject)
    known = [problem for problem in found.problems if problem.state is not State.UNKNOWN]
    scope = (
        f"in or upstream of `{subject.dataset.name}`"
        if subject
        else f"in {counted(len(found.datasets), 'dataset')}"
    )
    text = f"I found {counted(len(known), 'problem')} {scope}."
    if not known:
        text = f"No failed run, failed check or missed SLA is recorded {scope}."
    if subject and (built := found.last_built.get(subject.dataset)):
        text += f" It was last built at {minute_text(built)}."
    if unseen := [ref for ref in found.datasets if ref not in found.last_built]:
        text += f" For {counted(len(unseen), 'dataset')} no good run is recorded, so freshness is not known."
    yield Text(text)
    problems = (
        item(
            ColumnRef(p.dataset),
            p.state.replace("_", " ") + (f" since {minute_text(p.since)}" if p.since else ""),
            p.reason,
        )
        for p in known
    )
    yield from listed("Problems", problems, "fails")
    stale = (
        item(ColumnRef(one.dataset), f"because of {joined(c.name for c in one.causes)}")
        for one in found.stale
    )
    yield from listed("Relying on stale data", stale, "changes")
    doubts = [item(ColumnRef(p.dataset), p.reason) for p in found.problems if p.state is State.UNKNOWN]
    doubts += [item(ColumnRef(ref), "no successful run is recorded") for ref in unseen if subject]
    yield from listed("Not known", doubts, "unknown")
    refs = [ColumnRef(one.dataset) for group in (found.problems, found.stale) for one in group]
    yield Nodes(cited([subject, *refs] if subject else refs))
    yield Show(view_of("status", subject, request.graph, at=request.at))


def idle(request: Request, subject: ColumnRef | None) -> Iterator[Part]:
    columns = unused(request.graph, subject).columns
    scope = f" in `{subject.dataset.name}`" if subject else ""
    if subject and subject.column:
        text = f"No use of `{subject}` is known." if columns else f"`{subject}` is used."
    else:
        text = f"{counted(len(columns), 'column')}{scope} with no known use."
    yield Text(text + " Code that was never scanned is not counted." * bool(columns))
    yield from listed("Unused", (item(one.ref, one.reason) for one in columns if one.certain))
    hidden = (item(one.ref, one.reason) for one in columns if not one.certain)
    yield from listed("A use may be hidden", hidden, "unknown")
    yield from _pointed_at(request, subject, [one.ref for one in columns], "down")


def untraced(request: Request, subject: ColumnRef | None) -> Iterator[Part]:
    graph = request.graph
    if subject:
        gaps = trace(graph, subject, rows=True).gaps
    else:
        gaps = (
            *graph.gaps_in(list(graph.names())),
            *(gap for gap in graph.blind_spots() if gap.dataset is None),
        )
    scope = f"in or upstream of `{subject}`" if subject else "in the graph"
    yield Text(f"I know of {counted(len(gaps), 'gap')} {scope}. Code that was never scanned leaves none.")
    yield from listed("Not known", gap_items(gaps), "unknown")
    yield from blind_spots(request, subject)
    yield from _pointed_at(request, subject, [ColumnRef(gap.dataset) for gap in gaps if gap.dataset], "up")


def searched(request: Request) -> Iterator[Part]:
    words = [word for word in request.words if word.named or word.is_firm]
    text = " ".join(word.text for word in words or request.words if word.named or not word.is_grammar)
    found = search(request.graph, text) or search(request.graph, " ".join(s for w in words for s in w.stems))
    if not text or not found:
        yield Problem("not_found", f"No name holds “{text}”." if text else "What should I look for?")
        return
    results = list(islice(found.listed(), MOST_ITEMS))
    yield Text(f"I found {counted(len(found), 'result')} for “{text}”.")
    items = tuple(
        item(ref, f"column of a {one.kind}" if ref.column else one.kind.value) for ref, one in results
    )
    yield Items("Best first", items, more=len(found) - len(items))
    yield from _pointed_at(request, None, [ref for ref, _ in results], "both")


def _pointed_at(
    request: Request, subject: ColumnRef | None, refs: list[ColumnRef], direction: str
) -> Iterator[Part]:
    if refs := [subject, *refs] if subject else refs:
        yield Nodes(cited(refs))
        yield Show(view_of("trace", refs[0], request.graph, direction=direction, at=request.at))
