# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
postgres-dump-of-a-function:
  with: postgres
  sql: |
    SELECT pg_catalog.set_config('search_path', '', false);
    CREATE FUNCTION public.f(integer, VARIADIC rest text[], OUT total double precision) RETURNS double precision LANGUAGE plpgsql COST 10 AS $_$
    #variable_conflict use_column
    <<main>> DECLARE k ALIAS FOR $1; stamp CONSTANT timestamp with time zone NOT NULL DEFAULT now();
    BEGIN total = 0; INSERT INTO public.t (x, y) SELECT a, stamp FROM public.s WHERE id = k; END main $_$;
    ALTER FUNCTION public.f(integer, text[]) OWNER TO etl;
  want: _col0 =; into public.t by public.f; x = public.s.a; y =; rows public.s.id
postgres-parameter-named-as-a-column:
  with: postgres
  sql: CREATE PROCEDURE p(id int, name text) LANGUAGE plpgsql AS $$ BEGIN UPDATE t SET name = p.name WHERE t.id = p.id; END $$
  want: into t; name =; rows t.id
postgres-case-inside-an-if-condition:
  with: postgres
  sql: DO $$ BEGIN IF (CASE WHEN (SELECT max(a) FROM ctl) > 1 THEN true ELSE false END) THEN DELETE FROM t WHERE b; END IF; END $$
  want: into t; rows ctl.a t.b
postgres-perform-then-found:
  with: postgres
  sql: DO $$ BEGIN PERFORM 1 FROM ctl WHERE ok; IF FOUND THEN INSERT INTO t (x) SELECT a FROM s; END IF; END $$
  want: into t; x = s.a; rows ctl.ok
postgres-writing-cte-into-a-variable:
  with: postgres
  sql: DO $$ DECLARE n int; BEGIN WITH i AS (INSERT INTO t (x) SELECT a FROM s RETURNING x) SELECT count(*) INTO n FROM i; RAISE NOTICE '%', n; END $$
  want: into t; x = s.a
postgres-loop-over-a-delete:
  with: postgres
  sql: DO $$ DECLARE r record; BEGIN FOR r IN DELETE FROM q RETURNING body LOOP INSERT INTO t (x) VALUES (r.body); END LOOP; END $$
  want: into t; x = q.body
postgres-loop-over-dynamic-text:
  with: postgres
  sql: DO $$ DECLARE r record; BEGIN FOR r IN EXECUTE format('SELECT %1$I AS v FROM %2$s', 'a', 's') LOOP INSERT INTO t (x) VALUES (r.v); END LOOP; END $$
  want: into t; x = s.a
