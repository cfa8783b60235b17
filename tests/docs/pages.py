"""The manual, as a Markdown reader sees it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in (CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md")))}


@dataclass(frozen=True)
class Block:
    page: str
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page}.md:{self.line}"

    def among(self, table):
        """Its value in a table whose keys are a page and some words of a block."""
        found = [value for (page, words), value in table.items() if page == self.page and words in self.text]
        assert len(found) <= 1, f"{self} fits several entries"
        return found[0] if found else None


@cache
def tokens(path):
    return MarkdownIt("commonmark").enable("table").parse(path.read_text(encoding="utf-8"))


def blocks(page):
    """The indented ones too, which have no language."""
    found = (token for token in tokens(PAGES[page]) if token.type in ("fence", "code_block"))
    return [Block(page, token.map[0] + 1, token.info.strip(), token.content) for token in found]


def example(page, words):
    """The text of the one code block that holds these words."""
    (found,) = [block.text for block in blocks(page) if words in block.text]
    return found


def inline(page, *kinds):
    return [child for token in tokens(PAGES[page]) for child in token.children or () if child.type in kinds]


def anchors(path):
    """As GitHub makes them."""
    seen = Counter()
    for opening, heading in zip(tokens(path), tokens(path)[1:], strict=False):
        if opening.type == "heading_open":
            title = "".join(child.content for child in heading.children)
            anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1
