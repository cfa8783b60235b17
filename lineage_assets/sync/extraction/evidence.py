"""Keeps only the claims whose quotation is in the file, and whose names are in the file or the catalog."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import StrEnum
from functools import partial
from itertools import accumulate

from lineage_assets.claude.outgoing import sendable
from lineage_assets.model.aliases import last_part
from lineage_assets.model.definition import EdgeKind, Subtype
from lineage_assets.model.findings import Finding, Topic
from lineage_assets.model.names import ColumnRef, DatasetRef, split_name
from lineage_assets.model.secrets import MASK
from lineage_assets.sync.extraction.known import Known, ref_of
from lineage_assets.sync.extraction.passages import Passage, Why
from lineage_assets.sync.extraction.prompt import Claims, ColumnClaim, FactClaim, TableClaim

_LONGEST_TEXT = 2000
_LONGEST_NAME = 300
_LONGEST_SLA_HOURS = 10 * 366 * 24
_UNFILLED = re.compile(r"[{}%&?<>]|(?<!\w)[$@]|[\x00-\x1f]")


class Fault(StrEnum):
    QUOTATION = "quotation_not_in_file"
    NAME = "unknown_name"
    VALUE = "value_not_in_quotation"


class _UnprovenError(Exception):
    def __init__(self, fault: Fault) -> None:
        self.fault = fault


@dataclass(slots=True)
class Checked:
    findings: list[Finding] = field(default_factory=list)
    dropped: Counter[Fault] = field(default_factory=Counter)


def checked(claims: Claims, passage: Passage, known: Known) -> Checked:
    witness, result = _Witness(passage, known), Checked()
    readings: list[Callable[[], Finding]] = [
        *(partial(witness.table, claim) for claim in claims.tables),
        *(partial(witness.column, claim) for claim in claims.columns),
        *(partial(witness.fact, claim) for claim in claims.facts),
    ]
    for read in readings:
        try:
            result.findings.append(read())
        except _UnprovenError as unproven:
            result.dropped[unproven.fault] += 1
    result.findings = list(dict.fromkeys(result.findings))
    return result


class _Witness:
    """Quotations match whatever their white space, since a PDF or a page breaks lines anywhere."""

    def __init__(self, passage: Passage, known: Known) -> None:
        self._passage, self._known = passage, known
        lines = ["".join(line.split()) for line in passage.text.split("\n")]
        self._dense, self._ends = "".join(lines), list(accumulate(map(len, lines)))
        self._folded = passage.text.lower()

    def table(self, claim: TableClaim) -> Finding:
        found = self._finding(Topic.FLOW, claim.quotation)
        source, target = ColumnRef(self._dataset(claim.source)), ColumnRef(self._dataset(claim.target))
        systems = (_kept(claim.source_system)[:40], _kept(claim.target_system)[:40])
        unnamed = self._unnamed(source, target)
        return found(
            target=target,
            text=_kept(claim.description),
            source=source,
            subtype=Subtype.TRANSFORMATION,
            systems=systems,
            unnamed=unnamed,
        )

    def column(self, claim: ColumnClaim) -> Finding:
        found = self._finding(Topic.FLOW, claim.quotation)
        source = self._column(claim.source, claim.source_column)
        target = self._column(claim.target, "" if claim.type.kind is EdgeKind.ROWS else claim.target_column)
        text, logic, unnamed = _kept(claim.description), _kept(claim.logic), self._unnamed(source, target)
        return found(
            target=target, text=text, source=source, subtype=claim.type, logic=logic, unnamed=unnamed
        )

    def fact(self, claim: FactClaim) -> Finding:
        topic = Topic(claim.topic)
        found, target = self._finding(topic, claim.quotation), ColumnRef(self._dataset(claim.table))
        value = "".join(claim.value.lower().split())
        if not value or value not in "".join(claim.quotation.lower().split()):
            raise _UnprovenError(Fault.VALUE)
        age, day = None, None
        if topic is Topic.SLA and claim.hours and 0 < claim.hours < _LONGEST_SLA_HOURS:
            age = timedelta(hours=claim.hours)
        if topic is Topic.LAST_CHANGE:
            with suppress(ValueError):
                day = date.fromisoformat(claim.day or "")
        return found(
            target=target, text=_kept(claim.value), max_age=age, day=day, unnamed=self._unnamed(target)
        )

    def _finding(self, topic: Topic, quotation: str) -> "partial[Finding]":
        dense, passage = "".join(quotation.split()), self._passage
        # A letter or two is in every file, and shows nothing.
        start = self._dense.find(dense) if len(re.findall(r"\w", dense)) > 2 else -1
        if start < 0:
            raise _UnprovenError(Fault.QUOTATION)
        line, page = passage.place_of(bisect_right(self._ends, start))
        return partial(
            Finding,
            topic=topic,
            quotation=_kept(quotation),
            file=passage.place,
            line=line,
            page=page,
            in_document=passage.why is Why.DOCUMENT,
            file_changed=passage.changed,
        )

    def _dataset(self, name: str) -> DatasetRef:
        name = name.strip()
        if len(name) <= _LONGEST_NAME and (found := self._known.find(name, self._passage.near)):
            return found
        ref = ref_of(name)
        parts = [name] if ref.namespace else split_name(name)
        if not parts or not all(map(self._is_name_in_file, parts)):
            raise _UnprovenError(Fault.NAME)
        return ref

    def _column(self, table: str, name: str) -> ColumnRef:
        dataset, name = self._dataset(table), name.strip().strip('"`[]')
        if name in ("", "*"):
            return ColumnRef(dataset)
        known = self._known.column(dataset, name)
        if known is None and not self._is_name_in_file(name):
            raise _UnprovenError(Fault.NAME)
        return ColumnRef(dataset, known or name)

    def _is_name_in_file(self, name: str) -> bool:
        """A variable is in the file, but names nothing."""
        if len(name) > _LONGEST_NAME or MASK in name or _UNFILLED.search(name):
            return False
        folded = name.lower()
        if re.fullmatch(r"\w+", folded):
            return folded in self._passage.words
        return bool(re.search(rf"(?<!\w){re.escape(folded)}(?!\w)", self._folded))

    def _unnamed(self, *refs: ColumnRef) -> tuple[str, ...]:
        names = (name for ref in refs for name in (last_part(ref.dataset.name), ref.column) if name)
        return tuple(dict.fromkeys(name for name in names if not self._is_name_in_file(name)))


def _kept(text: str) -> str:
    return sendable(" ".join(text.replace("\0", "").split())[:_LONGEST_TEXT])
