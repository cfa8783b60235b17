# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
column-wins-over-an-alias-in-having:
  with: postgres shop
  sql: SELECT MAX(tax) AS amount FROM orders GROUP BY cust_id HAVING SUM(amount) > 1
  want: amount = orders.tax; rows orders.cust_id,amount
alias-wins-in-having-in-duckdb:
  with: duckdb shop
  sql: SELECT MAX(tax) AS amount FROM orders GROUP BY cust_id HAVING amount > 1
  want: amount = orders.tax; rows orders.cust_id,tax
column-wins-in-qualify:
  with: snowflake shop
  sql: SELECT ROW_NUMBER() OVER (ORDER BY placed) AS tax FROM orders QUALIFY tax = 1
  want: tax = ? orders.placed; rows orders.tax
column-wins-in-a-window:
  with: duckdb shop
  sql: SELECT tax AS amount, rank() OVER (ORDER BY amount) AS r FROM orders
  want: amount = orders.tax; r = ? orders.amount
alias-wins-in-distinct-on:
  with: duckdb shop
  sql: SELECT DISTINCT ON (amount) tax AS amount FROM orders
  want: amount = orders.tax; rows orders.tax
qualified-order-key-is-the-column:
  with: duckdb shop
  sql: SELECT tax AS amount FROM orders o ORDER BY o.amount
  want: amount = orders.tax; rows orders.amount
alias-seen-from-a-subquery:
  with: duckdb shop
  sql: SELECT amount + tax AS gross, (SELECT MAX(qty) FROM items WHERE price < gross) AS n FROM orders
  want: gross = orders.amount,tax; n = items.qty ? items.price orders.amount,tax
own-alias-wins-over-an-outer-column:
  with: databricks shop
  sql: SELECT (SELECT y FROM (SELECT 1 AS tax, tax + 1 AS y)) AS v, id FROM orders
  want: v =; id = orders.id
outer-column-in-a-subquerys-select-list:
  with: duckdb shop
  sql: SELECT (SELECT tax + MAX(cost) FROM products) AS v FROM orders
  want: v = orders.tax products.cost
in-subquery-names-the-outer-column-by-mistake:
  with: duckdb shop
  sql: SELECT status FROM orders WHERE id IN (SELECT id FROM refunds)
  want: status = orders.status; rows orders.id refunds.*
subquery-in-from-does-not-see-its-siblings:
  with: postgres shop
  sql: SELECT (SELECT d.v FROM refunds, (SELECT amount AS v) d WHERE reason = 'x') AS x FROM orders
  want: x = orders.amount ? refunds.reason
correlated-cte:
  with: duckdb shop
  sql: SELECT (WITH mine AS (SELECT qty FROM items WHERE order_id = id) SELECT SUM(qty) FROM mine) AS n FROM orders
  want: n = items.qty ? items.order_id orders.id
on-sees-only-the-tables-so-far:
  with: postgres shop
  sql: SELECT reason FROM orders JOIN items ON order_id = id AND amount > price JOIN refunds r ON r.order_id = id
  want: reason = refunds.reason; rows items.order_id,price orders.id,amount refunds.order_id
ambiguous-between-known-tables:
  with: postgres shop
  sql: SELECT amount FROM orders JOIN refunds ON order_id = id
  want: amount =; rows orders.id refunds.order_id; gaps ambiguous_column
star-over-a-self-join:
  with: duckdb shop
  sql: SELECT * FROM audit a JOIN audit b ON a.ref < b.ref
  want: ref = audit.ref; note = audit.note; ref_1 = audit.ref; note_1 = audit.note; rows audit.ref
qualified-star-keeps-its-own-key:
  with: duckdb shop
  sql: SELECT p.* FROM items i LEFT JOIN products p USING (sku)
  want: sku = products.sku; title = products.title; cost = products.cost; rows items.sku products.sku
using-key-stays-in-place-in-duckdb:
  with: duckdb shop
  sql: INSERT INTO audit SELECT * EXCLUDE (qty, price, title, cost) FROM items LEFT JOIN products USING (sku)
  want: into audit; ref = items.order_id; note = items.sku; rows items.sku products.sku
using-key-comes-first-by-position:
  with: postgres shop
  sql: SELECT a FROM (SELECT * FROM items LEFT JOIN products USING (sku)) j (a)
  want: a = items.sku; rows items.sku products.sku
natural-full-join:
  with: duckdb shop
  sql: SELECT * FROM (SELECT sku, qty FROM items) NATURAL FULL JOIN products
  want: sku = items.sku products.sku; qty = items.qty; title = products.title; cost = products.cost; rows items.sku products.sku
natural-with-nothing-in-common:
  with: postgres shop
  sql: SELECT note FROM audit NATURAL JOIN products
  want: note = audit.note; rows products.*
using-over-a-nested-tree:
  with: duckdb shop
  sql: SELECT order_id, sku FROM refunds LEFT JOIN (items RIGHT JOIN products USING (sku)) USING (order_id)
  want: order_id = refunds.order_id; sku = products.sku; rows refunds.order_id items.order_id,sku products.sku
