INSERT INTO {{ params.schema }}.revenue (payment_id, shop, gross)
SELECT payment_id, shop, amount + tax
FROM core.settled
