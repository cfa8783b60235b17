"""A manifest of any dbt version: what its nodes are called, and what they depend on."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from lineage_assets.connectors.dbt.artifacts import Json
from lineage_assets.model.catalog import Table
from lineage_assets.model.names import DatasetRef, dbt_ref, location_ref, split_name

BUILT = ("model", "seed", "snapshot")
SECTIONS = ("nodes", "sources", "exposures", "semantic_models", "metrics", "saved_queries")

_UPPER_CASE = ("snowflake", "oracle", "exasol", "db2", "ibmdb2")
_LOWER_CASE = ("postgres", "redshift", "materialize", "risingwave")
_DEFAULT_SCHEMAS = {"postgres": "public", "redshift": "public", "duckdb": "main", "sqlserver": "dbo"}
_QUOTED = re.compile(r'("(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\])')
_FILE = re.compile(r"\s*(?:\w+\s*\(\s*\[?\s*)?'([^']+)'")


def kind_of(unique_id: str) -> str:
    return unique_id.partition(".")[0]


def config_of(node: Json) -> Json:
    return node.get("config") or {}


def raw_code(node: Json) -> str:
    return str(node.get("raw_code") or node.get("raw_sql") or "").replace("\r\n", "\n")


def compiled_code(node: Json) -> str | None:
    code = node.get("compiled_code") or node.get("compiled_sql")
    return code.replace("\r\n", "\n") if isinstance(code, str) else None


def checksum_of(node: Json) -> str | None:
    """None for a seed of more than 1 MB, of which dbt records only the path."""
    recorded = node.get("checksum") or {}
    return None if recorded.get("name") == "path" else recorded.get("checksum")


def source_path(node: Json) -> str:
    """The node's file, from the root of its own package."""
    return str(node.get("original_file_path") or "").replace("\\", "/")


def compiled_path(node: Json) -> str:
    """Where dbt writes the node's compiled SQL, from the root of the target folder."""
    file, own = source_path(node), str(node.get("path") or "").replace("\\", "/")
    shared = own and file.rpartition("/")[2] != own.rpartition("/")[2]
    return f"compiled/{node.get('package_name')}/{file}" + (f"/{own}" if shared else "")


