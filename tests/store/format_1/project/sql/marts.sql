CREATE VIEW mart.revenue AS
SELECT c.country, SUM(s.amount) AS total
FROM stg.sales s JOIN raw.customers c ON c.id = s.customer_id
GROUP BY c.country;
GO
CREATE VIEW mart.contacts AS SELECT id, email, dbo.redact(email) AS hint FROM raw.customers;
GO
CREATE VIEW mart.fees AS SELECT id, fee FROM stg.sales;
GO
CREATE VIEW mart.legacy AS SELECT amount AS total FROM erp.tbl_orders;
GO
CREATE VIEW mart.places AS SELECT country FROM raw.customer;
