"""Scripts in each procedural dialect, and ways to damage them.

`@@` marks each place between two statements, where a marker write can be planted.
"""

import re

SCRIPTS = {
    "postgres": """
CREATE TEMP TABLE recent AS SELECT id, total FROM orders WHERE placed > now() - interval '1 day'; @@
CREATE OR REPLACE PROCEDURE settle(cutoff date) LANGUAGE plpgsql AS $body$
DECLARE owed numeric := 0; item record; pending CURSOR FOR SELECT id, total FROM recent;
BEGIN @@
  SELECT sum(total) INTO owed FROM orders WHERE placed < cutoff; @@
  <<each>> FOR item IN SELECT id, total FROM recent LOOP @@
    IF item.total > 10 THEN INSERT INTO large (id) VALUES (item.id); @@
    ELSIF owed IS NULL THEN CONTINUE each; ELSE UPDATE small SET n = n + 1; @@ END IF; @@
  END LOOP; @@
  CASE WHEN owed > 0 THEN EXECUTE format('DELETE FROM %I', 'stale'); ELSE NULL; END CASE; @@
  WHILE owed > 0 LOOP owed := owed - 1; @@ END LOOP;
EXCEPTION WHEN others THEN @@ INSERT INTO failures (why) VALUES (SQLERRM); @@
END $body$; @@
CREATE FUNCTION note() RETURNS trigger AS $$ BEGIN @@ INSERT INTO log (id) VALUES (NEW.id); RETURN NEW; END $$
LANGUAGE plpgsql; @@
CREATE TRIGGER noted AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION note(); @@
DO $$ BEGIN @@ CALL settle(current_date); @@ END $$; @@
""",
    "tsql": """
USE shop
GO
CREATE PROCEDURE dbo.settle @cutoff DATE, @owed MONEY = 0 OUTPUT AS
BEGIN @@
  SET NOCOUNT ON @@
  DECLARE @seen TABLE (id INT) DECLARE @id INT, @text NVARCHAR(MAX) = N'DELETE FROM stale' @@
  SELECT id, CASE WHEN total > 0 THEN total END AS total INTO #recent FROM [orders] WITH (NOLOCK) @@
  DECLARE pending CURSOR FOR SELECT id FROM #recent @@
  OPEN pending FETCH NEXT FROM pending INTO @id @@
  WHILE @@FETCH_STATUS = 0 BEGIN @@
    IF EXISTS (SELECT 1 FROM large WHERE id = @id) UPDATE l SET n = n + 1 FROM large l
    ELSE INSERT large (id) OUTPUT inserted.id INTO @seen VALUES (@id) @@
    FETCH NEXT FROM pending INTO @id @@
  END @@
  BEGIN TRY @@ BEGIN TRAN; EXEC sp_executesql @text; COMMIT @@ END TRY
  BEGIN CATCH @@ ROLLBACK; PRINT 'failed' @@ RAISERROR('no', 16, 1) @@ END CATCH @@
  MERGE totals t USING #recent r ON t.id = r.id WHEN MATCHED THEN UPDATE SET total = r.total; @@
END
GO
CREATE TRIGGER noted ON orders AFTER INSERT AS @@ INSERT INTO log (id) SELECT id FROM inserted @@
GO
@@ EXEC dbo.settle '2020-01-01' @@
""",
    "snowflake": """
USE SCHEMA shop.public; @@ SET floor = 10; @@
CREATE OR REPLACE PROCEDURE settle(cutoff DATE) RETURNS VARCHAR LANGUAGE SQL AS $$
DECLARE owed NUMBER DEFAULT 0; pending CURSOR FOR SELECT id, total FROM orders;
BEGIN @@
  SELECT sum(total) INTO :owed FROM orders WHERE placed < :cutoff; @@
  LET target VARCHAR := 'stale'; @@
  FOR item IN pending DO @@
    IF (item.total > 10) THEN INSERT INTO large (id) VALUES (item.id); @@
    ELSEIF (owed = 0) THEN BREAK; ELSE UPDATE small SET n = n + 1; END IF; @@
  END FOR; @@
  REPEAT owed := owed - 1; @@ UNTIL (owed < 0) END REPEAT; @@
  EXECUTE IMMEDIATE 'DELETE FROM ' || target; @@
  RETURN 'done';
EXCEPTION WHEN OTHER THEN @@ INSERT INTO failures (why) VALUES (:SQLERRM); @@
END; $$; @@
COPY INTO raw (id) FROM (SELECT $1 FROM @landing/orders) FILE_FORMAT = (TYPE = CSV); @@
ALTER WAREHOUSE loading SUSPEND; @@ CALL settle(current_date); @@
""",
    "bigquery": """
DECLARE owed INT64 DEFAULT (SELECT sum(total) FROM `shop.orders`); @@
CREATE TEMP FUNCTION twice(x INT64) AS (x * 2); @@
CREATE OR REPLACE PROCEDURE shop.settle(IN cutoff DATE, OUT n INT64) BEGIN @@
  CREATE TEMP TABLE recent AS SELECT id, IF(total > 0, total, 0) AS total FROM shop.orders; @@
  FOR item IN (SELECT id, total FROM recent) DO @@
    IF item.total > 10 THEN INSERT shop.large (id) VALUES (item.id); @@
    ELSEIF n = 0 THEN LEAVE; ELSE SET n = n + 1; END IF; @@
  END FOR; @@
END; @@
BEGIN @@ BEGIN TRANSACTION; @@ CALL shop.settle(current_date(), owed); COMMIT TRANSACTION; @@
EXCEPTION WHEN ERROR THEN @@ EXECUTE IMMEDIATE '''DELETE FROM shop.stale WHERE true'''; @@ END; @@
again: WHILE owed > 0 DO SET owed = twice(owed) - 1; @@ END WHILE again; @@
""",
    "oracle": """
SET SERVEROUTPUT ON
CREATE OR REPLACE PACKAGE BODY billing AS
  PROCEDURE settle(cutoff IN DATE) IS
    owed orders.total%TYPE := 0; CURSOR pending IS SELECT id, total FROM orders;
  BEGIN @@
    SELECT sum(total) INTO owed FROM orders WHERE placed < cutoff; @@
    FOR item IN pending LOOP @@
      IF item.total > 10 THEN INSERT INTO large (id) VALUES (item.id); @@
      ELSIF owed = 0 THEN EXIT; ELSE UPDATE small SET n = n + 1; END IF; @@
    END LOOP; @@
    EXECUTE IMMEDIATE q'[DELETE FROM stale WHERE why = 'old']'; @@
    FORALL i IN 1 .. 3 DELETE FROM small WHERE n = i; @@
  EXCEPTION WHEN no_data_found THEN @@ dbms_output.put_line('none'); @@ RAISE;
  END settle;
END billing;
/
CREATE TRIGGER noted BEFORE INSERT ON orders FOR EACH ROW WHEN (new.id > 0)
BEGIN @@ INSERT INTO log (id) VALUES (:new.id); @@ END;
/
DECLARE n NUMBER; BEGIN @@ billing.settle(sysdate); @@ COMMIT; @@ END;
/
@@ GRANT SELECT ON large TO analysts; @@
""",
    "mysql": """
SET @floor = 10; @@
DELIMITER //
CREATE DEFINER = `app`@`%` PROCEDURE settle(IN cutoff DATE) BEGIN
  DECLARE done, owed INT DEFAULT 0; DECLARE pending CURSOR FOR SELECT total FROM orders;
  DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = 1; @@
  OPEN pending; @@
  again: LOOP @@ FETCH pending INTO owed; @@
    IF done THEN LEAVE again; ELSEIF owed > @floor THEN INSERT INTO large (id) VALUES (owed); @@ END IF; @@
  END LOOP again; @@
  REPEAT SET owed = owed - 1; @@ UNTIL owed < 0 END REPEAT; @@
  PREPARE purge FROM 'DELETE FROM stale'; @@ EXECUTE purge; @@
END //
CREATE TRIGGER noted AFTER INSERT ON orders FOR EACH ROW
BEGIN @@ REPLACE INTO log (id) VALUES (NEW.id); END //
DELIMITER ;
@@ CALL settle(now()); # a comment
@@
""",
}
SCRIPTS["redshift"] = SCRIPTS["postgres"]
SCRIPTS["databricks"] = SCRIPTS["bigquery"]
SCRIPTS["teradata"] = """
.LOGON warehouse/app
CREATE VOLATILE TABLE recent AS (SEL id, total FROM orders) WITH DATA ON COMMIT PRESERVE ROWS; @@
REPLACE PROCEDURE settle(IN cutoff DATE) BEGIN
  DECLARE owed INTEGER DEFAULT 0;
  DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN @@ INSERT INTO failures (why) VALUES (owed); END; @@
  FOR item AS pending CURSOR FOR SELECT id, total FROM recent DO @@
    IF item.total > 10 THEN INSERT INTO large (id) VALUES (item.id); @@ END IF; @@
  END FOR; @@
END; @@
COLLECT STATISTICS ON large COLUMN (id); @@
"""
SCRIPTS[""] = SCRIPTS["tsql"]

