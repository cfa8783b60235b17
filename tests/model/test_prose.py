import quopri

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lineage_assets.model.prose import MAX_BYTES, MAX_CHARACTERS, read_prose
from tests.model.pdfs import pdf

PAGE = """<html><head><title>Café  notes</title><style>p {color: red}</style>
<script>var hidden_name = "<p>";</script></head>
<body><h1>Loading</h1>
<p>First load <code>raw.<b>orders</b></code>,
   then   stg&#95;orders &amp; rest.</p>
<table><tr><td>a_b</td><td>c_d</td></tr></table>
<pre>select 1
  from mart.x</pre></body></html>"""
SEEN = "Loading\nFirst load `raw.orders`, then stg_orders & rest.\n"
SEEN += "a_b | c_d\n```\nselect 1\n  from mart.x\n```\n"


def where(prose, words):
    return prose.where(prose.text.index(words))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_encoding_and_line_ends_change_nothing(encoding, end):
    text = read_prose(f"# Café{end}{end}See mart.x.".encode(encoding), "a.MD")
    assert (text.title, text.text, where(text, "mart.x")) == ("Café", "# Café\n\nSee mart.x.", "line 3")
    page = read_prose(PAGE.replace("\n", end).encode(encoding), "a.html")
    assert (page.title, page.text) == ("Café notes", SEEN)
    assert [where(page, w) for w in ("raw.", "stg_", "c_d", "select", "mart.x")] == [
        f"line {n}" for n in (4, 5, 6, 7, 8)
    ]


@pytest.mark.parametrize("saved_as", ["shift_jis", "utf-8", "utf-16"])
def test_a_declared_charset_counts_unless_the_file_was_converted(saved_as):
    assert read_prose('<meta charset="Shift_JIS"><p>売上</p>'.encode(saved_as), "a.htm").text == "売上\n"


def test_confluence_exports():
    stored = (
        '<p>Run:</p><ac:structured-macro ac:name="code"><ac:parameter ac:name="language">sql</ac:parameter>'
        "<ac:plain-text-body><![CDATA[select a from t where a<b]]></ac:plain-text-body></ac:structured-macro>"
    )
    assert read_prose(stored.encode(), "a.xhtml").text == "Run:\n```\nselect a from t where a<b\n```\n"
    word = (
        b'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="B"\r\n\r\n--B\r\n'
        b"Content-Type: text/html; charset=UTF-8\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
        + quopri.encodestring(PAGE.encode())
        + b"\r\n--B--\r\n"
    )
    found = read_prose(word, "a.doc")
    assert (found.text, found.title, found.where(5)) == (SEEN, "Café notes", "")


def test_a_pdf_has_pages_and_says_which_hold_no_text():
    found = read_prose(pdf("Runbook", "", "Load raw.orders", password=""), "a.pdf")
    assert (found.title, where(found, "raw.orders"), found.unread_pages) == ("Runbook", "page 3", (2,))
    assert found.line_at(0) is None


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.pdf", lambda: pdf("x", password="pw"), "locked with a password"),
        ("a.pdf", lambda: pdf(""), "OCR"),
        ("a.pdf", lambda: pdf("x")[:300], "not a PDF that can be read"),
        ("a.pdf", lambda: b"", "not a PDF that can be read"),
        ("a.doc", lambda: b"\xd0\xcf\x11\xe0\0\0", "save it as PDF or HTML"),
        ("a.md", lambda: b"\x89PNG\0\0\0x" + b"y" * 40, "not text"),
        ("a.md", lambda: b"x" * (MAX_BYTES + 1), "larger than 20 MB"),
        ("a.html", lambda: b"x" * (MAX_CHARACTERS + 1), "more than 5,000,000 characters"),
    ],
)
def test_what_cannot_be_read_says_why(name, data, message):
    with pytest.raises(ValueError, match=message):
        read_prose(data(), name)


@settings(max_examples=60)
@given(st.lists(st.sampled_from('< > </ <![ ]]> <![CDATA[ <!-- pre code td title x &# ; " \n'.split(" "))))
def test_broken_markup_is_read_with_lines_of_the_file(pieces):
    html = "".join(pieces)
    assert all(1 <= line <= html.count("\n") + 1 for line in read_prose(html.encode(), "a.html").numbers)


@pytest.mark.parametrize("unclosed", ["<a ", "<a b='", "<!--", "<?", "<script>", "<style "])
def test_unclosed_markup_hides_the_rest_and_is_read_once(unclosed):
    assert read_prose(("a < b" + unclosed * 100_000).encode(), "a.html").text == "a < b"


def test_attributes_and_comments_are_not_text():
    found = read_prose(b'<p title="a > b"\n>x<!-- <p>\nold_name --><script src="a"/><svg/>y</p>', "a.html")
    assert (found.text, found.where(1)) == ("xy\n", "line 3")