class Manifest:
    """With `by_id`, datasets are named by their dbt id, so that the schema they are built in is no matter."""

    def __init__(self, data: Mapping[str, Any], namespace: str | None = None, by_id: bool = False) -> None:
        self.data = data
        self.namespace = namespace
        self.by_id = by_id
        self.metadata: Json = data.get("metadata") or {}
        self.adapter = str(self.metadata.get("adapter_type") or "")
        self.nodes: dict[str, Json] = {
            key: node
            for section in SECTIONS
            for key, node in (data.get(section) or {}).items()
            if isinstance(node, dict) and config_of(node).get("enabled", True)
        }
        self._parts: dict[str, tuple[str, ...]] = {}

    def is_ephemeral(self, unique_id: str) -> bool:
        return config_of(self.nodes[unique_id]).get("materialized") == "ephemeral"

    def has_table(self, unique_id: str) -> bool:
        return kind_of(unique_id) in (*BUILT, "source") and not self.is_ephemeral(unique_id)

    def declared_parents(self, unique_id: str) -> list[str]:
        found = (self.nodes[unique_id].get("depends_on") or {}).get("nodes") or ()
        return [parent for parent in found if parent in self.nodes]

    def ancestry(self, unique_id: str) -> list[str]:
        """The node's parents, and through each ephemeral one, that one's parents too."""
        found = dict.fromkeys(self.declared_parents(unique_id))
        waiting = list(found)
        while waiting:
            if self.is_ephemeral(parent := waiting.pop()):
                new = [key for key in self.declared_parents(parent) if key not in found]
                found.update(dict.fromkeys(new))
                waiting += new
        return sorted(found)

    def parents(self, unique_id: str) -> list[str]:
        return [parent for parent in self.ancestry(unique_id) if not self.is_ephemeral(parent)]

    def relation(self, unique_id: str) -> str:
        """The text that `ref` or `source` compiles to."""
        node = self.nodes[unique_id]
        if node.get("relation_name"):
            return str(node["relation_name"])
        last = node.get("identifier") or node.get("alias") or node.get("name")
        return ".".join(str(part) for part in (node.get("database"), node.get("schema"), last) if part)

    def location(self, unique_id: str) -> str | None:
        """The file behind a source that compiles to a path, as dbt-duckdb's external sources do."""
        match = _FILE.match(self.relation(unique_id)) if kind_of(unique_id) == "source" else None
        return match[1] if match else None

    def parts(self, unique_id: str) -> tuple[str, ...]:
        """The name by which SQL reaches the node, spelled as the warehouse stores it."""
        if unique_id not in self._parts:
            self._parts[unique_id] = self._find_parts(unique_id)
        return self._parts[unique_id]

    def fold(self, name: str) -> str:
        """An unquoted name as the warehouse stores it."""
        if self.adapter in _UPPER_CASE:
            return name.upper()
        return name.lower() if self.adapter in _LOWER_CASE else name

    def ref(self, unique_id: str) -> DatasetRef:
        if not self.has_table(unique_id):
            return dbt_ref(unique_id)
        if location := self.location(unique_id):
            return location_ref(location)
        if self.by_id:
            return dbt_ref(self.owner(unique_id))
        return DatasetRef(".".join(self.parts(self.owner(unique_id))), self.namespace)

    def table(self, unique_id: str, columns: Mapping[str, str | None] | None = None) -> Table:
        return Table(self.parts(unique_id), self.ref(unique_id), columns)

    def sharing(self, unique_id: str) -> list[str]:
        """The nodes that are this same table, as a seed and a source over it are. Its builder comes first."""
        parts = self.parts(unique_id)
        if not self.has_table(unique_id) or len(self.named(parts[-1])) == 1:
            return [unique_id]
        same = [key for key in self.named(parts[-1]) if self._same(self.parts(key), parts)]
        return sorted(same, key=lambda key: (kind_of(key) == "source", key))

    def owner(self, unique_id: str) -> str:
        return self.sharing(unique_id)[0] if kind_of(unique_id) == "source" else unique_id

    def named(self, name: str) -> Sequence[str]:
        """The nodes whose table has this last name part, ignoring case."""
        return self._by_name.get(name.lower(), ())

    def file(self, unique_id: str) -> str:
        """The node's file, from the root of the project."""
        node = self.nodes[unique_id]
        package = str(node.get("package_name"))
        return source_path(node) if self.is_root(package) else f"dbt_packages/{package}/{source_path(node)}"

    def is_root(self, package: str) -> bool:
        if name := self.metadata.get("project_name"):
            return bool(package == name)
        hashed = hashlib.md5(package.encode(), usedforsecurity=False).hexdigest()
        return self.metadata.get("project_id") in (None, hashed)

    def selector(self, unique_id: str) -> str:
        """The shortest argument to `--select` that picks only this node."""
        node = self.nodes[unique_id]
        name = str(node.get("name"))
        if node.get("version") is not None:
            return f"{name}.v{node['version']}"
        return name if self._selectable[name] == 1 else ".".join(node.get("fqn") or [name])

    def search_path(self, unique_id: str) -> tuple[str, ...]:
        """What completes a table name that the SQL writes short."""
        path = self.target_path or self.parts(unique_id)[:-1]
        schema = _DEFAULT_SCHEMAS.get(self.adapter)
        return (*path[:-1], schema) if schema else path

    def macros(self, unique_id: str) -> Iterator[Json]:
        """The macros that a node or macro calls, however deeply."""
        macros = self.data.get("macros") or {}
        waiting, seen = [self.nodes.get(unique_id) or macros[unique_id]], set()
        while waiting:
            for key in (waiting.pop().get("depends_on") or {}).get("macros") or ():
                if key in macros and key not in seen:
                    seen.add(key)
                    waiting.append(macros[key])
                    yield macros[key]

    @cached_property
    def target_path(self) -> tuple[str, ...]:
        """The profile's database and schema, if a node with no custom ones shows them."""
        for key, node in self.nodes.items():
            custom = any(config_of(node).get(name) for name in ("schema", "database"))
            if kind_of(key) in ("model", "seed") and self.has_table(key) and not custom:
                return self.parts(key)[:-1]
        return ()

    def tested(self, test: str) -> list[str]:
        """What a test is about. A `relationships` test also reads a table that it is not about."""
        node, parents = self.nodes[test], self.declared_parents(test)
        if node.get("attached_node") in self.nodes:
            return [node["attached_node"]]
        model = str(((node.get("test_metadata") or {}).get("kwargs") or {}).get("model"))
        names = re.findall(r"""['"]([^'"]+)['"]""", model)
        return [key for key in parents if self.nodes[key].get("name") in names[-1:]] or parents

    @cached_property
    def _by_name(self) -> Mapping[str, list[str]]:
        found: dict[str, list[str]] = {}
        for key in filter(self.has_table, self.nodes):
            found.setdefault(self.parts(key)[-1].lower(), []).append(key)
        return found

    @cached_property
    def _selectable(self) -> Counter[str]:
        """A bare word selects the nodes of that name, and also a package or a top folder."""
        built = [node for key, node in self.nodes.items() if kind_of(key) in BUILT]
        folders = {part for node in built for part in (node.get("fqn") or [])[:-1][:2]}
        return Counter([*(str(node.get("name")) for node in built), *folders])

    def _same(self, one: tuple[str, ...], other: tuple[str, ...]) -> bool:
        if self.adapter in (*_UPPER_CASE, "postgres", "bigquery", "clickhouse"):
            return one == other
        return [part.lower() for part in one] == [part.lower() for part in other]

    def _find_parts(self, unique_id: str) -> tuple[str, ...]:
        if not self.has_table(unique_id):
            return split_name(unique_id)
        if location := self.location(unique_id):
            # A catalog is asked for a file by the last part of its name.
            return location, re.split(r"[./]", location_ref(location).name)[-1]
        pieces = _QUOTED.split(self.relation(unique_id))
        pieces[::2] = map(self.fold, pieces[::2])
        return split_name("".join(pieces)) or (unique_id,)
