table_name: finance_daily_revenue
description: Revenue for each day, as Finance reports it.
schema: marts
main_dttm_col: order_date
columns:
- column_name: order_date
  is_dttm: true
- column_name: order_count
- column_name: gross_revenue
- column_name: refunds
- column_name: net_revenue
- column_name: gross_margin
metrics:
- metric_name: revenue
  expression: SUM(net_revenue)
- metric_name: margin_rate
  expression: SUM(gross_margin) / NULLIF(SUM(net_revenue), 0)
uuid: 9f5457db-ba98-552a-beaa-61f654218d72
database_uuid: 890b2cbc-3b1f-5c57-8eea-3be5937286d5
version: 1.0.0
