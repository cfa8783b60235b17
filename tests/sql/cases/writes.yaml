# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
ctas-with-options:
  with: bigquery
  sql: CREATE OR REPLACE TABLE `p-1.mart.daily` PARTITION BY d CLUSTER BY k OPTIONS (description = 'a; b') AS SELECT DATE(ts) AS d, k FROM `p-1.raw.hits`
  want: into p-1.mart.daily; d = p-1.raw.hits.ts; k = p-1.raw.hits.k
ctas-with-typed-columns:
  with: snowflake
  sql: CREATE OR REPLACE TRANSIENT TABLE m.t (a NUMBER, b VARCHAR) CLUSTER BY (a) COPY GRANTS AS SELECT y, x FROM s
  want: into m.t; a = s.y; b = s.x
ctas-in-mysql-matches-by-name:
  with: mysql
  sql: CREATE TABLE t (b INT, a INT, PRIMARY KEY (a)) ENGINE=InnoDB SELECT x AS a, y AS b FROM s
  want: into t; a = s.x; b = s.y
ctas-in-redshift:
  with: redshift
  sql: CREATE TABLE m.t DISTSTYLE KEY DISTKEY (a) COMPOUND SORTKEY (a, b) AS (SELECT a, b FROM s)
  want: into m.t; a = s.a; b = s.b
ctas-in-synapse:
  with: synapse
  sql: CREATE TABLE dbo.t WITH (DISTRIBUTION = HASH(a), CLUSTERED COLUMNSTORE INDEX) AS SELECT a FROM stg.s OPTION (LABEL = 'x')
  want: into dbo.t; a = stg.s.a
ctas-in-teradata:
  with: teradata
  sql: CREATE MULTISET TABLE m.t, NO FALLBACK AS (SEL a, b FROM s) WITH DATA PRIMARY INDEX (a)
  want: into m.t; a = s.a; b = s.b
ctas-in-oracle:
  with: oracle
  sql: CREATE TABLE t TABLESPACE users NOLOGGING PARALLEL 4 COMPRESS AS SELECT /*+ FULL(s) */ a FROM s
  want: into t; a = s.a
ctas-in-hive:
  with: hive
  sql: CREATE TABLE IF NOT EXISTS m.t ROW FORMAT DELIMITED FIELDS TERMINATED BY '\;' STORED AS TEXTFILE TBLPROPERTIES ('a'='b') AS SELECT a FROM s
  want: into m.t; a = s.a
ctas-of-a-table:
  with: postgres shop
  sql: CREATE UNLOGGED TABLE kept AS TABLE audit
  want: into kept; ref = audit.ref; note = audit.note
view-as-mysqldump-writes-it:
  with: mysql
  sql: CREATE ALGORITHM=UNDEFINED DEFINER=`root`@`%` SQL SECURITY DEFINER VIEW `v` AS select `o`.`id` AS `k` from `orders` `o` WITH CASCADED CHECK OPTION
  want: into v; k = orders.id
view-in-tsql:
  with: tsql
  sql: CREATE OR ALTER VIEW [dbo].[v] (k) WITH SCHEMABINDING AS WITH c AS (SELECT id FROM dbo.orders) SELECT id FROM c
  want: into dbo.v; k = dbo.orders.id
alter-view:
  with: tsql
  sql: ALTER VIEW dbo.v AS SELECT id AS k FROM dbo.orders
  want: into dbo.v; k = dbo.orders.id
late-binding-view:
  with: redshift
  sql: CREATE OR REPLACE VIEW m.v AS SELECT a FROM spectrum.s WITH NO SCHEMA BINDING
  want: into m.v; a = spectrum.s.a
secure-view-with-policies:
  with: snowflake
  sql: CREATE SECURE VIEW v (k COMMENT 'key', mail WITH MASKING POLICY p.hide) COMMENT = 'x' AS SELECT id, email FROM people
  want: into v; k = people.id; mail = people.email
view-in-oracle:
  with: oracle
  sql: CREATE OR REPLACE FORCE EDITIONABLE VIEW "HR"."V" ("K") AS SELECT id FROM hr.staff WITH READ ONLY
  want: into hr.v; k = hr.staff.id
replace-view-in-teradata:
  with: teradata
  sql: REPLACE VIEW m.v AS LOCKING ROW FOR ACCESS SELECT a FROM s
  want: into m.v; a = s.a
