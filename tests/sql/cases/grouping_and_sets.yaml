# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
group-by-all:
  with: duckdb
  sql: SELECT status, year(placed) AS y, 'eur' AS unit, SUM(amount) / COUNT(tax) AS mean FROM orders GROUP BY ALL
  want: status = orders.status; y = orders.placed; unit =; mean = orders.amount,tax; rows orders.status,placed
group-by-all-skips-an-alias-of-an-aggregate:
  with: snowflake shop
  sql: SELECT status, SUM(amount) AS s, s * 2 AS twice FROM orders GROUP BY ALL
  want: status = orders.status; s = orders.amount; twice = orders.amount; rows orders.status
group-by-all-with-rare-aggregates:
  with: snowflake
  sql: SELECT k, BOOLOR_AGG(a) AS a2, OBJECT_AGG(b, c) AS o, HLL(d) AS h, MODE(e) AS m FROM t GROUP BY ALL
  want: k = t.k; a2 = t.a; o = t.b,c; h = t.d; m = t.e; rows t.k
group-by-all-with-duckdb-aggregates:
  with: duckdb
  sql: SELECT status, histogram(amount) AS h, product(tax) AS p, mad(id) AS m, list(placed) AS l FROM orders GROUP BY ALL
  want: status = orders.status; h = orders.amount; p = orders.tax; m = orders.id; l = orders.placed; rows orders.status
grouping-sets:
  with: postgres
  sql: SELECT a, SUM(v) AS s FROM t GROUP BY GROUPING SETS ((a, b), (c), ()), ROLLUP (d), CUBE (e, f)
  want: a = t.a; s = t.v; rows t.a,b,c,d,e,f
rollup-of-ordinals:
  with: snowflake
  sql: SELECT UPPER(a) AS x, b, SUM(v) AS s FROM t GROUP BY ROLLUP (1, 2)
  want: x = t.a; b = t.b; s = t.v; rows t.a,b
with-rollup:
  with: mysql
  sql: SELECT IF(GROUPING(region), 'all', region) AS r, SUM(q1) AS s FROM sales GROUP BY region WITH ROLLUP
  want: r = sales.region ? sales.region; s = sales.q1; rows sales.region
ordinal-counts-through-a-star:
  with: duckdb shop
  sql: SELECT *, 1 AS one FROM products ORDER BY 3
  want: sku = products.sku; title = products.title; cost = products.cost; one =; rows products.cost
order-by-all:
  with: duckdb
  sql: SELECT region, q1 + q2 AS h FROM sales ORDER BY ALL DESC
  want: region = sales.region; h = sales.q1,q2; rows sales.region,q1,q2
a-number-in-a-window-is-no-ordinal:
  with: postgres
  sql: SELECT a, row_number() OVER (ORDER BY 1) AS n FROM t
  want: a = t.a; n = ? t.*
count-star-over-a-join:
  with: duckdb
  sql: SELECT COUNT(*) AS n FROM orders o JOIN items i ON i.order_id = o.id
  want: n = orders.* items.*; rows orders.id items.order_id
count-one-through-a-cte:
  with: duckdb shop
  sql: WITH t AS (SELECT id FROM orders WHERE tax > 0) SELECT COUNT(1) AS n FROM t
  want: n = orders.*; rows orders.tax
count-star-in-a-scalar-subquery:
  with: duckdb
  sql: SELECT (SELECT COUNT(*) FROM orders o WHERE o.cust_id = c.id) AS n FROM customers c
  want: n = orders.* ? orders.cust_id customers.id
aggregate-filter:
  with: postgres
  sql: SELECT SUM(amount) FILTER (WHERE status = 'a') AS s, COUNT(*) FILTER (WHERE tax > 0) AS n FROM orders
  want: s = orders.amount ? orders.status; n = orders.* ? orders.tax
ordered-aggregates:
  with: postgres
  sql: SELECT string_agg(DISTINCT name, ',' ORDER BY name) AS s, (array_agg(id ORDER BY tier DESC))[1] AS top FROM customers
  want: s = customers.name ? customers.name; top = customers.id ? customers.tier
listagg-within-group:
  with: oracle
  sql: SELECT LISTAGG(name, ', ' ON OVERFLOW TRUNCATE) WITHIN GROUP (ORDER BY tier) AS names FROM customers GROUP BY region
  want: names = customers.name ? customers.tier; rows customers.region
