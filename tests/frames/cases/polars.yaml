# Model-labelled: each answer was worked out from the code before the engine ran it. Format: ../cases.py
tables:
  orders:
    id: [1, 2, 3, 4, 5, 6, 7, 8]
    customer_id: [1, 1, 2, 3, 3, 3, 4, 9]
    sku: [a, b, a, c, b, a, c, b]
    qty: [1, 4, 2, 7, 3, 5, 2, 6]
    price: [9.5, 20.0, 11.0, 3.25, 18.0, 10.0, 4.0, 21.0]
    discount: [0.1, null, 0.0, 0.2, null, 0.05, 0.3, 0.0]
    status: [paid, paid, open, paid, void, paid, open, paid]
    day: ["2026-01-03", "2026-01-09", "2026-01-20", "2026-02-02", "2026-02-11", "2026-02-15", "2026-03-01", "2026-03-08"]
  customers:
    id: [1, 2, 3, 4, 5]
    name: [" Fern Co", "Moss Ltd ", "Ivy AG", "Reed SA", "Sedge BV"]
    country: [DE, FR, DE, null, NL]
    tier: [gold, basic, gold, basic, basic]
  products:
    sku: [a, b, c]
    price: [9.0, 19.0, 3.0]
    cost: [4.0, 12.5, 1.0]
    tags: [[shade, pot], [sun], [sun, seed, pot]]
    size: [{w: 1, h: 4}, {w: 2, h: 9}, {w: 3, h: 1}]
header: |
  import polars as pl
  import polars.selectors as cs
