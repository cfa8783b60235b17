"""Pages as a renderer shows them."""

import posixpath
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from lineage_assets import analyze_sql
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Column, Definition, Edge, Gap, GapKind, Logic, Step, Subtype
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = [
    "<script>x()</script>",
    'a"]; b --> c["d',
    "[x](javascript:y)",
    "a|b\\|c",
    "`tick` ``two``",
    "**bold** _it_ ~~no~~",
    "1. item",
    "# head #",
    "&amp; #35; $$x$$",
    "{{ site }} {: a=b}",
    "direction TB",
    "%%{init: {}}%% end",
    "fa:fa-car www.example.com",
    "../../up",
    "back\\",
    "売上",
]


class Shown(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(RENDERER.render(markdown))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [dict(attrs)["href"]] if tag == "a" else []

    def handle_data(self, data):
        self.text += data.replace("\u200b", "")


def broken_links(site):
    return [
        (path, link)
        for path, page in site.items()
        for link in Shown(page).links
        if posixpath.normpath(posixpath.join(posixpath.dirname(path), link)) not in site
    ]


def graph_of_sql(sql, **more):
    return MemoryGraph.of(combine([Lineage(**more), analyze_sql(sql)]))


def awkward_graph(text):
    """The text as every name and description that a page shows."""
    source, target = DatasetRef(text), DatasetRef("plain")
    logic = Logic((Step(text, clause=Subtype.FILTER),))
    edge = Edge(ColumnRef(source, text), text, Subtype.IDENTITY)
    gap = Gap(GapKind.UNSUPPORTED, text, "other")
    writer = Definition(target, text, (Column(text, logic),), (edge,), gaps=(gap,), rows=logic, file=text)
    field = Field(text, text, text, (text,))
    described = Dataset(source, fields=(field,), system=text, description=text, owners=(text,), url=text)
    return MemoryGraph.of(Lineage((writer,), (described,)))
