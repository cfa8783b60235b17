"""Writes uploaded files into a folder, unpacked and within limits. Nothing but plain files is ever made."""

import gzip
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, cast

from lineage_assets.model.errors import LineageError
from lineage_assets.sync.listing import is_clutter

MAX_UPLOAD = 50 * 2**20
MAX_UNPACKED = 200 * 2**20
MAX_FILES = 5000
MAX_DEPTH = 20

_CHUNK = 2**20
_ZIP, _GZIP = (b"PK\x03\x04", b"PK\x05\x06"), b"\x1f\x8b"
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, EOFError, zlib.error, OSError, ValueError)


class TooLargeError(LineageError):
    pass


class Unpacked:
    """`files` has each path under `folder`, `size` their bytes, and `refused` why the rest were left out."""

    def __init__(self, folder: Path, given: Iterable[tuple[str, IO[bytes]]]) -> None:
        self.folder = folder
        self.files: list[str] = []
        self.refused: dict[str, str] = {}
        self._entries = self.size = 0
        sent = 0
        for name, stream in given:
            sent += stream.seek(0, 2)
            if sent > MAX_UPLOAD:
                raise TooLargeError(f"An upload has at most {MAX_UPLOAD // 2**20} MB. Send it in parts.")
            stream.seek(0)
            self._add(name, stream, may_be_archive=True)

    def _add(self, name: str, stream: IO[bytes], may_be_archive: bool = False) -> None:
        self._count()
        try:
            self._take(_safe(name), stream, may_be_archive)
        except _RefusedError as error:
            self.refused[name] = str(error)
        except (*_DAMAGE, RecursionError):
            self.refused[name] = "it is damaged or cut short"

    def _take(self, name: str, stream: IO[bytes], may_be_archive: bool) -> None:
        if any(map(is_clutter, name.split("/"))):
            if may_be_archive:
                raise _RefusedError("hidden files and installed packages are not read")
            return
        head = _head(stream)
        if head.startswith(_GZIP):
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=stream))
            name = re.sub(r"(?<=[^/])\.t?gz$", "", name, flags=re.IGNORECASE)
            head = _head(stream)
        is_workbook = name.lower().endswith((".xlsx", ".xlsm"))
        is_zip, is_tar = head.startswith(_ZIP) and not is_workbook, head[257:262] == b"ustar"
        if head.startswith(_GZIP) or ((is_zip or is_tar) and not may_be_archive):
            raise _RefusedError("an archive inside an archive is not opened")
        if is_zip or is_tar:
            (self._unzip if is_zip else self._untar)(name, stream)
            return
        file = self._write(name, stream)
        if is_workbook and head.startswith(_ZIP):
            with zipfile.ZipFile(file) as workbook:
                self._spend(sum(entry.file_size for entry in workbook.infolist()))
        self.files.append(name)

    def _unzip(self, name: str, stream: IO[bytes]) -> None:
        if isinstance(stream, gzip.GzipFile):
            raise _RefusedError("an archive inside an archive is not opened")
        with zipfile.ZipFile(stream) as archive:
            for entry in archive.infolist():
                inner = f"{name}/{entry.filename}"
                if entry.is_dir():
                    self._count()
                elif reason := _unreadable(entry):
                    self._count()
                    self.refused[inner] = reason
                else:
                    with archive.open(entry) as member:
                        self._add(inner, member)

    def _untar(self, name: str, stream: IO[bytes]) -> None:
        """Its own bytes are counted as they are written out, since headers and holes can balloon too."""
        spool = self.folder.parent / "archive.tar"
        self._copy(stream, spool)
        self.size -= spool.stat().st_size
        with tarfile.open(spool, "r:") as archive:
            for entry in archive:
                member = archive.extractfile(entry) if entry.isreg() else None
                if member is not None:
                    self._add(f"{name}/{entry.name}", member)
                    continue
                self._count()
                if not entry.isdir():
                    self.refused[f"{name}/{entry.name}"] = "links and devices are not read"

    def _write(self, name: str, stream: IO[bytes]) -> Path:
        file = self.folder / name
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(exist_ok=False)
        except OSError:
            raise _RefusedError("another file has the same name") from None
        try:
            self._copy(stream, file)
        except BaseException:
            file.unlink()
            raise
        return file

    def _copy(self, stream: IO[bytes], file: Path) -> None:
        with file.open("wb") as out:
            while chunk := stream.read(_CHUNK):
                self._spend(len(chunk))
                out.write(chunk)

    def _spend(self, size: int) -> None:
        self.size += size
        if self.size > MAX_UNPACKED:
            raise TooLargeError(f"An upload may unpack to at most {MAX_UNPACKED // 2**20} MB.")

    def _count(self) -> None:
        self._entries += 1
        if self._entries > MAX_FILES:
            raise TooLargeError(f"An upload has at most {MAX_FILES:,} files and folders, in archives too.")


class _RefusedError(Exception):
    pass


def _safe(name: str) -> str:
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if not parts or any(part.strip() == ".." or ":" in part for part in parts):
        raise _RefusedError("its name leads outside the upload")
    if not name.isprintable() or len(parts) > MAX_DEPTH or max(len(part.encode()) for part in parts) > 200:
        raise _RefusedError("its name is too long, too deep or not text")
    return "/".join(parts)


def _head(stream: IO[bytes]) -> bytes:
    head = stream.read(512)
    stream.seek(0)
    return head


def _unreadable(entry: zipfile.ZipInfo) -> str | None:
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG):
        return "links and devices are not read"
    if entry.flag_bits & 0x61:
        return "it is encrypted"
    # Python unpacks the other methods with no bound on the memory that one read takes.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "only the usual zip compression, deflate, is read"
    return None
