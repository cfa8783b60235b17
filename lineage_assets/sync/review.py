"""The review queue of a store, and the answers that people give to it."""

import getpass
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from random import Random

from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.queue import questions
from lineage_assets.analysis.review.sample import Accuracy, draw
from lineage_assets.analysis.shapes import time_json
from lineage_assets.connectors.git.command import git
from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.model.wording import place_text
from lineage_assets.store.database import Store
from lineage_assets.store.graph import graph_of
from lineage_assets.store.past_schemas import past_schemas
from lineage_assets.sync.advice import with_advice
from lineage_assets.sync.decisions import (
    Answer,
    Decision,
    Decisions,
    load_decisions,
    save_decisions,
    turn_to_decide,
)
from lineage_assets.sync.governance.rulebooks import load_rulebook
from lineage_assets.sync.project import Project
from lineage_assets.sync.settling import joined_names, settle, survey_of

_SHORTEST_ID = 4


@dataclass(frozen=True, slots=True)
class Queue:
    open: Sequence[Item]
    decided: Sequence[Decision]
    warnings: Sequence[str]


@dataclass(frozen=True, slots=True)
class Sample:
    edges: Sequence[Decision]

    @property
    def accuracy(self) -> Accuracy:
        counts = Counter(edge.decision for edge in self.edges)
        return Accuracy(counts[Answer.ACCEPTED], counts[Answer.REJECTED], counts[Answer.OPEN])


class Review:
    """Each answer is written to the decisions file first, and then applied to the store."""

    def __init__(self, store: Store, project: Project) -> None:
        self._store, self._project = store, project
        self.file = project.decisions_file

    def queue(self) -> Queue:
        decisions = load_decisions(self._project.decisions_file)
        items, warnings = self._items(decisions)
        decided = {id_: one for id_, one in decisions.by_id.items() if one.decision is not Answer.OPEN}
        listed = [one for one in decided.values() if one.kind is not Kind.SPOT_CHECK]
        waiting = with_advice(self._store, [item for item in items if item.id not in decided])
        return Queue(waiting, listed, warnings)

    def decide(
        self,
        ids: Sequence[str],
        answer: Answer,
        *,
        choice: str | None = None,
        note: str | None = None,
        by: str | None = None,
    ) -> list[Decision]:
        """All of them or none. An earlier answer is replaced."""
        stamp = {
            "decision": answer,
            "by": by or self._user(),
            "at": time_json(datetime.now(UTC).replace(microsecond=0)),
        }
        with self._editing() as (decisions, by_id):
            named = {id_ for id_ in by_id if id_.startswith(tuple(given.lower() for given in ids))}
            drawn = len(named) == len(ids) and all(by_id[id_].kind is Kind.SPOT_CHECK for id_ in named)
            others = replace(decisions, by_id={id_: one for id_, one in by_id.items() if id_ not in named})
            items = {} if drawn else {item.id: item for item in self._items(others)[0]}
            made = []
            for id_ in dict.fromkeys(_whole_id(given, {*items, *by_id}) for given in ids):
                blank = (
                    _blank(items[id_], answer, choice) if id_ in items else _again(by_id[id_], answer, choice)
                )
                kept = redact(note) if note else by_id[id_].note if id_ in by_id else None
                by_id[id_] = blank.model_copy(update={**stamp, "note": kept})
                made.append(by_id[id_])
        return made

    def undo(self, ids: Sequence[str]) -> list[Decision]:
        """A drawn edge stays in its sample, so that no one can improve the accuracy by leaving it out."""
        with self._editing() as (decisions, by_id):
            whole = dict.fromkeys(_whole_id(given, decisions.by_id, "decision") for given in ids)
            undone = [by_id.pop(id_) for id_ in whole]
            unjudged = {"decision": Answer.OPEN, "by": None, "at": None}
            by_id |= {
                one.id: one.model_copy(update=unjudged) for one in undone if one.kind is Kind.SPOT_CHECK
            }
        return undone

    def sample(self) -> Sample:
        """The latest, which is empty if none has been drawn."""
        drawn = [one for one in load_decisions(self._project.decisions_file).by_id.values() if one.sample]
        latest = max((one.sample or 0 for one in drawn), default=0)
        return Sample(sorted((one for one in drawn if one.sample == latest), key=lambda one: one.summary))

    def draw(self, size: int, seed: int | None = None) -> Sample:
        """Of earlier samples, the edges that were judged are kept."""
        with self._editing() as (decisions, by_id), self._store.read() as connection:
            number = 1 + max((one.sample or 0 for one in by_id.values()), default=0)
            items = draw(graph_of(connection), size, Random(seed), number)
            if not items:
                raise LineageError("the graph has no edges to draw from. Fill it with `lineage scan`")
            for one in decisions.by_id.values():
                if one.decision is Answer.OPEN:
                    del by_id[one.id]
            for item in items:
                more = {"sample": number, "evidence": tuple(map(with_place, item.evidence))}
                by_id[item.id] = _blank(item, Answer.OPEN, None).model_copy(update=more)
        return self.sample()

    def _items(self, decisions: Decisions) -> tuple[list[Item], Sequence[str]]:
        """From the files as they are now, whether or not a scan has applied them."""
        with self._store.read() as connection:
            names = joined_names(connection, self._project, decisions)
            survey = survey_of(connection, self._project, names.aliases)
            past, book = partial(past_schemas, connection), load_rulebook(self._project, decisions)
            return questions(survey, decisions.verdicts, past, book), names.warnings

    @contextmanager
    def _editing(self) -> Iterator[tuple[Decisions, dict[str, Decision]]]:
        file = self._project.decisions_file
        with turn_to_decide(file):
            decisions = load_decisions(file)
            by_id = dict(decisions.by_id)
            yield decisions, by_id
            save_decisions(file, by_id)
        settle(self._store, self._project)

    def _user(self) -> str | None:
        with suppress(LineageError):
            return git(self._project.folder, "config", "user.email")
        with suppress(OSError, KeyError):
            return getpass.getuser()
        return None


