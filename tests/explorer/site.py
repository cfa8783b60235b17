"""The demo's store with what it lacks: a past, gaps, a failure, a doubtful name, a hash and hostile text."""

import subprocess
import sys
from datetime import UTC, datetime

from lineage_assets.analysis.naming import find_name
from lineage_assets.model.dataset import Outcome, Run
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.report import Report
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import open_graph
from lineage_assets.store.record import record

COMMAND = [sys.executable, "-m", "lineage_assets.cli"]
ESTATE = "nursery/estate"
MARKUP = "<img src=x onerror=alert(1)>"
BEFORE = {
    "board_pack": "create view nursery.team.board_pack as\n"
    "select sum(net_revenue) as revenue, count(*) as days\nfrom nursery.marts.finance_daily_revenue",
    "old_pack": "create view nursery.team.old_pack as select net_revenue from nursery.marts.fct_orders",
    "mailing": "create view nursery.team.mailing as select * from nursery.marts.win_back_list, crm.opt_ins",
    "rollup": "insert into nursery.team.rollup select * from crm.opt_ins, crm.visits",
    "consent": "create view nursery.team.consent as select o.consent from crm.opt_ins o",
    "contacts": "create view nursery.staging.contacts as\n"
    "select md5(email) as email_key, count(email) over () as emails from nursery.marts.dim_customers",
    "calls": "create view nursery.team.calls as pivot nursery.marts.win_back_list on full_name",
    "typo": "create view nursery.team.typo as select net_revenue from nursery.marts.fact_orders",
    "markup": f'create view nursery.team.markup as select 1 + net_revenue "{MARKUP}" from nursery.team.typo',
}
AFTER = {
    "board_pack": "create view nursery.team.board_pack as\n"
    "select sum(coalesce(net_revenue, 0)) as revenue\nfrom nursery.marts.sales_daily_revenue"
}


def add_team_reports(home):
    with open_graph(str(home / "lineage.db"), None) as graph:
        dataset = find_name(graph, "stg_deliveries").dataset
        job = graph.writers([dataset])[0].job
    now = datetime.now(UTC)
    failed = Run("failed", dataset, job, Outcome.FAILURE, now, "disk full")
    with open_store(str(home / "lineage.db")) as store, store.write() as connection:
        record(connection, [Report("test", "runs", now, Lineage(runs=(failed,)))])
    folder = home / "team"
    folder.mkdir()
    for files in (BEFORE, AFTER):
        (folder / "old_pack.sql").unlink(missing_ok=True)
        for name, sql in files.items():
            (folder / f"{name}.sql").write_text(sql)
        scan = [*COMMAND, "scan", "team", "--dialect", "duckdb", "--store", "lineage.db"]
        subprocess.run(scan, cwd=home, check=True, capture_output=True)
