slice_name: Sold revenue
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
uuid: 915a4a2d-030f-5b11-9c04-2970138ebd4b
dataset_uuid: b02ebec5-d743-542b-967c-6a347d2e1885
version: 1.0.0
