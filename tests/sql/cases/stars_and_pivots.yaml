# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
exclude-and-rename:
  with: snowflake shop
  sql: SELECT * EXCLUDE qty RENAME (sku AS code, price AS unit) FROM items
  want: order_id = items.order_id; code = items.sku; unit = items.price
replace-then-rename:
  with: snowflake shop
  sql: SELECT * REPLACE (sku || title AS title) RENAME title AS caption FROM products
  want: sku = products.sku; caption = products.sku,title; cost = products.cost
star-ilike:
  with: snowflake shop
  sql: SELECT * ILIKE '%ID' FROM orders
  want: id = orders.id; cust_id = orders.cust_id
star-like:
  with: duckdb shop
  sql: SELECT * LIKE 'q%' FROM sales
  want: q1 = sales.q1; q2 = sales.q2; q3 = sales.q3
star-similar-to:
  with: duckdb shop
  sql: SELECT * SIMILAR TO 'q[12]' FROM sales
  want: q1 = sales.q1; q2 = sales.q2
replace-swaps-two-columns:
  with: duckdb shop
  sql: SELECT * REPLACE (q2 AS q1, q1 AS q2) FROM sales
  want: region = sales.region; q1 = sales.q2; q2 = sales.q1; q3 = sales.q3
modifiers-on-two-qualified-stars:
  with: bigquery bq
  sql: SELECT i.* EXCEPT (order_id, price), p.* EXCEPT (sku) REPLACE (i.price - p.cost AS cost) FROM items i JOIN products p ON i.sku = p.sku
  want: sku = items.sku; qty = items.qty; title = products.title; cost = items.price products.cost; rows items.sku products.sku
star-is-no-read:
  with: duckdb shop
  sql: SELECT * FROM audit WHERE ref > 1
  want: ref = audit.ref; note = audit.note; rows audit.ref; reads audit.ref
clickhouse-except-and-apply:
  with: clickhouse shop
  sql: SELECT s FROM (SELECT * EXCEPT (q2, q3) REPLACE (q1 + q2 AS q1) FROM sales) ARRAY JOIN [q1] AS s
  want: s = sales.q1,q2
clickhouse-columns:
  with: clickhouse shop
  sql: SELECT COLUMNS('^q[12]') FROM sales
  want: q1 = sales.q1; q2 = sales.q2
columns-inside-an-aggregate:
  with: duckdb shop
  sql: SELECT MAX(COLUMNS(* EXCLUDE (region, q3))) FROM sales
  want: q1 = sales.q1; q2 = sales.q2
columns-with-a-list:
  with: duckdb shop
  sql: SELECT COLUMNS(['q1', 'q3']) FROM sales
  want: q1 = sales.q1; q3 = sales.q3
columns-with-a-lambda:
  with: duckdb shop
  sql: |
    SELECT COLUMNS(lambda c: c LIKE '%id') FROM orders
  want: id = orders.id; cust_id = orders.cust_id
columns-renamed-by-a-group:
  with: duckdb shop
  sql: SELECT COLUMNS('q([12])') AS 'quarter_\1' FROM sales
  want: quarter_1 = sales.q1; quarter_2 = sales.q2
columns-in-where:
  with: duckdb shop
  sql: SELECT region FROM sales WHERE COLUMNS('q.') > 0
  want: region = sales.region; rows sales.q1,q2,q3
columns-unpacked:
  with: duckdb shop
  sql: SELECT COALESCE(*COLUMNS('q.')) AS q FROM sales
  want: q = sales.q1,q2,q3
from-first:
  with: duckdb shop
  sql: FROM (FROM audit WHERE ref > 0) SELECT note
  want: note = audit.note; rows audit.ref
positional-reference:
  with: duckdb shop
  sql: |
    SELECT #2 AS second FROM products
  want: second = products.title
hash-of-a-star:
  with: snowflake shop
  sql: SELECT HASH(*) AS h, OBJECT_CONSTRUCT(* EXCLUDE cost) AS o FROM products
  want: h = products.sku,title,cost; o = products.sku,title