percentile-takes-its-value-from-the-ordering:
  with: postgres
  sql: SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) AS mid, mode() WITHIN GROUP (ORDER BY status) AS usual FROM orders
  want: mid = orders.amount; usual = orders.status
group-concat:
  with: mysql
  sql: SELECT GROUP_CONCAT(sku, '-', qty ORDER BY price DESC SEPARATOR '|') AS s FROM items
  want: s = items.sku,qty ? items.price
keep-dense-rank:
  with: oracle
  sql: SELECT MAX(amount) KEEP (DENSE_RANK LAST ORDER BY placed) AS latest FROM orders
  want: latest = orders.amount ? orders.placed
max-by:
  with: trino
  sql: SELECT max_by(status, placed) AS a, min_by(id, amount, 3) AS b, count_if(tax > 0) AS c FROM orders
  want: a = orders.status ? orders.placed; b = orders.id ? orders.amount; c = orders.tax
any-value-having-max:
  with: bigquery
  sql: SELECT ANY_VALUE(status HAVING MAX placed) AS a, ARRAY_AGG(amount IGNORE NULLS ORDER BY id LIMIT 1)[SAFE_OFFSET(0)] AS b FROM orders
  want: a = orders.status ? orders.placed; b = orders.amount ? orders.id
if-combinators:
  with: clickhouse
  sql: SELECT sumIf(amount, status = 'a') AS s, argMax(id, placed) AS m, uniqExactIf(cust_id, tax > 0) AS u, quantile(0.9)(amount) AS q FROM orders
  want: s = orders.amount ? orders.status; m = orders.id ? orders.placed; u = orders.cust_id ? orders.tax; q = orders.amount
named-window-builds-on-another:
  with: duckdb
  sql: SELECT SUM(amount) OVER (w2 ROWS 2 PRECEDING) AS s FROM orders WINDOW w1 AS (PARTITION BY cust_id), w2 AS (w1 ORDER BY placed)
  want: s = orders.amount ? orders.cust_id,placed
unused-named-window:
  with: postgres
  sql: SELECT rank() OVER a AS r FROM t WINDOW a AS (ORDER BY x), b AS (ORDER BY y)
  want: r = ? t.x; reads t.x,y
lag-with-a-default:
  with: snowflake
  sql: SELECT LAG(amount, 1, tax) IGNORE NULLS OVER (PARTITION BY cust_id ORDER BY placed) AS prev FROM orders
  want: prev = orders.amount,tax ? orders.cust_id,placed
window-over-an-aggregate:
  with: duckdb shop
  sql: SELECT SUM(amount) / SUM(SUM(amount)) OVER (PARTITION BY status) AS share FROM orders GROUP BY status, cust_id
  want: share = orders.amount ? orders.status; rows orders.status,cust_id
dedupe-by-row-number:
  with: tsql
  sql: SELECT id FROM (SELECT *, rn = ROW_NUMBER() OVER (PARTITION BY cust_id ORDER BY placed DESC) FROM orders) d WHERE rn = 1
  want: id = orders.id; rows orders.cust_id,placed
qualify-with-a-named-window:
  with: bigquery
  sql: SELECT id FROM orders QUALIFY RANK() OVER w = 1 WINDOW w AS (PARTITION BY status ORDER BY amount)
  want: id = orders.id; rows orders.status,amount
distinct-on:
  with: postgres
  sql: SELECT DISTINCT ON (1, status) cust_id, amount FROM orders ORDER BY 1, status, placed DESC
  want: cust_id = orders.cust_id; amount = orders.amount; rows orders.cust_id,status,placed
distinct-in-a-subquery-compares-dropped-columns:
  with: duckdb
  sql: SELECT cust_id FROM (SELECT DISTINCT cust_id, status FROM orders)
  want: cust_id = orders.cust_id; rows orders.cust_id,status
limit-by:
  with: clickhouse
  sql: SELECT id FROM orders FINAL PREWHERE tax > 0 ORDER BY placed LIMIT 2 BY cust_id SETTINGS max_threads = 2
  want: id = orders.id; rows orders.tax,placed,cust_id
union-distinct:
  with: duckdb
  sql: SELECT name FROM customers UNION SELECT title FROM products
  want: name = customers.name products.title; rows customers.name products.title
union-then-union-all:
  with: postgres
  sql: SELECT a FROM t UNION SELECT b FROM u UNION ALL SELECT c FROM v
  want: a = t.a u.b v.c; rows t.a u.b