recursive-view:
  with: postgres
  sql: CREATE RECURSIVE VIEW up (k) AS SELECT id FROM staff UNION ALL SELECT s.boss_id FROM staff s JOIN up ON up.k = s.id
  want: into up; k = staff.id,boss_id; rows staff.id,boss_id
materialized-view-in-oracle:
  with: oracle
  sql: CREATE MATERIALIZED VIEW mv BUILD IMMEDIATE REFRESH FAST ON COMMIT ENABLE QUERY REWRITE AS SELECT k, SUM(v) AS s FROM t GROUP BY k
  want: into mv; k = t.k; s = t.v; rows t.k
materialized-view-to-a-table:
  with: clickhouse
  sql: CREATE MATERIALIZED VIEW m.mv TO m.daily AS SELECT toDate(ts) AS d FROM raw.hits
  want: into m.daily; d = raw.hits.ts
dynamic-table:
  with: snowflake
  sql: CREATE OR REPLACE DYNAMIC TABLE d TARGET_LAG = '5 minutes' WAREHOUSE = wh REFRESH_MODE = INCREMENTAL AS SELECT a FROM s
  want: into d; a = s.a
streaming-table:
  with: databricks
  sql: CREATE OR REFRESH STREAMING TABLE silver (CONSTRAINT ok EXPECT (a > 0)) AS SELECT a FROM STREAM(bronze)
  want: into silver; a = bronze.a
task:
  with: snowflake
  sql: CREATE TASK load WAREHOUSE = wh SCHEDULE = '5 MINUTE' WHEN SYSTEM$STREAM_HAS_DATA('s') AS INSERT INTO t (a) SELECT b FROM s
  want: into t; a = s.b
select-into:
  with: tsql
  sql: SELECT a, b INTO dbo.t FROM s UNION ALL SELECT c, d FROM u
  want: into dbo.t; a = s.a u.c; b = s.b u.d
select-into-in-postgres:
  with: postgres
  sql: WITH c AS (SELECT a FROM s) SELECT a AS b INTO TABLE m.t FROM c
  want: into m.t; b = s.a
insert-by-position:
  with: duckdb shop
  sql: INSERT INTO report SELECT amount AS total, status, id AS cust_id FROM orders
  want: into report; cust_id = orders.amount; label = orders.status; total = orders.id
insert-fewer-columns-than-the-table:
  with: postgres shop
  sql: INSERT INTO report SELECT id, name FROM customers
  want: into report; cust_id = customers.id; label = customers.name
insert-into-an-unknown-table:
  with: postgres
  show: inferred
  sql: INSERT INTO t SELECT a, b AS c FROM s
  want: into t; a = s.a~; c = s.b~; gaps unknown_schema
insert-values-with-subqueries:
  with: duckdb shop
  sql: INSERT INTO report VALUES (1, DEFAULT, (SELECT MAX(amount) FROM orders WHERE tax > 0)), (2, (SELECT MIN(name) FROM customers), 0)
  want: into report; cust_id =; label = customers.name; total = orders.amount ? orders.tax
insert-with-a-leading-cte:
  with: tsql
  sql: ;WITH c AS (SELECT a FROM s) INSERT dbo.t WITH (TABLOCK) (x) SELECT a FROM c
  want: into dbo.t; x = s.a
insert-parenthesised-query:
  with: postgres shop
  sql: INSERT INTO audit (SELECT id, status FROM orders)
  want: into audit; ref = orders.id; note = orders.status
insert-overriding:
  with: postgres
  sql: INSERT INTO t AS x (id) OVERRIDING SYSTEM VALUE SELECT k FROM s ON CONFLICT DO NOTHING
  want: into t; id = s.k
insert-overwrite-into:
  with: snowflake
  sql: INSERT OVERWRITE INTO t (a) SELECT b FROM t WHERE c
  want: into t; a = t.b; rows t.c
static-partition-in-the-middle:
  with: spark shop
  sql: INSERT OVERWRITE TABLE report PARTITION (label = 'x') SELECT id, amount FROM orders
  want: into report; cust_id = orders.id; total = orders.amount; label =
dynamic-partition:
  with: hive
  sql: |
    CREATE TABLE t (a INT) PARTITIONED BY (country STRING, dt STRING);
    INSERT OVERWRITE TABLE t PARTITION (country = 'fr', dt) SELECT x, y FROM s
  want: into t; a = s.x; country =; dt = s.y
