import pytest

from lineage_assets.model.names import DatasetRef, location_ref, match_name, split_name
from lineage_assets.model.secrets import redact, redact_code
from lineage_assets.model.text import decode_text


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_is_read_however_it_was_saved(encoding, line_end):
    assert decode_text(f"SELECT 'é €'{line_end}FROM t".encode(encoding)) == "SELECT 'é €'\nFROM t"


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("postgresql://me:p@ss@db/x failed", "postgresql://me:***@db/x failed"),
        ("Server=s;Pwd=abc;Database=d", "Server=s;Pwd=***;Database=d"),
        ('{"api_key": "abc"}', '{"api_key": "***"}'),
        ("Authorization: Bearer abc.def", "Authorization: Bearer ***"),
    ],
)
def test_credentials_are_masked(text, clean):
    assert redact(text) == clean


@pytest.mark.parametrize(
    "code",
    [
        "SELECT a.token FROM a JOIN b ON a.token=b.token",
        "SELECT 'reset your password ' || name || ' now' FROM t",
        "SELECT token \"Token\" FROM t WHERE kind IN ('password', 'secret')",
    ],
)
def test_code_that_only_speaks_of_secrets_is_left_alone(code):
    assert redact_code(code) == code


def test_names_split_and_match():
    assert split_name('"my.db"."Sa""les".[order lines]') == ("my.db", 'Sa"les', "order lines")
    assert split_name("`p-1.d.t`") == ("p-1", "d", "t")
    assert [match_name(name, ["Toll", "toll", "Gate"]) for name in ("toll", "TOLL", "gate")] == [
        "toll",
        None,
        "Gate",
    ]


def test_locations_are_named_as_openlineage_names_them():
    assert location_ref("s3a://key:secret@bucket/a/b.csv") == DatasetRef("a/b.csv", "s3://bucket")
    assert location_ref("abfss://box@acct.dfs.example/a") == DatasetRef("a", "abfss://box@acct.dfs.example")
    assert location_ref("/srv/a.csv") == DatasetRef("/srv/a.csv", "file")