MARKER = "INSERT INTO marker_out (m) SELECT m FROM marker_in;"
_PLACE = re.compile(r"@@(?!\w)")
_PIECE = re.compile(r"\w+|\$\w*\$|\s+|.", re.DOTALL)
_ODD = [*"'\"`[](){};,.:@$#\\/%?\0\u2028é", "$$", "/*", "*/", "--", "{{", "}}", "{%", "${", "\nGO\n", "\n/\n"]
_WORDS = sorted({piece for script in SCRIPTS.values() for piece in _PIECE.findall(script) if piece.strip()})


def places(dialect):
    return len(_PLACE.findall(SCRIPTS[dialect]))


def around(dialect, place):
    """The script before and after one of its places."""
    parts = _PLACE.split(SCRIPTS[dialect])
    return "".join(parts[: place + 1]), "".join(parts[place + 1 :])


def soup(random, count):
    return " ".join(random.choice(_ODD if random.random() < 0.1 else _WORDS) for _ in range(count))


def damaged(text, random, at_end):
    """One change, most often near the end of the text that will touch the marker."""
    pieces = _PIECE.findall(text)
    reach = min(len(pieces), random.choice([6, 20, 60, 1000]))
    start = len(pieces) - random.randint(0, reach) if at_end else random.randint(0, reach)
    before, after = pieces[:start], pieces[start:]
    other = _PIECE.findall(_PLACE.sub("", random.choice(list(SCRIPTS.values()))))
    other = other[random.randrange(len(other)) :]
    changes = [
        before + after[random.randint(1, 5) :],
        [*before, f" {soup(random, random.randint(1, 3))} ", *after],
        [*before, random.choice(_ODD), *after],
        before + after[: random.randint(1, 8)] + after,
        before,
        after,
        before + other[: random.randint(1, 40)] + after,
        before + other,
    ]
    return "".join(random.choice(changes))


