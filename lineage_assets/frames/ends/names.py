"""Names for what code reads and writes, spelled as the connectors spell them, so that the graph joins.

A piece of a name that is only known when the code runs stands in it as `{name}`, as in an OpenAPI path.
"""

import re
from dataclasses import dataclass, replace
from urllib.parse import unquote

from lineage_assets.frames.ends.secrets import without_path_tokens
from lineage_assets.frames.python.project import MOUNT
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.names import USUAL_SCHEMAS, WITHOUT_SCHEMAS, DatasetRef, is_location, location_ref
from lineage_assets.model.namespaces import file_namespace, url_namespace
from lineage_assets.model.secrets import redact
from lineage_assets.sql import known_dialect

HOLE = re.compile(r"\{[^{}]*\}")

_DATABASE_OPTION = re.compile(r"[;?&](?:database(?:name)?|db|dbname)=([^;&]+)", re.IGNORECASE)
_SCHEMA_OPTION = re.compile(r"[;?&](?:current)?schema=([^;&,]+)|search_path(?:=|%3D)(\w+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Database:
    """Where a connection leads, as far as the code says."""

    namespace: str | None = None
    dialect: str | None = None
    search_path: tuple[str, ...] = ()

    @property
    def in_memory(self) -> bool:
        return (self.namespace or "").endswith("://:memory:")

    def over(self, default: "Database") -> "Database":
        """What the code leaves open is taken from `default`, unless that is plainly another database."""
        if self.namespace not in (None, default.namespace):
            return self
        if self.dialect and default.dialect and known_dialect(default.dialect) != self.dialect:
            return self
        return Database(
            default.namespace, self.dialect or default.dialect, self.search_path or default.search_path
        )


@dataclass(frozen=True, slots=True)
class Home:
    """The folder in which the code is taken to run, and from which files are named."""

    inside: str = "."
    """Its path from the root of the repository."""
    folder: str | None = None
    """Where it really lies. None if nothing may depend on that."""

    def relative(self, text: str) -> str:
        """Of the paths that code builds from `__file__`."""
        return text.replace(f"{MOUNT}/{self.inside}/", "").replace(f"{MOUNT}/", "")

    def placed(self, database: Database) -> Database:
        """A database that is a file is named by its whole path."""
        system, _, path = (database.namespace or "").partition("://")
        if system not in ("duckdb", "sqlite"):
            return database
        return replace(database, namespace=file_namespace(system, self.relative(path), self.folder))


def database_at(url: str | None) -> Database:
    """From a SQLAlchemy or JDBC URL. A user name and a password are never looked at."""
    url = (url or "").strip()
    system = re.match(r"(?:jdbc:)?([a-z]\w*)(?:\+[\w.-]+)?:", url, re.IGNORECASE)
    if system is None:
        return Database()
    dialect = known_dialect(system[1])
    if system[1].lower() in ("duckdb", "sqlite"):
        namespace = None if HOLE.search(url) else url_namespace(url)
        return Database(namespace, dialect, _file_path(dialect, namespace))
    tail = url.partition("://")[2]
    options = re.search(r"[?;]\w+=", tail)
    address, *parts = tail[: options.start() if options else None].rpartition("@")[2].split("/")
    if dialect == "bigquery":
        parts = [address, *parts]
    database, schema, *_ = (*map(unquote, parts), "", "")
    if found := _DATABASE_OPTION.search(tail):
        database = found[1]
    if found := _SCHEMA_OPTION.search(tail):
        schema = found[1] or found[2]
    known = dialect == "bigquery" or not HOLE.search(address)
    return database_named(url_namespace(url) if known else None, dialect, database, schema)


def database_named(
    namespace: str | None, dialect: str | None, database: str | None, schema: str | None = None
) -> Database:
    database, schema = (None if HOLE.search(part or "") else part for part in (database, schema))
    if dialect == "oracle":  # What its URL names is a service.
        database = None
    if dialect in WITHOUT_SCHEMAS:
        return Database(namespace, dialect, tuple(filter(None, [database or schema])))
    if database:
        return Database(namespace, dialect, (database, schema or USUAL_SCHEMAS.get(dialect or "", "")))
    return Database(namespace, dialect, (schema,) if schema else ())


def _file_path(dialect: str | None, namespace: str | None) -> tuple[str, ...]:
    """DuckDB calls a database after its file."""
    if dialect != "duckdb" or namespace is None or namespace.endswith(":memory:"):
        return ()
    name = re.split(r"[/:]", namespace)[-1].partition(".")[0]
    return (name, "main") if name else ()


def file_ref(location: str | None) -> DatasetRef | None:
    """None if nothing of the name is known."""
    if location is None or not re.search(r"\w", HOLE.sub("", location)):
        return None
    ref = location_ref(location.strip())
    return DatasetRef(redact(ref.name), ref.namespace)


def api_ref(url: str | None, method: str = "GET") -> DatasetRef | None:
    """None if the host is not known: `/orders` alone could be any API's."""
    ref = file_ref(url and re.split(r"[?#]", url)[0])
    if ref is None or not (ref.namespace or "").startswith("http") or HOLE.search(ref.namespace or ""):
        return None
    name = without_path_tokens(f"/{ref.name}", "{token}")[1:]
    return DatasetRef(name if method.upper() == "GET" else f"{method.upper()} {name}", ref.namespace)


def topic_ref(topic: str | None, servers: str | None = None) -> DatasetRef | None:
    if topic is None or not HOLE.sub("", topic):
        return None
    first = (servers or "").partition(",")[0].strip().rpartition("://")[2].rpartition("@")[2]
    if not first or HOLE.search(first):
        return DatasetRef(topic, "kafka")
    return DatasetRef(topic, f"kafka://{first}" if ":" in first else f"kafka://{first}:9092")


def kind_of(ref: DatasetRef) -> DatasetKind | None:
    """None for a table or an asset, which the code that names it cannot tell from a view."""
    scheme = (ref.namespace or "").partition("://")[0]
    if scheme == "kafka":
        return DatasetKind.TOPIC
    if scheme in ("http", "https") and not re.search(r"\.\w{2,8}$", ref.name):
        return DatasetKind.API
    return DatasetKind.FILE if is_location(ref) else None
