"""What Dagster's own tables say happened. None of the code under test takes part in reading them."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

import yaml
from sqlalchemy import create_engine

MADE, PLANNED = "ASSET_MATERIALIZATION", "ASSET_MATERIALIZATION_PLANNED"
ENDINGS = {"PIPELINE_SUCCESS": "COMPLETE", "PIPELINE_FAILURE": "FAIL", "PIPELINE_CANCELED": "ABORT"}


class Logged(NamedTuple):
    run: str
    round: str
    type: str
    asset: str | None
    at: datetime


class Records:
    def __init__(self, home):
        storage = yaml.safe_load((home / "dagster.yaml").read_text())["storage"]
        self._engine = create_engine(storage["postgres"]["postgres_url"], pool_pre_ping=True)

    def close(self):
        self._engine.dispose()

    def log(self):
        """The plans, materializations and endings of all runs."""
        rows = self._rows(
            "SELECT run_id, value, dagster_event_type, asset_key, timestamp FROM event_logs"
            " JOIN run_tags USING (run_id) WHERE key = 'round' AND dagster_event_type = ANY(%s)"
            " ORDER BY event_logs.id",
            [MADE, PLANNED, *ENDINGS],
        )
        return [
            Logged(run, round_, type_, asset and json.loads(asset)[0], at.replace(tzinfo=UTC))
            for run, round_, type_, asset, at in rows
        ]

    def made(self):
        return self._rows("SELECT count(*) FROM event_logs WHERE dagster_event_type = %s", MADE)[0][0]

    def run(self, attempt):
        """Its id and its status, or two Nones until it is launched."""
        query = "SELECT run_id, status FROM runs JOIN run_tags USING (run_id) WHERE (key, value) = (%s, %s)"
        return next(iter(self._rows(query, "attempt", str(attempt))), (None, None))

    def ticks(self, since, status):
        """The messages or errors of our sensor's ticks that began after `since`."""
        rows = self._rows(
            "SELECT tick_body FROM job_ticks WHERE status = %s AND timestamp > %s AND tick_body LIKE %s",
            status,
            datetime.fromtimestamp(since, UTC),
            '%"openlineage_sensor"%',
        )
        return [str(tick["skip_reason"] or tick["error"]) for tick in (json.loads(body) for (body,) in rows)]

    def _rows(self, query, *values):
        with self._engine.connect() as connection:
            return connection.exec_driver_sql(query, values).all()
