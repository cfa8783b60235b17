"""Input past a limit is refused before it is held or parsed. `bench_limits` tries the real sizes."""

import gzip
import io
import json

import pytest
import yaml
from openpyxl import Workbook
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from lineage_assets.connectors.dbt.artifacts import is_dbt, load_yaml
from lineage_assets.connectors.openlineage import files
from lineage_assets.model import prose, text_stream, workbook, yaml_text
from lineage_assets.model.errors import LineageError
from lineage_assets.model.text_stream import first_lines, whole_of
from lineage_assets.model.yaml_text import parse_yaml, typed_yaml, yaml_documents
from tests.model.pdfs import pdf

MERGES = "a0: &a0 {k: v}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 10)}]}}\n" for n in range(12)
)


@pytest.mark.parametrize("load", [parse_yaml, typed_yaml])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MERGES, "f:6: the file holds more than 200,000 values"),
        ("a: " + "[" * 60, "f:1: this is nested more than 50 levels deep"),
        ("a: 1\nb: &b [*b]", "f:2: this is nested more than 50 levels deep"),
    ],
)
def test_yaml_that_expands_without_measure_is_refused_at_its_line(load, text, message):
    with pytest.raises(LineageError, match=message):
        load(text, "f")


def test_yaml_is_refused_without_reading_the_rest(monkeypatch):
    monkeypatch.setattr(yaml_text, "MOST_VALUES", 10)
    with pytest.raises(LineageError, match="f:10: the file holds more than"):
        parse_yaml("- x\n" * 20 + "- 'never closed", "f")


@pytest.mark.parametrize("has_libyaml", [True, False])
def test_the_documents_of_a_file_share_its_limit_and_keep_its_lines(monkeypatch, has_libyaml):
    def lines():
        text = "a: 1\n---\n{{ a template\n---\nb: 2\n---\nc: 3"
        return [found.line(tuple(found.value)) for found in yaml_documents(text, "f", lambda t: ":" in t)]

    monkeypatch.setattr(yaml, "__with_libyaml__", has_libyaml and yaml.__with_libyaml__)
    monkeypatch.setattr(yaml_text, "MOST_VALUES", 9)
    assert lines() == [1, 5, 7]
    monkeypatch.setattr(yaml_text, "MOST_VALUES", 8)
    with pytest.raises(LineageError, match="f:7: the file holds more than"):
        lines()


@pytest.mark.skipif(not yaml.__with_libyaml__, reason="PyYAML was built without libyaml")
@pytest.mark.parametrize("load", [parse_yaml, typed_yaml, lambda *given: list(yaml_documents(*given))])
def test_too_many_values_are_refused_before_any_is_loaded(monkeypatch, load):
    monkeypatch.setattr(yaml_text, "MOST_VALUES", 10)
    monkeypatch.setattr(yaml_text, "_Loader", None)
    with pytest.raises(LineageError, match="f:10: the file holds more than"):
        load("- x\n" * 20, "f")


def test_dbts_settings_keep_their_types_and_have_the_limit(tmp_path):
    (file := tmp_path / "profiles.yml").write_text("base: &b {port: 5432}\nprod: {<<: *b, ssl: no}")
    assert load_yaml(file)["prod"] == {"port": 5432, "ssl": False}
    file.write_text(MERGES)
    with pytest.raises(LineageError, match="more than 200,000 values"):
        load_yaml(file)


def test_an_artifact_is_told_by_metadata_at_its_end(tmp_path):
    metadata = {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"}
    (file := tmp_path / "manifest.json").write_text(json.dumps({"docs": "x" * 300_000, "metadata": metadata}))
    assert is_dbt(file)


def test_few_huge_lines_are_enough_to_tell_a_format():
    lines = iter(["x" * 3_000_000] * 50)
    assert len(first_lines(lines, 50)) == 2
    assert len(list(lines)) == 48


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_whole_file_is_measured_unpacked(tmp_path, pack):
    (file := tmp_path / "a").write_bytes(pack(b"x" * 1000))
    assert (whole_of(file, 1000), whole_of(file, 999)) == (b"x" * 1000, None)


def test_minified_events_have_the_limit_of_a_document_and_not_of_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text_stream, "LONGEST_LINE", 100)
    (file := tmp_path / "a.json").write_text(json.dumps([{"eventTime": "now"}] * 50))
    said = []
    assert len(list(files.read_file(file, "a.json", lambda *fault: said.append(fault)))) == 50
    monkeypatch.setattr(files, "MAX_DOCUMENT", 500)
    assert list(files.read_file(file, "a.json", lambda *fault: said.append(fault))) == []
    assert said == [("a.json", "it is one JSON value of more than 0 MB; put one event on each line")]


def test_a_workbooks_cells_are_counted_before_any_is_read(monkeypatch):
    book, saved = Workbook(), io.BytesIO()
    book.active.append(list("abcde"))
    book.save(saved)
    monkeypatch.setattr(workbook, "MAX_CELLS", 5)
    assert workbook.pages_of(saved, "a.xlsx")[0].rows == [list("abcde")]
    monkeypatch.setattr(workbook, "MAX_CELLS", 4)
    monkeypatch.setattr("openpyxl.load_workbook", None)
    with pytest.raises(LineageError, match="has more than 4 cells"):
        workbook.pages_of(saved, "a.xlsx")


def with_a_drawing(kind, size):
    writer, stream = PdfWriter(clone_from=io.BytesIO(pdf("Cover", "raw.orders"))), DecodedStreamObject()
    stream.set_data(b" " * size)
    stream[NameObject("/Subtype")] = NameObject(kind)
    drawings = DictionaryObject({NameObject("/X"): writer._add_object(stream.flate_encode())})
    writer.pages[1]["/Resources"][NameObject("/XObject")] = drawings
    writer.write(saved := io.BytesIO())
    return saved.getvalue()


def test_what_draws_a_pdf_is_measured_unpacked_and_images_do_not_count(monkeypatch):
    monkeypatch.setattr(prose, "MAX_PAGE_BYTES", 1000)
    assert "raw.orders" in prose.read_prose(with_a_drawing("/Image", 2000), "a.pdf").text
    for data in (with_a_drawing("/Form", 2000), pdf("Cover", "x" * 2000)):
        with pytest.raises(ValueError, match="page 2 unpacks to more than"):
            prose.read_prose(data, "a.pdf")
    monkeypatch.setattr(prose, "MAX_DRAWN_BYTES", 1000)
    with pytest.raises(ValueError, match="its pages unpack to more than"):
        prose.read_prose(pdf("x" * 600, "x" * 600), "a.pdf")
