"""A limit, and the means to make input of any size."""

import io
import zipfile
import zlib
from collections.abc import Callable
from typing import NamedTuple

MB = 2**20


class Limit(NamedTuple):
    name: str
    kind: str | None
    """The kind of source that reads it. None for the server."""
    make: Callable
    """Gives the files of that size by name, each whole or in pieces; or sends the server a request of it."""
    under: int | None
    past: int | None
    """Either is None where another row tries that side."""
    says: str
    """A pattern for its refusal."""
    late: bool = False
    """It shows only while the input is read, so refusing may cost as much as reading."""


def each(template, count, between=""):
    """The template for each number, which replaces `#`."""
    return between.join(template.replace("#", str(n)) for n in range(count))


def filled(template, size, between=""):
    """As many of the template as fit, each with a number of its own."""
    count = size // (len(template.replace("#", "0" * 7)) + len(between))
    return between.join(template.replace("#", f"{n:07}") for n in range(count))


def padded(start, size, padding=" ", end=""):
    """In pieces, so that a gigabyte is never held."""
    yield start
    left, block = size - len(start) - len(end), padding * (MB // len(padding))
    yield from [block] * (left // len(block))
    yield padding * (left % len(block) // len(padding)) + end


def gzipped(pieces):
    packer = zlib.compressobj(1, wbits=31)
    return b"".join([*(packer.compress(piece.encode()) for piece in pieces), packer.flush()])


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            with archive.open(name, "w") as member:
                for piece in [content] if isinstance(content, str) else content:
                    member.write(piece.encode())
    return packed.getvalue()


def aliases(levels):
    """A few lines of YAML that stand for ten to the power of `levels` values."""
    lines = (f"x-{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(levels))
    return "x-0: &a0 x\n" + "".join(lines)


def merges(levels):
    """The same with `<<`, which a loader expands itself."""
    lines = (f"x-{n + 1}: &a{n + 1} {{<<: [{', '.join([f'*a{n}'] * 10)}]}}\n" for n in range(levels))
    return "x-0: &a0 {k: v}\n" + "".join(lines)
