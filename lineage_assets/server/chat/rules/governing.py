"""Answers about governance: where personal data goes, the policy, sign-offs and blind spots."""

from collections.abc import Iterator

from lineage_assets.analysis.governance.gaps import gap_map
from lineage_assets.analysis.governance.policy import Verdict, judge
from lineage_assets.analysis.governance.reach import Place, tag_reach
from lineage_assets.analysis.governance.scope import to_be_signed
from lineage_assets.analysis.governance.signoffs import sign_offs
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.rulebook import PII, Rulebook, merged
from lineage_assets.model.wording import counted, joined, minute_text
from lineage_assets.server.chat.parts import Item, Nodes, Part, Problem, Show, Text, Tone
from lineage_assets.server.chat.rules.request import Request
from lineage_assets.server.chat.wording import cited, item, listed, place, view_of

_VERDICTS: dict[Verdict, tuple[str, str, Tone]] = {
    Verdict.FAIL: ("is not met", "Not met", "fails"),
    Verdict.UNKNOWN: ("may not be met", "Not known", "unknown"),
}


def personal(request: Request, subject: ColumnRef | None) -> Iterator[Part]:
    """Of a name: whether it holds any, and where that goes from there."""
    graph, book = request.graph, _book(request)
    found = tag_reach(graph, book, PII, None)
    if not found.tagged:
        yield Text("Nothing is tagged as PII, so I cannot tell where it is. `lineage tags` suggests columns.")
        return
    places = [one for one in found.places if subject is None or _passes(one, subject)]
    sure, unsure = ([one for one in places if one.certain is certain] for certain in (True, False))
    scope = f" in or after `{subject}`" if subject else ""
    text = f"Tagged PII reaches {counted(len({one.column for one in sure}), 'column')}{scope}."
    yield Text(text + " The list may be incomplete." * (not found.complete) + " Untagged data is not seen.")
    yield from listed("It reaches", (item(one.column, _whence(one)) for one in sure))
    yield from listed("It may reach", (item(one.column, one.doubt) for one in unsure), "unknown")
    yield Nodes(cited(one.column for one in places))
    yield Show(view_of("sensitive", None, graph, at=request.at))


def judged(request: Request, subject: ColumnRef | None) -> Iterator[Part]:
    found = judge(request.graph, _book(request), subject and [subject.dataset])
    if found.verdict is None:
        yield Problem("not_found", "No policy is recorded. Write lineage-policy.yaml, and scan.")
        return
    scope = f" for `{subject.dataset.name}`" if subject else ""
    words = _VERDICTS[found.verdict][0] if found.verdict in _VERDICTS else "is met"
    yield Text(f"The policy {words}{scope}." if found.results else f"No rule of the policy applies{scope}.")
    faults = [one for one in found.results if one.verdict is not Verdict.PASS]
    for verdict, (_, title, tone) in _VERDICTS.items():
        items = (
            item(ColumnRef(one.dataset, one.finding.column), detail) if one.dataset else Item("", detail)
            for one in faults
            if one.verdict is verdict
            for detail in [f"{one.rule.name}: {one.message}"]
        )
        yield from listed(title, items, tone)
    yield Nodes(cited(ColumnRef(one.dataset) for one in faults if one.dataset))
    yield Show(view_of("policy", None, request.graph, at=request.at))


def signed(request: Request, subject: ColumnRef | None) -> Iterator[Part]:
    graph, book = request.graph, _book(request)
    standings = sign_offs(graph, book, to_be_signed(Tags(graph, book)), subject and subject.dataset).standings
    valid = sum(one.state == "valid" for one in standings)
    text = f"Sign-offs that hold: {valid:,} of {counted(len(standings), 'report')}."
    yield Text(text if standings else "Sign-offs: nothing is signed, and no rule asks for it.")
    items = []
    for one in standings:
        last = f"; last entry by {one.last.by} at {minute_text(one.last.at)}" if one.last else ""
        changed = f"; changed since: {joined(one.changed)}" if one.changed else ""
        items.append(item(ColumnRef(one.dataset), f"{one.state}{last}{changed}"))
    yield from listed("Reports", items)
    yield Nodes(cited(ColumnRef(one.dataset) for one in standings))
    yield Show(view_of("policy", None, graph, at=request.at))


def blind_spots(request: Request, subject: ColumnRef | None) -> Iterator[Part]:
    """Those of `lineage gaps`, in its order."""
    spots = [one.spot for one in gap_map(request.graph, _book(request), subject and subject.dataset).spots]
    items = (item(ColumnRef(s.dataset), s.message, where=place(s.file, s.line)) for s in spots)
    yield from listed("Blind spots, worst first", items, "unknown")


def _book(request: Request) -> Rulebook:
    return merged(request.graph.rulebooks())


def _passes(found: Place, subject: ColumnRef) -> bool:
    return any(
        ref.dataset == subject.dataset
        and (None in (ref.column, subject.column) or ref.column == subject.column)
        for ref in found.route
    )


def _whence(found: Place) -> str:
    return f"from {found.source}, {found.form}" if found.before else "is tagged"
