"""OpenLineage's namespace for a database, from its URL or from a dbt profile.

Both routes end in `_namespace`, so one database gets one name. Only the address is read:
a user name, password or token never reaches the result.
"""

import posixpath
import re
from collections.abc import Mapping
from urllib.parse import unquote

_SYSTEMS = {
    "postgresql": "postgres",
    "alloydb": "postgres",
    "timescaledb": "postgres",
    "mariadb": "mysql",
    "sqlserver": "mssql",
    "jtds": "mssql",
    "awsathena": "athena",
    "ibm_db_sa": "db2",
    "cratedb": "crate",
    "hive2": "hive",
    "teradatasql": "teradata",
    "clickhousedb": "clickhouse",
    "ch": "clickhouse",
}
_PORTS = {
    "cassandra": 9042,
    "clickhouse": 8123,
    "crate": 4200,
    "db2": 50000,
    "hive": 10000,
    "mssql": 1433,
    "mysql": 3306,
    "oracle": 1521,
    "postgres": 5432,
    "presto": 8080,
    "redshift": 5439,
    "teradata": 1025,
    "trino": 8080,
    "vertica": 5433,
}
_FILE_SYSTEMS = ("duckdb", "sqlite")
_HOST_KEYS = ("host", "hostname", "server", "servername", "account", "software_host", "cloud_host")
_SCHEME = re.compile(r"(?P<system>[a-z]\w*)(?:\+[\w.-]+)?:(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_ADDRESS = re.compile(
    r"(?:tcp:)?(?P<host>\[[0-9a-f:.]+\]|[\w.-]*)(?:\\[\w$]+)?(?:[:,](?P<port>\d+))?(?:,[\w.:,-]+)?",
    re.IGNORECASE,
)
_OPTION = re.compile(r"[?&;,(/]\s*(\w+)\s*=\s*(\{[^}]*\}|[^&;()]*)")


def url_namespace(url: str, base: str | None = None) -> str | None:
    """`postgresql+psycopg://me:pw@db/shop` and `jdbc:postgresql://db/shop` give `postgres://db:5432`.

    `base` is the folder under which a relative DuckDB or SQLite path lies. None: the URL names no server.
    """
    url = url.strip()
    jdbc = url.lower().startswith("jdbc:")
    match = _SCHEME.fullmatch(url[5:] if jdbc else url)
    if match is None:
        return None
    system, rest = _system(match["system"]), match["rest"]
    if system in _FILE_SYSTEMS:
        return file_namespace(system, rest if jdbc else re.sub(r"^///?", "", rest), base)
    if system == "bigquery":
        return system
    if not jdbc and not rest.startswith("//"):
        return None
    address, tail = _split_jdbc(rest) if jdbc else _split_url(rest)
    options = _options(tail)
    address = address or next((options[key] for key in _HOST_KEYS if key in options), "")
    if not address and "odbc_connect" in options:
        address = _options(";" + options["odbc_connect"]).get("server", "")
    port = options.get("port") or options.get("portnumber") or options.get("dbs_port")
    return _namespace(system, address, port, options.get("awsregion") or options.get("region"))


def target_namespace(target: Mapping[str, object], base: str | None = None) -> str | None:
    """The namespace of one of the `outputs` of a dbt profile. `base` is the dbt project's folder."""
    settings = {key: str(value) for key, value in target.items() if isinstance(value, str | int) and value}
    system = _system(settings.get("type", ""))
    if system == "duckdb":
        return file_namespace(system, settings.get("path", ""), base)
    if system == "sqlite":
        paths = target.get("schemas_and_paths")
        main = paths.get("main") if isinstance(paths, Mapping) else None
        return file_namespace(system, str(main), base) if main else None
    if system == "glue":
        account = re.search(r"\d{12}", settings.get("account_id") or settings.get("role_arn", ""))
        return f"arn:aws:glue:{settings['region']}:{account[0]}" if account and "region" in settings else None
    keys = ("account",) if system == "snowflake" else _HOST_KEYS
    address = next((settings[key] for key in keys if key in settings), "")
    if not address and system != "bigquery" and "region_name" not in settings:
        return None
    address = _split_url(address.partition(":")[2])[0] if "://" in address else address.rstrip("/")
    return _namespace(system, address, settings.get("port"), settings.get("region_name"))


