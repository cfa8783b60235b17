"""What each page takes as given, and what cannot be run. A page with no scene starts in an empty folder."""

import json
import re
import shutil
import sys
from pathlib import Path

from tests.sync.extraction import reader

# The start of a command, and why it is only checked for its spelling.
NOT_RUN = {
    "make ": "it would run the tests or the demo again; see .ci/run",
    "pip install": "tests/install/test_installed.py installs it",
    "uv add": "tests/install/test_installed.py installs it from git",
    "lineage demo": "tests/demo/built.py runs it once for all",
    "dagster dev": "tests/demo/test_served.py runs it on a free port",
    "dg dev": "tests/demo/test_served.py runs it on a free port",
    "lineage scan --watch": "it never ends; see tests/cli/test_watch.py",
}
# A page and some words of a block, and why the block is only checked for its spelling.
NOT_RUN_BLOCKS = {
    ("architecture", "asset materializes"): "a diagram",
    ("check", "on: pull_request"): "it needs GitHub",
    ("superset", "lineage superset undo"): "it needs Superset; see tests/connectors/superset/live_writing.py",
    ("superset", "[from lineage]"): "it needs Superset; see tests/connectors/superset/live_writing.py",
}
NOT_RUN_PAGES = {
    "deployment": "tests/deployment runs them, but for the container and the cluster, which it lacks",
    "operating": "tests/operating runs them",
}

SHOP = {
    "warehouse/sql/tables.sql": (
        "CREATE TABLE raw.orders (id int, amount numeric);\n"
        "CREATE TABLE mart.fct_orders AS SELECT id, amount FROM raw.orders;\n"
        "CREATE VIEW mart.revenue AS SELECT sum(amount) AS total FROM mart.fct_orders;\n"
    ),
    "etl/report.sql": "-- Sales\n\nCREATE TABLE mart.report AS SELECT amount FROM mart.fact_orders;\n",
}
_TICK = """
import dagster as dg
from bikes.definitions import defs

repository = defs().get_repository_def()
with dg.DagsterInstance.get() as instance:
    with dg.build_sensor_context(instance=instance, repository_def=repository) as context:
        repository.get_sensor_def("openlineage_sensor").evaluate_tick(context)
"""


def shop(shell):
    shell.write(SHOP)
    shell.commit()


def scanned_shop(shell):
    shop(shell)
    shell.lineage("scan", "warehouse", "etl")


def two_names(shell):
    shell.write(
        {"a.sql": "CREATE TABLE shop.sales.orders (id int);", "b.sql": "CREATE TABLE sales.orders (id int);"}
    )
    shell.lineage("scan", "b.sql")
    shell.lineage("scan", "a.sql", "--namespace", "postgres://db:5432")


def procedure(shell):
    body = "CREATE PROCEDURE load_bills AS INSERT INTO bills (due) SELECT SUM(fee) FROM orders"
    shell.write({"load_bills.sql": body, "tables.sql": "CREATE TABLE orders (id int, fee money)"})


def dynamic_sql(shell):
    shell.fixture("mock_claude").respond = reader.answering({"etl/daily.sql": [reader.TOTAL]})
    shell.write({"etl/tables.sql": reader.TABLES, "etl/daily.sql": reader.DYNAMIC})
    shell.write({"lineage.yaml": "sources: [{name: etl, kind: sql, path: etl, dialect: tsql}]"})


def demo(shell):
    home = shell.fixture("built_demo").copy_to(shell.folder / ".lineage")
    shell.write(
        {"report.sql": "CREATE TABLE report AS SELECT sum(net_revenue) AS total FROM marts.fct_orders"}
    )
    shutil.make_archive("dashboard_export", "zip", home / "nursery" / "estate" / "superset")
    shell.placeholders["HASH"] = lambda: re.search(r"[0-9a-f]{12,}", shell.printed)[0]
    # The demo has no past to speak of.
    shell.placeholders["3 months ago"] = lambda: "now"
    shell.before["lineage scan"] = lambda: shell.patch.setenv("LINEAGE_CONFIG", str(home / "nursery/estate"))


def demo_and_export(shell):
    demo(shell)
    # An export that is scanned beside the demo's own copy would give every chart twice.
    shell.before["lineage scan"] = lambda: shell.lineage("store", "forget", "superset:nursery/superset")


def bikes(shell):
    shutil.copytree(Path(__file__).with_name("bikes"), shell.folder, dirs_exist_ok=True)
    shell.write({".gitignore": ".env\n*.duckdb\ntarget\nlogs\n.local_defs_state\n__pycache__\n.user.yml\n"})
    shell.patch.setenv("BIKES_DB", str(shell.folder / "bikes.duckdb"))
    shell.commit()


def first_steps(shell):
    """In place of `dg dev`: the same run, and one tick. As there, only Dagster is told of DAGSTER_HOME."""
    bikes(shell)
    (home := shell.folder.parent / "home").mkdir()
    shell.write({".env": f"DAGSTER_HOME={home}\n"})
    shell.patch.setenv("PYTHONPATH", str(shell.folder / "src"))

    def materialize():
        shell.program("dotenv", "run", "--", "dg", "launch", "--assets", "*")
        shell.program("dotenv", "run", "--", sys.executable, "-c", _TICK)
        made = {output["name"] for event in shell.receiver.events for output in event.get("outputs", ())}
        assert made >= {"bikes.raw.rides", "bikes.analytics.district_revenue", "reports/long_rides"}

    def drop_minutes():
        model = Path("transform/models/staging/stg_rides.sql")
        model.write_text(model.read_text().replace("    minutes,\n", ""))

    shell.before |= {"lineage trace": materialize, "lineage check": drop_minutes}


def dbt_project(shell):
    from dagster_dbt import DbtProject

    bikes(shell)
    shell.patch.chdir("transform")
    shell.program("dbt", "parse")
    shell.names["project"] = DbtProject(Path.cwd())
    shell.before["dbt docs"] = lambda: _load_rides(shell)


def pull_request(shell):
    """The first command is for SQL files, and the others for a dbt project."""
    bikes(shell)
    shell.write({f"legacy/{name}": text for name, text in SHOP.items()})
    shell.commit()
    shell.patch.chdir("legacy")

    def artifacts():
        shell.program("dbt", "compile")
        shutil.copytree("target", "prod-artifacts")

    shell.before["lineage check --base main --compile"] = lambda: shell.patch.chdir("../transform")
    shell.before["lineage check --base prod"] = artifacts


def _load_rides(shell):
    import duckdb

    with duckdb.connect(shell.folder / "bikes.duckdb") as connection:
        rides = json.dumps(str(shell.folder / "data" / "rides.csv"))
        connection.execute(f"CREATE SCHEMA raw; CREATE TABLE raw.rides AS FROM {rides}")


QUICK = {"scan": shop, "review": scanned_shop, "names": two_names, "sql": procedure, "claude": dynamic_sql}
SLOW = {
    **dict.fromkeys("README api audit demo explorer exports governance json questions sources".split(), demo),
    "superset": demo_and_export,
    "getting-started": first_steps,
    "dbt": dbt_project,
    "check": pull_request,
}
