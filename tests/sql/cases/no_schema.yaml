# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
name-through-three-stars:
  with: duckdb
  sql: WITH a AS (SELECT * FROM orders), b AS (SELECT a.* FROM a WHERE tax > 0) SELECT amount FROM (SELECT * FROM b)
  want: amount = orders.amount; rows orders.tax
star-beside-a-named-column:
  with: duckdb
  sql: SELECT *, amount + tax AS gross FROM orders
  want: gross = orders.amount,tax; * = orders.*; gaps unknown_schema
named-column-wins-over-a-star:
  with: duckdb
  sql: SELECT gross, id FROM (SELECT *, amount + tax AS gross FROM orders)
  want: gross = orders.amount,tax; id = orders.id
replace-over-an-unknown-star:
  with: bigquery
  sql: SELECT a, b FROM (SELECT * REPLACE (c * 2 AS a) FROM t)
  want: a = t.c; b = t.b
rename-over-an-unknown-star:
  with: snowflake
  sql: SELECT z FROM (SELECT * RENAME a AS z FROM t)
  want: z = t.a
except-rules-out-one-side:
  with: bigquery
  sql: SELECT v FROM (SELECT a.* EXCEPT (v), b.* FROM a JOIN b ON a.i = b.j)
  want: v = b.v; rows a.i b.j
one-star-from-a-join:
  with: duckdb
  sql: WITH j AS (SELECT o.*, c.name FROM orders o JOIN customers c ON c.id = o.cust_id) SELECT name, amount FROM j
  want: name = customers.name; amount = orders.amount; rows customers.id orders.cust_id
two-stars-from-a-join:
  with: duckdb
  sql: WITH j AS (SELECT * FROM orders o JOIN items i ON i.order_id = o.id) SELECT order_id, qty FROM j
  want: order_id = items.order_id; qty =; rows items.order_id orders.id; gaps ambiguous_column
qualified-later-in-the-query:
  with: duckdb
  sql: SELECT qty FROM orders o JOIN items i ON i.order_id = o.id ORDER BY i.qty
  want: qty = items.qty; rows items.order_id,qty orders.id
qualified-in-another-cte:
  with: postgres
  sql: WITH big AS (SELECT i.qty FROM items i) SELECT qty FROM orders o JOIN items i ON i.order_id = o.id
  want: qty = items.qty; rows items.order_id orders.id
settled-by-a-lone-table-in-another-branch:
  with: postgres
  sql: SELECT qty FROM orders o JOIN items i ON i.order_id = o.id UNION ALL SELECT qty FROM items
  want: qty = items.qty; rows items.order_id orders.id
settled-by-an-earlier-statement:
  with: postgres
  sql: INSERT INTO items (qty) VALUES (1); SELECT qty FROM orders o JOIN items i ON i.order_id = o.id
  want: qty = items.qty; rows items.order_id orders.id; into items; qty =
qualified-on-both-sides:
  with: postgres
  sql: SELECT k FROM a JOIN b ON a.k = b.k
  want: k =; rows a.k b.k; gaps ambiguous_column
ambiguous-part-of-an-expression:
  with: postgres
  sql: SELECT a.x + y AS z FROM a JOIN b ON a.k = b.k
  want: z = a.x; rows a.k b.k; gaps ambiguous_column
ambiguous-filter:
  with: postgres
  sql: SELECT a.x FROM a JOIN b ON a.k = b.k WHERE ok
  want: x = a.x; rows a.k b.k; gaps ambiguous_column
self-join-has-one-candidate-table:
  with: snowflake
  sql: SELECT v FROM (SELECT k FROM t) a JOIN t b ON a.k = b.k
  want: v = t.v; rows t.k
closed-subquery-owns-its-name:
  with: postgres
  sql: SELECT total, name FROM customers c JOIN (SELECT cust_id, sum(amount) AS total FROM orders GROUP BY 1) s ON s.cust_id = c.id
  want: total = orders.amount; name = customers.name; rows orders.cust_id customers.id
known-table-rules-itself-out:
  with: postgres partial
  sql: SELECT amount, qty FROM orders JOIN items ON order_id = id
  want: amount = orders.amount; qty = items.qty; rows items.order_id orders.id
lone-table-of-an-in-subquery:
  with: duckdb
  sql: SELECT name FROM customers WHERE id IN (SELECT cust_id FROM orders WHERE tax > 0)
  want: name = customers.name; rows customers.id orders.cust_id,tax
lone-table-of-a-scalar-subquery:
  with: duckdb
  sql: SELECT amount / (SELECT SUM(amount) FROM orders) AS share FROM orders
  want: share = orders.amount
union-of-unknown-stars:
  with: postgres
  sql: SELECT * FROM a UNION ALL SELECT * FROM b
  want: '* = a.* b.*; gaps unknown_schema'
