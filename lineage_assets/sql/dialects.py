"""Dialect names, and the rules in which dialects differ once their SQL is parsed."""

import difflib
import re
from dataclasses import dataclass
from functools import cache

from sqlglot.dialects import DIALECT_MODULE_NAMES
from sqlglot.dialects.dialect import Dialect, NormalizationStrategy

from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import CaseRule

_SPELLINGS = {
    "": "ansi generic standard sql default",
    "athena": "awsathena amazonathena",
    "bigquery": "bq googlebigquery googlesql gbq spanner",
    "databricks": "databrickssql",
    "duckdb": "duck motherduck ducklake",
    "hive": "hiveql hql impala apachehive",
    "mysql": "mariadb maria tidb auroramysql",
    "oracle": "plsql oracledb",
    "postgres": "postgresql pg pgsql psql plpgsql greenplum alloydb timescale timescaledb cockroachdb "
    "cockroach yugabytedb vertica netezza",
    "presto": "prestodb",
    "redshift": "amazonredshift awsredshift",
    "singlestore": "memsql singlestoredb",
    "spark": "sparksql spark3 pyspark glue fabricspark apachespark",
    "sqlite": "sqlite3",
    "trino": "starburst prestosql",
    "tsql": "sqlserver mssql mssqlserver microsoftsqlserver transactsql synapse azuresynapse azuresql sybase",
}
_NAMES = {
    "": "",
    **{name: name for name in DIALECT_MODULE_NAMES},
    **{spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()},
}
_FAMILIES = {
    "fabric": "tsql",
    "databricks": "spark",
    "spark2": "spark",
    "materialize": "postgres",
    "risingwave": "postgres",
    "doris": "mysql",
    "starrocks": "mysql",
    "singlestore": "mysql",
    "presto": "trino",
    "athena": "trino",
    "dune": "trino",
}


_SESSION_VALUES = (
    "current_user current_role current_schema current_catalog current_path session_user system_user "
    "current_date current_time current_timestamp localtime localtimestamp default"
)
_BUILT_IN_NAMES = {
    "bigquery": "_dbt_max_partition",
    "duckdb": "user",
    "exasol": "user sysdate systimestamp rownum level",
    "mysql": "utc_date utc_time utc_timestamp",
    "oracle": "user uid sysdate systimestamp sessiontimezone dbtimezone rownum level connect_by_isleaf "
    "connect_by_iscycle sqlcode sqlerrm",
    "postgres": "user",
    "redshift": "user sysdate current_user_id current_aws_account",
    "teradata": "user date time session database role",
    "tsql": "user $action",
}
_HIDDEN_COLUMNS = {
    "bigquery": "_partitiontime _partitiondate _table_suffix _file_name _change_type _change_timestamp",
    "clickhouse": "_part _partition_id _table _path _file _sample_factor _shard_num",
    "duckdb": "rowid",
    "hive": "input__file__name block__offset__inside__file",
    "oracle": "rowid ora_rowscn",
    "postgres": "ctid xmin xmax cmin cmax tableoid",
    "snowflake": "metadata$action metadata$isupdate metadata$row_id metadata$filename "
    "metadata$file_row_number",
    "spark": "_metadata",
    "sqlite": "rowid oid _rowid_",
    "trino": "$path $bucket $partition $file_size $file_modified_time",
}


@dataclass(frozen=True, eq=False)
class Rules:
    name: str
    family: str
    """The dialect whose rules this one shares."""
    dialect: Dialect
    case: CaseRule
    built_in_names: frozenset[str]
    """Names that look like columns but are values of the session or the query."""
    hidden_columns: frozenset[str]
    """Columns that every table has and no schema lists."""
    lateral_aliases: bool
    aliases_in_where: bool
    aliases_in_group_by: bool
    forward_aliases: bool
    """An alias may be used before the select item that defines it."""
    aliases_win_in_order_by: bool
    """Even inside an expression, an output's name hides a source column."""
    implicit_recursion: bool
    struct_fields: bool
    """`a.b` may be the field `b` of a column `a`."""
    row_references: bool
    using_keys_first: bool
    renames_duplicates: bool
    """A second output column of the same name is renamed, not refused."""
    file_tables: bool


def known_dialect(name: str | None) -> str | None:
    """The name of the dialect that a user, a URL scheme or a dbt adapter means; `""` is generic SQL."""
    return _NAMES.get(re.sub(r"^dbt|[\s_/-]", "", (name or "").lower().partition("+")[0]))


def rules_for(spelling: str | None) -> Rules:
    name = known_dialect(spelling)
    if name is None:
        close = difflib.get_close_matches(str(spelling).lower(), _NAMES, n=1)
        hint = (
            f"Did you mean '{close[0]}'?"
            if close
            else f"Use one of: {', '.join(sorted(DIALECT_MODULE_NAMES))}."
        )
        raise LineageError(f"Unknown SQL dialect '{spelling}'. {hint}")
    return _rules(name)


@cache
def _rules(name: str) -> Rules:
    family = _FAMILIES.get(name, name)
    dialect = Dialect.get_or_raise(name)

    def among(names: str) -> bool:
        return (family or "generic") in names.split()

    return Rules(
        name=name,
        family=family,
        dialect=dialect,
        case=CaseRule.IGNORE if among("generic mysql teradata tsql") else _case_rule(dialect),
        built_in_names=frozenset(f"{_SESSION_VALUES} {_BUILT_IN_NAMES.get(family, '')}".split()),
        hidden_columns=frozenset(_HIDDEN_COLUMNS.get(family, "").split()),
        lateral_aliases=among("generic snowflake redshift duckdb spark clickhouse teradata dremio"),
        aliases_in_where=among("generic snowflake redshift duckdb clickhouse teradata sqlite dremio exasol"),
        aliases_in_group_by=not among("tsql trino"),
        forward_aliases=among("clickhouse teradata"),
        aliases_win_in_order_by=not among("postgres redshift duckdb tsql mysql sqlite"),
        implicit_recursion=among("tsql oracle snowflake sqlite"),
        struct_fields=among("generic bigquery duckdb spark hive trino redshift clickhouse drill dremio"),
        row_references=among("postgres duckdb bigquery"),
        using_keys_first=not among("duckdb sqlite clickhouse"),
        renames_duplicates=among("duckdb sqlite clickhouse"),
        file_tables=among("generic duckdb spark snowflake drill clickhouse"),
    )


def _case_rule(dialect: Dialect) -> CaseRule:
    return {
        NormalizationStrategy.LOWERCASE: CaseRule.LOWER,
        NormalizationStrategy.UPPERCASE: CaseRule.UPPER,
        NormalizationStrategy.CASE_SENSITIVE: CaseRule.EXACT,
    }.get(dialect.normalization_strategy, CaseRule.IGNORE)
