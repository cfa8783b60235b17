CREATE VIEW stg.sales AS SELECT id, customer_id, COALESCE(amount, 0) AS amount FROM raw.orders WHERE status = 'paid';
