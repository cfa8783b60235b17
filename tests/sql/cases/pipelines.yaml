# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
staging-model-with-stars:
  with: snowflake
  sql: |
    with source as (select * from raw.shop.orders),
    renamed as (select id as order_id, nullif(trim(status), '') as status, (amount / 100)::number(16, 2) as amount, _synced from source where not coalesce(_deleted, false)),
    final as (select * exclude _synced from renamed qualify row_number() over (partition by order_id order by _synced desc) = 1)
    select * from final
  want: order_id = raw.shop.orders.id; status = raw.shop.orders.status; amount = raw.shop.orders.amount; rows raw.shop.orders._deleted,id,_synced
mart-joins-import-ctes:
  with: duckdb
  sql: |
    with c as (select * from customers), o as (select * from orders),
    spend as (select cust_id, min(placed) as first_order, sum(case when status = 'paid' then amount else 0 end) as paid from o group by 1)
    select c.id, name, first_order, coalesce(paid, 0) as paid from c left join spend on c.id = spend.cust_id
  want: id = customers.id; name = customers.name; first_order = orders.placed; paid = orders.amount ? orders.status; rows customers.id orders.cust_id
sessions-from-gaps:
  with: redshift
  sql: |
    WITH a AS (SELECT *, LAG(ts) OVER (PARTITION BY uid ORDER BY ts) prev FROM hits),
    b AS (SELECT *, SUM(CASE WHEN DATEDIFF(minute, prev, ts) > 30 THEN 1 ELSE 0 END) OVER (PARTITION BY uid ORDER BY seq ROWS UNBOUNDED PRECEDING) n FROM a)
    SELECT uid || '-' || n AS visit, MAX(page) AS page FROM b GROUP BY 1
  want: visit = hits.uid ? hits.ts,uid,seq; page = hits.page; rows hits.uid,ts,seq
one-cte-joined-to-itself:
  with: bigquery
  sql: |
    WITH m AS (SELECT DATE_TRUNC(day, MONTH) month, SUM(v) v FROM d.t GROUP BY month)
    SELECT cur.month, SAFE_DIVIDE(cur.v - prev.v, prev.v) growth FROM m cur LEFT JOIN m prev ON prev.month = DATE_SUB(cur.month, INTERVAL 1 MONTH)
  want: month = d.t.day; growth = d.t.v; rows d.t.day
slowly-changing-merge:
  with: databricks
  sql: |
    MERGE INTO dim d USING (
      SELECT u.id AS mk, u.id, u.addr FROM upd u
      UNION ALL SELECT NULL, u.id, u.addr FROM upd u JOIN dim x ON x.id = u.id WHERE x.live AND u.addr <> x.addr) s
    ON d.id = mk
    WHEN MATCHED AND d.live THEN UPDATE SET live = false, ended = current_date
    WHEN NOT MATCHED THEN INSERT (id, addr, live) VALUES (s.id, s.addr, true)
  want: into dim; live =; ended =; id = upd.id; addr = upd.addr; rows dim.id,live,addr upd.id,addr
insert-from-a-merge-output:
  with: tsql
  sql: |
    INSERT INTO hist (k, v) SELECT k, v FROM (
      MERGE dim AS d USING s ON d.k = s.k WHEN MATCHED THEN UPDATE SET live = 0 OUTPUT $action AS act, s.k, s.v) AS c WHERE act = 'UPDATE';
  want: into dim; live =; rows dim.k s.k; into hist; k = s.k; v = s.v; rows dim.k s.k
incremental-insert-reads-its-target:
  with: postgres
  sql: INSERT INTO m.t (k, ts) SELECT k, ts FROM raw.s WHERE ts > (SELECT COALESCE(MAX(ts), '-infinity') FROM m.t)
  want: into m.t; k = raw.s.k; ts = raw.s.ts; rows raw.s.ts m.t.ts
table-rebuilt-from-itself:
  with: snowflake
  sql: CREATE OR REPLACE TABLE t AS SELECT t.b AS a, t.a AS c FROM t
  want: into t; a = t.b; c = t.a
fixed-width-union-with-casts:
  with: postgres
  sql: (SELECT CAST('a' AS text) AS src, CAST(x AS int) AS x, CAST(NULL AS int) AS y FROM a) UNION ALL (SELECT 'b', NULL, CAST("y" AS int) FROM b)
  want: src =; x = a.x; y = b.y
