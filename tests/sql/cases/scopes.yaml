# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
cte-hides-the-table-it-reads:
  with: postgres
  sql: WITH orders AS (SELECT id, amount * 2 AS amount FROM orders WHERE status = 'x') SELECT amount FROM orders
  want: amount = orders.amount; rows orders.status
qualified-name-passes-a-cte:
  with: postgres
  sql: WITH orders AS (SELECT 1 AS amount) SELECT amount FROM sales.orders
  want: amount = sales.orders.amount
later-cte-is-not-seen-by-an-earlier-one:
  with: postgres
  sql: WITH a AS (SELECT x FROM b), b AS (SELECT y AS x FROM c) SELECT a.x AS first, b.x AS second FROM a, b
  want: first = b.x; second = c.y
cte-column-list-swaps-names:
  with: duckdb
  sql: WITH t (tax, amount) AS (SELECT amount, tax FROM orders) SELECT amount FROM t WHERE tax > 0
  want: amount = orders.tax; rows orders.amount
short-column-list:
  with: postgres shop
  sql: SELECT * FROM refunds AS r (k, paid)
  want: k = refunds.order_id; paid = refunds.amount; reason = refunds.reason
cte-inside-a-cte:
  with: duckdb
  sql: WITH t AS (SELECT tax AS v FROM orders), u AS (WITH t AS (SELECT v + 1 AS w FROM t) SELECT w FROM t) SELECT w FROM u
  want: w = orders.tax
materialized-hints:
  with: postgres
  sql: WITH a AS MATERIALIZED (SELECT id FROM orders), b AS NOT MATERIALIZED (SELECT id AS k FROM a) SELECT k FROM b
  want: k = orders.id
recursion-rotates-columns:
  with: duckdb shop
  sql: WITH RECURSIVE r (a, b, c, n) AS (SELECT q1, q2, q3, 0 FROM sales UNION ALL SELECT b, c, a, n + 1 FROM r WHERE n < 5) SELECT a, n FROM r
  want: a = sales.q1,q2,q3; n =
recursion-without-the-keyword:
  with: tsql
  sql: |
    WITH chain AS (SELECT id, name AS top_name FROM dbo.staff WHERE boss_id IS NULL
      UNION ALL SELECT s.id, c.top_name FROM dbo.staff s JOIN chain c ON s.boss_id = c.id)
    SELECT id, top_name FROM chain OPTION (MAXRECURSION 0)
  want: id = dbo.staff.id; top_name = dbo.staff.name; rows dbo.staff.boss_id,id
recursion-in-snowflake-without-the-keyword:
  with: snowflake
  sql: WITH up (k, trail) AS (SELECT id, name FROM staff UNION ALL SELECT s.id, trail || s.title FROM up JOIN staff s ON s.boss_id = up.k) SELECT trail FROM up
  want: trail = staff.name,title; rows staff.boss_id,id
recursive-keyword-on-a-plain-union:
  with: postgres
  sql: WITH RECURSIVE a AS (SELECT x FROM t UNION ALL SELECT y FROM u) SELECT x FROM a
  want: x = t.x u.y
recursive-keyword-allows-a-forward-reference:
  with: postgres
  sql: WITH RECURSIVE a AS (SELECT x FROM b), b AS (SELECT y AS x FROM c) SELECT x FROM a
  want: x = c.y
recursion-with-a-cycle-clause:
  with: postgres
  sql: |
    WITH RECURSIVE g (id) AS (SELECT src FROM links UNION ALL SELECT l.dst FROM links l JOIN g ON l.src = g.id)
    CYCLE id SET looped USING trail SELECT id FROM g
  want: id = links.src,dst; rows links.src,dst
date-spine-from-bounds:
  with: mysql
  sql: WITH RECURSIVE d AS (SELECT MIN(placed) AS dt FROM orders UNION ALL SELECT dt + INTERVAL 1 DAY FROM d WHERE dt < (SELECT MAX(shipped) FROM parcels)) SELECT dt FROM d
  want: dt = orders.placed; rows orders.placed parcels.shipped
connect-by:
  with: oracle
  sql: SELECT name, LEVEL AS depth, SYS_CONNECT_BY_PATH(title, '/') AS trail, CONNECT_BY_ROOT name AS head FROM staff START WITH grade = 1 CONNECT BY PRIOR id = boss_id
  want: name = staff.name; depth = ? staff.grade,id,boss_id; trail = staff.title; head = staff.name; rows staff.grade,id,boss_id
exists-in-where:
  with: duckdb shop
  sql: SELECT name FROM customers c WHERE NOT EXISTS (SELECT * FROM orders WHERE cust_id = c.id AND tier > 1)
  want: name = customers.name; rows orders.cust_id customers.id,tier
exists-star-needs-no-schema:
  with: postgres
  sql: SELECT c.name FROM customers c WHERE EXISTS (SELECT * FROM orders o WHERE o.cust_id = c.id)
  want: name = customers.name; rows orders.cust_id customers.id
