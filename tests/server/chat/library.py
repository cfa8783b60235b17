"""A lending library's warehouse, scanned from its lineage.yaml, and a chat about it."""

import io
import json
from contextlib import contextmanager
from datetime import UTC, datetime

from lineage_assets.server.chat.conversations import Chat
from lineage_assets.server.chat.parts import Problem, Show
from lineage_assets.server.chat.workspace import Workspaces
from lineage_assets.server.graphs import HeldGraphs
from lineage_assets.store.database import open_store
from lineage_assets.sync.project import find_project
from lineage_assets.sync.scan import scan
from lineage_assets.sync.sources import open_source

NOW = datetime(2026, 3, 20, 12, tzinfo=UTC)  # A Friday.
CONFIG = """
sources:
  - {name: models, kind: sql, path: models, dialect: duckdb, owners: ["team:data"]}
  - {name: legacy_jobs, kind: sql, path: legacy, dialect: duckdb}
  - {name: partner_contracts, kind: mappings, path: contracts}
"""
MODELS = """
create table raw.members (member_id int, phone_number text, email text, status text);
create table raw.loans (loan_id int, member_id int, fee int, waived int, due_date date, branch text);
create view staging.stg_members as select member_id, phone_number, email, status from raw.members;
create view staging.stg_loans as select loan_id, member_id, {} as net_fee, branch from raw.loans;
create table marts.finance_summary as
  select branch, sum(net_fee) as net_revenue from staging.stg_loans where net_fee > 0 group by branch;
create table marts.branch_scorecard as
  select branch, sum(net_fee) as net_revenue, count(*) as loan_count from staging.stg_loans group by branch;
create view marts.reminder_list as select phone_number as mobile from staging.stg_members where status = 'on';
"""
LEGACY = "create table old.archive as select * from vendor.feed;"


def fill(folder):
    """`net_fee` changes on 17 March."""
    for name in ("models", "legacy", "contracts"):
        (folder / name).mkdir()
    (folder / "lineage.yaml").write_text(CONFIG)
    (folder / "legacy/archive.sql").write_text(LEGACY)
    config = find_project(folder).config
    with open_store(folder / "lineage.db", create=True) as store:
        for month, day, fee in ((1, 5, "fee"), (3, 17, "fee - waived")):
            (folder / "models/all.sql").write_text(MODELS.format(fee))
            for entry in config.sources[:2]:
                with open_source(config, entry) as source:
                    assert not scan(store, source, now=datetime(2026, month, day, tzinfo=UTC)).error
    return folder


class Talk:
    def __init__(self, chat):
        self.chat, self.id = chat, chat.start().id

    def say(self, text, view=None):
        *_, message = self.chat.ask(self.id, text, view or {})
        return message

    def upload(self, files, dialect=None):
        given = [(name, io.BytesIO(d.encode() if isinstance(d, str) else d)) for name, d in files.items()]
        return self.chat.upload(self.id, given, dialect)[0]


@contextmanager
def chat_in(folder, may_write=True, location=None, **more):
    with open_store(location or folder / "lineage.db", create=True) as store:
        yield Chat(
            store, lambda: find_project(folder), Workspaces(store, HeldGraphs(store)), may_write, **more
        )


def view_in(message):
    return next((part.view for part in message.parts if isinstance(part, Show)), None)


def problem_in(message):
    return next((part.kind for part in message.parts if isinstance(part, Problem)), None)


def items_in(message, title):
    return [item for part in message.parts if getattr(part, "title", "") == title for item in part.items]


def stored_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.glob("lineage.db*"))


def manifest(**node):
    model = {
        "unique_id": "model.shop.calls",
        "resource_type": "model",
        "name": "calls",
        "package_name": "shop",
        "schema": "marts",
        "alias": "calls",
        "relation_name": "marts.calls",
        "config": {"materialized": "table"},
        "original_file_path": "models/calls.sql",
        "raw_code": "select 1",
        "compiled_code": "select phone_number from raw.members",
    }
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    metadata = {"dbt_schema_version": version, "adapter_type": "duckdb", "project_name": "shop"}
    return json.dumps({"metadata": metadata, "nodes": {"model.shop.calls": model | node}})
