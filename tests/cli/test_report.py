import csv
import io

import pytest
from markdown_it import MarkdownIt

from lineage_assets.cli.report.blocks import Branch, Heading, Line, Listing, Name, Paragraph, Table, tree
from lineage_assets.cli.report.markdown import markdown
from lineage_assets.cli.report.output import Format, show

AWKWARD = [
    "<b>x</b>",
    "a | b",
    "a \\| b",
    "`x` ``y``",
    "[x](y)",
    "**x** _y_",
    "# x",
    "```\nx",
    "&amp;",
    "1. x",
]


@pytest.mark.parametrize("text", AWKWARD)
def test_text_stays_text_in_markdown(text):
    blocks = [Heading(text), Paragraph(text), Table(("a", "b"), [(text, Name(text))]), Listing([Line(text)])]
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown(blocks))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} <= {"text", "code_inline"}
    flat = " ".join(text.split())
    shown = ["".join(child.content for child in children) for children in inline]
    assert shown == [flat, flat, "a", "b", flat, flat]
    assert [token.content for token in tokens if token.type == "fence"] == [text + "\n"]


def test_markdown_mentions_nobody():
    assert "@finance" not in markdown([Paragraph("owned by @finance")])


def test_markdown_fits_a_comment():
    table = Table(("name",), [("é" * 100,)] * 5000)
    text = markdown([table, Listing([Line("x" * 100)] * 5000)] * 10)
    assert len(text.encode()) < 65_536
    assert "more lines" in text
    assert text.count("```") % 2 == 0


def test_a_csv_cell_is_never_a_formula(capsys):
    cells = ["=1+1", "+1", "-x", "@sum(a)", " =1", "\t1", "a,b", None]
    show(None, Format.CSV, None, lambda _: [cells])
    [row] = csv.reader(io.StringIO(capsys.readouterr().out))
    assert row == ["'=1+1", "'+1", "'-x", "'@sum(a)", "' =1", "'\t1", "a,b", ""]


def test_text_cannot_drive_the_terminal(capsys):
    show(None, Format.TEXT, lambda _: [Paragraph("\x1b[2J[red]x")], None)
    assert capsys.readouterr().out == "\ufffd[2J[red]x\n"


def test_a_deep_ring_is_drawn_once_and_stays_narrow():
    def branch(number):
        return Branch(Line(str(number % 5000)), number % 5000)

    lines = tree(branch(0), lambda number: [branch(number + 1)]).lines
    assert (len(lines), lines[-1].note) == (5001, "(see above)")
    assert max(len(line.indent) for line in lines) < 100
