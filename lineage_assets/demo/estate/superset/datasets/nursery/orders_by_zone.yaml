table_name: orders_by_zone
description: Each order with its customer's delivery zone.
schema: marts
sql: |
  SELECT orders.order_date, orders.channel, customers.zone_name, orders.net_revenue
  FROM marts.fct_orders AS orders
  JOIN marts.dim_customers AS customers ON customers.customer_id = orders.customer_id
  WHERE orders.status <> 'cancelled'
  {% if filter_values('customer_type') %}
    AND customers.customer_type IN {{ filter_values('customer_type') | where_in }}
  {% endif %}
main_dttm_col: order_date
columns:
- column_name: order_date
  is_dttm: true
- column_name: channel
- column_name: zone_name
- column_name: net_revenue
- column_name: basket_size
  expression: CASE WHEN net_revenue >= 100 THEN 'large' ELSE 'small' END
metrics:
- metric_name: order_count
  expression: COUNT(*)
uuid: c31f916d-00d7-527a-8582-1e5e4c8229de
database_uuid: 890b2cbc-3b1f-5c57-8eea-3be5937286d5
version: 1.0.0
