# Model-labelled: each answer was worked out from the SQL before the engine ran it. Format: ../labelled.py
oracle-procedure:
  with: oracle
  sql: |
    CREATE OR REPLACE EDITIONABLE PROCEDURE etl.load (p_day IN DATE := SYSDATE, p_n OUT NOCOPY NUMBER) AUTHID CURRENT_USER IS
      v_top ctl.a%TYPE; c_max CONSTANT PLS_INTEGER := 5; e_bad EXCEPTION; PRAGMA EXCEPTION_INIT(e_bad, -54);
    BEGIN
      SELECT MAX(a) INTO v_top FROM ctl;
      INSERT /*+ APPEND */ INTO t (x, y) SELECT b, v_top FROM s WHERE d = p_day AND ROWNUM < c_max;
      p_n := SQL%ROWCOUNT; DBMS_OUTPUT.PUT_LINE('done'); COMMIT;
    EXCEPTION WHEN NO_DATA_FOUND THEN NULL;
      WHEN OTHERS THEN ROLLBACK; INSERT INTO errors (m) VALUES (SQLERRM); RAISE_APPLICATION_ERROR(-20001, 'bad');
    END load;
    /
    SHOW ERRORS
  want: into t by etl.load; x = s.b; y = ctl.a; rows s.d; into errors by etl.load; m =
oracle-cursor-with-a-parameter:
  with: oracle
  sql: |
    DECLARE CURSOR c (p_k NUMBER) IS SELECT qty FROM items WHERE order_id = p_k;
    BEGIN FOR o IN (SELECT id FROM orders) LOOP FOR i IN c(o.id) LOOP INSERT INTO t (x) VALUES (i.qty); END LOOP; END LOOP; END;
  want: into t; x = items.qty; rows items.order_id orders.id
oracle-fetch-a-record:
  with: oracle
  sql: |
    DECLARE CURSOR c IS SELECT a, b AS bb FROM s; r c%ROWTYPE;
    BEGIN OPEN c; LOOP FETCH c INTO r; EXIT WHEN c%NOTFOUND; INSERT INTO t (x) VALUES (r.bb); END LOOP; CLOSE c; END;
  want: into t; x = s.b
oracle-bulk-collect:
  with: oracle
  sql: |
    DECLARE TYPE nums IS TABLE OF NUMBER INDEX BY PLS_INTEGER; ks nums; vs nums;
    BEGIN SELECT a, b BULK COLLECT INTO ks, vs FROM s;
      FORALL i IN INDICES OF ks SAVE EXCEPTIONS UPDATE t SET x = vs(i) WHERE k = ks(i);
    END;
  want: into t; x = s.b; rows t.k s.a
oracle-bulk-records:
  with: oracle shop
  sql: |
    DECLARE CURSOR c IS SELECT id, name FROM customers; TYPE tab IS TABLE OF c%ROWTYPE; l tab;
    BEGIN OPEN c; FETCH c BULK COLLECT INTO l LIMIT 100;
      FORALL i IN 1 .. 100 INSERT INTO audit VALUES l(i);
      FORALL i IN 1 .. 100 INSERT INTO report (label) VALUES (l(i).name);
    END;
  want: into audit; ref = customers.id; note = customers.name; into report; label = customers.name
oracle-record-built-by-hand:
  with: oracle shop
  sql: DECLARE r audit%ROWTYPE; BEGIN SELECT MAX(id) INTO r.ref FROM orders; r.note := 'x'; INSERT INTO audit VALUES r; END;
  want: into audit; ref = orders.id; note =
oracle-column-wins-over-a-variable:
  with: oracle shop
  sql: DECLARE amount NUMBER := 1; BEGIN INSERT INTO audit (ref) SELECT amount FROM orders; END;
  want: into audit; ref = orders.amount
oracle-current-of:
  with: oracle
  sql: DECLARE CURSOR c IS SELECT a FROM t WHERE ok = 1 FOR UPDATE OF x NOWAIT; BEGIN FOR r IN c LOOP UPDATE t SET x = r.a WHERE CURRENT OF c; END LOOP; END;
  want: into t; x = t.a; rows t.ok
