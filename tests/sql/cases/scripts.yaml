# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
ddl-teaches-a-star:
  with: duckdb
  sql: CREATE TABLE s (a INT PRIMARY KEY, b TEXT, UNIQUE (a, b)); CREATE VIEW v AS SELECT * FROM s
  want: into v; a = s.a; b = s.b
ddl-settles-an-unqualified-name:
  with: mysql
  sql: CREATE TABLE `a` (`k` int unsigned NOT NULL, `x` enum('p','q'), KEY `i` (`k`)) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4; SELECT x, y FROM a JOIN b ON a.k = b.k
  want: x = a.x; y = b.y; rows a.k b.k
alter-changes-a-star:
  with: duckdb
  sql: CREATE TABLE s (a INT, b INT); ALTER TABLE s ADD COLUMN c INT; ALTER TABLE s DROP COLUMN a; ALTER TABLE s RENAME COLUMN b TO z; SELECT * FROM s
  want: z = s.z; c = s.c; into s; z = s.b
add-a-column-in-the-middle:
  with: mysql
  sql: CREATE TABLE t (a INT, c INT); ALTER TABLE t ADD b INT AFTER a; INSERT INTO t SELECT x, y, z FROM s
  want: into t; a = s.x; b = s.y; c = s.z
identity-column-is-skipped:
  with: tsql
  sql: CREATE TABLE t (id int IDENTITY(1,1), a int, b int) ON [PRIMARY]; INSERT t SELECT x, y FROM s
  want: into t; a = s.x; b = s.y
permanent-table-between-is-kept:
  with: snowflake
  sql: CREATE TABLE mid AS SELECT a + b AS c FROM s; CREATE VIEW v AS SELECT * FROM mid
  want: into mid; c = s.a,b; into v; c = mid.c
use-database-and-schema:
  with: snowflake
  sql: USE DATABASE prod; USE SCHEMA sales; USE WAREHOUSE big; USE ROLE loader; CREATE TABLE mart.t AS SELECT a FROM s
  want: into prod.mart.t; a = prod.sales.s.a
use-picks-among-namesakes:
  with: snowflake qualified
  sql: USE SCHEMA dev.sales; SELECT * FROM orders
  want: id = dev.sales.orders.id; trial = dev.sales.orders.trial
use-twice:
  with: mysql
  sql: USE a; INSERT INTO t (x) SELECT p FROM s; USE b; INSERT INTO t (x) SELECT q FROM a.s
  want: into a.t; x = a.s.p; into b.t; x = a.s.q
use-names-a-database-in-tsql:
  with: tsql
  sql: "USE [Shop]\nGO\nSELECT a FROM dbo.s"
  want: a = shop.dbo.s.a
use-catalog:
  with: databricks
  sql: USE CATALOG main; USE sales; SELECT a FROM s
  want: a = main.sales.s.a
search-path-finds-the-second-schema:
  with: postgres qualified
  sql: SET search_path TO mart, staging; INSERT INTO totals SELECT * FROM orders
  want: into prod.mart.totals; order_key = prod.staging.orders.id; total = prod.staging.orders.raw_amount
current-schema:
  with: oracle
  sql: ALTER SESSION SET CURRENT_SCHEMA = hr; SELECT a FROM s
  want: a = hr.s.a
database-in-teradata:
  with: teradata
  sql: DATABASE m; SEL a FROM s;
  want: a = m.s.a
temp-table-hides-a-real-one:
  with: postgres shop
  sql: CREATE TEMP TABLE orders ON COMMIT DROP AS SELECT tier AS amount FROM customers; INSERT INTO audit (ref) SELECT amount FROM orders; DROP TABLE orders; INSERT INTO report (total) SELECT amount FROM orders
  want: into audit; ref = customers.tier; into report; total = orders.amount
temp-table-made-again:
  with: snowflake
  sql: CREATE TEMP TABLE w AS SELECT a AS v FROM s; INSERT INTO t1 (x) SELECT v FROM w; CREATE OR REPLACE TEMP TABLE w AS SELECT b AS v FROM s; INSERT INTO t2 (x) SELECT v FROM w
  want: into t1; x = s.a; into t2; x = s.b