inner-name-wins-in-a-subquery:
  with: duckdb shop
  sql: SELECT name FROM customers WHERE tier IN (SELECT id FROM orders WHERE status = region)
  want: name = customers.name; rows customers.tier,region orders.id,status
tuple-in-subquery:
  with: mysql
  sql: SELECT o.id FROM orders o WHERE (o.cust_id, o.placed) IN (SELECT a.cust_id, MAX(a.placed) FROM archive a GROUP BY a.cust_id)
  want: id = orders.id; rows orders.cust_id,placed archive.cust_id,placed
correlation-two-levels-up:
  with: duckdb
  sql: SELECT (SELECT MAX(i.price) FROM items i WHERE i.order_id IN (SELECT o.id FROM orders o WHERE o.cust_id = c.id)) AS top FROM customers c
  want: top = items.price ? items.order_id orders.id,cust_id customers.id
latest-value-subquery:
  with: postgres
  sql: SELECT c.id, (SELECT o.status FROM orders o WHERE o.cust_id = c.id ORDER BY o.placed DESC LIMIT 1) AS latest FROM customers c
  want: id = customers.id; latest = orders.status ? orders.cust_id,placed customers.id
exists-as-a-condition:
  with: tsql
  sql: SELECT CASE WHEN EXISTS (SELECT 1 FROM refunds r WHERE r.order_id = o.id) THEN 0 ELSE o.amount END AS kept FROM orders o
  want: kept = orders.amount ? refunds.order_id orders.id
any-and-all:
  with: postgres
  sql: SELECT o.id FROM orders o WHERE o.amount > ALL (SELECT r.amount FROM refunds r) AND o.status = ANY (SELECT s.code FROM states s)
  want: id = orders.id; rows orders.amount,status refunds.amount states.code
subquery-in-having:
  with: duckdb shop
  sql: SELECT cust_id FROM orders GROUP BY 1 HAVING SUM(amount) > (SELECT AVG(amount) FROM refunds WHERE reason = 'x')
  want: cust_id = orders.cust_id; rows orders.cust_id,amount refunds.amount,reason
subquery-in-limit:
  with: postgres
  sql: SELECT o.id FROM orders o LIMIT (SELECT s.page_size FROM settings s)
  want: id = orders.id; rows settings.page_size
unused-scalar-subquery-is-only-read:
  with: duckdb
  sql: SELECT id FROM (SELECT o.id, (SELECT MAX(r.amount) FROM refunds r WHERE r.order_id = o.id) AS m FROM orders o)
  want: id = orders.id; reads orders.id refunds.amount,order_id
left-join-lateral:
  with: postgres
  sql: SELECT c.name, l.amount FROM customers c LEFT JOIN LATERAL (SELECT o.amount FROM orders o WHERE o.cust_id = c.id ORDER BY o.placed LIMIT 3) l ON TRUE
  want: name = customers.name; amount = orders.amount; rows orders.cust_id,placed customers.id
lateral-as-a-let:
  with: postgres shop
  sql: SELECT margin FROM orders, LATERAL (SELECT amount - tax AS net) a, LATERAL (SELECT net / id AS margin) b
  want: margin = orders.amount,tax,id
implicit-lateral:
  with: duckdb shop
  sql: SELECT g FROM orders o, (SELECT o.amount + o.tax AS g)
  want: g = orders.amount,tax
apply-values-as-unpivot:
  with: tsql
  sql: SELECT s.region, v.quarter, v.sold FROM sales s CROSS APPLY (VALUES ('Q1', s.q1), ('Q2', s.q2)) v (quarter, sold)
  want: region = sales.region; quarter =; sold = sales.q1,q2
greatest-by-values:
  with: tsql shop
  sql: SELECT (SELECT MAX(v) FROM (VALUES (q1), (q2), (q3)) AS x (v)) AS best FROM sales
  want: best = sales.q1,q2,q3
outer-apply-chain:
  with: tsql
  sql: SELECT b.z FROM orders o OUTER APPLY (SELECT o.amount * 2 AS y) a OUTER APPLY (SELECT z = a.y + o.tax) b
  want: z = orders.amount,tax
using-inner:
  with: duckdb
  sql: SELECT sku, i.qty FROM items i JOIN products p USING (sku)
  want: sku = items.sku products.sku; qty = items.qty; rows items.sku products.sku
using-left-with-qualified-right-key:
  with: postgres
  sql: SELECT sku, p.sku AS matched FROM items i LEFT JOIN products p USING (sku)
  want: sku = items.sku; matched = products.sku; rows items.sku products.sku
using-right-star-puts-the-key-first:
  with: postgres shop
  sql: SELECT * FROM items RIGHT JOIN products USING (sku)
  want: sku = products.sku; order_id = items.order_id; qty = items.qty; price = items.price; title = products.title; cost = products.cost; rows items.sku products.sku
using-three-full-joins:
  with: bigquery
  sql: SELECT day FROM clicks FULL JOIN views USING (day) FULL JOIN buys USING (day)
  want: day = clicks.day views.day buys.day; rows clicks.day views.day buys.day
