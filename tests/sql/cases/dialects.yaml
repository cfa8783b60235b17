# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
snowflake-date-parts:
  with: snowflake
  sql: SELECT DATEDIFF(dd, a, b) AS x, DATE_PART(epoch_second, c) AS y, LAST_DAY(d, quarter) AS z, TIMESTAMPADD(hour, day, e) AS w FROM t
  want: x = t.a,b; y = t.c; z = t.d; w = t.day,e
snowflake-time-travel-and-sample:
  with: snowflake
  sql: SELECT a FROM t AT (TIMESTAMP => CURRENT_TIMESTAMP()) x SAMPLE BERNOULLI (10) WHERE x.b ILIKE ANY ('a%', 'b%')
  want: a = t.a; rows t.b
snowflake-sequence:
  with: snowflake
  sql: SELECT m.ids.NEXTVAL AS k, a FROM t
  want: k =; a = t.a
snowflake-object-constant:
  with: snowflake
  sql: |
    SELECT {'a': x, 'b': [y]} AS o, v['k'][0]::string AS s, v:"Odd Key".z AS p FROM t
  want: o = t.x,y; s = t.v; p = t.v
snowflake-position-of-a-known-table:
  with: snowflake shop
  sql: SELECT $2 AS x FROM products
  want: x = products.title
snowflake-quoted-alias-is-another-name:
  with: snowflake
  sql: SELECT a AS x, "a" AS y FROM (SELECT p AS "a", q AS a FROM t)
  want: x = t.q; y = t.p
snowflake-quoted-cte-is-another-name:
  with: snowflake
  sql: WITH "t" AS (SELECT b AS a FROM s) SELECT a FROM t
  want: a = t.a
snowflake-table-literal:
  with: snowflake
  sql: SELECT a FROM TABLE('m.t')
  want: a = m.t.a
bigquery-date-parts:
  with: bigquery
  sql: SELECT DATE_TRUNC(a, WEEK(MONDAY)) AS x, DATE_DIFF(b, c, ISOWEEK) AS y, EXTRACT(DAYOFWEEK FROM d AT TIME ZONE tz) AS z, LAST_DAY(e, MONTH) AS w, NORMALIZE(f, NFKC) AS n FROM t
  want: x = t.a; y = t.b,c; z = t.d,tz; w = t.e; n = t.f
bigquery-namespaced-functions:
  with: bigquery
  sql: SELECT SAFE.PARSE_DATE('%F', a) AS x, NET.HOST(b) AS y, `p.udf.clean`(c) AS z, udf.tidy(d) AS w FROM my-proj.m.t
  want: x = my-proj.m.t.a; y = my-proj.m.t.b; z = my-proj.m.t.c; w = my-proj.m.t.d
bigquery-double-quotes-are-strings:
  with: bigquery
  sql: SELECT "a" AS x, r'''b;''' || c AS y, FROM t FOR SYSTEM_TIME AS OF CURRENT_TIMESTAMP()
  want: x =; y = t.c
bigquery-partition-pseudocolumn:
  with: bigquery bq
  sql: SELECT id FROM orders WHERE _PARTITIONTIME > '2024-01-01'
  want: id = orders.id; rows orders._partitiontime
bigquery-group-by-prefers-the-alias:
  with: bigquery bq
  sql: SELECT tax AS amount FROM orders GROUP BY amount
  want: amount = orders.tax; rows orders.tax
bigquery-with-expression:
  with: bigquery
  sql: SELECT WITH(n AS a + b, n * c) AS x FROM t
  want: x = t.a,b,c
redshift-keywords:
  with: redshift
  sql: SELECT TOP 5 DATEADD(mon, 1, a) AS x, SYSDATE AS y, CONVERT(varchar, b) AS z, APPROXIMATE COUNT(DISTINCT c) AS n FROM t GROUP BY a, b
  want: x = t.a; y =; z = t.b; n = t.c; rows t.a,b
redshift-ignores-the-case-of-quoted-names:
  with: redshift
  sql: SELECT "Total" AS x FROM (SELECT a AS total FROM t)
  want: x = t.a
postgres-keyword-functions:
  with: postgres
  sql: SELECT current_user AS u, session_user AS s, localtimestamp AS l, current_schema AS c, overlay(a PLACING b FROM 2) AS o, d COLLATE "C" AS e, make_interval(days => f) AS i FROM t
  want: u =; s =; l =; c =; o = t.a,b; e = t.d; i = t.f
