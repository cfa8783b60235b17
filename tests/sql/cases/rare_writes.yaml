# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
auto-cdc:
  with: databricks shop
  sql: CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(refunds) KEYS (order_id) APPLY AS DELETE WHEN reason = 'x' SEQUENCE BY amount COLUMNS * EXCEPT (reason) STORED AS SCD TYPE 1
  want: gaps unparsed  # Not read yet: it must at least be a gap.
live-table:
  with: databricks
  sql: CREATE OR REFRESH LIVE TABLE gold COMMENT 'x' AS SELECT a FROM m.silver
  want: into gold; a = m.silver.a
replace-table:
  with: spark
  sql: REPLACE TABLE t USING delta PARTITIONED BY (a) AS SELECT a FROM s
  want: into t; a = s.a
ctas-without-as:
  with: spark
  sql: CREATE TABLE t USING parquet SELECT a FROM s
  want: into t; a = s.a
insert-a-table:
  with: spark shop
  sql: INSERT INTO archive2 (k, v) TABLE audit
  want: into archive2; k = audit.ref; v = audit.note
insert-by-name-into-an-unknown-table:
  with: databricks
  sql: INSERT INTO t BY NAME SELECT a AS x FROM s
  want: into t; x = s.a
partition-and-column-list:
  with: hive
  sql: INSERT INTO TABLE t PARTITION (dt = '1') (x, y) SELECT a, b FROM s
  want: into t; dt =; x = s.a; y = s.b
dynamic-partition-of-an-unknown-table:
  with: hive
  sql: INSERT OVERWRITE TABLE t PARTITION (dt) SELECT a, to_date(ts) FROM s
  want: into t; a = s.a; dt = s.ts; gaps unknown_schema
merge-with-schema-evolution:
  with: databricks shop
  sql: MERGE WITH SCHEMA EVOLUTION INTO t USING audit s ON t.ref = s.ref WHEN MATCHED THEN UPDATE SET *
  want: into t; ref = audit.ref; note = audit.note; rows t.ref audit.ref
merge-stars-of-unknown-tables:
  with: databricks
  sql: MERGE INTO t USING s ON t.k = s.k WHEN NOT MATCHED THEN INSERT *
  want: into t; * = s.*; rows t.k s.k; gaps unknown_schema
merge-all-by-name:
  with: snowflake shop
  sql: MERGE INTO audit a USING (SELECT name AS note, id AS ref FROM customers) s ON a.ref = s.ref WHEN MATCHED THEN UPDATE ALL BY NAME
  want: into audit; ref = customers.id; note = customers.name; rows audit.ref customers.id
merge-using-values:
  with: tsql
  sql: MERGE TOP (10) t USING (VALUES (1, 'a')) s (k, v) ON t.k = s.k WHEN MATCHED THEN UPDATE SET x = s.v + t.y;
  want: into t; x = t.y; rows t.k
merge-into-a-filtered-cte:
  with: tsql
  sql: WITH part AS (SELECT * FROM t WHERE yr = 1) MERGE part p USING s ON p.k = s.k WHEN MATCHED THEN UPDATE SET x = s.a;
  want: into t; x = s.a; rows t.yr,k s.k
update-top-with-hints:
  with: tsql
  sql: UPDATE TOP (5) t WITH (ROWLOCK) SET x = y WHERE z = 1 OPTION (MAXDOP 1)
  want: into t; x = t.y; rows t.z
update-joins-in-snowflake:
  with: snowflake
  sql: UPDATE t x SET x.a = u.b FROM s JOIN u ON u.j = s.j, v WHERE x.k = s.k AND v.ok
  want: into t; a = u.b; rows u.j s.j,k t.k v.ok
update-from-itself:
  with: postgres
  sql: UPDATE t SET a = p.b FROM t p WHERE p.id = t.parent
  want: into t; a = t.b; rows t.id,parent
update-comma-join-with-order:
  with: mysql
  sql: UPDATE LOW_PRIORITY t, (SELECT k, SUM(v) s FROM u GROUP BY k) g SET t.x = g.s WHERE t.k = g.k; DELETE FROM w ORDER BY ts LIMIT 5
  want: into t; x = u.v; rows t.k u.k; into w; rows w.ts