replace-where:
  with: databricks shop
  sql: INSERT INTO audit REPLACE WHERE ref > 5 SELECT id, status FROM orders
  want: into audit; ref = orders.id; note = orders.status; rows audit.ref
hive-multi-insert:
  with: hive shop
  sql: FROM orders o INSERT OVERWRITE TABLE audit SELECT o.id, o.status WHERE o.tax > 0 INSERT INTO TABLE report SELECT o.cust_id, 'x', SUM(o.amount) GROUP BY o.cust_id
  want: into audit; ref = orders.id; note = orders.status; rows orders.tax; into report; cust_id = orders.cust_id; label =; total = orders.amount; rows orders.cust_id
insert-all:
  with: oracle
  sql: INSERT ALL INTO a (x) VALUES (p) INTO b (y, z) VALUES (q, p + r) SELECT p, q, v AS r FROM s WHERE k = 1
  want: into a; x = s.p; rows s.k; into b; y = s.q; z = s.p,v; rows s.k
insert-first:
  with: snowflake
  sql: INSERT FIRST WHEN p > 1 THEN INTO a (x) VALUES (r) WHEN q > 1 THEN INTO b (x) VALUES (r) ELSE INTO c (x) VALUES (r) SELECT p, q, r FROM s
  want: into a; x = s.r; rows s.p; into b; x = s.r; rows s.p,q; into c; x = s.r; rows s.p,q
insert-all-without-values:
  with: snowflake shop
  sql: INSERT OVERWRITE ALL INTO audit INTO report (total, label) SELECT id, name FROM customers
  want: into audit; ref = customers.id; note = customers.name; into report; total = customers.id; label = customers.name
on-conflict:
  with: postgres
  sql: INSERT INTO t AS x (k, v) SELECT a, b FROM s ON CONFLICT (k) DO UPDATE SET v = x.v + EXCLUDED.v, prev = excluded.v WHERE x.locked IS FALSE
  want: into t; k = s.a; v = s.b t.v; prev = s.b; rows t.k,locked s.a
on-duplicate-key:
  with: mysql
  sql: INSERT INTO t (k, v) SELECT s.a, s.b FROM s ON DUPLICATE KEY UPDATE w = VALUES(v), v = t.v + s.c
  want: into t; k = s.a; v = s.b,c t.v; w = s.b
insert-set:
  with: mysql
  sql: INSERT INTO t SET a = 1, b = (SELECT MAX(x) FROM s)
  want: into t; a =; b = s.x
replace-into:
  with: mysql
  sql: REPLACE INTO t (a, b) SELECT x, y FROM s
  want: into t; a = s.x; b = s.y
insert-or-replace:
  with: sqlite
  sql: INSERT OR REPLACE INTO t (a) SELECT x FROM s
  want: into t; a = s.x
output-into:
  with: tsql
  sql: INSERT INTO t (a) OUTPUT inserted.a INTO log (seen) SELECT x FROM s
  want: into t; a = s.x; into log; seen = t.a
delete-output-into:
  with: tsql
  sql: DELETE FROM queue OUTPUT deleted.id, deleted.body INTO done (k, msg) WHERE state = 1
  want: into queue; rows queue.state; into done; k = queue.id; msg = queue.body; rows queue.state
update-from:
  with: duckdb shop
  sql: UPDATE report SET label = name, total = total + tier FROM customers c WHERE c.id = cust_id
  want: into report; label = customers.name; total = report.total customers.tier; rows customers.id report.cust_id
update-swaps:
  with: postgres
  sql: UPDATE t SET a = b, b = a
  want: into t; a = t.b; b = t.a
update-is-left-to-right-in-mysql:
  with: mysql
  sql: UPDATE t SET a = c + 1, b = a
  want: into t; a = t.c; b = t.c
update-tuple-from-a-subquery:
  with: oracle
  sql: UPDATE t SET (a, b) = (SELECT s.x, s.y FROM s WHERE s.k = t.k)
  want: into t; a = s.x ? s.k t.k; b = s.y ? s.k t.k
update-tuple:
  with: postgres
  sql: UPDATE ONLY t SET (a, b) = ROW(c, DEFAULT) WHERE d
  want: into t; a = t.c; b =; rows t.d
