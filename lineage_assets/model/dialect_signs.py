"""Tells a dialect by syntax that no other has."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

# Procedural syntax, without which the engine could not even split a script.
_GIVEAWAYS = {
    "postgres": r"\blanguage\s+'?plpgsql\b|^do\s+\$\w*\$",
    "mysql": r"^delimiter\s",
    "tsql": r"^go[ \t]*$|^[ \t]*(?:declare\s+@|set\s+nocount\b|create\s+or\s+alter\s+proc)",
    "oracle": r"\bvarchar2\b|^create\s+(?:or\s+replace\s+)?package\b",
}
_HINTS = {
    "tsql": r"^[ \t]+GO\s*$|\bSET\s+NOCOUNT\b|\bWITH\s*\(\s*NOLOCK\s*\)|\[dbo\]|\bDECLARE\s+@\w",
    "oracle": r"\bPACKAGE\s+BODY\b|\bDBMS_\w+\.|\bROWNUM\b",
    "postgres": r"\b(BIG)?SERIAL\s+(PRIMARY|NOT)\b|\bJSONB\b",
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


def guess_dialect(sql: str) -> str:
    """For SQL that comes with no dialect: the one that it gives away, else generic."""
    return next(_shown(_GIVEAWAYS, sql), "")


def likely_dialect(texts: Iterable[str]) -> str | None:
    """A draft for a person to check. None unless three in four of the texts that show any sign agree."""
    votes: Counter[str] = Counter()
    for text in (_COMMENT.sub(" ", text) for text in texts):
        shown = {*_shown(_GIVEAWAYS, text), *_shown(_HINTS, text)}
        votes.update(shown - {"postgres"} if "redshift" in shown else shown)
    return next((name for name, count in votes.items() if 4 * count >= 3 * votes.total()), None)


def _shown(signs: Mapping[str, str], sql: str) -> Iterator[str]:
    return (name for name, sign in signs.items() if re.search(sign, sql, re.IGNORECASE | re.MULTILINE))
