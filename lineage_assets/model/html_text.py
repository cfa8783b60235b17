"""What a reader sees of an HTML page, or of a page in Confluence's storage format."""

import re
from html import escape
from html.parser import HTMLParser

_HIDDEN = frozenset(("script", "style", "template", "noscript", "svg", "ac:parameter"))
_CODE = frozenset(("code", "tt", "kbd", "samp"))
_FENCED = frozenset(("pre", "ac:plain-text-body"))
_BLOCKS = frozenset(
    "address article aside blockquote br caption dd details div dl dt figcaption footer h1 h2 h3 h4 h5 h6 "
    "header hr li main nav ol p section summary table tr ul".split()
)
_SPACE = re.compile(r"[^\S\n]+")
_INVISIBLE = str.maketrans("", "", "\u00ad\u200b\ufeff")


def html_text(html: str) -> tuple[str, str, dict[int, int]]:
    """The text, the title, and the line of the file on which the text from each offset on lies."""
    page = _Page()
    first, *rest = html.split("<![CDATA[")
    opened = (piece.partition("]]>") for piece in rest)
    try:
        page.feed(first + "".join(escape(inside) + after for inside, _, after in opened))
        page.close()
    except AssertionError as error:
        raise ValueError(f"its markup is damaged at line {page.getpos()[0]}: {str(error)[:100]}") from None
    return "".join(page.pieces), " ".join("".join(page.title or page.heading).split()), page.lines


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.lines: dict[int, int] = {}
        self.title: list[str] = []
        self.heading: list[str] = []
        self._length = self._hidden = self._fenced = self._line = 0
        self._naming: list[str] | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "title" and not self._hidden:
            self._naming = self.title
        elif tag == "h1" and not self.heading:
            self._naming = self.heading
        elif tag in ("td", "th") and self._last() != "\n":
            self._put("| " if self._last() == " " else " | ")
        self._edge(tag, 1)

    def handle_endtag(self, tag: str) -> None:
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
        elif tag in _BLOCKS and self._last() != "\n":
            self._put("\n")

    def handle_data(self, data: str) -> None:
        if self._naming is not None:
            self._naming.append(data)
            if self._naming is self.title:
                return
        for below, piece in enumerate(data.translate(_INVISIBLE).split("\n")):
            if self._fenced:
                self._put("\n" * bool(below), below - 1)
            else:
                piece = _SPACE.sub(" ", " " * bool(below) + piece)
                piece = piece.lstrip() if self._last().isspace() else piece
            self._put(piece, below)

    def _last(self) -> str:
        return self.pieces[-1][-1] if self.pieces else "\n"

    def _put(self, text: str, below: int = 0) -> None:
        if text and not self._hidden:
            if (line := self.getpos()[0] + below) != self._line:
                self.lines[self._length] = self._line = line
            self.pieces.append(text)
            self._length += len(text)
