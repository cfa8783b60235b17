"""The Markdown is checked through a real parser, and the diagram through an XML one."""

import base64
from xml.etree import ElementTree

import dagster as dg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lineage_assets.model.definition import EdgeKind, Gap, GapKind
from lineage_assets.orchestration.markdown import at_a_glance, to_markdown
from lineage_assets.orchestration.summary import Entry, Source, Summary, Upstream

ORDERS = Upstream("shop/orders", dg.AssetKey(["shop", "orders"]))
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def page(summary):
    html = PARSER.render(to_markdown(summary).replace("data:image/svg+xml;base64,", "svg:"))
    return ElementTree.fromstring(f"<page>{html}</page>")


def cells(root):
    return [["".join(cell.itertext()) for cell in row] for row in root.findall(".//tbody/tr")]


def diagram(root):
    return ElementTree.fromstring(base64.b64decode(root.find(".//img").get("src").removeprefix("svg:")))


def test_it_tells_values_steering_constants_and_gaps_apart():
    columns = (
        Entry("id", (Source(ORDERS, "id", EdgeKind.VALUE),)),
        Entry(
            "due",
            (Source(ORDERS, "amount", EdgeKind.VALUE), Source(ORDERS, "status", EdgeKind.STEERING)),
            ("a || b", "SUM(x)"),
        ),
        Entry("one", logic=("1",)),
        Entry("score", has_gap=True),
    )
    rows = Entry("", (Source(ORDERS, "day", EdgeKind.ROWS),), ("day > 1",))
    gap = Gap(GapKind.OPAQUE_CODE, "Use `declare_lineage`.", "score", 7)
    root = page(Summary("bills", columns, rows, ((gap, "bills.py"),)))

    assert cells(root) == [
        ["id", "shop/orders id", "copied"],
        ["due", "shop/orders amount · steered by shop/orders status", "a || b → SUM(x)"],
        ["one", "constant", "1"],
        ["score", "⚠ not traced", ""],
    ]
    text = "".join(root.itertext())
    assert "Opaque code in score. Use declare_lineage. (bills.py:7)" in text
    assert "They depend on shop/orders day" in text
    assert {link.get("href") for link in root.iter("a")} == {"/assets/shop/orders"}
    assert {"bills", "amount", "score ?", "rows"} <= set(diagram(root).itertext())


PIECES = [
    "<b>",
    "</text>",
    "|",
    "\\",
    "`",
    "``",
    "*",
    "_",
    "\n",
    "\n\n# ",
    "[a](b)",
    "![a](b)",
    "&amp;",
    "\x00",
    " ",
    "~~",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join))
def test_users_text_stays_text(text):
    source = Source(Upstream(text, dg.AssetKey([text])), text, EdgeKind.VALUE)
    gaps = ((Gap(GapKind.UNPARSED, text, text), text),)
    root = page(Summary(text, (Entry(text, (source,), (text,)),), Entry("", (source,), (text,)), gaps))

    tags = {
        "page",
        "h4",
        "p",
        "img",
        "strong",
        "code",
        "a",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "ul",
        "li",
    }
    assert {element.tag for element in root.iter()} <= tags
    assert len(root.findall(".//img")) == 1
    assert [link.get("href")[:8] for link in root.iter("a")] == ["/assets/"] * 2
    [[name, _, logic]] = cells(root)
    expected = " ".join(text.replace("\x00", "\ufffd").split()) or "\ufffd"
    assert name == logic.replace("\u2060", "") == expected
    assert {e.tag.partition("}")[2] for e in diagram(root).iter()} <= {"svg", "style", "path", "rect", "text"}


@pytest.mark.parametrize("tables", [1, 40])
def test_it_stays_bounded_on_a_thousand_columns(tables):
    upstreams = [Upstream(f"t{n}", dg.AssetKey(f"t{n}")) for n in range(tables)]
    sources = tuple(Source(upstreams[n % tables], f"column_{n}" * 9, EdgeKind.VALUE) for n in range(200))
    columns = [Entry(f"c{n}", sources, ("x + " * 500,) * 9) for n in range(999)]
    gaps = tuple((Gap(GapKind.LIMIT, f"{n} " * 900), None) for n in range(500))
    summary = Summary("wide", (*columns, Entry("last", has_gap=True)), Entry("", sources), gaps)
    root = page(summary)

    assert len(at_a_glance(summary)) < 1000
    assert at_a_glance(summary).startswith("⚠ **500 gaps**: limit")
    assert len(to_markdown(summary)) < 120_000
    assert (len(cells(root)), cells(root)[-1][0]) == (50, "last")
    assert "Showing 50 of 1,000 columns" in "".join(root.itertext())
    assert float(diagram(root).get("height")) < 800