asof-using:
  with: duckdb shop
  sql: SELECT placed FROM orders ASOF JOIN archive USING (cust_id, placed)
  want: placed = orders.placed; rows orders.cust_id,placed archive.cust_id,placed
positional-join:
  with: duckdb shop
  sql: SELECT note, title FROM audit POSITIONAL JOIN products
  want: note = audit.note; title = products.title
rename-in-duckdb:
  with: duckdb shop
  sql: SELECT ref FROM (SELECT * RENAME (ref AS note, note AS ref) FROM audit)
  want: ref = audit.note
exclude-drops-both-namesakes:
  with: duckdb shop
  sql: SELECT * EXCLUDE (sku, qty, price) FROM items i JOIN products p ON i.sku = p.sku
  want: order_id = items.order_id; title = products.title; cost = products.cost; rows items.sku products.sku
except-a-struct-field:
  with: databricks lake
  sql: SELECT * EXCEPT (addr.zip) FROM (SELECT id, addr FROM events)
  want: id = events.id; addr = events.addr
columns-in-arithmetic:
  with: duckdb shop
  sql: SELECT COLUMNS('q[12]') + q3 AS "\0" FROM sales
  want: q1 = sales.q1,q3; q2 = sales.q2,q3
columns-of-a-qualified-star:
  with: duckdb shop
  sql: SELECT MIN(COLUMNS(a.*)) FROM audit a JOIN orders o ON o.id = a.ref
  want: ref = audit.ref; note = audit.note; rows orders.id audit.ref
columns-in-order-by:
  with: duckdb shop
  sql: SELECT region FROM sales ORDER BY COLUMNS('q[23]')
  want: region = sales.region; rows sales.q2,q3
group-by-all-with-a-star:
  with: duckdb shop
  sql: SELECT * EXCLUDE (cost), SUM(cost) AS s FROM products GROUP BY ALL
  want: sku = products.sku; title = products.title; s = products.cost; rows products.sku,title
distinct-star:
  with: duckdb shop
  sql: SELECT ref FROM (SELECT DISTINCT * FROM audit)
  want: ref = audit.ref; rows audit.ref,note
whole-row-then-a-field:
  with: duckdb shop
  sql: SELECT r.title FROM (SELECT p AS r FROM products p)
  want: title = products.title
whole-rows-compared:
  with: postgres shop
  sql: SELECT a.ref FROM audit a, report r WHERE a IS DISTINCT FROM r
  want: ref = audit.ref; rows audit.ref,note report.cust_id,label,total
whole-row-expanded-again:
  with: postgres shop
  sql: SELECT (x.a).* FROM (SELECT a FROM audit a) x
  want: ref = audit.ref; note = audit.note
checksum-of-a-star:
  with: tsql shop
  sql: SELECT BINARY_CHECKSUM(*) AS h FROM audit
  want: h = audit.ref,note
struct-of-a-star:
  with: spark lake
  sql: SELECT s.note, to_json(s) AS j FROM (SELECT struct(*) AS s FROM audit)
  want: note = audit.note; j = audit.ref,note
field-across-an-array:
  with: spark lake
  show: path
  sql: SELECT lines.sku AS skus, lines[0].qty AS q FROM events
  want: skus = events.lines/sku; q = events.lines/qty
recursive-unnest:
  with: duckdb shop
  show: path
  sql: SELECT unnest(lines, recursive := true) FROM events
  want: sku = events.lines/sku; qty = events.lines/qty
unnest-gives-a-column-named-unnest:
  with: duckdb shop
  sql: SELECT unnest AS n FROM events, unnest(nums)
  want: n = events.nums
star-over-an-unnest:
  with: bigquery bq
  sql: SELECT l.*, pos FROM events, UNNEST(lines) l WITH OFFSET pos
  want: sku = events.lines; qty = events.lines; pos = events.lines
star-after-a-lateral-view:
  with: spark lake
  sql: SELECT * FROM (SELECT id, tags FROM events) e LATERAL VIEW explode(tags) x
  want: id = events.id; tags = events.tags; col = events.tags
star-over-a-flatten:
  with: snowflake shop
  sql: SELECT f.* EXCLUDE (seq, this, path) FROM events, LATERAL FLATTEN(tags) f
  want: key = events.tags; index = events.tags; value = events.tags
explode-as-a-table:
  with: databricks lake
  sql: SELECT id, x.pos, x.col FROM events, LATERAL posexplode(nums) x
  want: id = events.id; pos = events.nums; col = events.nums
pivot-statement-with-two-aggregates:
  with: duckdb shop
  sql: PIVOT items ON sku IN ('a') USING SUM(qty) AS n, MAX(price) AS top
  want: order_id = items.order_id; a_n = items.qty ? items.sku; a_top = items.price ? items.sku; rows items.order_id
