"""A real Spark, in an environment of its own under .cache/."""

import json
import os
import subprocess
from pathlib import Path

from tests.environments import installed

HERE = Path(__file__).parent


def run_on_spark(jobs, functions, folder):
    """A job has a case's `text` and the tables of its `runs`. Each function is called with strings."""
    python = installed(HERE / "spark.txt") / "python"
    asked, answered = folder / "jobs.json", folder / "results.json"
    asked.write_text(json.dumps({"jobs": jobs, "functions": functions}))
    variables = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(python)}
    done = subprocess.run(
        [python, "-P", HERE / "spark_driver.py", asked, answered],
        cwd=folder,
        env=variables,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-6000:]
    return json.loads(answered.read_text())