whole-row-to-json:
  with: postgres shop
  sql: SELECT to_jsonb(p) AS doc, row_to_json(p.*) AS again FROM products p
  want: doc = products.sku,title,cost; again = products.sku,title,cost
whole-row-of-a-subquery:
  with: bigquery
  sql: SELECT TO_JSON_STRING(t) AS doc FROM (SELECT a, b + c AS d FROM x) t
  want: doc = x.a,b,c
whole-row-of-an-unknown-table:
  with: postgres
  sql: SELECT row_to_json(p) AS doc FROM products p
  want: doc = products.*; gaps unknown_schema
column-wins-over-a-whole-row:
  with: postgres shop
  sql: SELECT title FROM products AS title
  want: title = products.title
latest-row-by-array-agg:
  with: bigquery bq
  sql: SELECT r.reason FROM (SELECT ARRAY_AGG(t ORDER BY amount DESC LIMIT 1)[OFFSET(0)] AS r FROM refunds t GROUP BY order_id)
  want: reason = refunds.reason ? refunds.amount; rows refunds.order_id
count-of-a-qualified-star:
  with: postgres
  sql: SELECT count(i.*) AS n FROM orders o LEFT JOIN items i ON i.order_id = o.id
  want: n = items.*; rows items.order_id orders.id
pivot-in-snowflake:
  with: snowflake shop
  sql: SELECT * FROM refunds PIVOT (SUM(amount) FOR reason IN ('late', 'lost')) AS p (k, late, lost)
  want: k = refunds.order_id; late = refunds.amount ? refunds.reason; lost = refunds.amount ? refunds.reason; rows refunds.order_id
pivot-names-keep-their-quotes-in-snowflake:
  with: snowflake
  sql: SELECT k, "'late'" AS late FROM (SELECT k, reason, amount FROM refunds) PIVOT (SUM(amount) FOR reason IN ('late', 'lost') DEFAULT ON NULL (0))
  want: k = refunds.k; late = refunds.amount ? refunds.reason; rows refunds.k
pivot-in-tsql:
  with: tsql
  sql: SELECT p.cust_id, [2023] + ISNULL([2024], 0) AS two_years FROM (SELECT cust_id, YEAR(placed) AS y, amount FROM dbo.orders) s PIVOT (SUM(amount) FOR y IN ([2023], [2024])) p
  want: cust_id = dbo.orders.cust_id; two_years = dbo.orders.amount ? dbo.orders.placed; rows dbo.orders.cust_id
pivot-two-aggregates-in-bigquery:
  with: bigquery bq
  sql: SELECT * FROM items PIVOT (SUM(qty) AS n, MAX(price) AS top FOR sku IN ('a', 'b'))
  want: order_id = items.order_id; n_a = items.qty ? items.sku; top_a = items.price ? items.sku; n_b = items.qty ? items.sku; top_b = items.price ? items.sku; rows items.order_id
pivot-two-aggregates-in-oracle:
  with: oracle shop
  sql: SELECT a_n, b_top FROM items PIVOT (SUM(qty) AS n, MAX(price) AS top FOR sku IN ('a' AS a, 'b' AS b))
  want: a_n = items.qty ? items.sku; b_top = items.price ? items.sku; rows items.order_id
pivot-on-two-columns:
  with: spark shop
  sql: SELECT * FROM items PIVOT (SUM(price) FOR (sku, qty) IN (('a', 1) AS a1))
  want: order_id = items.order_id; a1 = items.price ? items.sku,qty; rows items.order_id
pivot-count-star:
  with: oracle
  sql: SELECT * FROM (SELECT region, tier FROM customers) PIVOT (COUNT(*) FOR tier IN (1 AS gold))
  want: region = customers.region; gold = customers.* ? customers.tier; rows customers.region
pivot-then-join:
  with: tsql shop
  sql: SELECT o.status, p.late FROM refunds PIVOT (SUM(amount) FOR reason IN (late, lost)) p JOIN orders o ON o.id = p.order_id
  want: status = orders.status; late = refunds.amount ? refunds.reason; rows refunds.order_id orders.id
