"""The full lineage, as it is kept on a materialization in Dagster's event log."""

import base64
import zlib
from collections.abc import Mapping

from dagster import JsonMetadataValue

from lineage_assets.model.codec import decode, encode
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage

PAYLOAD_KEY = "lineage_assets/payload"
FORMAT_VERSION = 1

# A single-run backfill repeats the payload for each partition, so a large one is worth compressing.
_LARGEST_PLAIN = 16_000
# Dagster's UI spells out shorter JSON on the asset's page, instead of folding it behind a link.
_FOLDED_FROM = 1000
_LARGEST_INFLATED = 256 * 2**20


def write_payload(lineage: Lineage) -> JsonMetadataValue:
    """The value to keep under `PAYLOAD_KEY`."""
    text = encode(lineage)
    if len(text) <= _LARGEST_PLAIN:
        return JsonMetadataValue({"format_version": FORMAT_VERSION, "json": text.ljust(_FOLDED_FROM)})
    packed = base64.b64encode(zlib.compress(text.encode(), 1)).decode()
    return JsonMetadataValue({"format_version": FORMAT_VERSION, "zlib": packed})


def read_payload(metadata: Mapping[str, object]) -> Lineage | None:
    """The lineage in an event's metadata, if any. Raises LineageError if it is damaged or too new."""
    value = metadata.get(PAYLOAD_KEY)
    if value is None:
        return None
    data = value.data if isinstance(value, JsonMetadataValue) else value
    if not isinstance(data, Mapping) or not isinstance(data.get("format_version"), int):
        raise LineageError(f"The metadata under {PAYLOAD_KEY} was not written by lineage-assets.")
    if data["format_version"] > FORMAT_VERSION:
        raise LineageError(
            f"The metadata under {PAYLOAD_KEY} has format {data['format_version']}, and this release "
            f"reads up to {FORMAT_VERSION}. Upgrade lineage-assets."
        )
    try:
        return decode(Lineage, data["json"] if "json" in data else _inflate(data["zlib"]))
    except (KeyError, TypeError, ValueError, zlib.error) as error:
        raise LineageError(f"The metadata under {PAYLOAD_KEY} is damaged.") from error


def _inflate(packed: str) -> bytes:
    return zlib.decompressobj().decompress(base64.b64decode(packed), _LARGEST_INFLATED)