postgres-operators:
  with: postgres
  sql: SELECT a FROM ONLY t WHERE b ?| array['x'] AND c @> d AND e ~* 'x' AND (f, g) OVERLAPS (h, i) AND j ? 'k' FOR UPDATE OF t SKIP LOCKED
  want: a = t.a; rows t.b,c,d,e,f,g,h,i,j
postgres-rows-from:
  with: postgres
  sql: SELECT r.q FROM t, ROWS FROM (unnest(t.a), unnest(t.b)) AS r (p, q)
  want: q = t.b; rows t.a
duckdb-prefix-alias:
  with: duckdb
  sql: |
    SELECT gross: amount + tax, FROM o: orders
  want: gross = orders.amount,tax
duckdb-query-table:
  with: duckdb
  sql: SELECT id FROM query_table('orders')
  want: id = orders.id
duckdb-range:
  with: duckdb shop
  sql: SELECT id + range AS n FROM orders, range(3)
  want: n = orders.id
spark-hints-and-distribution:
  with: spark
  sql: SELECT /*+ BROADCAST(u), REPARTITION(3) */ t.a FROM t JOIN u ON t.k <=> u.k SORT BY t.b
  want: a = t.a; rows t.k,b u.k
spark-time-window:
  with: spark
  sql: SELECT window.start AS s, SUM(v) AS n FROM t GROUP BY window(ts, '5 minutes')
  want: s = t.ts; n = t.v; rows t.ts
databricks-version:
  with: databricks
  sql: SELECT a FROM c.m.t VERSION AS OF 3 UNION ALL SELECT a FROM table_changes('c.m.u', 2)
  want: a = c.m.t.a c.m.u.a
hive-transform:
  with: hive
  sql: SELECT TRANSFORM (a, b) USING 'python x.py' AS (x, y) FROM t
  want: x = t.a,b; y = t.a,b; gaps opaque_code|unsupported
trino-expressions:
  with: presto
  sql: SELECT TRY(a / b) AS x, element_at(m, 'k') AS y, reduce(l, 0, (s, e) -> s + e, s -> s) AS z FROM "hive"."m"."t" OFFSET 2 FETCH FIRST 3 ROWS ONLY
  want: x = hive.m.t.a,b; y = hive.m.t.m; z = hive.m.t.l
tsql-expressions:
  with: sqlserver
  sql: SELECT TOP (5) PERCENT 'x' = CONVERT(varchar(10), a, 120), DATEPART(wk, b) y, IIF(c > 0, d, 0) z, @@ROWCOUNT n, NEXT VALUE FOR dbo.ids k FROM t WITH (NOLOCK, INDEX(i))
  want: x = t.a; y = t.b; z = t.d ? t.c; n =; k =
tsql-old-hint:
  with: mssql
  sql: SELECT o.a FROM dbo.t o (NOLOCK) JOIN dbo.u (NOLOCK) ON u.k = o.k
  want: a = dbo.t.a; rows dbo.u.k dbo.t.k
tsql-for-xml-concatenation:
  with: tsql
  sql: SELECT STUFF((SELECT ',' + i.sku FROM items i WHERE i.order_id = o.id FOR XML PATH(''), TYPE).value('.', 'nvarchar(max)'), 1, 1, '') AS skus FROM orders o
  want: skus = items.sku ? items.order_id orders.id
tsql-for-json-subquery:
  with: fabric
  sql: SELECT (SELECT i.sku, i.qty FROM items i WHERE i.order_id = o.id FOR JSON PATH) AS doc FROM orders o
  want: doc = items.sku,qty ? items.order_id orders.id
tsql-linked-server:
  with: tsql
  sql: SELECT a FROM [srv].[db].[dbo].[Order Lines]
  want: a = srv.db.dbo.order%20lines.a
oracle-outer-join-and-pseudocolumns:
  with: oracle
  sql: SELECT a.x, ROWNUM AS n, SYSDATE AS d, USER AS u, ids.NEXTVAL AS k FROM a, b WHERE a.k = b.k(+) AND ROWNUM < 5
  want: x = a.x; n = ? a.* b.*; d =; u =; k =; rows a.k b.k