pivot-statement:
  with: duckdb shop
  sql: PIVOT orders ON status IN ('a', 'b') USING SUM(amount) GROUP BY cust_id
  want: cust_id = orders.cust_id; a = orders.amount ? orders.status; b = orders.amount ? orders.status; rows orders.cust_id
pivot-on-values-from-the-data:
  with: snowflake shop
  sql: SELECT order_id, "'late'" AS late FROM refunds PIVOT (SUM(amount) FOR reason IN (ANY ORDER BY reason))
  want: order_id = refunds.order_id; late = refunds.amount ? refunds.reason; rows refunds.order_id
unpivot:
  with: duckdb shop
  sql: SELECT * FROM sales UNPIVOT (sold FOR quarter IN (q1, q2))
  want: region = sales.region; q3 = sales.q3; quarter = ? sales.q1,q2; sold = sales.q1,q2; rows sales.q1,q2
unpivot-without-a-schema:
  with: tsql
  sql: SELECT u.region, u.quarter, u.sold FROM dbo.sales s UNPIVOT (sold FOR quarter IN ([q1], [q2])) u
  want: region = dbo.sales.region; quarter = ? dbo.sales.q1,q2; sold = dbo.sales.q1,q2; rows dbo.sales.q1,q2
unpivot-puts-the-value-first-in-bigquery:
  with: bigquery bq
  sql: SELECT * FROM sales UNPIVOT INCLUDE NULLS (sold FOR quarter IN (q1 AS 'one', q2 AS 'two', q3 AS 'three'))
  want: region = sales.region; sold = sales.q1,q2,q3; quarter = ? sales.q1,q2,q3
unpivot-pairs:
  with: databricks
  sql: SELECT id, lo, hi FROM t UNPIVOT INCLUDE NULLS ((lo, hi) FOR half IN ((a, b) AS h1, (c, d) AS h2))
  want: id = t.id; lo = t.a,c; hi = t.b,d
unpivot-statement:
  with: duckdb shop
  sql: UNPIVOT sales ON COLUMNS(* EXCLUDE (region)) INTO NAME quarter VALUE sold
  want: region = sales.region; quarter = ? sales.q1,q2,q3; sold = sales.q1,q2,q3; rows sales.q1,q2,q3
unpivot-statement-in-a-cte:
  with: duckdb
  sql: WITH long AS (UNPIVOT sales ON q1, q2) SELECT region, value FROM long
  want: region = sales.region; value = sales.q1,q2; rows sales.q1,q2
two-unpivots:
  with: tsql
  sql: SELECT phone, mail FROM people UNPIVOT (phone FOR p IN (p1, p2)) a UNPIVOT (mail FOR m IN (m1, m2)) b
  want: phone = people.p1,p2; mail = people.m1,m2; rows people.p1,p2,m1,m2
stack:
  with: spark
  sql: SELECT region, stack(2, 'one', q1, 'two', q2) AS (quarter, sold) FROM sales
  want: region = sales.region; quarter =; sold = sales.q1,q2
match-recognize:
  with: snowflake
  sql: SELECT sym, peak FROM ticks MATCH_RECOGNIZE (PARTITION BY sym ORDER BY ts MEASURES MAX(up.px) AS peak ONE ROW PER MATCH PATTERN (up+) DEFINE up AS vol > LAG(vol))
  want: sym = ticks.sym; peak = ticks.px ? ticks.sym,ts,vol; rows ticks.sym,ts,vol
pipe-syntax:
  with: bigquery
  sql: FROM orders |> WHERE status = 'a' |> EXTEND amount + tax AS gross |> AGGREGATE SUM(gross) AS total GROUP BY cust_id
  want: cust_id = orders.cust_id; total = orders.amount,tax; rows orders.status,cust_id
pipe-set-and-drop:
  with: bigquery bq
  sql: FROM sales |> SET q1 = q1 + q2 |> DROP q2, q3 |> RENAME region AS area
  want: area = sales.region; q1 = sales.q1,q2
