import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lineage_assets.model import text_stream
from lineage_assets.model.tabular import NoHeaderError, header_key, read_sheet, sheet_of
from lineage_assets.model.text_stream import text_lines

ROWS = [["Source Table", "Rule"], ["café", 'a, b; "c"\nd'], ["orders", ""]]


def saved(rows=ROWS, separator=",", ending="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=ending).writerows(rows)
    return out.getvalue()


def cells(data, is_header=None):
    sheet = read_sheet(text_lines([data]), is_header)
    return [list(sheet.header), *(list(row.cells) for row in sheet.rows)]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_separators_and_encodings(separator, encoding):
    assert cells(saved(separator=separator, ending="\r\n").encode(encoding)) == ROWS


@pytest.mark.parametrize("is_header", [None, lambda keys: "source_table" in keys])
@pytest.mark.parametrize("above", ["sep=;\n", "Mappings\n\n", "Mappings, as of May;\n;\n"])
def test_what_stands_above_the_header(above, is_header):
    assert cells((above + saved(separator=";")).encode(), is_header) == ROWS


def test_rows_keep_their_lines_and_lose_padding_and_repeated_headers():
    sheet = read_sheet(text_lines([b'a,b,\n\n1,"x\ny",\n,,\na,b\n2\n3,4,5\n']), lambda keys: "a" in keys)
    assert list(sheet.rows) == [(3, ["1", "x\ny"]), (7, ["2", ""]), (8, ["3", "4", "5"])]


@given(st.integers(1, 9), st.sampled_from(["utf-8", "utf-16"]))
def test_chunks_may_end_anywhere(size, encoding):
    data = ("é\r\n" * 3000 + "end").encode(encoding)
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    assert list(text_lines(chunks)) == ["é\n"] * 3000 + ["end\n"]


def test_a_workbook():
    sheet = sheet_of([["Title", None, None], [], ["Id", "Total", "Note"], [1, 2.5, None]])
    assert (sheet.keys, list(sheet.rows)) == (("id", "total", "note"), [(4, ["1", "2.5", ""])])


def test_header_keys():
    assert set(map(header_key, ["Query Text", "QUERY_TEXT", " query-text ", "queryText"])) == {"query_text"}


def test_faults_name_their_cause(monkeypatch):
    with pytest.raises(ValueError, match="line 3: a quote is opened"):
        cells(b'a,b\n1,2\n3,"x\n4,y\n')
    with pytest.raises(NoHeaderError):
        cells(b"1,2\n3,4\n")
    with pytest.raises(ValueError, match="two columns are named 'a'"):
        read_sheet(["a,A\n"]).column("a")
    with pytest.raises(ValueError, match="not text"):
        cells(b"PK\x03\x04\x00\x00 and so on, and on\n")
    monkeypatch.setattr(text_stream, "LONGEST_LINE", 10)
    with pytest.raises(ValueError, match="longer than 10"):
        cells(b"x" * 11)
