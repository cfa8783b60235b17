# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
no-semicolons:
  with: tsql
  sql: |
    CREATE PROC [dbo].[Load] @day date = NULL, @n AS int OUTPUT WITH RECOMPILE, EXECUTE AS OWNER AS
    SET NOCOUNT ON
    TRUNCATE TABLE t
    INSERT t (x)
    SELECT a FROM s WHERE d = @day
    UNION ALL
    SELECT b FROM u
    SET @n = @@ROWCOUNT
    UPDATE t
    SET y = CASE WHEN x > 0 THEN 1 ELSE 0 END
    PRINT 'done'
    RETURN 0
  want: into t by dbo.load; x = s.a u.b; y = ? t.x; rows s.d
if-else-without-blocks:
  with: tsql
  sql: |
    IF EXISTS (SELECT 1 FROM ctl WHERE ok = 1) INSERT a (x) SELECT p FROM s
    ELSE IF 1 = 2 INSERT b (x) SELECT q FROM s
    INSERT c (x) SELECT r FROM s
  want: into a; x = s.p; rows ctl.ok; into b; x = s.q; rows ctl.ok; into c; x = s.r
try-catch-and-transaction:
  with: tsql
  sql: |
    ALTER PROCEDURE p AS BEGIN
      BEGIN TRY
        BEGIN TRAN load
        INSERT t (x) SELECT a FROM s
        COMMIT TRAN load
      END TRY
      BEGIN CATCH
        IF XACT_STATE() <> 0 ROLLBACK
        INSERT errors (m) SELECT ERROR_MESSAGE()
        RAISERROR ('bad', 16, 1) WITH NOWAIT;
        THROW
      END CATCH
    END
  want: into t by p; x = s.a; into errors by p; m =
cursor:
  with: tsql
  sql: |
    DECLARE @a int, @b varchar(9)
    DECLARE c CURSOR LOCAL FAST_FORWARD FOR SELECT a, b FROM s WHERE ok = 1
    OPEN c
    FETCH NEXT FROM c INTO @a, @b
    WHILE @@FETCH_STATUS = 0 BEGIN
      INSERT t (x) VALUES (@b)
      FETCH NEXT FROM c INTO @a, @b
    END
    CLOSE c DEALLOCATE c
  want: into t; x = s.b ? s.ok
select-assigns-variables:
  with: tsql
  sql: |
    DECLARE @a int, @b int
    SELECT TOP 1 @a = p, @b = q FROM s ORDER BY ts
    SET @a += @b
    INSERT t (x, y) VALUES (@a, @b)
  want: into t; x = s.p,q ? s.ts; y = s.q ? s.ts
values-then-select-are-two-statements:
  with: tsql
  sql: INSERT t (x) VALUES (1) SELECT a FROM s
  want: a = s.a; into t; x =
merge-without-semicolons-before-it:
  with: tsql
  sql: |
    CREATE PROCEDURE p AS BEGIN
      DELETE t WHERE old = 1
      MERGE t USING s ON t.k = s.k
      WHEN MATCHED THEN
      UPDATE SET x = s.a
      WHEN NOT MATCHED THEN
      INSERT (k) VALUES (s.k)
      WHEN NOT MATCHED BY SOURCE THEN
      DELETE;
    END
  want: into t; x = s.a; k = s.k; rows t.old,k s.k
batched-delete:
  with: tsql
  sql: |
    WHILE 1 = 1 BEGIN
      DELETE TOP (1000) FROM t WHERE d < GETDATE()
      IF @@ROWCOUNT = 0 BREAK
      WAITFOR DELAY '00:00:01'
    END
  want: into t; rows t.d
drop-if-exists-idioms:
  with: tsql
  sql: |
    IF OBJECT_ID('tempdb..#w') IS NOT NULL DROP TABLE #w
    DROP TABLE IF EXISTS #v
    CREATE TABLE #w (k int NOT NULL PRIMARY KEY CLUSTERED, v int NULL,)
    CREATE NONCLUSTERED INDEX i ON #w (v) INCLUDE (k)
    INSERT #w SELECT a, b FROM s
    SET IDENTITY_INSERT t ON
    INSERT t (x) SELECT #w.v FROM #w
    UPDATE STATISTICS t
  want: into t; x = s.b
goto:
  with: tsql
  sql: |
    INSERT t (x) SELECT a FROM s
    IF @@ERROR <> 0 GOTO failed
    RETURN
    failed:
    INSERT errors (x) SELECT b FROM s
  want: into t; x = s.a; into errors; x = s.b
insert-exec:
  with: tsql
  sql: |
    CREATE PROC dbo.src AS SELECT a, b FROM s WHERE ok = 1
    GO
    INSERT t (x, y) EXEC dbo.src
  want: a = s.a; b = s.b; rows s.ok; into t; x = s.a; y = s.b; rows s.ok
