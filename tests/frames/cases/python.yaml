header: |
  import numpy as np
  import pandas as pd
tables:
  orders:
    id: [1, 2, 3, 4, 5, 6]
    user: [10, 10, 20, 30, 20, 40]
    day: ["2024-01-03", "2024-01-01", "2024-02-05", "2024-02-02", "2024-03-09", "2024-01-20"]
    state: [paid, open, paid, paid, void, paid]
    fee: [5.0, 7.5, null, 20.0, 3.0, 11.0]
    qty: [1, 2, 3, 1, 5, 2]
  users:
    user: [10, 20, 30, 50]
    name: [Ann Lee, Bo Chen, Cy Diaz, Di Roy]
    state: [NY, CA, NY, TX]
    tags: ["a,b", "b", "c,a", "d"]
cases:
  two names for one frame:
    code: |
      def asset(orders):
          same, other = orders, orders.copy()
          same["fee"] = same["qty"]
          other["id"] = 0
          return orders[["id", "fee"]]
    columns: {id: orders.id, fee: orders.qty}
  helpers in another module:
    files:
      steps.py: |
        RATE = 0.2
        def add_tax(df, column, rate=RATE):
            df[f"{column}_tax"] = df[column] * rate
        def only(df, **wanted):
            for name, value in wanted.items():
                df = df[df[name] == value]
            return df
    code: |
      import steps
      from steps import only

      def asset(orders):
          steps.add_tax(orders, "fee")
          return orders.pipe(only, state="paid", user=10)[["fee_tax"]]
    columns: {fee_tax: orders.fee T}
    rows: orders.state F, orders.user F
  loops and comprehensions:
    code: |
      MEASURES = ("fee", "qty")

      def asset(orders):
          for column in MEASURES:
              for lag in range(1, 3):
                  if column == "qty" and lag == 2:
                      continue
                  orders[f"{column}_lag{lag}"] = orders[column].shift(lag)
          orders = orders.assign(**{"%s_lag0" % c: orders[c] for c in MEASURES[:1]})
          return orders[[c for c in orders.columns if "_lag" in c]]
    columns: {fee_lag1: orders.fee T, fee_lag2: orders.fee T, qty_lag1: orders.qty T, fee_lag0: orders.fee}
  both sides of a branch:
    code: |
      import os

      def asset(orders):
          if os.environ.get("BY_COUNT"):
              orders["weight"] = orders["qty"]
          else:
              orders["weight"] = orders["fee"]
              orders = orders[orders.state == "paid"]
          return orders[["id", "weight"]]
    columns: {id: orders.id, weight: "orders.qty, orders.fee"}
    rows: orders.state F
  a branch on the data:
    code: |
      def asset(orders):
          if orders["qty"].max() > 3:
              orders["fee"] = 0
          return orders[["id", "fee"]]
    columns: {id: orders.id, fee: "orders.fee T, orders.qty C"}
  a helper that may return early:
    code: |
      import os

      def overwrite(df):
          if os.environ.get("KEEP"):
              return
          df["fee"] = df["qty"]

      def asset(orders):
          if orders.empty:
              raise ValueError("no orders")
          overwrite(orders)
          return orders[["fee"]]
    columns: {fee: "orders.fee, orders.qty"}
  a loop of unknown length carries values round:
    code: |
      import os

      def asset(orders):
          for _ in range(int(os.environ.get("ROUNDS", "2"))):
              orders["id"] = orders["user"]
              orders["user"] = orders["qty"]
          return orders[["id"]]
    columns: {id: "orders.id, orders.user, orders.qty"}
  a fallback in a handler:
    code: |
      def asset(orders):
          try:
              orders["n"] = orders["state"].astype(int)
          except ValueError:
              orders["n"] = orders["qty"]
          return orders[["n"]]
    columns: {n: "orders.state T, orders.qty"}
  reduce and a class:
    code: |
      from dataclasses import dataclass
      from functools import reduce

      @dataclass
      class Total:
          column: str
          def of(self, df):
              return df.groupby("user")[self.column].sum().reset_index()

      def asset(orders):
          parts = [Total(name).of(orders) for name in ("fee", "qty")]
          return reduce(lambda a, b: a.merge(b, on="user"), parts)
    columns: {user: orders.user, fee: orders.fee A, qty: orders.qty A}
    rows: orders.user G, orders.user J
  a loop over rows:
    code: |
      def asset(orders):
          orders["note"] = ""
          for i, row in orders.iterrows():
              if row["qty"] > 2:
                  orders.at[i, "note"] = row["state"]
          orders["both"] = [f"{a}/{b}" for a, b in zip(orders.id, orders.user)]
          return orders[["note", "both"]]
    columns: {note: "orders.state T, orders.qty C", both: "orders.id T, orders.user T"}
  logging changes nothing:
    code: |
      import logging
      log = logging.getLogger(__name__)

      def asset(orders):
          log.info("read %d rows: %s", len(orders), orders.head())
          print(orders.describe())
          assert orders.id.is_unique
          return orders[["id"]]
    columns: {id: orders.id}
  an unknown call given some columns:
    runs: false
    code: |
      from scoring import model

      def asset(orders):
          orders["score"] = model.predict(orders[["fee", "qty"]])
          orders["rate"] = orders.fee * model.rate()
          return orders[["id", "fee", "score", "rate"]]
    columns: {id: orders.id, fee: orders.fee, score: "?opaque_code@4", rate: "orders.fee T, ?opaque_code@5"}
  an unknown call may change the frame that it is given:
    runs: false
    code: |
      import vendor

      def asset(orders):
          before = orders[["id"]].copy()
          vendor.enrich(orders)
          return before.assign(fee=orders.fee, extra=orders["extra"])
    columns: {id: orders.id, fee: "orders.fee, ?opaque_code@5", extra: "?opaque_code@5"}
  a real column that was not predicted:
    runs: false
    real: true
    code: |
      def asset(orders):
          return orders[["id"]]
    columns: {id: orders.id, surprise: "?opaque_code@1"}
  whether a cell raises:
    code: |
      def is_number(text):
          try:
              float(text)
              return True
          except ValueError:
              return False

      def number(text):
          try:
              return float(text.strip())
          except ValueError:
              return None

      def asset(orders):
          return orders.assign(ok=orders.state.map(is_number), n=orders.day.map(number))[["ok", "n"]]
    columns: {ok: orders.state C, n: orders.day T}
  state that is kept between rows:
    code: |
      import hashlib

      def key(row):
          digest = hashlib.sha256()
          digest.update(str(row.id).encode())
          return digest.hexdigest()

      def asset(orders, users):
          names = {r.user: r.name for r in users.itertuples()}
          before, last = [], None
          for qty in orders.qty:
              before.append(last)
              last = qty
          big = np.zeros(len(orders))
          for i, fee in enumerate(orders.fee):
              if fee > 6:
                  big[i] = 1
          out = orders.assign(name=orders.user.map(names), before=before, big=big, key=orders.apply(key, axis=1))
          return out[["name", "before", "big", "key"]]
    columns: {name: "orders.user T, users.user T, users.name T", before: orders.qty T, big: orders.fee C, key: orders.id T}
  a name that is one of two, or not known:
    code: |
      import os

      def asset(orders):
          either = "fee" if os.environ.get("BY_FEE") else "qty"
          return orders.assign(a=orders[either], b=orders[os.environ.get("BY", "id")])[["a", "b"]]
    columns: {a: "orders.fee, orders.qty", b: "?opaque_code@5"}
  a frame out of unknown code:
    runs: false
    real: true
    code: |
      import vendor

      def asset(orders):
          scored = vendor.score(orders.copy())
          return scored[scored.risk > 1].reset_index()
    columns: {risk: "?opaque_code@4"}
    rows: "?opaque_code@4"
