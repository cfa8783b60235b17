"""`lineage outbox`: what waits to be sent, and what the receiver rejected."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Table

from lineage_assets.analysis.shapes import time_json
from lineage_assets.cli.console import (
    ConfigOption,
    ExitCode,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    printable,
    stdout,
)
from lineage_assets.model.errors import LineageError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from lineage_assets.store.database import Store
    from lineage_assets.store.outbox import Queue
    from lineage_assets.sync.deliver import Delivery

command = typer.Typer(add_completion=False)

_PASS_SECONDS = 3600.0
_LARGEST_ID = 2**63 - 1


Ids = Annotated[
    list[int] | None, typer.Argument(help="Parked events.", min=1, max=_LARGEST_ID, show_default=False)
]


@command.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    limit: Annotated[int, typer.Option(min=0, max=_LARGEST_ID, help="The most parked events to list.")] = 100,
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Show the events and notices that wait to be sent and why, and retry those that were rejected."""
    if context.invoked_subcommand:
        return
    with _open(context, store) as opened, opened.read() as connection:
        document = _document(connection, limit)
    if form is TextOrJson.JSON:
        print_json(document)
    else:
        _print_overview(document)


@command.command()
def show(
    context: typer.Context,
    id_: Annotated[int, typer.Argument(metavar="ID", min=1, max=_LARGEST_ID)],
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Print one event, always as JSON."""
    from lineage_assets.store import outbox

    with _open(context, store) as opened, opened.read() as connection:
        body = outbox.bodies(connection, [id_]).get(id_)
    if body is None:
        raise LineageError(f"the outbox has no event {id_}. `lineage outbox` lists the parked ones")
    try:
        print_json(json.loads(body), versioned=False)
    except ValueError:
        raise LineageError(f"event {id_} is damaged. `lineage outbox drop {id_}` discards it") from None


@command.command()
def retry(
    context: typer.Context,
    ids: Ids = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Put parked events, by default all of them, back in their queue for the sensor's next tick."""
    from lineage_assets.store import outbox

    with _open(context, store) as opened, opened.write() as connection:
        count = outbox.unpark(connection, _checked(connection, ids))
    _say(context, form, {"retried": count}, f"Back in the queue for the sensor's next tick: {count:,}.")


@command.command()
def drop(
    context: typer.Context,
    ids: Ids = None,
    all_: Annotated[bool, typer.Option("--all", help="Every parked event.")] = False,
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Discard parked events for good."""
    from lineage_assets.store import outbox

    if bool(ids) == all_:
        raise LineageError("name the parked events to discard, or give --all, but not both")
    with _open(context, store) as opened, opened.write() as connection:
        count = outbox.drop_parked(connection, _checked(connection, ids))
    _say(context, form, {"dropped": count}, f"Discarded: {count:,}.")


@command.command()
def send(
    context: typer.Context,
    name: Annotated[str | None, typer.Option("--queue", help="Only this queue.", show_default=False)] = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Send what waits now, with this shell's configuration. Exits 1 if anything is left."""
    from lineage_assets.store import outbox

    with _open(context, store) as opened:
        with opened.read() as connection:
            queues = outbox.queues(connection)
        if name is not None and not (queues := [queue for queue in queues if queue.name == name]):
            raise LineageError(f"no queue named {name!r} holds anything. `lineage outbox` lists the queues")
        results = [_send_queue(opened, queue, config) for queue in queues]
    lines = [
        f"{each['name']}: {each['sent']:,} sent, {each['parked']:,} parked, {each['waiting']:,} waiting. "
        + (each["held"] or "")
        for each in results
    ]
    _say(context, form, {"queues": results}, "\n".join(lines) or "Nothing waits to be sent.")
    if any(each["waiting"] or each["parked"] for each in results):
        raise typer.Exit(ExitCode.FOUND)


def _send_queue(store: "Store", queue: "Queue", config: Path | None) -> dict[str, Any]:
    from lineage_assets.store import outbox
    from lineage_assets.sync.deliver import OPENLINEAGE

    delivery = (
        _send_events(store, queue) if queue.channel == OPENLINEAGE else _send_notices(store, queue, config)
    )
    with store.read() as connection:
        left = outbox.backlog(connection, queue)
    counts = {"sent": delivery.sent, "waiting": left.waiting, "parked": left.parked}
    return {"name": queue.name, **counts, "held": delivery.held}


def _send_events(store: "Store", queue: "Queue") -> "Delivery":
    from lineage_assets.store.positions import turn
    from lineage_assets.sync.deliver import Delivery, deliver_openlineage

    with turn(store, queue.name) as ours:
        busy = Delivery(held="The sensor is at work on this queue.")
        return deliver_openlineage(store, queue, _PASS_SECONDS) if ours else busy


def _send_notices(store: "Store", queue: "Queue", config: Path | None) -> "Delivery":
    from lineage_assets.sync.config import find_config, load_config
    from lineage_assets.sync.current.notices import send_queue
    from lineage_assets.sync.current.routes import Routes
    from lineage_assets.sync.deliver import Delivery

    file = find_config(config)
    routes = Routes(load_config(file)) if file else None
    if routes is None or not routes.holds(queue):
        return Delivery(held="Name the lineage.yaml that these came from with --config.")
    return send_queue(store, routes, queue, _PASS_SECONDS)


def _open(context: typer.Context, store: str | None) -> "Store":
    from lineage_assets.store.database import open_store

    return open_store(_option(context, "store", store))


def _option(context: typer.Context, name: str, value: Any) -> Any:
    """An option may come before the subcommand or after it."""
    source = context.get_parameter_source(name)
    if context.parent and context.parent.params.get(name) and (not source or source.name != "COMMANDLINE"):
        return context.parent.params[name]
    return value


def _checked(connection: "Connection", ids: list[int] | None) -> list[int] | None:
    from lineage_assets.store import outbox

    if ids and (missing := sorted(set(ids) - outbox.parked_ids(connection, ids))):
        listed = ", ".join(map(str, missing))
        raise LineageError(
            f"not parked: {listed}. Nothing was changed; `lineage outbox` lists the parked events"
        )
    return ids or None


def _say(context: typer.Context, form: TextOrJson, document: object, text: str) -> None:
    if _option(context, "form", form) == TextOrJson.JSON:
        print_json(document)
    else:
        stdout().print(printable(text), soft_wrap=True)


def _document(connection: "Connection", limit: int) -> dict[str, Any]:
    from lineage_assets.store import outbox
    from lineage_assets.sync.health import queue_health

    queues = [
        {
            "channel": queue.channel,
            "name": queue.name,
            "waiting": health.backlog.waiting,
            "parked": health.backlog.parked,
            "oldest_at": _time(health.backlog.oldest),
            "held": health.held,
            "owed": health.owed,
        }
        for queue in outbox.queues(connection)
        for health in [queue_health(connection, queue)]
    ]
    parked = [
        {
            "id": each.id,
            "queue": each.queue.name,
            "event": each.label,
            "at": _time(each.at),
            "reason": each.reason,
        }
        for each in outbox.parked(connection, limit)
    ]
    return {"queues": queues, "parked": parked}


def _print_overview(document: dict[str, Any]) -> None:
    console = stdout()
    if not document["queues"]:
        console.print("The outbox is empty: nothing waits, and nothing is parked.")
    for queue in document["queues"]:
        since = f" (since {queue['oldest_at']})" if queue["oldest_at"] else ""
        lines = [f"{queue['name']}: {queue['waiting']:,} waiting{since}, {queue['parked']:,} parked"]
        if queue["held"]:
            lines.append(f"  Held: {queue['held']}")
        if queue["owed"]:
            lines.append(f"  Runs and runless events that wait in Dagster's log for room: {queue['owed']:,}")
        console.print(printable("\n".join(lines)), soft_wrap=True)
    if document["parked"]:
        table = Table("id", "event", "parked", "reason", box=None, pad_edge=False)
        for each in document["parked"]:
            table.add_row(str(each["id"]), printable(each["event"]), each["at"], printable(each["reason"]))
        console.print()
        console.print(table)
        if more := sum(queue["parked"] for queue in document["queues"]) - len(document["parked"]):
            console.print(f"and {more:,} more; raise --limit to see them")
        console.print(
            "\n`lineage outbox show ID` prints an event, `retry` queues it again, `drop` discards it."
        )


def _time(at: float | None) -> str | None:
    return None if at is None else time_json(datetime.fromtimestamp(int(at), UTC))
