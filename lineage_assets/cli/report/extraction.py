"""What Claude was sent and what came of it, as lines of text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lineage_assets.claude.cost import shown_dollars
from lineage_assets.sync.extraction.evidence import Fault
from lineage_assets.sync.extraction.outcome import Extraction, Unread

_MOST_LISTED = 10
_FAULTS = {
    Fault.QUOTATION: "quotation not in the file",
    Fault.NAME: "unknown name",
    Fault.VALUE: "value not in its quotation",
}


def extraction_lines(done: Extraction) -> Iterator[str]:
    yield from _plan(done) if done.is_dry else _result(done)


def unread_lines(unread: Sequence[Unread]) -> Iterator[str]:
    files = defaultdict(list)
    for one in unread:
        files[one.message].append(one.file)
    for message, names in files.items():
        more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
        yield f"  left open, as {message}: {', '.join(names[:_MOST_LISTED])}{more}"


def _plan(done: Extraction) -> Iterator[str]:
    yield f"Claude, dry run: files {done.files:,}, already answered {done.unchanged:,}. Nothing was sent."
    yield "  What the parsers found was recorded, as in any scan."
    for number, request in enumerate(done.requests, 1):
        yield f"  request {number}: about {request.tokens.sent:,} tokens"
        yield from (f"    {file}  ({why}, {size:,} bytes)" for file, why, size in request.files)
    yield from unread_lines(done.unread)
    if not done.requests:
        yield "  There is nothing to send."
        return
    meter, tokens, (least, most) = done.meter, done.planned, done.prices
    how = " as a message batch" if done.batched else ""
    yield f"  It would send {meter.model} about {tokens.sent:,} tokens{how}; --format json shows the text."
    if least is None or most is None:
        yield f"  The price of {meter.model} is unknown here. Give it under `claude.prices` in lineage.yaml."
    else:
        longest = f"{shown_dollars(most)} with the longest answers"
        yield f"  Price: about {shown_dollars(least)} for that, and {longest}."
    limits = [] if meter.dollar_limit is None else [shown_dollars(meter.dollar_limit)]
    limits += [] if meter.token_limit is None else [f"{meter.token_limit:,} tokens"]
    yield f"  Budget: {' and '.join(limits)} a run."


def _result(done: Extraction) -> Iterator[str]:
    read = done.files - done.unchanged - len(done.unread)
    yield f"Claude: files read {read:,}, unchanged {done.unchanged:,}, left open {len(done.unread):,}"
    yield from unread_lines(done.unread)
    faults = ", ".join(f"{_FAULTS[fault]} {count:,}" for fault, count in sorted(done.dropped.items()))
    facts = sum(finding.source is None for finding in done.findings)
    yield (
        f"  inferred edges {done.edges:,}, facts {facts:,}, claims on what is parsed {done.parsed:,}, "
        f"dropped {done.dropped.total():,}" + (f" ({faults})" if faults else "")
    )
    for item in done.conflicts[:_MOST_LISTED]:
        yield f"  conflict {item.id}: {item.summary}"
        yield f"    {item.suggestion}"
    if len(done.conflicts) > _MOST_LISTED:
        yield f"  and {len(done.conflicts) - _MOST_LISTED:,} more conflicts"
    if done.findings:
        yield "  `lineage review` shows each with its quotation."
    yield f"  {done.meter}"
