"""Writes a pack, and checks one.

The data is one line of JSON, and the last line is the SHA-256 of all the lines above it. So both checksums
can be worked out with `sha256sum`, by someone who does not trust this program.
"""

import json
import re
from datetime import datetime
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError

_DATA = re.compile(
    rb'^<script type="application/json" id="data" data-sha256="(\w{64})">\n(.*\n)', re.MULTILINE
)
_SEAL = re.compile(rb"<!-- sha256 of the lines above: (\w{64}) -->\n")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


class Checked(NamedTuple):
    sha256: str
    """Of the whole file."""
    faults: list[str]


def render(data: Json) -> bytes:
    line = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c") + "\n"
    checksum = sha256(line.encode()).hexdigest()
    template = _templates().get_template(f"{data['pack']}.html")
    page = template.render(data, data_sha256=checksum, program=version("lineage-assets"))
    script = f'<script type="application/json" id="data" data-sha256="{checksum}">\n{line}</script>\n'
    page = _UNPRINTABLE.sub("\ufffd", page.replace("\r\n", "\n"))
    body = f"{page}\n{script}</body>\n</html>\n".encode()
    return body + f"<!-- sha256 of the lines above: {sha256(body).hexdigest()} -->\n".encode()


def check(content: bytes) -> Checked:
    if b"sha256 of the lines above" not in content and b'id="data" data-sha256' not in content:
        raise LineageError("This is not an evidence pack: it holds no checksum.")
    end = content.rfind(b"\n", 0, -1) + 1
    seal, data = _SEAL.fullmatch(content, end), _DATA.search(content)
    faults = []
    if seal is None:
        faults.append("Its last line is not its checksum: it was cut short, added to, or saved again.")
    elif sha256(content[:end]).hexdigest().encode() != seal[1]:
        faults.append("The page does not match its checksum.")
    if data is None or sha256(data[2]).hexdigest().encode() != data[1]:
        faults.append("The data does not match its checksum.")
    return Checked(sha256(content).hexdigest(), faults)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__package__, "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(when=_when, named=_named, words=lambda text: text.replace("_", " "))
    return templates


def _when(moment: str | None) -> str:
    return f"{datetime.fromisoformat(moment):%Y-%m-%d %H:%M:%S} UTC" if moment else ""


def _named(ref: Json) -> str:
    if ref["column"] and ref["namespace"] == "file":
        return f"{ref['column']} in {ref['dataset']}"
    return ".".join(filter(None, (ref["dataset"], ref["column"], *ref.get("path", ()))))
