"""Runs, test results and freshness, from run_results.json, sources.json and dbt's JSON logs."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from lineage_assets.connectors.dbt.artifacts import Json
from lineage_assets.connectors.dbt.manifest import BUILT, Manifest, kind_of
from lineage_assets.model.dataset import CheckResult, Outcome, Run
from lineage_assets.model.moments import zoned
from lineage_assets.model.names import DatasetRef, dbt_ref
from lineage_assets.model.secrets import redact

_OUTCOMES = {
    **dict.fromkeys(("success", "pass"), Outcome.SUCCESS),
    **dict.fromkeys(("error", "fail", "runtime error", "partial success"), Outcome.FAILURE),
    **dict.fromkeys(("skipped", "no-op", "reused"), Outcome.SKIPPED),
    "warn": Outcome.WARNING,
}
# These report success for every model, and build none.
_NOT_BUILDS = ("compile", "generate", "show", "list", "ls", "parse", "run-operation")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True, slots=True)
class Result:
    invocation: str
    node: str
    outcome: Outcome
    at: datetime
    message: str | None = None
    loaded_at: datetime | None = None
    """For a freshness check, the time of the source's newest row."""
    tested: str | None = None


def artifact_results(artifact: Json) -> Iterator[Result]:
    """Reads run_results.json or sources.json."""
    metadata = artifact.get("metadata") or {}
    if (artifact.get("args") or {}).get("which") in _NOT_BUILDS:
        return
    for item in artifact.get("results") or ():
        times = [step.get("completed_at") for step in item.get("timing") or ()]
        at = _time(item.get("snapshotted_at") or next(filter(None, reversed(times)), None))
        at = at or _time(metadata.get("generated_at"))
        outcome = _OUTCOMES.get(str(item.get("status")).lower())
        if outcome and at and item.get("unique_id"):
            invocation = str(metadata.get("invocation_id") or metadata.get("generated_at"))
            message = _message(item.get("message") or item.get("error"))
            yield Result(
                invocation, item["unique_id"], outcome, at, message, _time(item.get("max_loaded_at"))
            )


def log_results(text: str) -> list[Result]:
    """Reads a log written with `--log-format json`. Lines of any other form are passed over."""
    found: dict[tuple[str, str], Result] = {}
    details: dict[tuple[str, str], object] = {}
    for event in _events(text):
        # dbt 1.4 moved these fields under `info`, and 1.1 moved the node under `data`.
        info, data = event.get("info") or event, event.get("data") or {}
        node = data.get("node_info") or event.get("node_info") or {}
        key = (str(info.get("invocation_id")), node.get("unique_id", ""))
        if message := (data.get("run_result") or {}).get("message"):
            details[key] = message
        outcome, at = _OUTCOMES.get(str(node.get("node_status")).lower()), _time(info.get("ts"))
        if "Freshness" in str(info.get("name")):
            outcome = _OUTCOMES.get(str(data.get("status")).lower(), outcome)
        # `dbt compile` finishes its nodes too, but says so only at the debug level.
        if outcome and at and key[1] and info.get("level") != "debug":
            if key not in found:
                found[key] = Result(
                    *key, outcome, at, _message(info.get("msg")), tested=data.get("attached_node")
                )
            elif info.get("name") == "RunResultError":
                details.setdefault(key, info.get("msg"))
    return [
        replace(result, message=_message(details.get(key)) or result.message) for key, result in found.items()
    ]


def to_events(results: Iterable[Result], manifest: Manifest) -> tuple[list[Run], list[CheckResult]]:
    """Of two reports of one result, the later in `results` is kept."""
    runs, checks = [], []
    for result in {(result.invocation, result.node): result for result in results}.values():
        kind, known = kind_of(result.node), result.node in manifest.nodes
        message = None if result.outcome is Outcome.SUCCESS else result.message
        if (manifest.nodes and not known) or (known and kind in BUILT and manifest.is_ephemeral(result.node)):
            continue
        ref = manifest.ref(result.node) if known else dbt_ref(result.node)
        if kind in BUILT:
            runs.append(Run(result.invocation, ref, result.node, result.outcome, result.at, message))
        elif kind == "source":
            checks.append(CheckResult("freshness", ref, result.outcome, result.at, message=_age(result)))
            if result.loaded_at and result.loaded_at.year > 1:  # dbt gives an empty table the year 1.
                runs.append(Run(result.loaded_at.isoformat(), ref, None, Outcome.SUCCESS, result.loaded_at))
        elif kind in ("test", "unit_test") and result.outcome is not Outcome.SKIPPED:
            node = manifest.nodes.get(result.node, {})
            name = node.get("name") or result.node.split(".")[2]
            checks += [
                CheckResult(name, tested, result.outcome, result.at, node.get("column_name"), message)
                for tested in _tested(result, manifest)
            ]
    return runs, checks


def _tested(result: Result, manifest: Manifest) -> list[DatasetRef]:
    """A test of an ephemeral model counts for the models that it is inlined in."""
    if result.node not in manifest.nodes:
        return [dbt_ref(result.tested)] if result.tested else []
    found = []
    for key in manifest.tested(result.node):
        inlined = manifest.is_ephemeral(key)
        tables = filter(manifest.has_table, manifest.nodes)
        found += [child for child in tables if key in manifest.ancestry(child)] if inlined else [key]
    return list(dict.fromkeys(map(manifest.ref, found)))


def _events(text: str) -> Iterator[Json]:
    for line in text.split("\n"):
        if '"node_info"' in line:
            try:
                event = json.loads(line[line.find("{") :])
            except (ValueError, RecursionError):  # A line that dbt was still writing.
                continue
            if isinstance(event, dict):
                yield event


def _age(result: Result) -> str | None:
    if result.outcome is Outcome.SUCCESS:
        return None
    return f"Its newest row is from {result.loaded_at.isoformat()}." if result.loaded_at else result.message


def _message(text: object) -> str | None:
    return redact(_COLOUR.sub("", text)).strip() or None if isinstance(text, str) else None


def _time(text: object) -> datetime | None:
    try:
        return zoned(datetime.fromisoformat(str(text)))
    except ValueError:
        return None
