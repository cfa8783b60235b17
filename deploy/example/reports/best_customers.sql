CREATE VIEW best_customers AS
SELECT customer, spent FROM spending WHERE spent > 30;
