"""Atlas's REST API, version 2. It matches an entity by its qualified name."""

from collections.abc import Iterator, Sequence

from lineage_assets.connectors.catalogs.client import Client
from lineage_assets.exports.atlas import TYPES, Entities
from lineage_assets.exports.contents import Contents, pages

_API = "api/atlas/v2"
_BATCH = 200
# Atlas's filter against forged requests wants this header to be present.
_HEADERS = {"X-XSRF-HEADER": "lineage-assets"}


def send(client: Client, contents: Contents) -> Iterator[str]:
    missing = {group: [one for one in TYPES[group] if not _has_type(client, one["name"])] for group in TYPES}
    if any(missing.values()):
        client.call("POST", f"{_API}/types/typedefs", json=missing, headers=_HEADERS)
    for stage in Entities(contents, in_one_request=False).stages():
        for batch in pages(stage, _BATCH):
            processes = (entity for entity in batch if "inputs" in entity["attributes"])
            yield from (f"{one['typeName']} {one['attributes']['qualifiedName']}" for one in processes)
            client.call("POST", f"{_API}/entity/bulk", json={"entities": batch}, headers=_HEADERS)


def withdraw(client: Client, keys: Sequence[str]) -> None:
    for kind, name in (key.split(" ") for key in keys):
        path, named = f"{_API}/entity/uniqueAttribute/type/{kind}", {"attr:qualifiedName": name}
        client.call("DELETE", path, params=named, headers=_HEADERS, may_be_missing=True)


def _has_type(client: Client, name: str) -> bool:
    return client.call("GET", f"{_API}/types/typedef/name/{name}", may_be_missing=True) is not None
