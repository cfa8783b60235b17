slice_name: Margin
viz_type: big_number_total
params:
  viz_type: big_number_total
  metric: margin_rate
  adhoc_filters:
  - expressionType: SIMPLE
    clause: WHERE
    subject: order_date
    operator: TEMPORAL_RANGE
    comparator: No filter
uuid: 166678b5-01de-56d8-bcc1-7130a5b918e5
dataset_uuid: 9f5457db-ba98-552a-beaa-61f654218d72
version: 1.0.0
