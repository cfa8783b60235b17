# Model-labelled: Python's own machinery around frames. Format: ../cases.py
tables:
  o:
    id: [1, 2, 3, 4, 5, 6]
    user: [10, 10, 20, 30, 20, 40]
    day: ["2024-01-03", "2024-01-01", "2024-02-05", "2024-02-02", "2024-03-09", "2024-01-20"]
    state: [paid, open, paid, paid, void, paid]
    fee: [5.0, 7.5, null, 20.0, 3.0, 11.0]
    qty: [1, 2, 3, 1, 5, 2]
header: |
  import contextlib, functools, os, sys
  from dataclasses import dataclass, field
  import numpy as np
  import pandas as pd
cases:
  a registry of steps:
    code: |
      class Step:
          steps = []
          def __init_subclass__(cls):
              Step.steps.append(cls)
      class Net(Step):
          def run(self, df):
              df["fee"] = df["fee"] * df["qty"]
      def asset(o):
          for step in Step.steps:
              step().run(o)
          return o[["id", "fee"]]
    columns: {id: o.id, fee: "o.fee T, o.qty T"}
  a class with a property and its setter:
    code: |
      class Book:
          def __init__(self, df):
              self._df = df
          @property
          def amount(self):
              return self._df["fee"]
          @amount.setter
          def amount(self, value):
              self._df["fee"] = value
      def asset(o):
          book = Book(o)
          book.amount = book.amount * o.qty
          return o[["id", "fee"]]
    columns: {id: o.id, fee: "o.fee T, o.qty T"}
  a dataclass that prepares its frame:
    code: |
      @dataclass
      class Job:
          df: pd.DataFrame
          cols: list = field(default_factory=lambda: ["id", "fee"])
          def __post_init__(self):
              self.df["fee"] = self.df["fee"] / self.df["qty"]
          def __call__(self):
              return self.df[self.cols]
      def asset(o):
          return Job(o)()
    columns: {id: o.id, fee: "o.fee T, o.qty T"}
  a context manager that changes the frame on exit:
    code: |
      @contextlib.contextmanager
      def in_cents(df):
          df["tmp"] = df["qty"]
          yield df
          df["fee"] = df["fee"] / df["id"]
      def asset(o):
          with in_cents(o) as d:
              d["fee"] = d["tmp"] * 2
          return o[["fee"]]
    columns: {fee: "o.qty T, o.id T"}
  a class that cleans up on exit:
    code: |
      class Stage:
          def __init__(self, df):
              self.df = df
          def __enter__(self):
              return self.df
          def __exit__(self, *exc):
              self.df["fee"] = self.df["fee"] + self.df["id"]
      def asset(o):
          with Stage(o) as d:
              d["fee"] = d["qty"]
          return o[["fee"]]
    columns: {fee: "o.qty T, o.id T"}
  a failure half way through a try:
    code: |
      def asset(o):
          try:
              o["v"] = o["qty"]
              o["v"] = o["state"].astype(int)
          except ValueError:
              pass
          return o[["v"]]
    columns: {v: "o.qty, o.state T"}
  suppress:
    code: |
      def asset(o):
          o["v"] = o["qty"]
          with contextlib.suppress(ValueError):
              o["v"] = o["state"].astype(int)
          return o[["v"]]
    columns: {v: "o.qty, o.state T"}
  loc aligns a frame by name:
    code: |
      def asset(o):
          o.loc[:, ["id", "qty"]] = o[["qty", "id"]]
          return o[["id", "qty"]]
    columns: {id: o.id, qty: o.qty}
  numpy with out:
    code: |
      def asset(o):
          r = np.zeros(len(o))
          np.divide(o.fee.to_numpy(), o.qty.to_numpy(), out=r, where=o.id.to_numpy() > 2)
          o["r"] = r
          return o[["r"]]
    columns: {r: "o.fee T, o.qty T, o.id C"}
  a frame that a class caches:
    code: |
      class Book:
          def __init__(self, raw):
              self.raw = raw
          @functools.cached_property
          def df(self):
              return self.raw.copy()
      def asset(o):
          book = Book(o)
          book.df["fee"] = o["qty"]
          return book.df[["fee"]]
    columns: {fee: o.qty}
  a class with subscripts:
    code: |
      class Book:
          def __init__(self, df):
              self.df = df
          def __getitem__(self, name):
              return self.df[name]
          def __setitem__(self, name, value):
              self.df[name] = value
      def asset(o):
          book = Book(o)
          book["fee"] = book["qty"]
          return o[["fee"]]
    columns: {fee: o.qty}
  nonlocal under a test:
    code: |
      def asset(o):
          def fix():
              nonlocal o
              if os.getenv("NO_SUCH_SETTING"):
                  o = o.assign(fee=o.qty)
          fix()
          return o[["fee"]]
    columns: {fee: "o.fee, o.qty"}
  a match on a known mode:
    code: |
      def pick(df, mode):
          match mode:
              case "gross" | "all":
                  return df.fee
              case "units":
                  return df.qty
              case _:
                  return df.id
      def asset(o):
          return pd.DataFrame({"a": pick(o, "all"), "b": pick(o, "other")})
    columns: {a: o.fee, b: o.id}
  a return that fails and the code after it:
    code: |
      def number(df):
          try:
              return df["state"].astype(int)
          except ValueError:
              pass
          return df["qty"]
      def asset(o):
          return pd.DataFrame({"v": number(o)})
    columns: {v: "o.state T, o.qty"}
  a reassignment that fails:
    code: |
      def asset(o):
          try:
              o = o.assign(fee=o["state"].astype(int))
          except ValueError:
              print("kept")
          return o[["fee"]]
    columns: {fee: "o.state T, o.fee"}
  a handler that sets the same column:
    code: |
      def asset(o):
          try:
              o["fee"] = o["state"].astype(int)
          except ValueError:
              o["fee"] = o["qty"]
          return o[["fee"]]
    columns: {fee: "o.state T, o.qty"}
  handlers that give up:
    code: |
      def asset(o):
          try:
              o["fee"] = o["qty"]
              o = o.assign(user=o.id)
          except KeyError:
              sys.exit(1)
          except TypeError:
              return None
          except ValueError:
              raise
          return o[["fee", "user"]]
    columns: {fee: o.qty, user: o.id}
  iloc takes a frame by position:
    code: |
      def asset(o):
          d = o[["id", "qty"]].copy()
          d.iloc[:3, [0, 1]] = o[["qty", "user"]].iloc[:3]
          return d[["id"]]
    columns: {id: "o.id T, o.qty T"}
  a rename by a dict that is merged in place:
    code: |
      def more(names):
          names |= {"fee": "qty", "qty": "fee"}
      def asset(o):
          names = {"id": "key"}
          more(names)
          return o.rename(columns=names)[["fee"]]
    columns: {fee: o.qty}
  writes that reach no other name:
    code: |
      def asset(o):
          kept, old, top = o["qty"].copy(), o["id"], o.head(9)
          o["qty"] += 1
          o.loc[:2, "user"] += 1
          o["id"] = o["fee"]
          o.loc[o.state == "void", "id"] = 0
          top["day"] = "x"
          return o.assign(kept=kept, old=old)[["qty", "user", "day", "kept", "old"]]
    columns: {qty: o.qty T, user: o.user T, day: o.day, kept: o.qty, old: o.id}
  a guarded division:
    code: |
      def asset(o):
          o["r"] = np.divide(o.fee, o.qty, out=np.zeros_like(o.fee), where=o.id != 0)
          return o[["r"]]
    columns: {r: "o.fee T, o.qty T, o.id C"}
  a context manager with finally around a return:
    code: |
      class Db:
          @contextlib.contextmanager
          def renamed(self, df):
              df.rename(columns={"fee": "x"}, inplace=True)
              try:
                  yield df
              finally:
                  df.rename(columns={"x": "fee"}, inplace=True)
      def work(df):
          with Db().renamed(df) as d:
              d["x"] = d["x"] * d["qty"]
              return d
      def asset(o):
          return work(o)[["fee", "id"]]
    columns: {fee: "o.fee T, o.qty T", id: o.id}
  a function that logs its failure:
    code: |
      def work(df):
          try:
              df["fee"] = df["qty"]
              df = df.assign(id=df.user)
              return df
          except Exception as error:
              print(error)
      def asset(o):
          return work(o)[["fee", "id"]]
    columns: {fee: o.qty, id: o.user}
  retries:
    code: |
      def work(df):
          for _ in range(3):
              try:
                  return df.assign(fee=df.qty)
              except OSError:
                  continue
          raise RuntimeError
      def asset(o):
          d = work(o)
          d["id"] = d.user
          return d[["fee", "id"]]
    columns: {fee: o.qty, id: o.user}
  conversions that may fail:
    code: |
      def asset(o):
          for c in ["state", "qty"]:
              try:
                  o[c] = pd.to_numeric(o[c])
              except ValueError:
                  continue
          return o[["state", "id"]]
    columns: {state: o.state T, id: o.id}
  a frame made inside a try:
    code: |
      def asset(o):
          d = o[["id"]].assign(v=o.id)
          try:
              d = o.copy()
              d["v"] = d["qty"]
              d["v"] = d["state"].astype(int)
          except ValueError:
              pass
          return d[["v"]]
    columns: {v: "o.id, o.qty, o.state T"}
  a failure inside a helper:
    code: |
      def both(d):
          d["v"] = d["qty"]
          d["v"] = d["state"].astype(int)
      def asset(o):
          try:
              both(o)
          except ValueError:
              pass
          return o[["v"]]
    columns: {v: "o.qty, o.state T"}
  chunks from a generator:
    code: |
      def chunks(df):
          for _, g in df.groupby("user"):
              g["v"] = g["qty"]
              yield g
      def asset(o):
          return pd.concat(chunks(o))[["v"]]
    columns: {v: o.qty}
    rows: o.user F
  both sides of a test set a nonlocal:
    code: |
      def asset(o):
          def fix():
              nonlocal o
              if os.getenv("NO_SUCH_SETTING"):
                  o = o.assign(fee=o.qty)
              else:
                  o = o.assign(fee=o.id)
          fix()
          return o[["fee"]]
    columns: {fee: "o.id, o.qty"}
  both sides of a test set an attribute:
    code: |
      class Job:
          def run(self, o):
              self.df = o
              if os.getenv("NO_SUCH_SETTING"):
                  self.df = self.df.assign(fee=o.qty)
              else:
                  self.df = self.df.assign(fee=o.id)
              return self.df
      def asset(o):
          return Job().run(o)[["fee"]]
    columns: {fee: "o.id, o.qty"}
  an addition in a try:
    code: |
      def asset(o):
          try:
              o["fee"] += o["qty"]
              o.id *= 2
          except TypeError:
              pass
          return o[["fee", "id"]]
    columns: {fee: "o.fee T, o.qty T", id: o.id T}
  an attribute set after an early return:
    code: |
      class Job:
          def __init__(self, df):
              self.df = df
          def fix(self):
              if not os.getenv("NO_SUCH_SETTING"):
                  return
              self.df = self.df.assign(fee=self.df.qty)
      def asset(o):
          job = Job(o)
          job.fix()
          return job.df[["fee"]]
    columns: {fee: "o.fee, o.qty"}
  a dict entry set after an early return:
    code: |
      def fix(frames):
          if not os.getenv("NO_SUCH_SETTING"):
              return
          frames["o"] = frames["o"].assign(fee=lambda d: d.qty)
      def asset(o):
          frames = {"o": o}
          fix(frames)
          return frames["o"][["fee"]]
    columns: {fee: "o.fee, o.qty"}
  a dict entry set in a try:
    code: |
      def asset(o):
          frames = {"o": o}
          try:
              frames["o"] = o.assign(fee=o.state.astype(int))
          except ValueError:
              pass
          return frames["o"][["fee"]]
    columns: {fee: "o.fee, o.state T"}
