-- What each delivery zone brings in, month by month.
WITH kept AS (
    SELECT customer_id, order_date, channel, net_revenue, cost_of_goods
    FROM marts.fct_orders
    WHERE status <> 'cancelled'
)

SELECT
    customers.zone_name,
    date_trunc('month', kept.order_date) AS month,
    count(DISTINCT kept.customer_id) AS buyers,
    sum(kept.net_revenue) AS revenue,
    sum(CASE WHEN customers.customer_type = 'trade' THEN kept.net_revenue ELSE 0 END) AS trade_revenue,
    sum(kept.net_revenue - kept.cost_of_goods) AS margin
FROM kept
JOIN marts.dim_customers AS customers ON customers.customer_id = kept.customer_id
GROUP BY 1, 2