intersect-binds-tighter-than-except:
  with: postgres
  sql: SELECT a FROM t EXCEPT SELECT b FROM u INTERSECT SELECT c FROM v
  want: a = t.a; rows t.a u.b v.c
intersect-binds-tighter-than-union:
  with: postgres
  sql: SELECT a FROM t UNION ALL SELECT b FROM u INTERSECT SELECT c FROM v
  want: a = t.a u.b v.c; rows u.b v.c
minus:
  with: oracle
  sql: SELECT id, amount FROM orders MINUS SELECT order_id, amount FROM refunds
  want: id = orders.id; amount = orders.amount; rows orders.id,amount refunds.order_id,amount
order-after-a-union:
  with: duckdb
  sql: (SELECT id AS k, tax FROM orders ORDER BY placed LIMIT 5) UNION ALL (SELECT order_id, qty FROM items) ORDER BY k
  want: k = orders.id items.order_id; tax = orders.tax items.qty; rows orders.placed,id items.order_id
union-by-name:
  with: duckdb
  sql: SELECT id, amount FROM orders UNION ALL BY NAME SELECT reason, amount, order_id AS ID FROM refunds
  want: id = orders.id refunds.order_id; amount = orders.amount refunds.amount; reason = refunds.reason
corresponding:
  with: bigquery
  sql: SELECT a, b FROM t INNER UNION ALL BY NAME SELECT c, b FROM u
  want: b = t.b u.b
left-by-name:
  with: bigquery
  sql: SELECT a, b FROM t LEFT OUTER UNION ALL CORRESPONDING SELECT c, b FROM u
  want: a = t.a; b = t.b u.b
union-of-stars-is-positional:
  with: postgres shop
  sql: SELECT * FROM report UNION ALL SELECT * FROM (SELECT amount, reason, order_id FROM refunds) r
  want: cust_id = report.cust_id refunds.amount; label = report.label refunds.reason; total = report.total refunds.order_id
union-of-unequal-widths:
  with: postgres
  sql: SELECT a FROM t UNION ALL SELECT a, b FROM u
  want: a = t.a u.a; gaps unknown_schema|unsupported|unparsed
table-statement:
  with: postgres shop
  sql: TABLE audit UNION ALL VALUES (1, 'x')
  want: ref = audit.ref; note = audit.note
conditionals:
  with: snowflake
  sql: SELECT IFF(a, b, c) AS w, DECODE(d, 1, e, f, g, h) AS x, NVL2(i, j, k) AS y, COALESCE(l, NULLIF(m, n)) AS z FROM t
  want: w = t.b,c ? t.a; x = t.e,g,h ? t.d,f; y = t.j,k ? t.i; z = t.l,m,n
multi-if:
  with: clickhouse
  sql: SELECT multiIf(a > 1, b, c > 1, d, e) AS x, f ? g :h AS y FROM t
  want: x = t.b,d,e ? t.a,c; y = t.g,h ? t.f
subtypes-compose:
  with: duckdb
  show: subtype
  sql: WITH a AS (SELECT cust_id, SUM(amount) AS s, status || '!' AS t FROM orders GROUP BY cust_id, status) SELECT (cust_id) AS k, s + 1 AS x, t FROM a ORDER BY s
  want: k = orders.cust_id:identity; x = orders.amount:aggregation; t = orders.status:transformation; rows orders.cust_id:group_by,status:group_by,amount:sort
subtypes-of-indirect-edges:
  with: duckdb
  show: subtype
  sql: SELECT CASE WHEN c.tier > 1 THEN 1 END AS a, rank() OVER (ORDER BY o.tax) AS b FROM orders o JOIN customers c ON c.id = o.cust_id WHERE o.status = 'a'
  want: a = ? customers.tier:conditional; b = ? orders.tax:window; rows customers.id:join orders.cust_id:join,status:filter
masking:
  with: snowflake
  show: masking
  sql: WITH h AS (SELECT SHA2(email, 256) AS e, phone, name FROM people) SELECT UPPER(e) AS a, MD5(phone) || name AS b, HASH(name) AS c FROM h
  want: a = people.email!; b = people.phone!,name; c = people.name!
masking-is-lost-if-one-path-is-clear:
  with: postgres
  show: masking
  sql: SELECT md5(email) || email AS a, count(ssn) OVER () AS n FROM people
  want: a = people.email; n = people.ssn!