using-key-from-an-earlier-table:
  with: duckdb shop
  sql: SELECT reason FROM items JOIN products USING (sku) LEFT JOIN refunds USING (order_id)
  want: reason = refunds.reason; rows items.sku,order_id products.sku refunds.order_id
natural-left:
  with: duckdb shop
  sql: SELECT amount, reason FROM orders NATURAL LEFT JOIN refunds
  want: amount = orders.amount; reason = refunds.reason; rows orders.amount refunds.amount
natural-over-unknown-tables:
  with: postgres
  sql: SELECT a.x, b.y FROM a NATURAL JOIN b
  want: x = a.x; y = b.y; rows a.* b.*; gaps unknown_schema
join-tree-with-an-alias:
  with: postgres shop
  sql: SELECT j.title, j.qty FROM (items i JOIN products p ON i.sku = p.sku) AS j
  want: title = products.title; qty = items.qty; rows items.sku products.sku
stacked-on-clauses:
  with: tsql
  sql: SELECT c.name, i.qty FROM customers c LEFT JOIN orders o INNER JOIN items i ON i.order_id = o.id ON o.cust_id = c.id
  want: name = customers.name; qty = items.qty; rows items.order_id orders.id,cust_id customers.id
aliases-swap-table-names:
  with: duckdb
  sql: SELECT orders.amount FROM refunds AS orders JOIN orders AS refunds ON refunds.id = orders.order_id
  want: amount = refunds.amount; rows orders.id refunds.order_id
semi-join-hides-the-right-side:
  with: spark
  sql: SELECT amount FROM orders o LEFT SEMI JOIN refunds r ON o.id = r.order_id
  want: amount = orders.amount; rows orders.id refunds.order_id
anti-join-star:
  with: duckdb shop
  sql: SELECT * FROM products ANTI JOIN items USING (sku)
  want: sku = products.sku; title = products.title; cost = products.cost; rows products.sku items.sku
asof-match-condition:
  with: snowflake
  sql: SELECT t.qty * q.px AS worth FROM trades t ASOF JOIN quotes q MATCH_CONDITION (t.ts >= q.ts) ON t.sym = q.sym
  want: worth = trades.qty quotes.px; rows trades.ts,sym quotes.ts,sym
cross-join-with-no-column-used:
  with: duckdb
  sql: SELECT o.id FROM orders o CROSS JOIN products
  want: id = orders.id; rows products.*
constant-from-a-table:
  with: duckdb
  sql: SELECT 1 AS one FROM orders
  want: one =; rows orders.*
lateral-alias-loses-to-a-column:
  with: snowflake shop
  sql: SELECT amount + tax AS amount, amount * 2 AS twice FROM orders
  want: amount = orders.amount,tax; twice = orders.amount
no-lateral-alias-in-postgres:
  with: postgres
  sql: SELECT a + b AS c, c * 2 AS d FROM t
  want: c = t.a,b; d = t.c
alias-in-where:
  with: duckdb shop
  sql: SELECT id, amount - tax AS net FROM orders WHERE net > 0
  want: id = orders.id; net = orders.amount,tax; rows orders.amount,tax
no-alias-in-where-in-tsql:
  with: tsql
  sql: SELECT gross AS amount FROM t WHERE amount > 0
  want: amount = t.gross; rows t.amount
alias-wins-in-clickhouse:
  with: clickhouse shop
  sql: SELECT tax * 2 AS amount FROM orders WHERE amount > 5
  want: amount = orders.tax; rows orders.tax
alias-defined-later-in-clickhouse:
  with: clickhouse shop
  sql: SELECT net * 2 AS twice, amount - tax AS net FROM orders
  want: twice = orders.amount,tax; net = orders.amount,tax
group-by-prefers-the-column-in-postgres:
  with: postgres shop
  sql: SELECT MAX(tax) AS amount FROM orders GROUP BY amount
  want: amount = orders.tax; rows orders.amount
order-by-expression-uses-the-column-in-postgres:
  with: postgres shop
  sql: SELECT tax AS amount FROM orders ORDER BY amount + 1
  want: amount = orders.tax; rows orders.amount
having-on-an-alias:
  with: mysql
  sql: SELECT cust_id AS c, SUM(amount) AS total FROM orders GROUP BY c HAVING total > 9
  want: c = orders.cust_id; total = orders.amount; rows orders.cust_id,amount
repeated-and-missing-names:
  with: duckdb
  sql: SELECT o.id, c.id, o.amount + 1 FROM orders o JOIN customers c ON c.id = o.cust_id
  want: id = orders.id; id_1 = customers.id; _col2 = orders.amount; rows customers.id orders.cust_id
postgres-names-a-column-by-its-function:
  with: postgres
  sql: SELECT lower(name), tier::text, max(id) FROM customers GROUP BY 1, 2
  want: lower = customers.name; tier = customers.tier; max = customers.id; rows customers.name,tier
