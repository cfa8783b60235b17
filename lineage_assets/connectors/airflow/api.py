"""Finished task instances from Airflow's REST API: v2 in Airflow 3, v1 in Airflow 2. It changes nothing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import httpx

from lineage_assets.connectors.airflow.options import AirflowOptions
from lineage_assets.model.dataset import Outcome
from lineage_assets.model.errors import LineageError
from lineage_assets.model.moments import zoned
from lineage_assets.model.source import digest_of

MOST_INSTANCES = 200_000
_PAGE = 100
_INSTANCES = "dags/~/dagRuns/~/taskInstances"
_OUTCOMES = {
    "success": Outcome.SUCCESS,
    "failed": Outcome.FAILURE,
    "skipped": Outcome.SKIPPED,
    "upstream_failed": Outcome.SKIPPED,
}


@dataclass(frozen=True, slots=True)
class Attempt:
    job: str
    run_id: str
    outcome: Outcome
    at: datetime
    index: int
    """Which instance of a mapped task it is; -1 for any other task."""


def attempts(options: AirflowOptions) -> list[Attempt]:
    found: dict[Attempt, None] = {}
    with _signed_in(options) as api:
        offset = 0
        while rows := (page := api.page(offset, _PAGE))["task_instances"]:
            found.update(
                dict.fromkeys(_attempt(row) for row in rows if row["state"] in _OUTCOMES and row["end_date"])
            )
            offset += len(rows)
            total = page.get("total_entries")
            if max(offset, total or 0) > MOST_INSTANCES:
                raise LineageError(f"more than {MOST_INSTANCES:,} tasks ran within `history`; shorten it")
            if total is not None and offset >= total:
                break
    return list(found)


def newest_change(options: AirflowOptions) -> str:
    """Counts from the start of today, so that it moves when a task ends and not as old ones age."""
    with _signed_in(options) as api:
        api.since = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - options.history
        counts = [api.page(0, 1, state=state).get("total_entries") for state in ("success", "failed")]
        return digest_of(counts)


def _attempt(row: dict[str, Any]) -> Attempt:
    at = zoned(datetime.fromisoformat(row["end_date"]))
    job, index = f"{row['dag_id']}.{row['task_id']}", row.get("map_index", -1)
    return Attempt(job, row["dag_run_id"], _OUTCOMES[row["state"]], at, index)


class _Api:
    def __init__(self, client: httpx.Client, options: AirflowOptions) -> None:
        self._client = client
        self._base = re.sub(r"/api/v[12]$", "", (options.url or "").rstrip("/"))
        self.since = datetime.now(UTC) - options.history
        if options.token:
            client.headers["Authorization"] = f"Bearer {options.token.get_secret_value().strip()}"
        self._version = 1 if client.get(f"{self._base}/api/v2/version").status_code == 404 else 2
        if options.password and not options.token:
            username, password = options.username or "", options.password.get_secret_value()
            if self._version == 1:
                client.auth = httpx.BasicAuth(username, password)
            else:
                answer = client.post(
                    f"{self._base}/auth/token", json={"username": username, "password": password}
                )
                client.headers["Authorization"] = f"Bearer {_json(answer)['access_token']}"

    def page(self, offset: int, limit: int, **more: str) -> Any:
        query = {"end_date_gte": self.since.isoformat(), "limit": str(limit), "offset": str(offset), **more}
        if self._version == 2:
            query["order_by"] = "end_date"
        return _json(self._client.get(f"{self._base}/api/v{self._version}/{_INSTANCES}", params=query))


@contextmanager
def _signed_in(options: AirflowOptions) -> Iterator[_Api]:
    try:
        with httpx.Client(timeout=60) as client:
            yield _Api(client, options)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise LineageError(
            f"Airflow at {options.url} could not be reached: {error or type(error).__name__}"
        ) from None
    except (KeyError, TypeError, ValueError, AttributeError):
        raise LineageError(f"{options.url} does not answer as Airflow's REST API does; check `url`") from None


def _json(answer: httpx.Response) -> Any:
    if answer.status_code in (401, 403):
        advice = "check `token`, or `username` and `password`, and that the user may read task instances"
        raise LineageError(f"Airflow refused the sign-in ({answer.status_code}); {advice}")
    if not answer.is_success:
        raise LineageError(
            f"Airflow answered {answer.status_code} {answer.reason_phrase} for {answer.url.path}; check `url`"
        )
    return answer.json()