def file_namespace(system: str, path: str, base: str | None = None) -> str:
    """The namespace of a database that is one file. A query string is dropped: MotherDuck's holds a token."""
    path = path.partition("?")[0].replace("\\", "/")
    if not path or path.startswith(":memory:"):
        return f"{system}://:memory:"
    if "://" in path:
        scheme, _, rest = path.partition("://")
        return f"{system}://{scheme}://{rest.rpartition('@')[2]}"
    if path.startswith(("md:", "motherduck:")):
        return f"{system}://md:{path.partition(':')[2]}"
    if re.match(r"\w{2,}:", path):  # A connection string, as in `ducklake:postgres:password=...`.
        return f"{system}://{path.partition(':')[0]}"
    if base and not re.match(r"[A-Za-z]:/", path):
        path = posixpath.join(base.replace("\\", "/"), path)
    return f"{system}://{posixpath.normpath(path)}"


def _system(name: str) -> str:
    return _SYSTEMS.get(name.lower(), name.lower())


def _split_url(rest: str) -> tuple[str, str]:
    """The address and what follows it. A password may hold `@`, `/` and `?` unescaped."""
    rest = rest.removeprefix("//")
    options = re.search(r"\?\w+=", rest)
    head = rest[: options.start()] if options else rest
    if "@" not in head and not _ADDRESS.fullmatch(re.split(r"[/;]", head)[0]):
        head = rest
    return _cut(rest[head.rfind("@") + 1 :])


def _split_jdbc(rest: str) -> tuple[str, str]:
    if re.match(r"(thin|oci\d?):", rest, re.IGNORECASE):
        rest = re.sub(r"^(\w+:)?//", "", rest.rpartition("@")[2])
        if rest.startswith("("):
            return "", rest
        address, tail = _cut(rest)
        return re.sub(r"(:\d+):\w+$", r"\1", address), tail  # host:port:SID
    rest = rest.partition("//")[2]
    if re.match(r"\w+=", rest):  # Athena: no host, only options.
        return "", ";" + rest
    address, tail = _cut(rest)
    return address.rpartition("@")[2], tail


def _cut(text: str) -> tuple[str, str]:
    address = re.split(r"[/?;]", text, maxsplit=1)[0]
    return address, text[len(address) :]


def _options(text: str) -> dict[str, str]:
    text = re.sub(r",(?=\w+=)", ";", text)
    return {key.lower(): unquote(value).strip() for key, value in _OPTION.findall(text)}


def _namespace(system: str, address: str, port: str | None, region: str | None) -> str | None:
    if system == "bigquery":
        return system
    if address.startswith("/"):  # The folder of a Unix socket.
        address = ""
    match = _ADDRESS.fullmatch(address)
    if match is None or not system:
        return None
    host, port = match["host"].lower(), match["port"] or re.split(r"\D", port or "")[0]
    if system == "athena":
        host = f"athena.{region}.amazonaws.com" if region else host
        return f"awsathena://{host}" if host else None
    if not host and system not in ("postgres", "mysql"):
        return None
    return _on_host(system, host or "localhost", port)


def _on_host(system: str, host: str, port: str) -> str:
    if system == "snowflake":
        return f"snowflake://{_snowflake_account(host)}"
    if system == "databricks":
        return f"databricks://{host}"
    if system == "fabric" or host.endswith(".datawarehouse.fabric.microsoft.com"):
        host = re.sub(r"\.z\w\w(?=\.datawarehouse\.)", "", host)
        return f"fabric-warehouse://{host}" + (f":{port}" if port not in ("", "1433") else "")
    if system == "synapse" or host.endswith(".sql.azuresynapse.net"):
        return f"sqlserver://{host}:{port or 1433}"
    if cluster := re.fullmatch(
        r"([^.]+)\.[^.]+\.([^.]+)\.redshift(-serverless)?\.amazonaws\.com(\.cn)?", host
    ):
        system, host = "redshift", f"{cluster[1]}.{cluster[2]}"
    port = port or str(_PORTS.get(system, ""))
    return f"{system}://{host}:{port}" if port else f"{system}://{host}"


def _snowflake_account(host: str) -> str:
    """`org-account` stays. A locator is completed as OpenLineage's own integrations complete it."""
    parts = [p for p in host.partition(".snowflakecomputing.")[0].split(".") if p != "privatelink"]
    if len(parts) == 1 and re.search(r"[-_]", parts[0]):
        return parts[0]
    return ".".join([*parts, *("us-west-1", "aws")[len(parts) - 1 :]])