update-an-array-element:
  with: postgres
  sql: UPDATE t SET l[1] = a, c.f = b
  want: into t; l = t.a,l; c = t.b
delete-from-two-tables:
  with: mysql
  sql: DELETE FROM a, b USING a JOIN b ON a.k = b.k
  want: into a; rows a.k b.k; into b; rows a.k b.k
delete-from-from:
  with: tsql
  sql: DELETE FROM x FROM dbo.t x JOIN dbo.s s ON s.k = x.k
  want: into dbo.t; rows dbo.s.k dbo.t.k
upsert-row-alias:
  with: mysql
  sql: INSERT INTO t (k, v) VALUES (1, (SELECT MAX(a) FROM s)) AS n ON DUPLICATE KEY UPDATE w = n.v
  want: into t; k =; v = s.a; w = s.a
upsert-a-tuple-on-a-constraint:
  with: postgres
  sql: INSERT INTO t (k, a) SELECT p, q FROM s ON CONFLICT ON CONSTRAINT t_pk DO UPDATE SET (a, b) = (EXCLUDED.a, EXCLUDED.k)
  want: into t; k = s.p; a = s.q; b = s.p
default-values:
  with: postgres
  sql: INSERT INTO t DEFAULT VALUES; INSERT INTO u VALUES (1, 'a'); INSERT INTO v (x) SELECT a FROM s
  want: into v; x = s.a
insert-with-an-alias-in-oracle:
  with: oracle
  sql: INSERT INTO t x (x.a) SELECT b FROM s
  want: into t; a = s.b
insert-into-a-partition-in-oracle:
  with: oracle
  sql: INSERT INTO t PARTITION (p1) (a) SELECT b FROM s
  want: into t; a = s.b
insert-all-with-two-targets-to-a-condition:
  with: oracle
  sql: INSERT ALL WHEN p > 1 THEN INTO a (x) VALUES (r) INTO b (x) VALUES (r) WHEN q > 1 THEN INTO c (x) VALUES (r) SELECT * FROM s
  want: into a; x = s.r; rows s.p; into b; x = s.r; rows s.p; into c; x = s.r; rows s.q
global-temporary-table-is-permanent-in-name:
  with: oracle
  sql: CREATE GLOBAL TEMPORARY TABLE w (v NUMBER) ON COMMIT DELETE ROWS; INSERT INTO w SELECT a FROM s; INSERT INTO t (x) SELECT v FROM w
  want: into t; x = s.a
select-into-temp:
  with: redshift
  sql: SELECT a INTO TEMP w FROM s; SELECT a AS b INTO m.t FROM w
  want: into m.t; b = s.a
select-identity-into:
  with: tsql
  sql: SELECT IDENTITY(int, 1, 1) AS n, a INTO t FROM s
  want: into t; n =; a = s.a
ctas-with-properties-in-trino:
  with: trino
  sql: CREATE TABLE m.t (x) COMMENT 'c' WITH (format = 'ORC', partitioned_by = ARRAY['x']) AS SELECT a FROM s WITH DATA
  want: into m.t; x = s.a
ctas-in-clickhouse:
  with: clickhouse
  sql: CREATE TABLE m.t ON CLUSTER c ENGINE = ReplacingMergeTree(v) PARTITION BY toYYYYMM(d) ORDER BY (k) TTL d + INTERVAL 1 DAY AS SELECT k, v, d FROM s
  want: into m.t; k = s.k; v = s.v; d = s.d
materialized-view-in-bigquery:
  with: bigquery
  sql: CREATE MATERIALIZED VIEW IF NOT EXISTS d.v OPTIONS (enable_refresh = true, max_staleness = INTERVAL "4:0:0" HOUR TO SECOND) AS (SELECT a FROM d.s)
  want: into d.v; a = d.s.a
materialized-view-in-redshift:
  with: redshift
  sql: CREATE MATERIALIZED VIEW v BACKUP NO DISTSTYLE ALL AUTO REFRESH YES AS SELECT a FROM s
  want: into v; a = s.a
view-with-column-options:
  with: bigquery
  sql: CREATE VIEW d.v (x OPTIONS (description = 'first')) AS SELECT a FROM d.s
  want: into d.v; x = d.s.a
