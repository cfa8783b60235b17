# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
unnest-with-offset:
  with: bigquery
  sql: SELECT e.id, tag, pos FROM events e, UNNEST(e.tags) AS tag WITH OFFSET AS pos
  want: id = events.id; tag = events.tags; pos = events.tags
unnest-only-multiplies-rows:
  with: bigquery bq
  sql: SELECT id FROM events CROSS JOIN UNNEST(tags)
  want: id = events.id; rows events.tags
implicit-unnest:
  with: bigquery
  show: path
  sql: SELECT l.sku FROM shop.events e LEFT JOIN e.lines l
  want: sku = shop.events.lines/sku
analytics-event-parameter:
  with: bigquery
  sql: SELECT (SELECT p.value.string_value FROM UNNEST(event_params) p WHERE p.key = 'page') AS page FROM `proj.ga.events`
  want: page = proj.ga.events.event_params ? proj.ga.events.event_params
analytics-event-parameter-unqualified:
  with: bigquery
  sql: SELECT user_id, (SELECT value.int_value FROM UNNEST(event_params) WHERE key = 'session') AS visit FROM ga.events
  want: user_id = ga.events.user_id; visit = ga.events.event_params ? ga.events.event_params
array-subquery:
  with: bigquery bq
  show: path
  sql: SELECT ARRAY(SELECT sku FROM UNNEST(lines) WHERE qty > 1) AS skus FROM events
  want: skus = events.lines/sku ? events.lines/qty
in-unnest:
  with: bigquery
  sql: SELECT id FROM events WHERE kind IN UNNEST(tags)
  want: id = events.id; rows events.kind,tags
unnest-of-struct-literals:
  with: bigquery
  sql: SELECT m.name, m.v FROM sales s, UNNEST([STRUCT('a' AS name, s.q1 AS v), ('b', s.q2)]) m
  want: name =; v = sales.q1,q2
unnest-of-a-date-range:
  with: bigquery
  sql: SELECT d FROM stays, UNNEST(GENERATE_DATE_ARRAY(arrived, departed, INTERVAL 1 DAY)) d
  want: d = stays.arrived,departed
unnest-within-unnest:
  with: bigquery
  show: path
  sql: SELECT p.name FROM sessions s, UNNEST(s.hits) h, UNNEST(h.product) p
  want: name = sessions.hits/product/name
select-as-struct:
  with: bigquery
  sql: SELECT x.b FROM (SELECT (SELECT AS STRUCT t.p AS a, t.q AS b) AS x FROM t)
  want: b = t.q
select-as-value:
  with: bigquery
  sql: SELECT a FROM (SELECT AS VALUE STRUCT(p AS a, q AS b) FROM t)
  want: a = t.p
struct-built-then-read:
  with: duckdb
  sql: |
    WITH s AS (SELECT {'who': name, 'at': {'area': region, 'rank': tier}} AS c FROM customers) SELECT c.at.area AS a, c['who'] AS w FROM s
  want: a = customers.region; w = customers.name
struct-written-field-by-field:
  with: bigquery
  show: path
  sql: CREATE TABLE m.t AS SELECT STRUCT(a AS x, STRUCT(b, c + 1 AS z) AS y) AS s FROM src
  want: into m.t; s/x = src.a; s/y/b = src.b; s/y/z = src.c
struct-path-through-a-cte:
  with: duckdb shop
  show: path
  sql: WITH g AS (SELECT addr.geo AS spot FROM events) SELECT spot.lat, struct_extract(spot, 'lon') AS lon FROM g
  want: lat = events.addr/geo/lat; lon = events.addr/geo/lon
struct-of-an-unknown-lone-table:
  with: bigquery
  show: path
  sql: SELECT device.web.browser, geo.country FROM ga.events
  want: browser = ga.events.device/web/browser; country = ga.events.geo/country
struct-through-a-union:
  with: spark
  sql: SELECT s.b FROM (SELECT named_struct('a', p, 'b', q) AS s FROM t UNION ALL SELECT named_struct('a', r, 'b', v) FROM u)
  want: b = t.q u.v
struct-through-a-case:
  with: bigquery
  sql: SELECT IF(k, STRUCT(a AS x, b AS y), STRUCT(c AS x, d AS y)).y AS y FROM t
  want: y = t.b,d ? t.k
struct-through-collect-and-explode:
  with: spark
  sql: WITH g AS (SELECT collect_list(struct(sku, qty)) AS l FROM items GROUP BY order_id) SELECT x.qty FROM g LATERAL VIEW explode(l) e AS x
  want: qty = items.qty; rows items.order_id
