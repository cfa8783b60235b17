# Model-labelled: code that leaves a loop, a round or a `try` early. Format: ../cases.py
tables:
  o: {id: [1, 2, 3], fee: [5.0, 7.5, 2.0], qty: [4, 2, 3]}
header: |
  import os
  import pandas as pd
cases:
  a try that breaks off before its return:
    code: |
      def asset(o):
          try:
              o["qty"] = o["fee"].astype(int)
              return o[["qty"]]
          except ValueError:
              print("kept as it was")
          return o[["qty"]]
    columns: {qty: "o.qty, o.fee T"}
  a helper that falls back after a try with a bare return:
    code: |
      def mend(df):
          try:
              df["qty"] = df["fee"].astype(int)
              return
          except ValueError:
              pass
          df["qty"] = df["id"]
      def asset(o):
          mend(o)
          return o[["qty"]]
    columns: {qty: "o.id, o.fee T"}
  the first column that converts:
    code: |
      def asset(o):
          for name in ["fee", "id"]:
              try:
                  o["qty"] = o[name].astype(int)
                  break
              except ValueError:
                  continue
          o["raw"] = o[name]
          return o[["qty", "raw"]]
    columns: {qty: "o.qty, o.fee T, o.id T", raw: "o.fee, o.id"}
  a try that breaks off before its continue:
    code: |
      def asset(o):
          for name in ["fee"]:
              try:
                  o["qty"] = o[name].astype(int)
                  continue
              except ValueError:
                  pass
              o["qty"] = o["id"]
          return o[["qty"]]
    columns: {qty: "o.id, o.fee T"}
  a return after a continue:
    code: |
      def asset(o):
          for name in ["fee", "id"]:
              if os.getenv(f"SKIP_{name}"):
                  continue
              return o.assign(x=o[name])[["x"]]
          raise ValueError
    columns: {x: "o.fee, o.id"}
  a break after a continue:
    code: |
      def asset(o):
          for name in ["fee", "id"]:
              if os.getenv(f"SKIP_{name}"):
                  continue
              o["qty"] = o[name]
              break
          return o[["qty"]]
    columns: {qty: "o.qty, o.fee, o.id"}
  the else of a for that may break:
    code: |
      def asset(o):
          for name in ["fee", "id"]:
              if not os.getenv(f"SKIP_{name}"):
                  break
          else:
              raise ValueError
          return o.assign(x=o[name])[["x"]]
    columns: {x: "o.fee, o.id"}
  the else of a while of unknown length:
    code: |
      def asset(o):
          while os.getenv("WAIT_FOR_FEES"):
              if os.getenv("READY"):
                  break
          else:
              o["qty"] = o["fee"]
          return o[["qty"]]
    columns: {qty: "o.qty, o.fee"}
