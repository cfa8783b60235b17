"""Tells a dialect by syntax that no other has, as a first draft for lineage.yaml."""

import re
from collections import Counter
from collections.abc import Iterable

_SIGNS = {
    "tsql": r"^\s*GO\s*$|\bSET\s+NOCOUNT\b|\bWITH\s*\(\s*NOLOCK\s*\)"
    r"|\[dbo\]|\bDECLARE\s+@\w|\bCREATE\s+OR\s+ALTER\s+PROC",
    "oracle": r"\bVARCHAR2\b|\bPACKAGE\s+BODY\b|\bDBMS_\w+\.|\bROWNUM\b",
    "postgres": r"\bLANGUAGE\s+'?plpgsql\b|\b(BIG)?SERIAL\s+(PRIMARY|NOT)\b|\bJSONB\b",
    "snowflake": r"\bLATERAL\s+FLATTEN\b|\bUSE\s+WAREHOUSE\b|\bTRANSIENT\s+TABLE\b|\bFROM\s+@\w",
    "bigquery": r"`[\w-]+\.\w+\.\w+`|\bSAFE_(CAST|DIVIDE)\s*\(|\b(INT|FLOAT)64\b",
    "redshift": r"\b(DISTKEY|SORTKEY|DISTSTYLE|IAM_ROLE)\b",
    "mysql": r"\bENGINE\s*=\s*(InnoDB|MyISAM)\b|\bAUTO_INCREMENT\b|^\s*DELIMITER\s+\S+\s*$",
    "databricks": r"\bUSING\s+DELTA\b|\bZORDER\s+BY\b",
    "hive": r"\bROW\s+FORMAT\s+(DELIMITED|SERDE)\b|\bSTORED\s+AS\s+(ORC|TEXTFILE)\b",
    "teradata": r"\b(MULTISET|VOLATILE)\s+TABLE\b|^\s*\.LOGON\b|\bPRIMARY\s+INDEX\b",
    "clickhouse": r"\bENGINE\s*=\s*\w*MergeTree\b",
    "duckdb": r"\bread_(csv_auto|parquet|json_auto)\s*\(",
}
_COMMENT = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)


def likely_dialect(texts: Iterable[str]) -> str | None:
    """None unless three in four of the texts that show any sign agree."""
    votes: Counter[str] = Counter()
    for text in (_COMMENT.sub(" ", text) for text in texts):
        shown = {name for name, sign in _SIGNS.items() if re.search(sign, text, re.IGNORECASE | re.MULTILINE)}
        votes.update(shown - {"postgres"} if "redshift" in shown else shown)
    return next((name for name, count in votes.items() if 4 * count >= 3 * votes.total()), None)
