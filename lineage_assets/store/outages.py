"""Tells a database in trouble from data that it refuses, and says what the trouble is."""

from collections.abc import Iterator

from sqlalchemy.exc import DBAPIError

from lineage_assets.model.secrets import redact

# PostgreSQL's codes.
_DISK_FULL, _LOCKED, _TOO_LARGE = "53100", "55P03", "54"


def is_outage(error: BaseException) -> bool:
    """Whether a database or the memory gave out, so that the same work may succeed later."""
    return any(isinstance(each, MemoryError) or _is_trouble(each) for each in _causes(error))


def is_locked(error: BaseException) -> bool:
    return _has_code(error, "SQLITE_BUSY", "SQLITE_LOCKED", _LOCKED)


def explanation(error: BaseException, location: str, wait: float) -> str:
    reason = redact(str(_driver_error(error)).strip().partition("\n")[0])
    if is_locked(error):
        return (
            f"the store {location} is locked: another process held it for more than "
            f"{wait:g} seconds. Nothing was changed; try again when that process has finished"
        )
    if _has_code(error, "SQLITE_NOTADB", "SQLITE_CORRUPT"):
        return (
            f"the store {location} is corrupt, or is not a lineage store ({reason}). It was left "
            "untouched; restore a backup, or give another file with --store"
        )
    advice = "Free some space and try again; what it held is intact"
    if _has_code(error, "SQLITE_FULL", _DISK_FULL):
        return f"the store {location} cannot be written: its disk is full. {advice}"
    if _has_code(error, "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_SHMOPEN"):
        return f"the store {location} cannot be written ({reason}): its disk or quota may be full. {advice}"
    return f"the store {location} cannot be used: {reason}"


def _is_trouble(error: BaseException) -> bool:
    """Drivers share no base class, only the names that PEP 249 gives. COPY raises their own errors."""
    names = {kind.__name__ for kind in type(error).__mro__}
    refused = names & {"DataError", "IntegrityError"} or _has_code(error, _TOO_LARGE)
    return bool(names & {"DatabaseError", "InterfaceError"}) and not refused


def _has_code(error: BaseException, *prefixes: str) -> bool:
    """A rollback that fails in its turn hides the first error, so all are looked at."""
    names = ("sqlite_errorname", "sqlstate")
    codes = (getattr(_driver_error(each), name, None) for each in _causes(error) for name in names)
    return any(isinstance(code, str) and code.startswith(prefixes) for code in codes)


def _driver_error(error: BaseException) -> BaseException:
    return error.orig if isinstance(error, DBAPIError) and error.orig else error


def _causes(first: BaseException) -> Iterator[BaseException]:
    seen = set()
    pending: list[BaseException | None] = [first]
    while pending:
        if (error := pending.pop()) is not None and id(error) not in seen:
            seen.add(id(error))
            yield error
            pending += (error.__context__, error.__cause__)
