"""The faults. Each waits for work to be in flight, strikes, waits for proof that it was felt, and heals."""

import itertools
import os
import re
import signal
import subprocess
import time
from concurrent.futures import Future
from contextlib import contextmanager
from subprocess import DEVNULL

import psycopg
import redis

from tests.faults.flow import STILL_TO_COME

_SCAN_IS_WRITING = (
    "SELECT 1 FROM pg_stat_activity WHERE application_name = 'scan' AND backend_xid IS NOT NULL"
)
_TRIES = 20
_PAST_THE_TIMEOUT = 6  # OpenLineage's client waits five seconds.


def kill_the_daemon(scene):
    _in_mid_delivery(scene, "kill -9 the daemon", lambda: scene.deployment.kill("daemon"))
    _restart(scene, "daemon")


def kill_the_code_server(scene):
    """The sensor runs there, and so does the process of each run. The run's steps go on in the workers."""
    _in_mid_delivery(scene, "kill -9 the code server", lambda: scene.deployment.kill("code"))
    scene.flow.give_up()
    _restart(scene, "code")


def kill_a_worker(scene):
    run, deployment = scene.until(scene.flow.pin), scene.deployment
    group = scene.flow.busy_worker()
    (name,) = (each for each in deployment.names if deployment.pid(each) == group)
    scene.struck("kill -9 a worker", run)
    lose_worker(deployment, name)


def lose_worker(deployment, name):
    deployment.kill(name)
    # Skips the hour after which steps are given out again. The living worker's step then also runs twice.
    with redis.Redis.from_url(deployment.env["CELERY_BROKER_URL"]) as broker:
        taken = broker.zrange("unacked_index", 0, -1)
        assert taken, "no step was running"
        broker.zadd("unacked_index", dict.fromkeys(taken, 0))
    deployment.start(name)
    deployment.wait_until_ready(name)


def kill_the_server(scene):
    run, poster = scene.until(scene.flow.pin), scene.poster
    for _ in range(_TRIES):
        poster.hurried, enough = True, poster.acknowledged + scene.random.randint(2, 9)
        scene.until(lambda enough=enough: poster.acknowledged >= enough)
        before = poster.cut_off
        scene.deployment.kill("server")
        poster.hurried = False
        _restart(scene, "server")
        if poster.cut_off > before:
            return scene.struck("kill -9 the lineage server", run)
    raise AssertionError("the server was never killed during a request")


def kill_a_scan(scene):
    run = scene.until(scene.flow.pin)
    for attempt in range(_TRIES):
        scene.scripts.edit()
        if _killed_while_writing(scene, delay=scene.random.uniform(0, 0.1) / 10**attempt):
            return scene.struck("kill -9 a scan", run)
    raise AssertionError("no scan was killed inside its transaction")


def restart_postgresql(scene):
    """It holds Dagster's tables too. The restart is that after a crash."""
    postgres = scene.deployment.postgres
    _in_mid_delivery(scene, "restart PostgreSQL", postgres.stop)
    time.sleep(scene.random.uniform(0, 3))
    postgres.start()


def fill_the_disk(scene):
    with _lasting(scene, "fill the store's disk") as began, scene.disk.full():
        scene.until(
            lambda: re.search("disk is full|No space left", str(scene.records.ticks(began, "FAILURE")))
        )
        _outlast(scene, began, scene.plan.spell_seconds)


def upset_the_receiver(scene):
    """Each trouble follows the last at once, so they all meet a backlog."""

    def slowly(number):
        time.sleep(_PAST_THE_TIMEOUT if number == 2 else 0.1 + number % 4 / 10)
        return 201

    with _lasting(scene, "the receiver is away") as began, scene.receiver.away():
        scene.until(lambda: "Delivery is held" in str(scene.records.ticks(began, "SKIPPED")))
        _outlast(scene, began, scene.plan.away_seconds)
        scene.receiver.answer = lambda _: slowly(0)
    _answer(scene, "the receiver is slow", slowly)
    _answer(
        scene, "the receiver answers 429", lambda n: (429, {"Retry-After": "2"} if n % 2 else {}, "Later")
    )
    _answer(scene, "the receiver answers 500", lambda _: (500, {}, "Broken"))
    scene.receiver.answer = lambda _: 201


ALL = (
    kill_the_daemon,
    kill_the_code_server,
    kill_a_worker,
    kill_the_server,
    kill_a_scan,
    restart_postgresql,
    fill_the_disk,
    upset_the_receiver,
)


def _restart(scene, name):
    scene.deployment.start(name)
    scene.deployment.wait_until_ready(name)


def _in_mid_delivery(scene, fault, strike):
    """Strikes from inside the receiver, so a tick is waiting for the answer to an event that has arrived."""
    struck, pinned = Future(), []
    arrivals, due = itertools.count(1), scene.random.randint(1, STILL_TO_COME)

    def answer(_):
        if pinned and next(arrivals) == due:
            scene.struck(fault, *pinned)
            try:
                struck.set_result(strike())
            except Exception as error:
                struck.set_exception(error)
        return 201

    scene.receiver.answer = answer
    pinned.append(scene.until(scene.flow.pin))
    scene.until(struck.done)
    struck.result()


def _killed_while_writing(scene, delay):
    store = scene.deployment.store_url
    with (
        psycopg.connect(store, autocommit=True) as admin,
        subprocess.Popen(
            scene.scripts.command(store),
            env={**os.environ, "PGAPPNAME": "scan"},
            stdout=DEVNULL,
            stderr=DEVNULL,
        ) as scan,
    ):
        try:
            while scan.poll() is None and not admin.execute(_SCAN_IS_WRITING).fetchone():
                time.sleep(0.01)
            time.sleep(delay)
            scan.send_signal(signal.SIGSTOP)
            return scan.poll() is None and bool(admin.execute(_SCAN_IS_WRITING).fetchone())
        finally:
            scan.kill()


@contextmanager
def _lasting(scene, fault):
    """Gives the time at which the fault begins. Runs go on beginning and ending while it lasts."""
    scene.struck(fault, scene.until(scene.flow.pin))
    scene.flow.unpin()
    yield time.time()


def _outlast(scene, began, seconds):
    scene.until(lambda: time.time() > began + seconds)


def _answer(scene, fault, reply):
    asked = []

    def answer(event):
        asked.append(event)
        return reply(len(asked))

    with _lasting(scene, fault) as began:
        scene.receiver.answer = answer
        scene.until(lambda: len(asked) > 3)  # More than the tries of one tick.
        _outlast(scene, began, scene.plan.spell_seconds)
