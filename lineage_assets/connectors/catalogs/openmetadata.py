"""OpenMetadata's REST API, in which PUT creates or updates."""

from collections.abc import Iterator, Sequence

from lineage_assets.connectors.catalogs.client import Client
from lineage_assets.exports.contents import Contents
from lineage_assets.exports.openmetadata import containers, edges, table_name, tables

_API = "api/v1"


def send(client: Client, contents: Contents) -> Iterator[str]:
    for kind, bodies in containers(contents).items():
        for body in bodies:
            client.call("PUT", f"{_API}/{'services/' * (kind == 'databaseServices')}{kind}", json=body)
    ids = {
        table_name(table): client.text_in(client.call("PUT", f"{_API}/tables", json=table), "id")
        for table in tables(contents)
    }
    for body in edges(contents, ids.__getitem__):
        yield "/".join(f"table/{body['edge'][end]['id']}" for end in ("fromEntity", "toEntity"))
        client.call("PUT", f"{_API}/lineage", json=body)


def withdraw(client: Client, keys: Sequence[str]) -> None:
    for key in keys:
        client.call("DELETE", f"{_API}/lineage/{key}", may_be_missing=True)
