-- Small changes that alter the result, written «old|new». One on each line.
SELECT «r1|r2».a AS k FROM t1 r1 JOIN t1 r2 ON r1.b = r2.c
SELECT r1.a AS k FROM t1 r1 JOIN t1 r2 ON «r1.b = r2.c|r2.b = r1.c»
SELECT (SELECT max(r2.c) FROM t1 r2 WHERE r2.a < «r1|r2».b) AS k FROM t1 r1
SELECT (SELECT «r1|r2».a FROM t1 r2 ORDER BY r2.id, 1 LIMIT 1) AS k FROM t1 r1
WITH w AS (SELECT a, b FROM t1) SELECT «r1|r2».a AS k FROM w r1 LEFT JOIN w r2 ON r1.a = r2.b + 1
SELECT «r1|r2».a AS k FROM (SELECT a FROM t1 WHERE b > 1) r1, (SELECT a FROM t1 WHERE c > 2) r2
SELECT a AS k FROM t1 WHERE b > «1|2» UNION ALL SELECT b FROM t1
SELECT «a AS k FROM t1 WHERE c > 2 UNION ALL SELECT b|b AS k FROM t1 WHERE c > 2 UNION ALL SELECT a» FROM t1
SELECT «id|t1.id» AS k FROM t1 FULL JOIN (SELECT id + 9 AS id FROM t2) USING (id)
SELECT «id|t1.id» AS k FROM t1 RIGHT JOIN (SELECT id + 9 AS id FROM t2) USING (id)
SELECT list_reduce(l || [1, 5], lambda p, q: «p - q|q - p») AS k FROM t3
SELECT list_transform(l, lambda p, i: «p|i») AS k FROM t3
SELECT list_transform(l, lambda p: list_transform(l, lambda q: «p|q»)) AS k FROM t3
SELECT sum(a) OVER (ORDER BY b «RANGE|GROUPS» BETWEEN 1 PRECEDING AND CURRENT ROW) AS k FROM (SELECT a, b * 2 b FROM t1)
SELECT sum(a) OVER (ORDER BY b RANGE BETWEEN 1 PRECEDING AND CURRENT ROW «|EXCLUDE CURRENT ROW») AS k FROM t1
SELECT sum(a) OVER v AS k FROM t1 WINDOW v AS (ORDER BY b «|DESC»)
SELECT sum(a) OVER v AS k FROM t1 WINDOW u AS (PARTITION BY «b|c»), v AS (u)
SELECT «'a'|'A'» AS k FROM t1
SELECT «'1'|1» AS k FROM t1
SELECT CAST(a / 3 AS DECIMAL(9, «1|2»)) AS k FROM t1
SELECT a «/|//» 3 AS k FROM t1
SELECT «(a - b) - c|a - (b - c)» AS k FROM t1
SELECT date_trunc('«year|month»', DATE '2020-05-05' + a::INT) AS k FROM t1
SELECT DATE '2020-05-05' + INTERVAL (a) «DAY|MONTH» AS k FROM t1
SELECT a::TEXT «LIKE|NOT LIKE» '1%' AS k FROM t1
SELECT a «IS NULL|IS NOT NULL» AS k FROM t1
SELECT «EXISTS|NOT EXISTS» (FROM t2 WHERE d = a) AS k FROM t1
SELECT a IN (SELECT d FROM t2 LIMIT «0|5») AS k FROM t1
SELECT {'«f|g»': a} AS k FROM t1
SELECT to_json(r) AS k FROM (SELECT a AS «p|q» FROM t1) r
SELECT «u|n» AS k FROM t3, UNNEST(l) WITH ORDINALITY r(u, n)
SELECT «p|q» AS k FROM (VALUES (1, 2)) r(p, q)
SELECT p AS k FROM (VALUES (1), («2|3»)) r(p)
SELECT p AS k FROM «range|generate_series»(3) r(p)
SELECT a FROM t1 ORDER BY a LIMIT 40«|%»
SELECT a FROM t1 ORDER BY a NULLS «FIRST|LAST» LIMIT 1
SELECT a FROM t1 ORDER BY ALL «|DESC» LIMIT 1
SELECT a FROM t1 GROUP BY «ROLLUP (a, b)|ROLLUP (b, a)»
SELECT a FROM t1 GROUP BY GROUPING SETS («(a), (b)|(a, b)»)
SELECT t1.a FROM t1 «POSITIONAL|CROSS» JOIN t2
SELECT a FROM t1 «SEMI|ANTI» JOIN t2 ON a = d
SELECT a FROM t1 «|, t2»
SELECT a FROM t1 «|, t2 r1», t2 r2
SELECT count(*) AS k FROM «t1|t1, t2»
SELECT n FROM t1 UNPIVOT (v FOR n IN (a AS «p|q», b))
SELECT n FROM (SELECT a AS «p|q», b FROM t1) UNPIVOT (v FOR n IN (COLUMNS(*)))
SELECT k FROM t1 PIVOT (sum(a) FOR b IN («1|2» AS k))
SELECT (SELECT sum(«t1.a|r.a») FROM t1 r LIMIT 1) + 0 * count(*) AS k FROM t1 WHERE b > 2
SELECT sum(a) OVER () AS k FROM t1 «WHERE|QUALIFY» b > 2
SELECT k FROM («SELECT sum(a) OVER () AS k, b FROM t1) WHERE b > 2|SELECT sum(a) OVER () AS k, b FROM t1 WHERE b > 2)»
SELECT «coalesce(r.d, 0) AS k FROM t1 LEFT JOIN (SELECT d, b|r.d AS k FROM t1 LEFT JOIN (SELECT coalesce(d, 0) AS d, b» FROM t2) r ON r.b = t1.a + 3
SELECT «1 AS k FROM t1 LEFT JOIN (SELECT b|r.k FROM t1 LEFT JOIN (SELECT 1 AS k, b» FROM t2) r ON r.b = t1.a + 3
INSERT INTO dest («x|y») SELECT a FROM t1; INSERT INTO dest SELECT a, b, c FROM t1
INSERT INTO dest (x) SELECT a FROM t1«|; INSERT INTO dest (x) SELECT a FROM t1»
«UPDATE dest SET x = 1; UPDATE dest SET x = 2|UPDATE dest SET x = 2; UPDATE dest SET x = 1»
«UPDATE dest SET x = 9; UPDATE dest SET y = x|UPDATE dest SET y = x; UPDATE dest SET x = 9»
«|DELETE FROM dest; »INSERT INTO dest (x) SELECT a FROM t1
«|TRUNCATE dest; »INSERT INTO dest (x) SELECT a FROM t1
«DELETE FROM dest WHERE x > 0; INSERT INTO dest (x) SELECT a FROM t1|INSERT INTO dest (x) SELECT a FROM t1; DELETE FROM dest WHERE x > 0»
UPDATE dest SET «x = 8 WHERE a > 2; UPDATE dest SET y = 9|y = 9 WHERE a > 2; UPDATE dest SET x = 8»
MERGE INTO dest USING (SELECT 1 AS p) ON true WHEN MATCHED AND a > 2 THEN UPDATE SET «x = 8 WHEN MATCHED THEN UPDATE SET y = 9|y = 9 WHEN MATCHED THEN UPDATE SET x = 8»
CREATE TEMP TABLE w (p INT, q INT DEFAULT «1|2»); INSERT INTO w (p) SELECT a FROM t1; INSERT INTO dest (x) SELECT q FROM w
