CREATE TABLE stock.movements (product_id INT, greenhouse VARCHAR(20), direction CHAR(1), quantity INT);
CREATE TABLE stock.on_hand (product_id INT, greenhouse VARCHAR(20), plants INT);
GO

CREATE PROCEDURE stock.count_stock AS
BEGIN
    SELECT product_id, greenhouse, CASE WHEN direction = 'I' THEN quantity ELSE -quantity END AS change
    INTO #signed
    FROM stock.movements;

    DELETE FROM stock.on_hand;

    INSERT INTO stock.on_hand (product_id, greenhouse, plants)
    SELECT product_id, greenhouse, SUM(change)
    FROM #signed
    GROUP BY product_id, greenhouse;
END
GO
