# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
branches:
  with: postgres
  sql: |
    CREATE OR REPLACE PROCEDURE etl.load(IN p_day date DEFAULT now()) LANGUAGE plpgsql SECURITY DEFINER SET work_mem = '1GB' AS $body$
    DECLARE n bigint := 0; r m.t%ROWTYPE;
    BEGIN
      SELECT max(v) INTO STRICT n FROM ctl;
      IF n > 0 THEN INSERT INTO a (x) SELECT p FROM s WHERE d = p_day;
      ELSIF p_day IS NULL THEN UPDATE b SET y = CASE WHEN z THEN 1 ELSE 2 END;
      ELSE RAISE EXCEPTION 'none; %', n USING ERRCODE = 'P0001';
      END IF;
      INSERT INTO c (x) SELECT q FROM s;
    END $body$;
  want: into a by etl.load; x = s.p; rows s.d ctl.v; into b by etl.load; y = ? b.z; rows ctl.v; into c by etl.load; x = s.q; rows ctl.v
exception-handler:
  with: postgres
  sql: |
    DO $$ DECLARE msg text; n int; BEGIN
      BEGIN INSERT INTO t (x) SELECT a FROM s; GET DIAGNOSTICS n = ROW_COUNT;
      EXCEPTION WHEN unique_violation OR SQLSTATE '22012' THEN
        GET STACKED DIAGNOSTICS msg = MESSAGE_TEXT; INSERT INTO errors (m, code) VALUES (msg, SQLSTATE);
      WHEN OTHERS THEN INSERT INTO rejects (x) SELECT b FROM s WHERE SQLERRM <> ''; END;
    END $$
  want: into t; x = s.a; into errors; m =; code =; into rejects; x = s.b
for-record-loop:
  with: postgres
  sql: |
    DO $$ DECLARE r record; BEGIN
      <<each_row>> FOR r IN SELECT a, b + c AS d FROM s WHERE ok LOOP
        INSERT INTO t (x, y) VALUES (r.a, r.d);
      END LOOP each_row;
    END $$
  want: into t; x = s.a; y = s.b,c; rows s.ok
for-record-over-a-star:
  with: postgres
  sql: DO $$ DECLARE r record; BEGIN FOR r IN SELECT * FROM s LOOP UPDATE t SET x = r.a WHERE k = r.k; END LOOP; END $$
  want: into t; x = s.a; rows t.k s.k
for-two-scalars:
  with: postgres
  sql: DO $$ DECLARE p int; q int; BEGIN FOR p, q IN SELECT a, b FROM s LOOP INSERT INTO t (x) VALUES (q); END LOOP; END $$
  want: into t; x = s.b
cursor-fetch:
  with: postgres
  sql: |
    DO $$ DECLARE c CURSOR (lim int) FOR SELECT a, b FROM s WHERE n < lim; p int; q int; BEGIN
      OPEN c(5);
      LOOP FETCH NEXT FROM c INTO p, q; EXIT WHEN NOT FOUND; INSERT INTO t (x) VALUES (q); END LOOP;
      CLOSE c;
    END $$
  want: into t; x = s.b ? s.n
value-carried-round-a-loop:
  with: postgres
  sql: |
    DO $$ DECLARE prev int; cur int; BEGIN
      FOR i IN 1..10 LOOP
        INSERT INTO t (x, n) VALUES (prev, i); prev := cur; SELECT max(a) INTO cur FROM s;
      END LOOP;
    END $$
  want: into t; x = s.a; n =
variable-set-in-either-branch:
  with: postgres
  sql: |
    CREATE PROCEDURE p(flag bool) AS $$ DECLARE v int; BEGIN
      IF flag THEN v := (SELECT max(a) FROM s); ELSE SELECT INTO v max(b) FROM s; END IF;
      INSERT INTO t (x) VALUES (v);
    END $$ LANGUAGE plpgsql
  want: into t; x = s.a,b
