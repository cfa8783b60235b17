slice_name: Booked revenue
viz_type: echarts_timeseries_line
params:
  viz_type: echarts_timeseries_line
  x_axis: order_date
  time_grain_sqla: P1W
  metrics:
  - revenue
  adhoc_filters:
  - expressionType: SIMPLE
    clause: WHERE
    subject: order_date
    operator: TEMPORAL_RANGE
    comparator: No filter
uuid: 0918f838-470c-536b-9f8b-3656828cdee0
dataset_uuid: 9f5457db-ba98-552a-beaa-61f654218d72
version: 1.0.0
