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
  a cleaning chain:
    code: |
      def asset(orders):
          return (
              orders.rename(columns={"id": "order_id"})
              .dropna(subset=["fee"])
              .assign(total=lambda d: d.fee * d["qty"], day=lambda d: pd.to_datetime(d["day"]), source="shop")
              .loc[lambda d: d.state != "void", ["order_id", "day", "total", "source"]]
              .sort_values("day")
              .reset_index(drop=True)
          )
    columns: {order_id: orders.id, day: orders.day T, total: "orders.fee T, orders.qty T", source: ""}
    rows: orders.fee F, orders.state F, orders.day S
  masks and loc assignment:
    code: |
      def asset(orders):
          df = orders[(orders.qty > 0) & ~orders["state"].isin(["void"])].copy()
          df["size"] = "small"
          df.loc[df["fee"] > 10, "size"] = "large"
          df.loc[df.user == 10, "fee"] *= 0.9
          return df[["size", "fee"]]
    columns: {size: "orders.fee C", fee: "orders.fee T, orders.user C"}
    rows: orders.qty F, orders.state F
  query and eval:
    code: |
      def asset(orders):
          least = orders["qty"].median()
          df = orders.rename(columns={"fee": "unit fee"})
          df = df.query("qty >= @least and state in ['paid', 'a|b'] | `unit fee` > 100")
          df = df.eval("""gross = `unit fee` * qty
                          net = gross / 1.2""")
          df["share"] = df.eval("id / id.sum()")
          return df[["net", "share"]]
    columns: {net: "orders.fee T, orders.qty T", share: orders.id A}
    rows: orders.qty F, orders.state F, orders.fee F
  a left merge with suffixes:
    code: |
      def asset(orders, users):
          df = orders.merge(users, on="user", how="left", suffixes=("", "_user"), indicator=True)
          return df.drop(columns=["day", "fee", "qty", "tags"])
    columns:
      id: orders.id
      user: orders.user
      state: orders.state
      name: users.name
      state_user: users.state
      _merge: orders.user C, users.user C
    rows: orders.user J, users.user J
  an inner merge on shared and on different names:
    code: |
      def asset(orders, users):
          a = pd.merge(orders[["id", "user", "qty"]], users[["user", "name"]])
          return a.merge(orders[["id", "fee"]], left_on="qty", right_on="id").drop("name", axis=1)
    columns: {id_x: orders.id, user: "orders.user, users.user", qty: orders.qty, id_y: orders.id, fee: orders.fee}
    rows: orders.user J, users.user J, orders.qty J, orders.id J
  join on an index:
    code: |
      def asset(orders, users):
          spent = orders.groupby("user")["fee"].sum().rename("spent")
          return users.set_index("user").join(spent).fillna({"spent": 0})[["name", "spent"]].reset_index()
    columns: {user: users.user, name: users.name, spent: orders.fee A}
    rows: users.user J, orders.user J, orders.user G
  join with on:
    code: |
      def asset(orders, users):
          return orders.join(users.set_index("user"), on="user", rsuffix="_u")[["user", "state", "state_u"]]
    columns: {user: orders.user, state: orders.state, state_u: users.state}
    rows: users.user J, orders.user J
  concat of rows:
    code: |
      def asset(orders, users):
          parts = [f[["user", "state"]].assign(origin=n) for n, f in {"o": orders, "u": users}.items()]
          return pd.concat(parts, ignore_index=True).drop_duplicates("user")
    columns: {user: "orders.user, users.user", state: "orders.state, users.state", origin: ""}
    rows: orders.user G, users.user G
  split into columns and concat beside:
    code: |
      def asset(users):
          names = users["name"].str.split(" ", n=1, expand=True).rename(columns={0: "first", 1: "last"})
          users[["a", "b"]] = users.tags.str.split(",", expand=True)
          code = users.state.str.extract(r"(?P<head>\w)(?P<tail>\w)")
          return pd.concat([users[["user", "b"]], names, code], axis=1)
    columns: {user: users.user, b: users.tags T, first: users.name T, last: users.name T, head: users.state T, tail: users.state T}
  named aggregates:
    code: |
      def asset(orders):
          return orders.groupby(["user", "state"], as_index=False).agg(
              spent=("fee", "sum"),
              orders=("id", "size"),
              span=pd.NamedAgg(column="qty", aggfunc=lambda s: s.max() - s.min()),
              days=("day", lambda s: ", ".join(sorted(set(s)))),
          )
    columns: {user: orders.user, state: orders.state, spent: orders.fee A, orders: orders.* A, span: orders.qty A, days: orders.day A}
    rows: orders.user G, orders.state G
  a dict of lists and flattened names:
    code: |
      def asset(orders):
          out = orders.groupby("user").agg({"fee": ["sum", "mean"], "id": "count"}).reset_index()
          out.columns = ["_".join(c).strip("_") for c in out.columns.values]
          return out
    columns: {user: orders.user, fee_sum: orders.fee A, fee_mean: orders.fee A, id_count: orders.id A}
    rows: orders.user G
  a list of aggregates and the size:
    code: |
      def asset(orders):
          stats = orders.groupby("user").fee.agg(["min", "max"]).add_prefix("fee_")
          stats["n"] = orders.groupby("user").size()
          return stats
    columns: {user: orders.user, fee_min: orders.fee A, fee_max: orders.fee A, n: orders.user C}
    rows: orders.user G
  transforms and windows:
    code: |
      def asset(orders):
          df = orders.sort_values("day")
          by_user = df.groupby("user")
          df["share"] = df.fee / by_user["fee"].transform("sum")
          df["previous"] = by_user["qty"].shift(1)
          df["number"] = by_user.cumcount() + 1
          df["smooth"] = by_user["qty"].transform(lambda s: s.rolling(2, min_periods=1).mean())
          df["running"] = df.qty.cumsum()
          df["place"] = df.fee.rank(ascending=False)
          return df.iloc[:, 6:]
    columns:
      share: orders.fee A, orders.user W
      previous: orders.qty T, orders.user W, orders.day W
      number: orders.user W, orders.day W
      smooth: orders.qty A, orders.user W, orders.day W
      running: orders.qty A, orders.day W
      place: orders.fee W
    rows: orders.day S
  rolling within groups:
    code: |
      def asset(orders):
          orders["avg"] = orders.groupby("user")["fee"].rolling(2).mean().reset_index(level=0, drop=True)
          return orders[["avg"]]
    columns: {avg: "orders.fee A, orders.user W"}
  resample by month:
    code: |
      def asset(orders):
          orders["day"] = pd.to_datetime(orders["day"])
          return orders.set_index("day").resample("MS").agg({"fee": "sum", "user": "nunique"}).reset_index()
    columns: {day: orders.day T, fee: orders.fee A, user: orders.user A}
    rows: orders.day G
  group apply that gives a record:
    code: |
      def summary(g):
          paid = g[g.state == "paid"]
          return pd.Series({"paid": paid.fee.sum(), "items": g.qty.sum()})

      def asset(orders):
          return orders.groupby("user").apply(summary).reset_index()
    columns: {user: orders.user, paid: "orders.fee A, orders.state C", items: orders.qty A}
    rows: orders.user G
  the best row of each group:
    code: |
      def asset(orders):
          busy = orders.groupby("state").filter(lambda g: g.id.count() > 1)
          return busy.loc[busy.groupby("user")["qty"].idxmax(), ["id"]]
    columns: {id: orders.id}
    rows: orders.state F, orders.id F, orders.user F, orders.qty F
  value counts:
    code: |
      def asset(orders):
          return orders["state"].value_counts().rename_axis("status").reset_index(name="n")
    columns: {status: orders.state, n: orders.* A}
    rows: orders.state G
  a pivot with its real columns:
    real: true
    code: |
      def asset(orders):
          return orders.pivot_table(index="user", columns="state", values="qty", aggfunc="sum", fill_value=0).reset_index()
    columns: {user: orders.user, open: &cell "orders.qty A, orders.state C", paid: *cell, void: *cell}
    rows: orders.user G
  dummies with their real columns:
    real: true
    code: |
      def asset(users):
          return pd.get_dummies(users[["user", "state"]], columns=["state"], prefix="in")
    columns: {user: users.user, in_CA: users.state T, in_NY: users.state T, in_TX: users.state T}
  melt:
    code: |
      def asset(orders):
          return orders.melt(id_vars="id", value_vars=["fee", "qty"], var_name="measure")
    columns: {id: orders.id, measure: "orders.fee C, orders.qty C", value: "orders.fee T, orders.qty T"}
  explode:
    code: |
      def asset(users):
          return users.assign(tag=users.tags.str.split(",")).explode("tag")[["user", "tag"]]
    columns: {user: users.user, tag: users.tags T}
    rows: users.tags J
  where, select and fillna:
    code: |
      def asset(orders):
          out = pd.DataFrame()
          out["a"] = orders.fee.where(orders.state == "paid", orders.qty)
          out["b"] = np.where(orders.qty > 1, np.log1p(orders.fee), 0)
          out["c"] = np.select([orders.qty > 2, orders.user > 10], ["x", orders.state], default="z")
          out["d"] = orders.fee.fillna(orders.loc[orders.state == "paid", "fee"].mean())
          out["e"] = orders[["fee", "qty"]].max(axis=1)
          out["f"] = pd.cut(orders.qty, [0, 2, 9], labels=["few", "many"])
          return out
    columns:
      a: orders.fee T, orders.qty T, orders.state C
      b: orders.fee T, orders.qty C
      c: orders.qty C, orders.user C, orders.state T
      d: orders.fee A, orders.state C
      e: orders.fee T, orders.qty T
      f: orders.qty T
  lookups:
    code: |
      def asset(orders, users):
          names = dict(zip(users.user, users.name))
          return pd.DataFrame({
              "name": orders.user.map(names),
              "home": orders.user.map(users.set_index("user")["state"].to_dict()),
              "code": orders.state.map({"paid": 1}),
              "known": orders.user.isin(users.user),
              "month": pd.to_datetime(orders.day).dt.to_period("M").astype(str),
          })
    columns:
      name: users.name T, users.user C, orders.user C
      home: users.state T, users.user C, orders.user C
      code: orders.state T
      known: orders.user T, users.user T
      month: orders.day T
  row-wise apply:
    code: |
      import hashlib

      def band(row, limit):
          if pd.isna(row["fee"]):
              return "none"
          elif row.qty > limit:
              return f"bulk-{row['state']}".title()
          return "plain"

      def flags(row):
          found = []
          if row.qty > 2:
              found.append("many")
          return ",".join(found)

      def asset(orders):
          orders["band"] = orders.apply(band, axis=1, args=(2,))
          orders["flags"] = orders.apply(flags, axis=1)
          orders["key"] = orders["user"].apply(lambda u: hashlib.sha256(str(u).encode()).hexdigest())
          orders[["lo", "hi"]] = orders.apply(lambda r: pd.Series([r.id - 1, r.qty + 1]), axis=1)
          return orders.loc[:, "band":]
    columns: {band: "orders.fee C, orders.qty C, orders.state T", flags: orders.qty C, key: orders.user T, lo: orders.id T, hi: orders.qty T}
  whole-frame changes:
    code: |
      def asset(orders):
          df = orders[["id", "fee", "qty"]].astype({"id": str})
          cols = ["fee", "qty"]
          df[cols] = (df[cols] - df[cols].mean()) / df[cols].std()
          df.columns = df.columns.str.upper()
          return df
    columns: {ID: orders.id T, FEE: orders.fee A, QTY: orders.qty A}
  inplace, insert, pop and del:
    code: |
      def asset(orders):
          orders.rename(columns=str.title, inplace=True)
          orders.drop(["Day", "State"], axis="columns", inplace=True)
          orders.insert(0, "Units", orders.pop("Qty"))
          del orders["User"]
          orders.sort_values("Id", inplace=True)
          return orders
    columns: {Units: orders.qty, Id: orders.id, Fee: orders.fee}
    rows: orders.id S
  columns chosen by a type that is not known:
    code: |
      def asset(orders):
          df = orders[["state", "qty"]].copy()
          df["sum"] = df.select_dtypes("number").sum(axis=1)
          return df[["sum"]]
    columns: {sum: "orders.state T, orders.qty T, ?opaque_code@3"}
  an unknown method is not an identity:
    code: |
      def asset(orders):
          orders["odd"] = orders["qty"].searchsorted(orders.id)
          return orders[["id", "odd"]]
    columns: {id: orders.id, odd: "orders.qty T, orders.id T, ?opaque_code@2"}
  no schema, named columns:
    unknown: [orders, users]
    code: |
      def asset(orders, users):
          df = orders[orders.state == "paid"].rename(columns={"fee": "price"})
          df["total"] = df.price * df.qty
          df = df.merge(users[["user", "name"]], on="user", how="left")
          return df.groupby("name", as_index=False)[["total", "id"]].max()
    columns: {name: users.name, total: "orders.fee A, orders.qty A", id: orders.id A}
    rows: orders.state F, orders.user J, users.user J, users.name G
  no schema on either side of a merge:
    unknown: [orders, users]
    code: |
      def asset(orders, users):
          return orders.merge(users, on="user", how="left")[["user", "name", "state_y"]]
    columns: {user: orders.user, name: "?ambiguous_column@2", state_y: "users.state, ?unknown_schema@2"}
    rows: orders.user J, users.user J
  no schema, real output columns:
    unknown: [users]
    real: true
    code: |
      def asset(users):
          return users.drop(columns="tags").fillna({"name": ""}).assign(n=users.user + 1)
    columns: {user: users.user, name: users.name T, state: users.state, n: users.user T}
  several results of one apply:
    code: |
      def asset(orders):
          orders["a"], orders["b"] = zip(*orders.apply(lambda r: (r.id * 2, r.qty + 1), axis=1))
          orders["first"] = orders[["fee", "qty"]].bfill(axis=1).iloc[:, 0]
          return orders[["a", "b", "first"]]
    columns: {a: orders.id T, b: orders.qty T, first: "orders.fee T, orders.qty T"}
  a row of totals:
    code: |
      def asset(orders):
          totals = orders[["fee", "qty"]].sum().to_frame().T
          return totals.assign(paid=orders.loc[orders.state == "paid", "id"].count())
    columns: {fee: orders.fee A, qty: orders.qty A, paid: "orders.id A, orders.state C"}
  values that meet by position after a sort:
    code: |
      def asset(orders):
          by_day = orders.sort_values("day")
          return orders.assign(aligned=by_day.qty, shuffled=by_day.qty.to_numpy())[["id", "aligned", "shuffled"]]
    columns: {id: orders.id, aligned: orders.qty, shuffled: "orders.qty, orders.day C"}