struct-cast-names-fields-by-position:
  with: trino
  sql: SELECT r.y FROM (SELECT CAST(ROW(a, b) AS ROW(x INT, y INT)) AS r FROM t)
  want: y = t.b
struct-pack-and-insert:
  with: duckdb
  sql: SELECT s.a, s.c FROM (SELECT struct_insert(struct_pack(a := q1, b := q2), c := q3) AS s FROM sales)
  want: a = sales.q1; c = sales.q3
struct-star-with-except:
  with: bigquery bq
  show: path
  sql: SELECT addr.* EXCEPT (geo) FROM events
  want: city = events.addr/city; zip = events.addr/zip
unnest-of-a-struct:
  with: duckdb shop
  sql: SELECT unnest(addr.geo) FROM events
  want: lat = events.addr; lon = events.addr
composite-field:
  with: postgres
  show: path
  sql: SELECT (addr).city, (e.addr).zip FROM events e
  want: city = events.addr/city; zip = events.addr/zip
table-alias-wins-over-a-struct:
  with: bigquery bq
  sql: SELECT addr.name FROM customers addr JOIN events e ON e.id = addr.id
  want: name = customers.name; rows events.id customers.id
unnest-two-arrays-with-ordinality:
  with: postgres
  sql: SELECT u.a, u.b, u.n FROM events e, unnest(e.tags, e.nums) WITH ORDINALITY AS u (a, b, n)
  want: a = events.tags; b = events.nums; n = events.tags,nums
unnest-alias-is-the-column:
  with: postgres
  sql: SELECT e.id, tag FROM events e, unnest(e.tags) tag
  want: id = events.id; tag = events.tags
unnest-a-map:
  with: trino lake
  sql: SELECT id, k, v FROM events CROSS JOIN UNNEST(attrs) AS t (k, v)
  want: id = events.id; k = events.attrs; v = events.attrs
unnest-rows-into-columns:
  with: trino lake
  show: path
  sql: SELECT t.n FROM events CROSS JOIN UNNEST(lines) AS t (code, n)
  want: n = events.lines/qty
unnest-in-the-select-list:
  with: duckdb
  sql: SELECT id, unnest(tags) AS tag FROM events
  want: id = events.id; tag = events.tags
dropped-unnest-still-multiplies-rows:
  with: duckdb
  sql: SELECT id FROM (SELECT id, unnest(tags) AS tag FROM events)
  want: id = events.id; rows events.tags
flatten:
  with: snowflake
  sql: SELECT e.id, f.value:sku::string AS sku, f.index AS pos FROM events e, LATERAL FLATTEN(input => e.payload:lines, outer => TRUE) f
  want: id = events.id; sku = events.payload; pos = events.payload
flatten-without-an-alias:
  with: snowflake
  sql: SELECT id, value::int AS n FROM events, TABLE(FLATTEN(nums))
  want: id = events.id; n = events.nums
flatten-twice:
  with: snowflake
  sql: SELECT b.key AS k FROM raw r, LATERAL FLATTEN(r.doc, 'items') a, LATERAL FLATTEN(input => a.value) b WHERE a.value:ok
  want: k = raw.doc; rows raw.doc
split-to-table:
  with: snowflake
  sql: SELECT TRIM(s.value) AS tag FROM posts p, LATERAL SPLIT_TO_TABLE(p.csv, ',') s
  want: tag = posts.csv
generator:
  with: snowflake
  sql: SELECT DATEADD(day, SEQ4(), '2020-01-01') AS d FROM TABLE(GENERATOR(ROWCOUNT => 100))
  want: d =
posexplode:
  with: hive
  sql: SELECT id, p, v FROM events LATERAL VIEW posexplode(split(csv, ',')) x AS p, v
  want: id = events.id; p = events.csv; v = events.csv
json-tuple:
  with: hive
  sql: SELECT j.a, get_json_object(extra, '$.b') AS b FROM logs LATERAL VIEW json_tuple(body, 'a', 'z') j AS a, z
  want: a = logs.body; b = logs.extra
inline:
  with: spark lake
  show: path
  sql: SELECT id, qty FROM events LATERAL VIEW inline(lines) l
  want: id = events.id; qty = events.lines/qty
explode-a-map-with-default-names:
  with: spark lake
  sql: SELECT id, explode(attrs) FROM events
  want: id = events.id; key = events.attrs; value = events.attrs
