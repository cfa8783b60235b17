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
  import polars as pl
  import polars.selectors as cs
cases:
  a lazy daily summary:
    code: |
      def asset(trips):
          return (
              trips.lazy()
              .filter(pl.col("status") == "done", pl.col("km").is_between(1, 100))
              .with_columns(day=pl.from_epoch("ts", time_unit="s").dt.date())
              .group_by("day", "city", maintain_order=True)
              .agg(
                  pl.len().alias("trips"),
                  (pl.col("fare") + pl.col("tip").fill_null(0)).sum().alias("gross"),
                  riders=pl.col("rider_id").n_unique(),
              )
              .sort("gross", descending=True)
              .collect()
          )
    columns:
      day: trips.ts T
      city: trips.city
      trips: trips.* A
      gross: trips.fare A, trips.tip A
      riders: trips.rider_id A
    rows: trips.status F, trips.km F, trips.ts G, trips.city G, trips.fare S, trips.tip S
  expressions from a generator:
    code: |
      def spreads(columns):
          for column in columns:
              yield (pl.col(column).max() - pl.col(column).min()).alias(f"{column}_spread")

      def asset(trips):
          return trips.group_by("city").agg(*spreads(["km", "fare"]), pl.col("km", "tip").mean().name.prefix("avg_"))
    columns:
      city: trips.city
      km_spread: trips.km A
      fare_spread: trips.fare A
      avg_km: trips.km A
      avg_tip: trips.tip A
    rows: trips.city G
  a chain of conditions built in a loop:
    code: |
      BANDS = [(2, "walk"), (10, "short"), (50, "long")]

      def asset(trips):
          band = pl.when(pl.col("status") == "void").then(pl.lit("none"))
          for limit, label in BANDS:
              band = band.when(pl.col("km") < limit).then(pl.lit(label))
          return trips.select("trip_id", band.otherwise("city").alias("band"))
    columns:
      trip_id: trips.trip_id
      band: trips.status C, trips.km C, trips.city T
  windows for each rider:
    code: |
      def asset(trips):
          fare = pl.col("fare")
          return trips.select(
              pl.col("trip_id"),
              share=fare / fare.sum().over("rider_id"),
              before=fare.shift(1).over("rider_id", order_by="ts"),
              running=pl.col("km").cum_sum().over(["rider_id", "city"]),
              visits=pl.len().over("city"),
          )
    columns:
      trip_id: trips.trip_id
      share: trips.fare A, trips.rider_id W
      before: trips.fare T, trips.rider_id W, trips.ts W
      running: trips.km A, trips.rider_id W, trips.city W
      visits: trips.* A, trips.city W
  three tables joined:
    code: |
      def asset(trips, riders, rates):
          df = trips.join(riders, on="rider_id", how="left", suffix="_home", validate="m:1")
          df = df.join(rates.select(pl.col("city").alias("market"), "rate"), left_on="city", right_on="market", how="left")
          df = df.with_columns((pl.col("fare") * pl.col("rate")).round(2).alias("usd"))
          return df.select(cs.ends_with("_id") | cs.starts_with("city"), "usd")
    columns:
      trip_id: trips.trip_id
      rider_id: trips.rider_id
      city: trips.city
      city_home: riders.city
      usd: trips.fare T, rates.rate T
    rows: trips.rider_id J, riders.rider_id J, trips.city J, rates.city J
  riders who never paid:
    code: |
      def asset(riders, trips):
          paid = trips.filter(status="done")
          return riders.join(paid, on="rider_id", how="anti").drop("tags", "city").rename({"name": "rider"})
    columns:
      rider_id: riders.rider_id
      rider: riders.name
      email: riders.email
    rows: riders.rider_id J, trips.rider_id J, trips.status F
  a name split into a struct:
    code: |
      def asset(riders):
          return (
              riders.with_columns(
                  pl.col("name").str.split_exact(" ", 1).struct.rename_fields(["first", "last"]).alias("parts")
              )
              .unnest("parts")
              .with_columns(pl.concat_str([pl.col("last").str.to_uppercase(), "city"], separator="/").alias("key"))
              .select(pl.exclude("name", "email", "tags"))
          )
    columns:
      rider_id: riders.rider_id
      city: riders.city
      first: riders.name T
      last: riders.name T
      key: riders.name T, riders.city T
  lists of tags:
    code: |
      def asset(riders):
          tags = pl.col("tags").str.split(",")
          return riders.select(
              "rider_id",
              tags.list.len().alias("n_tags"),
              tags.list.contains("vip").alias("is_vip"),
              tags.list.eval(pl.element().str.to_uppercase()).list.join("|").alias("shout"),
              pl.coalesce("email", "name", pl.lit("?")).alias("contact"),
          )
    columns:
      rider_id: riders.rider_id
      n_tags: riders.tags T
      is_vip: riders.tags T
      shout: riders.tags T
      contact: riders.email T, riders.name T
  filtered and ordered aggregates:
    code: |
      def asset(trips):
          return trips.group_by(rider=pl.col("rider_id")).agg(
              pl.col("fare").filter(pl.col("status") == "done").sum().alias("paid"),
              pl.col("city").sort_by("ts").last().alias("last_city"),
              (pl.col("tip") > 0).mean().alias("tip_rate"),
          )
    columns:
      rider: trips.rider_id
      paid: trips.fare A, trips.status C
      last_city: trips.city A, trips.ts W
      tip_rate: trips.tip A
    rows: trips.rider_id G
  text cleaned by type:
    types: {riders: {rider_id: Int64, name: String, email: String, city: String, tags: String}}
    code: |
      def asset(riders):
          return (
              riders.with_columns(cs.string().str.strip_chars().str.to_lowercase())
              .rename(lambda name: name.upper())
              .drop_nulls("EMAIL")
          )
    columns:
      RIDER_ID: riders.rider_id
      NAME: riders.name T
      EMAIL: riders.email T
      CITY: riders.city T
      TAGS: riders.tags T
    rows: riders.email F
  frames of different shapes stacked:
    code: |
      def asset(trips, riders):
          events = [
              trips.select("rider_id", "ts", kind=pl.lit("trip")),
              riders.select("rider_id", "email", kind=pl.lit("signup")),
          ]
          return pl.concat(events, how="diagonal_relaxed").with_row_index("n", offset=1)
    columns:
      n: trips.* W, riders.* W
      rider_id: trips.rider_id, riders.rider_id
      ts: trips.ts
      kind: ""
      email: riders.email
  money made long and summed:
    code: |
      def asset(trips):
          long = trips.unpivot(on=["fare", "tip"], index=["city"], variable_name="part", value_name="amount")
          return long.group_by(["city", "part"]).agg(pl.sum("amount"))
    columns:
      city: trips.city
      part: trips.fare C, trips.tip C
      amount: trips.fare A, trips.tip A
    rows: trips.city G, trips.fare G, trips.tip G
  sums across and folds:
    code: |
      def asset(trips):
          money = ["fare", "tip"]
          return trips.filter(~pl.all_horizontal(pl.col(money).is_null())).select(
              pl.sum_horizontal(money).alias("total"),
              pl.fold(pl.lit(1.0), lambda acc, x: acc * x, pl.col("km", "fare")).alias("product"),
              pl.col("status").replace_strict({"done": 1}, default=0).alias("ok"),
              pl.format("{}-{}", "city", "trip_id").alias("key"),
          )
    columns:
      total: trips.fare T, trips.tip T
      product: trips.km T, trips.fare T
      ok: trips.status T
      key: trips.city T, trips.trip_id T
    rows: trips.fare F, trips.tip F
  a function of a struct's fields:
    code: |
      def per_km(trip):
          return trip["fare"] / trip["km"]

      def asset(trips):
          return trips.with_columns(
              pl.struct("fare", "km", "city").map_elements(per_km, return_dtype=pl.Float64).alias("per_km"),
              pl.col("city").map_elements(lambda s: s[:2], return_dtype=pl.String).alias("code"),
          )[["trip_id", "per_km", "code"]]
    columns:
      trip_id: trips.trip_id
      per_km: trips.fare T, trips.km T
      code: trips.city T
  windows of two days:
    code: |
      def asset(trips):
          timed = trips.with_columns(pl.from_epoch(pl.col("ts")).alias("at")).sort("at")
          return timed.group_by_dynamic("at", every="2d", group_by="city").agg(pl.col("fare").sum(), far=pl.max("km"))
    columns:
      city: trips.city
      at: trips.ts T
      fare: trips.fare A
      far: trips.km A
    rows: trips.ts S, trips.ts G, trips.city G
  the latest row with its rate:
    code: |
      def latest(frame, key, by):
          return frame.sort(by).unique(subset=[key], keep="last", maintain_order=True)

      def asset(trips, rates):
          last = trips.pipe(latest, "rider_id", by="ts")
          priced = last.join_asof(rates.drop("city").sort("since"), left_on="ts", right_on="since")
          return priced.select("rider_id", "rate").cast({"rate": pl.Float32})
    columns:
      rider_id: trips.rider_id
      rate: rates.rate T
    rows: trips.ts S, trips.rider_id G, rates.since S, trips.ts J, rates.since J
  values pulled out of another frame:
    code: |
      def asset(trips, riders, rates):
          vips = riders.filter(pl.col("tags").str.contains("vip")).get_column("rider_id").to_list()
          top = rates.select(pl.col("rate").max()).item()
          return trips.select("trip_id", vip=pl.col("rider_id").is_in(vips), ceiling=pl.col("fare") * top)
    columns:
      trip_id: trips.trip_id
      vip: trips.rider_id T, riders.rider_id T, riders.tags C
      ceiling: trips.fare T, rates.rate A
  a query over a frame:
    code: |
      def asset(trips):
          totals = trips.sql("SELECT city, SUM(fare) AS fares, MAX(km) AS far FROM self WHERE status <> 'void' GROUP BY city")
          return totals.with_columns(pl.col("fares").truediv(pl.col("far")).alias("ratio")).top_k(2, by="fares")
    columns:
      city: trips.city
      fares: trips.fare A
      far: trips.km A
      ratio: trips.fare A, trips.km A
    rows: trips.status F, trips.city G, trips.fare S
