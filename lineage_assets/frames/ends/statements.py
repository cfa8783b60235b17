"""Hands SQL to the SQL engine, with the frames that it names and the data that is bound into it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from lineage_assets.frames import relations
from lineage_assets.frames.ends.connections import text_of
from lineage_assets.frames.ends.names import Database
from lineage_assets.frames.ends.records import Record, Records, by_record
from lineage_assets.frames.pandas.each import Each
from lineage_assets.frames.pandas.table import Row
from lineage_assets.frames.python.values import (
    HOLE,
    SEQUENCES,
    Made,
    Outside,
    Text,
    Unknown,
    Value,
    has_hole,
    options_of,
)
from lineage_assets.frames.values import Data, Frame, Scalar
from lineage_assets.sql.flow.relation import Output, Relation

if TYPE_CHECKING:
    from lineage_assets.frames.run import Run

_BOUND = "python_values"
_SLOT = re.compile(
    rf"--[^\n]*|/\*.*?\*/|(?P<text>'(?:[^']|'')*+'|{HOLE.pattern})"
    r"|%\((?P<name>\w+)\)s|(?<![:\w]):(?P<colon>\w+)|\$(?P<dollar>\w+)(?![\w$])|(?P<next>%s|\?)",
    re.DOTALL,
)
_AFTER_FROM = re.compile(r"\b(?:from|join)\s+\"?(\w+)\b(?![.(])", re.IGNORECASE)


def run_sql(
    run: "Run",
    text: Value,
    database: Database,
    views: Mapping[str, Relation] | None = None,
    parameters: Value = None,
) -> Relation:
    """The rows of the last query; no columns if there is none. Of several possible texts, each is run."""
    found = [_run(run, option, database, dict(views or {}), parameters) for option in options_of(text)]
    return relations.union(run.tracer, found, "either")


def _run(
    run: "Run", text: Value, database: Database, views: dict[str, Relation], parameters: Value
) -> Relation:
    ledger, line = run.ledger, run.tracer.spot().line
    start = text.place.line if isinstance(text, Text) and text.place.file == run.tracer.file else None
    bound = None
    if isinstance(text, str) and (parameters is not None or has_hole(text)):
        text, bound = _bind(run, text, parameters)
    written = len(ledger.writes)
    result = ledger.sql(text_of(text), database, line, views | {_BOUND: bound} if bound else views, start)
    for number, write in enumerate(ledger.writes[written:] if bound else (), written):
        if re.search(r"\bvalues\b|\bset\b", text, re.IGNORECASE):
            ledger.writes[number] = replace(write, relation=by_record(run, write.relation))
    if result is None:
        return Relation([])
    return result.with_entries(
        [replace(e, name=e.stored) if isinstance(e, Output) and e.stored else e for e in result.entries]
    )


def _bind(run: "Run", text: str, parameters: Value) -> tuple[str, Relation | None]:
    """A placeholder, or a piece of an f-string, that holds data becomes a subquery of that data."""
    outputs: list[Output] = []
    positions = count()

    def fill(slot: re.Match[str]) -> str:
        key = next(positions) if slot["next"] else slot["name"] or slot["colon"] or slot["dollar"]
        if slot["text"]:
            value = slot["text"] if has_hole(slot["text"]) else None
        else:
            value = None if key is None else _parameter(run, parameters, key)
        trace = run.trace_of(value)
        if not (run.data_in(value) or any(node.gap for _, node in trace.inputs)):
            return slot[0]
        outputs.append(Output(f"value_{len(outputs)}", trace))
        return f"(SELECT {outputs[-1].name} FROM {_BOUND})"

    filled = _SLOT.sub(fill, text)
    return (filled, Relation(outputs)) if outputs else (text, None)


def _parameter(run: "Run", given: Value, key: int | str) -> Value:
    key = int(key) - 1 if isinstance(key, str) and key.isdigit() else key
    if isinstance(given, Records | Record):
        return (Record(given) if isinstance(given, Records) else given).item(key)
    if isinstance(given, Each):
        return _parameter(run, given.element(), key)
    if isinstance(given, Row) and isinstance(key, str):
        return given.item(key)
    if isinstance(given, dict):
        return given.get(key, given if any(not isinstance(name, str) for name in given) else None)
    if not isinstance(given, SEQUENCES):
        return run.opaque("these parameters", given) if isinstance(given, Data) else given
    if isinstance(given, list) and given and all(isinstance(r, (*SEQUENCES, dict, Record)) for r in given):
        return [_parameter(run, row, key) for row in given]
    return given[key] if isinstance(key, int) and key < len(given) else given


def local_frames(run: "Run", text: Value, database: Database) -> dict[str, Relation]:
    """DuckDB reads a Python variable where it has no table of that name."""
    sql = " ".join(option for option in options_of(text) if isinstance(option, str))
    surely_tables = set(_AFTER_FROM.findall(sql))
    found = {}
    for word in dict.fromkeys(re.findall(r"\w+", sql)):
        value = next((scope.names[word] for scope in run.machine.scope.chain() if word in scope.names), None)
        unclear = word in surely_tables and isinstance(value, Scalar | Made | Outside | Unknown)
        if (isinstance(value, Frame) or unclear) and not run.ledger.has_table(word, database):
            found[word] = run.relation_of(value)
    return found | run.views
