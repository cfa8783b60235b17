"""Materializations flow through the Celery deployment while faults strike in a seeded order."""

import time
from contextlib import contextmanager
from dataclasses import dataclass

from lineage_assets.store import outbox
from lineage_assets.store.database import open_store
from tests.delivery.rules import without_repeats
from tests.faults import faults, judge
from tests.faults.scene import Scene, staged


@dataclass(frozen=True)
class Aftermath:
    scene: Scene
    log: list
    events: list
    graph: dict
    undisturbed: dict

    @property
    def store(self):
        return self.scene.deployment.store_url

    @property
    def duplicated(self):
        return len(self.events) - len(without_repeats(self.events))

    def findings(self):
        """Each list is empty if all is well."""
        with open_store(self.store) as store, store.read() as connection:
            parked = outbox.parked(connection, 1000)
        return {
            "faults that missed a run in flight": judge.misses(self.log, self.scene.strikes),
            "events lost": judge.lost_events(self.log, self.events),
            "events that should not be": judge.stray_events(self.log, self.events),
            "events parked": parked,
            "materializations not in the store": judge.unrecorded(self.log, self.store),
            "acknowledged events not in the store": judge.unstored(
                self.graph, self.scene.poster.acknowledged
            ),
            "findings of `lineage store verify`": judge.damage(self.store).splitlines(),
            "differences from the undisturbed graph": judge.differences(self.graph, self.undisturbed),
        }


@contextmanager
def fault_run(plan, folder, say=print):
    """Gives the aftermath, while the store is still there to look at."""
    with staged(plan, folder) as scene:
        store = scene.deployment.store_url
        with scene.at_work():
            scene.scripts.scan(store)
            _strike_all(scene, say)
            scene.flow.end()
            scene.until(lambda: scene.flow.ended)
            log = _settled_log(scene)
        scene.until(scene.poster.post)  # The last event may be stored though it was not acknowledged.
        for name in scene.deployment.names:
            scene.deployment.kill(name)
        scene.scripts.scan(store)
        fresh, posted = scene.deployment.postgres.new_database(), scene.poster.acknowledged
        undisturbed = judge.undisturbed_graph(fresh, plan.width, scene.flow.round, posted, scene.scripts)
        yield Aftermath(scene, log, list(scene.receiver.events), judge.graph_of(store), undisturbed)


def _strike_all(scene, say):
    plan, began = scene.plan, time.monotonic()
    order = scene.random.sample(faults.ALL, len(faults.ALL))
    # The receiver's troubles last long, and the faults behind them should still fall within the count.
    moments = sorted(scene.random.randrange(plan.materializations * 2 // 3) for _ in order)
    for fault, moment in zip(order, moments, strict=True):
        made = _wait_for_work(scene, moment)
        say(f"{time.monotonic() - began:5.0f} s, {made:,} materializations: {fault.__name__}")
        _strike(scene, fault)
    _wait_for_work(scene, plan.materializations)


def _strike(scene, fault):
    """An earlier fault may end the run just before this one strikes. It then strikes again."""
    earlier = len(scene.strikes)
    for _ in range(3):
        del scene.strikes[earlier:]
        fault(scene)
        scene.flow.unpin()
        if not judge.misses(scene.records.log(), scene.strikes[earlier:]):
            return


def _wait_for_work(scene, count):
    """Waits for that many materializations, and in any case for a new one."""
    made = scene.records.made()
    while True:
        made = scene.until(lambda before=made: (now := scene.records.made()) > before and now)
        if made >= count:
            return made


def _settled_log(scene):
    """Dagster's log, once a whole tick has begun after its last entry and has left nothing to do."""
    log = None
    while log != (log := scene.records.log()):
        since = time.time()
        scene.until(lambda since=since: any(map(_left_nothing, scene.records.ticks(since, "SKIPPED"))))
    return log


def _left_nothing(message):
    return not any(
        sign in message for sign in ("still at work", "Waiting in the outbox", "backlog", "is held")
    )
