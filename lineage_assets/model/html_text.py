"""What a reader sees of an HTML page, or of a page in Confluence's storage format."""

import re
from html import unescape

_HIDDEN = frozenset(("template", "noscript", "svg", "ac:parameter"))
_CODE = frozenset(("code", "tt", "kbd", "samp"))
_FENCED = frozenset(("pre", "ac:plain-text-body"))
_BLOCKS = frozenset(
    "address article aside blockquote br caption dd details div dl dt figcaption footer h1 h2 h3 h4 h5 h6 "
    "header hr li main nav ol p section summary table tr ul".split()
)
# Confluence and Word wrap the text of each cell in these, and a row must stay one line.
_IN_CELLS = frozenset(("p", "div", "br", "ul", "ol", "li"))
# html.parser takes quadratic time over unclosed tags. Here, as in a browser, one runs to the end of the file.
_MARKUP = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|<[!?][^>]*+>?"
    r"|<(?P<raw>script|style)(?:\s[^>]*+)?(?<!/)(?:>.*?(?:</(?P=raw)\s*+>|\Z)|\Z)"
    r"""|<(?P<closing>/?)(?P<tag>[a-z][\w:-]*+)(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+>?""",
    re.DOTALL | re.IGNORECASE,
)
_SPACE = re.compile(r"\s+")
_LONG_NUMBER = re.compile(r"&#\d{20,};?")
_INVISIBLE = str.maketrans("", "", "\u00ad\u200b\ufeff")


def html_text(html: str) -> tuple[str, str, dict[int, int]]:
    """The text, the title, and the line of the file on which the text from each offset on lies."""
    page, end = _Page(), 0
    for markup in _MARKUP.finditer(html):
        page.read(html[end : markup.start()], escaped=True)
        tag, end = (markup["tag"] or "").lower(), markup.end()
        if tag and not markup["closing"]:
            page.open(tag)
        if tag and (markup["closing"] or markup[0].endswith("/>")):
            page.close(tag)
        page.read(markup["data"] or "")
        page.line += 0 if markup["data"] else markup[0].count("\n")
    page.read(html[end:], escaped=True)
    return "".join(page.pieces), " ".join("".join(page.title or page.heading).split()), page.lines


class _Page:
    def __init__(self) -> None:
        self.line = 1
        """Of the file, at the point that has been read."""
        self.pieces: list[str] = []
        self.lines: dict[int, int] = {}
        self.title: list[str] = []
        self.heading: list[str] = []
        self._length = self._hidden = self._fenced = self._line = 0
        self._naming: list[str] | None = None
        self._in_row = False

    def open(self, tag: str) -> None:
        if tag == "title" and not self._hidden:
            self._naming = self.title
        elif tag == "h1" and not self.heading:
            self._naming = self.heading
        elif tag in ("td", "th"):
            if self._in_row or self._last() != "\n":
                self._put("| " if self._last().isspace() else " | ")
            self._in_row = True
        self._edge(tag, 1)

    def close(self, tag: str) -> None:
        if tag in ("title", "h1"):
            self._naming = None
        self._edge(tag, -1)

    def _edge(self, tag: str, step: int) -> None:
        if tag in _HIDDEN:
            self._hidden = max(0, self._hidden + step)
        elif tag in _FENCED:
            self._fenced = max(0, self._fenced + step)
            self._put("```\n" if self._last() == "\n" else "\n```\n")
        elif tag in _CODE and not self._fenced:
            self._put("`")
        elif tag in _IN_CELLS and self._in_row and not self._fenced:
            self._put("" if self._last().isspace() else " ")
        elif tag in _BLOCKS:
            self._in_row = False
            self._put("" if self._last() == "\n" else "\n")

    def read(self, data: str, escaped: bool = False) -> None:
        for is_new_line, raw in enumerate(data.split("\n") if data else ()):
            piece = (unescape(_LONG_NUMBER.sub("\ufffd", raw)) if escaped else raw).translate(_INVISIBLE)
            if is_new_line:
                self._words("\n")
                self.line += 1
            self._words(piece)

    def _words(self, text: str) -> None:
        if self._naming is not None:
            self._naming.append(text)
        if not self._fenced:
            text = _SPACE.sub(" ", text)
            text = text.lstrip() if self._last().isspace() else text
        if self._naming is not self.title:
            self._put(text)

    def _last(self) -> str:
        return self.pieces[-1][-1] if self.pieces else "\n"

    def _put(self, text: str) -> None:
        if text and not self._hidden:
            if self.line != self._line:
                self.lines[self._length] = self._line = self.line
            self.pieces.append(text)
            self._length += len(text)