def damaged_script(dialect, random):
    """The marker stands whole, on a line of its own after a semicolon, between two damaged parts."""
    before, after = around(dialect, random.randrange(places(dialect)))
    if random.random() < 0.1:
        before, after = soup(random, random.randint(0, 12)), soup(random, random.randint(0, 12))
    for _ in range(random.randint(1, 2)):
        before = damaged(before, random, at_end=True) if random.random() < 0.7 else before
        after = damaged(after, random, at_end=False) if random.random() < 0.5 else after
    return f"{before}\n;\n{MARKER}\n{after}"


def bad_statement(random):
    """Nonsense that opens no block, quote or comment."""
    start = random.choice(
        ["SELECT", "INSERT INTO", "UPDATE", "DELETE", "MERGE", "WITH", "CREATE TABLE", "SELEC"]
    )
    words = [
        "a",
        "t",
        "FROM",
        "WHERE",
        "(",
        ")",
        ",",
        "=",
        "1",
        "JOIN",
        "ON",
        "SET",
        "VALUES",
        "AS",
        ".",
        "*",
    ]
    return " ".join([start, *random.choices(words, k=random.randint(0, 8))]) + ";"


def is_quoted(sql, dialect):
    """Whether damage has put the marker inside a string, name or comment that closes."""
    forms = [r"--[^\n]*", r"/\*.*?\*/", r"'[^']*'", r'"[^"]*"', r"`[^`]*`", r"\{[{%#].*?[}%#]\}"]
    forms += [r"\[[^]]*\]"] * (dialect in ("tsql", ""))
    return any(MARKER in found for found in re.findall("|".join(forms), sql, re.DOTALL))


def marker_is_traced(lineage):
    return any(
        (definition.dataset.name.split(".")[-1], edge.source.dataset.name.split(".")[-1], edge.column)
        == ("marker_out", "marker_in", "m")
        for definition in lineage.definitions
        if definition.dataset
        for edge in definition.edges
    )


def marker_is_accounted_for(sql, dialect, lineage):
    """A gap counts only if it is for code that was not read, and starts no later than the marker."""
    line = sql[: sql.index(MARKER)].count("\n") + 1
    gaps = [gap for gap in lineage.gaps if gap.kind != "unknown_schema" and (gap.line or 0) <= line]
    return marker_is_traced(lineage) or bool(gaps) or is_quoted(sql, dialect)
