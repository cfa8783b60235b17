-- Constructs that the generator does not write. One query or script on each line.
SELECT (b).abs() AS k FROM t1
SELECT b.abs() AS k, t1.a.abs() AS j FROM t1
SELECT * RENAME (c AS k) FROM t1
SELECT t1.a, t2.d FROM t1 JOIN (t2 JOIN t3 USING (id)) ON t1.b = t3.e
SELECT * FROM t1 JOIN (t2 JOIN t3 USING (id)) USING (id, a, b)
SELECT r.e FROM (t2 JOIN t3 USING (id)) AS r
SELECT t1.a, t2.d FROM t1 POSITIONAL JOIN t2
SELECT id, b FROM t1 FULL JOIN t2 USING (id, b)
SELECT t1.a FROM t1 ASOF JOIN t2 USING (id)
SELECT r AS k FROM t1 r
SELECT (r).a AS k, r['b'] AS j FROM t1 r
SELECT hash(r) AS k FROM (SELECT a, b FROM t1) r
SELECT count(r.*) AS k FROM t1 r
SELECT count(DISTINCT r) AS k FROM t1 r
SELECT #2 AS k, #3 + 1 AS j FROM t1
SELECT k: a + 1, j: k * b FROM t1
SELECT greatest(*COLUMNS('a|b')) AS k FROM t1
SELECT [*COLUMNS(* EXCLUDE (id))] AS k FROM t1
SELECT id FROM t1 WHERE COLUMNS('a|b') > 1
SELECT min(COLUMNS(*)) FROM t1
SELECT COLUMNS('(a|b)') AS "\1_x" FROM t1
SELECT COLUMNS(* EXCLUDE (a) REPLACE (a + b AS b)) FROM t1
SELECT * LIKE '%d' FROM t2
SELECT * SIMILAR TO 'a|b' FROM t1
SELECT * EXCLUDE (t1.id, t2.b) FROM t1, t2
SELECT s.* EXCLUDE (f) FROM t2
SELECT a + 1 AS b, b + 1 AS k FROM t1
SELECT a + 1 AS k FROM t1 WHERE k > 2
SELECT a AS b FROM t1 ORDER BY b + 0, 1 LIMIT 2
SELECT a AS b FROM t1 ORDER BY (b) LIMIT 2
SELECT sum(a) AS b FROM t1 GROUP BY b
SELECT sum(a) AS b FROM t1 GROUP BY c HAVING b > 3
SELECT sum(a) AS b FROM t1 GROUP BY b HAVING b > 2
SELECT a AS b FROM t1 QUALIFY rank() OVER (ORDER BY b) < 3
SELECT rank() OVER (ORDER BY a) AS b FROM t1 QUALIFY b < 3
SELECT a AS k, (SELECT max(d) FROM t2 WHERE d < k) AS j FROM t1
SELECT a AS k, sum(b) OVER (PARTITION BY k) AS j FROM t1
SELECT sum(a) OVER w2 AS k FROM t1 WINDOW w1 AS (PARTITION BY b), w2 AS (w1 ORDER BY c)
SELECT lag(a, b, c) OVER (ORDER BY id, a, b, c) AS k FROM t1
SELECT sum(a) OVER (ORDER BY id RANGE BETWEEN coalesce(b,0) PRECEDING AND CURRENT ROW) AS k FROM t1
SELECT arg_max(a, b * 10 + c) AS k FROM t1
SELECT mode() WITHIN GROUP (ORDER BY a) AS k FROM t1
SELECT (SELECT sum(t1.a)) AS k FROM t1
SELECT EXISTS (SELECT DISTINCT d FROM t2 OFFSET 3) AS k FROM t1
SELECT EXISTS (SELECT d FROM t2 INTERSECT SELECT a) AS k FROM t1
SELECT ARRAY(SELECT d FROM t2 WHERE b = t1.a ORDER BY id, d) AS k FROM t1
SELECT (a, b) IN (SELECT b, d FROM t2) AS k FROM t1
SELECT a FROM t1 ORDER BY 1 LIMIT (SELECT count(d) FROM t2) - 2
SELECT count(*) AS k FROM (SELECT unnest(l) FROM t3)
SELECT e FROM (SELECT e, unnest(range(a)) FROM t3)
SELECT e, generate_subscripts(l, 1) AS k FROM t3
SELECT e, u, n FROM t3, UNNEST(l) WITH ORDINALITY AS r(u, n)
SELECT e, unnest FROM t3, UNNEST(l)
SELECT u.f FROM t1, UNNEST([{'f': a, 'g': b}]) AS r(u)
SELECT unnest([{'f': a, 'g': b}], recursive := true) FROM t1
SELECT s.g AS k FROM (SELECT {'f': a, 'g': b} AS s FROM t1 UNION ALL SELECT {'g': e, 'f': id} FROM t3)
SELECT s.f AS k FROM (SELECT (a, b)::STRUCT(f INT, g INT) AS s FROM t1)
SELECT s.f AS k FROM (SELECT s FROM t2 UNION ALL SELECT row(a, b) FROM t1)
SELECT struct_update(s, f := d).f AS k, struct_update(s, f := d).g AS j FROM t2
SELECT coalesce(s, {'f': b, 'g': d}).f AS k FROM t2
SELECT nullif({'f': 1, 'g': a}, {'f': 1, 'g': b}).f AS k FROM t1
SELECT max(s).g AS k FROM t2
SELECT greatest(s, {'f': b, 'g': d}).g AS k FROM t2
SELECT list_sort([s, {'f': b, 'g': d}])[1].g AS k FROM t2
SELECT x.g AS k FROM (SELECT DISTINCT s AS x FROM t2)
SELECT list_transform(l, lambda x: 1) AS k FROM t3
SELECT list_transform(l, lambda x, i: i) AS k FROM t3
SELECT list_transform([s], lambda x: x.f)[1] AS k FROM t2
SELECT list_filter([s], lambda x: x.f > 2)[1].g AS k FROM t2
SELECT (CASE WHEN a > 2 THEN {'f': 1} END).f AS k FROM t1
SELECT l[a:e] AS k FROM t3
SELECT to_json(s)->>'f' AS k FROM t2
SELECT a, b FROM t1 UNION ALL BY NAME SELECT d AS a FROM t2 UNION ALL SELECT e, id FROM t3
SELECT * FROM (SELECT a, a FROM t1)
SELECT a_1 FROM (SELECT * FROM t1, t3)
SELECT * FROM t1 PIVOT (sum(a) AS s, max(id) AS m FOR b IN (1, 2) c IN (1, 2))
SELECT * FROM t1 PIVOT (count(*) FOR b IN (1, 2) GROUP BY c)
PIVOT t1 ON b IN (1, 2)
UNPIVOT t1 ON COLUMNS(* EXCLUDE (id))
UNPIVOT t1 ON (a, b) AS p, (c, id) AS q INTO NAME n VALUES v, w
SELECT n FROM t1 UNPIVOT (v FOR n IN (a, b))
WITH t1 AS (SELECT b AS a FROM t1) SELECT a FROM t1
WITH RECURSIVE w(n, v) USING KEY (n) AS (SELECT 0, max(a) FROM t1 UNION ALL SELECT n + 1, v + 1 FROM w WHERE n < 2) SELECT * FROM w
FROM t1
VALUES ((SELECT max(a) FROM t1), 2)
SELECT a FROM t1 GROUP BY ALL
SELECT a FROM t1 ORDER BY COLUMNS('b|c|a') LIMIT 2
INSERT INTO dest (x, y) SELECT a, b FROM t1; UPDATE dest SET (x, y) = (y, x)
CREATE TEMP TABLE w AS FROM t1; UPDATE w SET a = b, b = a; INSERT INTO dest SELECT a, b, 1 FROM w
CREATE TEMP TABLE w AS FROM t1; CREATE TEMP VIEW v AS SELECT a FROM w; UPDATE w SET a = c; INSERT INTO dest (x) FROM v
CREATE TEMP TABLE w AS FROM t1; ALTER TABLE w RENAME a TO z; ALTER TABLE w DROP id; INSERT INTO dest FROM w
CREATE TEMP TABLE w AS FROM t1; ALTER TABLE w ALTER a TYPE INT USING b + 1; INSERT INTO dest (x) SELECT a FROM w
CREATE TEMP TABLE w (p INT, q AS (p * 2)); INSERT INTO w SELECT a FROM t1; INSERT INTO dest (x) SELECT q FROM w
CREATE TEMP TABLE w (p INT PRIMARY KEY, q INT); INSERT INTO w VALUES (1, 0), (2, 0); INSERT INTO w SELECT a, max(b) FROM t1 WHERE a > 0 GROUP BY a ON CONFLICT DO UPDATE SET q = excluded.q + q; INSERT INTO dest (x) SELECT q FROM w
CREATE TEMP TABLE w (p INT PRIMARY KEY, q INT); INSERT INTO w VALUES (1, 0), (2, 0); INSERT OR IGNORE INTO w SELECT coalesce(a,0), 1 FROM t1; INSERT INTO dest (x) SELECT q FROM w
SET VARIABLE v = (SELECT max(a) + min(b) FROM t1); INSERT INTO dest (x) SELECT getvariable('v')
CREATE TEMP MACRO m(p, q := 1) AS p + q; INSERT INTO dest (x) SELECT m(a, q := b) FROM t1
CREATE TEMP MACRO m(p) AS TABLE SELECT d + p AS z FROM t2; INSERT INTO dest (x) SELECT z FROM t1, m(a)
MERGE INTO dest USING (SELECT max(a) AS x, max(b) AS y, sum(c) AS a FROM t1) r USING (x) WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT
MERGE INTO dest USING (SELECT max(a) AS y, sum(b) AS x FROM t1) r ON false WHEN NOT MATCHED THEN INSERT BY NAME