inner-block-hides-a-variable:
  with: postgres
  sql: |
    DO $$ DECLARE v int := (SELECT max(a) FROM s); BEGIN
      DECLARE v int := (SELECT max(b) FROM s); BEGIN INSERT INTO t (x) VALUES (v); END;
      INSERT INTO t (y) VALUES (v);
    END $$
  want: into t; x = s.b; y = s.a
foreach:
  with: postgres
  sql: DO $$ DECLARE l int[]; e int; BEGIN SELECT array_agg(a) FROM s INTO l; FOREACH e IN ARRAY l LOOP INSERT INTO t (x) VALUES (e); END LOOP; END $$
  want: into t; x = s.a; rows s.a
case-statement:
  with: postgres
  sql: |
    DO $$ BEGIN CASE (SELECT mode FROM ctl) WHEN 1, 2 THEN INSERT INTO a (x) SELECT p FROM s; ELSE INSERT INTO b (x) SELECT q FROM s; END CASE; END $$
  want: into a; x = s.p; rows ctl.mode; into b; x = s.q; rows ctl.mode
returning-into:
  with: postgres
  sql: DO $$ DECLARE k int; BEGIN INSERT INTO head (n) VALUES ('a') RETURNING id INTO k; INSERT INTO line (h, x) SELECT k, a FROM s; END $$
  want: into head; n =; into line; h = head.id; x = s.a
row-variable-field:
  with: postgres shop
  sql: DO $$ DECLARE r audit%ROWTYPE; BEGIN SELECT id, name INTO r FROM customers; r.ref := 0; INSERT INTO audit VALUES (r.*); END $$
  want: into audit; ref =; note = customers.name
trigger:
  with: postgres
  sql: |
    CREATE FUNCTION log_it() RETURNS trigger AS $$ BEGIN
      IF TG_OP = 'UPDATE' AND NEW.amount <> OLD.amount THEN INSERT INTO log (k, was) VALUES (NEW.id, OLD.amount); END IF;
      RETURN NEW;
    END $$ LANGUAGE plpgsql;
    CREATE TRIGGER trg AFTER INSERT OR UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION log_it();
  want: into log; k = orders.id; was = orders.amount; rows orders.amount
trigger-sets-a-column:
  with: postgres
  sql: |
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.gross := NEW.amount + NEW.tax; RETURN NEW; END $$;
    CREATE TRIGGER trg BEFORE INSERT ON orders FOR EACH ROW EXECUTE PROCEDURE f();
  want: into orders; gross = orders.amount,tax
trigger-with-a-transition-table:
  with: postgres
  sql: |
    CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO log (k) SELECT id FROM fresh; RETURN NULL; END $$;
    CREATE TRIGGER trg AFTER INSERT ON orders REFERENCING NEW TABLE AS fresh FOR EACH STATEMENT EXECUTE FUNCTION f();
  want: into log; k = orders.id
rule:
  with: postgres
  sql: CREATE RULE r AS ON UPDATE TO orders DO ALSO INSERT INTO log (k) VALUES (NEW.id)
  want: into log; k = orders.id
call-passes-a-value:
  with: postgres
  sql: |
    CREATE PROCEDURE put(a int, b int) LANGUAGE sql AS $$ INSERT INTO t (x, y) VALUES (a, $2) $$;
    CREATE PROCEDURE run() LANGUAGE plpgsql AS $$ DECLARE v int; BEGIN SELECT max(p) INTO v FROM s; CALL put(b => v, a => 1); END $$;
  want: into t by put; x =; y =; into t by run; x =; y = s.p
perform-a-function-defined-later:
  with: postgres
  sql: |
    CREATE PROCEDURE run() LANGUAGE plpgsql AS $$ BEGIN PERFORM fill(); END $$;
    CREATE FUNCTION fill() RETURNS void LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t (x) SELECT a FROM s; END $$;
  want: into t by run; x = s.a; into t by fill; x = s.a
