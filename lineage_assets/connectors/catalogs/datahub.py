"""DataHub's metadata service, by the calls that its own emitter makes."""

import json
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from lineage_assets.connectors.catalogs.client import Client
from lineage_assets.exports.contents import Contents, pages
from lineage_assets.exports.datahub import LINEAGE, OURS, SCHEMA, proposal, proposals
from lineage_assets.model.document import Json

_BATCH = 50
_HEADERS = {"X-RestLi-Protocol-Version": "2.0.0"}


def send(client: Client, contents: Contents) -> Iterator[str]:
    for batch in pages(filter(None, (_beside_theirs(client, one) for one in proposals(contents))), _BATCH):
        yield from (one["entityUrn"] for one in batch if one["aspectName"] == LINEAGE)
        _ingest(client, batch)


def withdraw(client: Client, keys: Sequence[str]) -> None:
    for urns in pages(keys, _BATCH):
        _ingest(
            client, [proposal(urn, LINEAGE, {"upstreams": [], "fineGrainedLineages": []}) for urn in urns]
        )


def _beside_theirs(client: Client, ours: Json) -> Json | None:
    """A schema that another connector wrote is left alone, and its properties only gain ours."""
    urn, name = ours["entityUrn"], ours["aspectName"]
    theirs = None if name == LINEAGE else _stored(client, urn, name)
    if theirs is None or theirs.get("hash") == OURS or OURS in theirs.get("customProperties", {}):
        return ours
    if name == SCHEMA:
        return None
    custom = {
        key: value for key, value in theirs.get("customProperties", {}).items() if not key.startswith(OURS)
    }
    custom |= {key: value for key, value in ours["aspect"]["json"]["customProperties"].items() if key != OURS}
    return proposal(urn, name, {**theirs, "customProperties": custom})


def _stored(client: Client, urn: str, name: str) -> Json | None:
    path, asked = f"aspects/{quote(urn, safe='')}", {"aspect": name, "version": 0}
    answer = client.call("GET", path, params=asked, headers=_HEADERS, may_be_missing=True)
    try:
        return None if answer is None else dict(*answer["aspect"].values())
    except (AttributeError, KeyError, TypeError, ValueError):
        raise client.strange() from None


def _ingest(client: Client, batch: Sequence[Json]) -> None:
    packed = [
        {**one, "aspect": {"contentType": "application/json", "value": json.dumps(one["aspect"]["json"])}}
        for one in batch
    ]
    client.call(
        "POST",
        "aspects?action=ingestProposalBatch",
        json={"proposals": packed, "async": "false"},
        headers=_HEADERS,
    )
