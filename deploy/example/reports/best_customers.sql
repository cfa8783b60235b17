CREATE VIEW warehouse.public.best_customers AS
SELECT customer, spent FROM warehouse.public.spending WHERE spent > 30;
