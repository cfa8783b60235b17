# Model-labelled: each answer was worked out from the code before the engine ran it. Format: ../cases.py
tables:
  orders:
    id: [1, 2, 3, 4, 5, 6, 7, 8]
    customer_id: [1, 1, 2, 3, 3, 3, 4, 9]
    sku: [a, b, a, c, b, a, c, b]
    qty: [1, 4, 2, 7, 3, 5, 2, 6]
    price: [9.5, 20.0, 11.0, 3.25, 18.0, 10.0, 4.0, 21.0]
    status: [paid, paid, open, paid, void, paid, open, paid]
  customers:
    id: [1, 2, 3, 4, 5]
    name: [" Fern Co", "Moss Ltd ", "Ivy AG", null, "Sedge BV"]
    tier: [gold, basic, gold, basic, basic]
  products:
    sku: [a, b, c]
    cost: [4.0, 12.5, 1.0]
    tags: [[shade, pot], [sun], [sun, seed, pot]]
    spec: ['{"w": 1, "h": 4}', '{"w": 2, "h": 9}', '{"w": 3, "h": 1}']
header: |
  from pyspark.sql import DataFrame, SparkSession, Window
  from pyspark.sql import functions as F
  from pyspark.sql import types as T
cases:
  a long chain:
    code: |
      def asset(orders):
          return (
              orders.where((F.col("status") != "void") & F.col("qty").between(1, 6))
              .withColumn("gross", F.round(F.col("qty") * F.col("PRICE"), 2))
              .withColumn("band", F.when(F.col("gross") > 50, "sku").when(orders.status == "open", F.col("sku")))
              .withColumnRenamed("ID", "order_id")
              .withColumn("channel", F.lit("price"))
              .drop("customer_id", "sku", "qty", "price", "status", "never_there")
              .orderBy(F.desc("gross"))
          )
    columns:
      order_id: orders.id
      gross: orders.qty T, orders.price T
      band: orders.sku T, orders.qty C, orders.price C, orders.status C
      channel: ""
    rows: orders.status F, orders.qty F, orders.qty S, orders.price S
  some strings are columns and some are not:
    code: |
      def asset(orders):
          return orders.select(
              F.concat_ws("status", "sku", "id").alias("joined"),
              F.regexp_replace("status", "sku", "qty").alias("replaced"),
              F.split("status", "id").getItem(0).alias("head"),
              F.sha2(F.coalesce("sku", "status"), 256).alias("digest"),
              F.lpad(F.col("qty").cast("string"), 4, "price").alias("padded"),
              F.col("price").cast(T.IntegerType()),
          )
    columns:
      joined: orders.sku T, orders.id T
      replaced: orders.status T
      head: orders.status T
      digest: orders.sku T, orders.status T
      padded: orders.qty T
      price: orders.price T
  aggregates:
    code: |
      def asset(orders):
          return orders.groupBy("customer_id").agg(
              F.count("*").alias("orders"),
              F.sum(F.when(F.col("status") == "paid", F.col("price")).otherwise(0)).alias("paid"),
              F.countDistinct("sku").alias("kinds"),
              F.max_by("sku", "id").alias("latest"),
              F.mean("qty"),
          )
    columns:
      customer_id: orders.customer_id
      orders: orders.* A
      paid: orders.price A, orders.status C
      kinds: orders.sku A
      latest: orders.sku A, orders.id C
      avg(qty): orders.qty A
    rows: orders.customer_id G
  aggregates by dict, under Spark's own names:
    code: |
      def asset(orders):
          totals = orders.groupby(["sku"]).agg({"qty": "sum"}).withColumnRenamed("sum(qty)", "units")
          return totals.join(orders.groupBy("sku").count(), "sku")
    columns: {sku: orders.sku, units: orders.qty A, count: orders.* A}
    rows: orders.sku G, orders.sku J
  windows:
    code: |
      def asset(orders):
          by_customer = Window.partitionBy("customer_id").orderBy(F.col("id").desc())
          so_far = by_customer.rowsBetween(Window.unboundedPreceding, Window.currentRow)
          return orders.select(
              F.row_number().over(by_customer).alias("place"),
              F.lag("price", 1).over(by_customer).alias("before"),
              F.sum("qty").over(so_far).alias("running"),
          )
    columns:
      place: orders.customer_id W, orders.id W
      before: orders.price T, orders.customer_id W, orders.id W
      running: orders.qty A, orders.customer_id W, orders.id W
  the latest row of each key:
    code: |
      def latest(frame, keys, by):
          window = Window.partitionBy(*keys).orderBy(F.desc(by))
          return frame.withColumn("_n", F.row_number().over(window)).filter("_n = 1").drop("_n")

      def asset(orders):
          return orders.select("id", "sku", "price").transform(latest, ["sku"], by="id")
    columns: {id: orders.id, sku: orders.sku, price: orders.price}
    rows: orders.sku F, orders.id F
  a join on a condition keeps both sides:
    code: |
      def asset(orders, customers):
          joined = orders.join(F.broadcast(customers), orders.customer_id == customers["id"], "left")
          return joined.drop(orders.id).select("id", orders.qty, "name")
    columns: {id: customers.id, qty: orders.qty, name: customers.name}
    rows: orders.customer_id J, customers.id J
  a join on names merges the key:
    code: |
      def asset(orders, products):
          return orders.select("qty", "sku").join(products.select("cost", "sku"), on=["sku"], how="full_outer")
    columns: {sku: "orders.sku T, products.sku T", qty: orders.qty, cost: products.cost}
    rows: orders.sku J, products.sku J
  aliases:
    code: |
      def asset(orders, customers):
          o, c = orders.select("id", "customer_id", "qty").alias("o"), customers.alias("c")
          return (
              o.join(c, F.expr("o.customer_id = c.id"))
              .select("o.*", F.col("c.id").alias("key"), F.expr("upper(c.tier)").alias("tier"))
          )
    columns:
      id: orders.id
      customer_id: orders.customer_id
      qty: orders.qty
      key: customers.id
      tier: customers.tier T
    rows: orders.customer_id J, customers.id J
  an anti join:
    code: |
      def asset(orders, customers):
          paid = orders.filter(F.col("status").isin("paid", "open")).select(F.col("customer_id").alias("id"))
          return customers.join(paid, "id", "left_anti")
    columns: {id: customers.id, name: customers.name, tier: customers.tier}
    rows: customers.id J, orders.customer_id J, orders.status F
  union goes by position:
    code: |
      def asset(orders):
          first = orders.select("id", "qty")
          return first.union(orders.select("qty", "customer_id")).select(first.id, "qty")
    columns: {id: "orders.id, orders.qty", qty: "orders.qty, orders.customer_id"}
  unionByName goes by name:
    code: |
      from functools import reduce

      def asset(orders, products):
          parts = [orders.select("sku", F.col("price").alias("amount")), products.selectExpr("cost AS amount", "sku")]
          return reduce(DataFrame.unionByName, parts).distinct()
    columns: {sku: "orders.sku, products.sku", amount: "orders.price, products.cost"}
    rows: orders.sku G, products.sku G, orders.price G, products.cost G
  subtract:
    code: |
      def asset(orders, customers):
          return customers.select("id").subtract(orders.select("customer_id"))
    columns: {id: customers.id}
    rows: customers.id F, orders.customer_id F
  selectExpr:
    code: |
      def asset(orders):
          narrow = orders.filter("status <> 'void' AND qty > 1").select("id", "qty", "price")
          return narrow.selectExpr("*", "CASE WHEN qty > 3 THEN price * 0.9 ELSE price END AS net")
    columns: {id: orders.id, qty: orders.qty, price: orders.price, net: "orders.price T, orders.qty C"}
    rows: orders.status F, orders.qty F
  sql over temporary views:
    code: |
      def asset(orders, customers):
          spark = SparkSession.builder.appName("totals").getOrCreate()
          orders.withColumn("gross", F.expr("qty * price")).createOrReplaceTempView("sales")
          totals = spark.sql(
              "SELECT c.tier, SUM(s.gross) AS gross FROM sales s JOIN {people} c ON s.customer_id = c.id GROUP BY 1",
              people=customers,
          )
          totals.createOrReplaceTempView("totals")
          return spark.table("totals").withColumn("tier", F.initcap("tier"))
    columns: {tier: customers.tier T, gross: "orders.qty A, orders.price A"}
    rows: orders.customer_id J, customers.id J, customers.tier G
  arrays:
    code: |
      def asset(products):
          return products.select(
              "sku",
              F.posexplode("tags").alias("place", "tag"),
              F.size(F.filter("tags", lambda tag: tag != F.col("sku"))).alias("others"),
          )
    columns:
      sku: products.sku
      place: products.tags T
      tag: products.tags T
      others: products.tags T, products.tags C, products.sku C
    rows: products.tags J
  json and structs:
    code: |
      SPEC = T.StructType([T.StructField("w", T.IntegerType()), T.StructField("h", T.IntegerType())])

      def asset(products):
          packed = products.select(F.from_json("spec", SPEC).alias("spec"), F.struct("sku", "cost").alias("item"))
          return packed.select("spec.*", F.col("item.cost"), packed.item.sku.alias("code"))
    columns: {w: products.spec.w T, h: products.spec.h T, cost: products.cost T, code: products.sku T}
  pivot:
    code: |
      def asset(orders):
          return orders.groupBy("sku").pivot("status", ["paid", "open"]).agg(F.sum("qty")).na.fill(0)
    columns: {sku: orders.sku T, paid: "orders.qty A, orders.status C", open: "orders.qty A, orders.status C"}
    rows: orders.sku G
  unpivot:
    code: |
      def asset(orders):
          return orders.unpivot("id", ["qty", "price"], "measure", "amount")
    columns: {id: orders.id, measure: "orders.qty C, orders.price C", amount: "orders.qty T, orders.price T"}
  loops over the columns:
    code: |
      def asset(customers):
          frame = customers.fillna({"name": "unknown"}).dropna(subset=["tier"])
          for name in frame.columns:
              if name != "id":
                  frame = frame.withColumn(name, F.trim(F.col(name)))
          return frame.toDF(*[f"customer_{name}" for name in frame.columns])
    columns: {customer_id: customers.id, customer_name: customers.name T, customer_tier: customers.tier T}
    rows: customers.tier F
  a readable udf:
    code: |
      @F.udf(returnType=T.StringType())
      def label(sku, qty, price):
          return sku.upper() if qty > 3 else "small"

      def asset(orders):
          return orders.select(label("sku", F.col("qty"), "price").alias("label"))
    columns: {label: "orders.sku T, orders.qty C"}
  a total that is collected:
    code: |
      def asset(orders):
          top = orders.filter(F.col("status") == "paid").agg(F.max("price")).collect()[0][0]
          return orders.select((F.col("qty") / F.lit(top)).alias("share"))
    columns: {share: "orders.qty T, orders.price A, orders.status C"}
  a small frame that the code holds:
    code: |
      def asset(orders):
          rates = orders.sparkSession.createDataFrame([("paid", 1.0), ("open", 0.5)], "status string, weight double")
          return orders.join(rates, "status", "left").select((F.col("weight") * F.col("qty")).alias("weighted"))
    columns: {weighted: orders.qty T}
    rows: orders.status J
  without a schema, named columns pass through:
    unknown: [orders, customers]
    code: |
      def asset(orders, customers):
          joined = orders.alias("o").join(customers, orders.customer_id == customers.id)
          return joined.withColumn("twice", orders.qty * 2).select("o.sku", customers.tier, "twice")
    columns: {sku: orders.sku, tier: customers.tier, twice: orders.qty T}
    rows: orders.customer_id J, customers.id J
  pandas functions:
    runs: false
    code: |
      @F.pandas_udf("double")
      def gross(qty, price):
          return qty * price

      def centred(group):
          return group.assign(gross=group["gross"] - group["id"])

      def asset(orders):
          priced = orders.withColumn("gross", gross("qty", "price"))
          return priced.groupBy("sku").applyInPandas(centred, "sku string, gross double")
    columns: {sku: orders.sku, gross: "orders.qty T, orders.price T, orders.id T"}
    rows: orders.sku G
  an unknown udf costs one column:
    runs: false
    code: |
      import scoring

      def asset(orders):
          risk = F.udf(scoring.risk, "double")
          return orders.select("id", risk("qty").alias("risk"))
    columns: {id: orders.id, risk: "orders.qty T, ?opaque_code@5"}
  to_json writes no file:
    runs: false
    code: |
      def asset(orders):
          return orders.select(F.to_json(F.struct("id", "sku")).alias("value"))
    columns: {value: "orders.id T, orders.sku T"}
  a column that may be dropped stays:
    runs: false
    code: |
      def asset(customers):
          return customers.drop(*[name for name, kind in customers.dtypes if kind == "string"])
    columns: {id: customers.id, name: customers.name, tier: customers.tier}
  without a schema, only the named side loses a column:
    unknown: [orders, customers]
    runs: false
    code: |
      def asset(orders, customers):
          return orders.join(customers, orders.customer_id == customers.id).drop(customers.id).select("id")
    columns: {id: orders.id}
    rows: orders.customer_id J, customers.id J
  a path in the order of its structs:
    code: |
      def asset(orders):
          steps = F.sort_array(F.collect_list(F.struct("id", "status")))
          return orders.groupBy("sku").agg(steps.alias("steps")).select(F.col("steps.status").alias("path"))
    columns: {path: "orders.status A, orders.status C, orders.id C"}
    rows: orders.sku G