name-through-a-union-of-unknown-stars:
  with: postgres
  sql: SELECT x FROM (SELECT * FROM a UNION ALL SELECT * FROM b) u
  want: x = a.x b.*; gaps unknown_schema
name-through-a-union-of-one-table:
  with: postgres
  sql: SELECT x FROM (SELECT * FROM a WHERE p UNION ALL SELECT * FROM a WHERE q) u
  want: x = a.x; rows a.p,q
name-through-a-union-by-name:
  with: duckdb
  sql: SELECT amount FROM (FROM orders UNION ALL BY NAME FROM archive)
  want: amount = orders.amount archive.amount; gaps unknown_schema
column-list-over-an-unknown-star:
  with: postgres
  sql: WITH c (x, y) AS (SELECT * FROM t) SELECT y FROM c
  want: y = t.*; gaps unknown_schema
insert-an-unknown-star-into-a-list:
  with: postgres
  sql: INSERT INTO t (x, y) SELECT * FROM s
  want: into t; x = s.*; y = s.*; gaps unknown_schema
insert-before-an-unknown-star:
  with: postgres
  sql: INSERT INTO t (x, y, z) SELECT a, s.*, b FROM s
  want: into t; x = s.a; y = s.*; z = s.b; gaps unknown_schema
distinct-over-an-unknown-star:
  with: postgres
  sql: SELECT a FROM (SELECT DISTINCT * FROM t) d
  want: a = t.a; rows t.*; gaps unknown_schema
alias-used-later:
  with: snowflake
  sql: SELECT a + b AS c, c * 2 AS d FROM t
  show: inferred
  want: c = t.a,b; d = t.a~,b~; gaps ambiguous_column
alias-of-its-own-name:
  with: snowflake
  sql: SELECT TRIM(a) AS a, a || b AS c FROM t WHERE a <> ''
  want: a = t.a; c = t.a,b; rows t.a
aggregate-alias-cannot-be-in-where:
  with: snowflake
  sql: SELECT SUM(a) AS b FROM t WHERE b > 0
  want: b = t.a; rows t.b
update-from-with-an-unqualified-value:
  with: postgres
  sql: UPDATE t SET a = b FROM s WHERE s.k = t.k
  want: into t; a =; rows s.k t.k; gaps ambiguous_column
update-target-column-is-the-targets:
  with: postgres
  sql: UPDATE t SET a = a + s.b FROM s WHERE s.k = t.k
  want: into t; a = t.a s.b; rows s.k t.k
merge-star-from-a-named-list:
  with: databricks
  sql: MERGE INTO t USING (SELECT k, a AS v FROM s) n ON t.k = n.k WHEN NOT MATCHED THEN INSERT *
  want: into t; k = s.k; v = s.a; rows t.k s.k
using-after-an-unknown-join:
  with: postgres
  sql: SELECT c.v FROM a JOIN b USING (k) JOIN c USING (k)
  want: v = c.v; rows a.k b.k c.k
full-name-as-a-qualifier:
  with: snowflake
  sql: SELECT db.m.t.a, m.t.b, t.c FROM db.m.t
  want: a = db.m.t.a; b = db.m.t.b; c = db.m.t.c
qualifier-that-names-nothing:
  with: tsql
  sql: SELECT z.a, t.b FROM t
  want: a =; b = t.b; gaps unknown_schema|ambiguous_column
column-missing-from-a-known-table:
  with: postgres shop
  sql: SELECT id, nope FROM orders
  want: id = orders.id; nope = orders.nope; gaps unknown_schema
short-name-matches-one-known-table:
  with: postgres qualified
  sql: SELECT * FROM totals
  want: order_key = prod.mart.totals.order_key; total = prod.mart.totals.total
short-name-matches-several:
  with: postgres qualified
  sql: SELECT id FROM sales.orders
  want: id = sales.orders.id; gaps unknown_schema|ambiguous_column
column-list-over-columns-in-an-unknown-order:
  with: duckdb
  sql: SELECT p, q FROM (SELECT COLUMNS(['tax', 'amount']) FROM orders) x(p, q)
  show: inferred
  want: p = orders.tax~; q = orders.amount~; gaps unknown_schema
  runs: false
columns-in-an-unknown-order-keep-their-names:
  with: duckdb
  sql: SELECT tax FROM (SELECT COLUMNS(['tax', 'amount']) FROM orders)
  show: inferred
  want: tax = orders.tax
column-list-after-an-unnest-of-unknown-width:
  with: duckdb
  sql: SELECT p, r FROM (SELECT id, unnest(s), tax FROM t) x(p, q, r)
  show: inferred
  want: p = t.id; r = t.tax~; rows t.s~; gaps unknown_schema
  runs: false
