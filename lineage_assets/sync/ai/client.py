"""`AiLineage`: how a pipeline says what its models, indexes and answers were made from."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx
from pydantic import TypeAdapter, ValidationError

from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import location_ref
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import digest_of
from lineage_assets.store.database import StoreError, open_store
from lineage_assets.store.location import store_url
from lineage_assets.sync.ai.records import Record
from lineage_assets.sync.ai.writing import write

Document = str | PathLike[str] | Mapping[str, Any]

_WAIT_SECONDS = 5
_PAUSE_SECONDS = 30.0
"""After a failure, records go straight to disk for so long, so that an outage does not slow every call."""
_REFUSED = (400, 413, 422)
_RECORD: TypeAdapter[Record] = TypeAdapter(Record)
_log = logging.getLogger("lineage_assets")


class AiLineage:
    """Records AI provenance in a store, or with an `http(s)://` address on a server.

    No method raises. Each gives True once its record is stored, and otherwise logs a warning. A record that
    could not be delivered waits on disk, and goes with the next one. Threads may share an instance.
    """

    def __init__(self, store: str | PathLike[str] | None = None) -> None:
        self._target = store
        self._resume = 0.0
        self._turn = threading.Lock()

    def declare(
        self,
        name: str,
        kind: str,
        *,
        columns: Iterable[str] = (),
        datasets: Iterable[str] = (),
        documents: Iterable[Document] = (),
        uses: Iterable[str] = (),
        owners: Iterable[str] = (),
        description: str | None = None,
        version: str | None = None,
        asset: str | None = None,
    ) -> bool:
        """An "ml_model", "feature_set", "vector_index" or "agent", and what it is made from.

        `uses` names other such nodes. `asset` is the key of the Dagster asset that it is, if any.
        """
        lists = {"columns": columns, "datasets": datasets, "uses": uses, "owners": owners}
        return self._record(
            lambda: {
                "record": "node",
                "name": name,
                "kind": kind,
                "documents": _documents(documents),
                **{key: _listed(value) for key, value in lists.items()},
                "description": description,
                "version": version,
                "asset": asset,
            }
        )

    def index(self, name: str, chunks: Iterable[Mapping[str, Any]], *, replace: bool = False) -> bool:
        """Chunks that were put into an index: each has an `id`, and `columns` or `documents`.

        Their other keys, such as the text, are ignored. With `replace`, these are now all that it holds.
        """
        return self._record(
            lambda: {"record": "index", "name": name, "chunks": list(map(_chunk, chunks)), "replace": replace}
        )

    def answer(
        self, agent: str, id: object, *, index: str, chunks: Iterable[object], model: str | None = None
    ) -> bool:
        """The chunks that an answer used. Call it once for each index that the answer drew on."""
        return self._record(
            lambda: {
                "record": "answer",
                "agent": agent,
                "id": _id(id),
                "index": index,
                "model": model,
                "chunks": list(map(_id, _listed(chunks))),
            }
        )

    def validated(self, document: str | PathLike[str], *, passed: bool = True, check: str = "review") -> bool:
        """A document was checked just now. Columns need no such call: their data tests count."""
        return self._record(
            lambda: {"record": "validation", "document": _name(document), "passed": passed, "check": check}
        )

    def _record(self, given: Callable[[], object]) -> bool:
        try:
            record = _RECORD.validate_python(given())
            with self._turn:
                return self._deliver(record)
        except ValidationError as error:
            faults = (f"{'.'.join(map(str, one['loc'][1:]))}: {one['msg']}" for one in error.errors()[:3])
            reason = "; ".join(faults)
        except Exception as error:  # The pipeline must go on, whatever is wrong here.
            reason = str(error) if isinstance(error, LineageError) else f"{type(error).__name__}: {error}"
        _log.warning("AI lineage was not recorded: %s", redact(reason))
        return False

    def _deliver(self, record: Record) -> bool:
        target = fspath(self._target or "").strip()
        is_server = target.lower().startswith(("http://", "https://"))
        if not is_server:
            url = store_url(target or None)
            wait = url.query.get("timeout", str(_WAIT_SECONDS))
            target = url.update_query_dict({"timeout": wait}).render_as_string(hide_password=False)
        send, folder = _post if is_server else _store, _waiting_folder(target)
        if time.monotonic() >= self._resume:
            try:
                _send_waiting(folder, lambda one: send(target, one))
                send(target, record)
            except (StoreError, httpx.HTTPError) as error:
                self._resume = time.monotonic() + _PAUSE_SECONDS
                _log.warning("AI lineage waits in %s: %s", folder, redact(str(error)))
            else:
                return True
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        part = folder / f"{time.time_ns():020}-{uuid4().hex}.part"
        part.write_bytes(_RECORD.dump_json(record))
        part.rename(part.with_suffix(".json"))
        return False


def _waiting_folder(target: str) -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state").expanduser()
    return home / "lineage-assets" / "ai" / digest_of(redact(target))[:16]


def _send_waiting(folder: Path, send: Callable[[Record], None]) -> None:
    """Oldest first. Another process may send one too, which is harmless."""
    for file in sorted(folder.glob("*.json")):
        try:
            send(_RECORD.validate_json(file.read_bytes()))
        except FileNotFoundError:
            continue
        except StoreError:
            raise
        except (LineageError, ValidationError) as error:
            _log.warning("AI lineage was refused, and is set aside beside %s: %s", file, redact(str(error)))
            file.rename(file.with_suffix(".refused"))
        file.unlink(missing_ok=True)


def _store(location: str, record: Record) -> None:
    with open_store(location, create=True) as store:
        write(store, [record])


def _post(address: str, record: Record) -> None:
    token = os.environ.get("LINEAGE_WRITE_TOKEN", "").partition(",")[0].strip()
    reply = httpx.post(
        f"{address.rstrip('/')}/api/v1/ai/records",
        json={"records": [_RECORD.dump_python(record, mode="json")]},
        headers={"Authorization": f"Bearer {token}"} if token else {},
        timeout=_WAIT_SECONDS,
    )
    if reply.status_code in _REFUSED:
        raise LineageError(f"the server refused it: {reply.text[:500]}")
    reply.raise_for_status()


def _chunk(given: Mapping[str, Any]) -> dict[str, object]:
    return {
        "id": _id(given.get("id")),
        "columns": _listed(given.get("columns") or ()),
        "documents": _documents(given.get("documents") or ()),
    }


def _id(given: object) -> str | None:
    return None if given is None else str(given)


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | PathLike | Mapping) else list(given)


def _documents(given: Iterable[Document]) -> list[dict[str, object]]:
    found = [dict(one) if isinstance(one, Mapping) else {"name": one} for one in _listed(given)]
    names = [_name(one.get("name") or "") for one in found]
    return [
        {"modified": _modified(name), **one, "name": name} for one, name in zip(found, names, strict=True)
    ]


def _name(document: str | PathLike[str]) -> str:
    """Without credentials, before it can reach a file or a server."""
    ref = location_ref(document if isinstance(document, str) else Path(document).as_posix())
    return ref.name if ref.namespace == "file" else f"{ref.namespace}/{ref.name}"


def _modified(name: str) -> datetime | None:
    try:
        return datetime.fromtimestamp(Path(name).stat().st_mtime, UTC)
    except (OSError, ValueError):
        return None
