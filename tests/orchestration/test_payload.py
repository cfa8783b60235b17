import dagster as dg
import pytest

from lineage_assets import LineageError
from lineage_assets.model.definition import Column, Definition
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef
from lineage_assets.orchestration.payload import PAYLOAD_KEY, read_payload, write_payload


@pytest.mark.parametrize("width", [1, 5000])
def test_it_survives_the_event_log(width):
    lineage = Lineage((Definition(DatasetRef("t"), columns=tuple(Column(f"é{n}") for n in range(width))),))
    event = dg.AssetMaterialization("t", metadata={PAYLOAD_KEY: write_payload(lineage)})
    stored = dg.serialize_value(event)

    assert read_payload(dg.deserialize_value(stored).metadata) == lineage
    assert len(stored) < 20_000


def test_format_1_keeps_opening():
    text = '{"definitions":[{"dataset":["t",null],"job":"j"}]}'
    found = read_payload({PAYLOAD_KEY: dg.MetadataValue.json({"format_version": 1, "json": text})})
    assert found == Lineage((Definition(DatasetRef("t"), "j"),))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"format_version": 2}, "Upgrade"),
        ({"format_version": 1}, "damaged"),
        ({"format_version": 1, "json": "{"}, "damaged"),
        ({"format_version": 1, "zlib": "AAAA"}, "damaged"),
        ("text", "not written by"),
    ],
)
def test_what_cannot_be_read_says_why(value, message):
    with pytest.raises(LineageError, match=message):
        read_payload({PAYLOAD_KEY: value})
