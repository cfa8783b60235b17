"""The file of people's decisions. It is the record: the store only follows it."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import yaml
from filelock import FileLock
from pydantic import ValidationError

from lineage_assets.analysis.review.item import Kind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Options
from lineage_assets.model.replacing import replacing
from lineage_assets.model.rulings import Verdicts
from lineage_assets.model.source import digest_of
from lineage_assets.model.stated_names import Same, StatedNames
from lineage_assets.sync.config import read_yaml
from lineage_assets.sync.config.section import Section, described, without_nulls

FILE_NAME = "lineage-decisions.yaml"
MAX_BYTES = 32 * 2**20
MOST_DECISIONS = 6000
_HEADER = "# Written by `lineage review`; commit it. Comments are not kept: put them under `note`.\n"


class Answer(StrEnum):
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    OPEN = "open"
    """An edge that was drawn for a spot check, and is not judged yet."""


class Decision(Options):
    id: str
    kind: Kind
    decision: Answer
    summary: str = ""
    name: str | None = None
    choice: str | None = None
    sample: int | None = None
    evidence: tuple[str, ...] = ()
    note: str | None = None
    by: str | None = None
    at: str | None = None


class _File(Options):
    decisions: tuple[Decision, ...] = ()


@dataclass(frozen=True, slots=True)
class Decisions:
    file: Path
    by_id: Mapping[str, Decision]
    places: Mapping[str, str]

    @property
    def verdicts(self) -> Verdicts:
        """Those on inferred lineage."""
        kinds = (Kind.INFERRED_EDGE, Kind.INFERRED_JOB)
        made = (one for one in self.by_id.values() if one.kind in kinds and one.decision is not Answer.OPEN)
        return {one.id: one.decision is Answer.ACCEPTED for one in made}

    def accepted(self, *kinds: Kind) -> list[Decision]:
        """Oldest first, since a later one may build on an earlier."""
        found = (one for one in self.by_id.values() if one.kind in kinds and one.decision is Answer.ACCEPTED)
        return sorted(found, key=lambda one: (one.at or "", one.id))

    def names_after(self, stated: StatedNames) -> StatedNames:
        def joins(*kinds: Kind) -> list[Same]:
            return [
                Same(one.name, one.choice, self.places.get(one.id, FILE_NAME))
                for one in self.accepted(*kinds)
                if one.name and one.choice
            ]

        return StatedNames(
            [*stated.namespaces, *joins(Kind.NAMESPACE)],
            [*stated.datasets, *joins(Kind.NEAR_MATCH, Kind.AMBIGUOUS_NAME)],
        )


def load_decisions(file: Path) -> Decisions:
    """None have been made if there is no file."""
    if not file.exists():
        return Decisions(file, {}, {})
    document = read_yaml(file, MAX_BYTES)
    try:
        listed = _File.model_validate(without_nulls(document.value or {})).decisions
    except ValidationError:
        problems = list(Section(document, (), _File, document.value).misfits())
        raise LineageError(described(document, problems)) from None
    by_id: dict[str, Decision] = {}
    places: dict[str, str] = {}
    for number, one in enumerate(listed):
        place, first = document.place(("decisions", number)), by_id.setdefault(one.id, one)
        if (first.decision, first.name, first.choice) != (one.decision, one.name, one.choice):
            raise LineageError(f"{place}: {one.id} is decided otherwise at {places[one.id]}; keep one")
        places.setdefault(one.id, place)
    return Decisions(file, by_id, places)


@contextmanager
def turn_to_decide(file: Path) -> Iterator[None]:
    """The lock lies outside the repository, so that nobody commits it."""
    with FileLock(Path(tempfile.gettempdir(), f"lineage-{digest_of(str(file.resolve()))}.lock")):
        yield


def save_decisions(file: Path, by_id: Mapping[str, Decision]) -> None:
    """In order of id, so that two branches seldom add theirs at the same line."""
    if len(by_id) > MOST_DECISIONS:
        raise LineageError(f"{file} can hold {MOST_DECISIONS:,} entries; delete those of old spot checks")
    listed = [by_id[id_].model_dump(mode="json", exclude_defaults=True) for id_ in sorted(by_id)]
    text = yaml.safe_dump({"decisions": listed}, sort_keys=False, allow_unicode=True, width=1000)
    replace_text(file, _HEADER + text)


def replace_text(file: Path, text: str) -> None:
    with replacing(file.resolve()) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")
