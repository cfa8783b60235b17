"""A deployment at work, with all that a fault needs to strike it."""

import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

import psycopg
from sqlalchemy.exc import DBAPIError

from deploy.local import Deployment
from tests.delivery.receiver import Receiver
from tests.faults.disks import RefusingDisk, small_disk
from tests.faults.flow import Flow
from tests.faults.outside import Poster, Scripts
from tests.faults.records import Records
from tests.postgres import Postgres


@dataclass(frozen=True)
class Plan:
    seed: int
    materializations: int
    """The least number. They flow for as long as the faults take."""
    width: int
    """Assets in each of the two steps."""
    pace: int
    """Assets that a step makes in a second, at most."""
    away_seconds: float = 0
    spell_seconds: float = 0
    """The least that each other lasting fault lasts."""


class Strike(NamedTuple):
    fault: str
    run: str
    at: datetime


@dataclass
class Scene:
    plan: Plan
    deployment: Deployment
    receiver: Receiver
    disk: object
    records: Records
    flow: Flow
    poster: Poster
    scripts: Scripts
    random: Random
    strikes: list = field(default_factory=list)
    revived: list = field(default_factory=list)
    """Processes that ended by themselves."""
    chores: list = field(default_factory=list)

    def until(self, condition):
        def checked():
            for chore in self.chores:
                if chore.done():
                    chore.result()
            return condition()

        return self.deployment.wait_for(checked, 900)

    def struck(self, fault, run):
        self.strikes.append(Strike(fault, run, datetime.now(UTC)))

    @contextmanager
    def at_work(self):
        stop = threading.Event()
        with ThreadPoolExecutor(2) as pool:
            self.chores = [pool.submit(self._keep_up, stop), pool.submit(self._keep_posting, stop)]
            try:
                yield
            finally:
                stop.set()
        for chore in self.chores:
            chore.result()

    def _keep_up(self, stop):
        """What a supervisor and a scheduler would do."""
        while not stop.wait(1):
            for name in self.deployment.dead():
                self.revived.append(name)
                self.deployment.start(name)
            with suppress(DBAPIError):  # PostgreSQL is being restarted.
                self.flow.tend()

    def _keep_posting(self, stop):
        while not stop.wait(0 if self.poster.post() and self.poster.hurried else 2):
            pass


@contextmanager
def staged(plan, folder):
    gate, config = folder / "gate", folder / "openlineage.yml"
    gate.mkdir()
    with ExitStack() as stack:
        receiver = stack.enter_context(Receiver())
        config.write_text(json.dumps({"transport": {"type": "http", "url": receiver.url}}))
        postgres = stack.enter_context(Postgres())
        disk = stack.enter_context(small_disk(postgres.folder / "disk", 256))
        store = _database_on(disk, postgres) if disk else postgres.new_database()
        env = {"FAULTS_WIDTH": str(plan.width), "FAULTS_GATE": str(gate), "LINEAGE_STORE": store}
        env |= {"OPENLINEAGE_CONFIG": str(config), "OPENLINEAGE_DISABLED": "false", "no_proxy": "127.0.0.1"}
        deployment = Deployment(folder / "deployment", "tests.faults.location", env=env, postgres=postgres)
        stack.enter_context(deployment)
        stack.callback(lambda: [deployment.kill(name) for name in deployment.names])
        records = stack.enter_context(closing(Records(deployment.home)))
        flow = Flow(deployment, records, gate, plan.width, plan.pace)
        outside = Poster(deployment.server_url), Scripts(folder / "scripts")
        disk = disk or RefusingDisk(store)
        yield Scene(plan, deployment, receiver, disk, records, flow, *outside, Random(plan.seed))


def _database_on(disk, postgres):
    space = disk.folder / "space"
    space.mkdir()
    shutil.chown(space, postgres.folder.stat().st_uid)
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as admin:
        admin.execute(f"CREATE TABLESPACE small LOCATION '{space}'")
        admin.execute("CREATE DATABASE store TABLESPACE small")
    return postgres.url("store")
