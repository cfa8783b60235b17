"""A Superset, or its exports, as the units of a scan: one for each dataset, chart and dashboard."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from lineage_assets.connectors.superset.bundle import read_exports
from lineage_assets.connectors.superset.charts import Asked, asked_by, read_chart
from lineage_assets.connectors.superset.dashboards import read_dashboard
from lineage_assets.connectors.superset.datasets import Placed, read_dataset
from lineage_assets.connectors.superset.names import refs_of
from lineage_assets.connectors.superset.objects import Chart, Contents, DataSource
from lineage_assets.connectors.superset.options import Connection, SupersetOptions
from lineage_assets.connectors.superset.rest import read_server
from lineage_assets.model.catalog import Catalog, Table
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.options import Setting, SourceOptions
from lineage_assets.model.saved import failing_unit, finished_unit
from lineage_assets.model.source import Plan, Unit, digest_of
from lineage_assets.sql import known_dialect

_NAMED_BY_ID = re.compile(r"\b(?:dataset|metric)\([^()]*?\b(\d+)\s*[,)]")
_SIZE_OF_A_QUERY = 800
"""The characters of SQL that take as long to trace as the query that is written for an object."""
_WORDS = re.compile(r'"([^"\n]+)"|\[([^]\n]+)\]|([\w$]+)')


@dataclass(frozen=True, slots=True)
class Superset:
    options: SupersetOptions
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        contents = self._contents()
        refs = refs_of(contents.headings, self.options.instance)
        datasets = self._datasets(contents, refs, known)
        charts = _charts(contents, refs, datasets)
        by_id = datasets | {placed.source.heading.id or uuid: placed for uuid, placed in datasets.items()}
        units = [*map(_dataset_unit, datasets.values()), *(_chart_unit(c, contents) for c in charts.values())]
        for uuid, board in contents.dashboards.items():
            heading, read = board.heading, partial(read_dashboard, board, refs[uuid], charts, by_id)
            if any(_is_lost(chart, contents) for chart in board.charts.values()):
                units.append(
                    failing_unit(heading.key, heading.file, f"a chart of {heading.title} could not be read")
                )
            else:
                units.append(finished_unit(heading.key, heading.file, read))
        is_file = not self.options.url
        units += [
            failing_unit(key, key if is_file else None, why) for key, why in contents.unreadable.items()
        ]
        warnings = (*self.setting.unlisted, *contents.warnings, *self._unplaced(contents))
        # A file that cannot be read does not say which object it held.
        return Plan(
            units, warnings=warnings, partial=bool(self.setting.unlisted or (is_file and contents.unreadable))
        )

    def _contents(self) -> Contents:
        if not self.options.url:
            return read_exports(self.setting)
        with self.options.connected() as client:
            try:
                return read_server(client, self.options.username or "")
            except (KeyError, TypeError, AttributeError):
                raise LineageError(f"{client.url} does not answer as Superset 6's REST API does") from None

    def _datasets(self, contents: Contents, refs: dict[str, DatasetRef], known: Catalog) -> dict[str, Placed]:
        placed = {uuid: self._placed(source, refs[uuid], known) for uuid, source in contents.datasets.items()}
        by_id = {one.source.heading.id: one for one in placed.values()}
        return {
            uuid: replace(one, others=tuple(by_id[key] for key in _ids(one.source) if key in by_id))
            for uuid, one in placed.items()
        }

    def _placed(self, source: DataSource, ref: DatasetRef, known: Catalog) -> Placed:
        database = source.database
        given, usual = self.options.connections.get(database.name, Connection()), self.options
        dialect = known_dialect(given.dialect or database.backend) or known_dialect(usual.dialect or "")
        if given.dialect and known_dialect(given.dialect) is None:
            raise LineageError(f"unknown dialect '{given.dialect}' for {database.name}, under `connections`")
        is_default = source.catalog in (None, database.database) or database.database is None
        place = {
            "database": (is_default and given.database)
            or source.catalog
            or database.database
            or usual.database,
            "schema": source.schema or given.default_schema or database.schema or usual.default_schema,
            "dialect": dialect,
        }
        search_path = SourceOptions.model_validate(place).search_path
        namespace = given.namespace or database.namespace or usual.namespace
        tables = _tables(source, namespace, known)
        return Placed(source, ref, dialect or "", namespace, search_path, tables)

    def _unplaced(self, contents: Contents) -> Iterable[str]:
        databases = {source.database.name: source.database for source in contents.datasets.values()}
        for name in sorted(self.options.connections.keys() - databases.keys()):
            yield f"`connections` has {name}, but no dataset is in a database of that name"
        for name, database in databases.items():
            if self.options.url and not (
                database.namespace
                or database.database
                or self.options.namespace
                or name in self.options.connections
            ):
                yield (
                    f"This user may not read the address of the database {name}, so its tables are joined by "
                    "name alone. Give its `namespace` under `connections`"
                )


def _texts(source: DataSource) -> str:
    return "\n".join((source.sql, *(member.expression for member in (*source.columns, *source.metrics))))


def _ids(source: DataSource) -> list[str]:
    return sorted(set(_NAMED_BY_ID.findall(_texts(source))) - {source.heading.id})


def _tables(source: DataSource, namespace: str | None, known: Catalog) -> tuple[Table, ...]:
    """Any word may be a table's name. One that is known by a bare name only may lie in any schema."""
    text = f"{_texts(source)} {source.template_params}" if source.sql else _texts(source)
    words = {"".join(parts).lower() for parts in _WORDS.findall(text)} | {source.heading.title.lower()}
    return tuple(
        table
        for word in sorted(words)
        for table in known.tables_named(word)
        if len(table.parts) > 1 and table.parts[0] != "superset"
        if namespace is None or table.ref.namespace in (None, namespace)
    )


def _charts(contents: Contents, refs: dict[str, DatasetRef], datasets: dict[str, Placed]) -> dict[str, Asked]:
    by_id = {chart.heading.id: chart for chart in contents.charts.values()}

    def other(key: str) -> tuple[Chart, Placed] | None:
        chart = by_id.get(key)
        return (chart, datasets[chart.dataset]) if chart and chart.dataset in datasets else None

    return {
        uuid: asked_by(chart, refs[uuid], datasets.get(chart.dataset or ""), other)
        for uuid, chart in contents.charts.items()
    }


def _dataset_unit(placed: Placed) -> Unit:
    heading, after = placed.source.heading, tuple(other.source.heading.key for other in placed.others)
    size = len(_texts(placed.source)) + _SIZE_OF_A_QUERY
    return Unit(heading.key, digest_of(placed), partial(read_dataset, placed), after, size, file=heading.file)


def _is_lost(uuid: str, contents: Contents) -> bool:
    """The chart or its dataset may be among what could not be read, so its last good lineage should stay."""
    chart = contents.charts.get(uuid)
    is_missing = chart is None or (chart.dataset is not None and chart.dataset not in contents.datasets)
    return bool(contents.unreadable and uuid and is_missing)


def _chart_unit(asked: Asked, contents: Contents) -> Unit:
    heading = asked.heading
    if _is_lost(heading.uuid, contents):
        return failing_unit(heading.key, heading.file, f"the dataset of {heading.title} could not be read")
    after = tuple(dict.fromkeys(placed.source.heading.key for placed, _ in asked.queries))
    return Unit(
        heading.key,
        digest_of(asked),
        partial(read_chart, asked),
        after,
        _SIZE_OF_A_QUERY * len(asked.queries),
        file=heading.file,
    )
