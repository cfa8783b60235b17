"""What facets say of a dataset, of a job, and of the columns between them."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress

from lineage_assets.connectors.openlineage.events import Json, part, parts, ref_of, text
from lineage_assets.connectors.openlineage.history import Account
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import Dataset, DatasetKind, Field, Job
from lineage_assets.model.definition import Column, Edge, EdgeKind, Logic, Step, Subtype
from lineage_assets.model.names import ASSET_NAMESPACE, DBT_NAMESPACE, ColumnRef, DatasetRef, dbt_ref
from lineage_assets.model.secrets import redact, redact_code

_KINDS = {"VIEW": DatasetKind.VIEW, "FILE": DatasetKind.FILE, "TOPIC": DatasetKind.TOPIC}
_KINDS |= {"STREAM": DatasetKind.TOPIC, "MODEL": DatasetKind.ML_MODEL, "JOB_OUTPUT": DatasetKind.ASSET}


def dataset_of(ref: DatasetRef, facets: Json, model: str | None = None) -> Dataset:
    """Never `complete`: an event may be old, and must not hide a column that the database has gained."""
    tags: dict[str | None, list[str]] = {}
    for tag in parts(part(facets, "tags"), "tags"):
        if key := text(tag, "key"):
            value = text(tag, "value")
            tags.setdefault(text(tag, "field"), []).append(
                key if value in (None, "true") else redact(f"{key}={value}")
            )
    fields = {
        name: Field(name, text(field, "type"), _prose(field), tuple(tags.get(name, ())))
        for field in parts(part(facets, "schema"), "fields")
        if (name := text(field, "name"))
    }
    links = [*map(ref_of, parts(part(facets, "symlinks"), "identifiers")), dbt_ref(model) if model else None]
    kind = _KINDS.get((text(part(facets, "datasetType"), "datasetType") or "").upper())
    return Dataset(
        ref,
        kind or _kind_of(ref),
        tuple(fields.values()),
        aliases=tuple(dict.fromkeys(link for link in links if link and link != ref)),
        description=_prose(part(facets, "documentation")),
        owners=_owners(facets),
        tags=tuple(tags.get(None, ())),
    )


def job_of(name: str, account: Account) -> Job:
    airflow = part(account.facets, "airflow")
    dag, after = text(airflow, "dag"), airflow.get("after")
    if isinstance(after, str) and len(after) < 100_000:  # The provider sends the list as Python shows it.
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            after = ast.literal_eval(after)
    upstream = sorted(f"{dag}.{task}" for task in after) if dag and isinstance(after, list | set) else []
    return Job(
        name,
        account.system,
        _prose(part(account.facets, "documentation")),
        tuple(owner for owner in _owners(account.facets) if owner != "airflow"),
        after=tuple(upstream),
    )


def stated_lineage(ref: DatasetRef, account: Account) -> Json | None:
    """The `lineage` facet's entry for an output, which says exactly which inputs feed it."""
    entries = (
        each for each in parts(part(account.facets, "lineage"), "entries") if each.get("type") != "JOB"
    )
    return next((each for each in entries if ref_of(each) == ref), None) or account.outputs.get(ref, {}).get(
        "lineage"
    )


def columns_of(facet: Json, listed: Sequence[str]) -> Iterator[tuple[Column, list[Edge]]]:
    """From a `columnLineage` or a `lineage` facet. `listed` are the dataset's columns, where known."""
    for name, entry in part(facet, "fields").items():
        if not name.strip():
            continue
        nested = name not in listed and name.partition(".")[0] in listed
        column, *path = name.split(".") if nested else [name]
        given = [*parts(entry, "inputFields"), *parts(entry, "inputs"), *parts(entry, "inputDatasets")]
        edges = [edge for source in given for edge in _edges(source, column, tuple(path), part(entry))]
        said = [text(each, "description") for source in given for each in parts(source, "transformations")]
        codes = dict.fromkeys(filter(None, (*said, text(entry, "transformationDescription"))))
        yield Column(column, Logic(tuple(Step(redact_code(code)) for code in codes))), edges


def row_edges(facet: Json) -> Iterator[Edge]:
    for source in (*parts(facet, "dataset"), *parts(facet, "inputs")):
        if text(source, "field"):
            yield from _edges(source, None, (), {})


def _edges(source: Json, column: str | None, path: tuple[str, ...], entry: Json) -> Iterator[Edge]:
    """With no word on how, a value counts as transformed: calling it a copy would be a guess."""
    ref = ref_of(source) if source.get("type") != "JOB" else None
    older = (text(entry, "transformationType") or "").upper()
    for how in (list(parts(source, "transformations")) or [{}]) if ref else ():
        assert ref
        subtype = Subtype.__members__.get((text(how, "subtype") or older).upper())
        if subtype is None:
            indirect = (text(how, "type") or "").upper() == "INDIRECT"
            subtype = Subtype.CONDITIONAL if indirect else Subtype.TRANSFORMATION
        if column is None and subtype.kind is not EdgeKind.ROWS:
            subtype = Subtype.FILTER
        field = ColumnRef(ref, text(source, "field"))
        masking = how.get("masking") is True or older == "MASKED"
        # Older Spark integrations repeat the dataset's joins and filters under every column.
        shapes_rows = subtype.kind is EdgeKind.ROWS
        yield Edge(field, None, subtype) if shapes_rows else Edge(field, column, subtype, masking, path)


def _kind_of(ref: DatasetRef) -> DatasetKind:
    if is_table(ref):
        return DatasetKind.TABLE
    if ref.namespace in (ASSET_NAMESPACE, DBT_NAMESPACE):
        return DatasetKind.ASSET
    return DatasetKind.TOPIC if (ref.namespace or "").startswith(("kafka", "pubsub")) else DatasetKind.FILE


def _owners(facets: Json) -> tuple[str, ...]:
    names = (text(owner, "name") for owner in parts(part(facets, "ownership"), "owners"))
    return tuple(dict.fromkeys(name.strip() for name in names if name))


def _prose(holder: Json) -> str | None:
    found = text(holder, "description")
    return found and redact(found)