union-of-counts:
  with: oracle
  sql: SELECT 'a' src, COUNT(*) n FROM a UNION ALL SELECT 'b', COUNT(*) FROM b
  want: src =; n = a.* b.*
spine-crossed-with-keys:
  with: trino
  sql: |
    WITH days AS (SELECT d FROM UNNEST(SEQUENCE(DATE '2024-01-01', current_date, INTERVAL '1' DAY)) t (d))
    SELECT days.d, s.name, COALESCE(f.v, 0) v FROM days CROSS JOIN shops s LEFT JOIN facts f ON f.d = days.d AND f.shop = s.id
  want: d =; name = shops.name; v = facts.v; rows facts.d,shop shops.id
parameters-in-a-cte:
  with: postgres
  sql: WITH p (since, rate) AS (VALUES (date '2024-01-01', 1.2)) SELECT amount * rate AS gross FROM orders, p WHERE placed > since
  want: gross = orders.amount; rows orders.placed
share-of-a-total-from-a-cte:
  with: mysql
  sql: WITH tot AS (SELECT SUM(v) AS s FROM u WHERE ok) SELECT k, v / (SELECT s FROM tot) AS share FROM t
  want: k = t.k; share = t.v u.v ? u.ok
subquery-in-a-join-condition:
  with: oracle
  sql: SELECT p.px FROM items i JOIN prices p ON p.sku = i.sku AND p.since = (SELECT MAX(q.since) FROM prices q WHERE q.sku = i.sku AND q.since <= i.sold)
  want: px = prices.px; rows prices.sku,since items.sku,sold
subqueries-in-every-case-arm:
  with: postgres
  sql: SELECT CASE WHEN (SELECT avg(a) FROM t) > 0 THEN (SELECT min(b) FROM u WHERE c) ELSE (SELECT max(d) FROM v) END AS x
  want: x = u.b v.d ? t.a u.c
union-inside-a-scalar-subquery:
  with: postgres
  sql: SELECT (SELECT a FROM t UNION ALL SELECT b FROM u LIMIT 1) AS x
  want: x = t.a u.b
parentheses-everywhere:
  with: postgres
  sql: CREATE VIEW v AS ((SELECT ((x.a)) AS b FROM (((SELECT a FROM t))) x))
  want: into v; b = t.a
join-of-subqueries-in-parentheses:
  with: postgres
  sql: SELECT x.a, y.b FROM ((SELECT k, a FROM t) x LEFT JOIN (SELECT k, b FROM u) y ON ((x.k = y.k)))
  want: a = t.a; b = u.b; rows t.k u.k
one-alias-at-every-level:
  with: hive
  sql: SELECT t.c FROM (SELECT t.b AS c FROM (SELECT t.a AS b FROM db.t t) t) t
  want: c = db.t.a
one-alias-in-both-branches:
  with: generic
  sql: INSERT INTO z (x) SELECT q.a FROM (SELECT a FROM t) q UNION ALL SELECT q.a FROM (SELECT b AS a FROM u) q
  want: into z; x = t.a u.b
cte-inside-insert-parentheses:
  with: postgres
  sql: INSERT INTO z (x) (WITH c AS (SELECT a FROM t) (SELECT a FROM c))
  want: into z; x = t.a
cte-named-as-the-target:
  with: postgres
  sql: WITH t AS (SELECT a FROM s) INSERT INTO t (x) SELECT a FROM t
  want: into t; x = s.a
cte-before-a-multi-insert:
  with: hive
  sql: WITH c AS (SELECT a, b FROM s) FROM c INSERT INTO t (x) SELECT a INSERT INTO u (x) SELECT e LATERAL VIEW explode(b) z AS e
  want: into t; x = s.a; into u; x = s.b
from-first-subquery-in-hive:
  with: hive
  sql: FROM (FROM s SELECT a, b) q INSERT INTO t (x) SELECT q.b
  want: into t; x = s.b
columns-named-as-keywords:
  with: snowflake
  sql: SELECT date, value, key, year, t.comment, "ORDER", type AS first, offset AS last FROM t
  want: date = t.date; value = t.value; key = t.key; year = t.year; comment = t.comment; order = t.order; first = t.type; last = t.offset
