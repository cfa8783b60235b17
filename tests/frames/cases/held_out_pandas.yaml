# Held out: written with their answers before the interpreter was read or run on them. See docs/performance.md.
tables:
  trips:
    trip_id: [1, 2, 3, 4, 5, 6]
    rider_id: [10, 10, 11, 12, 12, 13]
    city: [oslo, oslo, lima, lima, pune, pune]
    ts: [1700000000, 1700090000, 1700180000, 1700270000, 1700360000, 1700450000]
    km: [3.5, 12.0, 7.25, 1.5, 22.0, 9.0]
    fare: [9.0, 30.0, 18.5, 5.0, 61.0, 20.0]
    tip: [1.0, null, 2.0, null, 6.0, 0.0]
    status: [done, done, void, done, done, open]
  riders:
    rider_id: [10, 11, 12, 14]
    name: [Ana Ruiz, Bo Lind, Cy Rao, Di Berg]
    email: [a@example.com, b@example.org, null, d@example.com]
    city: [oslo, lima, pune, oslo]
    tags: ["new,promo", vip, "vip,promo", new]
  rates:
    city: [oslo, lima, pune]
    since: [1600000000, 1650000000, 1690000000]
    rate: [1.1, 0.3, 0.02]
header: |
  import numpy as np
  import pandas as pd
