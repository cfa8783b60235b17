"""DataHub's metadata service, by the calls that its own emitter makes."""

import json
from collections.abc import Iterator, Sequence

from lineage_assets.connectors.catalogs.client import Client
from lineage_assets.exports.contents import Contents, pages
from lineage_assets.exports.datahub import LINEAGE, proposal, proposals
from lineage_assets.model.document import Json

_BATCH = 50


def send(client: Client, contents: Contents) -> Iterator[str]:
    for batch in pages(proposals(contents), _BATCH):
        yield from (one["entityUrn"] for one in batch if one["aspectName"] == LINEAGE)
        _ingest(client, batch)


def withdraw(client: Client, keys: Sequence[str]) -> None:
    for urns in pages(keys, _BATCH):
        _ingest(
            client, [proposal(urn, LINEAGE, {"upstreams": [], "fineGrainedLineages": []}) for urn in urns]
        )


def _ingest(client: Client, batch: Sequence[Json]) -> None:
    packed = [
        {**one, "aspect": {"contentType": "application/json", "value": json.dumps(one["aspect"]["json"])}}
        for one in batch
    ]
    client.call(
        "POST",
        "aspects?action=ingestProposalBatch",
        json={"proposals": packed, "async": "false"},
        headers={"X-RestLi-Protocol-Version": "2.0.0"},
    )