pivot-with-its-own-group-by:
  with: duckdb shop
  sql: FROM orders PIVOT (SUM(amount) FOR status IN ('a') GROUP BY cust_id)
  want: cust_id = orders.cust_id; a = orders.amount ? orders.status; rows orders.cust_id
pivot-on-two-keys:
  with: duckdb shop
  sql: FROM items PIVOT (SUM(price) FOR sku IN ('a', 'b') qty IN (1))
  want: order_id = items.order_id; a_1 = items.price ? items.sku,qty; b_1 = items.price ? items.sku,qty; rows items.order_id
pivot-on-numbers-in-bigquery:
  with: bigquery bq
  sql: SELECT * FROM (SELECT sku, qty, price FROM items) PIVOT (SUM(price) FOR qty IN (1, -2))
  want: sku = items.sku; _1 = items.price ? items.qty; minus_2 = items.price ? items.qty; rows items.sku
unpivot-then-pivot:
  with: duckdb shop
  sql: SELECT north FROM sales UNPIVOT (v FOR q IN (q1, q2, q3)) PIVOT (SUM(v) FOR region IN ('north'))
  want: north = sales.q1,q2,q3 ? sales.region; rows sales.q1,q2,q3
unpivot-puts-the-value-first-in-tsql:
  with: tsql shop
  sql: INSERT INTO report (label, total, cust_id) SELECT * FROM (SELECT region, q1, q2 FROM sales) s UNPIVOT (v FOR q IN (q1, q2)) u
  want: into report; label = sales.region; total = sales.q1,q2; cust_id = ? sales.q1,q2; rows sales.q1,q2
recursion-through-stars:
  with: duckdb shop
  sql: WITH RECURSIVE t AS (SELECT * FROM customers WHERE tier = 1 UNION ALL SELECT c.* REPLACE (t.region AS name) FROM customers c JOIN t ON c.boss_id = t.id) SELECT name FROM t
  want: name = customers.name,region; rows customers.tier,boss_id,id
union-by-name-of-stars:
  with: duckdb shop
  sql: FROM refunds UNION ALL BY NAME SELECT * EXCLUDE (qty, price) FROM items
  want: order_id = refunds.order_id items.order_id; amount = refunds.amount; reason = refunds.reason; sku = items.sku
insert-star-by-name:
  with: duckdb shop
  sql: INSERT INTO refunds BY NAME FROM (SELECT amount, id AS order_id FROM orders)
  want: into refunds; amount = orders.amount; order_id = orders.id
insert-too-many-columns:
  with: postgres shop
  sql: INSERT INTO audit SELECT * FROM products
  want: into audit; ref = products.sku; note = products.title; gaps unknown_schema
insert-returning-a-star:
  with: postgres shop
  sql: WITH gone AS (DELETE FROM audit RETURNING *) INSERT INTO report SELECT *, 0 FROM gone
  want: into report; cust_id = audit.ref; label = audit.note; total =
output-a-star-into:
  with: tsql shop
  sql: UPDATE audit SET note = 'x' OUTPUT deleted.*, 1 INTO report WHERE ref = 1
  want: into audit; note =; rows audit.ref; into report; cust_id = audit.ref; label = audit.note; total =; rows audit.ref
merge-shorthand-in-duckdb:
  with: duckdb shop
  sql: MERGE INTO audit USING (SELECT id, name FROM customers) s ON ref = id WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT
  want: into audit; ref = customers.id; note = customers.name; rows audit.ref customers.id
update-picks-its-table-by-the-column:
  with: mysql shop
  sql: UPDATE items JOIN products USING (sku) SET cost = price
  want: into products; cost = items.price; rows items.sku products.sku
view-replaced-midway:
  with: duckdb shop
  sql: CREATE VIEW v AS SELECT id FROM orders; CREATE OR REPLACE VIEW v AS SELECT id, tax FROM orders; CREATE TABLE t AS FROM v
  want: into v; id = orders.id; tax = orders.tax; into t; id = v.id; tax = v.tax
create-if-not-exists-keeps-the-known-columns:
  with: duckdb shop
  sql: CREATE TABLE IF NOT EXISTS audit (other INT); SELECT * FROM audit
  want: ref = audit.ref; note = audit.note
replaced-table-has-new-columns:
  with: duckdb shop
  sql: CREATE OR REPLACE TABLE audit AS SELECT note AS memo FROM audit; SELECT * FROM audit
  want: memo = audit.memo; into audit; memo = audit.note
empty-copy-as-a-temp-table:
  with: duckdb shop
  sql: CREATE TEMP TABLE w AS SELECT * FROM audit WITH NO DATA; INSERT INTO w SELECT id, name FROM customers; SELECT note FROM w
  want: note = customers.name
reads-of-every-clause:
  with: duckdb shop
  sql: WITH idle AS (SELECT cost FROM products) SELECT id FROM (SELECT id, tax, * EXCLUDE (id, tax, placed) FROM orders) ORDER BY status
  want: id = orders.id; rows orders.status; reads products.cost orders.id,tax,placed,status