update-two-tables:
  with: mysql
  sql: UPDATE a JOIN b ON a.k = b.k SET a.x = b.p, b.y = a.q WHERE b.ok
  want: into a; x = b.p; rows a.k b.k,ok; into b; y = a.q; rows a.k b.k,ok
update-names-the-table-that-from-aliases:
  with: tsql
  sql: UPDATE dbo.t SET a += s.x FROM dbo.t AS x JOIN dbo.s s ON s.k = x.k
  want: into dbo.t; a = dbo.t.a dbo.s.x; rows dbo.s.k dbo.t.k
update-through-a-cte:
  with: tsql
  sql: WITH c AS (SELECT pos AS p, ROW_NUMBER() OVER (ORDER BY ts) AS rn FROM t WHERE ok = 1) UPDATE c SET p = rn
  want: into t; pos = ? t.ts; rows t.ok
update-an-inline-view:
  with: oracle
  sql: UPDATE (SELECT t.a AS old_a, s.x AS new_a FROM t JOIN s ON s.k = t.k) SET old_a = new_a
  want: into t; a = s.x; rows s.k t.k
update-from-in-teradata:
  with: teradata
  sql: UPDATE x FROM m.t x, m.s y SET a = y.b WHERE x.k = y.k
  want: into m.t; a = m.s.b; rows m.t.k m.s.k
update-a-struct-field:
  with: bigquery bq
  show: path
  sql: UPDATE events e SET e.addr.city = c.region FROM customers c WHERE c.id = e.id
  want: into events; addr/city = customers.region; rows customers.id events.id
alter-table-update:
  with: clickhouse
  sql: ALTER TABLE t UPDATE a = b + 1 WHERE c = 2
  want: into t; a = t.b; rows t.c
delete-using:
  with: duckdb
  sql: DELETE FROM orders o USING refunds r WHERE r.order_id = o.id
  want: into orders; rows refunds.order_id orders.id
delete-an-alias:
  with: mysql
  sql: DELETE o FROM orders o LEFT JOIN customers c ON c.id = o.cust_id WHERE c.name IS NULL
  want: into orders; rows customers.id,name orders.cust_id
delete-duplicates-through-a-cte:
  with: tsql
  sql: WITH d AS (SELECT ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) AS rn FROM t) DELETE FROM d WHERE rn > 1
  want: into t; rows t.k,ts
delete-without-from:
  with: bigquery
  sql: DELETE m.t WHERE k IN (SELECT s.k FROM m.s s)
  want: into m.t; rows m.t.k m.s.k
merge-stars:
  with: databricks shop
  sql: MERGE INTO audit a USING (SELECT status AS note, id AS ref FROM orders) s ON a.ref = s.ref WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
  want: into audit; ref = orders.id; note = orders.status; rows audit.ref orders.id
merge-insert-row:
  with: bigquery bq
  sql: MERGE audit a USING (SELECT id, status FROM orders) s ON FALSE WHEN NOT MATCHED THEN INSERT ROW WHEN NOT MATCHED BY SOURCE AND a.ref > 0 THEN DELETE
  want: into audit; ref = orders.id; note = orders.status; rows audit.ref
merge-insert-sees-only-the-source:
  with: bigquery
  sql: MERGE m.t t USING m.s s ON t.k = s.k WHEN NOT MATCHED THEN INSERT (k, v) VALUES (k, v)
  want: into m.t; k = m.s.k; v = m.s.v; rows m.t.k m.s.k
merge-in-tsql:
  with: tsql
  sql: |
    MERGE dbo.t WITH (HOLDLOCK) AS tgt USING (SELECT a, b FROM s) AS src (k, v) ON tgt.k = src.k
    WHEN MATCHED AND tgt.v <> src.v THEN UPDATE SET v = src.v
    WHEN NOT MATCHED BY TARGET THEN INSERT (k) VALUES (src.k)
    WHEN NOT MATCHED BY SOURCE THEN UPDATE SET gone = 1;
  want: into dbo.t; v = s.b; k = s.a; gone =; rows dbo.t.k,v s.a,b
merge-in-oracle:
  with: oracle
  sql: MERGE INTO t USING s ON (t.k = s.k) WHEN MATCHED THEN UPDATE SET t.v = s.v WHERE s.fresh = 1 DELETE WHERE s.gone = 1 WHEN NOT MATCHED THEN INSERT (t.k) VALUES (s.k) WHERE s.ok = 1
  want: into t; v = s.v; k = s.k; rows t.k s.k,fresh,gone,ok
