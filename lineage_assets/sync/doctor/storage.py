"""Checks the store, and what it tells of the sensors and the outbox."""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import Connection, false, func, inspect, select

from lineage_assets.model.diagnosis import Diagnosis, ok, problem, warning
from lineage_assets.model.errors import LineageError
from lineage_assets.store import migrate
from lineage_assets.store.database import Store
from lineage_assets.store.health import Heartbeat
from lineage_assets.store.location import store_url
from lineage_assets.store.positions import positions
from lineage_assets.sync.deliver import OPENLINEAGE
from lineage_assets.sync.doctor.advice import explained, span
from lineage_assets.sync.doctor.endpoint import is_switched_off
from lineage_assets.sync.health import QueueHealth, health_of

_LATE_SECONDS = 600.0
_LEAST_FREE = 200 * 10**6
_MAKE_ONE = "Run `lineage scan`, or start Dagster, to make one. Or name yours with --store or LINEAGE_STORE."


def open_untouched(location: str | None) -> Store | Diagnosis:
    """Unlike `open_store`, it upgrades nothing. Gives the reason if there is no store that can be read."""
    try:
        url = store_url(location)
        if url.get_backend_name() == "sqlite" and not Path(str(url.database)).exists():
            return problem("store", f"There is no store at {url.database}.", _MAKE_ONE)
        store = Store(url)
    except (LineageError, OSError) as error:
        return explained("store", str(error), "Correct --store or LINEAGE_STORE.")
    try:
        with store.read() as connection:
            fault = _format_fault(connection, store.location)
    except LineageError as error:
        fix = (
            "Let this user read and write the file and its folder."
            if _file_of(store)
            else "Start the server, correct the URL in --store or LINEAGE_STORE, or grant its user access."
        )
        fault = explained("store", str(error), fix)
    if fault:
        store.close()
    return fault or store


def _format_fault(connection: Connection, location: str) -> Diagnosis | None:
    revision = migrate.revision_of(connection, location)
    if revision is None:
        return problem("store", f"There is no store at {location}.", _MAKE_ONE)
    if revision != migrate.HEAD:
        fix = "Back it up. Then `lineage store info`, like any other command, upgrades it."
        return problem("store", f"{location} has the older format {revision}.", fix)
    if missing := sorted(migrate.all_tables().tables.keys() - inspect(connection).get_table_names()):
        return problem("store", f"{location} lacks the tables {', '.join(missing)}.", "Restore a backup.")
    return None


def check_writing(store: Store) -> Iterator[Diagnosis]:
    file = _file_of(store)
    if file and not all(os.access(path, os.W_OK) for path in (file, file.parent)):
        yield problem("store", f"{file} cannot be written.", "Let this user write the file and its folder.")
        return
    try:
        with store.read() as connection:
            fault = _journal_fault(connection, file) if file else _grants_fault(connection)
        if not fault:
            with store.write() as connection:
                connection.execute(positions.delete().where(false()))
                connection.rollback()
    except LineageError as error:
        fault = explained("store", str(error), "Name the primary server, and a user who may write to it.")
    yield fault or ok("store", f"{store.location} has format {migrate.HEAD}, and can be read and written.")


def _journal_fault(connection: Connection, file: Path) -> Diagnosis | None:
    if connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal":
        return None
    fix = f"Run `sqlite3 {shlex.quote(str(file))} 'PRAGMA journal_mode = WAL'`."
    return problem("store", f"{file} has no write-ahead log, so readers and writers block each other.", fix)


def _grants_fault(connection: Connection) -> Diagnosis | None:
    tables = migrate.all_tables().tables
    rights = ("SELECT", "INSERT", "UPDATE", "DELETE")
    held = [func.has_table_privilege(table, right) for table in tables for right in rights]
    held.append(func.has_sequence_privilege(func.pg_get_serial_sequence("lineage_outbox", "id"), "USAGE"))
    user, *granted = connection.execute(select(func.current_user(), *held)).one()
    if all(granted):
        return None
    user = connection.dialect.identifier_preparer.quote(str(user))
    grants = (
        f"GRANT {', '.join(rights)} ON {', '.join(sorted(tables))} TO {user}; "
        f"GRANT USAGE ON SEQUENCE lineage_outbox_id_seq TO {user}"
    )
    return problem(
        "store", f"The user {user} may not write to every table.", f"As their owner, run `{grants}`."
    )


