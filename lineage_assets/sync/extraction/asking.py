"""Gets an answer for each piece, or the reason why there is none. Each answer is kept as it arrives."""

import json
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from lineage_assets.claude import batches
from lineage_assets.claude.client import Claude
from lineage_assets.claude.cost import Tokens
from lineage_assets.claude.errors import ClaudeError, Reason
from lineage_assets.claude.request import Answers, key_for, most_tokens, parameters
from lineage_assets.model.document import Json
from lineage_assets.sync.extraction.prompt import Answer, Claims, Piece, prompt_for

Batch = Sequence[Piece]
Progress = Callable[[int, int], None]
_Submitted = dict[str, dict[str, list[str]]]
"""For each message batch, the keys of the pieces in each of its requests."""
_MOST_IN_A_BATCH = 500
"""The API takes 256 MB."""
_MOST_TRIES = 2
"""For a piece that is itself at fault, since each try is paid for."""
_OWN_FAULTS = (Reason.REFUSED, Reason.CUT_OFF, Reason.INVALID)


class Asking:
    def __init__(self, claude: Claude, answers: Answers, progress: Progress | None = None) -> None:
        self._claude, self._answers, self._progress = claude, answers, progress
        self._deadline = time.monotonic() + claude.options.batch_wait
        self._queue = deque[Batch]()
        self._total = 0
        self.claims: dict[str, Claims] = {}
        self.failures: dict[str, ClaudeError] = {}
        self._tries: dict[str, int] = {}

    def recall(self, pieces: Sequence[Piece]) -> None:
        kept = self._answers.get([piece.key for piece in pieces])
        self.claims |= {key: Claims.model_validate_json(text) for key, text in kept.items()}

    def recall_failures(self, pieces: Sequence[Piece]) -> None:
        """Gives up on those that have had their tries."""
        keys = {self._failure_key(piece.key): piece.key for piece in pieces if piece.key not in self.claims}
        for name, text in self._answers.get(list(keys)).items():
            self._tries[keys[name]], reason, message = json.loads(text)
            if self._tries[keys[name]] >= _MOST_TRIES:
                given_up = f"{message} on {_MOST_TRIES} runs, and it is not sent again until it changes"
                self.failures[keys[name]] = ClaudeError(Reason(reason), given_up)

    def unanswered(self, pieces: Sequence[Piece]) -> list[Piece]:
        """One of each content, and none that a message batch holds."""
        held = {key for batch in self._submitted().values() for keys in batch.values() for key in keys}
        settled = held | self.claims.keys() | self.failures.keys()
        return list({piece.key: piece for piece in reversed(pieces) if piece.key not in settled}.values())

    def resume(self) -> None:
        """Collects the message batches of earlier runs. What failed in one is asked again."""
        for batch, requests in self._submitted().items():
            self._collect(batch, requests, {})

    def ask(self, requests: Sequence[Batch], prefix: str, batched: bool) -> None:
        self._queue.extend(requests)
        self._total = len(self.claims) + len(self.failures) + sum(map(len, requests))
        try:
            while self._queue:
                if self._progress:
                    self._progress(len(self.claims) + len(self.failures), self._total)
                batched = batched and self._submit(prefix)
                if not batched:
                    self._ask_one(prefix)
        except ClaudeError as error:
            self.failures |= {piece.key: error for batch in self._queue for piece in batch}
            self._queue.clear()

    def _ask_one(self, prefix: str) -> None:
        outcome: Answer | ClaudeError
        try:
            outcome = self._claude.ask_afresh(prompt_for(self._queue[0], prefix), Answer)
        except ClaudeError as error:
            if error.reason.ends_run:
                raise
            outcome = error
        batch = self._queue.popleft()
        self._take([piece.key for piece in batch], outcome, batch)

    def _submit(self, prefix: str) -> bool:
        """As many requests as the budget has room for. False if there is no Batches API."""
        requests: dict[str, Json] = {}
        most = Tokens()
        for number, batch in zip(range(_MOST_IN_A_BATCH), self._queue, strict=False):
            request = parameters(self._claude.options, prompt_for(batch, prefix), Answer)
            most += most_tokens(request)
            try:
                self._claude.meter.admit(most, batched=True)
            except ClaudeError:
                if not requests:
                    raise
                break
            requests[f"request-{number}"] = request
        if (name := batches.submit(self._claude, requests)) is None:
            return False
        sent = {request: self._queue.popleft() for request in requests}
        keys = {request: [piece.key for piece in batch] for request, batch in sent.items()}
        self._keep_submitted(self._submitted() | {name: keys})
        if not self._collect(name, keys, sent):
            raise ClaudeError(
                Reason.WAITING, f"the next run sends it, once the message batch {name} has ended"
            )
        return True

    def _collect(self, name: str, requests: Mapping[str, list[str]], sent: Mapping[str, Batch]) -> bool:
        try:
            outcomes = batches.results(self._claude, name, Answer, self._deadline)
        except ClaudeError as error:
            self.failures |= {key: error for keys in requests.values() for key in keys}
            return False
        lost = ClaudeError(Reason.OUTAGE, f"the message batch {name} holds no answer for it")
        for request, keys in requests.items():
            outcome = outcomes.get(request, lost)
            if request in sent or not isinstance(outcome, ClaudeError):
                self._take(keys, outcome, sent.get(request, ()))
        self._keep_submitted({other: held for other, held in self._submitted().items() if other != name})
        return True

    def _take(self, keys: Sequence[str], outcome: Answer | ClaudeError, batch: Batch) -> None:
        if not isinstance(outcome, ClaudeError):
            found = {key: claims for key in keys if (claims := _claims_for(key, outcome))}
            self._answers.put({key: claims.model_dump_json() for key, claims in found.items()})
            self.claims |= found
            omitted = ClaudeError(Reason.INVALID, "Claude's answer left this file out")
            self._blame([key for key in keys if key not in found], omitted)
        elif len(batch) > 1 and outcome.reason in (Reason.REFUSED, Reason.CUT_OFF):
            # One file must not cost the others their answers.
            self._queue.extend((batch[: len(batch) // 2], batch[len(batch) // 2 :]))
        elif len(keys) == 1 and outcome.reason in _OWN_FAULTS:
            self._blame(keys, outcome)
        else:
            self.failures |= dict.fromkeys(keys, outcome)

    def _blame(self, keys: Sequence[str], error: ClaudeError) -> None:
        self.failures |= dict.fromkeys(keys, error)
        notes = {key: [self._tries.get(key, 0) + 1, error.reason.value, str(error)] for key in keys}
        self._answers.put({self._failure_key(key): json.dumps(note) for key, note in notes.items()})

    def _failure_key(self, key: str) -> str:
        return key_for(self._claude.options, "failure", key)

    def _submitted(self) -> _Submitted:
        found: _Submitted = json.loads(self._answers.get([self._ledger]).get(self._ledger, "{}"))
        return found

    def _keep_submitted(self, submitted: _Submitted) -> None:
        self._answers.put({self._ledger: json.dumps(submitted)})

    @property
    def _ledger(self) -> str:
        return key_for(self._claude.options, "message batches")


def _claims_for(key: str, answer: Answer) -> Claims | None:
    entries = [one for one in answer.files if one.id.removeprefix("file-") == key[: Piece.ID_LENGTH]]
    return united(entries) if entries else None


def united(parts: Sequence[Claims]) -> Claims:
    return Claims(
        tables=[claim for part in parts for claim in part.tables],
        columns=[claim for part in parts for claim in part.columns],
        facts=[claim for part in parts for claim in part.facts],
    )