def with_place(evidence: Evidence) -> str:
    place = place_text(evidence.file, evidence.line)
    return f"{evidence.text}  ({place})" if place else evidence.text


def _whole_id(given: str, ids: Collection[str], what: str = "item") -> str:
    found = sorted(id_ for id_ in ids if len(given) >= _SHORTEST_ID and id_.startswith(given.lower()))
    if len(found) > 1:
        raise LineageError(f"{given} could be {' or '.join(found)}")
    if not found:
        raise LineageError(f"no {what} has the id {given}. `lineage review --all` gives the ids")
    return found[0]


def _blank(item: Item, answer: Answer, choice: str | None) -> Decision:
    name, chosen = _chosen(item, choice) if answer is Answer.ACCEPTED else (None, None)
    return Decision(
        id=item.id, kind=item.kind, decision=answer, summary=item.summary, name=name, choice=chosen
    )


def _again(earlier: Decision, answer: Answer, choice: str | None) -> Decision:
    """For a drawn edge, or a question that the graph no longer raises."""
    if choice or (answer is Answer.ACCEPTED and earlier.kind is not Kind.SPOT_CHECK):
        what = "has nothing to choose" if earlier.kind is Kind.SPOT_CHECK else "is no longer in question"
        raise LineageError(f"{earlier.id} {what}")
    return earlier.model_copy(update={"name": None, "choice": None})


def _chosen(item: Item, given: str | None) -> tuple[str | None, str | None]:
    """The name that is joined, and the choice. Any owner may be chosen, but only a name that is offered."""
    if not item.choices:
        if given:
            raise LineageError(f"{item.id} has nothing to choose; leave out --choice")
        return (item.name if item.kind is Kind.LIKELY_PII else None), None
    if given and item.kind is Kind.OWNER:
        return None, given
    wanted = (given or item.choice or "").lower()
    fitting = [one for one in item.choices if one.lower() == wanted] or [
        one for one in item.choices if wanted and one.lower().endswith(f".{wanted}")
    ]
    if len(fitting) != 1:
        raise LineageError(f"{item.id} needs --choice and one of: {', '.join(item.choices)}")
    return (item.choice if fitting[0] == item.name else item.name), fitting[0]