oracle-dual:
  with: oracle
  sql: SELECT (SELECT MAX(a) FROM t) AS m FROM dual
  want: m = t.a
oracle-partition-clause:
  with: oracle
  sql: SELECT UNIQUE a FROM t PARTITION (p1) FETCH FIRST 5 ROWS WITH TIES
  want: a = t.a; rows t.a
oracle-table-of-a-collection:
  with: oracle
  sql: SELECT c.COLUMN_VALUE AS v FROM t, TABLE(t.list) c
  want: v = t.list
mysql-expressions:
  with: mariadb
  sql: |
    SELECT SQL_NO_CACHE "a" AS x, TIMESTAMPDIFF(DAY, b, c) AS y, CONVERT(d USING utf8mb4) AS z, e->>'$.k' AS j # note; it's
    FROM t FORCE INDEX (i) WHERE MATCH (f, g) AGAINST ('w') LIMIT 1, 2
  want: x =; y = t.b,c; z = t.d; j = t.e; rows t.f,g
mysql-versioned-comments:
  with: mysql
  sql: |
    /*!40101 SET NAMES utf8 */;
    /*!50001 CREATE ALGORITHM=UNDEFINED */ /*!50013 DEFINER=`r`@`h` SQL SECURITY DEFINER */ /*!50001 VIEW `v` AS select `t`.`a` AS `a` from `t` */;
  want: into v; a = t.a
clickhouse-with-expression:
  with: clickhouse
  sql: WITH a + b AS s, (SELECT max(v) FROM u) AS top SELECT s / top AS r FROM t
  want: r = t.a,b u.v
clickhouse-names-keep-their-case:
  with: clickhouse
  sql: SELECT V AS x FROM (SELECT a AS v, b AS V FROM t)
  want: x = t.b
clickhouse-in-a-table:
  with: clickhouse
  sql: WITH keep AS (SELECT k FROM u) SELECT a FROM t WHERE b GLOBAL IN keep
  want: a = t.a; rows t.b u.k
clickhouse-tuple-element:
  with: clickhouse
  sql: SELECT p.2 AS y FROM (SELECT (a, b) AS p FROM t)
  want: y = t.b
clickhouse-alias-inside-an-expression:
  with: clickhouse
  sql: SELECT (a + 1 AS n) * 2 AS x, n AS y FROM t
  want: x = t.a; y = t.a
teradata-expressions:
  with: teradata
  sql: SEL a (FORMAT 'YYYY-MM-DD') AS x, b MOD 2 AS y, y + c AS z, DATE AS d FROM t QUALIFY RANK() OVER (ORDER BY e) = 1
  want: x = t.a; y = t.b; z = t.b,c; d =; rows t.e; gaps ambiguous_column
teradata-cast-and-named:
  with: teradata
  sql: SELECT a (DECIMAL(9,2)) AS x, b + 1 (NAMED y) FROM t
  want: x = t.a; y = t.b
sqlite-brackets:
  with: sqlite
  sql: SELECT [a], iif(b, c, 0) AS x FROM t INDEXED BY i WHERE d GLOB 'x*'
  want: a = t.a; x = t.c ? t.b; rows t.d
glue-is-spark:
  with: glue
  sql: SELECT `a b` AS x FROM t
  want: x = t.a%20b
postgresql-spelled-out:
  with: PostgreSQL
  sql: SELECT Größe AS 大小 FROM Maße
  want: 大小 = maße.größe
starrocks:
  with: starrocks
  sql: INSERT OVERWRITE t (x) SELECT a FROM s
  want: into t; x = s.a
doris:
  with: doris
  sql: SELECT e FROM s LATERAL VIEW explode_split(a, ',') x AS e
  want: e = s.a
exasol-local-alias:
  with: exasol
  sql: SELECT a + 1 AS x FROM t WHERE LOCAL.x > 2
  want: x = t.a; rows t.a; gaps ambiguous_column
risingwave:
  with: risingwave
  sql: CREATE MATERIALIZED VIEW v AS SELECT a FROM s
  want: into v; a = s.a
generic:
  with: generic
  sql: INSERT INTO t (x) SELECT CAST(a AS INT) FROM s WHERE b BETWEEN c AND d
  want: into t; x = s.a; rows s.b,c,d
