# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
snowflake-procedure:
  with: snowflake
  sql: |
    CREATE OR REPLACE PROCEDURE m.load(day DATE) RETURNS VARCHAR NOT NULL LANGUAGE SQL COMMENT = 'as is' EXECUTE AS CALLER AS $$
    DECLARE top NUMBER DEFAULT 0; oops EXCEPTION (-20001, 'bad');
    BEGIN
      SELECT MAX(a) INTO :top FROM ctl;
      IF (top > 0) THEN INSERT INTO t (x, y) SELECT b, :top FROM s WHERE d = :day;
      ELSEIF (top < 0) THEN RAISE oops; END IF;
      RETURN 'rows ' || SQLROWCOUNT;
    EXCEPTION WHEN STATEMENT_ERROR THEN INSERT INTO errors (m) VALUES (:SQLERRM); WHEN OTHER THEN RAISE;
    END; $$
  want: into t by m.load; x = s.b; y = ctl.a; rows s.d ctl.a; into errors by m.load; m =
snowflake-bare-name-in-sql-is-a-column:
  with: snowflake
  sql: CREATE PROCEDURE p(day DATE) RETURNS INT AS BEGIN INSERT INTO t (x) SELECT day FROM s WHERE k = :day; END;
  want: into t by p; x = s.day; rows s.k
snowflake-body-in-quotes:
  with: snowflake
  sql: CREATE PROCEDURE "P"() RETURNS VARCHAR(16777216) LANGUAGE SQL EXECUTE AS OWNER AS 'BEGIN INSERT INTO t (x) SELECT a FROM s WHERE k = ''v''; RETURN ''ok''; END';
  want: into t by p; x = s.a; rows s.k
snowflake-cursor-loop:
  with: snowflake
  sql: |
    DECLARE c CURSOR FOR SELECT a FROM s WHERE ok;
    BEGIN FOR r IN c DO LET v := r.a * 2; INSERT INTO t (x) VALUES (:v); END FOR; END;
  want: into t; x = s.a; rows s.ok
snowflake-resultset:
  with: snowflake
  sql: |
    EXECUTE IMMEDIATE $$ BEGIN
      LET rs RESULTSET := (SELECT a, b FROM s); LET c CURSOR FOR rs; LET p INT := 0; LET q INT := 0;
      OPEN c; FETCH c INTO p, q; CLOSE c; INSERT INTO t (x) VALUES (:q);
    END; $$
  want: into t; x = s.b
snowflake-loops:
  with: snowflake
  sql: |
    BEGIN
      LET i := 0;
      WHILE (i < 3) DO INSERT INTO a (x) SELECT p FROM s; i := i + 1; END WHILE;
      REPEAT INSERT INTO b (x) SELECT q FROM s; UNTIL (i > 3) END REPEAT;
      FOR n IN REVERSE 1 TO 3 LOOP INSERT INTO c (x) VALUES (:n); END LOOP;
      LOOP INSERT INTO d (x) SELECT r FROM s; BREAK; END LOOP;
    END;
  want: into a; x = s.p; into b; x = s.q; into c; x =; into d; x = s.r
snowflake-transaction-in-a-block:
  with: snowflake
  sql: BEGIN BEGIN TRANSACTION; INSERT INTO t (x) SELECT a FROM s; COMMIT; END; BEGIN; INSERT INTO u (x) SELECT b FROM s; COMMIT;
  want: into t; x = s.a; into u; x = s.b
snowflake-dynamic-resultset:
  with: snowflake
  sql: DECLARE q VARCHAR DEFAULT 'INSERT INTO t (x) '; rs RESULTSET; BEGIN q := q || 'SELECT a FROM s WHERE k = ?'; rs := (EXECUTE IMMEDIATE :q USING (q)); END;
  want: into t; x = s.a; rows s.k
snowflake-table-named-by-an-argument:
  with: snowflake
  sql: |
    CREATE PROCEDURE p(src STRING) RETURNS INT LANGUAGE SQL AS $$ BEGIN INSERT INTO t (x) SELECT a FROM IDENTIFIER(:src); END $$;
    CREATE PROCEDURE run() RETURNS INT LANGUAGE SQL AS $$ BEGIN CALL p('raw.s'); END $$;
  want: into t by p; x =; into t by run; x = raw.s.a; gaps dynamic_sql
snowflake-async:
  with: snowflake
  sql: BEGIN ASYNC (INSERT INTO t (x) SELECT a FROM s); AWAIT ALL; END;
  want: into t; x = s.a
snowflake-javascript:
  with: snowflake
  sql: CREATE PROCEDURE p() RETURNS STRING LANGUAGE JAVASCRIPT AS $$ var q = build(); // it's built
    $$; CREATE VIEW v AS SELECT a FROM s
  want: into v; a = s.a; gaps opaque_code
snowflake-table-function:
  with: snowflake
  sql: |
    CREATE FUNCTION lines(k INT) RETURNS TABLE (worth INT) AS $$ SELECT qty * price FROM items WHERE order_id = k $$;
    CREATE VIEW v AS SELECT l.worth FROM orders o, TABLE(lines(o.id)) l
  want: into v; worth = items.qty,price; rows items.order_id orders.id
