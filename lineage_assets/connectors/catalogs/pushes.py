"""The catalogs that an export can be pushed to, by the name of their format."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from lineage_assets.connectors.catalogs import atlas, collibra, datahub, openmetadata
from lineage_assets.connectors.catalogs.client import Client
from lineage_assets.exports.contents import Contents


class Push(NamedTuple):
    send: Callable[[Client, Contents], Iterator[str]]
    """Creates or replaces. It yields a key for each piece of lineage before it sends that piece."""
    withdraw: Callable[[Client, Sequence[str]], None]
    """Removes the lineage with these keys, and never a dataset. A key may never have arrived."""


PUSHES: Mapping[str, Push] = {
    "atlas": Push(atlas.send, atlas.withdraw),
    "collibra": Push(collibra.send, collibra.withdraw),
    "datahub": Push(datahub.send, datahub.withdraw),
    "openmetadata": Push(openmetadata.send, openmetadata.withdraw),
}
