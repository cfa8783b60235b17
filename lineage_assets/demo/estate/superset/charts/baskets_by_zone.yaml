slice_name: Baskets by zone
viz_type: echarts_timeseries_bar
params:
  viz_type: echarts_timeseries_bar
  x_axis: zone_name
  groupby:
  - basket_size
  metrics:
  - order_count
uuid: 428672a3-b23c-559d-b80d-4a5dac7e0704
dataset_uuid: c31f916d-00d7-527a-8582-1e5e4c8229de
version: 1.0.0