snapshot:
  with: bigquery bq
  sql: CREATE SNAPSHOT TABLE d.kept CLONE audit FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP()
  want: into d.kept; ref = audit.ref; note = audit.note
copy-of-a-table-in-teradata:
  with: teradata shop
  sql: CREATE TABLE kept AS audit WITH DATA
  want: into kept; ref = audit.ref; note = audit.note
iceberg-table:
  with: snowflake
  sql: CREATE ICEBERG TABLE t CATALOG = 'SNOWFLAKE' EXTERNAL_VOLUME = 'v' BASE_LOCATION = 't' AS SELECT a FROM s
  want: into t; a = s.a
stream-on-a-table:
  with: snowflake shop
  sql: CREATE STREAM st ON TABLE audit
  want: into st; ref = audit.ref; note = audit.note
clone-a-schema:
  with: snowflake
  sql: CREATE SCHEMA dev CLONE prod
  want: gaps unsupported|unknown_schema
exchange-a-partition:
  with: oracle
  sql: CREATE TABLE a (x INT); CREATE TABLE b (x INT); ALTER TABLE a EXCHANGE PARTITION p1 WITH TABLE b WITHOUT VALIDATION
  want: into a; x = b.x; into b; x = a.x
generated-column:
  with: postgres
  sql: CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 2) STORED)
  want: into t; b = t.a
computed-column-is-skipped:
  with: tsql
  sql: |
    CREATE TABLE #w (a int, b AS a * 2, c int) INSERT #w SELECT p, q FROM s INSERT t (x, y) SELECT b, c FROM #w
  want: into t; x = s.p; y = s.q
temp-table-altered:
  with: tsql
  sql: |
    SELECT a INTO #w FROM s ALTER TABLE #w ADD b int, c int UPDATE #w SET c = a + 1 INSERT t (x, y) SELECT b, c FROM #w
  want: into t; x =; y = s.a
temp-column-overwritten:
  with: postgres
  sql: CREATE TEMP TABLE w AS SELECT a, b FROM s; UPDATE w SET a = b; INSERT INTO t (x) SELECT a FROM w
  want: into t; x = s.b
temp-table-renamed:
  with: postgres
  sql: CREATE TEMP TABLE w AS SELECT a FROM s; ALTER TABLE w RENAME TO z; ALTER TABLE z RENAME a TO b; INSERT INTO t (x) SELECT b FROM z
  want: into t; x = s.a
temp-table-merged:
  with: snowflake
  sql: CREATE TEMPORARY TABLE m.w (k INT, v INT); MERGE INTO m.w USING s ON w.k = s.k WHEN NOT MATCHED THEN INSERT VALUES (s.k, s.a); CREATE TABLE t AS SELECT v FROM m.w
  want: into t; v = s.a; rows s.k
temp-table-from-a-file:
  with: redshift
  sql: CREATE TEMP TABLE w (a int); COPY w FROM 's3://lake/in' IAM_ROLE default CSV; INSERT INTO t (x) SELECT a FROM w
  want: into t; x = s3://lake/in.a
temp-table-after-a-bad-statement:
  with: postgres
  sql: CREATE TEMP TABLE w (v int); INSERT INTO w SELECT FROM WHERE (; INSERT INTO t (x) SELECT v FROM w
  want: into t; x =; gaps unparsed
synonym:
  with: tsql
  sql: CREATE SYNONYM dbo.syn FOR other.dbo.s
  want: into dbo.syn; * = other.dbo.s.*; gaps unknown_schema
openquery:
  with: tsql
  sql: SELECT q.a FROM OPENQUERY(srv, 'SELECT b AS a FROM remote_t') q
  want: a =; gaps unsupported|dynamic_sql|opaque_code
database-link:
  with: oracle
  sql: INSERT INTO t (x) SELECT s.a FROM hr.s@far s
  want: into t; x = hr.s@far.a
wildcard-table:
  with: bigquery
  sql: SELECT a FROM `p.d.events_*` WHERE b
  want: a = p.d.events_*.a; rows p.d.events_*.b
load-data-with-set:
  with: mysql
  sql: LOAD DATA INFILE '/srv/in.csv' INTO TABLE t (a, @raw) SET b = @raw / 100, c = a + 1
  want: into t; a = file:/srv/in.csv.a; gaps unsupported  # SET is not read yet.
