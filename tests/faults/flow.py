"""Keeps materializations flowing at a set pace, a run for each round. A round that fails is run again."""

import threading
import time

from tests.faults.workload import STEPS, read, write

STILL_TO_COME = 5
"""A step of a run that has just been pinned makes at least so many more assets."""

_PATIENCE_SECONDS = 180
_UNDER_WAY = ("STARTING", "STARTED")


class Flow:
    def __init__(self, deployment, records, gate, width, pace):
        """`pace` is how many assets a step may make between two calls of `tend`."""
        self._deployment, self._records, self._gate = deployment, records, gate
        self._width, self._pace = width, pace
        self._lock = threading.RLock()
        self._attempt = self._allowed = self.round = self.stalls = 0
        self._pinned = self._ending = self.ended = False
        self._moved = (None, time.monotonic())
        self._publish()

    def tend(self):
        with self._lock:
            if self.ended:
                return
            _, status = self._records.run(self._attempt)
            if status in ("SUCCESS", "FAILURE", "CANCELED"):
                self.ended = self._ending and status == "SUCCESS"
                self.round += status == "SUCCESS" and not self.ended
                self._attempt, self._allowed = self._attempt + 1, 0
            elif steps := self._steps():
                ahead = max(step["done"] for step in steps) + (self._width if self._ending else self._pace)
                self._allowed = max(self._allowed, min(ahead, self._width - self._pinned))
            self._publish()
            self._watch_for_a_stall(status)

    def pin(self):
        """The id of a run that is midway, if any. Until `unpin`, it makes all but its last assets."""
        with self._lock:
            run, status = self._records.run(self._attempt)
            has_room = self._allowed + STILL_TO_COME < self._width
            self._pinned = status == "STARTED" and has_room and any(step["done"] for step in self._steps())
            return run if self._pinned else None

    def unpin(self):
        with self._lock:
            self._pinned = False

    def end(self):
        """The present round is the last, and goes at full speed."""
        self._ending = True

    def busy_worker(self):
        """The process group of the step that has come furthest."""
        with self._lock:
            return max(self._steps(), key=lambda step: step["done"])["group"]

    def give_up(self):
        """Marks the run as failed, as Dagster's run monitoring or an operator would."""
        with self._lock, self._deployment.instance() as instance:
            instance.report_run_failed(instance.get_run_by_id(self._records.run(self._attempt)[0]))

    def _watch_for_a_stall(self, status):
        """Celery may lose a task, and Dagster a run's process. The patience grows, for a slow machine."""
        state, (before, since) = (self._attempt, status, self._steps()), self._moved
        if state != before or self._pinned:
            self._moved = (state, time.monotonic())
        elif status in _UNDER_WAY and time.monotonic() - since > _PATIENCE_SECONDS * (1 + self.stalls):
            self.give_up()
            self.stalls += 1

    def _steps(self):
        found = (read(self._gate / name) for name in STEPS)
        return [step for step in found if step.get("attempt") == self._attempt]

    def _publish(self):
        round_ = None if self.ended else self.round
        write(self._gate / "orders", {"attempt": self._attempt, "round": round_, "allowed": self._allowed})
