"""Two folders of SQL with a lineage.yaml, and a webhook on loopback."""

import os
from contextlib import contextmanager
from unittest import mock

from lineage_assets.store import outbox
from lineage_assets.store.database import open_store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.due import due_sources
from lineage_assets.sync.current.refresh import refresh
from tests.delivery.receiver import Receiver

ORDERS = "CREATE TABLE raw.orders (id INT, amount INT, tax INT, note TEXT)"
NO_TAX = ORDERS.replace(" tax INT,", "")
TOTALS = "CREATE VIEW mart.totals AS SELECT id, amount + tax AS total FROM raw.orders"
SOURCES = """\
sources:
  - {name: tables, kind: sql, path: tables, owners: [platform]}
  - {name: marts, kind: sql, path: marts, owners: ["team:Finance"]}
"""
NOTIFY = """\
notify:
  owners:
    finance:
      webhook: ${FINANCE_HOOK}
    platform:
      webhook: ${PLATFORM_HOOK}
  fallback:
    webhook: ${OTHER_HOOK}
"""
FILES = {
    "lineage.yaml": SOURCES + NOTIFY,
    "tables/orders.sql": ORDERS,
    "tables/other.sql": "CREATE TABLE raw.other (id INT)",
    "marts/totals.sql": TOTALS,
}


class Shop:
    def __init__(self, folder, receiver):
        self.folder, self.receiver = folder, receiver
        self.file, self.store = folder / "lineage.yaml", str(folder / "store.db")
        self.write(FILES)

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).write_text(text)
        return self

    def refresh(self, *names):
        config = load_config(self.file)
        with open_store(self.store, create=True) as store:
            return refresh(store, config, names or [entry.name for entry in config.sources])

    def due(self, seconds=60):
        with open_store(self.store, create=True) as store:
            return due_sources(store, load_config(self.file), seconds)

    def waiting(self):
        with open_store(self.store) as store, store.read() as connection:
            return {
                queue.name: outbox.backlog(connection, queue).waiting for queue in outbox.queues(connection)
            }

    @property
    def told(self):
        """Who was posted to, in order."""
        return [path.split("/")[1] for path, _ in self.receiver.requests]

    @property
    def texts(self):
        return [event["text"] for event in self.receiver.events]


@contextmanager
def open_shop(folder):
    with Receiver() as receiver:
        hooks = {
            f"{who.upper()}_HOOK": f"{receiver.url}/{who}/s3cr3t" for who in ("finance", "platform", "other")
        }
        with mock.patch.dict(os.environ, hooks, no_proxy="127.0.0.1"):
            yield Shop(folder, receiver)