oracle-package:
  with: oracle
  sql: |
    CREATE OR REPLACE PACKAGE etl AS PROCEDURE run; END etl;
    /
    CREATE OR REPLACE PACKAGE BODY etl AS
      g_kind CONSTANT VARCHAR2(9) := 'a';
      FUNCTION top RETURN NUMBER IS v NUMBER; BEGIN SELECT MAX(a) INTO v FROM ctl; RETURN v; END top;
      PROCEDURE fill IS BEGIN INSERT INTO t (x, y) SELECT b, top FROM s WHERE kind = g_kind; END;
      PROCEDURE run IS BEGIN fill; END run;
    END etl;
    /
  want: into t by etl.fill; x = s.b; y = ctl.a; rows s.kind; into t by etl.run; x = s.b; y = ctl.a; rows s.kind
oracle-nested-procedure:
  with: oracle
  sql: |
    CREATE PROCEDURE p AS v NUMBER;
      PROCEDURE note (m NUMBER) IS PRAGMA AUTONOMOUS_TRANSACTION; BEGIN INSERT INTO log (x) VALUES (m); END note;
    BEGIN SELECT MAX(a) INTO v FROM s; note(v); END;
  want: into log; x = s.a
oracle-trigger:
  with: oracle
  sql: |
    CREATE OR REPLACE TRIGGER trg BEFORE INSERT OR UPDATE OF amount ON orders FOR EACH ROW WHEN (NEW.tax > 0)
    BEGIN :NEW.gross := :NEW.amount + 1; IF UPDATING THEN INSERT INTO log (was) VALUES (:OLD.amount); END IF; END;
  want: into orders by trg; gross = orders.amount; rows orders.tax; into log by trg; was = orders.amount; rows orders.tax
oracle-trigger-selects-into-new:
  with: oracle
  sql: CREATE TRIGGER trg BEFORE INSERT ON items REFERENCING NEW AS n FOR EACH ROW BEGIN SELECT p.cost INTO :n.price FROM products p WHERE p.sku = :n.sku; END;
  want: into items; price = products.cost ? products.sku items.sku
oracle-compound-trigger:
  with: oracle
  sql: |
    CREATE TRIGGER trg FOR INSERT ON orders COMPOUND TRIGGER
      AFTER EACH ROW IS BEGIN INSERT INTO log (k) VALUES (:NEW.id); END AFTER EACH ROW;
    END trg;
  want: into log; k = orders.id
oracle-execute-immediate:
  with: oracle
  sql: |
    DECLARE v NUMBER; BEGIN SELECT MAX(b) INTO v FROM ctl;
      EXECUTE IMMEDIATE 'TRUNCATE TABLE t';
      EXECUTE IMMEDIATE q'[INSERT INTO t (x, y) SELECT a, :1 FROM s WHERE k = 'v']' USING v;
    END;
  want: into t; x = s.a; y = ctl.b; rows s.k
oracle-ref-cursor:
  with: oracle
  sql: DECLARE c SYS_REFCURSOR; v NUMBER; BEGIN OPEN c FOR 'SELECT a FROM ' || 's'; FETCH c INTO v; INSERT INTO t (x) VALUES (v); END;
  want: into t; x = s.a
oracle-unknown-call:
  with: oracle
  sql: BEGIN other_pkg.refresh(p_full => TRUE); INSERT INTO t (x) SELECT a FROM s; END;
  want: into t; x = s.a; gaps opaque_code
oracle-dbms-sql:
  with: oracle
  sql: CREATE PROCEDURE p (q VARCHAR2) IS c INT := DBMS_SQL.OPEN_CURSOR; BEGIN DBMS_SQL.PARSE(c, q, DBMS_SQL.NATIVE); END;
  want: gaps dynamic_sql|opaque_code
oracle-log-errors:
  with: oracle
  sql: BEGIN INSERT INTO t (x) SELECT a FROM s LOG ERRORS REJECT LIMIT UNLIMITED; END;
  want: into t; x = s.a
mysql-procedure:
  with: mysql
  sql: |
    DROP PROCEDURE IF EXISTS load_t;
    DELIMITER $$
    CREATE DEFINER=`etl`@`%` PROCEDURE `load_t`(IN p_day DATE, OUT p_n INT) MODIFIES SQL DATA COMMENT 'begin here'
    BEGIN
      DECLARE v INT DEFAULT 0;
      SELECT MAX(a) INTO v FROM ctl;
      IF v > 0 THEN INSERT INTO t (x) SELECT IF(b, c, REPEAT('x', 2)) FROM s WHERE d = p_day;
      ELSEIF v < 0 THEN SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'bad'; END IF;
    END$$
    DELIMITER ;
    CREATE VIEW w AS SELECT x FROM t;
  want: into t by load_t; x = s.c ? s.b; rows s.d ctl.a; into w; x = t.x
