# Model-labelled: structs that are compared whole. Format: ../cases.py
tables:
  o: {user: [1, 1, 2, 2], day: [2, 1, 3, 4], state: [a, b, c, d]}
header: |
  import polars as pl
cases:
  the first of a sorted list of structs:
    code: |
      def asset(o):
          events = o.group_by("user").agg(e=pl.struct("day", "state"))
          return events.select(first=pl.col("e").list.sort().list.first().struct.field("state"))
    columns: {first: "o.state A, o.state C, o.day C"}
    rows: o.user G
  sorted structs:
    code: |
      def asset(o):
          return o.select(pl.struct("day", "state").sort().struct.field("state"))
    columns: {state: "o.state T, o.state C, o.day C"}
