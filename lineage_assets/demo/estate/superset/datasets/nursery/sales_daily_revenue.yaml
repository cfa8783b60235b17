table_name: sales_daily_revenue
description: Revenue for each day, as Sales reports it.
schema: marts
main_dttm_col: order_date
columns:
- column_name: order_date
  is_dttm: true
- column_name: order_count
- column_name: net_revenue
- column_name: web_revenue
metrics:
- metric_name: revenue
  expression: SUM(net_revenue)
uuid: b02ebec5-d743-542b-967c-6a347d2e1885
database_uuid: 890b2cbc-3b1f-5c57-8eea-3be5937286d5
version: 1.0.0
