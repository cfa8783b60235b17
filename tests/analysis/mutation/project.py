"""The demo's dbt project with some awkward models added, and a quick way to rebuild it on DuckDB."""

import json
import os
import random
import subprocess
from collections import Counter
from graphlib import TopologicalSorter

import duckdb

from tests.connectors.dbt.nursery import copy_project, load_raw

AWKWARD = {
    "late_refunds": "select refund_id, order_id, amount, reason, refunded_at from {{ ref('stg_refunds') }}"
    " where reason = 'late'",
    "all_refunds": "select * from {{ ref('stg_refunds') }} union all select * from {{ ref('late_refunds') }}",
    "refund_count": "select count(*) as refunds from {{ ref('all_refunds') }}",
    "order_kinds": "select status, channel from {{ ref('stg_orders') }}",
    "distinct_kinds": "select count(*) as kinds from (select distinct * from {{ ref('order_kinds') }}) as k",
    "carried": "select carrier, channel, delivery_fee from {{ ref('stg_deliveries') }}"
    " join {{ ref('stg_orders') }} using (order_id)",
    "line_products": "select order_line_id, product_name from {{ ref('stg_order_lines') }}"
    " natural join {{ ref('stg_products') }}",
    "anonymous_customers": "select * exclude (email, phone_number) from {{ ref('dim_customers') }}",
    "best_customers": "select customer_id, lifetime_revenue from {{ ref('anonymous_customers') }}"
    " order by lifetime_revenue desc, customer_id limit 3",
    "channel_totals": "select channel, status, sum(net_revenue) as revenue from {{ ref('fct_orders') }}"
    " group by all having count(*) > 1",
    "carrier_totals": "select carrier, channel, sum(delivery_fee) as fees from {{ ref('carried') }}"
    " group by 1, 2",
    "latest_orders": "select customer_id, order_id, status from {{ ref('stg_orders') }} qualify"
    " row_number() over (partition by customer_id order by ordered_at desc, order_id) = 1",
    "refunded_orders": "with refunded as (select order_id, amount, reason from {{ ref('all_refunds') }})"
    " select o.order_id, o.channel from {{ ref('stg_orders') }} as o"
    " where exists (select 1 from refunded where refunded.order_id = o.order_id)",
    "people_and_places": "select zone_name as label from {{ ref('dim_customers') }}"
    " union select category from {{ ref('dim_products') }}",
    "numbered": "select k.a, k.b from {{ ref('order_kinds') }} as k(a, b)",
}


def make_project(folder):
    project = copy_project(folder)
    (project / "models" / "awkward").mkdir()
    for name, sql in AWKWARD.items():
        (project / "models" / "awkward" / f"{name}.sql").write_text(sql + "\n")
    load_raw(project / "nursery.duckdb")
    with duckdb.connect(str(project / "nursery.duckdb")) as connection:
        _add_rows(connection)
    return project


def _add_rows(connection):
    """Enough variety, with nulls and orphans, for most changes of logic to show in the data."""
    pick = random.Random(7)

    def day():
        return f"2025-{pick.randint(1, 4):02}-{pick.randint(1, 9):02}"

    def cents():
        return pick.randrange(0, 900, 50)

    rows = {
        "customers": [
            (
                n,
                f" Customer {n}",
                f"C{n}@example.com",
                pick.choice([None, f"0117 {n}"]),
                pick.choice(["BS", "BA", "GL"]),
                n % 3 == 0,
                n % 4 != 0,
                day(),
            )
            for n in range(3, 20)
        ],
        "products": [
            (n, f"Plant {n}", pick.choice(["tree", "shrub"]), 1000 + cents(), cents(), day())
            for n in range(3, 9)
        ],
        "orders": [
            (
                n,
                pick.randint(1, 15),
                day(),
                pick.choice(["placed", "delivered", "cancelled"]),
                pick.choice(["web", "phone"]),
                cents(),
            )
            for n in range(4, 41)
        ],
        "order_lines": [
            (n, 1 + n % 40, pick.randint(1, 7), pick.randint(1, 4), 3000 + cents(), cents())
            for n in range(4, 70)
        ],
        "refunds": [(n, 2 * n, cents(), pick.choice(["late", "damaged"]), day()) for n in range(2, 14)],
        "deliveries": [
            (n, n, pick.choice(["Own van", "Courier"]), "2025-01-01", pick.choice([None, day(), day()]))
            for n in range(3, 30)
        ],
    }
    for table, values in rows.items():
        marks = ", ".join("?" * len(values[0]))
        connection.executemany(f"insert into raw.{table} values ({marks}, timestamp '2025-05-01')", values)