merge-by-position:
  with: postgres shop
  sql: WITH s AS (SELECT id, name FROM customers) MERGE INTO audit a USING s ON a.ref = s.id WHEN MATCHED THEN DO NOTHING WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.name)
  want: into audit; ref = customers.id; note = customers.name; rows audit.ref customers.id
merge-using-a-key-list:
  with: duckdb shop
  sql: MERGE INTO products USING (SELECT sku, price FROM items) s USING (sku) WHEN MATCHED THEN UPDATE SET cost = s.price
  want: into products; cost = items.price; rows products.sku items.sku
move-rows-with-a-cte:
  with: postgres
  sql: WITH moved AS (DELETE FROM live WHERE old RETURNING id, body) INSERT INTO cold (k, doc) SELECT * FROM moved
  want: into live; rows live.old; into cold; k = live.id; doc = live.body; rows live.old
unused-writing-cte-still-writes:
  with: postgres
  sql: WITH w AS (UPDATE t SET a = s.x FROM s WHERE s.k = t.k) SELECT id FROM u
  want: id = u.id; into t; a = s.x; rows s.k t.k
returning-a-generated-key:
  with: postgres
  sql: WITH n AS (INSERT INTO head (name) SELECT title FROM s RETURNING id) INSERT INTO line (head_id) SELECT id FROM n
  want: into head; name = s.title; into line; head_id = head.id
clone:
  with: snowflake shop
  sql: CREATE TABLE kept CLONE audit AT (OFFSET => -60)
  want: into kept; ref = audit.ref; note = audit.note
clone-of-an-unknown-table:
  with: databricks
  sql: CREATE OR REPLACE TABLE kept DEEP CLONE live
  want: into kept; * = live.*; gaps unknown_schema
copy-a-table:
  with: bigquery bq
  sql: CREATE TABLE m.kept COPY audit
  want: into m.kept; ref = audit.ref; note = audit.note
like-teaches-the-schema:
  with: postgres shop
  sql: CREATE TABLE t (LIKE audit INCLUDING ALL, extra int); INSERT INTO t SELECT id, name, tier FROM customers
  want: into t; ref = customers.id; note = customers.name; extra = customers.tier
create-as-a-table-copies-no-rows-in-clickhouse:
  with: clickhouse shop
  sql: CREATE TABLE t AS audit ENGINE = Memory; INSERT INTO t SELECT id, name FROM customers
  want: into t; ref = customers.id; note = customers.name
rename:
  with: postgres shop
  sql: ALTER TABLE audit RENAME TO audit_old
  want: into audit_old; ref = audit.ref; note = audit.note
rename-keeps-the-schema-name:
  with: postgres
  sql: CREATE TABLE m.fresh AS SELECT a FROM s; DROP TABLE m.t; ALTER TABLE m.fresh RENAME TO t
  want: into m.fresh; a = s.a; into m.t; a = m.fresh.a
rename-table:
  with: mysql shop
  sql: RENAME TABLE audit TO audit_old
  want: into audit_old; ref = audit.ref; note = audit.note
sp-rename:
  with: tsql shop
  sql: EXEC sp_rename 'audit', 'audit_old'
  want: into audit_old; ref = audit.ref; note = audit.note
swap:
  with: snowflake
  sql: CREATE TABLE a (x INT); CREATE TABLE b (x INT); ALTER TABLE a SWAP WITH b
  want: into a; x = b.x; into b; x = a.x
exchange-tables:
  with: clickhouse
  sql: CREATE TABLE a (x Int8) ENGINE = Memory; CREATE TABLE b (x Int8) ENGINE = Memory; EXCHANGE TABLES a AND b
  want: into a; x = b.x; into b; x = a.x
alter-table-append:
  with: redshift
  sql: CREATE TABLE a (x INT); CREATE TABLE b (x INT); ALTER TABLE a APPEND FROM b
  want: into a; x = b.x
switch-a-partition:
  with: tsql
  sql: CREATE TABLE a (x INT); CREATE TABLE b (x INT); ALTER TABLE b SWITCH TO a PARTITION 3
  want: into a; x = b.x
