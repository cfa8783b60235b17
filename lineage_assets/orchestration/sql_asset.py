"""`@sql_asset`: an asset that is a query, and depends on the assets whose tables it reads."""

import inspect
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any

import dagster
from dagster import AssetDep, AssetIn, AssetKey, AssetsDefinition, Nothing

from lineage_assets.model.definition import GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef, split_name
from lineage_assets.model.text import decode_text
from lineage_assets.orchestration.connections import Address
from lineage_assets.orchestration.index import AssetIndex, ends_alike
from lineage_assets.orchestration.internals import copy_assets
from lineage_assets.orchestration.schemas import TABLE_NAME
from lineage_assets.orchestration.sql_query import QUERY_ATTRIBUTE, SqlQuery, query_of
from lineage_assets.sql import known_dialect

_PART = r'(?:\w[\w$]*|"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\])'
_TABLE_NAME = re.compile(rf"{_PART}(?:\.{_PART}){{0,2}}")
_Function = Callable[..., Mapping[str, Any] | None]


def sql_asset(
    sql: str | PathLike[str],
    *,
    connection: object = None,
    resource_key: str | None = None,
    table: str | None = None,
    view: bool = False,
    dialect: str | None = None,
    **asset_options: Any,
) -> Callable[[_Function], AssetsDefinition]:
    """Makes an asset of a query, a script or a .sql file.

        @sql_asset("SELECT id, amount FROM raw.orders", connection="duckdb:///shop.duckdb", table="mart.big")
        def big_orders():
            '''The function names and describes the asset. It may return the query's parameters.'''

    Args:
        sql: The SQL, or a .sql file; a relative path starts at the folder of the Python file.
        connection: A SQLAlchemy URL or engine, a .duckdb file, or an `EnvVar` that holds a URL.
        resource_key: Instead of `connection`, a resource that is one or has `get_connection()`.
        table: The table that is the asset. By default the asset's name, or a script's last table.
        view: Make a view of the query instead of a table.
        dialect: The SQL dialect, where the connection does not tell it while definitions load.
        **asset_options: Passed to `dagster.asset`.
    """
    if (connection is None) == (resource_key is None):
        raise LineageError("sql_asset needs either `connection` or `resource_key`.")
    if dialect is not None and known_dialect(dialect) is None:
        raise LineageError(f"sql_asset: {dialect!r} is not a SQL dialect. Try duckdb, postgres or snowflake.")

    def decorate(function: _Function) -> AssetsDefinition:
        key = _asset_key(function, asset_options)
        text, file = _read(sql, Path(inspect.getfile(function)))
        address = Address(connection)
        spoken = known_dialect(dialect) if dialect else address.dialect
        query = SqlQuery(text, str(file), table or key.path[-1], spoken, view, address)
        if table is None and (tables := [ref for ref in query.written if ref.namespace is None]):
            namesakes = [ref for ref in tables if ends_alike(split_name(ref.name), key.path[-1:])]
            query = replace(query, table_name=(namesakes or tables)[-1].name)
        _check(query, key, asset_options)
        compute = _compute(function, query, connection, resource_key)
        return dagster.asset(compute, **_options(query, key, asset_options))

    return decorate


def _asset_key(function: _Function, options: Mapping[str, Any]) -> AssetKey:
    if options.get("key"):
        return AssetKey.from_coercible(options["key"])
    return AssetKey(options.get("name") or function.__name__).with_prefix(options.get("key_prefix") or [])


def _read(sql: str | PathLike[str], module: Path) -> tuple[str, Path]:
    if isinstance(sql, str) and ("\n" in sql or not sql.lower().endswith(".sql")):
        return sql, module
    file = module.parent / sql
    try:
        return decode_text(file.read_bytes()), file
    except OSError as error:
        raise LineageError(f"sql_asset cannot read {file}: {error.strerror}.") from None
    except ValueError as error:
        raise LineageError(f"sql_asset cannot read {file}: {error}.") from None


def _check(query: SqlQuery, key: AssetKey, options: Mapping[str, Any]) -> None:
    name = f"The SQL asset {key.to_user_string()}"
    if not query.statements:
        raise LineageError(f"{name} has no SQL in {query.file}.")
    if query.is_query and options.get("partitions_def"):
        raise LineageError(
            f"{name} is partitioned, so each run of its query would replace all the other partitions. "
            "Write a script that deletes and inserts one partition."
        )
    if not _TABLE_NAME.fullmatch(query.table_name) and query.is_query:
        raise LineageError(
            f"{name}: {query.table_name!r} is not a table's name. Give `table`, quoted as in SQL."
        )
    if query.view and not query.is_query:
        raise LineageError(f"{name} has view=True, which needs one SELECT.")
    unread = (GapKind.UNPARSED, GapKind.DYNAMIC_SQL, GapKind.LIMIT)
    gap = next((g for d in query.definitions for g in d.gaps if g.kind in unread), None)
    if gap and not options.get("deps"):
        message = f"{name} may lack dependencies. Give its `dialect`, or list its `deps`. {gap.message}"
        warnings.warn(message, stacklevel=3)