temp-table-truncated:
  with: postgres
  sql: CREATE TEMP TABLE w (v int); INSERT INTO w SELECT a FROM s WHERE p; TRUNCATE w; INSERT INTO w SELECT b FROM s; INSERT INTO t (x) SELECT v FROM w
  want: into t; x = s.b
temp-table-updated-and-pruned:
  with: tsql
  sql: |
    SELECT id, amount INTO #w FROM orders
    UPDATE w SET amount = r.amount FROM #w w JOIN refunds r ON r.order_id = w.id
    DELETE FROM #w WHERE amount < 0
    INSERT INTO t (x) SELECT amount FROM #w
  want: into t; x = orders.amount refunds.amount ? orders.id refunds.order_id; rows orders.amount,id refunds.amount,order_id
temp-like-then-insert-star:
  with: redshift shop
  sql: BEGIN; CREATE TEMP TABLE stage (LIKE audit); INSERT INTO stage SELECT id, name FROM customers; DELETE FROM audit USING stage WHERE audit.ref = stage.ref; INSERT INTO audit SELECT * FROM stage; END;
  want: into audit; ref = customers.id; note = customers.name; rows audit.ref customers.id
temp-star-over-an-unknown-table:
  with: redshift
  sql: |
    SELECT * INTO #w FROM s WHERE ok; INSERT INTO t (x) SELECT a FROM #w
  want: into t; x = s.a; rows s.ok
table-variable:
  with: tsql
  sql: DECLARE @w TABLE (k int, v money) INSERT @w SELECT a, b FROM s INSERT t (x) SELECT w.v FROM @w w
  want: into t; x = s.b
volatile-table:
  with: teradata
  sql: CREATE VOLATILE TABLE w AS (SELECT a FROM s) WITH DATA ON COMMIT PRESERVE ROWS; COLLECT STATISTICS ON w COLUMN (a); INS INTO t (x) SEL a FROM w;
  want: into t; x = s.a
cache-table:
  with: spark
  sql: CACHE LAZY TABLE w AS SELECT a FROM s; CREATE GLOBAL TEMP VIEW g AS SELECT a AS b FROM w; INSERT INTO t (x) SELECT b FROM global_temp.g
  want: into t; x = s.a
session-dataset:
  with: bigquery
  sql: CREATE TEMP TABLE w AS SELECT a FROM m.s; INSERT m.t (x) SELECT a FROM _SESSION.w
  want: into m.t; x = m.s.a
temp-view-sees-later-inserts:
  with: duckdb
  sql: CREATE TEMP TABLE w (v INT); CREATE TEMP VIEW wv AS SELECT v FROM w; INSERT INTO w SELECT tax FROM orders; SELECT v FROM wv
  want: v = orders.tax
watermark-variable:
  with: tsql
  sql: DECLARE @since date = (SELECT MAX(loaded) FROM marks WHERE job = 'a'); INSERT t (x, y) SELECT a, @since FROM s WHERE ts > @since
  want: into t; x = s.a; y = marks.loaded ? marks.job; rows s.ts marks.loaded,job
variable-is-overwritten:
  with: bigquery
  sql: DECLARE v INT64 DEFAULT (SELECT MAX(a) FROM m.s); SET v = (SELECT MAX(b) FROM m.s); INSERT m.t (x) VALUES (v)
  want: into m.t; x = m.s.b
variable-is-not-a-column:
  with: bigquery
  sql: DECLARE since DATE DEFAULT CURRENT_DATE(); SELECT a FROM m.s WHERE d > since
  want: a = m.s.a; rows m.s.d
session-variables:
  with: snowflake
  sql: SET (lo, hi) = (SELECT MIN(a), MAX(b) FROM s); INSERT INTO t (x) SELECT $hi
  want: into t; x = s.b
identifier-of-a-variable:
  with: snowflake
  sql: SET src = 'raw.s'; INSERT INTO IDENTIFIER('m.t') (x) SELECT a FROM IDENTIFIER($src)
  want: into m.t; x = raw.s.a
