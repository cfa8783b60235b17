# Model-labelled: frames that meet by their labels, or share memory. Format: ../cases.py
tables:
  o: {id: [1, 2, 3], user: [10, 20, 40], fee: [5.0, 7.5, 2.0], qty: [4.0, 2.0, 3.0]}
  u: {key: [10, 20, 30], user: [10, 20, 30], credit: [1.0, 2.0, 3.0]}
header: |
  import pandas as pd
cases:
  totals of two tables added up:
    code: |
      def asset(o, u):
          return o.groupby("user")["fee"].sum().add(u.groupby("user")["credit"].sum(), fill_value=0).to_frame("x")
    columns: {user: "o.user, u.user", x: "o.fee A, u.credit A, o.user C, u.user C"}
    rows: o.user G, u.user G, o.user J, u.user J
  a sum has the rows of both sides:
    code: |
      def asset(o):
          return (o[o.qty > 2]["fee"] + o[o.id > 1]["fee"]).to_frame("x")
    columns: {x: "o.fee T, o.id C"}
    rows: o.qty F, o.id F
  a right key is filled from the left index:
    code: |
      def asset(o, u):
          return u.set_index("key")[["credit"]].merge(o, left_index=True, right_on="user", how="outer")[["user"]]
    columns: {user: "o.user, u.key"}
    rows: o.user J, u.key J
  merge_asof on the indexes keeps one column for by:
    code: |
      def asset(o, u):
          left, right = o.set_index("id")[["user"]], u.set_index("key")
          return pd.merge_asof(left, right, left_index=True, right_index=True, by="user")
    columns: {id: o.id, user: o.user, credit: u.credit}
    rows: o.id J, u.key J, o.user J, u.user J
  a write to a renamed frame that is no copy:
    code: |
      def asset(o):
          d = o.rename(columns={"qty": "n"}, copy=False)
          d.loc[:, "n"] = d["fee"]
          return o[["id", "qty"]]
    columns: {id: o.id, qty: "o.qty, o.fee, ?opaque_code@3"}
  a write to a concatenation that is no copy:
    code: |
      def asset(o, u):
          d = pd.concat([o, u[["credit"]]], axis=1, copy=False)
          d.loc[:, "qty"] = d["fee"]
          return o[["id", "qty"]]
    columns: {id: o.id, qty: "o.qty, o.fee, ?opaque_code@3"}
  a write to the frame of a column:
    code: |
      def asset(o):
          d = pd.Series(o["qty"]).to_frame()
          d.loc[:, "qty"] = o["fee"]
          return o[["id", "qty"]]
    columns: {id: o.id, qty: "o.qty, o.fee, ?opaque_code@3"}
  a write to a row of iterrows:
    code: |
      def asset(o):
          for _, row in o.iterrows():
              row["qty"] = row["fee"]
          return o[["id", "qty"]]
    columns: {id: o.id, qty: "o.qty, o.fee, ?opaque_code@3"}