snowflake-expression-function:
  with: snowflake
  sql: CREATE FUNCTION safe(n FLOAT, d FLOAT) RETURNS FLOAT AS 'IFF(d = 0, NULL, n)'; CREATE VIEW v AS SELECT safe(a, b) AS x FROM s
  want: into v; x = s.a ? s.b
bigquery-procedure:
  with: bigquery
  sql: |
    CREATE OR REPLACE PROCEDURE `p.m.load`(IN since DATE, OUT n INT64) OPTIONS (strict_mode = FALSE) BEGIN
      DECLARE lo, hi INT64 DEFAULT 0;
      SET (lo, hi) = (SELECT AS STRUCT MIN(a), MAX(b) FROM m.ctl);
      IF hi > 0 THEN INSERT m.t (x, y) SELECT IF(c, e, 0), lo FROM m.s WHERE d > since; END IF;
      SET n = @@row_count;
    END;
  want: into m.t by p.m.load; x = m.s.e ? m.s.c; y = m.ctl.a; rows m.s.d m.ctl.b
bigquery-exception:
  with: bigquery
  sql: |
    BEGIN BEGIN TRANSACTION; INSERT m.t (x) SELECT a FROM m.s; COMMIT TRANSACTION;
    EXCEPTION WHEN ERROR THEN ROLLBACK TRANSACTION; INSERT m.errors (m) VALUES (@@error.message); RAISE USING MESSAGE = 'bad'; END;
  want: into m.t; x = m.s.a; into m.errors; m =
bigquery-for:
  with: bigquery
  sql: FOR r IN (SELECT a, b FROM m.s WHERE ok) DO UPDATE m.t SET x = r.b WHERE k = r.a; END FOR;
  want: into m.t; x = m.s.b; rows m.s.ok,a m.t.k
bigquery-labelled-loops:
  with: bigquery
  sql: |
    DECLARE i INT64 DEFAULT 0;
    again: LOOP SET i = i + 1; IF i > 3 THEN LEAVE again; END IF;
      WHILE i < (SELECT MAX(n) FROM m.ctl) DO INSERT m.t (x) SELECT a FROM m.s; END WHILE;
    END LOOP again;
    ASSERT i > 0 AS 'ran';
  want: into m.t; x = m.s.a; rows m.ctl.n
bigquery-case-statement:
  with: bigquery
  sql: CASE WHEN EXISTS (SELECT 1 FROM m.ctl WHERE ok) THEN INSERT m.a (x) SELECT p FROM m.s; ELSE INSERT m.b (x) SELECT q FROM m.s; END CASE;
  want: into m.a; x = m.s.p; rows m.ctl.ok; into m.b; x = m.s.q; rows m.ctl.ok
bigquery-execute-format:
  with: bigquery
  sql: |
    DECLARE ds STRING DEFAULT 'm'; DECLARE top INT64;
    EXECUTE IMMEDIATE CONCAT('SELECT MAX(a) FROM ', ds, '.s') INTO top;
    EXECUTE IMMEDIATE FORMAT("""INSERT `%s.t` (x, y)
      VALUES (@v, %d)""", ds, 5) USING top AS v;
  want: into m.t; x = m.s.a; y =
bigquery-out-argument:
  with: bigquery
  sql: CREATE PROCEDURE m.top(OUT v INT64) BEGIN SET v = (SELECT MAX(a) FROM m.s); END; BEGIN DECLARE r INT64; CALL m.top(r); INSERT m.t (x) VALUES (r); END;
  want: into m.t; x = m.s.a
bigquery-temp-function:
  with: bigquery
  sql: CREATE TEMP FUNCTION first_of(p ANY TYPE, q ANY TYPE) AS (p + 1); SELECT first_of(a, b) AS x FROM m.s
  want: x = m.s.a
bigquery-javascript-function:
  with: bigquery
  sql: CREATE TEMP FUNCTION f(p STRING) RETURNS STRING LANGUAGE js AS r"""return p.trim();"""; SELECT f(a) AS x FROM m.s
  want: x = m.s.a
bigquery-table-function:
  with: bigquery
  sql: CREATE TABLE FUNCTION m.since(d DATE) AS SELECT a FROM m.s WHERE day > d; CREATE VIEW m.v AS SELECT * FROM m.since('2024-01-01')
  want: into m.v; a = m.s.a; rows m.s.day
bigquery-default-dataset:
  with: bigquery
  sql: SET @@dataset_id = 'm'; SELECT a FROM s
  want: a = m.s.a
duckdb-macros:
  with: duckdb
  sql: CREATE MACRO net(a, b := 0) AS a - b; CREATE MACRO big(n) AS TABLE SELECT amount, tax FROM orders WHERE id > n; SELECT net(amount, b := tax) AS x FROM big(5)
  want: x = orders.amount,tax; rows orders.id
databricks-function:
  with: databricks
  sql: CREATE FUNCTION m.pick(c INT, v INT) RETURNS INT RETURN CASE WHEN c > 0 THEN v END; SELECT m.pick(a, b) AS x FROM s
  want: x = s.b ? s.a
databricks-compound-statement:
  with: databricks
  sql: BEGIN DECLARE n INT DEFAULT 0; WHILE n < 3 DO INSERT INTO t (x) SELECT a + n FROM s; SET n = n + 1; END WHILE; END
  want: into t; x = s.a
