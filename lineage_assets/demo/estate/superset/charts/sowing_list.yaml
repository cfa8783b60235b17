slice_name: Sowing list
viz_type: table
params:
  viz_type: table
  query_mode: aggregate
  groupby:
  - greenhouse
  - product_name
  metrics:
  - expressionType: SIMPLE
    aggregate: SUM
    column:
      column_name: plants_to_sow
    label: plants
  - expressionType: SIMPLE
    aggregate: MIN
    column:
      column_name: lowest_celsius
    label: coldest night
uuid: 152cdec6-6b41-50b6-9309-bc3e49abe84d
dataset_uuid: 56d9e447-e1eb-5c6b-83eb-f42f75808652
version: 1.0.0
