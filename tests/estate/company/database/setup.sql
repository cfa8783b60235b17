CREATE SCHEMA landing;
CREATE SCHEMA core;
CREATE SCHEMA finance;

CREATE TABLE landing.payments (payment_id bigint, shop text, amount_cents bigint, tax_cents bigint, status text);
CREATE TABLE core.settled (payment_id bigint, shop text, amount numeric, tax numeric);
CREATE TABLE finance.revenue (payment_id bigint, shop text, gross numeric);
CREATE TABLE finance.settled_counts (shop text, payments bigint);

CREATE PROCEDURE core.settle_payments() LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM core.settled;
    INSERT INTO core.settled (payment_id, shop, amount, tax)
    SELECT payment_id, shop, amount_cents / 100.0, tax_cents / 100.0
    FROM landing.payments
    WHERE status = 'paid';
END
$$;

-- What the sink would have written.
INSERT INTO landing.payments VALUES
    (1, 'north', 1000, 200, 'paid'), (2, 'north', 500, 100, 'paid'), (3, 'south', 900, 180, 'refused');