def _room(store: Store, size: int) -> Diagnosis:
    takes = f"The store takes {size / 1e6:,.1f} MB"
    if (file := _file_of(store)) is None:
        return ok("disk", f"{takes}. PostgreSQL does not tell how much room is left, so watch its disk.")
    free = shutil.disk_usage(file.parent).free
    message = f"{takes}, and {free / 1e6:,.0f} MB are free."
    if free >= max(_LEAST_FREE, size / 5):
        return ok("disk", message)
    return problem("disk", message, "Free some space, or move the store with `lineage store copy`.")


def check_flow(store: Store, has_endpoint: bool) -> Iterator[Diagnosis]:
    """`has_endpoint`: OpenLineage is set up in this shell, so it is meant to be in the sensor's too."""
    with store.read() as connection:
        health = health_of(connection)
    now = time.time()
    yield _room(store, health.size)
    for name, heartbeat in health.sensors.items():
        yield _sensor(name, heartbeat, now)
    if not health.sensors:
        fix = "If you use `with_lineage`, start Dagster's daemon, and give both the same LINEAGE_STORE."
        yield warning("sensor", "No sensor has ticked on this store.", fix)
    busy = [one for one in health.queues if one.backlog.waiting or one.backlog.parked]
    for queue in busy:
        yield from _queue(queue, now, has_endpoint)
    if not busy:
        yield ok("outbox", "Nothing waits, and nothing is parked.")


def _sensor(name: str, heartbeat: Heartbeat, now: float) -> Diagnosis:
    subject, ticked = f"sensor {name}", f"Its last tick ended {span(heartbeat.age(now))} ago"
    if heartbeat.age(now) > _LATE_SECONDS:
        return problem(
            subject,
            f"{ticked}.",
            "Start Dagster's daemon, and see that `openlineage_sensor` is on and that its ticks succeed. "
            f"If its code location is gone, run `lineage store forget {shlex.quote(name)}`.",
        )
    if heartbeat.lag(now) > _LATE_SECONDS:
        return problem(
            subject,
            f"{ticked}, but it is {span(heartbeat.lag(now))} behind Dagster's log.",
            "Let it catch up. If the lag grows, raise DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS for longer ticks.",
        )
    return ok(subject, f"{ticked}, and its lag is {span(heartbeat.lag(now))}.")


def _queue(health: QueueHealth, now: float, has_endpoint: bool) -> Iterator[Diagnosis]:
    backlog = health.backlog
    subject, waited = f"outbox {backlog.queue.name}", now - (backlog.oldest or now)
    send = f"`lineage outbox send --queue {shlex.quote(backlog.queue.name)}`"
    waiting = f"Waiting: {backlog.waiting:,}, the oldest for {span(waited)}."
    if health.owed:
        waiting += f" Runs that wait in Dagster's log for room: {health.owed:,}."
    if health.held and is_switched_off(health.held) and not has_endpoint:
        yield warning(
            subject,
            f"{waiting} {health.held}",
            "If you want none, `lineage store prune --kind unsent --before now` drops them.",
        )
    elif health.held:
        where = "the code location's environment" if backlog.queue.channel == OPENLINEAGE else "`notify`"
        fix = f"Mend that at the receiver, or in {where}. The next tick then sends them, as does {send}."
        yield problem(subject, f"{waiting} Held: {health.held}", fix)
    elif waited > _LATE_SECONDS:
        yield problem(subject, waiting, f"See that its sensor runs and keeps up, or run {send}.")
    elif backlog.waiting:
        yield ok(subject, waiting)
    if backlog.parked:
        fix = "`lineage outbox` says why. Then run `lineage outbox retry`, or `lineage outbox drop --all`."
        yield problem(subject, f"Rejected and parked: {backlog.parked:,}.", fix)


def _file_of(store: Store) -> Path | None:
    url = store.engine.url
    return Path(str(url.database)).resolve() if url.get_backend_name() == "sqlite" else None
