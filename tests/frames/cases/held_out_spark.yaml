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
    rider_id: [10, 11, 12, 13]
    name: [Ana Ruiz, Bo Lind, Cy Rao, Di Berg]
    email: [a@example.com, b@example.org, null, d@example.com]
    city: [oslo, lima, pune, oslo]
    tags: ["new,promo", vip, "vip,promo", new]
  rates:
    city: [oslo, lima, pune]
    since: [1600000000, 1650000000, 1690000000]
    rate: [1.1, 0.3, 0.02]
header: |
  from pyspark.sql import DataFrame, Window
  from pyspark.sql import functions as F
  from pyspark.sql import types as T
cases:
  bronze to silver:
    code: |
      def asset(trips):
          df = trips.where(F.col("status").isin("done", "open") & F.col("km").isNotNull())
          df = df.withColumn("day", F.to_date(F.from_unixtime("ts")))
          df = df.withColumn("fare", df.fare.cast(T.DecimalType(10, 2)))
          df = df.na.fill({"tip": 0.0}).withColumnsRenamed({"km": "distance", "city": "market"})
          return df.drop("ts", "status", "rider_id").withColumn("source", F.lit("app"))
    columns:
      trip_id: trips.trip_id
      market: trips.city
      distance: trips.km
      fare: trips.fare T
      tip: trips.tip T
      day: trips.ts T
      source: ""
    rows: trips.status F, trips.km F
  the newest row of each key:
    code: |
      def newest(df: DataFrame, keys: list[str], by: str) -> DataFrame:
          window = Window.partitionBy(*keys).orderBy(F.col(by).desc())
          return df.withColumn("_rn", F.row_number().over(window)).filter("_rn = 1").drop("_rn")

      def asset(trips):
          return newest(trips, ["rider_id"], "ts").select("rider_id", F.col("city").alias("last_city"), "fare")
    columns:
      rider_id: trips.rider_id
      last_city: trips.city
      fare: trips.fare
    rows: trips.rider_id F, trips.ts F
  aliased sides of a join:
    code: |
      def asset(trips, riders, rates):
          return (
              trips.alias("t")
              .join(riders.alias("r"), F.col("t.rider_id") == F.col("r.rider_id"), "left")
              .join(F.broadcast(rates).alias("x"), F.col("r.city") == F.col("x.city"), "left")
              .select("t.trip_id", F.col("r.city").alias("home"), (F.col("t.fare") * F.col("x.rate")).alias("usd"))
          )
    columns:
      trip_id: trips.trip_id
      home: riders.city
      usd: trips.fare T, rates.rate T
    rows: trips.rider_id J, riders.rider_id J, riders.city J, rates.city J
  twin columns dropped by their frame:
    code: |
      def asset(trips, riders):
          on = [trips.rider_id == riders.rider_id, trips["city"] != riders["city"]]
          joined = trips.join(riders, on, how="inner").drop(riders.rider_id).drop(trips.city)
          return joined.select("rider_id", "city", "name")
    columns:
      rider_id: trips.rider_id
      city: riders.city
      name: riders.name
    rows: trips.rider_id J, riders.rider_id J, trips.city J, riders.city J
  metrics from a table of settings:
    code: |
      METRICS = {"fare": ["sum", "avg"], "km": ["max"]}

      def asset(trips):
          measures = [getattr(F, fn)(column).alias(f"{fn}_{column}") for column, fns in METRICS.items() for fn in fns]
          return trips.groupBy("city").agg(
              *measures,
              F.count("*").alias("trips"),
              F.countDistinct("rider_id").alias("riders"),
              F.sum(F.when(F.col("status") == "void", 1).otherwise(0)).alias("voids"),
          )
    columns:
      city: trips.city
      sum_fare: trips.fare A
      avg_fare: trips.fare A
      max_km: trips.km A
      trips: trips.* A
      riders: trips.rider_id A
      voids: trips.status C
    rows: trips.city G
  running totals and the next trip:
    code: |
      def asset(trips):
          ordered = Window.partitionBy("rider_id").orderBy("ts")
          so_far = ordered.rowsBetween(Window.unboundedPreceding, Window.currentRow)
          return trips.withColumns(
              {
                  "spent": F.sum("fare").over(so_far),
                  "wait": F.lead("ts").over(ordered) - F.col("ts"),
                  "quartile": F.ntile(4).over(Window.orderBy(F.desc("km"))),
              }
          ).select("trip_id", "spent", "wait", "quartile")
    columns:
      trip_id: trips.trip_id
      spent: trips.fare A, trips.rider_id W, trips.ts W
      wait: trips.ts T, trips.rider_id W, trips.ts W
      quartile: trips.km W
  a hash of the tracked columns:
    code: |
      def with_hash(df, skip):
          tracked = [F.coalesce(F.col(c).cast("string"), F.lit("")) for c in df.columns if c not in skip]
          return df.withColumn("row_hash", F.sha2(F.concat_ws("||", *tracked), 256))

      def asset(riders):
          df = riders.transform(with_hash, skip={"rider_id", "tags"})
          df = df.toDF(*[c.upper() for c in df.columns])
          return df.select("rider_id", "ROW_HASH")
    columns:
      rider_id: riders.rider_id
      ROW_HASH: riders.name T, riders.email T, riders.city T
  unions by reduce:
    code: |
      from functools import partial, reduce

      def asset(trips, riders, rates):
          parts = [trips.select("city", "rider_id"), riders.select("rider_id", "city", "email"), rates.select("city")]
          return reduce(partial(DataFrame.unionByName, allowMissingColumns=True), parts).dropDuplicates(["city"])
    columns:
      city: trips.city, riders.city, rates.city
      rider_id: trips.rider_id, riders.rider_id
      email: riders.email
    rows: trips.city G, riders.city G, rates.city G
  a pivot on listed values:
    types: {trips: {city: string, fare: double}}
    code: |
      def asset(trips):
          wide = trips.groupBy("city").pivot("status", ["done", "void"]).agg(F.sum("fare")).fillna(0)
          return wide.withColumn("lost", F.expr("void / nullif(done + void, 0)"))
    columns:
      city: trips.city
      done: trips.fare A, trips.status C
      void: trips.fare A, trips.status C
      lost: trips.fare A, trips.status C
    rows: trips.city G
  tags exploded and gathered:
    code: |
      def asset(riders):
          tagged = riders.select("rider_id", F.explode_outer(F.split("tags", ",")).alias("tag"))
          return tagged.groupBy(F.upper("tag").alias("tag")).agg(F.sort_array(F.collect_set("rider_id")).alias("ids"))
    columns:
      tag: riders.tags T
      ids: riders.rider_id A
    rows: riders.tags G, riders.tags J
  expressions as text:
    code: |
      def asset(trips):
          vat = 0.25
          return trips.selectExpr(
              "trip_id AS id",
              f"round(fare * {1 + vat}, 2) AS gross",
              "CASE WHEN status = 'done' THEN coalesce(tip, 0) END AS tip",
              "rank() OVER (PARTITION BY city ORDER BY km DESC) AS place",
          )
    columns:
      id: trips.trip_id
      gross: trips.fare T
      tip: trips.tip T, trips.status C
      place: trips.city W, trips.km W
  views and a query:
    code: |
      def asset(trips, riders):
          spark = trips.sparkSession
          trips.filter(trips.status == "done").createOrReplaceTempView("paid")
          riders.withColumn("who", F.initcap("name")).createOrReplaceTempView("people")
          spend = spark.sql("""
              WITH totals AS (SELECT rider_id, sum(fare) AS spend FROM paid GROUP BY rider_id)
              SELECT p.who, t.spend FROM people p JOIN totals t ON p.rider_id = t.rider_id
          """)
          return spend.orderBy(F.col("spend").desc()).limit(10)
    columns:
      who: riders.name T
      spend: trips.fare A
    rows: trips.status F, trips.rider_id G, trips.rider_id J, riders.rider_id J, trips.fare S
  structs packed and opened:
    code: |
      def asset(riders):
          packed = riders.select(
              "rider_id", F.struct(F.col("email"), F.lower("city").alias("town")).alias("contact"), "name"
          )
          return packed.select(
              "rider_id",
              F.col("contact.town"),
              F.to_json("contact").alias("payload"),
              F.split(F.col("name"), " ").getItem(0).alias("first"),
          )
    columns:
      rider_id: riders.rider_id
      town: riders.city T
      payload: riders.email T, riders.city T
      first: riders.name T
  a decorated function:
    code: |
      @F.udf(returnType=T.StringType())
      def mask(email, city):
          if city == "oslo":
              return None
          return str(email)[:1] + "***"

      def asset(riders):
          return riders.select("rider_id", mask("email", F.col("city")).alias("masked"))
    columns:
      rider_id: riders.rider_id
      masked: riders.email T, riders.city C
  rows past a watermark:
    code: |
      def asset(trips, rates, riders):
          mark = rates.agg(F.max("since").alias("mark")).collect()[0]["mark"]
          fresh = trips.filter(F.col("ts") > F.lit(mark)).join(riders, "rider_id", "left_semi")
          return fresh.repartition(2, "city").cache().select("trip_id", F.greatest("fare", "tip").alias("most"))
    columns:
      trip_id: trips.trip_id
      most: trips.fare T, trips.tip T
    rows: trips.ts F, rates.since F, trips.rider_id J, riders.rider_id J
  strings trimmed by type and subtotals:
    code: |
      def asset(trips):
          df = trips
          for name, kind in df.dtypes:
              if kind == "string":
                  df = df.withColumn(name, F.trim(F.col(name)))
          return df.rollup("city", "status").agg({"fare": "sum"}).withColumnRenamed("sum(fare)", "fares")
    columns:
      city: trips.city T
      status: trips.status T
      fares: trips.fare A
    rows: trips.city G, trips.status G