postgres-function-called-by-select:
  with: postgres
  sql: |
    CREATE FUNCTION fill(v int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t (x) VALUES (v); RETURN 1; END $$;
    SELECT fill(a) AS done FROM s
  want: done =; rows s.*; into t; x = s.a
postgres-overloads:
  with: postgres
  sql: |
    CREATE PROCEDURE p(a int) LANGUAGE sql AS $$ INSERT INTO t (x) SELECT v FROM s $$;
    CREATE PROCEDURE p(a int, b int) LANGUAGE sql AS $$ INSERT INTO u (x) SELECT w FROM s $$;
    CREATE PROCEDURE run() LANGUAGE sql AS $$ CALL p(1) $$;
  want: into t by p; x = s.v; into u by p; x = s.w; into t by run; x = s.v
postgres-trigger-copies-the-row:
  with: postgres shop
  sql: |
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO report SELECT OLD.*, 1; RETURN OLD; END $$;
    CREATE TRIGGER trg AFTER DELETE ON audit FOR EACH ROW EXECUTE FUNCTION f();
  want: into report; cust_id = audit.ref; label = audit.note; total =
postgres-one-trigger-function-on-two-tables:
  with: postgres
  sql: |
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (k, src) VALUES (NEW.id, TG_TABLE_NAME); RETURN NEW; END $$;
    CREATE TRIGGER ta AFTER INSERT ON a FOR EACH ROW EXECUTE FUNCTION f();
    CREATE TRIGGER tb AFTER INSERT ON b FOR EACH ROW EXECUTE FUNCTION f();
  want: into log; k = a.id b.id; src =
postgres-trigger-function-on-no-table:
  with: postgres
  sql: CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (k) VALUES (NEW.id); RETURN NEW; END $$
  want: into log; k =; gaps unknown_schema|opaque_code|unsupported
postgres-text-grows-in-a-loop:
  with: postgres
  sql: DO $$ DECLARE q text := 'INSERT INTO t (x) VALUES (1)'; BEGIN LOOP q := q || ', (2)'; EXECUTE q; END LOOP; END $$
  want: into t; x =; gaps dynamic_sql
postgres-handler-sees-the-earlier-value:
  with: postgres
  sql: DO $$ DECLARE v int; BEGIN v := (SELECT max(a) FROM s); v := (SELECT max(b) FROM s); EXCEPTION WHEN OTHERS THEN INSERT INTO t (x) VALUES (v); END $$
  want: into t; x = s.a,b
tsql-as-scripted-by-its-tools:
  with: tsql
  sql: |
    /****** Object:  StoredProcedure [dbo].[p] ******/
    SET QUOTED_IDENTIFIER ON
    GO
    IF NOT EXISTS (SELECT * FROM sys.objects WHERE object_id = OBJECT_ID(N'[dbo].[p]'))
    BEGIN
    EXEC dbo.sp_executesql @statement = N'CREATE PROCEDURE [dbo].[p] AS'
    END
    GO
    ALTER PROCEDURE [dbo].[p] (@a [decimal](9, 2), @rows dbo.RowList READONLY) AS
    INSERT INTO [dbo].[t] ([End], [Select]) SELECT [Begin], @a FROM [dbo].[s]
    GO
    GRANT EXECUTE ON [dbo].[p] TO etl
  want: into dbo.t by dbo.p; end = dbo.s.begin; select =
tsql-cte-after-a-block-start:
  with: tsql
  sql: |
    CREATE PROC p AS
    WITH a AS (SELECT v FROM s), b AS (SELECT v FROM a)
    INSERT INTO t (x)
    SELECT v FROM b
    ORDER BY v OFFSET 0 ROWS FETCH NEXT 5 ROWS ONLY
    SELECT w INTO u FROM s WITH (NOLOCK)
  want: into t; x = s.v; rows s.v; into u; w = s.w
tsql-update-then-set:
  with: tsql
  sql: DECLARE @n int UPDATE t SET x = y SET @n = 1 UPDATE u SET z = @n SET NOCOUNT OFF
  want: into t; x = t.y; into u; z =
tsql-case-else-inside-if-else:
  with: tsql
  sql: IF 1 = 1 UPDATE t SET x = CASE WHEN a = 1 THEN b ELSE c END ELSE UPDATE t SET y = d
  want: into t; x = t.b,c ? t.a; y = t.d
tsql-semicolon-before-else:
  with: tsql
  sql: IF (SELECT MAX(a) FROM ctl) > 0 BEGIN INSERT t (x) SELECT b FROM s; END; ELSE BEGIN INSERT u (x) SELECT c FROM s; END;
  want: into t; x = s.b; rows ctl.a; into u; x = s.c; rows ctl.a
tsql-early-return:
  with: tsql
  sql: CREATE PROC p AS IF EXISTS (SELECT 1 FROM ctl WHERE halted = 1) RETURN INSERT t (x) SELECT a FROM s
  want: into t; x = s.a; rows ctl.halted
tsql-update-assigns-a-variable:
  with: tsql
  sql: DECLARE @v int UPDATE t SET @v = a, x = b INSERT u (y) VALUES (@v)
  want: into t; x = t.b; into u; y = t.a
tsql-cursor-variable:
  with: tsql
  sql: DECLARE @c CURSOR, @v int SET @c = CURSOR FOR SELECT a FROM s FOR READ ONLY OPEN @c FETCH @c INTO @v INSERT t (x) VALUES (@v)
  want: into t; x = s.a
tsql-variables-end-at-go:
  with: tsql
  sql: "DECLARE @v int = (SELECT MAX(a) FROM s)\nGO\nDECLARE @v int\nINSERT t (x) VALUES (@v)"
  want: into t; x =
tsql-dynamic-output:
  with: tsql
  sql: DECLARE @v int EXEC sp_executesql N'SELECT @o = MAX(a) FROM s', N'@o int OUTPUT', @o = @v OUTPUT INSERT t (x) VALUES (@v)
  want: into t; x = s.a
tsql-insert-exec-of-text:
  with: tsql
  sql: INSERT t (x) EXEC ('SELECT a ' + 'FROM s')
  want: into t; x = s.a
tsql-dynamic-table-from-a-parameter:
  with: tsql
  sql: CREATE PROC p @t sysname AS DECLARE @q nvarchar(max) = CONCAT('INSERT t (x, y) SELECT s.a, d.b FROM s JOIN ', QUOTENAME(@t), ' d ON d.k = s.k') EXEC (@q)
  want: into t; x = s.a; y =; rows s.k; gaps dynamic_sql
tsql-table-parameter:
  with: tsql
  sql: |
    CREATE PROC put @rows dbo.List READONLY AS INSERT t (x) SELECT v FROM @rows
    GO
    CREATE PROC run AS DECLARE @l dbo.List INSERT @l (v) SELECT a FROM s EXEC put @l
  want: into t by put; x =; into t by run; x = s.a; gaps unknown_schema
tsql-two-procedures-with-one-temp-name:
  with: tsql
  sql: |
    CREATE PROC p AS SELECT a AS v INTO #w FROM s INSERT t (x) SELECT v FROM #w
    GO
    CREATE PROC q AS SELECT b AS v INTO #w FROM s INSERT t (x) SELECT v FROM #w
  want: into t by p; x = s.a; into t by q; x = s.b
tsql-temp-table-filled-later-in-a-loop:
  with: tsql
  sql: |
    CREATE TABLE #w (v int) WHILE 1 = 1 BEGIN INSERT t (x) SELECT v FROM #w INSERT #w SELECT a FROM s END
  want: into t; x = s.a
snowflake-call-into:
  with: snowflake
  sql: |
    CREATE PROCEDURE top() RETURNS INT AS $$ BEGIN RETURN (SELECT MAX(a) FROM s); END $$;
    DECLARE v INT; BEGIN CALL top() INTO :v; INSERT INTO t (x) VALUES (:v); END;
  want: into t; x = s.a
snowflake-anonymous-procedure:
  with: snowflake
  sql: WITH p AS PROCEDURE () RETURNS INT LANGUAGE SQL AS $$ BEGIN INSERT INTO t (x) SELECT a FROM s; END $$ CALL p()
  want: into t; x = s.a
snowflake-task-with-a-block:
  with: snowflake
  sql: CREATE TASK k AFTER root AS BEGIN INSERT INTO t (x) SELECT a FROM s; DELETE FROM s WHERE b; END; ALTER TASK k RESUME;
  want: into t; x = s.a; into s; rows s.b
snowflake-variable-beside-a-json-path:
  with: snowflake
  sql: DECLARE k INT := (SELECT MAX(n) FROM ctl); BEGIN INSERT INTO t (x, y) SELECT doc:k::int, :k::int FROM s; END;
  want: into t; x = s.doc; y = ctl.n
snowflake-cursor-with-a-bound-value:
  with: snowflake
  sql: DECLARE c CURSOR FOR SELECT a FROM s WHERE k = ?; m INT := (SELECT MAX(n) FROM ctl); v INT; BEGIN OPEN c USING (m); FETCH c INTO v; INSERT INTO t (x) VALUES (:v); END;
  want: into t; x = s.a ? s.k ctl.n
bigquery-array-variable:
  with: bigquery
  sql: DECLARE days ARRAY<DATE>; SET days = ARRAY(SELECT d FROM m.ctl); DELETE m.t WHERE day IN UNNEST(days)
  want: into m.t; rows m.t.day m.ctl.d
bigquery-struct-variable:
  with: bigquery
  sql: DECLARE b STRUCT<lo INT64, hi INT64>; SET b = (SELECT AS STRUCT MIN(p) AS lo, MAX(q) AS hi FROM m.s); INSERT m.t (x) VALUES (b.hi)
  want: into m.t; x = m.s.q
bigquery-qualified-column-beside-a-variable:
  with: bigquery
  sql: DECLARE day DATE; INSERT m.t (x) SELECT s.day FROM m.s s WHERE s.k = 1
  want: into m.t; x = m.s.day; rows m.s.k
oracle-collection-in-a-query:
  with: oracle
  sql: DECLARE l num_list; BEGIN SELECT a BULK COLLECT INTO l FROM s; INSERT INTO t (x) SELECT COLUMN_VALUE FROM TABLE(l); END;
  want: into t; x = s.a
oracle-collection-methods:
  with: oracle
  sql: |
    DECLARE TYPE tab IS TABLE OF NUMBER; l tab := tab();
    BEGIN FOR r IN (SELECT a FROM s) LOOP l.EXTEND; l(l.LAST) := r.a; END LOOP;
      FORALL i IN 1 .. 5 INSERT INTO t (x) VALUES (l(i)); l.DELETE;
    END;
  want: into t; x = s.a
oracle-record-type:
  with: oracle
  sql: DECLARE TYPE pair IS RECORD (p NUMBER, q NUMBER); r pair; BEGIN SELECT a, b INTO r FROM s; INSERT INTO t (x) VALUES (r.q); END;
  want: into t; x = s.b
oracle-set-row:
  with: oracle shop
  sql: DECLARE r audit%ROWTYPE; BEGIN SELECT id, name INTO r FROM customers; UPDATE audit SET ROW = r WHERE ref = 1; END;
  want: into audit; ref = customers.id; note = customers.name; rows audit.ref
oracle-sequence-and-labels:
  with: oracle
  sql: DECLARE k NUMBER; BEGIN k := ids.NEXTVAL; <<again>> FOR i IN REVERSE 1..3 LOOP SAVEPOINT a; INSERT INTO t (x, y) SELECT k, b FROM s; CONTINUE again WHEN i = 2; END LOOP again; DBMS_STATS.GATHER_TABLE_STATS(USER, 'T'); END;
  want: into t; x =; y = s.b
oracle-function-in-with:
  with: oracle
  sql: "WITH FUNCTION twice (n NUMBER) RETURN NUMBER IS BEGIN RETURN n * 2; END;\nSELECT twice(a) AS x FROM s\n/"
  want: x = s.a
oracle-exec:
  with: oracle
  sql: "CREATE PROCEDURE p (v NUMBER) AS BEGIN INSERT INTO t (x) SELECT a FROM s; END;\n/\nEXEC other(1)\nCREATE VIEW w AS SELECT a\n/ b AS r FROM s;"
  want: into t; x = s.a; into w; r = s.a,b; gaps opaque_code
mysql-running-variable:
  with: mysql
  sql: SELECT @run := @run + v AS total FROM t, (SELECT @run := 0) i ORDER BY d
  want: total = t.v; rows t.d
mysql-if-function-and-if-exists:
  with: mysql
  sql: |
    CREATE PROCEDURE p() BEGIN
      DROP TEMPORARY TABLE IF EXISTS w; CREATE TEMPORARY TABLE IF NOT EXISTS w SELECT IF(a, b, 0) AS v FROM s;
      IF (SELECT MAX(n) FROM ctl) > 0 THEN REPLACE t (x) SELECT v FROM w; END IF;
    END;
    CREATE VIEW z AS SELECT c FROM s;
  want: into t by p; x = s.b ? s.a; rows ctl.n; into z; c = s.c
mysql-dumped-trigger:
  with: mysql
  sql: |
    DELIMITER ;;
    /*!50003 CREATE*/ /*!50017 DEFINER=`r`@`h`*/ /*!50003 TRIGGER `trg` AFTER DELETE ON `t` FOR EACH ROW BEGIN INSERT INTO log SET k = OLD.id; END */;;
    DELIMITER ;
  want: into log by trg; k = t.id
sqlite-trigger:
  with: sqlite
  sql: CREATE TRIGGER IF NOT EXISTS trg AFTER UPDATE OF a ON t WHEN new.b > 0 BEGIN INSERT INTO log (k) VALUES (old.a); END;
  want: into log by trg; k = t.a; rows t.b
