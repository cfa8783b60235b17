"""The datasets that inlets, outlets and schedules name."""

from collections.abc import Iterator

from lineage_assets.connectors.airflow.dags import unwrapped
from lineage_assets.frames.python.values import Budget, Made, Value, known_text
from lineage_assets.model.names import DatasetRef, location_ref
from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.secrets import redact

NAMESPACE = "airflow"
"""Of an asset whose name is not an address."""

_DATABASES = {"postgres", "postgresql", "mysql", "mariadb", "mssql", "trino", "presto", "oracle"}
_DATABASES |= {"snowflake", "redshift", "databricks", "hive", "clickhouse", "teradata", "vertica"}
_ASSETS = ("Dataset", "Asset", "DatasetAlias", "AssetAlias", "ref")


def ref_of(value: Value) -> DatasetRef | None:
    made = unwrapped(value)
    if not isinstance(made, Made):
        return None
    kind = made.callee.last
    if "namespace" in made.kwargs or made.callee.name.startswith("openlineage"):
        namespace, name = known_text(made.get(0, "namespace")), known_text(made.get(1, "name"))
        return DatasetRef(redact(name), redact(namespace)) if name and namespace else None
    if kind == "Table":
        database, cluster, name = (
            known_text(made.get(n, key)) for n, key in enumerate(("database", "cluster", "name"))
        )
        return DatasetRef(f"{database}.{name}", cluster and redact(cluster)) if database and name else None
    if kind == "File":
        url = known_text(made.get(0, "url"))
        return location_ref(url) if url else None
    uri = known_text(made.get(1, "uri") or made.get(0, "name")) if kind in _ASSETS else None
    return _of_uri(uri) if uri else None


def keys_of(value: Value, budget: Budget) -> Iterator[DatasetRef]:
    """Every name by which a schedule or an outlet knows its assets."""
    for made in map(unwrapped, budget.leaves(value)):
        if not isinstance(made, Made):
            continue
        if made.callee.last not in _ASSETS:
            yield from keys_of([made.args, made.kwargs], budget)
            continue
        for given in (made.get(0, "name"), made.get(1, "uri")):
            if text := known_text(given):
                yield _of_uri(text)


def _of_uri(uri: str) -> DatasetRef:
    scheme, separator, rest = uri.partition("://")
    scheme, rest = scheme.lower(), rest.partition("?")[0].rstrip("/")
    if not separator:
        return DatasetRef(uri, "file" if uri.startswith("/") else NAMESPACE)
    if scheme == "bigquery":
        return DatasetRef(rest.replace("/", "."), "bigquery")
    if scheme in _DATABASES and (path := rest.rpartition("@")[2].partition("/")[2]):
        return DatasetRef(path.replace("/", "."), url_namespace(uri))
    return location_ref(uri)
