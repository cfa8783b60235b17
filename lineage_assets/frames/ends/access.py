"""Every library's reads and writes, from the values that code gives for a path or a table."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.ends.connections import database_of, makers, text_of
from lineage_assets.frames.ends.names import Database, api_ref, file_ref
from lineage_assets.frames.ends.records import Cell, Record, Records, rows_in
from lineage_assets.frames.ends.statements import run_sql
from lineage_assets.frames.python.values import Made, Outside, Value, as_text, listed, options_of
from lineage_assets.model.names import DatasetRef
from lineage_assets.sql.flow.relation import Output, Relation

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

__all__ = ["Records", "database_of", "rows_in", "run_sql", "text_of"]

_HOLDS = "contents"
"""A buffer keeps what was written as this argument of its call, so that the data goes where it goes."""
_BUFFERS = ("BytesIO", "StringIO", "NamedTemporaryFile", "TemporaryFile", "SpooledTemporaryFile")
_WRAPS = (
    "open",
    "urlopen",
    "TextIOWrapper",
    "GzipFile",
    "ExcelFile",
    "ExcelWriter",
    "UPath",
    "S3Path",
    *_BUFFERS,
)
_HTTP = ("requests", "httpx", "aiohttp")
_METHODS = ("get", "post", "put", "patch", "delete")


def dataset_at(value: Value) -> DatasetRef | None:
    """What a path, an open file, an object of a store or an HTTP response stands for."""
    if isinstance(value, DatasetRef):
        return value
    if (text := text_of(value)) is not None:
        if text.startswith(("http://", "https://")):
            return api_ref(text)
        return file_ref(text if "://" in text or not text else posixpath.normpath(text))
    for made in makers(value):
        if request := request_of(made):
            return api_ref(*request)
        if location := object_of(made):
            return file_ref(location)
        if made.callee.last in _WRAPS and (
            inner := made.get(0, "file", "path", "filename", "fileobj", "url")
        ):
            return dataset_at(inner)
    return None


def request_of(made: Made) -> tuple[str | None, str] | None:
    """The URL and the method of an HTTP call."""
    method = made.callee.last
    owners = [owner for owner in makers(made.callee) if not owner.callee.last.endswith(("Session", "Client"))]
    if made.callee.name.partition(".")[0] not in _HTTP or owners or ".headers." in made.callee.name:
        return None
    if method in ("request", "stream"):
        method, url = text_of(made.get(0, "method")) or "GET", text_of(made.get(1, "url"))
    elif method in _METHODS:
        url = text_of(made.get(0, "url"))
    else:
        return None
    base = made.callee.owner and text_of(made.callee.owner.get(None, "base_url"))
    return f"{base.rstrip('/')}/{url.lstrip('/')}" if base and url and "://" not in url else url, method


def object_of(made: Made) -> str | None:
    """The location that a call of boto3 or of Google's storage client names."""
    last, owner = made.callee.last, made.callee.owner
    in_bucket = owner is not None and owner.callee.last in ("Bucket", "bucket", "get_bucket")
    bucket, key = (owner.get(0, "name", "bucket_name") if owner and in_bucket else None), None
    if last in ("get_object", "put_object"):
        bucket, key = bucket or made.get(None, "Bucket"), made.get(None, "Key")
    elif last in ("Object", "blob", "get_blob", "download_file", "download_fileobj"):
        bucket, key = bucket or made.get(0, "Bucket", "bucket_name"), made.get(1 - in_bucket, "Key", "key")
    elif last in ("upload_file", "upload_fileobj"):
        bucket, key = bucket or made.get(1, "Bucket"), made.get(2 - in_bucket, "Key")
    if bucket is None or key is None:
        return None
    return text_of(f"{'gs' if 'blob' in last else 's3'}://{as_text(bucket)}/{as_text(key)}")


def buffer_of(value: Value) -> Made | None:
    return next((made for made in makers(value) if made.callee.last in _BUFFERS), None)


def read_files(run: "Run", value: Value, columns: Sequence[str] | None = None) -> Relation:
    """`value` may be a list of them. `columns` are all that each has, where the code says so."""
    parts = [_read(run, one, columns) for option in options_of(value) for one in _each(option)]
    return relations.union(run.tracer, parts)


def _each(value: Value) -> list[Value]:
    return [value] if isinstance(value, DatasetRef) else listed(value) or [None]


def _read(run: "Run", value: Value, columns: Sequence[str] | None) -> Relation:
    buffer = buffer_of(value)
    held = buffer.get(None, _HOLDS) or buffer.get(0) if buffer else value
    if isinstance(held, Records | Record | Cell):
        return rows_in(run, held) or run.relation_of(held)
    ref = dataset_at(value)
    if ref is None and not isinstance(value, Made | Outside) and run.data_in(value):
        return run.relation_of(value)
    return run.ledger.read(ref, run.tracer.spot().line, columns)


def write_file(run: "Run", value: Value, relation: Relation, creates: bool = True) -> None:
    if buffer := buffer_of(value):
        before = buffer.get(None, _HOLDS)
        parts = [before.relation, relation] if before else [relation]
        buffer.kwargs[_HOLDS] = Records(run, relations.union(run.tracer, parts))
        return
    for option in options_of(value):
        appends = any(str(made.get(1, "mode")).startswith("a") for made in makers(option))
        write(run, dataset_at(option), relation, creates and not appends)


def write(run: "Run", ref: DatasetRef | None, relation: Relation, creates: bool = True) -> None:
    named = [replace(e, name=str(e.name)) if isinstance(e, Output) else e for e in relation.entries]
    run.ledger.write(ref, relation.with_entries(named), run.tracer.spot().line, creates)


def read_table(run: "Run", name: Value, database: Database, schema: Value = None) -> Relation:
    line = run.tracer.spot().line
    parts = [run.ledger.read(ref, line) for ref in _tables(run, name, database, schema)]
    return relations.union(run.tracer, parts)


def write_table(
    run: "Run",
    name: Value,
    database: Database,
    relation: Relation,
    creates: bool = True,
    schema: Value = None,
) -> None:
    for ref in _tables(run, name, database, schema):
        write(run, ref, relation, creates)


def _tables(run: "Run", name: Value, database: Database, schema: Value) -> list[DatasetRef | None]:
    """One for each name that it may be."""
    prefixes = ["" if one is None else f"{as_text(one)}." for one in options_of(schema)]
    names = [text_of(prefix + as_text(one)) for prefix in prefixes for one in options_of(name)]
    return [run.ledger.table(one, database) for one in names]


def records(run: "Run", relation: Relation) -> Records:
    return Records(run, relation)
