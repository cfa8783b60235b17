"""The Open Data Contract Standard, version 3."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any

from lineage_assets.connectors.mappings.contract import Promise, subtype_of
from lineage_assets.connectors.mappings.entries import Naming
from lineage_assets.model.dataset import Dataset, DatasetKind, Field, Job
from lineage_assets.model.definition import Edge, EdgeKind, Gap, GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef, location_ref
from lineage_assets.model.namespaces import target_namespace
from lineage_assets.model.yaml_text import Keys, YamlText
from lineage_assets.sql import SqlContext, analyze, known_dialect

_KINDS = {"view": DatasetKind.VIEW, "topic": DatasetKind.TOPIC, "file": DatasetKind.FILE}
_HOURS = {"h": 1, "hr": 1, "hour": 1, "d": 24, "day": 24, "y": 8760, "yr": 8760, "year": 8760}
_QUERY = re.compile(r"\s*(select|sel|with)\b", re.IGNORECASE)
_EXPRESSION = re.compile(r"\w\(|[-+*/|]\s|::|^\s*case\s|^\w+\.\w+$", re.IGNORECASE)


def is_odcs(value: Any) -> bool:
    return isinstance(value, Mapping) and value.get("kind") == "DataContract"


class DataContract:
    def __init__(self, document: YamlText, naming: Naming, dialect: str | None, job: str) -> None:
        self._document, self._root, self._job = document, document.value, job
        if not str(self._root.get("apiVersion", "")).lstrip("v").startswith("3"):
            raise LineageError(f"{document.place(('apiVersion',))}: only version 3 of the standard is read")
        self._server = self._chosen_server()
        server = {key: value for key, value in self._server.items() if isinstance(value, str)}
        database = server.get("database") or server.get("project") or server.get("catalog")
        path = tuple(part for part in (database, server.get("schema") or server.get("dataset")) if part)
        server.pop("server", None)  # Its label, not its host.
        self._namespace = naming.namespace
        self._naming = Naming(naming.namespace or target_namespace(server), naming.search_path or path)
        self._dialect = known_dialect(dialect or server.get("type", ""))
        self._objects = self._entries(self._root, ("schema",))
        self._refs = {str(entry["name"]): self._ref(entry) for _, entry in self._objects}

    def lineage(self) -> Lineage:
        if self._root.get("status") == "retired":
            return Lineage()
        definitions, datasets = [], []
        for keys, entry in self._objects:
            ref, promise = self._refs[str(entry["name"])], Promise()
            properties = self._entries(entry, (*keys, "properties"))
            for at, found in properties:
                self._trace(promise, at, found)
            if promise.lines:
                definitions.append(promise.definition(ref, self._job, self._document.file))
            kind = "topic" if self._server.get("type") == "kafka" else str(entry.get("physicalType")).lower()
            datasets.append(
                Dataset(
                    ref,
                    _KINDS.get(kind, DatasetKind.TABLE),
                    tuple(_field(found) for _, found in properties),
                    description=_text(entry.get("description")),
                    owners=self._owners(),
                    tags=_texts(entry.get("tags")),
                    max_age=self._latency(str(entry["name"])),
                )
            )
        return Lineage(
            tuple(definitions), tuple(datasets), (Job(self._job, "contract", owners=self._owners()),)
        )

    def _entries(self, parent: Mapping[str, Any], keys: Keys) -> list[tuple[Keys, Mapping[str, Any]]]:
        listed = parent.get(str(keys[-1])) or []
        for at, entry in enumerate(listed):
            if not isinstance(entry, Mapping) or not isinstance(entry.get("name"), str):
                place = self._document.place((*keys, at))
                raise LineageError(f"{place}: `{keys[-1]}` must be a list whose entries each have a `name`")
        return [((*keys, at), entry) for at, entry in enumerate(listed)]

    def _chosen_server(self) -> Mapping[str, Any]:
        """The only one, or the only one in production. Among several, none is guessed."""
        servers = _mappings(self._root.get("servers"))
        live = [s for s in servers if str(s.get("environment") or s.get("server")).lower().startswith("prod")]
        return next((found[0] for found in (servers, live) if len(found) == 1), {})

    def _ref(self, entry: Mapping[str, Any]) -> DatasetRef:
        name = str(entry.get("physicalName") or entry["name"])
        if self._server.get("type") == "kafka":
            host = _text(self._server.get("host"))
            return DatasetRef(
                name, self._namespace or (f"kafka://{host.rpartition('@')[2]}" if host else "kafka")
            )
        if isinstance(location := self._server.get("location"), str) and "://" in location:
            return location_ref(re.sub(r"\{(model|object)\}", lambda _: name, location))
        return self._naming.dataset(name)

    def _trace(self, promise: Promise, keys: Keys, entry: Mapping[str, Any]) -> None:
        names, logic = _texts(entry.get("transformSourceObjects")), _text(entry.get("transformLogic")) or ""
        if not (names or logic):
            return
        line = self._document.line((*keys, "transformLogic" if logic else "transformSourceObjects"))
        column = promise.column(_name(entry), line, logic)
        tables = [self._refs.get(name) or self._naming.dataset(name) for name in names]
        edges = self._parsed(logic, column, tables)
        if edges is None:
            edges = [Edge(ColumnRef(table), None, subtype_of(logic, 2)) for table in tables]
            message = (
                "The contract does not say which columns it is made from. Write `transformLogic` in SQL."
            )
            promise.gaps.append(Gap(GapKind.UNSUPPORTED, message, column, line, tuple(tables)))
        promise.edges += [replace(edge, column=column, line=line) for edge in edges]

    def _parsed(self, logic: str, column: str, tables: list[DatasetRef]) -> list[Edge] | None:
        """None unless the logic is SQL that settles the column's sources."""
        stand_ins = ", ".join(table.name.rpartition(".")[2] for table in tables)
        if query := _QUERY.match(logic):
            sql = f"SELECT{logic[query.end() :]}" if query[1].lower() == "sel" else logic
        elif tables and _EXPRESSION.search(logic):
            sql = f"SELECT ({logic}\n) AS result FROM {stand_ins}"
        else:
            return None
        found = analyze(sql, SqlContext(self._dialect)).definitions
        if len(found) != 1 or found[0].gaps:
            return None
        names = [
            c.name for c in found[0].columns if len(found[0].columns) == 1 or c.name.lower() == column.lower()
        ]
        edges = [e for e in found[0].edges if e.column in names and e.subtype.kind is not EdgeKind.ROWS]
        placed = [
            replace(e, source=e.source._replace(dataset=self._meant(e.source.dataset, tables))) for e in edges
        ]
        return placed if len(names) == 1 else None

    def _meant(self, named: DatasetRef, tables: list[DatasetRef]) -> DatasetRef:
        listed = [ref for ref in tables if f".{ref.name}".lower().endswith(f".{named.name}".lower())]
        if len(listed) == 1:
            return listed[0]
        return self._refs.get(named.name) or (named if named.namespace else self._naming.dataset(named.name))

    def _owners(self) -> tuple[str, ...]:
        team = self._root.get("team")
        members = _mappings(team.get("members") if isinstance(team, Mapping) else team)
        owning = (m for m in members if "owner" in str(m.get("role")).lower() and not m.get("dateOut"))
        named = _texts(team.get("name")) if isinstance(team, Mapping) else ()
        return tuple(name for member in owning for name in _texts(member.get("username"))) or named

    def _latency(self, name: str) -> timedelta | None:
        for term in _mappings(self._root.get("slaProperties")):
            element = str(term.get("element") or self._root.get("slaDefaultElement") or name)
            hours = _HOURS.get(str(term.get("unit")).lower().removesuffix("s"))
            is_ours = element.partition(".")[0] == name and term.get("property") in (
                "latency",
                "ly",
                "freshness",
            )
            if is_ours and hours and re.fullmatch(r"\d{1,5}(\.\d+)?", str(term.get("value"))):
                return timedelta(hours=hours * float(term["value"]))
        return None


def _field(entry: Mapping[str, Any]) -> Field:
    tags = (*_texts(entry.get("tags")), *_texts(entry.get("classification")))
    return Field(_name(entry), _text(entry.get("physicalType")), _text(entry.get("description")), tags)


def _name(entry: Mapping[str, Any]) -> str:
    return str(entry.get("physicalName") or entry["name"])


def _text(value: Any) -> str | None:
    return value.strip() if isinstance(value, str) else None


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(
        item for item in (value if isinstance(value, list) else [value]) if item and isinstance(item, str)
    )


def _mappings(value: Any) -> list[Mapping[str, Any]]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list) else []
