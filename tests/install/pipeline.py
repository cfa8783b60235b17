"""Run by an installed copy: two SQL assets and a tick of the sensor, with nothing that an extra brings."""

import os

import dagster as dg

from lineage_assets import sql_asset, with_lineage

SHOP = f"sqlite:///{os.environ['DAGSTER_HOME']}/shop.db"


@sql_asset("SELECT 5 AS fee, 1 AS tax", connection=SHOP)
def fees(): ...


@sql_asset("SELECT sum(fee) AS due FROM fees", connection=SHOP)
def bills(): ...


def executor():
    if "CELERY_BROKER_URL" not in os.environ:
        return dg.in_process_executor
    from dagster_celery import celery_executor

    urls = {"broker": {"env": "CELERY_BROKER_URL"}, "backend": {"env": "CELERY_RESULT_BACKEND"}}
    return celery_executor.configured(urls)


defs = with_lineage(dg.Definitions([fees, bills], jobs=[dg.define_asset_job("build")], executor=executor()))


def job():
    return defs.resolve_job_def("build")


if __name__ == "__main__":
    import pipeline

    with dg.DagsterInstance.get() as instance:
        with dg.execute_job(dg.reconstructable(pipeline.job), instance) as result:
            assert result.success
        with dg.build_sensor_context(instance=instance, definitions=defs) as context:
            defs.resolve_sensor_def("openlineage_sensor").evaluate_tick(context)
