"""Checks a source by doing what a scan does first: it lists the units, and parses none."""

import re
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from lineage_assets.connectors.dbt.artifacts import PROJECT_FILE
from lineage_assets.connectors.dbt.options import DbtOptions
from lineage_assets.connectors.openlineage.options import OpenLineageOptions
from lineage_assets.model.catalog import Catalog, MemoryCatalog
from lineage_assets.model.diagnosis import Diagnosis, ok, problem, warning
from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import Plan
from lineage_assets.store import health, scans
from lineage_assets.store.database import Store
from lineage_assets.sync.config import Config, Entry
from lineage_assets.sync.doctor.advice import explained, span
from lineage_assets.sync.doctor.files import unset_variables
from lineage_assets.sync.sources import OpenSource, fingerprint, open_source

_MOST_SHOWN = 10
# For messages that do not end with a fix of their own. The first that matches is taken.
_FIXES = {
    "git is not installed": "Install git 2.31 or newer.",
    "cannot fetch|no revision|not a git repository": "Correct `git` and `revision`, or git's credentials.",
    "authentication|password|permission denied for|role .* does not|not authorized": (
        "Correct the user and password, and grant that user access."
    ),
    "has no topic": "Create the topic or correct `topic`, and let this user read it.",
    "permission denied": "Let this user read it.",
    "connect|reached|answer|timed out|Kafka at": "Start the server, or correct its address at {place}.",
    "does not exist": "Correct `{key}` at {place}.",
    "holds no files": "Correct `path` at {place}, or its `include` and `exclude`.",
    "could not be read|was skipped|not valid": "Mend that file, or leave it out with `exclude`.",
    "": "Mend that, or correct the source at {place}.",
}


def check_source(config: Config, entry: Entry, store: Store | None, scratch: Path) -> Iterator[Diagnosis]:
    if unset := list(unset_variables(entry.name, entry.section)):
        yield from unset
        return
    known = scans.OtherSchemas(store, entry.id) if store else MemoryCatalog()
    try:
        faults, summary = _examined(config, entry, known, scratch)
    except LineageError as error:
        faults, summary = [str(error)], ""
    yield from _problems(entry, faults) if faults else [ok(entry.name, summary)]
    if store and not faults:
        yield from _last_scan(entry, store)


def _examined(config: Config, entry: Entry, known: Catalog, scratch: Path) -> tuple[list[str], str]:
    """Its faults, and what to say if it has none. It does not run dbt, or read a long history or a topic."""
    options, unread = entry.section.read(), ""
    if getattr(options, "history", None) and getattr(options, "url", None):
        entry, unread = _with(entry, history="1m"), " Only the last minute of its history was asked for."
    if isinstance(options, OpenLineageOptions) and options.topic:
        fingerprint(config, _with(entry, path=None, git=None, revision=None))
        entry, unread = _with(entry, brokers=None, topic=None), " Its topic exists, and was not read."
        if not (options.path or options.git):
            return [], unread.strip()
    with open_source(config, entry, scratch) as source:
        path = source.setting.path
        if isinstance(options, DbtOptions) and options.compile and path and (path / PROJECT_FILE).is_file():
            return _without_compiling(), "dbt is installed. It was not run, so the project is not verified."
        plan = source.plan(known)
        faults = [*plan.warnings, *_unreadable(source, plan)]
    return list(dict.fromkeys(faults)), f"It can be read. Units: {len(plan.units):,}.{unread}"


def _with(entry: Entry, **changed: Any) -> Entry:
    return replace(entry, section=replace(entry.section, value={**entry.section.value, **changed}))


def _without_compiling() -> list[str]:
    if shutil.which("dbt") or shutil.which("dbt", path=Path(sys.executable).parent):
        return []
    return ["`compile: true` needs dbt, which is not on the PATH. Install dbt-core and your adapter."]


def _unreadable(source: OpenSource, plan: Plan) -> Iterator[str]:
    for unit in plan.units:
        try:
            if not unit.digest:  # Listing it has already failed, and reading it only says why.
                unit.read(())
        except LineageError as error:
            yield source.entry.section.scrubbed(f"{unit.file or unit.key} could not be read: {error}")


def _problems(entry: Entry, messages: list[str]) -> Iterator[Diagnosis]:
    key = "path" if entry.section.value.get("path") or not entry.section.value.get("url") else "url"
    for message in messages[:_MOST_SHOWN]:
        fix = next(text for sign, text in _FIXES.items() if re.search(sign, message, re.IGNORECASE))
        yield explained(entry.name, message, fix.format(place=entry.place, key=key))
    if len(messages) > _MOST_SHOWN:
        more = f"It has {len(messages) - _MOST_SHOWN:,} more problems."
        yield problem(entry.name, more, f"`lineage scan --source {entry.name} --format json` lists them all.")


def _last_scan(entry: Entry, store: Store) -> Iterator[Diagnosis]:
    with store.read() as connection:
        last = health.last_scans(connection).get(entry.id)
        unread = sorted(one.problem for one in scans.remembered(connection, entry.id).values() if one.problem)
    scan = f"`lineage scan --source {entry.name}`"
    if last is None:
        yield warning(entry.name, "It has not been scanned into this store.", f"Run {scan}.")
    elif last.error:
        message = f"Its last scan failed, {span(time.time() - last.at)} ago: {last.error}"
        yield problem(entry.name, message, f"Run {scan}. If that works, mend the place where scans are run.")
    elif unread:
        more = f" (and {len(unread) - 1:,} more)" if len(unread) > 1 else ""
        yield problem(
            entry.name, f"At its last scan, {unread[0]}{more}", f"Mend or exclude it, then run {scan}."
        )