cases:
  a staging model tidies names and types:
    code: |
      def asset(riders):
          df = riders.copy()
          df.columns = df.columns.str.strip().str.upper()
          df = df.rename(columns=str.lower).astype({"rider_id": "int64"})
          df[["first", "last"]] = df["name"].str.split(" ", n=1, expand=True)
          df["domain"] = df["email"].str.extract(r"@(.+)$", expand=False).fillna("none")
          return df.drop(columns=["name", "email", "tags"])
    columns:
      rider_id: riders.rider_id T
      city: riders.city
      first: riders.name T
      last: riders.name T
      domain: riders.email T
  daily revenue in one chain:
    code: |
      def asset(trips):
          return (
              trips.loc[lambda d: d["status"].eq("done")]
              .assign(
                  day=lambda d: pd.to_datetime(d["ts"], unit="s").dt.floor("D"),
                  gross=lambda d: d["fare"].add(d["tip"], fill_value=0),
              )
              .groupby(["day", "city"], as_index=False)
              .agg(revenue=("gross", "sum"), riders=pd.NamedAgg(column="rider_id", aggfunc="nunique"))
              .assign(per_rider=lambda d: (d.revenue / d.riders).round(2))
              .sort_values("day", ignore_index=True)
          )
    columns:
      day: trips.ts T
      city: trips.city
      revenue: trips.fare A, trips.tip A
      riders: trips.rider_id A
      per_rider: trips.fare A, trips.tip A, trips.rider_id A
    rows: trips.status F, trips.ts G, trips.city G, trips.ts S
  two levels of aggregate names are flattened:
    code: |
      def asset(trips):
          stats = trips.groupby("city").agg({"fare": ["min", "max"], "km": ["mean"]})
          stats.columns = ["_".join(pair) for pair in stats.columns.to_flat_index()]
          stats["spread"] = stats["fare_max"] - stats["fare_min"]
          return stats.reset_index()
    columns:
      city: trips.city
      fare_min: trips.fare A
      fare_max: trips.fare A
      km_mean: trips.km A
      spread: trips.fare A
    rows: trips.city G
  an anti join by indicator:
    code: |
      def asset(riders, trips):
          seen = trips[["rider_id"]].drop_duplicates()
          both = riders.merge(seen, on="rider_id", how="left", indicator=True)
          return both.query("_merge == 'left_only'")[["rider_id", "email"]]
    columns:
      rider_id: riders.rider_id
      email: riders.email
    rows: trips.rider_id G, trips.rider_id J, riders.rider_id J, trips.rider_id F, riders.rider_id F
  a rate looked up through a mapping:
    code: |
      def asset(trips, rates):
          rate_of = rates.set_index("city")["rate"].to_dict()
          out = trips[["trip_id", "city", "fare"]].copy()
          out["usd"] = out["fare"] * out["city"].map(rate_of)
          return out
    columns:
      trip_id: trips.trip_id
      city: trips.city
      fare: trips.fare
      usd: trips.fare T, rates.rate T, trips.city C, rates.city C
  the rate in force at the time:
    code: |
      def asset(trips, rates):
          priced = pd.merge_asof(
              trips.sort_values("ts"), rates.sort_values("since"), left_on="ts", right_on="since", by="city"
          )
          priced["usd"] = priced.fare.mul(priced.rate)
          return priced.filter(items=["trip_id", "city", "usd"])
    columns:
      trip_id: trips.trip_id
      city: trips.city
      usd: trips.fare T, rates.rate T
    rows: trips.ts S, rates.since S, trips.ts J, rates.since J, trips.city J, rates.city J
  bands by select and cut:
    code: |
      EDGES = [0, 5, 15, np.inf]

      def asset(trips):
          rules = {"free": trips["fare"] == 0, "tipped": trips["tip"].gt(0) & trips["status"].ne("void")}
          out = pd.DataFrame({"trip_id": trips["trip_id"]})
          out["kind"] = np.select(list(rules.values()), list(rules), default="plain")
          out["length"] = pd.cut(trips["km"], bins=EDGES, labels=["s", "m", "l"]).astype(str)
          out["log_fare"] = np.log1p(trips["fare"].clip(lower=0))
          return out
    columns:
      trip_id: trips.trip_id
      kind: trips.fare C, trips.tip C, trips.status C
      length: trips.km T
      log_fare: trips.fare T
  sessions from pauses:
    code: |
      def asset(trips):
          df = trips.sort_values(["rider_id", "ts"]).reset_index(drop=True)
          by_rider = df.groupby("rider_id")
          df["pause"] = by_rider["ts"].diff()
          df["nth"] = by_rider.cumcount() + 1
          df["spent"] = by_rider["fare"].cumsum()
          df["previous_city"] = by_rider["city"].shift(1)
          return df[["trip_id", "pause", "nth", "spent", "previous_city"]]
    columns:
      trip_id: trips.trip_id
      pause: trips.ts T, trips.rider_id W, trips.ts W
      nth: trips.rider_id W, trips.ts W
      spent: trips.fare A, trips.rider_id W, trips.ts W
      previous_city: trips.city T, trips.rider_id W, trips.ts W
    rows: trips.rider_id S, trips.ts S
  scores within a city:
    code: |
      def zscore(values):
          return (values - values.mean()) / values.std(ddof=0)

      def asset(trips):
          out = trips[["trip_id", "city"]].copy()
          for column in ("km", "fare"):
              out[f"{column}_z"] = trips.groupby("city")[column].transform(zscore)
          out["tip"] = trips["tip"].fillna(trips.groupby("city")["tip"].transform("median"))
          return out
    columns:
      trip_id: trips.trip_id
      city: trips.city
      km_z: trips.km A, trips.city W
      fare_z: trips.fare A, trips.city W
      tip: trips.tip A, trips.city W
  the dearest trip of each rider:
    code: |
      def asset(trips):
          best = trips.loc[trips.groupby("rider_id")["fare"].idxmax()]
          return best[["rider_id", "trip_id", "fare"]].rename(columns={"fare": "top_fare"})
    columns:
      rider_id: trips.rider_id
      trip_id: trips.trip_id
      top_fare: trips.fare
    rows: trips.rider_id F, trips.fare F
  steps piped from another module:
    files:
      cleaning.py: |
        import hashlib

        def without(df, *columns):
            return df.drop(columns=list(columns), errors="ignore")

        def hashed(df, column, salt="s"):
            def digest(value):
                return hashlib.sha256(f"{salt}{value}".encode()).hexdigest()
            return df.assign(**{f"{column}_hash": df[column].map(digest)})
    code: |
      from cleaning import hashed, without

      def asset(riders):
          return riders.dropna(subset=["email"]).pipe(hashed, "email").pipe(without, "email", "name", "phone")
    columns:
      rider_id: riders.rider_id
      city: riders.city
      tags: riders.tags
      email_hash: riders.email T
    rows: riders.email F
  a rule for each row:
    code: |
      def payout(row, share):
          if row["status"] != "done":
              return 0.0
          tip = 0 if pd.isna(row.tip) else row.tip
          return round(row["fare"] * share + tip, 2)

      def asset(trips):
          trips["payout"] = trips.apply(payout, axis=1, args=(0.8,))
          return trips.loc[:, ["trip_id", "payout"]]
    columns:
      trip_id: trips.trip_id
      payout: trips.status C, trips.fare T, trips.tip T, trips.tip C
  tags counted:
    code: |
      def asset(riders):
          tags = riders.assign(tag=riders["tags"].str.split(",")).explode("tag")
          return tags.groupby(["city", "tag"]).size().reset_index(name="riders")
    columns:
      city: riders.city
      tag: riders.tags T
      riders: riders.* A
    rows: riders.city G, riders.tags G, riders.tags J
  measures made long:
    code: |
      def asset(trips):
          measures = [c for c in trips.columns if c in {"km", "fare"}]
          long = trips.melt(id_vars="trip_id", value_vars=measures, var_name="measure", value_name="amount")
          long["measure"] = long["measure"].str.upper()
          return long
    columns:
      trip_id: trips.trip_id
      measure: trips.km C, trips.fare C
      amount: trips.km T, trips.fare T
  fares by status side by side:
    real: true
    code: |
      def asset(trips):
          wide = trips.pivot_table(index="city", columns="status", values="fare", aggfunc="sum", fill_value=0)
          wide.columns.name = None
          return wide.reset_index()
    columns:
      city: trips.city
      done: trips.fare A, trips.status C
      open: trips.fare A, trips.status C
      void: trips.fare A, trips.status C
    rows: trips.city G
  sources stacked in a loop:
    code: |
      def asset(trips, riders):
          parts = []
          for label, frame in {"trip": trips, "profile": riders}.items():
              part = frame[["rider_id", "city"]].copy()
              part.insert(0, "source", label)
              parts.append(part)
          return pd.concat(parts, ignore_index=True).drop_duplicates(subset=["rider_id"], keep="last")
    columns:
      source: ""
      rider_id: trips.rider_id, riders.rider_id
      city: trips.city, riders.city
    rows: trips.rider_id G, riders.rider_id G
  features merged by reduce:
    code: |
      from functools import reduce

      def asset(trips, riders):
          spend = trips.groupby("rider_id")["fare"].sum().rename("spend").reset_index()
          last = trips.groupby("rider_id", as_index=False)["ts"].max().rename(columns={"ts": "last_seen"})
          frames = [riders[["rider_id", "name"]], spend, last]
          return reduce(lambda a, b: pd.merge(a, b, on="rider_id", how="left"), frames).fillna({"spend": 0})
    columns:
      rider_id: riders.rider_id
      name: riders.name
      spend: trips.fare A
      last_seen: trips.ts A
    rows: trips.rider_id G, trips.rider_id J, riders.rider_id J
  corrections in place:
    code: |
      def asset(trips):
          df = trips.drop(["ts", "rider_id"], axis=1)
          void = df.status.isin(["void", "open"])
          df.loc[void, ["fare", "tip"]] = 0
          df["km"] *= 0.621
          df.rename(columns={"km": "miles"}, inplace=True)
          df["place"] = df.pop("city").str.title()
          del df["status"]
          return df
    columns:
      trip_id: trips.trip_id
      miles: trips.km T
      fare: trips.fare T, trips.status C
      tip: trips.tip T, trips.status C
      place: trips.city T
  a weekly resample with a moving mean:
    code: |
      def asset(trips):
          timed = trips.assign(at=pd.to_datetime(trips.ts, unit="s", utc=True)).set_index("at")
          weekly = timed.resample("W").agg({"fare": "sum", "trip_id": "count"})
          weekly["smooth"] = weekly["fare"].rolling(4, min_periods=1).mean()
          return weekly.rename(columns={"trip_id": "trips"}).reset_index()
    columns:
      at: trips.ts T
      fare: trips.fare A
      trips: trips.trip_id A
      smooth: trips.fare A
    rows: trips.ts G
  a weighted mean for each group:
    code: |
      def summary(group):
          return pd.Series({"mean_fare": np.average(group["fare"], weights=group["km"]), "far": group["km"].max()})

      def asset(trips):
          return trips.groupby("city")[["fare", "km"]].apply(summary).reset_index()
    columns:
      city: trips.city
      mean_fare: trips.fare A, trips.km A
      far: trips.km A
    rows: trips.city G
  outliers cut at a quantile:
    code: |
      def asset(trips):
          low, high = trips["km"].quantile([0.05, 0.95])
          kept = trips[trips["km"].between(low, high)]
          total = kept["fare"].sum()
          return kept.assign(share=kept["fare"] / total)[["trip_id", "share"]]
    columns:
      trip_id: trips.trip_id
      share: trips.fare A
    rows: trips.km F
  a join on the index with suffixes:
    code: |
      def asset(trips, riders):
          df = trips.join(riders.set_index("rider_id"), on="rider_id", rsuffix="_home")
          df["away"] = (df["city"] != df["city_home"]).astype(int)
          df["contact"] = df["email"].combine_first(df["name"])
          return df.reindex(columns=["trip_id", "city_home", "away", "contact"])
    columns:
      trip_id: trips.trip_id
      city_home: riders.city
      away: trips.city T, riders.city T
      contact: riders.email T, riders.name T
    rows: trips.rider_id J, riders.rider_id J
  totals across columns and formulas:
    code: |
      def asset(trips):
          floor = 2
          df = trips.eval("per_km = fare / km").query("km > @floor and status in ['done', 'open']")
          df = df.assign(total=df[["fare", "tip"]].sum(axis=1), incomplete=df[["tip", "city"]].isna().any(axis=1))
          return df[["per_km", "total", "incomplete"]].add_prefix("trip_")
    columns:
      trip_per_km: trips.fare T, trips.km T
      trip_total: trips.fare T, trips.tip T
      trip_incomplete: trips.tip T, trips.city T
    rows: trips.km F, trips.status F
  records built row by row:
    code: |
      def asset(riders):
          records = []
          for row in riders.itertuples(index=False):
              if row.city == "lima":
                  continue
              records.append({"id": row.rider_id, "label": f"{row.name} ({row.city})"})
          return pd.DataFrame(records)
    columns:
      id: riders.rider_id
      label: riders.name T, riders.city T
    rows: riders.city F
  a class holds the steps:
    code: |
      from dataclasses import dataclass

      @dataclass
      class Scaler:
          column: str
          factor: float = 100.0

          def apply(self, df):
              return df.assign(**{self.column + "_cents": (df[self.column] * self.factor).round()})

      def asset(trips):
          df = trips[["trip_id", "fare", "tip"]]
          for step in [Scaler("fare"), Scaler(column="tip")]:
              df = step.apply(df)
          return df.filter(regex="_(id|cents)$")
    columns:
      trip_id: trips.trip_id
      fare_cents: trips.fare T
      tip_cents: trips.tip T
  column expressions and case_when:
    code: |
      def asset(trips):
          df = trips.assign(per_km=pd.col("fare") / pd.col("km"))
          df["charged"] = df["fare"].case_when([(df["status"] == "void", 0), (df["km"] < 2, df["tip"])])
          df["place"] = df["fare"].rank(ascending=False, method="dense")
          return df.nlargest(3, "km")[["trip_id", "per_km", "charged", "place"]]
    columns:
      trip_id: trips.trip_id
      per_km: trips.fare T, trips.km T
      charged: trips.fare T, trips.tip T, trips.status C, trips.km C
      place: trips.fare W
    rows: trips.km S