insert-exec-of-an-unknown-procedure:
  with: tsql
  sql: INSERT t (x) EXEC dbo.src 1
  want: into t; x =; gaps opaque_code
output-parameter:
  with: tsql
  sql: |
    CREATE PROC top_a @v int OUTPUT AS SELECT @v = MAX(a) FROM s
    GO
    CREATE PROC run AS DECLARE @m int, @rc int EXEC @rc = top_a @v = @m OUTPUT INSERT t (x) VALUES (@m)
  want: into t by run; x = s.a
callee-fills-the-callers-temp-table:
  with: tsql
  sql: |
    CREATE PROC fill AS INSERT #w (v) SELECT a FROM s
    GO
    CREATE PROC run AS CREATE TABLE #w (v int) EXEC fill INSERT t (x) SELECT v FROM #w
  want: into t by run; x = s.a
temp-table-from-elsewhere:
  with: tsql
  sql: |
    CREATE PROC p AS INSERT t (x) SELECT v FROM #w
  want: into t; x =; gaps unknown_schema|opaque_code|unsupported
sp-executesql:
  with: tsql
  sql: |
    DECLARE @tbl sysname = N'daily', @sql nvarchar(max)
    SET @sql = N'INSERT dbo.' + QUOTENAME(@tbl) + N' (x)' + CHAR(10)
    SET @sql += N'SELECT a FROM s WHERE k = @k AND j = ''x'''
    EXEC sys.sp_executesql @sql, N'@k int', @k = 5
  want: into dbo.daily; x = s.a; rows s.k,j
exec-of-a-replaced-template:
  with: tsql
  sql: DECLARE @q varchar(99) = 'INSERT t (x) SELECT a FROM <src>' SELECT @q = REPLACE(@q, '<src>', 's') EXEC (@q)
  want: into t; x = s.a
dynamic-text-from-either-branch:
  with: tsql
  sql: CREATE PROC p @full bit AS DECLARE @q varchar(99) = 'INSERT t (x) SELECT a FROM s' IF @full = 0 SET @q = @q + ' WHERE fresh = 1' EXEC (@q)
  want: into t; x = s.a; rows s.fresh
dynamic-text-from-a-table:
  with: tsql
  sql: DECLARE @q varchar(99) SELECT @q = body FROM jobs EXEC (@q) INSERT t (x) SELECT a FROM s
  want: into t; x = s.a; gaps dynamic_sql
parameter-default-is-not-a-constant:
  with: tsql
  sql: CREATE PROC p @q varchar(99) = 'INSERT t (x) SELECT a FROM s' AS EXEC (@q)
  want: gaps dynamic_sql
trigger:
  with: tsql
  sql: |
    CREATE TRIGGER dbo.trg ON dbo.orders AFTER INSERT, UPDATE NOT FOR REPLICATION AS
    IF UPDATE(amount)
      INSERT log (k, was) SELECT i.id, d.amount FROM inserted i JOIN deleted d ON d.id = i.id
  want: into log by dbo.trg; k = dbo.orders.id; was = dbo.orders.amount; rows dbo.orders.id,amount
inline-table-function:
  with: tsql
  sql: |
    CREATE FUNCTION dbo.lines (@k int) RETURNS TABLE AS RETURN (SELECT qty * price AS worth FROM items WHERE order_id = @k)
    GO
    CREATE VIEW v AS SELECT l.worth FROM orders o CROSS APPLY dbo.lines(o.id) l
  want: into v; worth = items.qty,price; rows items.order_id orders.id
multi-statement-table-function:
  with: tsql
  sql: |
    CREATE FUNCTION dbo.f () RETURNS @out TABLE (k int) AS BEGIN INSERT @out SELECT a FROM s RETURN END
    GO
    CREATE VIEW v AS SELECT * FROM dbo.f()
  want: into v; k = s.a
scalar-function:
  with: tsql
  sql: |
    CREATE FUNCTION dbo.pick (@c int, @v int) RETURNS int WITH SCHEMABINDING AS BEGIN IF @c > 0 RETURN @v RETURN 0 END
    GO
    CREATE VIEW v AS SELECT dbo.pick(a, b) AS x FROM s
  want: into v; x = s.b ? s.a
output-into-a-table-variable:
  with: tsql
  sql: |
    DECLARE @ids TABLE (k int, src int)
    MERGE t USING s ON 1 = 0 WHEN NOT MATCHED THEN INSERT (x) VALUES (s.a) OUTPUT inserted.id, s.b INTO @ids;
    INSERT map (new_id, old_id) SELECT k, src FROM @ids
  want: into t; x = s.a; into map; new_id = t.id; old_id = s.b
