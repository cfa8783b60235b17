# The schemas that the cases name. Cases of the DuckDB dialect are run against `shop`, even those given no schema.
shop: &shop
  orders: &orders {id: INT, cust_id: INT, amount: INT, tax: INT, status: TEXT, placed: DATE}
  archive: *orders
  customers: {id: INT, name: TEXT, region: TEXT, tier: INT, boss_id: INT}
  items: {order_id: INT, sku: TEXT, qty: INT, price: INT}
  products: {sku: TEXT, title: TEXT, cost: INT}
  refunds: {order_id: INT, amount: INT, reason: TEXT}
  sales: {region: TEXT, q1: INT, q2: INT, q3: INT}
  report: {cust_id: INT, label: TEXT, total: INT}
  audit: {ref: INT, note: TEXT}
  events:
    id: INT
    payload: JSON
    tags: TEXT[]
    nums: INT[]
    addr: STRUCT(city TEXT, zip TEXT, geo STRUCT(lat INT, lon INT))
    lines: STRUCT(sku TEXT, qty INT)[]
    attrs: MAP(TEXT, TEXT)

bq:
  <<: *shop
  events:
    id: INT64
    payload: JSON
    tags: ARRAY<STRING>
    nums: ARRAY<INT64>
    addr: STRUCT<city STRING, zip STRING, geo STRUCT<lat INT64, lon INT64>>
    lines: ARRAY<STRUCT<sku STRING, qty INT64>>

lake:
  <<: *shop
  events:
    id: int
    payload: string
    tags: array<string>
    nums: array<int>
    addr: struct<city:string,zip:string,geo:struct<lat:int,lon:int>>
    lines: array<struct<sku:string,qty:int>>
    attrs: map<string,string>

# Only one table is known.
partial:
  orders: *orders

qualified:
  prod.sales.orders: {id: INT, amount: INT}
  prod.staging.orders: {id: INT, raw_amount: INT}
  dev.sales.orders: {id: INT, trial: INT}
  prod.mart.totals: {order_key: INT, total: INT}
