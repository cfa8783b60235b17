"""The warehouses that lineage.yaml lets entity lineage read."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from lineage_assets.connectors.warehouse.rows import WarehouseRows
from lineage_assets.connectors.warehouse.source import system_at
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.errors import LineageError
from lineage_assets.model.namespaces import url_namespace
from lineage_assets.model.rows import Match, Row, Rows, UnreadableError
from lineage_assets.sync.config.keys import EntityOptions
from lineage_assets.sync.config.section import Section
from lineage_assets.sync.project import Project


@contextmanager
def open_rows(project: Project) -> Iterator[Rows]:
    section = project.config.section(EntityOptions) if project.config else None
    if section is None or not (listed := section.read().entities):
        raise LineageError(
            "No warehouse may be asked for rows. Name one in lineage.yaml:\n"
            "entities:\n  - url: postgresql://reader:${PASSWORD}@host/database"
        )
    base = project.folder.resolve()
    with ExitStack() as stack:
        warehouses = [
            WarehouseRows(
                system_at(one.url, one.timeout, base),
                one.namespace or url_namespace(one.url, base.as_posix()),
                one.schemas,
                stack,
            )
            for one in listed
        ]
        yield _Warehouses(warehouses, section)


class _Warehouses:
    def __init__(self, warehouses: Sequence[WarehouseRows], section: Section[EntityOptions]) -> None:
        self._warehouses, self._section = warehouses, section

    def find(self, dataset: Dataset, where: Sequence[Match], most: int) -> list[Row]:
        try:
            homes = [(one, table) for one in self._warehouses if (table := one.relation_of(dataset))]
            if len(homes) == 1:
                return homes[0][0].find(dataset, homes[0][1], where, most)
        except UnreadableError as error:
            raise UnreadableError(self._section.scrubbed(str(error))) from None
        raise UnreadableError(
            "several warehouses under `entities` have a table of that name"
            if homes
            else "it is not a table of any warehouse under `entities`"
        )