identifier-of-an-unknown-variable:
  with: snowflake
  sql: INSERT INTO t (x) SELECT a FROM IDENTIFIER($src)
  want: into t; x =; gaps dynamic_sql
user-variables:
  with: mysql
  sql: SELECT MAX(a), MIN(b) INTO @hi, @lo FROM s; SET @span := @hi - @lo; INSERT INTO t (x) VALUES (@span)
  want: into t; x = s.a,b
set-variable-in-duckdb:
  with: duckdb
  sql: SET VARIABLE top = (SELECT MAX(tax) FROM orders); SELECT getvariable('top') AS t
  want: t = orders.tax
set-var-in-databricks:
  with: databricks
  sql: DECLARE OR REPLACE VARIABLE top INT; SET VAR top = (SELECT MAX(a) FROM s); INSERT INTO t (x) VALUES (top)
  want: into t; x = s.a
result-scan:
  with: snowflake
  sql: SELECT a FROM s; CREATE TABLE t AS SELECT a FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))
  want: a = s.a; into t; a = s.a
prepared-statement:
  with: postgres
  sql: PREPARE p (int) AS INSERT INTO t (x) SELECT a FROM s WHERE b = $1; EXECUTE p (5); DEALLOCATE p
  want: into t; x = s.a; rows s.b
driver-parameters:
  with: postgres
  sql: SELECT a FROM s WHERE b = %(b)s AND c = %s AND d = :d AND e = $1 AND f IN %(fs)s AND g LIKE 'x%'
  want: a = s.a; rows s.b,c,d,e,f,g
driver-parameters-in-mysql:
  with: mysql
  sql: SELECT a % b AS r FROM s WHERE c = %s AND d IN (?, ?) LIMIT %(n)s
  want: r = s.a,b; rows s.c,d
typed-parameter:
  with: clickhouse
  sql: SELECT a FROM s WHERE b = {b:UInt32} FORMAT JSONEachRow
  want: a = s.a; rows s.b
go-with-a-count-and-in-a-string:
  with: tsql
  sql: "SET ANSI_NULLS ON\r\ngo\r\nINSERT t (x, y) SELECT a, '\r\nGO\r\n' FROM s\r\nGO 2 -- twice\r\nCREATE VIEW v AS SELECT b FROM s\r\nGO"
  want: into t; x = s.a; y =; into v; b = s.b
sqlcmd:
  with: tsql
  sql: |
    :setvar Db Shop
    :on error exit
    INSERT t (x) SELECT a FROM [$(Db)].dbo.s
  want: into t; x = shop.dbo.s.a
psql-lines:
  with: postgres
  sql: |
    \set ON_ERROR_STOP on
    \echo it's loading
    INSERT INTO t (x) SELECT a FROM s WHERE d = :'day';
    \timing
    SELECT b FROM s \g
  want: b = s.b; into t; x = s.a; rows s.d
psql-includes-a-file:
  with: postgres
  sql: |
    \i other.sql
    SELECT a FROM s;
  want: a = s.a; gaps opaque_code|unsupported
copy-from-stdin-data:
  with: postgres
  sql: "COPY t (a, b) FROM stdin;\n1\tit's; here\n\\.\nCREATE VIEW v AS SELECT a FROM t;"
  want: into t; a =; b =; into v; a = t.a
sqlplus-lines:
  with: oracle
  sql: |
    SET SERVEROUTPUT ON
    WHENEVER SQLERROR EXIT FAILURE
    PROMPT Loading the customer's rows
    REM don't run twice
    INSERT INTO t (x) SELECT a FROM s WHERE d = &day
    /
    SPOOL OFF
    EXIT
  want: into t; x = s.a; rows s.d
bteq-lines:
  with: teradata
  sql: |
    .SET WIDTH 200
    BT;
    INSERT INTO t (x) SELECT a FROM s;
    .IF ERRORCODE <> 0 THEN .QUIT 8
    ET;
    .LOGOFF
  want: into t; x = s.a