columns-named-as-other-dialects-pseudocolumns:
  with: mysql
  sql: SELECT level, user, rownum, sysdate FROM t
  want: level = t.level; user = t.user; rownum = t.rownum; sysdate = t.sysdate
column-named-as-its-table:
  with: postgres
  sql: SELECT status, upper(status) AS u FROM status
  want: status = status.status; u = status.status
column-named-as-a-date-part:
  with: mysql
  sql: SELECT DATEDIFF(day, month) AS x, DATE_ADD(year, INTERVAL week DAY) AS y FROM t
  want: x = t.day,month; y = t.year,week
two-argument-datediff-in-spark:
  with: spark
  sql: SELECT datediff(day, start) AS x, date_add(day, n) AS y, trunc(day, 'MM') AS z, date_format(ts, fmt) AS w FROM t
  want: x = t.day,start; y = t.day,n; z = t.day; w = t.ts,fmt
unit-from-a-column:
  with: postgres
  sql: SELECT date_trunc(grain, ts) AS x, date_part(part, ts) AS y, to_char(ts, fmt) AS z, (n || ' days')::interval AS i FROM t
  want: x = t.grain,ts; y = t.part,ts; z = t.ts,fmt; i = t.n
unit-from-a-column-in-trino:
  with: trino
  sql: SELECT date_add(unit, n, ts) AS x, date_trunc(t.grain, ts) AS y, at_timezone(ts, tz) AS z FROM t
  want: x = t.unit,n,ts; y = t.grain,ts; z = t.ts,tz
every-argument-counts:
  with: snowflake
  sql: SELECT CONVERT_TIMEZONE(a, b, c) AS p, REGEXP_SUBSTR(d, e, f, g) AS q, TO_DATE(h, i) AS r, DIV0(j, k) AS s, ZEROIFNULL(l) AS u, TRIM(m, n) AS v, ARRAY_CONSTRUCT_COMPACT(o) AS w FROM t
  want: p = t.a,b,c; q = t.d,e,f,g; r = t.h,i; s = t.j,k; u = t.l; v = t.m,n; w = t.o
functions-that-a-parser-rewrites:
  with: snowflake
  sql: SELECT NULLIFZERO(a) AS p, SQUARE(b) AS q, DIV0NULL(c, d) AS r, EQUAL_NULL(e, f) AS s, OBJECT_INSERT(g, h, i) AS u FROM t
  want: p = t.a; q = t.b; r = t.c,d; s = t.e,f; u = t.g,h,i
json-key-from-a-column:
  with: postgres
  sql: SELECT doc ->> k AS x, jsonb_extract_path_text(doc, 'a', j) AS y, jsonb_build_object(n, v) AS z FROM t
  want: x = t.doc,k; y = t.doc,j; z = t.n,v
variant-key-from-a-column:
  with: snowflake
  sql: SELECT doc:list[i].name::string AS x, GET_PATH(doc, p) AS y FROM t
  want: x = t.doc,i; y = t.doc,p
arrow-inside-a-function-is-no-lambda:
  with: duckdb
  sql: SELECT coalesce(payload -> 'a', payload -> '$.b') AS x, json_array_length(payload -> 'c') AS n FROM events
  want: x = events.payload; n = events.payload
arrow-inside-a-function-in-mysql:
  with: mysql
  sql: SELECT JSON_UNQUOTE(doc->'$.a') AS x, JSON_OBJECT('k', v) AS y FROM t
  want: x = t.doc; y = t.v
named-arguments-are-not-columns:
  with: bigquery
  sql: SELECT PARSE_JSON(a, wide_number_mode => 'round') AS x, STRUCT<p INT64>(b).p AS y FROM d.t
  want: x = d.t.a; y = d.t.b
count-distinct-of-a-case:
  with: redshift
  sql: SELECT COUNT(DISTINCT CASE WHEN paid THEN uid END)::float / NULLIF(COUNT(DISTINCT uid), 0) AS rate FROM t
  want: rate = t.uid ? t.paid
frame-bound-and-filter:
  with: duckdb
  sql: SELECT SUM(amount) FILTER (status = 'a') OVER (ORDER BY placed ROWS BETWEEN tax PRECEDING AND CURRENT ROW) AS s FROM orders
  want: s = orders.amount ? orders.status,placed,tax
