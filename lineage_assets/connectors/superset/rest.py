"""Reads a Superset through its REST API. What its lists show to be unchanged is not asked for again."""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from lineage_assets.connectors.superset.client import Client, Json, RefusedError
from lineage_assets.connectors.superset.objects import (
    CONTROLS,
    Board,
    Chart,
    Contents,
    Database,
    DataSource,
    Heading,
    Member,
    description_of,
    mapping_of,
)
from lineage_assets.model.errors import LineageError
from lineage_assets.model.replacing import replacing
from lineage_assets.model.source import digest_of

# Some edits leave a dataset's time of change as it was. Superset logs most, but shows its log to few users.
_TRUSTED_SECONDS = 24 * 3600
_SILENT_EDITS = (
    "DatasetRestApi.refresh",
    *(f"{kind}RestApi.import_" for kind in ("Chart", "Dashboard", "Database", "Dataset", "ImportExport")),
)
_COMMON = ("uuid", "changed_on_utc", "owners.id", "owners.first_name", "owners.last_name")
_COLUMNS = {
    "dataset": (*_COMMON, "table_name", "description", "database.id", "database.database_name"),
    "chart": (
        *_COMMON,
        *("owners.email", "slice_name", "description", "viz_type", "params"),
        *("datasource_id", "datasource_type", "dashboards.id"),
    ),
    "dashboard": (*_COMMON, "owners.email", "dashboard_title"),
}
_TITLES = {"dataset": "table_name", "chart": "slice_name", "dashboard": "dashboard_title"}
_PAGES = {
    "dataset": "explore/?datasource_type=table&datasource_id={}",
    "chart": "explore/?slice_id={}",
    "dashboard": "superset/dashboard/{}/",
}
_SEES_NOTHING = (
    "Superset shows this user no dataset, chart or dashboard. It answers so, with no error, to a user who "
    "has no grants: give the user a role that may read all datasets, such as Alpha"
)


