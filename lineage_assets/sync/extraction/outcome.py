"""What an extraction did, or in a dry run would do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from lineage_assets.analysis.review.item import Item
from lineage_assets.claude.cost import Meter, Tokens
from lineage_assets.claude.errors import Reason
from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.claude.request import most_tokens, parameters
from lineage_assets.model.document import Json
from lineage_assets.model.findings import Finding
from lineage_assets.sync.extraction.evidence import Fault
from lineage_assets.sync.extraction.prompt import Answer, Piece, prompt_for

UNREADABLE = "unreadable"


@dataclass(frozen=True, slots=True)
class Unread:
    file: str
    reason: str
    message: str


@dataclass(frozen=True, slots=True)
class Request:
    files: tuple[tuple[str, str, int], ...]
    """Each one's place, why it is sent, and its bytes."""
    prefix: str
    text: str
    tokens: Tokens
    """An estimate, with the most output that is allowed."""


@dataclass(slots=True)
class Extraction:
    meter: Meter
    is_dry: bool = False
    batched: bool = False
    files: int = 0
    unchanged: int = 0
    requests: list[Request] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    edges: int = 0
    parsed: int = 0
    dropped: Counter[Fault] = field(default_factory=Counter)
    unread: list[Unread] = field(default_factory=list)
    conflicts: list[Item] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def failure(self) -> Unread | None:
        """What kept the API from answering at all. A budget that is reached is no failure."""
        reasons = (Reason.ACCESS, Reason.OUTAGE, Reason.RATE_LIMITED, Reason.REJECTED)
        return next((one for one in self.unread if one.reason in reasons), None)

    @property
    def planned(self) -> Tokens:
        return sum((request.tokens for request in self.requests), Tokens())

    @property
    def prices(self) -> tuple[float | None, float | None]:
        """Of what would be sent, and of that with the longest answers."""
        planned = self.planned
        sent = Tokens(planned.input, 0, planned.cache_write, planned.cache_read)
        return self.meter.price(sent, self.batched), self.meter.price(planned, self.batched)

    def to_dict(self) -> Json:
        shared = {
            "dry_run": self.is_dry,
            "files": self.files,
            "unchanged": self.unchanged,
            "message_batches": self.batched,
            "unread": [{"file": u.file, "reason": u.reason, "message": u.message} for u in self.unread],
            "warnings": self.warnings,
            "usage": self.meter.to_dict(),
        }
        return shared | (self._plan() if self.is_dry else self._result())

    def _plan(self) -> Json:
        return {
            "prefix": self.requests[0].prefix if self.requests else None,
            "requests": [
                {
                    "files": [{"file": file, "why": why, "bytes": size} for file, why, size in one.files],
                    "text": one.text,
                    "tokens": one.tokens.to_dict(),
                }
                for one in self.requests
            ],
            "estimate": {
                "tokens": self.planned.to_dict(),
                "input_dollars": self.prices[0],
                "most_dollars": self.prices[1],
            },
        }

    def _result(self) -> Json:
        return {
            "claims": [_claim(finding) for finding in self.findings],
            "inferred_edges": self.edges,
            "already_parsed": self.parsed,
            "dropped": {fault.value: self.dropped[fault] for fault in Fault},
            "conflicts": [item.to_dict() for item in self.conflicts],
        }


def planned(requests: Sequence[Sequence[Piece]], prefix: str, options: ClaudeOptions) -> Iterator[Request]:
    """The first request writes the prefix to the API's cache, and the others read it."""
    for number, batch in enumerate(requests):
        request = parameters(options, prompt_for(batch, prefix), Answer)
        tokens = most_tokens(request)
        tokens = replace(tokens, cache_write=0, cache_read=tokens.cache_write) if number else tokens
        files = tuple((one.passage.place, one.passage.why.value, one.size) for one in batch)
        yield Request(files, request["system"][0]["text"], request["messages"][0]["content"], tokens)


def _claim(finding: Finding) -> Json:
    ends = zip(("source", "target"), (finding.source, finding.target), finding.systems, strict=True)
    return {
        "topic": finding.topic.value,
        **{
            key: ref and {"dataset": ref.dataset.name, "column": ref.column, "system": system or None}
            for key, ref, system in ends
        },
        "type": finding.subtype and finding.subtype.value,
        "text": finding.text,
        "logic": finding.logic or None,
        "quotation": finding.quotation,
        "place": {"file": finding.file, "line": finding.line, "page": finding.page},
    }