percentile-as-a-window:
  with: tsql
  sql: SELECT PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY v) OVER (PARTITION BY k) AS mid FROM t
  want: mid = t.v ? t.k
flatten-beside-unqualified-columns:
  with: snowflake
  sql: WITH s AS (SELECT * FROM raw) SELECT id, f.value:n::int AS n, name FROM s, LATERAL FLATTEN(input => PARSE_JSON(doc)) f
  want: id = raw.id; n = raw.doc; name = raw.name
flatten-with-renamed-columns:
  with: snowflake
  sql: SELECT f.v FROM raw, LATERAL FLATTEN(doc) AS f (s, k, p, i, v, t)
  want: v = raw.doc
unnest-beside-unqualified-columns:
  with: bigquery
  sql: SELECT day, item.sku, SUM(item.qty) qty FROM d.events, UNNEST(items) item GROUP BY 1, 2
  want: day = d.events.day; sku = d.events.items; qty = d.events.items; rows d.events.day,items
unnest-of-a-split:
  with: athena
  sql: SELECT id, trim(tag) tag FROM t CROSS JOIN UNNEST(split(csv, ',')) AS x (tag)
  want: id = t.id; tag = t.csv
latest-row-without-a-schema:
  with: bigquery
  sql: SELECT r.amount FROM (SELECT ARRAY_AGG(o ORDER BY o.ts DESC LIMIT 1)[OFFSET(0)] r FROM d.orders o GROUP BY o.id)
  want: amount = d.orders.amount ? d.orders.ts; rows d.orders.id
latest-row-as-a-value-table:
  with: bigquery bq
  sql: SELECT AS VALUE ANY_VALUE(a) FROM audit a GROUP BY ref
  want: ref = audit.ref; note = audit.note; rows audit.ref
json-agg-of-a-subquery-row:
  with: postgres
  sql: SELECT o.id, (SELECT json_agg(x) FROM (SELECT i.sku FROM items i WHERE i.order_id = o.id) x) AS lines FROM orders o
  want: id = orders.id; lines = items.sku ? items.order_id orders.id
zipped-arrays:
  with: spark
  sql: SELECT z.a AS x FROM t LATERAL VIEW explode(arrays_zip(a, b)) e AS z
  want: x = t.a; rows t.b
pivot-over-an-unknown-table:
  with: snowflake
  sql: SELECT k, "'a'" AS a FROM t PIVOT (SUM(v) FOR kind IN ('a'))
  want: k = t.k; a = t.v ? t.kind; rows t.k,*; gaps unknown_schema
except-all-then-count:
  with: duckdb shop
  sql: SELECT COUNT(*) AS n FROM (SELECT id FROM orders EXCEPT ALL SELECT id FROM archive)
  want: n = orders.*; rows orders.id archive.id
having-without-group-by:
  with: postgres
  sql: SELECT 'late' AS alarm FROM t HAVING max(ts) < now()
  want: alarm =; rows t.ts
subquery-in-order-by:
  with: mysql
  sql: SELECT t.a FROM t ORDER BY (SELECT u.pos FROM u WHERE u.k = t.k), FIELD(t.b, 'x')
  want: a = t.a; rows u.pos,k t.k,b
alias-in-a-join-condition-is-a-column:
  with: snowflake
  sql: SELECT a.x AS k FROM (SELECT x, k FROM t) a JOIN (SELECT j FROM u) b ON k = j
  want: k = t.x; rows t.k u.j
lateral-alias-in-a-window:
  with: databricks shop
  sql: SELECT amount + tax AS gross, rank() OVER (ORDER BY gross) AS r FROM orders
  want: gross = orders.amount,tax; r = ? orders.amount,tax
alias-in-group-by-without-a-schema:
  with: postgres
  sql: SELECT date(ts) AS day, sum(v) AS s FROM t GROUP BY day ORDER BY s
  want: day = t.ts; s = t.v; rows t.ts,v
select-list-alias-in-hive-is-a-column:
  with: hive
  sql: SELECT a AS b, b AS a FROM t
  want: b = t.a; a = t.b
names-swapped-where-aliases-are-lateral:
  with: snowflake
  sql: SELECT a AS b, b AS a FROM (SELECT a, b FROM t)
  want: b = t.a; a = t.b