def newest_change(client: Client) -> str:
    query = {
        "columns": ["id", "changed_on_utc"],
        "order_column": "changed_on_delta_humanized",
        "order_direction": "desc",
        "page_size": 1,
    }
    answers = [client.get(f"{kind}/", query) for kind in _COLUMNS]
    lists = [(answer["count"], answer["result"]) for answer in answers]
    return digest_of(lists, _last_silent_edit(client), time.time() // _TRUSTED_SECONDS)


def _last_silent_edit(client: Client) -> str:
    query = {
        "filters": [{"col": "action", "opr": "in", "value": _SILENT_EDITS}],
        "columns": ["dttm"],
        "order_column": "dttm",
        "order_direction": "desc",
        "page_size": 1,
    }
    try:
        return str(client.get("log/", query)["result"])
    except RefusedError:
        return ""


def read_server(client: Client, user: str) -> Contents:
    rows = {kind: client.listed(kind, columns) for kind, columns in _COLUMNS.items()}
    if not any(rows.values()):
        raise LineageError(_SEES_NOTHING)
    copies = _Copies(digest_of(client.url, user), _last_silent_edit(client))
    reader = _Reader(client, rows, copies)
    reader.read_datasets()
    reader.read_charts()
    reader.read_dashboards()
    if problem := copies.save():
        reader.contents.warnings.append(problem)
    return reader.contents


class _Copies:
    """The details that earlier scans fetched, each with the time of change that its list showed then."""

    def __init__(self, name: str, last_edit: str) -> None:
        self._last_edit = last_edit
        home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
        self._file = home / "lineage-assets" / "superset" / f"{name[:16]}-1.json"
        self._old: Json = {}
        self._new: Json = {}
        oldest = time.time() - _TRUSTED_SECONDS
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            saved = json.loads(self._file.read_bytes())
            self._old = {key: copy for key, copy in saved.items() if copy["fetched"] > oldest}

    def get(self, kind: str, row: Json, fetch: Callable[[], Any]) -> Any:
        changed = row.get("changed_on_utc") or row.get("changed_on")
        key = digest_of(kind, row["id"], row.get("uuid"), changed, self._last_edit)
        self._new[key] = self._old.get(key) or {"fetched": time.time(), "value": fetch()}
        return self._new[key]["value"]

    def save(self) -> str | None:
        if self._new == self._old:
            return None
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with replacing(self._file) as draft:
                draft.touch(mode=0o600)
                draft.write_text(json.dumps(self._new), encoding="ascii")
        except OSError as error:
            return f"{self._file} cannot be written ({error.strerror}), so each scan fetches every dataset"
        return None


class _Reader:
    def __init__(self, client: Client, rows: dict[str, list[Json]], copies: _Copies) -> None:
        self.contents = Contents()
        self._client, self._rows, self._copies = client, rows, copies
        self._uuids = {row["id"]: _uuid(row) for row in rows["dataset"]}
        owners = [owner for listed in rows.values() for row in listed for owner in row.get("owners") or ()]
        self._addresses = {owner["id"]: owner["email"] for owner in owners if owner.get("email")}
        self._ask_for_addresses({owner["id"] for owner in owners} - self._addresses.keys())

    def read_datasets(self) -> None:
        databases = self._databases()
        for row in self._rows["dataset"]:
            heading = self._heading("dataset", row)
            if (kept := self._detail(heading, row, partial(self._dataset, heading))) is not None:
                members = {key: tuple(Member(**one) for one in kept[key]) for key in ("columns", "metrics")}
                database = databases.get(row["database"]["id"]) or Database(**kept["database"])
                whole: Json = {**kept, **members, "heading": heading, "database": database}
                self.contents.datasets[heading.uuid] = DataSource(**whole)

    def read_charts(self) -> None:
        for row in self._rows["chart"]:
            heading = self._heading("chart", row)
            dataset = self._uuids.get(row["datasource_id"]) if row["datasource_type"] == "table" else None
            params = mapping_of(row["params"])
            self.contents.charts[heading.uuid] = Chart(heading, dataset, row["viz_type"] or "", params)

    def read_dashboards(self) -> None:
        linked: dict[int, dict[str, str]] = {}
        for row in self._rows["chart"]:
            for dashboard in row.get("dashboards") or ():
                linked.setdefault(dashboard["id"], {})[str(row["id"])] = _uuid(row)
        visible = {str(row["id"]) for row in self._rows["chart"]}
        for row in self._rows["dashboard"]:
            heading = self._heading("dashboard", row)
            if (kept := self._detail(heading, row, partial(self._dashboard, heading))) is not None:
                charts = linked.get(row["id"], {})
                # A layout also keeps the places of charts that were deleted.
                if kept["charts"] > len(charts):
                    charts |= {key: "" for key in _placed_charts(kept["position"]) if key not in visible}
                self.contents.dashboards[heading.uuid] = Board(
                    heading, charts, kept["metadata"], kept["position"]
                )

    def _detail(self, heading: Heading, row: Json, fetch: Callable[[], Json]) -> Any:
        try:
            return self._copies.get(heading.type, row, fetch)
        except RefusedError as error:
            if error.status == 401:
                raise
            self.contents.unreadable[heading.key] = f"{heading.title}: {error}"
            return None

    def _dataset(self, heading: Heading) -> Json:
        given = self._client.get(f"dataset/{heading.id}")["result"]
        database = Database(given["database"]["database_name"], given["database"].get("backend") or "")
        return {**asdict(DataSource.of(heading, database, given)), "heading": None}

    def _dashboard(self, heading: Heading) -> Json:
        given = self._client.get(f"dashboard/{heading.id}")["result"]
        metadata, position = mapping_of(given.get("json_metadata")), mapping_of(given.get("position_json"))
        parts = {
            key: {
                "type": part.get("type"),
                "children": part.get("children"),
                "meta": {"chartId": (part.get("meta") or {}).get("chartId")},
            }
            for key, part in (position or {}).items()
            if isinstance(part, dict)
        }
        return {
            "metadata": metadata and {key: value for key, value in metadata.items() if key in CONTROLS},
            "position": parts,
            "charts": len(given.get("charts") or ()),
        }

    def _databases(self) -> dict[int, Database]:
        used = {row["database"]["id"]: row["database"]["database_name"] for row in self._rows["dataset"]}
        found = {}
        with suppress(RefusedError):
            for row in self._client.listed("database", ("uuid", "changed_on")):
                if row["id"] in used and (
                    kept := self._copies.get("database", row, partial(self._address, row))
                ):
                    found[row["id"]] = replace(Database(**kept), name=used[row["id"]])
        return found

    def _address(self, row: Json) -> Json | None:
        try:
            uri = self._client.get(f"database/{row['id']}/connection")["result"]["sqlalchemy_uri"]
        except RefusedError as error:
            if error.status not in (403, 404):
                raise LineageError(str(error)) from None
            return None
        return asdict(Database.at("", uri))

    def _ask_for_addresses(self, wanted: set[int]) -> None:
        """The list of datasets names their owners, but gives no address."""
        page = 0
        with suppress(RefusedError):
            while wanted - self._addresses.keys():
                answer = self._client.get("dataset/related/owners", {"page": page, "page_size": 100})
                people = answer["result"]
                self._addresses |= {one["value"]: (one.get("extra") or {}).get("email") for one in people}
                page += 1
                if not people or page * 100 >= answer["count"]:
                    break

    def _heading(self, kind: str, row: Json) -> Heading:
        owners = {
            self._addresses.get(owner["id"]) or f"{owner['first_name']} {owner['last_name']}"
            for owner in row.get("owners") or ()
        }
        url = f"{self._client.url}/{_PAGES[kind].format(row['id'])}"
        title = row[_TITLES[kind]] or ""
        return Heading(
            kind, _uuid(row), title, description_of(row), str(row["id"]), tuple(sorted(owners)), url
        )


def _uuid(row: Json) -> str:
    return str(row.get("uuid") or f"id{row['id']}")


def _placed_charts(position: Json) -> list[str]:
    return [part["meta"]["chartId"] for part in position.values() if part["type"] == "CHART"]
