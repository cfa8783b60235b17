"""What Superset's objects are called in the graph."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from sqlglot import Dialect, exp

from lineage_assets.connectors.superset.objects import Heading
from lineage_assets.model.dataset import Dataset, DatasetKind, Field
from lineage_assets.model.names import DatasetRef

SYSTEM = "superset"

# A dataset is usually named like its table, and must not make the table's short name ambiguous.
_PREFIXES = {"dataset": "superset.dataset:", "chart": "superset.chart.", "dashboard": "superset.dashboard."}
_KINDS = {
    "dataset": DatasetKind.SEMANTIC_MODEL,
    "chart": DatasetKind.CHART,
    "dashboard": DatasetKind.DASHBOARD,
}
_RESERVED = frozenset("user group order level rownum sysdate current_role session_user".split())
_NOT_IN_A_PART = re.compile(r"""(?:[./\\"`\[\]{}\s\x00-\x1f]|::)+""")


def namespace_of(instance: str | None) -> str:
    return f"{SYSTEM}://{instance}" if instance else SYSTEM


def refs_of(headings: Iterable[Heading], instance: str | None) -> dict[str, DatasetRef]:
    """By uuid. Titles that are alike gain the start of their uuid, which an export shares with its server."""
    names = {one: _PREFIXES[one.type] + (_part(one.title) or "untitled") for one in headings}
    for length in (8, None):
        counts = Counter(name.lower() for name in names.values())
        names = {
            one: f"{name} ({_part(one.uuid)[:length]})" if counts[name.lower()] > 1 else name
            for one, name in names.items()
        }
    return {one.uuid: DatasetRef(name, namespace_of(instance)) for one, name in names.items()}


def query_ref(dataset: DatasetRef) -> DatasetRef:
    """A virtual dataset's SQL. It fails as a whole, while the dataset over it fails column by column."""
    return dataset._replace(name="superset.sql:" + dataset.name.removeprefix(_PREFIXES["dataset"]))


def short_name(ref: DatasetRef) -> str:
    return ref.name.rpartition(".")[2]


def metric_column(name: str, column_names: Collection[str]) -> str:
    return f"{name} (metric)" if name.lower() in map(str.lower, column_names) else name


def described(heading: Heading, ref: DatasetRef, fields: Iterable[Field], **more: str) -> Dataset:
    properties = {
        "superset_type": heading.type,
        "superset_uuid": heading.uuid,
        "superset_id": heading.id,
        "superset_title": heading.title,
        **more,
    }
    return Dataset(
        ref,
        _KINDS[heading.type],
        tuple(fields),
        complete=True,
        system=SYSTEM,
        description=heading.description,
        owners=heading.owners,
        url=heading.url,
        properties=tuple((name, value) for name, value in properties.items() if value),
    )


def quoted(name: str, dialect: str) -> str:
    """Only where it must be, since the SQL is shown as a column's logic."""
    keywords = Dialect.get_or_raise(dialect).tokenizer_class.KEYWORDS
    is_plain = re.fullmatch(r"[a-z_][a-z0-9_]*", name) and name.upper() not in keywords
    return name if is_plain and name not in _RESERVED else exp.to_identifier(name, quoted=True).sql(dialect)


def in_sql(ref: DatasetRef, dialect: str) -> str:
    return f"superset.{quoted(short_name(ref), dialect)}"


def _part(title: str) -> str:
    return _NOT_IN_A_PART.sub(" ", title).strip()[:200]