cases:
  a long lazy chain:
    code: |
      def asset(orders):
          return (
              orders.lazy()
              .filter(pl.col("status") == "paid", pl.col("qty") > 0)
              .with_columns(
                  gross=pl.col("qty") * pl.col("price"),
                  day=pl.col("day").str.to_date(strict=False),
              )
              .with_columns((pl.col("gross") * (1 - pl.col("discount").fill_null(0))).round(2).alias("net"))
              .select("id", "net", pl.col("day").dt.month().alias("month"), pl.lit("web").alias("channel"))
              .sort("net", descending=True)
              .collect()
          )
    columns:
      id: orders.id
      net: orders.qty T, orders.price T, orders.discount T
      month: orders.day T
      channel: ""
    rows: orders.status F, orders.qty F, orders.qty S, orders.price S, orders.discount S
  expressions of one call do not see each other:
    code: |
      def asset(orders):
          return orders.select("qty", "price").with_columns(qty=pl.col("price"), price=pl.col("qty") + 1)
    columns: {qty: orders.price, price: orders.qty T}
  the leftmost column names the result:
    code: |
      def asset(orders):
          return orders.select(pl.col("price") * pl.col("qty"), 1 - pl.col("discount"), 3 < pl.col.id)
    columns: {price: "orders.price T, orders.qty T", literal: orders.discount T, id: orders.id T}
  a string in then is a column:
    code: |
      def asset(orders):
          return orders.select(
              pl.when(pl.col("qty") > 4).then("sku").when(status="void").then(pl.lit("price")).otherwise("day"),
              band=pl.col("qty").is_between("id", "customer_id"),
              filled=pl.col("status").fill_null("sku"),
          )
    columns:
      sku: orders.sku T, orders.day T, orders.qty C, orders.status C
      band: orders.qty T, orders.id T, orders.customer_id T
      filled: orders.status T
  windows:
    code: |
      def asset(orders):
          return orders.select(
              share=pl.col("qty") / pl.col("qty").sum().over("customer_id"),
              before=pl.col("price").shift(1).over("sku", order_by="day"),
              place=pl.col("price").rank("dense").over(["status"]),
              peers=pl.len().over("sku"),
          )
    columns:
      share: orders.qty A, orders.customer_id W
      before: orders.price T, orders.sku W, orders.day W
      place: orders.price W, orders.status W
      peers: orders.* A, orders.sku W
  a sort steers what depends on the order:
    code: |
      def asset(orders):
          return orders.sort("day").with_row_index("n").select(
              "n", running=pl.col("qty").cum_sum().over("sku"), total=pl.col("qty").sum().over("sku")
          )
    columns:
      n: orders.day W
      running: orders.qty A, orders.sku W, orders.day W
      total: orders.qty A, orders.sku W
    rows: orders.day S
  aggregates:
    code: |
      def asset(orders):
          return orders.group_by("customer_id", big=pl.col("qty") > 3).agg(
              pl.len(),
              pl.sum("price"),
              pl.col("sku").n_unique().alias("kinds"),
              pl.col("price").filter(pl.col("status") == "paid").mean().alias("paid"),
              pl.col("sku").sort_by("day").last().alias("latest"),
              ids="id",
          )
    columns:
      customer_id: orders.customer_id
      big: orders.qty T
      len: orders.* A
      price: orders.price A
      kinds: orders.sku A
      paid: orders.price A, orders.status C
      latest: orders.sku A, orders.day W
      ids: orders.id A
    rows: orders.customer_id G, orders.qty G
  a selector leaves out the keys of a grouping:
    code: |
      def asset(orders):
          narrow = orders.select("sku", "qty", "price")
          return narrow.group_by("sku").agg(pl.all().sum().name.suffix("_sum"), pl.exclude("qty").max())
    columns: {sku: orders.sku, qty_sum: orders.qty A, price_sum: orders.price A, price: orders.price A}
    rows: orders.sku G
  a join suffixes what both sides have:
    code: |
      def asset(orders, products):
          joined = orders.join(products.drop("tags", "size"), on="sku")
          joined = joined.with_columns(markup=pl.col("price") - pl.col("price_right"))
          return joined.select("sku", "price", "markup", "cost")
    columns:
      sku: orders.sku, products.sku
      price: orders.price
      markup: orders.price T, products.price T
      cost: products.cost
    rows: orders.sku J, products.sku J
  a left join on keys of other names:
    code: |
      def asset(orders, customers):
          return orders.select("id", "customer_id").join(customers, left_on="customer_id", right_on="id", how="left")
    columns:
      id: orders.id
      customer_id: orders.customer_id
      name: customers.name
      country: customers.country
      tier: customers.tier
    rows: orders.customer_id J, customers.id J
  a right join keeps the right key:
    code: |
      def asset(orders, products):
          return orders.select("sku", "price").join(products.select("price", "sku"), "sku", "right", suffix="_list")
    columns: {price: orders.price, price_list: products.price, sku: products.sku}
    rows: orders.sku J, products.sku J
  a full join keeps both keys:
    code: |
      def asset(orders, customers):
          return orders.select("id", "qty").join(customers.select("id", "tier"), on="id", how="full")
    columns: {id: orders.id, qty: orders.qty, id_right: customers.id, tier: customers.tier}
    rows: orders.id J, customers.id J
  a computed key is not merged:
    code: |
      def asset(orders, products):
          return orders.select("sku").join(products.select("sku", "cost"), on=pl.col("sku").str.to_uppercase())
    columns: {sku: orders.sku, sku_right: products.sku, cost: products.cost}
    rows: orders.sku J, products.sku J
  an anti join, and a filter by another frame:
    code: |
      def asset(orders, customers, products):
          gold = customers.filter(pl.col("tier") == "gold")
          cheap = products.filter(pl.col("cost") < 5)["sku"].to_list()
          rest = orders.join(gold, left_on="customer_id", right_on="id", how="anti")
          return rest.filter(pl.col("sku").is_in(cheap)).select("id")
    columns: {id: orders.id}
    rows: orders.customer_id J, customers.id J, customers.tier F, orders.sku F, products.sku F, products.cost F
  joins by nearness and by condition:
    code: |
      def asset(orders, products):
          listed = products.select("sku", "price", "cost").sort("price")
          near = orders.select("id", "price").sort("price").join_asof(listed, on="price")
          return near.join_where(products.select("cost"), pl.col("cost") < pl.col("cost_right"))
    columns: {id: orders.id, price: orders.price, sku: products.sku, cost: products.cost, cost_right: products.cost}
    rows: orders.price S, products.price S, orders.price J, products.price J, products.cost J
  concat:
    code: |
      def asset(orders, products):
          parts = [orders.select("sku", "price", "qty"), products.select("price", sku="sku", unit="cost")]
          return pl.concat(parts, how="diagonal").unique(subset=["sku", "price"], keep="first", maintain_order=True)
    columns:
      sku: orders.sku, products.sku
      price: orders.price, products.price
      qty: orders.qty
      unit: products.cost
    rows: orders.sku G, products.sku G, orders.price G, products.price G
  unpivot:
    code: |
      def asset(products):
          return products.unpivot(["price", "cost"], index="sku", variable_name="measure")
    columns:
      sku: products.sku
      measure: products.price C, products.cost C
      value: products.price T, products.cost T
  a pivot, with the real columns:
    real: true
    code: |
      def asset(orders):
          return orders.pivot("status", index="sku", values="qty", aggregate_function="sum")
    columns:
      sku: orders.sku
      paid: orders.qty A, orders.status C
      open: orders.qty A, orders.status C
      void: orders.qty A, orders.status C
    rows: orders.sku G
  structs:
    code: |
      def asset(products):
          packed = products.select("sku", pl.struct("price", spent=pl.col("cost")).alias("money"), "size")
          return packed.with_columns(
              area=pl.col("size").struct.field("w") * pl.col("size").struct["h"],
          ).drop("size").unnest("money")
    columns: {sku: products.sku, price: products.price T, spent: products.cost T, area: "products.size.w T, products.size.h T"}
  lists:
    code: |
      def asset(products):
          return (
              products.with_columns(
                  count=pl.col("tags").list.len(),
                  loud=pl.col("tags").list.eval(pl.element().str.to_uppercase()).list.join(","),
              )
              .explode("tags")
              .select("sku", "tags", "count", "loud")
          )
    columns: {sku: products.sku, tags: products.tags T, count: products.tags T, loud: products.tags T}
    rows: products.tags J
  selectors by name:
    code: |
      def asset(orders):
          return orders.select(
              (cs.ends_with("id") | cs.by_name("qty")) - cs.starts_with("cust"),
              pl.col("^s.*$").str.to_uppercase().name.prefix("big_"),
              pl.sum_horizontal(cs.contains("price", "disc")).alias("both"),
          )
    columns:
      id: orders.id
      qty: orders.qty
      big_sku: orders.sku T
      big_status: orders.status T
      both: orders.price T, orders.discount T
  selectors by type rework columns in place:
    code: |
      def asset(customers):
          return customers.with_columns(cs.string().str.strip_chars(), cs.numeric().abs())
    columns: {id: customers.id T, name: customers.name T, country: customers.country T, tier: customers.tier T}
  selectors by type know what the code has cast:
    code: |
      def asset(orders):
          typed = orders.select(pl.col("qty").cast(pl.Float64), pl.col("id").cast(pl.String), big=pl.col("price") > 9)
          return typed.with_columns(twice=pl.col("qty") * 2).select(cs.numeric())
    columns: {qty: orders.qty T, twice: orders.qty T}
  a selector by a type that is not known is a gap:
    code: |
      def asset(products):
          return products.select("price", "cost").select(total=pl.sum_horizontal(cs.float()))
    columns:
      total: products.price T, products.cost T, ?unknown_schema@2
  helpers, loops and pipe:
    files:
      cleaning.py: |
        import polars as pl

        def tidy(name):
            return pl.col(name).str.strip_chars().str.to_lowercase()

        def keyed(frame, *names, separator="|"):
            return frame.with_columns(pl.concat_str(names, separator=separator).hash().alias("key"))
    code: |
      from cleaning import keyed, tidy

      TEXTS = ["name", "tier"]

      def asset(customers):
          frame = customers.with_columns([tidy(name) for name in TEXTS])
          for name in TEXTS:
              frame = frame.rename({name: f"customer_{name}"})
          frame = frame.pipe(keyed, "id", "country")
          return frame.select([name for name in frame.columns if name != "country"])
    columns:
      id: customers.id
      customer_name: customers.name T
      customer_tier: customers.tier T
      key: customers.id T, customers.country T
  a when that a loop builds:
    code: |
      def asset(orders):
          band = pl.when(pl.col("discount").is_null()).then(pl.lit("none"))
          for limit, label in [(5, "low"), (15, "mid")]:
              band = band.when(pl.col("price") < limit).then(pl.lit(label))
          return orders.select(band.otherwise(pl.col("status")).alias("band"))
    columns: {band: "orders.status T, orders.discount C, orders.price C"}
  a readable function of a struct:
    code: |
      def label(row):
          if row["qty"] > 3:
              return row["sku"].upper()
          return "small"

      def asset(orders):
          return orders.select(
              pl.struct("qty", "sku", "price").map_elements(label, return_dtype=pl.String).alias("label"),
              pl.fold(pl.lit(0.0), lambda total, each: total + each, ["price", "qty"]).alias("folded"),
          )
    columns: {label: "orders.sku T, orders.qty C", folded: "orders.price T, orders.qty T"}
  series and totals:
    code: |
      def asset(orders):
          total = orders.filter(status="paid")["qty"].sum()
          cap = orders.select(pl.col("price").max()).item()
          return orders.select(share=pl.col("qty") / total, gap=cap - pl.col("discount"), twice=orders["id"] * 2)
    columns:
      share: orders.qty A, orders.status C
      gap: orders.price A, orders.discount T
      twice: orders.id T
  grouping by time:
    code: |
      def asset(orders):
          dated = orders.with_columns(pl.col("day").str.to_date(strict=False)).drop_nulls("day").sort("day")
          return dated.group_by_dynamic("day", every="1mo", group_by="sku").agg(pl.col("qty").sum())
    columns: {sku: orders.sku, day: orders.day T, qty: orders.qty A}
    rows: orders.day F, orders.day S, orders.day G, orders.sku G
  sql:
    code: |
      def asset(orders, customers):
          context = pl.SQLContext(o=orders, c=customers.rename({"id": "key"}), eager=True)
          totals = context.execute(
              "SELECT c.tier, SUM(o.qty) AS units FROM o JOIN c ON o.customer_id = c.key GROUP BY c.tier"
          )
          totals = totals.with_columns(pl.sql_expr("units * 2 AS twice"))
          return totals.sql("SELECT tier, twice FROM self WHERE units > 1")
    columns: {tier: customers.tier, twice: orders.qty A}
    rows: orders.customer_id J, customers.id J, customers.tier G, orders.qty F
  through pandas and back:
    code: |
      def asset(orders):
          frame = orders.select("id", "qty", "price").to_pandas()
          frame["gross"] = frame["qty"] * frame["price"]
          return pl.from_pandas(frame).drop("qty", "price")
    columns: {id: orders.id, gross: "orders.qty T, orders.price T"}
  changes in place:
    code: |
      def asset(orders):
          frame = orders.select("id", "qty")
          same = frame
          same.insert_column(1, orders["price"].alias("unit"))
          same.extend(orders.select("customer_id", unit="discount", qty="id").rename({"customer_id": "id"}))
          same.columns = ["a", "b", "c"]
          return frame
    columns: {a: "orders.id, orders.customer_id", b: "orders.price, orders.discount", c: "orders.qty, orders.id"}
  without a schema, named columns pass through:
    unknown: [orders]
    code: |
      def asset(orders, products):
          totals = products.select("sku", "price")
          rounded = orders.with_columns(pl.col("^p.*$").round(0), pl.col("qty").alias("units"))
          return totals.join(rounded, on="sku", how="left").select("price", "price_right", "units", "status")
    columns: {price: products.price, price_right: orders.price T, units: orders.qty, status: orders.status}
    rows: orders.sku J, products.sku J
  an unknown function costs one column:
    runs: false
    code: |
      import scoring

      def asset(orders):
          return orders.select("id", "qty").with_columns(
              scoring.risk(pl.col("qty")).alias("risk"),
              pl.col("id").plugin.encode().alias("code"),
          )
    columns:
      id: orders.id
      qty: orders.qty
      risk: ?opaque_code@5
      code: orders.id T, ?opaque_code@6
  a column that may be dropped or renamed stays:
    runs: false
    code: |
      import os

      def asset(customers):
          hidden = [name for name in ("name", "tier") if os.getenv(name)]
          return customers.drop(hidden).rename({name: "key" for name in ["id"] if os.getenv(name)})
    columns:
      key: customers.id
      name: customers.name
      country: customers.country
      tier: customers.tier
      id: customers.id
