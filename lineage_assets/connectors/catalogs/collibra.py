"""Collibra's Import API. An import is a job, which is followed to its end."""

import json
import time
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from lineage_assets.connectors.catalogs.client import Client
from lineage_assets.exports.collibra import SOURCES, commands, sourcing
from lineage_assets.exports.contents import Contents, pages
from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError

_API = "rest/2.0"
_BATCH = 10_000
_POLL_SECONDS, _LONGEST_JOB = 2.0, 3600
_SETTINGS = {"continueOnError": "false", "relationsAction": "REPLACE", "sendNotification": "false"}


def send(client: Client, contents: Contents) -> Iterator[str]:
    """All the assets come first, since a relation may lead to one of a later job."""
    for batch in pages(commands(contents), _BATCH):
        for command in batch:
            command.get("relations", {}).pop(SOURCES, None)
        _import(client, batch)
    related = (
        sourcing(command["identifier"]["name"], sources)
        for command in commands(contents)
        if (sources := command.get("relations", {}).get(SOURCES))
    )
    for batch in pages(related, _BATCH):
        yield from (command["identifier"]["name"] for command in batch)
        _import(client, batch)


def withdraw(client: Client, keys: Sequence[str]) -> None:
    """With its type, the command also succeeds for an asset that somebody has deleted."""
    for names in pages(keys, _BATCH):
        cleared = {"type": {"name": "Column"}, "attributes": {"Note": []}}
        _import(client, [sourcing(name, []) | cleared for name in names])


def _import(client: Client, batch: Sequence[Json]) -> None:
    file = ("lineage.json", json.dumps(batch).encode(), "application/json")
    job = client.call("POST", f"{_API}/import/json-job", files={"file": file}, data=_SETTINGS)
    name, deadline = client.text_in(job, "id"), time.monotonic() + _LONGEST_JOB
    while (state := client.text_in(job, "state")) not in ("COMPLETED", "ERROR", "CANCELED"):
        if time.monotonic() > deadline:
            raise LineageError(f"Collibra's import job {name} did not end in {_LONGEST_JOB // 60} minutes")
        time.sleep(_POLL_SECONDS)
        job = client.call("GET", f"{_API}/jobs/{quote(name, safe='')}")
    if (state, job.get("result")) != ("COMPLETED", "SUCCESS"):
        said = client.quoted(f"{state}, {job.get('result')}: {job.get('message') or 'it gave no reason'}")
        raise LineageError(f"Collibra's import job {name} ended as {said}")