mysql-cursor:
  with: mysql
  sql: |
    CREATE PROCEDURE p() BEGIN
      DECLARE done INT DEFAULT FALSE; DECLARE va, vb INT;
      DECLARE c CURSOR FOR SELECT a, b FROM s;
      DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = TRUE;
      OPEN c;
      each_row: LOOP FETCH c INTO va, vb; IF done THEN LEAVE each_row; END IF; INSERT INTO t (x) VALUES (vb); END LOOP each_row;
      CLOSE c;
    END
  want: into t by p; x = s.b
mysql-handler-writes:
  with: mysql
  sql: |
    DELIMITER //
    CREATE PROCEDURE p() body: BEGIN
      DECLARE dup CONDITION FOR 1062;
      DECLARE EXIT HANDLER FOR SQLEXCEPTION, dup BEGIN GET DIAGNOSTICS CONDITION 1 @m = MESSAGE_TEXT; ROLLBACK; INSERT INTO errors (m) VALUES (@m); END;
      START TRANSACTION; INSERT IGNORE INTO t (x) SELECT a FROM s; COMMIT;
    END body //
  want: into errors by p; m =; into t by p; x = s.a
mysql-variable-wins-over-a-column:
  with: mysql shop
  sql: CREATE PROCEDURE p(amount INT) INSERT INTO report (cust_id, total) SELECT amount, o.amount FROM orders o
  want: into report by p; cust_id =; total = orders.amount
mysql-repeat-and-case:
  with: mysql
  sql: |
    CREATE PROCEDURE p(n INT) BEGIN
      REPEAT CASE n WHEN 1 THEN INSERT INTO a (x) SELECT p FROM s; ELSE BEGIN END; END CASE; SET n = n - 1; UNTIL n < 0 END REPEAT;
      WHILE n < 3 DO INSERT INTO b (x) SELECT q FROM s; END WHILE;
    END
  want: into a; x = s.p; into b; x = s.q
mysql-trigger-of-one-statement:
  with: mysql
  sql: CREATE TRIGGER trg BEFORE UPDATE ON orders FOR EACH ROW SET NEW.gross = NEW.amount + OLD.tax, NEW.seen = NOW()
  want: into orders by trg; gross = orders.amount,tax; seen =
mysql-trigger-updates-a-total:
  with: mysql
  sql: CREATE TRIGGER trg AFTER INSERT ON items FOR EACH ROW FOLLOWS other BEGIN UPDATE stock SET n = n - NEW.qty WHERE sku = NEW.sku; END
  want: into stock; n = stock.n items.qty; rows stock.sku items.sku
mysql-event:
  with: mysql
  sql: CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2024-01-01' DO INSERT INTO t (x) SELECT a FROM s
  want: into t; x = s.a
mysql-prepare:
  with: mysql
  sql: SET @src = 's'; SET @q = CONCAT('INSERT INTO t (x) SELECT a FROM ', @src, ' WHERE k = ?'); PREPARE st FROM @q; EXECUTE st USING @k; DEALLOCATE PREPARE st;
  want: into t; x = s.a; rows s.k
mysql-prepare-of-an-argument:
  with: mysql
  sql: CREATE PROCEDURE p(q TEXT) BEGIN SET @q = q; PREPARE st FROM @q; EXECUTE st; END
  want: gaps dynamic_sql
mysql-function:
  with: mysql
  sql: |
    CREATE FUNCTION cost_of(code TEXT) RETURNS DECIMAL(9,2) DETERMINISTIC READS SQL DATA RETURN (SELECT cost FROM products WHERE sku = code);
    CREATE VIEW v AS SELECT cost_of(sku) AS c FROM items
  want: into v; c = products.cost ? products.sku items.sku
teradata-macro:
  with: teradata
  sql: REPLACE MACRO m.load (d DATE) AS (DELETE FROM t ALL; INSERT INTO t (x) SELECT a FROM s WHERE k = :d;);
  want: into t by m.load; x = s.a; rows s.k
teradata-procedure:
  with: teradata
  sql: REPLACE PROCEDURE m.p (IN d DATE) BEGIN FOR r AS c CURSOR FOR SELECT a FROM s WHERE k = :d DO INSERT INTO t (x) VALUES (:r.a); END FOR; END;
  want: into t by m.p; x = s.a; rows s.k