recursive-procedure:
  with: postgres
  sql: CREATE PROCEDURE p(n int) LANGUAGE plpgsql AS $$ BEGIN INSERT INTO t (x) SELECT a FROM s; IF n > 0 THEN CALL p(n - 1); END IF; END $$
  want: into t by p; x = s.a
unknown-call:
  with: postgres
  sql: DO $$ BEGIN CALL other.thing(1); INSERT INTO t (x) SELECT a FROM s; END $$
  want: into t; x = s.a; gaps opaque_code
sql-function-reads-a-table:
  with: postgres
  sql: |
    CREATE FUNCTION rate(code text, unused int) RETURNS numeric LANGUAGE sql STABLE AS 'SELECT r.fx FROM rates r WHERE r.cur = code';
    CREATE VIEW v AS SELECT o.amount * rate(o.cur, o.id) AS eur FROM orders o
  want: into v; eur = orders.amount rates.fx ? rates.cur orders.cur
return-query:
  with: postgres
  sql: |
    CREATE FUNCTION recent(since date) RETURNS TABLE (k int, v int) LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT o.id, o.amount FROM orders o WHERE o.placed > since; END $$;
    CREATE VIEW w AS SELECT v FROM recent('2024-01-01')
  want: into w; v = orders.amount; rows orders.placed
begin-atomic:
  with: postgres
  sql: CREATE PROCEDURE p() LANGUAGE sql BEGIN ATOMIC INSERT INTO t (x) SELECT a FROM s; INSERT INTO u (x) SELECT b FROM s; END; CREATE VIEW v AS SELECT c FROM s
  want: into t by p; x = s.a; into u by p; x = s.b; into v; c = s.c
execute-format-of-constants:
  with: postgres
  sql: DO $$ DECLARE tbl text := 'daily'; BEGIN EXECUTE format('INSERT INTO %I.%I (x) SELECT a FROM s WHERE k = %L AND j = $1', 'm', tbl, 'v') USING 3; END $$
  want: into m.daily; x = s.a; rows s.k,j
execute-using-a-traced-value:
  with: postgres
  sql: DO $$ DECLARE v int; BEGIN EXECUTE 'SELECT max(a) FROM ' || quote_ident('s') INTO v; EXECUTE $q$INSERT INTO t (x) VALUES ($1)$q$ USING v; END $$
  want: into t; x = s.a
execute-over-a-constant-list:
  with: postgres
  sql: DO $$ DECLARE n text; BEGIN FOREACH n IN ARRAY ARRAY['a', 'b'] LOOP EXECUTE 'INSERT INTO t (x) SELECT v FROM ' || n; END LOOP; END $$
  want: into t; x = a.v b.v
execute-with-an-unknown-value:
  with: postgres
  sql: CREATE PROCEDURE p(d text) LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'INSERT INTO t (x) SELECT a FROM s WHERE k = ' || d; END $$
  want: into t; x = s.a; rows s.k; gaps dynamic_sql
other-language:
  with: postgres
  sql: CREATE PROCEDURE p() LANGUAGE plpython3u AS $$ plpy.execute("delete from t") $$
  want: gaps opaque_code|unsupported
bad-statement-in-a-body:
  with: postgres
  sql: DO $$ BEGIN INSERT INTO FROM WHERE; INSERT INTO t (x) SELECT a FROM s; END $$
  want: into t; x = s.a; gaps unparsed
redshift-procedure:
  with: redshift
  sql: |
    CREATE OR REPLACE PROCEDURE m.p(d IN date, n OUT int) NONATOMIC AS $$ BEGIN
      DROP TABLE IF EXISTS w; CREATE TEMP TABLE w AS SELECT a FROM s WHERE day = d;
      INSERT INTO t (x) SELECT a FROM w; COMMIT; RAISE INFO 'done';
    END; $$ LANGUAGE plpgsql;
  want: into t by m.p; x = s.a; rows s.day
