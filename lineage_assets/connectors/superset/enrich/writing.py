"""Goes through Superset's datasets and charts, and sets or removes our part of each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import count

from lineage_assets.connectors.superset.client import Client, Json, RefusedError
from lineage_assets.connectors.superset.dashboard.identity import OURS
from lineage_assets.connectors.superset.enrich.edits import Edit, Wanted, chart_edit, dataset_edit
from lineage_assets.connectors.superset.enrich.texts import Context
from lineage_assets.connectors.superset.names import metric_column
from lineage_assets.connectors.superset.writes import Writes, Written
from lineage_assets.model.errors import LineageError

_TITLES = {"dataset": "table_name", "chart": "slice_name"}


@dataclass(frozen=True, slots=True)
class Enrichment:
    """By UUID. What it does not hold has not been scanned, and is left as it is."""

    datasets: Mapping[str, Context]
    charts: Mapping[str, str | None]
    """Their warnings."""


def write_context(client: Client, enrichment: Enrichment, owners: bool, writes: Writes) -> None:
    users = _users(client) if owners and any(one.owners for one in enrichment.datasets.values()) else {}
    unknown = 0
    for row in _listed(client, "dataset", writes):
        if (context := enrichment.datasets.get(row["uuid"])) is None:
            unknown += 1
        else:
            _update(client, "dataset", row, partial(_with_context, context, users), writes)
    for row in _listed(client, "chart", writes):
        if row["uuid"] in enrichment.charts:
            _update_chart(client, row, enrichment.charts[row["uuid"]], writes)
        else:
            unknown += 1
    if unknown:
        writes.notes.append(f"Datasets and charts that are not scanned yet, and were left alone: {unknown}.")


def remove_context(client: Client, writes: Writes) -> None:
    for row in _listed(client, "dataset", writes):
        _update(client, "dataset", row, lambda dataset: dataset_edit(dataset, Wanted()), writes)
    for row in _listed(client, "chart", writes):
        _update_chart(client, row, None, writes)


def _listed(client: Client, kind: str, writes: Writes) -> list[Json]:
    rows = client.listed(kind, ("uuid", _TITLES[kind], "description"))
    if not rows and kind == "dataset":
        writes.problems.append("Superset shows this user no dataset; give the user a role that sees them")
    return [row for row in rows if row["uuid"] not in OURS]


def _with_context(context: Context, users: Mapping[str, int], dataset: Json) -> Edit:
    columns = [column["column_name"] for column in dataset.get("columns") or ()]
    addresses = (owner.strip().lower() for owner in context.owners)
    wanted = Wanted(
        context.description,
        context.warning,
        context.fields.get,
        lambda name: context.fields.get(metric_column(name, columns)),
        {users[address]: address for address in addresses if address in users},
    )
    return dataset_edit(dataset, wanted)


def _update_chart(client: Client, row: Json, warning: str | None, writes: Writes) -> None:
    """The list has its description, so a chart with nothing to change costs no request."""
    edit = chart_edit(row, warning)
    if edit.body or edit.problems:
        _update(client, "chart", row, lambda chart: chart_edit(chart, warning), writes)


def _update(client: Client, kind: str, row: Json, edit_of: Callable[[Json], Edit], writes: Writes) -> None:
    """Superset has no conditional write, so each object is read at the last moment before it is written."""
    path, title = f"{kind}/{row['id']}", row[_TITLES[kind]] or ""
    try:
        edit = edit_of(client.get(path)["result"])
        writes.problems += [f"{kind} {title}: {problem}" for problem in edit.problems]
        if edit.body and not writes.dry_run:
            client.put(path, edit.body)
    except RefusedError as error:
        if error.status == 401:
            raise
        if error.status != 404:  # Somebody has just deleted it.
            writes.problems.append(f"{kind} {title}: {error}")
        return
    if edit.body:
        writes.written.append(Written(kind, row["id"], title, "update", tuple(edit.changes)))


def _users(client: Client) -> dict[str, int]:
    """The ids of the active users, by address."""
    return {
        address.lower(): row["value"]
        for row in _related_owners(client)
        if (address := row.get("extra", {}).get("email")) and row["extra"].get("active", True)
    }


def _related_owners(client: Client) -> Iterator[Json]:
    seen = 0
    for page in count():
        try:
            answer = client.get("dataset/related/owners", {"page": page, "page_size": 100})
        except RefusedError as error:
            raise LineageError(f"{error}, or set `owners: false` under `enrich`") from None
        yield from answer["result"]
        seen += len(answer["result"])
        if not answer["result"] or seen >= answer["count"]:
            return
