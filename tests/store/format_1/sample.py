"""Puts the kept sample in place, with none of the product's code: a later release must find it as it was."""

import base64
import json
import runpy
import shutil
from pathlib import Path

import dagster as dg
import sqlalchemy as sa

HERE = Path(__file__).parent
KEPT = HERE / "kept"


def rows():
    """By table."""
    found = {}
    for line in (KEPT / "rows.jsonl").read_text(encoding="utf-8").splitlines():
        table, row = json.loads(line)
        found.setdefault(table, []).append(
            {
                key: base64.b64decode(one["base64"]) if isinstance(one, dict) else one
                for key, one in row.items()
            }
        )
    return found


def restore_store(location):
    """Into a new file, or an empty PostgreSQL database."""
    url = str(location).replace("postgresql://", "postgresql+psycopg://")
    engine = sa.create_engine(url if "://" in url else f"sqlite:///{url}", poolclass=sa.NullPool)
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN")
        for statement in (KEPT / f"{engine.name}.sql").read_text().split(";\n")[:-1]:
            connection.exec_driver_sql(statement)
        for table, listed in rows().items():
            connection.execute(sa.table(table, *map(sa.column, listed[0])).insert(), listed)
        if engine.name == "postgresql":
            connection.exec_driver_sql("SELECT setval('lineage_outbox_id_seq', max(id)) FROM lineage_outbox")
    return str(location)


def restore_project(folder):
    """As its users left it: their own files, and those that the product wrote beside them."""
    shutil.copytree(HERE / "project", folder, dirs_exist_ok=True)
    shutil.copytree(KEPT / "project", folder, dirs_exist_ok=True)
    return folder


def new_instance():
    """In the working folder."""
    (home := Path("dagster").absolute()).mkdir()
    return dg.DagsterInstance.local_temp(str(home), overrides={"telemetry": {"enabled": False}})


def definitions(store):
    """Those of the working folder."""
    return runpy.run_path("assets.py")["definitions"](store)


def restore_dagster(instance):
    """The run and its events, into an empty instance, which takes the old one's id."""
    storage_id, run, *events = (KEPT / "dagster.jsonl").read_text(encoding="utf-8").splitlines()
    with instance.run_storage.connect() as connection:
        connection.exec_driver_sql("DELETE FROM instance_info")
        connection.exec_driver_sql(
            "INSERT INTO instance_info (run_storage_id) VALUES (?)", (json.loads(storage_id),)
        )
    instance.add_run(dg.deserialize_value(run))
    for event in events:
        instance.store_event(dg.deserialize_value(event))
