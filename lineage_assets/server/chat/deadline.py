"""Work on an upload in a process of its own, since a thread could not be stopped when its time is up."""

import multiprocessing
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import TypeVar, cast

from lineage_assets.model.catalog import Catalog, Table
from lineage_assets.model.errors import LineageError
from lineage_assets.server.chat.archives import TooLargeError

T = TypeVar("T")

MAX_SECONDS = 120

_AT_ONCE = threading.BoundedSemaphore(2)


def within_deadline(work: Callable[[Catalog], T], catalog: Catalog) -> T:
    """`work` and its result are pickled. The catalog stays here, and is asked through a pipe."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_work, args=(work, theirs), daemon=True)
    if not _AT_ONCE.acquire(timeout=MAX_SECONDS):
        raise LineageError("Other large uploads are being read. Send this one again in a few minutes.")
    try:
        process.start()
        theirs.close()
        return cast(T, _result(ours, catalog))
    except (EOFError, ConnectionError):
        raise LineageError("Reading the upload stopped, perhaps for lack of memory.") from None
    finally:
        if process.pid is not None:
            process.kill()
            process.join()
        ours.close()
        _AT_ONCE.release()


def _result(pipe: Connection, catalog: Catalog) -> object:
    end = time.monotonic() + MAX_SECONDS
    while (left := end - time.monotonic()) > 0 and pipe.poll(left):
        is_done, message = pipe.recv()
        if is_done:
            return message
        pipe.send(list(catalog.tables_named(message)))
    advice = "Send it in parts, or use `lineage scan`."
    raise TooLargeError(f"An upload may take at most {MAX_SECONDS} seconds to read. {advice}")


def _work(work: Callable[[Catalog], object], pipe: Connection) -> None:
    pipe.send((True, work(_Asking(pipe))))


@dataclass(frozen=True, slots=True)
class _Asking:
    pipe: Connection

    def tables_named(self, name: str) -> Sequence[Table]:
        self.pipe.send((False, name))
        return cast(Sequence[Table], self.pipe.recv())