from-json-star:
  with: databricks
  sql: SELECT j.* FROM (SELECT from_json(payload, 'a INT, b STRING') AS j FROM events)
  want: a = events.payload; b = events.payload
colon-path:
  with: databricks
  sql: SELECT payload:store.owner::string AS owner, payload:items[0].id FROM events
  want: owner = events.payload; id = events.payload
array-join:
  with: clickhouse
  sql: SELECT id, tag, n FROM events LEFT ARRAY JOIN tags AS tag, nums AS n
  want: id = events.id; tag = events.tags; n = events.nums
array-join-keeps-the-name:
  with: clickhouse shop
  sql: SELECT tags FROM events ARRAY JOIN tags
  want: tags = events.tags
super-navigation:
  with: redshift
  sql: SELECT c.id, o.total, i FROM crm.accounts c, c.orders AS o AT i
  want: id = crm.accounts.id; total = crm.accounts.orders; i = crm.accounts.orders
jsonb-each:
  with: postgres
  sql: SELECT e.id, key, value FROM events e, jsonb_each_text(e.payload)
  want: id = events.id; key = events.payload; value = events.payload
jsonb-array-elements:
  with: postgres
  sql: SELECT item ->> 'sku' AS sku FROM events e CROSS JOIN LATERAL jsonb_array_elements(e.payload -> 'lines') AS item
  want: sku = events.payload
jsonb-to-recordset:
  with: postgres
  sql: SELECT x.* FROM events e, jsonb_to_recordset(e.payload) AS x (sku text, qty int)
  want: sku = events.payload; qty = events.payload
generate-series:
  with: postgres
  sql: SELECT d::date AS night FROM stays s, generate_series(s.arrived, s.departed, interval '1 day') d
  want: night = stays.arrived,departed
json-table-in-mysql:
  with: mysql
  sql: SELECT e.id, j.sku, j.n FROM events e, JSON_TABLE(e.payload, '$[*]' COLUMNS (sku VARCHAR(9) PATH '$.sku', NESTED PATH '$.n[*]' COLUMNS (n INT PATH '$'))) AS j
  want: id = events.id; sku = events.payload; n = events.payload
xmltable:
  with: oracle
  sql: SELECT x.sku FROM docs d, XMLTABLE('/a/b' PASSING d.body COLUMNS sku VARCHAR2(9) PATH 'sku') x
  want: sku = docs.body
openjson:
  with: tsql
  sql: SELECT e.id, j.sku, s.value AS tag FROM events e CROSS APPLY OPENJSON(e.payload) WITH (sku varchar(9) '$.sku') j CROSS APPLY STRING_SPLIT(e.csv, ',') s
  want: id = events.id; sku = events.payload; tag = events.csv
xml-nodes:
  with: tsql
  sql: SELECT n.c.value('@id', 'int') AS id FROM docs d CROSS APPLY d.body.nodes('/a/b') AS n (c)
  want: id = docs.body
json-each-in-sqlite:
  with: sqlite
  sql: SELECT e.id, j.value AS v FROM events e, json_each(e.payload) j
  want: id = events.id; v = events.payload
lambdas-nested:
  with: spark
  sql: SELECT transform(filter(nums, x -> x IS NOT NULL), (x, i) -> aggregate(others, 0, (acc, y) -> acc + y * x + i + bias)) AS r FROM t
  want: r = t.nums,others,bias ? t.nums
lambda-over-structs:
  with: spark lake
  sql: SELECT transform(lines, id -> id.qty) AS q FROM events
  want: q = events.lines
lambda-comes-first:
  with: clickhouse
  sql: SELECT arrayMap((x, y) -> x * y + k, a, b) AS r FROM t
  want: r = t.a,b,k
list-comprehension:
  with: duckdb
  sql: SELECT [n * id FOR n IN nums] AS r FROM events
  want: r = events.nums,id
method-chaining:
  with: duckdb shop
  sql: SELECT name.upper().concat(region) AS r FROM customers
  want: r = customers.name,region
subscript-by-a-column:
  with: duckdb
  sql: SELECT tags[id] AS t FROM events
  want: t = events.tags,id
values-joined:
  with: snowflake
  sql: SELECT o.id, m.column2 AS word FROM orders o JOIN (VALUES ('a', 'open')) m ON m.column1 = o.status
  want: id = orders.id; word =; rows orders.status
unknown-table-function:
  with: tsql
  sql: SELECT o.id, f.score FROM orders o CROSS APPLY dbo.rate(o.amount) f
  want: id = orders.id; score = orders.amount; gaps unsupported
