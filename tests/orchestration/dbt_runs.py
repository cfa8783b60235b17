"""Writes a dbt project, and runs its assets in Dagster with lineage."""

import json
import subprocess
from dataclasses import dataclass

import dagster as dg

from lineage_assets import with_lineage
from lineage_assets.orchestration.payload import read_payload


def write_project(folder, output, files):
    """Returns the parsed manifest's path. `output` is the profile's one target, or its targets by name."""
    outputs = {"dev": output} if "type" in output else output
    base = {
        "dbt_project.yml": "name: shop\nprofile: shop\nflags: {send_anonymous_usage_stats: false}\n",
        "profiles.yml": json.dumps({"shop": {"target": "dev", "outputs": outputs}}),
    }
    for name, text in (base | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    done = subprocess.run(["dbt", "parse"], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    return folder / "target" / "manifest.json"


@dataclass
class Ran:
    result: dg.ExecuteInProcessResult

    @property
    def metadata(self):
        events = self.result.get_asset_materialization_events()
        return {event.asset_key.path[-1]: event.materialization.metadata for event in events}

    def lineage(self, name):
        return read_payload(self.metadata[name])

    def columns(self, name):
        """Dagster's own column lineage, with each source as `asset/key.column`."""
        found = self.metadata[name]["dagster/column_lineage"].value.deps_by_column
        return {
            column: {f"{dep.asset_key.to_user_string()}.{dep.column_name}" for dep in deps}
            for column, deps in found.items()
        }

    def schema(self, name):
        return {c.name: c.type for c in self.metadata[name]["dagster/column_schema"].value.columns}

    @property
    def error(self):
        [failure] = self.result.get_step_failure_events()
        error = failure.step_failure_data.error
        return error.cause or error


def run(defs):
    job = with_lineage(defs).resolve_implicit_global_asset_job_def()
    return Ran(job.execute_in_process(raise_on_error=False))
