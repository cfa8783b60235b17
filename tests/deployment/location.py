"""A code location for the workers, whose harvest is made to need two of them, and to lose two processes."""

import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import dagster as dg
import pandas as pd
from dagster_dbt import DbtCliResource, dbt_assets

from deploy.executor import EXECUTOR
from lineage_assets import sql_asset, with_lineage
from lineage_assets.sync.spread import shares, staging

FOLDER = Path(os.environ["TEST_FOLDER"])


def die_once(name):
    with suppress(FileExistsError):
        (FOLDER / f"died-{name}").touch(exist_ok=False)
        os.kill(os.getpid(), signal.SIGKILL)


def read_beside_another_worker(*args):
    """The first to parse waits for a second, or on a busy machine it might do all before that has begun."""
    outcomes, count = staging.read_and_stage(*args)
    if count:
        (FOLDER / f"parsed-by-{os.getppid()}").touch()
        while len(list(FOLDER.glob("parsed-by-*"))) < 2:
            time.sleep(0.05)
        die_once("parsing")
    return outcomes, count


def record_and_die(*args, record=staging.refresh_from_staged):
    done = record(*args)
    die_once("recording")
    return done


shares.WORTH_A_SHARE = 50_000
shares.read_and_stage = read_beside_another_worker
staging.refresh_from_staged = record_and_die


@dg.asset
def prices() -> pd.DataFrame:
    return pd.DataFrame({"net": [10], "tax": [2]})


@dg.asset
def gross(prices: pd.DataFrame) -> pd.DataFrame:
    return prices.assign(gross=prices["net"] + prices["tax"])[["gross"]]


@sql_asset("SELECT 1 AS id, 5 AS fee", connection=dg.EnvVar("TEST_WAREHOUSE"), dialect="postgres")
def fees(): ...


@sql_asset("SELECT sum(fee) AS due FROM fees", connection=dg.EnvVar("TEST_WAREHOUSE"), dialect="postgres")
def bills(): ...


@dbt_assets(manifest=FOLDER / "dbt/target/manifest.json")
def models(context: dg.AssetExecutionContext, dbt: DbtCliResource):
    yield from dbt.cli(["build"], context=context).stream()


ASSETS = [prices, gross, fees, bills, models]
defs = with_lineage(
    dg.Definitions(
        assets=ASSETS,
        jobs=[dg.define_asset_job("build", ASSETS)],
        resources={"dbt": DbtCliResource(project_dir=FOLDER / "dbt")},
        executor=EXECUTOR,
    ),
    config=FOLDER / "estate/lineage.yaml",
)