def _compute(
    function: _Function, query: SqlQuery, connection: object, resource_key: str | None
) -> Callable[..., None]:
    """The user's function with the resource as a further parameter, followed by the query."""
    parameters = dict(inspect.signature(function).parameters)
    added = resource_key is not None and resource_key not in parameters

    @wraps(function)
    def compute(*args: Any, **kwargs: Any) -> None:
        target = kwargs[resource_key] if resource_key else connection
        if added:
            del kwargs[str(resource_key)]
        query.run(target, function(*args, **kwargs))

    compute.__annotations__ = {**function.__annotations__, "return": None}
    if resource_key and added:
        kind = compute.__annotations__[resource_key] = dagster.ResourceParam[object]
        parameters[resource_key] = inspect.Parameter(
            resource_key, inspect.Parameter.KEYWORD_ONLY, annotation=kind
        )
    signature = inspect.Signature(list(parameters.values()), return_annotation=None)
    compute.__dict__.update({"__signature__": signature, QUERY_ATTRIBUTE: query})
    return compute


def _options(query: SqlQuery, key: AssetKey, given: Mapping[str, Any]) -> dict[str, Any]:
    """Until `link_sql_asset` has seen the other assets, a table stands for the key that it spells."""
    listed = {AssetDep.from_coercible(dep).asset_key for dep in given.get("deps") or ()}
    ins = {}
    for position, parts in enumerate(query.reads):
        guess = AssetKey(["tables", *parts] if AssetKey(parts) == key else parts)
        if guess not in listed:
            ins[_input_name(position, parts)] = AssetIn(guess, dagster_type=Nothing)
    return {
        "kinds": {"sql", query.dialect} if query.dialect else {"sql"},
        **given,
        "ins": {**ins, **(given.get("ins") or {})},
        "metadata": {TABLE_NAME: query.table().ref.name, **(given.get("metadata") or {})},
    }


def _input_name(position: int, parts: Sequence[str]) -> str:
    return f"table_{position}_" + "".join(c if c.isascii() and c.isalnum() else "_" for c in parts[-1])


def link_sql_asset(assets: AssetsDefinition, index: AssetIndex) -> AssetsDefinition:
    """Points a SQL asset's dependencies at the assets that make its tables. Any other asset is returned."""
    query = query_of(assets)
    if query is None:
        return assets
    keys = dict(assets.node_keys_by_input_name)
    guessed = {_input_name(position, parts): parts for position, parts in enumerate(query.reads)}
    listed = [key for name, key in keys.items() if name not in guessed]
    for name in guessed.keys() & keys.keys():
        keys[name] = _maker(guessed[name], query, assets.key, listed, index) or keys[name]
    if keys == assets.node_keys_by_input_name:
        return assets
    spec = assets.get_asset_spec()
    deps = {dep.asset_key: dep for dep in spec.deps}
    linked = [deps.get(key) or AssetDep(key) for key in dict.fromkeys(keys.values())]
    return copy_assets(assets, keys_by_input_name=keys, specs=[spec.replace_attributes(deps=linked)])


def _maker(
    parts: Sequence[str], query: SqlQuery, own: AssetKey, listed: Sequence[AssetKey], index: AssetIndex
) -> AssetKey | None:
    name = query.address.qualify(parts)
    namespace = index.named(DatasetRef(".".join(name), query.address.namespace)).namespace
    found = [key for key in index.keys_of_table(name, namespace) if key != own]
    found = found or index.keys_like(parts)
    found = [key for key in found if key in listed] or found
    if not found and (elsewhere := [key for key in index.keys_of_table(name) if key != own]):
        warnings.warn(
            f"The SQL asset {own.to_user_string()} reads {'.'.join(parts)} in {namespace}, but the asset "
            f"{elsewhere[0].to_user_string()} is in {index.ref(elsewhere[0]).namespace}, so it is no "
            "dependency. If these are one database, say so in the `namespaces` of with_lineage.",
            stacklevel=2,
        )
    if len(found) > 1:
        names = " or ".join(key.to_user_string() for key in found)
        warnings.warn(
            f"The SQL asset {own.to_user_string()} reads {'.'.join(parts)}, which could be {names}. "
            "Qualify the table's name, or list the right asset in `deps`.",
            stacklevel=2,
        )
    return found[0] if len(found) == 1 else None