hive-settings:
  with: hive
  sql: |
    SET hive.exec.dynamic.partition.mode=nonstrict;
    ADD JAR /opt/udf.jar;
    INSERT INTO t (x) SELECT a FROM s WHERE dt = '${hiveconf:day}' AND n > ${n};
    MSCK REPAIR TABLE t;
  want: into t; x = s.a; rows s.dt,n
hive-variable-names-a-database:
  with: hive
  sql: SET hivevar:db=raw; SELECT a FROM ${hivevar:db}.s
  want: a = raw.s.a
notebook-cells:
  with: databricks
  sql: |
    -- Databricks notebook source
    CREATE TEMP VIEW w AS SELECT a FROM s

    -- COMMAND ----------

    INSERT INTO t (x) SELECT a FROM w
  want: into t; x = s.a
dbt-model:
  with: snowflake
  sql: |
    {{ config(materialized='incremental', meta={'a': {'b': 1}}) }}
    {# it's a comment; #}
    SELECT o.id, c.name FROM {{ ref('orders') }} o JOIN {{ source("crm", "people") }} c ON c.id = o.cust_id
    {% if is_incremental() %} WHERE o.placed > {{ var('since') }} {% endif %}
  want: id = orders.id; name = crm.people.name; rows crm.people.id orders.cust_id,placed
jinja-else-is-a-gap:
  with: snowflake
  sql: SELECT a FROM {% if target.name == 'prod' %} big {% else %} small {% endif %}
  want: a = big.a; gaps dynamic_sql
macro-as-a-column:
  with: snowflake
  sql: SELECT {{ cents('amount') }} AS dollars, id FROM orders
  want: dollars =; id = orders.id; gaps dynamic_sql
template-in-a-table-name:
  with: spark
  sql: INSERT INTO ${env}_mart.t (x) SELECT a FROM s
  want: into ${env}_mart.t; x = s.a; gaps dynamic_sql
airflow-template-in-backticks:
  with: bigquery
  sql: SELECT a FROM `m.s_{{ds_nodash}}` WHERE d = '{{ macros.ds_format(ds, '%Y', '%y') }}'
  want: a = m.s_{{ds_nodash}}.a; rows m.s_{{ds_nodash}}.d; gaps dynamic_sql
bad-statement-in-the-middle:
  with: postgres
  sql: INSERT INTO t (x) SELECT a FROM s; SELEC oops FROM (; INSERT INTO u (y) SELECT b FROM s
  want: into t; x = s.a; into u; y = s.b; gaps unparsed|unsupported
string-never-closed:
  with: postgres
  sql: INSERT INTO t (x) SELECT a FROM s; SELECT 'oops FROM s
  want: into t; x = s.a; gaps unparsed
semicolons-in-strings-and-comments:
  with: postgres
  sql: |
    /* outer /* inner; */ still; */ SELECT "a;b" AS x, $q$;'$q$ AS y, E'\';' AS z -- it's;
    FROM s;;
  want: x = s.a%3Bb; y =; z =
alternative-quoting:
  with: oracle
  sql: SELECT q'[it's; fine]' || a AS x FROM s
  want: x = s.a
housekeeping-is-no-gap:
  with: postgres
  sql: CREATE SCHEMA IF NOT EXISTS m; CREATE EXTENSION pgcrypto; CREATE INDEX CONCURRENTLY i ON s (a); GRANT SELECT ON ALL TABLES IN SCHEMA m TO r; COMMENT ON TABLE s IS 'x'; VACUUM ANALYZE s; ALTER TABLE s OWNER TO r; LOCK TABLE s; REFRESH MATERIALIZED VIEW mv; SELECT a FROM s
  want: a = s.a
housekeeping-in-databricks:
  with: databricks
  sql: OPTIMIZE s ZORDER BY (a); VACUUM s RETAIN 168 HOURS; ALTER TABLE s SET TBLPROPERTIES ('a' = 'b'); ANALYZE TABLE s COMPUTE STATISTICS; SELECT a FROM s
  want: a = s.a
explain-writes-nothing:
  with: postgres
  sql: EXPLAIN INSERT INTO t (x) SELECT a FROM s; EXPLAIN ANALYZE INSERT INTO u (x) SELECT b FROM s
  want: into u; x = s.b
