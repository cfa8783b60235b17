"""Datasets and their facets."""

from collections.abc import Sequence
from dataclasses import dataclass

from lineage_assets.exports.openlineage.spec import Json, facet, identity, known
from lineage_assets.model.dataset import CheckResult, Dataset, Outcome
from lineage_assets.model.names import DatasetRef


@dataclass(frozen=True, slots=True)
class Measures:
    """What a run wrote, or what an observation found."""

    rows: int | None = None
    bytes: int | None = None
    version: str | None = None

    @property
    def counted(self) -> bool:
        return self.rows is not None or self.bytes is not None


def dataset_facets(dataset: Dataset) -> Json:
    facets: Json = {}
    if dataset.fields:
        fields = [
            known(
                name=field.name,
                type=field.type,
                description=field.description,
                ordinal_position=place if dataset.complete else None,
            )
            for place, field in enumerate(dataset.fields, 1)
        ]
        facets["schema"] = facet("SchemaDatasetFacet", fields=fields)
    if dataset.description:
        facets["documentation"] = facet("DocumentationDatasetFacet", description=dataset.description)
    if dataset.owners:
        facets["ownership"] = facet("OwnershipDatasetFacet", owners=owners(dataset.owners))
    if dataset.aliases:
        facets["symlinks"] = symlinks(dataset.aliases)
    tags = [_tag(tag, None) for tag in dataset.tags]
    tags += [_tag(tag, field.name) for field in dataset.fields for tag in field.tags]
    if tags:
        facets["tags"] = facet("TagsDatasetFacet", tags=tags)
    return facets


def version_facets(measures: Measures) -> Json:
    version = measures.version
    return {"version": facet("DatasetVersionDatasetFacet", datasetVersion=version)} if version else {}


def symlinks(names: Sequence[DatasetRef]) -> Json:
    return facet("SymlinksDatasetFacet", identifiers=[{**identity(name), "type": "TABLE"} for name in names])


def owners(names: Sequence[str]) -> list[Json]:
    return [{"name": name} for name in names]


def assertions(checks: Sequence[CheckResult]) -> Json:
    found = [
        known(
            assertion=check.name,
            name=check.name,
            success=check.outcome is Outcome.SUCCESS,
            column=check.column,
            severity={Outcome.WARNING: "warn", Outcome.FAILURE: "error"}.get(check.outcome),
            description=check.message,
        )
        for check in checks
        if check.outcome is not Outcome.SKIPPED
    ]
    return facet("DataQualityAssertionsDatasetFacet", assertions=found)


def _tag(tag: str, field: str | None) -> Json:
    key, _, value = tag.partition("=")
    return known(key=key, value=value or "true", source="INTEGRATION", field=field)