def dbt(project, *args):
    # With a relative path, dbt reuses its parse in a copy of the project.
    environment = {**os.environ, "NURSERY_DUCKDB": "nursery.duckdb"}
    return subprocess.run(
        ["dbt", *args], cwd=project, env=environment, capture_output=True, text=True, check=False
    )


class Warehouse:
    """Builds compiled SQL straight on DuckDB. Each trial is rolled back."""

    def __init__(self, project):
        self.manifest = json.loads((project / "target" / "manifest.json").read_text())
        self.nodes = self.manifest["nodes"]
        parents = {key: self.manifest["parent_map"][key] for key in self.nodes}
        self._order = [key for key in TopologicalSorter(parents).static_order() if key in self.nodes]
        self._connection = duckdb.connect(config={"threads": 1})
        self._connection.execute(f"attach '{project / 'nursery.duckdb'}' as disk (read_only)")
        self._connection.execute(
            "attach ':memory:' as nursery; copy from database disk to nursery; detach disk"
        )
        self._connection.execute("use nursery")
        self._project = project
        self.tables = {key: self._build(key, self.nodes[key].get("compiled_code")) for key in self._order}

    @property
    def models(self):
        return [key for key in self._order if key.startswith("model.") and self.tables[key] is not None]

    def after(self, key):
        found, level = set(), {key}
        while level:
            level = {
                child for parent in level for child in self.manifest["child_map"].get(parent, ())
            } - found
            found |= level
        return [node for node in self._order if node in found]

    def outcome(self, key, sql):
        """ "failed", "changed" or "same", if the model `key` had this SQL."""
        self._connection.execute("begin")
        try:
            built = {key: self._build(key, sql)}
            built |= {node: self._build(node, self.nodes[node]["compiled_code"]) for node in self.after(key)}
        except duckdb.Error:
            return "failed"
        finally:
            self._connection.execute("rollback")
        changed = (differs(self.tables[node], table, node == key) for node, table in built.items() if table)
        return "changed" if any(changed) else "same"

    def _build(self, key, sql):
        node = self.nodes[key]
        if key.startswith("test."):
            self._connection.execute(f"explain {sql}")
            return None
        if node["config"]["materialized"] == "ephemeral":
            return None
        if key.startswith("seed."):
            sql = f"from read_csv('{self._project / node['original_file_path']}')"
        if key.startswith("snapshot."):
            sql = f"select *, null::timestamp as dbt_valid_to from ({sql})"
        self._connection.execute(f"create schema if not exists {node['schema']}")
        self._connection.execute(f"create or replace table {node['relation_name']} as (\n{sql}\n)")
        return read_table(self._connection, node["relation_name"])


def read_table(connection, name):
    cursor = connection.execute(f"from {name}")
    return [column[0] for column in cursor.description], cursor.fetchall()


def differs(old, new, is_mutated):
    """The mutated model may lose a column on purpose. For any other, that is a change."""
    kept = [name for name in old[0] if name in new[0]]
    if kept != old[0] and not is_mutated:
        return True
    return _rows(old, kept) != _rows(new, kept)


def _rows(table, names):
    places = [table[0].index(name) for name in names]
    cells = ((row[at] for at in places) for row in table[1])
    return Counter(
        tuple(round(cell, 9) if isinstance(cell, float) else cell for cell in row) for row in cells
    )
